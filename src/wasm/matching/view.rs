//! A function's instructions by source position, as one frame sees them in one file.
//!
//! To a frame, all of a call that was inlined into it lies where it made the call.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::internal::source::{Extent, Outline, Point};
use crate::internal::wasm::files::Sources;
use crate::internal::wasm::find::Guards;
use crate::internal::wasm::read::{Compiled, Kind, Position};

const MAX_WIDENINGS: usize = 6;

struct Placed {
    point: Point,
    op: usize,
    /// The innermost function or closure there.
    owner: Option<usize>,
}

pub struct View {
    pub frame: usize,
    pub file: u32,
    /// In order of position.
    ops: Vec<Placed>,
    /// The frame's own branches, tables and `select`s, each at the position of what it tests.
    sites: Vec<Placed>,
    points: HashMap<usize, Point>,
}

impl View {
    pub fn all(function: &Compiled, guards: &Guards, sources: &Sources) -> Vec<View> {
        let code = &function.code;
        let mut views: BTreeMap<(usize, u32), View> = BTreeMap::new();
        for op in (0..code.ops.len()).filter(|&op| function.flow.is_reachable(code.ops[op].block)) {
            for origin in function.chain(op) {
                // A prologue has a line, but no column.
                let Some(Position { file, point }) = origin.position.filter(|at| at.point.column > 0) else { continue };
                let Some(outline) = sources.outline(file) else { continue };
                let view = views.entry((origin.frame, file)).or_insert_with(|| View {
                    frame: origin.frame,
                    file,
                    ops: Vec::new(),
                    sites: Vec::new(),
                    points: HashMap::new(),
                });
                view.ops.push(Placed { point, op, owner: outline.owner(point) });
                view.points.insert(op, point);
            }
        }
        for view in views.values_mut() {
            let is_site = |op: usize| matches!(code.kind(op), Kind::BrIf | Kind::If | Kind::Table | Kind::Select);
            let own =
                view.ops.iter().filter(|placed| is_site(placed.op) && function.origins[placed.op].frame == view.frame);
            let sites = own.filter(|placed| !guards.0.contains_key(&placed.op)).map(|placed| {
                let point = view.anchor(function, placed.op).unwrap_or(placed.point);
                Placed {
                    point,
                    op: placed.op,
                    owner: sources.outline(view.file).and_then(|outline| outline.owner(point)),
                }
            });
            view.sites = sites.collect();
            view.sites.sort_by_key(|placed| (placed.point, placed.op));
            view.ops.sort_by_key(|placed| (placed.point, placed.op));
        }
        views.into_values().collect()
    }

    /// rustc puts a branch where its condition is. clang puts it on the operator or the `if`, so
    /// there the value that it tests tells.
    fn anchor(&self, function: &Compiled, site: usize) -> Option<Point> {
        let tested = function.code.ops[site].operands[0].filter(|_| !function.is_rust)?;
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

    /// The decisions that may have code here.
    pub fn decisions(&self, outline: &Outline) -> Vec<usize> {
        let mut owners: Vec<usize> = self.ops.iter().filter_map(|placed| placed.owner).collect();
        owners.sort_unstable();
        owners.dedup();
        let index = |point: Point| outline.decisions.partition_point(|decision| decision.extent.start < point);
        let within = |owner: usize| {
            let extent = &outline.functions[owner].extent;
            (index(extent.start)..index(extent.end)).filter(move |&found| outline.decisions[found].owner == Some(owner))
        };
        // Where the grammar lost track of a function's head, its decisions have no owner.
        let mut strays = self.ops.iter().filter(|placed| placed.owner.is_none()).map(|placed| placed.point);
        let stray_range = strays.next().map_or(0..0, |first| index(first)..index(strays.next_back().unwrap_or(first)));
        let strays = stray_range.filter(|&found| outline.decisions[found].owner.is_none());
        owners.into_iter().flat_map(within).chain(strays).collect()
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

    pub fn has_site_at(&self, point: Point) -> bool {
        self.sites.binary_search_by_key(&point, |placed| placed.point).is_ok()
    }
}

fn within(sorted: &[Placed], extent: &Extent) -> Range<usize> {
    let index = |point: Point| sorted.partition_point(|placed| placed.point < point);
    index(extent.start)..index(extent.end.max(extent.start))
}
