//! One compiled function, with all that is known of where its instructions come from.

use anyhow::Result;

use super::{Body, Code, DebugInfo, Flow, Frame, Habits, Kind, Module, Routine, habits};
use witness_outline::Point;

pub struct Compiled<'a> {
    pub module: &'a Module<'a>,
    pub debug: &'a DebugInfo,
    pub index: u32,
    pub code: Code,
    pub flow: Flow,
    unsuspended: Option<Flow>,
    pub frames: &'a [Frame],
    /// For each op.
    pub origins: Vec<Origin>,
    pub habits: &'static Habits,
    pub is_unoptimised: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Origin {
    /// Absent where the line table gives none, or only carries one over from another block.
    pub position: Option<Point>,
    /// The innermost frame.
    pub frame: usize,
}

impl<'a> Compiled<'a> {
    pub fn read(module: &'a Module, debug: &'a DebugInfo, body: &Body) -> Result<Self> {
        let code = Code::decode(body)?;
        let mut rows = debug.rows_in(body.code.range()).iter().peekable();
        let mut origins = Vec::with_capacity(code.ops.len());
        let (mut position, mut is_carried_over) = (None, false);
        for (index, op) in code.ops.iter().enumerate() {
            while let Some(row) = rows.next_if(|row| row.offset <= op.offset) {
                (position, is_carried_over) = (row.position, false);
            }
            // A branch always has a position of its own, even if it repeats the last one.
            let is_own = !is_carried_over || op.kind.is_branch() || op.kind == Kind::Table;
            origins.push(Origin { position: position.filter(|_| is_own && op.kind != Kind::Marker), frame: 0 });
            // LLVM gives `end` the position of the code before it, and later code would inherit that.
            if op.kind == Kind::Marker && code.last(op.block) == index {
                is_carried_over |= !opens_loop(module, op.offset);
            }
        }
        let frames = debug.frames_in(body.code.range());
        let op_at = |offset: u32| code.ops.partition_point(|op| op.offset < offset);
        for (index, frame) in frames.iter().enumerate().skip(1) {
            for range in frame.ranges.iter().filter(|range| !range.is_empty()) {
                origins[op_at(range.start)..op_at(range.end)].iter_mut().for_each(|origin| origin.frame = index);
            }
        }
        let unit = debug.unit_of(body.code.range());
        let own_name =
            frames.first().and_then(|frame| debug.routines[frame.routine].name.split('<').next()?.rsplit("::").next());
        Ok(Self {
            module,
            debug,
            index: body.index(),
            flow: Flow::of(&code),
            unsuspended: own_name.filter(|name| name.starts_with("{async_")).map(|_| Flow::unsuspended(&code)),
            code,
            frames,
            origins,
            habits: if unit.is_some_and(|unit| debug.units[unit].is_rust) { &habits::RUSTC } else { &habits::CLANG },
            is_unoptimised: unit.is_some_and(|unit| debug.units[unit].is_unoptimised),
        })
    }

    /// The flow that the source shows, in which an `.await` is like any call.
    pub fn source_flow(&self) -> &Flow {
        self.unsuspended.as_ref().unwrap_or(&self.flow)
    }

    pub fn name(&self) -> String {
        let described = self.routine(0).map(|routine| routine.name.as_str()).filter(|name| !name.is_empty());
        self.module.name(self.index).or(described).map_or_else(|| format!("function {}", self.index), str::to_owned)
    }

    pub fn routine(&self, frame: usize) -> Option<&'a Routine> {
        self.frames.get(frame).map(|frame| &self.debug.routines[frame.routine])
    }

    /// The name of the instantiation that a frame is a copy of.
    pub fn instantiation(&self, frame: usize) -> String {
        self.routine(frame)
            .map(|routine| routine.name.clone())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| self.name())
    }

    pub fn position(&self, op: usize) -> Option<Point> {
        self.origins[op].position
    }

    /// Where an op comes from, then each call through which it was inlined.
    pub fn chain(&self, op: usize) -> impl Iterator<Item = Origin> {
        std::iter::successors(Some(self.origins[op]), |origin| {
            self.frames.get(origin.frame)?.caller.map(|(frame, position)| Origin { position, frame })
        })
    }

    /// The instruction itself, for what [`Kind`] leaves out.
    pub fn operator(&self, op: usize) -> Option<wasmparser::Operator<'a>> {
        let bytes = &self.module.bytes[self.code.ops[op].offset as usize..];
        wasmparser::OperatorsReader::new(wasmparser::BinaryReader::new(bytes, 0)).read().ok()
    }

    /// The name of the function that an op calls.
    pub fn callee(&self, op: usize) -> Option<&'a str> {
        if let Kind::Call(Some(function)) = self.code.kind(op) { self.module.name(function) } else { None }
    }
}

fn opens_loop(module: &Module, offset: u32) -> bool {
    const LOOP: u8 = 0x03;
    module.bytes[offset as usize] == LOOP
}
