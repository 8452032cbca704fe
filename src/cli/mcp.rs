use anyhow::Result;

use super::Exit;
use super::viz::{EvidenceArgs, ProjectArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    evidence: EvidenceArgs,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    crate::viz::serve_stdio(&args.evidence.reports_dir, args.project.open()?)?;
    Ok(Exit::Success)
}
