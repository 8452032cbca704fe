//! The lists of what is not counted.

use std::collections::{BTreeMap, BTreeSet};

use witness_core::model::{ConfiguredOut, OutOfScope, ScopeRule, Settled};
use witness_outline::{FileId, Quote};

use crate::analysis::{LeftOutCode, Rule};
use crate::sources::Sources;

/// The most functions that are named for one entry.
const MAX_NAMES: usize = 8;

/// A function that several programs have counts once, but for its bytes, which are a share of all programs'.
#[derive(Default)]
struct Tally<'a> {
    functions: BTreeSet<&'a str>,
    branches: u32,
    bytes: u64,
}

/// What one form of a header leaves out may be compiled in another.
pub fn configured_out(sources: &Sources) -> Vec<ConfiguredOut> {
    let mut found: Vec<ConfiguredOut> = Vec::new();
    for (id, file) in sources.files.iter().filter(|(_, file)| file.is_in_scope()) {
        let is_in_every_form = |region: &&ConfiguredOut| {
            sources
                .forms_of(id)
                .iter()
                .map(|&form| sources.file(form))
                .all(|form| form.outline.is_none() && !form.is_unread() || form.configured_out.contains(region))
        };
        found.extend(file.configured_out.iter().filter(is_in_every_form).cloned());
    }
    found.sort_by(|a, b| (&a.source_file, a.source_line).cmp(&(&b.source_file, b.source_line)));
    found.dedup();
    found
}

pub fn settled(sources: &Sources) -> Vec<Settled> {
    let of = |(file, quote): (FileId, &Quote)| Settled {
        source_file: sources.file(file).name.clone(),
        source_line: quote.extent.start.line,
        text: quote.text.clone(),
    };
    let all = sources.outlines().flat_map(|(file, outline)| outline.settled.iter().map(move |quote| (file, quote)));
    Vec::from_iter(all.map(of).collect::<BTreeSet<Settled>>())
}

pub fn out_of_scope<'a>(sources: &Sources, code: impl Iterator<Item = &'a LeftOutCode>) -> Vec<OutOfScope> {
    let mut tallies: BTreeMap<Rule, Tally> = BTreeMap::new();
    // The linker may have dropped all of a file's code. A header may hold none.
    for file in sources.files.values().filter(|file| file.is_recorded && !file.name.contains(".h")) {
        if let Some((rule @ (ScopeRule::Excluded | ScopeRule::NotIncluded), pattern)) = &file.left_out {
            tallies.insert(Rule { rule: *rule, name: file.name.clone(), pattern: pattern.clone() }, Tally::default());
        }
    }
    for LeftOutCode { function, branches, bytes } in code {
        for (rule, size) in bytes {
            tallies.entry(rule.clone()).or_default().bytes += size;
        }
        if function.as_ref().is_none_or(|(rule, name)| tallies.entry(rule.clone()).or_default().functions.insert(name))
        {
            for (rule, count) in branches {
                tallies.entry(rule.clone()).or_default().branches += count;
            }
        }
    }
    tallies.into_iter().map(|(rule, tally)| entry(sources, rule, tally)).collect()
}

fn entry(
    sources: &Sources,
    Rule { rule, name, pattern }: Rule,
    Tally { functions, branches, bytes }: Tally,
) -> OutOfScope {
    // Where no file is left out whole, only names say what is.
    let is_in_measured_file =
        rule == ScopeRule::TestCode && sources.files.values().any(|file| file.name == name && file.is_in_scope());
    let named = if rule == ScopeRule::Unplaced || is_in_measured_file { MAX_NAMES } else { 0 };
    let function_names = functions.iter().take(named).map(|&name| name.to_owned()).collect();
    OutOfScope { rule, name, pattern, functions: functions.len() as u32, branches, bytes, function_names }
}
