//! The figures of all verdicts, as `suite` and `verify` print them.

use std::collections::BTreeMap;

use witness_core::ledger::Total;
use witness_core::model::{
    Figure, Figures, Justification, McdcReport, NOT_MEASURED, NotRun, Overall, Shortfall, TestResult,
};
use witness_core::text::{counted, plain, qualifiers, refusal, scope_lines, table};

use crate::{Contents, OnlyShipped, Record, Verdict, heading, only_shipped};

/// The most tests of one kind that the scoreboard names for one verdict.
const MAX_LISTED: usize = 20;

/// `SUMMARY.txt`.
pub fn summary(contents: &Contents, record: &Record) -> String {
    let heading = match record.provenance {
        Some(_) => heading::text(&contents.heading()),
        None => String::new(),
    };
    let (version, time) = (&record.witness_version, plain(&record.measured_at));
    format!("witness {version}, measured at {time}\n{heading}\n{}", scoreboard(contents))
}

/// A line of figures for each verdict, then all that must be read with them.
pub fn scoreboard(contents: &Contents) -> String {
    let row = |name: &str, overall: Overall, figures: Figures, [passed, tests]: [usize; 2], is_met: bool| {
        let mut cells = vec![name.to_owned(), format!("{passed}/{tests}")];
        cells.extend(Figure::MAIN.map(|figure| figures.cell(figure)));
        cells.push(match figures[Figure::Mcdc] {
            Some(_) => format!("{}/{}", overall.decisions_full_mcdc, overall.decisions_total),
            None => NOT_MEASURED.to_owned(),
        });
        cells.push(if is_met { "" } else { "FAILED" }.to_owned());
        cells
    };
    let tests = |verdict: &Verdict| {
        let tests = &verdict.report.tests;
        [tests.iter().filter(|test| test.result == TestResult::Passed).count(), tests.len()]
    };
    let heading = ["verdict", "tests passed", "line", "branch", "condition", "MC/DC", "full decisions"];
    let mut rows = vec![heading.map(str::to_owned).to_vec()];
    for verdict in &contents.verdicts {
        let report = &verdict.report;
        rows.push(row(&verdict.name, report.overall, report.figures(), tests(verdict), verdict.is_met()));
    }
    let total = contents.total();
    if contents.verdicts.len() > 1 {
        let all_tests = [0, 1].map(|which| contents.verdicts.iter().map(|verdict| tests(verdict)[which]).sum());

        rows.push(row("TOTAL", total.overall, total.figures, all_tests, contents.is_met()));
    }
    let remarks: String = contents.verdicts.iter().map(|verdict| remarks(contents, verdict)).collect();
    let part = contents.part_note().map(|note| format!("PARTIAL: {note}\n\n")).unwrap_or_default();
    format!("{part}{}\n{remarks}{}{}", table(rows), total_remarks(contents, &total), requirements(contents))
}

fn remarks(contents: &Contents, Verdict { name, report, gate }: &Verdict) -> String {
    let notes = [format!("{} MC/DC", report.criterion.name())].into_iter().chain(qualifiers(report));
    let mut lines = vec![format!("{name}: {}", notes.collect::<Vec<_>>().join("; "))];
    lines.extend(scope_lines(report).iter().map(|line| format!("  {line}")));
    lines.extend(shipping_remarks(contents, report).iter().map(|line| format!("  {line}")));
    lines.extend(test_remarks(report).iter().map(|line| format!("  {line}")));
    // A gate lists these itself.
    for own in report.justifications.iter().filter(|_| gate.as_ref().is_none_or(Vec::is_empty)) {
        let Justification { origin, reason, .. } = &own.justification;
        lines.extend(refusal(own, &report.tests).map(|why| format!("  refused: {origin}: \"{reason}\" {why}")));
    }
    lines.extend(shortfalls(gate.as_deref().unwrap_or_default()).lines().map(|line| format!("  {line}")));
    lines.iter().map(|line| plain(line) + "\n").collect()
}

/// What the figures of a source verdict do not say of its shipped build.
fn shipping_remarks(contents: &Contents, report: &McdcReport) -> Vec<String> {
    let (Some(trace), Some(source)) = (&report.source_to_object, contents.source_of(report)) else { return Vec::new() };
    let mut lines = Vec::new();
    if report.setting.own_tests {
        let ran = report.tests.iter().filter(|test| test.result != TestResult::Ignored).count();
        let name = &trace.source_verdict;
        lines.push(format!(
            "{} ran on the shipped file; the tests of `{name}` ran on another build",
            counted(ran, "test")
        ));
        if report.files.iter().any(|file| !file.link.is_verified()) {
            lines
                .push("nothing shows that it was built from these sources; a `build` in witness.toml would".to_owned());
        }
    }
    let only = only_shipped(report, source);
    for OnlyShipped { source_file, source_line, what, .. } in only.iter().take(MAX_LISTED) {
        lines.push(format!("only in the shipped build: {source_file}:{source_line}, {what}"));
    }
    if only.len() > MAX_LISTED {
        lines.push(format!("and {} more, which source-to-object.json lists", only.len() - MAX_LISTED));
    }
    lines
}

