//! Source positions and inlined calls, from DWARF or a source map.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use gimli::AttributeValue;

use super::enums::EnumReader;
use super::{Entry, Reader, UnitRef, load, units};
use crate::read::{Module, demangle};
use witness_outline::{Enum, Point};

/// Holds from its offset in the module to the next row's.
#[derive(Clone, Copy)]
pub struct Row {
    pub offset: u32,
    pub position: Option<Point>,
    pub unit: u32,
}

#[derive(Clone, Default)]
pub struct Unit {
    pub is_rust: bool,
    pub producer: String,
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
}

/// A compiled function, or a call that was inlined into one.
#[derive(Clone)]
pub struct Frame {
    pub routine: usize,
    pub ranges: Vec<Range<u32>>,
    /// The frame that it was inlined into, and where that made the call.
    pub caller: Option<(usize, Option<Point>)>,
}

#[derive(Default)]
pub struct DebugInfo {
    pub rows: Vec<Row>,
    pub units: Vec<Unit>,
    pub routines: Vec<Routine>,
    pub enums: BTreeSet<Enum>,
    /// By the offset of each function. Callers come before what was inlined into them.
    frames: BTreeMap<u32, Vec<Frame>>,
}

impl DebugInfo {
    /// `number` gives a source file's, from the index of the unit that names it and its own index there.
    pub fn read(module: &Module, number: &dyn Fn(usize, u64) -> Option<u32>) -> Result<Self> {
        if let Some(map) = &module.source_map {
            let renumbered = |at: Point| Some(Point { file: number(0, at.file.into())?, ..at });
            let rows = map.rows.iter().map(|&(offset, at)| Row { offset, position: at.and_then(renumbered), unit: 0 });
            return Ok(Self { rows: rows.collect(), units: vec![Unit::default()], ..Self::default() });
        }
        let dwarf = load(|name| module.custom(name))?;
        let mut loader = Loader {
            code: module.code.clone(),
            number,
            described: HashMap::new(),
            routine_entries: Vec::new(),
            routine_ids: HashMap::new(),
            info: Self::default(),
        };
        for unit in units(&dwarf) {
            let unit = unit?;
            loader.read_rows(unit.unit_ref(&dwarf))?;
            loader.read_entries(unit.unit_ref(&dwarf))?;
        }
        let routines = loader.routine_entries.iter().map(|&entry| loader.routine(entry)).collect();
        // Where one sequence ends and the next begins, the beginning wins.
        loader.info.rows.sort_by_key(|row| (row.offset, row.unit != ENDED));
        Ok(Self { routines, ..loader.info })
    }

    pub fn rows_in(&self, body: Range<usize>) -> &[Row] {
        let index = |offset: usize| self.rows.partition_point(|row| (row.offset as usize) < offset);
        &self.rows[index(body.start)..index(body.end)]
    }

    pub fn frames_in(&self, body: Range<usize>) -> &[Frame] {
        self.frames.range(body.start as u32..body.end as u32).next().map_or(&[], |(_, frames)| frames)
    }

    pub fn unit_of(&self, body: Range<usize>) -> Option<usize> {
        self.rows_in(body).iter().find(|row| row.unit != ENDED).map(|row| row.unit as usize)
    }
}

/// The unit of a row that only ends a sequence.
const ENDED: u32 = u32::MAX;

/// What one entry says of a function. The rest is in the entry that it refers to.
struct Described<'a> {
    name: Option<String>,
    linkage: Option<Reader<'a>>,
    declared: Option<Point>,
    refers_to: Option<usize>,
}

struct Loader<'a, 'i> {
    code: Range<usize>,
    number: &'i dyn Fn(usize, u64) -> Option<u32>,
    described: HashMap<usize, Described<'a>>,
    routine_entries: Vec<usize>,
    routine_ids: HashMap<usize, usize>,
    info: DebugInfo,
}

