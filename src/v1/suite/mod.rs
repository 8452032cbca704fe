//! The pipeline from `witness.toml` to signed evidence, and its replay from an archive.

pub mod config;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use config::Config;

use super::convert::Up;
use super::evidence::{Check, Contents, Measured};
use crate::internal::suite as current;
// Their fields are private, so they may gain some.
pub use crate::internal::suite::{Plan, Shard, Timings, Unsigned};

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
    /// Without one, a throwaway key signs.
    pub secret_key: Option<PathBuf>,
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

pub struct Outcome {
    pub contents: Contents,
    /// `OUT/compliance/verdict-evidence`.
    pub evidence: PathBuf,
    pub archive: PathBuf,
    /// The keyless signature and statement.
    pub bundles: Vec<PathBuf>,
}

impl Outcome {
    /// No test failed, and every gate is met.
    pub fn passed(&self) -> bool {
        self.contents.is_met()
    }

    pub fn scoreboard(&self) -> String {
        super::evidence::scoreboard(&self.contents)
    }
}

/// Builds, measures, judges and signs. Whatever can be refused without a build is refused first.
pub fn run(config: &Config, options: &Options) -> Result<Finished> {
    let Options {
        out,
        verdicts,
        no_build,
        jobs,
        shard,
        from_shards,
        timings,
        secret_key,
        keyless,
        signing_config,
        trusted_root,
    } = options.clone();
    let options = current::Options {
        out,
        verdicts,
        no_build,
        jobs,
        shard,
        from_shards,
        timings,
        secret_key,
        keyless,
        signing_config,
        trusted_root,
        ..Default::default()
    };
    Ok(match current::run(&config.up()?, &options)? {
        current::Finished::Shard { file, tests, .. } => Finished::Shard { file, tests },
        current::Finished::Evidence(outcome) => {
            let current::Outcome { contents, evidence, archive, bundles, .. } = *outcome;
            Finished::Evidence(Box::new(Outcome { contents: Contents::down(contents), evidence, archive, bundles }))
        }
    })
}

/// Measures one verdict afresh, and compares. What a newer analysis finds differently follows the checks.
pub fn replay(signed: &Measured) -> Vec<Check> {
    let witness_verify::Replayed { mut checks, notes, withdrawn, .. } = current::replay(&signed.up());
    let remarks = withdrawn.into_iter().map(|proof| format!("withdrawn: {proof}")).chain(notes);
    checks.extend(remarks.map(|remark| Check::passed(format!("newer analysis of {}", signed.name), remark)));
    checks
}

/// The folder of a cargo package or workspace, and its target folder.
pub fn locate_package(manifest: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    current::locate_package(manifest)
}

pub mod scaffold {
    //! A new project.

    use super::*;

    /// Returns the project's folder.
    pub fn create(name: &str, parent: &Path, force: bool) -> Result<PathBuf> {
        current::scaffold::create(name, parent, force, current::scaffold::Template::Cargo)
    }
}
