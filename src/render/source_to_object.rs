//! `source-to-object.json`: a shipped verdict's trace, beside what its source verdict found.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::ledger::{Ledger, Status, mcdc};
use witness_core::model::*;
use witness_verify::{OnlyShipped, only_shipped};

pub const SOURCE_TO_OBJECT: &str = "source-to-object.json";
pub const SOURCE_TO_OBJECT_SCHEMA: &str = "https://pulseengine.eu/witness-source-to-object/v1";

/// It rests on debug positions, so it is a trace and no proof.
#[derive(Serialize, JsonSchema)]
pub struct SourceToObject<'a> {
    pub schema: &'static str,
    pub source_verdict: &'a str,
    pub totals: TraceTotals,
    pub branches: Vec<BranchRow<'a>>,
    pub decisions: Vec<DecisionRow<'a>>,
    pub only_shipped: Vec<OnlyShipped>,
}

#[derive(Serialize, JsonSchema)]
pub struct TraceTotals {
    pub branches: u64,
    pub explained: u64,
    /// With those that are justified.
    pub unexplained: u64,
    pub justified: u64,
    /// Rounded down. Null if the module has no branch.
    pub explained_percent: Option<f64>,
    pub classes: Vec<ClassTotals>,
    pub fates: BTreeMap<Fate, u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct ClassTotals {
    pub class: ObjectClass,
    pub branches: u64,
    pub both_ways: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct BranchRow<'a> {
    /// What a decision's `branches` cite.
    pub id: usize,
    #[serde(flatten)]
    pub branch: &'a ObjectBranch,
    /// Tests took it both ways, or to every target of a table.
    pub both_ways: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct DecisionRow<'a> {
    #[serde(flatten)]
    pub decision: &'a TracedDecision,
    /// Its conditions or arms in the source verdict. Null if that does not measure it.
    pub source_mcdc: Option<Metric>,
}

impl<'a> SourceToObject<'a> {
    /// `None` unless `shipped` has a source verdict. `report_of` finds a verdict by its name.
    pub fn of<'s>(shipped: &'a McdcReport, report_of: impl FnOnce(&str) -> Option<&'s McdcReport>) -> Option<Self> {
        let trace = shipped.source_to_object.as_ref()?;
        let source = report_of(&trace.source_verdict);
        let mut measured = source.map(measured).unwrap_or_default();
        let decision = |decision: &'a TracedDecision| {
            let key = (decision.source_file.clone(), decision.source_line, decision.text.clone());
            DecisionRow { decision, source_mcdc: measured.get_mut(&key).and_then(Vec::pop) }
        };
        let branch = |(id, branch): (usize, &'a ObjectBranch)| BranchRow {
            id,
            branch,
            both_ways: branch.ways_taken == branch.ways,
        };
        let branches: Vec<BranchRow> = trace.branches.iter().enumerate().map(branch).collect();
        Some(Self {
            schema: SOURCE_TO_OBJECT_SCHEMA,
            source_verdict: &trace.source_verdict,
            totals: totals(&Ledger::of(shipped), trace, &branches),
            decisions: trace.decisions.iter().map(decision).collect(),
            branches,
            only_shipped: source.map(|source| only_shipped(shipped, source)).unwrap_or_default(),
        })
    }
}

/// By file, line and text. Look-alikes on one line are last first.
fn measured(source: &McdcReport) -> HashMap<(String, u32, String), Vec<Metric>> {
    let ledger = Ledger::of(source);
    let mut found: HashMap<_, Vec<Metric>> = HashMap::new();
    for (id, own) in source.matches.iter().enumerate().rev() {
        let key = (own.source_file.clone(), own.source_line, own.text.clone());
        found.entry(key).or_default().push(mcdc(ledger.arms(id)));
    }
    for (id, own) in source.decisions.iter().enumerate().rev() {
        if let (Level::Source, Some(file), Some(line), Some(text)) =
            (own.level, &own.source_file, own.source_line, &own.text)
        {
            found.entry((file.clone(), line, text.clone())).or_default().push(mcdc(ledger.conditions(id)));
        }
    }
    found
}

fn totals(ledger: &Ledger, trace: &ObjectTrace, branches: &[BranchRow]) -> TraceTotals {
    let (mut classes, mut fates) = (BTreeMap::new(), BTreeMap::new());
    for BranchRow { branch, both_ways, .. } in branches {
        let own = classes.entry(branch.class).or_insert(ClassTotals { class: branch.class, branches: 0, both_ways: 0 });
        (own.branches, own.both_ways) = (own.branches + 1, own.both_ways + u64::from(*both_ways));
    }
    trace.decisions.iter().for_each(|decision| *fates.entry(decision.fate).or_default() += 1);
    let mut explained = Metric::default();
    for branch in ledger.shipped_branches() {
        explained.count(branch.status == Status::Covered, branch.status == Status::Justified);
    }
    let Metric { covered, total, justified } = explained;
    TraceTotals {
        branches: total,
        explained: covered,
        unexplained: total - covered,
        justified,
        explained_percent: explained.percent(),
        classes: classes.into_values().collect(),
        fates,
    }
}
