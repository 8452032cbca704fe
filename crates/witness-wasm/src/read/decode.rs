//! Validates a function's body and splits it into basic blocks.

use std::collections::HashMap;

use anyhow::Result;
use rustc_hash::FxHashMap;
use wasmparser::{Catch, Operator, OperatorsReader};

use super::{Block, Body, Code, Edge, Kind, Op, Sink};
use witness_outline::Relation;

/// An open `block`, `loop`, `if` or `try`.
#[derive(Default)]
struct Label {
    /// Where a loop starts.
    header: Option<usize>,
    /// Edges that wait for its end.
    waiting: Vec<Edge>,
    /// The block that ends in its `if`, until the `else`.
    unmatched_if: Option<usize>,
    /// The block that ends in its `try`.
    opener: usize,
}

/// An entry on the operand stack.
#[derive(Clone, Copy, Default)]
struct Value {
    op: Option<usize>,
    /// The local that it was read from.
    local: Option<u32>,
}

#[derive(Default)]
struct Decoder {
    code: Code,
    block_start: usize,
    labels: Vec<Label>,
    /// Only what this block pushed.
    stack: Vec<Value>,
    /// What was last put in each local.
    locals: FxHashMap<u32, Option<usize>>,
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
    fn push_op(&mut self, operator: &Operator, offset: u32, pops: usize, pushes: usize) -> Option<usize> {
        let index = self.code.ops.len();
        let value = |depth: usize| self.stack.iter().rev().nth(depth).filter(|_| depth < pops).copied();
        let [top, below, third] = [0, 1, 2].map(|depth| value(depth).unwrap_or_default());
        let kind = match (
            classify(operator, top.local, below.local),
            self.code.constant(top.op),
            self.code.constant(below.op),
        ) {
            // Unoptimised code masks even its constants.
            (Kind::And, Some(a), Some(b)) => Kind::Const(a & b),
            (kind, ..) => kind,
        };
        let is_boolean = |value: Value| value.op.is_some_and(|op| self.code.ops[op].is_boolean);
        let is_boolean = match kind {
            Kind::Const(value) => value == 0 || value == 1,
            Kind::Eqz | Kind::Compare(_) => true,
            Kind::And => is_boolean(top) || is_boolean(below),
            Kind::Or | Kind::Xor => is_boolean(top) && is_boolean(below),
            Kind::Select => is_boolean(below) && is_boolean(third),
            _ => false,
        };
        let operands = if kind == Kind::BrOnRef { [None; 3] } else { [top.op, below.op, third.op] };
        self.code.ops.push(Op {
            offset,
            kind,
            block: self.code.blocks.len(),
            operands,
            is_boolean,
            carries_values: pops > 1,
        });

        let known = |local: u32| self.locals.get(&local).copied().flatten().filter(|&op| op >= self.block_start);
        let result = match kind {
            Kind::Get(local) => Value { op: known(local).or(Some(index)), local: Some(local) },
            Kind::Write(Sink::Local(local)) => {
                self.locals.insert(local, top.op);
                Value { op: top.op, local: Some(local) }
            }
            _ => Value { op: Some(index).filter(|_| pushes == 1 && kind != Kind::Marker), local: None },
        };
        self.stack.truncate(self.stack.len().saturating_sub(pops));
        self.stack.extend(std::iter::repeat_n(result, pushes));
        match (kind, pops) {
            (Kind::BrIf, 2) => below.op,
            (Kind::Jump | Kind::Marker, 1) => top.op,
            _ => None,
        }
    }

    /// Ends the current block with `arms` edges, which lead to the next block until they are aimed.
    fn end_block(&mut self, arms: usize, carried: Option<usize>) -> usize {
        let (index, end) = (self.code.blocks.len(), self.code.ops.len());
        self.code.blocks.push(Block { ops: self.block_start..end, next: vec![index + 1; arms], default: 0, carried });
        self.block_start = end;
        self.stack.clear();
        index
    }

    fn aim(&mut self, from: usize, arm: usize, depth: u32) {
        let index = self.labels.len() - 1 - depth as usize;
        let label = &mut self.labels[index];
        match label.header {
            Some(header) => self.code.blocks[from].next[arm] = header,
            None => label.waiting.push(Edge { from, arm }),
        }
    }

    fn branch(&mut self, arms: usize, depth: u32, carried: Option<usize>) {
        let from = self.end_block(arms, carried);
        self.aim(from, 0, depth);
    }

