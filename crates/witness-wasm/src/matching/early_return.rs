//! Rust's `?`: a branch at the start of the expression, one edge of which goes straight to `from_residual`.
//!
//! In `a()?.b()?` both start at one point, and the inner one comes first in the code.

use witness_core::model::Cause;

use super::{Match, Matches, Mismatch, SourceId, View};
use crate::files::Sources;
use crate::find::{Observed, Test, Traced};
use crate::read::{Compiled, Edge};
use witness_outline::{Decision, Role};

const CONVERSION: &str = "from_residual";

pub fn match_all(
    function: &Compiled,
    view: &mut View,
    sources: &Sources,
    decisions: &[SourceId],
    matches: &mut Matches,
) {
    let written = decisions.iter().filter_map(|&id| Some((id, &sources.outline(id.0)?.decisions[id.1])));
    let tries: Vec<(SourceId, &Decision)> = written.filter(|(_, decision)| decision.role == Role::Try).collect();
    for chain in tries.chunk_by(|a, b| a.1.start() == b.1.start()) {
        let (start, owner) = (chain[0].1.start(), chain[0].1.owner);
        let mut exits: Vec<Edge> =
            view.sites_in(&start.alone(), owner).filter_map(|site| exit(function, site)).collect();
        exits.sort_unstable();
        let sites: Vec<usize> = exits.iter().map(|exit| function.code.last(exit.from)).collect();
        if exits.is_empty() || !exits.len().is_multiple_of(chain.len()) {
            let has_code = view.ops_in(&start.alone(), owner).next().is_some();
            matches.failed.extend(chain.iter().filter(|_| has_code).map(|&(id, _)| Mismatch {
                id,
                frame: view.frame,
                cause: Cause::NoBranch,
            }));
            continue;
        }
        for ((exit, &site), &(id, decision)) in exits.into_iter().zip(&sites).zip(chain.iter().rev().cycle()) {
            let observed = Observed::Edges(function.code.edges(exit.from).map(|edge| (edge, edge != exit)).collect());
            let traced = Traced { steps: decision.steps(), tests: vec![Test { observed, leaves: Vec::new() }] };
            matches.add(Match {
                id,
                frame: view.frame,
                traced,
                constants: vec![None],
                claimed: vec![site],
                spent: Vec::new(),
            });
        }
        view.withdraw_sites(&sites);
    }
}

/// The edge on which `site` returns early, if it is the branch of a `?`.
fn exit(function: &Compiled, site: usize) -> Option<Edge> {
    let code = &function.code;
    let converts = |op: usize| {
        let inlined = || {
            function
                .routine(function.origins[op].frame)
                .filter(|_| function.origins[op].frame != function.origins[site].frame)
                .map(|routine| routine.name.as_str())
        };
        function.callee(op).or_else(inlined).map(|name| name.contains(CONVERSION))
    };
    let returns = |edge: &Edge| {
        code.blocks[function.flow.landing[code.target(*edge)]].ops.clone().find_map(converts) == Some(true)
    };
    let mut exits = code.edges(code.ops[site].block).filter(returns);
    exits.next().filter(|_| exits.next().is_none() && code.kind(site).is_branch())
}
