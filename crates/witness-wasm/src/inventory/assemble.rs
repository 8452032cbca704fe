//! Joins the analyses of all functions into one inventory, and says what each slot of each module means.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use witness_core::model::{
    ANALYSIS, Account, Branch, Inventory, Keys, MAX_SLOTS, PathSlots, Place, Probes, Scope, Segment, SourceFile,
    SourceLink, Steps, Storage, sha256_hex,
};
use witness_outline::Point;
use witness_outline::index::{PrimaryMap, indexed};

use super::arms::ChoiceSlot;
use super::items::Items;
use super::mutants::MutantPlans;
use super::numbering::{CodeIdentity, Numbering, Part};
use super::presence::Presence;
use super::tables::{CopyIn, Table};
use super::{account, arms, branches, copies, decisions, items, macros, mutants};
use crate::Options;
use crate::analysis::{FunctionAnalysis, source_function};
use crate::copies::FunctionAt;
use crate::reach::Credit;
use crate::read::CoreId;
use crate::sources::{InFile, Sources, remapped};

pub struct Assembled {
    pub inventory: Inventory,
    pub branches: Vec<Branch>,
    pub probes: PrimaryMap<CoreId, Probes>,
    pub mutants: MutantPlans,
}

/// `same_code` has a number for each function that may have copies, and `disputed` a position in each function that
/// claims the same code as another.
pub fn assemble(
    sources: &Sources,
    analyses: &PrimaryMap<CoreId, Vec<FunctionAnalysis>>,
    same_code: &HashMap<FunctionAt, u32>,
    disputed: &[Point],
    options: &Options,
) -> Result<Assembled> {
    let all: Vec<&FunctionAnalysis> = analyses.values().flatten().collect();
    let presence = Presence::of(sources, &all, disputed);
    let numbering = Numbering::of(sources, &all, &presence);
    let (parts, mut probes) = lay_out(&numbering, analyses, same_code, options)?;
    let list_choices = || {
        let mut keys = Keys::default();
        let matches = arms::list(&numbering, &presence, &parts, &mut keys);
        let tables = decisions::list(&numbering, &presence, &parts, &matches.conditions, &mut keys);
        (matches, tables, branches::branches(&numbering, &parts))
    };
    let (items, (matches, mut tables, mut branches)) =
        rayon::join(|| items::list(&numbering, &presence, &all), list_choices);
    let copies = if options.premises.per_copy { copies::of_functions(&parts, &items) } else { Default::default() };
    for part in &parts {
        add_segments(part, &items, copies.index_of.get(&part.code).copied(), &mut probes[part.core]);
    }
    if options.no_counters {
        probes.values_mut().for_each(mark_instead_of_counting);
    }

    for ChoiceSlot { core, slot, choices } in matches.slots {
        probes[core].segments.push(Segment { slots: vec![slot], choices, ..Segment::default() });
    }
    let mutants = if options.premises.mutate { mutants::plan(&mut tables) } else { MutantPlans::new() };
    for (id, table) in (0..).zip(&tables.all) {
        add_paths(id, table, &mut branches, &mut probes);
    }
    for layout in probes.values_mut() {
        layout.paths.sort_by_key(|slots| slots.first);
    }
    let mut untraced = [tables.untraced, matches.untraced].concat();
    untraced.sort_by_key(|untraced| untraced.place);

    let first_forms = numbering.files.iter().filter_map(|forms| sources.outline(forms[0]));
    let mut inventory = Inventory {
        scope: Scope {
            include: options.include.clone(),
            exclude: options.exclude.clone(),
            all: options.all,
            ..Scope::default()
        },
        files: (0..numbering.files.len() as u32).map(|file| source_file(&numbering, &items, file)).collect(),
        functions: numbering.functions.clone(),
        decisions: tables.all.into_iter().map(|table| table.decision).collect(),
        switches: branches::jump_tables(&numbering, &parts),
        guards: branches::guards(&numbering, &parts),
        untraced,
        justifications: first_forms.flat_map(|outline| outline.justifications.clone()).collect(),
        analysis: ANALYSIS,
        matches: matches.all,
        items: items.all,
        account: Account {
            configured_out: account::configured_out(sources),
            settled: account::settled(sources),
            generated: branches::generated(&numbering, &parts),
            remapped: remapped(&sources.debug_paths),
            optimised_functions: optimised_functions(&numbering, &presence),
            ..Account::default()
        },
        premises: options.premises.clone(),
        source_to_object: None,
        macro_uses: Vec::new(),
        copies: copies.all,
    };
    inventory.macro_uses = macros::uses(&numbering, &options.premises, &inventory.justifications);
    branches::settle_classes(&mut inventory, &numbering, &parts);
    Ok(Assembled { inventory, branches, probes, mutants })
}

