use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// The output folder of `witness suite`, or its archive
    #[arg(long, value_name = "PATH", default_value = "witness-output")]
    reports_dir: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> Result<Exit> {
    let minimized = crate::explore::minimize(&args.reports_dir)?;
    print(&match args.format {
        Format::Text => minimized.text(),
        Format::Json => serde_json::to_string_pretty(&minimized)? + "\n",
    })?;
    Ok(Exit::Success)
}
