//! Builds and instruments one verdict.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use witness_core::build;
use witness_core::model::{Manifest, Premises};
use witness_verify::layout::binary_names;

use super::build::{self, Snapshot};
use super::cargo::{self, TestBinary};
use super::config::{Config, Source, Verdict};
use super::progress::Progress;
use crate::files;
use crate::internal::{mojo, wasm};

/// A verdict's code, with its probes.
pub struct Prepared<'a> {
    pub verdict: &'a Verdict,
    pub manifest: Manifest,
    pub originals: Vec<Vec<u8>>,
    pub instrumented: Vec<Vec<u8>>,
    pub sources: BTreeMap<String, Vec<u8>>,
    /// One for each original.
    pub binaries: Vec<TestBinary>,
    /// For Mojo, with the folder that holds it.
    pub tree: Option<(mojo::BuildTree, TempDir)>,
}

pub fn prepare<'a>(config: &Config, verdict: &'a Verdict, no_build: bool) -> Result<Prepared<'a>> {
    let command = verdict.build.as_deref().filter(|_| !no_build);
    let is_mojo = verdict.source() == Source::Mojo;
    let builds = command.is_some() || !is_mojo && verdict.module.is_none();
    let building = builds.then(|| Progress::stage(format!("building {}", verdict.name)));
    let before = (builds && !is_mojo).then(|| Snapshot::take(&config.root));
    if let Some(command) = command {
        build::run(command, &config.root)?;
    }
    let found = (!is_mojo).then(|| find_binaries(config, verdict)).transpose()?;
    drop(building);

    let _instrumenting = Progress::stage(format!("instrumenting {}", verdict.name));
    let (mut prepared, mut warnings) = match found {
        Some(found) => instrument_wasm(config, verdict, found)?,
        None => instrument_mojo(config, verdict)?,
    };
    if let Some(before) = before {
        let modules: Vec<PathBuf> = prepared.binaries.iter().map(|binary| binary.path.clone()).collect();
        warnings.extend(before.link(&mut prepared.manifest.inventory.files, &modules));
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

fn find_binaries(config: &Config, verdict: &Verdict) -> Result<cargo::Tests> {
    let Some(module) = &verdict.module else { return cargo::build_tests(&config.root, &verdict.cargo) };
    let path = config.root.join(module);
    let dependency_files = Some(path.with_extension("d")).into_iter().filter(|path| path.is_file()).collect();
    let binaries = vec![TestBinary { path, name: verdict.name.clone(), has_libtest: true }];
    Ok(cargo::Tests { binaries, dependency_files, ..cargo::Tests::default() })
}

/// Under the names that the evidence gives them, which do not depend on the machine.
pub fn instrument_binaries(originals: &[Vec<u8>], options: &wasm::Options) -> Result<wasm::Instrumented> {
    let names: Vec<(String, String)> = (0..originals.len()).map(binary_names).collect();
    let inputs = names.iter().zip(originals);
    let inputs = inputs.map(|((name, instrumented_name), bytes)| wasm::Input { name, instrumented_name, bytes });
    wasm::instrument(&inputs.collect::<Vec<_>>(), options)
}

fn instrument_wasm<'a>(
    config: &Config,
    verdict: &'a Verdict,
    found: cargo::Tests,
) -> Result<(Prepared<'a>, Vec<String>)> {
    let cargo::Tests { binaries, dependency_files, build_folder, test_code, other_packages } = found;
    let read = |binary: &TestBinary| files::read_at_most(&binary.path, wasm::MAX_MODULE_BYTES);
    let originals = binaries.iter().map(read).collect::<Result<Vec<_>>>()?;
    let remaps = verdict.remap.iter().map(|(from, to)| (from.clone(), config.root.join(to))).collect();
    let other_packages = if verdict.include.is_empty() && !verdict.all { other_packages } else { Vec::new() };
    let options = wasm::Options {
        include: verdict.include.clone(),
        exclude: [verdict.exclude.clone(), test_code, other_packages].concat(),
        all: verdict.all,
        single_memory: verdict.single_memory,
        no_counters: verdict.no_counters,
        premises: build!(Premises {
            generated: verdict.generated.clone(),
            boolean_expressions: verdict.boolean_expressions,
            exclusion_markers: verdict.exclusion_markers
        }),
        sources: wasm::Origin::Disk { root: config.root.clone(), remaps, dependency_files, build_folder },
    };
    let subject = verdict.module.as_ref().map_or("cargo's test binaries".to_owned(), |path| path.display().to_string());
    let wasm::Instrumented { manifest, binaries: instrumented, sources, warnings } =
        instrument_binaries(&originals, &options).with_context(|| format!("cannot instrument {subject}"))?;
    Ok((Prepared { verdict, manifest, originals, instrumented, sources, binaries, tree: None }, warnings))
}

fn instrument_mojo<'a>(config: &Config, verdict: &'a Verdict) -> Result<(Prepared<'a>, Vec<String>)> {
    let Verdict { name, sources, exclude, suites, .. } = verdict;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let project = mojo::Project { name, root: &config.root, sources, exclude, suites };
    let mojo::Instrumented { tree, sources, warnings } = mojo::instrument(&project, &folder.path().join("tree"))?;
    let (originals, instrumented, binaries) = Default::default();
    let manifest = tree.manifest().clone();
    Ok((
        Prepared { verdict, manifest, originals, instrumented, sources, binaries, tree: Some((tree, folder)) },
        warnings,
    ))
}
