//! From binaries to instrumented binaries and their manifest.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::model::{
    Binary, DebugSource, FORMAT_VERSION, Fit, Inventory, Manifest, Probes, SourceLink, Subject, sha256_hex,
};
use witness_io::parallel::in_order;
use witness_outline::Point;
use witness_outline::index::PrimaryMap;

use crate::analysis::{FunctionAnalysis, LeftOutCode};
use crate::copies::{FunctionAt, Program, same_code};
use crate::core_module::CoreModule;
use crate::inventory::{Assembled, MutantPlans, assemble, out_of_scope};
use crate::probe::ProbePlan;
use crate::read::{CoreId, Module, Producer, adopt_debug_file};
use crate::shipped::{Traced, Tracer};
use crate::sources::{FACTS_FILE, FUNCTIONS, OUTLINES_FILE, Sources};
use crate::{DebugFile, Input, Instrumented, MAX_MODULE_BYTES, Mutated, Options, component};

/// JavaScript engines refuse a module with more exports.
const MAX_JAVASCRIPT_EXPORTS: u32 = 100_000;

type PerCore<T> = PrimaryMap<CoreId, T>;
type Analyses = PerCore<Vec<FunctionAnalysis>>;
type LeftOut = PerCore<Vec<LeftOutCode>>;

/// The inputs, with their core modules and their sources.
struct Project<'a> {
    inputs: &'a [Input<'a>],
    cores: PerCore<CoreModule<'a>>,
    sources: Sources<'a>,
    debug_file: Option<DebugSource>,
}

/// Instruments binaries that share their sources, such as a crate's test binaries, under one manifest.
pub fn instrument(inputs: &[Input], options: &Options) -> Result<Instrumented> {
    let project = Project::read(inputs, options)?;
    options.max_conditions.map_or(Ok(()), |most| refuse_too_many_conditions(project.written_conditions(), most))?;
    let undescribed = project.undescribed_inputs();
    let (mut analyses, left_out) = project.analyse(&undescribed)?;
    let disputed: Vec<Point> = project.cores.values().flat_map(|core| &core.debug.disputed).copied().collect();
    let Assembled { mut inventory, branches, mut probes, mutants } =
        assemble(&project.sources, &analyses, &project.copies(&analyses, &left_out), &disputed, options)?;
    project.account_for_the_rest(&mut inventory, &left_out);
    if let Some(source_verdict) = &options.premises.source_verdict {
        let mut tracer = Tracer::new(&project.sources);
        for (id, core) in &project.cores {
            let traced = tracer.add(&core.module, &core.debug, &mut probes[id]);
            add_probes(&mut analyses[id], traced.with_context(|| cannot(&inputs[core.input]))?);
        }
        inventory.source_to_object = Some(tracer.finish(source_verdict));
    }
    let idle_includes = project.idle_includes();
    let mut warnings = project.warnings(&undescribed, &inventory, &idle_includes);
    warnings.extend(advice(probes.as_values_slice(), inventory.has_obligations()));

    let rewritten = (0..inputs.len()).into_par_iter().map(|input| project.rewrite(input, &analyses, &probes));
    let (binaries, bytes): (Vec<Binary>, Vec<Vec<u8>>) = in_order(rewritten)?.into_iter().unzip();
    let mutated = project.with_mutants(&mutants, inventory.mutants().len() as u32)?;
    let producers = project.producers();
    let facts_file = project.sources.facts_file()?;
    let Sources { mut files, debug_paths, outlines_file, headers, .. } = project.sources;
    let mut texts: BTreeMap<String, Vec<u8>> =
        outlines_file.map(|text| (OUTLINES_FILE.to_owned(), text)).into_iter().collect();
    texts.extend(facts_file.map(|text| (FACTS_FILE.to_owned(), text)));
    texts.extend(files.values_mut().filter_map(|file| Some((file.name.clone(), file.written.take()?))));
    let instrumented = binaries.iter().map(|binary| binary.instrumented.clone());
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        witness_version: witness_core::VERSION.to_owned(),
        module: subject_of_all(&binaries),
        subjects: instrumented.chain(binaries.iter().map(|binary| binary.original.clone())).collect(),
        producers,
        branches,
        inventory,
        binaries,
        debug_paths,
    };
    Ok(Instrumented { manifest, binaries: bytes, mutated, sources: texts, headers, warnings, idle_includes })
}

pub fn refuse_too_many_conditions(count: usize, most: usize) -> Result<()> {
    ensure!(
        count <= most,
        "there are {count} conditions or more, and one archive holds at most {most}; measure the code in parts, each \
         with its own witness.toml and `include`"
    );
    Ok(())
}

fn cannot(input: &Input) -> String {
    format!("cannot instrument {}", input.name)
}

