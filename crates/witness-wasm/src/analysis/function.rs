//! Analyses one function: first what the source explains, then what the compiler or a macro made, then the rest.

use std::collections::{BTreeSet, HashMap};

use witness_outline::{Decision, Extent, FunctionId, Point, Role};

use super::attribution::Attributions;
use super::branches::BranchList;
use super::generated::{compiler_branch, is_drop_glue};
use super::levers::levers;
use super::parts::give_up_parts;
use super::{FunctionAnalysis, Generator, Home, Instantiation, Original, Reshaped};
use crate::find::{Checks, ObjectDecision, object_decisions};
use crate::fit::{Context, Fitted, fit_source};
use crate::probe::{Planner, Segment, plan_segments};
use crate::reach::{Credit, Credits, EnteredArm, ProbedDecision, Ways};
use crate::read::{Compiled, FrameId, OpId, OpKind};
use crate::sources::{InFile, Sources};

/// `measures_unplaced` is for code with no debug information at all.
pub fn analyse(function: &Compiled, sources: &Sources, measures_unplaced: bool) -> FunctionAnalysis {
    let attributions = Attributions::of(function, sources, measures_unplaced);
    let mut checks = Checks::find(function, sources);
    let mut fitted = Fitted::default();
    if function.is_unoptimised {
        if !is_drop_glue(function) {
            fitted = fit_source(Context { function, checks: &checks, sources });
        }
        let has_text = |op: OpId| function.position(op).is_some_and(|at| sources.file(at.file).text_at(at).is_some());
        checks.add_constant_branches(function, |op| !fitted.claimed.contains(&op) && has_text(op));
    }
    let context = Context { function, checks: &checks, sources };

    let is_unexplained = |op: OpId| {
        attributions.by_op[op].is_measured
            && !fitted.claimed.contains(&op)
            && generator(context, &attributions, &fitted, op).is_none()
    };
    let read_values = fitted.fits.iter().flat_map(|fit| &fit.read_values).copied().collect();
    let mut objects = object_decisions(function, &checks, read_values, &is_unexplained);
    let given_up = give_up_parts(context, &mut objects, &mut fitted);

    let mut list = BranchList::new(context, &attributions);
    list_branches(&mut list, &fitted, &objects);
    for own in given_up {
        let branches = list.ids_of(own.ops);
        list.found.reshaped.push(Reshaped { decision: own.decision, cause: own.cause, branches });
    }
    add_source_copies(&mut list, &fitted);
    let mut so_far = HashMap::new();
    for copy in &fitted.arms {
        let expansion = *so_far.entry((copy.id, copy.frame)).and_modify(|count| *count += 1).or_insert(0);
        list.add_arms(copy, Home::of(context, copy.frame, expansion));
    }
    for object in objects {
        add_object_copy(&mut list, object);
    }

    let BranchList { mut planner, mut found, .. } = list;
    found.segments = segments(context, &attributions, &fitted, &found, &mut planner);
    // This is the largest list, and every function's is kept to the end.
    planner.plan.edits.shrink_to_fit();
    let routines = function.frames().filter_map(|frame| function.routine(frame));
    FunctionAnalysis {
        function_index: function.index,
        name: function.name(),
        is_unoptimised: function.is_unoptimised,
        plan: planner.plan,
        made: routines.clone().filter_map(|routine| sources.made_function_of(routine)).collect(),
        declared: routines.filter_map(|routine| Some((routine.declared?.whole_line(), routine.name.clone()))).collect(),
        functions: attributions.functions,
        owners: attributions.owners,
        joins_truths_at: joined_truths(function, sources),
        detached: detached_parts(function, sources),
        ..found
    }
}

fn detached_parts(function: &Compiled, sources: &Sources) -> BTreeSet<Point> {
    let start_of_part = |at: Point| Some(sources.outline(at.file)?.detached.part_at(at)?.start);
    let ops = function.code.ops.keys().filter(|&op| function.code.kind(op) != OpKind::Marker);
    ops.filter_map(|op| function.position(op)).filter_map(start_of_part).collect()
}

