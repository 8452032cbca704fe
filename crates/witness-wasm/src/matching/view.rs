//! A function's instructions by source position, as one frame sees them.
//!
//! To a frame, all of a call that was inlined into it lies where it made the call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::files::Sources;
use crate::find::Guards;
use crate::read::{Compiled, Kind};
use witness_outline::{Extent, Outline, Point};

const MAX_WIDENINGS: usize = 6;

struct Placed {
    point: Point,
    op: usize,
    /// The innermost function, closure or macro there.
    owner: Option<usize>,
}

#[derive(Default)]
pub struct View {
    pub frame: usize,
    /// The functions, closures and macros that have code here, each with its file.
    pub owners: BTreeSet<(u32, Option<usize>)>,
    /// In order of position.
    ops: Vec<Placed>,
    /// The frame's own branches, tables and `select`s, each at the position of what it tests.
    sites: Vec<Placed>,
    points: FxHashMap<usize, Point>,
}

impl View {
    pub fn all(function: &Compiled, guards: &Guards, sources: &Sources) -> Vec<View> {
        let code = &function.code;
        let owner = |point: Point| sources.outline(point.file)?.owner(point);
        let mut views: BTreeMap<usize, View> = BTreeMap::new();
        for op in (0..code.ops.len()).filter(|&op| function.flow.is_live[code.ops[op].block]) {
            for origin in function.chain(op) {
                // A prologue has a line, but no column.
                let Some(point) = origin.position.filter(|at| at.column > 0 && sources.outline(at.file).is_some())
                else {
                    continue;
                };
                let view = views.entry(origin.frame).or_insert_with(|| View { frame: origin.frame, ..View::default() });
                let same = view.ops.last().filter(|last| last.point == point);
                view.ops.push(Placed { point, op, owner: same.map_or_else(|| owner(point), |same| same.owner) });
                view.points.insert(op, point);
            }
        }
        for view in views.values_mut() {
            let is_site = |op: usize| matches!(code.kind(op), Kind::BrIf | Kind::If | Kind::Table | Kind::Select);
            let own =
                view.ops.iter().filter(|placed| is_site(placed.op) && function.origins[placed.op].frame == view.frame);
            let sites = own.filter(|placed| !guards.0.contains_key(&placed.op)).map(|placed| {
                let point = view.anchor(function, placed.op).unwrap_or(placed.point);
                Placed { point, op: placed.op, owner: owner(point) }
            });
            view.sites = sites.collect();
            view.sites.sort_by_key(|placed| (placed.point, placed.op));
            view.ops.sort_by_key(|placed| (placed.point, placed.op));
            view.owners
                .extend(view.ops.chunk_by(|a, b| a.point == b.point).map(|same| (same[0].point.file, same[0].owner)));
        }
        views.into_values().collect()
    }

    /// rustc puts a branch where its condition is. clang puts it on the operator or the `if`, so
    /// there the value that it tests tells.
    fn anchor(&self, function: &Compiled, site: usize) -> Option<Point> {
        let tested = function.code.ops[site].operands[0].filter(|_| !function.habits.places_branch_on_condition)?;
        let code = &function.code;
        let (core, point) = code.layers(tested).filter_map(|(op, _)| Some((op, self.point(op)?))).last()?;
        // Widening a `char` for the test has the branch's position too.
        let operand = |&op: &usize| {
            code.ops[op].operands.into_iter().flatten().rfind(|&inner| code.constant(Some(inner)).is_none())
        };
        let inward = std::iter::successors(Some(core), operand)
            .take(MAX_WIDENINGS)
            .take_while(|&op| code.kind(op) != Kind::Select);
        inward.filter_map(|op| self.point(op)).find(|&inner| Some(inner) != self.point(site)).or(Some(point))
    }

    pub fn point(&self, op: usize) -> Option<Point> {
        self.points.get(&op).copied()
    }

    pub fn lies_in(&self, op: usize, extent: &Extent) -> bool {
        self.point(op).is_some_and(|point| extent.contains(&point))
    }

    /// Keeps later steps from taking these for their own.
    pub fn withdraw_sites(&mut self, ops: &[usize]) {
        self.sites.retain(|placed| !ops.contains(&placed.op));
    }

    /// The decisions that may have code here, as file and index, but for those that macros compose.
    pub fn decisions(&self, sources: &Sources) -> Vec<(u32, usize)> {
        let all = self.owned(sources, |outline| &outline.decisions, |decision| (decision.start(), decision.owner));
        all.into_iter()
            .filter(|&(file, index)| sources.outline(file).is_some_and(|outline| !outline.decisions[index].is_composed))
            .collect()
    }

    pub fn matches(&self, sources: &Sources) -> Vec<(u32, usize)> {
        self.owned(sources, |outline| &outline.matches, |found| (found.head.extent.start, found.owner))
    }

    fn owned<T>(
        &self,
        sources: &Sources,
        list: fn(&Outline) -> &Vec<T>,
        place: fn(&T) -> (Point, Option<usize>),
    ) -> Vec<(u32, usize)> {
        let mut found = Vec::new();
        for &(file, owner) in &self.owners {
            let Some(outline) = sources.outline(file) else { continue };
            // Where the grammar lost track of a function's head, its code has no owner.
            let mut strays = self
                .ops
                .iter()
                .filter(|placed| placed.owner.is_none() && placed.point.file == file)
                .map(|placed| placed.point);
            let stray_extent = || strays.next().map(|first| first..strays.next_back().unwrap_or(first));
            let Some(extent) = owner.map(|owner| outline.functions[owner].extent.clone()).or_else(stray_extent) else {
                continue;
            };
            let index = |point: Point| list(outline).partition_point(|item| place(item).0 < point);
            found.extend(
                (index(extent.start)..index(extent.end))
                    .filter(|&index| place(&list(outline)[index]).1 == owner)
                    .map(|index| (file, index)),
            );
        }
        found
    }

    pub fn ops_in(&self, extent: &Extent, owner: Option<usize>) -> impl Iterator<Item = usize> {
        self.ops[within(&self.ops, extent)].iter().filter(move |placed| placed.owner == owner).map(|placed| placed.op)
    }

    /// With those of the closures there.
    pub fn all_ops_in(&self, extent: &Extent) -> impl Iterator<Item = usize> {
        self.ops[within(&self.ops, extent)].iter().map(|placed| placed.op)
    }

    pub fn sites_in(&self, extent: &Extent, owner: Option<usize>) -> impl Iterator<Item = usize> {
        self.sites[within(&self.sites, extent)]
            .iter()
            .filter(move |placed| placed.owner == owner)
            .map(|placed| placed.op)
    }
}

fn within(sorted: &[Placed], extent: &Extent) -> Range<usize> {
    let index = |point: Point| sorted.partition_point(|placed| placed.point < point);
    index(extent.start)..index(extent.end.max(extent.start))
}
