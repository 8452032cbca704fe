//! The pages that a reviewer reads.

use std::collections::BTreeMap;

use anyhow::Result;
use witness_core::model;
pub use witness_verify::layout::{FRONT_PAGE, MATRIX_PAGE, PAGES as FOLDER};

use super::trace::Matrix;
use crate::internal::render::pages as current;
use crate::v1::convert::Up;
use crate::v1::model::{ConditionReport, DecisionReport, Gate, McdcReport, Metrics, Overall, Shortfall, Vector};

/// One verdict of a suite.
pub struct Verdict<'a> {
    pub name: &'a str,
    pub report: &'a McdcReport,
    /// By the report's `source_file`. Any may be absent.
    pub sources: BTreeMap<&'a str, &'a [u8]>,
    pub demands: Option<&'a Gate>,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

/// All that the pages show.
pub struct Results<'a> {
    pub verdicts: Vec<Verdict<'a>>,
    pub matrix: Option<&'a Matrix>,
    /// What the suite's own gate missed, such as unverified requirements. `None` if there is no such gate.
    pub gate: Option<Vec<Shortfall>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page<'a> {
    Dashboard,
    Matrix,
    /// A verdict's name, and one of its pages.
    Of(&'a str, Topic),
}

/// Files, parts and batches count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Overview,
    Source { file: usize, part: usize },
    List { list: List, part: usize },
    Decision { id: usize },
    Condition { id: usize, index: usize },
    Batch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Tests,
    Untraced,
    Switches,
    Guards,
    Justifications,
}

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
}

pub const ASSETS: [Asset; 3] = [asset(0), asset(1), asset(2)];

const fn asset(index: usize) -> Asset {
    let asset = &current::ASSETS[index];
    Asset { name: asset.name, media_type: asset.media_type, text: asset.text }
}

/// The path of a verdict's signed statement.
pub fn signed_file(verdict: &str) -> String {
    current::signed_file(verdict)
}

/// Every file of the static site, by its path from the folder that holds [`FRONT_PAGE`].
pub fn static_site(results: &Results) -> Result<BTreeMap<String, Vec<u8>>> {
    current::static_site(&Converted::of(results).results(results))
}

/// What today's results borrow.
struct Converted {
    verdicts: Vec<(model::McdcReport, Option<model::Gate>)>,
    matrix: Option<witness_core::trace::Matrix>,
}

impl Converted {
    fn of(results: &Results) -> Self {
        let verdicts = results.verdicts.iter().map(|verdict| (verdict.report.up(), verdict.demands.map(Up::up)));
        Self { verdicts: verdicts.collect(), matrix: results.matrix.map(Up::up) }
    }

    fn results<'a>(&'a self, results: &'a Results) -> current::Results<'a> {
        let verdicts = results.verdicts.iter().zip(&self.verdicts);
        let verdicts = verdicts.map(|(verdict, (report, demands))| verdict.with(report, demands.as_ref())).collect();
        current::Results { verdicts, matrix: self.matrix.as_ref(), gate: results.gate.clone() }
    }
}

impl Results<'_> {
    pub fn overall(&self) -> Overall {
        self.verdicts.iter().map(|verdict| verdict.report.overall).sum()
    }

    pub fn metrics(&self) -> Metrics {
        self.verdicts.iter().map(|verdict| verdict.report.metrics).sum()
    }
}

impl<'a> Verdict<'a> {
    fn with<'b>(&'b self, report: &'b model::McdcReport, demands: Option<&'b model::Gate>) -> current::Verdict<'b> {
        current::Verdict { name: self.name, report, sources: self.sources.clone(), demands, gate: self.gate.clone() }
    }

    fn ask<T>(&self, question: impl FnOnce(&current::Verdict) -> T) -> T {
        question(&self.with(&self.report.up(), self.demands.map(Up::up).as_ref()))
    }

    pub fn failed_tests(&self) -> usize {
        self.ask(|verdict| verdict.failed_tests())
    }

    pub fn gate_result(&self) -> Option<&'static str> {
        self.ask(|verdict| verdict.gate_result())
    }

    pub fn decision(&self, id: usize) -> Result<&'a DecisionReport> {
        self.ask(|verdict| verdict.decision(id).map(drop))?;
        Ok(&self.report.decisions[id])
    }

    /// The decision, if it has a condition `index`.
    pub fn decision_with(&self, id: usize, index: usize) -> Result<&'a DecisionReport> {
        self.ask(|verdict| verdict.decision_with(id, index).map(drop))?;
        Ok(&self.report.decisions[id])
    }
}

