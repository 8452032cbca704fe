//! The figures of all verdicts, as `suite` and `verify` print them.

use std::collections::BTreeMap;

use witness_core::judge::PackageRollup;
use witness_core::ledger::Total;
use witness_core::model::{
    Figure, Figures, Justification, McdcReport, NOT_MEASURED, NotRun, Overall, Shortfall, TestResult,
};
use witness_core::text::{counted, mutants_line, plain, qualifiers, refusal, scope_lines, table, trace_line};

use crate::{Contents, OnlyShipped, Record, Verdict, heading, only_shipped};

/// The most tests of one kind that the scoreboard names for one verdict.
const MAX_LISTED: usize = 20;
const MAX_LISTED_BRIEFLY: usize = 3;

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
    let total = contents.total();
    let remarks: String = contents.verdicts.iter().map(|verdict| remarks(contents, verdict)).collect();
    let gate = shortfalls(&contents.gate().unwrap_or_default());
    let (figures, of_total) = (figures(contents, &total), total_remarks(contents, &total));
    format!("{figures}\n{remarks}{of_total}{}{}{gate}", requirements(contents), records(contents))
}

/// The same without the scope and the gates, and with only the start of each list.
pub fn brief_scoreboard(contents: &Contents) -> String {
    let total = contents.total();
    let mut lines = Vec::new();
    for verdict @ Verdict { report, .. } in &contents.verdicts {
        let remarks = [
            Vec::from_iter(mutants_line(report).filter(|_| contents.verdicts.len() == 1)),
            Vec::from_iter(trace_line(report)),
            shipping_remarks(contents, report, MAX_LISTED_BRIEFLY),
            test_remarks(report, MAX_LISTED_BRIEFLY),
            first_of(refusals(verdict), MAX_LISTED_BRIEFLY),
        ];
        lines.push(qualified(verdict));
        lines.extend(remarks.concat().iter().map(|line| format!("  {line}")));
    }
    let remarks: String = lines.iter().map(|line| plain(line) + "\n").collect();
    format!("{}\n{remarks}{}{}", figures(contents, &total), total_remarks(contents, &total), requirements(contents))
}

fn figures(contents: &Contents, total: &Total) -> String {
    let has_mutants = total.figures[Figure::Mutants].is_some();
    let row = |name: &str, overall: Overall, figures: Figures, tests: Option<[usize; 2]>, is_met: bool| {
        let tests = tests.map(|[passed, tests]| format!("{passed}/{tests}"));
        let mut cells = vec![name.to_owned(), tests.unwrap_or_default()];
        cells.extend(Figure::MAIN.map(|figure| figures.cell(figure)));
        cells.push(match figures[Figure::Mcdc] {
            Some(_) => format!("{}/{}", overall.decisions_full_mcdc, overall.decisions_total),
            None => NOT_MEASURED.to_owned(),
        });
        cells.extend(has_mutants.then(|| figures.cell(Figure::Mutants)));
        cells.push(if is_met { "" } else { "FAILED" }.to_owned());
        cells
    };
    let tests = |verdict: &Verdict| {
        let tests = &verdict.report.tests;
        [tests.iter().filter(|test| test.result == TestResult::Passed).count(), tests.len()]
    };
    let heading = ["verdict", "tests passed", "line", "branch", "condition", "MC/DC", "full decisions"];
    let mut rows = vec![heading.into_iter().chain(has_mutants.then_some("mutants")).map(str::to_owned).collect()];
    for verdict in &contents.verdicts {
        let report = &verdict.report;
        rows.push(row(&verdict.name, report.overall, report.figures(), Some(tests(verdict)), verdict.is_met()));
        for PackageRollup { package, overall, metrics } in PackageRollup::all_in(report) {
            rows.push(row(&format!("  {package}"), overall, report.figures_of(&metrics), None, true));
        }
    }
    if contents.verdicts.len() > 1 {
        let all_tests = [0, 1].map(|which| contents.verdicts.iter().map(|verdict| tests(verdict)[which]).sum());

        rows.push(row("TOTAL", total.overall, total.figures, Some(all_tests), contents.is_met()));
    }
    let part = contents.part_note().map(|note| format!("PARTIAL: {note}\n\n")).unwrap_or_default();
    part + &table(rows)
}

