use std::path::PathBuf;

use anyhow::Result;

use super::viz::{EvidenceArgs, TrendArgs};
use super::{Exit, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    evidence: EvidenceArgs,
    #[command(flatten)]
    trend: TrendArgs,
    /// The folder to write the site to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let baselines = crate::viz::read_baselines(&args.trend.baselines)?;
    let front_page = crate::viz::export(&args.evidence.reports_dir, &baselines, &args.out)?;
    print(&format!("Open {}\n", front_page.display()))?;
    Ok(Exit::Success)
}
