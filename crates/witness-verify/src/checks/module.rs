//! `--module`: whether the evidence is about a file, and how many tests ran on it.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use witness_core::model::{Setting, SourceLink, Subject, TestCase, TestResult};
use witness_core::text::counted;

use crate::layout::{self, PLAN, REPLAY, RUN};
use crate::measured::file;
use crate::{FileSet, Resource};

/// The subjects that are `module`. `none` says, in an error, what was looked through.
pub fn find<'a>(module: &Subject, subjects: impl Iterator<Item = &'a Resource>, none: &str) -> Result<Vec<&'a str>> {
    let Subject { name, sha256 } = module;
    let found = subjects.filter(|subject| subject.digest.sha256.eq_ignore_ascii_case(sha256));
    let found: Vec<&str> = found.map(|subject| subject.name.as_str()).collect();
    ensure!(!found.is_empty(), "{none} is about {name}, whose SHA-256 is {sha256}");
    Ok(found)
}

/// The parts of a run and of a plan that say which test ran where.
#[derive(Deserialize)]
struct Run {
    setting: Setting,
    tests: Vec<TestCase>,
    inventory: Inventory,
}

#[derive(Deserialize)]
struct Inventory {
    #[serde(default)]
    premises: Premises,
    #[serde(default)]
    files: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct SourceFile {
    #[serde(default)]
    link: SourceLink,
}

#[derive(Default, Deserialize)]
struct Premises {
    source_verdict: Option<String>,
}

#[derive(Deserialize)]
struct Plan {
    tests: Vec<PlannedTest>,
}

#[derive(Deserialize)]
struct PlannedTest {
    #[serde(default)]
    binary: usize,
}

/// What `--module` found.
pub struct Standing {
    /// How many tests ran on it, in words.
    pub tests: String,
    /// The tests of its source ran on another build.
    pub is_only_traced: bool,
    /// It may have been built from another text than the evidence has.
    pub has_unverified_source: bool,
}

/// `paths` are where the archive holds the module: once for each verdict that measured it.
pub fn standing(paths: &[&str], files: &FileSet) -> Result<Standing> {
    let (mut ran, mut failed, mut elsewhere) = (0, 0, None);
    let (mut untold, mut has_unverified_source) = (None, false);
    for path in paths {
        let (verdict, name) = path.split_once('/').context("it lies in no verdict")?;
        let run: Run = serde_json::from_slice(file(files, &layout::path(verdict, RUN))?).context(RUN)?;
        has_unverified_source |= run.inventory.files.iter().any(|file| !file.link.is_verified());
        if run.setting.own_tests {
            elsewhere = run.inventory.premises.source_verdict;
        }
        let is_alone = !files.contains_key(&layout::path(verdict, &layout::binary_names(1).0));
        let plan = files.get(&layout::path(verdict, &format!("{REPLAY}{PLAN}")));
        let plan: Option<Plan> = plan.map(|bytes| serde_json::from_slice(bytes)).transpose().context(PLAN)?;
        let planned = plan.map(|plan| plan.tests).unwrap_or_default();
        if !is_alone && planned.len() != run.tests.len() {
            untold = Some(format!("the evidence does not say which tests of `{verdict}` ran on that very file"));
            continue;
        }
        for (index, test) in run.tests.iter().enumerate() {
            let is_on_it =
                is_alone || <[String; 2]>::from(layout::binary_names(planned[index].binary)).contains(&name.to_owned());
            ran += usize::from(is_on_it && test.result != TestResult::Ignored);
            failed += usize::from(is_on_it && test.result.is_failure());
        }
    }
    let mut tests = untold.unwrap_or_else(|| ran_on_it(ran, failed));
    if let Some(source) = &elsewhere {
        tests += &format!("; the tests of `{source}` ran on another build");
    }
    Ok(Standing { tests, is_only_traced: elsewhere.is_some(), has_unverified_source })
}

pub fn ran_on_it(ran: usize, failed: usize) -> String {
    let failures = if failed > 0 { format!(", and {failed} failed") } else { String::new() };
    format!("{} ran on that very file{failures}", counted(ran, "test"))
}