fn joined_truths(function: &Compiled, sources: &Sources) -> Vec<Point> {
    let code = &function.code;
    let is_truth =
        |side: &Option<OpId>| side.is_some_and(|op| code.ops[op].is_boolean) && code.constant(*side).is_none();
    let joins = |&op: &OpId| {
        matches!(code.kind(op), OpKind::And | OpKind::Or | OpKind::Xor | OpKind::Compare(_))
            && code.ops[op].operands[..2].iter().all(is_truth)
    };
    let is_asked = |at: &Point| sources.outline(at.file).is_some_and(|outline| !outline.maybe_eager.is_empty());
    code.ops.keys().filter(joins).filter_map(|op| function.position(op)).filter(is_asked).collect()
}

/// What made the branch at `op`, if no one wrote it.
fn generator(context: Context, attributions: &Attributions, fitted: &Fitted, op: OpId) -> Option<Generator> {
    match attributions.generator(op) {
        Some(generator) => Some(generator.clone()),
        None if context.function.is_unoptimised && !fitted.claimed.contains(&op) => {
            compiler_branch(context.function, context.sources, op)
        }
        None => None,
    }
}

/// Every site in scope is a branch, and so is each value that a decision reads.
fn list_branches(list: &mut BranchList, fitted: &Fitted, objects: &[ObjectDecision]) {
    let code = &list.context.function.code;
    let decisions = fitted.fits.iter().map(|fit| &fit.compiled).chain(objects.iter().map(|object| &object.compiled));
    let tested: BTreeSet<OpId> = decisions.flat_map(|decision| decision.ops(code)).collect();
    for op in code.ops.keys() {
        if tested.contains(&op) {
            list.add_branches(op, None, fitted.claimed.contains(&op));
        } else if code.kind(op).is_site() && list.attributions.by_op[op].is_measured {
            let generator = generator(list.context, list.attributions, fitted, op);
            list.add_branches(op, generator, fitted.claimed.contains(&op));
        }
    }
}

fn add_source_copies(list: &mut BranchList, fitted: &Fitted) {
    let Context { function, sources, .. } = list.context;
    let mut copies_so_far: HashMap<_, usize> = HashMap::new();
    for fit in &fitted.fits {
        let rank = copies_so_far.entry((fit.decision, fit.frame)).or_default();
        let instantiation = Instantiation {
            home: Home::of(list.context, fit.frame, if sources.may_be_repeated(fit.decision) { *rank } else { 0 }),
            constants: fit.constants.clone(),
            inlined: if fit.frame == FrameId::FIRST {
                None
            } else {
                function.frame(fit.frame).map(|frame| frame.routine)
            },
        };
        *rank += 1;
        let copy = list.add_copy(Original::Source(fit.decision), &fit.compiled, &fit.claimed, instantiation);
        if sources.premises.mutate {
            copy.levers = levers(function, fit);
        }
    }
}

fn add_object_copy(list: &mut BranchList, ObjectDecision { compiled, graph }: ObjectDecision) {
    let (function, attributions) = (list.context.function, list.attributions);
    let ops = compiled.ops(&function.code);
    let first_placed = ops.iter().copied().find(|&op| attributions.by_op[op].line.is_some());
    let location = attributions.locate(first_placed.unwrap_or(ops[0]));
    let positions = ops.iter().map(|&op| function.position(op)).collect();
    // Nothing but the code says which way is true here, so an inlined copy goes by the function that it lies in.
    let home = Home { function: function.instantiation(function.origins[ops[0]].frame), ..Home::default() };
    let instantiation = Instantiation { home, constants: Vec::new(), inlined: None };
    let leaves = compiled.tests.iter().flat_map(|test| &test.leaves).map(|leaf| leaf.op);
    for op in ops.into_iter().chain(leaves) {
        list.note_tested(op);
    }
    list.add_copy(Original::Object { graph, location, positions }, &compiled, &[], instantiation);
}

/// Plans the probes for what is only to be reached.
fn segments(
    context: Context,
    attributions: &Attributions,
    fitted: &Fitted,
    found: &FunctionAnalysis,
    planner: &mut Planner,
) -> Vec<Segment<Credit>> {
    let mut credits = function_credits(context, attributions);
    let ways = ways(context.sources, fitted, found, &mut credits);
    for view in &fitted.views {
        credits.add_frame(context, view, &ways, planner);
    }
    let mut segments = plan_segments(context.function, planner, &credits.by_op);
    segments.extend(credits.by_slots.into_iter().map(|(slots, credits)| Segment {
        after: None,
        slots,
        branches: Vec::new(),
        credits,
    }));
    segments.shrink_to_fit();
    segments
}