impl<'a> Project<'a> {
    fn read(inputs: &'a [Input<'a>], options: &'a Options) -> Result<Self> {
        let read: Vec<Result<Vec<Module>>> = inputs.par_iter().map(|input| modules_of(input.bytes)).collect();
        let (mut modules, mut debug_file) = (Vec::new(), None);
        for (index, (input, own)) in inputs.iter().zip(read).enumerate() {
            let mut own = own.with_context(|| cannot(input))?;
            if let Some(DebugFile { name, bytes }) = &options.debug {
                let fit = adopt_debug_file(&mut own, input.bytes, bytes, cores_of);
                let fit = fit.with_context(|| format!("the debug file {name} does not fit the module"))?;
                debug_file = Some(DebugSource { sha256: sha256_hex(bytes), fit });
            }
            modules.extend(own.into_iter().map(|module| (index, module)));
        }
        let named: Vec<(&str, &Module)> = modules.iter().map(|(input, module)| (inputs[*input].name, module)).collect();
        let (mut sources, debug) = Sources::read(options, &named)?;
        let mut cores: PerCore<CoreModule> = modules
            .into_iter()
            .zip(debug)
            .map(|((input, module), debug)| CoreModule { input, module, debug })
            .collect();

        let fit = debug_file.as_ref().map(|file| file.fit);
        if fit.is_some_and(|fit| fit != Fit::Twin) {
            cores.values_mut().for_each(CoreModule::name_functions);
        }
        // A checksum ties a source to the debug file, which is then only as sure as that file's own tie to the code.
        for file in sources.files.values_mut() {
            if fit == Some(Fit::Layout) && file.link == SourceLink::Checksum {
                file.link = SourceLink::Unverified;
            }
        }
        Ok(Self { inputs, cores, sources, debug_file })
    }

    /// The fewest that the inventory will have. The forms of a header may share theirs.
    fn written_conditions(&self) -> usize {
        let firsts = self.sources.outlines().filter(|&(file, _)| self.sources.forms_of(file).first() == Some(&file));
        firsts.flat_map(|(_, outline)| &outline.decisions).map(|decision| decision.conditions.len()).sum()
    }

    /// Those that have no debug information for the user's code, so that all of their code is measured.
    fn undescribed_inputs(&self) -> BTreeSet<usize> {
        let described: BTreeSet<usize> =
            self.cores.values().filter(|core| core.describes_own_code(&self.sources)).map(|core| core.input).collect();
        // A build that witness runs describes every program alike, and a test may link none of the project's code.
        if !self.sources.premises.units.is_empty() && !described.is_empty() {
            return BTreeSet::new();
        }
        (0..self.inputs.len()).filter(|input| !described.contains(input)).collect()
    }

    fn analyse(&self, undescribed: &BTreeSet<usize>) -> Result<(Analyses, LeftOut)> {
        let analyse = |core: &CoreModule| {
            let measures_unplaced = undescribed.contains(&core.input) || self.sources.scope.contains_unplaced();
            core.analyse(&self.sources, measures_unplaced).with_context(|| cannot(&self.inputs[core.input]))
        };
        let (mut analyses, mut left_out) = (PerCore::new(), PerCore::new());
        for analysed in in_order(self.cores.as_values_slice().par_iter().map(analyse))? {
            analyses.push(analysed.functions);
            left_out.push(analysed.left_out);
        }
        Ok((analyses, left_out))
    }

    /// A number for each function that shares its name with another, which two have in common if they are the same code.
    fn copies(&self, analyses: &Analyses, left_out: &LeftOut) -> HashMap<FunctionAt, u32> {
        let mut by_name: HashMap<&str, Vec<FunctionAt>> = HashMap::new();
        for (core, analyses) in analyses {
            for analysis in analyses.iter().filter(|analysis| !analysis.branches.is_empty()) {
                let name = analysis.declared.first().map_or(&analysis.name, |(_, name)| name);
                by_name.entry(name).or_default().push(FunctionAt { core, index: analysis.function_index });
            }
        }
        let wanted: Vec<FunctionAt> = by_name.into_values().filter(|namesakes| namesakes.len() > 1).flatten().collect();
        let programs: Vec<Program> = self.cores.iter().map(|(id, core)| core.as_program(&left_out[id])).collect();
        same_code(&programs, &wanted, &|point| self.sources.contains(point))
    }

    /// Says how much of the code is not measured, and why.
    fn account_for_the_rest(&self, inventory: &mut Inventory, left_out: &LeftOut) {
        inventory.account.out_of_scope = out_of_scope(&self.sources, left_out.values().flatten());
        inventory.account.debug = self.debug_file.clone();
        inventory.scope.functions_out_of_scope =
            left_out.values().flatten().filter(|code| code.function.is_some()).count() as u32;
        for core in self.cores.values() {
            for body in &core.module.bodies {
                inventory.account.code_bytes += body.code.range().len() as u64;
                inventory.scope.functions_without_debug_info +=
                    u32::from(core.debug.unit_of(body.code.range()).is_none());
            }
        }
    }

    fn idle_includes(&self) -> Vec<String> {
        let mut names: Vec<String> = self.sources.files.values().map(|file| file.name.clone()).collect();
        if self.sources.scope.names_functions() {
            names.extend(
                self.cores.values().flat_map(CoreModule::unplaced_functions).map(|name| format!("{FUNCTIONS}{name}")),
            );
        }
        self.sources.scope.idle_globs(names.iter().map(String::as_str)).into_iter().map(str::to_owned).collect()
    }

    fn warnings(&self, undescribed: &BTreeSet<usize>, inventory: &Inventory, idle_includes: &[String]) -> Vec<String> {
        let mut warnings = self.sources.warnings.clone();
        for &input in undescribed.iter().filter(|_| !self.sources.scope.names_functions()) {
            // A component's first module is its own, and the rest are adapters.
            let Some(CoreModule { module, .. }) = self.cores.values().find(|core| core.input == input) else {
                continue;
            };
            let (name, advice) = (self.inputs[input].name, Producer::of(module).advice(module));
            warnings.push(format!(
                "{name} has no debug information for your code, so all of it is measured at object level; {advice}"
            ));
        }
        let is_listed = |name: &String| inventory.files.binary_search_by_key(&name, |file| &file.path).is_ok();
        let listed = self.sources.files.values().filter(|file| is_listed(&file.name));
        warnings.extend(listed.flat_map(|file| file.warnings()).collect::<BTreeSet<String>>());
        for glob in idle_includes {
            let wanted = if glob.starts_with(FUNCTIONS) { "function without positions" } else { "source file" };
            warnings.push(format!("`{glob}` is included, but matches no {wanted}"));
        }
        warnings
    }

    fn rewrite(&self, index: usize, analyses: &Analyses, probes: &PerCore<Probes>) -> Result<(Binary, Vec<u8>)> {
        let input = &self.inputs[index];
        let own = self.cores_in(index);
        let modules: Result<Vec<Vec<u8>>> =
            own.iter().map(|&core| self.cores[core].rewrite(&analyses[core], &probes[core])).collect();
        let bytes = modules.and_then(|modules| enclose(input.bytes, modules)).with_context(|| cannot(input))?;
        let binary = Binary {
            original: Subject::of(input.name, input.bytes),
            instrumented: Subject::of(input.instrumented_name, &bytes),
            cores: own.iter().map(|&core| probes[core].clone()).collect(),
        };
        Ok((binary, bytes))
    }

    fn cores_in(&self, input: usize) -> Vec<CoreId> {
        self.cores.keys().filter(|&core| self.cores[core].input == input).collect()
    }

    /// For each input, a copy that holds its mutants, if it has any.
    fn with_mutants(&self, plans: &MutantPlans, count: u32) -> Result<Vec<Option<Mutated>>> {
        let mut by_core: HashMap<CoreId, Vec<(u32, &ProbePlan)>> = HashMap::new();
        for (function, plan) in plans {
            by_core.entry(function.core).or_default().push((function.index, plan));
        }
        let mutated = |(index, input): (usize, &Input)| -> Result<Option<Mutated>> {
            let own = self.cores_in(index);
            if !own.iter().any(|core| by_core.contains_key(core)) {
                return Ok(None);
            }
            let rewrite =
                |core: &CoreId| self.cores[*core].with_mutants(by_core.get(core).map_or(&[], Vec::as_slice), count);
            let (modules, cores) =
                own.iter().map(rewrite).collect::<Result<(Vec<_>, Vec<_>)>>().with_context(|| cannot(input))?;
            Ok(Some(Mutated { bytes: enclose(input.bytes, modules)?, cores }))
        };
        in_order(self.inputs.par_iter().enumerate().map(mutated))
    }

    fn producers(&self) -> Vec<String> {
        let mut names: BTreeSet<&String> = BTreeSet::new();
        for core in self.cores.values() {
            names.extend(&core.module.producers);
            names.extend(core.debug.units.values().map(|unit| &unit.producer));
        }
        names.into_iter().filter(|name| !name.is_empty()).cloned().collect()
    }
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

fn subject_of_all(binaries: &[Binary]) -> Subject {
    if let [only] = binaries {
        return only.instrumented.clone();
    }
    let digests: String = binaries.iter().map(|binary| binary.instrumented.sha256.as_str()).collect();
    Subject { name: format!("{} binaries", binaries.len()), sha256: sha256_hex(digests) }
}
