//! Fits one source decision to compiled branches. An atom is an operand of `&&` or `||`. For `if a && b { x } else { y }`:
//!
//! 1. `sites` gives each branch to an atom by position: one to `a`, and one to `b`.
//! 2. `constants` gives a value to each atom that has no branch, if the source or the code shows it.
//! 3. `routes` follows each edge. One of `a`'s goes on to `b`, so `a` is true there, as the source's graph has it.
//! 4. Both of `b`'s edges leave. `polarity` finds that one enters `x` and the other joins `a`'s way out. Failing
//!    that, `operation` compares the instruction with the text.
//! 5. Had it been `return a && b`, `b` would have no branch, and `value` would find where it is written.
//!
//! `shape` takes these steps, and accepts the result only if all of them agree with the source. `operands` then looks into
//! each atom that holds several conditions.

mod constants;
mod eager;
mod generics;
mod operands;
mod operation;
mod polarity;
mod routes;
mod shape;
mod sites;
mod value;

use std::sync::LazyLock;

use regex::Regex;
use shape::Form;
use sites::Sites;
use witness_core::model::Cause;
use witness_outline::{Atom, AtomId, Decision, DecisionId, Extent, Role, Shape};

use super::{Context, Fit, Fitted, Misfit, View};
use crate::find::Checks;
use crate::read::{Code, Compiled, OpId, demangle};
use crate::sources::{InFile, Sources, is_past_last_column};

/// One decision, and the frame that it is fitted to.
#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    function: &'a Compiled<'a>,
    code: &'a Code,
    checks: &'a Checks,
    sources: &'a Sources<'a>,
    view: &'a View,
    id: InFile<DecisionId>,
    decision: &'a Decision,
    /// For a decision inside an atom, the op that shows that atom's value.
    tested_by: Option<OpId>,
}

/// Fits those of `decisions` that are no `?`.
pub fn fit_all(context: Context, view: &View, decisions: &[InFile<DecisionId>], fitted: &mut Fitted) {
    let sources = context.sources;
    for &id in decisions.iter().filter(|&&id| sources.decision(id).role != Role::Try) {
        for copy in Fitter::new(context, view, id).fit_or_refuse() {
            match copy {
                Ok(fit) => fitted.add(fit),
                Err(Cause::NoBranch) if is_inside_composed(sources, id, fitted) => {}
                Err(cause) => fitted.misfits.push(Misfit { decision: id, frame: view.frame, cause }),
            }
        }
    }
}

/// Whether it is a macro's body, whose branches a larger decision has taken.
fn is_inside_composed(sources: &Sources, id: InFile<DecisionId>, fitted: &Fitted) -> bool {
    let start = sources.decision(id).atoms[0].extent.start;
    fitted.fits.iter().map(|fit| sources.decision(fit.decision)).any(|whole| whole.is_composed && whole.holds(start))
}

impl<'a> Fitter<'a> {
    pub fn new(Context { function, checks, sources }: Context<'a>, view: &'a View, id: InFile<DecisionId>) -> Self {
        Self {
            function,
            code: &function.code,
            checks,
            sources,
            view,
            id,
            decision: sources.decision(id),
            tested_by: None,
        }
    }

    /// A result for each copy that the frame has.
    fn fit_or_refuse(&self) -> Vec<Result<Fit, Cause>> {
        let (decision, sources) = (self.decision, self.sources);
        let shares_position = |atom: &Atom| sources.file(atom.extent.start.file).may_share_branches(&atom.extent);
        if is_past_last_column(&decision.quote.extent) {
            vec![Err(Cause::LongLine)]
        } else if !self.has_code()
            || decision
                .variant
                .as_ref()
                .is_some_and(|variant| self.is_among(&variant.others) && !self.is_among(&variant.own))
        {
            Vec::new()
        } else if decision.variant.as_ref().is_some_and(|variant| !self.is_among(&variant.own)) {
            vec![Err(Cause::UnseenInstance)]
        } else if decision.atoms.iter().any(shares_position) {
            vec![Err(Cause::OtherShape)]
        } else {
            self.fit_copies()
        }
    }

