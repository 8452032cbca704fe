//! Numbers a function's branches, and plans the probes of what they belong to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use witness_core::model::BranchKind;

use super::attribution::Attributions;
use super::{
    ArmSlot, DecisionCopy, Exemption, FoundBranch, FunctionAnalysis, Generator, Home, Instantiation, JumpTable,
    Original, ProbedArms,
};
use crate::find::{CompiledDecision, Reading, Traps, is_impossible};
use crate::fit::{ArmsCopy, Context, Within};
use crate::probe::{Bound, Planner, Probe};
use crate::read::{BlockId, OpId, OpKind};

pub struct BranchList<'a> {
    pub context: Context<'a>,
    pub attributions: &'a Attributions,
    pub planner: Planner<'a>,
    pub found: FunctionAnalysis,
    /// The branches of each op.
    ids: HashMap<OpId, Range<u32>>,
    traps: Traps,
}

impl<'a> BranchList<'a> {
    pub fn new(context: Context<'a>, attributions: &'a Attributions) -> Self {
        let mut planner = Planner::new(&context.function.code);
        planner.future = context.function.future;
        let traps = Traps::find(context.function);
        Self { context, attributions, planner, found: FunctionAnalysis::default(), ids: HashMap::new(), traps }
    }

    /// `generator` is set if no one wrote it, and `is_claimed` if the source explains it.
    pub fn add_branches(&mut self, op: OpId, generator: Option<Generator>, is_claimed: bool) {
        let Context { function, checks, .. } = self.context;
        let check = checks.get(op).map(|check| Exemption::Check(check.purpose.clone()));
        let exemption = check.or(generator.map(Exemption::Generated));
        let first = self.found.branches.len() as u32;
        for kind in self.kinds_of(op) {
            self.found.branches.push(FoundBranch {
                kind,
                op,
                offset: function.code.ops[op].offset,
                line: self.attributions.by_op[op].line,
                location: self.attributions.locate(op),
                inlined_at: function.chain(op).skip(1).filter_map(|call| Some(call.position?.whole_line())).collect(),
                exemption: exemption.clone(),
            });
        }
        let ids = first..self.found.branches.len() as u32;
        self.ids.insert(op, ids.clone());
        if function.flow.is_reachable(function.code.block_of(op)) {
            self.count(op, ids.clone());
            if function.code.kind(op) == OpKind::Table && exemption.is_none() {
                self.add_table(op, ids, is_claimed);
            }
        }
    }

    fn kinds_of(&self, op: OpId) -> Vec<BranchKind> {
        let code = &self.context.function.code;
        let block = &code.blocks[code.block_of(op)];
        let of_table =
            |way: usize| if way == block.default { BranchKind::BrTableDefault } else { BranchKind::BrTableTarget };
        match code.kind(op) {
            OpKind::BrIf => vec![BranchKind::BrIf],
            OpKind::If => vec![BranchKind::IfThen, BranchKind::IfElse],
            OpKind::BrOnRef => vec![BranchKind::BrOnRef],
            OpKind::Table => (0..block.successors.len()).map(of_table).collect(),
            OpKind::Select => vec![BranchKind::Select],
            _ => vec![BranchKind::Value],
        }
    }

    fn count(&mut self, op: OpId, ids: Range<u32>) {
        let code = &self.context.function.code;
        if code.kind(op).is_branch_or_table() {
            for (edge, id) in code.edges(code.block_of(op)).zip(ids) {
                self.planner.count_edge(edge, id);
            }
        } else {
            let reading = Reading { op, is_operand: code.kind(op) == OpKind::Select, negated: false };
            let truth = self.planner.read(reading);
            self.planner.on_reading(reading, Probe::CountIf(ids.start, truth));
        }
    }

