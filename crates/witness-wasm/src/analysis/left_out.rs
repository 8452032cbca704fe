//! Counts the code of a function that is out of scope, by the rule that left it out.

use std::collections::BTreeMap;

use anyhow::Result;
use wasmparser::Operator;
use witness_core::model::ScopeRule;
use witness_outline::{FileId, Point};

use crate::read::{Body, DebugInfo, Module, Producer, Row, is_toolchain_name, package_of};
use crate::sources::Sources;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub rule: ScopeRule,
    /// The file or the package that it left out. Empty for the toolchain, and for code without a position.
    pub name: String,
    /// The glob that says so.
    pub pattern: Option<String>,
}

#[derive(Default)]
pub struct LeftOutCode {
    /// Where the whole function is left out, with its name.
    pub function: Option<(Rule, String)>,
    /// A rule may stand several times in each.
    pub branches: Vec<(Rule, u32)>,
    pub bytes: Vec<(Rule, u64)>,
}

/// A file that is left out. `None` stands for whatever the function as a whole is.
type Whose = Option<FileId>;

/// `is_analysed` tells whether some of the function is in scope.
pub fn left_out(
    module: &Module,
    debug: &DebugInfo,
    sources: &Sources,
    producer: Producer,
    body: &Body,
    is_analysed: bool,
) -> Result<LeftOutCode> {
    let (rows, name) = (debug.rows_in(body.code.range()), module.label(body.index()));
    let whole = (!is_analysed).then(|| rule_of_function(debug, sources, producer, body, &name));
    let whose = |point: Point| if sources.contains(point) { None } else { Some(point.file) };
    let branches = if whole.is_some() {
        count_branches(body, rows, |_| None)?
    } else if debug.positions_in(body.code.range()).any(|point| whose(point).is_some()) {
        count_branches(body, rows, whose)?
    } else {
        BTreeMap::new()
    };
    let rule = |whose: Whose| whose.map(|file| rule_of_file(sources, file)).or_else(|| whole.clone());
    Ok(LeftOutCode {
        branches: branches.into_iter().filter_map(|(whose, count)| Some((rule(whose)?, count))).collect(),
        bytes: count_bytes(body, rows, whose)
            .into_iter()
            .filter_map(|(whose, size)| Some((rule(whose)?, size)))
            .collect(),
        function: whole.map(|rule| (rule, name)),
    })
}

fn rule_of_function(debug: &DebugInfo, sources: &Sources, producer: Producer, body: &Body, name: &str) -> Rule {
    let declared = || debug.routine_of(body.code.range())?.declared;
    if let Some(point) = debug.positions_in(body.code.range()).next().or_else(declared) {
        return rule_of_file(sources, point.file);
    }
    let pattern = sources.scope.takes_function(name, false).err().flatten();
    // A compiler gives rows without a position to code of its own making.
    let is_toolchains = !debug.rows_in(body.code.range()).iter().all(|row| row.unit.is_none())
        || match producer {
            Producer::Go | Producer::AssemblyScript => producer.owns(name),
            _ => is_toolchain_name(name),
        };
    let rule = if is_toolchains && pattern.is_none() { ScopeRule::Toolchain } else { ScopeRule::Unplaced };
    Rule { rule, name: String::new(), pattern }
}

fn rule_of_file(sources: &Sources, file: FileId) -> Rule {
    let file = sources.file(file);
    match &file.left_out {
        Some((rule @ (ScopeRule::Package | ScopeRule::Toolchain), _)) => {
            Rule { rule: *rule, name: package_of(&file.name).unwrap_or_default().to_owned(), pattern: None }
        }
        Some((rule, pattern)) => Rule { rule: *rule, name: file.name.clone(), pattern: pattern.clone() },
        // What a file in scope leaves out is its test code.
        None => Rule { rule: ScopeRule::TestCode, name: file.name.clone(), pattern: None },
    }
}

fn count_branches(body: &Body, rows: &[Row], whose: impl Fn(Point) -> Whose) -> Result<BTreeMap<Whose, u32>> {
    let mut counts = BTreeMap::new();
    let mut rows = rows.iter().peekable();
    let mut position = None;
    for read in body.code.get_operators_reader()?.into_iter_with_offsets() {
        if let (Operator::BrIf { .. } | Operator::If { .. } | Operator::BrTable { .. } | Operator::Select, offset) =
            read?
        {
            while let Some(row) = rows.next_if(|row| row.offset as usize <= offset) {
                position = row.position.or(position);
            }
            *counts.entry(position.and_then(&whose)).or_default() += 1;
        }
    }
    Ok(counts)
}

/// Code without a position goes with the position before it, or else with the first.
fn count_bytes(body: &Body, rows: &[Row], whose: impl Fn(Point) -> Whose) -> BTreeMap<Whose, u64> {
    let mut counts = BTreeMap::new();
    let mut placed = rows.iter().filter_map(|row| Some((row.offset as usize, row.position?)));
    let mut start = body.code.range().start;
    let mut current = placed.next().and_then(|(_, point)| whose(point));
    for (offset, point) in placed {
        *counts.entry(current).or_default() += (offset - start) as u64;
        (start, current) = (offset, whose(point));
    }
    *counts.entry(current).or_default() += (body.code.range().end - start) as u64;
    counts
}
