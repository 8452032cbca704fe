//! Advice on tests: inputs that would close a verdict's gaps, and the tests that could go. None of it is evidence.

mod choose;
mod code;
mod comparisons;
mod cover;
mod entries;
mod gaps;
mod input;
mod minimize;
mod print;
mod reasons;
mod results;
mod sandbox;
mod search;
mod shrink;
mod suggest;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use gaps::{Gaps, Named};
pub use minimize::minimize;
use results::{Exploration, NotFound};
use sandbox::Sandbox;
use search::{Limits, Search};
use suggest::Suggester;
use witness_core::ledger::Ledger;
use witness_core::text::counted;
use witness_io::log;

use crate::suite::config::{CargoTest, FILE_NAME, Verdict};
use crate::suite::{self, Baseline, Config, Progress};

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Options {
    /// Only these verdicts.
    pub verdicts: Vec<String>,
    /// Only the gap with this key.
    pub gap: Option<String>,
    pub no_build: bool,
    pub jobs: Option<NonZeroUsize>,
    /// For the search in all verdicts together.
    pub budget: Option<Duration>,
    /// For each verdict.
    pub trials: Option<u64>,
    pub seed: u64,
    /// Tries uniformly random inputs, for comparison.
    pub is_unguided: bool,
}

/// In a crate that has no verdicts of its own, the default file stands for `cargo witness test`.
pub fn load_project(path: &Path) -> Result<Config> {
    let lacks_verdicts = |text: String| text.parse::<toml::Table>().is_ok_and(|keys| !keys.contains_key("verdict"));
    let is_in_crate = path == Path::new(FILE_NAME) && Path::new("Cargo.toml").is_file();
    if !is_in_crate || path.exists() && !witness_io::files::read_text(path).is_ok_and(lacks_verdicts) {
        return Config::load(path);
    }
    let (manifest, workspace) = suite::locate_package(None)?;
    CargoTest { manifest, workspace, ..CargoTest::default() }.config()
}

/// `on_search` is called when the existing tests have run. Once the flag that it gives is set, the search ends.
pub fn explore(
    config: &Config,
    options: &Options,
    on_search: impl FnOnce() -> Result<&'static AtomicBool> + Send,
) -> Result<Exploration> {
    let verdicts = suite::select(config, &options.verdicts)?;
    let work = |baselines: &[Baseline]| {
        let (interrupted, out) = (on_search()?, Exploration::default());
        let mut explorer = Explorer { options, interrupted, time_left: options.budget, out };
        let only = options.gap.as_deref();
        let all = baselines.iter().map(|own| (own, Gaps::of(&own.report, &own.manifest.inventory, only)));
        let open: Vec<_> = all.filter(|(_, gaps)| !gaps.list.is_empty()).collect();
        if let (Some(key), [], [_, ..]) = (only, &open[..], baselines) {
            bail!(why_no_gap(key, baselines));
        }
        for (index, (baseline, gaps)) in open.iter().enumerate() {
            let name = &baseline.verdict.name;
            if interrupted.load(Ordering::Relaxed) {
                explorer.pass_over(name, "the search was interrupted");
            } else {
                explorer.search(baseline, gaps, open.len() - index).with_context(|| format!("verdict `{name}`"))?;
            }
        }
        for Verdict { name, .. } in verdicts.iter().filter(|own| baselines.iter().all(|b| b.verdict.name != own.name)) {
            explorer.pass_over(name, "its tests need a harness or a native run, and explore runs only the sandbox");
        }
        Ok(explorer.out)
    };
    suite::worker_pool(options.jobs)?.install(|| suite::with_baselines(config, &verdicts, options.no_build, work))
}

fn why_no_gap(key: &str, baselines: &[Baseline]) -> &'static str {
    if baselines.iter().any(|own| Ledger::of(&own.report).with_gap_key(key).is_some()) {
        "that gap is covered or justified now; run the suite again"
    } else {
        "the code has changed, and no longer has that gap; run the suite again"
    }
}

struct Explorer<'a> {
    options: &'a Options,
    interrupted: &'a AtomicBool,
    time_left: Option<Duration>,
    out: Exploration,
}

impl Explorer<'_> {
    fn pass_over(&mut self, verdict: &str, why: &str) {
        let (gap, verdict) =
            (Named { kind: "verdict", text: verdict.to_owned(), ..Named::default() }, verdict.to_owned());
        self.out.not_found.push(NotFound { verdict, gap, reason: format!("Not tried: {why}."), exhaustive: false });
    }

    /// `sharers` is how many verdicts, this one included, the time that is left is for.
    fn search(&mut self, baseline: &Baseline, gaps: &Gaps, sharers: usize) -> Result<()> {
        let name = &baseline.verdict.name;
        let preparing = Progress::stage(format!("preparing the search in {name}"));
        let entries = entries::survey(baseline, gaps)?;
        let can_try = entries
            .approaches
            .iter()
            .zip(&gaps.list)
            .any(|(way, gap)| !way.entries.is_empty() && gap.obstacle.is_none());
        let sandbox = can_try.then(|| Sandbox::new(baseline, &entries)).transpose()?;
        drop(preparing);

        let (mut search, mut closed) = (None, BTreeSet::new());
        if let Some(sandbox) = &sandbox {
            let search = search.insert(self.run(sandbox, gaps, name, sharers)?);
            let _shrinking = Progress::stage("shrinking and confirming".to_owned());
            let suggester = Suggester { baseline, gaps, sandbox };
            let expected;
            (closed, expected) = suggester.add_suggestions(&search.kept, &mut self.out)?;
            suggester.add_findings(&search.faults, &expected, &mut self.out)?;
        }
        for (index, gap) in gaps.list.iter().enumerate().filter(|(index, _)| !closed.contains(index)) {
            let reason = reasons::reason(index, gap.obstacle.as_deref(), &entries, search.as_ref());
            let (verdict, gap) = (name.clone(), gap.named.clone());
            self.out.not_found.push(NotFound { verdict, gap, reason: reason.text, exhaustive: reason.is_exhaustive });
        }
        Ok(())
    }

    fn run<'s>(&mut self, sandbox: &'s Sandbox, gaps: &'s Gaps, name: &str, sharers: usize) -> Result<Search<'s>>
    where
        Self: 's,
    {
        let (&Options { trials, seed, is_unguided, .. }, started) = (self.options, Instant::now());
        let deadline = self.time_left.and_then(|left| started.checked_add(left / sharers as u32));
        let mut search = Search::new(sandbox, gaps, Limits { deadline, trials, interrupted: self.interrupted }, seed);
        let count = gaps.list.len();
        let (progress, mut shown) =
            (Progress::counting(format!("searching for {} of {name}", counted(count, "gap")), count), 0);
        search.run(!is_unguided, |closed| {
            (std::mem::replace(&mut shown, closed)..closed).for_each(|_| progress.advance())
        })?;
        drop(progress);
        self.time_left = self.time_left.map(|left| left.saturating_sub(started.elapsed()));
        let (trials, seconds) = (search.trials, started.elapsed().as_secs_f64());
        log!("{name}: {trials} trials in {seconds:.1} s; `--seed {seed} --trials {trials}` repeats them");
        Ok(search)
    }
}
