//! Runs a verdict's tests and signs nothing, for the commands that advise on tests.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use witness_core::judge::judge;
use witness_core::model::{Manifest, McdcReport, MutantRun, Observation, Recorder, TestCase};
use witness_core::text::counted;
use witness_verify::{FileSet, Measured};

use super::config::{self, Config, Source, Verdict};
use super::execute::named;
use super::loaded::{LoadedVerdict, Ran};
use super::plan::{self, Plan};
use super::prepare::{Prepared, prepare};
use super::progress::Progress;
use super::records;
use witness_run::{Environment, Runner, TestSpec};

/// A verdict's code, and what its tests cover. The probes keep all that they record in the trace memory.
pub struct Baseline<'a> {
    pub verdict: &'a Verdict,
    pub manifest: &'a Manifest,
    pub originals: &'a [Vec<u8>],
    pub instrumented: &'a [Vec<u8>],
    pub mutated: &'a [Option<witness_wasm::Mutated>],
    /// The name of each binary.
    pub programs: Vec<&'a str>,
    pub sources: &'a BTreeMap<String, Vec<u8>>,
    pub test_sources: FileSet,
    pub tests: &'a [TestSpec],
    pub options: witness_run::Options,
    pub report: McdcReport,
    plan: &'a Plan,
    inputs: &'a FileSet,
}

impl Baseline<'_> {
    /// Gives `work` what a new test would see: the verdict's variables, and copies of its folders.
    pub fn in_environment<T>(&self, work: impl FnOnce(&Environment) -> Result<T>) -> Result<T> {
        let environment = plan::environment(self.verdict, &config::Test::default())?;
        self.plan
            .on_copies(&TestSpec { environment, ..TestSpec::default() }, self.inputs, |test| work(&test.environment))
    }
}

/// `work` gets one for each verdict whose tests run in the sandbox. No other verdict's tests are run.
pub fn with_baselines<T>(
    config: &Config,
    verdicts: &[&Verdict],
    no_build: bool,
    work: impl FnOnce(&[Baseline]) -> Result<T>,
) -> Result<T> {
    let verdicts = verdicts.iter().filter(|verdict| !matches!(verdict.source(), Source::Harness | Source::Mojo));
    let verdicts: Vec<_> =
        verdicts.map(|&own| Verdict { single_memory: false, no_counters: true, ..own.clone() }).collect();
    let prepared = verdicts.iter().map(|verdict| prepare(config, verdict, no_build).with_context(named(verdict)));
    let prepared = prepared.collect::<Result<Vec<_>>>()?;
    let compiling = Progress::stage("compiling for this machine".to_owned());
    let loaded =
        prepared.par_iter().map(|code| LoadedVerdict::new(code, &config.root).with_context(named(code.verdict)));
    let loaded = loaded.collect::<Result<Vec<_>>>()?;
    drop(compiling);
    let baselines = loaded.iter().filter_map(|loaded| {
        Some(measure(config, loaded, loaded.plan()?).with_context(named(loaded.prepared.verdict)))
    });
    work(&baselines.collect::<Result<Vec<_>>>()?)
}

fn measure<'a>(config: &Config, loaded: &'a LoadedVerdict, plan: &'a Plan) -> Result<Baseline<'a>> {
    let Prepared { verdict, manifest, originals, instrumented, mutated, programs, sources, .. } = loaded.prepared;
    let mut recorder = Recorder::new(manifest, loaded.setting.clone());
    let mut positions = Vec::new();
    for (position, ran) in run_each(plan, |position| loaded.run(position))?.into_iter().enumerate() {
        if let Ran::Test(case, seen, _) = ran {
            recorder.record(position, *case, *seen);
            positions.push(position);
        }
    }
    let mut run = recorder.finish()?;
    run.inventory.justifications.extend(verdict.justify.iter().map(Into::into));
    if config.mutates(verdict) && !positions.is_empty() {
        run.mutants = Some(MutantRun::of(loaded.run_mutants(&run, &positions, None)?.catches, None, &run.tests));
    }
    Ok(Baseline {
        verdict,
        manifest,
        originals,
        instrumented,
        mutated,
        programs: programs.iter().map(|program| program.name.as_str()).collect(),
        sources,
        test_sources: records::test_sources(&config.root, manifest),
        tests: &plan.tests,
        options: plan.options(),
        report: judge(&run, config.criterion),
        plan,
        inputs: &loaded.replay,
    })
}

/// Evidence does not say which test ran a line, so this runs its tests again, as replay does.
pub fn reached_by_each_test(measured: &Measured) -> Result<Vec<(TestCase, Observation)>> {
    let plan = Plan::find(&measured.replay)?.filter(|plan| !plan.tests.is_empty());
    let plan = plan.context("its tests do not run in the sandbox")?;
    let runner = Runner::new(
        &measured.manifest,
        &measured.instrumented,
        &witness_run::Options { cache: false, ..plan.options() },
    )?;
    run_each(&plan, |position| {
        let outcome = plan.run(&runner, &plan.tests[position], &measured.replay)?;
        Ok((outcome.case, outcome.seen))
    })
}

fn run_each<T: Send>(plan: &Plan, run: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let count = plan.tests.len();
    let progress = Progress::counting(format!("running {}", counted(count, "test")), count);
    (0..count).into_par_iter().map(|position| run(position).inspect(|_| progress.advance())).collect()
}
