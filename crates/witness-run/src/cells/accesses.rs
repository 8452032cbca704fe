//! Finds the instructions with which a function's probes record.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use wasmparser::{FunctionBody, Operator};

/// Where the module records, by the indices that its code uses.
pub struct Recording {
    /// The trace memory, or the one that is added in its place.
    pub memory: u32,
    /// The counter of each global.
    pub counters: HashMap<u32, usize>,
    /// For a trace that is kept in globals, the word of each.
    pub words: HashMap<u32, usize>,
}

/// Instructions to replace. Counters are numbered from the module's first.
pub enum Access {
    Get(usize),
    Set(usize),
    /// With the counter that has just gone up by one, if any has.
    Mark(u32, Option<usize>),
    /// It has no length, and follows a write to this global, which holds this word.
    WordSet(u32, usize),
}

impl Recording {
    pub fn accesses(&self, body: &FunctionBody, slots: u64) -> Result<Vec<(Range<usize>, Access)>> {
        use Operator::*;
        let (mut found, mut operators) = (Vec::new(), body.get_operators_reader()?);
        // The last three instructions, and where each starts.
        let mut recent = [(Nop, 0), (Nop, 0), (Nop, 0)];
        // The counter that went up last, and where that probe or the marks after it end.
        let mut counted = None;
        // A probe that reads a slot may put it back later, so that slot stays a byte.
        let mut read = HashSet::new();
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let end = operators.original_position();
            match (&recent, &operator) {
                (_, GlobalGet { global_index }) if let Some(&counter) = self.counters.get(global_index) => {
                    found.push((start..end, Access::Get(counter)));
                }
                (before, GlobalSet { global_index }) if let Some(&counter) = self.counters.get(global_index) => {
                    found.push((start..end, Access::Set(counter)));
                    let adds_one = matches!(before, [(GlobalGet { global_index: own }, _), (I64Const { value: 1 }, _), (I64Add, _)] if own == global_index);
                    counted = adds_one.then_some((counter, end));
                }
                (_, &GlobalSet { global_index }) if let Some(&word) = self.words.get(&global_index) => {
                    found.push((end..end, Access::WordSet(global_index, word)));
                }
                (_, I32Load8U { memarg }) if memarg.memory == self.memory => _ = read.insert(memarg.offset),
                (&[_, (I32Const { value: 0 }, first), (I32Const { value: 1 }, _)], I32Store8 { memarg })
                    if memarg.memory == self.memory && memarg.offset < slots && !read.contains(&memarg.offset) =>
                {
                    counted = counted.filter(|&(_, until)| until == first).map(|(counter, _)| (counter, end));
                    found.push((first..end, Access::Mark(memarg.offset as u32, counted.map(|(counter, _)| counter))));
                }
                _ => {}
            }
            recent.rotate_left(1);
            recent[2] = (operator, start);
        }
        Ok(found)
    }
}
