//! The dashboard, and a verdict's own page.

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::ledger::{self, Total};
use witness_core::model::{DecisionReport, Figure, Level, Shortfall};
use witness_core::text::{qualifiers, scope_lines};
use witness_verify::Demand;

use super::links::{List, SHEETS_PER_FILE, SheetKind, Topic};
use super::results::{Results, Verdict};
use super::view::{FileView, Scene};
use super::words::{brief, portable, short_place};
use super::{figures, lists};
use crate::render::standing::{Standing, Tally, decision_status};

/// Further decisions go to the page as data, which loads far faster than rows.
const DECISIONS_AS_ROWS: usize = 100;
const GAPS_ON_DASHBOARD: usize = 8;
const MISSING_PER_SHORTFALL: usize = 10;
const MOST_SCOPE_LINES: usize = 12;
const COUNTS_ONLY: &str = "The harness gave branch counts and no evaluations, so MC/DC was not measured. \
    Have it write `witness-harness-v2`, with a row for each test.";

pub fn dashboard(results: &Results, scenes: &[Scene]) -> Value {
    let reports: Vec<_> = results.verdicts.iter().map(|verdict| verdict.report).collect();
    let (listed, total) = (Figure::listed_for(reports.iter().copied()), results.total());
    context! {
        part_note => &results.part_note,
        about => Serde(&results.heading),
        trend => super::trend::chart(&results.trend),
        label => results.matrix.map(|matrix| &matrix.release_label),
        metrics => figures::metrics(listed, total.figures),
        obligations => figures::obligations(scenes, &total),
        tests => reports.iter().map(|report| report.tests.len()).sum::<usize>(),
        gate => gate(&results.verdicts, results.gate.as_deref()),
        verdicts => scenes.iter().map(|&scene| summary(scene, listed)).collect::<Value>(),
        gaps => first_gaps(scenes, List::Gaps),
        other_gaps => first_gaps(scenes, List::OtherGaps),
        requirements => results.matrix.map(figures::requirements),
        requirements_gate => results.gate.as_ref().map(|missed| if missed.is_empty() { "passed" } else { "failed" }),
    }
}

/// The head of each verdict's `list`, and links to the rest.
fn first_gaps(scenes: &[Scene], list: List) -> Value {
    let shown =
        ledger::first_gaps(scenes.iter().map(|scene| &*scene.view.ledger), list == List::Gaps, GAPS_ON_DASHBOARD);
    let rest = scenes.iter().enumerate().filter_map(|(verdict, scene)| {
        let more = lists::len(scene.view, list) - shown.iter().filter(|&&(own, _)| own == verdict).count();
        (more > 0).then(|| context! { more, verdict => scene.view.verdict.name, href => scene.to(list.start()) })
    });
    context! {
        total => scenes.iter().map(|scene| lists::len(scene.view, list)).sum::<usize>(),
        shown => shown.iter().map(|&(verdict, gap)| figures::gap(scenes[verdict], gap)).collect::<Value>(),
        rest => rest.collect::<Value>(),
    }
}

/// What the gates of `verdicts`, and the suite's own, have to say.
fn gate(verdicts: &[Verdict], own: Option<&[Shortfall]>) -> Value {
    let gates = verdicts.iter().filter_map(|verdict| Some((Some(verdict.name), verdict.gate.as_deref()?)));
    let gates: Vec<_> = gates.chain(own.map(|own| (None, own))).collect();
    let shortfall = |verdict: Option<&str>, shortfall: &Shortfall| {
        context! {
            verdict,
            summary => &shortfall.summary,
            missing => shortfall.missing.iter().take(MISSING_PER_SHORTFALL).map(|line| portable(line)).collect::<Value>(),
            more => shortfall.missing.len().saturating_sub(MISSING_PER_SHORTFALL),
        }
    };
    let shortfalls = gates.iter().flat_map(|&(verdict, missed)| missed.iter().map(move |one| shortfall(verdict, one)));
    context! {
        exists => !gates.is_empty(),
        ungated => verdicts.iter().filter(|verdict| verdict.gate.is_none()).count(),
        shortfalls => shortfalls.collect::<Value>(),
        failed_tests => verdicts.iter().map(Verdict::failed_tests).sum::<usize>(),
    }
}