/// Every test that failed, showed nothing or did not run.
fn test_remarks(report: &McdcReport) -> Vec<String> {
    let ignored =
        report.tests.iter().filter(|test| test.result == TestResult::Ignored && !test.is_filtered_out()).count();
    let counts = [(ignored, "ignored"), (report.setting.tests_skipped as usize, "skipped by a filter")];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let mut lines: Vec<String> = counts.map(|(count, state)| format!("{} {state}", counted(count, "test"))).collect();
    let failed = report.tests.iter().filter(|test| test.result.is_failure()).map(|test| {
        let detail = test.detail.as_ref().map(|detail| format!(": {detail:.300}")).unwrap_or_default();
        format!("test `{}` {}{detail}", test.name, test.result.name())
    });
    let idle = report.tests.iter().filter(|test| test.reached_nothing);
    let idle =
        idle.map(|test| format!("warning: test `{}` reached nothing in scope, so it verifies nothing", test.name));
    let not_run = report.setting.not_run.iter().map(|NotRun { name, reason, .. }| format!("not run: {name}: {reason}"));
    for kind in [failed.collect::<Vec<_>>(), idle.collect(), not_run.collect()] {
        let more = kind.len().saturating_sub(MAX_LISTED);
        lines.extend(kind.into_iter().take(MAX_LISTED));
        lines.extend((more > 0).then(|| format!("and {more} more, which the report lists")));
    }
    lines
}

/// Where the total is not the sum of the rows above it.
fn total_remarks(contents: &Contents, total: &Total) -> String {
    if contents.verdicts.iter().any(|verdict| verdict.report.format_version < 3) {
        return shared_files(contents);
    }
    let mut out = String::new();
    for name in &total.shipped {
        out += &format!("TOTAL leaves out `{}`, since its source verdict counts that code\n", plain(name));
    }
    if let Some(path) = total.shared_files.keys().next() {
        out += &format!(
            "TOTAL counts {} once, such as `{}`, by the verdict that covers least; one verdict with `modules` adds up their tests\n",
            counted(total.shared_files.len(), "shared file"),
            plain(path)
        );
    }
    out
}

/// The total of formats 1 and 2 is a sum, so it counts a file once for each verdict that measures it.
fn shared_files(contents: &Contents) -> String {
    let mut verdicts_of = BTreeMap::<&str, usize>::new();
    for file in contents.verdicts.iter().flat_map(|verdict| &verdict.report.files) {
        *verdicts_of.entry(&file.source_file).or_default() += 1;
    }
    verdicts_of.retain(|_, verdicts| *verdicts > 1);
    let Some((path, verdicts)) = verdicts_of.iter().rev().max_by_key(|(_, verdicts)| **verdicts) else {
        return String::new();
    };
    format!(
        "TOTAL counts {} more than once, such as `{}` in {verdicts} verdicts; one verdict with `modules` counts shared code once\n",
        counted(verdicts_of.len(), "shared file"),
        plain(path)
    )
}

fn requirements(contents: &Contents) -> String {
    let totals = contents.matrix.as_ref().map(|matrix| matrix.totals).filter(|totals| totals.requirements > 0);
    let line = totals.map(|totals| {
        format!(
            "requirements: {}/{} verified, {} failed, {} untested\n",
            totals.requirements_verified, totals.requirements, totals.requirements_failed, totals.requirements_untested
        )
    });
    let mut records = String::new();
    if let Some(matrix) = &contents.matrix {
        for requirement in matrix.verified_by_record() {
            let how = if requirement.tests.is_empty() { "by no test, but by" } else { "by tests and by" };
            let own: Vec<String> =
                requirement.records.iter().filter_map(|&index| Some(matrix.records.get(index)?.to_string())).collect();
            records += &(plain(&format!("  {} is verified {how} {}", requirement.id, own.join("; "))) + "\n");
        }
    }
    line.unwrap_or_default() + &records + &shortfalls(&contents.gate().unwrap_or_default())
}

/// Each demand that was not met, with the start of what is missing.
pub fn shortfalls(shortfalls: &[Shortfall]) -> String {
    const MAX_LISTED: usize = 50;
    let mut out = String::new();
    for Shortfall { summary, missing } in shortfalls {
        out.push_str(&format!("gate failed: {}\n", plain(summary)));
        out.extend(missing.iter().take(MAX_LISTED).map(|item| format!("  {}\n", plain(item))));
        if missing.len() > MAX_LISTED {
            out.push_str(&format!("  and {} more, which the report lists\n", missing.len() - MAX_LISTED));
        }
    }
    out
}
