//! The pipeline from `witness.toml` to signed evidence, and its replay from an archive.

mod baseline;
mod build;
mod code_lines;
pub mod config;
mod copies;
mod discover;
mod execute;
mod freshness;
mod golden;
mod headers;
mod inputs;
mod loaded;
mod mutants;
mod one_file;
mod output;
mod patterns;
mod plan;
mod prepare;
mod private;
mod programs;
mod progress;
mod project;
mod provenance;
mod records;
mod replay;
pub mod scaffold;
mod schedule;
mod secrets;
mod shards;
mod signed_before;
mod signing;
mod tree;
mod verification;
mod verifies;
mod versions;
mod withheld;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
pub use baseline::{Baseline, reached_by_each_test, with_baselines};
pub use config::Config;
use config::Verdict;
pub use discover::NoTests;
pub use inputs::copied;
pub use one_file::{instrument_file, refuse_in_place};
pub(crate) use output::TIMINGS;
pub use plan::Plan;
pub use programs::{install_target, keep_doctest, locate_package};
pub use progress::Progress;
pub use replay::replay;
pub use schedule::{Shard, Timings};
pub use signing::sign_archive;
use witness_core::model::{Gate, McdcReport, TestResult};
use witness_core::text::did_you_mean;
use witness_core::trace::Requirements;
use witness_io::log;
use witness_verify::{Contents, Measured};

use crate::evidence;
use crate::evidence::Suite;

/// As much as the main thread has, since analysis that recurses runs on the pool.
const WORKER_STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub out: PathBuf,
    /// Only these verdicts.
    pub verdicts: Vec<String>,
    pub no_build: bool,
    pub jobs: Option<NonZeroUsize>,
    pub shard: Option<Shard>,
    pub from_shards: Vec<PathBuf>,
    pub timings: Option<PathBuf>,
    /// Evidence that the result will be compared with. It is no change to the commit.
    pub baseline: Option<PathBuf>,
    /// Only the mutants of what was added or edited since these reports are run.
    pub patch_base: Option<BTreeMap<String, McdcReport>>,
    /// Without one, a throwaway key signs.
    pub secret_key: Option<PathBuf>,
    /// `secret_key` was made for this run, and identifies nobody.
    pub key_is_throwaway: bool,
    pub keyless: bool,
    pub signing_config: Option<PathBuf>,
    pub trusted_root: Option<PathBuf>,
}

pub enum Finished {
    /// A part for [`Options::from_shards`]. Failed tests do not fail a shard; the join reports them.
    Shard {
        file: PathBuf,
        tests: usize,
    },
    Evidence(Box<Outcome>),
}

/// The error of [`run`] when the archive is written, and signing it keylessly then failed.
#[derive(Debug)]
pub struct Unsigned(anyhow::Error);

impl std::fmt::Display for Unsigned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Unsigned {}

pub struct Outcome {
    pub contents: Contents,
    /// `OUT/compliance/verdict-evidence`.
    pub evidence: PathBuf,
    pub archive: PathBuf,
    /// The signature of the archive and the statement about it. A throwaway key makes none.
    pub bundles: Vec<PathBuf>,
}

impl Outcome {
    /// No test failed, and every gate is met.
    pub fn passed(&self) -> bool {
        self.contents.is_met()
    }

    pub fn scoreboard(&self) -> String {
        witness_verify::scoreboard(&self.contents)
    }
}

