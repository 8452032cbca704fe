//! The dashboard's chart of the figures over earlier commits.

use minijinja::{Value, context};
use witness_core::model::Figure;

use crate::render::trend::CommitFigures;

const MAX_POINTS: usize = 200;
const DRAWN: [Figure; 3] = [Figure::Line, Figure::Branch, Figure::Mcdc];
/// The plot's place in the picture of `trend.html`.
const LEFT: f64 = 50.0;
const WIDTH: f64 = 730.0;
const BOTTOM: f64 = 170.0;
const HEIGHT: f64 = 160.0;

/// `None` unless there are two points to join.
pub fn chart(points: &[CommitFigures]) -> Option<Value> {
    let points = &points[points.len().saturating_sub(MAX_POINTS)..];
    if points.len() < 2 {
        return None;
    }
    let series = |figure: Figure| {
        let (mut path, mut dots, mut pen) = (String::new(), Vec::new(), 'M');
        for (index, point) in points.iter().enumerate() {
            // The line breaks where there is no figure.
            let Some(percent) = point.metrics[figure].percent() else {
                pen = 'M';
                continue;
            };
            let x = format!("{:.1}", LEFT + WIDTH * index as f64 / (points.len() - 1) as f64);
            let y = format!("{:.1}", BOTTOM - HEIGHT * percent / 100.0);
            path += &format!("{pen}{x} {y}");
            pen = 'L';
            dots.push(context! { x, y, label => label(point), percent => point.metrics[figure].percent_text() });
        }
        context! { name => figure.name(), class => figure.name().replace('/', "").to_lowercase(), path, dots }
    };
    let row = |point: &CommitFigures| {
        let cells: Value = DRAWN.into_iter().map(|figure| point.metrics[figure].percent_text()).collect();
        context! { label => label(point), time => &point.measured_at, met => point.met, cells }
    };
    Some(
        context! { series => DRAWN.into_iter().map(series).collect::<Value>(), rows => points.iter().map(row).collect::<Value>() },
    )
}

fn label(point: &CommitFigures) -> String {
    let commit = point.commit.as_deref().map_or("no commit".to_owned(), |commit| format!("{commit:.7}"));
    if point.modified { format!("{commit} with changes") } else { commit }
}
