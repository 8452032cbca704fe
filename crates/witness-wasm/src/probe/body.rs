//! Copies a function's instructions, and puts its probes between them.

use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{BlockType, InstructionSink as Sink, ValType};
use wasmparser::{BrTable, Operator};

use super::emit::Emitter;
use super::locals::Locals;
use super::recording::Recording;
use super::{At, Edit, Number, ProbePlan};
use crate::read::{Body, Module};

/// A function's plan, and where its slots and branches start among the module's.
pub struct Placed<'a> {
    pub function: u32,
    pub plan: &'a ProbePlan,
    pub first_slot: u32,
    pub first_branch: u32,
    pub first_parked: u32,
}

/// The body with its probes, without the size that precedes it.
pub fn with_probes(module: &Module, body: &Body, placed: &Placed, recording: &Recording) -> Result<Vec<u8>> {
    let &Placed { plan, first_slot, first_branch, first_parked, .. } = placed;
    let mut locals = Locals::of(body)?;
    let temps = (0..plan.temps).map(|_| locals.add(ValType::I32)).collect();
    let wide_temps = (0..plan.wide_temps).map(|_| locals.add(ValType::I64)).collect();
    let types = if recording.has_mutants() { &Number::TYPES[..] } else { &[] };
    let operands = types.iter().map(|&ty| [locals.add(ty), locals.add(ty)]).collect();
    let mut editor = Editor {
        emitter: Emitter { recording, first_slot, first_branch, first_parked, temps, wide_temps, operands },
        scratch: locals.add(ValType::I32),
        locals,
        open: Vec::new(),
        out: Vec::new(),
    };
    let mut edits: Vec<&Edit> = plan.edits.iter().collect();
    edits.sort_by_key(|edit| (edit.offset, edit.at));
    let mut by_instruction = edits.chunk_by(|a, b| a.offset == b.offset).peekable();
    let mut operators = body.code.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let own = by_instruction.next_if(|edits| edits[0].offset as usize == start).unwrap_or_default();
        editor.edit(&operator, &module.bytes[start..operators.original_position()], own)?;
    }
    let mut bytes = Vec::new();
    editor.locals.declare(&mut bytes);
    bytes.extend(editor.out);
    Ok(bytes)
}

struct Editor<'a> {
    emitter: Emitter<'a>,
    locals: Locals,
    /// Holds what a branch tests, while probes look at it.
    scratch: u32,
    /// For each open block, the probes that wait for its `else`.
    open: Vec<&'a [&'a Edit]>,
    out: Vec<u8>,
}

