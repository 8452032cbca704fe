//! The figures that the index and the keyless statement sign.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{Criterion, FORMAT_VERSION, Metrics, Overall, UntracedReason};

use super::{Contents, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub format_version: u32,
    /// All of the suite ran, no test failed, and every gate is met.
    pub met: bool,
    /// What the suite has and this evidence does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    pub overall: Overall,
    pub metrics: Metrics,
    pub verdicts: Vec<VerdictTotals>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictTotals {
    pub name: String,
    pub criterion: Criterion,
    pub overall: Overall,
    pub metrics: Metrics,
    /// Source decisions that are measured only as the compiler changed them.
    pub reshaped: usize,
    pub tests: usize,
    pub tests_failed: usize,
    /// Null where there is no gate.
    pub gate_met: Option<bool>,
}

impl Totals {
    pub fn of(contents: &Contents) -> Self {
        let of_verdict = |verdict: &Verdict| VerdictTotals {
            name: verdict.name.clone(),
            criterion: verdict.report.criterion,
            overall: verdict.report.overall,
            metrics: verdict.report.metrics,
            reshaped: verdict.report.count_untraced(UntracedReason::Reshaped),
            tests: verdict.report.tests.len(),
            tests_failed: verdict.failed_tests(),
            gate_met: verdict.gate.as_ref().map(Vec::is_empty),
        };
        let total = contents.total();
        Self {
            format_version: contents.record.as_ref().map_or(FORMAT_VERSION, |record| record.format_version),
            met: contents.is_met() && contents.part_note().is_none(),
            lacks: contents.record.as_ref().map(|record| record.lacks.clone()).unwrap_or_default(),
            overall: total.overall,
            metrics: total.metrics,
            verdicts: contents.verdicts.iter().map(of_verdict).collect(),
        }
    }
}
