//! Groups branches into decisions: regions with one entry, no cycle and two exits.
//!
//! Going backward through the code, each branch starts as a region of its own, and takes in the regions that only it
//! leads to for as long as the whole still has two exits.

use std::collections::{BTreeMap, HashMap, HashSet};

use witness_core::model::{Graph, Step, Steps, Target};

use super::tails::{Join, Tail, arrivals, constant_on, find_tails};
use super::trees::{Tree, Trees};
use super::{Checks, CompiledDecision, Observed, Reading, Test, expand};
use crate::read::{BlockId, Compiled, Edge, OpId, OpKind, Sink};

/// The most tests that are joined into one decision. A longer chain of `if`s becomes several.
const MAX_MEMBERS: usize = 128;

pub struct ObjectDecision {
    pub compiled: CompiledDecision,
    pub graph: Graph,
}

/// Where an edge leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Exit {
    Block(BlockId),
    /// It brings this constant to a join.
    Value(Join, bool),
}

/// A test, and where it leads when true and when false.
struct Member {
    /// The block at which evaluating it begins.
    head: BlockId,
    /// A branch, or the value of a tail.
    op: OpId,
    exits: [Exit; 2],
}

/// Each with the number of edges that lead to it.
type Exits = [(Exit, usize); 2];

struct Region {
    /// In the order of the code.
    members: Vec<Member>,
    exits: Exits,
}

/// The decisions among the ops that `is_free` accepts. `read_values` has the values that source decisions read.
pub fn object_decisions(
    function: &Compiled,
    checks: &Checks,
    read_values: HashSet<OpId>,
    is_free: &dyn Fn(OpId) -> bool,
) -> Vec<ObjectDecision> {
    let code = &function.code;
    let mut tails = find_tails(function);
    tails.retain(|_, tail| is_free(tail.value) && !read_values.contains(&tail.value));
    let is_test = |op: OpId| is_free(op) && !checks.contains(op) && function.flow.is_reachable(code.block_of(op));

    let mut trees = Trees { code, used: read_values };
    let regions = Finder::new(function, checks, &tails).regions(&is_test);
    let mut found: Vec<ObjectDecision> = regions.iter().map(|region| region.decision(function, &mut trees)).collect();
    // What a check tests is the compiler's too.
    for check in checks.ops() {
        trees.of_test(check);
    }
    for op in code.ops.keys().rev() {
        match code.kind(op) {
            OpKind::Select if is_test(op) => found.push(branch_free(Reading::operand(op, false), trees.of_test(op))),
            OpKind::And | OpKind::Or if !trees.used.contains(&op) && trees.joined(op).is_some() && is_test(op) => {
                found.push(branch_free(Reading::result(op, false), trees.of_bit(Some(op))));
            }
            _ => {}
        }
    }
    found
}

fn branch_free(reading: Reading, tree: Tree) -> ObjectDecision {
    let conditions = (0..tree.formula.leaves()).collect();
    let steps = Steps(vec![Step { conditions, on_true: Target::Outcome(true), on_false: Target::Outcome(false) }]);
    let graph = expand(&steps, &[tree.formula]);
    let tests = vec![Test { observed: Observed::Values(vec![reading]), leaves: tree.leaves, writes: Vec::new() }];
    ObjectDecision { compiled: CompiledDecision { steps, tests }, graph }
}

/// The edges that land on one block.
#[derive(Clone, Copy, Default)]
struct Entries {
    count: usize,
    /// One of them. The function's own entry is no edge.
    edge: Option<Edge>,
}

struct Finder<'a> {
    function: &'a Compiled<'a>,
    checks: &'a Checks,
    tails: &'a BTreeMap<BlockId, Tail>,
    entries: HashMap<BlockId, Entries>,
    /// The sink of each block that is a join.
    sinks: HashMap<BlockId, Sink>,
}

impl<'a> Finder<'a> {
    fn new(function: &'a Compiled, checks: &'a Checks, tails: &'a BTreeMap<BlockId, Tail>) -> Self {
        let (code, flow) = (&function.code, &function.flow);
        let mut entries = HashMap::from([(flow.landing[BlockId::FIRST], Entries { count: 1, edge: None })]);
        for block in code.blocks.keys().filter(|&block| flow.is_reachable(block) && flow.landing[block] == block) {
            for edge in code.edges(block) {
                let known = entries.entry(function.landing(edge)).or_default();
                *known = Entries { count: known.count + 1, edge: Some(edge) };
            }
        }
        let sinks = tails.values().map(|tail| (tail.join.block, tail.join.sink)).collect();
        Self { function, checks, tails, entries, sinks }
    }

    fn regions(&self, is_test: &dyn Fn(OpId) -> bool) -> Vec<Region> {
        let code = &self.function.code;
        let entry_count = |block: BlockId| self.entries.get(&block).map_or(0, |entries| entries.count);
        let mut by_head: BTreeMap<BlockId, Region> = BTreeMap::new();
        // The last block is empty.
        for member in code.blocks.keys().rev().skip(1).filter_map(|block| self.member(block, is_test)) {
            let head = member.head;
            let mut region = Region { exits: member.exits.map(|exit| (exit, 1)), members: vec![member] };
            while region.take_in_next(&mut by_head, &entry_count) {}
            by_head.insert(head, region);
        }
        by_head.into_values().filter(|region| code.kind(region.members[0].op).is_branch()).collect()
    }

