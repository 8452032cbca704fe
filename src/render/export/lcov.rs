//! LCOV. Its branches are both values of each condition, and each arm and switch target.

use std::collections::BTreeMap;

use witness_core::model::{ConditionReport, DecisionReport, FileReport, ItemKind, McdcReport};
use witness_core::text::plain;

use super::branches::{Block, Line, lines_by_file};

/// A line counts 1 once it ran. A condition's value counts the rows that have it, and an arm its tests.
pub fn lcov(report: &McdcReport) -> String {
    lines_by_file(report, values).iter().map(|(file, lines)| record(file, lines)).collect()
}

fn values(decision: &DecisionReport) -> Vec<Block> {
    let block = |condition: &ConditionReport| {
        let rows = |value: bool| {
            decision.truth_table.iter().filter(|row| row.evaluated.get(&condition.index) == Some(&value)).count() as u64
        };
        (condition.span.map(|span| span.line).or(decision.source_line), vec![rows(true), rows(false)])
    };
    decision.obligations().map(block).collect()
}

/// By name, each function's line and whether it ran.
fn functions(file: &FileReport) -> BTreeMap<String, (u32, bool)> {
    let is_listed = |line: u32| file.functions.iter().any(|f| !f.ran && (f.line..=f.last_line).contains(&line));
    let without_code = file.items_missed.iter().filter(|item| item.kind == ItemKind::Function && !is_listed(item.line));
    let all = file.functions.iter().map(|function| (&function.name, function.line, function.ran));
    // A comma would end the name, and a name may be listed only once.
    let mut functions = BTreeMap::new();
    for (name, line, ran) in all.chain(without_code.map(|item| (&item.text, item.line, false))) {
        functions.entry(plain(name).replace(',', ";")).or_insert((line, false)).1 |= ran;
    }
    functions
}

fn record(file: &FileReport, lines: &BTreeMap<u32, Line>) -> String {
    let mut out = vec!["TN:".to_owned(), format!("SF:{}", plain(&file.source_file))];

    let functions = functions(file);
    out.extend(functions.iter().map(|(name, (line, _))| format!("FN:{line},{name}")));
    out.extend(functions.iter().map(|(name, (_, ran))| format!("FNDA:{},{name}", u8::from(*ran))));
    out.push(format!("FNF:{}\nFNH:{}", functions.len(), functions.values().filter(|(_, ran)| *ran).count()));

    let blocks = || lines.iter().flat_map(|(number, line)| line.blocks.iter().map(move |taken| (number, taken)));
    for (block, (line, taken)) in blocks().enumerate() {
        let reached = taken.iter().any(|&count| count > 0);
        for (branch, count) in taken.iter().enumerate() {
            let count = if reached { count.to_string() } else { "-".to_owned() };
            out.push(format!("BRDA:{line},{block},{branch},{count}"));
        }
    }
    let counts = || blocks().flat_map(|(_, taken)| taken);
    out.push(format!("BRF:{}\nBRH:{}", counts().count(), counts().filter(|&&count| count > 0).count()));

    out.extend(lines.iter().map(|(number, line)| format!("DA:{number},{}", u8::from(line.ran))));
    out.push(format!("LF:{}\nLH:{}\nend_of_record\n", lines.len(), file.lines_run.len()));
    out.join("\n")
}