/// The verdict's name, and what must stand next to its figures.
fn qualified(Verdict { name, report, .. }: &Verdict) -> String {
    let notes = [format!("{} MC/DC", report.criterion.name())].into_iter().chain(qualifiers(report));
    format!("{name}: {}", notes.collect::<Vec<_>>().join("; "))
}

fn refusals(Verdict { report, gate, .. }: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    // A gate lists these itself.
    if gate.as_ref().is_none_or(Vec::is_empty) {
        for own in &report.justifications {
            let Justification { origin, reason, .. } = &own.justification;
            lines.extend(refusal(own, &report.tests).map(|why| format!("refused: {origin}: \"{reason}\" {why}")));
        }
    }
    lines
}

fn first_of(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most {
        let more = format!("and {} more, which the report lists", lines.len() - most);
        lines.splice(most.., [more]);
    }
    lines
}

fn remarks(contents: &Contents, verdict @ Verdict { report, gate, .. }: &Verdict) -> String {
    let mut lines = vec![qualified(verdict)];
    lines.extend(scope_lines(report).iter().map(|line| format!("  {line}")));
    lines.extend(shipping_remarks(contents, report, MAX_LISTED).iter().map(|line| format!("  {line}")));
    lines.extend(test_remarks(report, MAX_LISTED).iter().map(|line| format!("  {line}")));
    lines.extend(refusals(verdict).iter().map(|line| format!("  {line}")));
    lines.extend(shortfalls(gate.as_deref().unwrap_or_default()).lines().map(|line| format!("  {line}")));
    lines.iter().map(|line| plain(line) + "\n").collect()
}

/// What the figures of a source verdict do not say of its shipped build.
fn shipping_remarks(contents: &Contents, report: &McdcReport, most: usize) -> Vec<String> {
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
    for OnlyShipped { source_file, source_line, what, .. } in only.iter().take(most) {
        lines.push(format!("only in the shipped build: {source_file}:{source_line}, {what}"));
    }
    if only.len() > most {
        lines.push(format!("and {} more, which source-to-object.json lists", only.len() - most));
    }
    lines
}

/// Every test that failed, showed nothing or did not run.
fn test_remarks(report: &McdcReport, most: usize) -> Vec<String> {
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
    lines.extend(first_of(failed.collect(), most));
    // A warning that repeats is given once in a short list.
    lines.extend(first_of(idle.collect(), if most < MAX_LISTED { 1 } else { most }));
    lines.extend(first_of(not_run.collect(), most));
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
    let all = contents.matrix.iter().flat_map(|matrix| &matrix.requirements);
    let unchecked: Vec<&str> = all.filter(|own| own.catches_no_mutant).map(|own| own.id.as_str()).collect();
    let ids = match unchecked.split_at_checked(MAX_LISTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => unchecked.join(", "),
    };
    let warning = (!ids.is_empty()).then(|| format!("  the tests of {} catch no mutant\n", plain(&ids)));
    line.into_iter().chain(warning).collect()
}

fn records(contents: &Contents) -> String {
    let mut records = String::new();
    if let Some(matrix) = &contents.matrix {
        for requirement in matrix.verified_by_record() {
            let how = if requirement.tests.is_empty() { "by no test, but by" } else { "by tests and by" };
            let own: Vec<String> =
                requirement.records.iter().filter_map(|&index| Some(matrix.records.get(index)?.to_string())).collect();
            records += &(plain(&format!("  {} is verified {how} {}", requirement.id, own.join("; "))) + "\n");
        }
    }
    records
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
