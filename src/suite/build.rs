//! Runs a verdict's build, and finds out which sources it can be said to have compiled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::model::{SourceFile, SourceLink, sha256_hex};

use super::tree;
use witness_io::files;
use witness_run::{ProcessGroup, shell};

const SOURCE_EXTENSIONS: [&str; 15] =
    ["rs", "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tcc", "zig"];

/// Standard output is for results, so all that the command prints goes to standard error.
pub fn run(command: &str, folder: &Path) -> Result<()> {
    let mut shell = shell(command).with_context(|| format!("cannot run the build `{command}`"))?;
    shell.current_dir(folder).stdin(Stdio::null()).stdout(std::io::stderr());
    let _group = ProcessGroup::of(&mut shell).context("cannot start the shell for the build")?;
    let status = shell.status().context("cannot start the shell for the build")?;
    ensure!(status.success(), "the build `{command}` failed ({status})");
    Ok(())
}

/// The digests of a project's source files before a build.
pub struct Snapshot {
    root: PathBuf,
    digests: HashMap<String, String>,
}

impl Snapshot {
    /// A file that cannot be read is left out, and so stays unverified.
    pub fn take(root: &Path) -> Self {
        let is_source = |path: &PathBuf| {
            path.extension()
                .is_some_and(|found| SOURCE_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
        };
        let paths = tree::walk(root, false, |_| true).flatten().map(walkdir::DirEntry::into_path);
        let paths: Vec<PathBuf> = paths.filter(|path| is_source(path) && path.is_file()).collect();
        let digest = |path: &PathBuf| Some((tree::relative(path, root)?, sha256_hex(files::read(path).ok()?)));
        Self { root: root.to_owned(), digests: paths.par_iter().filter_map(digest).collect() }
    }

    /// Marks the files that are as they were before the build, and warns of those that it may not have compiled.
    pub fn link(&self, sources: &mut [SourceFile], modules: &[PathBuf]) -> Vec<String> {
        let built = modules.iter().filter_map(|module| module.metadata().ok()?.modified().ok()).max();
        let (mut changed, mut newer) = (Vec::new(), Vec::new());
        for SourceFile { path, sha256, link, .. } in sources.iter_mut().filter(|f| f.link == SourceLink::Unverified) {
            let (Some(before), Some(after)) = (self.digests.get(path), sha256) else { continue };
            if before != after {
                changed.push(&*path);
            } else if last_change(&self.root.join(&path)).zip(built).is_some_and(|(edited, built)| edited <= built) {
                *link = SourceLink::Build;
            } else {
                // A build that does nothing leaves every source unchanged too.
                newer.push(&*path);
            }
        }
        let warning = |(paths, what): (Vec<&String>, &str)| {
            let more = if paths.len() > 1 { format!(" (as for {} more)", paths.len() - 1) } else { String::new() };
            Some(format!("{} {what}, so it may not be what was compiled{more}", paths.first()?))
        };
        let doubts =
            [(changed, "changed during the build"), (newer, "is newer than the module, which was not rebuilt")];
        doubts.into_iter().filter_map(warning).collect()
    }
}

/// An old file that is moved or unpacked into place keeps its modification time, and build tools miss it.
fn last_change(path: &Path) -> Option<SystemTime> {
    let found = path.metadata().ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32);
        Some(SystemTime::UNIX_EPOCH + since_epoch)
    }
    #[cfg(not(unix))]
    found.modified().ok()
}
