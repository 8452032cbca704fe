use std::path::PathBuf;

use anyhow::{Result, ensure};
use witness_core::model::{Manifest, Run};
use witness_io::log;

use super::Exit;
use crate::render;
use witness_io::{files, outputs};

#[derive(clap::Args)]
pub struct Args {
    /// The run to convert
    #[arg(long, value_name = "FILE")]
    run: PathBuf,
    /// If given, it must be the manifest that the run was made with
    #[arg(long)]
    manifest: Option<PathBuf>,
    /// Where to write the LCOV
    #[arg(short, long, value_name = "FILE", default_value = "lcov.info")]
    output: PathBuf,
    /// Where to write the totals, which also count code that has no source position
    #[arg(long, default_value = "witness-overview.txt")]
    overview: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.run)?;
    if let Some(path) = &args.manifest {
        let manifest: Manifest = files::load(path)?;
        ensure!(
            manifest.module.sha256 == run.module.sha256,
            "{} describes module {}, and {} measured {}",
            path.display(),
            manifest.module.sha256,
            args.run.display(),
            run.module.sha256
        );
    }
    let judged = witness_core::judge::judge(&run, run.criterion.unwrap_or_default());
    if judged.files.is_empty() {
        log!(
            "warning: {} has no source positions, so the LCOV is empty; build with debug information",
            run.module.name
        );
    }
    outputs::check(&args.overview)?;
    outputs::write(&args.output, render::lcov(&judged))?;
    outputs::write(&args.overview, render::text::overview(&judged))?;
    Ok(Exit::Success)
}
