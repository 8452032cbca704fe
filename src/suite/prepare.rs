//! Builds and instruments one verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use witness_core::model::{Condition, Hindrance, Justification, Manifest, NotRun, Premises, SourceLink};
use witness_io::parallel::in_order;
use witness_io::{depfile, log};
use witness_verify::layout::binary_names;

use super::build;
use super::config::{Config, Source, Verdict};
use super::freshness::{self, Snapshot};
use super::programs::{self, Program, Programs, Role, UnbuiltTests};
use super::progress::Progress;
use super::project::toolchain::{self, Toolchain};
use super::verifies::{self, Links};
use super::{golden, project, versions};
use crate::mojo;
use witness_io::files;
use witness_run::{Environment, Framework, ScratchFolder, TestSpec};

/// With its page, a condition takes about 7 KB of the 1 GiB that an archive may hold.
pub const MAX_CONDITIONS: usize = 150_000;

/// A verdict's code, with its probes.
pub struct Prepared<'a> {
    pub verdict: &'a Verdict,
    pub manifest: Manifest,
    pub originals: Vec<Vec<u8>>,
    pub instrumented: Vec<Vec<u8>>,
    pub mutated: Vec<Option<witness_wasm::Mutated>>,
    pub sources: BTreeMap<String, Vec<u8>>,
    /// What the measured C and C++ includes.
    pub headers: BTreeSet<String>,
    /// One for each original.
    pub programs: Vec<Program>,
    pub not_run: Vec<NotRun>,
    /// The tests that are in none of the programs.
    pub skipped: Vec<TestSpec>,
    pub unbuilt: Vec<UnbuiltTests>,
    /// See [`Programs::own_files`].
    pub own_files: BTreeMap<String, Environment>,
    /// The commands that built it.
    pub build: Vec<String>,
    /// What the compiler's dependency files list. That includes data, such as the file of an `include_bytes!`.
    pub compiler_inputs: Vec<PathBuf>,
    /// See [`witness_core::model::Setting::packages`].
    pub packages: BTreeMap<String, String>,
    /// For Mojo, with the folder that holds it.
    pub tree: Option<(mojo::BuildTree, ScratchFolder)>,
    pub debug: Option<witness_wasm::DebugFile>,
    /// The one that the verdict names, or that its project uses.
    pub framework: Option<Framework>,
    pub links: Links,
}

pub fn prepare<'a>(config: &Config, verdict: &'a Verdict, no_build: bool) -> Result<Prepared<'a>> {
    let command = verdict.build.as_deref().filter(|_| !no_build);
    let is_mojo = verdict.source() == Source::Mojo;
    let builds = command.is_some() || verdict.uses_cargo() || verdict.project.is_some() && !no_build;
    let building = builds.then(|| Progress::stage(format!("building {}", verdict.name)));
    let before = (builds && !is_mojo).then(|| Snapshot::take(&config.root));
    if let Some(command) = command {
        run_build(command, &config.root, verdict)?;
    }
    let mut found = match &verdict.project {
        Some(folder) => Some(project::programs(&config.root, folder, verdict, no_build)?),
        None => (!is_mojo).then(|| programs::find(&config.root, verdict)).transpose()?,
    };
    drop(building);

    let _instrumenting = Progress::stage(format!("instrumenting {}", verdict.name));
    let _scratch = found.as_mut().and_then(|found| found.scratch.take());
    let (mut prepared, mut warnings) = match found {
        Some(found) => instrument_wasm(config, verdict, found)?,
        None => instrument_mojo(config, verdict)?,
    };
    super::private::drop_own_folder(&mut prepared.manifest.inventory, &config.root);
    prepared.build.extend(command.map(str::to_owned));
    if verdict.uses_cargo() {
        for variant in verdict.variant_flags()? {
            prepared.build.push([&["cargo test".to_owned()][..], &verdict.cargo, &variant].concat().join(" "));
        }
    }
    prepared.build.extend(project::describe(&config.root, verdict).filter(|_| !no_build));
    prepared.compiler_inputs.extend(golden::files(
        &config.root,
        verdict,
        prepared.programs.iter().flat_map(Program::run_names),
    ));
    // Without requirements, such a comment is prose.
    if !config.requirements.is_empty() {
        prepared.links = read_links(&config.root, &prepared)?;
        for tests in &mut prepared.unbuilt {
            tests.verifies = tests.sources.iter().flat_map(|path| verifies::ids_in(path)).collect();
        }
    }
    if config.omit_sources && prepared.originals.iter().any(|module| witness_wasm::holds_sources(module)) {
        bail!(
            "`omit_sources` is set, but the `witness cc` of an earlier release put the sources into the module; build it again"
        );
    }
    let modules: Vec<PathBuf> = prepared.programs.iter().map(|program| program.path.clone()).collect();
    warnings.extend(freshness::check(&config.root, before.as_ref(), &mut prepared.manifest, &modules)?);
    // cargo keeps its programs up to date by itself.
    if prepared.programs.len() > 1 && !verdict.uses_cargo() {
        for (path, warning) in
            versions::check(&config.root, &prepared.manifest, &prepared.programs, &prepared.originals)?
        {
            let doubted =
                prepared.manifest.inventory.files.iter_mut().filter(|f| f.path == path && f.link == SourceLink::Build);
            doubted.for_each(|file| file.link = SourceLink::Unverified);
            warnings.push(warning);
        }
    }
    for warning in warnings {
        log!("warning: {}: {warning}", verdict.name);
    }
    ensure!(
        prepared.manifest.inventory.has_obligations(),
        "there is nothing to measure: no decision, switch or line is in scope"
    );
    Ok(prepared)
}

