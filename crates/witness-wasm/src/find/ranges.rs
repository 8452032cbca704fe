//! The test of a wide range label, such as `case 128 ... 255:`.
//!
//! clang makes it `value - 128 <= 127` once it has compiled the arm, and leaves it the position of the arm's last code.
//! What gives it away is the value: that of the `switch`, where code that someone wrote would load a variable anew.

use std::collections::HashMap;

use wasmparser::Operator;
use witness_core::model::MatchKind;
use witness_outline::{Match, Point};

use crate::read::{BlockId, Compiled, OpId, OpKind, Sink};
use crate::sources::Sources;

/// The most ops that are looked at between a test and the value that it is about.
const MAX_INPUTS: usize = 48;
/// The most blocks without work that are followed from a test.
const MAX_BLOCKS: usize = 64;

/// For each op of such a test, and each jump that it may have caused, where the other tests of its `switch` lie.
pub fn range_tests(function: &Compiled, sources: &Sources) -> HashMap<OpId, Point> {
    let (code, mut places) = (&function.code, HashMap::new());
    if !function.is_unoptimised || function.habits.places_branch_on_condition {
        return places;
    }
    let finder = Finder::new(function, sources);
    for &site in finder.sites.iter().filter(|&&site| finder.compares_a_difference(site)) {
        if let Some(switch) = finder.switch_of(site) {
            let own = code.ops_of(code.block_of(site)).filter(|&op| function.position(op) == function.position(site));
            places.extend(own.map(|op| (op, switch.tests_at.start)));
            let at_keyword = |&other: &OpId| function.position(other) == Some(switch.tests_at.start);
            for test in finder.sites.iter().copied().filter(at_keyword).chain([site]) {
                places.extend(finder.jumps_after(test, switch).into_iter().map(|op| (op, switch.tests_at.start)));
            }
        }
    }
    places
}

struct Finder<'a> {
    function: &'a Compiled<'a>,
    sources: &'a Sources<'a>,
    /// Every branch and table.
    sites: Vec<OpId>,
    /// The values that are written to each local.
    written: HashMap<u32, Vec<OpId>>,
}

impl<'a> Finder<'a> {
    fn new(function: &'a Compiled, sources: &'a Sources) -> Self {
        let mut finder = Self { function, sources, sites: Vec::new(), written: HashMap::new() };
        for op in function.code.ops.keys() {
            match function.code.kind(op) {
                OpKind::Write(Sink::Local(local)) => {
                    finder.written.entry(local).or_default().extend(function.code.operand(op))
                }
                kind if kind.is_branch_or_table() => finder.sites.push(op),
                _ => {}
            }
        }
        finder
    }

    /// The ops that compute what `site` tests, nearest first, as far back as a load or a call.
    fn inputs(&self, site: OpId) -> Vec<OpId> {
        let code = &self.function.code;
        let (mut inputs, mut next) = (Vec::from_iter(code.operand(site)), 0);
        while next < inputs.len().min(MAX_INPUTS) {
            match code.kind(inputs[next]) {
                OpKind::Get(local) => inputs.extend(self.written.get(&local).into_iter().flatten()),
                OpKind::Load(_) => {}
                kind if kind.is_call() => {}
                _ => inputs.extend(code.ops[inputs[next]].operands.into_iter().flatten()),
            }
            next += 1;
        }
        inputs.retain(|&op| !matches!(code.kind(op), OpKind::Get(_) | OpKind::Const(_)));
        inputs
    }

    fn compares_a_difference(&self, site: OpId) -> bool {
        use Operator::{I32LeU, I32Sub, I64LeU, I64Sub};
        let own =
            self.inputs(site).into_iter().filter(|&op| self.function.position(op) == self.function.position(site));
        let operators: Vec<Operator> = own.filter_map(|op| self.function.operator(op)).collect();
        operators.iter().any(|operator| matches!(operator, I32LeU | I64LeU))
            && operators.iter().any(|operator| matches!(operator, I32Sub | I64Sub))
    }

    /// The jumps in the arms of `switch` that follow `test` before anything is done. The range's test comes between
    /// labels that would lie side by side, and the jump from one to the next has the position of some earlier code.
    fn jumps_after(&self, test: OpId, switch: &Match) -> Vec<OpId> {
        let code = &self.function.code;
        let only_jumps =
            |&block: &BlockId| code.ops_of(block).all(|op| matches!(code.kind(op), OpKind::Marker | OpKind::Jump));
        let mut jumps = Vec::new();
        for edge in code.edges(code.block_of(test)) {
            let onward = std::iter::successors(Some(code.target(edge)), |&block| code.only_successor(block));
            let ops = onward.take(MAX_BLOCKS).take_while(only_jumps).flat_map(|block| code.ops_of(block));
            jumps.extend(ops.filter(|&op| code.kind(op) == OpKind::Jump));
        }
        let in_an_arm = |at: Point| switch.arms.iter().flat_map(|arm| &arm.body).any(|body| body.contains(&at));
        jumps.retain(|&op| self.function.position(op).is_some_and(in_an_arm));
        jumps
    }

    /// The `switch` whose value `site` tests, unless `site` helps to work that value out.
    fn switch_of(&self, site: OpId) -> Option<&'a Match> {
        let (frame, at) = (self.function.origins[site].frame, self.function.position(site)?);
        let head_around = |op: OpId| {
            let point = self.function.chain(op).find(|origin| origin.frame == frame)?.position?;
            let mut all = self.sources.outline(point.file)?.matches.iter();
            all.rfind(|found| found.kind == MatchKind::Switch && found.head.extent.contains(&point))
        };
        let inputs = self.inputs(site);
        // Where a macro gives the value, only another test of it lies in the head.
        let other_tests = self.sites.iter().filter(|&&other| self.inputs(other).iter().any(|op| inputs.contains(op)));
        let switch = inputs.iter().chain(other_tests).find_map(|&op| head_around(op))?;
        (switch.tests_at.contains(&at) || !switch.head.extent.contains(&at)).then_some(switch)
    }
}
