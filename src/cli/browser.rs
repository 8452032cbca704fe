//! Opens a page in the user's browser.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// A starter has failed by then, and a browser may run for hours.
const PATIENCE: Duration = Duration::from_secs(2);
const STARTER: &str = if cfg!(target_os = "macos") {
    "open"
} else if cfg!(windows) {
    "explorer"
} else {
    "xdg-open"
};

/// With `BROWSER`, as `cargo doc --open` does, or else with the system's choice.
pub fn open(page: &Path) -> Result<()> {
    let program = std::env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(STARTER.into());
    let mut command = Command::new(&program);
    command.arg(std::path::absolute(page)?).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            // Windows' explorer ends with 1 whatever happened.
            ensure!(status.success() || cfg!(windows), "{} failed ({status})", program.display());
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
