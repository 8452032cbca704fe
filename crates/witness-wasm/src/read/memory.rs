//! What a module's memory and function table hold before it runs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use wasmparser::{ConstExpr, DataKind, ElementItems, ElementKind, Operator, Parser, Payload};

use super::Module;

#[derive(Default)]
pub struct InitialMemory<'a> {
    /// By the address of each.
    segments: BTreeMap<u32, Segment<'a>>,
    /// The function at each index of the table.
    pub table: HashMap<u32, u32>,
}

pub struct Segment<'a> {
    pub start: u32,
    pub bytes: &'a [u8],
    /// The linker named it as the one for constants.
    pub is_read_only: bool,
}

impl Segment<'_> {
    pub fn addresses(&self) -> Range<u32> {
        self.start..self.start.saturating_add(self.bytes.len() as u32)
    }
}

impl<'a> InitialMemory<'a> {
    /// A segment that is passive, or placed at run time, is left out.
    pub fn of(module: &Module<'a>) -> Self {
        let mut memory = Self::default();
        for payload in Parser::new(0).parse_all(module.bytes).flatten() {
            match payload {
                Payload::DataSection(section) => {
                    for (index, data) in (0..).zip(section.into_iter().flatten()) {
                        let DataKind::Active { offset_expr, .. } = data.kind else { continue };
                        let Some(start) = constant(&offset_expr) else { continue };
                        let is_read_only = module.segment_name(index) == Some(".rodata");
                        memory.segments.insert(start, Segment { start, bytes: data.data, is_read_only });
                    }
                }
                Payload::ElementSection(section) => {
                    for element in section.into_iter().flatten() {
                        if let ElementKind::Active { offset_expr, .. } = element.kind
                            && let ElementItems::Functions(functions) = element.items
                            && let Some(start) = constant(&offset_expr)
                        {
                            memory.table.extend((start..u32::MAX).zip(functions.into_iter().flatten()));
                        }
                    }
                }
                _ => {}
            }
        }
        memory
    }

    pub fn segments(&self) -> impl Iterator<Item = &Segment<'a>> {
        self.segments.values()
    }

    pub fn segment_at(&self, address: u32) -> Option<&Segment<'a>> {
        let (_, segment) = self.segments.range(..=address).next_back()?;
        segment.addresses().contains(&address).then_some(segment)
    }

    /// As much of `addresses` as lies in one segment. Memory outside the segments starts as zeros.
    pub fn bytes(&self, addresses: Range<u32>) -> &'a [u8] {
        let Some(segment) = self.segment_at(addresses.start) else { return &[] };
        let rest = &segment.bytes[(addresses.start - segment.start) as usize..];
        &rest[..rest.len().min(addresses.len())]
    }
}

fn constant(expression: &ConstExpr) -> Option<u32> {
    match expression.get_operators_reader().read().ok()? {
        Operator::I32Const { value } => Some(value as u32),
        _ => None,
    }
}
