//! Finds the tests and guards of a `match`, and joins them into a tree for each compiled copy.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use witness_core::model::Step;
use witness_outline::index::indexed;
use witness_outline::{Arm, ArmId, Atom, Extent, Match, MatchForm, MatchId, Outline, PartOf, Point, Role, Shape};

use super::displaced::Displaced;
use super::landing::Landing;
use super::returned::ReturnedArgument;
use crate::find::{Test, is_impossible};
use crate::fit::{Context, Fit, Fitted, View};
use crate::read::{BlockId, Edge, OpId};
use crate::sources::InFile;

/// One copy of an arm's guard.
pub struct GuardCopy {
    pub arm: ArmId,
    /// The block of its first branch.
    pub entry: BlockId,
    /// The edges that end it, with its outcome.
    pub exits: Vec<(Edge, bool)>,
}

/// One copy of the tests.
pub struct Tree {
    pub entry: Landing,
    /// Their blocks.
    pub tests: BTreeSet<BlockId>,
    pub landings: BTreeMap<Edge, Landing>,
    /// The arms in whose code no edge lands.
    pub unplaced: BTreeSet<ArmId>,
}

pub struct Dispatch<'a> {
    pub context: Context<'a>,
    pub view: &'a View,
    pub written: &'a Match,
    /// The blocks that end in a test, of any copy.
    pub tests: BTreeSet<BlockId>,
    pub guards: Vec<GuardCopy>,
    /// A guard's code may lie in a macro, so that an edge that seems to leave has selected nothing yet.
    pub has_hidden_guard: bool,
    pub returned: Option<ReturnedArgument>,
    /// For `if let`, the arm that is selected on each edge that settles the condition.
    settled: BTreeMap<Edge, ArmId>,
}

/// A `match` that stands for a condition has two arms: the pattern, and then all else.
pub fn arm_for(is_matched: bool) -> ArmId {
    ArmId::new(usize::from(!is_matched))
}

/// The tests that `fit` has for the pattern of the condition that starts at `start`.
fn parts_at<'f>(context: Context, fit: &'f Fit, start: Point) -> Vec<(PartOf, &'f Test)> {
    let decision = context.sources.decision(fit.decision);
    if !decision.holds(start) {
        return Vec::new();
    }
    let atoms = decision.atom_of_each_condition();
    let part = |(step, test): (&Step, &'f Test)| match (*atoms.get(*step.conditions.first()? as usize)?)? {
        Atom { shape: Shape::Pattern(_, part), extent, .. } if extent.start == start => Some((*part, test)),
        _ => None,
    };
    fit.compiled.steps.0.iter().zip(&fit.compiled.tests).filter_map(part).collect()
}

impl<'a> Dispatch<'a> {
    /// `None` for the pattern of a condition that was not fitted.
    pub fn new(
        context: Context<'a>,
        view: &'a View,
        id: InFile<MatchId>,
        fitted: &Fitted,
        displaced: Option<&Displaced>,
    ) -> Option<Self> {
        let (outline, written) = (context.sources.outlined(id.file), context.sources.arms(id));
        let mut dispatch = Self {
            context,
            view,
            written,
            tests: BTreeSet::new(),
            guards: Vec::new(),
            has_hidden_guard: false,
            returned: ReturnedArgument::of(written, outline, view, context.sources),
            settled: BTreeMap::new(),
        };
        let fits = fitted.fits.iter().filter(|fit| fit.frame == view.frame);
        if let MatchForm::Condition(start) = written.form {
            for fit in fits.clone() {
                for (part, test) in parts_at(context, fit, start) {
                    let edges = test.edges().iter().filter(|(_, value)| part.is_last() || !value);
                    dispatch.settled.extend(edges.map(|&(edge, value)| (edge, arm_for(value))));
                }
            }
            if dispatch.settled.is_empty() {
                return None;
            }
        }
        dispatch.find_tests(outline, fitted, displaced);
        for (arm, own) in indexed(&written.arms) {
            if let Some(guard) = &own.guard {
                dispatch.find_guard(arm, guard, outline, fits.clone());
            }
        }
        Some(dispatch)
    }

    fn find_tests(&mut self, outline: &Outline, fitted: &Fitted, displaced: Option<&Displaced>) {
        let (Context { function, checks, .. }, view, written) = (self.context, self.view, self.written);
        let code = &function.code;
        let own_places = written.arms.iter().map(|arm| &arm.quote.extent).chain([&written.tests_at]);
        let is_own =
            |&op: &OpId| view.point(op).is_some_and(|at| outline.owner(at) == written.owner || self.is_at_use(at));
        let own = own_places.flat_map(|extent| view.all_ops_in(extent)).filter(is_own);
        let elsewhere =
            displaced.into_iter().flat_map(|displaced| &displaced.places).flat_map(|extent| view.all_ops_in(extent));
        // The branches of `if let` are its decision's as well.
        let fits = fitted.fits.iter().filter(|_| written.form == MatchForm::Value);
        let parts = fits.flat_map(|fit| parts_at(self.context, fit, written.head.extent.start));
        let of_parts: HashSet<OpId> = parts.flat_map(|(_, test)| test.ops(code)).collect();
        let is_free = |op: OpId| {
            matches!(written.form, MatchForm::Condition(_)) || of_parts.contains(&op) || !fitted.claimed.contains(&op)
        };
        let is_test = |&op: &OpId| {
            code.kind(op).is_branch_or_table()
                && is_free(op)
                && function.origins[op].frame == view.frame
                && !checks.contains(op)
                && code.fixed_edge(code.block_of(op)).is_none()
        };
        self.tests = own.chain(elsewhere).filter(is_test).map(|op| code.block_of(op)).collect();
    }

