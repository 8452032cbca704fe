//! Justifications whose `lines` stayed where they were while their code moved.

use std::collections::{HashMap, HashSet};

use witness_core::ledger::Ledger;
use witness_core::model::{Excused, Justification, JustificationReport};

use super::matching::Sides;

/// A file, a kind and a text: what stays the same when code moves.
type Look = (Option<String>, String, String);

fn look(excused: &Excused) -> Look {
    (excused.source_file.clone(), excused.kind.clone(), excused.text.clone())
}

/// The lines of what is open, by its look. A line has no text to be recognised by.
fn open_lines(ledger: &Ledger) -> HashMap<Look, Vec<u32>> {
    let mut lines: HashMap<Look, Vec<u32>> = HashMap::new();
    for obligation in ledger.obligations().iter().filter(|own| own.status.is_open() && own.subject.kind() != "line") {
        lines.entry(look(&obligation.as_excused())).or_default().extend(obligation.place.line);
    }
    lines
}

/// Each such justification of the head, with the line from which its code moved and the line to which.
pub fn displaced<'a>(sides: &Sides<'a>) -> Vec<(&'a JustificationReport, [u32; 2])> {
    let pinned =
        |entry: &&JustificationReport| entry.justification.lines.is_some() && !entry.justification.is_comment();
    let place = |given: &'a Justification| (&given.file, given.lines, &given.condition, &given.arm, &given.reason);
    let (base, head) = (sides.base, sides.head);
    let earlier: HashMap<_, _> =
        base.justifications.iter().filter(pinned).map(|entry| (place(&entry.justification), entry)).collect();
    if earlier.is_empty() {
        return Vec::new();
    }
    let [open_before, open_now] = sides.ledgers.each_ref().map(|side| open_lines(&side.ledger));

    let mut found = Vec::new();
    for entry in head.justifications.iter().filter(pinned) {
        let Some(old) = earlier.get(&place(&entry.justification)) else { continue };
        let still_excused: HashSet<Look> = entry.excuses.iter().map(look).collect();
        let moved = old.excuses.iter().find_map(|excused| {
            let (look, from) = (look(excused), excused.source_line?);
            let now = open_now.get(&look)?;
            if still_excused.contains(&look) || now.len() <= open_before.get(&look).map_or(0, Vec::len) {
                return None;
            }
            Some([from, *now.iter().min_by_key(|line| line.abs_diff(from))?])
        });
        found.extend(moved.map(|lines| (entry, lines)));
    }
    found
}
