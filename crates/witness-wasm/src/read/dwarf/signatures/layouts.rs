//! How Rust's types lie in memory, from DWARF.

use std::collections::HashMap;
use std::ops::{Index, Range};

use gimli::constants as dw;

use super::{Entry, Shape, UnitReader};

/// How deep types are followed into each other.
const MAX_DEPTH: usize = 48;
const POINTER_BYTES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LayoutId(usize);

#[derive(Default)]
pub struct Layout {
    /// Such as `core::option::`. Empty for the language's own types.
    pub module: String,
    /// Such as `Option<u8>` or `&mut [u8]`.
    pub name: String,
    pub bytes: u32,
    pub align: u32,
    pub parts: Parts,
    /// Its first generic argument.
    pub argument: Option<LayoutId>,
}

#[derive(Default)]
pub enum Parts {
    Scalar(Shape),
    Pointer(LayoutId),
    Array(LayoutId, u32),
    /// Of a struct or a tuple, in the order of their declaration. A pointer with a length is one too.
    Fields(Vec<Field>),
    /// An enum with one variant may have no tag.
    Variants {
        tag: Option<Range<u32>>,
        variants: Vec<Variant>,
    },
    #[default]
    Unknown,
}

pub struct Field {
    /// `__0` for the first of a tuple.
    pub name: String,
    pub offset: u32,
    pub layout: LayoutId,
}

pub struct Variant {
    pub name: String,
    /// The value of the tag. One variant may stand for all other values, since its own fields lie there.
    pub tag: Option<u64>,
    pub fields: Vec<Field>,
}

/// The types of one module. Each unit describes a type anew, and here it has one id.
#[derive(Default)]
pub struct Layouts {
    all: Vec<Layout>,
    by_name: HashMap<(String, u32), LayoutId>,
}

impl Index<LayoutId> for Layouts {
    type Output = Layout;

    fn index(&self, id: LayoutId) -> &Layout {
        &self.all[id.0]
    }
}

impl Layout {
    /// Without its generic arguments.
    pub fn bare_name(&self) -> &str {
        self.name.split('<').next().unwrap_or_default()
    }

    /// Whether it is the type of this path, whatever its arguments.
    pub fn is(&self, path: &str) -> bool {
        path.strip_prefix(&self.module) == Some(self.bare_name())
    }
}

impl<'a> UnitReader<'_, 'a> {
    /// The layout of the type that `entry` has.
    pub(super) fn layout_of(&self, entry: &Entry<'a>, layouts: &mut Layouts, depth: usize) -> Option<LayoutId> {
        let ty = self.types(entry).next()?;
        let name = self.name(&ty).unwrap_or_default();
        let module = self.scopes.get(&ty.offset()).map(ToString::to_string).unwrap_or_default();
        let is_pointer = ty.tag() == dw::DW_TAG_pointer_type;
        let mut bytes =
            if is_pointer { POINTER_BYTES } else { self.small_number(&ty, dw::DW_AT_byte_size).unwrap_or(0) };
        let key = (format!("{module}{name}"), bytes);
        if let Some(&known) = layouts.by_name.get(&key) {
            return Some(known);
        }
        if depth == MAX_DEPTH {
            return None;
        }
        // A type may point to itself, so it has its id before its parts are read.
        let id = LayoutId(layouts.all.len());
        layouts.all.push(Layout { bytes, ..Layout::default() });
        if !name.is_empty() {
            layouts.by_name.insert(key, id);
        }
        let parts = self.parts(&ty, bytes, layouts, depth + 1).unwrap_or_default();
        let mut align = self.small_number(&ty, dw::DW_AT_alignment).unwrap_or(bytes.min(8)).max(1);
        if let Parts::Array(element, count) = parts {
            (bytes, align) = (layouts[element].bytes.saturating_mul(count), layouts[element].align);
        }
        let parameters = self.children(&ty, dw::DW_TAG_template_type_parameter);
        let argument = parameters.first().and_then(|first| self.layout_of(first, layouts, depth + 1));
        layouts.all[id.0] = Layout { module, name, bytes, align, parts, argument };
        Some(id)
    }

    fn small_number(&self, entry: &Entry<'a>, name: dw::DwAt) -> Option<u32> {
        self.number(entry, name)?.try_into().ok()
    }

    fn parts(&self, ty: &Entry<'a>, bytes: u32, layouts: &mut Layouts, depth: usize) -> Option<Parts> {
        Some(match ty.tag() {
            dw::DW_TAG_base_type if self.name(ty)? == "()" => Parts::Fields(Vec::new()),
            dw::DW_TAG_base_type => Parts::Scalar(self.scalar(ty, bytes.into())?),
            dw::DW_TAG_pointer_type => Parts::Pointer(self.layout_of(ty, layouts, depth)?),
            dw::DW_TAG_array_type => {
                let count = self.small_number(self.children(ty, dw::DW_TAG_subrange_type).first()?, dw::DW_AT_count)?;
                Parts::Array(self.layout_of(ty, layouts, depth)?, count)
            }
            dw::DW_TAG_enumeration_type => {
                let variant = |entry: &Entry<'a>| {
                    let tag = Some(self.tag_value(entry, dw::DW_AT_const_value)?);
                    Some(Variant { name: self.name(entry)?, tag, fields: Vec::new() })
                };
                let variants = self.children(ty, dw::DW_TAG_enumerator).iter().map(variant).collect::<Option<_>>()?;
                Parts::Variants { tag: Some(0..bytes).filter(|_| (1..=8).contains(&bytes)), variants }
            }
            dw::DW_TAG_structure_type => match self.children(ty, dw::DW_TAG_variant_part).pop() {
                Some(part) => self.variants(&part, layouts, depth)?,
                None => Parts::Fields(self.fields(ty, layouts, depth)?),
            },
            _ => return None,
        })
    }

    fn tag_value(&self, entry: &Entry<'a>, name: dw::DwAt) -> Option<u64> {
        let value = entry.attr(name)?;
        value.udata_value().or(value.sdata_value().map(i64::cast_unsigned))
    }

    fn fields(&self, ty: &Entry<'a>, layouts: &mut Layouts, depth: usize) -> Option<Vec<Field>> {
        let field = |member: &Entry<'a>| {
            let offset = self.small_number(member, dw::DW_AT_data_member_location)?;
            Some(Field { name: self.name(member)?, offset, layout: self.layout_of(member, layouts, depth)? })
        };
        self.children(ty, dw::DW_TAG_member).iter().map(field).collect()
    }

    fn variants(&self, part: &Entry<'a>, layouts: &mut Layouts, depth: usize) -> Option<Parts> {
        let mut tag = None;
        if let Some(member) = part.attr_value(dw::DW_AT_discr) {
            let member = self.follow(member)?;
            let at = self.small_number(&member, dw::DW_AT_data_member_location)?;
            let bytes = self.small_number(&self.types(&member).next()?, dw::DW_AT_byte_size)?;
            tag = Some(at..at.checked_add(Some(bytes).filter(|bytes| *bytes <= 8)?)?);
        }
        let variant = |entry: &Entry<'a>| {
            let member = self.children(entry, dw::DW_TAG_member).pop()?;
            let fields = self.fields(&self.types(&member).next()?, layouts, depth)?;
            Some(Variant { name: self.name(&member)?, tag: self.tag_value(entry, dw::DW_AT_discr_value), fields })
        };
        let variants = self.children(part, dw::DW_TAG_variant).iter().map(variant).collect::<Option<_>>()?;
        Some(Parts::Variants { tag, variants })
    }
}
