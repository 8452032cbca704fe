//! What shows that a statement, a function or a call was reached.
//!
//! Most have instructions of their own. A statement without any, such as a `break`, was reached if the arm that it
//! starts was taken, if the statement before it ended, or if one after it was reached.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use witness_core::model::{ItemKind, Segment};

use super::doubts::Doubts;
use super::spots::Spots;
use super::{FunctionAnalysis, Original, SourceItem};
use crate::files::Sources;
use crate::find::Guards;
use crate::matching::{Matches, SourceId, View};
use crate::probe::{At, Planner, Probe};
use crate::read::{Compiled, Kind};
use witness_outline::{Extent, FunctionKind, Outline, Point, Role, StatementKind};

#[derive(Default)]
pub struct Items {
    numbers: FxHashMap<SourceItem, u32>,
    /// Lists of items, and for each op the index of its own.
    lists: Vec<Vec<u32>>,
    by_op: Vec<usize>,
    /// Slots that show an item.
    shown_by: Vec<(Vec<u32>, u32)>,
    /// Items that were reached if the key was.
    implied: FxHashMap<u32, Vec<u32>>,
    cut_off: Vec<SourceId>,
}

/// One outline's statements, in one frame.
struct Frame<'a> {
    function: &'a Compiled<'a>,
    sources: &'a Sources<'a>,
    guards: &'a Guards,
    view: &'a View,
    file: u32,
    outline: &'a Outline,
}

impl Items {
    pub fn of(
        function: &Compiled,
        sources: &Sources,
        guards: &Guards,
        spots: &Spots,
        matches: &Matches,
        found: &FunctionAnalysis,
        planner: &mut Planner,
    ) -> Self {
        let mut items = Self::default();
        let key = |op: usize| {
            (function.origins[op], matches!(function.code.kind(op), Kind::Call(_) | Kind::Jump).then_some(op))
        };
        for op in 0..function.code.ops.len() {
            if op == 0 || key(op) != key(op - 1) {
                let list = items.reached_by(function, sources, spots, op);
                items.lists.push(list);
            }
            items.by_op.push(items.lists.len() - 1);
        }
        let doubts = Doubts::of(sources, &matches.views);
        items.add_arms(sources, &doubts, found);
        for view in &matches.views {
            for &(file, owner) in &view.owners {
                let Some((outline, owner)) = sources.outline(file).zip(owner) else { continue };
                items.add_codeless(&Frame { function, sources, guards, view, file, outline }, owner, &doubts, planner);
            }
        }
        items
    }

    pub fn of_op(&self, op: usize) -> &[u32] {
        &self.lists[self.by_op[op]]
    }

    /// Adds to the segments of `found` what no op shows.
    pub fn finish(self, found: &mut FunctionAnalysis) {
        found.segments.extend(self.shown_by.into_iter().map(|(slots, item)| Segment {
            slots,
            items: vec![item],
            ..Default::default()
        }));
        for segment in &mut found.segments {
            let (mut all, mut pending) = (BTreeSet::new(), std::mem::take(&mut segment.items));
            while let Some(item) = pending.pop() {
                pending.extend(self.implied.get(&item).filter(|_| !all.contains(&item)).into_iter().flatten());
                all.insert(item);
            }
            segment.items = all.into_iter().collect();
        }
        let by_number: BTreeMap<u32, SourceItem> =
            self.numbers.into_iter().map(|(item, number)| (number, item)).collect();
        (found.items, found.cut_off) = (by_number.into_values().collect(), self.cut_off);
    }

