//! A verdict arranged by file, and the links between its parts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use minijinja::{Value, context};
use witness_core::model::{DecisionReport, FileReport, MatchReport, McdcReport, TestResult};
use witness_core::trace::Matrix;

use super::gaps::{Gap, Order, Subject, gaps};
use super::links::{LINES_PER_PAGE, Links, List, Page, ROWS_PER_PAGE, Sheet, Topic, requirement_anchor};
use super::listing::Listing;
use super::marks;
use super::obstacle::Obstacles;
use super::results::Verdict;

pub struct View<'a> {
    pub verdict: &'a Verdict<'a>,
    pub report: &'a McdcReport,
    pub files: Vec<FileView<'a>>,
    pub obstacles: Obstacles<'a>,
    /// What is neither covered nor justified, in the order of the source.
    pub open: Vec<Gap<'a>>,
    /// By test, the requirements that it counts toward, as the matrix has them.
    requirements: Vec<&'a [String]>,
    has_matrix: bool,
    by_path: BTreeMap<&'a str, usize>,
}

pub struct FileView<'a> {
    pub report: &'a FileReport,
    pub decisions: Vec<&'a DecisionReport>,
    /// Each with its id.
    pub matches: Vec<(usize, &'a MatchReport)>,
    whole: &'a McdcReport,
    source: Option<&'a [u8]>,
    listing: OnceLock<Option<Listing<'a>>>,
}

impl<'a> FileView<'a> {
    /// `None` if the text that was measured is not at hand.
    pub fn listing(&self) -> Option<&Listing<'a>> {
        let listing = || {
            let conditions = self.decisions.iter().flat_map(|decision| marks::of_decision(self.whole, decision));
            let arms = self.matches.iter().flat_map(|&(id, found)| marks::of_match(self.whole, id, found));
            Listing::new(
                self.whole,
                self.report,
                self.source?,
                conditions.chain(arms).chain(marks::of_items(self.report)),
            )
        };
        self.listing.get_or_init(listing).as_ref()
    }

    pub fn parts(&self) -> usize {
        self.listing().map_or(1, |listing| (listing.lines() as usize).div_ceil(LINES_PER_PAGE).max(1))
    }
}

impl<'a> View<'a> {
    pub fn new(verdict: &'a Verdict<'a>, matrix: Option<&'a Matrix>) -> Self {
        let report = verdict.report;
        let file = |file: &'a FileReport| FileView {
            report: file,
            decisions: Vec::new(),
            matches: Vec::new(),
            whole: report,
            source: verdict.sources.get(file.source_file.as_str()).copied(),
            listing: OnceLock::new(),
        };
        let mut files: Vec<_> = report.files.iter().map(file).collect();
        let by_path: BTreeMap<&str, usize> = report.files.iter().map(|file| &*file.source_file).zip(0..).collect();
        for decision in &report.decisions {
            if let Some(&index) = decision.source_file.as_deref().and_then(|path| by_path.get(path)) {
                files[index].decisions.push(decision);
            }
        }
        for (id, found) in report.matches.iter().enumerate() {
            if let Some(&index) = by_path.get(found.source_file.as_str()) {
                files[index].matches.push((id, found));
            }
        }
        let mut requirements: Vec<_> = report.tests.iter().map(|test| test.verifies.as_slice()).collect();
        for test in matrix.iter().flat_map(|matrix| &matrix.tests).filter(|test| test.verdict == verdict.name) {
            requirements.get_mut(test.id as usize).into_iter().for_each(|own| *own = &test.requirements);
        }
        let obstacles = Obstacles::of(report);
        let open = gaps(&obstacles).into_iter().filter(|gap| gap.standing.is_open()).collect();
        Self { verdict, report, files, obstacles, open, requirements, has_matrix: matrix.is_some(), by_path }
    }

    /// The requirements that `tests` count toward.
    pub fn requirements<'t>(&self, tests: impl IntoIterator<Item = &'t u32>) -> BTreeSet<&'a String> {
        tests.into_iter().filter_map(|&id| self.requirements.get(id as usize).copied()).flatten().collect()
    }

    /// The gaps that a test can close, easiest first, or else the others.
    pub fn ranked(&self, by_test: bool) -> Vec<&Gap<'a>> {
        let mut chosen: Vec<_> = self.open.iter().filter(|gap| gap.obstacle.is_none() == by_test).collect();
        chosen.sort_by_key(|gap| by_test.then_some(gap.effort));
        chosen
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

    pub fn to_gap(self, gap: &Gap) -> Value {
        match gap.subject {
            Subject::Panel(sheet, index) => self.to(Topic::Panel(sheet, index)),
            _ => self.to_line(gap.file, gap.line).unwrap_or_else(|| self.to(Topic::Overview)),
        }
    }

    /// A link to the first gap that has a panel and comes `after` a place in the list. Each panel links to the next.
    pub fn to_next_panel(self, after: Option<Order>) -> Option<Value> {
        let later = &self.view.open[self.view.open.partition_point(|gap| Some(gap.order()) <= after)..];
        later.iter().find(|gap| matches!(gap.subject, Subject::Panel(..))).map(|gap| self.to_gap(gap))
    }

    pub fn panel_address(self) -> impl Fn(Sheet, usize) -> String {
        move |sheet, index| self.address(Topic::Panel(sheet, index))
    }

    pub fn test_link(self, id: usize) -> Option<Value> {
        let test = self.view.report.tests.get(id)?;
        let page = self.page(Topic::List { list: List::Tests, part: id / ROWS_PER_PAGE });
        let href = self.links.at(page, &format!("t{id}"));
        Some(context! { name => &test.name, href, failed => test.result == TestResult::Failed })
    }

    pub fn requirement_link(self, id: &str) -> Value {
        context! { id, href => self.view.has_matrix.then(|| self.links.at(Page::Matrix, &requirement_anchor(id))) }
    }

    /// Links to each of the `parts` of something long, which hold `size` items each.
    pub fn pager(self, current: usize, parts: usize, size: usize, topic: impl Fn(usize) -> Topic) -> Option<Value> {
        let link = |part| context! { first => part * size + 1, href => self.to(topic(part)) };
        (parts > 1).then(|| context! { current, parts => (0..parts).map(link).collect::<Value>() })
    }
}
