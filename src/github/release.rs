//! Attaches evidence to a tag's release.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use witness_core::model::sha256_hex;
use witness_verify::layout::ARCHIVE;

use super::client::{Client, is_uncertain, persist, status};
use crate::render::export::encode;

/// Marks a draft that we made, which is therefore ours to publish, also in a later attempt.
const OWN_DRAFT: &str = "<!-- witness:draft -->";
/// Ends the label of an archive that must keep every job from publishing.
const UNMET: &str = " (a test or a gate failed)";

/// What one use of the Action attaches.
pub struct Part {
    /// By name. One without contents is removed, such as an earlier archive's signature.
    pub files: Vec<(String, Option<Vec<u8>>)>,
    pub is_met: bool,
    /// How many uses attach to the release, if that is known.
    pub parts: Option<usize>,
}

#[derive(Deserialize)]
struct Release {
    id: u64,
    tag_name: String,
    upload_url: String,
    body: Option<String>,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    immutable: bool,
    #[serde(default)]
    prerelease: bool,
}

impl Release {
    fn is_own_draft(&self) -> bool {
        self.draft && self.body.as_deref() == Some(OWN_DRAFT)
    }
}

#[derive(Deserialize)]
struct Asset {
    id: u64,
    name: String,
    label: Option<String>,
    /// `starter` is what a failed upload leaves.
    state: String,
    /// `sha256:HEX`. Older servers give none.
    digest: Option<String>,
}

impl Asset {
    fn is_unmet(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.ends_with(UNMET))
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        self.state == "uploaded" && self.digest.as_ref() == Some(&format!("sha256:{}", sha256_hex(bytes)))
    }
}

/// GitHub renames an asset whose name has other characters, and we could not find it again.
pub fn asset_name(wanted: &str) -> String {
    let kept = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
    wanted.chars().map(kept).collect::<String>().trim_start_matches('.').to_owned()
}

/// A tag without a release gets a draft, which the last part publishes. Returns why ours is still a draft.
pub fn attach(client: &Client, tag: &str, part: &Part) -> Result<Option<String>> {
    let release = find_or_draft(client, tag)?;
    replace_files(client, &release, part)?;
    if !release.is_own_draft() {
        return Ok(None);
    }
    // Each job lists the archives after its own is up, so the last one sees them all.
    let mut archives = assets(client, &release)?;
    archives.retain(|asset| asset.name.ends_with(ARCHIVE) && asset.state == "uploaded");
    Ok(match part.parts {
        _ if archives.iter().any(Asset::is_unmet) => Some("a test or a gate failed".to_owned()),
        None => Some("other uses of the Action may attach to it. Publish it, or set `release-parts`".to_owned()),
        Some(parts) if archives.len() < parts => Some(format!("it has {} of {parts} archives", archives.len())),
        Some(_) => publish(client, &release).map(|()| None)?,
    })
}

fn publish(client: &Client, release: &Release) -> Result<()> {
    let own = version(&release.tag_name);
    let is_later = |other: &Release| {
        let later =
            own.as_ref().zip(version(&other.tag_name)).is_some_and(|(own, other)| own.0 == other.0 && own.1 < other.1);
        later && !other.draft && !other.prerelease
    };
    // GitHub's default makes whatever is published last the latest release, a backport too.
    let is_latest = !release.prerelease && !releases(client)?.iter().any(is_later);
    let published = json!({ "draft": false, "tag_name": release.tag_name, "make_latest": is_latest.to_string() });
    client.send::<IgnoredAny>(Method::PATCH, &format!("/releases/{}", release.id), &published).map(drop)
}

/// `lib/v1.10.2-rc1` gives `lib/v` and 1, 10, 2.
fn version(tag: &str) -> Option<(&str, Vec<u64>)> {
    let numbers = regex::Regex::new(r"[0-9]+(\.[0-9]+)+|[0-9]+$").ok()?.find(tag)?;
    Some((&tag[..numbers.start()], numbers.as_str().split('.').map_while(|number| number.parse().ok()).collect()))
}

fn replace_files(client: &Client, release: &Release, part: &Part) -> Result<()> {
    let present = assets(client, release)?;
    // What is replaced stays until all the new files are up, so that a failed upload loses nothing.
    let (mut replacements, mut stale) = (Vec::new(), Vec::new());
    for (name, bytes) in &part.files {
        let old = present.iter().find(|asset| asset.name == *name && asset.state == "uploaded");
        let Some(bytes) = bytes else {
            stale.extend(old);
            continue;
        };
        let is_unmet = release.is_own_draft() && !part.is_met && name.ends_with(ARCHIVE);
        if old.is_some_and(|old| old.holds(bytes) && (!release.draft || old.is_unmet() == is_unmet)) {
            continue;
        }
        ensure!(
            release.draft || !release.immutable,
            "the release is published and immutable; attach the evidence while it is a draft"
        );
        let first_name = if old.is_some() { format!("{name}.new") } else { name.clone() };
        let label = is_unmet.then(|| format!("{name}{UNMET}"));
        let new =
            upload(client, release, &first_name, label, bytes).with_context(|| format!("cannot upload {name}"))?;
        replacements.extend(old.map(|old| (old, new)));
    }
    stale.into_iter().try_for_each(|old| client.delete(&asset_path(old)))?;
    for (old, new) in replacements {
        client.delete(&asset_path(old))?;
        let renamed = client.send::<IgnoredAny>(Method::PATCH, &asset_path(&new), &json!({ "name": old.name }));
        renamed.with_context(|| format!("cannot rename {} to {}", new.name, old.name))?;
    }
    Ok(())
}

fn asset_path(asset: &Asset) -> String {
    format!("/releases/assets/{}", asset.id)
}

fn assets(client: &Client, release: &Release) -> Result<Vec<Asset>> {
    client.list(&format!("/releases/{}/assets", release.id), 10)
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

/// A fault, or a clash with another job.
fn may_pass(error: &anyhow::Error) -> bool {
    is_uncertain(error) || status(error) == Some(422)
}

fn find_or_draft(client: &Client, tag: &str) -> Result<Release> {
    let prerelease = regex::Regex::new(r"\d\.\d+-[0-9A-Za-z]")?.is_match(tag);
    let draft = json!({ "tag_name": tag, "name": tag, "body": OWN_DRAFT, "draft": true, "prerelease": prerelease });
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

fn upload(client: &Client, release: &Release, name: &str, label: Option<String>, bytes: &[u8]) -> Result<Asset> {
    let query = label.iter().fold(format!("name={}", encode(name)), |query, label| query + "&label=" + &encode(label));
    let endpoint = release.upload_url.split('{').next().unwrap_or_default();
    let attempt = || {
        match assets(client, release)?.into_iter().find(|asset| asset.name == name) {
            Some(asset) if asset.holds(bytes) && asset.is_unmet() == label.is_some() => return Ok(Ok(asset)),
            Some(remnant) => client.delete(&asset_path(&remnant))?,
            None => {}
        }
        Ok(client.upload(&format!("{endpoint}?{query}"), bytes))
    };
    persist(attempt, may_pass)
}
