//! Asks cargo for a workspace's test binaries, built for WASI.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, Message, MetadataCommand, Package};
use witness_core::model::NotRun;

use super::packages::Build;
use super::{Programs, bindgen, doctests};
use crate::suite::config::Verdict;
use witness_run::{ProcessGroup, ScratchFolder};

const TARGET: &str = "wasm32-wasip1";
const BINDGEN_TARGET: &str = "wasm32-unknown-unknown";
/// The flags that choose a package's targets, alone and with a name.
const TARGET_SWITCHES: [&str; 7] = ["--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc"];
const TARGET_OPTIONS: [&str; 4] = ["--bin", "--test", "--example", "--bench"];

/// The program that cargo names to those it starts, or else the one on the path.
fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(std::env::var_os(name.to_uppercase()).unwrap_or(name.into()));
    command.current_dir(folder).stdin(Stdio::null()).stderr(Stdio::inherit());
    command
}

/// The manifest that cargo would use, and the folder of its workspace.
pub fn locate(manifest: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let ask = |flags: &[&str]| -> Result<PathBuf> {
        let mut cargo = program("cargo", Path::new("."));
        cargo.args(["locate-project", "--message-format=plain"]).args(flags);
        cargo.args(manifest.iter().flat_map(|path| [Path::new("--manifest-path"), path]));
        let output = cargo.output().context("cannot start cargo")?;
        ensure!(output.status.success(), "cargo could not read the package");
        Ok(String::from_utf8(output.stdout)?.trim_end_matches(['\r', '\n']).into())
    };
    Ok((ask(&[])?, ask(&["--workspace"])?.with_file_name("")))
}

pub fn programs(root: &Path, verdict: &Verdict) -> Result<Programs> {
    let (scratch, arguments) = (ScratchFolder::new()?, &verdict.cargo);
    let only_doctests = arguments.iter().any(|argument| argument == "--doc");
    let is_bindgen = target(arguments) == Some(BINDGEN_TARGET);
    ensure!(!is_bindgen || !only_doctests && !verdict.doctests, "documentation tests need a WASI target");
    let mut artifacts = if only_doctests { Vec::new() } else { build_tests_here(root, arguments)? };
    let mut documented = doctests::Collected::default();
    if only_doctests || verdict.doctests {
        let cargo = || cargo_test(root, &without_targets(arguments));
        documented = doctests::collect(cargo, target(arguments).unwrap_or(TARGET), &verdict.filter, scratch.path())
            .map_err(|error| missing_target(root, arguments).unwrap_or(error))?;
        artifacts.extend(artifacts_in(documented.messages.as_bytes()));
    }
    // cargo builds the packages under test last.
    let last = artifacts.iter().filter(is_local).max_by_key(|artifact| artifact.profile.test);
    let last = last.context("cargo built no test binary for Wasm")?;
    let metadata = MetadataCommand::new().current_dir(root).manifest_path(&last.manifest_path).no_deps().exec();
    let workspace = metadata.context("cargo could not read the package")?;
    let local: Vec<&Artifact> = artifacts.iter().filter(is_local).collect();

    let build = Build { root, workspace: &workspace, artifacts: &local, documented: &documented.files };
    let mut found = build.programs(scratch.path(), only_doctests || verdict.doctests)?;
    if is_bindgen {
        bindgen::adopt(&mut found, scratch.path())?;
    } else {
        let uses_it = |package: &&Package| package.dependencies.iter().any(|used| used.name == "wasm-bindgen-test");
        let tested = workspace
            .packages
            .iter()
            .filter(|it| local.iter().any(|built| built.profile.test && built.package_id == it.id));
        found.not_run.extend(tested.filter(uses_it).map(|package| {
            let name = format!("the #[wasm_bindgen_test] tests of {}", package.name);
            NotRun::new(name, format!("they need --target {BINDGEN_TARGET}"))
        }));
    }
    found.list.extend(documented.programs);
    found.not_run.extend(documented.not_run);
    let none =
        if only_doctests { "there are no documentation tests to run" } else { "cargo built no test binary for Wasm" };
    ensure!(!found.list.is_empty(), none);
    Ok(Programs { skipped: documented.skipped, scratch: Some(scratch), ..found })
}