impl<'a> Loader<'a, '_> {
    /// DWARF counts from the code section's contents. The linker gives dropped code 0 or -1.
    fn offset(&self, address: u64) -> Option<u32> {
        (address > 0 && address <= self.code.len() as u64).then(|| self.code.start as u32 + address as u32)
    }

    fn position(&self, file: u64, line: u64, column: u64) -> Option<Point> {
        let line = line.try_into().ok().filter(|&line| line > 0)?;
        Some(Point { file: (self.number)(self.info.units.len(), file)?, line, column: column.try_into().ok()? })
    }

    fn read_rows(&mut self, unit: UnitRef<'_, 'a>) -> Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let mut rows = program.rows();
        let mut is_live = None;
        while let Some((_, row)) = rows.next_row()? {
            let offset = self.offset(row.address());
            if let (true, Some(offset)) = (*is_live.get_or_insert(offset.is_some()), offset) {
                let column = match row.column() {
                    gimli::ColumnType::LeftEdge => 0,
                    gimli::ColumnType::Column(column) => column.get(),
                };
                let line = row.line().filter(|_| !row.end_sequence()).map_or(0, |line| line.get());
                let position = self.position(row.file_index(), line, column);
                let unit = if row.end_sequence() { ENDED } else { self.info.units.len() as u32 };
                self.info.rows.push(Row { offset, position, unit });
            }
            if row.end_sequence() {
                is_live = None;
            }
        }
        Ok(())
    }

    fn read_entries(&mut self, unit: UnitRef<'_, 'a>) -> Result<()> {
        let (mut about, mut enums) = (Unit::default(), EnumReader::default());
        let mut namespaces: Vec<(isize, String)> = Vec::new();
        // The depth of each open frame's entry, its function's offset, and its index there.
        let mut open: Vec<(isize, u32, usize)> = Vec::new();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let depth = entry.depth();
            namespaces.truncate(namespaces.partition_point(|(outer, _)| *outer < depth));
            open.truncate(open.partition_point(|(outer, ..)| *outer < depth));
            enums.visit(unit, entry);
            let text = |name| Some(unit.attr_string(entry.attr_value(name)?).ok()?.to_string_lossy());
            match entry.tag() {
                gimli::DW_TAG_enumeration_type | gimli::DW_TAG_variant_part => {
                    enums.enter(unit, entry, namespaces.last().map(|(_, name)| name.as_str()))
                }
                gimli::DW_TAG_compile_unit => {
                    let language = entry.attr_value(gimli::DW_AT_language);
                    about.is_rust = language == Some(AttributeValue::Language(gimli::DW_LANG_Rust));
                    about.producer = text(gimli::DW_AT_producer).unwrap_or_default().into_owned();
                }
                gimli::DW_TAG_namespace | gimli::DW_TAG_structure_type if about.is_rust => {
                    namespaces.extend(text(gimli::DW_AT_name).map(|name| (depth, format!("{name}::"))));
                }
                gimli::DW_TAG_subprogram => {
                    let calls = [gimli::DW_AT_call_all_calls, gimli::DW_AT_GNU_all_call_sites];
                    about.has_optimiser_marks |= calls.iter().any(|&name| entry.attr(name).is_some());
                    let path = || namespaces.iter().map(|(_, name)| name.as_str()).collect::<String>();
                    let linkage = entry.attr_value(gimli::DW_AT_linkage_name).filter(|_| !about.is_rust);
                    let described = Described {
                        name: text(gimli::DW_AT_name).map(|name| path() + &name),
                        linkage: linkage.and_then(|name| unit.attr_string(name).ok()),
                        declared: self.place(entry, DECLARED),
                        refers_to: referent(unit, entry),
                    };
                    let id = unit.header.offset().0 + entry.offset().0;
                    self.described.insert(id, described);
                    if let Some(frame) = self.frame(unit, entry, id, None)? {
                        open.push((depth, frame.ranges[0].start, 0));
                        self.info.frames.insert(frame.ranges[0].start, vec![frame]);
                    }
                }
                // Rust's own library is optimised before it is instantiated, whatever the unit is.
                gimli::DW_TAG_formal_parameter | gimli::DW_TAG_variable
                    if open.len() == 1
                        && !about.has_optimiser_marks
                        && !namespaces
                            .first()
                            .is_some_and(|(_, name)| ["core::", "alloc::", "std::"].contains(&name.as_str())) =>
                {
                    about.has_optimiser_marks = is_only_a_value(unit, entry);
                }
                gimli::DW_TAG_inlined_subroutine => {
                    let (Some(&(_, function, caller)), Some(id)) = (open.last(), referent(unit, entry)) else {
                        continue;
                    };
                    let call = self.place(entry, CALLED);
                    if let Some(frame) = self.frame(unit, entry, id, Some((caller, call)))? {
                        let frames = self.info.frames.entry(function).or_default();
                        if caller < frames.len() {
                            open.push((depth, function, frames.len()));
                            frames.push(frame);
                        }
                    }
                }
                _ => {}
            }
        }
        self.info.enums.extend(enums.finish(about.is_rust));
        self.info.units.push(about);
        Ok(())
    }

    fn place(&self, entry: &Entry<'a>, names: [gimli::DwAt; 3]) -> Option<Point> {
        let [file, line, column] = names.map(|name| entry.attr(name).and_then(|value| value.udata_value()));
        self.position(file?, line?, column.unwrap_or(0))
    }

    fn frame(
        &mut self,
        unit: UnitRef<'_, 'a>,
        entry: &Entry<'a>,
        described_by: usize,
        caller: Option<(usize, Option<Point>)>,
    ) -> Result<Option<Frame>> {
        // The size of dropped code, added to -1, overflows.
        let Ok(mut listed) = unit.die_ranges(entry) else { return Ok(None) };
        let mut ranges = Vec::new();
        while let Some(range) = listed.next()? {
            ranges.extend(self.offset(range.begin).zip(self.offset(range.end)).map(|(start, end)| start..end));
        }
        if ranges.is_empty() {
            return Ok(None);
        }
        let routine = *self.routine_ids.entry(described_by).or_insert_with(|| {
            self.routine_entries.push(described_by);
            self.routine_entries.len() - 1
        });
        Ok(Some(Frame { routine, ranges, caller }))
    }

    fn routine(&self, entry: usize) -> Routine {
        // An inlined copy refers to a definition, and that to a declaration.
        let chain = || std::iter::successors(self.described.get(&entry), |d| self.described.get(&d.refers_to?)).take(4);
        let linkage = chain().find_map(|d| d.linkage).map(|name| demangle(&name.to_string_lossy()));
        Routine {
            name: linkage.or_else(|| chain().find_map(|d| d.name.clone())).unwrap_or_default(),
            declared: chain().find_map(|d| d.declared),
        }
    }
}

const DECLARED: [gimli::DwAt; 3] = [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line, gimli::DW_AT_decl_column];
const CALLED: [gimli::DwAt; 3] = [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column];

fn referent(unit: UnitRef, entry: &Entry) -> Option<usize> {
    match entry.attr_value(gimli::DW_AT_abstract_origin).or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
        AttributeValue::UnitRef(offset) => unit.header.offset().0.checked_add(offset.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

fn is_only_a_value<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> bool {
    let first_listed = |list| Some(unit.attr_locations(list).ok()??.next().ok()??.data);
    let location =
        entry.attr_value(gimli::DW_AT_location).and_then(|value| value.exprloc_value().or_else(|| first_listed(value)));
    let mut operations = location.into_iter().flat_map(|expression| {
        let mut all = expression.operations(unit.encoding());
        std::iter::from_fn(move || all.next().ok()?)
    });
    let is_folded = entry.tag() == gimli::DW_TAG_formal_parameter && entry.attr(gimli::DW_AT_const_value).is_some();
    is_folded || operations.any(|operation| matches!(operation, gimli::Operation::StackValue))
}
