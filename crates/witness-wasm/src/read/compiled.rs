//! One compiled function, with all that is known of where its instructions come from.

use anyhow::Result;
use witness_outline::Point;
use witness_outline::index::{PrimaryMap, each, indexed};

use super::{
    BlockId, Body, Code, DebugInfo, Edge, Flow, Frame, FrameId, Habits, Module, OpId, OpKind, Routine, habits,
};

pub struct Compiled<'a> {
    pub module: &'a Module<'a>,
    pub debug: &'a DebugInfo,
    pub index: u32,
    pub code: Code,
    pub flow: Flow,
    /// Only an `async` body has one.
    unsuspended: Option<Flow>,
    /// For such a body, the parameter that has the address of its future.
    pub future: Option<u32>,
    /// Empty if the debug information does not describe the function.
    frames: &'a [Frame],
    pub origins: PrimaryMap<OpId, Provenance>,
    pub habits: &'static Habits,
    pub is_unoptimised: bool,
}

/// Where an op comes from.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Provenance {
    /// Absent where the line table gives none, or only carries one over from another block.
    pub position: Option<Point>,
    /// The innermost frame.
    pub frame: FrameId,
}

impl<'a> Compiled<'a> {
    pub fn read(module: &'a Module, debug: &'a DebugInfo, body: &Body) -> Result<Self> {
        let code = Code::decode(body)?;
        let frames = debug.frames_in(body.code.range());
        let mut origins = positions(module, debug, body, &code);
        let op_at = |offset: u32| OpId::new(code.ops.as_values_slice().partition_point(|op| op.offset < offset));
        for (id, frame) in indexed(frames).skip(1) {
            for op in frame.ranges.iter().flat_map(|range| each(op_at(range.start)..op_at(range.end))) {
                origins[op].frame = id;
            }
        }
        let unit = debug.unit_of(body.code.range());
        let is_async = frames.first().is_some_and(|frame| debug.routines[frame.routine].is_async_body());
        // The context follows it, and the address of a large result may come first.
        let parameters = body.validator();
        let future = parameters
            .len_locals()
            .checked_sub(2)
            .filter(|&index| is_async && parameters.get_local_type(index) == Some(wasmparser::ValType::I32));
        Ok(Self {
            future,
            module,
            debug,
            index: body.index(),
            flow: Flow::of(&code),
            unsuspended: is_async.then(|| Flow::unsuspended(&code)),
            code,
            frames,
            origins,
            habits: if unit.is_some_and(|unit| unit.is_rust) { &habits::RUSTC } else { &habits::CLANG },
            is_unoptimised: unit.is_some_and(|unit| unit.is_unoptimised),
        })
    }

    /// The flow that the source shows, in which an `.await` is like any call.
    pub fn source_flow(&self) -> &Flow {
        self.unsuspended.as_ref().unwrap_or(&self.flow)
    }

    /// Whether `frame` may be of a Rust closure or future that lies `depth` deep in others, from 1, and ends at `end`.
    pub fn is_closure_ending_at(&self, frame: FrameId, depth: usize, end: Point) -> bool {
        let mut positions = self.origins.values().filter(|own| own.frame == frame).filter_map(|own| own.position);
        self.routine(frame).is_some_and(|routine| routine.closure_depth() >= depth)
            && positions.all(|at| at.file != end.file || at <= end)
    }

    pub fn is_async(&self) -> bool {
        self.unsuspended.is_some()
    }

    /// Whether `earlier` has run whenever `later` does.
    pub fn dominates(&self, earlier: OpId, later: OpId) -> bool {
        earlier <= later && self.source_flow().dominates(self.code.block_of(earlier), self.code.block_of(later))
    }

    /// The first block along `edge` that does more than pass control on.
    pub fn landing(&self, edge: Edge) -> BlockId {
        self.flow.landing[self.code.target(edge)]
    }

    pub fn name(&self) -> String {
        let described =
            self.routine(FrameId::FIRST).map(|routine| routine.name.as_str()).filter(|name| !name.is_empty());
        self.module.name(self.index).or(described).map_or_else(|| format!("function {}", self.index), str::to_owned)
    }

