//! The layout of one core module's trace, and how to read it.
//!
//! The trace is a row of slots, each set or not. A decision owns a slot per path.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evaluation, Graph, Inventory, MAX_PATHS, Observation, Place, Target, Vector};

pub const COUNTER_PREFIX: &str = "__witness_counter_";
pub const BRVAL_PREFIX: &str = "__witness_brval_";
pub const TRACE_EXPORT: &str = "__witness_trace";
pub const TRACE_RESET_EXPORT: &str = "__witness_trace_reset";
pub const ROW_RESET_EXPORT: &str = "__witness_row_reset";
/// Of a module with mutants. It takes the id of the one to turn on.
pub const SWITCH_EXPORT: &str = "__witness_mutant";
/// The start of every name that instrumenting exports.
pub const EXPORT_PREFIX: &str = "__witness_";

/// The most slots in one core module.
pub const MAX_SLOTS: u32 = 1 << 28;
/// The most conditions that one step evaluates at once.
pub const MAX_STEP_WIDTH: usize = 8;

/// Where a module keeps its slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    /// Slot `i` is byte `i` of the `__witness_trace` memory.
    #[default]
    Memory,
    /// Slot `i` is bit `i % 32` of the global `__witness_brval_{i / 32}`.
    Globals,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Probes {
    pub storage: Storage,
    pub slots: u32,
    /// The ids of this module's branches.
    pub branches: Range<u32>,
    /// Whether each of them has an exported counter.
    pub counters: bool,
    /// In order of their first slot.
    pub paths: Vec<PathSlots>,
    #[serde(rename = "stretches")]
    pub segments: Vec<Segment>,
    /// Without counters, the slot that says that a branch was taken, as `[branch id, slot]`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<[u32; 2]>,
    /// The ways of the inventory's `source_to_object` that the last slots stand for.
    #[serde(default, skip_serializing_if = "Range::is_empty")]
    pub ways: Range<u32>,
    /// It holds mutants, and no other probes. Slot `i` is set where mutant `i` would have changed a value.
    #[serde(skip)]
    pub has_mutants: bool,
}

/// The slots of one instantiation of one decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PathSlots {
    pub decision: u32,
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub instantiation: u32,
    pub first: u32,
    /// Absent when the steps are the nodes of the decision's graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Steps>,
}

/// In a step, it stands for a value that only the conditions of earlier steps decide.
pub const NO_CONDITION: u32 = u32::MAX;

/// One two-way choice, made on one condition or on several that are all evaluated.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub conditions: Vec<u32>,
    pub on_true: Target,
    pub on_false: Target,
}

/// A decision as its probes see it, with its paths numbered after Ball and Larus.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Steps(pub Vec<Step>);

/// How many path numbers lie beyond each step.
pub struct Numbering<'a> {
    steps: &'a [Step],
    paths: Vec<u64>,
}

impl Step {
    /// A wide step adds its conditions' values to the number, as bits. A lone value is its edge.
    fn patterns(&self) -> u64 {
        if self.conditions.len() == 1 { 1 } else { 1 << self.conditions.len() }
    }
}

impl Steps {
    pub fn of(graph: &Graph) -> Self {
        let steps =
            graph.0.iter().map(|n| Step { conditions: vec![n.condition], on_true: n.on_true, on_false: n.on_false });
        Self(steps.collect())
    }

    /// `None` if there are too many paths, or the steps are malformed.
    pub fn numbering(&self) -> Option<Numbering<'_>> {
        let mut paths = vec![0; self.0.len()];
        for (index, step) in self.0.iter().enumerate().rev() {
            let beyond = |target: Target| match target {
                Target::Node(next) => paths.get(next as usize).copied().filter(|&count| count > 0),
                Target::Outcome(_) => Some(1),
            };
            if step.conditions.is_empty() || step.conditions.len() > MAX_STEP_WIDTH {
                return None;
            }
            paths[index] = step.patterns() * (beyond(step.on_true)? + beyond(step.on_false)?);
            if paths[index] > MAX_PATHS {
                return None;
            }
        }
        (!paths.is_empty()).then_some(Numbering { steps: &self.0, paths })
    }
}

impl Numbering<'_> {
    pub fn total(&self) -> u32 {
        self.paths[0] as u32
    }

    /// The weight of a wide step's bits on an edge to `target`.
    pub fn beyond(&self, target: Target) -> u32 {
        match target {
            Target::Node(next) => self.paths[next as usize] as u32,
            Target::Outcome(_) => 1,
        }
    }

    /// What taking an edge adds to the path number.
    pub fn increment(&self, step: usize, value: bool) -> u32 {
        let step = &self.steps[step];
        if value { step.patterns() as u32 * self.beyond(step.on_false) } else { 0 }
    }

    /// The outcome of the path with this number.
    pub fn outcome(&self, mut number: u32) -> bool {
        let mut at = Target::Node(0);
        while let Target::Node(index) = at {
            let value = number >= self.increment(index as usize, true);
            number -= self.increment(index as usize, value);
            at = if value { self.steps[index as usize].on_true } else { self.steps[index as usize].on_false };
            number %= self.beyond(at);
        }
        at == Target::Outcome(true)
    }

    fn vector(&self, mut number: u32, conditions: usize) -> Option<Vector> {
        let mut values = vec![None; conditions];
        let mut at = Target::Node(0);
        while let Target::Node(index) = at {
            let step = &self.steps[index as usize];
            let value = number >= self.increment(index as usize, true);
            number -= self.increment(index as usize, value);
            at = if value { step.on_true } else { step.on_false };
            let bits = if step.patterns() == 1 { u32::from(value) } else { number / self.beyond(at) };
            number %= self.beyond(at);
            for (bit, &condition) in step.conditions.iter().enumerate().filter(|(_, own)| **own != NO_CONDITION) {
                *values.get_mut(condition as usize)? = Some(bits >> bit & 1 == 1);
            }
        }
        Some(Vector::from_values(values))
    }
}

