//! A function's instructions, apart from the numbers that the linker filled in.

use sha2::{Digest, Sha256};
use wasmparser::{BinaryReader, Operator};

use crate::read::{Body, Module};

/// The linker leaves five bytes for whatever it relocates, and a compiler gives no number more than it needs.
const RELOCATED_BYTES: usize = 5;

pub struct Summary {
    /// Of all but the relocated numbers.
    pub digest: Sha256,
    /// What those numbers stand for, in order.
    pub references: Vec<Reference>,
}

#[derive(Clone, Copy)]
pub enum Reference {
    Callee(u32),
    /// Of data, or of a function in the table.
    Address(u32),
}

impl Summary {
    pub fn of(module: &Module, body: &Body) -> wasmparser::Result<Self> {
        let (mut digest, mut references) = (Sha256::new(), Vec::new());
        each_instruction(module, body, |fixed, reference| {
            digest.update([fixed.len() as u8]);
            digest.update(fixed);
            references.extend(reference);
        })?;
        Ok(Self { digest, references })
    }
}

/// Calls `visit` with the bytes of each instruction that the linker left alone, and with what the rest refers to.
pub fn each_instruction(
    module: &Module,
    body: &Body,
    mut visit: impl FnMut(&[u8], Option<Reference>),
) -> wasmparser::Result<()> {
    use Operator::*;
    let mut operators = body.code.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let bytes = &module.bytes[start..operators.original_position()];
        let opcode = &bytes[..1];
        match (operator, relocated(bytes)) {
            (Call { function_index } | ReturnCall { function_index }, _) => {
                visit(opcode, Some(Reference::Callee(function_index)));
            }
            // The indices of types, tables, globals and tags differ from one program to the next.
            (CallIndirect { .. } | ReturnCallIndirect { .. }, _) => visit(opcode, None),
            (GlobalGet { .. } | GlobalSet { .. } | Throw { .. } | Catch { .. }, Some((fixed, _))) => visit(fixed, None),
            (F32Const { .. } | F64Const { .. } | V128Const { .. } | BrTable { .. }, _) | (_, None) => {
                visit(bytes, None)
            }
            (_, Some((fixed, address))) => visit(fixed, Some(Reference::Address(address))),
        }
    }
    Ok(())
}

/// Splits an instruction that ends in a number which is padded to five bytes.
fn relocated(instruction: &[u8]) -> Option<(&[u8], u32)> {
    match instruction.split_last_chunk::<RELOCATED_BYTES>()? {
        (fixed @ [.., 0..0x80], number @ [0x80..=0xff, 0x80..=0xff, 0x80..=0xff, 0x80..0xc0, 0]) => {
            Some((fixed, BinaryReader::new(number, 0).read_var_u32().ok()?))
        }
        _ => None,
    }
}
