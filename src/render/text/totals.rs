//! The formats that give figures and no truth tables.

use witness_core::judge::{BranchReport, Rollup};
use witness_core::model::*;
use witness_core::text::{counted, qualifiers, scope_lines};

use super::{indented, plain, table};

/// The metrics, and what they leave out.
pub fn overview(report: &McdcReport) -> String {
    let passed = report.tests.iter().filter(|test| test.result == TestResult::Passed).count();
    let metrics = Figure::listed_for([report]).iter().map(|&figure| {
        let name = figure.name();
        let Some(metric) = report.figure(figure) else {
            return [name.to_owned(), NOT_MEASURED.to_owned(), String::new(), String::new()];
        };
        let justified =
            if metric.justified > 0 { format!("and {} justified", metric.justified) } else { String::new() };
        [
            name.to_owned(),
            format!("{:>6}", metric.percent_text()),
            format!("{}/{}", metric.covered, metric.total),
            justified,
        ]
    });
    let Overall { decisions_total, decisions_full_mcdc, conditions_proved, conditions_gap, conditions_dead, .. } =
        report.overall;
    let mut out = format!(
        "{}: {} MC/DC, {passed} of {} passed\n{}",
        plain(report.module_name()),
        report.criterion.name(),
        counted(report.tests.len(), "test"),
        indented(&table(metrics))
    );
    if report.figure(Figure::Mcdc).is_some() {
        out.push_str(&format!("decisions: {decisions_full_mcdc}/{decisions_total} full MC/DC; "));
        out.push_str(&format!(
            "conditions: {conditions_proved} proved, {conditions_gap} gap, {conditions_dead} dead\n"
        ));
    }
    let qualifiers = qualifiers(report);
    if !qualifiers.is_empty() {
        out.push_str(&format!("note: {}\n", qualifiers.join("; ")));
    }
    out.extend(scope_lines(report).iter().map(|line| plain(line) + "\n"));
    out
}

/// The `mcdc-rollup` format.
pub fn rollup(report: &McdcReport) -> String {
    let row = |name: &str, metrics: &Metrics| -> Vec<String> {
        let figures = report.figures_of(metrics);
        [name.to_owned()].into_iter().chain(Figure::MAIN.map(|figure| figures.cell(figure))).collect()
    };
    let mut rows = vec![["file", "line", "branch", "condition", "MC/DC"].map(str::to_owned).to_vec()];
    rows.extend(Rollup::of(report).by_file.iter().map(|file| row(&file.source_file, &file.metrics)));
    rows.push(row("total", &report.metrics));
    format!("{}\n{}", overview(report), table(rows))
}

/// The end of the `text` format.
pub fn branches(report: &BranchReport) -> String {
    let functions = (report.per_function.iter())
        .map(|function| [function.function_name.clone(), format!("{}/{}", function.covered, function.total)]);
    let untaken = report.uncovered.iter().map(|branch| {
        let kind = serde_json::json!(branch.kind).as_str().unwrap_or_default().to_owned();
        [
            format!("branch {}", branch.branch_id),
            kind,
            branch.function_name.clone(),
            branch.instr_index.map(|index| format!("instruction {index}")).unwrap_or_default(),
        ]
    });
    let mut out = format!(
        "{}: {}/{} branches taken at least once, which is not coverage of both outcomes\n{}",
        plain(&report.module),
        report.covered_branches,
        report.total_branches,
        indented(&table(functions))
    );
    if !report.uncovered.is_empty() {
        out.push_str(&format!("\nNever taken\n{}", indented(&table(untaken))));
    }
    out
}
