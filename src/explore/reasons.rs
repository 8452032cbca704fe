//! Why no input was found for a gap, and no more than the search can vouch for.

use super::entries::{Approach, Entries};
use super::search::Search;

const MAX_REFUSALS: usize = 3;
const UNKNOWN: &str = "No input was found. That does not show that there is none.";

pub struct Reason {
    pub text: String,
    pub is_exhaustive: bool,
}

/// `search` is absent if nothing could be called.
pub fn reason(gap: usize, obstacle: Option<&str>, entries: &Entries, search: Option<&Search>) -> Reason {
    let approach = &entries.approaches[gap];
    let open = |text: String| Reason { text, is_exhaustive: false };
    let refusals = approach.refusals.iter().take(MAX_REFUSALS).map(|refusal| format!(" It cannot call {refusal}."));
    let refusals: String = refusals.collect();
    match (obstacle, search.filter(|_| !approach.entries.is_empty())) {
        (Some(obstacle), _) => open(format!("Not tried: {}.", obstacle.trim_end_matches('.'))),
        (_, None) => open(format!("Not tried: no function that witness can call is known to lead there.{refusals}")),
        (_, Some(search)) if search.tally.is_closed[gap] => {
            open("The input that the search found did not close it when it was run again.".to_owned())
        }
        (_, Some(search)) if search.tally_with_faults.is_closed[gap] => {
            open("Only an input that traps or runs too long was seen to close it.".to_owned())
        }
        (_, Some(search)) => swept(approach, entries, search).unwrap_or_else(|| open(format!("{UNKNOWN}{refusals}"))),
    }
}

fn swept(approach: &Approach, entries: &Entries, search: &Search) -> Option<Reason> {
    let called = if approach.gates.is_empty() { &approach.entries } else { &approach.gates };
    let is_done = |&entry: &usize| {
        search.sweeps[entry].is_done() && !search.sweeps[entry].is_flawed && entries.list[entry].is_whole
    };
    // A function without parameters is most often a test, whose inputs are written inside it.
    let takes_input = |&entry: &usize| !entries.list[entry].domains.is_empty();
    if !called.iter().all(is_done) || !called.iter().any(takes_input) {
        return None;
    }
    let one = |&entry: &usize| format!("`{}` ({} in all)", entries.list[entry].label(), search.sweeps[entry].size);
    let named = called.iter().map(one).collect::<Vec<_>>().join(" and of ");
    let tried = format!("Every valid input of {named} was tried on a fresh instance, and none closes it.");
    let doubt = match () {
        () if entries.keeps_state => " The module keeps state, so a sequence of calls still may.",
        () if approach.gates.is_empty() => " Other callers, or input from outside the module, still may.",
        () => "",
    };
    Some(Reason { text: tried + doubt, is_exhaustive: doubt.is_empty() })
}
