//! What an auditor reads beside the results: what each test printed, and the tests' own sources.

use std::path::{Component, Path};

use witness_core::model::Manifest;
use witness_verify::{FileSet, layout};

use witness_io::files;

/// Under `NAME/replay/`. A test's output is `ID.txt`, by its id in the report.
const OUTPUT: &str = "output/";
const TEST_SOURCES: &str = "tests/";
/// The file that a verdict's `debug` names.
pub const DEBUG_FILE: &str = "debug";
/// How much of one test's output is stored: its first half, and its last.
const MAX_OUTPUT_BYTES: usize = 16 << 10;
const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// The file that holds a test's output, unless it printed nothing.
pub fn output(position: usize, printed: &str) -> Option<(String, Vec<u8>)> {
    let mut stored = printed.to_owned();
    if printed.len() > MAX_OUTPUT_BYTES {
        let half = MAX_OUTPUT_BYTES / 2;
        let middle = printed.floor_char_boundary(half)..printed.ceil_char_boundary(printed.len() - half);
        stored.replace_range(middle.clone(), &format!("\n[{} bytes of output left out]\n", middle.len()));
    }
    (!printed.is_empty()).then(|| (format!("{OUTPUT}{position}.txt"), stored.into_bytes()))
}

/// Each shard holds the output of its own tests.
pub fn is_output(path: &str) -> bool {
    path.starts_with(OUTPUT)
}

/// The project's files that were compiled and not measured, and whose path says that they are tests.
pub fn test_sources(root: &Path, manifest: &Manifest) -> FileSet {
    let is_test = |name: &&String| {
        let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let is_measured = manifest.inventory.files.iter().any(|file| file.path == **name);
        is_inside && !is_measured && name.to_lowercase().contains("test") && layout::check_path(name).is_ok()
    };
    let read = |name: &String| {
        Some((format!("{TEST_SOURCES}{name}"), files::read_at_most(&root.join(name), MAX_SOURCE_BYTES).ok()?))
    };
    manifest.debug_paths.values().filter(is_test).filter_map(read).collect()
}
