use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use witness_core::model::{Criterion, Run, Subject, sha256_hex};
use witness_io::log;
use witness_verify::{Measurement, Statement, json};

use super::Exit;
use crate::evidence;
use crate::mojo::BuildTree;
use witness_io::{files, outputs};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Which branches were taken
    Coverage,
    /// Truth tables and verdicts, which `verify --check-content` can recompute
    Mcdc,
}

#[derive(clap::Args)]
pub struct Args {
    /// The run to make the statement about
    #[arg(long, value_name = "FILE")]
    run: PathBuf,
    /// The instrumented module that the run measured, or the build tree of a Mojo run
    #[arg(long, value_name = "FILE")]
    module: PathBuf,
    /// The module before it was instrumented, to check against the run
    #[arg(long, value_name = "FILE")]
    original: Option<PathBuf>,
    /// A label for what ran the tests
    #[arg(long, value_name = "TEXT")]
    harness: Option<String>,
    /// What the statement holds
    #[arg(long, value_enum, default_value = "coverage")]
    kind: Kind,
    /// What a pair must show, for `--kind mcdc`
    /// [default: that of the run, or else masking]
    #[arg(long, value_parser = super::values::criterion())]
    criterion: Option<Criterion>,
    /// Where to write the statement
    #[arg(short, long, value_name = "FILE", default_value = "witness-predicate.json")]
    output: PathBuf,
}

fn check_is(file: &Path, role: &str, candidates: &[Subject]) -> Result<()> {
    let digest = sha256_hex(files::read(file)?);
    let known: Vec<&str> = candidates.iter().map(|subject| subject.sha256.as_str()).collect();
    ensure!(
        known.contains(&digest.as_str()),
        "{} is not the run's {role} module: its SHA-256 is {digest}, and the run records {}",
        file.display(),
        known.join(", ")
    );
    Ok(())
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.run)?;
    let (instrumented, original) = match witness_verify::original_module(&run) {
        Some(_) => run.subjects.split_at(1),
        None => (&run.subjects[..], &run.subjects[..]),
    };
    if args.module.is_dir() {
        let is_measured = BuildTree::digest_in(&args.module)? == run.module.sha256;
        ensure!(is_measured, "{} is a build tree of other sources than the run measured", args.module.display());
    } else {
        check_is(&args.module, "instrumented", instrumented)?;
    }
    args.original.iter().try_for_each(|file| check_is(file, "original", original))?;

    let mut measurement = Measurement::of(&run, &evidence::now()?);
    measurement.harness = args.harness.or(measurement.harness);
    let statement = match args.kind {
        Kind::Coverage => json::pretty(&Statement::coverage(&run, measurement))?,
        Kind::Mcdc => json::pretty(&Statement::mcdc(
            &run,
            witness_core::judge::judge(&run, args.criterion.or(run.criterion).unwrap_or_default()),
            measurement,
        )?)?,
    };
    outputs::write(&args.output, statement)?;
    log!("wrote {}", args.output.display());
    Ok(Exit::Success)
}
