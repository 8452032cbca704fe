//! A core module on wasmtime.

pub mod gate;
pub mod names;
pub mod stages;
mod start;
mod unsupported;
mod values;

use anyhow::{Context, Result, anyhow};
use wasmtime::{Engine, Extern, ExternType, Func, FuncType, ImportType, Linker, Memory, Module, ModuleExport, Val};
use witness_core::model::{
    BRVAL_PREFIX, COUNTER_PREFIX, EXPORT_PREFIX, Probes, SWITCH_EXPORT, Storage, TRACE_EXPORT, TRACE_RESET_EXPORT,
};

use super::Environment;
use super::cache::Cache;
use super::cells::{self, Cells};
use super::host::{self, Budget, Host, Refusal, Store};
use super::program::{Instance, Lacks, Program, Reading, Stage, in_pages};
use super::spec::Exports;

const ENTRY: &str = "_start";
/// What a WASI reactor must run before anything else.
pub const INITIALIZE: &str = "_initialize";

pub struct ModuleProgram {
    module: Module,
    linker: Linker<Host>,
    exports: Exports,
    /// Those of `exports`, and then those of `stages`.
    functions: Vec<(ModuleExport, FuncType)>,
    stages: Vec<(Stage, usize)>,
    foreign_imports: Vec<String>,
    probes: Probes,
    /// The trace memory, and what lies in it.
    trace: Option<(ModuleExport, Cells)>,
    /// Without one, the probes are globals.
    counters: Vec<ModuleExport>,
    words: Vec<ModuleExport>,
}

impl ModuleProgram {
    pub fn new(engine: &Engine, cache: &Cache, bytes: &[u8], probes: &Probes) -> Result<Self> {
        let has_trace = probes.storage == Storage::Memory && probes.slots > 0;
        let (quicker, cells) = has_trace.then(|| cells::add(bytes, probes)).transpose()?.unzip();
        let bytes = quicker.as_deref().unwrap_or(bytes);
        // A module without probes is run for the place of a trap, so its code must not move.
        let watched = if *probes == Probes::default() { bytes.into() } else { unsupported::watched(bytes)? };
        let module = cache
            .module(engine, &start::deferred(&watched)?)
            .map_err(|error| anyhow!("wasmtime cannot compile it, so it needs a harness: {error:#}"))?;
        let export = |name: &str| module.get_export_index(name).with_context(|| format!("it does not export `{name}`"));
        let (mut exports, mut functions) = (Exports::default(), Vec::new());
        for item in module.exports().filter(|item| !item.name().starts_with(EXPORT_PREFIX)) {
            if let ExternType::Func(signature) = item.ty() {
                exports.push(item.name(), signature.params().len() > 0);
                functions.push((export(item.name())?, signature));
            }
        }
        let mut stages = Vec::new();
        for (stage, name, _) in stages::STAGES {
            if let Some(ExternType::Func(signature)) = module.get_export(name) {
                stages.push((stage, functions.len()));
                functions.push((export(name)?, signature));
            }
        }
        let mut linker = host::module_linker(engine)?;
        let in_globals = if has_trace { 0..0 } else { probes.counted() };
        gate::define(&mut linker, in_globals.clone())?;
        let mut store = host::new_store(engine, &Environment::default(), Budget::new(0, 0))?;
        let foreign = module.imports().filter(|import| linker.get_by_import(&mut store, import).is_none());
        Ok(Self {
            foreign_imports: foreign.map(|import| format!("{}::{}", import.module(), import.name())).collect(),
            trace: has_trace.then(|| export(TRACE_EXPORT)).transpose()?.zip(cells),
            counters: in_globals.map(|id| export(&format!("{COUNTER_PREFIX}{id}"))).collect::<Result<_>>()?,
            words: (0..probes.words()).map(|n| export(&format!("{BRVAL_PREFIX}{n}"))).collect::<Result<_>>()?,
            probes: probes.clone(),
            module,
            linker,
            exports,
            functions,
            stages,
        })
    }
}

impl Program for ModuleProgram {
    fn exports(&self) -> &Exports {
        &self.exports
    }

    fn entry(&self) -> Option<&str> {
        self.exports.index(ENTRY).map(|_| ENTRY)
    }

    fn stage(&self, wanted: Stage) -> Option<usize> {
        self.stages.iter().find(|(stage, _)| *stage == wanted).map(|&(_, export)| export)
    }

    fn foreign_imports(&self) -> &[String] {
        &self.foreign_imports
    }

    fn probe_bytes(&self) -> u64 {
        self.trace.as_ref().map_or(in_pages(self.probes.slots.into()), |(_, cells)| cells.bytes())
    }

    fn check_arguments(&self, export: usize, arguments: &str) -> Result<()> {
        values::parse(self.functions[export].1.params(), arguments).map(drop)
    }

    fn canonical_results(&self, export: usize, results: &str) -> Result<String> {
        Ok(values::write(&values::parse(self.functions[export].1.results(), results)?))
    }

