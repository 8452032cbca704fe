//! Groups branches into decisions: regions with one entry, no cycle and two exits.

use std::collections::{BTreeMap, HashMap, HashSet};

use witness_core::model::{Graph, Step, Steps, Target};

use super::tails::{Join, Tail, arrival, constant_on, find_tails};
use super::trees::{Tree, Trees};
use super::{Guards, Observed, Reading, Test, Traced, expand};
use crate::read::{Compiled, Edge, Kind, Sink};

/// The most tests that are joined into one decision. A longer chain of `if`s becomes several.
const MAX_MEMBERS: usize = 128;

/// Where an edge leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Exit {
    Block(usize),
    Value(Join, bool),
}

/// A test, and where it leads when true and when false.
struct Member {
    /// The block at which evaluating it begins.
    head: usize,
    /// A branch, or the value of a tail.
    op: usize,
    exits: [Exit; 2],
}

struct Region {
    /// In the order of the code.
    members: Vec<Member>,
    /// With the number of edges that lead to each.
    exits: [(Exit, usize); 2],
}

/// The decisions among the ops that `is_free` accepts. `spent` has the values that other decisions read.
pub fn object_decisions(
    function: &Compiled,
    guards: &Guards,
    spent: HashSet<usize>,
    is_free: &dyn Fn(usize) -> bool,
) -> Vec<(Traced, Graph)> {
    let code = &function.code;
    let mut tails = find_tails(function);
    tails.retain(|_, tail| is_free(tail.value) && !spent.contains(&tail.value));
    let is_test =
        |op: usize| is_free(op) && !guards.0.contains_key(&op) && function.flow.is_reachable(code.ops[op].block);

    let mut trees = Trees { code, used: spent };
    let regions = regions(function, guards, &tails, &is_test);
    let mut found: Vec<_> = regions.iter().map(|region| trace(function, region, &mut trees)).collect();
    // What a guard tests is the compiler's too.
    for &guard in guards.0.keys() {
        trees.of_test(guard);
    }
    for op in (0..code.ops.len()).rev().filter(|&op| matches!(code.kind(op), Kind::Select | Kind::And | Kind::Or)) {
        if code.kind(op) == Kind::Select && is_test(op) {
            found.push(lone(Reading::operand(op, false), trees.of_test(op)));
        } else if !trees.used.contains(&op) && trees.joined(op).is_some() && is_test(op) {
            found.push(lone(Reading::result(op, false), trees.of_bit(Some(op))));
        }
    }
    found
}

fn lone(reading: Reading, tree: Tree) -> (Traced, Graph) {
    let conditions = (0..tree.formula.leaves()).collect();
    let steps = Steps(vec![Step { conditions, on_true: Target::Outcome(true), on_false: Target::Outcome(false) }]);
    let graph = expand(&steps, &[tree.formula]);
    (Traced { steps, tests: vec![Test { observed: Observed::Values(vec![reading]), leaves: tree.leaves }] }, graph)
}

fn regions(
    function: &Compiled,
    guards: &Guards,
    tails: &BTreeMap<usize, Tail>,
    is_test: &dyn Fn(usize) -> bool,
) -> Vec<Region> {
    let (code, flow) = (&function.code, &function.flow);
    let lands = |edge: Edge| flow.landing[code.target(edge)];
    // How many edges land on each block, and one of them.
    let mut entries: HashMap<usize, (usize, Option<Edge>)> = HashMap::from([(flow.landing[0], (1, None))]);
    for block in (0..code.blocks.len()).filter(|&block| flow.is_reachable(block) && flow.landing[block] == block) {
        for edge in code.edges(block) {
            let entry = entries.entry(lands(edge)).or_default();
            *entry = (entry.0 + 1, Some(edge));
        }
    }
    let head = |mut block: usize| {
        while let Some(&(1, Some(edge))) = entries.get(&block)
            && edge.from < block
            && guards.onward(function, edge.from) == Some(code.target(edge))
        {
            block = edge.from;
        }
        block
    };
    let sinks: HashMap<usize, Sink> = tails.values().map(|tail| tail.join).collect();
    let exit = |edge: Edge| {
        let value = arrival(function, edge).into_iter().find_map(|last| {
            let join = (lands(last), *sinks.get(&lands(last))?);
            Some(Exit::Value(join, constant_on(function, last, join.1)?))
        });
        value.unwrap_or(Exit::Block(lands(edge)))
    };

    let mut open: BTreeMap<usize, Region> = BTreeMap::new();
    for block in (0..code.blocks.len() - 1).rev() {
        let (op, exits) = match tails.get(&block) {
            Some(tail) => (tail.value, [true, false].map(|value| Exit::Value(tail.join, value))),
            // Its probes can only be simple ones, and a test whose exits are the same joins no other.
            None if code.kind(code.last(block)) == Kind::BrOnRef && is_test(code.last(block)) => {
                (code.last(block), [Exit::Block(block); 2])
            }
            None if code.kind(code.last(block)).is_branch() && is_test(code.last(block)) => {
                (code.last(block), [0, 1].map(|arm| exit(Edge { from: block, arm })))
            }
            None => continue,
        };
        let head = head(block);
        let mut region = Region { members: vec![Member { head, op, exits }], exits: exits.map(|exit| (exit, 1)) };
        while region.absorb(&mut open, &|block| entries.get(&block).map_or(0, |entry| entry.0)) {}
        open.insert(head, region);
    }
    let is_decision = |region: &Region| code.kind(region.members[0].op).is_branch();
    open.into_values().filter(is_decision).collect()
}

