//! What was measured for a pull request, and how that relates to its base and its head.
//!
//! The runner checks out GitHub's trial merge. Its first parent is the base branch as it is now, which the
//! event's `base.sha` may lag behind. Its lines are the head's, shifted by whatever that branch has gained.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::client::Client;
use super::patches::{ChangedFile, Patches};
use super::runner::{self, Branch, Level, PullRequest};
use crate::render::export::encode;

const MAX_COMPARED_FILES: usize = 300;
const MAX_PULL_FILES: usize = 3000;

pub struct Revision {
    /// The base branch, at the commit that the measured one differs from by the author's changes alone.
    pub base: Branch,
    pub measured: String,
    /// The pull request's head, and how the measured commit differs from it. `None` if that is unknown.
    pub head: Option<(String, Patches)>,
    /// The author's changes, in the head's line numbers.
    pub authored: Option<Patches>,
}

#[derive(Deserialize)]
struct Commit {
    sha: String,
    #[serde(default)]
    parents: Vec<Commit>,
}

#[derive(Deserialize)]
struct Comparison {
    merge_base_commit: Commit,
    #[serde(default)]
    files: Vec<ChangedFile>,
}

pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commit that is checked out at `folder`.
pub fn checked_out(folder: &Path) -> Option<String> {
    let said = Command::new("git").args(["rev-parse", "HEAD"]).current_dir(folder).output().ok()?;
    Some(String::from_utf8(said.stdout).ok()?.trim().to_owned()).filter(|commit| is_commit(commit))
}

fn or_warn<T>(found: Result<T>, lack: &str) -> Option<T> {
    found.inspect_err(|error| runner::say(Level::Warning, &format!("{lack}: {error:#}"))).ok()
}

impl Revision {
    /// `measured` is the head, or a merge of it. A look-up that fails is a warning.
    pub fn find(client: &Client, pull: &PullRequest, measured: &str) -> Self {
        let (mut base, head) = (pull.base.clone(), &pull.head.sha);
        let compare = |from: &str, to: &str| {
            client.get::<Comparison>(&format!("/compare/{}...{}?per_page=1", encode(from), encode(to)))
        };
        let (start, shift) = match measured == head {
            true => (compare(&base.sha, head).map(|found| found.merge_base_commit.sha), Some(Ok(Vec::new()))),
            false => {
                let start = first_parent(client, measured, head);
                let shift = start.is_ok().then(|| compare(head, measured).map(|found| found.files));
                (start, shift)
            }
        };
        let lack = "The commit that was merged with is unknown, so the comparison may show others' changes";
        base.sha = or_warn(start, lack).unwrap_or(base.sha);
        let shift =
            shift.and_then(|shift| or_warn(shift, "Annotations have the merge's line numbers, and not the head's"));
        let authored = client.list(&format!("/pulls/{}/files", pull.number), MAX_PULL_FILES / 100);
        Self {
            base,
            measured: measured.to_owned(),
            head: shift.map(|files| (head.clone(), Patches::new(files, MAX_COMPARED_FILES))),
            authored: or_warn(authored, "The changed files could not be listed")
                .map(|files| Patches::new(files, MAX_PULL_FILES)),
        }
    }

    /// Where the head has a line of the measured commit, as far as that is known.
    pub fn in_head<'a>(&'a self, file: &'a str, line: u32) -> Option<(&'a str, u32)> {
        self.head.as_ref().map_or(Some((file, line)), |(_, shift)| shift.before(file, line))
    }

    /// Whether the author may have added one of these lines of the measured commit.
    pub fn is_authored(&self, file: &str, mut lines: std::ops::RangeInclusive<u32>) -> bool {
        let Some(authored) = &self.authored else { return false };
        lines.any(|line| match (self.in_head(file, line), &self.head) {
            (Some((file, line)), _) => authored.touches(file, line..=line),
            (None, Some((_, shift))) => shift.is_unknown(file) && authored.touches(file, 0..=u32::MAX),
            (None, None) => false,
        })
    }
}

fn first_parent(client: &Client, merge: &str, head: &str) -> Result<String> {
    let Commit { parents, .. } = client.get(&format!("/commits/{}?per_page=1", encode(merge)))?;
    ensure!(parents.len() == 2 && parents[1].sha == head, "{merge} is no merge of the pull request's head");
    parents.into_iter().next().map(|parent| parent.sha).context("it has no parent")
}
