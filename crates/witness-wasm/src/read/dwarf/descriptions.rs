//! Gives each function's code to one description of it, or to none.
//!
//! When `--wrap` or a strong symbol replaces a function, wasm-ld gives the description of the replaced function the
//! address of its replacement. Believing both would credit a mock's run to the code that it stands in for.

use std::collections::{BTreeMap, HashMap};

use super::{DebugInfo, Frame, Row, UnitId};
use crate::read::{Body, Module, demangle};

/// The linker's name for what `--wrap` puts in a function's place.
const WRAPPER_PREFIX: &str = "__wrap_";

/// Debug information as it was read, before it is held against the code.
#[derive(Default)]
pub struct Descriptions {
    pub(super) all: Vec<Description>,
    /// All else that was read.
    pub(super) info: DebugInfo,
}

/// What one unit says of one stretch of code. It has rows, or frames, or both.
pub(super) struct Description {
    unit: UnitId,
    start: u32,
    end: u32,
    rows: Vec<Row>,
    pub frames: Vec<Frame>,
    pub symbol: Option<Box<[u8]>>,
}

impl Description {
    /// Joins each of a unit's functions to the sequence of rows that ends where it does.
    pub fn pair_up(unit: UnitId, sequences: Vec<Vec<Row>>, functions: Vec<Vec<Frame>>) -> Vec<Self> {
        let mut found = Vec::new();
        let mut by_end: HashMap<u32, Vec<usize>> = HashMap::new();
        for rows in sequences {
            let (start, end) = (rows[0].offset, rows[rows.len() - 1].offset);
            by_end.entry(end).or_default().push(found.len());
            found.push(Self { unit, start, end, rows, frames: Vec::new(), symbol: None });
        }
        for frames in functions {
            let range = frames[0].ranges[0].clone();
            let is_own = |own: &Self| own.frames.is_empty() && own.start >= range.start;
            match by_end.get(&range.end).into_iter().flatten().copied().find(|&index| is_own(&found[index])) {
                Some(index) => (found[index].start, found[index].frames) = (range.start, frames),
                None => found.push(Self {
                    unit,
                    start: range.start,
                    end: range.end,
                    rows: Vec::new(),
                    frames,
                    symbol: None,
                }),
            }
        }
        found
    }

    /// `None` if the function or the description has no name.
    fn has_name_of(&self, module: &Module, body: &Body) -> Option<bool> {
        Some(self.name()? == module.name(body.index())?)
    }

    fn name(&self) -> Option<String> {
        Some(demangle(&String::from_utf8_lossy(self.symbol.as_ref()?)))
    }

    /// Whether it ends where `body` does, and each of its rows is at an instruction.
    fn has_shape_of(&self, body: &Body) -> bool {
        let offsets = self.rows.iter().filter(|row| row.unit.is_some()).map(|row| row.offset as usize);
        self.end as usize == body.code.range().end && body.has_instructions_at(offsets)
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        let rows = |own: &Self| own.rows.iter().map(|row| (row.offset, row.position)).collect::<Vec<_>>();
        rows(self) == rows(other)
    }

    fn move_to(&mut self, start: u32) {
        let distance = start.wrapping_sub(self.start);
        let ranges = self.frames.iter_mut().flat_map(|frame| &mut frame.ranges);
        let offsets = ranges.flat_map(|range| [&mut range.start, &mut range.end]);
        let offsets = offsets.chain(self.rows.iter_mut().map(|row| &mut row.offset));
        for offset in offsets.chain([&mut self.start, &mut self.end]) {
            *offset = offset.wrapping_add(distance);
        }
    }
}

impl Descriptions {
    /// Believes every description.
    pub fn unchecked(self, module: &Module) -> DebugInfo {
        let Self { all, mut info } = self;
        for Description { start, rows, frames, .. } in all {
            info.rows.extend(rows.into_iter().filter(|row| row.offset as usize <= module.code.end));
            if !frames.is_empty() {
                info.frames.insert(start, frames);
            }
        }
        // Where one sequence ends and the next begins, the beginning wins.
        info.rows.sort_by_key(|row| (row.offset, row.unit.is_some()));
        info
    }

    /// Believes only the descriptions that are of the code at their address.
    pub fn checked(mut self, module: &Module) -> DebugInfo {
        let mut kept = Vec::new();
        let mut by_body: BTreeMap<usize, Vec<Description>> = BTreeMap::new();
        for description in std::mem::take(&mut self.all) {
            // A linker misplaces a description by a whole function, so one that starts elsewhere is not in question.
            match module.bodies.binary_search_by_key(&(description.start as usize), |body| body.code.range().start) {
                Ok(body) if !description.rows.is_empty() => by_body.entry(body).or_default().push(description),
                _ => kept.push(description),
            }
        }
        let mut undescribed: HashMap<&str, &Body> = HashMap::new();
        for (index, body) in module.bodies.iter().enumerate() {
            if let (false, Some(name)) = (by_body.contains_key(&index), module.name(body.index())) {
                undescribed.insert(name, body);
            }
        }
        for (body, claims) in by_body {
            let (own, misplaced) = self.judge(module, &module.bodies[body], claims);
            kept.extend(own);
            // A wrapped function is still in the module if its wrapper calls it.
            for mut description in misplaced {
                let Some(home) = description.name().and_then(|name| undescribed.remove(&*name)) else { continue };
                description.move_to(home.code.range().start as u32);
                if description.has_shape_of(home) {
                    kept.push(description);
                }
            }
        }
        Self { all: kept, info: self.info }.unchecked(module)
    }

    /// The true description of `body`, if that is known, and those that are of some other function.
    fn judge(
        &mut self,
        module: &Module,
        body: &Body,
        mut claims: Vec<Description>,
    ) -> (Option<Description>, Vec<Description>) {
        if let [only] = &claims[..] {
            return if self.is_misplaced(module, body, only) { (None, claims) } else { (claims.pop(), Vec::new()) };
        }
        let is_named_by_one = claims.iter().any(|claim| claim.has_name_of(module, body) == Some(true));
        let may_be_true = |claim: &Description| {
            let has_other_name = claim.has_name_of(module, body) == Some(false);
            claim.has_shape_of(body) && !(has_other_name && (is_named_by_one || is_wrapper(module, body)))
        };
        let (mut possible, misplaced): (Vec<_>, Vec<_>) = claims.into_iter().partition(may_be_true);
        if possible.iter().all(|claim| claim.says_the_same_as(&possible[0])) {
            return (possible.pop(), misplaced);
        }
        let first_position =
            |claim: &Description| claim.rows.iter().find_map(|row| row.position.filter(|at| at.column > 0));
        self.info.disputed.extend(possible.iter().filter_map(first_position));
        (None, misplaced)
    }

    /// For a description with no rival, as when its replacement was compiled without debug information.
    fn is_misplaced(&self, module: &Module, body: &Body, only: &Description) -> bool {
        if is_wrapper(module, body) && only.has_name_of(module, body) == Some(false) {
            return true;
        }
        if !self.info.units[only.unit].has_optimiser_marks {
            return !only.has_shape_of(body);
        }
        // A tool that rewrites optimised code can leave its rows a little off, but not the extent of a function.
        !only.frames.is_empty() && only.end as usize != body.code.range().end
    }
}

fn is_wrapper(module: &Module, body: &Body) -> bool {
    module.name(body.index()).is_some_and(|name| name.starts_with(WRAPPER_PREFIX))
}
