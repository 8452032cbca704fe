//! Finds the evidence that a pull request is compared with.

use anyhow::Result;
use serde::Deserialize;
use witness_core::text::counted;

use super::artifact::{self, Artifact};
use super::client::{Client, status};
use super::earlier_runs;
use super::inputs::Inputs;
use super::key::Key;
use super::patches::Patches;
use super::results::Results;
use super::runner::{Branch, Runner};
use crate::render::delta::Snapshot;
use crate::render::export::encode;

/// Runs for other events can carry the base branch's name and yet measure a pull request's code.
pub const TRUSTED_EVENTS: [&str; 3] = ["push", "schedule", "workflow_dispatch"];
/// Of 100 commits each.
const HISTORY_PAGES: usize = 3;

pub struct Baseline {
    pub state: State,
    /// What it is, or why there is none. Users' words stand in backticks.
    pub label: String,
    /// The evidence that should have been compared with is gone, so a regression could pass unseen.
    pub has_expired: bool,
    /// How many commits from the base back have no evidence. `None` if no earlier one has any either.
    commits_back: Option<usize>,
}

pub enum State {
    Found(Box<Snapshot>),
    NotWanted,
    Absent,
    /// There may be one, but it could not be read.
    Unreadable,
}

impl Baseline {
    fn new(state: State, label: String) -> Self {
        Self { state, label, has_expired: false, commits_back: Some(0) }
    }

    /// The one that the `base` input names.
    pub fn given(inputs: &Inputs) -> Option<Self> {
        let path = inputs.base.as_ref()?;
        Some(match Results::open(path) {
            Ok(results) => Self::new(State::Found(Box::new(results.snapshot)), Self::label_of(&path.to_string_lossy())),
            Err(error) => Self::unreadable(&error),
        })
    }

    pub fn not_wanted() -> Self {
        Self::new(State::NotWanted, "This is no pull request, so nothing was compared.".to_owned())
    }

    pub fn label_of(name: &str) -> String {
        format!("Compared with `{name}`.")
    }

    fn unreadable(error: &anyhow::Error) -> Self {
        let label = match status(error) {
            Some(401 | 403 | 404) => format!(
                "Reading the baseline is forbidden, so nothing was compared. Give the job `actions: read` and \
                 `contents: read`. {error:#}"
            ),
            _ => format!("The baseline could not be read, so nothing was compared: {error:#}"),
        };
        Self::new(State::Unreadable, label)
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        match &self.state {
            State::Found(snapshot) => Some(snapshot),
            _ => None,
        }
    }

    pub fn find(runner: &Runner, key: &Key, base: &Branch) -> Self {
        let found = runner.client().and_then(|client| search(&client, &key.artifact(), base));
        found.unwrap_or_else(|error| Self::unreadable(&error))
    }

    /// A commit whose evidence would have been the baseline, and is no longer listed.
    pub fn deleted(&self, runner: &Runner, base: &Branch, changed: Option<&Patches>) -> Result<Option<String>> {
        if self.commits_back == Some(0) {
            return Ok(None);
        }
        let client = runner.client()?;
        let mut commits = vec![base.sha.clone()];
        commits.extend(commits_before(&client, base)?.into_iter().map(|commit| commit.sha));
        commits.truncate(self.commits_back.unwrap_or(usize::MAX));
        let found = earlier_runs::measured_commit(&client, runner, &base.name, &commits, changed)?;
        Ok(found.map(|commit| short(&commit).to_owned()))
    }
}

#[derive(Deserialize)]
struct Commit {
    sha: String,
}

fn short(sha: &str) -> &str {
    sha.get(..7).unwrap_or(sha)
}

/// Newest first.
fn commits_before(client: &Client, base: &Branch) -> Result<Vec<Commit>> {
    let mut history: Vec<Commit> = client.list(&format!("/commits?sha={}", encode(&base.sha)), HISTORY_PAGES)?;
    history.retain(|earlier| earlier.sha != base.sha);
    Ok(history)
}

fn search(client: &Client, artifact_name: &str, base: &Branch) -> Result<Baseline> {
    let is_candidate = |artifact: &Artifact| {
        artifact.workflow_run.as_ref().is_some_and(|run| {
            let ours = run.repository_id.is_some() && run.head_repository_id == run.repository_id;
            ours && run.head_branch.as_ref() == Some(&base.name)
        })
    };
    let (branch, commit) = (&base.name, short(&base.sha));
    let mut lack = format!("the base commit `{commit}` has no evidence");
    let (mut candidates, mut has_expired) = (Vec::new(), false);
    for page in artifact::named(client, artifact_name, None) {
        let page: Vec<Artifact> = page?.into_iter().filter(is_candidate).collect();
        match evidence_of(client, &page, &base.sha)? {
            Held::Evidence(snapshot) => {
                return Ok(Baseline::new(State::Found(snapshot), format!("Compared with `{branch}` at `{commit}`.")));
            }
            Held::Expired => {
                lack = format!("the evidence of the base commit `{commit}` has expired");
                has_expired = true;
            }
            Held::Nothing => {}
        }
        candidates.extend(page);
    }
    if !candidates.is_empty() {
        for (distance, earlier) in (1..).zip(commits_before(client, base)?) {
            match evidence_of(client, &candidates, &earlier.sha)? {
                Held::Evidence(snapshot) => {
                    let label = format!(
                        "Compared with an earlier baseline, `{branch}` at `{}`, {} back, because {lack}. \
                         Some changes may not be this pull request's.",
                        short(&earlier.sha),
                        counted(distance, "commit")
                    );
                    return Ok(Baseline {
                        state: State::Found(snapshot),
                        label,
                        has_expired,
                        commits_back: Some(distance),
                    });
                }
                Held::Expired if !has_expired => {
                    lack = format!("{lack}, that of `{}` has expired", short(&earlier.sha));
                    has_expired = true;
                }
                Held::Expired | Held::Nothing => {}
            }
        }
    }
    let advice =
        if has_expired { String::new() } else { format!(" Run this workflow on pushes to `{branch}` as well.") };
    let label = format!("There is no baseline: {lack}, and no earlier commit has any.{advice}");
    Ok(Baseline { state: State::Absent, label, has_expired, commits_back: None })
}

enum Held {
    Evidence(Box<Snapshot>),
    Expired,
    Nothing,
}

fn evidence_of(client: &Client, candidates: &[Artifact], commit: &str) -> Result<Held> {
    let mut held = Held::Nothing;
    for artifact in candidates {
        let Some(run) = artifact.workflow_run.as_ref().filter(|run| run.head_sha == commit) else { continue };
        if artifact.expired {
            held = Held::Expired;
        } else if TRUSTED_EVENTS.contains(&&*artifact::workflow_run(client, run.id)?.event) {
            match artifact.download(client) {
                Err(error) if status(&error) == Some(410) => held = Held::Expired,
                zip => return Ok(Held::Evidence(Box::new(artifact::open(&zip?)?.snapshot))),
            }
        }
    }
    Ok(held)
}
