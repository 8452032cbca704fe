//! Last conditions that are no branch: a Boolean that joins constants in a local, a slot or a result.

use std::collections::{BTreeMap, HashSet};

use crate::read::{Compiled, Edge, Kind, Sink};

/// How many blocks are searched for the write that gave a sink its value.
const MAX_SEARCH: usize = 64;

/// A block where ways meet, and the sink in which they bring a Boolean.
pub type Join = (usize, Sink);

pub struct Tail {
    pub value: usize,
    pub join: Join,
}

/// The blocks that end by leaving a computed Boolean where other ways bring 0 or 1.
pub fn find_tails(function: &Compiled) -> BTreeMap<usize, Tail> {
    let (code, flow) = (&function.code, &function.flow);
    let tail = |block: usize| {
        let [next] = code.blocks[block].next[..] else { return None };
        let join = flow.landing[next];
        if !flow.is_reachable(block) || join <= block || flow.dominates(block, join) {
            return None;
        }
        let carried = code.blocks[block].carried.map(|value| (Sink::Result, Some(value)));
        let (sink, value) = carried.or_else(|| code.writes(block).next().map(|(_, sink, value)| (sink, value)))?;
        let value = value.filter(|&value| code.constant(Some(value)).is_none())?;
        let is_truth = code.ops[value].is_boolean || is_masked(function, join, sink);
        is_truth.then_some((block, Tail { value, join: (join, sink) }))
    };
    (0..code.blocks.len()).filter_map(tail).collect()
}

/// Whether the code at `join` takes only the lowest bit of the sink, as it does for LLVM's Booleans.
fn is_masked(function: &Compiled, join: usize, sink: Sink) -> bool {
    let code = &function.code;
    let reads_sink = |op: usize| match code.kind(op) {
        Kind::Get(local) => sink == Sink::Local(local),
        Kind::Load(slot) => slot == Some(sink),
        _ => false,
    };
    let masks = |op: usize| code.kind(op) == Kind::And && code.layers(op).skip(1).any(|(inner, _)| reads_sink(inner));
    code.blocks[join].ops.clone().take(MAX_SEARCH).any(masks)
}

/// The edge by which `edge` arrives at a block where ways meet, if it only writes constants on the way.
pub fn arrival(function: &Compiled, edge: Edge) -> Vec<Edge> {
    let code = &function.code;
    let block = function.flow.landing[code.target(edge)];
    let is_light =
        |op: usize| matches!(code.kind(op), Kind::Const(_) | Kind::Get(_) | Kind::Write(_) | Kind::Marker | Kind::Jump);
    let passes = code.blocks[block].next.len() == 1 && code.blocks[block].ops.clone().all(is_light);
    std::iter::once(edge).chain(passes.then_some(Edge { from: block, arm: 0 })).collect()
}

/// The Boolean constant that `sink` holds whenever `edge` is taken.
pub fn constant_on(function: &Compiled, edge: Edge, sink: Sink) -> Option<bool> {
    let code = &function.code;
    let truth =
        |value: Option<usize>| code.constant(value).filter(|value| matches!(value, 0 | 1)).map(|value| value == 1);
    if sink == Sink::Result {
        return truth(code.blocks[edge.from].carried.filter(|_| edge.arm == 0));
    }
    let mut found = None;
    let mut seen = HashSet::from([edge.from]);
    let mut pending = vec![edge.from];
    while let Some(block) = pending.pop() {
        match code.writes(block).find(|write| write.1 == sink) {
            Some((_, _, value)) if *found.get_or_insert(truth(value)?) != truth(value)? => return None,
            Some(_) => {}
            None if block == 0 || seen.len() > MAX_SEARCH => return None,
            None => {
                pending.extend(function.flow.incoming[block].iter().map(|e| e.from).filter(|&from| seen.insert(from)))
            }
        }
    }
    found
}
