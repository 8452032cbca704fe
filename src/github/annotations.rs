//! Marks gaps on the lines that a pull request changed.

use super::links::Links;
use super::runner::{self, Level, MAX_ANNOTATIONS};
use crate::render::delta::{Change, Delta, ObligationKind};

struct Mark<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    title: &'static str,
    message: String,
    /// It is worth a mark only on a changed line.
    is_old: bool,
}

/// Conditions and arms are warnings, and code that never ran and mutants are notices, so neither crowds out the other.
pub fn annotate(delta: &Delta, links: &Links) {
    let gaps = delta.conditions.iter().filter(|gap| gap.is_open()).map(|gap| Mark {
        file: gap.source_file.as_deref(),
        line: gap.source_line,
        title: match (gap.kind, gap.change) {
            (ObligationKind::Arm, _) => "Arm not taken",
            (_, Change::Lost) => "MC/DC proof lost",
            _ => "MC/DC gap",
        },
        message: gap.sentence(),
        is_old: matches!(gap.change, Change::Unproved | Change::Reanalysed) && !gap.in_patch,
    });
    publish(Level::Warning, gaps, links);
    let unreached = delta.unreached.iter().map(|item| Mark {
        file: Some(&item.source_file),
        line: Some(item.source_line),
        title: "Not run",
        message: item.sentence(),
        is_old: delta.base.is_none(),
    });
    let mutants = delta.mutants.iter().map(|mutant| Mark {
        file: mutant.source_file.as_deref(),
        line: mutant.source_line,
        title: "Mutant not caught",
        message: mutant.shortfall.clone(),
        is_old: delta.base.is_none(),
    });
    publish(Level::Notice, unreached.chain(mutants), links);
}

/// Those on changed lines come first, then lost and new ones elsewhere, as when a test was deleted.
fn publish<'a>(level: Level, marks: impl Iterator<Item = Mark<'a>>, links: &Links) {
    let placed = |mark: Mark<'a>| {
        let (file, line) = mark.file.zip(mark.line)?;
        let is_elsewhere = !links.is_authored(file, line..=line);
        let place = links.in_head(file, line).filter(|_| !(is_elsewhere && mark.is_old))?;
        Some(((is_elsewhere, mark.is_old), place, mark))
    };
    let mut marks: Vec<_> = marks.filter_map(placed).collect();
    marks.sort_by_key(|(rank, ..)| *rank);
    for (_, (file, line), mark) in marks.iter().take(MAX_ANNOTATIONS) {
        runner::annotate(level, &[("file", file), ("line", &line.to_string()), ("title", mark.title)], &mark.message);
    }
}
