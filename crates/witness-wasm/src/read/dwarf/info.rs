//! What the debug information says of a module's code, from DWARF or a source map.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use witness_outline::index::PrimaryMap;
use witness_outline::{Enum, Point, index_type};

use super::Variable;

index_type! {
    /// A compilation unit, in the order of the module.
    UnitId
}
index_type!(RoutineId);
index_type! {
    /// Counted within one compiled function, whose own frame is the first.
    FrameId
}

/// Holds from its offset in the module to the next row's.
#[derive(Clone, Copy, PartialEq)]
pub struct Row {
    pub offset: u32,
    pub position: Option<Point>,
    /// Absent for a row that only ends a sequence.
    pub unit: Option<UnitId>,
}

#[derive(Clone, Default)]
pub struct Unit {
    pub is_rust: bool,
    /// clang compiled it from C, or from C++.
    pub is_c: bool,
    pub is_cpp: bool,
    pub producer: String,
    /// Each function of C or C++ that it compiled, linked or not: where it is declared, and its symbol.
    pub compiled: Vec<(Point, String)>,
    /// It describes its calls, or a variable that has no place in memory. Only optimised code is described so.
    pub has_optimiser_marks: bool,
    /// See [`crate::read::note_unoptimised_units`].
    pub is_unoptimised: bool,
}

/// A function of the source, in one instantiation.
#[derive(Clone, Default)]
pub struct Routine {
    pub name: String,
    pub declared: Option<Point>,
    /// The compiler wrote it.
    pub is_artificial: bool,
}

/// A compiled function, or a call that was inlined into one.
#[derive(Clone)]
pub struct Frame {
    pub routine: RoutineId,
    pub ranges: Vec<Range<u32>>,
    /// The frame that it was inlined into, and where that made the call.
    pub caller: Option<(FrameId, Option<Point>)>,
}

/// All the positions of one function.
pub struct Positions {
    pub body: Range<usize>,
    pub rows: Vec<Row>,
    /// Where each call that was inlined into it is made.
    pub calls: Vec<Option<Point>>,
}

#[derive(Default)]
pub struct DebugInfo {
    /// In order of their offsets.
    pub rows: Vec<Row>,
    pub units: PrimaryMap<UnitId, Unit>,
    pub routines: PrimaryMap<RoutineId, Routine>,
    pub enums: BTreeSet<Enum>,
    /// By address.
    pub variables: BTreeMap<u32, Variable>,
    /// A position in each function that claims the same code as another, where neither claim could be ruled out.
    pub disputed: Vec<Point>,
    /// By the offset of each function. Callers come before what was inlined into them.
    pub(super) frames: BTreeMap<u32, Vec<Frame>>,
}

impl Routine {
    /// In Rust, 1 for a closure or a future in a function, 2 for one inside that, and so on.
    pub fn closure_depth(&self) -> usize {
        let path = self.name.split('<').next().unwrap_or_default();
        path.rsplit("::").take_while(|name| name.starts_with("{closure#") || name.starts_with("{async_")).count()
    }

    /// rustc calls it `{async_fn#0}` or `{async_block#0}`.
    pub fn is_async_body(&self) -> bool {
        let path = self.name.split('<').next().unwrap_or_default();
        path.rsplit("::").next().is_some_and(|name| name.starts_with("{async_"))
    }
}

impl DebugInfo {
    pub fn rows_in(&self, body: Range<usize>) -> &[Row] {
        let index = |offset: usize| self.rows.partition_point(|row| (row.offset as usize) < offset);
        &self.rows[index(body.start)..index(body.end)]
    }

    pub fn positions_in(&self, body: Range<usize>) -> impl Iterator<Item = Point> {
        self.rows_in(body).iter().filter_map(|row| row.position)
    }

    pub fn frames_in(&self, body: Range<usize>) -> &[Frame] {
        self.frames.range(body.start as u32..body.end as u32).next().map_or(&[], |(_, frames)| frames)
    }

    /// Where each call that was inlined is made. Its code has the positions of the callee.
    pub fn inlined_calls(&self) -> impl Iterator<Item = Point> {
        self.frames.values().flatten().filter_map(|frame| frame.caller?.1)
    }

    /// The function of the source that `body` is compiled from.
    pub fn routine_of(&self, body: Range<usize>) -> Option<&Routine> {
        self.frames_in(body).first().map(|frame| &self.routines[frame.routine])
    }

    pub fn unit_id_of(&self, body: Range<usize>) -> Option<UnitId> {
        self.rows_in(body).iter().find_map(|row| row.unit)
    }

    pub fn unit_of(&self, body: Range<usize>) -> Option<&Unit> {
        self.unit_id_of(body).map(|unit| &self.units[unit])
    }

    pub fn positions_of(&self, body: Range<usize>) -> Positions {
        let rows = self.rows_in(body.clone()).iter().copied().filter(|row| row.unit.is_some()).collect();
        let calls = self.frames_in(body.clone()).iter().filter_map(|frame| Some(frame.caller?.1)).collect();
        Positions { body, rows, calls }
    }

    /// Gives each of some functions, which are in order, other positions.
    pub fn move_functions(&mut self, moved: Vec<Positions>) {
        let mut old = std::mem::take(&mut self.rows).into_iter().peekable();
        for Positions { body, rows, calls } in moved {
            while let Some(row) = old.next_if(|row| (row.offset as usize) < body.end) {
                self.rows.extend(Some(row).filter(|row| (row.offset as usize) < body.start || row.unit.is_none()));
            }
            self.rows.extend(rows);
            let frames = self
                .frames
                .range_mut(body.start as u32..body.end as u32)
                .next()
                .into_iter()
                .flat_map(|(_, frames)| frames);
            for ((_, place), moved) in frames.filter_map(|frame| frame.caller.as_mut()).zip(calls) {
                *place = moved;
            }
        }
        self.rows.extend(old);
        self.rows.sort_by_key(|row| row.offset);
    }

    /// Whether nothing at all is said of `body`.
    pub fn is_unplaced(&self, body: Range<usize>) -> bool {
        self.positions_in(body.clone()).next().is_none() && self.frames_in(body).is_empty()
    }
}
