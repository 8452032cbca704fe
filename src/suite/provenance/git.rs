//! Asks git what is checked out, and what differs from it. It changes nothing in the repository.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use witness_io::log;

use super::address;

/// A git hook has these set, and they would name its repository in place of the folder's.
const LOCATING_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];
/// How far a clone of a clone is followed.
const MAX_HOPS: usize = 4;
const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// Paths start at `top`, and go on into submodules.
#[derive(Default)]
pub struct Checkout {
    pub top: PathBuf,
    pub commit: String,
    pub tracked: BTreeSet<String>,
    /// Tracked, and edited, added or deleted. A submodule at another commit is one.
    pub changed: BTreeSet<String>,
    /// Neither tracked nor ignored.
    pub untracked: BTreeSet<String>,
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "--no-replace-objects", "-c", "core.fsmonitor=false"]).args(arguments);
    for name in LOCATING_VARIABLES {
        command.env_remove(name);
    }
    let said = command.current_dir(folder).stdin(Stdio::null()).output()?;
    ensure!(said.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&said.stderr).trim());
    // A file's name need not be UTF-8.
    Ok(String::from_utf8_lossy(&said.stdout).trim_end_matches(['\r', '\n']).to_owned())
}

impl Checkout {
    /// The error is the reason why the evidence names no commit. It says nothing of this machine.
    pub fn read(folder: &Path) -> Result<Self, &'static str> {
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Err("the folder is no git checkout");
        }
        let unreadable = |error: anyhow::Error| {
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::NotFound) {
                return "git is not installed";
            }
            log!("warning: the evidence names no commit: {}", witness_core::text::plain(&format!("{error:#}")));
            "git could not read the checkout"
        };
        let top = git(folder, &["rev-parse", "--show-toplevel"]).and_then(|top| Ok(dunce::canonicalize(top)?));
        let top = top.map_err(unreadable)?;
        let commit = git(&top, &["rev-parse", "--verify", "HEAD^{commit}"]).or(Err("the checkout has none yet"))?;
        let mut checkout = Self { top, commit, ..Self::default() };
        checkout.add_files("").map_err(unreadable)?;
        Ok(checkout)
    }

    /// `prefix` is empty, or a submodule's path and a `/`.
    fn add_files(&mut self, prefix: &str) -> Result<()> {
        let folder = self.top.join(prefix);
        // The flags override what the user's settings may hide. A submodule's own files are read below.
        let flags = ["--untracked-files=all", "--ignore-submodules=dirty", "--no-renames"];
        let status = git(&folder, &[&["status", "--porcelain", "-z"][..], &flags].concat())?;
        for entry in status.split_terminator('\0') {
            let (state, path) = entry.split_at_checked(3).context("git status gave an unknown line")?;
            let list = if state == "?? " { &mut self.untracked } else { &mut self.changed };
            list.insert(format!("{prefix}{}", path.trim_end_matches('/')));
        }
        let (listing, mut unwatched) = (git(&folder, &["ls-files", "-z", "-v", "--stage"])?, Vec::new());
        for entry in listing.split_terminator('\0') {
            let (fields, path) = entry.split_once('\t').context("git ls-files gave an unknown line")?;
            let [tag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
            if mode == SUBMODULE_MODE && folder.join(path).join(".git").exists() {
                self.add_files(&format!("{prefix}{path}/"))?;
            }
            // `git status` does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
            if tag != "H" && mode != LINK_MODE && folder.join(path).is_file() {
                unwatched.push((path, id));
            } else if tag == "h" && folder.join(path).symlink_metadata().is_err() {
                self.changed.insert(format!("{prefix}{path}"));
            }
            self.tracked.insert(format!("{prefix}{path}"));
        }
        for batch in unwatched.chunks(100) {
            let arguments: Vec<&str> =
                ["hash-object", "--"].into_iter().chain(batch.iter().map(|file| file.0)).collect();
            let ids = git(&folder, &arguments)?;
            let edited = batch.iter().zip(ids.lines()).filter(|((_, committed), now)| committed != now);
            self.changed.extend(edited.map(|((path, _), _)| format!("{prefix}{path}")));
        }
        Ok(())
    }

    /// The address of `origin`, or of the only remote. A clone of a folder has that folder's.
    pub fn repository(&self) -> Option<String> {
        let mut folder = self.top.clone();
        for _ in 0..MAX_HOPS {
            let remotes = git(&folder, &["remote"]).ok()?;
            let is_alone = remotes.lines().count() == 1;
            let name = remotes.lines().find(|name| *name == "origin" || is_alone)?;
            let written = git(&folder, &["config", "--get", &format!("remote.{name}.url")]).ok()?;
            // `insteadOf` may swap a real address for one machine's mirror, or spell out an alias such as `gh:o/r`.
            let is_alias = !written.contains("://") && !written.contains('@');
            let remote = if is_alias { git(&folder, &["remote", "get-url", "--", name]).ok()? } else { written };
            let local = folder.join(remote.strip_prefix("file://").unwrap_or(&remote));
            if !local.is_dir() {
                return address::public(&remote);
            }
            folder = local;
        }
        None
    }
}