/// Renders pages for a server.
pub struct Site<'a> {
    pub results: &'a Results<'a>,
    shown: &'a Results<'a>,
    converted: Converted,
    revision: &'a str,
}

impl<'a> Site<'a> {
    pub fn served(results: &'a Results<'a>, revision: &'a str) -> Self {
        Self { results, shown: results, converted: Converted::of(results), revision }
    }

    fn ask<T>(&self, question: impl FnOnce(&current::Site) -> T) -> T {
        question(&current::Site::served(&self.converted.results(self.shown), self.revision))
    }

    pub fn verdict(&self, name: &str) -> Result<&'a Verdict<'a>> {
        self.ask(|site| site.verdict(name).map(drop))?;
        Ok(self.shown.verdicts.iter().find(|verdict| verdict.name == name).expect("the site has it"))
    }

    /// Fails if there is no such page.
    pub fn render(&self, page: Page) -> Result<String> {
        self.ask(|site| site.render(page.up()))
    }

    /// The server's page for a request that it cannot answer.
    pub fn error_page(title: &str, message: &str, revision: &str) -> Result<String> {
        current::Site::error_page(title, message, revision)
    }
}

impl<'a> Up for Page<'a> {
    type Current = current::Page<'a>;
    fn up(&self) -> Self::Current {
        let list_up = |list| match list {
            List::Tests => current::List::Tests,
            List::Untraced => current::List::Untraced,
            List::Switches => current::List::Switches,
            List::Guards => current::List::Guards,
            List::Justifications => current::List::Justifications,
        };
        let kind = current::SheetKind::Decision;
        let topic_up = |topic| match topic {
            Topic::Overview => current::Topic::Overview,
            Topic::Source { file, part } => current::Topic::Source { file, part },
            Topic::List { list, part } => current::Topic::List { list: list_up(list), part },
            Topic::Decision { id } => current::Topic::Sheet(kind.sheet(id)),
            Topic::Condition { id, index } => current::Topic::Panel(kind.sheet(id), index),
            Topic::Batch(batch) => current::Topic::Batch(kind, batch),
        };
        match *self {
            Self::Dashboard => current::Page::Dashboard,
            Self::Matrix => current::Page::Matrix,
            Self::Of(verdict, topic) => current::Page::Of(verdict, topic_up(topic)),
        }
    }
}

/// What would prove a condition.
pub struct Advice {
    rationale: String,
    /// The rows to add, each with its outcome.
    pub needed: Vec<(Vector, bool)>,
    pub paired_row: Option<u32>,
    /// Other rows that would do, each with the row that it pairs with.
    pub alternatives: Vec<(Vector, u32)>,
    pub test_stub: Option<String>,
    pub justification_stub: Option<String>,
}

impl Advice {
    pub fn new(report: &McdcReport, decision: &DecisionReport, condition: &ConditionReport) -> Self {
        let report = report.up();
        let advice = current::Advice::for_condition(&current::Obstacles::of(&report), &decision.up(), &condition.up());
        let rationale = advice.rationale();
        let current::Advice { needed, paired_row, alternatives, test_stub, justification_stub, .. } = advice;
        let [test_stub, justification_stub] = [test_stub, justification_stub].map(|stub| stub.map(|stub| stub.text));
        Self { rationale, needed, paired_row, alternatives, test_stub, justification_stub }
    }

    pub fn rationale(&self) -> String {
        self.rationale.clone()
    }
}
