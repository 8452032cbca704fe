//! The dashboard, and a verdict's own page.

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{ConditionStatus, DecisionReport, Gate, Level, Metric, Metrics, Shortfall};
use witness_core::text::qualifiers;

use super::decision::{Standing, status};
use super::links::{DECISIONS_PER_FILE, Links, Topic};
use super::site::{FileView, Scene, Site};
use super::templates::{brief, short_place};
use super::{List, Verdict, matrix};

/// Further decisions go to the page as data, which loads far faster than rows.
const DECISIONS_AS_ROWS: usize = 100;
const GAPS_ON_DASHBOARD: usize = 8;
const MISSING_PER_SHORTFALL: usize = 10;

pub fn metrics(metrics: &Metrics) -> Value {
    let one = |(name, metric): (&str, Metric)| {
        context! { name, percent => metric.percent(), text => metric.percent_text(), ..Serde(metric) }
    };
    metrics.named().into_iter().map(one).collect()
}

pub fn dashboard(site: &Site, links: &Links) -> Value {
    let results = site.results;
    let scenes = || site.views.iter().map(|view| site.scene(view, links));
    let mut gaps: Vec<_> =
        scenes().flat_map(|scene| scene.view.open.iter().map(move |&(open, index)| (scene, open, index))).collect();
    // The easiest to close come first: those that can be read in the source, and that tests already reach.
    gaps.sort_by_key(|(_, decision, _)| (decision.level == Level::Object, decision.truth_table.is_empty()));
    let gap = |(scene, decision, index): (Scene, &DecisionReport, usize)| {
        let condition = &decision.conditions[index];
        context! {
            verdict => scene.view.verdict.name,
            location => short_place(&decision.location()),
            label => brief(&condition.label(), 100),
            standing => Standing::of(condition).name(),
            href => scene.to(Topic::Condition { id: decision.id as usize, index }),
        }
    };
    context! {
        label => results.matrix.map(|matrix| &matrix.release_label),
        metrics => metrics(&results.metrics()),
        overall => Serde(results.overall()),
        tests => results.verdicts.iter().map(|verdict| verdict.report.tests.len()).sum::<usize>(),
        gate => gate(&results.verdicts, results.gate.as_deref()),
        verdicts => scenes().map(summary).collect::<Value>(),
        open_decisions => gaps.len(),
        gaps => gaps.into_iter().take(GAPS_ON_DASHBOARD).map(gap).collect::<Value>(),
        requirements => results.matrix.map(matrix::tally),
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
            missing => shortfall.missing.iter().take(MISSING_PER_SHORTFALL).collect::<Value>(),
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

impl Verdict<'_> {
    pub fn failed_tests(&self) -> usize {
        self.report.tests.iter().filter(|test| test.result.is_failure()).count()
    }

    /// `passed` or `failed`, if it has a gate.
    pub fn gate_result(&self) -> Option<&'static str> {
        self.gate.as_ref().map(|missed| if missed.is_empty() { "passed" } else { "failed" })
    }
}

/// `line 90%, MC/DC 100%`.
fn demands(gate: &Gate) -> String {
    let least = [("line", gate.line), ("branch", gate.branch), ("condition", gate.condition), ("MC/DC", gate.mcdc)];
    let mut all: Vec<_> = least.iter().filter_map(|&(name, percent)| Some(format!("{name} {}%", percent?))).collect();
    all.extend(gate.untraced.map(|most| format!("at most {most} reshaped")));
    if all.is_empty() { "no coverage".to_owned() } else { all.join(", ") }
}

fn summary(scene: Scene) -> Value {
    let verdict = scene.view.verdict;
    context! {
        name => verdict.name,
        href => scene.to(Topic::Overview),
        metrics => metrics(&verdict.report.metrics),
        overall => Serde(verdict.report.overall),
        qualifiers => qualifiers(verdict.report),
        criterion => verdict.report.criterion.name(),
        demands => verdict.demands.map(demands),
        gate_result => verdict.gate_result(),
        failed_tests => verdict.failed_tests(),
        tests_href => scene.to(Topic::List { list: List::Tests, part: 0 }),
    }
}

pub fn verdict(scene: Scene) -> Value {
    let report = scene.view.verdict.report;
    let file = |(file, view): (usize, &FileView)| {
        context! {
            path => &view.report.source_file,
            href => scene.to(Topic::Source { file, part: 0 }),
            metrics => metrics(&view.report.metrics),
            overall => Serde(view.report.overall),
        }
    };
    let (first, rest) = report.decisions.split_at(report.decisions.len().min(DECISIONS_AS_ROWS));
    let rows = |decisions: &[DecisionReport]| decisions.iter().map(|d| decision_row(scene, d)).collect::<Vec<_>>();
    let batch = |batch| context! { first => batch * DECISIONS_PER_FILE, href => scene.to(Topic::Batch(batch)) };
    let batches = first.len() / DECISIONS_PER_FILE..report.decisions.len().div_ceil(DECISIONS_PER_FILE);
    // `<` can only stand in a JSON string, where its escape keeps it from ending the script element.
    let data = serde_json::to_string(&rows(rest)).expect("rows are plain data").replace('<', "\\u003c");
    context! {
        module => &report.module,
        first_gap => scene.view.open.first().map(|&(d, index)| scene.to(Topic::Condition { id: d.id as usize, index })),
        gate => gate(std::slice::from_ref(scene.view.verdict), None),
        files => scene.view.files.iter().enumerate().map(file).collect::<Value>(),
        decisions => Serde(rows(first)),
        more_decisions => (!rest.is_empty()).then(|| Value::from_safe_string(data)),
        batches => batches.map(batch).collect::<Value>(),
        ..summary(scene)
    }
}

/// Id, link, location, function, text, standing, status, and the conditions that are proved, gaps and dead.
type DecisionRow = (u32, String, String, String, String, &'static str, &'static str, [usize; 3]);

fn decision_row(scene: Scene, decision: &DecisionReport) -> DecisionRow {
    let count = |status| decision.conditions.iter().filter(|condition| condition.status == status).count();
    let function = decision.source_line.map(|_| brief(&decision.function, 100));
    let level = (decision.level == Level::Object).then(|| "object level".to_owned());
    (
        decision.id,
        scene.links.address(scene.page(Topic::Decision { id: decision.id as usize })),
        short_place(&decision.location()),
        function.into_iter().chain(level).collect::<Vec<_>>().join(", "),
        decision.text.as_deref().map(|text| brief(text, 120)).unwrap_or_default(),
        Standing::worst(&decision.conditions).name(),
        status(decision),
        [ConditionStatus::Proved, ConditionStatus::Gap, ConditionStatus::Dead].map(count),
    )
}
