//! Makes a copy of a module that records the same at less cost, in cells of one memory.
//!
//! Counters move there from their globals, so that compiled code needs one base address and an instance has less to set
//! up. A slot that is set outright gets a word, which takes one instruction where a byte takes two. One that is set
//! right after a counter needs no instruction, since the counter shows it.

mod accesses;
mod rewrite;

pub use rewrite::add;
use witness_core::model::{Probes, Storage};

use crate::program::{Reading, in_pages};

/// `() -> list<u8>` in the canonical ABI, with which a component lends the memory.
pub const VIEW_EXPORT: &str = "__witness_view";
/// Starts a new row. The counters go on.
pub const RESET_EXPORT: &str = "__witness_new_row";

const WORD_BYTES: usize = 4;
const COUNTER_BYTES: usize = 8;

/// The memory holds the trace, the counters, what they were when the row began, a copy of a trace that is kept in
/// globals, the marks, and last the address and the length of all that.
pub struct Cells {
    slots: usize,
    counters: usize,
    words: usize,
    /// The slot of each mark.
    marks: Vec<u32>,
    /// Counters, each with a slot that is set whenever it counts.
    shown: Vec<(usize, u32)>,
}

impl Cells {
    fn new(probes: &Probes) -> Self {
        let (slots, counters, words) = (probes.slots as usize, probes.counted().len(), probes.words() as usize);
        Self { slots, counters, words, marks: Vec::new(), shown: Vec::new() }
    }

    pub fn bytes(&self) -> u64 {
        in_pages((self.end() + 2 * WORD_BYTES) as u64)
    }

    /// The trace and the counts that the module itself would have. `core` is its index in its binary.
    pub fn read(&self, core: usize, probes: &Probes, memory: &[u8]) -> Reading {
        let counters = memory[self.counter_at(0)..self.word_at(0)].as_chunks::<COUNTER_BYTES>().0;
        let (now, before) = counters.split_at(self.counters);
        let (words, marks) = memory[self.word_at(0)..self.end()].as_chunks::<WORD_BYTES>().0.split_at(self.words);
        let mut trace = match probes.storage {
            Storage::Memory => memory[..self.slots].to_vec(),
            Storage::Globals => probes.trace_from_words(&Vec::from_iter(words.iter().copied().map(u32::from_le_bytes))),
        };
        let marked = self.marks.iter().zip(marks).filter(|(_, mark)| mark[0] != 0);
        let shown = self.shown.iter().filter(|&&(counter, _)| now[counter] != before[counter]);
        marked.map(|(slot, _)| slot).chain(shown.map(|(_, slot)| slot)).for_each(|&slot| trace[slot as usize] = 1);
        Reading { core, trace, counts: now.iter().copied().map(u64::from_le_bytes).collect() }
    }

    fn counter_at(&self, counter: usize) -> usize {
        self.slots.next_multiple_of(COUNTER_BYTES) + counter * COUNTER_BYTES
    }

    fn word_at(&self, word: usize) -> usize {
        self.counter_at(2 * self.counters) + word * WORD_BYTES
    }

    fn mark_at(&self, mark: usize) -> usize {
        self.word_at(self.words + mark)
    }

    fn end(&self) -> usize {
        self.mark_at(self.marks.len())
    }
}