/// Those of one instruction's sorted edits that are on one way out of it.
fn on_arm<'a>(arms: &'a [&'a Edit], arm: u32) -> &'a [&'a Edit] {
    let start = |arm: u32| arms.partition_point(|edit| edit.at < At::Arm { arm, carries_values: false });
    &arms[start(arm)..start(arm + 1)]
}

fn carries_values(arms: &[&Edit]) -> bool {
    arms.iter().any(|edit| matches!(edit.at, At::Arm { carries_values: true, .. }))
}

impl<'a> Editor<'a> {
    /// `bytes` are the operator's own.
    fn edit(&mut self, operator: &Operator, bytes: &[u8], edits: &'a [&'a Edit]) -> Result<()> {
        let (before, rest) = edits.split_at(edits.partition_point(|edit| edit.at == At::Before));
        let (arms, after) = rest.split_at(rest.partition_point(|edit| edit.at != At::After));
        self.probes(before);
        match *operator {
            Operator::LocalGet { .. } => _ = Sink::new(&mut self.out).local_get(self.locals.next_access()),
            Operator::LocalSet { .. } => _ = Sink::new(&mut self.out).local_set(self.locals.next_access()),
            Operator::LocalTee { .. } => _ = Sink::new(&mut self.out).local_tee(self.locals.next_access()),
            Operator::Block { .. }
            | Operator::Loop { .. }
            | Operator::If { .. }
            | Operator::Try { .. }
            | Operator::TryTable { .. } => {
                self.out.extend(bytes);
                self.probes(on_arm(arms, 0));
                self.open.push(on_arm(arms, 1));
            }
            Operator::Else => {
                self.out.extend(bytes);
                let waiting = self.open.last_mut().map(std::mem::take);
                self.probes(waiting.unwrap_or_default());
            }
            Operator::End | Operator::Delegate { .. } => {
                if let Some(waiting @ [_, ..]) = self.open.pop() {
                    self.code().else_();
                    self.probes(waiting);
                }
                self.out.extend(bytes);
            }
            _ if arms.is_empty() => self.out.extend(bytes),
            Operator::BrTable { ref targets } => self.table(targets, bytes, arms)?,
            _ => {
                match (operator, on_arm(arms, 0)) {
                    (_, []) => self.out.extend(bytes),
                    (&Operator::BrIf { relative_depth }, taken) => self.br_if(relative_depth, taken),
                    (_, taken) => self.br_on_ref(bytes, taken),
                }
                self.probes(on_arm(arms, 1));
            }
        }
        self.probes(after);
        Ok(())
    }

    fn code(&mut self) -> Sink<'_> {
        Sink::new(&mut self.out)
    }

    fn probes(&mut self, edits: &[&Edit]) {
        edits.iter().for_each(|edit| self.emitter.probe(&edit.probe, &mut Sink::new(&mut self.out)));
    }

    /// Values for the label lie outside any block that probes add, so such a branch tests twice.
    fn br_if(&mut self, depth: u32, taken: &[&Edit]) {
        let scratch = self.scratch;
        if carries_values(taken) {
            self.code().local_tee(scratch).if_(BlockType::Empty);
            self.probes(taken);
            self.code().end().local_get(scratch).br_if(depth);
        } else {
            self.code().if_(BlockType::Empty);
            self.probes(taken);
            self.code().br(depth + 1).end();
        }
    }

    /// A reference cannot be tested twice without knowing its type. So the probes of the taken arm
    /// run first, and are undone if the branch falls through.
    fn br_on_ref(&mut self, bytes: &[u8], taken: &[&Edit]) {
        let mut restores = Vec::new();
        for edit in taken {
            let (saved, mut restore) = (self.locals.add(ValType::I32), Vec::new());
            self.emitter.undo(&edit.probe, saved, &mut Sink::new(&mut self.out), &mut Sink::new(&mut restore));
            self.probes(&[edit]);
            restores.push(restore);
        }
        self.out.extend(bytes);
        self.out.extend(restores.into_iter().rev().flatten());
    }

    /// Jumps through a second table into nested blocks, after each of which come one arm's probes.
    fn table(&mut self, table: &BrTable, bytes: &[u8], arms: &[&Edit]) -> Result<()> {
        let (mut labels, mut numbers) = (Vec::new(), HashMap::new());
        let mut arm_of = |label: u32| {
            *numbers.entry(label).or_insert_with(|| {
                labels.push(label);
                labels.len() as u32 - 1
            })
        };
        let targets = table.targets().map(|label| Ok(arm_of(label?))).collect::<Result<Vec<u32>>>()?;
        let default = arm_of(table.default());
        let (scratch, count, has_values) = (self.scratch, labels.len() as u32, carries_values(arms));

        self.code().local_set(scratch);
        (0..count + u32::from(has_values)).for_each(|_| _ = self.code().block(BlockType::Empty));
        self.code().local_get(scratch).br_table(targets, default);
        for (arm, label) in (0..).zip(labels) {
            self.code().end();
            self.probes(on_arm(arms, arm));
            let still_open = count - 1 - arm;
            self.code().br(if has_values { still_open } else { still_open + label });
        }
        if has_values {
            self.code().end().local_get(scratch);
            self.out.extend(bytes);
        }
        Ok(())
    }
}
