//! Gates that are lower, higher, gone or new.

use witness_core::model::Gate;
use witness_verify::{Bound, Demand};

use crate::render::delta::notes::Note;

/// `verdict` is `None` for the gate on requirements.
pub fn changes(verdict: Option<&str>, base: &Gate, head: &Gate) -> Vec<Note> {
    let owner = verdict.map(|name| format!(" of `{name}`")).unwrap_or_default();
    let (before, after) = (Demand::all_in(base), Demand::all_in(head));
    let mut notes = Vec::new();
    for old in &before {
        let gate = format!("the gate `{}`{owner}", old.key);
        let Some(new) = after.iter().find(|new| new.key == old.key) else {
            let was_idle = old.bound == Bound::LeastPercent(0.0);
            notes.push(Note::rule(format!("{gate} is gone; it was {}", value(old.bound)), !was_idle));
            continue;
        };
        let is_weaker = match (old.bound, new.bound) {
            _ if old == new => continue,
            (Bound::LeastPercent(old), Bound::LeastPercent(new)) => new < old,
            (Bound::Most(old), Bound::Most(new)) => new > old,
            _ => true,
        };
        notes.push(Note::rule(format!("{gate} went from {} to {}", value(old.bound), value(new.bound)), is_weaker));
    }
    for new in after.iter().filter(|new| before.iter().all(|old| old.key != new.key)) {
        notes.push(Note::rule(format!("the gate `{}`{owner} is new, and is {}", new.key, value(new.bound)), false));
    }
    notes
}

fn value(bound: Bound) -> String {
    match bound {
        Bound::LeastPercent(percent) => format!("{percent}%"),
        Bound::Most(count) => count.to_string(),
        Bound::Term => "on".to_owned(),
    }
}
