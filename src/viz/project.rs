//! The project that a server was started on. Without one, a server runs no code.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use witness_core::text::plain;
use witness_run::ProcessGroup;

use super::questions::ExploreQuery;
use crate::explore;

const MAX_BUDGET: Duration = Duration::from_secs(600);
/// How much of what a failed search printed is passed on.
const MOST_ERROR_LINES: usize = 60;

/// The path of its witness.toml. It is locked during a search, since that builds and uses every core.
#[derive(Clone)]
pub struct Project(Arc<Mutex<PathBuf>>);

impl Project {
    pub fn open(config: &Path) -> Result<Self> {
        explore::load_project(config)?;
        Ok(Self(Arc::new(Mutex::new(config.to_owned()))))
    }

    /// Reads the file afresh, so that tests that were added since count. The search is a process of its own, so that
    /// all that its build prints can be part of the answer.
    pub async fn explore(self, ExploreQuery { verdict, gap, budget, seed }: ExploreQuery) -> Result<Value> {
        let budget = budget.map_or(Ok(explore::DEFAULT_BUDGET), Duration::try_from_secs_f64).unwrap_or_default();
        ensure!(!budget.is_zero() && budget <= MAX_BUDGET, "`budget` must be above 0 and at most {MAX_BUDGET:?}");
        let mut witness = Command::new(std::env::current_exe().context("cannot find witness's own program")?);
        witness.args(["explore", "--format=json", &format!("--budget={}", budget.as_secs_f64())]);
        witness.args(verdict.map(|name| format!("--verdict={name}"))).args(gap.map(|key| format!("--gap={key}")));
        witness.args(seed.map(|seed| format!("--seed={seed}"))).stdin(Stdio::null());
        let search = move || {
            let config = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let _group = ProcessGroup::of(witness.arg("--config").arg(&*config))?;
            let output = witness.output().context("cannot start the search")?;
            ensure!(output.status.success(), failure(&String::from_utf8_lossy(&output.stderr)));
            serde_json::from_slice(&output.stdout).context("the search gave no answer")
        };
        tokio::task::spawn_blocking(search).await.context("the search has stopped")?
    }
}

/// From the first error on, which is the compiler's if the build failed. The last line is witness's own.
fn failure(printed: &str) -> String {
    let lines: Vec<&str> = printed.lines().collect();
    let Some((last, earlier)) = lines.split_last() else { return "the search ended, and did not say why".to_owned() };
    let is_error = |line: &&str| line.starts_with("error") || line.contains("error:") || line.contains("ERROR");
    let tail = if last.contains("the build") { earlier.len().saturating_sub(MOST_ERROR_LINES) } else { earlier.len() };
    let first = earlier.iter().position(is_error).unwrap_or(tail);
    let shown = earlier[first..].iter().take(MOST_ERROR_LINES).copied().chain([last.trim_start_matches("error: ")]);
    shown.map(plain).collect::<Vec<_>>().join("\n")
}
