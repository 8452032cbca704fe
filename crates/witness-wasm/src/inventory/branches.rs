//! Lists the branches of the compiled code, and puts each in one class of the account.

use std::collections::{BTreeMap, HashMap, HashSet};

use witness_core::model::{Branch, Generated, Guard, Inventory, Level, SourceLink, Switch};
use witness_outline::{FileId, Line};

use super::numbering::{Numbering, Part};
use crate::analysis::{Exemption, FoundBranch, Generator};

/// Each branch with its id, in order.
fn each<'a>(parts: &'a [Part<'a>]) -> impl Iterator<Item = (&'a Part<'a>, u32, &'a FoundBranch)> {
    parts
        .iter()
        .flat_map(|part| (part.first_branch..).zip(&part.analysis.branches).map(move |(id, found)| (part, id, found)))
}

pub fn branches(numbering: &Numbering, parts: &[Part]) -> Vec<Branch> {
    let written = |line: &Line| format!("{}:{}", numbering.sources.file(line.file).name, line.number);
    let branch = |(part, id, found): (&Part, u32, &FoundBranch)| Branch {
        id,
        function_index: Some(part.analysis.function_index),
        function_name: part.analysis.name.clone(),
        kind: found.kind,
        instr_index: Some(found.op.index() as u32),
        byte_offset: Some(found.offset),
        decisions: Vec::new(),
        place: numbering.place_of(found.line),
        inlined_at: found.inlined_at.iter().map(written).collect(),
    };
    each(parts).map(branch).collect()
}

pub fn branches_in(file: FileId, parts: &[Part]) -> Vec<u32> {
    each(parts)
        .filter(|(.., found)| found.location.line.is_some_and(|line| line.file == file))
        .map(|(_, id, _)| id)
        .collect()
}

pub fn guards(numbering: &Numbering, parts: &[Part]) -> Vec<Guard> {
    let mut guards = Vec::new();
    for (part, branch_id, FoundBranch { exemption, location, .. }) in each(parts) {
        if let Some(Exemption::Check(purpose)) = exemption {
            let (function, place) = (part.function(*location), numbering.place_of(location.line));
            guards.push(Guard { function, place, branch_id, routine: purpose.clone() });
        }
    }
    guards
}

pub fn generated(numbering: &Numbering, parts: &[Part]) -> Vec<Generated> {
    let mut by_maker: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for (_, id, found) in each(parts) {
        if let Some(Exemption::Generated(generator)) = &found.exemption {
            by_maker.entry((numbering.place_of(found.location.line), generator)).or_default().push(id);
        }
    }
    let mut all = Vec::new();
    for ((place, Generator { kind, name }), branch_ids) in by_maker {
        let source_file = place.map(|place| numbering.file_name(place).to_owned());
        all.push(Generated {
            kind: *kind,
            name: name.clone(),
            source_file,
            source_line: place.map(|place| place.1),
            branch_ids,
        });
    }
    all
}

/// Copies of the same code share theirs.
pub fn jump_tables(numbering: &Numbering, parts: &[Part]) -> Vec<Switch> {
    let mut switches: Vec<Switch> = Vec::new();
    let mut known = HashMap::new();
    for part in parts {
        for (rank, table) in part.analysis.tables.iter().enumerate() {
            if table.location.line.is_some_and(|line| numbering.sources.file(line.file).link == SourceLink::Mismatched)
            {
                continue;
            }
            let (function, place) = (part.function(table.location), numbering.place_of(table.location.line));
            let index = *known.entry((part.code, function, place, rank, table.targets.len())).or_insert(switches.len());
            if index == switches.len() {
                switches.push(Switch { function, place, targets: vec![Vec::new(); table.targets.len()] });
            }
            for (all, own) in switches[index].targets.iter_mut().zip(&table.targets) {
                all.extend(part.branches(own));
            }
        }
    }
    switches
}

/// Leaves each branch in one class of the account. One that nothing explains is an obligation at object level.
pub fn settle_classes(inventory: &mut Inventory, numbering: &Numbering, parts: &[Part]) {
    let mut taken: HashSet<u32> =
        each(parts).filter(|(.., found)| found.exemption.is_some()).map(|(_, id, _)| id).collect();
    for level in [Level::Object, Level::Source] {
        let decisions = inventory.decisions.iter_mut().filter(|decision| decision.level == level);
        let mut lists: Vec<&mut Vec<u32>> = decisions.map(|decision| &mut decision.branches).collect();
        match level {
            Level::Object => lists.extend(inventory.switches.iter_mut().flat_map(|switch| &mut switch.targets)),
            Level::Source => lists.extend(inventory.matches.iter_mut().map(|found| &mut found.branches)),
        }
        for list in &mut lists {
            list.retain(|id| !taken.contains(id));
        }
        taken.extend(lists.into_iter().flat_map(|list| list.iter().copied()));
    }
    for (part, id, found) in each(parts).filter(|(_, id, _)| !taken.contains(id)) {
        inventory.switches.push(Switch {
            function: part.function(found.location),
            place: numbering.place_of(found.line),
            targets: vec![vec![id]],
        });
    }
}
