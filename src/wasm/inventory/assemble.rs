//! Joins the surveys of all functions into one inventory, and numbers everything in it.

use anyhow::{Result, ensure};
use witness_core::build;
use witness_core::model::*;

use super::decisions::{Context, CopyOf, Tables};
use super::numbers::{Numbers, Part, number};
use super::presence::Presence;
use crate::internal::wasm::Options;
use crate::internal::wasm::analysis::survey::Survey;
use crate::internal::wasm::files::Sources;

pub struct Assembled {
    pub inventory: Inventory,
    pub branches: Vec<Branch>,
    /// For each core module.
    pub probes: Vec<Probes>,
    /// For each file of the inventory, its index in the sources.
    pub files: Vec<u32>,
}

/// `surveys` has those of each core module.
pub fn assemble(sources: &Sources, surveys: &[Vec<Survey>], options: &Options) -> Result<Assembled> {
    let compiled = Presence::of(sources, surveys.iter().flatten());
    let (files, functions, numbers) = number(sources, surveys, &compiled);
    let mut inventory = build!(Inventory {
        scope: Scope {
            include: options.include.clone(),
            exclude: options.exclude.clone(),
            all: options.all,
            ..Default::default()
        },
        analysis: 1,
        premises: options.premises.clone(),
        functions,
        justifications: files
            .iter()
            .filter_map(|&file| sources.outline(file))
            .flat_map(|outline| outline.justifications.clone())
            .collect()
    });

    let (mut branches, mut probes, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    for (core, surveys) in surveys.iter().enumerate() {
        let storage = if options.single_memory { Storage::Globals } else { Storage::Memory };
        let first = branches.len() as u32;
        let mut layout = build!(Probes { storage, branches: first..first, counters: !options.no_counters });
        for survey in surveys {
            let functions = survey.functions.iter().map(|function| numbers.function(function)).collect();
            let part = Part { survey, core, first_branch: layout.branches.end, first_slot: layout.slots, functions };
            layout.slots = layout.slots.saturating_add(survey.plan.slots);
            ensure!(
                layout.slots <= MAX_SLOTS,
                "the decisions have more than {MAX_SLOTS} paths in all; narrow the scope"
            );
            part.add_to(&numbers, &mut inventory, &mut branches, &mut layout);
            parts.push(part);
        }
        if options.no_counters {
            mark_instead_of_counting(&mut layout);
        }
        probes.push(layout);
    }

    let tables = Tables::gather(
        &Context { sources, compiled: &compiled, numbers: &numbers, functions: &inventory.functions, files: &files },
        &parts,
    );
    for (id, (decision, copies)) in (0..).zip(tables.decisions) {
        for CopyOf { part, copy, instantiation } in copies {
            for &branch in copy.branches.iter().flatten() {
                let of = &mut branches[(part.first_branch + branch) as usize].decisions;
                of.extend(Some(id).filter(|id| !of.contains(id)));
            }
            let steps = (copy.steps != Steps::of(&decision.graph)).then(|| copy.steps.clone());
            let slots = copy.first_slot.map(|first| PathSlots {
                decision: id,
                instantiation,
                first: part.first_slot + first,
                steps,
            });
            probes[part.core].paths.extend(slots);
        }
        inventory.decisions.push(decision);
    }
    probes.iter_mut().for_each(|layout| layout.paths.sort_by_key(|slots| slots.first));
    inventory.untraced = tables.untraced;
    inventory.files = files
        .iter()
        .map(|&index| {
            let file = sources.file(index);
            SourceFile {
                path: file.name.clone(),
                sha256: file.text.as_ref().map(sha256_hex),
                link: file.link,
                lines: compiled.all_lines(index),
            }
        })
        .collect();
    Ok(Assembled { inventory, branches, probes, files })
}

impl Part<'_> {
    fn add_to(&self, numbers: &Numbers, inventory: &mut Inventory, branches: &mut Vec<Branch>, layout: &mut Probes) {
        let survey = self.survey;
        let place = |place: Option<Place>| place.map(|place| numbers.place(place));
        let function = |index: u32| self.functions[index as usize];
        let shifted = |items: &[u32], by: u32| items.iter().map(|item| item + by).collect::<Vec<_>>();
        branches.extend(
            survey
                .branches
                .iter()
                .map(|own| build!(Branch { id: own.id + self.first_branch, place: place(own.place), ..own.clone() })),
        );
        layout.branches.end = branches.len() as u32;
        inventory.switches.extend(survey.switches.iter().map(|own| Switch {
            function: function(own.function),
            place: place(own.place),
            targets: own.targets.iter().map(|ids| shifted(ids, self.first_branch)).collect(),
        }));
        inventory.guards.extend(survey.guards.iter().map(|own| Guard {
            function: function(own.function),
            place: place(own.place),
            branch_id: own.branch_id + self.first_branch,
            routine: own.routine.clone(),
        }));
        let first_segment = layout.segments.len() as u32;
        layout.segments.extend(survey.segments.iter().map(|own| {
            build!(Segment {
                after: own.after.map(|index| index + first_segment),
                lines: own.lines.iter().map(|&line| numbers.place(line)).collect(),
                functions: own.functions.iter().copied().map(function).collect(),
                slots: shifted(&own.slots, self.first_slot),
                branches: shifted(&own.branches, self.first_branch),
            })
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
