//! LCOV. Its branches are both values of each condition, and each arm and switch target.

use std::collections::BTreeMap;

use witness_core::ledger::{Ledger, Obligation, Status};
use witness_core::model::{ConditionReport, FileReport, McdcReport};
use witness_core::text::plain;

use super::branches::{Block, FileLines, Function, Line, functions, lines_by_file};

type Lines = BTreeMap<u32, Line>;

/// One file for all verdicts. As in the total, a shipped build is left out beside its source verdict.
pub fn lcov_of_all(contents: &witness_verify::Contents) -> String {
    let shipped = contents.total().shipped;
    contents.reports().into_iter().filter(|(name, _)| !shipped.contains(name)).map(|(_, report)| lcov(report)).collect()
}

/// A line counts 1 once it ran. A condition's value counts the rows that have it, and an arm its tests.
pub fn lcov(report: &McdcReport) -> String {
    let mut out = Vec::new();
    for FileLines { file, mut lines, without_line } in lines_by_file(report, values) {
        // lcov refuses a line that ran if none of its branches did, as with a one-line closure that nothing called.
        // Leaving the branches out would hide a gap, so the line counts as not run.
        for line in lines.values_mut() {
            if !line.blocks.is_empty() {
                line.ran = line.blocks.iter().any(Block::was_reached);
            }
        }
        // It also wants a line in every function.
        let functions = functions(file);
        for function in &functions {
            if lines.range(function.line..=function.last_line).next().is_none() {
                lines.insert(function.line, Line { ran: function.ran, blocks: Vec::new() });
            }
        }
        out.extend(["TN:".to_owned(), format!("SF:{}", plain(&file.source_file))]);
        write_functions(file, &functions, &lines, &mut out);
        // lcov passes over a file with no lines, and in any other it refuses a branch that has none.
        let branching = if lines.is_empty() { &without_line } else { &lines };
        write_branches(branching, &mut out);
        write_mcdc(branching, &mut out);
        out.extend(lines.iter().map(|(number, line)| format!("DA:{number},{}", u8::from(line.ran))));
        out.push(format!("LF:{}\nLH:{}", lines.len(), lines.values().filter(|line| line.ran).count()));
        out.push("end_of_record".to_owned());
    }
    out.iter().flat_map(|record| [record, "\n"]).collect()
}

fn values(ledger: &Ledger, id: usize) -> Vec<Block> {
    let decision = &ledger.report.decisions[id];
    let block = |(condition, obligation): (&ConditionReport, &Obligation)| {
        let rows = |value: bool| {
            decision.truth_table.iter().filter(|row| row.evaluated.get(&condition.index) == Some(&value)).count() as u64
        };
        Block {
            line: obligation.place.line,
            taken: vec![rows(true), rows(false)],
            mcdc: vec![(obligation.text.to_string(), obligation.status == Status::Covered)],
        }
    };
    let conditions = decision.conditions.iter().zip(ledger.conditions(id));
    conditions.filter(|(_, obligation)| obligation.status != Status::Exempt).map(block).collect()
}

fn write_functions(file: &FileReport, functions: &[Function], lines: &Lines, out: &mut Vec<String>) {
    let (mut counts, mut hit) = (Vec::new(), 0);
    let mut reach = 0;
    for function in functions {
        // A comma would end the name.
        let mut name = plain(format!("{} {}", function.name, function.signature).trim_end()).replace(',', ";");
        // lcov takes a C++ function to last until the next begins, unless that is named as gcc names a lambda.
        if function.line <= reach && function.last_line <= reach && !file.source_file.ends_with(".rs") {
            name.push_str(" {lambda()}");
        }
        reach = reach.max(function.last_line);
        // lcov also refuses a function that ran if none of its lines did.
        let ran = function.ran && lines.range(function.line..=function.last_line).any(|(_, line)| line.ran);
        out.push(format!("FN:{},{name}", function.line));
        counts.push(format!("FNDA:{},{name}", u8::from(ran)));
        hit += usize::from(ran);
    }
    let totals = format!("FNF:{}\nFNH:{hit}", counts.len());
    out.extend(counts);
    out.push(totals);
}

fn write_branches(lines: &Lines, out: &mut Vec<String>) {
    let blocks = || lines.iter().flat_map(|(number, line)| line.blocks.iter().map(move |block| (number, block)));
    for (index, (line, block)) in blocks().enumerate() {
        for (branch, count) in block.taken.iter().enumerate() {
            let count = if block.was_reached() { count.to_string() } else { "-".to_owned() };
            out.push(format!("BRDA:{line},{index},{branch},{count}"));
        }
    }
    let counts = || blocks().flat_map(|(_, block)| &block.taken);
    out.push(format!("BRF:{}\nBRH:{}", counts().count(), counts().filter(|&&count| count > 0).count()));
}

/// lcov knows a group by its line and size, so all conditions of a line are one group.
/// It counts the true and the false sense of each, and a pair shows both at once.
fn write_mcdc(lines: &Lines, out: &mut Vec<String>) {
    let (mut found, mut hit) = (0, 0);
    for (number, line) in lines {
        let group: Vec<_> = line.blocks.iter().flat_map(|block| &block.mcdc).collect();
        for (index, (text, covered)) in group.iter().enumerate() {
            let text = plain(&text.split_whitespace().collect::<Vec<_>>().join(" ")).to_string();
            let text = if text.is_empty() { index.to_string() } else { text };
            for sense in ['t', 'f'] {
                out.push(format!("MCDC:{number},{},{sense},{},{index},{text}", group.len(), u8::from(*covered)));
                found += 1;
                hit += usize::from(*covered);
            }
        }
    }
    if found > 0 {
        out.push(format!("MCF:{found}\nMCH:{hit}"));
    }
}
