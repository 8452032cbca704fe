//! A report as lines that carry branches, which is all that LCOV and Cobertura know.

use std::collections::{BTreeMap, HashMap};

use witness_core::model::{DecisionReport, FileReport, McdcReport};

/// A line, and how often each of the branches that start there was taken.
pub type Block = (Option<u32>, Vec<u64>);

#[derive(Default)]
pub struct Line {
    pub ran: bool,
    pub blocks: Vec<Vec<u64>>,
}

/// Each file that has lines. `of_decision` says what a decision's branches are; arms and switch targets are added.
pub fn lines_by_file(
    report: &McdcReport,
    of_decision: fn(&DecisionReport) -> Vec<Block>,
) -> Vec<(&FileReport, BTreeMap<u32, Line>)> {
    let mut blocks: HashMap<Option<&str>, Vec<Block>> = HashMap::new();
    for decision in &report.decisions {
        blocks.entry(decision.source_file.as_deref()).or_default().extend(of_decision(decision));
    }
    for found in &report.matches {
        // Arms that cannot be told apart are one branch.
        let choices: BTreeMap<u32, u64> = found.obligations().map(|arm| (arm.choice, arm.tests.len() as u64)).collect();
        let block = (Some(found.source_line), choices.into_values().collect());
        blocks.entry(Some(&found.source_file)).or_default().push(block);
    }
    for switch in &report.switches {
        let block = (switch.source_line, switch.targets.iter().map(|target| target.hits).collect());
        blocks.entry(switch.source_file.as_deref()).or_default().push(block);
    }
    let mut files = Vec::new();
    for file in &report.files {
        let states =
            file.lines_run.iter().map(|&line| (line, true)).chain(file.lines_missed.iter().map(|&line| (line, false)));
        let mut lines: BTreeMap<u32, Line> =
            states.map(|(line, ran)| (line, Line { ran, ..Line::default() })).collect();
        for (line, taken) in blocks.remove(&Some(&file.source_file)).unwrap_or_default() {
            // Readers want a line record under every branch.
            let known = lines.range(line.unwrap_or(0)..).next().or(lines.last_key_value()).map(|(known, _)| *known);
            lines.entry(known.or(line).unwrap_or(1)).or_default().blocks.push(taken);
        }
        files.extend((!lines.is_empty()).then_some((file, lines)));
    }
    files
}
