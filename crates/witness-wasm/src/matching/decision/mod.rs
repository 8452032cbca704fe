//! Matches one source decision to compiled branches. For `if a && b { x } else { y }`:
//!
//! 1. `sites` gives each branch to an atom by position: one to `a`, and one to `b`.
//! 2. `constants` gives a value to each atom that has no branch, if the source or the code shows it.
//! 3. `routes` follows each edge. One of `a`'s goes on to `b`, so `a` is true there, as the source's graph has it.
//! 4. Both of `b`'s edges leave. `polarity` finds that one enters `x` and the other joins `a`'s way out. Failing
//!    that, `operation` compares the instruction with the text.
//! 5. Had it been `return a && b`, `b` would have no branch, and `value` would find where it is written.

mod constants;
mod eager;
mod fit;
mod operation;
mod polarity;
mod routes;
mod sites;
mod value;

use fit::{Fit, Form};
use witness_core::model::Cause;

use super::{Match, Matches, Mismatch, SourceId, View};
use crate::files::Sources;
use crate::find::{Guards, Observed};
use crate::read::{Compiled, Kind};
use witness_outline::{Atom, Decision, Extent, Role};

/// One decision, and the frame that it is matched against.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub function: &'a Compiled<'a>,
    pub guards: &'a Guards,
    pub view: &'a View,
    pub decision: &'a Decision,
}

pub fn match_all(
    function: &Compiled,
    guards: &Guards,
    view: &View,
    sources: &Sources,
    decisions: &[SourceId],
    matches: &mut Matches,
) {
    for (id, decision) in decisions
        .iter()
        .filter_map(|&id| Some((id, &sources.outline(id.0)?.decisions[id.1])))
        .filter(|(_, decision)| decision.role != Role::Try)
    {
        let matcher = Matcher { function, guards, view, decision };
        let is_argument =
            || decision.calls_around.iter().any(|call| view.sites_in(&call.alone(), decision.owner).next().is_some());
        let copies = if !decision.is_inactive && matcher.has_code() {
            let is_shared = |atom: &Atom| sources.file(atom.extent.start.file).may_share_branches(&atom.extent);
            if decision.atoms.iter().any(is_shared) { vec![Err(Cause::OtherShape)] } else { matcher.match_copies(id) }
        } else {
            Vec::from_iter(is_argument().then_some(Err(Cause::InMacro)))
        };
        let is_around = |found: &Match| {
            let whole = sources.outline(found.id.0).map(|outline| &outline.decisions[found.id.1]);
            whole.is_some_and(|whole| whole.is_composed && whole.holds(decision.atoms[0].extent.start))
        };
        for copy in copies {
            match copy {
                Ok(found) => matches.add(found),
                // What is left of a macro's body where a larger decision has taken its branches.
                Err(Cause::NoBranch) if matches.found.iter().any(is_around) => {}
                Err(cause) => matches.failed.push(Mismatch { id, frame: view.frame, cause }),
            }
        }
    }
}

impl Matcher<'_> {
    pub fn has_code(&self) -> bool {
        let (view, decision) = (self.view, self.decision);
        let has_work = |extent: &Extent, owner| view.ops_in(extent, owner).any(|op| !self.kind(op).is_passage());
        let mut atoms = decision.atoms.iter().filter(|atom| !atom.constancy.is_configuration());
        let is_whole = !decision.is_composed && atoms.clone().count() == decision.atoms.len();
        is_whole && has_work(&decision.quote.extent, decision.owner)
            || atoms.any(|atom| {
                has_work(&atom.reach, atom.owner) || view.sites_in(&atom.reach, atom.owner).next().is_some()
            })
    }

    pub fn match_copies(&self, id: SourceId) -> Vec<Result<Match, Cause>> {
        let found = |Fit { traced, constants, claimed, spent }| Match {
            id,
            frame: self.view.frame,
            traced,
            constants,
            claimed,
            spent,
        };
        self.copies().iter().map(|sites| self.fit(sites).map(found)).collect()
    }

    /// Tries each way in which compilers translate a decision in this role.
    fn fit(&self, sites: &[Vec<usize>]) -> Result<Fit, Cause> {
        self.decision.doubt.map_or(Ok(()), Err)?;
        let last_has_branch = sites.last().is_some_and(|sites| !sites.is_empty());
        let forms: &[Form] = match self.decision.role {
            Role::Value => &[Form::Value, Form::Branches],
            Role::Assert => &[Form::Branches, Form::Value],
            _ if self.function.habits.stores_values_in_slots => &[Form::Branches],
            Role::Loop => &[Form::Value, Form::Branches],
            _ if last_has_branch => &[Form::Branches, Form::Value],
            _ => &[Form::Select, Form::Value, Form::Branches],
        };
        let is_unknown = |(atom, sites): (&Atom, &Vec<usize>)| {
            sites.is_empty() && atom.constancy.value().is_none() && self.may_be_folded(atom)
        };
        let cause = if sites.iter().all(Vec::is_empty) {
            Cause::NoBranch
        } else if self.decision.atoms.iter().zip(sites).any(is_unknown) {
            Cause::UnknownConstant
        } else {
            Cause::OtherShape
        };
        let mut fit = forms.iter().find_map(|&form| self.fit_as(form, sites)).ok_or(cause)?;
        for (atom, test) in self.decision.atoms.iter().zip(&mut fit.traced.tests) {
            if atom.conditions.len() > 1 && !matches!(test.observed, Observed::Never) {
                test.leaves = self.eager_leaves(atom, &test.observed, &mut fit.spent).ok_or(Cause::EagerChanged)?;
            }
        }
        Ok(fit)
    }

    /// Whether `copy` enters an arm of this very use of a macro, or evaluates one of its arguments.
    pub fn shows_use(&self, copy: &Match) -> bool {
        let (code, used) = (&self.function.code, &self.decision.quote.shown);
        let edges = copy
            .traced
            .tests
            .iter()
            .flat_map(|test| if let Observed::Edges(edges) = &test.observed { &edges[..] } else { &[] });
        let has_own_arms = self.decision.quote.extent == *used;
        edges.into_iter().any(|&(edge, _)| {
            has_own_arms && self.arm_entered(edge).is_some()
                || code.blocks[edge.from].ops.clone().any(|op| self.lies_in(op, used))
        })
    }

    fn kind(&self, op: usize) -> Kind {
        self.function.code.kind(op)
    }

    fn lies_in(&self, op: usize, extent: &Extent) -> bool {
        self.view.lies_in(op, extent)
    }
}
