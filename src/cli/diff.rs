use std::path::PathBuf;

use anyhow::{Result, bail};
use witness_io::log;

use super::report::{has_failed_test, run_behind};
use super::{Exit, show};
use crate::github::{self, Results};
use crate::render::delta::compare;
use witness_io::outputs;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier run, mcdc-json report, evidence folder or archive
    #[arg(long, value_name = "PATH")]
    base: PathBuf,
    /// The later one
    #[arg(long, value_name = "PATH")]
    head: PathBuf,
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
    /// Where to write it. Text and Markdown are printed either way [default for json: witness-delta.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 3 if the head is worse than the base, or one of its tests failed
    #[arg(long)]
    fail_on_regression: bool,
    /// Exit with 3 if MC/DC is lower among what the head adds or edits [default: the head's `gate.patch`]
    #[arg(long, value_name = "PERCENT", value_parser = super::report::percent)]
    fail_under_patch: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Text,
    Markdown,
}

pub fn run(args: Args) -> Result<Exit> {
    let (base, mut head) = (Results::open(&run_behind(&args.base))?, Results::open(&run_behind(&args.head))?);
    let delta = compare(Some(&base.snapshot), &head.snapshot, None);
    let patch = head.check_patch(&delta, args.fail_under_patch);
    let shown = match args.format {
        Format::Json | Format::Text => delta.text(),
        Format::Markdown => github::delta_markdown(&delta, &head, &args.base.to_string_lossy())?,
    };
    match (args.format, args.output) {
        (Format::Json, output) => {
            let output = output.unwrap_or_else(|| github::DELTA.into());
            outputs::write(&output, serde_json::to_string_pretty(&delta)? + "\n")?;
            log!("{}; wrote {}", delta.headline(), output.display());
        }
        (_, output) => {
            output.map_or(Ok(()), |output| outputs::write(&output, &shown))?;
            show(&shown)?;
        }
    }
    patch.shortfalls.iter().for_each(|shortfall| log!("{}", witness_core::text::plain(shortfall)));
    if let Some(why) = patch.unchecked {
        bail!("{why}");
    }
    let regressed = args.fail_on_regression && !delta.regressions.is_empty();
    let is_gate = args.fail_on_regression || args.fail_under_patch.is_some();
    let failed = is_gate && has_failed_test(head.snapshot.reports.values());
    Ok(if regressed || failed || !patch.shortfalls.is_empty() { Exit::Unmet } else { Exit::Success })
}
