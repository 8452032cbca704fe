//! Walks the units of DWARF once, and gathers their rows, functions, enums and variables.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use gimli::AttributeValue;
use witness_outline::{FileId, Point};

use super::descriptions::{Description, Descriptions};
use super::enums::EnumReader;
use super::{Entry, Frame, FrameId, Reader, Routine, RoutineId, Row, Unit, UnitId, UnitRef, Variable};
use crate::read::{Module, demangle};

/// Gives the source file that a unit lists at an index.
pub type FileNumbers<'f> = &'f dyn Fn(UnitId, u64) -> Option<FileId>;

/// The attributes that hold a file, a line and a column.
type PlaceAttributes = [gimli::DwAt; 3];
const DECLARED: PlaceAttributes = [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line, gimli::DW_AT_decl_column];
const CALLED: PlaceAttributes = [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column];

/// An inlined copy refers to a definition, and that to a declaration.
const MAX_REFERENCES: usize = 4;

/// An entry's offset in the section, by which other entries refer to it.
type EntryOffset = usize;

impl Descriptions {
    pub fn read(module: &Module, files: FileNumbers) -> Result<Self> {
        let mut loader =
            Loader { code: module.code.clone(), files, found: Self::default(), functions: Functions::default() };
        if let Some(map) = &module.source_map {
            let unit = loader.found.info.units.push(Unit::default());
            let renumbered = |at: Point| Some(Point { file: files(unit, at.file.index() as u64)?, ..at });
            let row = |&(offset, at): &(u32, Option<Point>)| Row {
                offset,
                position: at.and_then(renumbered),
                unit: Some(unit),
            };
            loader.found.info.rows = map.rows.iter().map(row).collect();
            return Ok(loader.found);
        }
        let dwarf = super::load(|name| module.custom(name))?;
        for unit in super::units(&dwarf) {
            loader.read_unit(unit?.unit_ref(&dwarf))?;
        }
        let Loader { mut found, functions, .. } = loader;
        found.info.routines = functions.routine_entries.iter().map(|&entry| functions.routine(entry)).collect();
        for description in &mut found.all {
            let entry = description.frames.first().map(|frame| functions.routine_entries[frame.routine.index()]);
            description.symbol = entry.and_then(|entry| functions.symbol(entry)).map(|symbol| symbol.slice().into());
        }
        Ok(found)
    }
}

/// What one entry says of a function. The rest is in the entry that it refers to.
struct FunctionEntry<'a> {
    /// With its path in Rust.
    name: Option<String>,
    /// Its mangled name, or else its plain one.
    linkage_name: Option<Reader<'a>>,
    plain_name: Option<Reader<'a>>,
    is_rust: bool,
    is_artificial: bool,
    declared: Option<Point>,
    refers_to: Option<EntryOffset>,
}

#[derive(Default)]
struct Functions<'a> {
    entries: HashMap<EntryOffset, FunctionEntry<'a>>,
    /// The entry of each routine, and the reverse.
    routine_entries: Vec<EntryOffset>,
    routine_ids: HashMap<EntryOffset, RoutineId>,
}

impl<'a> Functions<'a> {
    fn routine_id(&mut self, entry: EntryOffset) -> RoutineId {
        *self.routine_ids.entry(entry).or_insert_with(|| {
            self.routine_entries.push(entry);
            RoutineId::new(self.routine_entries.len() - 1)
        })
    }

    fn chain(&self, entry: EntryOffset) -> impl Iterator<Item = &FunctionEntry<'a>> {
        std::iter::successors(self.entries.get(&entry), |own| self.entries.get(&own.refers_to?)).take(MAX_REFERENCES)
    }

    fn routine(&self, entry: EntryOffset) -> Routine {
        // A C++ symbol names the parameter types. A Rust symbol leaves out the generic arguments, which the name has.
        let symbol = self.chain(entry).filter(|own| !own.is_rust).find_map(|own| own.linkage_name);
        let name = symbol.map(|symbol| demangle(&symbol.to_string_lossy()));
        Routine {
            name: name.or_else(|| self.chain(entry).find_map(|own| own.name.clone())).unwrap_or_default(),
            declared: self.chain(entry).find_map(|own| own.declared),
            is_artificial: self.chain(entry).any(|own| own.is_artificial),
        }
    }

    fn symbol(&self, entry: EntryOffset) -> Option<Reader<'a>> {
        self.chain(entry).find_map(|own| own.linkage_name).or_else(|| self.chain(entry).find_map(|own| own.plain_name))
    }
}

struct Loader<'a, 'f> {
    code: Range<usize>,
    files: FileNumbers<'f>,
    found: Descriptions,
    functions: Functions<'a>,
}

