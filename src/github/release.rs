//! Attaches evidence to a tag's release.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use witness_core::model::sha256_hex;

use super::client::{ATTEMPTS, Client, back_off, encode, is_uncertain, status};

/// Marks a draft that we made, which is therefore ours to publish, also in a later attempt.
const OWN_DRAFT: &str = "<!-- witness:draft -->";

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
}

#[derive(Deserialize)]
struct Asset {
    id: u64,
    name: String,
    /// `starter` is what a failed upload leaves.
    state: String,
    /// `sha256:HEX`. Older servers give none.
    digest: Option<String>,
}

impl Asset {
    fn holds(&self, bytes: &[u8]) -> bool {
        self.state == "uploaded" && self.digest.as_ref() == Some(&format!("sha256:{}", sha256_hex(bytes)))
    }
}

/// GitHub renames an asset whose name has other characters, and we could not find it again.
pub fn asset_name(wanted: &str) -> String {
    let kept = |c: char| if c.is_ascii_alphanumeric() || "._".contains(c) { c } else { '-' };
    wanted.chars().map(kept).collect::<String>().trim_start_matches('.').to_owned()
}

/// Attaches `files`, by name, and removes those without contents, such as an earlier archive's signature.
/// A tag without a release gets a draft, which is published last if `publish`.
pub fn attach(client: &Client, tag: &str, files: &[(String, Option<Vec<u8>>)], publish: bool) -> Result<()> {
    let release = find_or_draft(client, tag)?;
    let present = assets(client, &release)?;
    // What is replaced stays until all the new files are up, so that a failed upload loses nothing.
    let (mut replacements, mut stale) = (Vec::new(), Vec::new());
    for (name, bytes) in files {
        let old = present.iter().find(|asset| asset.name == *name && asset.state == "uploaded");
        let Some(bytes) = bytes else {
            stale.extend(old);
            continue;
        };
        if old.is_some_and(|old| old.holds(bytes)) {
            continue;
        }
        ensure!(
            release.draft || !release.immutable,
            "the release is published and immutable; attach the evidence while it is a draft"
        );
        let first_name = if old.is_some() { format!("{name}.new") } else { name.clone() };
        let new = upload(client, &release, &first_name, bytes).with_context(|| format!("cannot upload {name}"))?;
        replacements.extend(old.map(|old| (old, new)));
    }
    stale.into_iter().try_for_each(|old| client.delete(&asset_path(old)))?;
    for (old, new) in replacements {
        client.delete(&asset_path(old))?;
        let renamed = client.send::<IgnoredAny>(Method::PATCH, &asset_path(&new), &json!({ "name": old.name }));
        renamed.with_context(|| format!("cannot rename {} to {}", new.name, old.name))?;
    }
    if publish && release.draft && release.body.as_deref() == Some(OWN_DRAFT) {
        let published = json!({ "draft": false, "tag_name": tag });
        client.send::<IgnoredAny>(Method::PATCH, &format!("/releases/{}", release.id), &published)?;
    }
    Ok(())
}

fn asset_path(asset: &Asset) -> String {
    format!("/releases/assets/{}", asset.id)
}

fn assets(client: &Client, release: &Release) -> Result<Vec<Asset>> {
    client.list(&format!("/releases/{}/assets", release.id), 10)
}

fn find(client: &Client, tag: &str) -> Result<Option<Release>> {
    match client.get(&format!("/releases/tags/{}", encode(tag))) {
        // Only the list shows drafts.
        Err(error) if status(&error) == Some(404) => {
            Ok(client.list::<Release>("/releases", 10)?.into_iter().find(|release| release.tag_name == tag))
        }
        found => found.map(Some),
    }
}

/// Repeats `create`, which looks before it posts, after a fault or a clash with another job.
fn persist<T>(mut create: impl FnMut() -> Result<Result<T>>) -> Result<T> {
    let mut attempt = 0;
    loop {
        attempt += 1;
        match create()? {
            Err(error) if attempt < ATTEMPTS && (is_uncertain(&error) || status(&error) == Some(422)) => {
                back_off(attempt)
            }
            result => return result,
        }
    }
}

fn find_or_draft(client: &Client, tag: &str) -> Result<Release> {
    let prerelease = regex::Regex::new(r"\d\.\d+-[0-9A-Za-z]")?.is_match(tag);
    let draft = json!({ "tag_name": tag, "name": tag, "body": OWN_DRAFT, "draft": true, "prerelease": prerelease });
    persist(|| Ok(find(client, tag)?.map_or_else(|| client.send(Method::POST, "/releases", &draft), Ok)))
}

fn upload(client: &Client, release: &Release, name: &str, bytes: &[u8]) -> Result<Asset> {
    let endpoint = release.upload_url.split('{').next().unwrap_or_default();
    persist(|| {
        match assets(client, release)?.into_iter().find(|asset| asset.name == name) {
            Some(asset) if asset.holds(bytes) => return Ok(Ok(asset)),
            Some(remnant) => client.delete(&asset_path(&remnant))?,
            None => {}
        }
        Ok(client.upload(&format!("{endpoint}?name={}", encode(name)), bytes))
    })
}
