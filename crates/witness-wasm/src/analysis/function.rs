//! Analyses one function: first what the source explains, then what the compiler or a macro made, then the rest.

use std::collections::{BTreeSet, HashMap};

use witness_core::model::Graph;

use super::branches::{BranchList, ops_of};
use super::generated::{compiler_branch, is_drop_glue};
use super::items::Items;
use super::spots::Spots;
use super::unexplained::give_up_parts;
use super::{FunctionAnalysis, Instantiation, Original};
use crate::files::Sources;
use crate::find::{Guards, Traced, object_decisions};
use crate::matching::{Matches, match_source};
use crate::probe::{Earned, Planner, plan_segments};
use crate::read::{Compiled, Kind};

/// `measures_unplaced` is for code with no debug information at all.
pub fn analyse(function: &Compiled, sources: &Sources, measures_unplaced: bool) -> FunctionAnalysis {
    let code = &function.code;
    let spots = Spots::of(function, sources, measures_unplaced);
    let text_at = |op: usize| function.position(op).and_then(|at| sources.file(at.file).text_at(at));
    let mut guards = Guards::find(function, &text_at);
    let mut matches = if function.is_unoptimised && !is_drop_glue(function) {
        match_source(function, &guards, sources)
    } else {
        Matches::default()
    };
    guards.add_folded(function, |op| !matches.claimed.contains(&op) && text_at(op).is_some());

    let generator = |op: usize, matches: &Matches| match spots.spots[op].generator {
        Some(index) => Some(spots.generators[index].clone()),
        None => (function.is_unoptimised && !matches.claimed.contains(&op))
            .then(|| compiler_branch(function, sources, op))
            .flatten(),
    };
    let is_free = |op: usize, matches: &Matches| {
        spots.spots[op].is_measured && !matches.claimed.contains(&op) && generator(op, matches).is_none()
    };
    let spent = matches.found.iter().flat_map(|found| &found.spent).copied().collect();
    let mut objects = object_decisions(function, &guards, spent, &|op| is_free(op, &matches));
    let reshaped = give_up_parts(function, sources, &mut objects, &mut matches);

    let mut list = BranchList {
        function,
        sources,
        spots: &spots,
        guards: &guards,
        planner: Planner::new(code),
        ids: HashMap::new(),
        found: FunctionAnalysis::default(),
    };
    let traced = matches.found.iter().map(|found| &found.traced).chain(objects.iter().map(|(traced, _)| traced));
    let tested: BTreeSet<usize> =
        traced.flat_map(|traced| &traced.tests).flat_map(|test| ops_of(function, &test.observed)).collect();
    for op in 0..code.ops.len() {
        let is_site = code.kind(op).is_branch() || matches!(code.kind(op), Kind::Table | Kind::Select);
        if is_site && spots.spots[op].is_measured || tested.contains(&op) {
            list.add_branches(
                op,
                generator(op, &matches).filter(|_| !tested.contains(&op)),
                matches.claimed.contains(&op),
            );
        }
    }
    list.found.reshaped = reshaped.into_iter().map(|(id, cause, ops)| (id, cause, list.ids_of(ops))).collect();
    add_source_copies(&mut list, &matches);
    matches.arms.iter().for_each(|copy| list.add_arms(copy));
    objects.into_iter().for_each(|(traced, graph)| add_object_copy(&mut list, &traced, graph));

    let BranchList { mut planner, mut found, .. } = list;
    let items = Items::of(function, sources, &guards, &spots, &matches, &found, &mut planner);
    let credit = |op: usize| {
        Some(Earned { line: spots.earned_line(op), function: spots.spots[op].function?, items: items.of_op(op) })
            .filter(|_| spots.spots[op].generator.is_none())
    };
    found.segments = plan_segments(function, &mut planner, &credit);
    items.finish(&mut found);
    // These are the largest lists, and every function's are kept to the end.
    found.segments.shrink_to_fit();
    planner.plan.edits.shrink_to_fit();

    // LLVM ends some functions with an `unreachable` that no path leads to.
    let can_run = |op: &usize| code.kind(*op) != Kind::Marker && function.flow.is_reachable(code.ops[*op].block);
    let declared = (0..function.frames.len())
        .filter_map(|frame| function.routine(frame))
        .filter_map(|routine| Some((routine.declared?.place(), routine.name.clone())));
    FunctionAnalysis {
        function_index: function.index,
        is_unoptimised: function.is_unoptimised,
        plan: planner.plan,
        lines: (0..code.ops.len()).filter(can_run).filter_map(|op| spots.earned_line(op)).collect(),
        declared: declared.collect(),
        functions: spots.functions.clone(),
        owners: spots.owners.clone(),
        ..found
    }
}

fn instantiation(function: &Compiled, frame: usize) -> Instantiation {
    let inlined = function.frames.get(frame).filter(|_| frame > 0).map(|frame| frame.routine);
    Instantiation { name: function.instantiation(frame), constants: Vec::new(), inlined, expansion: 0 }
}

fn add_source_copies(list: &mut BranchList, matches: &Matches) {
    let mut expansions = HashMap::new();
    for found in &matches.found {
        let is_in_macro = list
            .sources
            .outline(found.id.0)
            .map(|outline| &outline.decisions[found.id.1])
            .is_some_and(|decision| decision.is_in_macro);
        let expansion = *expansions
            .entry((found.id, found.frame))
            .and_modify(|count| *count += usize::from(is_in_macro))
            .or_insert(0);
        let instantiation = Instantiation {
            constants: found.constants.clone(),
            expansion,
            ..instantiation(list.function, found.frame)
        };
        list.add_copy(Original::Source(found.id), &found.traced, &found.claimed, instantiation);
    }
}

fn add_object_copy(list: &mut BranchList, traced: &Traced, graph: Graph) {
    let (function, spots) = (list.function, list.spots);
    let ops: Vec<usize> = traced.tests.iter().flat_map(|test| ops_of(function, &test.observed)).collect();
    let (index, place) = spots.locate(ops.iter().copied().find(|&op| spots.spots[op].line.is_some()).unwrap_or(ops[0]));
    let positions = ops.iter().map(|&op| function.position(op)).collect();
    // Nothing but the code says which way is true here, so an inlined copy goes by the function that it lies in.
    let instantiation = Instantiation { inlined: None, ..instantiation(function, function.origins[ops[0]].frame) };
    list.add_copy(Original::Object { graph, function: index, place, positions }, traced, &[], instantiation);
}
