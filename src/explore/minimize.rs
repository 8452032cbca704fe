//! Says which tests of some evidence could go, with every proof, arm, line and verified requirement kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use witness_core::judge::judge;
use witness_core::model::{Figure, McdcReport, Observation, Place, Recorder, TestCase, TestResult};
use witness_core::text::{counted, plain};
use witness_io::log;
use witness_verify::{Contents, Measured, Verdict};

use super::cover::{Obligation, Tests, cover};
use super::gaps::{proving, rows_of};
use crate::{evidence, suite};

#[derive(Default, Serialize)]
pub struct Minimized {
    keep: Vec<Listed>,
    drop: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    verdict: String,
    name: String,
}

/// What one test is enough for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reached<'a> {
    Line(Place),
    Function(u32),
    Item(u32),
    Choice(u32),
    /// A switch, and one of its targets.
    Target(usize, usize),
    /// A decision, and its outcome or the value of one of its conditions.
    Value(u32, Option<u32>, bool),
    Requirement(&'a str),
}

pub fn minimize(path: &Path) -> Result<Minimized> {
    let (contents, mut out) = (evidence::open_whole(path)?, Minimized::default());
    let pool = suite::worker_pool(None)?;
    for Verdict { name, report, .. } in &contents.verdicts {
        let kept = pool.install(|| needed(&contents, name, report)).unwrap_or_else(|error| {
            log!("warning: {name}: every test is kept, since witness cannot tell which one runs each line: {error:#}");
            (0..report.tests.len()).collect()
        });
        for (id, test) in report.tests.iter().enumerate() {
            let list = if kept.contains(&id) { &mut out.keep } else { &mut out.drop };
            list.push(Listed { verdict: name.clone(), name: test.name.clone() });
        }
    }
    Ok(out)
}

fn needed(contents: &Contents, name: &str, report: &McdcReport) -> Result<Tests> {
    let record = contents.record.iter().flat_map(|record| &record.verdicts).find(|verdict| verdict.name == name);
    let measured = Measured::from_files(record.context("there is only its report")?, &contents.files)?;
    let ran = suite::reached_by_each_test(&measured)?;
    ensure!(ran.len() == report.tests.len(), "the evidence does not hold all of its tests");

    // A proof may not come to rest on a failed test, nor, for `traced_only`, on one that verifies nothing.
    let (any, passed) = (|_: &TestCase| true, |test: &TestCase| test.result == TestResult::Passed);
    let traced = |test: &TestCase| !test.verifies.is_empty();
    let mut obligations = BTreeSet::new();
    for counts in [any, passed, traced] {
        let counted: Tests = (0..ran.len()).filter(|&id| counts(&report.tests[id])).collect();
        obligations.extend(reached(&measured, report, &ran, &counted).chain(proofs(report, &counted)));
    }
    // Dropping a test that did not pass would hide that.
    let mut required: Tests = (0..ran.len()).filter(|&id| !passed(&report.tests[id])).collect();
    // The evidence does not say which other tests would catch the same mutants.
    required.extend(report.mutants.iter().flat_map(|mutants| &mutants.catching_tests).map(|&id| id as usize));
    let kept = cover(obligations, ran.len(), &required);

    let mut recorder = Recorder::new(&measured.manifest, measured.run.setting.clone());
    ran.into_iter()
        .enumerate()
        .filter(|(id, _)| kept.contains(id))
        .for_each(|(id, (case, seen))| recorder.record(id, case, seen));
    let covered =
        |report: &McdcReport| Figure::OF_COVERAGE.iter().map(|&own| report.metrics[own].covered).collect::<Vec<_>>();
    ensure!(
        covered(&judge(&recorder.finish()?, report.criterion)) == covered(report),
        "its tests gave other figures this time"
    );
    Ok(kept)
}

fn reached(
    measured: &Measured,
    report: &McdcReport,
    ran: &[(TestCase, Observation)],
    counted: &Tests,
) -> impl Iterator<Item = Obligation> {
    let mut targets = BTreeMap::new();
    for (switch, listed) in measured.manifest.inventory.switches.iter().enumerate() {
        for (target, branches) in listed.targets.iter().enumerate() {
            targets.extend(branches.iter().map(|&branch| (branch, (switch, target))));
        }
    }
    let mut tests: BTreeMap<Reached, Tests> = BTreeMap::new();
    for &id in counted.iter().filter(|&&id| matches!(report.tests[id].result, TestResult::Passed | TestResult::Failed))
    {
        let (test, seen) = (&report.tests[id], &ran[id].1);
        let verified = test.verifies.iter().filter(|_| !test.reached_nothing).map(|id| Reached::Requirement(id));
        let all = (seen.lines.iter().copied().map(Reached::Line))
            .chain(seen.functions.iter().copied().map(Reached::Function))
            .chain(seen.items.iter().copied().map(Reached::Item))
            .chain(seen.choices.iter().copied().map(Reached::Choice))
            .chain(seen.hits.iter().filter_map(|(branch, _)| targets.get(branch)).map(|&(a, b)| Reached::Target(a, b)));
        all.chain(verified).for_each(|reached| _ = tests.entry(reached).or_default().insert(id));
    }
    for (decision, row) in report.decisions.iter().flat_map(|d| d.truth_table.iter().map(|row| (d.id, row))) {
        let values = row.evaluated.iter().map(|(&condition, &value)| (Some(condition), value));
        for (condition, value) in values.chain([(None, row.outcome)]) {
            tests.entry(Reached::Value(decision, condition, value)).or_default().extend(among(&row.tests, counted));
        }
    }
    BTreeSet::from_iter(tests.into_values()).into_iter().map(|tests| vec![[tests.clone(), tests]])
}

fn among(cited: &[u32], counted: &Tests) -> Tests {
    cited.iter().map(|&id| id as usize).filter(|id| counted.contains(id)).collect()
}

fn proofs(report: &McdcReport, counted: &Tests) -> Vec<Obligation> {
    let mut obligations = Vec::new();
    for decision in &report.decisions {
        let rows: Vec<_> =
            decision.truth_table.iter().map(|row| among(&row.tests, counted)).zip(rows_of(decision)).collect();
        for condition in
            decision.conditions.iter().filter(|condition| condition.pair.is_some()).map(|c| c.index as usize)
        {
            let way = |(tests, row): &(Tests, _)| {
                let partners = proving(report, condition, row, rows.iter().map(|(tests, row)| (tests, row)));
                [tests.clone(), partners.into_iter().flatten().copied().collect()]
            };
            obligations
                .push(rows.iter().filter(|(_, row)| row.vector.value(condition) == Some(true)).map(way).collect());
        }
    }
    obligations
}

impl Minimized {
    pub fn text(&self) -> String {
        let list = |title: &str, tests: &[Listed]| {
            let lines: String =
                tests.iter().map(|test| format!("  {}: {}\n", test.verdict, plain(&test.name))).collect();
            if tests.is_empty() { lines } else { format!("{title}:\n{lines}\n") }
        };
        let (kept, all) = (self.keep.len(), counted(self.keep.len() + self.drop.len(), "test"));
        let summary =
            format!("{kept} of {all} keep every proof, arm, line and verified requirement. Nothing was deleted.\n");
        list("Keep", &self.keep) + &list("Could be dropped", &self.drop) + &summary
    }
}
