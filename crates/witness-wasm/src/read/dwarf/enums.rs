//! The variants of enums, from DWARF. It has those of other packages and of headers that were not read.

use super::{Entry, UnitRef};
use witness_outline::Enum;

/// Follows the entries of one unit.
#[derive(Default)]
pub struct EnumReader {
    found: Vec<Enum>,
    /// The depth of the last one's entry, while the entries are its own.
    open: Option<isize>,
    /// The value of the variant whose name comes next.
    value: Option<String>,
}

fn name<'a>(unit: UnitRef<'_, 'a>, entry: &Entry<'a>) -> Option<String> {
    Some(unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?.to_string_lossy().into_owned())
}

fn number(entry: &Entry, name: gimli::DwAt) -> Option<String> {
    let value = entry.attr(name)?;
    value.udata_value().map(|number| number.to_string()).or_else(|| Some(value.sdata_value()?.to_string()))
}

impl EnumReader {
    /// An enum with data has no name of its own, and lies in the struct named `around`.
    pub fn enter<'a>(&mut self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>, around: Option<&str>) {
        let name = name(unit, entry).or(around.map(str::to_owned)).unwrap_or_default();
        let name = name.split(['<', ':']).next().unwrap_or_default().to_owned();
        let is_numeric = entry.tag() == gimli::DW_TAG_enumeration_type && entry.attr(gimli::DW_AT_enum_class).is_none();
        self.found.push(Enum { name, variants: Vec::new(), is_numeric });
        self.open = Some(entry.depth());
    }

    pub fn visit<'a>(&mut self, unit: UnitRef<'_, 'a>, entry: &Entry<'a>) {
        self.open = self.open.filter(|&depth| entry.depth() > depth);
        let Some((depth, last)) = self.open.zip(self.found.last_mut()) else { return };
        match entry.tag() {
            gimli::DW_TAG_enumerator => {
                last.variants.extend(name(unit, entry).map(|name| (name, number(entry, gimli::DW_AT_const_value))))
            }
            gimli::DW_TAG_variant => self.value = number(entry, gimli::DW_AT_discr_value),
            gimli::DW_TAG_member if entry.depth() == depth + 2 => {
                last.variants.extend(name(unit, entry).map(|name| (name, self.value.take())))
            }
            _ => {}
        }
    }

    pub fn finish(self, is_rust: bool) -> impl Iterator<Item = Enum> {
        self.found.into_iter().map(move |mut found| {
            // Where one variant has no tag, the others' are spare values of its data. The code tests their ranks.
            if is_rust && found.variants.iter().any(|(_, value)| value.is_none()) {
                found.variants.iter_mut().for_each(|(_, value)| *value = None);
            }
            found
        })
    }
}