    fn instantiate(&self, store: &mut Store) -> wasmtime::Result<Box<dyn Instance + '_>> {
        let imports = self.module.imports().map(|import| match self.linker.get_by_import(&mut *store, &import) {
            Some(provided) => Ok(provided),
            None => stub(store, &import),
        });
        let imports = imports.collect::<wasmtime::Result<Vec<_>>>()?;
        Ok(Box::new(Running { program: self, instance: wasmtime::Instance::new(store, &self.module, &imports)? }))
    }
}

/// Stands in for an import, with zeros.
fn stub(store: &mut Store, import: &ImportType) -> wasmtime::Result<Extern> {
    let ExternType::Func(signature) = import.ty() else { return import.ty().default_value(store) };
    let zeros: Option<Vec<Val>> = signature.results().map(|ty| ty.default_value()).collect();
    let zeros =
        zeros.ok_or_else(|| wasmtime::format_err!("a stubbed import has a result that witness cannot make up"))?;
    let refusal = Refusal::Stub(format!("{}::{}", import.module(), import.name()));
    let function = Func::new(store, signature, move |mut caller, _, results| {
        if !caller.data().refusals.contains(&refusal) {
            caller.data_mut().refusals.insert(refusal.clone());
        }
        results.copy_from_slice(&zeros);
        Ok(())
    });
    Ok(function.into())
}

struct Running<'p> {
    program: &'p ModuleProgram,
    instance: wasmtime::Instance,
}

impl Running<'_> {
    fn call_if_exported(&self, store: &mut Store, name: &str) -> wasmtime::Result<()> {
        let function = self.instance.get_func(&mut *store, name);
        function.map_or(Ok(()), |function| function.call(store, &[], &mut []))
    }

    fn export(&self, store: &mut Store, export: &ModuleExport) -> Option<Extern> {
        self.instance.get_module_export(store, export)
    }

    fn trace(&self, store: &mut Store) -> Option<(Memory, &Cells)> {
        let (export, cells) = self.program.trace.as_ref()?;
        Some((self.export(store, export)?.into_memory()?, cells))
    }

    fn global(&self, store: &mut Store, export: &ModuleExport) -> u64 {
        match self.export(store, export).and_then(Extern::into_global).map(|global| global.get(store)) {
            Some(Val::I64(value)) => value as u64,
            Some(Val::I32(value)) => u64::from(value as u32),
            _ => 0,
        }
    }
}

impl Instance for Running<'_> {
    fn memory<'s>(&self, store: &'s mut Store) -> Option<&'s mut [u8]> {
        Some(self.instance.get_memory(&mut *store, "memory")?.data_mut(store))
    }

    fn take_lacks(&self, store: &mut Store) -> Lacks {
        let mut take = |name: &str| {
            let Some(flag) = self.instance.get_global(&mut *store, name) else { return false };
            flag.get(&mut *store).i32() == Some(1) && flag.set(&mut *store, Val::I32(0)).is_ok()
        };
        Lacks { support: take(unsupported::UNSUPPORTED), variable: take(unsupported::NO_VARIABLE) }
    }

    fn turn_on(&self, store: &mut Store, mutant: u32) -> wasmtime::Result<()> {
        self.instance.get_typed_func::<u32, ()>(&mut *store, SWITCH_EXPORT)?.call(store, mutant)
    }

    fn initialize(&self, store: &mut Store) -> wasmtime::Result<()> {
        self.call_if_exported(store, start::EXPORT)?;
        self.call_if_exported(store, INITIALIZE)
    }

    fn call(&self, store: &mut Store, export: usize, arguments: &str) -> wasmtime::Result<String> {
        // It has run, and a reactor traps if it runs twice.
        if self.program.exports.index(INITIALIZE) == Some(export) {
            return Ok(String::new());
        }
        let (export, signature) = &self.program.functions[export];
        let function: Option<Func> = self.export(store, export).and_then(Extern::into_func);
        let function = function.ok_or_else(|| wasmtime::format_err!("the export is not a function"))?;
        let arguments = values::parse(signature.params(), arguments).map_err(wasmtime::Error::from_anyhow)?;
        let mut results = vec![Val::I32(0); signature.results().len()];
        function.call(store, &arguments, &mut results)?;
        Ok(values::write(&results))
    }

    fn reset(&self, store: &mut Store) -> wasmtime::Result<()> {
        let name = if self.program.trace.is_some() { cells::RESET_EXPORT } else { TRACE_RESET_EXPORT };
        self.instance.get_typed_func::<(), ()>(&mut *store, name)?.call(store, ())
    }

    fn read(&self, store: &mut Store) -> Vec<Reading> {
        if let Some((memory, cells)) = self.trace(store) {
            return vec![cells.read(0, &self.program.probes, memory.data(store))];
        }
        let ModuleProgram { probes, counters, words, .. } = self.program;
        let counts = counters.iter().map(|counter| self.global(store, counter)).collect();
        let words: Vec<u32> = words.iter().map(|word| self.global(store, word) as u32).collect();
        vec![Reading { core: 0, trace: probes.trace_from_words(&words), counts }]
    }
}
