//! The linker takes from a static library only the members that are called, and the module names no others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memchr::memmem;
use witness_io::files;

use super::Commands;

/// The sources of each static library in `folders` that has a member made from one of `linked`.
pub fn sources_of_linked_libraries(
    commands: &Commands,
    folders: &[PathBuf],
    linked: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let (linked, unlinked): (Vec<_>, Vec<_>) =
        commands.objects.iter().partition(|(_, source)| linked.contains(*source));
    if !unlinked.iter().any(|(object, _)| object.is_file()) {
        return BTreeSet::new();
    }
    let entries = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let libraries = entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|own| own == "a"));
    let mut found = BTreeSet::new();
    for library in libraries.filter_map(|path| files::read(&path).ok()) {
        if linked.iter().any(|(object, _)| holds(&library, object)) {
            let members = unlinked.iter().filter(|(object, _)| holds(&library, object));
            found.extend(members.map(|&(_, source)| source.clone()));
        }
    }
    found
}

/// A thin library has only the paths of its members, each ended by a slash.
fn holds(library: &[u8], object: &Path) -> bool {
    let member = if library.starts_with(b"!<thin>") {
        format!("{}/\n", files::file_name(object)).into_bytes()
    } else {
        files::read(object).unwrap_or_default()
    };
    !member.is_empty() && memmem::find(library, &member).is_some()
}