/// With those of a header that one unit compiles unoptimised, and another optimised from other text.
fn optimised_functions(numbering: &Numbering, presence: &Presence) -> u32 {
    let listed =
        (0..).zip(&numbering.functions).filter(|(_, function)| function.is_optimised && function.place.is_some());
    let mut found: BTreeSet<u32> = listed.map(|(number, _)| number).collect();
    for (file, outline) in numbering.outlines() {
        for (id, _) in indexed(&outline.functions) {
            let owner = InFile { file, id: Some(id) };
            if presence.is_optimised(owner) && !presence.is_countable(owner) {
                found.insert(numbering.function(&source_function(numbering.sources, owner.beside(id))));
            }
        }
    }
    found.len() as u32
}

/// Branches count through all modules, and slots through each.
fn lay_out<'a>(
    numbering: &Numbering,
    analyses: &'a PrimaryMap<CoreId, Vec<FunctionAnalysis>>,
    same_code: &HashMap<FunctionAt, u32>,
    options: &Options,
) -> Result<(Vec<Part<'a>>, PrimaryMap<CoreId, Probes>)> {
    let storage = if options.single_memory { Storage::Globals } else { Storage::Memory };
    let (mut parts, mut probes) = (Vec::new(), PrimaryMap::new());
    let mut branches = 0;
    for (core, analyses) in analyses {
        let (first_branch, mut slots) = (branches, 0_u32);
        for analysis in analyses {
            let function = FunctionAt { core, index: analysis.function_index };
            parts.push(Part {
                analysis,
                core,
                first_branch: branches,
                first_slot: slots,
                functions: analysis.functions.iter().map(|function| numbering.function(function)).collect(),
                code: same_code
                    .get(&function)
                    .map_or(CodeIdentity::Alone(function), |&class| CodeIdentity::Class(class)),
            });
            branches += analysis.branches.len() as u32;
            slots = slots.saturating_add(analysis.plan.slots);
        }
        ensure!(slots <= MAX_SLOTS, "the decisions have more than {MAX_SLOTS} paths in all; narrow the scope");
        probes.push(Probes {
            storage,
            branches: first_branch..branches,
            slots,
            counters: !options.no_counters,
            ..Probes::default()
        });
    }
    Ok((parts, probes))
}

fn add_segments(part: &Part, items: &Items, copy: Option<u32>, layout: &mut Probes) {
    let first = layout.segments.len() as u32;
    for own in &part.analysis.segments {
        let mut segment = Segment {
            after: own.after.map(|index| index + first),
            slots: own.slots.iter().map(|slot| slot + part.first_slot).collect(),
            branches: part.branches(&own.branches),
            copy,
            ..Segment::default()
        };
        for credit in &own.credits {
            if let Credit::Listed(function) = credit {
                segment.functions.push(part.functions[*function as usize]);
            } else if let Some(covered) = items.covered_by.get(credit) {
                segment.items.extend(covered.item);
                segment.lines.push(covered.line);
            }
        }
        segment.lines.sort_unstable();
        segment.lines.dedup();
        layout.segments.push(segment);
    }
}

fn add_paths(
    id: u32,
    Table { decision, copies }: &Table,
    branches: &mut [Branch],
    probes: &mut PrimaryMap<CoreId, Probes>,
) {
    for &branch in &decision.branches {
        branches[branch as usize].decisions.push(id);
    }
    for &(CopyIn { part, copy }, instantiation) in copies {
        let Some(first) = copy.first_slot else { continue };
        let steps = (copy.steps != Steps::of(&decision.graph)).then(|| copy.steps.clone());
        probes[part.core].paths.push(PathSlots { decision: id, instantiation, first: part.first_slot + first, steps });
    }
}

fn source_file(numbering: &Numbering, items: &Items, number: u32) -> SourceFile {
    let forms: Vec<_> = numbering.files[number as usize].iter().map(|&form| numbering.sources.file(form)).collect();
    let is_mismatched = forms.iter().any(|form| form.link == SourceLink::Mismatched);
    SourceFile {
        path: forms[0].name.clone(),
        sha256: forms[0].written.as_ref().map(sha256_hex),
        link: if is_mismatched { SourceLink::Mismatched } else { forms[0].link },
        outline: forms.iter().filter_map(|form| form.outline_source).max(),
        lines: items.lines.range(Place(number, 0)..Place(number + 1, 0)).map(|place| place.1).collect(),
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
