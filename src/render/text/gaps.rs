//! Gaps as a compiler shows its findings, so that an editor can go to each.

use std::collections::HashMap;

use witness_core::ledger::{Fact, Ledger, Obligation, Subject, first_gaps};
use witness_core::model::Vector;
use witness_core::text::plain;
use witness_verify::Contents;

/// The most characters of a source line that are shown, and of those before the gap.
const MAX_LINE_CHARS: usize = 120;
const MAX_CHARS_BEFORE: usize = 80;

pub struct Gap {
    /// Whether a test can close it.
    pub needs_test: bool,
    /// As a gate lists it, after its place.
    pub sentence: String,
    /// A line that starts with `FILE:LINE:COLUMN`, and then the source line if the evidence holds it.
    pub text: String,
}

/// The open gaps of all verdicts, in the order of the pages: first those that an ordinary test closes.
pub fn open_gaps(contents: &Contents) -> Vec<Gap> {
    let ledgers: Vec<Ledger> = contents.verdicts.iter().map(|verdict| Ledger::of(&verdict.report)).collect();
    let (mut gaps, mut lines) = (Vec::new(), HashMap::new());
    for needs_test in [true, false] {
        for (index, gap) in first_gaps(&ledgers, needs_test, usize::MAX) {
            let name = &contents.verdicts[index].name;
            let label = if ledgers.len() > 1 { format!("gap in {name}") } else { "gap".to_owned() };
            let source = || gap.place.file.and_then(|file| contents.source(name, file));
            let split = || source().map(|text| text.split(|&byte| byte == b'\n').collect()).unwrap_or_default();
            let lines: &Vec<&[u8]> = lines.entry((index, gap.place.file)).or_insert_with(split);
            gaps.push(Gap {
                needs_test,
                sentence: gap.sentence(),
                text: describe(&ledgers[index], gap, &label, lines),
            });
        }
    }
    gaps
}

/// `lines` are those of its file, if the evidence holds that.
fn describe(ledger: &Ledger, gap: &Obligation, label: &str, lines: &[&[u8]]) -> String {
    let copy = ledger.copy_of(gap).map(|name| format!(", in `{name}`")).unwrap_or_default();
    let caution = gap.caution().map(|caution| format!("; {caution}")).unwrap_or_default();
    let finding = format!("{label}: {}{copy}{caution}", gap.finding());
    let remedy = remedy(ledger, gap);
    let number = gap.place.line.filter(|_| gap.place.file.is_some());
    let line = number.and_then(|number| lines.get((number as usize).checked_sub(1)?).copied());
    let (Some(number), Some(line)) = (number, line) else {
        let column = number.map(|_| format!(":{}", gap.place.column.unwrap_or(1).max(1))).unwrap_or_default();
        let remedy = remedy.map(|remedy| format!(": {remedy}")).unwrap_or_default();
        return plain(&format!("{}{column}: {finding}{remedy}", gap.place)) + "\n";
    };

    // A report's columns count bytes, and an editor's count characters.
    let start = match gap.place.column {
        Some(column @ 1..) => line.len().min(column as usize - 1),
        _ => line.len() - line.trim_ascii_start().len(),
    };
    let [before, rest] = [&line[..start], line[start..].trim_ascii_end()].map(String::from_utf8_lossy);
    let heading = plain(&format!("{}:{}: {finding}", gap.place, before.chars().count() + 1));

    let mut before = plain(before.trim_start());
    if let Some((cut, _)) = before.char_indices().nth_back(MAX_CHARS_BEFORE) {
        before.replace_range(..cut, "…");
    }
    let indent = before.chars().count();
    let room = MAX_LINE_CHARS - indent;
    let width = rest.chars().zip(gap.text.chars()).take_while(|(a, b)| a == b).count().clamp(1, room);
    let mut rest = plain(&rest);
    if let Some((cut, _)) = rest.char_indices().nth(room) {
        rest.replace_range(cut.., "…");
    }
    let marks = format!("{:indent$}{} {}", "", "^".repeat(width), plain(&remedy.unwrap_or_default()));
    format!("{heading}\n{number:>5} | {before}{rest}\n{:>5} | {}\n", "", marks.trim_end())
}

/// The ledger's remedy, with a missing row of several conditions spelt out.
fn remedy(ledger: &Ledger, gap: &Obligation) -> Option<String> {
    let remedy = gap.remedy()?;
    if let (Subject::Condition { decision, .. }, Fact::Unproved { returns_early: false, needs, .. }) =
        (gap.subject, &gap.fact)
        && let [row] = &needs[..]
        && let conditions @ [_, _, ..] = ledger.conditions(decision)
        && conditions.iter().all(|condition| !condition.text.is_empty())
    {
        return Some(format!("{remedy}: {}", spell(row, conditions)));
    }
    Some(remedy)
}

/// Such as `` `a` true, `b` false ``.
fn spell(row: &Vector, conditions: &[Obligation]) -> String {
    let evaluated = row.0.chars().zip(conditions).filter(|(letter, _)| *letter != '-');
    let values = evaluated.map(|(letter, condition)| format!("`{}` {}", condition.text, letter == 'T'));
    values.collect::<Vec<_>>().join(", ")
}