impl Region {
    /// Takes in a region that only this one leads to, if the whole still has two exits.
    fn absorb(&mut self, open: &mut BTreeMap<usize, Region>, entries: &dyn Fn(usize) -> usize) -> bool {
        let inner = |(exit, edges): (Exit, usize)| match exit {
            Exit::Block(head) if entries(head) == edges => Some((head, open.get(&head)?)),
            _ => None,
        };
        let choices: [&[usize]; 3] = [&[0], &[1], &[0, 1]];
        let merged = choices.into_iter().find_map(|sides| {
            let taken: Vec<(usize, &Region)> =
                sides.iter().map(|&side| inner(self.exits[side])).collect::<Option<_>>()?;
            let kept = (0..2).filter(|side| !sides.contains(side)).map(|side| self.exits[side]);
            let mut exits = taken[0].1.exits.map(|(exit, _)| (exit, 0));
            for (exit, edges) in kept.chain(taken.iter().flat_map(|(_, region)| region.exits)) {
                exits.iter_mut().find(|known| known.0 == exit)?.1 += edges;
            }
            let size = self.members.len() + taken.iter().map(|(_, region)| region.members.len()).sum::<usize>();
            let is_two_way = exits[0].0 != exits[1].0 && self.exits[0].0 != self.exits[1].0;
            (is_two_way && size <= MAX_MEMBERS)
                .then(|| (taken.iter().map(|(head, _)| *head).collect::<Vec<_>>(), exits))
        });
        let Some((heads, exits)) = merged else { return false };
        self.members.extend(heads.iter().filter_map(|head| open.remove(head)).flat_map(|region| region.members));
        self.members.sort_by_key(|member| member.op);
        self.exits = exits;
        true
    }
}

/// A condition is true when its branch is taken. The outcome is the value that the decision yields,
/// or else true where its last branch leads when taken.
fn trace(function: &Compiled, region: &Region, trees: &mut Trees) -> (Traced, Graph) {
    let (code, members) = (&function.code, &region.members);
    let when_true = members[members.len() - 1].exits[0];
    let (mut steps, mut tests, mut logic, mut conditions) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (index, member) in members.iter().enumerate() {
        let target = |arm: usize| {
            let next = (index + 1..members.len()).find(|&later| member.exits[arm] == Exit::Block(members[later].head));
            let outcome = if members.len() == 1 { arm == 0 } else { member.exits[arm] == when_true };
            next.map_or(Target::Outcome(outcome), |next| Target::Node(next as u32))
        };
        let (observed, tree) = if code.kind(member.op).is_branch() {
            let edges = code.edges(code.ops[member.op].block).map(|edge| (edge, edge.arm == 0));
            (Observed::Edges(edges.collect()), trees.of_test(member.op))
        } else {
            (Observed::Values(vec![Reading::result(member.op, false)]), trees.of_bit(Some(member.op)))
        };
        let width = tree.formula.leaves();
        steps.push(Step {
            conditions: (conditions..conditions + width).collect(),
            on_true: target(0),
            on_false: target(1),
        });
        conditions += width;
        tests.push(Test { observed, leaves: tree.leaves });
        logic.push(tree.formula);
    }
    let steps = Steps(steps);
    let graph = expand(&steps, &logic);
    (Traced { steps, tests }, graph)
}
