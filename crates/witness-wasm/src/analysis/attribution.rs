//! For each instruction of a function: whether it is in scope, and the line and function that it belongs to.

use std::collections::{BTreeSet, HashMap};

use witness_outline::index::PrimaryMap;
use witness_outline::{FunctionId, FunctionKind, Line, Point};

use super::generated::{frame_generators, named_macro};
use super::{Generator, ListedFunction, Location};
use crate::read::{Compiled, FrameId, OpId, Provenance};
use crate::sources::{InFile, Owner, Sources};

#[derive(Clone, Copy, Default)]
pub struct Attribution {
    /// Whether its own source is in scope, as a branch's must be for it to be measured.
    pub is_measured: bool,
    /// Its own line, or that of the call through which it was inlined into code in scope.
    pub line: Option<Line>,
    /// An index into [`Attributions::functions`]. Absent if nothing about it is in scope.
    pub listed: Option<u32>,
    /// The function or closure of an outline that has run if it has.
    pub written: Option<InFile<FunctionId>>,
    /// An index into the generators, if no one wrote it.
    generator: Option<usize>,
}

#[derive(Default)]
pub struct Attributions {
    pub by_op: PrimaryMap<OpId, Attribution>,
    pub functions: Vec<ListedFunction>,
    /// The functions, closures and macros of the outlines that have code here.
    pub owners: BTreeSet<Owner>,
    generators: Vec<Generator>,
}

/// A function of an outline, as the inventory lists it. A closure is listed as the function around it.
pub fn source_function(sources: &Sources, id: InFile<FunctionId>) -> ListedFunction {
    let outline = sources.outlined(id.file);
    let function = &outline.functions[outline.named(id.id)];
    ListedFunction {
        name: function.name.clone(),
        line: Some(function.extent.start.whole_line()),
        last_line: Some(function.extent.end.line),
    }
}

impl Attributions {
    /// `measures_unplaced` is for code with no debug information at all.
    pub fn of(function: &Compiled, sources: &Sources, measures_unplaced: bool) -> Self {
        let mut nearby: PrimaryMap<FrameId, Option<Point>> =
            function.frames().map(|frame| function.declared(frame)).collect();
        for origin in function.origins.values().rev() {
            nearby[origin.frame] = exact(origin).or(nearby[origin.frame]).or(origin.position);
        }
        let generators = frame_generators(function, sources);
        let mut reader = Reader {
            function,
            sources,
            measures_unplaced,
            nearby,
            generators,
            listed: HashMap::new(),
            found: Self::default(),
        };
        let mut attribution = Attribution::default();
        for op in function.code.ops.keys() {
            if function.changes_origin(op) {
                attribution = reader.attribute(op);
            }
            reader.found.by_op.push(attribution);
        }
        reader.found
    }

    pub fn generator(&self, op: OpId) -> Option<&Generator> {
        self.by_op[op].generator.map(|index| &self.generators[index])
    }

    /// The function of an op that is measured, and its line or else the function's.
    pub fn locate(&self, op: OpId) -> Location {
        let Attribution { line, listed, .. } = self.by_op[op];
        Location { function: listed.unwrap_or(0), line: line.or_else(|| self.functions[listed? as usize].line) }
    }
}

/// A prologue has a line but no column, which does not tell whose it is.
fn exact(origin: &Provenance) -> Option<Point> {
    origin.position.filter(|at| at.column > 0)
}

#[derive(PartialEq, Eq, Hash)]
enum Listing {
    Written(InFile<FunctionId>),
    Compiled(FrameId),
}

struct Reader<'a> {
    function: &'a Compiled<'a>,
    sources: &'a Sources<'a>,
    measures_unplaced: bool,
    /// An instruction without a position is taken to come from where the last one of its frame did.
    nearby: PrimaryMap<FrameId, Option<Point>>,
    generators: PrimaryMap<FrameId, Option<Generator>>,
    listed: HashMap<Listing, u32>,
    found: Attributions,
}

