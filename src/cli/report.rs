use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, print};
use crate::files;
use crate::model::{Criterion, Gate, Run};
use crate::report::{self, BranchReport, Rollup, text};

#[derive(clap::Args)]
pub struct Args {
    /// The run to judge
    #[arg(long, default_value = "witness-run.json")]
    input: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[arg(long, value_enum, default_value = "masking")]
    criterion: Criterion,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The four metrics, truth tables, and the branches never taken
    Text,
    /// Branches taken at least once
    Json,
    /// The four metrics, truth tables, proofs and gaps
    Mcdc,
    McdcJson,
    /// Totals by file
    McdcRollup,
    McdcRollupJson,
}

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit with 3 if line coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_line: Option<f64>,
    /// Exit with 3 if branch coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_branch: Option<f64>,
    /// Exit with 3 if condition coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_condition: Option<f64>,
    /// Exit with 3 if MC/DC is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_mcdc: Option<f64>,
}

impl GateArgs {
    pub fn gate(&self) -> Gate {
        Gate {
            line: self.fail_under_line,
            branch: self.fail_under_branch,
            condition: self.fail_under_condition,
            mcdc: self.fail_under_mcdc,
            ..Gate::default()
        }
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("it must be a number from 0 to 100")
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.input)?;
    let judged = report::judge(&run, args.criterion);
    print(&match args.format {
        Format::Text => format!("{}\n{}", text::mcdc(&judged), text::branches(&BranchReport::of(&run))),
        Format::Json => serde_json::to_string_pretty(&BranchReport::of(&run))? + "\n",
        Format::Mcdc => text::mcdc(&judged),
        Format::McdcJson => serde_json::to_string_pretty(&judged)? + "\n",
        Format::McdcRollup => text::rollup(&judged),
        Format::McdcRollupJson => serde_json::to_string_pretty(&Rollup::of(&judged))? + "\n",
    })?;
    let shortfalls = report::check_gate(&judged, &args.gate.gate());
    crate::log::write(&text::shortfalls(&shortfalls));
    Ok(if shortfalls.is_empty() { Exit::Success } else { Exit::Unmet })
}
