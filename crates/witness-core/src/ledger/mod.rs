//! The one list of what there is to cover, and how each part of it stands.
//!
//! Figures, gates, justifications and every output read this list, so no two of them can disagree. It is derived from
//! a report of any format, and is never stored.

mod derive;
mod gaps;
mod keys;
mod obligation;
pub(crate) mod older;
mod order;
mod total;
mod words;

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

pub use obligation::*;
pub use order::{Effort, first_gaps};
pub use total::Total;

use crate::model::{Cause, Figure, Level, McdcReport, Metric, Metrics, Mutation};

pub struct Ledger<'a> {
    pub report: &'a McdcReport,
    /// In the order of their subjects. A report only counts the statements, functions and calls that were reached, so
    /// those have no entry.
    obligations: Vec<Obligation<'a>>,
    /// By the last part of a function's name, the indices of its conditions, arms and jump tables.
    by_function: OnceLock<HashMap<String, Vec<usize>>>,
    /// The names of the report's tests, a line each.
    test_names: OnceLock<String>,
}

impl<'a> Ledger<'a> {
    pub fn of(report: &'a McdcReport) -> Self {
        Self {
            report,
            obligations: derive::obligations(report),
            by_function: OnceLock::new(),
            test_names: OnceLock::new(),
        }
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

    /// The mutants of one condition.
    pub fn mutants(&self, decision: usize, index: usize) -> &[Obligation<'a>] {
        let first = |index: usize| Subject::Mutant { decision, index, change: Mutation::True };
        self.between(first(index), first(index + 1))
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

    /// Every branch of a shipped module, in order.
    pub fn shipped_branches(&self) -> &[Obligation<'a>] {
        self.between(Subject::ShippedBranch { index: 0 }, Subject::ShippedBranch { index: usize::MAX })
    }

    /// One for each region that is configured out, in order. None before format 3.
    pub fn regions(&self) -> &[Obligation<'a>] {
        self.between(Subject::ConfiguredOut { index: 0 }, Subject::ConfiguredOut { index: usize::MAX })
    }

    /// The regions that have no justification. Where witness cannot tell whether conditional compilation left code
    /// out, each line of that stands for one.
    pub fn open_regions(&self) -> Vec<&Obligation<'a>> {
        let open = || self.obligations.iter().filter(|own| own.status.is_open());
        let mut in_doubt = BTreeMap::new();
        for own in open().filter(|own| own.fact.cause() == Some(Cause::Conditional)) {
            in_doubt.entry((own.place.file, own.place.line)).or_insert(own);
        }
        open()
            .filter(|own| matches!(own.subject, Subject::ConfiguredOut { .. }))
            .chain(in_doubt.into_values())
            .collect()
    }

    /// The conditions, arms, jump tables and untraced decisions of every function whose name ends as `function` does.
    pub(crate) fn choices_near(&self, function: &str) -> impl Iterator<Item = &Obligation<'a>> {
        let by_function = self.by_function.get_or_init(|| {
            let mut by_function: HashMap<String, Vec<usize>> = HashMap::new();
            for (index, obligation) in self.obligations.iter().enumerate() {
                if obligation.subject.is_choice() {
                    by_function.entry(last_part(obligation.place.function).to_owned()).or_default().push(index);
                }
            }
            by_function
        });
        by_function.get(last_part(function)).into_iter().flatten().map(|&index| &self.obligations[index])
    }

    /// The copy that it belongs to, in a report whose copies are apart. No other lists just one.
    pub fn copy_of(&self, obligation: &Obligation) -> Option<&'a str> {
        let report = self.report;
        match obligation.subject {
            Subject::Condition { decision, .. } | Subject::Outcomes { decision } => {
                if let [name] = &report.decisions[decision].instantiations[..] { Some(name) } else { None }
            }
            Subject::Arm { of, .. } => {
                if let [(name, _)] = &report.matches[of].copies[..] {
                    Some(name)
                } else {
                    None
                }
            }
            Subject::InFile { file, part: FilePart::Item(index, _) } => {
                report.files[file].items_missed[index].copy.as_deref()
            }
            _ => None,
        }
    }

    /// The first test that is known to have reached it.
    pub fn first_test(&self, obligation: &Obligation) -> Option<u32> {
        let report = self.report;
        match obligation.subject {
            Subject::Arm { of, index } => report.matches[of].obligations().nth(index)?.tests.first().copied(),
            Subject::Condition { decision, index } => {
                let rows = &report.decisions[decision].truth_table;
                let evaluating = rows.iter().filter(|row| row.evaluated.contains_key(&(index as u32)));
                evaluating.filter_map(|row| row.tests.first().copied()).min()
            }
            Subject::Mutant { .. } => {
                if let Fact::Caught(test) = obligation.fact {
                    Some(test)
                } else {
                    None
                }
            }
            Subject::JumpTable { switch } => {
                report.switches[switch].targets.iter().filter_map(|target| target.tests.first().copied()).min()
            }
            Subject::InFile { file, part: FilePart::Line(line) } => {
                let reached = &report.files[file].first_reached;
                Some(reached[reached.binary_search_by_key(&line, |&[line, _]| line).ok()?][1])
            }
            _ => None,
        }
    }

    /// The tests that are known to have run the function that `place` lies in.
    pub fn tests_in_function(&self, place: Location) -> impl Iterator<Item = u32> {
        let is_inside = move |own: &&Obligation| (own.place.file, own.place.function) == (place.file, place.function);
        self.choices_near(place.function).filter(is_inside).filter_map(|own| self.first_test(own))
    }

    pub fn is_in_a_test_name(&self, text: &str) -> bool {
        let names =
            self.test_names.get_or_init(|| self.report.tests.iter().flat_map(|test| [&test.name, "\n"]).collect());
        memchr::memmem::find(names.as_bytes(), text.as_bytes()).is_some()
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

/// Of a function's name.
pub(crate) fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// What some conditions and arms add to the MC/DC figure.
pub fn mcdc<'l, 'a: 'l>(obligations: impl IntoIterator<Item = &'l Obligation<'a>>) -> Metric {
    obligations.into_iter().map(|obligation| obligation.count(Figure::Mcdc)).sum()
}
