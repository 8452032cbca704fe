//! Validates a function's body and splits it into basic blocks.

use std::collections::HashMap;

use anyhow::Result;
use rustc_hash::FxHashMap;
use wasmparser::{Catch, Operator, OperatorsReader};

use super::{Block, BlockId, Body, Code, Edge, Op, OpId, OpKind, Sink};
use witness_outline::Relation;

/// An open `block`, `loop`, `if` or `try`.
#[derive(Default)]
struct Label {
    /// Where a loop starts.
    header: Option<BlockId>,
    /// Edges that wait for its end.
    waiting: Vec<Edge>,
    /// The block that ends in its `if`, until the `else`.
    unmatched_if: Option<BlockId>,
    /// The block that ends in its `try`.
    opener: BlockId,
}

/// An entry on the operand stack.
#[derive(Clone, Copy, Default)]
struct Value {
    op: Option<OpId>,
    /// The local that it was read from.
    local: Option<u32>,
}

#[derive(Default)]
struct Decoder {
    code: Code,
    block_start: OpId,
    labels: Vec<Label>,
    /// Only what this block pushed.
    stack: Vec<Value>,
    /// What was last put in each local.
    locals: FxHashMap<u32, Option<OpId>>,
}

impl Code {
    pub fn decode(body: &Body) -> Result<Self> {
        let mut validator = body.validator();
        let mut reader = body.code.get_binary_reader();
        validator.read_locals(&mut reader)?;
        let mut operators = OperatorsReader::new(reader);
        let mut decoder = Decoder { labels: vec![Label::default()], ..Default::default() };
        while !operators.eof() {
            let (operator, offset) = operators.read_with_offset()?;
            let arity = operator.operator_arity(&validator.visitor(offset));
            validator.op(offset, &operator)?;
            let (pops, pushes) = arity.unwrap_or_default();
            let carried = decoder.push_op(&operator, offset as u32, pops as usize, pushes as usize);
            decoder.follow(&operator, carried)?;
        }
        operators.finish()?;
        decoder.end_block(0, None);
        Ok(decoder.code)
    }
}

impl Decoder {
    /// Returns the value that the op would take to a label.
    fn push_op(&mut self, operator: &Operator, offset: u32, pops: usize, pushes: usize) -> Option<OpId> {
        let index = self.code.ops.next_key();
        let value = |depth: usize| self.stack.iter().rev().take(pops).nth(depth).copied();
        let [top, below, third] = [0, 1, 2].map(|depth| value(depth).unwrap_or_default());
        let kind = match (
            classify(operator, top.local, below.local),
            self.code.constant(top.op),
            self.code.constant(below.op),
        ) {
            // Unoptimised code masks even its constants.
            (OpKind::And, Some(a), Some(b)) => OpKind::Const(a & b),
            (kind, ..) => kind,
        };
        let is_boolean = |value: Value| value.op.is_some_and(|op| self.code.ops[op].is_boolean);
        let is_boolean = match kind {
            OpKind::Const(value) => value == 0 || value == 1,
            OpKind::Eqz | OpKind::Compare(_) => true,
            OpKind::And => is_boolean(top) || is_boolean(below),
            OpKind::Or | OpKind::Xor => is_boolean(top) && is_boolean(below),
            OpKind::Select => is_boolean(below) && is_boolean(third),
            _ => false,
        };
        let operands = if kind == OpKind::BrOnRef { [None; 3] } else { [top.op, below.op, third.op] };
        self.code.ops.push(Op {
            offset,
            kind,
            block: self.code.blocks.next_key(),
            operands,
            is_boolean,
            carries_values: pops > 1,
        });

        let known = |local: u32| self.locals.get(&local).copied().flatten().filter(|&op| op >= self.block_start);
        let result = match kind {
            OpKind::Get(local) => Value { op: known(local).or(Some(index)), local: Some(local) },
            OpKind::Write(Sink::Local(local)) => {
                self.locals.insert(local, top.op);
                Value { op: top.op, local: Some(local) }
            }
            _ if pushes == 1 && kind != OpKind::Marker => Value { op: Some(index), local: None },
            _ => Value::default(),
        };
        self.stack.truncate(self.stack.len().saturating_sub(pops));
        self.stack.extend(std::iter::repeat_n(result, pushes));
        match (kind, pops) {
            (OpKind::BrIf, 2) => below.op,
            (OpKind::Jump | OpKind::Marker, 1) => top.op,
            _ => None,
        }
    }

