//! Holds a report of the validation program against the definition.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use witness_core::model::{ConditionStatus, Criterion, DecisionReport, ItemKind, Level, McdcReport, TestResult};

use super::definition::Expression;
use super::program::{ARMS, Case, Program};

/// What witness must do for its results to be relied on.
#[derive(Clone, Copy, PartialEq)]
pub enum Requirement {
    Decisions,
    Vectors,
    Masking,
    UniqueCause,
    Lines,
    Arms,
    Behaviour,
    Evidence,
    Items,
}

impl Requirement {
    /// In the order of their ids, from TOR-1.
    pub const ALL: [(Self, &str); 9] = [
        (
            Self::Decisions,
            "Each decision of the source is reported once, at source level, with the text and position of each condition.",
        ),
        (
            Self::Vectors,
            "The truth table has exactly the evaluations that the tests made, each with its outcome and its tests.",
        ),
        (Self::Masking, "Under masking MC/DC, a condition is proved exactly when the definition says so."),
        (Self::UniqueCause, "Under unique-cause MC/DC, a condition is proved exactly when the definition says so."),
        (Self::Lines, "A line under a decision is reported as run exactly when it ran."),
        (Self::Arms, "Each arm of a match or switch is reported with exactly the tests that selected it."),
        (Self::Behaviour, "The instrumented module returns what the source says."),
        (Self::Evidence, "The signed archive verifies, its verdicts are recomputed, and its tests replay."),
        (Self::Items, "A statement, a function or a call is reported as missed exactly when it did not run."),
    ];
}

/// One comparison.
pub struct Finding {
    pub requirement: Requirement,
    pub case: String,
    pub result: Result<()>,
}

/// The report's tests are `inputs`, in order.
pub fn compare(program: &Program, inputs: &[u32], report: &McdcReport) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut find =
        |requirement, case: &str, result| findings.push(Finding { requirement, case: case.to_owned(), result });
    let proofs = if report.criterion == Criterion::Masking { Requirement::Masking } else { Requirement::UniqueCause };
    for case in &program.cases {
        let decision = || decision_of(case, report);
        find(Requirement::Decisions, &case.name, decision().and_then(|found| check_text(case, found, &program.text)));
        find(Requirement::Vectors, &case.name, decision().and_then(|found| check_rows(case, found, inputs)));
        find(proofs, &case.name, decision().and_then(|found| check_proofs(case, found, inputs, report.criterion)));
        if case.has_body {
            find(Requirement::Lines, &case.name, check_line(case, inputs, report));
            find(Requirement::Items, &case.name, check_statements(case, inputs, report));
        }
    }
    find(Requirement::Decisions, "run", check_count(program, report));
    find(Requirement::Items, "uncalled", check_uncalled(program, report));
    find(Requirement::Arms, "arms", check_arms(inputs, report));
    for (index, input) in inputs.iter().enumerate() {
        find(Requirement::Behaviour, &format!("run({input})"), check_test(index, report));
    }
    findings
}

fn decision_of<'a>(case: &Case, report: &'a McdcReport) -> Result<&'a DecisionReport> {
    let found: Vec<_> = report.decisions.iter().filter(|decision| decision.source_line == Some(case.line)).collect();
    ensure!(found.len() == 1, "line {} has {} decisions in the report, and one in the source", case.line, found.len());
    let untraced = report.untraced.iter().find(|untraced| untraced.source_line == case.line);
    ensure!(untraced.is_none(), "it is not traced: {}", untraced.map_or("", |untraced| &untraced.detail));
    ensure!(found[0].level == Level::Source, "it is measured at object level");
    Ok(found[0])
}

fn check_count(program: &Program, report: &McdcReport) -> Result<()> {
    let (found, written) = (report.decisions.len(), program.cases.len());
    ensure!(found == written, "the report has {found} decisions, and the source has {written}");
    Ok(())
}

fn check_text(case: &Case, decision: &DecisionReport, source: &str) -> Result<()> {
    let line = source.lines().nth(case.line as usize - 1).unwrap_or_default();
    let written = (0..case.expression.conditions()).map(Expression::condition_text);
    let written: Vec<_> = written.map(|text| (line.find(&text).map(|at| (case.line, at as u32 + 1)), text)).collect();
    let found =
        decision.conditions.iter().map(|found| (found.span.map(|span| (span.line, span.column)), found.label()));
    let found: Vec<_> = found.collect();
    ensure!(found == written, "its conditions are reported as {found:?}, and are {written:?}");
    Ok(())
}

