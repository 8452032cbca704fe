//! Probes for lines. Straight-line code gets a mark of its own only where no later probe is sure to show that it ran.

use std::collections::HashMap;

use witness_core::model::{Place, Segment};

use super::{At, Planner, Probe};
use crate::read::{Compiled, Kind, Sink};

/// Something that running an op shows to have run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Credit {
    Line(Place),
    Function(u32),
    Item(u32),
}

/// What running one op shows to have run.
#[derive(Clone, Copy, PartialEq)]
pub struct Earned<'a> {
    pub line: Option<Place>,
    pub function: u32,
    pub items: &'a [u32],
}

struct Builder<'a, 'p> {
    function: &'a Compiled<'a>,
    planner: &'a mut Planner<'p>,
    segments: Vec<Segment>,
    /// The latest block that was given each credit.
    given: HashMap<Credit, usize>,
    /// For each block so far, the last segment that has run by its end.
    latest: Vec<Option<u32>>,
    /// For each block, a segment before it that no probe has shown yet.
    owed: Vec<Option<u32>>,
}

/// `credit` gives nothing for an op that is out of scope.
pub fn plan_segments<'e>(
    function: &Compiled,
    planner: &mut Planner,
    credit: &dyn Fn(usize) -> Option<Earned<'e>>,
) -> Vec<Segment> {
    let count = function.code.blocks.len();
    let (latest, owed) = (vec![None; count], vec![None; count]);
    let mut builder = Builder { function, planner, segments: Vec::new(), given: HashMap::new(), latest, owed };
    (0..count).filter(|&block| function.flow.is_reachable(block)).for_each(|block| builder.block(block, credit));
    builder.segments
}

impl Builder<'_, '_> {
    fn block<'e>(&mut self, block: usize, credit: &dyn Fn(usize) -> Option<Earned<'e>>) {
        let (code, flow) = (&self.function.code, &self.function.flow);
        self.latest[block] = flow.dominator[block].and_then(|dominator| self.latest[dominator]);
        let (mut owed, mut is_open, mut previous) = (self.owed[block], false, None);
        let working = || code.blocks[block].ops.clone().filter(|&op| code.kind(op) != Kind::Marker);
        for op in working() {
            let earned = credit(op).filter(|earned| previous.replace(*earned) != Some(*earned));
            for credit in earned.into_iter().flat_map(|Earned { line, function, items }| {
                line.map(Credit::Line)
                    .into_iter()
                    .chain([Credit::Function(function)])
                    .chain(items.iter().copied().map(Credit::Item))
            }) {
                if self.given.get(&credit).is_some_and(|&earlier| flow.dominates(earlier, block)) {
                    continue;
                }
                self.given.insert(credit, block);
                if !std::mem::replace(&mut is_open, true) {
                    owed = Some(self.segments.len() as u32);
                    self.segments.push(Segment { after: self.latest[block], ..Default::default() });
                    self.latest[block] = owed;
                }
                match (credit, self.segments.last_mut()) {
                    (Credit::Line(place), Some(segment)) => segment.lines.push(place),
                    (Credit::Function(function), Some(segment)) => segment.functions.push(function),
                    (Credit::Item(item), Some(segment)) => segment.items.push(item),
                    (_, None) => {}
                }
            }
            if self.may_not_return(op) {
                is_open = false;
                if let Some(segment) = owed.take() {
                    let mark = self.mark(segment);
                    self.planner.add(op, At::Before, mark);
                }
            }
        }
        if let (Some(segment), Some(last)) = (owed, working().next_back()) {
            self.settle(block, segment, last);
        }
    }

    /// Sees to it that every way out of `block` shows that `segment` ran.
    fn settle(&mut self, block: usize, segment: u32, last: usize) {
        let (code, flow) = (&self.function.code, &self.function.flow);
        for edge in code.edges(block) {
            let next = code.target(edge);
            let has_work = code.blocks[next].ops.clone().any(|op| code.kind(op) != Kind::Marker);
            if let Some(slots) = self.planner.marks.get(&edge) {
                self.segments[segment as usize].slots.extend(slots);
            } else if let Some(&branch) = self.planner.counted.get(&edge) {
                self.segments[segment as usize].branches.push(branch);
            } else if flow.only_entry(next).is_some() && has_work {
                self.owed[next] = Some(segment);
            } else {
                let mark = self.mark(segment);
                match code.kind(last) {
                    Kind::BrIf | Kind::If | Kind::BrOnRef => self.planner.on_edge(edge, mark),
                    Kind::Jump | Kind::Table => return self.planner.add(last, At::Before, mark),
                    _ => self.planner.add(last, At::After, mark),
                }
            }
        }
    }

    fn mark(&mut self, segment: u32) -> Probe {
        let slot = self.planner.slots(1);
        self.segments[segment as usize].slots.push(slot);
        Probe::Mark(slot)
    }

    /// What follows such an op must not get credit for what came before it. A bad pointer traps too,
    /// which in optimised code is not worth a mark: the lines just before it then go without credit.
    fn may_not_return(&self, op: usize) -> bool {
        let code = &self.function.code;
        let is_computed = |address: Option<usize>| {
            address.is_some_and(|address| !matches!(code.kind(address), Kind::Get(_) | Kind::Const(_) | Kind::Other))
        };
        let is_pointer = |address: Option<usize>| {
            let base = || address.into_iter().flat_map(|sum| code.ops[sum].operands);
            self.function.is_unoptimised && (is_computed(address) || base().any(is_computed))
        };
        match code.kind(op) {
            Kind::Call(_) | Kind::Divide | Kind::Truncate | Kind::Try | Kind::Unreachable | Kind::Leave => true,
            Kind::Load(_) => is_pointer(code.ops[op].operands[0]),
            Kind::Store | Kind::Write(Sink::Slot(..)) => is_pointer(code.ops[op].operands[1]),
            _ => false,
        }
    }
}
