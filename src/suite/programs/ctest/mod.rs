//! Asks CTest for the programs, arguments and working folders of a CMake build.

mod build_folder;
mod properties;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use self::build_folder::BuildFolder;
use self::properties::Entry;
use super::Programs;
use super::declared::{Declared, Settings, TestList, find_program};
use crate::suite::config::Verdict;

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Entry>,
}

pub fn programs(root: &Path, folder: &Path, verdict: &Verdict) -> Result<Programs> {
    let (build, shown) = (root.join(folder), folder.display());
    ensure!(
        build.join("CTestTestfile.cmake").is_file(),
        "`ctest` names {shown}, which is not a CMake build folder with tests: configure it, with enable_testing()"
    );
    let build = BuildFolder::open(build)?;
    let entries = list_built(&build, verdict).with_context(|| format!("cannot list the tests of {shown}"))?;
    let mut others = build.declared_tests();
    let mut tests = Vec::new();
    for entry in entries {
        others.remove(&entry.name);
        tests.push(Declared {
            folder: entry.property("WORKING_DIRECTORY").as_str().map_or(build.path.clone(), PathBuf::from),
            left_out: (entry.property("DISABLED") == true).then_some("CMake marks it DISABLED"),
            settings: entry.settings(&build.path),
            name: entry.name,
            command: entry.command,
        });
    }
    tests.extend(others.into_iter().map(|name| Declared {
        name,
        command: Vec::new(),
        folder: build.path.clone(),
        left_out: Some("its CONFIGURATIONS do not include the one that was built"),
        settings: Ok(Settings::default()),
    }));
    let emulator = build.list("CMAKE_CROSSCOMPILING_EMULATOR");
    TestList { runner: "CTest", folder, emulator, tests }.programs(root, verdict)
}

/// The tests of the first configuration that has been built.
fn list_built(build: &BuildFolder, verdict: &Verdict) -> Result<Vec<Entry>> {
    let configurations = build.configurations(verdict.build.as_deref().unwrap_or_default());
    for configuration in &configurations {
        let entries = list(&build.path, Some(configuration))?;
        let is_built = |entry: &Entry| find_program(&entry.command, &build.path).is_some();
        if configurations.len() == 1 || entries.iter().any(is_built) {
            return Ok(entries);
        }
    }
    list(&build.path, configurations.first().copied())
}

fn list(build: &Path, configuration: Option<&str>) -> Result<Vec<Entry>> {
    let mut ctest = Command::new("ctest");
    ctest.arg("--show-only=json-v1").args(configuration.into_iter().flat_map(|name| ["-C", name]));
    let output = ctest.current_dir(build).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.context("cannot start ctest")?;
    ensure!(output.status.success(), "ctest failed");
    // Complaints about a pattern come first. They do not say whose it is, as witness will.
    let start = output.stdout.iter().position(|&byte| byte == b'{').unwrap_or(0);
    Ok(serde_json::from_slice::<Listing>(&output.stdout[start..]).context("cannot understand ctest's answer")?.tests)
}
