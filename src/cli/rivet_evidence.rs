use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Exit;
use crate::model::{Criterion, Run};
use crate::report::trace::rivet::{RequirementMap, RivetRun};
use crate::{evidence, files};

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
    #[arg(long, value_enum, default_value_t)]
    criterion: Criterion,
    /// Where to write the YAML
    #[arg(short, long, value_name = "FILE", default_value = "witness-coverage-evidence.yaml")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.run)?;
    let about = RivetRun::new(evidence::now()?, args.environment, args.commit);
    let coverage = RequirementMap::parse(&files::read_text(&args.requirement_map)?)
        .and_then(|map| map.evidence(&run, args.criterion, about))
        .with_context(|| format!("cannot use {}", args.requirement_map.display()))?;
    if let Some(test) = run.failed_tests().next() {
        log!("warning: test `{}` {}, and rivet's format cannot say so", test.name, test.result.name());
    }
    files::write(&args.output, serde_saphyr::to_string(&coverage)?)?;
    Ok(Exit::Success)
}
