//! Walks a project's folder, without what tools keep in it.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};
use witness_verify::layout::ARCHIVE;

/// In the output folder, it holds the lock and the drafts. What a killed run leaves here, the next one removes.
pub const WORK: &str = ".witness-work";
/// In [`WORK`]. It is written when a run starts.
pub const LOCK: &str = "lock";

pub fn is_output(folder: &Path) -> bool {
    [WORK, ARCHIVE].iter().any(|name| folder.join(name).exists())
}

/// Whether it is the top of a build of CMake or Meson.
pub fn is_build_folder(folder: &Path) -> bool {
    folder.join("CMakeCache.txt").is_file() || folder.join("meson-private").is_dir()
}

/// All below `folder` in a fixed order, but for version control, caches such as cargo's `target`, and our output.
pub fn walk(
    folder: &Path,
    follow_links: bool,
    is_wanted: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_kept_by_a_tool = |entry: &DirEntry| {
        [".git", "node_modules", WORK, witness_io::outputs::EARLIER].iter().any(|name| entry.file_name() == *name)
            || entry.file_type().is_dir() && (entry.path().join("CACHEDIR.TAG").exists() || is_output(entry.path()))
    };
    let walk = WalkDir::new(folder).min_depth(1).follow_links(follow_links).sort_by_file_name();
    walk.into_iter().filter_entry(move |entry| !is_kept_by_a_tool(entry) && is_wanted(entry.path()))
}

/// The path from `folder`, with `/`, and `..` if it lies outside.
pub fn relative(path: &Path, folder: &Path) -> Option<String> {
    let (up, below) =
        folder.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)))?;
    let parts: Option<Vec<&str>> =
        std::iter::repeat_n(Some(".."), up).chain(below.iter().map(|part| part.to_str())).collect();
    Some(parts?.join("/"))
}
