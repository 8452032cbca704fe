//! Probes for what is only to be reached. Straight-line code gets a mark of its own only where no later probe is sure
//! to show that it ran.

use rustc_hash::FxHashMap;
use witness_outline::index::{PrimaryMap, filled};

use super::{At, Planner, Probe};
use crate::read::{BlockId, Compiled, OpId, OpKind, Sink};

/// Straight-line code, and what shows that it ran: one of its slots or branches, or a segment that comes after it.
pub struct Segment<C> {
    /// The index of the nearest segment that dominates it.
    pub after: Option<u32>,
    pub slots: Vec<u32>,
    pub branches: Vec<u32>,
    pub credits: Vec<C>,
}

struct Builder<'a, 'p, C> {
    function: &'a Compiled<'a>,
    planner: &'a mut Planner<'p>,
    credits: &'a FxHashMap<OpId, Vec<C>>,
    segments: Vec<Segment<C>>,
    /// The latest block that was given each credit.
    given: FxHashMap<C, BlockId>,
    /// For each block so far, the last segment that has run by its end.
    latest: PrimaryMap<BlockId, Option<u32>>,
    /// For each block, a segment before it that no probe shows yet.
    unshown: PrimaryMap<BlockId, Option<u32>>,
}

/// `credits` has what was reached if an op started to run.
pub fn plan_segments<C: Copy + Eq + std::hash::Hash>(
    function: &Compiled,
    planner: &mut Planner,
    credits: &FxHashMap<OpId, Vec<C>>,
) -> Vec<Segment<C>> {
    let count = function.code.blocks.len();
    let (latest, unshown) = (filled(count, None), filled(count, None));
    let mut builder =
        Builder { function, planner, credits, segments: Vec::new(), given: FxHashMap::default(), latest, unshown };
    for block in function.code.blocks.keys().filter(|&block| function.flow.is_reachable(block)) {
        builder.add_block(block);
    }
    builder.segments
}

impl<C: Copy + Eq + std::hash::Hash> Builder<'_, '_, C> {
    fn add_block(&mut self, block: BlockId) {
        let (code, flow) = (&self.function.code, &self.function.flow);
        self.latest[block] = flow.dominator[block].and_then(|dominator| self.latest[dominator]);
        let mut unshown = self.unshown[block];
        // The segment that is still taking credits.
        let mut open: Option<u32> = None;
        let mut ops = code.ops_of(block).filter(|&op| code.kind(op) != OpKind::Marker);
        for op in ops.clone() {
            for &credit in self.credits.get(&op).into_iter().flatten() {
                if self.given.get(&credit).is_some_and(|&earlier| flow.dominates(earlier, block)) {
                    continue;
                }
                self.given.insert(credit, block);
                let segment = *open.get_or_insert_with(|| self.start_segment(block));
                self.segments[segment as usize].credits.push(credit);
                unshown = Some(segment);
            }
            if self.may_not_return(op) {
                open = None;
                if let Some(segment) = unshown.take() {
                    let mark = self.mark(segment);
                    self.planner.add(op, At::Before, mark);
                }
            }
        }
        if let (Some(segment), Some(last)) = (unshown, ops.next_back()) {
            self.show_on_every_way_out(block, segment, last);
        }
    }

    fn start_segment(&mut self, block: BlockId) -> u32 {
        let index = self.segments.len() as u32;
        let after = self.latest[block].replace(index);
        self.segments.push(Segment { after, slots: Vec::new(), branches: Vec::new(), credits: Vec::new() });
        index
    }

    fn show_on_every_way_out(&mut self, block: BlockId, segment: u32, last: OpId) {
        let (code, flow) = (&self.function.code, &self.function.flow);
        for edge in code.edges(block) {
            let next = code.target(edge);
            let has_ops = code.ops_of(next).any(|op| code.kind(op) != OpKind::Marker);
            if let Some(slots) = self.planner.marks.get(&edge) {
                self.segments[segment as usize].slots.extend(slots);
            } else if let Some(&branch) = self.planner.counted.get(&edge) {
                self.segments[segment as usize].branches.push(branch);
            } else if flow.only_entry(next).is_some() && has_ops {
                self.unshown[next] = Some(segment);
            } else {
                let mark = self.mark(segment);
                match code.kind(last) {
                    OpKind::BrIf | OpKind::If | OpKind::BrOnRef => self.planner.on_edge(edge, mark),
                    // One mark before it serves every way.
                    OpKind::Jump | OpKind::Table => return self.planner.add(last, At::Before, mark),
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

    /// A segment ends at such an op, so that a trap there loses no credit for what came before it. A bad pointer traps
    /// too, which matters only in unoptimised code.
    fn may_not_return(&self, op: OpId) -> bool {
        use OpKind::*;
        let code = &self.function.code;
        let is_computed = |value: OpId| !matches!(code.kind(value), Get(_) | Const(_) | Other);
        let may_be_bad = |address: Option<OpId>| {
            let mut parts =
                address.into_iter().flat_map(|sum| code.ops[sum].operands.into_iter().flatten().chain([sum]));
            self.function.is_unoptimised && parts.any(is_computed)
        };
        match code.kind(op) {
            Call(_) | Divide | Truncate | Try | Unreachable | Leave => true,
            Load(_) => may_be_bad(code.ops[op].operands[0]),
            Store | Write(Sink::Slot(..)) => may_be_bad(code.ops[op].operands[1]),
            _ => false,
        }
    }
}
