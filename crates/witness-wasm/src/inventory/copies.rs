//! For `per_copy`: which compiled functions are copies of the same source, and what to call each.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::FunctionCopy;

use super::items::Items;
use super::numbering::{CodeIdentity, Part};

#[derive(Default)]
pub struct Copies {
    pub all: Vec<FunctionCopy>,
    pub index_of: HashMap<CodeIdentity, u32>,
}

/// Functions that are the same code are one copy, in whichever module they lie.
pub fn of_functions(parts: &[Part], items: &Items) -> Copies {
    let mut held: BTreeMap<CodeIdentity, (&str, BTreeSet<u32>)> = BTreeMap::new();
    for part in parts {
        let credits = part.analysis.segments.iter().flat_map(|segment| &segment.credits);
        let own = credits.filter_map(|credit| items.covered_by.get(credit)?.item);
        held.entry(part.code).or_insert_with(|| (&part.analysis.name, BTreeSet::new())).1.extend(own);
    }
    let mut holders = vec![0; items.all.len()];
    for &item in held.values().flat_map(|(_, own)| own) {
        holders[item as usize] += 1;
    }
    let (mut copies, mut names) = (Copies::default(), Names::default());
    for (code, (name, own)) in held {
        if own.iter().any(|&item| holders[item as usize] > 1) {
            copies.index_of.insert(code, copies.all.len() as u32);
            copies.all.push(FunctionCopy { name: names.next(name), items: own.into_iter().collect() });
        }
    }
    copies
}

/// Gives `f`, then `f #2`, for copies of one name.
#[derive(Default)]
pub struct Names<'a>(HashMap<&'a str, u32>);

impl<'a> Names<'a> {
    pub fn next(&mut self, name: &'a str) -> String {
        let count = self.0.entry(name).or_default();
        *count += 1;
        if *count == 1 { name.to_owned() } else { format!("{name} #{count}") }
    }
}
