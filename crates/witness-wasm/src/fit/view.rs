//! A function's instructions by source position, as one frame sees them.
//!
//! To a frame, all of a call that was inlined into it lies where it made the call.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use witness_outline::{DecisionId, Extent, Function, FunctionId, FunctionKind, MatchId, Outline, Point};

use super::Context;
use crate::find::range_tests;
use crate::read::{Compiled, FrameId, OpId, OpKind};
use crate::sources::{InFile, Owner, Sources};

/// The most conversions of width between a value and its test that are looked through.
const MAX_WIDENINGS: usize = 6;

pub struct Placed {
    pub point: Point,
    pub op: OpId,
    /// The innermost function, closure or macro there.
    pub owner: Option<FunctionId>,
}

#[derive(Default)]
pub struct View {
    pub frame: FrameId,
    /// The earliest of its ops.
    pub first_op: OpId,
    /// The functions, closures and macros that have code here.
    pub owners: BTreeSet<Owner>,
    /// In order of position.
    pub ops: Vec<Placed>,
    /// The function tests a wide range label, around which jumps have no position of their own.
    pub has_range_tests: bool,
    /// The frame's own branches, tables and `select`s, each at the position of what it tests.
    sites: Vec<Placed>,
    points: FxHashMap<OpId, Point>,
}

impl View {
    /// One for each frame that has code in a file with an outline.
    pub fn all(context: Context) -> Vec<View> {
        let Context { function, sources, .. } = context;
        let code = &function.code;
        let mut views: BTreeMap<FrameId, View> = BTreeMap::new();
        let range_tests = range_tests(function, sources);
        for op in code.ops.keys().filter(|&op| function.flow.is_live[code.block_of(op)]) {
            for origin in function.chain(op) {
                let is_innermost = origin.frame == function.origins[op].frame;
                let position = match range_tests.get(&op) {
                    Some(&keyword) if is_innermost => Some(keyword),
                    _ => origin.position,
                };
                // A prologue has a line, but no column.
                let Some(point) = position.filter(|at| at.column > 0) else { continue };
                let Some(outline) = sources.outline(point.file) else { continue };
                if function.is_artificial(origin.frame) && outline.owner(point).is_some()
                    || only_makes_future(function, origin.frame, outline, point)
                {
                    continue;
                }
                let view = views.entry(origin.frame).or_insert_with(|| View {
                    frame: origin.frame,
                    first_op: op,
                    has_range_tests: !range_tests.is_empty(),
                    ..View::default()
                });
                let owner = match view.ops.last() {
                    Some(last) if last.point == point => last.owner,
                    _ => outline.owner(point),
                };
                view.ops.push(Placed { point, op, owner });
                view.points.insert(op, point);
            }
        }
        views.into_values().map(|view| view.sorted(context)).collect()
    }

    fn sorted(mut self, Context { function, checks, sources }: Context) -> Self {
        for &Placed { op, point, .. } in &self.ops {
            let is_own = function.origins[op].frame == self.frame && !checks.contains(op);
            if is_own && matches!(function.code.kind(op), OpKind::BrIf | OpKind::If | OpKind::Table | OpKind::Select) {
                let point = self.tested_point(function, op).unwrap_or(point);
                let owner = sources.outline(point.file).and_then(|outline| outline.owner(point));
                self.sites.push(Placed { point, op, owner });
            }
        }
        self.sites.sort_by_key(|placed| (placed.point, placed.op));
        self.ops.sort_by_key(|placed| (placed.point, placed.op));
        let firsts = self.ops.chunk_by(|a, b| a.point == b.point).map(|same| &same[0]);
        let firsts = firsts.filter(|placed| !sources.may_be_of_other_function(placed.point));
        self.owners = firsts.map(|placed| InFile { file: placed.point.file, id: placed.owner }).collect();
        self
    }

