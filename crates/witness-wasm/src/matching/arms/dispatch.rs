//! Follows the tests of a `match` to where each of their edges lands.

use std::collections::{BTreeMap, BTreeSet};

use super::returned::ReturnedArgument;
use super::stray::Stray;
use crate::files::Sources;
use crate::find::{Guards, Observed, is_impossible};
use crate::matching::{Matches, SourceId, View};
use crate::read::{Compiled, Edge, Kind, Sink};
use witness_outline::{Arm, Extent, Match, MatchForm, Outline, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Landing {
    /// The block of another test.
    Test(usize),
    /// A guard that was matched, by its index in [`Dispatch::guards`].
    Guard(usize),
    /// A branch of a guard that was not.
    Unmatched(usize),
    /// The code of an arm, which in C an earlier arm may fall into.
    Arm(usize),
    /// The edge itself selects the arm.
    Selected(usize),
    /// No arm's code.
    Elsewhere,
}

/// One copy of an arm's guard.
pub struct GuardCopy {
    pub arm: usize,
    /// The block of its first branch.
    entry: usize,
    /// The edges that end it, with its outcome.
    pub exits: Vec<(Edge, bool)>,
}

/// One copy of the tests.
pub struct Tree {
    pub entry: Landing,
    /// Their blocks.
    pub tests: BTreeSet<usize>,
    pub landings: BTreeMap<Edge, Landing>,
    /// The arms in whose code no edge lands.
    pub unplaced: BTreeSet<usize>,
}

pub struct Dispatch<'a> {
    pub function: &'a Compiled<'a>,
    pub view: &'a View,
    pub written: &'a Match,
    pub guards: Vec<GuardCopy>,
    /// A guard's code may lie in a macro, so that an edge that seems to leave has selected nothing yet.
    pub has_hidden_guard: bool,
    compiler_guards: &'a Guards,
    sources: &'a Sources<'a>,
    tests: BTreeSet<usize>,
    /// For `if let`, the value of the condition on the edges that settle it.
    settled: BTreeMap<Edge, bool>,
    returned: Option<ReturnedArgument>,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        function: &'a Compiled,
        compiler_guards: &'a Guards,
        view: &'a View,
        sources: &'a Sources,
        id: SourceId,
        matches: &Matches,
        stray: Option<&Stray>,
    ) -> Option<Self> {
        let outline = sources.outline(id.0)?;
        let (code, written) = (&function.code, &outline.matches[id.1]);
        let in_frame = || matches.found.iter().filter(|found| found.frame == view.frame);
        let mut settled = BTreeMap::new();
        if let MatchForm::Condition(start) = written.form {
            for found in in_frame() {
                let atoms = &sources.outline(found.id.0)?.decisions[found.id.1].atoms;
                for (_, test) in atoms.iter().zip(&found.traced.tests).filter(|(atom, _)| atom.extent.start == start) {
                    settled.extend(
                        if let Observed::Edges(edges) = &test.observed { &edges[..] } else { &[] }.iter().copied(),
                    );
                }
            }
        }
        let own = written.arms.iter().map(|arm| &arm.quote.extent).chain([&written.tests_at]);
        let places = own.chain(stray.into_iter().flat_map(|stray| &stray.places));
        let is_own = |op: usize| view.point(op).is_some_and(|at| outline.owner(at) == written.owner);
        let is_test = |&op: &usize| {
            let is_free = matches!(written.form, MatchForm::Condition(_)) || !matches.claimed.contains(&op);
            (code.kind(op).is_branch() || code.kind(op) == Kind::Table)
                && is_free
                && function.origins[op].frame == view.frame
                && !compiler_guards.0.contains_key(&op)
                && code.fixed_arm(code.ops[op].block).is_none()
        };
        let tests = places
            .flat_map(|extent| {
                view.all_ops_in(extent)
                    .filter(move |&op| is_own(op) || stray.is_some_and(|stray| stray.places.contains(extent)))
            })
            .filter(is_test)
            .map(|op| code.ops[op].block)
            .collect();

        let (mut guards, mut has_hidden_guard) = (Vec::new(), false);
        for (arm, extent) in
            written.arms.iter().enumerate().filter_map(|(index, arm)| Some((index, arm.guard.as_ref()?)))
        {
            let known = guards.len();
            let own =
                in_frame().filter(|found| Some(found.id) == guard_decision(outline, extent).map(|index| (id.0, index)));
            guards.extend(own.filter_map(|found| {
                let exits: Vec<(Edge, bool)> = found.traced.outcomes().collect();
                let entry = found.claimed.iter().map(|&op| code.ops[op].block).min()?;
                Some(GuardCopy { arm, entry, exits })
            }));
            has_hidden_guard |= guards.len() == known
                && (outline.macro_rules.iter().any(|rule| rule.body.contains(&extent.start))
                    || outline.macro_uses.iter().any(|used| extent.contains(&used.quote.extent.start)));
        }
        let is_usable = !matches!(written.form, MatchForm::Condition(_)) || !settled.is_empty();
        let returned = ReturnedArgument::of(written, outline, view, sources);
        is_usable.then_some(Self {
            function,
            view,
            written,
            guards,
            has_hidden_guard,
            compiler_guards,
            sources,
            tests,
            settled,
            returned,
        })
    }

    /// A test or a guard that no other leads to starts a copy.
    pub fn trees(&self) -> Vec<Tree> {
        let tests = self.tests.iter().map(|&block| (block, Landing::Test(block)));
        let starts: BTreeMap<usize, Landing> = tests
            .chain(self.guards.iter().enumerate().map(|(index, guard)| (guard.entry, Landing::Guard(index))))
            .collect();
        let (mut trees, mut seen) = (Vec::new(), Vec::new());
        for entry in starts.into_values() {
            let mut tree = Tree {
                entry,
                tests: BTreeSet::new(),
                landings: BTreeMap::new(),
                unplaced: (0..self.written.arms.len()).collect(),
            };
            let mut pending = vec![entry];
            while let Some(node) = pending.pop() {
                if seen.contains(&node) {
                    continue;
                }
                let edges: Vec<(Edge, Option<usize>)> = match node {
                    Landing::Test(block) | Landing::Unmatched(block) => self
                        .possible_edges(block)
                        .map(|edge| (edge, self.settled.get(&edge).map(|&value| usize::from(!value))))
                        .collect(),
                    Landing::Guard(index) => self.guards[index]
                        .exits
                        .iter()
                        .map(|&(edge, holds)| (edge, holds.then_some(self.guards[index].arm)))
                        .collect(),
                    Landing::Selected(arm) if self.may_lose_a_guard(arm) => continue,
                    Landing::Arm(arm) | Landing::Selected(arm) => {
                        tree.unplaced.remove(&arm);
                        continue;
                    }
                    Landing::Elsewhere => continue,
                };
                seen.push(node);
                tree.tests.extend(if let Landing::Test(block) = node { Some(block) } else { None });
                for (edge, selected) in edges {
                    pending.push(
                        *tree
                            .landings
                            .entry(edge)
                            .or_insert_with(|| selected.map_or_else(|| self.landing(edge), Landing::Selected)),
                    );
                }
            }
            trees.extend((!tree.landings.is_empty()).then_some(tree));
        }
        trees
    }

    /// A guard is compiled for each alternative, and a copy whose two ways lead to one place is left out.
    fn may_lose_a_guard(&self, arm: usize) -> bool {
        let Arm { guard, alternatives, body, .. } = &self.written.arms[arm];
        let mut code = body.iter().flat_map(|body| self.view.all_ops_in(body));
        guard.is_some() && !alternatives.is_empty() && code.all(|op| self.function.code.kind(op).is_passage())
    }

    pub fn possible_edges(&self, block: usize) -> impl Iterator<Item = Edge> {
        self.function.code.edges(block).filter(|&edge| !is_impossible(self.function, edge))
    }

    /// The arm whose `part` holds `op`.
    fn arm_at(&self, op: usize, part: fn(&Arm) -> Option<&Extent>) -> Option<usize> {
        let point = self.view.point(op).filter(|&at| !self.sources.file(at.file).may_be_borrowed(at))?;
        self.written.arms.iter().position(|arm| part(arm).is_some_and(|extent| extent.contains(&point)))
    }

    fn landing(&self, edge: Edge) -> Landing {
        let (code, flow, written) = (&self.function.code, &self.function.flow, self.written);
        let mut way = self.compiler_guards.straight_line(self.function, code.target(edge));
        // A way that turns back has left, for another round of a loop.
        way.truncate(std::iter::once(&edge.from).chain(&way).zip(&way).take_while(|(from, to)| from < to).count());
        if let Some(returned) = self.returned.as_ref().filter(|own| own.is_taken_by(&way, self.function, self.view)) {
            return Landing::Arm(returned.arm);
        }
        let (mut guarded, mut bound, mut has_left) = (None, None, false);
        for op in
            way.iter().flat_map(|&block| code.blocks[block].ops.clone()).filter(|&op| code.kind(op) != Kind::Marker)
        {
            let is_stored = matches!(code.kind(op), Kind::Write(Sink::Slot(..)));
            if let Some(arm) = self.arm_at(op, |arm| arm.body.as_ref()) {
                return bound.map_or(Landing::Arm(arm), Landing::Selected);
            }
            if written.form == MatchForm::Value
                && is_stored
                && self.view.lies_in(op, &written.tests_at)
                && let Some(value @ (0 | 1)) = code.constant(code.ops[op].operands[0])
            {
                return Landing::Selected(usize::from(value == 0));
            }
            if has_left {
                continue;
            }
            guarded = guarded.or_else(|| self.arm_at(op, |arm| arm.guard.as_ref()));
            // Names are bound only once the pattern has matched.
            bound = bound.or_else(|| {
                self.arm_at(op, |arm| Some(&arm.quote.extent).filter(|_| arm.guard.is_none()))
                    .filter(|_| is_stored && written.form == MatchForm::Arms)
            });
            let is_own = self.view.point(op).is_none_or(|at| {
                at.file == written.tests_at.start.file
                    && (written.head.extent.start.line..=self.last_line()).contains(&at.line)
            });
            // A macro's next use evaluates its value anew.
            let starts_again = matches!(code.kind(op), Kind::Call(_))
                && self.view.lies_in(op, &written.head.extent)
                && !self.view.lies_in(op, &written.tests_at)
                && self.arm_at(op, |arm| Some(&arm.quote.extent)).is_none();
            has_left = guarded.is_none() && !code.kind(op).is_passage() && (!is_own || starts_again);
        }
        let Some(&last) = way.last() else { return Landing::Elsewhere };
        let is_next =
            |guard: &GuardCopy| guard.entry == last || guarded == Some(guard.arm) && flow.dominates(last, guard.entry);
        match self.guards.iter().enumerate().filter(|(_, guard)| is_next(guard)).min_by_key(|(_, guard)| guard.entry) {
            Some((index, _)) => Landing::Guard(index),
            None if self.tests.contains(&last) && !has_left => Landing::Test(last),
            None if code.blocks[last].next.len() > 1
                && self.arm_at(code.last(last), |arm| arm.guard.as_ref()).is_some() =>
            {
                Landing::Unmatched(last)
            }
            None => bound.map_or(Landing::Elsewhere, Landing::Selected),
        }
    }

    fn last_line(&self) -> u32 {
        self.written
            .arms
            .iter()
            .map(|arm| arm.last_line)
            .chain([self.written.head.extent.end.line])
            .max()
            .unwrap_or_default()
    }
}

/// The index of the decision that is the guard in `extent`.
fn guard_decision(outline: &Outline, extent: &Extent) -> Option<usize> {
    let from = outline.decisions.partition_point(|decision| decision.start() < extent.start);
    (from..outline.decisions.len())
        .take_while(|&index| extent.contains(&outline.decisions[index].start()))
        .find(|&index| outline.decisions[index].role == Role::If)
}