impl Reader<'_> {
    fn point(&self, origin: &Provenance) -> Option<Point> {
        exact(origin).or(self.nearby[origin.frame])
    }

    fn attribute(&mut self, op: OpId) -> Attribution {
        let origin = self.function.origins[op];
        self.nearby[origin.frame] = self.point(&origin);
        let is_in_scope =
            |origin: &Provenance| self.point(origin).map_or(self.measures_unplaced, |at| self.sources.contains(at));
        let in_scope: Vec<Provenance> = self.function.chain(op).filter(is_in_scope).collect();
        let Some(innermost) = in_scope.first() else { return Attribution::default() };
        let owners: Vec<Owner> = in_scope.iter().filter_map(|origin| self.owner(origin)).collect();
        self.found.owners.extend(owners);

        let by_frame = self.function.chain(op).find_map(|origin| self.generators[origin.frame].clone());
        let generator = by_frame.or_else(|| named_macro(self.sources, self.point(&origin)?)).map(|generator| {
            self.found.generators.push(generator);
            self.found.generators.len() - 1
        });
        let written = self.written_function(innermost);
        Attribution {
            is_measured: innermost.frame == origin.frame,
            line: innermost.position.map(Point::whole_line),
            listed: Some(self.list(written, innermost.frame)),
            written,
            generator,
        }
    }

    fn owner(&self, origin: &Provenance) -> Option<Owner> {
        let point = self.point(origin).filter(|&point| !self.sources.may_be_of_other_function(point))?;
        let outline = self.sources.outline(point.file)?;
        let mut id = outline.owner(point).filter(|_| !self.function.is_artificial(origin.frame));
        // Just past a closure's end lies its own return, but also what the function around it does next.
        while let Some((own, closure)) = id.map(|id| (id, &outline.functions[id]))
            && closure.kind == FunctionKind::Closure
            && point == closure.extent.end
            && !self.sources.file(point.file).is_c
            && !self.function.is_closure_ending_at(origin.frame, outline.closure_depth(own), point)
        {
            id = closure.parent;
        }
        Some(InFile { file: point.file, id })
    }

    fn declared_in_scope(&self, frame: FrameId) -> Option<Point> {
        self.function.declared(frame).filter(|at| self.sources.file(at.file).is_in_scope())
    }

    /// A macro's code lies outside the function that uses it, and so does a member's initializer in C++. There the rest of
    /// the frame tells. Its declaration comes last, since a line may declare many functions.
    fn written_function(&self, origin: &Provenance) -> Option<InFile<FunctionId>> {
        let function = |origin: &Provenance| self.owner(origin).and_then(|owner| Some(owner.beside(owner.id?)));
        let is_macro = |own: &InFile<FunctionId>| self.sources.outlined(own.file).is_macro(Some(own.id));
        let own = function(origin);
        if own.is_some_and(|own| !is_macro(&own)) {
            return own;
        }
        let Some(declared) = self.declared_in_scope(origin.frame) else { return own };
        let mut backward =
            self.function.origins.values().rev().filter(|at| at.frame == origin.frame && exact(at).is_some());
        if self.sources.file(declared.file).is_c {
            return function(backward.next()?);
        }
        let Some(outline) = self.sources.outline(declared.file) else { return own };
        let Some(last_on_line) = outline.declared_on(declared) else { return own };
        let starts_there = |found: &InFile<FunctionId>| {
            found.file == declared.file
                && !is_macro(found)
                && outline.functions[found.id].extent.start.line == declared.line
        };
        let shown = backward.filter_map(function).find(starts_there);
        shown.or(Some(InFile { file: declared.file, id: outline.named(last_on_line) }))
    }

    fn list(&mut self, written: Option<InFile<FunctionId>>, frame: FrameId) -> u32 {
        let key = written.map_or(Listing::Compiled(frame), Listing::Written);
        if let Some(&index) = self.listed.get(&key) {
            return index;
        }
        let function = match written {
            Some(id) => source_function(self.sources, id),
            None => ListedFunction {
                name: if frame == FrameId::FIRST { self.function.name() } else { self.function.instantiation(frame) },
                line: self.declared_in_scope(frame).map(Point::whole_line),
                last_line: None,
            },
        };
        let index = self.found.functions.len() as u32;
        self.found.functions.push(function);
        self.listed.insert(key, index);
        index
    }
}
