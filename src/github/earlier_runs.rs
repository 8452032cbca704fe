//! Tells evidence that was deleted from evidence that was never made. GitHub lists neither, but it lists the runs.

use anyhow::Result;
use serde::Deserialize;

use super::baseline::TRUSTED_EVENTS;
use super::client::{Client, status};
use super::patches::Patches;
use super::runner::Runner;
use crate::render::export::encode;

/// Of the base branch's newest runs, since each takes a request.
const MAX_RUNS_READ: usize = 20;
/// Of 100 jobs each. A matrix has at most 256.
const JOB_PAGES: usize = 3;

#[derive(Deserialize)]
struct Run {
    id: u64,
    event: String,
    head_sha: String,
    workflow_id: u64,
    /// The workflow's file, perhaps with `@REF`.
    path: String,
}

#[derive(Deserialize)]
struct Job {
    name: String,
    status: String,
    conclusion: Option<String>,
    runner_name: Option<String>,
}

fn jobs(client: &Client, run: u64) -> Result<Vec<Job>> {
    let pages = client.pages(format!("/actions/runs/{run}/jobs"), Some("jobs"), JOB_PAGES);
    Ok(pages.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// One of `commits` on which this very job passed in a run of `branch`, and so left evidence. `changed` is what the pull
/// request changes: if that is the workflow, the job may not have measured before.
pub fn measured_commit(
    client: &Client,
    runner: &Runner,
    branch: &str,
    commits: &[String],
    changed: Option<&Patches>,
) -> Result<Option<String>> {
    let own: Run = match client.get(&format!("/actions/runs/{}", encode(&runner.run_id))) {
        Err(error) if status(&error) == Some(404) => return Ok(None),
        found => found?,
    };
    if changed.is_some_and(|changed| changed.lists(own.path.split('@').next().unwrap_or_default())) {
        return Ok(None);
    }
    let is_this =
        |job: &Job| job.status == "in_progress" && job.runner_name.is_some() && job.runner_name == runner.name;
    let name = jobs(client, own.id)?.into_iter().find(is_this).map(|job| job.name);
    let path = format!("/actions/workflows/{}/runs?status=completed&branch={}", own.workflow_id, encode(branch));
    let runs: Vec<Run> = client.pages(path, Some("workflow_runs"), 1).next().transpose()?.unwrap_or_default();
    let counts = |run: &&Run| TRUSTED_EVENTS.contains(&run.event.as_str()) && commits.contains(&run.head_sha);
    for run in runs.iter().filter(counts).take(MAX_RUNS_READ) {
        // Where GitHub does not say which job this is, any may be.
        let is_same = |job: &&Job| name.as_ref().is_none_or(|name| job.name == *name);
        if jobs(client, run.id)?.iter().filter(is_same).any(|job| job.conclusion.as_deref() == Some("success")) {
            return Ok(Some(run.head_sha.clone()));
        }
    }
    Ok(None)
}
