use std::path::PathBuf;

use anyhow::Result;
use witness_core::build;
use witness_core::judge::{BranchReport, Rollup};
use witness_core::model::{Criterion, Gate, Run};

use super::{Exit, print};
use crate::files;
use crate::internal::render::text;

#[derive(clap::Args)]
pub struct Args {
    /// The run to judge
    #[arg(long, default_value = "witness-run.json")]
    input: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// [default: that of the run, or else masking]
    #[arg(long, value_parser = super::values::criterion())]
    criterion: Option<Criterion>,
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
    /// Exit with 3 if statement coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_statement: Option<f64>,
    /// Exit with 3 if function coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_function: Option<f64>,
    /// Exit with 3 if call coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_call: Option<f64>,
}

impl GateArgs {
    pub fn gate(&self) -> Gate {
        build!(Gate {
            line: self.fail_under_line,
            branch: self.fail_under_branch,
            condition: self.fail_under_condition,
            mcdc: self.fail_under_mcdc,
            statement: self.fail_under_statement,
            function: self.fail_under_function,
            call: self.fail_under_call
        })
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("it must be a number from 0 to 100")
}

pub fn run(args: Args) -> Result<Exit> {
    let run: Run = files::load(&args.input)?;
    let judged = witness_core::judge::judge(&run, args.criterion.or(run.criterion).unwrap_or_default());
    print(&match args.format {
        Format::Text => format!("{}\n{}", text::mcdc(&judged), text::branches(&BranchReport::of(&run))),
        Format::Json => serde_json::to_string_pretty(&BranchReport::of(&run))? + "\n",
        Format::Mcdc => text::mcdc(&judged),
        Format::McdcJson => serde_json::to_string_pretty(&judged)? + "\n",
        Format::McdcRollup => text::rollup(&judged),
        Format::McdcRollupJson => serde_json::to_string_pretty(&Rollup::of(&judged))? + "\n",
    })?;
    let shortfalls = witness_core::judge::check_gate(&judged, &args.gate.gate());
    crate::log::write(&witness_verify::shortfalls(&shortfalls));
    Ok(if shortfalls.is_empty() { Exit::Success } else { Exit::Unmet })
}
