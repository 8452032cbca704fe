//! Accepts a fit only where the compiled edges have the shape of the source's graph.

use witness_core::model::Steps;
use witness_outline::index::PrimaryMap;
use witness_outline::{Arm, Atom, AtomId, Extent, Role, Shape, StatementKind};

use super::Fitter;
use super::constants::{Folded, Next};
use super::polarity::Polarity;
use super::routes::Routes;
use super::sites::Sites;
use crate::find::{CompiledDecision, Observed, Test, is_impossible};
use crate::fit::Fit;
use crate::read::{BlockId, Edge, OpId};

/// How a decision's last atom is tested.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Branches,
    /// It joins the constants that the other atoms leave.
    Value,
    /// It is the only one that varies, and picks between two constants.
    Select,
}

/// An edge that leaves the decision, with its outcome.
pub type Exit = (Edge, bool);

impl Fitter<'_> {
    pub(super) fn fit_as(&self, form: Form, sites: &Sites) -> Option<Fit> {
        if !self.may_have_form(form, sites) {
            return None;
        }
        let last = self.last_id();
        let mut sites = sites.clone();
        let mut has_code: PrimaryMap<AtomId, bool> = sites.values().map(|blocks| !blocks.is_empty()).collect();
        if form != Form::Branches {
            let atom = self.atom(last);
            if form == Form::Value && !self.may_be_folded(atom) && self.ops_of(atom).next().is_none() {
                return None;
            }
            sites[last].clear();
            has_code[last] = true;
        }
        let graph = self.decision.formula.graph();
        let folded = self.fold(&graph, &has_code)?;
        let mut fit = if sites.values().all(Vec::is_empty) {
            self.fit_without_branches(form)?
        } else {
            self.fit_branches(form, &sites, &folded)?
        };
        let reached = folded.reached();
        for id in self.atom_ids().filter(|&id| !has_code[id]) {
            let value = if reached[id] { folded.values[id] } else { None };
            fit.compiled.tests[id.index()].observed = value.map_or(Observed::Never, Observed::Constant);
            fit.constants[id.index()] = value.or(self.atom(id).constancy.value());
        }
        Some(fit)
    }

    fn may_have_form(&self, form: Form, sites: &Sites) -> bool {
        let mut earlier = self.atom_ids().filter(|&id| id != self.last_id());
        match form {
            Form::Branches => sites.values().any(|blocks| !blocks.is_empty()),
            Form::Value => self.decision.atoms.len() > 1 || self.is_lone_operation(),
            Form::Select => earlier.all(|id| sites[id].is_empty() && self.atom(id).constancy.value().is_some()),
        }
    }

    /// One in which no atom is observed yet.
    fn blank_fit(&self) -> Fit {
        let count = self.decision.atoms.len();
        Fit {
            decision: self.id,
            frame: self.view.frame,
            compiled: CompiledDecision {
                steps: Steps::of(&self.decision.formula.graph()),
                tests: vec![Test::default(); count],
            },
            constants: vec![None; count],
            claimed: Vec::new(),
            read_values: Vec::new(),
        }
    }

    fn fit_without_branches(&self, form: Form) -> Option<Fit> {
        let reading = if form == Form::Select { self.lone_select()? } else { self.lone_value()? };
        let mut fit = self.blank_fit();
        fit.claimed.push(reading.op);
        fit.compiled.tests[self.last_id().index()].observed = Observed::Values(vec![reading]);
        Some(fit)
    }

    fn fit_branches(&self, form: Form, sites: &Sites, folded: &Folded) -> Option<Fit> {
        let tail = if form == Form::Value { Some(self.tail_block(sites)?) } else { None };
        let routes = self.routes(sites, tail)?;
        // Where several paths lead to an atom, an `.await` that waits must keep which one it was.
        if self.function.is_async() && self.function.future.is_none() && self.decision.conditions.len() > 2 {
            return None;
        }
        let mut fit = self.blank_fit();
        let mut exits: Vec<Exit> = Vec::new();
        for (atom, blocks) in sites.iter().filter(|(_, blocks)| !blocks.is_empty()) {
            let edges = blocks.iter().flat_map(|&block| self.code.edges(block));
            let leaves_atom = |edge: &Edge| routes.get(edge) != Some(&atom) && !is_impossible(self.function, *edge);
            let leaving: Vec<Edge> = edges.filter(leaves_atom).collect();
            let values = self.values_on(&leaving, atom, &routes, folded, &exits)?;
            if !values.contains(&true) || !values.contains(&false) {
                return None;
            }
            for (&edge, &value) in leaving.iter().zip(&values) {
                if let Next::Outcome(outcome) = folded.after(atom, value) {
                    exits.push((edge, outcome));
                }
            }
            fit.claimed.extend(self.own_branches(atom, blocks, &leaving));
            fit.compiled.tests[atom.index()].observed = Observed::Edges(leaving.into_iter().zip(values).collect());
        }
        match tail {
            Some(tail) => self.fit_tail(tail, *exits.last()?, folded, &mut fit)?,
            None if !self.function.habits.cleans_up_on_edges && !self.exits_agree(&exits) => return None,
            None => {}
        }
        Some(fit)
    }

    /// The branches that stand for nothing but the atom. Where a macro or a `?:` in it has several ways out, they stand
    /// for conditions of their own as well, and are left to be found.
    fn own_branches(&self, atom: AtomId, blocks: &[BlockId], leaving: &[Edge]) -> Vec<OpId> {
        if let Shape::Pattern(..) = self.atom(atom).shape {
            blocks.iter().map(|&block| self.code.terminator(block)).collect()
        } else if leaving.iter().all(|edge| edge.from == leaving[0].from) {
            vec![self.code.terminator(leaving[0].from)]
        } else {
            Vec::new()
        }
    }

    /// The value that `atom` has on each edge that leaves it. `exits` are those of the atoms before it.
    fn values_on(
        &self,
        leaving: &[Edge],
        atom: AtomId,
        routes: &Routes,
        folded: &Folded,
        exits: &[Exit],
    ) -> Option<Vec<bool>> {
        let [when_false, when_true] = [false, true].map(|value| folded.after(atom, value));
        let leads_to = |edge: &Edge, next: Next| match next {
            Next::Atom(next) => routes.get(edge) == Some(&next),
            Next::Outcome(_) => !routes.contains_key(edge),
        };
        if !leaving.iter().all(|edge| leads_to(edge, when_true) || leads_to(edge, when_false)) {
            return None;
        }
        let rejoins = leaving.iter().all(|&edge| self.destination(edge) == self.destination(leaving[0]));
        if when_false == when_true {
            // Constants make the atom's value irrelevant, so its edges must meet.
            return if rejoins { self.by_operation(atom, leaving) } else { None };
        }
        let (Next::Outcome(_), Next::Outcome(outcome_if_true)) = (when_false, when_true) else {
            return Some(leaving.iter().map(|edge| leads_to(edge, when_true)).collect());
        };
        if rejoins && folded.values.values().all(Option::is_none) {
            // Both arms are empty.
            return self.by_operation(atom, leaving);
        }
        if self.may_have_lost_tests(self.atom(atom)) {
            return None;
        }
        match self.polarity(leaving, exits) {
            Polarity::Known(outcomes) => Some(outcomes.into_iter().map(|outcome| outcome == outcome_if_true).collect()),
            Polarity::Unknown if exits.is_empty() && !rejoins => self.by_operation(atom, leaving),
            Polarity::Unknown | Polarity::Contradictory => None,
        }
    }

    /// Where both arms of an `if` are empty, rustc drops the last tests of a pattern. Those that are left do not settle it.
    fn may_have_lost_tests(&self, atom: &Atom) -> bool {
        let (decision, file) = (self.decision, self.sources.file(atom.extent.start.file));
        let is_pattern = match &atom.shape {
            Shape::Pattern(..) => file.text_at(atom.extent.start).is_some_and(|text| text.starts_with(b"let")),
            Shape::Macro(_) => !file.is_c,
            _ => false,
        };
        let is_empty = |arm: &Extent| {
            let outline = self.sources.outlined(arm.start.file);
            let mut statements = outline.statements_in(arm).map(|id| outline.statements[id].kind);
            statements.all(|kind| matches!(kind, StatementKind::Plain | StatementKind::Block))
                && !self.view.all_ops_in(arm).any(|op| self.code.kind(op).does_work())
        };
        // A guard that fails may lead to any other arm.
        let has_empty_rival = |guard: &Extent| {
            let is_own = |arm: &Arm| arm.guard.as_ref() == Some(guard);
            let matches = self.sources.outlined(guard.start.file).matches.iter();
            let mut arms =
                matches.filter(|own| own.has_written_arms() && own.arms.iter().any(is_own)).flat_map(|own| &own.arms);
            arms.any(|arm| !is_own(arm) && arm.body.iter().all(is_empty))
        };
        is_pattern
            && decision.role == Role::If
            && decision.arms.iter().flatten().all(is_empty)
            && decision.guard.as_ref().is_none_or(has_empty_rival)
    }

    /// C has no clean-up on the way out, so all edges with one outcome lead to one place.
    fn exits_agree(&self, exits: &[Exit]) -> bool {
        [false, true].into_iter().all(|outcome| {
            let mut places = exits.iter().filter(|exit| exit.1 == outcome).map(|&(edge, _)| self.destination(edge));
            let first = places.next();
            places.all(|place| Some(place) == first)
        })
    }
}
