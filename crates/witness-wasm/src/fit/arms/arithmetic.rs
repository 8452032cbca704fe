//! The instructions that the tests of a `match` are made of, and what each gives.

use wasmparser::Operator;

pub struct Load {
    pub offset: u64,
    pub bits: u32,
    pub extends_sign: bool,
}

pub fn load(operator: &Operator) -> Option<Load> {
    use Operator::*;
    let (memarg, bits, extends_sign) = match *operator {
        I32Load8U { memarg } => (memarg, 8, false),
        I32Load8S { memarg } => (memarg, 8, true),
        I32Load16U { memarg } => (memarg, 16, false),
        I32Load16S { memarg } => (memarg, 16, true),
        I32Load { memarg } => (memarg, 32, false),
        I64Load { memarg } => (memarg, 64, false),
        _ => return None,
    };
    Some(Load { offset: memarg.offset, bits, extends_sign })
}

pub fn is_unary(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, I32Eqz | I64Eqz | I32Extend8S | I32Extend16S | I32WrapI64 | I64ExtendI32U)
}

pub fn takes_wide(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        I32WrapI64
            | I64Eqz
            | I64Add
            | I64Sub
            | I64And
            | I64Or
            | I64Eq
            | I64Ne
            | I64LtU
            | I64LeU
            | I64GtU
            | I64GeU
            | I64LtS
            | I64LeS
            | I64GtS
            | I64GeS
    )
}

/// Integer arithmetic, on numbers that are zero-extended to 64 bits.
pub fn apply(operator: &Operator, a: u64, b: u64) -> Option<u64> {
    use Operator::*;
    let narrow = |value: u64| u64::from(value as u32);
    let [x, y] = [a, b].map(|value| if takes_wide(operator) { value as i64 } else { i64::from(value as i32) });
    Some(match operator {
        I32Eqz | I64Eqz => (a == 0).into(),
        I32Eq | I64Eq => (a == b).into(),
        I32Ne | I64Ne => (a != b).into(),
        I32LtU | I64LtU => (a < b).into(),
        I32LeU | I64LeU => (a <= b).into(),
        I32GtU | I64GtU => (a > b).into(),
        I32GeU | I64GeU => (a >= b).into(),
        I32LtS | I64LtS => (x < y).into(),
        I32LeS | I64LeS => (x <= y).into(),
        I32GtS | I64GtS => (x > y).into(),
        I32GeS | I64GeS => (x >= y).into(),
        I32Add => narrow(a.wrapping_add(b)),
        I32Sub => narrow(a.wrapping_sub(b)),
        I64Add => a.wrapping_add(b),
        I64Sub => a.wrapping_sub(b),
        I32And | I64And => a & b,
        I32Or | I64Or => a | b,
        I32Xor => a ^ b,
        I32Shl => narrow(a << (b % 32)),
        I32ShrS => narrow((x >> (b % 32)) as u64),
        I32Extend8S => narrow(i64::from(a as i8) as u64),
        I32Extend16S => narrow(i64::from(a as i16) as u64),
        I32WrapI64 | I64ExtendI32U => narrow(a),
        _ => return None,
    })
}

/// Whether [`apply`] knows it.
pub fn is_arithmetic(operator: &Operator) -> bool {
    apply(operator, 0, 0).is_some()
}
