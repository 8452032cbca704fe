use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use witness_io::log;

use super::{Exit, print};
use crate::explore::{self, Options};
use crate::suite;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;

#[derive(clap::Args)]
pub struct Args {
    /// What to build and test; in a crate without one, the tests of `cargo witness test`
    #[arg(long, value_name = "FILE", default_value = suite::config::FILE_NAME)]
    config: PathBuf,
    /// Only this verdict
    #[arg(long = "verdict", value_name = "NAME", num_args = 1..)]
    verdicts: Vec<String>,
    /// Only the gap with this key, as the JSON and the viewer give it
    #[arg(long, value_name = "KEY")]
    gap: Option<String>,
    /// How long to search, in all verdicts together [default: 30, or no limit with --trials]
    #[arg(long, value_name = "SECONDS", value_parser = super::values::seconds)]
    budget: Option<Duration>,
    /// Stop after about this many trials in each verdict
    #[arg(long, value_name = "N")]
    trials: Option<u64>,
    /// The same seed and number of trials give the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Skip the `build` commands, and use the modules as they are
    #[arg(long)]
    no_build: bool,
    /// How many trials run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Try uniformly random inputs, to compare the search with
    #[arg(long)]
    unguided: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Toml,
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { config, verdicts, gap, budget, trials, seed, format, no_build, jobs, unguided } = args;
    let budget = budget.or(trials.is_none().then_some(explore::DEFAULT_BUDGET));
    let options = Options { verdicts, gap, no_build, jobs, budget, trials, seed, is_unguided: unguided };
    let config = explore::load_project(&config)?;

    let exploration = explore::explore(&config, &options, catch_interrupt)?;
    print(&match format {
        Format::Text => exploration.text(),
        Format::Json => serde_json::to_string_pretty(&exploration)? + "\n",
        Format::Toml => exploration.toml(),
    })?;
    Ok(Exit::Success)
}

fn catch_interrupt() -> Result<&'static AtomicBool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let watch = async {
        while tokio::signal::ctrl_c().await.is_ok() {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED_STATUS);
            }
            log!("interrupted: finishing with what was found; press Ctrl-C again to stop at once");
        }
    };
    std::thread::spawn(move || runtime.block_on(watch));
    Ok(&INTERRUPTED)
}
