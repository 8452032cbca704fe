//! Where control goes in the source before it runs any instruction.

use witness_outline::{Control, Extent, StatementId, StatementKind};

use super::Credit;
use super::statements::FrameStatements;
use crate::read::{OpId, OpKind};
use crate::sources::InFile;

/// Whether `break` leaves such a statement.
fn is_breakable(control: Control) -> bool {
    matches!(control, Control::Loop | Control::Switch)
}

/// Whether such a statement ends when one of its blocks does.
fn is_transparent(control: Control) -> bool {
    matches!(control, Control::Block | Control::If { .. } | Control::Switch)
}

type Id = InFile<StatementId>;

impl FrameStatements<'_> {
    /// `first`, and the statements that control gets to from there, up to one that has code to show for itself.
    /// `entered` is an arm that was seen to be taken.
    pub fn reached_with(&self, first: Id, entered: Option<&Extent>) -> Vec<Credit> {
        let mut reached = Vec::new();
        let mut current = Some(first);
        while let Some(id) = current.filter(|&id| !self.shows_itself(id)) {
            let is_there = !self.may_be_left_out(id, entered);
            if is_there {
                reached.push(Credit::Statement(id));
            }
            current = if self.is_inert(id) {
                self.after(id)
            } else if is_there {
                self.first_inner(id).or_else(|| self.after_break(id))
            } else {
                None
            };
        }
        reached
    }

    /// A block's own code may come last, as in `do … while`. A Rust macro's lies at its definition.
    fn shows_itself(&self, id: Id) -> bool {
        let statement = self.statement(id);
        !self.own_entries(id).is_empty()
            && !matches!(statement.kind, StatementKind::Block | StatementKind::Macro)
            && !self.context.sources.uses_rust_macro(&statement.quote.extent)
    }

    /// The statement that comes next once `id` has ended, if nothing between them can stop control.
    pub fn after(&self, mut id: Id) -> Option<Id> {
        loop {
            let statement = self.statement(id);
            if let Some(next) = statement.next.map(|next| id.beside(next)) {
                let between = statement.quote.extent.end..self.statement(next).start();
                return (!self.may_stop_in(&between, statement.parent)).then_some(next);
            }
            id = self.left_with(id, is_transparent)?;
        }
    }

    /// For a plain `break`, the statement after the loop or the `switch`.
    pub fn after_break(&self, mut id: Id) -> Option<Id> {
        if self.statement(id).control != Control::Break {
            return None;
        }
        loop {
            if let Some(target) = self.left_with(id, is_breakable) {
                return self.after(target);
            }
            id = self.left_with(id, is_transparent)?;
        }
    }

    /// The statement around `id`, if it is of the kind wanted, and control can leave it from `id` unhindered.
    fn left_with(&self, id: Id, is_wanted: fn(Control) -> bool) -> Option<Id> {
        let (outline, inner) = (self.outline(id), &self.statement(id).quote.extent);
        let parent = id.beside(self.statement(id).parent?);
        if !is_wanted(self.statement(parent).control) {
            return None;
        }
        let outer = &self.statement(parent).quote.extent;
        let before = outer.start..inner.start;
        let is_operand = outline.decisions_in(&before).any(|own| outline.decisions[own].holds(inner.start))
            || outline.matches_in(&before).any(|own| outline.matches[own].head.extent.contains(&inner.start));
        let is_hindered =
            is_operand || self.cleans_up_in(outer) || self.may_stop_in(&(inner.end..outer.end), Some(parent.id));
        (!is_hindered).then_some(parent)
    }

    /// Whether the code in `extent` runs a destructor or drops a value. That comes on its way out, and may not return.
    pub fn cleans_up_in(&self, extent: &Extent) -> bool {
        let function = self.context.function;
        let inlined = |op: OpId| {
            function
                .chain(op)
                .take_while(|origin| origin.frame != self.view.frame)
                .filter_map(|origin| function.routine(origin.frame))
        };
        let names = |op: OpId| inlined(op).map(|routine| routine.name.as_str()).chain(function.callee(op));
        let cleans_up =
            |op: OpId| names(op).any(|name| name.contains("::~") || name.starts_with("core::ptr::drop_in_place"));
        let find = || self.view.ops.iter().filter(|placed| cleans_up(placed.op)).map(|placed| placed.point).collect();
        let points = self.clean_ups.get_or_init(find);
        points.get(points.partition_point(|&at| at < extent.start)).is_some_and(|&at| at <= extent.end)
    }

    /// Whether code in `extent` that is `holder`'s own may not return, as the constructor in `Guard guard;` may not.
    pub fn may_stop_in(&self, extent: &Extent, holder: Option<StatementId>) -> bool {
        let (code, outline) = (&self.context.function.code, self.context.sources.outlined(extent.start.file));
        self.view.all_ops_in(extent).any(|op| {
            matches!(
                code.kind(op),
                OpKind::Call(_) | OpKind::Divide | OpKind::Truncate | OpKind::Unreachable | OpKind::Load(None)
            ) && self.view.point(op).is_some_and(|point| outline.statement_at(point) == holder)
        })
    }

    /// Whether control goes straight through the statement. A loop without code may still never end.
    fn is_inert(&self, id: Id) -> bool {
        let (statement, outline) = (self.statement(id), self.outline(id));
        let may_call = outline.calls_in(&statement.quote.extent).next().is_some();
        let is_empty = self.with_inner(id).nth(1).is_none() && is_transparent(statement.control);
        let holds_block =
            !is_empty && self.with_inner(id).any(|inner| self.statement(inner).kind == StatementKind::Block);
        !self.has_code(id)
            && !may_call
            && !holds_block
            && !self.may_jump(id)
            && !matches!(statement.kind, StatementKind::Macro | StatementKind::Argument)
    }

    /// The first statement of a block, if nothing runs before it as the start of a `for` does.
    fn first_inner(&self, id: Id) -> Option<Id> {
        let outer = self.statement(id);
        if outer.kind != StatementKind::Block {
            return None;
        }
        let inner = self.with_inner(id).nth(1).filter(|&inner| !self.statement(inner).is_labelled)?;
        (!self.may_stop_in(&(outer.start()..self.statement(inner).start()), Some(id.id))).then_some(inner)
    }
}
