//! What an auditor reads beside the results: what each test printed, and the tests' own sources.

use std::path::{Component, Path};

use witness_core::model::{Manifest, OutOfScope, ScopeRule};
use witness_verify::FileSet;
use witness_verify::layout::{self, TEST_SOURCES};

use witness_io::files;

/// Under `NAME/replay/`. A test's output is `ID.txt`, by its id in the report.
const OUTPUT: &str = "output/";
/// The file that a verdict's `debug` names.
pub const DEBUG_FILE: &str = "debug";
/// How much of one test's output is stored: its first half, and its last.
const MAX_OUTPUT_BYTES: usize = 16 << 10;
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// The file that holds a test's output, unless it printed nothing.
pub fn output(position: usize, printed: &str) -> Option<(String, Vec<u8>)> {
    let stored = if printed.len() > MAX_OUTPUT_BYTES {
        let half = MAX_OUTPUT_BYTES / 2;
        let (start, end) = (printed.floor_char_boundary(half), printed.ceil_char_boundary(printed.len() - half));
        format!("{}\n[{} bytes of output left out]\n{}", &printed[..start], end - start, &printed[end..])
    } else {
        printed.to_owned()
    };
    (!printed.is_empty()).then(|| (format!("{OUTPUT}{position}.txt"), stored.into_bytes()))
}

/// Whether a file under `NAME/replay/` depends on which tests ran, as it does between shards.
pub fn depends_on_tests(path: &str) -> bool {
    path.starts_with(OUTPUT) || path.starts_with(super::inputs::INPUTS) || path == super::plan::FILE
}

/// The project's tests: files that have code in the module, and that the scope leaves out for being tests.
pub fn test_sources(root: &Path, manifest: &Manifest) -> FileSet {
    let mut sources = FileSet::new();
    for OutOfScope { rule, name, pattern, .. } in &manifest.inventory.account.out_of_scope {
        let is_test = match rule {
            ScopeRule::TestCode => true,
            // `vendor/**` keeps out all that it matches, whatever the files are called.
            ScopeRule::Excluded => pattern.as_deref().is_some_and(names_tests) && holds_tests(root, name),
            ScopeRule::NotIncluded => names_tests(name) && holds_tests(root, name),
            _ => false,
        };
        let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let is_measured = manifest.inventory.files.iter().any(|file| file.path == *name);
        if is_test
            && is_inside
            && !is_measured
            && layout::check_path(name).is_ok()
            && let Ok(bytes) = files::read_at_most(&root.join(name), MAX_SOURCE_BYTES)
        {
            sources.insert(format!("{TEST_SOURCES}{name}"), bytes);
        }
    }
    sources
}

/// A name is not enough, since `self_test.c` may be part of a product. Its folder or its text must say so too.
fn holds_tests(root: &Path, name: &str) -> bool {
    name.rsplit('/').skip(1).any(is_test_folder) || has_cases(&root.join(name))
}

pub fn is_test_folder(name: &str) -> bool {
    ["test", "tests", "unittest", "unittests"].contains(&name.to_lowercase().replace(['_', '-'], "").as_str())
}

/// Whether a file defines or runs the cases of a framework.
pub fn has_cases(path: &Path) -> bool {
    const MACROS: [&str; 7] =
        ["TEST(", "TEST_F(", "TEST_P(", "TEST_CASE(", "SCENARIO(", "RUN_TEST(", "cmocka_unit_test"];
    let text = files::read_text(path).unwrap_or_default();
    text.lines().any(|line| MACROS.iter().any(|start| line.trim_start().starts_with(start)))
}

/// Whether a path or a glob has the word: `tests/a.c` and `PumpTest.cpp` do, and `attestation.c` does not.
pub fn names_tests(path: &str) -> bool {
    path.split(|c: char| !c.is_alphabetic()).any(|word| {
        ["test", "tests", "unittest", "unittests"].contains(&word.to_lowercase().as_str())
            || word.ends_with("Test")
            || word.ends_with("Tests")
            || word.strip_prefix("Test").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    })
}
