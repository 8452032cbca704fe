//! The variables that have a fixed address: what each is called, how large it is, and where it holds pointers.

use gimli::{AttributeValue, Operation};
use witness_outline::Point;

use super::load::text;
use super::paths::from_compiler;
use super::{Entry, UnitRef};

const POINTER_BYTES: u32 = 4;
/// The deepest that types are followed into one another.
const MAX_DEPTH: usize = 12;
/// A variable with more is compared byte for byte from there on.
const MAX_POINTERS: usize = 1 << 16;

pub struct Variable {
    /// The same in each program that links it.
    pub identity: String,
    /// Tells apart the copies of one `static` that several units of a program include.
    pub unit: String,
    pub declared: Option<Point>,
    /// Absent if its type does not say.
    pub size: Option<u32>,
    /// The offset of each pointer in it.
    pub pointers: Vec<u32>,
}

#[derive(Default)]
struct Layout {
    size: u32,
    pointers: Vec<u32>,
}

impl Variable {
    pub(super) fn address<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> Option<u32> {
        let location = entry.attr_value(gimli::DW_AT_location)?.exprloc_value()?;
        let address = match location.operations(unit.encoding()).next().ok()?? {
            Operation::Address { address } => address,
            Operation::AddressIndex { index } => unit.address(index).ok()?,
            _ => return None,
        };
        // The linker gives a variable that it dropped 0 or -1.
        u32::try_from(address).ok().filter(|address| (1..u32::MAX - 1).contains(address))
    }

    /// `path` has the Rust modules around it.
    pub(super) fn read<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>, path: &str, declared: Option<Point>) -> Self {
        let declaration = follow(unit, entry, gimli::DW_AT_specification).unwrap_or_else(|| entry.clone());
        let linkage_name = if path.is_empty() { text(unit, entry, gimli::DW_AT_linkage_name) } else { None };
        let name = linkage_name.or_else(|| text(unit, &declaration, gimli::DW_AT_name));
        let mut identity = path.to_owned() + &name.map(|name| name.to_string_lossy()).unwrap_or_default();
        // In C, each function can have its own `static` of a name.
        if path.is_empty() && declaration.attr(gimli::DW_AT_external).is_none() {
            identity += &format!(" on line {}", declared.map_or(0, |at| at.line));
        }
        let layout = layout_of_type(unit, &declaration, MAX_DEPTH);
        Self {
            identity,
            unit: from_compiler(unit, &unit.name.map(|name| name.to_string_lossy()).unwrap_or_default()),
            declared,
            size: layout.as_ref().map(|own| own.size),
            pointers: layout.unwrap_or_default().pointers,
        }
    }
}

fn follow<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>, attribute: gimli::DwAt) -> Option<Entry<'a>> {
    match entry.attr_value(attribute)? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    }
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> Option<u32> {
    entry.attr(attribute)?.udata_value()?.try_into().ok()
}

pub(super) fn children<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> Vec<Entry<'a>> {
    let mut found = Vec::new();
    let Ok(mut tree) = unit.entries_tree(Some(entry.offset())) else { return found };
    let Ok(root) = tree.root() else { return found };
    let mut children = root.children();
    while let Ok(Some(child)) = children.next() {
        found.push(child.entry().clone());
    }
    found
}

/// The layout of the type that `entry` has.
fn layout_of_type<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>, depth: usize) -> Option<Layout> {
    let (own, depth) = (follow(unit, entry, gimli::DW_AT_type)?, depth.checked_sub(1)?);
    match own.tag() {
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
            Some(Layout { size: POINTER_BYTES, pointers: vec![0] })
        }
        gimli::DW_TAG_array_type => {
            let element = layout_of_type(unit, &own, depth)?;
            let mut lengths = children(unit, &own).into_iter().map(|range| number(&range, gimli::DW_AT_count));
            let count = lengths.try_fold(1u32, |count, length| count.checked_mul(length?))?;
            let size = element.size.checked_mul(count)?;
            let with_pointers = if element.pointers.is_empty() { 0 } else { count };
            let offsets = (0..with_pointers).flat_map(|index| {
                element.pointers.iter().map(move |offset| offset.saturating_add(index * element.size))
            });
            Some(Layout { size, pointers: offsets.take(MAX_POINTERS).collect() })
        }
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
            let mut layout = Layout { size: number(&own, gimli::DW_AT_byte_size)?, pointers: Vec::new() };
            for member in children(unit, &own) {
                let Some(start) = number(&member, gimli::DW_AT_data_member_location) else { continue };
                let inner = layout_of_type(unit, &member, depth).unwrap_or_default().pointers;
                layout.pointers.extend(inner.into_iter().map(|offset| offset.saturating_add(start)));
            }
            layout.pointers.truncate(MAX_POINTERS);
            Some(layout)
        }
        // A typedef or a qualifier has no size of its own.
        _ => match number(&own, gimli::DW_AT_byte_size) {
            Some(size) => Some(Layout { size, pointers: Vec::new() }),
            None => layout_of_type(unit, &own, depth),
        },
    }
}