    fn number(&mut self, kind: ItemKind, file: u32, index: usize) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry((kind, (file, index))).or_insert(next)
    }

    /// The optimiser moves instructions, so in its code they show only that their function ran.
    fn reached_by(&mut self, function: &Compiled, sources: &Sources, spots: &Spots, op: usize) -> Vec<u32> {
        let (kind, mut list) = (function.code.kind(op), Vec::new());
        list.extend(spots.spots[op].owner.map(|(file, owner)| self.number(ItemKind::Function, file, owner)));
        for (depth, origin) in
            function.chain(op).enumerate().filter(|_| function.is_unoptimised && spots.spots[op].generator.is_none())
        {
            let Some((point, outline)) = origin.position.and_then(|at| Some((at, sources.outline(at.file)?))) else {
                continue;
            };
            // A jump can have the position of a statement that it only passes.
            let statement = outline.statement_at(point).filter(|&index| {
                kind != Kind::Jump || depth > 0 || outline.statements[index].kind == StatementKind::Jump
            });
            list.extend(
                statement
                    .filter(|_| point.column > 0 && !sources.file(point.file).may_be_borrowed(point))
                    .map(|index| self.number(ItemKind::Statement, point.file, index)),
            );
            let call = outline
                .calls
                .binary_search_by_key(&point, |call| call.at)
                .ok()
                .filter(|_| depth > 0 || matches!(kind, Kind::Call(_)));
            list.extend(call.map(|index| self.number(ItemKind::Call, point.file, index)));
        }
        list
    }

    /// A decision shows its own statement, and each outcome or arm the statement that it starts with.
    fn add_arms(&mut self, sources: &Sources, doubts: &Doubts, found: &FunctionAnalysis) {
        let first_in = |extent: &Extent| {
            let outline = sources.outline(extent.start.file)?;
            let index = outline
                .statements_in(extent)
                .next()
                .filter(|&index| outline.statements[index].owner == outline.owner_of(extent.start))?;
            let is_doubtful = doubts.hold(outline.statements[index].quote.extent.start, Some(extent));
            // In `else if`, another decision stands before the first statement.
            let is_guarded =
                !outline.decisions_in(&(extent.start..outline.statements[index].quote.extent.start)).is_empty();
            (!is_doubtful && !is_guarded).then_some((extent.start.file, index))
        };
        let mut show = |statement: Option<SourceId>, slots: Vec<u32>| {
            let item = statement
                .filter(|_| !slots.is_empty())
                .map(|(file, index)| self.number(ItemKind::Statement, file, index));
            self.shown_by.extend(item.map(|item| (slots, item)));
        };
        for copy in &found.copies {
            let (&Original::Source((file, index)), Some(first), Some(numbering)) =
                (&copy.of, copy.first_slot, copy.steps.numbering())
            else {
                continue;
            };
            let Some(outline) = sources.outline(file) else { continue };
            let decision = &outline.decisions[index];
            let slots = |outcome: Option<bool>| {
                (0..numbering.total())
                    .filter(|&path| outcome.is_none_or(|outcome| numbering.outcome(path) == outcome))
                    .map(|path| first + path)
                    .collect()
            };
            if decision.is_composed {
                show(outline.statement_at(decision.start()).map(|index| (file, index)), slots(None));
            }
            for (outcome, arm) in
                [false, true].into_iter().zip(&decision.arms).filter(|_| matches!(decision.role, Role::If | Role::Loop))
            {
                show(arm.as_ref().and_then(first_in), slots(Some(outcome)));
            }
        }
        for copy in &found.arms {
            let Some(outline) = sources.outline(copy.id.0) else { continue };
            for (index, arm) in outline.matches[copy.id.1].arms.iter().enumerate() {
                let slots = copy
                    .slots
                    .iter()
                    .filter(|(_, selection)| selection.iter().all(|(arm, _)| *arm == index))
                    .map(|(slot, _)| *slot);
                show(arm.body.as_ref().and_then(first_in), slots.collect());
            }
        }
    }

    fn add_codeless(&mut self, frame: &Frame, owner: usize, doubts: &Doubts, planner: &mut Planner) {
        let (file, outline) = (frame.file, frame.outline);
        let own: Vec<usize> = outline
            .statements_in(&outline.functions[owner].extent)
            .filter(|&index| outline.statements[index].owner == Some(owner))
            .collect();
        let mut previous: FxHashMap<Point, usize> = FxHashMap::default();
        for (rank, &index) in own.iter().enumerate() {
            let statement = &outline.statements[index];
            if doubts.hold(statement.quote.extent.start, None) {
                continue;
            }
            let item = self.number(ItemKind::Statement, file, index);
            let before = previous.insert(statement.block, index).filter(|_| !statement.is_labelled);
            // Whatever was reached shows that the statements before it and around it were.
            let earlier = before.or(statement.parent.filter(|_| !statement.is_labelled));
            let earlier = earlier.map(|earlier| self.number(ItemKind::Statement, file, earlier));
            self.implied.entry(item).or_default().extend(earlier);
            let starter = match statement.parent {
                _ if before.is_some() || statement.is_labelled => None,
                Some(parent) => (parent + 1 == index && outline.statements[parent].kind == StatementKind::Block)
                    .then(|| self.number(ItemKind::Statement, file, parent)),
                None => (rank == 0 && outline.functions[owner].kind != FunctionKind::Macro)
                    .then(|| self.number(ItemKind::Function, file, owner)),
            };
            starter.into_iter().for_each(|starter| self.implied.entry(starter).or_default().push(item));

            let Some(before) = before.filter(|_| !frame.has_code(index)) else { continue };
            if outline.statements[before].kind == StatementKind::Idle && !frame.has_code(before) {
                let before = self.number(ItemKind::Statement, file, before);
                self.implied.entry(before).or_default().push(item);
            }
            match frame.mark_end(before, planner) {
                Some(slots) if slots.is_empty() => self.cut_off.push((file, index)),
                Some(slots) => self.shown_by.push((slots, item)),
                None => {}
            }
        }
    }
}

