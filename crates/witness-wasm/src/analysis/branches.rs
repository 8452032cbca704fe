//! Numbers a function's branches, and plans the probes of what they belong to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use witness_core::model::{Branch, BranchKind, Guard, Switch};

use super::spots::Spots;
use super::{DecisionCopy, FunctionAnalysis, Generator, Instantiation, Original, ProbedArms};
use crate::files::Sources;
use crate::find::{Guards, Observed, Reading, Traced, is_impossible};
use crate::matching::{ArmsCopy, Within};
use crate::probe::{Bound, Planner, Probe};
use crate::read::{Compiled, Kind};
use witness_outline::Point;

pub struct BranchList<'a> {
    pub function: &'a Compiled<'a>,
    pub sources: &'a Sources<'a>,
    pub spots: &'a Spots,
    pub guards: &'a Guards,
    pub planner: Planner<'a>,
    /// The branches of each op.
    pub ids: HashMap<usize, Range<u32>>,
    pub found: FunctionAnalysis,
}

/// The branches or values that show a step.
pub fn ops_of(function: &Compiled, observed: &Observed) -> Vec<usize> {
    let mut ops: Vec<usize> = match observed {
        Observed::Edges(edges) => edges.iter().map(|(edge, _)| function.code.last(edge.from)).collect(),
        Observed::Values(readings) => readings.iter().map(|reading| reading.op).collect(),
        Observed::Never | Observed::Constant(_) => Vec::new(),
    };
    ops.dedup();
    ops
}

impl BranchList<'_> {
    /// `generator` is set if no one wrote it. A table that the source does not explain is a switch.
    pub fn add_branches(&mut self, op: usize, generator: Option<Generator>, is_explained: bool) {
        let (function, code, spots, guards) = (self.function, &self.function.code, self.spots, self.guards);
        let block = code.ops[op].block;
        let table_arm = |arm: usize| {
            if arm == code.blocks[block].default { BranchKind::BrTableDefault } else { BranchKind::BrTableTarget }
        };
        let kinds = match code.kind(op) {
            Kind::BrIf => vec![BranchKind::BrIf],
            Kind::If => vec![BranchKind::IfThen, BranchKind::IfElse],
            Kind::BrOnRef => vec![BranchKind::BrOnRef],
            Kind::Table => (0..code.blocks[block].next.len()).map(table_arm).collect(),
            Kind::Select => vec![BranchKind::Select],
            _ => vec![BranchKind::Value],
        };
        let first = self.found.branches.len() as u32;
        let ids = first..first + kinds.len() as u32;
        let call = |at: Point| format!("{}:{}", self.sources.file(at.file).name, at.line);
        self.found.branches.extend(ids.clone().zip(&kinds).map(|(id, &kind)| Branch {
            id,
            function_index: Some(function.index),
            function_name: function.name(),
            kind,
            instr_index: Some(op as u32),
            byte_offset: Some(code.ops[op].offset),
            decisions: Vec::new(),
            place: spots.spots[op].line,
            inlined_at: function.chain(op).skip(1).filter_map(|origin| origin.position.map(call)).collect(),
        }));
        self.ids.insert(op, ids.clone());

        let (index, place) = spots.locate(op);
        let guard =
            |branch_id: u32, routine: &str| Guard { function: index, place, branch_id, routine: routine.to_owned() };
        self.found
            .guards
            .extend(guards.0.get(&op).into_iter().flat_map(|found| ids.clone().map(|id| guard(id, &found.routine))));
        let generator = generator.filter(|_| !guards.0.contains_key(&op));
        self.found
            .generated
            .extend(generator.iter().flat_map(|generator| ids.clone().map(|id| (generator.clone(), place, id))));
        if !function.flow.is_reachable(block) {
            return;
        }
        if let [kind @ (BranchKind::Select | BranchKind::Value)] = kinds[..] {
            let reading = Reading { op, is_operand: kind == BranchKind::Select, negated: false };
            let truth = self.planner.read(reading);
            return self.planner.on_reading(reading, Probe::CountIf(first, truth));
        }
        code.edges(block).zip(ids.clone()).for_each(|(edge, id)| self.planner.count_edge(edge, id));
        if code.kind(op) == Kind::Table && !guards.0.contains_key(&op) && generator.is_none() {
            let mut targets: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
            for (edge, id) in code.edges(block).zip(ids) {
                match is_impossible(function, edge) {
                    true => self.found.guards.push(guard(id, "impossible case")),
                    // Labels that are told apart stay apart, even where no code lies between them.
                    false => targets.entry(code.target(edge)).or_default().push(id),
                }
            }
            self.found.switches.extend((!is_explained).then(|| Switch {
                function: index,
                place,
                targets: targets.into_values().collect(),
            }));
        }
    }

    pub fn ids_of(&self, ops: impl IntoIterator<Item = usize>) -> Vec<u32> {
        ops.into_iter().filter_map(|op| self.ids.get(&op)).cloned().flatten().collect()
    }

    /// `claimed` are its branches besides those that show its conditions.
    pub fn add_copy(&mut self, of: Original, traced: &Traced, claimed: &[usize], instantiation: Instantiation) {
        let branches: Vec<Vec<u32>> =
            traced.tests.iter().map(|test| self.ids_of(ops_of(self.function, &test.observed))).collect();
        let nodes = match &of {
            Original::Object { graph, .. } => graph.0.len(),
            // A wide step has fewer nodes than the square of its width.
            Original::Source(_) => traced.steps.0.iter().map(|step| step.conditions.len().pow(2)).sum(),
        };
        let first_slot = if nodes <= witness_mcdc_checker::MAX_NODES { self.planner.decision(traced) } else { None };
        let all_branches = [branches.concat(), self.ids_of(claimed.iter().copied())].concat();
        self.found.copies.push(DecisionCopy {
            of,
            steps: traced.steps.clone(),
            first_slot,
            branches,
            all_branches,
            instantiation,
        });
    }

    pub fn add_arms(&mut self, copy: &ArmsCopy) {
        let (mut slots, mut scratch) = (Vec::new(), None);
        for exit in &copy.exits {
            let slot = self.planner.slots(1);
            slots.push((slot, exit.selection.clone()));
            if exit.only_if.is_empty() {
                self.planner.on_edge(exit.edge, Probe::Mark(slot));
            }
            for classes in &exit.only_if {
                let bound = |&Within { op, is_wide, width, low, high }: &Within| Bound {
                    temp: self.planner.hold(op, is_wide),
                    is_wide,
                    mask: u64::MAX >> (64 - width),
                    low,
                    high,
                };
                let bounds = classes.iter().map(bound).collect();
                let temp = *scratch.get_or_insert_with(|| self.planner.temp());
                self.planner.on_edge(exit.edge, Probe::MarkIf { slot, bounds, temp });
            }
        }
        self.found.arms.push(ProbedArms { id: copy.id, branches: self.ids_of(copy.tests.iter().copied()), slots });
    }
}
