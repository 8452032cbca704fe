//! From binaries to instrumented binaries and their manifest.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::build;
use witness_core::model::{Binary, FORMAT_VERSION, Manifest, Probes, Subject, sha256_hex};

use super::inventory::{Assembled, assemble};
use super::probe::{Placed, rewrite};
use super::read::{Body, Compiled, DebugInfo, Module, unoptimised_units};
use super::{Input, Instrumented, MAX_MODULE_BYTES, Options, component};
use crate::internal::wasm::analysis::survey::{Survey, survey};
use crate::internal::wasm::files::{Scope, Sources, is_foreign};

/// JavaScript engines refuse a module with more exports.
const MAX_JAVASCRIPT_EXPORTS: u32 = 100_000;
const HOW_TO_BUILD: &str = "build with -g, or with `debug = true` in the Cargo profile, and do not strip it";

/// A core module of one of the inputs.
struct Core<'a> {
    input: usize,
    module: Module<'a>,
    debug: DebugInfo,
}

/// Instruments binaries that share their sources, such as a crate's test binaries, under one manifest.
pub fn instrument(inputs: &[Input], options: &Options) -> Result<Instrumented> {
    let cannot = |input: usize| format!("cannot instrument {}", inputs[input].name);
    let mut sources = Sources::new(Scope::new(options)?);
    let mut warnings = Vec::new();
    let mut cores = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for module in modules_of(input.bytes).with_context(|| cannot(index))? {
            let debug = DebugInfo::read(&module, &mut |path| sources.intern(path)).unwrap_or_else(|error| {
                warnings.push(format!("the debug information of {} is broken: {error}", input.name));
                DebugInfo::default()
            });
            cores.push(Core { input: index, module, debug });
        }
    }
    sources.load(&options.sources, cores.iter().flat_map(|core| &core.debug.rows).filter_map(|row| row.position))?;

    // A toolchain's libraries bring their own debug information, which says nothing of the user's code.
    let is_own = |file: u32| sources.file(file).in_scope && !options.all || !is_foreign(&sources.file(file).name);
    let is_described = |core: &&Core| core.debug.rows.iter().filter_map(|row| row.position).any(|at| is_own(at.file));
    let described: BTreeSet<usize> = cores.iter().filter(is_described).map(|core| core.input).collect();
    for (_, input) in inputs.iter().enumerate().filter(|(index, _)| !described.contains(index)) {
        warnings.push(format!(
            "{} has no debug information for your code, so all of it is measured at object level; {HOW_TO_BUILD}",
            input.name
        ));
    }
    let survey_core = |core: &Core| {
        let measures_unplaced = !described.contains(&core.input) || sources.scope.contains_unplaced();
        core.survey(&sources, measures_unplaced).with_context(|| cannot(core.input))
    };
    let surveys: Vec<Vec<Survey>> = cores.iter().map(survey_core).collect::<Result<_>>()?;
    let Assembled { mut inventory, branches, probes, files } = assemble(&sources, &surveys, options)?;
    let bodies = || cores.iter().flat_map(|core| core.module.bodies.iter().map(move |body| (core, body)));
    inventory.scope.functions_out_of_scope = (bodies().count() - surveys.iter().map(Vec::len).sum::<usize>()) as u32;
    inventory.scope.functions_without_debug_info =
        bodies().filter(|(core, body)| core.debug.unit_of(body.code.range()).is_none()).count() as u32;
    warnings.extend(files.iter().flat_map(|&file| sources.file(file).warnings()));
    let idle = sources.scope.idle_globs(sources.files.iter().map(|file| file.name.as_str()));
    warnings.extend(idle.iter().map(|glob| format!("`{glob}` is included, but matches no source file")));
    warnings.extend(advice(&probes, inventory.has_obligations()));

    let mut manifest = build!(Manifest {
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        producers: producers(&cores),
        branches,
        inventory,
        debug_paths: std::mem::take(&mut sources.debug_paths)
    });
    let texts = files.iter().map(|&file| std::mem::take(&mut sources.files[file as usize]));
    let texts = texts.filter_map(|file| Some((file.name, file.text?))).collect();
    drop(sources);

    let mut binaries = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let own: Range<usize> =
            cores.partition_point(|core| core.input < index)..cores.partition_point(|core| core.input <= index);
        let rewritten =
            own.clone().map(|core| cores[core].rewrite(&surveys[core], &probes[core])).collect::<Result<Vec<_>>>();
        let bytes = rewritten.and_then(|modules| enclose(input.bytes, modules)).with_context(|| cannot(index))?;
        manifest.binaries.push(build!(Binary {
            original: Subject::of(input.name, input.bytes),
            instrumented: Subject::of(input.instrumented_name, &bytes),
            cores: probes[own].to_vec(),
        }));
        binaries.push(bytes);
    }
    name_subjects(&mut manifest);
    Ok(Instrumented { manifest, binaries, sources: texts, warnings })
}

