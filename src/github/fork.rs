//! Posts, from a `workflow_run` job, the result of a run that was not allowed to.
//!
//! That run's code wrote the artifact. So the artifact says only what was measured, and GitHub
//! says which pull request it belongs to, and whether the commit that it names is a merge of that one's head.

use anyhow::{Context, Result, bail, ensure};

use super::artifact::{self, WorkflowRun};
use super::baseline::Baseline;
use super::client::Client;
use super::comment::{self, Comment, Room};
use super::inputs::Inputs;
use super::links::Links;
use super::posting;
use super::revision::Revision;
use super::runner::{self, Level, PullRequest, Runner};
use crate::render::export::encode;

const UNTRUSTED: &str = "The pull request's own workflow measured this, and could have altered it.";

pub fn post(inputs: &Inputs, runner: &Runner, run_id: u64) -> Result<()> {
    let client = runner.client()?;
    let run = artifact::workflow_run(&client, run_id).with_context(|| format!("cannot read run {run_id}"))?;
    ensure!(run.event == "pull_request", "run {run_id} was started by `{}`, and not by a pull request", run.event);
    let pulls = pull_requests(&client, &run).context("cannot list the pull requests")?;
    if pulls.is_empty() {
        runner::say(Level::Notice, "No open pull request is at that run's commit, so nothing is posted.");
        return Ok(());
    }
    let key = inputs.key();
    let zip = artifact_of(&client, &key.artifact(), run_id);
    let claimed = zip.as_ref().ok().and_then(|zip| artifact::commit(zip));
    let links = |revision| Links::new(runner, &run_id.to_string(), inputs.root(), revision);
    let read = || match &zip {
        Ok(zip) => artifact::open(zip).with_context(|| format!("cannot use the artifact of run {run_id}")),
        Err(error) => bail!("{error:#}"),
    };
    let mut failure = None;
    for pull in pulls {
        let posted = match read() {
            Err(error) => {
                let reason = format!("{:#}", failure.insert(error));
                let render = |first: &str, _| Ok(comment::without_result(first, &reason, &links(None)));
                posting::post(&client, pull.number, key, render)
            }
            Ok(mut head) => {
                // An artifact of witness 1.0 names no commit.
                let measured = claimed.as_ref().or(pull.merge_commit_sha.as_ref()).unwrap_or(&run.head_sha);
                let revision = Revision::find(&client, &pull, measured);
                let baseline = Baseline::given(inputs).unwrap_or_else(|| Baseline::find(runner, key, &revision.base));
                let links = links(Some(revision));
                let delta = links.compare(baseline.snapshot(), &head.snapshot);
                let unchecked = head.check_patch(&delta, None).unchecked;
                let comment = Comment {
                    delta: &delta,
                    head: &head,
                    baseline: Some(&baseline.label),
                    problems: unchecked.as_slice(),
                    remarks: &[UNTRUSTED.to_owned()],
                    links: Some(&links),
                };
                runner::add_summary(&comment.render("", Room::SUMMARY)?)?;
                posting::post(&client, pull.number, key, |first, room| comment.render(first, room))
            }
        };
        posted.with_context(|| format!("cannot comment on pull request {}", pull.number))?;
    }
    failure.map_or(Ok(()), Err)
}

/// GitHub leaves a run's own list of pull requests empty for a fork.
fn pull_requests(client: &Client, run: &WorkflowRun) -> Result<Vec<PullRequest>> {
    let repository = run.head_repository.as_ref().and_then(|repository| repository.full_name.as_deref());
    let Some(((owner, _), branch)) = repository.and_then(|name| name.split_once('/')).zip(run.head_branch.as_ref())
    else {
        return Ok(Vec::new());
    };
    let mut pulls: Vec<PullRequest> =
        client.list(&format!("/pulls?state=open&head={}", encode(&format!("{owner}:{branch}"))), 3)?;
    pulls.retain(|pull| pull.head.sha == run.head_sha && pull.head.repo == run.head_repository);
    Ok(pulls)
}

fn artifact_of(client: &Client, name: &str, run_id: u64) -> Result<Vec<u8>> {
    let listed = artifact::named(client, name, Some(run_id)).next().transpose();
    let listed = listed.context("cannot list the run's artifacts; the job needs `actions: read`")?;
    let Some(found) = listed.into_iter().flatten().find(|artifact| !artifact.expired) else {
        bail!("run {run_id} left no artifact `{name}`, or it has expired");
    };
    found.download(client)
}
