//! From binaries to instrumented binaries and their manifest.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::model::{
    Binary, DebugSource, FORMAT_VERSION, Fit, Manifest, Probes, SourceLink, Subject, sha256_hex,
};

use super::analysis::{FunctionAnalysis, LeftOutCode, analyse, left_out};
use super::files::{FUNCTIONS, Sources};
use super::inventory::{Assembled, assemble, out_of_scope};
use super::probe::{Placed, ProbePlan, rewrite};
use super::read::{
    Body, Compiled, DebugInfo, FunctionId, Module, Producer, TEST_MAIN, adopt_debug_file, optimised_rust_files,
    same_code,
};
use super::shipped::{Traced, Tracer};
use super::{DebugFile, Input, Instrumented, MAX_MODULE_BYTES, Options, component};
use witness_io::parallel::in_order;

/// JavaScript engines refuse a module with more exports.
const MAX_JAVASCRIPT_EXPORTS: u32 = 100_000;

/// A core module of one of the inputs.
struct Core<'a> {
    input: usize,
    module: Module<'a>,
    debug: DebugInfo,
}

/// Instruments binaries that share their sources, such as a crate's test binaries, under one manifest.
pub fn instrument(inputs: &[Input], options: &Options) -> Result<Instrumented> {
    let cannot = |input: usize| format!("cannot instrument {}", inputs[input].name);
    let (mut modules, mut debug_file) = (Vec::new(), None);
    let read: Vec<_> = inputs.par_iter().map(|input| modules_of(input.bytes)).collect();
    for (index, (input, own)) in inputs.iter().zip(read).enumerate() {
        let mut own = own.with_context(|| cannot(index))?;
        if let Some(DebugFile { name, bytes }) = &options.debug {
            let fit = adopt_debug_file(&mut own, input.bytes, bytes, cores_of);
            let fit = fit.with_context(|| format!("the debug file {name} does not fit the module"))?;
            debug_file = Some(DebugSource { sha256: sha256_hex(bytes), fit });
        }
        modules.extend(own.into_iter().map(|module| (index, module)));
    }
    let (mut sources, debug) = Sources::read(
        options,
        &modules.iter().map(|(index, module)| (inputs[*index].name, module)).collect::<Vec<_>>(),
    )?;
    let mut cores: Vec<Core> =
        modules.into_iter().zip(debug).map(|((input, module), debug)| Core { input, module, debug }).collect();
    if debug_file.as_ref().is_some_and(|file| file.fit != Fit::Twin) {
        cores.iter_mut().for_each(Core::name_functions);
    }
    // A checksum ties a source to the debug file, which is then only as sure as that file's own tie to the code.
    if debug_file.as_ref().is_some_and(|file| file.fit == Fit::Layout) {
        let checked = sources.files.iter_mut().filter(|file| file.link == SourceLink::Checksum);
        checked.for_each(|file| file.link = SourceLink::Unverified);
    }
    let mut warnings = std::mem::take(&mut sources.warnings);

    let is_own = |file: u32| sources.is_own(sources.file(file));
    let is_described = |core: &&Core| core.debug.rows.iter().filter_map(|row| row.position).any(|at| is_own(at.file));
    let mut described: BTreeSet<usize> = cores.iter().filter(is_described).map(|core| core.input).collect();
    // A build that witness runs describes every program alike, and a test may link none of the project's code.
    if !options.premises.units.is_empty() && !described.is_empty() {
        described.extend(0..inputs.len());
    }
    // A component's first module is its own, and the rest are adapters.
    let firsts = cores.chunk_by(|a, b| a.input == b.input).map(|own| &own[0]);
    for Core { input, module, .. } in
        firsts.filter(|core| !described.contains(&core.input) && !sources.scope.names_functions())
    {
        let (name, advice) = (inputs[*input].name, Producer::of(module).advice(module));
        warnings.push(format!(
            "{name} has no debug information for your code, so all of it is measured at object level; {advice}"
        ));
    }
    let analyse_core = |core: &Core| {
        let measures_unplaced = !described.contains(&core.input) || sources.scope.contains_unplaced();
        core.analyse(&sources, measures_unplaced).with_context(|| cannot(core.input))
    };
    let (mut analyses, left_out): (Vec<_>, Vec<_>) = in_order(cores.par_iter().map(analyse_core))?.into_iter().unzip();
    let Assembled { mut inventory, branches, mut probes } =
        assemble(&sources, &analyses, &copies(&cores, &analyses), options)?;
    inventory.account.out_of_scope = out_of_scope(&sources, left_out.iter().flatten());
    inventory.account.debug = debug_file;
    let bodies = || cores.iter().flat_map(|core| core.module.bodies.iter().map(move |body| (core, body)));
    inventory.account.code_bytes = bodies().map(|(_, body)| body.code.range().len() as u64).sum();
    inventory.scope.functions_out_of_scope = (bodies().count() - analyses.iter().map(Vec::len).sum::<usize>()) as u32;
    inventory.scope.functions_without_debug_info =
        bodies().filter(|(core, body)| core.debug.unit_of(body.code.range()).is_none()).count() as u32;
    if let Some(source_verdict) = &options.premises.source_verdict {
        let mut tracer = Tracer::new(&sources);
        for ((core, analyses), probes) in cores.iter().zip(&mut analyses).zip(&mut probes) {
            add_probes(analyses, tracer.add(&core.module, &core.debug, probes).with_context(|| cannot(core.input))?);
        }
        inventory.source_to_object = Some(tracer.finish(source_verdict));
    }
    let is_listed = |name: &String| inventory.files.binary_search_by_key(&name, |file| &file.path).is_ok();
    warnings.extend(
        sources
            .files
            .iter()
            .filter(|file| is_listed(&file.name))
            .flat_map(|file| file.warnings())
            .collect::<BTreeSet<_>>(),
    );
    let unplaced = bodies().filter(|(core, body)| sources.scope.names_functions() && core.is_unplaced(body));
    let functions: Vec<String> =
        unplaced.map(|(core, body)| FUNCTIONS.to_owned() + &core.module.label(body.index())).collect();
    let names = sources.files.iter().map(|file| &file.name).chain(&functions);
    let idle_includes: Vec<String> =
        sources.scope.idle_globs(names.map(String::as_str)).iter().map(ToString::to_string).collect();
    warnings.extend(idle_includes.iter().map(|glob| {
        let wanted = if glob.starts_with(FUNCTIONS) { "function without positions" } else { "source file" };
        format!("`{glob}` is included, but matches no {wanted}")
    }));
    warnings.extend(advice(&probes, inventory.has_obligations()));

    let mut manifest = Manifest {
        format_version: FORMAT_VERSION,
        witness_version: witness_core::VERSION.to_owned(),
        producers: producers(&cores),
        branches,
        inventory,
        debug_paths: std::mem::take(&mut sources.debug_paths),
        ..Default::default()
    };
    let texts = sources.files.into_iter().filter_map(|file| Some((file.name, file.written?))).collect();

    let rewrite_input = |(index, input): (usize, &Input)| -> Result<_> {
        let own: Range<usize> =
            cores.partition_point(|core| core.input < index)..cores.partition_point(|core| core.input <= index);
        let rewritten =
            own.clone().map(|core| cores[core].rewrite(&analyses[core], &probes[core])).collect::<Result<Vec<_>>>();
        let bytes = rewritten.and_then(|modules| enclose(input.bytes, modules)).with_context(|| cannot(index))?;
        let binary = Binary {
            original: Subject::of(input.name, input.bytes),
            instrumented: Subject::of(input.instrumented_name, &bytes),
            cores: probes[own].to_vec(),
        };
        Ok((binary, bytes))
    };
    let binaries;
    (manifest.binaries, binaries) = in_order(inputs.par_iter().enumerate().map(rewrite_input))?.into_iter().unzip();
    name_subjects(&mut manifest);
    Ok(Instrumented { manifest, binaries, sources: texts, warnings, idle_includes })
}

