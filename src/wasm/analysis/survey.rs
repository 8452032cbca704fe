//! All that one function holds to be covered, and the probes that will show it.
//!
//! Branches, functions and slots count from 0 within the function. Files are numbered as in [`Sources`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use witness_core::build;
use witness_core::model::{Branch, BranchKind, Function, Graph, Guard, Place, Segment, Steps, Switch};

use super::spots::Spots;
use crate::internal::wasm::files::Sources;
use crate::internal::wasm::find::{Guards, Reading, Shown, Traced, is_impossible, object_decisions};
use crate::internal::wasm::matching::{DecisionId, Matches, match_decisions};
use crate::internal::wasm::probe::{Plan, Planner, Probe, plan_segments};
use crate::internal::wasm::read::{Compiled, Kind, Position};

#[derive(Default)]
pub struct Survey {
    pub function_index: u32,
    pub is_unoptimised: bool,
    pub functions: Vec<Function>,
    pub owners: BTreeSet<(u32, Option<usize>)>,
    pub lines: BTreeSet<Place>,
    pub branches: Vec<Branch>,
    pub copies: Vec<Copy>,
    pub unmatched: Vec<(DecisionId, &'static str)>,
    pub switches: Vec<Switch>,
    pub guards: Vec<Guard>,
    pub segments: Vec<Segment>,
    pub plan: Plan,
}

/// One compiled copy of a decision.
pub struct Copy {
    pub of: Original,
    pub steps: Steps,
    /// Absent if it is too large to probe.
    pub first_slot: Option<u32>,
    /// For each step.
    pub branches: Vec<Vec<u32>>,
    pub instantiation: Instantiation,
}

/// Rows may pair up only if their copies are the same in all this.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instantiation {
    pub name: String,
    /// For each atom of a source decision.
    pub constants: Vec<Option<bool>>,
    /// At object level, where nothing else says which way is true, a digest of the function's code.
    /// At source level, the compilation unit, if the name could mean something else in another.
    pub code: u64,
}

pub enum Original {
    Source(DecisionId),
    Object {
        graph: Graph,
        function: u32,
        place: Option<Place>,
        /// Of each step.
        positions: Vec<Option<Position>>,
    },
}

pub fn survey(function: &Compiled, sources: &Sources, measures_unplaced: bool) -> Survey {
    let code = &function.code;
    let spots = Spots::of(function, sources, measures_unplaced);
    let text_at = |op: usize| function.position(op).and_then(|at| sources.file(at.file).text_at(at.point));
    let mut guards = Guards::find(function, &text_at);
    let matches =
        if function.is_unoptimised { match_decisions(function, &guards, sources) } else { Matches::default() };
    guards.add_folded(function, |op| !matches.claimed.contains(&op) && text_at(op).is_some());
    let is_free = |op: usize| spots.spots[op].is_measured && !matches.claimed.contains(&op);
    let objects = object_decisions(function, &guards, matches.spent, &is_free);

    let mut surveyor =
        Surveyor { function, sources, planner: Planner::new(code), ids: HashMap::new(), found: Survey::default() };
    let traced = || matches.found.iter().map(|found| &found.traced).chain(objects.iter().map(|(traced, _)| traced));
    let tested: BTreeSet<usize> =
        traced().flat_map(|traced| &traced.tests).flat_map(|test| ops_of(function, &test.shown)).collect();
    for op in 0..code.ops.len() {
        let is_site = code.kind(op).is_branch() || matches!(code.kind(op), Kind::Table | Kind::Select);
        if is_site && spots.spots[op].is_measured || tested.contains(&op) {
            surveyor.add_branches(op, &spots, &guards);
        }
    }
    for found in matches.found {
        let name = function.instantiation(found.frame);
        let is_local = name.contains("(anonymous namespace)") || name.contains("$_") || name.contains("(lambda");
        let unit = function.unit.filter(|_| is_local).unwrap_or(0) as u64;
        let instantiation = Instantiation { name, constants: found.constants, code: unit };
        surveyor.add_copy(Original::Source(found.id), found.traced, instantiation);
    }
    let digest = digest(function);
    for (traced, graph) in objects {
        let ops: Vec<usize> = traced.tests.iter().flat_map(|test| ops_of(function, &test.shown)).collect();
        let (index, place) =
            spots.locate(ops.iter().copied().find(|&op| spots.spots[op].line.is_some()).unwrap_or(ops[0]));
        let positions = ops.iter().map(|&op| function.position(op)).collect();
        let instantiation = Instantiation {
            name: function.instantiation(function.origins[ops[0]].frame),
            constants: Vec::new(),
            code: digest,
        };
        surveyor.add_copy(Original::Object { graph, function: index, place, positions }, traced, instantiation);
    }

    let Surveyor { mut planner, found, .. } = surveyor;
    let credit = |op: usize| Some((spots.earned_line(op), spots.spots[op].function?));
    // LLVM ends some functions with an `unreachable` that no path leads to.
    let can_run = |op: &usize| code.kind(*op) != Kind::Marker && function.flow.is_reachable(code.ops[*op].block);
    Survey {
        function_index: function.index,
        is_unoptimised: function.is_unoptimised,
        segments: plan_segments(function, &mut planner, &credit),
        plan: planner.plan,
        lines: (0..code.ops.len()).filter(can_run).filter_map(|op| spots.earned_line(op)).collect(),
        unmatched: matches.failed,
        functions: spots.functions,
        owners: spots.owners,
        ..found
    }
}