/// Straight-line code. It ran if one of its slots is set, one of its branches was taken, or a
/// segment that can only come after it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Segment {
    /// The index of the earlier segment that it can only come after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Place>,
    /// The functions that have code in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slots: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<u32>,
    /// The statements, functions and calls that it shows to have been reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<u32>,
    /// The arms that it shows to have been selected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<u32>,
    /// Which of the inventory's `copies` it lies in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<u32>,
}

impl Probes {
    /// The ids of the branches that have a counter.
    pub fn counted(&self) -> Range<u32> {
        if self.counters { self.branches.clone() } else { 0..0 }
    }

    /// How many `__witness_brval_N` globals the module has.
    pub fn words(&self) -> u32 {
        if self.storage == Storage::Globals { self.slots.div_ceil(32) } else { 0 }
    }

    /// Lays the values of those globals out as the trace memory would be.
    pub fn trace_from_words(&self, words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| (0..32).map(move |bit| (word >> bit & 1) as u8)).collect()
    }

    /// Adds to `seen` what one row recorded. `trace` has a byte per slot, or is empty if there is none.
    /// `counts` says how often each of [`Probes::branches`] was taken in the row, or is empty.
    pub fn decode(&self, inventory: &Inventory, trace: &[u8], counts: &[u64], seen: &mut Observation) -> Result<()> {
        ensure!(
            trace.is_empty() || trace.len() >= self.slots as usize,
            "the trace has {} bytes, and this module records {}",
            trace.len(),
            self.slots
        );
        let is_set = |slot: u32| trace.get(slot as usize).is_some_and(|&byte| byte != 0);
        self.decode_paths(inventory, &trace[..trace.len().min(self.slots as usize)], seen)?;
        seen.hits.extend(self.branches.clone().zip(counts.iter().copied()).filter(|&(_, count)| count > 0));
        seen.hits.extend(self.taken.iter().filter(|[_, slot]| is_set(*slot)).map(|&[branch, _]| (branch, 1)));
        let ways = self.ways.clone().rev().zip((0..self.slots).rev());
        seen.ways.extend(ways.filter(|&(_, slot)| is_set(slot)).map(|(way, _)| way));

        let was_taken = |id: u32| counts.get((id - self.branches.start) as usize).is_some_and(|&count| count > 0);
        let mut ran = vec![false; self.segments.len()];
        for (index, segment) in self.segments.iter().enumerate().rev() {
            if ran[index] || segment.slots.iter().any(|&s| is_set(s)) || segment.branches.iter().any(|&b| was_taken(b))
            {
                seen.lines.extend(&segment.lines);
                seen.functions.extend(&segment.functions);
                seen.items.extend(&segment.items);
                seen.choices.extend(&segment.choices);
                if let Some(copy) = segment.copy {
                    seen.items_in_copies.extend(segment.items.iter().map(|&item| [copy, item]));
                }
                if let Some(earlier) = segment.after {
                    ran[earlier as usize] = true;
                }
            }
        }
        Ok(())
    }

    fn decode_paths(&self, inventory: &Inventory, trace: &[u8], seen: &mut Observation) -> Result<()> {
        let mut set = memchr::memchr_iter(1, trace).map(|slot| slot as u32).peekable();
        while let Some(&slot) = set.peek() {
            let owner = self.paths.partition_point(|slots| slots.first <= slot).checked_sub(1);
            if let Some(slots) = owner.map(|index| &self.paths[index]) {
                let decision = &inventory.decisions[slots.decision as usize];
                let steps = slots.steps.clone().unwrap_or_else(|| Steps::of(&decision.graph));
                let malformed = || format!("the probes of decision {} are malformed", slots.decision);
                let numbering = steps.numbering().with_context(malformed)?;
                while let Some(own) = set.next_if(|own| own - slots.first < numbering.total()) {
                    let vector =
                        numbering.vector(own - slots.first, decision.conditions.len()).with_context(malformed)?;
                    seen.evaluations.push(Evaluation {
                        decision: slots.decision,
                        instantiation: slots.instantiation,
                        vector,
                    });
                }
            }
            // What is left belongs to a segment.
            set.next_if_eq(&slot);
        }
        Ok(())
    }

    pub(super) fn validate(&self, inventory: &Inventory, branches: usize) -> Result<()> {
        ensure!(self.slots <= MAX_SLOTS, "the trace has more than {MAX_SLOTS} slots");
        ensure!(self.branches.end as usize <= branches, "the probes count branches that are not listed");
        ensure!(self.paths.is_sorted_by_key(|slots| slots.first), "the probes are out of order");
        for slots in &self.paths {
            ensure!((slots.decision as usize) < inventory.decisions.len(), "there is no decision {}", slots.decision);
        }
        for (index, segment) in (0..).zip(&self.segments) {
            ensure!(
                segment.after.is_none_or(|earlier| earlier < index)
                    && segment.branches.iter().all(|id| self.branches.contains(id)),
                "segment {index} is malformed"
            );
        }
        Ok(())
    }
}