    fn find_guard<'f>(&mut self, arm: ArmId, guard: &Extent, outline: &Outline, fits: impl Iterator<Item = &'f Fit>) {
        let decision = outline.decisions_in(guard).find(|&id| outline.decisions[id].role == Role::If);
        let decision = decision.map(|id| InFile { file: guard.start.file, id });
        let known = self.guards.len();
        for fit in fits.filter(|fit| Some(fit.decision) == decision) {
            if let Some(&first) = fit.claimed.iter().min() {
                let entry = self.context.function.code.block_of(first);
                self.guards.push(GuardCopy { arm, entry, exits: fit.compiled.exits() });
            }
        }
        let may_be_in_macro = || {
            outline.macro_rules.iter().any(|rule| rule.body.contains(&guard.start))
                || outline.macro_uses.iter().any(|used| guard.contains(&used.quote.extent.start))
        };
        self.has_hidden_guard |= self.guards.len() == known && may_be_in_macro();
    }

    /// Each copy has a root: its first test or guard. Going through them in order, whatever no earlier tree has reached
    /// is such a root.
    pub fn trees(&self) -> Vec<Tree> {
        let tests = self.tests.iter().map(|&block| (block, Landing::Test(block)));
        let guards = self.guards.iter().enumerate().map(|(index, guard)| (guard.entry, Landing::Guard(index)));
        let roots: BTreeMap<BlockId, Landing> = tests.chain(guards).collect();
        let mut seen = HashSet::new();
        let trees = roots.into_values().map(|root| self.tree_from(root, &mut seen));
        trees.filter(|tree| !tree.landings.is_empty()).collect()
    }

    fn tree_from(&self, entry: Landing, seen: &mut HashSet<Landing>) -> Tree {
        let unplaced = indexed(&self.written.arms).map(|(arm, _)| arm).collect();
        let mut tree = Tree { entry, tests: BTreeSet::new(), landings: BTreeMap::new(), unplaced };
        let mut pending = vec![entry];
        while let Some(node) = pending.pop() {
            match node {
                Landing::Selected(arm) if self.may_lose_a_guard(arm) => {}
                Landing::Body(arm) | Landing::Selected(arm) => _ = tree.unplaced.remove(&arm),
                Landing::Elsewhere => {}
                Landing::Test(_) | Landing::Guard(_) | Landing::UnfittedGuard(_) if seen.insert(node) => {
                    if let Landing::Test(block) = node {
                        tree.tests.insert(block);
                    }
                    for (edge, selected) in self.edges_of(node) {
                        let landing = || selected.map_or_else(|| self.landing(edge), Landing::Selected);
                        pending.push(*tree.landings.entry(edge).or_insert_with(landing));
                    }
                }
                _ => {}
            }
        }
        tree
    }

    /// The edges out of a test or a guard, each with the arm that taking it is sure to select.
    fn edges_of(&self, node: Landing) -> Vec<(Edge, Option<ArmId>)> {
        let function = self.context.function;
        match node {
            Landing::Test(block) | Landing::UnfittedGuard(block) => {
                let possible = function.code.edges(block).filter(|&edge| !is_impossible(function, edge));
                possible.map(|edge| (edge, self.settled.get(&edge).copied())).collect()
            }
            Landing::Guard(index) => {
                let GuardCopy { arm, exits, .. } = &self.guards[index];
                exits.iter().map(|&(edge, holds)| (edge, holds.then_some(*arm))).collect()
            }
            Landing::Body(_) | Landing::Selected(_) | Landing::Elsewhere => Vec::new(),
        }
    }

    /// A guard is compiled for each alternative, and a copy whose two ways lead to one place is left out. The arm can
    /// then be selected on an edge that lands elsewhere.
    fn may_lose_a_guard(&self, arm: ArmId) -> bool {
        let Arm { guard, alternatives, .. } = &self.written.arms[arm];
        guard.is_some() && !alternatives.is_empty() && !self.has_code(arm)
    }

    /// The patterns of arms that a macro repeats are written at its use.
    pub(super) fn is_at_use(&self, point: Point) -> bool {
        self.written.form == MatchForm::Repeated && self.written.head.shown.contains(&point)
    }

    fn has_code(&self, arm: ArmId) -> bool {
        let mut ops = self.written.arms[arm].body.iter().flat_map(|body| self.view.all_ops_in(body));
        ops.any(|op| self.context.function.code.kind(op).does_work())
    }
}
