//! Lists the mutants of each condition, and plans those that all of its compiled copies can hold.

use std::collections::{HashMap, HashSet};

use witness_core::model::{Cause, Condition, Hindrance, Level, Mutant, Mutation};
use witness_outline::{Atom, Decision, Relation, Role, Shape};

use super::tables::{CopyIn, Tables};
use crate::copies::FunctionAt;
use crate::probe::ProbePlan;

pub type MutantPlans = HashMap<FunctionAt, ProbePlan>;

/// Those that the source gives condition `index`. `atom` is the atom that it is all of.
pub fn of_written(decision: &Decision, index: usize, atom: Option<&Atom>) -> Vec<Mutant> {
    let boundary = match decision.conditions[index].relation {
        Some(Relation::Lt) => Some(Mutation::Le),
        Some(Relation::Le) => Some(Mutation::Lt),
        Some(Relation::Gt) => Some(Mutation::Ge),
        Some(Relation::Ge) => Some(Mutation::Gt),
        _ => None,
    };
    // A pattern that did not match has nothing to bind, and neither way out of `?` has the value of the other.
    let takes_apart = atom.is_some_and(|atom| matches!(atom.shape, Shape::Pattern(..) | Shape::Iteration(_)));
    let mutant = |change: Mutation| {
        let lacks_value = decision.role == Role::Try || takes_apart && change == Mutation::True;
        Mutant { change, hindrance: lacks_value.then_some(Hindrance::NoProgram) }
    };
    [Mutation::True, Mutation::False].into_iter().chain(boundary).map(mutant).collect()
}

/// Settles which mutants can be run. They are numbered as [`witness_core::model::Inventory::mutants`] does.
pub fn plan(tables: &mut Tables) -> MutantPlans {
    let untraced: HashSet<&str> = tables.untraced.iter().map(|own| own.key.as_str()).collect();
    let (mut plans, mut id) = (MutantPlans::new(), 0);
    for table in &mut tables.all {
        let decision = &mut table.decision;
        // An edit of code that no program holds changes nothing, so its mutants are missed.
        let is_dropped = decision.cause == Some(Cause::Dropped);
        let is_fitted =
            decision.level == Level::Source && !table.copies.is_empty() && !untraced.contains(&*decision.key);
        for (index, condition) in decision.conditions.iter_mut().enumerate() {
            if condition.configuration {
                condition.mutants.clear();
            } else if condition.mutants.is_empty() {
                condition.mutants = Condition::mutants_that_cannot_run(Hindrance::NotFitted);
            }
            for Mutant { change, hindrance } in &mut condition.mutants {
                if hindrance.is_none() {
                    let copies = table.copies.iter().map(|(copy, _)| *copy);
                    let added = if is_fitted || is_dropped {
                        add(id, *change, index, copies, &mut plans)
                    } else {
                        Err(Hindrance::NotFitted)
                    };
                    *hindrance = added.err();
                }
                id += 1;
            }
        }
    }
    plans
}

/// An edit of the source would change every copy, so a mutant goes into all of them or into none.
fn add<'a>(
    id: u32,
    change: Mutation,
    condition: usize,
    copies: impl Iterator<Item = CopyIn<'a>>,
    plans: &mut MutantPlans,
) -> Result<(), Hindrance> {
    let in_copy = |CopyIn { part, copy }: CopyIn<'a>| {
        let function = FunctionAt { core: part.core, index: part.analysis.function_index };
        Ok((function, copy.levers[condition].of(change)?))
    };
    for (function, (levers, boundary)) in copies.map(in_copy).collect::<Result<Vec<_>, Hindrance>>()? {
        plans.entry(function).or_default().add_mutant(id, levers, boundary);
    }
    Ok(())
}
