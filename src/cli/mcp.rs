use anyhow::Result;

use super::Exit;
use super::viz::EvidenceArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    evidence: EvidenceArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    crate::internal::viz::serve_stdio(&args.evidence.reports_dir)?;
    Ok(Exit::Success)
}
