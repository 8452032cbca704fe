//! The figures, and why a report may lack one.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Gate, McdcReport, Metric, Metrics};

/// What every output says in place of a figure that there is not.
pub const NOT_MEASURED: &str = "not measured";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    Line,
    Branch,
    Condition,
    Mcdc,
    Statement,
    Function,
    Call,
    Mutants,
}

impl Figure {
    pub const ALL: [Self; 8] = [
        Self::Line,
        Self::Branch,
        Self::Condition,
        Self::Mcdc,
        Self::Statement,
        Self::Function,
        Self::Call,
        Self::Mutants,
    ];
    /// All but the mutants, which are only run on request.
    pub const OF_COVERAGE: &[Self] = Self::ALL.split_last().expect("there are figures").1;
    /// The four that every table has room for.
    pub const MAIN: [Self; 4] = [Self::Line, Self::Branch, Self::Condition, Self::Mcdc];

    /// Those that outputs list for these reports. The first analysis had no statements, functions or calls.
    pub fn listed_for<'a>(reports: impl IntoIterator<Item = &'a McdcReport>) -> &'static [Self] {
        let of_report = |report: &McdcReport| match report {
            McdcReport { mutants: Some(_), .. } => &Self::ALL[..],
            McdcReport { analysis: 2.., .. } => Self::OF_COVERAGE,
            _ => &Self::MAIN,
        };
        reports.into_iter().map(of_report).max_by_key(|listed| listed.len()).unwrap_or(&Self::MAIN)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Branch => "branch",
            Self::Condition => "condition",
            Self::Mcdc => "MC/DC",
            Self::Statement => "statement",
            Self::Function => "function",
            Self::Call => "call",
            Self::Mutants => "mutants",
        }
    }

    /// Whether it is about which way decisions went. The others are about what was reached.
    pub fn is_of_decisions(self) -> bool {
        matches!(self, Self::Branch | Self::Condition | Self::Mcdc)
    }
}

/// Why a figure does not speak for all of the code in scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmeasured {
    CountsOnly,
    Optimised,
    NativeCalls,
    FirstAnalysis,
    NotAsked,
}

impl Unmeasured {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::CountsOnly => "the harness gave branch counts only",
            Self::Optimised => "code in scope is optimised, and an optimiser moves instructions between lines",
            Self::NativeCalls => "native code has no probes on its calls",
            Self::FirstAnalysis => "witness 1.0 did not count these",
            Self::NotAsked => "the mutants were not run",
        }
    }
}

impl McdcReport {
    /// A gate on such a figure fails. Where only some code is optimised, the figure still has a total, of the rest.
    pub fn why_unmeasured(&self, figure: Figure) -> Option<Unmeasured> {
        if figure == Figure::Mutants {
            self.mutants.is_none().then_some(Unmeasured::NotAsked)
        } else if self.setting.counts_only {
            Some(Unmeasured::CountsOnly)
        } else if figure.is_of_decisions() {
            None
        } else if self.account.optimised_functions > 0 {
            Some(Unmeasured::Optimised)
        } else if self.analysis == 1 && figure != Figure::Line {
            Some(Unmeasured::FirstAnalysis)
        } else if figure == Figure::Call && self.setting.trace_bytes == 0 {
            Some(Unmeasured::NativeCalls)
        } else {
            None
        }
    }

    /// The figure to show. `None` reads "not measured".
    pub fn figure(&self, figure: Figure) -> Option<Metric> {
        self.figures()[figure]
    }

    pub fn figures(&self) -> Figures {
        self.figures_of(&self.metrics)
    }

    /// The figures to show for a part of the report, such as a file.
    pub fn figures_of(&self, metrics: &Metrics) -> Figures {
        Figures::from_fn(|figure| match self.why_unmeasured(figure) {
            Some(Unmeasured::CountsOnly) => None,
            Some(_) if metrics[figure].total == 0 => None,
            _ => Some(metrics[figure]),
        })
    }
}

/// Metrics as they are shown: `None` for each that was not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures([Option<Metric>; Figure::ALL.len()]);

impl Figures {
    pub fn from_fn(metric: impl Fn(Figure) -> Option<Metric>) -> Self {
        Self(Figure::ALL.map(metric))
    }

    pub fn not_measured(&self) -> Vec<Figure> {
        Figure::OF_COVERAGE.iter().copied().filter(|&figure| self[figure].is_none()).collect()
    }

    /// `66.6%`, `n/a` where there is nothing to cover, or `not measured`.
    pub fn percent_text(&self, figure: Figure) -> String {
        self[figure].map_or(NOT_MEASURED.to_owned(), |metric| metric.percent_text())
    }

    /// ` 66.6% 2/3`, for a column of a text table.
    pub fn cell(&self, figure: Figure) -> String {
        match self[figure] {
            Some(metric) => format!("{:>6} {}/{}", metric.percent_text(), metric.covered, metric.total),
            None => NOT_MEASURED.to_owned(),
        }
    }
}

impl Index<Figure> for Figures {
    type Output = Option<Metric>;

    fn index(&self, figure: Figure) -> &Option<Metric> {
        &self.0[figure as usize]
    }
}

impl Gate {
    /// The least percentage that it accepts.
    pub fn least(&self, figure: Figure) -> Option<f64> {
        match figure {
            Figure::Line => self.line,
            Figure::Branch => self.branch,
            Figure::Condition => self.condition,
            Figure::Mcdc => self.mcdc,
            Figure::Statement => self.statement,
            Figure::Function => self.function,
            Figure::Call => self.call,
            Figure::Mutants => self.mutants,
        }
    }
}

impl Index<Figure> for Metrics {
    type Output = Metric;

    fn index(&self, figure: Figure) -> &Metric {
        match figure {
            Figure::Line => &self.line,
            Figure::Branch => &self.branch,
            Figure::Condition => &self.condition,
            Figure::Mcdc => &self.mcdc,
            Figure::Statement => &self.statement,
            Figure::Function => &self.function,
            Figure::Call => &self.call,
            Figure::Mutants => &self.mutants,
        }
    }
}

impl IndexMut<Figure> for Metrics {
    fn index_mut(&mut self, figure: Figure) -> &mut Metric {
        match figure {
            Figure::Line => &mut self.line,
            Figure::Branch => &mut self.branch,
            Figure::Condition => &mut self.condition,
            Figure::Mcdc => &mut self.mcdc,
            Figure::Statement => &mut self.statement,
            Figure::Function => &mut self.function,
            Figure::Call => &mut self.call,
            Figure::Mutants => &mut self.mutants,
        }
    }
}
