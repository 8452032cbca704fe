//! Attaches evidence to a tag's release, and publishes a draft if that is asked for.

use anyhow::{Result, ensure};
use http::Method;
use serde::de::IgnoredAny;
use serde_json::json;
use witness_io::files;
use witness_verify::layout::{ARCHIVE, BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX};

use super::assets::{self, Asset, Part, Release};
use super::client::{Client, may_pass, persist, status};
use super::inputs::Inputs;
use super::outputs::Written;
use super::runner::{self, Level, Runner};
use crate::render::export::encode;

/// A tag without a release gets a draft. `is_met` says that no test or gate failed.
pub fn attach(inputs: &Inputs, runner: &Runner, tag: &str, written: &Written, is_met: bool) -> Result<()> {
    ensure!(
        !written.bundles.is_empty() || inputs.secret_key.is_some() || !inputs.sign,
        "only a throwaway key signed it, so nobody could tell who made it. Sign keylessly or give a `secret-key`, \
         or set `sign: false` to attach it all the same"
    );
    let repository = runner.repository.rsplit('/').next().unwrap_or_default();
    let prefix = format!("{repository}-{tag}{}", inputs.key().suffix());
    let mut files = Vec::new();
    // The archive is last, so that another job that sees it knows this part to be whole.
    for suffix in [BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX, ""] {
        let path = files::with_suffix(&written.archive, suffix);
        let bytes = (suffix.is_empty() || written.bundles.contains(&path)).then(|| files::read(&path)).transpose()?;
        files.push((assets::name_for(&format!("{prefix}-{ARCHIVE}{suffix}")), bytes));
    }
    let part = Part { files, is_met, may_replace: inputs.replace_assets, is_rerun: runner.is_rerun };
    fill(&runner.client()?, inputs, tag, &part).map_err(|error| match status(&error) {
        Some(403 | 404) => error.context("the job needs `contents: write`"),
        _ => error,
    })
}

fn fill(client: &Client, inputs: &Inputs, tag: &str, part: &Part) -> Result<()> {
    let release = find_or_draft(client, tag)?;
    assets::put(client, &release, part)?;
    if !release.draft {
        return Ok(());
    }
    // Each job lists the archives after its own is up, so the last one sees them all.
    let mut archives = assets::list(client, &release)?;
    archives.retain(Asset::is_archive);
    // A key means that there are other uses, and a published release may take no more files.
    let parts = inputs.release_parts.map(usize::from).or(inputs.key().is_default().then_some(1));
    let why = match parts {
        _ if archives.iter().any(Asset::is_unmet) => "a test or a gate failed".to_owned(),
        _ if !inputs.publish_release => "publish it yourself, or set `publish-release: true`".to_owned(),
        None => "other uses of the Action may attach to it. Publish it, or set `release-parts`".to_owned(),
        Some(parts) if archives.len() < parts => format!("it has {} of {parts} archives", archives.len()),
        Some(_) => return publish(client, &release),
    };
    runner::say(Level::Notice, &format!("The release stays a draft: {why}."));
    Ok(())
}

fn publish(client: &Client, release: &Release) -> Result<()> {
    let own = Version::of(&release.tag_name);
    let is_later = |other: &Release| match (&own, Version::of(&other.tag_name)) {
        (Some(own), Some(theirs)) if !other.draft && !other.prerelease && !theirs.is_prerelease => {
            own.prefix == theirs.prefix && own.numbers < theirs.numbers
        }
        _ => false,
    };
    // GitHub's default makes whatever is published last the latest release, a backport too.
    let is_latest = !release.prerelease && !is_prerelease(&release.tag_name) && !releases(client)?.iter().any(is_later);
    let published = json!({ "draft": false, "tag_name": release.tag_name, "make_latest": is_latest.to_string() });
    client.send::<IgnoredAny>(Method::PATCH, &format!("/releases/{}", release.id), &published).map(drop)
}

/// `lib/v1.10.2-rc1` is a pre-release with the prefix `lib/v` and the numbers 1, 10, 2.
struct Version<'a> {
    prefix: &'a str,
    numbers: Vec<u64>,
    /// Anything but `+BUILD` follows the numbers: `-beta`, `rc1`, `.dev0`.
    is_prerelease: bool,
}

impl<'a> Version<'a> {
    fn of(tag: &'a str) -> Option<Self> {
        // Dotted numbers come first, since a prefix such as `base64/` or `v4l-` can hold digits too.
        let patterns = [r"([0-9]+(\.[0-9]+)+)", r"\bv([0-9]+)[^/]*$", r"([0-9]+)$"];
        let found = patterns.iter().find_map(|pattern| regex::Regex::new(pattern).ok()?.captures(tag)?.get(1))?;
        let rest = &tag[found.end()..];
        Some(Self {
            prefix: &tag[..found.start()],
            numbers: found.as_str().split('.').map_while(|number| number.parse().ok()).collect(),
            is_prerelease: !rest.is_empty() && !rest.starts_with('+'),
        })
    }
}

fn is_prerelease(tag: &str) -> bool {
    Version::of(tag).is_some_and(|version| version.is_prerelease)
}

fn releases(client: &Client) -> Result<Vec<Release>> {
    client.list("/releases", 10)
}

/// A tag can have several drafts. Every job takes the same one: the first.
fn find(client: &Client, tag: &str) -> Result<Option<Release>> {
    match client.get(&format!("/releases/tags/{}", encode(tag))) {
        // Only the list shows drafts.
        Err(error) if status(&error) == Some(404) => {
            Ok(releases(client)?.into_iter().filter(|r| r.tag_name == tag).min_by_key(|r| (r.draft, r.id)))
        }
        found => found.map(Some),
    }
}

fn find_or_draft(client: &Client, tag: &str) -> Result<Release> {
    let draft = json!({ "tag_name": tag, "name": tag, "draft": true, "prerelease": is_prerelease(tag) });
    let attempt = || {
        if let Some(found) = find(client, tag)? {
            return Ok(Ok(found));
        }
        let made: Release = match client.send(Method::POST, "/releases", &draft) {
            Ok(made) => made,
            failed => return Ok(failed),
        };
        // Another job may have made one at the same moment.
        Ok(Ok(match find(client, tag)?.filter(|first| first.id != made.id) {
            Some(first) => client.delete(&format!("/releases/{}", made.id)).map(|()| first)?,
            None => made,
        }))
    };
    persist(attempt, may_pass)
}
