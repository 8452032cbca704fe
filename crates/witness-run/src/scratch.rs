//! A temporary folder that, on Unix, goes even when witness is interrupted or killed.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub struct ScratchFolder {
    folder: TempDir,
    /// Removes the folder when its own input closes.
    janitor: Option<Child>,
}

impl ScratchFolder {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut janitor = Command::new("sh");
        janitor.args(["-c", r#"read -r _; rm -rf -- "$0""#]).arg(folder.path());
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, Ctrl-C does not reach it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut janitor, 0);
        Ok(Self { folder, janitor: cfg!(unix).then(|| janitor.spawn().ok()).flatten() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // Waiting closes its input.
        _ = self.janitor.as_mut().map(Child::wait);
    }
}
