//! The project's headers that the compiler read for the measured C and C++, and that are not measured themselves.
//!
//! A macro's value can decide a condition, so an auditor needs them.

use std::path::Path;

use witness_io::files;
use witness_verify::{FileSet, layout};

use super::prepare::Prepared;
use super::records::MAX_SOURCE_BYTES;
use super::tree;

/// Under `NAME/replay/`.
pub const HEADERS: &str = "headers/";

/// By their paths under `NAME/replay/`.
pub fn included(root: &Path, code: &Prepared) -> FileSet {
    // Instrumenting has refused any glob that is not valid.
    let excluded = witness_wasm::globs(&code.manifest.inventory.scope.exclude).unwrap_or_default();
    let mut headers = FileSet::new();
    for name in code.headers.iter().filter(|name| !code.sources.contains_key(*name) && !excluded.is_match(name)) {
        let Ok(path) = dunce::canonicalize(root.join(name)) else { continue };
        // What a build generates can hold values from the environment.
        let is_generated = path.ancestors().take_while(|folder| *folder != root).any(tree::is_build_folder);
        if path.starts_with(root)
            && !is_generated
            && layout::check_path(name).is_ok()
            && let Ok(text) = files::read_at_most(&path, MAX_SOURCE_BYTES)
        {
            headers.insert(format!("{HEADERS}{name}"), text);
        }
    }
    headers
}
