//! LCOV, with both outcomes of each condition as branches.

use std::collections::{BTreeMap, HashMap};

use witness_core::model::*;
use witness_core::text::plain;

/// A line, a block that is unique in the file, and how often each of its branches was taken.
type Block = (u32, usize, Vec<u64>);

/// A line counts 1 once it ran. A condition's outcome counts the rows that have it.
pub fn lcov(report: &McdcReport) -> String {
    let mut blocks: HashMap<&str, Vec<Block>> =
        report.files.iter().map(|file| (file.source_file.as_str(), Vec::new())).collect();
    let mut add = |file: &Option<String>, line: Option<u32>, taken: Vec<u64>| {
        if let Some((blocks, line)) = file.as_deref().and_then(|file| blocks.get_mut(file)).zip(line) {
            blocks.push((line, blocks.len(), taken));
        }
    };
    for decision in &report.decisions {
        for condition in &decision.conditions {
            let rows = |value: bool| {
                decision.truth_table.iter().filter(|row| row.evaluated.get(&condition.index) == Some(&value)).count()
            };
            let line = condition.span.map(|span| span.line).or(decision.source_line);
            add(&decision.source_file, line, vec![rows(true) as u64, rows(false) as u64]);
        }
    }
    for switch in &report.switches {
        add(&switch.source_file, switch.source_line, switch.targets.iter().map(|target| target.hits).collect());
    }
    let records =
        report.files.iter().map(|file| record(file, blocks.remove(file.source_file.as_str()).unwrap_or_default()));
    records.collect()
}

fn record(file: &FileReport, mut blocks: Vec<Block>) -> String {
    let lines: BTreeMap<u32, bool> = file
        .lines_run
        .iter()
        .map(|&line| (line, true))
        .chain(file.lines_missed.iter().map(|&line| (line, false)))
        .collect();
    if lines.is_empty() {
        return String::new();
    }
    let mut out = vec!["TN:".to_owned(), format!("SF:{}", plain(&file.source_file))];

    // A comma would end the name, and a name may be listed only once.
    let mut functions: BTreeMap<String, (u32, bool)> = BTreeMap::new();
    for function in &file.functions {
        functions.entry(plain(&function.name).replace(',', ";")).or_insert((function.line, false)).1 |= function.ran;
    }
    out.extend(functions.iter().map(|(name, (line, _))| format!("FN:{line},{name}")));
    out.extend(functions.iter().map(|(name, (_, ran))| format!("FNDA:{},{name}", u8::from(*ran))));
    out.push(format!("FNF:{}\nFNH:{}", functions.len(), functions.values().filter(|(_, ran)| *ran).count()));

    // Readers want a line record under every branch.
    for (line, ..) in &mut blocks {
        *line = lines.range(*line..).next().or(lines.last_key_value()).map_or(*line, |(known, _)| *known);
    }
    blocks.sort();
    for (line, block, taken) in &blocks {
        let reached = taken.iter().any(|&count| count > 0);
        for (branch, count) in taken.iter().enumerate() {
            out.push(format!(
                "BRDA:{line},{block},{branch},{}",
                if reached { count.to_string() } else { "-".to_owned() }
            ));
        }
    }
    let counts = || blocks.iter().flat_map(|(.., taken)| taken);
    out.push(format!("BRF:{}\nBRH:{}", counts().count(), counts().filter(|&&count| count > 0).count()));

    out.extend(lines.iter().map(|(line, ran)| format!("DA:{line},{}", u8::from(*ran))));
    out.push(format!("LF:{}\nLH:{}\nend_of_record\n", lines.len(), file.lines_run.len()));
    out.join("\n")
}