    fn follow(&mut self, operator: &Operator, carried: Option<usize>) -> Result<()> {
        use Operator::*;
        match *operator {
            Block { .. } => self.labels.push(Label::default()),
            Loop { .. } => {
                let header = self.end_block(1, None) + 1;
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
                for (arm, catch) in (1..).zip(&try_table.catches) {
                    self.aim(from, arm, handler_label(catch));
                }
                self.labels.push(Label::default());
            }
            Else | Catch { .. } | CatchAll => {
                self.branch(1, 0, carried);
                let here = self.code.blocks.len();
                let Some(label) = self.labels.last_mut() else { return Ok(()) };
                match label.unmatched_if.take() {
                    Some(from) => self.code.blocks[from].next[1] = here,
                    None => self.code.blocks[label.opener].next.push(here),
                }
            }
            End | Delegate { .. } => {
                let here = self.end_block(1, carried) + 1;
                let label = self.labels.pop().unwrap_or_default();
                for Edge { from, arm } in
                    label.waiting.into_iter().chain(label.unmatched_if.map(|from| Edge { from, arm: 1 }))
                {
                    self.code.blocks[from].next[arm] = here;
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
                // Arms are numbered as their labels first appear, the default last. Rewriting does the same.
                let mut arms: HashMap<u32, usize> = HashMap::new();
                for depth in targets.targets().chain([Ok(targets.default())]) {
                    let count = arms.len();
                    arms.entry(depth?).or_insert(count);
                }
                let from = self.end_block(arms.len(), None);
                self.code.blocks[from].default = arms[&targets.default()];
                arms.into_iter().for_each(|(depth, arm)| self.aim(from, arm, depth));
            }
            _ if matches!(self.code.ops.last().map(|op| op.kind), Some(Kind::Unreachable | Kind::Leave)) => {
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
fn classify(operator: &Operator, top: Option<u32>, below: Option<u32>) -> Kind {
    use Operator::*;
    match *operator {
        I32Const { value } => Kind::Const(value),
        LocalGet { local_index } => Kind::Get(local_index),
        LocalSet { local_index } | LocalTee { local_index } => Kind::Write(Sink::Local(local_index)),
        I32Store { memarg } | I32Store8 { memarg } => {
            below.map_or(Kind::Store, |base| Kind::Write(Sink::Slot(base, memarg.offset)))
        }
        I32Store16 { .. } | I64Store { .. } | F32Store { .. } | F64Store { .. } => Kind::Store,
        I32Load { memarg } | I32Load8U { memarg } | I32Load8S { memarg } => {
            Kind::Load(top.map(|base| Sink::Slot(base, memarg.offset)))
        }
        I32Load16U { .. } | I32Load16S { .. } | I64Load { .. } | F32Load { .. } | F64Load { .. } => Kind::Load(None),
        I32Eqz => Kind::Eqz,
        I32Eq | I64Eq | F32Eq | F64Eq | I64Eqz | RefIsNull | RefEq => Kind::Compare(Relation::Eq),
        I32Ne | I64Ne | F32Ne | F64Ne => Kind::Compare(Relation::Ne),
        I32LtS | I32LtU | I64LtS | I64LtU | F32Lt | F64Lt => Kind::Compare(Relation::Lt),
        I32LeS | I32LeU | I64LeS | I64LeU | F32Le | F64Le => Kind::Compare(Relation::Le),
        I32GtS | I32GtU | I64GtS | I64GtU | F32Gt | F64Gt => Kind::Compare(Relation::Gt),
        I32GeS | I32GeU | I64GeS | I64GeU | F32Ge | F64Ge => Kind::Compare(Relation::Ge),
        I32And => Kind::And,
        I32Or => Kind::Or,
        I32Xor => Kind::Xor,
        Select | TypedSelect { .. } => Kind::Select,
        Call { function_index } => Kind::Call(Some(function_index)),
        CallIndirect { .. } | CallRef { .. } => Kind::Call(None),
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU => Kind::Divide,
        I32TruncF32S | I32TruncF32U | I32TruncF64S | I32TruncF64U => Kind::Truncate,
        I64TruncF32S | I64TruncF32U | I64TruncF64S | I64TruncF64U => Kind::Truncate,
        MemoryCopy { .. } | MemoryFill { .. } => Kind::Bulk,
        Nop | Block { .. } | Loop { .. } | Else | End | Catch { .. } | CatchAll | Delegate { .. } => Kind::Marker,
        Br { .. } | Return => Kind::Jump,
        BrIf { .. } => Kind::BrIf,
        If { .. } => Kind::If,
        BrOnNull { .. } | BrOnNonNull { .. } | BrOnCast { .. } | BrOnCastFail { .. } => Kind::BrOnRef,
        BrTable { .. } => Kind::Table,
        Try { .. } | TryTable { .. } => Kind::Try,
        Unreachable => Kind::Unreachable,
        Throw { .. } | ThrowRef | Rethrow { .. } => Kind::Leave,
        ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => Kind::Leave,
        _ => Kind::Other,
    }
}
