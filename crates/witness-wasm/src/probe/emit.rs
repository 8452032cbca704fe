//! Each probe's instructions.

use wasm_encoder::{BlockType, InstructionSink as Sink, MemArg};

use super::recording::{Recording, WORD_BITS};
use super::{Bound, Holds, Lever, Number, Probe, Sum, Truth, parking};

/// Writes the probes of one function.
pub struct Emitter<'a> {
    pub recording: &'a Recording<'a>,
    pub first_slot: u32,
    pub first_branch: u32,
    pub first_parked: u32,
    /// The local of each temporary.
    pub temps: Vec<u32>,
    pub wide_temps: Vec<u32>,
    /// In a module with mutants, two locals for each [`Number`].
    pub operands: Vec<[u32; 2]>,
}

fn byte(memory_index: u32, slot: u32) -> MemArg {
    MemArg { offset: slot.into(), align: 0, memory_index }
}

impl Emitter<'_> {
    pub fn probe(&self, probe: &Probe, out: &mut Sink) {
        match probe {
            Probe::Keep(temp) => _ = out.local_tee(self.temps[*temp as usize]),
            Probe::KeepWide(temp) => _ = out.local_tee(self.wide_temps[*temp as usize]),
            Probe::Mark(slot) => self.set_slot(self.first_slot + slot, out),
            Probe::MarkWay(slot) => self.set_slot(*slot, out),
            Probe::MarkIf { slot, bounds, temp } => {
                out.i32_const(1);
                for bound in bounds {
                    self.bound(bound, out);
                    out.i32_and();
                }
                out.local_set(self.temps[*temp as usize]);
                let truth = Truth { temp: *temp, holds: Holds::ZeroOrOne, negated: false };
                self.set_slot_if(self.first_slot + slot, truth, out);
            }
            Probe::Count(branch) => match self.recording.counter(self.first_branch + branch) {
                Ok(counter) => _ = out.global_get(counter).i64_const(1).i64_add().global_set(counter),
                Err(slot) => self.set_slot(slot, out),
            },
            Probe::CountIf(branch, truth) => match self.recording.counter(self.first_branch + branch) {
                Ok(counter) => {
                    self.truth(*truth, out.global_get(counter));
                    out.i64_extend_i32_u().i64_add().global_set(counter);
                }
                Err(slot) => self.set_slot_if(slot, *truth, out),
            },
            Probe::Advance(number, temp) => {
                self.sum(number, number.constant, out);
                out.local_set(self.temps[*temp as usize]);
            }
            Probe::Finish { number, first, count, is_resumed } => {
                let resumed = number.temp.filter(|_| *is_resumed);
                if let Some(temp) = resumed {
                    parking::is_known(self.temps[temp as usize], out);
                    out.if_(BlockType::Empty);
                }
                self.finish(number, self.first_slot + first, *count, out);
                if resumed.is_some() {
                    out.end();
                }
            }
            Probe::AtBoundary(boundary, temp) => {
                boundary.test(self.operands[boundary.number as usize], out);
                out.local_set(self.temps[*temp as usize]);
            }
            Probe::Mutate { mutant, lever, only_if } => self.mutate(*mutant, *lever, *only_if, out),
            Probe::Park(own) | Probe::Resume(own) => {
                let emit = if matches!(probe, Probe::Park(_)) { parking::park } else { parking::resume };
                emit(
                    self.recording.parking(self.first_parked + own.index),
                    own.future,
                    self.temps[own.temp as usize],
                    out,
                );
            }
        }
    }

    /// For a probe that is run in advance: `save` keeps the state before it in a local, and `restore` puts that back.
    pub fn undo(&self, probe: &Probe, saved: u32, save: &mut Sink, restore: &mut Sink) {
        let slot = match *probe {
            Probe::Mark(slot) => self.first_slot + slot,
            Probe::MarkWay(slot) => slot,
            Probe::Count(branch) => match self.recording.counter(self.first_branch + branch) {
                Ok(counter) => {
                    restore.global_get(counter).i64_const(1).i64_sub().global_set(counter);
                    return;
                }
                Err(slot) => slot,
            },
            _ => unreachable!("a branch on a reference is a decision by itself, with fixed slots"),
        };
        match self.recording.memory() {
            Some(memory) => {
                save.i32_const(0).i32_load8_u(byte(memory, slot)).local_set(saved);
                restore.i32_const(0).local_get(saved).i32_store8(byte(memory, slot));
            }
            None => {
                save.global_get(self.recording.word(slot)).local_set(saved);
                restore.local_get(saved).global_set(self.recording.word(slot));
            }
        }
    }

    fn mutate(&self, mutant: u32, lever: Lever, only_if: Option<u32>, out: &mut Sink) {
        let (held, acts) = (self.operands[Number::I32 as usize], self.temps[0]);
        lever.take(held, out);
        if let Some(temp) = only_if {
            out.local_get(self.temps[temp as usize]).i32_and();
        }
        out.local_set(acts);
        self.set_slot_if(mutant, Truth { temp: 0, holds: Holds::ZeroOrOne, negated: false }, out);
        out.global_get(self.recording.switch()).i32_const(mutant as i32).i32_eq();
        out.local_get(acts).i32_and().local_set(acts);
        lever.put_back(held, acts, out);
    }

    fn set_slot(&self, slot: u32, out: &mut Sink) {
        match self.recording.memory() {
            Some(memory) => _ = out.i32_const(0).i32_const(1).i32_store8(byte(memory, slot)),
            None => self.or_into_word(slot, out.i32_const(1 << (slot % WORD_BITS))),
        }
    }

    fn set_slot_if(&self, slot: u32, truth: Truth, out: &mut Sink) {
        match self.recording.memory() {
            Some(memory) => {
                self.truth(truth, out.i32_const(0).i32_const(0).i32_load8_u(byte(memory, slot)));
                out.i32_or().i32_store8(byte(memory, slot));
            }
            None => {
                self.truth(truth, out);
                self.or_into_word(slot, out.i32_const(slot as i32).i32_shl());
            }
        }
    }

    fn or_into_word(&self, slot: u32, out: &mut Sink) {
        out.global_get(self.recording.word(slot)).i32_or().global_set(self.recording.word(slot));
    }

    fn finish(&self, number: &Sum, first: u32, count: u32, out: &mut Sink) {
        if let Some(memory) = self.recording.memory() {
            self.sum(number, 0, out);
            out.i32_const(1).i32_store8(byte(memory, first + number.constant));
        } else if let Some(setter) = self.recording.setter(first..first + count) {
            self.sum(number, first + number.constant, out);
            out.call(setter);
        } else {
            // A shift takes its distance modulo 32.
            self.sum(number, first + number.constant, out.i32_const(1));
            self.or_into_word(first, out.i32_shl());
        }
    }

    /// Pushes `base` plus the parts of `sum` that are not constant.
    fn sum(&self, sum: &Sum, base: u32, out: &mut Sink) {
        out.i32_const(base as i32);
        if let Some(temp) = sum.temp {
            out.local_get(self.temps[temp as usize]).i32_add();
        }
        for &(truth, weight) in &sum.terms {
            self.truth(truth, out);
            if weight > 1 {
                out.i32_const(weight as i32).i32_mul();
            }
            out.i32_add();
        }
    }

    fn bound(&self, &Bound { temp, is_wide, mask, low, high }: &Bound, out: &mut Sink) {
        match is_wide {
            true => out.local_get(self.wide_temps[temp as usize]),
            false => out.local_get(self.temps[temp as usize]).i64_extend_i32_u(),
        };
        out.i64_const(mask as i64).i64_and().i64_const(low as i64).i64_sub().i64_const((high - low) as i64).i64_le_u();
    }

    fn truth(&self, Truth { temp, holds, negated }: Truth, out: &mut Sink) {
        out.local_get(self.temps[temp as usize]);
        match holds {
            Holds::InLowestBit => _ = out.i32_const(1).i32_and(),
            Holds::UnlessZero if !negated => _ = out.i32_const(0).i32_ne(),
            _ => {}
        }
        if negated {
            out.i32_eqz();
        }
    }
}
