//! The one list of what there is to cover, and how each part of it stands.
//!
//! Figures, gates, justifications and every output read this list, so no two of them can disagree. It is derived from
//! a report of any format, and is never stored.

mod derive;
mod gaps;
mod obligation;
pub(crate) mod older;
mod total;
mod words;

use std::collections::BTreeMap;

pub use obligation::*;
pub use total::Total;

use crate::model::{Figure, Level, McdcReport, Metric, Metrics};

pub struct Ledger<'a> {
    pub report: &'a McdcReport,
    /// In the order of their subjects. A report only counts the statements, functions and calls that were reached, so
    /// those have no entry.
    obligations: Vec<Obligation<'a>>,
}

impl<'a> Ledger<'a> {
    pub fn of(report: &'a McdcReport) -> Self {
        Self { report, obligations: derive::obligations(report) }
    }

    pub fn obligations(&self) -> &[Obligation<'a>] {
        &self.obligations
    }

    pub fn get(&self, subject: Subject) -> Option<&Obligation<'a>> {
        let index = self.obligations.binary_search_by_key(&subject, |obligation| obligation.subject).ok()?;
        Some(&self.obligations[index])
    }

    /// The conditions of one decision, in order.
    pub fn conditions(&self, decision: usize) -> &[Obligation<'a>] {
        self.between(Subject::Condition { decision, index: 0 }, Subject::Condition { decision, index: usize::MAX })
    }

    /// The arms and alternatives of one `match` or `switch`, in order.
    pub fn arms(&self, of: usize) -> &[Obligation<'a>] {
        self.between(Subject::Arm { of, index: 0 }, Subject::Arm { of, index: usize::MAX })
    }

    /// Panics if the report has no such jump table.
    pub fn jump_table(&self, switch: usize) -> &Obligation<'a> {
        self.get(Subject::JumpTable { switch }).expect("every jump table is an obligation")
    }

    /// One for each of the report's untraced decisions, in order.
    pub fn untraced(&self) -> &[Obligation<'a>] {
        self.between(Subject::Untraced { index: 0 }, Subject::Untraced { index: usize::MAX })
    }

    /// The lines of one file, and then its items that were not reached.
    pub fn in_file(&self, file: usize) -> &[Obligation<'a>] {
        let start = |file: usize| Subject::InFile { file, part: FilePart::Line(0) };
        self.between(start(file), start(file + 1))
    }

    fn between(&self, first: Subject, end: Subject) -> &[Obligation<'a>] {
        let index = |subject: Subject| self.obligations.partition_point(|obligation| obligation.subject < subject);
        &self.obligations[index(first)..index(end)]
    }

    /// The figures of each file. Code without a position is under `None`.
    pub fn figures_by_file(&self) -> BTreeMap<Option<&'a str>, Metrics> {
        let mut by_file: BTreeMap<Option<&str>, Metrics> = BTreeMap::new();
        for file in &self.report.files {
            *by_file.entry(Some(&file.source_file)).or_default() += file.items_run.metrics();
        }
        for same_file in self.obligations.chunk_by(|a, b| a.place.file == b.place.file) {
            let metrics = by_file.entry(same_file[0].place.file).or_default();
            for obligation in same_file {
                for &figure in obligation.subject.figures() {
                    metrics[figure] += obligation.count(figure);
                }
            }
        }
        by_file
    }

    /// The part of the MC/DC figure that is at `level`.
    pub fn mcdc_at(&self, level: Level) -> Metric {
        mcdc(self.obligations.iter().filter(|obligation| obligation.level == level))
    }

    /// What keeps `figure` from 100%, apart from what is justified.
    pub fn open_in(&self, figure: Figure) -> impl Iterator<Item = &Obligation<'a>> {
        self.obligations.iter().filter(move |obligation| obligation.count(figure).open() > 0)
    }
}

/// What some conditions and arms add to the MC/DC figure.
pub fn mcdc<'l, 'a: 'l>(obligations: impl IntoIterator<Item = &'l Obligation<'a>>) -> Metric {
    obligations.into_iter().map(|obligation| obligation.count(Figure::Mcdc)).sum()
}
