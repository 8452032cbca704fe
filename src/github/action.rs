//! One step of the Action. Whatever fails, all that can still be published is published first.

use anyhow::{Result, anyhow, bail};
use witness_core::text::counted;
use witness_io::log;
use witness_verify::layout::ARCHIVE;

use super::baseline::{Baseline, State};
use super::client::status;
use super::comment::{self, Comment, Room};
use super::inputs::Inputs;
use super::links::Links;
use super::outputs::Written;
use super::results::Results;
use super::revision::{Revision, checked_out};
use super::runner::{self, Branch, Level, Runner};
use super::{annotations, artifact, fork, outputs, posting, release, signing};
use crate::render::delta::{Delta, Snapshot};
use crate::render::trend::CommitFigures;
use crate::suite::{self, Finished};

pub enum Ending {
    Passed,
    /// A test or a gate failed, or the result regressed.
    Unmet,
    /// The reason has been said.
    Failed,
}

pub fn run(inputs: &Inputs) -> Ending {
    let ending = Runner::from_environment().and_then(|runner| match inputs.from_run {
        Some(run) => fork::post(inputs, &runner, run).map(|()| Ending::Passed),
        None => {
            let step = Step { inputs, runner };
            if inputs.shard.is_some() { step.run_shard() } else { step.run() }
        }
    });
    ending.unwrap_or_else(|error| {
        log!("error: {}", runner::inert(&format!("{error:#}")));
        runner::say(Level::Error, &format!("{error:#}"));
        Ending::Failed
    })
}

struct Step<'a> {
    inputs: &'a Inputs,
    runner: Runner,
}

struct Measured {
    results: Results,
    written: Written,
    /// What failed after the archive was written.
    problem: Option<String>,
}

