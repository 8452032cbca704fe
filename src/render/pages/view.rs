//! A verdict arranged by file, and the links between its parts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use minijinja::{Value, context};
use witness_core::ledger::{Ledger, Obligation};
use witness_core::model::{FileReport, McdcReport, TestResult};
use witness_core::trace::Matrix;

use super::gaps::panel_of;
use super::links::{LINES_PER_PAGE, Links, List, Page, Part, ROWS_PER_PAGE, Sheet, Topic, requirement_anchor};
use super::listing::Listing;
use super::marks;
use super::paging::Paging;
use super::results::Verdict;

pub struct View<'a> {
    pub verdict: &'a Verdict<'a>,
    pub report: &'a McdcReport,
    pub files: Vec<FileView<'a>>,
    pub ledger: Arc<Ledger<'a>>,
    /// What is neither covered nor justified, in the order of the source.
    pub open: Vec<Obligation<'a>>,
    /// By test, the requirements that it counts toward, as the matrix has them.
    requirements: Vec<&'a [String]>,
    /// `None` if there is no matrix.
    paging: Option<Arc<Paging<'a>>>,
    by_path: BTreeMap<&'a str, usize>,
}

pub struct FileView<'a> {
    pub report: &'a FileReport,
    /// The ids of its decisions.
    pub decisions: Vec<usize>,
    /// The ids of its matches.
    pub matches: Vec<usize>,
    index: usize,
    ledger: Arc<Ledger<'a>>,
    source: Option<&'a [u8]>,
    listing: OnceLock<Option<Listing<'a>>>,
}

impl<'a> FileView<'a> {
    /// `None` if the text that was measured is not at hand.
    pub fn listing(&self) -> Option<&Listing<'a>> {
        let listing = || {
            let conditions = self.decisions.iter().flat_map(|&id| marks::of_decision(&self.ledger, id));
            let arms = self.matches.iter().flat_map(|&id| marks::of_match(&self.ledger, id));
            let marks = conditions.chain(arms).chain(marks::of_items(&self.ledger, self.index));
            Listing::new(self.ledger.report, self.report, self.source?, marks)
        };
        self.listing.get_or_init(listing).as_ref()
    }

    pub fn conditions_and_arms(&self) -> impl Iterator<Item = &Obligation<'a>> {
        let conditions = self.decisions.iter().flat_map(|&id| self.ledger.conditions(id));
        conditions.chain(self.matches.iter().flat_map(|&id| self.ledger.arms(id)))
    }

    pub fn parts(&self) -> usize {
        self.listing().map_or(1, |listing| (listing.lines() as usize).div_ceil(LINES_PER_PAGE).max(1))
    }
}

impl<'a> View<'a> {
    pub fn new(verdict: &'a Verdict<'a>, matrix: Option<&'a Matrix>, paging: Option<Arc<Paging<'a>>>) -> Self {
        let report = verdict.report;
        let ledger = Arc::new(Ledger::of(report));
        let file = |(index, file): (usize, &'a FileReport)| FileView {
            report: file,
            decisions: Vec::new(),
            matches: Vec::new(),
            index,
            ledger: Arc::clone(&ledger),
            source: verdict.sources.get(file.source_file.as_str()).copied(),
            listing: OnceLock::new(),
        };
        let mut files: Vec<_> = report.files.iter().enumerate().map(file).collect();
        let by_path: BTreeMap<&str, usize> = report.files.iter().map(|file| &*file.source_file).zip(0..).collect();
        for (id, decision) in report.decisions.iter().enumerate() {
            if let Some(&index) = decision.source_file.as_deref().and_then(|path| by_path.get(path)) {
                files[index].decisions.push(id);
            }
        }
        for (id, found) in report.matches.iter().enumerate() {
            if let Some(&index) = by_path.get(found.source_file.as_str()) {
                files[index].matches.push(id);
            }
        }
        let mut requirements: Vec<_> = report.tests.iter().map(|test| test.verifies.as_slice()).collect();
        for test in matrix.iter().flat_map(|matrix| &matrix.tests).filter(|test| test.verdict == verdict.name) {
            requirements.get_mut(test.id as usize).into_iter().for_each(|own| *own = &test.requirements);
        }
        let open = ledger.open_gaps().into_iter().cloned().collect();
        Self { verdict, report, files, ledger, open, requirements, paging, by_path }
    }

