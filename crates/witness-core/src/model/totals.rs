//! The counters and the metrics.

use std::iter::Sum;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overall {
    pub decisions_total: u64,
    pub decisions_full_mcdc: u64,
    pub conditions_total: u64,
    pub conditions_proved: u64,
    pub conditions_gap: u64,
    pub conditions_dead: u64,
}

/// Totals that were read from a file must not overflow when they are added up.
const MAX_COUNT: u64 = u32::MAX as u64;

impl Overall {
    pub(super) fn is_countable(&self) -> bool {
        let conditions = [self.conditions_total, self.conditions_proved, self.conditions_gap, self.conditions_dead];
        conditions.into_iter().chain([self.decisions_total, self.decisions_full_mcdc]).all(|count| count <= MAX_COUNT)
    }
}

impl AddAssign for Overall {
    fn add_assign(&mut self, other: Self) {
        self.decisions_total += other.decisions_total;
        self.decisions_full_mcdc += other.decisions_full_mcdc;
        self.conditions_total += other.conditions_total;
        self.conditions_proved += other.conditions_proved;
        self.conditions_gap += other.conditions_gap;
        self.conditions_dead += other.conditions_dead;
    }
}

/// `justified` counts items that are not covered and have a justification.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    pub covered: u64,
    pub total: u64,
    pub justified: u64,
}

impl Metric {
    /// Rounded down to a tenth, so that only all of it reads 100. `None` when there is nothing to cover.
    pub fn percent(&self) -> Option<f64> {
        (self.covered.saturating_mul(1000)).checked_div(self.total).map(|tenths| tenths as f64 / 10.0)
    }

    /// `66.6%`, or `n/a`.
    pub fn percent_text(&self) -> String {
        self.percent().map_or("n/a".to_owned(), |percent| format!("{percent:.1}%"))
    }

    /// How many are neither covered nor justified.
    pub fn open(&self) -> u64 {
        self.total.saturating_sub(self.covered + self.justified)
    }

    /// Counts one more obligation.
    pub fn count(&mut self, covered: bool, justified: bool) {
        *self += Self { covered: covered.into(), total: 1, justified: (justified && !covered).into() };
    }
}

impl AddAssign for Metric {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
        self.justified += other.justified;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    pub line: Metric,
    /// Two for each decision, and one for each arm or switch target.
    pub branch: Metric,
    /// Two for each condition.
    pub condition: Metric,
    /// One for each condition, and one for each arm.
    pub mcdc: Metric,
    #[serde(default)]
    pub statement: Metric,
    #[serde(default)]
    pub function: Metric,
    #[serde(default)]
    pub call: Metric,
    /// One for each mutant. Absent unless they were run.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub mutants: Metric,
}

impl Metrics {
    pub(super) fn is_countable(&self) -> bool {
        let metrics = Figure::ALL.map(|figure| self[figure]);
        metrics.iter().all(|metric| metric.covered.max(metric.total).max(metric.justified) <= MAX_COUNT)
    }
}

impl AddAssign for Metrics {
    fn add_assign(&mut self, other: Self) {
        for figure in Figure::ALL {
            self[figure] += other[figure];
        }
    }
}

macro_rules! sum_by_adding {
    ($($total:ty),*) => {$(
        impl Sum for $total {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                let mut total = Self::default();
                for part in parts {
                    total += part;
                }
                total
            }
        }
    )*};
}
sum_by_adding!(Overall, Metric, Metrics);
