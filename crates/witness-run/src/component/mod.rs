//! A component on wasmtime.
//!
//! A component hides its core instances, and cannot be entered again after a trap. So the copy that is
//! compiled here gets *taps*: each lends the host a list that lies over one core instance's probes. The
//! host takes the lists before a test, and looks through them afterwards without calling anything.

mod stubs;
mod taps;
pub mod values;

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use wasmtime::Engine;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{ComponentExportIndex, InstancePre, Val, WasmList};
use witness_core::model::Probes;

use self::taps::Tapped;

use super::cache::Cache;
use super::cells::Cells;
use super::host::{self, Host, Store};
use super::program::{Instance, Program, Reading};
use super::spec::Exports;

pub struct ComponentProgram {
    linked: InstancePre<Host>,
    exports: Exports,
    functions: Vec<(ComponentExportIndex, ComponentFunc)>,
    foreign_imports: Vec<String>,
    /// Each core module that is measured, by its place among all.
    cores: BTreeMap<usize, (Probes, Cells)>,
    /// The core module that each tap reads.
    taps: Vec<usize>,
}

impl ComponentProgram {
    pub fn new(engine: &Engine, cache: &Cache, bytes: &[u8], cores: &[Probes]) -> Result<Self> {
        let Tapped { bytes: tapped, taps, cores } = taps::add(bytes, cores)?;
        let component =
            cache.component(engine, &tapped).map_err(|error| anyhow!("wasmtime cannot compile it: {error:#}"))?;
        let mut linker = host::component_linker(engine)?;
        let foreign_imports = stubs::define(&mut linker, &component)?;
        let mut program = Self {
            linked: linker.instantiate_pre(&component)?,
            exports: Exports::default(),
            functions: Vec::new(),
            foreign_imports,
            cores,
            taps,
        };
        for (name, export) in component.component_type().exports(engine) {
            program.list(name, export.ty, None)?;
        }
        Ok(program)
    }

    /// Lists an exported function, or those of an interface as `interface#function`.
    fn list(&mut self, name: &str, item: ComponentItem, within: Option<(&str, &ComponentExportIndex)>) -> Result<()> {
        let component = self.linked.component().clone();
        let path = within.map_or_else(|| name.to_owned(), |(interface, _)| format!("{interface}#{name}"));
        let index = || {
            let index = component.get_export_index(within.map(|(_, index)| index), name);
            index.with_context(|| format!("cannot find the export `{path}`"))
        };
        match item {
            ComponentItem::ComponentFunc(signature) if !name.starts_with(taps::PREFIX) => {
                self.exports.push(&path, signature.params().len() > 0);
                self.functions.push((index()?, signature));
            }
            ComponentItem::ComponentInstance(interface) => {
                for (name, export) in interface.exports(component.engine()) {
                    self.list(name, export.ty, Some((&path, &index()?)))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Program for ComponentProgram {
    fn exports(&self) -> &Exports {
        &self.exports
    }

    fn entry(&self) -> Option<&str> {
        self.exports.names().find(|name| name.starts_with("wasi:cli/run@0.2") && name.ends_with("#run"))
    }

    fn foreign_imports(&self) -> &[String] {
        &self.foreign_imports
    }

    fn probe_bytes(&self) -> u64 {
        self.taps.iter().map(|core| self.cores[core].1.bytes()).sum()
    }

    fn typed_signature(&self, export: usize) -> Option<&ComponentFunc> {
        Some(&self.functions[export].1)
    }

    fn check_arguments(&self, export: usize, arguments: &str) -> Result<()> {
        let signature = &self.functions[export].1;
        signature.results().try_for_each(|ty| values::check_writable(&ty))?;
        values::parse(signature.params().map(|(_, ty)| ty), arguments).map(drop)
    }

    fn canonical_results(&self, export: usize, results: &str) -> Result<String> {
        values::write(&values::parse(self.functions[export].1.results(), results)?)
    }

    fn instantiate(&self, store: &mut Store) -> wasmtime::Result<Box<dyn Instance + '_>> {
        let instance = self.linked.instantiate(&mut *store)?;
        let views = (0..self.taps.len()).map(|tap| {
            let view = instance.get_typed_func::<(), (WasmList<u8>,)>(&mut *store, taps::view_name(tap).as_str())?;
            Ok(view.call(&mut *store, ())?.0)
        });
        Ok(Box::new(Running { program: self, instance, views: views.collect::<wasmtime::Result<_>>()? }))
    }
}

struct Running<'p> {
    program: &'p ComponentProgram,
    instance: wasmtime::component::Instance,
    views: Vec<WasmList<u8>>,
}

impl Instance for Running<'_> {
    fn turn_on(&self, store: &mut Store, mutant: u32) -> wasmtime::Result<()> {
        (0..self.views.len()).try_for_each(|tap| {
            let switch = self.instance.get_typed_func::<(u32,), ()>(&mut *store, taps::switch_name(tap).as_str())?;
            switch.call(&mut *store, (mutant,))
        })
    }

    /// A component initialises itself as it is instantiated.
    fn initialize(&self, _: &mut Store) -> wasmtime::Result<()> {
        Ok(())
    }

    fn call(&self, store: &mut Store, export: usize, arguments: &str) -> wasmtime::Result<String> {
        let (export, signature) = &self.program.functions[export];
        let function = self.instance.get_func(&mut *store, export);
        let function = function.ok_or_else(|| wasmtime::format_err!("the export is not a function"))?;
        let arguments = values::parse(signature.params().map(|(_, ty)| ty), arguments);
        let mut results = vec![Val::Bool(false); signature.results().len()];
        function.call(store, &arguments.map_err(wasmtime::Error::from_anyhow)?, &mut results)?;
        values::write(&results).map_err(wasmtime::Error::from_anyhow)
    }

    fn reset(&self, store: &mut Store) -> wasmtime::Result<()> {
        (0..self.views.len()).try_for_each(|tap| {
            let reset = self.instance.get_typed_func::<(), ()>(&mut *store, taps::reset_name(tap).as_str())?;
            reset.call(&mut *store, ())
        })
    }

    fn read(&self, store: &mut Store) -> Vec<Reading> {
        let (store, ComponentProgram { cores, taps, .. }) = (&*store, self.program);
        let read = |(view, &core): (&WasmList<u8>, &usize)| {
            let (probes, cells) = &cores[&core];
            cells.read(core, probes, view.as_le_slice(store))
        };
        self.views.iter().zip(taps).map(read).collect()
    }
}
