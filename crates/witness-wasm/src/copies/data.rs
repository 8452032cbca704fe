//! Divides a program's data into objects, and says what each is in terms that do not depend on where it was linked.
//!
//! The debug information describes variables. A constant without a name, such as a Rust string, is taken to reach from an
//! address that something refers to up to the next such address.

use std::collections::{BTreeSet, HashMap};

use witness_outline::Point;

use super::instructions::{Reference, each_instruction};
use crate::read::{DebugInfo, InitialMemory, Module, Variable};

const WORD: u32 = 4;
/// Where no type says what a word is, it is a pointer if it is an address in the data, and too large to be a count or a
/// code by chance. rustc puts the data after a stack of 1 MiB.
const LEAST_UNTYPED_POINTER: u32 = 1 << 16;

pub struct DataMap<'a> {
    debug: &'a DebugInfo,
    memory: InitialMemory<'a>,
    /// Every address at which some object starts or ends.
    boundaries: BTreeSet<u32>,
    /// The addresses of the variables that have each identity.
    namesakes: HashMap<&'a str, Vec<u32>>,
}

pub struct Object {
    /// Its contents with the pointers blanked, and which variable it is if it can be written to.
    pub label: Vec<u8>,
    pub pointers: Vec<u32>,
}

impl<'a> DataMap<'a> {
    pub fn of(module: &Module<'a>, debug: &'a DebugInfo) -> Self {
        let mut map =
            Self { debug, memory: InitialMemory::of(module), boundaries: BTreeSet::new(), namesakes: HashMap::new() };
        let mut boundaries = Vec::new();
        for body in &module.bodies {
            // The analysis reports a body that cannot be read.
            _ = each_instruction(module, body, |_, reference| {
                if let Some(Reference::Address(address)) = reference {
                    boundaries.push(address);
                }
            });
        }
        for segment in map.memory.segments() {
            boundaries.push(segment.addresses().end);
            boundaries.extend(
                words(segment.start, segment.bytes).map(|(_, word)| word).filter(|&word| map.looks_like_pointer(word)),
            );
        }
        for (&start, variable) in &debug.variables {
            map.namesakes.entry(&variable.identity).or_default().push(start);
            boundaries.extend([start, start.saturating_add(variable.size.unwrap_or(0))]);
        }
        map.boundaries = boundaries.into_iter().collect();
        map
    }

    pub fn function_at(&self, index: u32) -> Option<u32> {
        self.memory.table.get(&index).copied()
    }

    /// `None` for an address in no variable and no constant.
    pub fn start_of_object_at(&self, address: u32) -> Option<u32> {
        if let Some((&start, variable)) = self.debug.variables.range(..=address).next_back()
            && address - start < variable.size.unwrap_or(0).max(1)
        {
            return Some(start);
        }
        self.memory.segment_at(address).filter(|segment| segment.is_read_only).map(|_| address)
    }

    pub fn object(&self, start: u32, is_in_scope: &dyn Fn(Point) -> bool) -> Object {
        let variable = self.debug.variables.get(&start);
        let is_constant = self.memory.segment_at(start).is_some_and(|segment| segment.is_read_only);
        let mut object = self.contents(start, variable);
        if let (Some(variable), false) = (variable, is_constant) {
            // What a test puts in a variable of its own is an input.
            if !variable.declared.is_some_and(is_in_scope) {
                object = Object { label: Vec::new(), pointers: Vec::new() };
            }
            object.label.extend(variable.identity.as_bytes());
            let namesakes = &self.namesakes[variable.identity.as_str()];
            if namesakes.len() > 1 {
                // One file can be compiled into a program twice.
                let earlier = namesakes
                    .iter()
                    .filter(|&other| *other < start && self.debug.variables[other].unit == variable.unit);
                object.label.extend(format!("{} {}", variable.unit, earlier.count()).as_bytes());
            }
        }
        object.label.push(u8::from(is_constant));
        object
    }

    fn contents(&self, start: u32, variable: Option<&Variable>) -> Object {
        let end = match variable.and_then(|variable| variable.size) {
            Some(size) => start.saturating_add(size),
            None => self.boundaries.range(start.saturating_add(1)..).next().copied().unwrap_or(u32::MAX),
        };
        let bytes = self.memory.bytes(start..end);
        let typed: BTreeSet<u32> = variable.into_iter().flat_map(|variable| variable.pointers.clone()).collect();
        let mut object = Object { label: bytes.to_vec(), pointers: Vec::new() };
        for (offset, word) in words(start, bytes) {
            if typed.contains(&offset) || self.looks_like_pointer(word) {
                object.label[offset as usize..][..WORD as usize].fill(0xff);
                object.pointers.push(word);
            }
        }
        // The padding before the next object depends on what that is.
        while object.label.pop_if(|byte| *byte == 0).is_some() {}
        object
    }

    fn looks_like_pointer(&self, word: u32) -> bool {
        word >= LEAST_UNTYPED_POINTER && self.memory.segment_at(word).is_some()
    }
}

/// Each aligned word of the bytes at `start`, with its offset in them.
fn words(start: u32, bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    let first = start.wrapping_neg() % WORD;
    let (words, _) = bytes.get(first as usize..).unwrap_or_default().as_chunks();
    (first..).step_by(WORD as usize).zip(words.iter().map(|&word| u32::from_le_bytes(word)))
}
