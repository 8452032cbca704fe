//! Evidence that a workflow run left behind. It is read in memory, as untrusted data.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use witness_io::files;
use witness_verify::layout::ARCHIVE;

use super::client::{Client, MAX_BODY_BYTES};
use super::results::{Input, Results};
use super::revision::is_commit;
use crate::render::export::encode;

/// The file of an artifact that names the commit that was measured.
pub const COMMIT: &str = "witness-commit";
/// Of 100 artifacts each, newest first.
const MAX_PAGES: usize = 30;

#[derive(Deserialize)]
pub struct Artifact {
    pub id: u64,
    name: String,
    #[serde(default)]
    size_in_bytes: u64,
    #[serde(default)]
    pub expired: bool,
    pub workflow_run: Option<Origin>,
}

#[derive(Deserialize)]
pub struct Origin {
    pub id: u64,
    pub repository_id: Option<u64>,
    pub head_repository_id: Option<u64>,
    pub head_branch: Option<String>,
    pub head_sha: String,
}

#[derive(Deserialize)]
pub struct WorkflowRun {
    pub event: String,
    pub head_sha: String,
    pub head_branch: Option<String>,
    pub head_repository: Option<super::runner::Repository>,
}

pub fn workflow_run(client: &Client, id: u64) -> Result<WorkflowRun> {
    client.get(&format!("/actions/runs/{id}"))
}

/// Pages of the artifacts called `name`, newest first: of one run, or of the whole repository.
pub fn named<'a>(client: &'a Client, name: &'a str, run: Option<u64>) -> impl Iterator<Item = Result<Vec<Artifact>>> {
    let run = run.map(|id| format!("/runs/{id}")).unwrap_or_default();
    let path = format!("/actions{run}/artifacts?name={}", encode(name));
    client.pages(path, Some("artifacts"), MAX_PAGES).map(move |page: Result<Vec<Artifact>>| {
        let mut found = page?;
        found.retain(|artifact| artifact.name == name);
        found.sort_by_key(|artifact| std::cmp::Reverse(artifact.id));
        Ok(found)
    })
}

impl Artifact {
    pub fn download(&self, client: &Client) -> Result<Vec<u8>> {
        ensure!(self.size_in_bytes <= MAX_BODY_BYTES, "the artifact is larger than {MAX_BODY_BYTES} bytes");
        client.download(&format!("/actions/artifacts/{}/zip", self.id))
    }
}

pub fn open(zip: &[u8]) -> Result<Results> {
    let mut zip = zip::ZipArchive::new(Cursor::new(zip)).context("the artifact is not a zip file")?;
    let entry = zip.by_name(ARCHIVE).with_context(|| format!("the artifact holds no {ARCHIVE}"))?;
    let too_large = format!("{ARCHIVE} is larger than {MAX_BODY_BYTES} bytes");
    ensure!(entry.size() <= MAX_BODY_BYTES, too_large);
    let mut archive = Vec::new();
    let stated = entry.size();
    entry.take(stated).read_to_end(&mut archive).context("the artifact is damaged")?;
    Ok(Results::of(Input::from_archive(&archive, None)?.contents))
}

/// The archive that `from-evidence` names. The commit that it or its artifact names must be `commit`.
pub fn downloaded(path: &Path, commit: &str) -> Result<PathBuf> {
    let archive = if path.is_dir() { path.join(ARCHIVE) } else { path.to_owned() };
    ensure!(archive.is_file(), "`from-evidence`: there is no {}; download the artifact first", archive.display());
    let named = archive.with_file_name(COMMIT);
    let beside = named.exists().then(|| files::read_text(&named)).transpose()?;
    let contents = crate::evidence::open(&archive).ok();
    let signed = contents.as_ref().and_then(|contents| contents.provenance()?.commit());
    for measured in beside.as_deref().into_iter().chain(signed) {
        ensure!(
            measured == commit,
            "`from-evidence`: it measured the commit {measured:.64}, and this run is of {commit}"
        );
    }
    Ok(archive)
}

/// The commit that the artifact claims to have measured.
pub fn commit(zip: &[u8]) -> Option<String> {
    let mut zip = zip::ZipArchive::new(Cursor::new(zip)).ok()?;
    std::io::read_to_string(zip.by_name(COMMIT).ok()?.take(100)).ok().filter(|text| is_commit(text))
}
