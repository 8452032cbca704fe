//! Tells whether the sources are those that were compiled, where the debug information has no checksum for them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use witness_core::model::{Manifest, SourceLink, sha256_hex};
use witness_io::files;

use super::tree;

const SOURCE_EXTENSIONS: [&str; 15] =
    ["rs", "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tcc", "zig"];

/// A checkout or an unpacked archive writes sources and modules in any order, within about this time.
const COPYING_TIME: Duration = Duration::from_secs(2);

/// The digests of a project's source files before a build.
pub struct Snapshot(HashMap<String, String>);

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
        Self(paths.par_iter().filter_map(digest).collect())
    }
}

/// Fails if a source that has code was modified after the last of `modules` was written. Marks those that are as they
/// were `before` a build, and gives warnings of those that the build may not have compiled.
pub fn check(
    root: &Path,
    before: Option<&Snapshot>,
    manifest: &mut Manifest,
    modules: &[PathBuf],
) -> Result<Vec<String>> {
    let Some(built) = modules.iter().filter_map(|module| modified(module)).max() else { return Ok(Vec::new()) };
    let with_code = files_with_code(manifest);
    let (mut rewritten, mut moved_in) = (Vec::new(), Vec::new());
    for (index, file) in
        (0..).zip(&mut manifest.inventory.files).filter(|(_, file)| file.link == SourceLink::Unverified)
    {
        let path = root.join(&file.path);
        let earlier_digest = before.and_then(|before| before.0.get(&file.path));
        let is_rewritten = earlier_digest.is_some_and(|digest| Some(digest) != file.sha256.as_ref());
        let too_late = if is_rewritten { built } else { built + COPYING_TIME };
        ensure!(
            !with_code.contains(&index) || modified(&path).is_none_or(|time| time < too_late),
            "{} changed after the module was built, so it may not be what was compiled; build again, or have \
             clang record checksums with `-gdwarf-5`",
            file.path
        );
        if is_rewritten {
            rewritten.push(file.path.clone());
        } else if earlier_digest.is_some() && last_change(&path).is_some_and(|time| time <= built) {
            file.link = SourceLink::Build;
        } else if earlier_digest.is_some() {
            // A build that does nothing leaves every source unchanged too.
            moved_in.push(file.path.clone());
        }
    }
    let warning = |(paths, what): (Vec<String>, &str)| {
        let more = if paths.len() > 1 { format!(" (as for {} more)", paths.len() - 1) } else { String::new() };
        Some(format!("{} {what}, so it may not be what was compiled{more}", paths.first()?))
    };
    let doubts =
        [(rewritten, "changed during the build"), (moved_in, "is newer than the module, which was not rebuilt")];
    Ok(doubts.into_iter().filter_map(warning).collect())
}

/// The indices of the files of which a test can cover something.
fn files_with_code(manifest: &Manifest) -> BTreeSet<u32> {
    let segments = manifest.binaries.iter().flat_map(|binary| &binary.cores).flat_map(|probes| &probes.segments);
    let lines = segments.flat_map(|segment| segment.lines.iter().copied());
    lines.chain(manifest.branches.iter().filter_map(|branch| branch.place)).map(|place| place.0).collect()
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// An old file that is moved or unpacked into place keeps its modification time, and build tools miss it.
fn last_change(path: &Path) -> Option<SystemTime> {
    let found = path.metadata().ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32);
        Some(SystemTime::UNIX_EPOCH + since_epoch)
    }
    #[cfg(not(unix))]
    found.modified().ok()
}