    /// Whether the frame is one of some instantiations, or a lambda in one. libclang numbers lambdas in its own way.
    fn is_among(&self, symbols: &[String]) -> bool {
        static LAMBDA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$_\d+").expect("valid"));
        let plain = |name: &str| LAMBDA.replace_all(name, "").into_owned();
        let own = plain(&self.function.instantiation(self.view.frame));
        // The name of a lambda holds that of its function, without what that returns.
        let is_around = |name: &str| name.split_once(' ').is_some_and(|(_, rest)| own.contains(&format!("{rest}::")));
        symbols
            .iter()
            .map(|symbol| plain(&demangle(symbol)))
            .any(|name| name == own || is_around(&name) || own.contains(&format!("{name}::")))
    }

    pub fn has_code(&self) -> bool {
        let (view, decision) = (self.view, self.decision);
        let has_work = |extent: &Extent, owner| view.ops_in(extent, owner).any(|op| self.code.kind(op).does_work());
        let is_configured = decision.atoms.iter().any(|atom| atom.constancy.is_configuration());
        if !decision.is_composed && !is_configured && has_work(&decision.quote.extent, decision.owner) {
            return true;
        }
        let mut atoms = decision.atoms.iter().filter(|atom| !atom.constancy.is_configuration());
        atoms.any(|atom| has_work(&atom.reach, atom.owner) || view.has_site_in(&atom.reach, atom.owner))
    }

    pub fn fit_copies(&self) -> Vec<Result<Fit, Cause>> {
        self.copies().iter().map(|sites| self.fit(sites)).collect()
    }

    fn fit(&self, sites: &Sites) -> Result<Fit, Cause> {
        if let Some(cause) = self.decision.doubt {
            return Err(cause);
        }
        self.open_atoms(self.fit_atoms(sites)?)
    }

    fn fit_atoms(&self, sites: &Sites) -> Result<Fit, Cause> {
        self.forms(sites).iter().find_map(|&form| self.fit_as(form, sites)).ok_or_else(|| self.why_no_fit(sites))
    }

    /// The ways in which compilers translate a decision in this role, likeliest first.
    fn forms(&self, sites: &Sites) -> &'static [Form] {
        match self.decision.role {
            Role::Value => &[Form::Value, Form::Branches],
            Role::Assert => &[Form::Branches, Form::Value],
            _ if self.function.habits.stores_values_in_slots => &[Form::Branches],
            Role::Loop => &[Form::Value, Form::Branches],
            _ if sites[self.last_id()].is_empty() || !self.decision.literal_arms.contains(&None) => {
                &[Form::Select, Form::Value, Form::Branches]
            }
            _ => &[Form::Branches, Form::Value],
        }
    }

    fn why_no_fit(&self, sites: &Sites) -> Cause {
        let is_unknown_constant = |(id, blocks): (AtomId, &Vec<_>)| {
            blocks.is_empty() && self.atom(id).constancy.value().is_none() && self.may_be_folded(self.atom(id))
        };
        if self.decision.atoms.iter().any(|atom| matches!(atom.shape, Shape::Pattern(_, part) if part.count > 1)) {
            Cause::Parts
        } else if sites.values().all(Vec::is_empty) {
            Cause::NoBranch
        } else if sites.iter().any(is_unknown_constant) {
            Cause::UnknownConstant
        } else {
            Cause::OtherShape
        }
    }

    /// Whether `copy` enters an arm of this very use of a macro, or evaluates one of its arguments.
    pub fn is_of_this_use(&self, copy: &Fit) -> bool {
        let used = &self.decision.quote.shown;
        let has_own_arms = self.decision.quote.extent == *used;
        copy.compiled.tests.iter().flat_map(|test| test.edges()).any(|&(edge, _)| {
            has_own_arms && self.arm_entered(edge).is_some()
                || self.code.ops_of(edge.from).any(|op| self.view.lies_in(op, used))
        })
    }

    fn atom(&self, id: AtomId) -> &'a Atom {
        &self.decision.atoms[id]
    }

    fn atom_ids(&self) -> impl DoubleEndedIterator<Item = AtomId> + use<> {
        (0..self.decision.atoms.len()).map(AtomId::new)
    }

    fn last_id(&self) -> AtomId {
        AtomId::new(self.decision.atoms.len() - 1)
    }

    /// The ops at an atom, with the parentheses and `!` around it.
    fn ops_of(&self, atom: &Atom) -> impl Iterator<Item = OpId> + use<'a> {
        self.view.ops_in(&atom.reach, atom.owner)
    }
}