fn without_targets(arguments: &[String]) -> Vec<String> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        let flag = argument.split('=').next().unwrap_or_default();
        if TARGET_OPTIONS.contains(&argument.as_str()) {
            rest.next();
        } else if !TARGET_OPTIONS.contains(&flag) && !TARGET_SWITCHES.contains(&flag) {
            kept.push(argument.clone());
        }
    }
    kept
}

/// The value of `--target`.
fn target(arguments: &[String]) -> Option<&str> {
    let apart = arguments.windows(2).find(|pair| pair[0] == "--target").map(|pair| pair[1].as_str());
    apart.or_else(|| arguments.iter().find_map(|argument| argument.strip_prefix("--target=")))
}

fn cargo_test(root: &Path, arguments: &[String]) -> Command {
    let mut cargo = program("cargo", root);
    cargo.args(["test", "--message-format=json-render-diagnostics", "--no-fail-fast"]);
    cargo.args(arguments.iter().filter(|argument| *argument != "--no-fail-fast"));
    if target(arguments).is_none() {
        cargo.args(["--target", TARGET]);
    }
    for profile in ["DEV", "TEST", "RELEASE", "BENCH"] {
        cargo.env(format!("CARGO_PROFILE_{profile}_DEBUG"), "2").env(format!("CARGO_PROFILE_{profile}_STRIP"), "none");
    }
    cargo
}

fn is_local(artifact: &&Artifact) -> bool {
    artifact.package_id.repr.contains("path+file:")
}

/// cargo takes a `target` folder that was copied with its checkout for fresh, though its code names the sources of the
/// other checkout. It builds again whatever is missing.
fn build_tests_here(root: &Path, arguments: &[String]) -> Result<Vec<Artifact>> {
    let artifacts = build_tests(root, arguments)?;
    let mut is_stale = false;
    for artifact in artifacts.iter().filter(is_local).filter(|artifact| artifact.fresh) {
        for file in &artifact.filenames {
            if was_compiled_elsewhere(file.as_std_path(), artifact.manifest_path.as_std_path())? {
                std::fs::remove_file(file)
                    .with_context(|| format!("cannot remove {file}, which was built in another folder"))?;
                is_stale = true;
            }
        }
    }
    if is_stale { build_tests(root, arguments) } else { Ok(artifacts) }
}

/// rustc records the folder that it ran in, which is the package's or its workspace's.
fn was_compiled_elsewhere(product: &Path, manifest: &Path) -> Result<bool> {
    if !product.extension().is_some_and(|extension| extension == "wasm" || extension == "rlib") {
        return Ok(false);
    }
    let bytes = witness_io::files::read(product)?;
    let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    let manifest = dunce::canonicalize(manifest)?;
    let mut folders = manifest.ancestors().skip(1).filter(|folder| folder.join("Cargo.toml").is_file());
    Ok(has("\0asm") && has(".debug_str") && !folders.any(|folder| has(&format!("{}\0", folder.display()))))
}

fn build_tests(root: &Path, arguments: &[String]) -> Result<Vec<Artifact>> {
    let mut cargo = cargo_test(root, arguments);
    let _group = ProcessGroup::of(&mut cargo)?;
    let output = cargo.arg("--no-run").output().context("cannot start cargo")?;
    if !output.status.success() {
        missing_target(root, arguments).map_or(Ok(()), Err)?;
        bail!("cargo could not build the tests ({})", output.status);
    }
    Ok(artifacts_in(&output.stdout))
}

fn artifacts_in(messages: &[u8]) -> Vec<Artifact> {
    let artifact = |message| if let Ok(Message::CompilerArtifact(artifact)) = message { Some(artifact) } else { None };
    Message::parse_stream(messages).filter_map(artifact).collect()
}

fn missing_target(root: &Path, arguments: &[String]) -> Option<anyhow::Error> {
    let target = target(arguments).unwrap_or(TARGET);
    let answer = program("rustc", root).args(["--print", "target-libdir", "--target", target]).output().ok()?;
    let is_missing = answer.status.success() && !Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir();
    is_missing.then(|| anyhow::anyhow!("the {target} target is not installed; run `rustup target add {target}`"))
}