fn modules_of(bytes: &[u8]) -> Result<Vec<Module<'_>>> {
    ensure!(bytes.len() as u64 <= MAX_MODULE_BYTES, "it is larger than the limit of {MAX_MODULE_BYTES} bytes");
    ensure!(bytes.starts_with(b"\0asm"), "it is not a WebAssembly binary");
    let cores = if wasmparser::Parser::is_component(bytes) { component::core_modules(bytes)? } else { vec![bytes] };
    cores.into_iter().map(Module::read).collect()
}

fn enclose(original: &[u8], mut modules: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    if wasmparser::Parser::is_component(original) {
        component::replace_core_modules(original, &modules)
    } else {
        Ok(modules.remove(0))
    }
}

impl Core<'_> {
    /// Only of the functions that have code in scope.
    fn survey(&self, sources: &Sources, measures_unplaced: bool) -> Result<Vec<Survey>> {
        let unoptimised = unoptimised_units(&self.module, &self.debug);
        let survey_body = |body: &Body| -> Result<Option<Survey>> {
            let frames = self.debug.frames_in(body.code.range());
            let mut positions = self.debug.rows_in(body.code.range()).iter().filter_map(|row| row.position).peekable();
            let is_unplaced = positions.peek().is_none() && frames.is_empty();
            let calls = frames.iter().filter_map(|frame| frame.caller?.1);
            if !(is_unplaced && measures_unplaced || positions.chain(calls).any(|at| sources.contains(at))) {
                body.validator().validate(&body.code)?;
                return Ok(None);
            }
            let function = Compiled::read(&self.module, &self.debug, &unoptimised, body)?;
            Ok(Some(survey(&function, sources, measures_unplaced)))
        };
        let surveys: Vec<Result<Option<Survey>>> = self.module.bodies.par_iter().map(survey_body).collect();
        surveys.into_iter().filter_map(Result::transpose).collect()
    }

    fn rewrite(&self, surveys: &[Survey], probes: &Probes) -> Result<Vec<u8>> {
        if probes.slots == 0 && probes.branches.is_empty() {
            return Ok(self.module.bytes.to_vec());
        }
        let (mut first_slot, mut first_branch, mut plans) = (0, 0, Vec::new());
        for survey in surveys {
            plans.push(Placed { function: survey.function_index, plan: &survey.plan, first_slot, first_branch });
            first_slot += survey.plan.slots;
            first_branch += survey.branches.len() as u32;
        }
        rewrite(&self.module, probes, &plans)
    }
}

fn advice(probes: &[Probes], has_obligations: bool) -> Vec<String> {
    let mut advice = Vec::new();
    if !has_obligations {
        advice.push("there is nothing to measure in scope; see --include and --all".to_owned());
    }
    let exports = |probes: &Probes| probes.words() + if probes.counters { probes.branches.len() as u32 } else { 0 };
    if let Some(count) = probes.iter().map(exports).find(|&count| count > MAX_JAVASCRIPT_EXPORTS) {
        advice.push(format!(
            "the probes add {count} exports, and JavaScript engines allow {MAX_JAVASCRIPT_EXPORTS}; --no-counters leaves most of them out"
        ));
    }
    advice
}

fn producers(cores: &[Core]) -> Vec<String> {
    let of_core = |core: &'_ Core| {
        let units = core.debug.units.iter().map(|unit| unit.producer.clone());
        core.module.producers.iter().cloned().chain(units).collect::<Vec<_>>()
    };
    cores.iter().flat_map(of_core).filter(|name| !name.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn name_subjects(manifest: &mut Manifest) {
    let instrumented: Vec<Subject> = manifest.binaries.iter().map(|binary| binary.instrumented.clone()).collect();
    manifest.module = match &instrumented[..] {
        [only] => only.clone(),
        all => Subject {
            name: format!("{} binaries", all.len()),
            sha256: sha256_hex(all.iter().map(|subject| subject.sha256.as_str()).collect::<String>()),
        },
    };
    manifest.subjects =
        instrumented.into_iter().chain(manifest.binaries.iter().map(|binary| binary.original.clone())).collect();
}