/// A command that names one of witness's toolchain variables gets that toolchain.
fn run_build(command: &str, root: &Path, verdict: &Verdict) -> Result<()> {
    if !Toolchain::is_named_in(command) {
        return build::run(command, root, verdict, &[], "");
    }
    let variables = Toolchain::write(root, &verdict.name)?.variables(root);
    build::run(command, root, verdict, &variables, &toolchain::edits(verdict))
}

fn read_links(root: &Path, prepared: &Prepared) -> Result<Links> {
    match (&prepared.tree, &prepared.debug) {
        (Some((tree, _)), _) => Ok(Links::of_files(root, tree.suites())),
        (_, Some(debug)) if debug.is_source_map() => Ok(Links::default()),
        (_, Some(debug)) => Links::read(root, &prepared.manifest, std::slice::from_ref(&debug.bytes)),
        _ => Links::read(root, &prepared.manifest, &prepared.originals),
    }
}

/// wasm-bindgen allows one memory, and JavaScript engines only so many exports.
pub fn run_under_node(programs: &[Program]) -> bool {
    programs.iter().any(|program| matches!(program.role, Role::Bindgen))
}

/// Under the names that the evidence gives them, which do not depend on the machine.
pub fn instrument_binaries(
    originals: &[Vec<u8>],
    options: &witness_wasm::Options,
) -> Result<witness_wasm::Instrumented> {
    let names: Vec<(String, String)> = (0..originals.len()).map(binary_names).collect();
    let inputs = names.iter().zip(originals);
    let inputs =
        inputs.map(|((name, instrumented_name), bytes)| witness_wasm::Input { name, instrumented_name, bytes });
    witness_wasm::instrument(&inputs.collect::<Vec<_>>(), options)
}