    /// The test that `block` ends in.
    fn member(&self, block: BlockId, is_test: &dyn Fn(OpId) -> bool) -> Option<Member> {
        let code = &self.function.code;
        if let Some(tail) = self.tails.get(&block) {
            let exits = [true, false].map(|value| Exit::Value(tail.join, value));
            return Some(Member { head: self.head(block), op: tail.value, exits });
        }
        let op = code.terminator(block);
        if !code.kind(op).is_branch() || !is_test(op) {
            return None;
        }
        let exits = match code.kind(op) {
            // Its probes can only be simple ones, and a test whose exits are the same joins no other.
            OpKind::BrOnRef => [Exit::Block(block); 2],
            _ => [0, 1].map(|way| self.exit(Edge { from: block, way })),
        };
        Some(Member { head: self.head(block), op, exits })
    }

    /// The start of the straight line of code that ends in `block`.
    fn head(&self, mut block: BlockId) -> BlockId {
        while let Some(&Entries { count: 1, edge: Some(edge) }) = self.entries.get(&block)
            && edge.from < block
            && self.checks.onward(self.function, edge.from) == Some(self.function.code.target(edge))
        {
            block = edge.from;
        }
        block
    }

    fn exit(&self, edge: Edge) -> Exit {
        let brings_constant = |last: Edge| {
            let block = self.function.landing(last);
            let sink = *self.sinks.get(&block)?;
            Some(Exit::Value(Join { block, sink }, constant_on(self.function, last, sink)?))
        };
        let value = arrivals(self.function, edge).into_iter().find_map(brings_constant);
        value.unwrap_or(Exit::Block(self.function.landing(edge)))
    }
}

impl Region {
    /// Takes in the region behind one exit, or those behind both. False if there is none to take.
    fn take_in_next(
        &mut self,
        by_head: &mut BTreeMap<BlockId, Region>,
        entry_count: &dyn Fn(BlockId) -> usize,
    ) -> bool {
        let choices: [&[usize]; 3] = [&[0], &[1], &[0, 1]];
        let Some((heads, exits)) = choices.into_iter().find_map(|sides| self.joined_with(sides, by_head, entry_count))
        else {
            return false;
        };
        self.members.extend(heads.iter().filter_map(|head| by_head.remove(head)).flat_map(|region| region.members));
        self.members.sort_by_key(|member| member.op);
        self.exits = exits;
        true
    }

    /// The heads of the regions behind `sides`, and the exits of the whole. `None` if that would be no region.
    fn joined_with(
        &self,
        sides: &[usize],
        by_head: &BTreeMap<BlockId, Region>,
        entry_count: &dyn Fn(BlockId) -> usize,
    ) -> Option<(Vec<BlockId>, Exits)> {
        let mut heads = Vec::new();
        for &side in sides {
            match self.exits[side] {
                (Exit::Block(head), edges) if entry_count(head) == edges && by_head.contains_key(&head) => {
                    heads.push(head)
                }
                _ => return None,
            }
        }
        let inner = || heads.iter().map(|head| &by_head[head]);
        let kept = (0..2).filter(|side| !sides.contains(side)).map(|side| self.exits[side]);
        let mut exits = by_head[&heads[0]].exits.map(|(exit, _)| (exit, 0));
        for (exit, edges) in kept.chain(inner().flat_map(|region| region.exits)) {
            exits.iter_mut().find(|(known, _)| *known == exit)?.1 += edges;
        }
        let size = self.members.len() + inner().map(|region| region.members.len()).sum::<usize>();
        let is_two_way = exits[0].0 != exits[1].0 && self.exits[0].0 != self.exits[1].0;
        (is_two_way && size <= MAX_MEMBERS).then_some((heads, exits))
    }

    /// A condition is true when its branch is taken.
    fn decision(&self, function: &Compiled, trees: &mut Trees) -> ObjectDecision {
        let code = &function.code;
        let (mut steps, mut tests, mut logic) = (Vec::new(), Vec::new(), Vec::new());
        let mut conditions = 0;
        for (index, member) in self.members.iter().enumerate() {
            let (observed, tree) = if code.kind(member.op).is_branch() {
                let edges = code.edges(code.block_of(member.op)).map(|edge| (edge, edge.way == 0));
                (Observed::Edges(edges.collect()), trees.of_test(member.op))
            } else {
                (Observed::Values(vec![Reading::result(member.op, false)]), trees.of_bit(Some(member.op)))
            };
            let own = conditions..conditions + tree.formula.leaves();
            conditions = own.end;
            steps.push(Step {
                conditions: own.collect(),
                on_true: self.target(index, 0),
                on_false: self.target(index, 1),
            });
            tests.push(Test { observed, leaves: tree.leaves, writes: Vec::new() });
            logic.push(tree.formula);
        }
        let steps = Steps(steps);
        ObjectDecision { graph: expand(&steps, &logic), compiled: CompiledDecision { steps, tests } }
    }

    /// Where one exit of a member leads. The outcome is true where the last member leads when it is true.
    fn target(&self, member: usize, side: usize) -> Target {
        let (members, exit) = (&self.members, self.members[member].exits[side]);
        match (member + 1..members.len()).find(|&later| exit == Exit::Block(members[later].head)) {
            Some(next) => Target::Node(next as u32),
            None if members.len() == 1 => Target::Outcome(side == 0),
            None => Target::Outcome(exit == members[members.len() - 1].exits[0]),
        }
    }
}
