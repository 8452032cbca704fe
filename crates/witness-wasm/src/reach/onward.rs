//! Where control goes in the source before it runs any instruction.

use witness_outline::{Extent, StatementId, StatementKind};

use super::Credit;
use super::statements::FrameStatements;
use crate::read::OpKind;
use crate::sources::InFile;

/// The words that start a statement which `break` leaves.
const BREAKABLE: [&str; 5] = ["while", "for", "loop", "do", "switch"];
/// Those of a statement that ends when one of its blocks does. A bare block may be the body of a macro that loops.
const TRANSPARENT: [&str; 4] = ["unsafe", "if", "match", "switch"];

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
            id = self.left_with(id, &TRANSPARENT)?;
        }
    }

    /// For a plain `break`, the statement after the loop or the `switch`.
    pub fn after_break(&self, mut id: Id) -> Option<Id> {
        if !matches!(self.text(id), b"break" | b"break;") {
            return None;
        }
        loop {
            if let Some(target) = self.left_with(id, &BREAKABLE) {
                return self.after(target);
            }
            id = self.left_with(id, &TRANSPARENT)?;
        }
    }

    /// The statement around `id`, if it starts with one of `words`, and control can leave it from `id` unhindered.
    fn left_with(&self, id: Id, words: &[&str]) -> Option<Id> {
        let (outline, inner) = (self.outline(id), &self.statement(id).quote.extent);
        let parent = id.beside(self.statement(id).parent?);
        if !words.contains(&self.first_word(parent)) {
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

    /// As the compiler saw it.
    fn text(&self, id: Id) -> &[u8] {
        self.context.sources.file(id.file).text_in(&self.statement(id).quote.extent).unwrap_or_default()
    }

    pub fn first_word(&self, id: Id) -> &str {
        let word = self.text(id).split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
        str::from_utf8(word.unwrap_or_default()).unwrap_or_default()
    }

    /// Whether the code in `extent` runs a destructor or drops a value. That comes on its way out, and may not return.
    pub fn cleans_up_in(&self, extent: &Extent) -> bool {
        let mut callees =
            self.view.all_ops_in(&(extent.start..extent.end.next())).filter_map(|op| self.context.function.callee(op));
        callees.any(|name| name.contains("::~") || name.starts_with("core::ptr::drop_in_place"))
    }

    /// Whether code in `extent` that is `holder`'s own may not return, as the constructor in `Guard guard;` may not.
    pub fn may_stop_in(&self, extent: &Extent, holder: Option<StatementId>) -> bool {
        let (code, outline) = (&self.context.function.code, self.context.sources.outlined(extent.start.file));
        self.context.sources.file(extent.start.file).includes_in(extent)
            || self.view.all_ops_in(extent).any(|op| {
                matches!(
                    code.kind(op),
                    OpKind::Call(_) | OpKind::Divide | OpKind::Truncate | OpKind::Unreachable | OpKind::Load(None)
                ) && self.view.point(op).is_some_and(|point| outline.statement_at(point) == holder)
            })
    }

    /// Whether control goes straight through the statement. A loop without code may still never end.
    fn is_inert(&self, id: Id) -> bool {
        let (statement, outline) = (self.statement(id), self.outline(id));
        let mut calls = outline.calls_in(&statement.quote.extent).map(|call| &outline.calls[call]);
        let may_call = calls.any(|call| !self.context.sources.is_macro_without_call(call));
        let holds_block = self.with_inner(id).any(|inner| self.statement(inner).kind == StatementKind::Block);
        !self.has_code(id) && !may_call && !holds_block && !self.may_jump(id) && statement.kind != StatementKind::Macro
    }

    /// The first statement of a block, if nothing runs before it as the start of a `for` does.
    fn first_inner(&self, id: Id) -> Option<Id> {
        let outer = self.statement(id);
        if outer.kind != StatementKind::Block {
            return None;
        }
        let inner = self.with_inner(id).nth(1)?;
        (!self.may_stop_in(&(outer.start()..self.statement(inner).start()), Some(id.id))).then_some(inner)
    }
}