/// Where the walk over one unit's entries stands.
#[derive(Default)]
struct Walk {
    unit: Unit,
    enums: EnumReader,
    /// The depth and the name, with `::`, of each Rust module and type around the current entry.
    namespaces: Vec<(isize, String)>,
    /// The frames of each compiled function so far.
    functions: Vec<Vec<Frame>>,
    /// The frames around the current entry: the depth of each one's entry, its function, and its id there.
    open: Vec<(isize, usize, FrameId)>,
}

impl Walk {
    fn path(&self) -> String {
        self.namespaces.iter().map(|(_, name)| name.as_str()).collect()
    }

    /// Rust's own library is optimised before it is instantiated, whatever the unit is.
    fn is_in_rust_library(&self) -> bool {
        self.namespaces.first().is_some_and(|(_, name)| ["core::", "alloc::", "std::"].contains(&name.as_str()))
    }
}

impl<'a> Loader<'a, '_> {
    fn current_unit(&self) -> UnitId {
        self.found.info.units.next_key()
    }

    /// DWARF counts from the code section's contents. The linker gives dropped code 0 or -1.
    fn is_linked(&self, address: u64) -> bool {
        (1..=self.code.len() as u64).contains(&address)
    }

    fn offset(&self, address: u64) -> u32 {
        u32::try_from(address).unwrap_or(u32::MAX).saturating_add(self.code.start as u32)
    }

    fn position(&self, file: u64, line: u64, column: u64) -> Option<Point> {
        let line = line.try_into().ok().filter(|&line| line > 0)?;
        Some(Point::new((self.files)(self.current_unit(), file)?, line, column.try_into().ok()?))
    }

    fn place(&self, entry: &Entry<'a>, attributes: PlaceAttributes) -> Option<Point> {
        let [file, line, column] = attributes.map(|name| entry.attr(name).and_then(|value| value.udata_value()));
        self.position(file?, line?, column.unwrap_or(0))
    }

    fn read_unit(&mut self, unit: UnitRef<'_, 'a>) -> Result<()> {
        let sequences = self.read_sequences(unit)?;
        let mut walk = Walk::default();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            self.read_entry(unit, entry, &mut walk)?;
        }
        self.found.all.extend(Description::pair_up(self.current_unit(), sequences, walk.functions));
        self.found.info.enums.extend(walk.enums.finish(walk.unit.is_rust));
        self.found.info.units.push(walk.unit);
        Ok(())
    }

    /// The rows of the line table. A compiler gives each function a sequence of its own.
    fn read_sequences(&self, unit: UnitRef<'_, 'a>) -> Result<Vec<Vec<Row>>> {
        let Some(program) = unit.line_program.clone() else { return Ok(Vec::new()) };
        let mut rows = program.rows();
        let (mut sequences, mut sequence) = (Vec::new(), Vec::new());
        let mut is_linked = None;
        while let Some((_, row)) = rows.next_row()? {
            let is_kept = *is_linked.get_or_insert(self.is_linked(row.address()));
            let offset = self.offset(row.address());
            if row.end_sequence() {
                if is_kept {
                    sequence.push(Row { offset, position: None, unit: None });
                    sequences.push(std::mem::take(&mut sequence));
                }
                is_linked = None;
            } else if is_kept {
                let column = match row.column() {
                    gimli::ColumnType::LeftEdge => 0,
                    gimli::ColumnType::Column(column) => column.get(),
                };
                let position = self.position(row.file_index(), row.line().map_or(0, |line| line.get()), column);
                sequence.push(Row { offset, position, unit: Some(self.current_unit()) });
            }
        }
        Ok(sequences)
    }

    fn read_entry(&mut self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>, walk: &mut Walk) -> Result<()> {
        let depth = entry.depth();
        walk.namespaces.truncate(walk.namespaces.partition_point(|(outer, _)| *outer < depth));
        walk.open.truncate(walk.open.partition_point(|(outer, ..)| *outer < depth));
        walk.enums.visit(unit, entry);
        match entry.tag() {
            gimli::DW_TAG_compile_unit => {
                let language = entry.attr_value(gimli::DW_AT_language);
                walk.unit.is_rust = language == Some(AttributeValue::Language(gimli::DW_LANG_Rust));
                let producer = text(unit, entry, gimli::DW_AT_producer);
                walk.unit.producer = producer.map(|text| text.to_string_lossy().into_owned()).unwrap_or_default();
                if let (Some(AttributeValue::Language(language)), true) =
                    (language, walk.unit.producer.contains("clang"))
                {
                    let name = language.static_string().unwrap_or_default().trim_start_matches("DW_LANG_");
                    walk.unit.is_cpp = name.starts_with("C_plus_plus");
                    walk.unit.is_c = name.trim_end_matches(|last: char| last.is_ascii_digit()) == "C";
                }
            }
            gimli::DW_TAG_enumeration_type | gimli::DW_TAG_variant_part => {
                walk.enums.enter(unit, entry, walk.namespaces.last().map(|(_, name)| name.as_str()));
            }
            gimli::DW_TAG_namespace | gimli::DW_TAG_structure_type if walk.unit.is_rust => {
                if let Some(name) = text(unit, entry, gimli::DW_AT_name) {
                    walk.namespaces.push((depth, format!("{}::", name.to_string_lossy())));
                }
            }
            gimli::DW_TAG_subprogram => self.read_function(unit, entry, walk)?,
            gimli::DW_TAG_inlined_subroutine => self.read_inlined_call(unit, entry, walk)?,
            gimli::DW_TAG_formal_parameter | gimli::DW_TAG_variable => {
                if walk.open.len() == 1 && !walk.unit.has_optimiser_marks && !walk.is_in_rust_library() {
                    walk.unit.has_optimiser_marks = is_only_a_value(unit, entry);
                }
                if let Some(address) = Variable::address(unit, entry) {
                    let variable = Variable::read(unit, entry, &walk.path(), self.place(entry, DECLARED));
                    self.found.info.variables.insert(address, variable);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_function(&mut self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>, walk: &mut Walk) -> Result<()> {
        let describes_calls = [gimli::DW_AT_call_all_calls, gimli::DW_AT_GNU_all_call_sites];
        walk.unit.has_optimiser_marks |= describes_calls.iter().any(|&name| entry.attr(name).is_some());
        let plain_name = text(unit, entry, gimli::DW_AT_name);
        let function = FunctionEntry {
            name: plain_name.map(|name| walk.path() + &name.to_string_lossy()),
            linkage_name: text(unit, entry, gimli::DW_AT_linkage_name),
            plain_name,
            is_rust: walk.unit.is_rust,
            is_artificial: entry.attr(gimli::DW_AT_artificial).is_some(),
            declared: self.place(entry, DECLARED),
            refers_to: referent(unit, entry),
        };
        if !walk.unit.is_rust && entry.attr(gimli::DW_AT_low_pc).is_some() {
            let symbol = function.linkage_name.or(plain_name).map(|name| name.to_string_lossy().into_owned());
            walk.unit.compiled.extend(function.declared.zip(symbol));
        }
        let offset = unit.header.offset().0 + entry.offset().0;
        self.functions.entries.insert(offset, function);
        let ranges = self.ranges(unit, entry)?;
        if !ranges.is_empty() {
            walk.open.push((entry.depth(), walk.functions.len(), FrameId::FIRST));
            walk.functions.push(vec![Frame { routine: self.functions.routine_id(offset), ranges, caller: None }]);
        }
        Ok(())
    }

    fn read_inlined_call(&mut self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>, walk: &mut Walk) -> Result<()> {
        let (Some(&(_, function, caller)), Some(callee)) = (walk.open.last(), referent(unit, entry)) else {
            return Ok(());
        };
        let ranges = self.ranges(unit, entry)?;
        if !ranges.is_empty() {
            let frames = &mut walk.functions[function];
            walk.open.push((entry.depth(), function, FrameId::new(frames.len())));
            let caller = Some((caller, self.place(entry, CALLED)));
            frames.push(Frame { routine: self.functions.routine_id(callee), ranges, caller });
        }
        Ok(())
    }

    fn ranges(&self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> Result<Vec<Range<u32>>> {
        // The size of dropped code, added to -1, overflows.
        let Ok(mut listed) = unit.die_ranges(entry) else { return Ok(Vec::new()) };
        let mut ranges = Vec::new();
        while let Some(range) = listed.next()? {
            if self.is_linked(range.begin) && range.begin <= range.end {
                ranges.push(self.offset(range.begin)..self.offset(range.end));
            }
        }
        Ok(ranges)
    }
}

pub(super) fn text<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>, attribute: gimli::DwAt) -> Option<Reader<'a>> {
    unit.attr_string(entry.attr_value(attribute)?).ok()
}

fn referent(unit: UnitRef, entry: &Entry) -> Option<EntryOffset> {
    match entry.attr_value(gimli::DW_AT_abstract_origin).or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
        AttributeValue::UnitRef(offset) => unit.header.offset().0.checked_add(offset.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

/// Whether a variable or a parameter has a value and no place in memory.
fn is_only_a_value<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> bool {
    if entry.tag() == gimli::DW_TAG_formal_parameter && entry.attr(gimli::DW_AT_const_value).is_some() {
        return true;
    }
    let Some(location) = entry.attr_value(gimli::DW_AT_location) else { return false };
    let first_listed = || Some(unit.attr_locations(location).ok()??.next().ok()??.data);
    let Some(expression) = location.exprloc_value().or_else(first_listed) else { return false };
    let mut operations = expression.operations(unit.encoding());
    std::iter::from_fn(|| operations.next().ok()?).any(|operation| matches!(operation, gimli::Operation::StackValue))
}
