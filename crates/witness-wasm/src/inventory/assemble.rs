//! Joins the analyses of all functions into one inventory, and numbers everything in it.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use witness_core::model::*;

use super::decisions::{CopyOf, Tables};
use super::numbering::{Numbering, Part};
use super::presence::Presence;
use super::{account, arms, items};
use crate::Options;
use crate::analysis::{FunctionAnalysis, SourceItem};
use crate::files::{Sources, remapped};
use crate::read::FunctionId;

pub struct Assembled {
    pub inventory: Inventory,
    pub branches: Vec<Branch>,
    /// For each core module.
    pub probes: Vec<Probes>,
}

/// `analyses` has those of each core module, and `same_code` a number for each function that may have copies.
pub fn assemble(
    sources: &Sources,
    analyses: &[Vec<FunctionAnalysis>],
    same_code: &HashMap<FunctionId, u32>,
    options: &Options,
) -> Result<Assembled> {
    let compiled = Presence::of(sources, analyses.iter().flatten());
    let numbering = Numbering::of(sources, analyses, &compiled);
    let ((items, item_ids), files) = rayon::join(
        || items::items(&numbering, &compiled, analyses),
        || numbering.files.iter().map(|forms| source_file(sources, &compiled, forms)).collect(),
    );
    let mut inventory = Inventory {
        analysis: ANALYSIS,
        premises: options.premises.clone(),
        scope: Scope {
            include: options.include.clone(),
            exclude: options.exclude.clone(),
            all: options.all,
            ..Default::default()
        },
        functions: numbering.functions.clone(),
        files,
        justifications: numbering
            .files
            .iter()
            .filter_map(|forms| sources.outline(forms[0]))
            .flat_map(|outline| outline.justifications.clone())
            .collect(),
        items,
        ..Default::default()
    };

    let (mut branches, mut probes, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    for (core, analyses) in analyses.iter().enumerate() {
        let storage = if options.single_memory { Storage::Globals } else { Storage::Memory };
        let first = branches.len() as u32;
        let mut layout =
            Probes { storage, branches: first..first, counters: !options.no_counters, ..Default::default() };
        for analysis in analyses {
            let functions = analysis.functions.iter().map(|function| numbering.function(function)).collect();
            let id = (core, analysis.function_index);
            let code = same_code.get(&id).map_or((None, Some(id)), |&class| (Some(class), None));
            let part =
                Part { analysis, core, first_branch: layout.branches.end, first_slot: layout.slots, functions, code };
            layout.slots = layout.slots.saturating_add(analysis.plan.slots);
            ensure!(
                layout.slots <= MAX_SLOTS,
                "the decisions have more than {MAX_SLOTS} paths in all; narrow the scope"
            );
            part.add_to(&numbering, &item_ids, &mut inventory, &mut branches, &mut layout);
            parts.push(part);
        }
        if options.no_counters {
            mark_instead_of_counting(&mut layout);
        }
        probes.push(layout);
    }
    inventory.switches = switches(&numbering, &parts);

    let mut keys = Keys::default();
    let matches = arms::gather(&numbering, &compiled, &parts, &mut keys);
    for (core, slot, choices) in matches.slots {
        probes[core].segments.push(Segment { slots: vec![slot], choices, ..Default::default() });
    }
    let tables = Tables::gather(&numbering, &compiled, &parts, &matches.conditions, &mut keys);
    for (id, (decision, copies)) in (0..).zip(tables.decisions) {
        decision.branches.iter().for_each(|&branch| branches[branch as usize].decisions.push(id));
        for CopyOf { part, copy, instantiation } in copies {
            let steps = (copy.steps != Steps::of(&decision.graph)).then(|| copy.steps.clone());
            probes[part.core].paths.extend(copy.first_slot.map(|first| PathSlots {
                decision: id,
                instantiation,
                first: part.first_slot + first,
                steps,
            }));
        }
        inventory.decisions.push(decision);
    }
    probes.iter_mut().for_each(|layout| layout.paths.sort_by_key(|slots| slots.first));
    (inventory.matches, inventory.untraced) = (matches.all, [tables.untraced, matches.untraced].concat());
    inventory.untraced.sort_by_key(|untraced| untraced.place);
    inventory.account = Account {
        configured_out: account::configured_out(sources),
        generated: account::generated(&numbering, &parts),
        remapped: remapped(&sources.debug_paths),
        ..Default::default()
    };
    settle_classes(&mut inventory, &branches, &parts);

    Ok(Assembled { inventory, branches, probes })
}

fn source_file(sources: &Sources, compiled: &Presence, forms: &[u32]) -> SourceFile {
    let file = sources.file(forms[0]);
    let lines: BTreeSet<u32> = forms.iter().flat_map(|&form| compiled.all_lines(form)).collect();
    let link = forms
        .iter()
        .map(|&form| sources.file(form).link)
        .find(|&link| link == SourceLink::Mismatched)
        .unwrap_or(file.link);
    SourceFile {
        path: file.name.clone(),
        sha256: file.written.as_ref().map(sha256_hex),
        link,
        lines: lines.into_iter().collect(),
    }
}

/// Copies of the same code share theirs.
fn switches(numbering: &Numbering, parts: &[Part]) -> Vec<Switch> {
    let (mut found, mut known) = (Vec::<Switch>::new(), HashMap::new());
    for part in parts {
        for (rank, own) in part.analysis.switches.iter().enumerate() {
            let (function, place) =
                (part.functions[own.function as usize], own.place.map(|place| numbering.place(place)));
            let index = *known.entry((part.code, function, place, rank, own.targets.len())).or_insert_with(|| {
                found.push(Switch { function, place, targets: vec![Vec::new(); own.targets.len()] });
                found.len() - 1
            });
            found[index].targets.iter_mut().zip(&own.targets).for_each(|(all, ids)| all.extend(part.branches(ids)));
        }
    }
    found
}

/// Leaves each branch in one class of the account. One that nothing explains is an obligation at object level.
fn settle_classes(inventory: &mut Inventory, branches: &[Branch], parts: &[Part]) {
    let mut taken: HashSet<u32> = inventory
        .guards
        .iter()
        .map(|guard| guard.branch_id)
        .chain(inventory.account.generated.iter().flat_map(|entry| entry.branch_ids.clone()))
        .collect();
    for level in [Level::Object, Level::Source] {
        let decisions = inventory
            .decisions
            .iter_mut()
            .filter(|decision| decision.level == level)
            .map(|decision| &mut decision.branches);
        let others: Vec<&mut Vec<u32>> = match level {
            Level::Object => inventory.switches.iter_mut().flat_map(|switch| &mut switch.targets).collect(),
            Level::Source => inventory.matches.iter_mut().map(|found| &mut found.branches).collect(),
        };
        let mut own: Vec<u32> = Vec::new();
        for list in decisions.chain(others) {
            list.retain(|id| !taken.contains(id));
            own.extend(&*list);
        }
        taken.extend(own);
    }
    for branch in branches.iter().filter(|branch| !taken.contains(&branch.id)) {
        let part = &parts[parts.partition_point(|part| part.first_branch <= branch.id) - 1];
        inventory.switches.push(Switch {
            function: part.functions.first().copied().unwrap_or_default(),
            place: branch.place,
            targets: vec![vec![branch.id]],
        });
    }
}

impl Part<'_> {
    fn add_to(
        &self,
        numbering: &Numbering,
        item_ids: &FxHashMap<SourceItem, u32>,
        inventory: &mut Inventory,
        branches: &mut Vec<Branch>,
        layout: &mut Probes,
    ) {
        let analysis = self.analysis;
        let place = |place: Option<Place>| place.map(|place| numbering.place(place));
        let function = |index: u32| self.functions[index as usize];
        branches.extend(analysis.branches.iter().map(|own| Branch {
            id: own.id + self.first_branch,
            place: place(own.place),
            ..own.clone()
        }));
        layout.branches.end = branches.len() as u32;
        inventory.guards.extend(analysis.guards.iter().map(|own| Guard {
            function: function(own.function),
            place: place(own.place),
            branch_id: own.branch_id + self.first_branch,
            routine: own.routine.clone(),
        }));
        let first_segment = layout.segments.len() as u32;
        layout.segments.extend(analysis.segments.iter().map(|own| Segment {
            after: own.after.map(|index| index + first_segment),
            lines: own.lines.iter().map(|&line| numbering.place(line)).collect(),
            functions: own.functions.iter().copied().map(function).collect(),
            items: own.items.iter().filter_map(|&item| item_ids.get(&analysis.items[item as usize])).copied().collect(),
            slots: own.slots.iter().map(|slot| slot + self.first_slot).collect(),
            branches: self.branches(&own.branches),
            ..Default::default()
        }));
    }
}

/// Gives each branch a slot, after all others, in place of its counter.
fn mark_instead_of_counting(layout: &mut Probes) {
    let (first_slot, first_branch) = (layout.slots, layout.branches.start);
    let slot = |branch: u32| first_slot + branch - first_branch;
    layout.taken = layout.branches.clone().map(|branch| [branch, slot(branch)]).collect();
    layout.slots += layout.branches.len() as u32;
    for segment in &mut layout.segments {
        segment.slots.extend(segment.branches.drain(..).map(slot));
    }
}