    fn add_table(&mut self, op: OpId, ids: Range<u32>, is_claimed: bool) {
        let (function, code) = (self.context.function, &self.context.function.code);
        let mut targets: BTreeMap<BlockId, Vec<u32>> = BTreeMap::new();
        for (edge, id) in code.edges(code.block_of(op)).zip(ids) {
            if is_impossible(function, edge) {
                self.found.branches[id as usize].exemption = Some(Exemption::Check("impossible case".to_owned()));
            } else {
                // Labels that are told apart stay apart, even where no code lies between them.
                targets.entry(code.target(edge)).or_default().push(id);
            }
        }
        if !is_claimed {
            self.note_tested(op);
            self.found
                .tables
                .push(JumpTable { location: self.attributions.locate(op), targets: targets.into_values().collect() });
        }
    }

    /// Notes where an object-level test of optimised code lies, and where the value that it tests does.
    pub fn note_tested(&mut self, op: OpId) {
        let (function, code) = (self.context.function, &self.context.function.code);
        if function.is_unoptimised {
            return;
        }
        let value = if code.kind(op).is_site() { code.operand(op) } else { Some(op) };
        let layers = value.into_iter().flat_map(|value| code.layers(value)).map(|(op, _)| op);
        // Reading a local or a constant has no position of its own.
        let placed = layers.filter(|&op| !matches!(code.kind(op), OpKind::Get(_) | OpKind::Const(_))).chain([op]);
        self.found.tested_at.extend(placed.flat_map(|op| function.chain(op)).filter_map(|origin| origin.position));
    }

    pub fn ids_of(&self, ops: impl IntoIterator<Item = OpId>) -> Vec<u32> {
        ops.into_iter().filter_map(|op| self.ids.get(&op)).cloned().flatten().collect()
    }

    /// `claimed` are its branches besides those that show its conditions.
    pub fn add_copy(
        &mut self,
        of: Original,
        compiled: &CompiledDecision,
        claimed: &[OpId],
        instantiation: Instantiation,
    ) -> &mut DecisionCopy {
        let code = &self.context.function.code;
        let branches: Vec<Vec<u32>> = compiled.tests.iter().map(|test| self.ids_of(test.ops(code))).collect();
        let most_nodes = match &of {
            Original::Object { graph, .. } => graph.0.len(),
            // A step of several conditions has fewer nodes than the square of their number.
            Original::Source(_) => compiled.steps.0.iter().map(|step| step.conditions.len().pow(2)).sum(),
        };
        let first_slot =
            if most_nodes <= witness_mcdc_checker::MAX_NODES { self.planner.decision(compiled) } else { None };
        let all_branches = [branches.concat(), self.ids_of(claimed.iter().copied())].concat();
        let steps = compiled.steps.clone();
        let traps_on = self.traps.outcome(self.context.function, compiled);
        let levers = Vec::new();
        self.found.copies.push_mut(DecisionCopy {
            of,
            steps,
            first_slot,
            branches,
            all_branches,
            instantiation,
            traps_on,
            levers,
        })
    }

    pub fn add_arms(&mut self, copy: &ArmsCopy, home: Home) {
        let mut slots = Vec::new();
        let mut scratch = None;
        for exit in &copy.exits {
            let slot = self.planner.slots(1);
            let traps = self.traps.follow(self.context.function, exit.edge);
            slots.push(ArmSlot { slot, selection: exit.selection.clone(), value: exit.value, traps });
            if exit.only_if.is_empty() {
                self.planner.on_edge(exit.edge, Probe::Mark(slot));
            }
            for classes in &exit.only_if {
                let bounds = classes.iter().map(|&class| self.bound(class)).collect();
                let temp = *scratch.get_or_insert_with(|| self.planner.temp());
                self.planner.on_edge(exit.edge, Probe::MarkIf { slot, bounds, temp });
            }
        }
        if let Some((op, selection)) = &copy.settled {
            let slot = self.planner.slots(1);
            slots.push(ArmSlot { slot, selection: selection.clone(), value: None, traps: false });
            self.planner.add(*op, crate::probe::At::Before, Probe::Mark(slot));
        }
        self.found.arms.push(ProbedArms {
            id: copy.id,
            home,
            branches: self.ids_of(copy.tests.iter().copied()),
            slots,
        });
    }

    fn bound(&mut self, Within { op, is_wide, width, low, high }: Within) -> Bound {
        Bound { temp: self.planner.hold(op, is_wide), is_wide, mask: u64::MAX >> (64 - width), low, high }
    }
}