/// The branches or values that show a step.
fn ops_of(function: &Compiled, shown: &Shown) -> Vec<usize> {
    let mut ops: Vec<usize> = match shown {
        Shown::Edges(edges) => edges.iter().map(|(edge, _)| function.code.last(edge.from)).collect(),
        Shown::Values(readings) => readings.iter().map(|reading| reading.op).collect(),
        Shown::Never | Shown::Constant(_) => Vec::new(),
    };
    ops.dedup();
    ops
}

/// Addresses and function indices differ between builds of the same code, so they are left out.
fn digest(function: &Compiled) -> u64 {
    let mut hasher = DefaultHasher::new();
    function.code.ops.iter().for_each(|op| std::mem::discriminant(&op.kind).hash(&mut hasher));
    function.code.blocks.iter().for_each(|block| block.next.hash(&mut hasher));
    hasher.finish()
}

struct Surveyor<'a> {
    function: &'a Compiled<'a>,
    sources: &'a Sources<'a>,
    planner: Planner<'a>,
    /// The branches of each op.
    ids: HashMap<usize, std::ops::Range<u32>>,
    found: Survey,
}

impl Surveyor<'_> {
    fn add_branches(&mut self, op: usize, spots: &Spots, guards: &Guards) {
        let (function, code) = (self.function, &self.function.code);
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
        let call = |at: Position| format!("{}:{}", self.sources.file(at.file).name, at.point.line);
        self.found.branches.extend(ids.clone().zip(&kinds).map(|(id, &kind)| {
            build!(Branch {
                id,
                function_index: Some(function.index),
                function_name: function.name(),
                kind,
                instr_index: Some(op as u32),
                byte_offset: Some(code.ops[op].offset),
                decisions: Vec::new(),
                place: spots.spots[op].line,
                inlined_at: function.chain(op).skip(1).filter_map(|origin| origin.position.map(call)).collect(),
            })
        }));
        self.ids.insert(op, ids.clone());

        let (index, place) = spots.locate(op);
        let guard =
            |branch_id: u32, routine: &str| Guard { function: index, place, branch_id, routine: routine.to_owned() };
        self.found.guards.extend(guards.0.get(&op).map(|found| guard(first, &found.routine)));
        if !function.flow.is_reachable(block) {
            return;
        }
        if let [kind @ (BranchKind::Select | BranchKind::Value)] = kinds[..] {
            let reading = Reading { op, is_operand: kind == BranchKind::Select, negated: false };
            let truth = self.planner.read(reading);
            return self.planner.on_reading(reading, Probe::CountIf(first, truth));
        }
        code.edges(block).zip(ids.clone()).for_each(|(edge, id)| self.planner.count_edge(edge, id));
        if code.kind(op) == Kind::Table && !guards.0.contains_key(&op) {
            let mut targets: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
            for (edge, id) in code.edges(block).zip(ids) {
                match is_impossible(function, edge) {
                    true => self.found.guards.push(guard(id, "impossible case")),
                    // Labels that are told apart stay apart, even where no code lies between them.
                    false => targets.entry(code.target(edge)).or_default().push(id),
                }
            }
            self.found.switches.push(Switch { function: index, place, targets: targets.into_values().collect() });
        }
    }

    fn add_copy(&mut self, of: Original, traced: Traced, instantiation: Instantiation) {
        let branches_of =
            |shown: &Shown| ops_of(self.function, shown).iter().flat_map(|op| self.ids[op].clone()).collect();
        let branches = traced.tests.iter().map(|test| branches_of(&test.shown)).collect();
        let nodes = match &of {
            Original::Object { graph, .. } => graph.0.len(),
            // A wide step has fewer nodes than the square of its width.
            Original::Source(_) => traced.steps.0.iter().map(|step| step.conditions.len().pow(2)).sum(),
        };
        let first_slot = if nodes <= witness_mcdc_checker::MAX_NODES { self.planner.decision(&traced) } else { None };
        self.found.copies.push(Copy { of, steps: traced.steps, first_slot, branches, instantiation });
    }
}
