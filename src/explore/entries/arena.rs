//! Room for the arguments of functions that a module does not export, and the copy of the module that exports them.

use anyhow::{Context, Result};
use walrus::ir::Value as Constant;
use walrus::{ConstExpr, ExportItem, GlobalKind, Module};
use witness_core::model::EXPORT_PREFIX;
use witness_run::Guest;
use witness_wasm::demangle;

use crate::explore::code::parse;

/// This much of the top of the stack is set aside: little for C, whose stack is small.
pub const C_BYTES: u32 = 8 << 10;
pub const RUST_BYTES: u32 = 64 << 10;
const STACK_POINTER: &str = "__stack_pointer";
/// A command runs these from `_start`, which is not called.
pub const CONSTRUCTORS: &str = "__wasm_call_ctors";

/// Why a list of calls did not run to its end.
pub enum Halt {
    /// Its arguments cannot be had: they do not fit, or a constructor gave `None` or an error.
    Refused,
    /// It trapped, exited or ran too long.
    Stopped(wasmtime::Error),
}

pub struct Arena<'a, 'g> {
    guest: &'a mut Guest<'g>,
    free: std::ops::Range<u32>,
}

impl<'a, 'g> Arena<'a, 'g> {
    pub fn new(guest: &'a mut Guest<'g>, free: std::ops::Range<u32>) -> Self {
        Self { guest, free }
    }

    pub fn reserve(&mut self, bytes: usize, align: u32) -> Result<u32, Halt> {
        let start = self.free.start.checked_next_multiple_of(align.max(1)).ok_or(Halt::Refused)?;
        let end = u32::try_from(bytes).ok().and_then(|bytes| start.checked_add(bytes));
        self.free.start = end.filter(|&end| end <= self.free.end).ok_or(Halt::Refused)?;
        Ok(start)
    }

    /// Gives their address.
    pub fn place(&mut self, bytes: &[u8]) -> Result<u32, Halt> {
        let address = self.reserve(bytes.len(), 4)?;
        self.write(address, bytes).map(|()| address)
    }

    /// All of the module's.
    pub fn memory(&mut self) -> &mut [u8] {
        self.guest.memory()
    }

    pub fn read(&mut self, address: u32, bytes: usize) -> Result<&mut [u8], Halt> {
        self.memory().get_mut(address as usize..).and_then(|rest| rest.get_mut(..bytes)).ok_or(Halt::Refused)
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Halt> {
        self.read(address, bytes.len()).map(|room| room.copy_from_slice(bytes))
    }

    pub fn call(&mut self, export: &str, arguments: &str) -> Result<String, Halt> {
        self.guest.call(export, arguments).map_err(Halt::Stopped)
    }
}

/// Where the stack starts, unless it has too little room.
fn stack_top(module: &mut Module) -> Option<&mut i32> {
    let id = module.globals.iter().find(|global| global.name.as_deref() == Some(STACK_POINTER))?.id();
    match &mut module.globals.get_mut(id).kind {
        GlobalKind::Local(ConstExpr::Value(Constant::I32(top))) if *top >= 4 * C_BYTES as i32 => Some(top),
        _ => None,
    }
}

pub fn has_room(module: &mut Module) -> bool {
    stack_top(module).is_some()
}

/// The name under which a function is exported. rustc puts its own symbols in a namespace that changes with its release.
pub fn export_name(symbol: &str) -> String {
    let name = demangle(symbol);
    name.strip_prefix("__rustc::").map_or(name.clone(), str::to_owned)
}

/// A copy of an instrumented module that exports `symbols` in place of its functions, and the arena's addresses.
pub fn expose(instrumented: &[u8], symbols: &[&str], bytes: u32) -> Result<(Vec<u8>, std::ops::Range<u32>)> {
    let mut module = parse(instrumented)?;
    let top = stack_top(&mut module).context("it has no stack pointer")?;
    let end = top.cast_unsigned();
    let start = end - bytes.min((end / 4) & !15);
    *top = start.cast_signed();
    let functions = module.exports.iter().filter(|export| matches!(export.item, ExportItem::Function(_)));
    let own = functions.filter(|export| !export.name.starts_with(EXPORT_PREFIX));
    own.map(|export| export.id()).collect::<Vec<_>>().into_iter().for_each(|id| module.exports.delete(id));
    let mut wanted: std::collections::HashSet<&str> = symbols.iter().copied().collect();
    for function in module.funcs.iter() {
        if let Some(name) = function.name.as_deref().map(export_name).filter(|name| wanted.remove(name.as_str())) {
            module.exports.add(&name, function.id());
        }
    }
    // Most of a test program is its framework, which would take long to compile.
    walrus::passes::gc::run(&mut module);
    Ok((module.emit_wasm(), start..end))
}
