use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use witness_core::model::{Criterion, Run};
use witness_core::text::plain;
use witness_io::log;

use super::Exit;
use crate::evidence;
use crate::requirements::rivet::{CoverageType, RequirementMap, RivetRun};
use witness_io::{files, outputs};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Entries {
    /// For each artifact, its branches if the map lists some, and else its conditions
    Branch,
    /// For each artifact, its conditions
    Mcdc,
    /// Both, for other readers than rivet, which would add them up
    All,
}

#[derive(clap::Args)]
pub struct Args {
    /// The run to take coverage from
    #[arg(long, value_name = "FILE")]
    run: PathBuf,
    /// YAML that lists the branches or decisions of each requirement
    #[arg(long)]
    requirement_map: PathBuf,
    /// Where the tests ran, such as `ci`
    #[arg(long)]
    environment: Option<String>,
    /// The commit that was measured
    #[arg(long)]
    commit: Option<String>,
    /// The rule by which a pair of evaluations proves a condition
    /// [default: that of the run, or else masking]
    #[arg(long, value_parser = super::values::criterion())]
    criterion: Option<Criterion>,
    /// What the entries count
    #[arg(long, value_enum, default_value = "branch")]
    coverage_type: Entries,
    /// Where to write the YAML
    #[arg(short, long, value_name = "FILE", default_value = "witness-coverage-evidence.yaml")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.run)?;
    let about = RivetRun::new(evidence::now()?, args.environment, args.commit);
    let mut coverage = RequirementMap::parse(&files::read_text(&args.requirement_map)?)
        .and_then(|map| map.evidence(&run, args.criterion.or(run.criterion).unwrap_or_default(), about))
        .with_context(|| format!("cannot use {}", args.requirement_map.display()))?;
    let mut listed = HashSet::new();
    coverage.evidence.retain(|entry| match args.coverage_type {
        Entries::Branch => listed.insert(entry.artifact.clone()),
        Entries::Mcdc => entry.coverage_type == CoverageType::Mcdc,
        Entries::All => true,
    });
    ensure!(!coverage.evidence.is_empty(), "the map names no decision whose conditions were measured");
    outputs::write(&args.output, serde_saphyr::to_string(&coverage)?)?;
    let Some(test) = run.failed_tests().next() else { return Ok(Exit::Success) };
    log!("test `{}` {}, and rivet's format cannot say so", plain(&test.name), test.result.name());
    Ok(Exit::Unmet)
}
