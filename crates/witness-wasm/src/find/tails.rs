//! A decision's last condition, where it is no branch.
//!
//! `a && b` as a value is compiled to "if `a`, leave `b` in a sink; else leave 0 there". The block that leaves `b` is
//! called a tail.

use std::collections::{BTreeMap, HashSet};

use crate::read::{BlockId, Compiled, Edge, OpId, OpKind, Sink};

/// How many blocks or ops are searched for a write or a read of a sink.
const MAX_SEARCH: usize = 64;

/// A block where paths meet, and the sink in which they bring a Boolean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Join {
    pub block: BlockId,
    pub sink: Sink,
}

pub struct Tail {
    pub value: OpId,
    pub join: Join,
}

pub fn find_tails(function: &Compiled) -> BTreeMap<BlockId, Tail> {
    function.code.blocks.keys().filter_map(|block| Some((block, tail(function, block)?))).collect()
}

fn tail(function: &Compiled, block: BlockId) -> Option<Tail> {
    let (code, flow) = (&function.code, &function.flow);
    let meeting = flow.landing[code.only_successor(block)?];
    if !flow.is_reachable(block) || meeting <= block || flow.dominates(block, meeting) {
        return None;
    }
    let (sink, value) = match code.blocks[block].carried {
        Some(value) => (Sink::Result, value),
        None => code.writes(block).next().and_then(|write| Some((write.sink, write.value?)))?,
    };
    let join = Join { block: meeting, sink };
    let is_computed = code.constant(Some(value)).is_none();
    (is_computed && (code.ops[value].is_boolean || is_masked(function, join))).then_some(Tail { value, join })
}

/// Whether the code at `join` takes only the lowest bit of the sink, as it does for LLVM's Booleans.
fn is_masked(function: &Compiled, join: Join) -> bool {
    let code = &function.code;
    let reads_sink = |op: OpId| match code.kind(op) {
        OpKind::Get(local) => join.sink == Sink::Local(local),
        OpKind::Load(slot) => slot == Some(join.sink),
        _ => false,
    };
    let masks = |op: OpId| code.kind(op) == OpKind::And && code.layers(op).skip(1).any(|(inner, _)| reads_sink(inner));
    code.ops_of(join.block).take(MAX_SEARCH).any(masks)
}

/// The edges by which `edge` may arrive at a join: itself, and the next if the block between only writes constants.
pub fn arrivals(function: &Compiled, edge: Edge) -> Vec<Edge> {
    use OpKind::{Const, Get, Jump, Marker, Write};
    let (code, block) = (&function.code, function.landing(edge));
    let only_writes =
        code.ops_of(block).all(|op| matches!(code.kind(op), Const(_) | Get(_) | Write(_) | Marker | Jump));
    if only_writes && code.only_successor(block).is_some() {
        vec![edge, Edge { from: block, way: 0 }]
    } else {
        vec![edge]
    }
}

/// The Boolean constant that `sink` holds whenever `edge` is taken.
pub fn constant_on(function: &Compiled, edge: Edge, sink: Sink) -> Option<bool> {
    let code = &function.code;
    let truth = |value: Option<OpId>| match code.constant(value)? {
        0 => Some(false),
        1 => Some(true),
        _ => None,
    };
    if sink == Sink::Result {
        return if edge.way == 0 { truth(code.blocks[edge.from].carried) } else { None };
    }
    // Every path back from the edge must meet a write of the same constant.
    let mut found = None;
    let mut seen = HashSet::from([edge.from]);
    let mut pending = vec![edge.from];
    while let Some(block) = pending.pop() {
        if let Some(write) = code.writes(block).find(|write| write.sink == sink) {
            let value = truth(write.value)?;
            if *found.get_or_insert(value) != value {
                return None;
            }
        } else if block == BlockId::FIRST || seen.len() > MAX_SEARCH {
            return None;
        } else {
            let predecessors = function.flow.incoming[block].iter().map(|edge| edge.from);
            pending.extend(predecessors.filter(|&from| seen.insert(from)));
        }
    }
    found
}
