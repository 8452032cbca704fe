//! Keeps the parts of a decision from being proved in place of the whole.
//!
//! Where a macro `in_range!` holds `&&`, the decision `in_range!(x) || force` has a branch that its text does not
//! show. A pair for that branch alone would ignore that `force` can mask it, so the decision is given up.

use std::collections::HashSet;

use witness_core::model::Cause;
use witness_outline::{Atom, Construct, DecisionId, Role, Shape};

use crate::find::{ObjectDecision, Observed};
use crate::fit::{Context, Fit, Fitted, Misfit, View, view_of};
use crate::read::{FrameId, OpId};
use crate::sources::InFile;

/// A copy of a decision that is not measured, and the branches that go with it.
pub struct GivenUp {
    pub decision: InFile<DecisionId>,
    pub cause: Cause,
    pub ops: Vec<OpId>,
}

/// The branches that the source does not explain, before any is given up.
struct Unexplained<'a> {
    context: Context<'a>,
    views: &'a [View],
    all: HashSet<OpId>,
    /// Those that form a decision with another.
    compound: HashSet<OpId>,
}

/// The branches of what is given up leave `objects`, and `fitted` claims them.
pub fn give_up_parts(context: Context, objects: &mut Vec<ObjectDecision>, fitted: &mut Fitted) -> Vec<GivenUp> {
    let code = &context.function.code;
    let ops_of = |least_tests: usize| {
        let decisions = objects.iter().map(|object| &object.compiled).filter(|own| own.tests.len() >= least_tests);
        decisions.flat_map(|own| own.ops(code)).collect()
    };
    let unexplained = Unexplained { context, views: &fitted.views, all: ops_of(1), compound: ops_of(2) };

    let mut given_up = Vec::new();
    for fit in fitted.fits.extract_if(.., |fit| unexplained.is_hidden_in(fit)) {
        let (decision, cause) = (fit.decision, Cause::InMacro);
        fitted.misfits.push(Misfit { decision, frame: fit.frame, cause });
        given_up.push(GivenUp { decision, cause, ops: [fit.claimed, fit.compiled.ops(code)].concat() });
    }
    for misfit in &fitted.misfits {
        let mut sites = unexplained.sites_of(misfit.decision, misfit.frame);
        sites.extend(unexplained.at_loop_keyword(misfit));
        let parts = objects.extract_if(.., |object| object.compiled.ops(code).iter().any(|op| sites.contains(op)));
        let mut ops: Vec<OpId> = parts.flat_map(|object| object.compiled.ops(code)).collect();
        ops.extend(sites.iter().filter(|op| !fitted.claimed.contains(op) && !unexplained.all.contains(op)));
        given_up.push(GivenUp { decision: misfit.decision, cause: misfit.cause, ops });
    }
    // Neighbouring branches can form one object-level decision, so a part of a fitted one may have gone with those.
    let gone: HashSet<OpId> = given_up.iter().flat_map(|own| &own.ops).copied().collect();
    if !gone.is_empty() {
        let has_lost_part = |fit: &mut Fit| {
            let mut ops = unexplained.sites_of(fit.decision, fit.frame).into_iter().chain(fit.compiled.ops(code));
            ops.any(|op| gone.contains(&op) && unexplained.compound.contains(&op))
        };
        for fit in fitted.fits.extract_if(.., has_lost_part) {
            given_up.push(GivenUp { decision: fit.decision, cause: Cause::InMacro, ops: fit.claimed });
        }
    }
    fitted.claimed.extend(given_up.iter().flat_map(|own| &own.ops));
    given_up
}

impl Unexplained<'_> {
    /// Whether some of them are conditions of a compound decision that its text does not show.
    fn is_hidden_in(&self, fit: &Fit) -> bool {
        if fit.compiled.tests.len() < 2 || self.all.is_empty() {
            return false;
        }
        fit.compiled.ops(&self.context.function.code).iter().any(|op| self.all.contains(op))
            || self.sites_of(fit.decision, fit.frame).iter().any(|op| self.compound.contains(op))
            || self.is_hidden_in_last_value(fit)
    }

    /// In `a && EITHER(b, c)` as a value, `b` has a branch and `c` has none, so `b` would stand for both.
    fn is_hidden_in_last_value(&self, fit: &Fit) -> bool {
        let (Some(atom), Some(test)) =
            (self.context.sources.decision(fit.decision).atoms.last(), fit.compiled.tests.last())
        else {
            return false;
        };
        matches!(test.observed, Observed::Values(_))
            && !matches!(atom.shape, Shape::Comparison { .. })
            && self.starts_with_macro(fit.decision, atom)
            && view_of(self.views, fit.frame).sites_in(&atom.reach, atom.owner).any(|op| self.all.contains(&op))
    }

    /// The branches at a decision's atoms.
    fn sites_of(&self, id: InFile<DecisionId>, frame: FrameId) -> Vec<OpId> {
        let (decision, view) = (self.context.sources.decision(id), view_of(self.views, frame));
        decision.atoms.iter().flat_map(|atom| view.sites_in(&atom.reach, atom.owner)).collect()
    }

    /// clang tests the value of a loop's condition at its keyword, or for `do` at the end of its body.
    fn at_loop_keyword(&self, misfit: &Misfit) -> Vec<OpId> {
        let Context { function, sources, .. } = self.context;
        let (outline, decision) = (sources.outlined(misfit.decision.file), sources.decision(misfit.decision));
        if function.habits.places_branch_on_condition || decision.role != Role::Loop {
            return Vec::new();
        }
        let keyword = outline.statement_at(decision.start()).map(|id| outline.statements[id].start().alone());
        let after_body = decision.arms[1].as_ref().map(|body| body.end..decision.start());
        let view = view_of(self.views, misfit.frame);
        let sites = keyword.into_iter().chain(after_body).flat_map(|place| view.sites_in(&place, decision.owner));
        sites.filter(|op| self.all.contains(op)).collect()
    }

    fn starts_with_macro(&self, decision: InFile<DecisionId>, atom: &Atom) -> bool {
        let mut constructs = self.context.sources.outlined(decision.file).constructs_at(atom.extent.start);
        constructs.any(|(_, construct)| matches!(construct, Construct::Macro(_)))
    }
}
