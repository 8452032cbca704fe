//! Puts planned probes into a module, with walrus.

use std::collections::HashMap;

use anyhow::{Context, Result};
use walrus::ir::{self, Instr, InstrLocId, InstrSeqId};
use walrus::{FunctionId, LocalFunction, LocalId, ModuleConfig, ModuleLocals, ValType};
use witness_core::model::Probes;

use super::emit::{Emitter, Recording};
use super::{At, Edit, Probe, ProbePlan};
use crate::internal::wasm::read::{HEADER_BYTES, Module, Section, features};

const STALE_SECTIONS: [&str; 2] = ["sourceMappingURL", "external_debug_info"];

/// A function's plan, and where its slots and branches start among the module's.
pub struct Placed<'a> {
    pub function: u32,
    pub plan: &'a ProbePlan,
    pub first_slot: u32,
    pub first_branch: u32,
}

pub fn rewrite(original: &Module, probes: &Probes, plans: &[Placed]) -> Result<Vec<u8>> {
    // walrus renumbers functions, so it rewrites their names. It sees no other custom section.
    let is_kept_aside = |section: &&Section| section.custom.is_some_and(|(name, _)| name != "name");
    let bytes = |section: &Section| &original.bytes[section.range.clone()];
    let header = &original.bytes[..HEADER_BYTES];
    let input: Vec<&[u8]> =
        [header].into_iter().chain(original.sections.iter().filter(|s| !is_kept_aside(s)).map(bytes)).collect();
    let before_code =
        original.sections.iter().filter(is_kept_aside).filter(|section| section.range.start < original.code.start);
    let shift = before_code.map(|section| section.range.len() as u32).sum();

    let mut module = ModuleConfig::new().generate_producers_section(false).parse(&input.concat())?;
    // Imports and then definitions are added in the order of their indices.
    let ids: Vec<FunctionId> = module.funcs.iter().map(|function| function.id()).collect();
    let mut recording = Recording::add_to(&mut module, probes);
    for placed in plans.iter().filter(|placed| !placed.plan.edits.is_empty()) {
        for edit in &placed.plan.edits {
            if let Probe::Finish { first, count, .. } = edit.probe {
                recording.prepare(&mut module, placed.first_slot + first..placed.first_slot + first + count);
            }
        }
        let temps = (0..placed.plan.temps).map(|_| module.locals.add(ValType::I32)).collect();
        let wide_temps = (0..placed.plan.wide_temps).map(|_| module.locals.add(ValType::I64)).collect();
        let emitter = Emitter {
            recording: &recording,
            first_slot: placed.first_slot,
            first_branch: placed.first_branch,
            temps,
            wide_temps,
        };
        let function = module.funcs.get_mut(ids[placed.function as usize]).kind.unwrap_local_mut();
        let scratch = module.locals.add(ValType::I32);
        Editor { function, locals: &mut module.locals, emitter, scratch }.apply(&placed.plan.edits, shift);
    }
    let rewritten = module.emit_wasm();

    // Some custom sections, such as `dylink.0`, must come first.
    let (leading, others) = original.sections.split_at(original.sections.iter().take_while(is_kept_aside).count());
    // Debug information would point at other instructions now.
    let is_true_still = |section: &&Section| {
        section.custom.is_some_and(|(name, _)| !name.starts_with(".debug_") && !STALE_SECTIONS.contains(&name))
    };
    let parts =
        [header].into_iter().chain(leading.iter().filter(is_true_still).map(bytes)).chain([&rewritten[HEADER_BYTES..]]);
    let output =
        parts.chain(others.iter().filter(is_kept_aside).filter(is_true_still).map(bytes)).collect::<Vec<_>>().concat();
    let validate = || wasmparser::Validator::new_with_features(features()).validate_all(&output).map(drop);
    // Freeing a large module takes as long as validating it.
    rayon::join(validate, || drop(module)).0.context("it would not be valid with its probes")?;
    Ok(output)
}

struct Editor<'a> {
    function: &'a mut LocalFunction,
    locals: &'a mut ModuleLocals,
    emitter: Emitter<'a>,
    /// Holds what a branch tests, while probes look at it.
    scratch: LocalId,
}

fn unplaced(instrs: impl IntoIterator<Item = Instr>) -> impl Iterator<Item = (Instr, InstrLocId)> {
    instrs.into_iter().map(|instr| (instr, InstrLocId::default()))
}