/// A function that is out of scope gets an analysis that holds nothing else.
fn add_probes(analyses: &mut Vec<FunctionAnalysis>, mut traced: Traced) {
    for analysis in analyses.iter_mut() {
        analysis.plan.edits.extend(traced.remove(&analysis.function_index).unwrap_or_default());
    }
    analyses.extend(traced.into_iter().map(|(function_index, edits)| FunctionAnalysis {
        function_index,
        plan: ProbePlan { edits, ..ProbePlan::default() },
        ..FunctionAnalysis::default()
    }));
}

/// A number for each function that shares its name with another, which two have in common if they are the same code.
fn copies(cores: &[Core], analyses: &[Vec<FunctionAnalysis>]) -> HashMap<FunctionId, u32> {
    let mut by_name: HashMap<&str, Vec<FunctionId>> = HashMap::new();
    for (core, analyses) in analyses.iter().enumerate() {
        for analysis in analyses.iter().filter(|analysis| !analysis.branches.is_empty()) {
            let name = analysis.declared.first().map_or(&analysis.branches[0].function_name, |(_, name)| name);
            by_name.entry(name).or_default().push((core, analysis.function_index));
        }
    }
    let modules: Vec<&Module> = cores.iter().map(|core| &core.module).collect();
    same_code(&modules, by_name.into_values().filter(|namesakes| namesakes.len() > 1).flatten())
}

