use std::path::PathBuf;

use anyhow::{Context, Result};
use witness_io::log;

use super::Exit;
use crate::evidence;
use crate::requirements::workbook;
use witness_io::outputs;

#[derive(clap::Args)]
pub struct Args {
    /// An evidence folder or an archive
    #[arg(long, value_name = "PATH", default_value = "witness-output")]
    reports_dir: PathBuf,
    /// Where to write the workbook
    #[arg(short, long, value_name = "FILE", default_value = "traceability-matrix.xlsx")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let matrix = evidence::open(&args.reports_dir)?.matrix;
    let matrix =
        matrix.with_context(|| format!("{} has no matrix; `witness suite` writes one", args.reports_dir.display()))?;
    outputs::write(&args.output, workbook::of(&matrix)?)?;
    log!("wrote {}", args.output.display());
    Ok(Exit::Success)
}