impl Frame<'_> {
    fn has_code(&self, statement: usize) -> bool {
        let statement = &self.outline.statements[statement];
        let counts = |op: usize| self.function.code.kind(op) != Kind::Jump || statement.kind == StatementKind::Jump;
        self.view.ops_in(&statement.quote.extent, statement.owner).any(counts)
    }

    /// Marks each way on which `statement` ends and the next begins. `None` if those cannot be told from other ways out.
    fn mark_end(&self, statement: usize, planner: &mut Planner) -> Option<Vec<u32>> {
        let (code, outline, own) = (&self.function.code, self.outline, &self.outline.statements[statement]);
        let extent = &own.quote.extent;
        if own.kind == StatementKind::Jump {
            return Some(Vec::new());
        }
        let jumps = || {
            outline.statements_in(extent).filter(|&inner| {
                outline.statements[inner].kind == StatementKind::Jump && outline.statements[inner].owner == own.owner
            })
        };
        let has_hidden_exit = jumps().next().is_some()
            || self.sources.may_hide_jump(extent)
            || outline.decisions_in(extent).iter().any(|decision| decision.role == Role::Try);
        if has_hidden_exit || !self.has_code(statement) {
            return None;
        }

        let goes_on_inside = |mut ops: std::ops::Range<usize>, next: Option<usize>| {
            let later = next
                .into_iter()
                .flat_map(|next| self.guards.straight_line(self.function, next))
                .flat_map(|block| code.blocks[block].ops.clone());
            let first = ops.by_ref().chain(later).find(|&op| {
                code.kind(op) == Kind::Unreachable || !code.kind(op).is_passage() && self.view.point(op).is_some()
            });
            first.is_some_and(|op| code.kind(op) == Kind::Unreachable || self.view.lies_in(op, extent))
        };
        let mut last_in_block: BTreeMap<usize, usize> = BTreeMap::new();
        self.view.ops_in(extent, own.owner).for_each(|op| {
            _ = last_in_block.entry(code.ops[op].block).and_modify(|last| *last = op.max(*last)).or_insert(op)
        });
        let mut slots = Vec::new();
        let mut mark = |planner: &mut Planner| Probe::Mark(*slots.push_mut(planner.slots(1)));
        for (block, last) in last_in_block {
            match code.kind(last) {
                Kind::Unreachable | Kind::Leave => {}
                Kind::Try | Kind::BrOnRef => return None,
                Kind::BrIf | Kind::If | Kind::Table => {
                    for edge in code.edges(block).filter(|&edge| !goes_on_inside(0..0, Some(code.target(edge)))) {
                        let probe = mark(planner);
                        planner.on_edge(edge, probe);
                    }
                }
                _ if goes_on_inside(
                    last + 1..code.blocks[block].ops.end,
                    code.blocks[block].next.first().copied().filter(|_| code.blocks[block].next.len() == 1),
                ) => {}
                kind => {
                    let probe = mark(planner);
                    planner.add(last, if kind == Kind::Jump { At::Before } else { At::After }, probe);
                }
            }
        }
        Some(slots)
    }
}