impl Editor<'_> {
    /// `shift` is how much earlier walrus saw the code than it lies in the module.
    fn apply(&mut self, edits: &[Edit], shift: u32) {
        let mut by_offset: Vec<&Edit> = edits.iter().collect();
        by_offset.sort_by_key(|edit| (edit.offset, edit.at));
        let mut pending = vec![self.function.entry_block()];
        while let Some(sequence) = pending.pop() {
            let old = std::mem::take(&mut self.function.block_mut(sequence).instrs);
            let mut new = Vec::with_capacity(old.len());
            // Within a sequence, offsets only grow.
            let mut rest = &by_offset[..];
            for (instr, place) in old {
                pending.extend(children(&instr));
                let offset = if place.is_default() { 0 } else { place.data() + shift };
                if rest.first().is_some_and(|edit| edit.offset < offset) {
                    rest = &rest[rest.partition_point(|edit| edit.offset < offset)..];
                }
                match rest.iter().take_while(|edit| edit.offset == offset).count() {
                    0 => new.push((instr, place)),
                    count => new.extend(unplaced(self.edit(instr, &rest[..count]))),
                }
            }
            self.function.block_mut(sequence).instrs = new;
        }
    }

    fn edit(&mut self, instr: Instr, edits: &[&Edit]) -> Vec<Instr> {
        let (mut out, mut after, mut arms) = (Vec::new(), Vec::new(), HashMap::<u32, Vec<Instr>>::new());
        let mut has_values = false;
        for edit in edits {
            let into = match edit.at {
                At::Before => &mut out,
                At::After => &mut after,
                At::Arm { arm, carries_values } => {
                    has_values = carries_values;
                    arms.entry(arm).or_default()
                }
            };
            self.emitter.probe(&edit.probe, into);
        }
        if arms.is_empty() {
            out.push(instr);
        } else if let Instr::BrTable(table) = instr {
            self.table(table, arms, has_values, &mut out);
        } else {
            let [taken, not_taken] = [0, 1].map(|arm| arms.remove(&arm).unwrap_or_default());
            match instr {
                Instr::IfElse(ir::IfElse { consequent, alternative }) => {
                    self.function.block_mut(consequent).instrs.splice(0..0, unplaced(taken));
                    self.function.block_mut(alternative).instrs.splice(0..0, unplaced(not_taken));
                    out.push(instr);
                    return out;
                }
                Instr::BrIf(ir::BrIf { block }) if !taken.is_empty() => self.br_if(block, taken, has_values, &mut out),
                Instr::BrIf(_) => out.push(instr),
                _ => self.br_on_ref(instr, edits, &mut out),
            }
            out.extend(not_taken);
        }
        out.extend(after);
        out
    }

    fn sequence(&mut self, instrs: Vec<Instr>) -> InstrSeqId {
        let mut sequence = self.function.builder_mut().dangling_instr_seq(None);
        sequence.instrs_mut().extend(unplaced(instrs));
        sequence.id()
    }

    fn only_if(&mut self, instrs: Vec<Instr>) -> Instr {
        ir::IfElse { consequent: self.sequence(instrs), alternative: self.sequence(Vec::new()) }.into()
    }

    /// Values for the label lie outside any block that probes add, so such a branch tests twice.
    fn br_if(&mut self, block: InstrSeqId, mut taken: Vec<Instr>, has_values: bool, out: &mut Vec<Instr>) {
        let local = self.scratch;
        if has_values {
            out.extend([
                ir::LocalTee { local }.into(),
                self.only_if(taken),
                ir::LocalGet { local }.into(),
                ir::BrIf { block }.into(),
            ]);
        } else {
            taken.push(ir::Br { block }.into());
            out.push(self.only_if(taken));
        }
    }

    /// A reference cannot be tested twice without knowing its type. So the probes of the taken arm
    /// run first, and are undone if the branch falls through.
    fn br_on_ref(&mut self, instr: Instr, edits: &[&Edit], out: &mut Vec<Instr>) {
        let mut restores = Vec::new();
        for edit in edits.iter().filter(|edit| matches!(edit.at, At::Arm { arm: 0, .. })) {
            let (save, restore) = self.emitter.undo(&edit.probe, self.locals.add(ValType::I32));
            out.extend(save);
            self.emitter.probe(&edit.probe, out);
            restores.push(restore);
        }
        out.push(instr);
        out.extend(restores.into_iter().rev().flatten());
    }

    /// Jumps through a second table into nested blocks, after each of which come one arm's probes.
    fn table(
        &mut self,
        table: ir::BrTable,
        mut arms: HashMap<u32, Vec<Instr>>,
        has_values: bool,
        out: &mut Vec<Instr>,
    ) {
        let (mut labels, mut detours) = (Vec::new(), HashMap::new());
        for &label in table.blocks.iter().chain([&table.default]) {
            detours.entry(label).or_insert_with(|| {
                labels.push(label);
                self.sequence(Vec::new())
            });
        }
        let (local, outermost) = (self.scratch, self.sequence(Vec::new()));
        let blocks = table.blocks.iter().map(|label| detours[label]).collect();
        let mut inner =
            vec![ir::LocalGet { local }.into(), ir::BrTable { blocks, default: detours[&table.default] }.into()];
        for (arm, label) in (0..).zip(labels) {
            self.function.block_mut(detours[&label]).instrs.extend(unplaced(inner));
            inner = vec![ir::Block { seq: detours[&label] }.into()];
            inner.extend(arms.remove(&arm).unwrap_or_default());
            inner.push(ir::Br { block: if has_values { outermost } else { label } }.into());
        }
        self.function.block_mut(outermost).instrs.extend(unplaced(inner));
        out.extend([ir::LocalSet { local }.into(), ir::Block { seq: outermost }.into()]);
        if has_values {
            out.extend([ir::LocalGet { local }.into(), table.into()]);
        } else {
            out.push(ir::Unreachable {}.into());
        }
    }
}

fn children(instr: &Instr) -> Vec<InstrSeqId> {
    let handler = |catch: &ir::LegacyCatch| match *catch {
        ir::LegacyCatch::Catch { handler, .. } | ir::LegacyCatch::CatchAll { handler } => Some(handler),
        ir::LegacyCatch::Delegate { .. } => None,
    };
    match instr {
        Instr::Block(ir::Block { seq }) | Instr::Loop(ir::Loop { seq }) | Instr::TryTable(ir::TryTable { seq, .. }) => {
            vec![*seq]
        }
        Instr::IfElse(ir::IfElse { consequent, alternative }) => vec![*consequent, *alternative],
        Instr::Try(ir::Try { seq, catches }) => catches.iter().filter_map(handler).chain([*seq]).collect(),
        _ => Vec::new(),
    }
}