fn check_rows(case: &Case, decision: &DecisionReport, inputs: &[u32]) -> Result<()> {
    let made: BTreeSet<_> = (0..).zip(inputs).map(|(test, &input)| (test, case.expression.evaluate(input))).collect();
    let mut recorded = BTreeSet::new();
    for row in &decision.truth_table {
        let values: Vec<_> =
            (0..decision.conditions.len() as u32).map(|index| row.evaluated.get(&index).copied()).collect();
        recorded.extend(row.tests.iter().map(|&test| (test, (values.clone(), row.outcome))));
    }
    let Some((test, (values, outcome))) = made.symmetric_difference(&recorded).next() else { return Ok(()) };
    let vector = witness_core::model::Vector::from_values(values.iter().copied());
    anyhow::bail!("the report and the definition differ on whether test {test} gives {vector} and is {outcome}")
}

fn check_proofs(case: &Case, decision: &DecisionReport, inputs: &[u32], criterion: Criterion) -> Result<()> {
    let proved = |condition| case.expression.is_proved(condition, inputs, criterion);
    let expected: Vec<bool> = (0..case.expression.conditions()).map(proved).collect();
    let found: Vec<bool> = decision.conditions.iter().map(|found| found.status == ConditionStatus::Proved).collect();
    ensure!(found == expected, "proved in the report: {found:?}; by the definition: {expected:?}");
    Ok(())
}

fn check_line(case: &Case, inputs: &[u32], report: &McdcReport) -> Result<()> {
    let (line, ran) = (case.line + 1, inputs.iter().any(|&input| case.expression.evaluate(input).1));
    let is_listed =
        report.files.iter().any(|file| if ran { &file.lines_run } else { &file.lines_missed }.contains(&line));
    ensure!(is_listed, "line {line} is not reported as {}", if ran { "run" } else { "missed" });
    Ok(())
}

fn missed_lines(kind: ItemKind, report: &McdcReport) -> Vec<u32> {
    let items = report.files.iter().flat_map(|file| &file.items_missed);
    items.filter(|item| item.kind == kind).map(|item| item.line).collect()
}

fn check_statements(case: &Case, inputs: &[u32], report: &McdcReport) -> Result<()> {
    let never = |outcome: bool| inputs.iter().all(|&input| case.expression.evaluate(input).1 != outcome);
    let expected: Vec<u32> = [(case.line + 1, true), (case.line + 3, false)]
        .into_iter()
        .filter(|&(_, outcome)| never(outcome))
        .map(|(line, _)| line)
        .collect();
    let mut found = missed_lines(ItemKind::Statement, report);
    found.retain(|line| (case.line..=case.line + 3).contains(line));
    ensure!(found == expected, "statements are reported as missed on the lines {found:?}, and are on {expected:?}");
    Ok(())
}

fn check_uncalled(program: &Program, report: &McdcReport) -> Result<()> {
    let line = program.uncalled_line;
    for kind in [ItemKind::Function, ItemKind::Call] {
        let found = missed_lines(kind, report);
        ensure!(
            found == [line],
            "of the kind {kind:?}, the lines {found:?} are reported as missed, and only {line} is"
        );
    }
    ensure!(
        missed_lines(ItemKind::Statement, report).contains(&line),
        "the statement on line {line} is not reported as missed"
    );
    Ok(())
}

fn check_arms(inputs: &[u32], report: &McdcReport) -> Result<()> {
    let takers =
        |arm| (0..).zip(inputs).filter(|(_, input)| Program::arm(**input) == arm).map(|(test, _)| test).collect();
    let expected: Vec<Vec<u32>> = (0..=ARMS.len()).map(takers).collect();
    let found: Vec<_> = report.matches.iter().flat_map(|found| &found.arms).map(|arm| arm.tests.clone()).collect();
    ensure!(found == expected, "the arms' tests are reported as {found:?}, and are {expected:?}");
    Ok(())
}

fn check_test(index: usize, report: &McdcReport) -> Result<()> {
    let test = report.tests.get(index).context("it did not run")?;
    ensure!(
        test.result == TestResult::Passed,
        "it {}: {}",
        test.result.name(),
        test.detail.as_deref().unwrap_or_default()
    );
    Ok(())
}