fn modules_of(bytes: &[u8]) -> Result<Vec<Module<'_>>> {
    ensure!(bytes.len() as u64 <= MAX_MODULE_BYTES, "it is larger than the limit of {MAX_MODULE_BYTES} bytes");
    ensure!(bytes.starts_with(b"\0asm"), "it is not a WebAssembly binary");
    cores_of(bytes)?.into_iter().map(Module::read).collect()
}

fn cores_of(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    if wasmparser::Parser::is_component(bytes) { component::core_modules(bytes) } else { Ok(vec![bytes]) }
}

fn enclose(original: &[u8], mut modules: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    if wasmparser::Parser::is_component(original) {
        component::replace_core_modules(original, &modules)
    } else {
        Ok(modules.remove(0))
    }
}

impl Core<'_> {
    /// A separate debug file may have no name section, and guards are known by the names that they call.
    fn name_functions(&mut self) {
        let described = |body: &Body| Some((body.index(), self.debug.frames_in(body.code.range()).first()?.routine));
        for (function, routine) in self.module.bodies.iter().filter_map(described).collect::<Vec<_>>() {
            self.module.suggest_name(function, &self.debug.routines[routine].name);
        }
    }

    fn is_unplaced(&self, body: &Body) -> bool {
        let rows = self.debug.rows_in(body.code.range());
        rows.iter().all(|row| row.position.is_none()) && self.debug.frames_in(body.code.range()).is_empty()
    }

    /// The analysis of each function that has code in scope, and what is left out of each function.
    fn analyse(&self, sources: &Sources, measures_unplaced: bool) -> Result<(Vec<FunctionAnalysis>, Vec<LeftOutCode>)> {
        let producer = Producer::of(&self.module);
        let optimised = optimised_rust_files(&self.module, &self.debug);
        let analyse_body = |body: &Body| -> Result<Option<FunctionAnalysis>> {
            let frames = self.debug.frames_in(body.code.range());
            let mut positions = self.debug.rows_in(body.code.range()).iter().filter_map(|row| row.position).peekable();
            let is_unplaced = self.is_unplaced(body);
            let measures_unplaced = match is_unplaced.then(|| self.module.label(body.index())) {
                Some(name) => {
                    let is_own = sources.scope.is_everything() || !producer.owns(&name);
                    sources.scope.takes_function(&name, measures_unplaced && is_own).is_ok()
                }
                None => measures_unplaced,
            };
            let calls = frames.iter().filter_map(|frame| frame.caller?.1);
            if !(is_unplaced && measures_unplaced || positions.clone().chain(calls).any(|at| sources.contains(at))) {
                body.validator().validate(&body.code)?;
                return Ok(None);
            }
            let mut function = Compiled::read(&self.module, &self.debug, body)?;
            // A generic function of an optimised package is optimised before any other package compiles it.
            function.is_unoptimised &=
                !positions.peek().is_some_and(|at| sources.file(at.file).is_optimised || optimised.contains(&at.file));
            let runs_tests = (0..function.code.ops.len()).any(|op| function.callee(op) == Some(TEST_MAIN));
            Ok((!runs_tests).then(|| analyse(&function, sources, measures_unplaced)))
        };
        let both = |body: &Body| -> Result<_> {
            let analysis = analyse_body(body)?;
            let left_out = left_out(&self.module, &self.debug, sources, producer, body, analysis.is_some())?;
            Ok((analysis, left_out))
        };
        let (analyses, left_out): (Vec<_>, Vec<_>) =
            in_order(self.module.bodies.par_iter().map(both))?.into_iter().unzip();
        Ok((analyses.into_iter().flatten().collect(), left_out))
    }

    fn rewrite(&self, analyses: &[FunctionAnalysis], probes: &Probes) -> Result<Vec<u8>> {
        let (mut first_slot, mut first_branch, mut plans) = (0, 0, Vec::new());
        for analysis in analyses {
            plans.push(Placed { function: analysis.function_index, plan: &analysis.plan, first_slot, first_branch });
            first_slot += analysis.plan.slots;
            first_branch += analysis.branches.len() as u32;
        }
        rewrite(&self.module, probes, &plans)
    }
}

fn advice(probes: &[Probes], has_obligations: bool) -> Vec<String> {
    let mut advice = Vec::new();
    if !has_obligations {
        advice.push("there is nothing to measure in scope; see --include and --all".to_owned());
    }
    let exports = |probes: &Probes| probes.words() + probes.counted().len() as u32;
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
