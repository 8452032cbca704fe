use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use witness_core::text::counted;
use witness_io::log;

use super::{Exit, print, show};
use crate::suite::{self, Config, Finished, Options, Outcome, Shard};

#[derive(clap::Args)]
pub struct Args {
    /// What to build, test and demand
    #[arg(long, value_name = "FILE", default_value = suite::config::FILE_NAME)]
    config: PathBuf,
    #[command(flatten)]
    common: CommonArgs,
    /// Only this verdict. The evidence then says that it is a part
    #[arg(long = "verdict", value_name = "NAME", num_args = 1..)]
    verdicts: Vec<String>,
    /// Skip the `build` commands, and use the modules as they are
    #[arg(long)]
    no_build: bool,
    /// Run only part I of N of the tests, and write that part for --from-shards
    #[arg(long, value_name = "I/N", conflicts_with_all = ["from_shards", "keyless"])]
    shard: Option<Shard>,
    /// Join the shards in these folders, and sign the whole
    #[arg(long, value_name = "DIR", num_args = 1..)]
    from_shards: Vec<PathBuf>,
    /// An earlier run's witness-timings.json, by which shards are balanced
    #[arg(long, value_name = "FILE")]
    timings: Option<PathBuf>,
    /// Also sign the archive through Sigstore, which names the repository in a public log
    #[arg(long)]
    keyless: bool,
    /// The Sigstore instance to sign with [default: the public one]
    #[arg(long, value_name = "FILE", requires = "keyless")]
    signing_config: Option<PathBuf>,
    /// That instance's trusted root
    #[arg(long, value_name = "FILE", requires = "keyless")]
    trusted_root: Option<PathBuf>,
}

/// What `test` takes too.
#[derive(clap::Args)]
pub struct CommonArgs {
    /// Where the evidence goes
    #[arg(long, value_name = "DIR", default_value = "witness-output")]
    out: PathBuf,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The key that signs [default: a throwaway key]
    #[arg(long, value_name = "FILE")]
    secret_key: Option<PathBuf>,
}

impl CommonArgs {
    pub fn options(self) -> Options {
        Options { out: self.out, jobs: self.jobs, secret_key: self.secret_key, ..Options::default() }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { config, common, verdicts, no_build, shard, from_shards, timings, keyless, signing_config, trusted_root } =
        args;
    let options = Options {
        verdicts,
        no_build,
        shard,
        from_shards,
        timings,
        keyless,
        signing_config,
        trusted_root,
        ..common.options()
    };
    match suite::run(&Config::load(&config)?, &options)? {
        Finished::Evidence(outcome) => conclude(&outcome),
        Finished::Shard { file, tests } => {
            print(&format!("ran {}, and wrote {}\n", counted(tests, "test"), file.display()))?;
            Ok(Exit::Success)
        }
    }
}

pub fn conclude(outcome: &Outcome) -> Result<Exit> {
    show(&outcome.scoreboard())?;
    for path in [&outcome.evidence, &outcome.archive].into_iter().chain(&outcome.bundles) {
        log!("wrote {}", path.display());
    }
    Ok(if outcome.passed() { Exit::Success } else { Exit::Unmet })
}
