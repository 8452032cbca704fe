//! Percentages, bars and rows of gaps, as several pages show them.

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::ledger::{Ledger, Obligation, Subject, Total, mcdc};
use witness_core::model::{Figure, Figures, Level};
use witness_core::trace::Matrix;

use super::gaps::action;
use super::view::Scene;
use super::words::brief;
use crate::render::standing::{Standing, Tally};

/// A card or a cell for each of the `listed` figures.
pub fn metrics(listed: &[Figure], figures: Figures) -> Value {
    let one = |&figure: &Figure| {
        let metric = figures[figure];
        context! {
            name => figure.name(),
            percent => metric.and_then(|metric| metric.percent()).unwrap_or(-1.0),
            text => figures.percent_text(figure),
            measured => metric.is_some(),
            ..Serde(metric.unwrap_or_default())
        }
    };
    listed.iter().map(one).collect()
}

/// Each standing's class and count.
pub fn segments(tally: Tally) -> Vec<(&'static str, usize)> {
    tally.counted().map(|(standing, count)| (standing.class(), count)).collect()
}

pub fn bar(tally: Tally) -> Value {
    context! { segments => Serde(segments(tally)), total => tally.count(|_| true), open => tally.count(Standing::is_open) }
}

/// Conditions and arms together.
pub fn whole_tally(ledger: &Ledger) -> Tally {
    Tally::of(ledger.obligations().iter().filter(|own| own.subject.figures().contains(&Figure::Mcdc)))
}

/// How the conditions and the arms that are in `total` stand, and at which level.
pub fn obligations(scenes: &[Scene], total: &Total) -> Value {
    let (mut conditions, mut arms, mut matches) = (Vec::new(), Vec::new(), 0);
    for view in scenes.iter().map(|scene| scene.view) {
        for own in view.ledger.obligations().iter().filter(|own| total.counts(view.verdict.name, own)) {
            match own.subject {
                Subject::Condition { .. } => conditions.push(own),
                Subject::Arm { index, .. } => {
                    arms.push(own);
                    matches += usize::from(index == 0);
                }
                _ => {}
            }
        }
    }
    let at = |level| Serde(mcdc(conditions.iter().chain(&arms).copied().filter(|own| own.level == level)));
    context! {
        measured => total.figures[Figure::Mcdc].is_some(),
        conditions => bar(Tally::of(conditions.iter().copied())),
        arms => bar(Tally::of(arms.iter().copied())),
        decisions => total.overall.decisions_total,
        full => total.overall.decisions_full_mcdc,
        matches,
        source => at(Level::Source),
        object => at(Level::Object),
    }
}

pub fn gap(scene: Scene, gap: &Obligation) -> Value {
    context! {
        verdict => scene.view.verdict.name,
        kind => gap.subject.kind(),
        location => gap.place.to_string(),
        function => brief(gap.place.function, 100),
        label => brief(if gap.text.is_empty() { gap.subject.kind() } else { &gap.text }, 100),
        standing => Standing::of(gap).name(),
        lack => match gap.subject.mutation() {
            Some(change) => format!("as {} {}", change.name(), gap.lack()),
            None => gap.lack(),
        },
        needs => gap.remedy().filter(|_| gap.obstacle().is_none()),
        caution => gap.caution(),
        obstacle => gap.obstacle(),
        action => action(gap),
        href => scene.to_gap(gap),
    }
}

/// How many requirements stand how.
pub fn requirements(matrix: &Matrix) -> Value {
    context! { by_record => matrix.verified_by_record().count(), ..Serde(matrix.totals) }
}
