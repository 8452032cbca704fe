//! The arm `_ => return $error` of a macro that is one `match`. All of its code lies in the use's argument.

use crate::fit::View;
use crate::read::{BlockId, Compiled, OpKind};
use crate::sources::Sources;
use witness_outline::index::indexed;
use witness_outline::{ArmId, Extent, Match, Outline};

pub struct ReturnedArgument {
    pub arm: ArmId,
    uses: Vec<Extent>,
}

impl ReturnedArgument {
    /// `None` unless that arm is the only one that holds an argument.
    pub fn of(written: &Match, home: &Outline, view: &View, sources: &Sources) -> Option<Self> {
        let rule = home.macro_rules.iter().find(|rule| rule.expression == Some(written.head.extent.start))?;
        let texts = indexed(&written.arms).flat_map(|(index, arm)| {
            let statements = arm.body.iter().flat_map(|body| home.statements_in(body));
            statements.map(move |own| (index, &home.statements[own].quote.text))
        });
        let with_arguments: Vec<_> = texts.filter(|(_, text)| text.contains('$')).collect();
        let [(arm, text)] = with_arguments[..] else { return None };

        let outlines = view.owners.iter().filter_map(|owner| sources.outline(owner.file));
        let uses = outlines.flat_map(|outline| &outline.macro_uses).filter(|used| used.name == rule.name);
        let all: Vec<&Extent> = uses.map(|used| &used.quote.extent).collect();
        let is_innermost = |own: &&&Extent| all.iter().all(|other| other == *own || !own.contains(&other.start));
        let uses = all.iter().filter(is_innermost).map(|&own| own.clone()).collect();
        (text.starts_with("return $") && written.arms.iter().all(|arm| arm.guard.is_none()))
            .then_some(Self { arm, uses })
    }

    /// Whether `path` starts in a use and leaves the function. From the other arms, a path into a use leads to its test.
    pub fn is_taken_by(&self, path: &[BlockId], function: &Compiled, view: &View) -> bool {
        let code = &function.code;
        let mut ops = code.ops_along(path);
        let leaves = path.last().is_some_and(|&block| code.successors(block).is_empty())
            && ops.clone().all(|op| code.kind(op) != OpKind::Unreachable);
        let first = ops.find(|&op| code.kind(op).does_work() && view.point(op).is_some());
        leaves && first.is_some_and(|op| self.uses.iter().any(|used| view.lies_in(op, used)))
    }
}