pub fn summary(scene: Scene, listed: &[Figure]) -> Value {
    let (verdict, report) = (scene.view.verdict, scene.view.report);
    let scope = scope_lines(report);
    context! {
        name => verdict.name,
        href => scene.to(Topic::Overview),
        metrics => figures::metrics(listed, report.figures()),
        bar => figures::bar(figures::whole_tally(&scene.view.ledger)),
        qualifiers => qualifiers(report),
        scope => scope.iter().take(MOST_SCOPE_LINES).collect::<Value>(),
        more_scope => scope.len().saturating_sub(MOST_SCOPE_LINES),
        account => scene.to(List::Account.start()),
        unmeasured => report.setting.counts_only.then_some(COUNTS_ONLY),
        warnings => report.justifications.iter().filter(|entry| entry.warning.is_some()).count(),
        refused => report.justifications.iter().filter(|entry| entry.state.is_refused()).count(),
        justifications => scene.to(List::Justifications.start()),
        criterion => report.criterion.name(),
        demands => verdict.demands.map(Demand::text_of),
        gate_result => verdict.gate_result(),
        failed_tests => verdict.failed_tests(),
        modules => Serde(&verdict.modules),
        producers => Serde(&report.producers),
        build => Serde(&report.setting.build),
        tests_href => scene.to(List::Tests.start()),
    }
}

pub fn verdict(scene: Scene, results: &Results) -> Value {
    let own = format!("`{}`:", scene.view.verdict.name);
    let about = results.heading.iter().filter(|(label, fact)| *label != "Gate" || fact.starts_with(&own));
    let report = scene.view.report;
    let listed = Figure::listed_for([report]);
    let file = |(file, view): (usize, &FileView)| {
        context! {
            path => portable(&view.report.source_file),
            href => scene.to(Topic::Source { file, part: 0 }),
            metrics => figures::metrics(listed, report.figures_of(&view.report.metrics)),
            bar => figures::bar(Tally::of(view.conditions_and_arms())),
        }
    };
    let (first, rest) = report.decisions.split_at(report.decisions.len().min(DECISIONS_AS_ROWS));
    let rows = |decisions: &[DecisionReport]| decisions.iter().map(|d| decision_row(scene, d)).collect::<Vec<_>>();
    let batch = |batch| context! { first => batch * SHEETS_PER_FILE, href => scene.to(Topic::Batch(SheetKind::Decision, batch)) };
    let batches = first.len() / SHEETS_PER_FILE..report.decisions.len().div_ceil(SHEETS_PER_FILE);
    // `<` can only stand in a JSON string, where its escape keeps it from ending the script element.
    let data = serde_json::to_string(&rows(rest)).expect("rows are plain data").replace('<', "\\u003c");
    context! {
        about => Serde(about.collect::<Vec<_>>()),
        module => report.module_name(),
        first_gap => scene.to_next_panel(None),
        gate => gate(std::slice::from_ref(scene.view.verdict), None),
        obligations => figures::obligations(&[scene], &Total::of([(scene.view.verdict.name, report)])),
        files => scene.view.files.iter().enumerate().map(file).collect::<Value>(),
        decisions => Serde(rows(first)),
        more_decisions => (!rest.is_empty()).then(|| Value::from_safe_string(data)),
        batches => batches.map(batch).collect::<Value>(),
        ..summary(scene, listed)
    }
}

/// Id, link, location, function, text, worst standing, status, how many conditions are open, and the bar.
type DecisionRow = (u32, String, String, String, String, &'static str, &'static str, usize, Vec<(&'static str, usize)>);

fn decision_row(scene: Scene, decision: &DecisionReport) -> DecisionRow {
    let tally = Tally::of(scene.view.ledger.conditions(decision.id as usize));
    let function = decision.source_line.map(|_| brief(&decision.function, 100));
    let level = (decision.level == Level::Object).then(|| "object level".to_owned());
    (
        decision.id,
        scene.address(Topic::Sheet(SheetKind::Decision.sheet(decision.id as usize))),
        short_place(&decision.location()),
        function.into_iter().chain(level).collect::<Vec<_>>().join(", "),
        decision.text.as_deref().map(|text| brief(text, 120)).unwrap_or_default(),
        tally.worst().class(),
        decision_status(&scene.view.ledger, decision.id as usize),
        tally.count(Standing::is_open),
        figures::segments(tally),
    )
}