    /// Ends the current block with `ways` edges, which lead to the next block until they are aimed.
    fn end_block(&mut self, ways: usize, carried: Option<OpId>) -> BlockId {
        let (index, end) = (self.code.blocks.next_key(), self.code.ops.next_key());
        self.code.blocks.push(Block {
            ops: self.block_start..end,
            successors: vec![index.next(); ways],
            default: 0,
            carried,
        });
        self.block_start = end;
        self.stack.clear();
        index
    }

    fn aim(&mut self, from: BlockId, way: usize, depth: u32) {
        let index = self.labels.len() - 1 - depth as usize;
        let label = &mut self.labels[index];
        match label.header {
            Some(header) => self.code.blocks[from].successors[way] = header,
            None => label.waiting.push(Edge { from, way }),
        }
    }

    fn branch(&mut self, ways: usize, depth: u32, carried: Option<OpId>) {
        let from = self.end_block(ways, carried);
        self.aim(from, 0, depth);
    }

    fn follow(&mut self, operator: &Operator, carried: Option<OpId>) -> Result<()> {
        use Operator::*;
        match *operator {
            Block { .. } => self.labels.push(Label::default()),
            Loop { .. } => {
                let header = self.end_block(1, None).next();
                self.labels.push(Label { header: Some(header), ..Default::default() });
            }
            If { .. } => {
                let from = self.end_block(2, None);
                self.labels.push(Label { unmatched_if: Some(from), ..Default::default() });
            }
            Try { .. } => {
                let opener = self.end_block(1, None);
                self.labels.push(Label { opener, ..Default::default() });
            }
            // A handler counts as reached from the start of what it protects.
            TryTable { ref try_table } => {
                let from = self.end_block(1 + try_table.catches.len(), None);
                for (way, catch) in (1..).zip(&try_table.catches) {
                    self.aim(from, way, handler_label(catch));
                }
                self.labels.push(Label::default());
            }
            Else | Catch { .. } | CatchAll => {
                self.branch(1, 0, carried);
                let here = self.code.blocks.next_key();
                let Some(label) = self.labels.last_mut() else { return Ok(()) };
                match label.unmatched_if.take() {
                    Some(from) => self.code.blocks[from].successors[1] = here,
                    None => self.code.blocks[label.opener].successors.push(here),
                }
            }
            End | Delegate { .. } => {
                let here = self.end_block(1, carried).next();
                let label = self.labels.pop().unwrap_or_default();
                for Edge { from, way } in
                    label.waiting.into_iter().chain(label.unmatched_if.map(|from| Edge { from, way: 1 }))
                {
                    self.code.blocks[from].successors[way] = here;
                }
            }
            Br { relative_depth } => self.branch(1, relative_depth, carried),
            Return => self.branch(1, self.labels.len() as u32 - 1, carried),
            BrIf { relative_depth }
            | BrOnNull { relative_depth }
            | BrOnNonNull { relative_depth }
            | BrOnCast { relative_depth, .. }
            | BrOnCastFail { relative_depth, .. } => self.branch(2, relative_depth, carried),
            BrTable { ref targets } => {
                // Ways are numbered as their labels first appear, the default last. Rewriting does the same.
                let mut ways: HashMap<u32, usize> = HashMap::new();
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    let count = ways.len();
                    ways.entry(depth?).or_insert(count);
                }
                let from = self.end_block(ways.len(), None);
                self.code.blocks[from].default = ways[&targets.default()];
                for (depth, way) in ways {
                    self.aim(from, way, depth);
                }
            }
            _ if matches!(self.code.ops.last().map(|(_, op)| op.kind), Some(OpKind::Unreachable | OpKind::Leave)) => {
                self.end_block(0, None);
            }
            _ => {}
        }
        Ok(())
    }
}

