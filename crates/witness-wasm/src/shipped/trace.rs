//! Gathers the branches of every function, and what became of each decision.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use witness_core::model::{Fate, MAX_SLOTS, ObjectBranch, ObjectClass, ObjectTrace, Probes, TracedDecision};

use super::explain::{Explainer, Explanation};
use super::zones::{Written, Zones};
use crate::probe::{Edit, Planner, Probe};
use crate::read::{Body, Compiled, DebugInfo, Module, OpId, describes};
use crate::sources::Sources;

pub struct Tracer<'a> {
    sources: &'a Sources<'a>,
    zones: Zones<'a>,
    branches: Vec<ObjectBranch>,
    /// What is known of each decision. The strongest fate is its own.
    fates: BTreeMap<Written<'a>, BTreeMap<Fate, BTreeSet<u32>>>,
    ways: u32,
    cores: u32,
}

/// The probes of each function that has a branch, by its index.
pub type Traced = BTreeMap<u32, Vec<Edit>>;

/// Branches and slots count from 0 within the function.
#[derive(Default)]
struct FunctionTrace<'a> {
    branches: Vec<ObjectBranch>,
    sightings: BTreeSet<(Written<'a>, Fate, Option<u32>)>,
    edits: Vec<Edit>,
}

impl<'a> Tracer<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        let zones = Zones::of(sources);
        Self { sources, fates: zones.table(), zones, branches: Vec::new(), ways: 0, cores: 0 }
    }

    /// Traces the next core module. Its ways get the last slots of `probes`.
    pub fn add(&mut self, module: &Module, debug: &DebugInfo, probes: &mut Probes) -> Result<Traced> {
        let trace = |body: &Body| {
            Ok((body.index(), self.function(&Compiled::read(module, debug, body)?, describes(debug, body))))
        };
        let functions: Vec<Result<_>> = module.bodies.par_iter().map(trace).collect();
        let (first_way, mut traced) = (self.ways, Traced::new());
        for function in functions {
            let (index, FunctionTrace { branches, sightings, mut edits }) = function?;
            for (written, fate, branch) in sightings {
                let own = self.fates.entry(written).or_default().entry(fate).or_default();
                own.extend(branch.map(|branch| branch + self.branches.len() as u32));
            }
            for edit in &mut edits {
                if let Probe::MarkWay(slot) = &mut edit.probe {
                    *slot += probes.slots;
                }
            }
            let ways: u32 = branches.iter().map(|branch| branch.ways).sum();
            (probes.slots, self.ways) = (probes.slots + ways, self.ways + ways);
            ensure!(probes.slots <= MAX_SLOTS, "its paths and branches need more than {MAX_SLOTS} slots");
            self.branches.extend(branches);
            traced.extend((!edits.is_empty()).then_some((index, edits)));
        }
        (probes.ways, self.cores) = (first_way..self.ways, self.cores + 1);
        Ok(traced)
    }

    /// Positions that do not fit the function were left behind by some tool, and explain nothing.
    fn function(&self, function: &Compiled, positions_fit: bool) -> FunctionTrace<'a> {
        let (code, explainer) = (&function.code, Explainer::new(function, self.sources));
        let (mut found, mut planner) = (FunctionTrace::default(), Planner::new(code));
        let around = |op: OpId| {
            let zones = function.chain(op).flat_map(|origin| explainer.zones_at(origin, &self.zones));
            zones.filter(|_| positions_fit).map(|zone| zone.written).collect::<Vec<_>>()
        };
        for op in code.ops.keys().filter(|&op| function.changes_origin(op)) {
            found.sightings.extend(around(op).into_iter().map(|written| (written, Fate::BranchFree, None)));
        }
        for site in code.ops.keys().filter(|&op| code.kind(op).is_branch_or_table()) {
            let Explanation { class, detail, position, owner } = match positions_fit {
                true => explainer.explain(site, &self.zones),
                false => Explanation::unexplained("the debug information does not fit its function", None),
            };
            let id = Some(found.branches.len() as u32);
            found.sightings.extend(owner.map(|written| (written, Fate::Branches, id)));
            if class != ObjectClass::Guard {
                let sharers = [site].into_iter().chain(explainer.tested(site)).flat_map(around);
                found.sightings.extend(sharers.map(|written| (written, Fate::Merged, id)));
            }
            let block = code.ops[site].block;
            let ways = code.successors(block).len();
            let first = planner.slots(ways as u32);
            for edge in code.edges(block).filter(|_| function.flow.is_reachable(block)) {
                planner.on_edge(edge, Probe::MarkWay(first + edge.way as u32));
            }
            found.branches.push(ObjectBranch {
                core: self.cores,
                byte_offset: code.ops[site].offset,
                function: function.name(),
                source_file: position.map(|at| self.sources.file(at.file).name.clone()),
                source_line: position.map(|at| at.line),
                class,
                detail,
                ways: ways as u32,
                ..Default::default()
            });
        }
        FunctionTrace { edits: planner.plan.edits, ..found }
    }

    pub fn finish(mut self, source_verdict: &str) -> ObjectTrace {
        // A chain of `else if` that became one table has only the position of its first test.
        for written in self.zones.still_chosen() {
            let fates = self.fates.entry(written).or_default();
            fates.extend(fates.is_empty().then_some((Fate::Merged, BTreeSet::new())));
        }
        let decision =
            |(Written { file, line: source_line, text, .. }, mut fates): (Written, BTreeMap<Fate, BTreeSet<u32>>)| {
                let (fate, branches) = fates.pop_last().unwrap_or_default();
                let (source_file, text, branches) = (file.to_owned(), text.to_owned(), Vec::from_iter(branches));
                TracedDecision { source_file, source_line, text, fate, branches }
            };
        let decisions = self.fates.into_iter().map(decision).collect();
        ObjectTrace { source_verdict: source_verdict.to_owned(), branches: self.branches, decisions }
    }
}
