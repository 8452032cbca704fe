//! Places in source files.

use std::ops::Range;

use witness_core::model::Span;

crate::index_type! {
    /// Whoever reads the files numbers them.
    FileId
}

/// Lines and byte columns count from 1, as in DWARF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// All that a C macro expands to has the line and column of its name. This counts through the expansion: its n-th
    /// token starts at 2n and ends at 2n + 1. Written text has 0.
    pub part: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub file: FileId,
    pub number: u32,
}

pub type Extent = Range<Point>;

impl Point {
    pub fn new(file: FileId, line: u32, column: u32) -> Self {
        Self { file, line, column, part: 0 }
    }

    pub fn next(self) -> Self {
        Self { part: self.part.saturating_add(1), ..self }
    }

    /// Where the compiler's own debug information would put it.
    pub fn as_written(self) -> Self {
        Self { part: 0, ..self }
    }

    /// The extent that holds only this point.
    pub fn alone(self) -> Extent {
        self..self.next()
    }

    pub fn whole_line(self) -> Line {
        Line { file: self.file, number: self.line }
    }
}

/// The points of any number of extents.
#[derive(Default)]
pub struct Extents {
    /// In order, and apart.
    parts: Vec<Extent>,
}

impl Extents {
    /// Extents must come in the order of their starts. Gives the part that is new.
    pub fn add(&mut self, extent: Extent) -> Extent {
        let new = self.parts.last().map_or(extent.start, |last| last.end.max(extent.start))..extent.end;
        if !new.is_empty() {
            self.parts.push(new.clone());
        }
        new
    }

    pub fn parts(&self) -> &[Extent] {
        &self.parts
    }

    pub fn contains(&self, point: Point) -> bool {
        self.part_at(point).is_some()
    }

    pub fn part_at(&self, point: Point) -> Option<&Extent> {
        self.parts.get(self.parts.partition_point(|part| part.end <= point)).filter(|part| part.start <= point)
    }
}

impl FromIterator<Extent> for Extents {
    fn from_iter<I: IntoIterator<Item = Extent>>(extents: I) -> Self {
        let (mut sorted, mut all) = (Vec::from_iter(extents), Self::default());
        sorted.sort_by_key(|extent| extent.start);
        for extent in sorted {
            all.add(extent);
        }
        all
    }
}

pub fn span(extent: &Extent) -> Span {
    Span {
        line: extent.start.line,
        column: extent.start.column,
        end_line: extent.end.line,
        end_column: extent.end.column.saturating_add(u32::from(extent.end.part > 0)),
    }
}

/// A part of the source: where compilers place its code, and what reports show of it.
#[derive(Clone, Debug, Default)]
pub struct Quote {
    pub extent: Extent,
    /// It differs from `extent` for what a macro makes.
    pub shown: Extent,
    pub text: String,
    /// For a condition that is a comparison, its operator. That may be a call.
    pub relation: Option<crate::Relation>,
    /// Its text comes from the definition of a C macro, so `shown` is only where that is used.
    pub is_expanded: bool,
}

impl Quote {
    pub fn new(extent: Extent, text: String) -> Self {
        Self { shown: extent.clone(), extent, text, relation: None, is_expanded: false }
    }
}
