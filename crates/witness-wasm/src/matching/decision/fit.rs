//! Accepts a match only where the compiled edges have the shape of the source's graph.

use std::collections::HashMap;

use witness_core::model::Target;

use super::Matcher;
use super::constants::Folded;
use super::polarity::Signs;
use crate::find::{Observed, Test, Traced, is_impossible};
use crate::read::Edge;
use witness_outline::Shape;

/// How a decision's last atom is tested.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Branches,
    /// It joins the constants that the other atoms leave.
    Value,
    /// It is the only one that varies, and picks between two constants.
    Select,
}

pub struct Fit {
    pub traced: Traced,
    pub constants: Vec<Option<bool>>,
    pub claimed: Vec<usize>,
    pub spent: Vec<usize>,
}

impl Matcher<'_> {
    pub(super) fn fit_as(&self, form: Form, sites: &[Vec<usize>]) -> Option<Fit> {
        let atoms = &self.decision.atoms;
        let graph = self.decision.formula.graph();
        let last = atoms.len() - 1;
        let mut sites = sites.to_vec();
        let as_value = |atom: usize| atom == last && form != Form::Branches;
        match form {
            Form::Select if atoms[..last].iter().any(|atom| atom.constancy.value().is_none()) => return None,
            Form::Select if sites[..last].iter().any(|sites| !sites.is_empty()) => return None,
            Form::Value if last == 0 && !self.is_lone_comparison() => return None,
            Form::Branches if sites.iter().all(Vec::is_empty) => return None,
            Form::Branches => {}
            _ => sites[last].clear(),
        }
        let is_compiled = |atom: usize| {
            self.may_be_folded(&atoms[atom])
                || self.view.ops_in(&atoms[atom].reach, atoms[atom].owner).next().is_some()
                || form == Form::Select
        };
        let has_code: Vec<bool> =
            (0..=last).map(|atom| !sites[atom].is_empty() || as_value(atom) && is_compiled(atom)).collect();
        let folded = self.fold(&graph, &has_code).filter(|_| form == Form::Branches || has_code[last])?;
        let (mut fit, reached) = (self.fit_folded(form, &sites, &folded)?, folded.reached());
        for atom in (0..=last).filter(|&atom| !has_code[atom]) {
            let value = folded.values[atom].filter(|_| reached[atom]);
            fit.traced.tests[atom].observed = value.map_or(Observed::Never, Observed::Constant);
            fit.constants[atom] = value.or(atoms[atom].constancy.value());
        }
        Some(fit)
    }

    fn fit_folded(&self, form: Form, sites: &[Vec<usize>], folded: &Folded) -> Option<Fit> {
        let (code, atoms) = (&self.function.code, &self.decision.atoms);
        let last = atoms.len() - 1;
        let mut fit = Fit {
            traced: Traced { steps: self.decision.steps(), tests: vec![Test::default(); atoms.len()] },
            constants: vec![None; atoms.len()],
            claimed: Vec::new(),
            spent: Vec::new(),
        };
        if sites.iter().all(Vec::is_empty) {
            let reading = if form == Form::Select { self.lone_select()? } else { self.lone_value()? };
            fit.claimed.push(reading.op);
            fit.traced.tests[last].observed = Observed::Values(vec![reading]);
            return Some(fit);
        }

        let tail = if form == Form::Value { Some(self.tail_block(sites)?) } else { None };
        let routes = self.routes(sites, tail).filter(|_| self.survives_waiting(sites, tail))?;
        let mut exits = Vec::new();
        for (atom, blocks) in sites.iter().enumerate().filter(|(_, blocks)| !blocks.is_empty()) {
            let edges = blocks.iter().flat_map(|&block| code.edges(block));
            let leaving: Vec<Edge> =
                edges.filter(|edge| routes.get(edge) != Some(&atom) && !is_impossible(self.function, *edge)).collect();
            let labelled = self.label(atom, &leaving, &routes, folded, &exits)?;
            exits.extend(labelled.iter().filter_map(|&(edge, value)| match folded.after(atom, value) {
                Target::Outcome(outcome) => Some((edge, outcome)),
                Target::Node(_) => None,
            }));
            // Where a macro or a `?:` has several ways out, its own conditions must be found as well.
            let is_single = leaving.iter().all(|edge| edge.from == leaving[0].from);
            if is_single || matches!(atoms[atom].shape, Shape::Pattern(_)) {
                let own = blocks.iter().filter(|&&block| {
                    !is_single || matches!(atoms[atom].shape, Shape::Pattern(_)) || block == leaving[0].from
                });
                fit.claimed.extend(own.map(|&block| code.last(block)));
            }

            fit.traced.tests[atom].observed = Observed::Edges(labelled);
        }
        match tail {
            Some(tail) => self.fit_tail(tail, &exits, folded, &mut fit)?,
            None if !self.function.habits.cleans_up_on_edges && !self.exits_agree(&exits) => return None,
            None => {}
        }
        Some(fit)
    }

    /// Gives each edge that leaves an atom the value that the atom has there.
    fn label(
        &self,
        atom: usize,
        leaving: &[Edge],
        routes: &HashMap<Edge, usize>,
        folded: &Folded,
        exits: &[(Edge, bool)],
    ) -> Option<Vec<(Edge, bool)>> {
        let [when_false, when_true] = [false, true].map(|value| folded.after(atom, value));
        let leads_to = |edge: &Edge, target: Target| match target {
            Target::Node(next) => routes.get(edge) == Some(&(next as usize)),
            Target::Outcome(_) => !routes.contains_key(edge),
        };
        if !leaving.iter().all(|edge| leads_to(edge, when_true) || leads_to(edge, when_false)) {
            return None;
        }
        let rejoins = leaving.iter().all(|&edge| self.destination(edge) == self.destination(leaving[0]));
        let values: Vec<bool> = match (when_false, when_true) {
            _ if when_false == when_true => self.by_operation(atom, leaving).filter(|_| rejoins)?,
            // Both arms are empty.
            (Target::Outcome(_), Target::Outcome(_)) if rejoins && folded.values.iter().all(Option::is_none) => {
                self.by_operation(atom, leaving)?
            }
            (Target::Outcome(_), Target::Outcome(if_true)) => match self.outcomes(leaving, exits) {
                Signs::Conflict => return None,
                Signs::Show(outcomes) => outcomes.into_iter().map(|outcome| outcome == if_true).collect(),
                Signs::Absent => self.by_operation(atom, leaving).filter(|_| exits.is_empty() && !rejoins)?,
            },
            _ => leaving.iter().map(|edge| leads_to(edge, when_true)).collect(),
        };
        (values.contains(&true) && values.contains(&false)).then(|| leaving.iter().copied().zip(values).collect())
    }

    /// C has no clean-up on the way out, so all edges with one outcome lead to one place.
    fn exits_agree(&self, exits: &[(Edge, bool)]) -> bool {
        let mut places = [None; 2];
        exits.iter().all(|&(edge, outcome)| {
            *places[usize::from(outcome)].get_or_insert(self.destination(edge)) == self.destination(edge)
        })
    }
}
