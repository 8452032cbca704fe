//! Rust's `?`: a branch at the start of the expression, one edge of which goes straight to `from_residual`.
//!
//! In `a()?.b()?` both start at one point, and the inner one comes first in the code.

use witness_core::model::{Cause, Steps};
use witness_outline::{DecisionId, Role};

use super::{Context, Fit, Fitted, Misfit, View};
use crate::find::{CompiledDecision, Observed, Test};
use crate::read::{Compiled, Edge, FrameId, OpId};
use crate::sources::InFile;

const CONVERSION: &str = "from_residual";

pub fn fit_all(context: Context, view: &mut View, decisions: &[InFile<DecisionId>], fitted: &mut Fitted) {
    let sources = context.sources;
    let tries: Vec<_> = decisions.iter().copied().filter(|&id| sources.decision(id).role == Role::Try).collect();
    for chain in tries.chunk_by(|&a, &b| sources.decision(a).start() == sources.decision(b).start()) {
        fit_chain(context, view, chain, fitted);
    }
}

/// `chain` has the outermost `?` first.
fn fit_chain(
    Context { function, sources, .. }: Context,
    view: &mut View,
    chain: &[InFile<DecisionId>],
    fitted: &mut Fitted,
) {
    let (code, frame) = (&function.code, view.frame);
    let first = sources.decision(chain[0]);
    let start = first.start().alone();
    let mut exits: Vec<Edge> =
        view.sites_in(&start, first.owner).filter_map(|site| early_exit(function, site)).collect();
    exits.sort_unstable();
    // A macro's body is compiled once for each use.
    if exits.is_empty() || !exits.len().is_multiple_of(chain.len()) {
        // An instantiation whose error has no values has neither a test nor an exit.
        let converts = |op: OpId| called(function, frame, op).is_some_and(|name| name.contains(CONVERSION));
        if view.has_site_in(&start, first.owner) || view.ops_in(&start, first.owner).any(converts) {
            fitted.misfits.extend(chain.iter().map(|&decision| Misfit { decision, frame, cause: Cause::NoBranch }));
        }
        return;
    }
    for (exit, &decision) in exits.into_iter().zip(chain.iter().rev().cycle()) {
        let observed = Observed::Edges(code.edges(exit.from).map(|edge| (edge, edge != exit)).collect());
        let tests = vec![Test { observed, ..Test::default() }];
        let compiled = CompiledDecision { steps: Steps::of(&sources.decision(decision).graph()), tests };
        let claimed = vec![code.terminator(exit.from)];
        view.withdraw_sites(&claimed);
        fitted.add(Fit { decision, frame, compiled, constants: vec![None], claimed, read_values: Vec::new() });
    }
}

/// The function that `frame` calls at `op`, or has inlined there.
fn called<'f>(function: &'f Compiled, frame: FrameId, op: OpId) -> Option<&'f str> {
    let own = function.origins[op].frame;
    let inlined = if own == frame { None } else { function.routine(own) };
    function.callee(op).or(inlined.map(|routine| routine.name.as_str()))
}

/// The edge on which `site` returns early, if it is the branch of a `?`.
fn early_exit(function: &Compiled, site: OpId) -> Option<Edge> {
    let code = &function.code;
    let called = |op: OpId| called(function, function.origins[site].frame, op);
    let converts = |&edge: &Edge| {
        let first_call = code.ops_of(function.landing(edge)).find_map(called);
        first_call.is_some_and(|name| name.contains(CONVERSION))
    };
    let exits: Vec<Edge> = code.edges(code.block_of(site)).filter(converts).collect();
    match exits[..] {
        [only] if code.kind(site).is_branch() => Some(only),
        _ => None,
    }
}
