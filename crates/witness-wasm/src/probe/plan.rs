//! What to add to a function, and where. Branches, slots and temporaries count from 0 within it.

use std::collections::HashMap;

use super::mutants::{Boundary, Lever, Position};
use crate::find::Reading;
use crate::read::{BlockId, Code, Edge, OpId};

#[derive(Default)]
pub struct ProbePlan {
    pub edits: Vec<Edit>,
    pub slots: u32,
    /// How many `i32` locals it needs.
    pub temps: u32,
    /// The same for `i64`.
    pub wide_temps: u32,
    /// How many of its decisions keep their path while an `.await` waits.
    pub parked: u32,
}

impl ProbePlan {
    /// With a boundary, the mutant acts only there.
    pub fn add_mutant(&mut self, mutant: u32, levers: &[Lever], boundary: Option<Boundary>) {
        // All mutants of a function share its first temporary.
        self.temps = self.temps.max(1);
        let only_if = boundary.map(|boundary| {
            let temp = self.temps;
            self.temps += 1;
            self.edits.push(Edit { offset: boundary.offset, at: At::Before, probe: Probe::AtBoundary(boundary, temp) });
            temp
        });
        for &lever in levers {
            let at = if lever.position == Position::Result { At::After } else { At::Before };
            self.edits.push(Edit { offset: lever.offset, at, probe: Probe::Mutate { mutant, lever, only_if } });
        }
    }
}

pub struct Edit {
    /// Of an instruction in the original module.
    pub offset: u32,
    pub at: At,
    pub probe: Probe,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum At {
    Before,
    /// On one way out of a branch or a table.
    Arm {
        arm: u32,
        carries_values: bool,
    },
    After,
}

pub enum Probe {
    /// Copies the top of the stack to a temporary.
    Keep(u32),
    KeepWide(u32),
    /// Marks a slot if every bound holds. It works that out in a temporary.
    MarkIf {
        slot: u32,
        bounds: Vec<Bound>,
        temp: u32,
    },
    Count(u32),
    CountIf(u32, Truth),
    Mark(u32),
    /// Marks a slot that counts from the module's first, and not from the function's.
    MarkWay(u32),
    /// Works out a path number, and keeps it in a temporary.
    Advance(Sum, u32),
    /// Works out a path number, and marks that one of `count` slots from `first`.
    Finish {
        number: Sum,
        first: u32,
        count: u32,
        /// The number's temporary was resumed, and may be lost.
        is_resumed: bool,
    },
    /// Keeps a path number beyond this call of the function.
    Park(Parked),
    /// Gets it back, in the next call for the same future.
    Resume(Parked),
    /// Keeps in a temporary whether the operands of a comparison are at a boundary.
    AtBoundary(Boundary, u32),
    /// Pulls a lever if the switch is set to the mutant, and the temporary `only_if` holds.
    Mutate {
        mutant: u32,
        lever: Lever,
        only_if: Option<u32>,
    },
}

#[derive(Clone, Copy)]
pub struct Parked {
    pub index: u32,
    pub temp: u32,
    /// The parameter that has the address of the future.
    pub future: u32,
}

#[derive(Clone, Default)]
pub struct Sum {
    pub constant: u32,
    pub temp: Option<u32>,
    /// Each adds its weight if it is true.
    pub terms: Vec<(Truth, u32)>,
}

/// The bits `mask` of a temporary lie from `low` to `high`.
#[derive(Clone, Copy)]
pub struct Bound {
    pub temp: u32,
    pub is_wide: bool,
    pub mask: u64,
    pub low: u64,
    pub high: u64,
}

/// A temporary, read as 0 or 1.
#[derive(Clone, Copy)]
pub struct Truth {
    pub temp: u32,
    pub holds: Holds,
    pub negated: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    ZeroOrOne,
    InLowestBit,
    UnlessZero,
}

pub struct Planner<'a> {
    pub code: &'a Code,
    pub plan: ProbePlan,
    /// In an `async` body, the parameter that has the address of its future.
    pub future: Option<u32>,
    /// For edges that end a decision, the slots that only taking them can set.
    pub marks: HashMap<Edge, Vec<u32>>,
    /// The id of the branch that counts each edge.
    pub counted: HashMap<Edge, u32>,
    /// Values are read in the block that computes them, so all blocks share these temporaries.
    shared_temps: Vec<u32>,
    used_in_block: HashMap<BlockId, usize>,
    kept: HashMap<(OpId, bool), u32>,
    held: HashMap<OpId, u32>,
}

impl<'a> Planner<'a> {
    pub fn new(code: &'a Code) -> Self {
        Self {
            code,
            plan: ProbePlan::default(),
            future: None,
            marks: HashMap::new(),
            counted: HashMap::new(),
            shared_temps: Vec::new(),
            used_in_block: HashMap::new(),
            kept: HashMap::new(),
            held: HashMap::new(),
        }
    }

    pub fn slots(&mut self, count: u32) -> u32 {
        let first = self.plan.slots;
        self.plan.slots = first.saturating_add(count);
        first
    }

    pub fn temp(&mut self) -> u32 {
        self.plan.temps += 1;
        self.plan.temps - 1
    }

    /// Has the result of `op` kept until it next runs, and gives the temporary.
    pub fn hold(&mut self, op: OpId, is_wide: bool) -> u32 {
        if let Some(&temp) = self.held.get(&op) {
            return temp;
        }
        let count = if is_wide { &mut self.plan.wide_temps } else { &mut self.plan.temps };
        let temp = std::mem::replace(count, *count + 1);
        self.add(op, At::After, if is_wide { Probe::KeepWide(temp) } else { Probe::Keep(temp) });
        self.held.insert(op, temp);
        temp
    }

    pub fn add(&mut self, op: OpId, at: At, probe: Probe) {
        self.plan.edits.push(Edit { offset: self.code.ops[op].offset, at, probe });
    }

    pub fn on_edge(&mut self, edge: Edge, probe: Probe) {
        let site = self.code.terminator(edge.from);
        self.add(site, At::Arm { arm: edge.way as u32, carries_values: self.code.ops[site].carries_values }, probe);
    }

    pub fn on_reading(&mut self, reading: Reading, probe: Probe) {
        self.add(reading.op, if reading.is_operand { At::Before } else { At::After }, probe);
    }

    pub fn count_edge(&mut self, edge: Edge, branch: u32) {
        self.counted.insert(edge, branch);
        self.on_edge(edge, Probe::Count(branch));
    }

    /// Has a value kept as it passes. Probes added after this may read it.
    pub fn read(&mut self, reading: Reading) -> Truth {
        let Reading { op, is_operand, negated } = reading;
        let temp = self.kept.get(&(op, is_operand)).copied().unwrap_or_else(|| {
            let used = self.used_in_block.entry(self.code.ops[op].block).or_default();
            let index = std::mem::replace(used, *used + 1);
            if index == self.shared_temps.len() {
                let temp = self.temp();
                self.shared_temps.push(temp);
            }
            self.on_reading(reading, Probe::Keep(self.shared_temps[index]));
            self.shared_temps[index]
        });
        self.kept.insert((op, is_operand), temp);
        let value = if is_operand { self.code.ops[op].operands[0] } else { Some(op) };
        let holds = match value {
            Some(value) if self.code.ops[value].is_boolean => Holds::ZeroOrOne,
            _ if is_operand => Holds::UnlessZero,
            _ => Holds::InLowestBit,
        };
        Truth { temp, holds, negated }
    }
}
