//! The figures that the index and the statement about the archive sign.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{Criterion, FORMAT_VERSION, Metrics, Overall, Subject, UntracedReason};

use super::{Contents, GateResult, Provenance, Resource, Verdict, layout, only_shipped};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub format_version: u32,
    /// All of the suite ran, no test failed, and every gate is met.
    pub met: bool,
    /// What the suite has and this evidence does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    /// Of some verdict's mutants, only those of a patch were run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_patch_mutants: bool,
    pub overall: Overall,
    pub metrics: Metrics,
    pub verdicts: Vec<VerdictTotals>,
    /// Formats 1 and 2 have none, and no `gates` or `modules`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateResult>,
    /// The module of each verdict that measures one alone, or that has a source verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<ModuleTotals>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModuleTotals {
    #[serde(flatten)]
    pub module: Resource,
    pub verdict: String,
    /// The verdict that measures its source.
    pub source_verdict: Option<String>,
    /// How many pieces of its code the source verdict does not measure.
    pub only_shipped: usize,
    /// Of how many of its source files nothing shows that they are what was compiled.
    pub unverified_sources: usize,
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
        let (total, provenance) = (contents.total(), contents.provenance().cloned());
        let (gates, modules) = match provenance {
            Some(_) => (GateResult::all_in(contents), modules(contents)),
            None => Default::default(),
        };
        let only_patch_mutants = contents.verdicts.iter().any(|verdict| verdict.report.ran_patch_mutants());
        Self {
            only_patch_mutants,
            format_version: contents.record.as_ref().map_or(FORMAT_VERSION, |record| record.format_version),
            met: contents.is_met() && contents.part_note().is_none() && !only_patch_mutants,
            lacks: contents.record.as_ref().map(|record| record.lacks.clone()).unwrap_or_default(),
            overall: total.overall,
            metrics: total.metrics,
            verdicts: contents.verdicts.iter().map(of_verdict).collect(),
            provenance,
            gates,
            modules,
        }
    }
}

fn modules(contents: &Contents) -> Vec<ModuleTotals> {
    let mut modules = Vec::new();
    for Verdict { name, report, .. } in &contents.verdicts {
        let paths = (0..).map(|index| layout::path(name, &layout::binary_names(index).0));
        let held: Vec<_> = paths.map_while(|path| contents.files.get_key_value(&path)).collect();
        let source_verdict = report.source_to_object.as_ref().map(|trace| trace.source_verdict.clone());
        if held.len() > 1 && source_verdict.is_none() {
            continue;
        }
        let only_shipped = contents.source_of(report).map_or(0, |source| only_shipped(report, source).len());
        modules.extend(held.into_iter().map(|(path, bytes)| ModuleTotals {
            module: Resource::from(&Subject::of(path, bytes)),
            verdict: name.clone(),
            source_verdict: source_verdict.clone(),
            only_shipped,
            unverified_sources: report.files.iter().filter(|file| !file.link.is_verified()).count(),
        }));
    }
    modules
}
