//! Lists the mutants of each condition, and plans those that all of its compiled copies can hold.

use std::collections::{HashMap, HashSet};

use witness_core::model::{Cause, Condition, Hindrance, Level, Mutant, Mutation};
use witness_outline::{Atom, Decision, Outline, Quote, Relation, Role, Shape};

use super::numbering::Numbering;
use super::tables::{CopyIn, Origin, Tables};
use crate::copies::FunctionAt;
use crate::probe::ProbePlan;

pub type MutantPlans = HashMap<FunctionAt, ProbePlan>;

/// The index of a table, and that of one of its conditions.
type ConditionAt = (usize, usize);

/// Gives each condition the mutants that its source has.
pub fn add_to(conditions: &mut [Condition], written: &Decision, outline: &Outline) {
    for ((condition, quote), atom) in
        conditions.iter_mut().zip(&written.conditions).zip(written.atom_of_each_condition())
    {
        let boundary = match quote.relation {
            Some(Relation::Lt) => Some(Mutation::Le),
            Some(Relation::Le) => Some(Mutation::Lt),
            Some(Relation::Gt) => Some(Mutation::Ge),
            Some(Relation::Ge) => Some(Mutation::Gt),
            _ => None,
        };
        // A pattern that did not match has nothing to bind, and neither way out of `?` has the value of the other.
        let takes_apart = atom.is_some_and(|atom| takes_apart(atom, outline));
        let mutant = |change: Mutation| {
            let lacks_value = written.role == Role::Try || takes_apart && change == Mutation::True;
            Mutant { change, hindrance: lacks_value.then_some(Hindrance::NoProgram) }
        };
        condition.mutants = [Mutation::True, Mutation::False].into_iter().chain(boundary).map(mutant).collect();
    }
}

/// Whether later code uses what is inside the value that `atom` tests.
fn takes_apart(atom: &Atom, outline: &Outline) -> bool {
    match &atom.shape {
        Shape::Pattern(extent, part) => !part.is_last() || !outline.nameless_patterns.contains(extent),
        shape => matches!(shape, Shape::Iteration(_)),
    }
}

/// A condition in the definition of a C macro has none, since each expansion is code of its own.
pub fn origins(written: &Decision, numbering: &Numbering) -> Vec<Option<Origin>> {
    let origin = |Quote { shown, text, is_expanded, .. }: &Quote| {
        (!is_expanded).then(|| (numbering.place(shown.start.whole_line()), shown.start.column, text.clone()))
    };
    written.conditions.iter().map(origin).collect()
}

/// Settles which mutants can be run. They are numbered as [`witness_core::model::Inventory::mutants`] does.
pub fn plan(tables: &mut Tables) -> MutantPlans {
    let untraced: HashSet<&str> = tables.untraced.iter().map(|own| own.key.as_str()).collect();
    let mut plans = MutantPlans::new();
    let (mut id, mut settled) = (0, HashMap::new());
    for group in written_once(tables) {
        let is_fitted = group.iter().map(|&(table, _)| &tables.all[table]).all(|table| {
            let decision = &table.decision;
            // An edit of code that no program holds changes nothing, so its mutants are missed.
            decision.cause == Some(Cause::Dropped)
                || decision.level == Level::Source && !table.copies.is_empty() && !untraced.contains(&*decision.key)
        });
        let copies_of = |&(table, index): &ConditionAt| tables.all[table].copies.iter().map(move |own| (own.0, index));
        let (table, index) = group[0];
        let mut mutants = tables.all[table].decision.conditions[index].mutants.clone();
        if mutants.is_empty() {
            mutants = Condition::mutants_that_cannot_run(Hindrance::NotFitted);
        }
        for Mutant { change, hindrance } in &mut mutants {
            *hindrance = match *hindrance {
                None if is_fitted => add(id, *change, group.iter().flat_map(copies_of), &mut plans).err(),
                own => own.or(Some(Hindrance::NotFitted)),
            };
            id += 1;
        }
        settled.insert(group[0], mutants);
    }
    for (table, own) in tables.all.iter_mut().enumerate() {
        for (index, condition) in own.decision.conditions.iter_mut().enumerate() {
            condition.mutants = settled.remove(&(table, index)).unwrap_or_default();
        }
    }
    plans
}

/// The conditions that one edit would change together, in order. The first of each group lists the mutants of all.
fn written_once(tables: &Tables) -> Vec<Vec<ConditionAt>> {
    let (mut groups, mut known) = (Vec::<Vec<ConditionAt>>::new(), HashMap::new());
    for (table, own) in tables.all.iter().enumerate() {
        let origins = tables.origins.get(&own.decision.key);
        for (index, _) in own.decision.conditions.iter().enumerate().filter(|(_, own)| !own.configuration) {
            let origin = origins.and_then(|all| all.get(index)?.as_ref());
            let group = origin.map_or(groups.len(), |origin| *known.entry(origin).or_insert(groups.len()));
            if group == groups.len() {
                groups.push(Vec::new());
            }
            groups[group].push((table, index));
        }
    }
    groups
}

/// An edit of the source would change every copy, so a mutant goes into all of them or into none.
fn add<'a>(
    id: u32,
    change: Mutation,
    copies: impl Iterator<Item = (CopyIn<'a>, usize)>,
    plans: &mut MutantPlans,
) -> Result<(), Hindrance> {
    let in_copy = |(CopyIn { part, copy }, condition): (CopyIn<'a>, usize)| {
        let function = FunctionAt { core: part.core, index: part.analysis.function_index };
        Ok((function, copy.levers[condition].of(change)?))
    };
    for (function, (levers, boundary)) in copies.map(in_copy).collect::<Result<Vec<_>, Hindrance>>()? {
        plans.entry(function).or_default().add_mutant(id, levers, boundary);
    }
    Ok(())
}
