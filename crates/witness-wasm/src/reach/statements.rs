//! Which instructions of one frame are each statement's own, and which statements that frame may lack.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use witness_outline::index::each;
use witness_outline::{Extent, Outline, Point, Statement, StatementId, StatementKind};

use super::{Credit, Credits};
use crate::fit::{Context, View};
use crate::read::{OpId, OpKind, Sink};
use crate::sources::InFile;

pub struct FrameStatements<'a> {
    pub context: Context<'a>,
    pub view: &'a View,
    /// For each statement that has code, the ops at which control can come into that code, in order. The code of a
    /// statement inside it is not its own.
    pub entries: BTreeMap<InFile<StatementId>, Vec<OpId>>,
    /// Ops that run before their statement does.
    pub hoisted: FxHashSet<OpId>,
    /// Source that some copy of the function may have, and that has no instruction in this one.
    absent: Vec<&'a Extent>,
    /// Where it runs a destructor or drops a value, in order. Few frames are asked.
    pub(super) clean_ups: OnceCell<Vec<Point>>,
}

impl<'a> FrameStatements<'a> {
    pub fn of(context: Context<'a>, view: &'a View) -> Self {
        let (entries, hoisted, absent, clean_ups) = Default::default();
        let mut frame = Self { context, view, entries, hoisted, absent, clean_ups };
        for same in view.ops.chunk_by(|a, b| a.point == b.point) {
            frame.add_ops_at(same[0].point, same.iter().map(|placed| placed.op).collect());
        }
        for ops in frame.entries.values_mut() {
            ops.sort_unstable();
            ops.dedup_by(|later, earlier| context.function.dominates(*earlier, *later));
        }
        for owner in &view.owners {
            let Some(function) = owner.id else { continue };
            let extent = &context.sources.outlined(owner.file).functions[function].extent;
            let selective = context.sources.file(owner.file).selective_in(extent);
            let is_absent = |part: &&Extent| !view.all_ops_in(part).any(|op| frame.is_where_it_seems(op));
            frame.absent.extend(selective.iter().filter(is_absent).collect::<Vec<_>>());
        }
        frame
    }

    /// Otherwise it may be of a later statement of a macro's rule.
    pub fn is_where_it_seems(&self, op: OpId) -> bool {
        self.view.point(op).is_some_and(|at| !self.context.sources.file(at.file).may_be_borrowed(at))
    }

    fn add_ops_at(&mut self, point: Point, mut ops: Vec<OpId>) {
        let Context { function, sources, .. } = self.context;
        let Some(id) = sources.outlined(point.file).statement_at(point) else { return };
        let id = InFile { file: point.file, id };
        if sources.file(point.file).may_be_borrowed(point) {
            return;
        }
        ops.retain(|&op| function.code.kind(op) != OpKind::Marker);
        if point != self.statement(id).start() && self.stores_constant_at_start(&ops) {
            self.hoisted.extend(ops);
            return;
        }
        // A jump can have the position of a statement that it only passes.
        if self.statement(id).kind != StatementKind::Jump {
            ops.retain(|&op| function.code.kind(op) != OpKind::Jump || function.origins[op].frame != self.view.frame);
        }
        if !ops.is_empty() {
            self.entries.entry(id).or_default().extend(ops);
        }
    }

    /// Whether `ops` may be the store of a constant that the compiler moved to the start of the frame.
    fn stores_constant_at_start(&self, ops: &[OpId]) -> bool {
        use OpKind::{Const, Get, Other, Store, Write};
        let code = &self.context.function.code;
        let is_store = |op: &OpId| matches!(code.kind(*op), Store | Write(Sink::Slot(..)));
        let is_in_first_block = |op: &OpId| code.block_of(*op) == code.block_of(self.view.first_op);
        let only_stores = |op: &OpId| matches!(code.kind(*op), Const(_) | Get(_) | Write(_) | Store | Other);
        let is_inlined = |op: &OpId| self.context.function.origins[*op].frame != self.view.frame;
        self.context.function.habits.hoists_constants
            && !ops.iter().any(is_inlined)
            && ops.iter().any(is_store)
            && ops.iter().all(|op| is_in_first_block(op) && only_stores(op))
    }

    /// Credits each statement, call and line of a condition at its own instructions.
    pub fn credit_own_code(&self, credits: &mut Credits) {
        let Context { function, sources, .. } = self.context;
        for (&statement, entries) in &self.entries {
            for &op in entries {
                credits.add(op, [Credit::Statement(statement)]);
            }
        }
        for same in self.view.ops.chunk_by(|a, b| a.point == b.point) {
            let (point, file) = (same[0].point, sources.file(same[0].point.file));
            for (op, call) in super::calls::pair_up(self.context, self.view, point, same.iter().map(|placed| placed.op))
            {
                credits.add(op, [call]);
            }
            let shows_line = file.operands.contains(point) && !file.may_be_borrowed(point);
            for op in same.iter().map(|placed| placed.op).filter(|&op| function.code.kind(op) != OpKind::Marker) {
                if shows_line && function.code.kind(op).does_work() && !self.hoisted.contains(&op) {
                    credits.add(op, sources.outlined(point.file).line_of(point).map(Credit::Line));
                }
            }
        }
    }

    pub fn outline(&self, id: InFile<StatementId>) -> &'a Outline {
        self.context.sources.outlined(id.file)
    }

    pub fn statement(&self, id: InFile<StatementId>) -> &'a Statement {
        &self.outline(id).statements[id.id]
    }

    /// The statement and those inside it, apart from those of its closures.
    pub fn with_inner(&self, id: InFile<StatementId>) -> impl Iterator<Item = InFile<StatementId>> {
        let statement = self.statement(id);
        let inside = each(id.id..StatementId::new(id.id.index() + 1 + statement.inner));
        inside.map(move |inner| id.beside(inner)).filter(|&inner| self.statement(inner).owner == statement.owner)
    }

    pub fn own_entries(&self, id: InFile<StatementId>) -> &[OpId] {
        self.entries.get(&id).map_or(&[], Vec::as_slice)
    }

    /// With those of the statements inside it.
    pub fn all_entries(&self, id: InFile<StatementId>) -> impl Iterator<Item = OpId> {
        self.with_inner(id).flat_map(|inner| self.own_entries(inner)).copied()
    }

    pub fn has_code(&self, id: InFile<StatementId>) -> bool {
        self.all_entries(id).next().is_some()
    }

    /// Whether control can leave the statement other than at its end.
    pub fn may_jump(&self, id: InFile<StatementId>) -> bool {
        let Statement { quote, owner, kind, .. } = self.statement(id);
        *kind == StatementKind::Jump
            || self.outline(id).has_jump_in(&quote.extent, *owner)
            || self.context.sources.uses_rust_macro(&quote.extent)
    }

    /// Whether the configuration may have left the statement out of this frame. That the code around it ran then says
    /// nothing of it. `entered` is an arm that was seen to be taken, and so is there.
    pub fn may_be_left_out(&self, id: InFile<StatementId>, entered: Option<&Extent>) -> bool {
        let start = self.statement(id).start();
        self.context.sources.file(id.file).doubtful.contains(start)
            || self.absent.iter().any(|&part| part.contains(&start) && Some(part) != entered)
    }
}
