//! The files of a release. One that is there is replaced only on the user's word.

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use witness_core::model::sha256_hex;
use witness_verify::layout::ARCHIVE;

use super::client::{Client, may_pass, persist};
use crate::render::export::encode;

/// Ends the label of an archive that must keep every job from publishing.
const UNMET: &str = " (a test or a gate failed)";
/// After the name of a file that is about to replace another.
const REPLACEMENT: &str = ".new";

/// What one use of the Action attaches.
pub struct Part {
    /// By name. One without contents is removed, such as an earlier archive's signature.
    pub files: Vec<(String, Option<Vec<u8>>)>,
    pub is_met: bool,
    /// `replace-assets` is set.
    pub may_replace: bool,
    /// The job is being run again, so what a draft has under these names is its own.
    pub is_rerun: bool,
}

#[derive(Deserialize)]
pub struct Release {
    pub id: u64,
    pub tag_name: String,
    upload_url: String,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    immutable: bool,
    #[serde(default)]
    pub prerelease: bool,
}

#[derive(Deserialize)]
pub struct Asset {
    id: u64,
    name: String,
    label: Option<String>,
    /// `starter` is what a failed upload leaves.
    state: String,
    /// `sha256:HEX`. Older servers give none.
    digest: Option<String>,
}

impl Asset {
    pub fn is_archive(&self) -> bool {
        self.is_whole() && self.name.ends_with(ARCHIVE)
    }

    pub fn is_unmet(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.ends_with(UNMET))
    }

    fn is_whole(&self) -> bool {
        self.state == "uploaded"
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        self.is_whole() && self.digest.as_ref() == Some(&format!("sha256:{}", sha256_hex(bytes)))
    }

    fn path(&self) -> String {
        format!("/releases/assets/{}", self.id)
    }
}

/// GitHub renames an asset whose name has other characters, and we could not find it again.
pub fn name_for(wanted: &str) -> String {
    let kept = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
    wanted.chars().map(kept).collect::<String>().trim_start_matches('.').to_owned()
}

pub fn list(client: &Client, release: &Release) -> Result<Vec<Asset>> {
    client.list(&format!("/releases/{}/assets", release.id), 10)
}

/// Makes the release hold the part's files. If that would replace one without leave, it changes nothing.
pub fn put(client: &Client, release: &Release, part: &Part) -> Result<()> {
    let mut present = list(client, release)?;
    present.retain(|asset| asset.is_whole() && part.files.iter().any(|(name, _)| *name == asset.name));
    let (mut uploads, mut stale) = (Vec::new(), Vec::new());
    for (name, bytes) in &part.files {
        let old = present.iter().find(|asset| asset.name == *name);
        let Some(bytes) = bytes else {
            stale.extend(old);
            continue;
        };
        let is_unmet = release.draft && !part.is_met && name.ends_with(ARCHIVE);
        if !old.is_some_and(|old| old.holds(bytes) && (!release.draft || old.is_unmet() == is_unmet)) {
            uploads.push((name, bytes, is_unmet, old));
        }
    }
    if uploads.is_empty() && stale.is_empty() {
        return Ok(());
    }
    ensure!(
        release.draft || !release.immutable,
        "the release is published and immutable; attach the evidence while it is a draft"
    );
    if let Some(in_the_way) = uploads.iter().filter_map(|(.., old)| *old).chain(stale.iter().copied()).next_back() {
        // Signatures without their archive are what an interrupted upload leaves.
        let is_published = !release.draft && present.iter().any(Asset::is_archive);
        ensure!(
            part.may_replace || !is_published,
            "the release is published, and keeps the {} that it has. `replace-assets: true` replaces it",
            in_the_way.name
        );
        ensure!(part.may_replace || part.is_rerun, taken(&in_the_way.name));
    }

    // What is replaced stays until all the new files are up, so that a failed upload loses nothing.
    let mut replacements = Vec::new();
    for (name, bytes, is_unmet, old) in uploads {
        let first_name = if old.is_some() { format!("{name}{REPLACEMENT}") } else { name.clone() };
        let label = is_unmet.then(|| format!("{name}{UNMET}"));
        let new =
            upload(client, release, &first_name, label, bytes).with_context(|| format!("cannot upload {name}"))?;
        replacements.extend(old.map(|old| (old, new)));
    }
    for old in stale {
        client.delete(&old.path())?;
    }
    for (old, new) in replacements {
        client.delete(&old.path())?;
        let renamed = client.send::<IgnoredAny>(Method::PATCH, &new.path(), &json!({ "name": old.name }));
        renamed.with_context(|| format!("cannot rename {} to {}", new.name, old.name))?;
    }
    Ok(())
}

fn taken(name: &str) -> String {
    format!(
        "another job or run has attached {name}. Give each job its own `comment-key`, \
         or replace the file by running this job again or with `replace-assets: true`"
    )
}

fn upload(client: &Client, release: &Release, name: &str, label: Option<String>, bytes: &[u8]) -> Result<Asset> {
    let query = label.iter().fold(format!("name={}", encode(name)), |query, label| query + "&label=" + &encode(label));
    let endpoint = release.upload_url.split('{').next().unwrap_or_default();
    let attempt = || {
        match list(client, release)?.into_iter().find(|asset| asset.name == name) {
            Some(asset) if asset.holds(bytes) && asset.is_unmet() == label.is_some() => return Ok(Ok(asset)),
            // It has come since `put` looked.
            Some(asset) if asset.is_whole() && !name.ends_with(REPLACEMENT) => bail!(taken(name)),
            Some(remnant) => client.delete(&remnant.path())?,
            None => {}
        }
        Ok(client.upload(&format!("{endpoint}?{query}"), bytes))
    };
    persist(attempt, may_pass)
}