    /// The requirements that `tests` count toward.
    pub fn requirements<'t>(&self, tests: impl IntoIterator<Item = &'t u32>) -> BTreeSet<&'a String> {
        tests.into_iter().filter_map(|&id| self.requirements.get(id as usize).copied()).flatten().collect()
    }
}

/// One verdict, as seen from one page.
#[derive(Clone, Copy)]
pub struct Scene<'s, 'a> {
    pub view: &'s View<'a>,
    pub links: &'s Links,
}

impl<'s, 'a> Scene<'s, 'a> {
    pub fn file(self, path: Option<&str>) -> Option<(usize, &'s FileView<'a>)> {
        self.view.by_path.get(path?).map(|&index| (index, &self.view.files[index]))
    }

    fn page(self, topic: Topic) -> Page<'a> {
        Page::Of(self.view.verdict.name, topic)
    }

    pub fn address(self, topic: Topic) -> String {
        self.links.address(self.page(topic))
    }

    pub fn to(self, topic: Topic) -> Value {
        self.links.to(self.page(topic))
    }

    /// A link to a line of source, if its file is in the report.
    pub fn to_line(self, path: Option<&str>, line: Option<u32>) -> Option<Value> {
        let ((file, view), line) = self.file(path).zip(line)?;
        let part = ((line as usize).saturating_sub(1) / LINES_PER_PAGE).min(view.parts() - 1);
        let page = self.page(Topic::Source { file, part });
        let is_shown = view.listing().is_some_and(|listing| listing.has_line(line));
        Some(if is_shown { self.links.at(page, &format!("L{line}")) } else { self.links.to(page) })
    }

    pub fn to_gap(self, gap: &Obligation) -> Value {
        match panel_of(gap.subject) {
            Some((sheet, index)) => self.to(Topic::Panel(sheet, index)),
            None => self.to_line(gap.place.file, gap.place.line).unwrap_or_else(|| self.to(Topic::Overview)),
        }
    }

    /// A link to the first gap that has a panel and comes `after` an obligation. Each panel links to the next.
    pub fn to_next_panel(self, after: Option<&Obligation>) -> Option<Value> {
        let (open, after) = (&self.view.open, after.map(Obligation::order));
        let later = &open[open.partition_point(|gap| Some(gap.order()) <= after)..];
        later.iter().find(|gap| panel_of(gap.subject).is_some()).map(|gap| self.to_gap(gap))
    }

    pub fn panel_address(self) -> impl Fn(Sheet, usize) -> String {
        move |sheet, index| self.address(Topic::Panel(sheet, index))
    }

    pub fn test_link(self, id: usize) -> Option<Value> {
        let test = self.view.report.tests.get(id)?;
        let page = self.page(Topic::List { list: List::Tests, part: Part::Nth(id / ROWS_PER_PAGE) });
        let href = self.links.at(page, &format!("t{id}"));
        Some(context! { name => &test.name, href, failed => test.result == TestResult::Failed })
    }

    pub fn requirement_link(self, id: &str) -> Value {
        let page = self.view.paging.as_ref().map(|paging| Page::Matrix(paging.part_of(id)));
        context! { id, href => page.map(|page| self.links.at(page, &requirement_anchor(id))) }
    }

    /// Links to the other pages of a list that has `rows` rows.
    pub fn list_pager(self, list: List, current: Part, rows: usize) -> Option<Value> {
        self.links.pager(current, rows, ROWS_PER_PAGE, |part| self.page(Topic::List { list, part }))
    }

    /// Links to each of the `parts` of something long, which hold `size` items each.
    pub fn pager(self, current: usize, parts: usize, size: usize, topic: impl Fn(usize) -> Topic) -> Option<Value> {
        let link = |part| context! { first => part * size + 1, href => self.to(topic(part)) };
        (parts > 1).then(|| context! { current, parts => (0..parts).map(link).collect::<Value>() })
    }
}
