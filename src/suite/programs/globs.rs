//! The programs that `modules` names.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::GlobBuilder;

use crate::suite::tree;

/// Each program and its name: its file's, or its path where two files have one name.
pub fn find(root: &Path, globs: &[String]) -> Result<Vec<(PathBuf, String)>> {
    let mut paths = BTreeSet::new();
    for glob in globs {
        let matched = matching(root, glob).with_context(|| format!("`{glob}` of `modules` is not a valid glob"))?;
        ensure!(!matched.is_empty(), "`{glob}` of `modules` matches no file; build the programs, or correct it");
        // CMake gives programs no extension, so a glob also meets what lies beside them.
        let programs: Vec<_> = matched.into_iter().filter(|path| is_linked_wasm(path)).collect();
        ensure!(!programs.is_empty(), "`{glob}` of `modules` matches files, but no WebAssembly program");
        paths.extend(programs);
    }
    let name = |path: &PathBuf| {
        let is_alone = paths.iter().filter(|other| other.file_name() == path.file_name()).count() == 1;
        let name =
            tree::relative(path, if is_alone { path.parent().unwrap_or(root) } else { root }).unwrap_or_default();
        name.strip_suffix(".wasm").unwrap_or(&name).to_owned()
    };
    Ok(paths.iter().map(|path| (path.clone(), name(path))).collect())
}

fn matching(root: &Path, glob: &str) -> Result<Vec<PathBuf>> {
    let fixed: usize =
        glob.split_inclusive('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).map(str::len).sum();
    let (start, rest): (PathBuf, _) = (root.join(&glob[..fixed]).components().collect(), &glob[fixed..]);
    if rest.is_empty() {
        return Ok(Vec::from_iter(start.is_file().then_some(start)));
    }
    let matcher = GlobBuilder::new(rest).literal_separator(true).build()?.compile_matcher();
    let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    // Those hold CMake's trial programs, and the modules of earlier evidence.
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || entry.file_name() != "CMakeFiles" && !tree::is_output(entry.path())
    };
    let entries = walkdir::WalkDir::new(&start).min_depth(1).max_depth(depth).into_iter().filter_entry(is_searched);
    let is_match =
        |path: &PathBuf| path.is_file() && path.strip_prefix(&start).is_ok_and(|below| matcher.is_match(below));
    Ok(entries.flatten().map(walkdir::DirEntry::into_path).filter(is_match).collect())
}

/// Object files are WebAssembly too.
pub fn is_linked_wasm(path: &Path) -> bool {
    let mut magic = [0; 4];
    let is_object = path.extension().is_some_and(|extension| extension == "o" || extension == "obj");
    !is_object
        && path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\0asm"
}
