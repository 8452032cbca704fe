//! Gives each decision one truth table, which all its compiled copies share.

use std::collections::{BTreeMap, HashMap};

use witness_core::model::{Cause, Decision, NO_CONDITION, Place, Untraced};

use super::copies::Names;
use super::numbering::{CodeIdentity, Part};
use super::shares::Copied;
use crate::analysis::{DecisionCopy, Home, Instantiation};

#[derive(Clone, Copy)]
pub struct CopyIn<'a> {
    pub part: &'a Part<'a>,
    pub copy: &'a DecisionCopy,
}

pub struct Table<'a> {
    pub decision: Decision,
    /// Each with the number of its instantiation. Only rows of one instantiation can form a pair.
    pub copies: Vec<(CopyIn<'a>, u32)>,
}

/// The line, the column and the text of a condition. Macros and templates can make several conditions of one.
pub type Origin = (Place, u32, String);

#[derive(Default)]
pub struct Tables<'a> {
    pub all: Vec<Table<'a>>,
    /// The source decisions of which some copy, or every copy, has no probes.
    pub untraced: Vec<Untraced>,
    /// By the key of each source decision, if there are mutants: where each of its conditions is written.
    pub origins: HashMap<String, Vec<Option<Origin>>>,
}

impl<'a> CopyIn<'a> {
    fn identity(self) -> (&'a Instantiation, CodeIdentity) {
        let own = &self.copy.instantiation;
        (own, if own.inlined.is_some() { CodeIdentity::InlinedIn(self.part.core) } else { self.part.code })
    }
}

impl Copied for CopyIn<'_> {
    fn home(&self) -> &Home {
        &self.copy.instantiation.home
    }

    fn is_folded(&self) -> bool {
        self.copy.instantiation.constants.iter().any(Option::is_some)
    }
}

impl<'a> Tables<'a> {
    pub fn add(&mut self, mut decision: Decision, copies: Vec<CopyIn<'a>>) {
        let (numbers, names) = instantiations(&copies);
        if names.len() > 1 {
            decision.instantiations = names;
        }
        if let Some(CopyIn { part, copy }) = copies.first() {
            decision.traps_on = decision.traps_on.or(copy.traps_on);
            for (step, branches) in copy.steps.0.iter().zip(&copy.branches) {
                for &condition in step.conditions.iter().filter(|&&own| own != NO_CONDITION) {
                    decision.conditions[condition as usize].branch_id =
                        branches.first().map(|id| id + part.first_branch);
                }
            }
        }
        decision.branches.extend(copies.iter().flat_map(|own| own.part.branches(&own.copy.all_branches)));
        decision.branches.sort_unstable();
        decision.branches.dedup();
        if copies.iter().any(|own| own.copy.first_slot.is_none()) {
            decision.cause = Some(Cause::TooManyPaths);
            decision.note = Some(format!("not measured: {}", Cause::TooManyPaths.meaning()));
        }
        self.all.push(Table { decision, copies: copies.into_iter().zip(numbers).collect() });
    }

    /// It counts, and no test can cover it.
    pub fn add_unmeasured(&mut self, decision: Decision, cause: Cause) {
        self.list_untraced(&decision, cause);
        self.add(Decision { note: Some(note(cause)), cause: Some(cause), ..decision }, Vec::new());
    }

    pub fn list_untraced(&mut self, decision: &Decision, cause: Cause) {
        self.untraced.push(Untraced {
            key: decision.key.clone(),
            function: decision.function,
            place: decision.place.unwrap_or_default(),
            text: decision.text.clone().unwrap_or_default(),
            ..untraced(cause)
        });
    }
}

pub fn note(cause: Cause) -> String {
    format!("{}: {}", cause.reason().name(), cause.meaning())
}

/// An entry that has only its cause so far.
pub fn untraced(cause: Cause) -> Untraced {
    Untraced { reason: cause.reason(), detail: cause.meaning().to_owned(), cause: Some(cause), ..Untraced::default() }
}

/// The number of each copy's instantiation, and the name of each instantiation.
fn instantiations(copies: &[CopyIn]) -> (Vec<u32>, Vec<String>) {
    let mut distinct: BTreeMap<_, u32> = copies.iter().map(|own| (own.identity(), 0)).collect();
    let mut names = Vec::new();
    let mut namesakes = Names::default();
    for ((Instantiation { home, .. }, _), number) in &mut distinct {
        *number = names.len() as u32;
        names.push(namesakes.next(&home.function));
    }
    (copies.iter().map(|own| distinct[&own.identity()]).collect(), names)
}
