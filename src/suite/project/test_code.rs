//! Tells a project's tests from the code that they test, where the verdict has no `include`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::suite::programs::WORKSPACE;
use crate::suite::records::{has_cases, is_test_folder, names_tests};

/// A file that defines one of these is a part of Unity, CMock or cmocka.
const FRAMEWORKS: [&str; 5] =
    ["UnityConcludeTest", "UnityTestRunner", "UnityMalloc_StartTest", "CMock_Guts_MemNew", "_cmocka_run_group_tests"];

/// Globs for the files that have the `main` or the cases of a test program, if their names say that they are tests.
/// Such a file takes its folder of tests with it. `build` is the build folder, from `root`.
pub fn globs(root: &Path, build: &str, programs: &[Vec<u8>]) -> Result<Vec<String>> {
    let (mut files, mut with_main, mut found) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for program in programs {
        for function in witness_wasm::declarations(program)? {
            let Some(file) = function.file.strip_prefix(WORKSPACE).and_then(|rest| rest.strip_prefix('/')) else {
                continue;
            };
            if function.is_definition && FRAMEWORKS.contains(&function.name.as_str()) {
                found.insert(file.to_owned());
            } else if function.is_definition && function.name == "main" {
                with_main.insert(file.to_owned());
            }
            files.insert(file.to_owned());
        }
    }
    for file in files.iter().filter(|file| with_main.contains(*file) || has_cases(&root.join(file))) {
        // The verdict's name is a part of the build folder's.
        let own = file.strip_prefix(build).unwrap_or(file);
        let mut folders = own.match_indices('/').map(|(slash, _)| &own[..slash]);
        match folders.rfind(|folder| is_test_folder(folder.rsplit('/').next().unwrap_or(folder))) {
            Some(folder) => _ = found.insert(file[..file.len() - own.len() + folder.len()].to_owned()),
            None => found.extend(names_tests(own.rsplit('/').next().unwrap_or(own)).then(|| file.clone())),
        }
    }
    Ok(found.iter().map(|path| globset::escape(path)).collect())
}