    /// Its own frame, and then each call that was inlined into it.
    pub fn frames(&self) -> impl Iterator<Item = FrameId> + Clone + use<> {
        each(FrameId::FIRST..FrameId::new(self.frames.len().max(1)))
    }

    pub fn frame(&self, frame: FrameId) -> Option<&'a Frame> {
        self.frames.get(frame.index())
    }

    pub fn routine(&self, frame: FrameId) -> Option<&'a Routine> {
        self.frame(frame).map(|frame| &self.debug.routines[frame.routine])
    }

    /// Where the function of a frame is declared.
    pub fn declared(&self, frame: FrameId) -> Option<Point> {
        self.routine(frame)?.declared
    }

    /// Whether the compiler wrote its function, such as the one behind a pointer to a lambda. That may have its positions
    /// in a written function, and runs none of it.
    pub fn is_artificial(&self, frame: FrameId) -> bool {
        self.routine(frame).is_some_and(|routine| routine.is_artificial)
    }

    /// The name of the instantiation that a frame is a copy of.
    pub fn instantiation(&self, frame: FrameId) -> String {
        match self.routine(frame) {
            Some(routine) if !routine.name.is_empty() => routine.name.clone(),
            _ => self.name(),
        }
    }

    pub fn position(&self, op: OpId) -> Option<Point> {
        self.origins[op].position
    }

    /// Where the call was made that `frame` was inlined for.
    pub fn call_site(&self, frame: FrameId) -> Option<Provenance> {
        self.frame(frame)?.caller.map(|(frame, position)| Provenance { position, frame })
    }

    /// Where an op comes from, then each call through which it was inlined.
    pub fn chain(&self, op: OpId) -> impl Iterator<Item = Provenance> {
        std::iter::successors(Some(self.origins[op]), |origin| self.call_site(origin.frame))
    }

    /// Whether `op` comes from somewhere else than the op before it.
    pub fn changes_origin(&self, op: OpId) -> bool {
        op.previous().is_none_or(|before| self.origins[before] != self.origins[op])
    }

    /// The instruction itself, for what [`OpKind`] leaves out.
    pub fn operator(&self, op: OpId) -> Option<wasmparser::Operator<'a>> {
        let bytes = &self.module.bytes[self.code.ops[op].offset as usize..];
        wasmparser::OperatorsReader::new(wasmparser::BinaryReader::new(bytes, 0)).read().ok()
    }

    /// The name of the function that an op calls.
    pub fn callee(&self, op: OpId) -> Option<&'a str> {
        match self.code.kind(op) {
            OpKind::Call(Some(function)) => self.module.name(function),
            _ => None,
        }
    }

    pub fn calls(&self, name: &str) -> bool {
        self.code.ops.keys().any(|op| self.callee(op) == Some(name))
    }
}

/// Gives each op the position of the last row before it.
fn positions(module: &Module, debug: &DebugInfo, body: &Body, code: &Code) -> PrimaryMap<OpId, Provenance> {
    const LOOP_OPCODE: u8 = 0x03;
    let mut rows = debug.rows_in(body.code.range()).iter().peekable();
    let mut origins = PrimaryMap::with_capacity(code.ops.len());
    let mut position = None;
    // LLVM gives `end` the position of the code before it, and the code after it would inherit that.
    let mut is_carried_over = false;
    for (id, op) in &code.ops {
        while let Some(row) = rows.next_if(|row| row.offset <= op.offset) {
            position = row.position;
            is_carried_over = false;
        }
        // A branch always has a position of its own, even if it repeats the last one.
        let is_own = op.kind != OpKind::Marker && (!is_carried_over || op.kind.is_branch_or_table());
        origins.push(Provenance { position: if is_own { position } else { None }, frame: FrameId::FIRST });
        let ends_block = op.kind == OpKind::Marker && code.terminator(op.block) == id;
        if ends_block && module.bytes[op.offset as usize] != LOOP_OPCODE {
            is_carried_over = true;
        }
    }
    origins
}
