//! The arm `_ => return $error` of a macro that is one `match`. All of its code lies in the use's argument.

use crate::files::Sources;
use crate::matching::View;
use crate::read::{Compiled, Kind};
use witness_outline::{Extent, Match, Outline};

pub struct ReturnedArgument {
    pub arm: usize,
    uses: Vec<Extent>,
}

impl ReturnedArgument {
    /// `None` unless that arm is the only one that holds an argument.
    pub fn of(written: &Match, home: &Outline, view: &View, sources: &Sources) -> Option<Self> {
        let rule = home.macro_rules.iter().find(|rule| rule.expression == Some(written.head.extent.start))?;
        let texts = written.arms.iter().enumerate().flat_map(|(index, arm)| {
            let statements = arm.body.iter().flat_map(|body| home.statements_in(body));
            statements.map(move |own| (index, &home.statements[own].quote.text))
        });
        let with_arguments: Vec<_> = texts.filter(|(_, text)| text.contains('$')).collect();
        let [(arm, text)] = with_arguments[..] else { return None };

        let outlines = view.owners.iter().filter_map(|&(file, _)| sources.outline(file));
        let uses = outlines.flat_map(|outline| &outline.macro_uses).filter(|used| used.name == rule.name);
        let all: Vec<&Extent> = uses.map(|used| &used.quote.extent).collect();
        let is_innermost = |own: &&&Extent| all.iter().all(|other| other == *own || !own.contains(&other.start));
        let uses = all.iter().filter(is_innermost).map(|&own| own.clone()).collect();
        (text.starts_with("return $") && written.arms.iter().all(|arm| arm.guard.is_none()))
            .then_some(Self { arm, uses })
    }

    /// Whether `way` starts in a use and leaves the function. From the other arms, a way into a use leads to its test.
    pub fn is_taken_by(&self, way: &[usize], function: &Compiled, view: &View) -> bool {
        let code = &function.code;
        let mut ops = way.iter().flat_map(|&block| code.blocks[block].ops.clone());
        let leaves = way.last().is_some_and(|&block| code.blocks[block].next.is_empty())
            && ops.clone().all(|op| code.kind(op) != Kind::Unreachable);
        let first = ops.find(|&op| !code.kind(op).is_passage() && view.point(op).is_some());
        leaves && first.is_some_and(|op| self.uses.iter().any(|used| view.lies_in(op, used)))
    }
}
