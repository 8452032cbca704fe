use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use witness_io::log;

use super::{Exit, print};
use crate::viz::{Project, Server, read_baselines};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    evidence: EvidenceArgs,
    #[command(flatten)]
    trend: TrendArgs,
    #[command(flatten)]
    project: ProjectArgs,
    /// 0 takes any free port
    #[arg(long, default_value_t = 3037)]
    port: u16,
    /// The address to listen on; whoever can reach it can read the evidence and its sources
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// A host name to answer to, besides localhost and addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

#[derive(clap::Args)]
pub struct EvidenceArgs {
    /// The output folder of `witness suite`, its archive, or a folder of NAME/report.json
    #[arg(long, value_name = "PATH", default_value = "witness-output")]
    pub reports_dir: PathBuf,
}

#[derive(clap::Args)]
pub struct TrendArgs {
    /// Draw a trend over these: the Action's witness-figures.jsonl, earlier archives, or folders of either
    #[arg(long = "baseline", value_name = "PATH", num_args = 1..)]
    pub baselines: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// Also search for inputs on request, which builds this project and runs its code [default: run nothing]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ProjectArgs {
    pub fn open(&self) -> Result<Option<Project>> {
        self.config.as_deref().map(Project::open).transpose()
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let project = args.project.open()?;
    ensure!(
        project.is_none() || args.bind.is_loopback(),
        "--config lets a request start a build, so it needs a loopback --bind"
    );
    let baselines = read_baselines(&args.trend.baselines)?;
    let server =
        Server::bind(&args.evidence.reports_dir, baselines, (args.bind, args.port).into(), args.allow_host, project)?;
    if !args.bind.is_loopback() {
        log!("warning: there is no login, so whoever can reach {} can read the evidence and its sources", args.bind);
    }
    let address = server.address()?;
    print(&format!("Pages at http://{address}/\nMCP at http://{address}/mcp\n"))?;
    server.run()?;
    Ok(Exit::Success)
}
