//! Gives a component a tap for each instance of a measured core module, however deep it lies.
//!
//! A tap is two exports, a view and a reset, and a switch too if there are mutants. Each component gets its own taps and passes on those of the
//! components that it instantiates. All of it is appended, so no index changes.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection, ComponentExportKind,
    ComponentExportSection, ComponentSectionId, ComponentTypeSection, ComponentValType, ExportKind,
    NestedComponentSection, PrimitiveValType, RawSection,
};
use wasmparser::types::TypesRef;
use wasmparser::{
    ComponentAlias, ComponentExternalKind as Kind, ComponentInstance, ComponentOuterAliasKind as OuterKind,
    ComponentTypeRef, Instance, Parser, Payload, ValidPayload, Validator, WasmFeatures,
};
use witness_core::model::{Probes, SWITCH_EXPORT, TRACE_EXPORT};

use crate::cells::{self, Cells};

pub const PREFIX: &str = "witness-tap-";
const MAX_TAPS: usize = 1_000;
const UNTRACEABLE: &str = "it passes a core module or a component through an import or an instance, where witness \
                           cannot follow it; compose the parts in place, or use a harness";

pub fn view_name(tap: usize) -> String {
    format!("{PREFIX}view{tap}")
}

pub fn reset_name(tap: usize) -> String {
    format!("{PREFIX}reset{tap}")
}

pub fn switch_name(tap: usize) -> String {
    format!("{PREFIX}switch{tap}")
}

/// The core module that each tap reads.
type Taps = Rc<[usize]>;

/// A component that is being copied.
#[derive(Default)]
struct Level {
    copy: Component,
    /// By module index: its place among all core modules, if it is measured.
    modules: Vec<Option<usize>>,
    /// By component index.
    components: Vec<Taps>,
    /// Core instances to tap, and their modules.
    own: Vec<(u32, usize)>,
    /// Component instances whose taps to pass on.
    inner: Vec<(u32, Taps)>,
}

pub struct Tapped {
    pub bytes: Vec<u8>,
    /// The core module that each tap reads.
    pub taps: Vec<usize>,
    /// Each core module that is measured, by its place among all.
    pub cores: BTreeMap<usize, (Probes, Cells)>,
}

pub fn add(bytes: &[u8], cores: &[Probes]) -> Result<Tapped> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut level, mut enclosing) = (Level::default(), Vec::<Level>::new());
    let has_mutants = cores.iter().any(|probes| probes.has_mutants);
    let mut cores = cores.iter().enumerate();
    let (mut module, mut measured) = (None, BTreeMap::new());
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        let ended = match validator.payload(&payload)? {
            ValidPayload::End(types) => Some(types),
            _ => None,
        };
        match (payload, ended, module) {
            (_, None, Some(_)) => {}
            (_, Some(_), Some(original)) => {
                let (core, probes) = cores.next().context("the manifest lists too few core modules")?;
                let is_measured = probes.slots > 0 || !probes.branches.is_empty();
                let (copy, cells) = is_measured.then(|| cells::add(original, probes)).transpose()?.unzip();
                measured.extend(cells.map(|cells| (core, (probes.clone(), cells))));
                let data = copy.as_deref().unwrap_or(original);
                level.copy.section(&RawSection { id: ComponentSectionId::CoreModule.into(), data });
                level.modules.push(is_measured.then_some(core));
                module = None;
            }
            (Payload::ModuleSection { unchecked_range, .. }, ..) => {
                module = Some(bytes.get(unchecked_range).context("a core module is cut short")?);
            }
            (Payload::ComponentSection { .. }, ..) => enclosing.push(std::mem::take(&mut level)),
            (_, Some(types), None) => {
                let taps = level.append_taps(types.as_ref(), has_mutants)?;
                let Some(mut outer) = enclosing.pop() else {
                    return Ok(Tapped { bytes: level.copy.finish(), taps, cores: measured });
                };
                outer.copy.section(&NestedComponentSection(&level.copy));
                outer.components.push(taps.into());
                level = outer;
            }
            (payload, ..) => {
                if let Some((id, range)) = payload.as_section() {
                    level.copy.section(&RawSection { id, data: &bytes[range] });
                    level.follow(payload, &enclosing, validator.types(0).context("the component has ended")?)?;
                }
            }
        }
    }
    bail!("the component is cut short")
}

