//! Asks cargo for a workspace's test binaries, built for WASI.
//!
//! Each module imports only from those above it.

mod arguments;
mod attempt;
mod command;

mod bindgen;
mod dependencies;
mod doctests;
mod own_files;
mod wit_bindgen;

mod packages;

mod build;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand, Package};
pub use command::{WORKSPACE, install_target, locate};
pub use doctests::keep as keep_doctest;
use witness_core::model::{NotRun, sha256_hex};
use witness_io::files;
use witness_run::ScratchFolder;

use self::arguments::{BINDGEN_TARGET, DOCUMENTATION, MANIFEST, PLATFORM, PROFILE, TARGET_FOLDER, TARGETS, platform};
use self::build::Builder;
use self::command::{Cargo, missing_target};
use self::dependencies::Dependencies;
use self::packages::{Build, Built};
use super::Programs;
use crate::suite::config::Verdict;

pub fn programs(root: &Path, verdict: &Verdict) -> Result<Programs> {
    let scratch = ScratchFolder::new()?;
    let only_doctests = DOCUMENTATION.are_in(&verdict.cargo);
    let runs_doctests = only_doctests || verdict.doctests;
    let is_bindgen = platform(&verdict.cargo) == BINDGEN_TARGET;
    ensure!(!is_bindgen || !runs_doctests, "documentation tests need a WASI target");
    let workspace = read_workspace(root, MANIFEST.value(&verdict.cargo).as_deref().map(Path::new))?;

    let mut builds = Vec::new();
    for variant in verdict.variant_flags()? {
        ensure!(
            ![PLATFORM, PROFILE, DOCUMENTATION, MANIFEST].iter().any(|flags| flags.are_in(&variant)),
            "the variant `{}` chooses a platform, a profile, a manifest or --doc; put that in `cargo`, or in a verdict of its own",
            variant.join(" ")
        );
        let built = build(root, verdict, &variant, &workspace, &scratch.path().join(builds.len().to_string()));
        builds.push(match verdict.variants.is_empty() {
            true => built?,
            false => built.with_context(|| format!("the variant `{}`", variant.join(" ")))?,
        });
    }
    let artifacts = || builds.iter().flat_map(|built| &built.artifacts);
    let unbuilt: String = builds
        .iter()
        .flat_map(|built| &built.unbuilt)
        .map(|own| format!("\n  {}: {}", own.target.name, own.reason))
        .collect();
    let none = match only_doctests {
        true => "there are no documentation tests to run".to_owned(),
        false => format!("cargo built no test binary for Wasm{unbuilt}"),
    };
    // cargo builds the packages under test last, and `-p` can name one of another workspace.
    let last = artifacts().max_by_key(|artifact| artifact.profile.test).context(none.clone())?;
    let is_member = workspace.packages.iter().any(|package| package.id == last.package_id);
    let workspace = if is_member { workspace } else { read_workspace(root, Some(last.manifest_path.as_ref()))? };

    let mut found = Build { root, workspace: &workspace, builds: &builds }.programs(scratch.path(), runs_doctests)?;
    if is_bindgen {
        bindgen::adopt(&mut found, scratch.path())?;
    } else {
        let uses_it = |package: &&Package| package.dependencies.iter().any(|used| used.name == "wasm-bindgen-test");
        let is_tested =
            |package: &&Package| artifacts().any(|built| built.profile.test && built.package_id == package.id);
        found.not_run.extend(workspace.packages.iter().filter(is_tested).filter(uses_it).map(|package| {
            let name = format!("the #[wasm_bindgen_test] tests of {}", package.name);
            NotRun::new(name, format!("they need --target {BINDGEN_TARGET}"))
        }));
    }
    ensure!(!found.list.is_empty(), none);
    Ok(Programs { scratch: Some(scratch), ..found })
}

fn read_workspace(root: &Path, manifest: Option<&Path>) -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    if let Some(manifest) = manifest {
        command.manifest_path(manifest);
    }
    command.current_dir(root).no_deps().exec().context("cargo could not read the package")
}

/// One variant's tests.
fn build(root: &Path, verdict: &Verdict, variant: &[String], workspace: &Metadata, scratch: &Path) -> Result<Built> {
    let only_doctests = DOCUMENTATION.are_in(&verdict.cargo);
    let runs_doctests = only_doctests || verdict.doctests;
    let mut cargo = Cargo::new(root, workspace, [&verdict.cargo, variant].concat(), verdict);
    let dependencies = Dependencies::find(&cargo, workspace, runs_doctests);
    // Empty crates would make the user's own builds start again, and variants can write the same files.
    if dependencies.is_some() || !verdict.variants.is_empty() {
        let folder = own_target_folder(&cargo, workspace, variant)?;
        cargo.arguments = TARGET_FOLDER.split(&cargo.arguments).1;
        cargo.arguments.push(format!("--target-dir={}", folder.display()));
    }

    let mut builder = Builder::new(&cargo, workspace, dependencies.unwrap_or_default(), runs_doctests);
    let mut artifacts = if only_doctests { Vec::new() } else { builder.build()? };
    let is_plain = cargo.overrides_optimisation();
    let mut documented = doctests::Collected::default();
    if runs_doctests {
        std::fs::create_dir(scratch)?;
        let test = || {
            let mut test = cargo.test(&TARGETS.split(&cargo.arguments).1, &builder.emptied());
            test.arg("--message-format=json-render-diagnostics");
            test
        };
        documented = match doctests::collect(test, &platform(&cargo.arguments), is_plain, &verdict.filter, scratch) {
            Ok(documented) => documented,
            Err(error) => bail!(missing_target(root, &cargo.arguments).unwrap_or(error)),
        };
        artifacts.extend(builder.real(artifacts_in(&documented.messages)));
    }
    let variant = (verdict.variants.len() > 1).then(|| variant.join(" "));
    Ok(Built { variant, artifacts, documented, unbuilt: builder.unbuilt, is_plain })
}

fn own_target_folder(cargo: &Cargo, workspace: &Metadata, variant: &[String]) -> Result<PathBuf> {
    let given = TARGET_FOLDER.value(&cargo.arguments).map(|folder| cargo.root.join(folder));
    let usual = given.unwrap_or(workspace.target_directory.clone().into());
    // cargo marks the folder as a cache only if it creates it.
    if !usual.exists() {
        files::write(&usual.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
    }
    let suffix = if variant.is_empty() { String::new() } else { format!("-{:.8}", sha256_hex(variant.join("\0"))) };
    Ok(usual.join(format!("witness{suffix}")))
}

fn artifacts_in(messages: &str) -> Vec<Artifact> {
    let artifact = |message| if let Ok(Message::CompilerArtifact(artifact)) = message { Some(artifact) } else { None };
    Message::parse_stream(messages.as_bytes()).filter_map(artifact).collect()
}