    /// clang puts a branch on the operator or the `if`, so there the value that it tests tells whose it is.
    fn tested_point(&self, function: &Compiled, site: OpId) -> Option<Point> {
        if function.habits.places_branch_on_condition {
            return None;
        }
        let code = &function.code;
        let placed_layers = code.layers(code.operand(site)?).filter_map(|(op, _)| Some((op, self.point(op)?)));
        let (innermost, point) = placed_layers.last()?;
        // Widening a `char` for the test has the branch's position too, so go on inward to another.
        let variable_operand = |&op: &OpId| {
            code.ops[op].operands.into_iter().flatten().rfind(|&inner| code.constant(Some(inner)).is_none())
        };
        let inward = std::iter::successors(Some(innermost), variable_operand).take(MAX_WIDENINGS);
        let mut points = inward.take_while(|&op| code.kind(op) != OpKind::Select).filter_map(|op| self.point(op));
        points.find(|&inner| Some(inner) != self.point(site)).or(Some(point))
    }

    pub fn point(&self, op: OpId) -> Option<Point> {
        self.points.get(&op).copied()
    }

    pub fn lies_in(&self, op: OpId, extent: &Extent) -> bool {
        self.point(op).is_some_and(|point| extent.contains(&point))
    }

    /// Keeps later steps from taking these for their own.
    pub fn withdraw_sites(&mut self, ops: &[OpId]) {
        self.sites.retain(|placed| !ops.contains(&placed.op));
    }

    /// The decisions that may have code here, apart from those that macros compose.
    pub fn decisions(&self, sources: &Sources) -> Vec<InFile<DecisionId>> {
        let mut found = Vec::new();
        for (owner, extent) in self.extents(sources) {
            let outline = sources.outlined(owner.file);
            let is_own =
                |&id: &DecisionId| outline.decisions[id].owner == owner.id && !outline.decisions[id].is_composed;
            found.extend(outline.decisions_in(&extent).filter(is_own).map(|id| owner.beside(id)));
        }
        found
    }

    /// The `match`es and `switch`es that may have code here.
    pub fn matches(&self, sources: &Sources) -> Vec<InFile<MatchId>> {
        let mut found = Vec::new();
        for (owner, extent) in self.extents(sources) {
            let outline = sources.outlined(owner.file);
            let own = outline.matches_in(&extent).filter(|&id| outline.matches[id].owner == owner.id);
            found.extend(own.map(|id| owner.beside(id)));
        }
        found
    }

    fn extents(&self, sources: &Sources) -> impl Iterator<Item = (Owner, Extent)> {
        self.owners.iter().filter_map(|&owner| {
            if let Some(function) = owner.id {
                return Some((owner, sources.outlined(owner.file).functions[function].extent.clone()));
            }
            // Where the grammar lost track of a function's head, its code has no owner.
            let mut unowned =
                self.ops.iter().filter(|placed| placed.owner.is_none() && placed.point.file == owner.file);
            let first = unowned.next()?.point;
            Some((owner, first..unowned.next_back().map_or(first, |last| last.point)))
        })
    }

    pub fn ops_in(&self, extent: &Extent, owner: Option<FunctionId>) -> impl Iterator<Item = OpId> + use<'_> {
        within(&self.ops, extent).iter().filter(move |placed| placed.owner == owner).map(|placed| placed.op)
    }

    /// With those of the closures there.
    pub fn all_ops_in(&self, extent: &Extent) -> impl Iterator<Item = OpId> + use<'_> {
        within(&self.ops, extent).iter().map(|placed| placed.op)
    }

    pub fn sites_in(&self, extent: &Extent, owner: Option<FunctionId>) -> impl Iterator<Item = OpId> + use<'_> {
        within(&self.sites, extent).iter().filter(move |placed| placed.owner == owner).map(|placed| placed.op)
    }

    pub fn has_site_in(&self, extent: &Extent, owner: Option<FunctionId>) -> bool {
        self.sites_in(extent, owner).next().is_some()
    }
}

/// Calling an `async` closure runs code at the positions of its body, and none of that body.
fn only_makes_future(function: &Compiled, frame: FrameId, outline: &Outline, point: Point) -> bool {
    let is_async_closure = |own: &Function| own.kind == FunctionKind::Closure && own.is_coroutine;
    function.routine(frame).is_some_and(|routine| routine.closure_depth() > 0 && !routine.is_async_body())
        && outline.owner(point).is_some_and(|id| is_async_closure(&outline.functions[id]))
}

fn within<'a>(sorted: &'a [Placed], extent: &Extent) -> &'a [Placed] {
    let index = |point: Point| sorted.partition_point(|placed| placed.point < point);
    &sorted[index(extent.start)..index(extent.end.max(extent.start))]
}
