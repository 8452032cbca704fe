//! Percentages, bars and rows of gaps, as several pages show them.

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{Level, McdcReport, Metric, Metrics};

use super::gaps::Gap;
use super::standing::{Standing, Tally};
use super::view::Scene;
use super::words::brief;

/// Which figures some reports have.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Format 1 has no statements, functions and calls.
    has_items: bool,
    is_measured: bool,
}

impl Extent {
    pub fn of(reports: &[&McdcReport]) -> Self {
        let has_items = reports.iter().any(|report| report.metrics.statement.total + report.metrics.function.total > 0);
        Self { has_items, is_measured: reports.iter().any(|report| !report.setting.counts_only) }
    }

    /// For one row of a table that has these columns.
    pub fn for_row(self, report: &McdcReport) -> Self {
        Self { is_measured: !report.setting.counts_only, ..self }
    }

    pub fn metrics(self, metrics: &Metrics) -> Value {
        let one = |(name, metric): (&str, Metric)| {
            let text = if self.is_measured { metric.percent_text() } else { Standing::Unmeasured.name().to_owned() };
            let percent = metric.percent().filter(|_| self.is_measured).unwrap_or(-1.0);
            context! { name, percent, text, measured => self.is_measured, ..Serde(metric) }
        };
        let shown = if self.has_items { metrics.all().len() } else { metrics.named().len() };
        metrics.all().into_iter().take(shown).map(one).collect()
    }
}

/// Each standing's class and count.
pub fn segments(tally: Tally) -> Vec<(&'static str, usize)> {
    tally.counted().map(|(standing, count)| (standing.class(), count)).collect()
}

pub fn bar(tally: Tally) -> Value {
    context! { segments => Serde(segments(tally)), total => tally.count(|_| true), open => tally.count(Standing::is_open) }
}

/// Conditions and arms together.
pub fn whole_tally(report: &McdcReport) -> Tally {
    Tally::of_decisions(report, &report.decisions).plus(Tally::of_matches(report, &report.matches))
}

/// How the conditions and the arms of `reports` stand, and at which level.
pub fn obligations(reports: &[&McdcReport]) -> Value {
    let sum = |tally: fn(&McdcReport) -> Tally| {
        reports.iter().map(|report| tally(report)).fold(Tally::default(), Tally::plus)
    };
    let at = |level| {
        Serde(reports.iter().map(|report| witness_core::ledger::Ledger::of(report).mcdc_at(level)).sum::<Metric>())
    };
    context! {
        measured => Extent::of(reports).is_measured,
        conditions => bar(sum(|report| Tally::of_decisions(report, &report.decisions))),
        arms => bar(sum(|report| Tally::of_matches(report, &report.matches))),
        decisions => reports.iter().map(|report| report.overall.decisions_total).sum::<u64>(),
        full => reports.iter().map(|report| report.overall.decisions_full_mcdc).sum::<u64>(),
        matches => reports.iter().map(|report| report.matches.len()).sum::<usize>(),
        source => at(Level::Source),
        object => at(Level::Object),
    }
}

pub fn gap(scene: Scene, gap: &Gap) -> Value {
    context! {
        verdict => scene.view.verdict.name,
        kind => gap.kind(),
        location => gap.location(),
        function => brief(gap.function, 100),
        label => brief(&gap.text, 100),
        standing => gap.standing.name(),
        lack => &gap.lack,
        obstacle => gap.obstacle.as_ref().map(|obstacle| obstacle.name),
        action => gap.obstacle.as_ref().map(|obstacle| &obstacle.action),
        href => scene.to_gap(gap),
    }
}
