//! Accepts a match only where the compiled edges have the shape of the source's graph.

use std::collections::HashMap;

use witness_core::model::{Graph, Target};

use super::Subject;
use crate::internal::source::Shape;
use crate::internal::wasm::find::{Shown, Test, Traced, is_impossible};
use crate::internal::wasm::read::{Edge, Kind};

/// The most folded atoms whose values are worked out by trying each.
const MAX_UNKNOWN_CONSTANTS: usize = 6;

/// How a decision's last atom is tested.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Branches,
    /// It joins the constants that the other atoms leave.
    Value,
    /// It is the only one, and picks between two constants.
    Select,
}

pub struct Fit {
    pub traced: Traced,
    pub constants: Vec<Option<bool>>,
    pub claimed: Vec<usize>,
    pub spent: Vec<usize>,
}

/// The source's graph, with values given to the atoms that have no code.
pub struct Folded<'a> {
    graph: &'a Graph,
    values: Vec<Option<bool>>,
}

impl Folded<'_> {
    fn skip(&self, mut target: Target) -> Target {
        while let Target::Node(atom) = target
            && let Some(value) = self.values[atom as usize]
        {
            target = self.graph.0[atom as usize].edge(value);
        }
        target
    }

    /// The next atom that has code, or the outcome.
    pub fn after(&self, atom: usize, value: bool) -> Target {
        self.skip(self.graph.0[atom].edge(value))
    }

    fn reached(&self) -> Vec<bool> {
        let mut reached = vec![false; self.values.len()];
        reached[0] = true;
        for (atom, node) in self.graph.0.iter().enumerate() {
            for value in [true, false].into_iter().filter(|&value| self.values[atom] != Some(!value)) {
                if let Target::Node(next) = node.edge(value) {
                    reached[next as usize] |= reached[atom];
                }
            }
        }
        reached
    }
}

impl Subject<'_> {
    pub(super) fn fit_as(&self, form: Form, sites: &[Vec<usize>]) -> Option<Fit> {
        let atoms = &self.decision.atoms;
        let graph = self.decision.formula.graph();
        let last = atoms.len() - 1;
        let mut sites = sites.to_vec();
        let as_value = |atom: usize| atom == last && form != Form::Branches;
        match form {
            Form::Select if last > 0 => return None,
            Form::Value if last == 0 => return None,
            Form::Branches if sites.iter().all(Vec::is_empty) => return None,
            Form::Branches => {}
            _ => sites[last].clear(),
        }
        let has_code = |atom: usize| !sites[atom].is_empty() || as_value(atom);
        let literal = |atom: usize| if let Shape::Literal(value) = atoms[atom].shape { Some(value) } else { None };
        let unknown: Vec<usize> =
            (0..=last).filter(|&a| !has_code(a) && literal(a).is_none() && self.may_be_folded(&atoms[a])).collect();
        if unknown.len() > MAX_UNKNOWN_CONSTANTS {
            return None;
        }

        let mut fits = (0..1 << unknown.len()).filter_map(|guess: usize| {
            let guessed =
                |atom: usize| unknown.iter().position(|&other| other == atom).map(|bit| guess >> bit & 1 == 1);
            let values = (0..=last).map(|atom| literal(atom).or(guessed(atom)).filter(|_| !has_code(atom))).collect();
            let folded = Folded { graph: &graph, values };
            let reached = folded.reached();
            // Exactly the atoms with code must be left, and each way to leave them is tried once.
            let is_whole = (0..=last).all(|atom| has_code(atom) == (reached[atom] && folded.values[atom].is_none()));
            let is_repeat = unknown.iter().any(|&atom| !reached[atom] && folded.values[atom] == Some(true));
            let mut fit = (is_whole && !is_repeat).then(|| self.fit_folded(form, &sites, &folded))??;
            for atom in (0..=last).filter(|&atom| !has_code(atom)) {
                let value = folded.values[atom].filter(|_| reached[atom]);
                fit.traced.tests[atom].shown = value.map_or(Shown::Never, Shown::Constant);
                fit.constants[atom] = value.or(literal(atom));
            }
            Some(fit)
        });
        fits.next().filter(|_| fits.next().is_none())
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
            fit.traced.tests[last].shown = Shown::Values(vec![reading]);
            return Some(fit);
        }

        let tail = if form == Form::Value { Some(self.tail_block(sites)?) } else { None };
        let routes = self.routes(sites, tail)?;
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
            // Where a macro or a `?:` has several ways out, they are measured at object level as well.
            let is_single = leaving.iter().all(|edge| edge.from == leaving[0].from);
            if is_single || matches!(atoms[atom].shape, Shape::Pattern(_)) {
                let own =
                    blocks.iter().filter(|&&block| !is_single || self.function.is_rust || block == leaving[0].from);
                fit.claimed.extend(own.map(|&block| code.last(block)).filter(|&op| self.kind(op) != Kind::Table));
            }
            let fixed = code.fixed_arm(leaving[0].from).filter(|_| is_single && atoms[atom].may_be_constant);
            fit.constants[atom] = labelled.iter().find(|(edge, _)| Some(edge.arm) == fixed).map(|&(_, value)| value);
            fit.traced.tests[atom].shown = Shown::Edges(labelled);
        }
        match tail {
            Some(tail) => self.fit_tail(tail, &exits, folded, &mut fit)?,
            None if !self.function.is_rust && !self.exits_agree(&exits) => return None,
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
            (Target::Outcome(_), Target::Outcome(if_true)) => match self.outcomes(leaving, exits)? {
                Some(outcomes) => outcomes.into_iter().map(|outcome| outcome == if_true).collect(),
                None => self.by_operation(atom, leaving).filter(|_| exits.is_empty() && !rejoins)?,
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