impl Step<'_> {
    /// The suite, with the Rust targets that it needs.
    fn suite(&self) -> Result<suite::Config> {
        let config = self.inputs.suite()?;
        // The job that joins shards builds nothing.
        if self.inputs.from_shards.is_empty() {
            config.verdicts.iter().try_for_each(|verdict| suite::install_target(&config.root, verdict))?;
        }
        Ok(config)
    }

    fn run_shard(&self) -> Result<Ending> {
        let finished = runner::without_commands(|| suite::run(&self.suite()?, &self.inputs.options(false)))?;
        if let Finished::Shard { file, tests } = finished {
            // A matrix gives shards no key: their numbers keep them apart, and one job joins them.
            let name = self.inputs.comment_key.shard_artifact(&file.file_stem().unwrap_or_default().to_string_lossy());
            outputs::offer_artifact(self.inputs, &self.runner, &name, &[file])?;
            runner::add_summary(&format!(
                "This shard ran {}. The job that joins the shards judges them.\n",
                counted(tests, "test")
            ))?;
        }
        Ok(Ending::Passed)
    }

    fn links(&self, revision: Option<Revision>) -> Links {
        Links::new(&self.runner, &self.runner.run_id, self.inputs.root(), revision)
    }

    fn revision(&self) -> Option<Revision> {
        let (pull, client) = self.runner.pull_request.as_ref().zip(self.runner.client().ok())?;
        // A workflow may check out the head in place of the merge.
        let is_at_head = checked_out(self.inputs.root()).is_some_and(|commit| commit == pull.head.sha);
        Some(Revision::find(&client, pull, if is_at_head { &pull.head.sha } else { &self.runner.commit }))
    }

    /// What the change will be merged into.
    fn base<'s>(&'s self, links: &'s Links) -> Option<&'s Branch> {
        let of_event = self.runner.pull_request.as_ref().map(|pull| &pull.base).or(self.runner.queued_on.as_ref());
        links.revision.as_ref().map(|revision| &revision.base).or(of_event)
    }

    fn baseline(&self, given: Option<Baseline>) -> (Links, Baseline) {
        let links = self.links(self.revision());
        let baseline = given.unwrap_or_else(|| match self.base(&links) {
            Some(base) => Baseline::find(&self.runner, self.inputs.key(), base),
            None => Baseline::not_wanted(),
        });
        (links, baseline)
    }

    fn run(&self) -> Result<Ending> {
        let Self { inputs, runner } = self;
        // It may lie where the new evidence is about to be written.
        let mut given = Baseline::given(inputs);
        let early = (inputs.mutate_patch && runner.pull_request.is_some()).then(|| self.baseline(given.take()));
        let patch_base = early.as_ref().and_then(|(_, baseline)| baseline.snapshot());
        let mut remarks = Vec::new();
        let Measured { results: mut head, written, problem } =
            self.measure(patch_base, &mut remarks).inspect_err(|error| self.report_no_result(error))?;
        let mut problems = Vec::from_iter(problem);

        let (links, baseline) = &early.unwrap_or_else(|| self.baseline(given));
        let base = self.base(links);
        match baseline.state {
            State::Unreadable if inputs.base.is_some() => problems.push("`base` names nothing usable".to_owned()),
            State::Unreadable if inputs.fail_on_regression => {
                problems.push("`fail-on-regression` is set, and the baseline could not be read".to_owned());
            }
            _ if inputs.fail_on_regression && baseline.has_expired => problems.push(
                "`fail-on-regression` is set, and the baseline has expired. Run this workflow on the base branch again"
                    .to_owned(),
            ),
            _ if let (true, Some(base)) = (inputs.fail_on_regression, base) => {
                let changed = links.revision.as_ref().and_then(|revision| revision.authored.as_ref());
                problems.extend(match baseline.deleted(runner, base, changed) {
                    Ok(deleted) => deleted.map(|commit| {
                        format!(
                            "`fail-on-regression` is set, and the evidence that this job made of `{commit}` is gone. \
                             Run this workflow on the base branch again"
                        )
                    }),
                    Err(error) => {
                        Some(format!("`fail-on-regression` is set, and the earlier runs could not be read: {error:#}"))
                    }
                });
            }
            _ => {}
        }
        let delta = links.compare(baseline.snapshot(), &head.snapshot);
        let unchecked = head.check_patch(&delta, None).unchecked;
        match runner.pull_request {
            Some(_) => problems.extend(unchecked),
            None => remarks.extend(unchecked.filter(|_| !matches!(baseline.state, State::NotWanted))),
        }
        let offers =
            [written.offer(inputs, runner, &delta, &links.commit), outputs::offer_exports(inputs, &head, links)];
        problems.extend(offers.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));

        let regressed = inputs.fail_on_regression && !delta.regressions.is_empty();
        if let Some(tag) = runner.tag.as_ref().filter(|_| inputs.upload_to_release) {
            // A release may be immutable, so an archive must not get there without its signature.
            let attached = if problems.is_empty() {
                release::attach(inputs, runner, tag, &written, head.is_met() && !regressed)
            } else {
                Err(anyhow!("an earlier part of this step failed"))
            };
            problems.extend(
                attached.err().map(|error| format!("The evidence was not attached to the release `{tag}`: {error:#}")),
            );
        }

        let comment = Comment {
            delta: &delta,
            head: &head,
            baseline: Some(&baseline.label),
            problems: &problems,
            remarks: &remarks,
            links: Some(links),
        };
        let unposted = self.comment(|first_line, room| comment.render(first_line, room));
        let remarks = [remarks.clone(), Vec::from_iter(unposted)].concat();
        runner::add_summary(&Comment { remarks: &remarks, ..comment }.render("", Room::SUMMARY)?)?;
        annotate(&delta, baseline, links);

        let regression = regressed.then(|| format!("Regression: {}", delta.regressions.join(", ")));
        let failures = problems.iter().chain(&regression).chain(&head.shortfalls).chain(&head.failed_tests);
        failures.take(runner::MAX_ANNOTATIONS).for_each(|failure| runner::say(Level::Error, failure));
        Ok(match (problems.is_empty(), head.is_met() && !regressed) {
            (false, _) => Ending::Failed,
            (true, false) => Ending::Unmet,
            (true, true) => Ending::Passed,
        })
    }

    fn measure(&self, patch_base: Option<&Snapshot>, remarks: &mut Vec<String>) -> Result<Measured> {
        let Self { inputs, runner } = self;
        let mut options = inputs.options(signing::is_keyless(inputs, runner, remarks)?);
        options.patch_base = patch_base.map(|base| base.reports.clone());
        inputs.predicate_copy()?;
        let ran = runner::without_commands(|| {
            let outcome = match &inputs.from_evidence {
                Some(path) => suite::sign_archive(&artifact::downloaded(path, &runner.commit)?, &options)?,
                None => match suite::run(&self.suite()?, &options)? {
                    Finished::Evidence(outcome) => *outcome,
                    Finished::Shard { .. } => bail!("only a shard was run"),
                },
            };
            runner::print(&outcome.scoreboard());
            Ok(outcome)
        });
        let archive = self.inputs.output_dir.join(ARCHIVE);
        let (contents, bundles, problem) = match ran {
            Ok(outcome) => (outcome.contents, outcome.bundles, None),
            Err(error) if error.is::<suite::Unsigned>() => {
                (crate::evidence::open(&archive)?, Vec::new(), Some(format!("{error:#}")))
            }
            Err(error) => return Err(error),
        };
        let (first_verdict, figures) = (contents.verdicts[0].name.clone(), CommitFigures::of(&contents));
        if let Some(change) = contents.provenance().and_then(|own| own.changes.first()) {
            remarks.push(format!("What was measured is not the commit as it is: {change}."));
        }
        let written = Written { archive, bundles, first_verdict, figures };
        Ok(Measured { results: Results::of(contents), written, problem })
    }

    fn report_no_result(&self, error: &anyhow::Error) {
        let render = |first_line: &str| comment::without_result(first_line, &format!("{error:#}"), &self.links(None));
        self.comment(|first_line, _| Ok(render(first_line)));
        if let Err(error) = runner::add_summary(&render("")) {
            runner::say(Level::Warning, &format!("{error:#}"));
        }
    }

    /// Says and returns why the comment that was wanted is not there.
    fn comment(&self, render: impl Fn(&str, Room) -> Result<String>) -> Option<String> {
        let pull = self.runner.pull_request.as_ref().filter(|_| self.inputs.comment)?;
        let post = |client| posting::post(&client, pull.number, self.inputs.key(), render);
        let error = self.runner.client().and_then(post).err()?;
        let (level, why) = match status(&error) {
            Some(403 | 404) if pull.is_from_fork() => (
                Level::Notice,
                "a fork's run has a read-only token. A `workflow_run` job with `from-run` can post it".to_owned(),
            ),
            Some(403 | 404) => (Level::Warning, format!("the job needs `pull-requests: write`. {error:#}")),
            _ => (Level::Warning, format!("{error:#}")),
        };
        let remark = format!("The result is in the job summary, and not in a comment: {why}.");
        runner::say(level, &remark);
        Some(remark)
    }
}

fn annotate(delta: &Delta, baseline: &Baseline, links: &Links) {
    match baseline.state {
        State::Unreadable => runner::say(Level::Warning, &baseline.label),
        State::Absent => runner::say(Level::Notice, &baseline.label),
        State::Found(_) | State::NotWanted => {}
    }
    annotations::annotate(delta, links);
}
