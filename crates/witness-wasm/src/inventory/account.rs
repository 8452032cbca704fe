//! The lists of what is not counted.

use std::collections::{BTreeMap, BTreeSet};

use witness_core::model::{ConfiguredOut, Generated, OutOfScope, ScopeRule};

use super::numbering::{Numbering, Part};
use crate::analysis::LeftOutCode;
use crate::files::Sources;

/// The most functions that are named for one entry.
const MAX_NAMES: usize = 8;

/// What one form of a header leaves out may be compiled in another.
pub fn configured_out(sources: &Sources) -> Vec<ConfiguredOut> {
    let mut found: Vec<ConfiguredOut> = Vec::new();
    for file in sources.files.iter().filter(|file| file.is_in_scope()) {
        let in_every_form = |region: &&ConfiguredOut| {
            sources
                .files
                .iter()
                .filter(|other| other.name == file.name)
                .all(|other| other.configured_out.contains(region))
        };
        found.extend(file.configured_out.iter().filter(in_every_form).cloned());
    }
    found.sort_by(|a, b| (&a.source_file, a.source_line).cmp(&(&b.source_file, b.source_line)));
    found.dedup();
    found
}

pub fn generated(numbering: &Numbering, parts: &[Part]) -> Vec<Generated> {
    let mut found: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for part in parts {
        for ((kind, name), place, id) in &part.analysis.generated {
            let place = place.map(|place| (numbering.sources.file(place.0).name.clone(), place.1));
            found.entry((place, *kind, name.clone())).or_default().push(id + part.first_branch);
        }
    }
    let entry = |((place, kind, name), branch_ids): ((Option<(String, u32)>, _, _), _)| {
        let (source_file, source_line) = place.unzip();
        Generated { kind, name, source_file, source_line, branch_ids }
    };
    found.into_iter().map(entry).collect()
}

pub fn out_of_scope<'a>(sources: &Sources, code: impl Iterator<Item = &'a LeftOutCode>) -> Vec<OutOfScope> {
    // A function that several programs have counts once, but for its bytes, which are a share of all programs'.
    let mut found: BTreeMap<_, (BTreeSet<&String>, u32, u64)> = BTreeMap::new();
    // The linker may have dropped all of a file's code. A header may hold none.
    for file in sources.files.iter().filter(|file| file.is_recorded) {
        match &file.left_out {
            Some((rule @ (ScopeRule::Excluded | ScopeRule::NotIncluded), pattern)) if !file.name.contains(".h") => {
                _ = found.entry((*rule, file.name.clone(), pattern.clone())).or_default()
            }
            _ => {}
        }
    }
    for LeftOutCode { function, branches, bytes } in code {
        bytes.iter().for_each(|(rule, size)| found.entry(rule.clone()).or_default().2 += size);
        let is_new = function.as_ref().is_none_or(|(rule, name)| found.entry(rule.clone()).or_default().0.insert(name));
        branches.iter().filter(|_| is_new).for_each(|(rule, count)| found.entry(rule.clone()).or_default().1 += count);
    }
    let entry =
        |((rule, name, pattern), (functions, branches, bytes)): ((ScopeRule, String, _), (BTreeSet<&String>, _, _))| {
            let is_in_measured_file =
                rule == ScopeRule::TestCode && sources.files.iter().any(|file| file.name == name && file.is_in_scope());
            let named = functions
                .iter()
                .filter(|_| rule == ScopeRule::Unplaced || is_in_measured_file)
                .take(MAX_NAMES)
                .map(|&name| name.clone());
            OutOfScope {
                rule,
                name,
                pattern,
                functions: functions.len() as u32,
                branches,
                bytes,
                function_names: named.collect(),
            }
        };
    found.into_iter().map(entry).collect()
}
