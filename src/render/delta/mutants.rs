//! The mutants of a change.

use std::collections::HashSet;

use witness_core::ledger::{Status, Subject};
use witness_core::model::{DecisionReport, McdcReport, Mutation};

use super::conditions::{Edits, is_edited};
use super::items::OtherGap;
use super::matching::{self, Reports, Sides};

/// The ids of the decisions of the verdict `name` that were added or edited since `base`, in order.
pub fn patched_decisions(base: &Reports, name: &str, head: McdcReport) -> Vec<u32> {
    let (head, nothing) = (Reports::from([(name.to_owned(), head)]), McdcReport::default());
    let old = matching::verdicts(base, &head).into_iter().find_map(|(old, new)| new.and(old));
    let sides = Sides::new(name, old.map_or(&nothing, |(_, report)| report), &head[name]);
    sides.decisions.iter().filter(|&&pair| is_edited(pair)).filter_map(|(_, new)| Some(new.as_ref()?.id)).collect()
}

/// The open mutants that the change brings: those of its own decisions, and those that the base caught. Where nothing
/// tells what it changed, all that are open.
pub fn newly_missed(sides: &Sides, has_base: bool, edits: Option<Edits>) -> Vec<OtherGap> {
    let [base, head] = sides.ledgers.each_ref().map(|side| &side.ledger);
    let mut missed = Vec::new();
    for &(old, new) in &sides.decisions {
        let Some(new) = new else { continue };
        let is_in_patch = match edits {
            _ if has_base && !sides.is_reanalysed => is_edited((old, Some(new))),
            Some(edits) => is_touched(new, edits),
            None => true,
        };
        let of_old = old
            .into_iter()
            .flat_map(|old| (0..old.conditions.len()).flat_map(|index| base.mutants(old.id as usize, index)));
        let caught: HashSet<(&str, Option<Mutation>)> = of_old
            .filter(|own| own.status == Status::Covered)
            .map(|own| (&*own.text, own.subject.mutation()))
            .collect();
        for own in (0..new.conditions.len()).flat_map(|index| head.mutants(new.id as usize, index)) {
            let Subject::Mutant { change, .. } = own.subject else { continue };
            if own.status.is_open() && (is_in_patch || caught.contains(&(&*own.text, Some(change)))) {
                missed.push(OtherGap { shortfall: own.sentence(), ..OtherGap::of(sides.name, own) });
            }
        }
    }
    missed
}

fn is_touched(decision: &DecisionReport, edits: Edits) -> bool {
    let (Some(file), Some(first)) = (&decision.source_file, decision.source_line) else { return false };
    let ends = decision.conditions.iter().filter_map(|condition| condition.span).map(|span| span.end_line);
    edits(file, first..=ends.fold(first, u32::max))
}
