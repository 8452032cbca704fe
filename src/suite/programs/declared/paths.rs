//! The files that a test of a build system is given, under names that do not depend on the machine.

use std::path::{Component, Path};

use witness_io::files;
use witness_run::Folder;

use crate::suite::programs::globs::is_linked_wasm;
use crate::suite::tree;

/// Where a test finds the files of the project that its arguments name. Their real paths depend on the machine.
pub const PROJECT: &str = "/project";

/// The part of an argument or a variable that may be a path: all of it, or what follows `=`.
pub fn path_in(text: &str) -> &Path {
    match text.split_once('=') {
        Some((_, value)) if !Path::new(text).is_absolute() => Path::new(value),
        _ => Path::new(text),
    }
}

/// The folder of the project that a path such as `../data/in.txt` needs, under the name that the path gives it.
pub fn folder_above(path: &Path, working: &Path, root: &Path) -> Option<Folder> {
    if path.components().next() != Some(Component::ParentDir) {
        return None;
    }
    let guest = path.ancestors().find(|folder| working.join(folder).is_dir())?;
    let real = dunce::canonicalize(working.join(guest)).ok().filter(|real| real.starts_with(root))?;
    Some(Folder::new(Path::new(".").join(tree::relative(&real, root)?), guest.to_str()?))
}

/// Moves a path of the project, alone or after `=`, to [`PROJECT`], and adds the folder that it needs to `dirs`.
pub fn portable(text: &str, root: &Path, dirs: &mut Vec<Folder>) -> String {
    let path = path_in(text);
    let start = text.len() - path.as_os_str().len();
    let mut folders = path.ancestors().filter(|folder| path.is_absolute() && folder.is_dir());
    let found = folders.next().and_then(|folder| {
        let real = dunce::canonicalize(folder).ok().filter(|real| real.starts_with(root))?;
        Some((tree::relative(&real, root)?, tree::relative(path, folder)?))
    });
    let Some((folder, rest)) = found else { return text.to_owned() };
    let joined = |parts: &[&str]| parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    let mount = Folder::new(Path::new(".").join(&folder), joined(&[PROJECT, &folder]));
    if !dirs.contains(&mount) {
        dirs.push(mount);
    }
    text[..start].to_owned() + &joined(&[PROJECT, &folder, &rest])
}

/// What CMake or Meson leaves in its build folder. A test gets it only on asking, since it is large and depends on the
/// machine.
pub fn is_build_product(path: &Path) -> bool {
    const NAMES: [&str; 13] = [
        "CMakeFiles",
        "CMakeCache.txt",
        ".cmake",
        "Testing",
        "DartConfiguration.tcl",
        "compile_commands.json",
        ".ninja_log",
        ".ninja_deps",
        "_deps",
        "meson-info",
        "meson-logs",
        "meson-private",
        "meson-uninstalled",
    ];
    // Object files are all in `CMakeFiles`, or in Meson's `TARGET.p`.
    const EXTENSIONS: [&str; 4] = ["a", "cmake", "ninja", "pc"];
    let (name, has_extension) =
        (files::file_name(path), |known: &str| path.extension().is_some_and(|own| own == known));
    let is_beside_objects = || path.with_file_name("CMakeFiles").is_dir() || files::with_suffix(path, ".p").is_dir();
    let looks_built = NAMES.contains(&name.as_str())
        || name == "Makefile" && is_beside_objects()
        || EXTENSIONS.into_iter().any(has_extension)
        || has_extension("p") && path.is_dir()
        || is_linked_wasm(path) && is_beside_objects();
    tree::is_build_folder(path) || looks_built && path.ancestors().any(tree::is_build_folder)
}