fn instrument_wasm<'a>(config: &Config, verdict: &'a Verdict, found: Programs) -> Result<(Prepared<'a>, Vec<String>)> {
    let Programs {
        list: programs,
        dependency_files,
        build_folder,
        mut test_code,
        not_under_test,
        generated,
        units,
        not_run,
        skipped,
        packages,
        unbuilt,
        own_files,
        ..
    } = found;
    let originals = in_order(programs.par_iter().map(|program| read_module(&program.path, verdict)))?;
    // Every Rust test binary reads this variable.
    let has_rust_tests = |module: &Vec<u8>| memchr::memmem::find(module, b"RUST_TEST_THREADS").is_some();
    ensure!(
        !(verdict.is_untested() && originals.iter().any(has_rust_tests)),
        "its `module` is a Rust test binary, and no test would run on it; add `libtest = true`"
    );
    let mut compiler_inputs = Vec::new();
    for file in &dependency_files {
        compiler_inputs.extend(depfile::prerequisites(file, build_folder.as_deref().unwrap_or(&config.root))?);
    }
    let mut remaps: Vec<_> = verdict.remap.iter().map(|(from, to)| (from.clone(), config.root.join(to))).collect();
    if let (true, Some(workspace)) = (verdict.uses_cargo(), &build_folder) {
        remaps.push((programs::WORKSPACE.to_owned(), workspace.clone()));
    }
    let mut exclude = verdict.exclude.clone();
    if verdict.project.is_some() || verdict.build.as_deref().is_some_and(Toolchain::is_named_in) {
        exclude.push(toolchain::headers(verdict));
        remaps.push((programs::WORKSPACE.to_owned(), config.root.clone()));
    }
    if verdict.project.is_some() && verdict.include.is_empty() && !verdict.all {
        test_code = project::test_code::globs(&config.root, &project::build_folder(verdict), &originals)?;
    }
    let is_used = |framework: &Framework| originals.iter().any(|program| framework.is_in(program));
    let framework = verdict.framework.or_else(|| verdict.frameworks().iter().copied().find(is_used));
    let not_under_test = if verdict.include.is_empty() && !verdict.all { not_under_test } else { Vec::new() };
    let options = witness_wasm::Options {
        include: verdict.include.clone(),
        exclude: [exclude, test_code, not_under_test].concat(),
        all: verdict.all,
        single_memory: verdict.single_memory || run_under_node(&programs),
        no_counters: verdict.no_counters || run_under_node(&programs),
        premises: Premises {
            generated: [verdict.generated.clone(), generated].concat(),
            boolean_expressions: verdict.boolean_expressions,
            exclusion_markers: verdict.exclusion_markers,
            source_verdict: verdict.source_verdict.clone(),
            units,
            justified_macros: verdict.justify.iter().filter_map(|own| Justification::from(own).macro_name).collect(),
            per_copy: config.gate_of(verdict).per_copy == Some(true),
            mutate: config.mutates(verdict),
            without_rustc: !verdict.asks_rustc(),
        },
        sources: witness_wasm::Origin::Disk { root: config.root.clone(), remaps, dependency_files, build_folder },
        debug: None,
        max_conditions: Some(MAX_CONDITIONS),
    };
    let options = match &verdict.debug {
        Some(path) => options.with_debug_file(&config.root.join(path))?,
        None => options,
    };
    let subject = verdict.module.as_ref().map_or("the test programs".to_owned(), |path| path.display().to_string());
    let witness_wasm::Instrumented {
        manifest,
        binaries: instrumented,
        mutated,
        sources,
        headers,
        warnings,
        idle_includes,
    } = instrument_binaries(&originals, &options).with_context(|| format!("cannot instrument {subject}"))?;
    // Of a module that names no file, everything is measured.
    if !manifest.debug_paths.is_empty() {
        refuse_idle_includes(config, verdict, &idle_includes)?;
    }
    Ok((
        Prepared {
            verdict,
            manifest,
            originals,
            instrumented,
            mutated,
            sources,
            programs,
            not_run,
            skipped,
            build: Vec::new(),
            compiler_inputs,
            packages,
            unbuilt,
            own_files,
            tree: None,
            headers,
            debug: options.debug,
            framework,
            links: Links::default(),
        },
        warnings,
    ))
}

fn read_module(path: &Path, verdict: &Verdict) -> Result<Vec<u8>> {
    let module = files::read_at_most(path, witness_wasm::MAX_MODULE_BYTES)?;
    if !verdict.trims_debug() {
        return Ok(module);
    }
    witness_wasm::trim(module).with_context(|| format!("cannot apply `trim_debug` to {}", path.display()))
}

/// A misspelt glob would leave the file that it means out of every figure.
fn refuse_idle_includes(config: &Config, verdict: &Verdict, idle: &[String]) -> Result<()> {
    // The optimiser may leave nothing of a file that the source verdict measures.
    let source = config.verdicts.iter().find(|other| verdict.source_verdict.as_ref() == Some(&other.name));
    for glob in idle {
        ensure!(
            verdict.is_narrowed || source.is_some_and(|source| source.include.contains(glob)),
            "`{glob}` of `include` matches nothing that the programs have debug information for; correct it, or remove it"
        );
    }
    Ok(())
}

fn instrument_mojo<'a>(config: &Config, verdict: &'a Verdict) -> Result<(Prepared<'a>, Vec<String>)> {
    let Verdict { name, sources, exclude, suites, .. } = verdict;
    let folder = ScratchFolder::new()?;
    let project = mojo::Project { name, root: &config.root, sources, exclude, suites };
    let mojo::Instrumented { tree, sources, warnings } = mojo::instrument(&project, &folder.path().join("tree"))?;
    let (originals, instrumented, mutated, programs, not_run, skipped) = Default::default();
    let mut manifest = tree.manifest().clone();
    if config.mutates(verdict) {
        manifest.inventory.premises.mutate = true;
        let conditions = manifest.inventory.decisions.iter_mut().flat_map(|decision| &mut decision.conditions);
        for condition in conditions.filter(|condition| !condition.configuration) {
            condition.mutants = Condition::mutants_that_cannot_run(Hindrance::Native);
        }
    }
    Ok((
        Prepared {
            verdict,
            manifest,
            originals,
            instrumented,
            mutated,
            sources,
            programs,
            not_run,
            skipped,
            build: Vec::new(),
            compiler_inputs: Vec::new(),
            packages: BTreeMap::new(),
            unbuilt: Vec::new(),
            own_files: BTreeMap::new(),
            tree: Some((tree, folder)),
            headers: BTreeSet::new(),
            debug: None,
            framework: None,
            links: Links::default(),
        },
        warnings,
    ))
}