fn handler_label(catch: &Catch) -> u32 {
    let (Catch::One { label, .. } | Catch::OneRef { label, .. } | Catch::All { label } | Catch::AllRef { label }) =
        catch;
    *label
}

/// `top` and `below` are the locals that its operands were read from.
fn classify(operator: &Operator, top: Option<u32>, below: Option<u32>) -> OpKind {
    use Operator::*;
    match *operator {
        I32Const { value } => OpKind::Const(value),
        LocalGet { local_index } => OpKind::Get(local_index),
        LocalSet { local_index } | LocalTee { local_index } => OpKind::Write(Sink::Local(local_index)),
        I32Store { memarg } | I32Store8 { memarg } => {
            below.map_or(OpKind::Store, |base| OpKind::Write(Sink::Slot(base, memarg.offset)))
        }
        I32Store16 { .. } | I64Store { .. } | F32Store { .. } | F64Store { .. } => OpKind::Store,
        I32Load { memarg } | I32Load8U { memarg } | I32Load8S { memarg } => {
            OpKind::Load(top.map(|base| Sink::Slot(base, memarg.offset)))
        }
        I32Load16U { .. } | I32Load16S { .. } | I64Load { .. } | F32Load { .. } | F64Load { .. } => OpKind::Load(None),
        I32Eqz => OpKind::Eqz,
        I32Eq | I64Eq | F32Eq | F64Eq | I64Eqz | RefIsNull | RefEq => OpKind::Compare(Relation::Eq),
        I32Ne | I64Ne | F32Ne | F64Ne => OpKind::Compare(Relation::Ne),
        I32LtS | I32LtU | I64LtS | I64LtU | F32Lt | F64Lt => OpKind::Compare(Relation::Lt),
        I32LeS | I32LeU | I64LeS | I64LeU | F32Le | F64Le => OpKind::Compare(Relation::Le),
        I32GtS | I32GtU | I64GtS | I64GtU | F32Gt | F64Gt => OpKind::Compare(Relation::Gt),
        I32GeS | I32GeU | I64GeS | I64GeU | F32Ge | F64Ge => OpKind::Compare(Relation::Ge),
        I32And => OpKind::And,
        I32Or => OpKind::Or,
        I32Xor => OpKind::Xor,
        Select | TypedSelect { .. } => OpKind::Select,
        Call { function_index } => OpKind::Call(Some(function_index)),
        CallIndirect { .. } | CallRef { .. } => OpKind::Call(None),
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU => OpKind::Divide,
        I32TruncF32S | I32TruncF32U | I32TruncF64S | I32TruncF64U => OpKind::Truncate,
        I64TruncF32S | I64TruncF32U | I64TruncF64S | I64TruncF64U => OpKind::Truncate,
        MemoryCopy { .. } | MemoryFill { .. } => OpKind::Bulk,
        Nop | Block { .. } | Loop { .. } | Else | End | Catch { .. } | CatchAll | Delegate { .. } => OpKind::Marker,
        Br { .. } | Return => OpKind::Jump,
        BrIf { .. } => OpKind::BrIf,
        If { .. } => OpKind::If,
        BrOnNull { .. } | BrOnNonNull { .. } | BrOnCast { .. } | BrOnCastFail { .. } => OpKind::BrOnRef,
        BrTable { .. } => OpKind::Table,
        Try { .. } | TryTable { .. } => OpKind::Try,
        Unreachable => OpKind::Unreachable,
        Throw { .. } | ThrowRef | Rethrow { .. } => OpKind::Leave,
        ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => OpKind::Leave,
        _ => OpKind::Other,
    }
}
