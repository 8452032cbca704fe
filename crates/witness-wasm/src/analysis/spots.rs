//! For each instruction of a function: whether it is in scope, and the line and function that it belongs to.

use std::collections::{BTreeSet, HashMap};

use witness_core::model::{Function, Place};

use super::Generator;
use super::generated::{frame_generators, named_macro};
use crate::files::Sources;
use crate::read::{Compiled, Origin};
use witness_outline::{FunctionKind, Outline, Point};

/// Files are numbered as in [`Sources`], and functions as in [`Spots::functions`].
#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// Whether its own source is in scope, as a branch's must be for it to be measured.
    pub is_measured: bool,
    /// Its own line, or that of the call through which it was inlined into code in scope.
    pub line: Option<Place>,
    /// Whether running it shows that the line ran.
    pub earns_line: bool,
    pub function: Option<u32>,
    /// Its index in [`Spots::generators`], if no one wrote it.
    pub generator: Option<usize>,
    /// The file and the function, closure or macro of its outline.
    pub owner: Option<(u32, usize)>,
}

#[derive(Default)]
pub struct Spots {
    /// By op.
    pub spots: Vec<Spot>,
    pub functions: Vec<Function>,
    pub generators: Vec<Generator>,
    /// The functions and closures of each outline that have code here. `None` stands for code outside any.
    pub owners: BTreeSet<(u32, Option<usize>)>,
}

/// A function of an outline, as the inventory lists it.
pub fn source_function(file: u32, outline: &Outline, owner: usize) -> Function {
    let function = &outline.functions[outline.named(owner)];
    Function {
        name: function.name.clone(),
        place: Some(Place(file, function.extent.start.line)),
        last_line: Some(function.extent.end.line),
    }
}

/// Just past a closure's end lies its own return, but also what the function around it does next.
fn owner_at(outline: &Outline, point: Point, declared: Option<Point>) -> Option<usize> {
    let owner = outline.owner(point)?;
    let function = &outline.functions[owner];
    let is_other = declared.is_some_and(|at| at.line != function.extent.start.line);
    if function.kind == FunctionKind::Closure && point == function.extent.end && is_other {
        function.parent
    } else {
        Some(owner)
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Known {
    Source(u32, usize),
    Frame(usize),
}

impl Spots {
    /// `measures_unplaced` is for code with no debug information at all.
    pub fn of(function: &Compiled, sources: &Sources, measures_unplaced: bool) -> Self {
        let mut found = Self::default();
        let mut known = HashMap::new();
        // An instruction without a position is taken to come from where the last one of its frame did.
        let mut nearby: Vec<Option<Point>> =
            (0..function.frames.len().max(1)).map(|frame| function.routine(frame)?.declared).collect();
        // A prologue has a line but no column, which does not tell whose it is.
        let exact = |origin: &Origin| origin.position.filter(|at| at.column > 0);
        for origin in function.origins.iter().rev() {
            nearby[origin.frame] = exact(origin).or(nearby[origin.frame]).or(origin.position);
        }
        // clang tests a condition at the `&&` after it, which may be on the line of one that is then skipped.
        let is_operator = |at: Point| {
            let text = sources
                .file(at.file)
                .text_at(at)
                .filter(|_| !function.habits.places_branch_on_condition)
                .unwrap_or_default();
            let word = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
            matches!(text, [b'&', b'&', ..] | [b'|', b'|', ..]) || matches!(word, Some(b"and" | b"or"))
        };
        let by_frame = frame_generators(function, sources);
        for (op, origin) in function.origins.iter().enumerate() {
            if op > 0 && *origin == function.origins[op - 1] {
                found.spots.push(found.spots[op - 1]);
                continue;
            }
            nearby[origin.frame] = exact(origin).or(nearby[origin.frame]);
            let is_inside = |origin: &Origin| {
                exact(origin).or(nearby[origin.frame]).map_or(measures_unplaced, |at| sources.contains(at))
            };
            let generator = function
                .chain(op)
                .find_map(|origin| by_frame[origin.frame].clone())
                .or_else(|| named_macro(sources, exact(origin).or(nearby[origin.frame])?));
            let mut inside = function.chain(op).filter(is_inside).map(|origin| {
                let declared = function.routine(origin.frame).and_then(|routine| routine.declared);
                let owner = exact(&origin)
                    .or(nearby[origin.frame])
                    .and_then(|at| Some((at.file, owner_at(sources.outline(at.file)?, at, declared))));
                found.owners.extend(owner);
                (origin, owner)
            });
            let innermost = inside.next();
            inside.for_each(drop);
            let spot = innermost.map_or_else(Spot::default, |(own, owner)| {
                let declared = function
                    .routine(own.frame)
                    .and_then(|routine| routine.declared)
                    .filter(|&at| sources.file(at.file).is_in_scope());
                // A macro's code lies outside the function that uses it.
                let around = || declared.and_then(|at| Some((at.file, sources.outline(at.file)?.declared_on(at)?)));
                let own_owner = owner.and_then(|(file, owner)| Some((file, owner?)));
                let owner = own_owner
                    .filter(|&(file, owner)| {
                        sources.outline(file).is_some_and(|outline| !outline.is_macro(Some(owner)))
                    })
                    .or_else(around)
                    .or(own_owner);
                let key = owner.map_or(Known::Frame(own.frame), |(file, owner)| Known::Source(file, owner));
                let index = *known.entry(key).or_insert_with(|| {
                    let compiled = || Function {
                        name: if own.frame == 0 { function.name() } else { function.instantiation(own.frame) },
                        place: declared.map(|at| Place(at.file, at.line)),
                        last_line: None,
                    };
                    let written =
                        owner.and_then(|(file, owner)| Some(source_function(file, sources.outline(file)?, owner)));
                    found.functions.push(written.unwrap_or_else(compiled));
                    found.functions.len() as u32 - 1
                });
                Spot {
                    is_measured: own.frame == origin.frame,
                    earns_line: !own
                        .position
                        .is_some_and(|at| is_operator(at) || sources.file(at.file).may_be_borrowed(at))
                        && generator.is_none(),
                    owner,
                    generator: generator.map(|generator| {
                        found.generators.push(generator);
                        found.generators.len() - 1
                    }),
                    line: own.position.map(|at| Place(at.file, at.line)),
                    function: Some(index),
                }
            });
            found.spots.push(spot);
        }
        found
    }

    pub fn earned_line(&self, op: usize) -> Option<Place> {
        self.spots[op].line.filter(|_| self.spots[op].earns_line)
    }

    /// The function of an op that is measured, and its line or else the function's.
    pub fn locate(&self, op: usize) -> (u32, Option<Place>) {
        let Spot { line, function, .. } = self.spots[op];
        (function.unwrap_or(0), line.or_else(|| self.functions.get(function? as usize)?.place))
    }
}
