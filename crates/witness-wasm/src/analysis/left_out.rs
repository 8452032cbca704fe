//! Counts the code of a function that is out of scope, by the rule that left it out.

use std::collections::BTreeMap;

use anyhow::Result;
use wasmparser::Operator;
use witness_core::model::ScopeRule;

use crate::files::{Sources, package_of};
use crate::read::{Body, DebugInfo, Module, Producer};
use witness_outline::Point;

/// The starts of the names of functions that linkers and toolchains add without debug information.
const TOOLCHAIN_NAMES: [&str; 16] = [
    "__",
    "_start",
    "_initialize",
    "core::",
    "std::",
    "alloc::",
    "<core::",
    "<std::",
    "<alloc::",
    "compiler_builtins::",
    "dlmalloc",
    "rust_",
    "mem",
    "signature_mismatch:",
    "undefined_",
    "emscripten_",
];

/// A rule, what it left out, and the glob that says so.
pub type Rule = (ScopeRule, String, Option<String>);

#[derive(Default)]
pub struct LeftOutCode {
    /// Where the whole function is left out, with its name.
    pub function: Option<(Rule, String)>,
    /// A rule may stand several times in each.
    pub branches: Vec<(Rule, u32)>,
    pub bytes: Vec<(Rule, u64)>,
}

/// What a file in scope leaves out is its test code.
fn rule(sources: &Sources, file: u32) -> Rule {
    let file = sources.file(file);
    match &file.left_out {
        Some((rule @ (ScopeRule::Package | ScopeRule::Toolchain), _)) => {
            (*rule, package_of(&file.name).unwrap_or_default().to_owned(), None)
        }
        Some((rule, pattern)) => (*rule, file.name.clone(), pattern.clone()),
        None => (ScopeRule::TestCode, file.name.clone(), None),
    }
}

fn is_toolchains(producer: Producer, name: &str) -> bool {
    match producer {
        Producer::Go | Producer::AssemblyScript => producer.owns(name),
        _ => {
            TOOLCHAIN_NAMES.iter().any(|start| name.starts_with(start))
                || name == "main"
                || name.ends_with(".command_export")
        }
    }
}

/// `is_analysed` tells whether some of the function is in scope.
pub fn left_out(
    module: &Module,
    debug: &DebugInfo,
    sources: &Sources,
    producer: Producer,
    body: &Body,
    is_analysed: bool,
) -> Result<LeftOutCode> {
    let rows = debug.rows_in(body.code.range());
    let name = module.label(body.index());
    let declared = debug.frames_in(body.code.range()).first().and_then(|frame| debug.routines[frame.routine].declared);
    let whole = (!is_analysed).then(|| match rows.iter().find_map(|row| row.position).or(declared) {
        Some(point) => rule(sources, point.file),
        None => match sources.scope.takes_function(&name, false) {
            Err(None) if is_toolchains(producer, &name) || !rows.is_empty() => {
                (ScopeRule::Toolchain, String::new(), None)
            }
            taken => (ScopeRule::Unplaced, String::new(), taken.err().flatten()),
        },
    });
    let outside = |point: Point| (!sources.contains(point)).then_some(point.file);
    // By file, since a rule takes long to work out. `None` stands for the whole function's.
    let (mut branches, mut bytes) = (BTreeMap::new(), BTreeMap::new());
    if whole.is_some() || rows.iter().filter_map(|row| row.position).any(|point| !sources.contains(point)) {
        for read in body.code.get_operators_reader()?.into_iter_with_offsets() {
            let (Operator::BrIf { .. } | Operator::If { .. } | Operator::BrTable { .. } | Operator::Select, offset) =
                read?
            else {
                continue;
            };
            let position = || {
                rows[..rows.partition_point(|row| row.offset as usize <= offset)]
                    .iter()
                    .rev()
                    .find_map(|row| row.position)
            };
            *branches.entry(whole.is_none().then(|| outside(position()?)).flatten()).or_default() += 1;
        }
    }
    // Code without a position goes with the position before it.
    let range = body.code.range();
    let placed = rows.iter().filter_map(|row| Some((row.offset as usize, row.position?)));
    let starts: Vec<(usize, Point)> =
        placed.enumerate().map(|(index, (offset, at))| (if index == 0 { range.start } else { offset }, at)).collect();
    let ends = starts.iter().skip(1).map(|(offset, _)| *offset).chain([range.end]);
    for (&(start, point), end) in starts.iter().zip(ends) {
        *bytes.entry(outside(point)).or_default() += (end - start) as u64;
    }
    bytes.extend(starts.is_empty().then_some((None, range.len() as u64)));
    let rule_of = |file: Option<u32>| file.map(|file| rule(sources, file)).or_else(|| whole.clone());
    Ok(LeftOutCode {
        branches: branches.into_iter().filter_map(|(file, count)| Some((rule_of(file)?, count))).collect(),
        bytes: bytes.into_iter().filter_map(|(file, size)| Some((rule_of(file)?, size))).collect(),
        function: whole.map(|rule| (rule, name)),
    })
}
