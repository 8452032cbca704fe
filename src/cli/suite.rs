use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use witness_core::model::McdcReport;
use witness_core::text::counted;
use witness_io::brief::Brief;
use witness_io::{log, outputs};
use witness_verify::layout::FRONT_PAGE;

use super::{Exit, browser, print, show};
use crate::github::Results;
use crate::render::{export, text};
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
    #[arg(long, value_name = "I/N", conflicts_with_all = ["from_shards", "keyless", "open", "lcov"])]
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
    /// Also print every table, the whole scope, each warning, and more of what a failed test printed
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Open the pages in a browser
    #[arg(long)]
    open: bool,
    /// Also write the coverage as LCOV
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Also change each condition, and see whether a test then fails
    #[arg(long)]
    mutate: bool,
    /// The same, for only the decisions that were added or edited since this evidence
    #[arg(long, value_name = "BASE")]
    mutate_patch: Option<PathBuf>,
}

pub type Table = fn(&McdcReport) -> String;

impl CommonArgs {
    pub fn options(&self) -> Result<Options> {
        let base = self.mutate_patch.as_deref().map(Results::open).transpose()?;
        Ok(Options {
            out: self.out.clone(),
            jobs: self.jobs,
            secret_key: self.secret_key.clone(),
            baseline: self.mutate_patch.clone(),
            patch_base: base.map(|base| base.snapshot.reports),
            ..Options::default()
        })
    }

    /// Runs the suite, and prints its result. `table` is what to print of each verdict, if not what `--verbose` chooses.
    pub fn measure(&self, config: Config, options: &Options, table: Option<Table>) -> Result<Exit> {
        self.lcov.as_deref().map_or(Ok(()), outputs::check)?;
        let config = if self.mutate || self.mutate_patch.is_some() { config.with_mutants() } else { config };
        let brief = (self.verbose == 0).then(Brief::start);
        let finished = suite::run(&config, options)?;
        drop(brief);
        match finished {
            Finished::Evidence(outcome) => self.conclude(&outcome, table),
            Finished::Shard { file, tests } => {
                print(&format!("ran {}, and wrote {}\n", counted(tests, "test"), file.display()))?;
                Ok(Exit::Success)
            }
        }
    }

    fn conclude(&self, outcome: &Outcome, table: Option<Table>) -> Result<Exit> {
        let (contents, is_verbose) = (&outcome.contents, self.verbose > 0);
        if let Some(table) = table.or(is_verbose.then_some(text::mcdc)) {
            contents.verdicts.iter().try_for_each(|verdict| show(&(table(&verdict.report) + "\n")))?;
        }
        show(&if is_verbose { outcome.scoreboard() } else { text::screen(contents) })?;
        if let Some(path) = &self.lcov {
            outputs::write(path, export::lcov_of_all(contents))?;
        }
        for path in [&outcome.evidence, &outcome.archive].into_iter().chain(&outcome.bundles).chain(&self.lcov) {
            log!("wrote {}", path.display());
        }
        let page = outcome.evidence.join(FRONT_PAGE);
        if self.open
            && let Err(error) = browser::open(&page)
        {
            log!("warning: {error:#}; set BROWSER, or open {} yourself", page.display());
        }
        Ok(if outcome.passed() { Exit::Success } else { Exit::Unmet })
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
        ..common.options()?
    };
    common.measure(Config::load(&config)?, &options, None)
}
