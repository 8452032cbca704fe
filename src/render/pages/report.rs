//! The report that is handed over: what the dashboard and each verdict's lists hold, with nothing left for another page.

use minijinja::{Value, context};
use witness_core::model::Figure;
use witness_core::text::scope_lines;

use super::links::{List, Part};
use super::results::Results;
use super::view::Scene;
use super::{lists, overview};

pub fn page(results: &Results, scenes: &[Scene]) -> Value {
    let verdict = |&scene: &Scene| {
        let report = scene.view.report;
        let list = |list: List| lists::contents(scene, list, Part::Whole);
        context! {
            excuses => list(List::Justifications),
            lists => [List::Account, List::Gaps, List::OtherGaps].map(list).to_vec(),
            scope => scope_lines(report),
            more_scope => 0,
            ..overview::summary(scene, Figure::listed_for([report]))
        }
    };
    context! { details => scenes.iter().map(verdict).collect::<Value>(), ..overview::dashboard(results, scenes) }
}