/// Whatever can be refused without a build is refused first.
pub fn run(config: &Config, options: &Options) -> Result<Finished> {
    config.validate()?;
    let verdicts = select(config, &options.verdicts)?;
    let (recorded, records) = verification::read(config)?;
    let requirements = read_requirements(config)?.with_records(recorded)?;
    let key = options.key()?;
    let measured_at = evidence::now()?;
    let output = options.claim_output()?;
    let pool = worker_pool(options.jobs)?;
    let before = provenance::Before::take(config, options);

    let (measured, timings, provenance) = if options.from_shards.is_empty() {
        let (part, compiler_inputs) = pool.install(|| execute::measure(config, &verdicts, options))?;
        secrets::refuse_opened_keys(config, &part.measured, &key, &before)?;
        secrets::refuse_compiled_in(config, &part.measured, &records)?;
        let provenance = before.conclude(config, options, &part.measured, &compiler_inputs)?;
        if let Some(shard) = options.shard {
            let tests = part.positions.iter().map(Vec::len).sum();
            let file = shards::write(config, &verdicts, shard, part, provenance, &options.out)?;
            return Ok(Finished::Shard { file, tests });
        }
        (part.measured, part.timings, provenance)
    } else {
        let mut provenance = before.conclude(config, options, &[], &[])?;
        let (measured, timings) = shards::join(config, &verdicts, &options.from_shards, &mut provenance)?;
        (measured, timings, provenance)
    };

    refuse_idle(&measured)?;

    let signing = Progress::stage("writing the evidence".to_owned());
    let lacks = what_is_lacking(config, &verdicts);
    let suite = Suite {
        verdicts: &measured,
        requirements: &requirements,
        records,
        release_label: config.release_label.as_deref().unwrap_or("unreleased"),
        gate: requirements_gate(config, &lacks),
        lacks,
        throwaway_key: options.has_throwaway_key(),
        measured_at,
        keyless: options.keyless,
        provenance,
        rules: verdicts.iter().map(|verdict| (verdict.name.clone(), verdict.rules())).collect(),
    };
    let contents = pool.install(|| evidence::assemble(suite, &key))?;
    let (evidence, archive) = pool.install(|| output.publish(&contents.files, &timings))?;
    drop(signing);

    let outcome = signing::with_bundles(Outcome { contents, evidence, archive, bundles: Vec::new() }, &key, options)?;
    Ok(Finished::Evidence(Box::new(outcome)))
}

/// With one thread for each core, unless `jobs` says otherwise.
pub fn worker_pool(jobs: Option<NonZeroUsize>) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZeroUsize::get));
    Ok(pool.stack_size(WORKER_STACK_BYTES).build()?)
}

pub fn select<'a>(config: &'a Config, names: &[String]) -> Result<Vec<&'a Verdict>> {
    let known = || config.verdicts.iter().map(|verdict| verdict.name.as_str());
    for name in names {
        ensure!(known().any(|known| known == name), "there is no verdict `{name}`.{}", did_you_mean(name, known()));
    }
    let named = || config.verdicts.iter().filter(|verdict| names.is_empty() || names.contains(&verdict.name));
    // A shipped build cannot be judged without its source verdict.
    let is_needed = |name: &String| named().any(|own| own.name == *name || own.source_verdict.as_ref() == Some(name));
    Ok(config.verdicts.iter().filter(|verdict| is_needed(&verdict.name)).collect())
}

fn read_requirements(config: &Config) -> Result<Requirements> {
    let requirements =
        crate::requirements::read_requirements(&config.root, &config.requirements, &config.requirement_names)?;
    for Verdict { name, tests, .. } in &config.verdicts {
        let check = |test: &config::Test| requirements.check_verifies(&test.name, &test.verifies);
        tests.iter().try_for_each(check).with_context(|| format!("verdict `{name}`"))?;
    }
    Ok(requirements)
}

/// What the whole suite has, and this run does not.
fn what_is_lacking(config: &Config, selected: &[&Verdict]) -> Vec<String> {
    let left_out = config.verdicts.iter().filter(|verdict| selected.iter().all(|own| own.name != verdict.name));
    left_out.map(Verdict::mention).chain(config.left_out.iter().cloned()).collect()
}

/// A part of the suite cannot verify the requirements.
fn requirements_gate(config: &Config, lacks: &[String]) -> Option<Gate> {
    let wanted = config.gate.requirements?;
    if !lacks.is_empty() {
        log!("warning: the gate on requirements is not applied, since only a part of the suite ran");
        return None;
    }
    Some(Gate { requirements: Some(wanted), ..Default::default() })
}

/// Only running a test shows that it skips itself.
fn refuse_idle(measured: &[Measured]) -> Result<()> {
    for Measured { name, run, .. } in measured {
        let is_idle = !run.tests.is_empty() && run.tests.iter().all(|test| test.result == TestResult::Ignored);
        ensure!(!is_idle, "verdict `{name}`: every test was ignored, so nothing was measured");
    }
    Ok(())
}