/// Any op shows that its function ran. In a file without an outline, an op of unoptimised code shows its line too.
fn function_credits(Context { function, sources, .. }: Context, attributions: &Attributions) -> Credits {
    let code = &function.code;
    let mut credits = Credits::default();
    for block in code.blocks.keys() {
        let mut previous = None;
        for op in
            code.ops_of(block).filter(|&op| code.kind(op) != OpKind::Marker && attributions.generator(op).is_none())
        {
            let own = attributions.by_op[op];
            // Calling an `async fn` only makes its future.
            let is_async = |id: InFile<FunctionId>| {
                !sources.file(id.file).is_c && sources.outlined(id.file).functions[id.id].is_coroutine
            };
            if own.written.is_some_and(is_async) && !function.is_async() {
                continue;
            }
            let line = own.line.filter(|line| function.is_unoptimised && sources.outline(line.file).is_none());
            let written = if function.is_unoptimised { own.written } else { None };
            let earned = [own.listed.map(Credit::Listed), written.map(Credit::Function), line.map(Credit::Line)];
            if previous.replace(earned) != Some(earned) {
                credits.add(op, earned.into_iter().flatten());
            }
        }
    }
    if function.is_unoptimised {
        let mut seen = BTreeSet::new();
        for op in code.ops.keys().filter(|&op| code.kind(op) != OpKind::Marker) {
            let frame = function.origins[op].frame;
            if seen.insert(frame) {
                credits.add(
                    op,
                    function.routine(frame).and_then(|routine| sources.made_function_run_by(routine)).map(Credit::Made),
                );
            }
        }
    }
    credits
}

/// `found` has the probes of decisions and `match`es, in the order of `fitted`.
///
/// A decision that a macro composes has no code in its own statement, which its probes then show as well.
fn ways<'a>(sources: &'a Sources, fitted: &Fitted, found: &FunctionAnalysis, credits: &mut Credits) -> Ways<'a> {
    let (mut arms, mut decisions) = (Vec::new(), Vec::new());
    for (fit, copy) in fitted.fits.iter().zip(&found.copies) {
        let (Some(first), Some(paths)) = (copy.first_slot, copy.steps.numbering()) else { continue };
        let slots = |outcome: bool| {
            (0..paths.total()).filter(|&path| paths.outcome(path) == outcome).map(|path| first + path).collect()
        };
        let decision = sources.decision(fit.decision);
        if decision.is_composed
            && let Some(id) = sources.outlined(fit.decision.file).statement_at(decision.start())
        {
            let statement = Credit::Statement(InFile { file: fit.decision.file, id });
            credits.add_for_slots((first..first + paths.total()).collect(), vec![statement]);
        }
        decisions.push(ProbedDecision { frame: fit.frame, decision, slots: [false, true].map(slots) });
        for (outcome, body) in [false, true].into_iter().zip(&decision.arms) {
            if let (Some(body), Role::If | Role::Loop) = (body, decision.role) {
                arms.push(EnteredArm {
                    frame: fit.frame,
                    body,
                    before: Some(before_arm(sources, decision, body)),
                    slots: slots(outcome),
                });
            }
        }
    }
    for (copy, probed) in fitted.arms.iter().zip(&found.arms) {
        for (arm, written) in witness_outline::index::indexed(&sources.arms(copy.id).arms) {
            let Some(body) = &written.body else { continue };
            let own = probed.slots.iter().filter(|slot| slot.selection.iter().all(|candidate| candidate.arm == arm));
            arms.push(EnteredArm {
                frame: copy.frame,
                body,
                before: written.guard.clone(),
                slots: own.map(|slot| slot.slot).collect(),
            });
        }
    }
    Ways { arms, decisions }
}

/// The condition, or all that is left on the way to an arm that lies after the condition's statement.
fn before_arm(sources: &Sources, decision: &Decision, arm: &Extent) -> Extent {
    let outline = sources.outlined(decision.start().file);
    match outline.statement_at(decision.start()) {
        Some(id) if outline.statements[id].quote.extent.end <= arm.start => decision.start()..arm.start,
        _ => decision.quote.extent.clone(),
    }
}