impl Level {
    /// Notes what a section defines and instantiates. It has been validated, so its indices are in range.
    fn follow(&mut self, section: Payload, enclosing: &[Level], types: TypesRef) -> Result<()> {
        match section {
            Payload::InstanceSection(section) => {
                for (index, instance) in (types.core_instance_count() - section.count()..).zip(section) {
                    if let Instance::Instantiate { module_index, .. } = instance? {
                        self.own.extend(self.modules[module_index as usize].map(|core| (index, core)));
                    }
                }
            }
            Payload::ComponentInstanceSection(section) => {
                for (index, instance) in (types.component_instance_count() - section.count()..).zip(section) {
                    if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                        self.inner.push((index, self.components[component_index as usize].clone()));
                    }
                }
            }
            Payload::ComponentImportSection(section) => {
                for import in section {
                    let is_code = matches!(import?.ty, ComponentTypeRef::Module(_) | ComponentTypeRef::Component(_));
                    ensure!(!is_code, UNTRACEABLE);
                }
            }
            Payload::ComponentAliasSection(section) => {
                for alias in section {
                    match alias? {
                        ComponentAlias::InstanceExport { kind: Kind::Module | Kind::Component, .. } => {
                            bail!(UNTRACEABLE)
                        }
                        ComponentAlias::Outer { kind, count, index } => {
                            self.repeat(kind, enclosing.get(enclosing.len() - count as usize), index);
                        }
                        _ => {}
                    }
                }
            }
            Payload::ComponentExportSection(section) => {
                for export in section {
                    let export = export?;
                    match export.kind {
                        Kind::Module => self.repeat(OuterKind::CoreModule, None, export.index),
                        Kind::Component => self.repeat(OuterKind::Component, None, export.index),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives a module or a component, of `source` or of this level, another index.
    fn repeat(&mut self, kind: OuterKind, source: Option<&Level>, index: u32) {
        match kind {
            OuterKind::CoreModule => self.modules.push(source.unwrap_or(self).modules[index as usize]),
            OuterKind::Component => self.components.push(source.unwrap_or(self).components[index as usize].clone()),
            OuterKind::CoreType | OuterKind::Type => {}
        }
    }

    fn append_taps(&mut self, counts: TypesRef, has_mutants: bool) -> Result<Vec<usize>> {
        let passed_on = self.inner.iter().flat_map(|(_, taps)| taps.iter().copied());
        let taps: Vec<usize> = passed_on.chain(self.own.iter().map(|&(_, core)| core)).take(MAX_TAPS + 1).collect();
        ensure!(taps.len() <= MAX_TAPS, "it makes more than {MAX_TAPS} instances of measured core modules");

        let list = counts.component_type_count();
        let (view_type, reset_type, switch_type) = (list + 1, list + 2, list + 3);
        let mut types = ComponentTypeSection::new();
        types.defined_type().list(PrimitiveValType::U8);
        for result in [Some(ComponentValType::Type(list)), None] {
            types.function().params::<_, ComponentValType>([]).result(result);
        }
        types.function().params([("mutant", PrimitiveValType::U32)]).result(None);

        // Either way, a tap adds its functions in this order.
        let width = if has_mutants { 3 } else { 2 };
        let names_of = |tap: usize| [view_name(tap), reset_name(tap), switch_name(tap)].into_iter().take(width);
        let (mut aliases, mut lifts) = (ComponentAliasSection::new(), CanonicalFunctionSection::new());
        for &(instance, ref taps) in &self.inner {
            for name in (0..taps.len()).flat_map(names_of) {
                aliases.alias(Alias::InstanceExport { instance, kind: ComponentExportKind::Func, name: &name });
            }
        }
        for (nth, &(instance, _)) in (0..).zip(&self.own) {
            aliases.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Memory, name: TRACE_EXPORT });
            for name in [cells::VIEW_EXPORT, cells::RESET_EXPORT, SWITCH_EXPORT].into_iter().take(width) {
                aliases.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Func, name });
            }
            let view = counts.function_count() + width as u32 * nth;
            lifts.lift(view, view_type, [CanonicalOption::Memory(counts.memory_count() + nth)]);
            lifts.lift(view + 1, reset_type, []);
            if has_mutants {
                lifts.lift(view + 2, switch_type, []);
            }
        }
        let mut exports = ComponentExportSection::new();
        let names = (0..taps.len()).flat_map(names_of);
        for (function, name) in (counts.component_function_count()..).zip(names) {
            exports.export(name.as_str(), ComponentExportKind::Func, function, None);
        }
        self.copy.section(&types).section(&aliases).section(&lifts).section(&exports);
        Ok(taps)
    }
}
