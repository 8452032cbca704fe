//! The project that a server was started on. Without one, a server runs no code.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::questions::ExploreQuery;
use crate::explore::{self, Exploration, Options};

const MAX_BUDGET: Duration = Duration::from_secs(600);
static NEVER_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The path of its witness.toml. It is locked during a search, since that builds and uses every core.
#[derive(Clone)]
pub struct Project(Arc<Mutex<PathBuf>>);

impl Project {
    pub fn open(config: &Path) -> Result<Self> {
        explore::load_project(config)?;
        Ok(Self(Arc::new(Mutex::new(config.to_owned()))))
    }

    /// Reads the file afresh, so that tests that were added since count.
    pub async fn explore(self, ExploreQuery { verdict, budget, seed }: ExploreQuery) -> Result<Exploration> {
        let budget = budget.map_or(Ok(explore::DEFAULT_BUDGET), Duration::try_from_secs_f64).unwrap_or_default();
        ensure!(!budget.is_zero() && budget <= MAX_BUDGET, "`budget` must be above 0 and at most {MAX_BUDGET:?}");
        let (verdicts, seed) = (Vec::from_iter(verdict), seed.unwrap_or(0));
        let options = Options { verdicts, budget: Some(budget), seed, ..Options::default() };
        let search = move || {
            let config = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            explore::explore(&explore::load_project(&config)?, &options, || Ok(&NEVER_INTERRUPTED))
        };
        tokio::task::spawn_blocking(search).await.context("the search has stopped")?
    }
}
