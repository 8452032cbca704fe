//! The statements of a tree.

use super::Builder;
use crate::tree::{Kind, Slot};
use crate::{Control, Statement, StatementKind};

impl Builder<'_> {
    pub(super) fn add_statement(&mut self, node: usize) {
        let Some(parent) = self.parents[node] else { return };
        if *self.kind(node) == Kind::Block {
            let is_before_test = *self.kind(parent) == Kind::Do && self.constant_condition(parent).is_none();
            self.outline.closing_braces.push((self.at(node), is_before_test));
        }
        let Some((kind, control)) = self.classify(node) else { return };
        // Each arm without braces is a block of its own.
        let block = match self.kind(parent) {
            Kind::Block => parent,
            _ => self.child(parent, self.node(node).slot).filter(|_| *self.kind(node) != Kind::Handler).unwrap_or(node),
        };
        self.outline.statements.push(Statement {
            quote: self.brief(node),
            kind,
            control,
            block: self.extent(block).start.next(),
            is_labelled: self.follows_label(node) || *self.kind(node) == Kind::Handler,
            parent: None,
            previous: None,
            next: None,
            inner: 0,
            owner: None,
        });
    }

    /// `None` for what is no statement. The braces of a body are none.
    fn classify(&self, node: usize) -> Option<(StatementKind, Control)> {
        let has_no_test = || self.child(node, Slot::Condition).is_none() || self.constant_condition(node) == Some(true);
        let has_else = || self.child(node, Slot::Else).is_some();
        Some(match self.kind(node) {
            Kind::Statement => (StatementKind::Plain, Control::Other),
            // A macro that is switched off leaves such as `((void) 0)`.
            Kind::Idle if self.is_wholly_made(node) && !self.follows_label(node) => return None,
            Kind::Idle => (StatementKind::Idle, Control::Other),
            // It stands for its label, which the next statement must not lose. It counts as little as `{}` does.
            Kind::Empty if self.follows_label(node) => (StatementKind::Block, Control::Block),
            Kind::Break => (StatementKind::Jump, Control::Break),
            Kind::Return | Kind::Jump => (StatementKind::Jump, Control::Other),
            Kind::Block if self.node(node).slot == Slot::Part || self.follows_label(node) => {
                (StatementKind::Block, Control::Block)
            }
            Kind::Try | Kind::Handler => (StatementKind::Block, Control::Other),
            Kind::If => (StatementKind::Plain, Control::If { has_else: has_else() }),
            Kind::IfConstexpr => (StatementKind::Block, Control::If { has_else: has_else() }),
            Kind::Do if self.constant_condition(node) == Some(false) => (StatementKind::Block, Control::Switch),
            Kind::Do => (StatementKind::Block, Control::Loop),
            Kind::While if has_no_test() => (StatementKind::Block, Control::Loop),
            Kind::While | Kind::Each => (StatementKind::Plain, Control::Loop),
            Kind::Switch => (StatementKind::Plain, Control::Switch),
            _ => return None,
        })
    }

    fn constant_condition(&self, node: usize) -> Option<bool> {
        self.node(self.child(node, Slot::Condition)?).value.truth()
    }

    /// A label has no nodes inside it, and stands just before its statement.
    fn follows_label(&self, node: usize) -> bool {
        self.kind(node - 1).is_label() && self.parents[node - 1] == self.parents[node]
    }

    fn is_wholly_made(&self, node: usize) -> bool {
        self.node(node).value.truth().is_some() && self.outline.expansion_at(self.extent(node).start).is_some()
    }
}
