//! The instructions that put mutants into a function, each behind the module's switch.
//!
//! A mutant that is off still marks its slot wherever it would have changed a value. One run of a test with all of
//! them off so tells which ones that test could catch.

use wasm_encoder::{InstructionSink as Sink, ValType};
use wasmparser::Operator;

/// Where a mutant replaces a truth value, and with what.
#[derive(Clone, Copy)]
pub struct Lever {
    /// Of an instruction in the original module.
    pub offset: u32,
    pub position: Position,
    pub value: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    TopOperand,
    SecondOperand,
    Result,
}

/// The point at which a comparison's first operand is `distance` above its second.
#[derive(Clone, Copy)]
pub struct Boundary {
    /// Of the comparison in the original module.
    pub offset: u32,
    pub number: Number,
    pub distance: i32,
}

#[derive(Clone, Copy)]
pub enum Number {
    I32,
    I64,
    F32,
    F64,
}

impl Number {
    /// The types of the locals that mutants need, two of each.
    pub(super) const TYPES: [ValType; 4] = [ValType::I32, ValType::I64, ValType::F32, ValType::F64];

    /// What `operator` compares, if it is `<`, `<=`, `>` or `>=`.
    pub fn ordered_by(operator: Operator) -> Option<Self> {
        use Operator::*;
        Some(match operator {
            I32LtS | I32LtU | I32LeS | I32LeU | I32GtS | I32GtU | I32GeS | I32GeU => Self::I32,
            I64LtS | I64LtU | I64LeS | I64LeU | I64GtS | I64GtU | I64GeS | I64GeU => Self::I64,
            F32Lt | F32Le | F32Gt | F32Ge => Self::F32,
            F64Lt | F64Le | F64Gt | F64Ge => Self::F64,
            _ => return None,
        })
    }
}

impl Boundary {
    /// Pushes whether the operands on the stack are at the boundary, and leaves them below that. It needs two `locals` of
    /// their type.
    pub(super) fn test(self, [first, second]: [u32; 2], out: &mut Sink) {
        out.local_set(second).local_tee(first).local_get(second).local_get(first).local_get(second);
        match self.number {
            Number::I32 => out.i32_const(self.distance).i32_add().i32_eq(),
            Number::I64 => out.i64_const(self.distance.into()).i64_add().i64_eq(),
            Number::F32 => out.f32_eq(),
            Number::F64 => out.f64_eq(),
        };
    }
}

impl Lever {
    /// Takes the value off the stack into `original`, and pushes whether the lever would change it.
    pub(super) fn take(self, [original, above]: [u32; 2], out: &mut Sink) {
        if self.position == Position::SecondOperand {
            out.local_set(above);
        }
        out.local_tee(original).i32_const(self.value).i32_ne();
    }

    /// Puts the value back, or the lever's own if the local `acts` is set.
    pub(super) fn put_back(self, [original, above]: [u32; 2], acts: u32, out: &mut Sink) {
        out.i32_const(self.value).local_get(original).local_get(acts).select();
        if self.position == Position::SecondOperand {
            out.local_get(above);
        }
    }
}
