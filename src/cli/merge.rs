use std::path::PathBuf;

use anyhow::{Context, Result};
use witness_core::model::{Run, merge_runs};

use super::Exit;
use witness_io::{files, outputs};

#[derive(clap::Args)]
pub struct Args {
    /// Runs of the same instrumented module
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where to write the joined run
    #[arg(short, long, value_name = "FILE", default_value = "witness-merged.json")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let runs: Vec<Run> = args.runs.iter().map(|path| files::load(path)).collect::<Result<_>>()?;
    let names: Vec<String> = args.runs.iter().map(|path| path.display().to_string()).collect();
    let merged = merge_runs(runs, |run, _| run).with_context(|| format!("cannot merge {}", names.join(", ")))?;
    outputs::write_stored(&args.output, &merged)?;
    Ok(Exit::Success)
}
