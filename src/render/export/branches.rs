//! A report as functions, and lines that carry branches, which is all that LCOV and Cobertura know.

use std::collections::{BTreeMap, HashMap};

use witness_core::ledger::{Ledger, Status};
use witness_core::model::{FileReport, ItemKind, McdcReport};

/// Branches that start at one place.
pub struct Block {
    pub line: Option<u32>,
    /// How often each was taken.
    pub taken: Vec<u64>,
    /// What the block adds to the MC/DC figure: each condition or arm, and whether it is covered.
    pub mcdc: Vec<(String, bool)>,
}

impl Block {
    pub fn was_reached(&self) -> bool {
        self.taken.iter().any(|&count| count > 0)
    }
}

#[derive(Default)]
pub struct Line {
    pub ran: bool,
    pub blocks: Vec<Block>,
}

pub struct FileLines<'a> {
    pub file: &'a FileReport,
    pub lines: BTreeMap<u32, Line>,
    /// Branches of optimised code that no measured line can carry. Their own lines have no figure.
    pub without_line: BTreeMap<u32, Line>,
}

/// Each file that has lines or branches. `of_decision` says what a decision's branches are; arms and switch targets are added.
pub fn lines_by_file(report: &McdcReport, of_decision: fn(&Ledger, usize) -> Vec<Block>) -> Vec<FileLines<'_>> {
    // These formats cannot say "not measured", and zeros would say "never ran".
    if report.setting.counts_only {
        return Vec::new();
    }
    let ledger = Ledger::of(report);
    let mut blocks: HashMap<Option<&str>, Vec<Block>> = HashMap::new();
    for (id, decision) in report.decisions.iter().enumerate() {
        blocks.entry(decision.source_file.as_deref()).or_default().extend(of_decision(&ledger, id));
    }
    for (id, found) in report.matches.iter().enumerate() {
        let mut block = Block { line: Some(found.source_line), taken: Vec::new(), mcdc: Vec::new() };
        for (arm, obligation) in found.obligations().zip(ledger.arms(id)) {
            if obligation.status != Status::Exempt {
                let is_covered = obligation.status == Status::Covered;
                block.taken.push(if is_covered { arm.tests.len() as u64 } else { 0 });
                block.mcdc.push((arm.label().into_owned(), is_covered));
            }
        }
        blocks.entry(Some(&found.source_file)).or_default().push(block);
    }
    for switch in &report.switches {
        let taken = switch.targets.iter().map(|target| target.hits).collect();
        let block = Block { line: switch.source_line, taken, mcdc: Vec::new() };
        blocks.entry(switch.source_file.as_deref()).or_default().push(block);
    }
    let mut files = Vec::new();
    for file in &report.files {
        let run = file.lines_run.iter().map(|&line| (line, true));
        let measured: BTreeMap<u32, bool> = run.chain(file.lines_missed.iter().map(|&line| (line, false))).collect();
        let mut lines: BTreeMap<u32, Line> =
            measured.iter().map(|(&line, &ran)| (line, Line { ran, blocks: Vec::new() })).collect();
        let mut without_line: BTreeMap<u32, Line> = BTreeMap::new();
        for block in blocks.remove(&Some(&file.source_file)).unwrap_or_default() {
            let own = block.line.unwrap_or(1).max(1);
            let line = match line_for(own, &block, &measured) {
                None if report.account.optimised_functions > 0 => without_line.entry(own).or_default(),
                nearest => lines.entry(nearest.unwrap_or(own)).or_default(),
            };
            line.ran |= block.was_reached();
            line.blocks.push(block);
        }
        if !lines.is_empty() || !without_line.is_empty() {
            files.push(FileLines { file, lines, without_line });
        }
    }
    files
}

/// Readers want a line record under every branch, and one that ran under a branch that was taken.
fn line_for(own: u32, block: &Block, measured: &BTreeMap<u32, bool>) -> Option<u32> {
    let (mut later, earlier) = (measured.range(own..), measured.range(..own).rev());
    let mut nearest_first = later.next().into_iter().chain(earlier).chain(later);
    nearest_first.find(|(_, ran)| **ran || !block.was_reached()).map(|(line, _)| *line)
}

pub struct Function<'a> {
    pub name: &'a str,
    /// Tells apart functions of one name, such as overloads. Empty where the name is enough.
    pub signature: String,
    pub line: u32,
    pub last_line: u32,
    pub ran: bool,
}

/// A file's functions in order of line, including those that have no code.
pub fn functions(file: &FileReport) -> Vec<Function<'_>> {
    // Each program, and each unit that includes a header, may hold a copy.
    let mut merged = BTreeMap::new();
    for function in &file.functions {
        *merged.entry((function.line, function.last_line, function.name.as_str())).or_insert(false) |= function.ran;
    }
    let mut all: Vec<_> = merged.iter().map(|(&(line, last, name), &ran)| (line, last, name, ran)).collect();
    let is_listed = |line: u32| merged.iter().any(|(&(first, last, _), ran)| !ran && (first..=last).contains(&line));
    let without_code = file.items_missed.iter().filter(|item| item.kind == ItemKind::Function && !is_listed(item.line));
    all.extend(without_code.map(|item| (item.line, item.line, item.text.as_str(), false)));
    all.sort_unstable();

    let (mut namesakes, mut on_line) = (HashMap::new(), HashMap::new());
    for &(_, _, name, _) in &all {
        *namesakes.entry(name).or_insert(0) += 1;
    }
    let mut functions = Vec::new();
    for (line, last_line, name, ran) in all {
        let number = on_line.entry((name, line)).or_insert(0);
        *number += 1;
        let signature = match (namesakes[name], *number) {
            (1, _) => String::new(),
            (_, 1) => format!("(line {line})"),
            (_, number) => format!("(line {line} #{number})"),
        };
        functions.push(Function { name, signature, line, last_line: last_line.max(line), ran });
    }
    functions
}
