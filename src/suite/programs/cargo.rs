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
/// What the programs have in place of the workspace's folder, so that every clone gives the same bytes.
pub const WORKSPACE: &str = "/witness-workspace";
/// The flags that choose a package's targets, alone and with a name.
const TARGET_SWITCHES: [&str; 7] = ["--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc"];
const TARGET_OPTIONS: [&str; 4] = ["--bin", "--test", "--example", "--bench"];

/// How cargo is to build.
struct Settings {
    /// For rustc, if cargo can be given any.
    flags: Option<String>,
    /// Without optimisation, whatever the profiles say.
    is_plain: bool,
    asks_rustc: bool,
}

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
    let is_plain = verdict.source_verdict.is_none() && !names_profile(arguments);
    let settings =
        Settings { flags: rustc_flags(root, arguments, is_plain), is_plain, asks_rustc: verdict.asks_rustc() };
    let mut artifacts = Vec::new();
    if !only_doctests {
        artifacts = build_tests_here(root, arguments, &settings)?;
    }
    let mut documented = doctests::Collected::default();
    if only_doctests || verdict.doctests {
        let cargo = || cargo_test(root, &without_targets(arguments), &settings);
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
    // cargo reports a package's profile, which the flags override.
    for unit in &mut found.units {
        unit.is_optimised &= !(is_plain && settings.flags.is_some());
    }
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

fn value_of<'a>(option: &str, arguments: &'a [String]) -> Option<&'a str> {
    let apart = arguments.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].as_str());
    apart.or_else(|| arguments.iter().find_map(|argument| argument.strip_prefix(option)?.strip_prefix('=')))
}

fn target(arguments: &[String]) -> Option<&str> {
    value_of("--target", arguments)
}

/// Whoever names a profile wants that build measured as it is.
fn names_profile(arguments: &[String]) -> bool {
    value_of("--profile", arguments).is_some()
        || arguments.iter().any(|argument| argument == "--release" || argument == "-r")
}

/// The user's flags for rustc, after one that maps the workspace to [`WORKSPACE`]. cargo takes such flags from only
/// one place, so this is `None` unless the user's are known. cargo then reports what is wrong with its settings.
fn rustc_flags(root: &Path, arguments: &[String], is_plain: bool) -> Option<String> {
    if value_of("--config", arguments).is_some() {
        return None;
    }
    let mut cargo = program("cargo", root);
    cargo.args(["locate-project", "--message-format=plain", "--workspace"]).stderr(Stdio::null());
    cargo.args(value_of("--manifest-path", arguments).map(|path| format!("--manifest-path={path}")));
    let manifest = String::from_utf8(cargo.output().ok()?.stdout).ok()?;
    let workspace = Path::new(manifest.trim_end_matches(['\r', '\n'])).parent()?.to_str()?;
    let settings = cargo_config2::Config::load_with_cwd(root).ok()?;
    let mut flags = settings.rustflags(target(arguments).unwrap_or(TARGET)).ok()?.unwrap_or_default();
    flags.flags.insert(0, format!("--remap-path-prefix={workspace}={WORKSPACE}"));
    if is_plain {
        flags.flags.push("-Copt-level=0".to_owned());
        // Without the passes that run even then, `#[inline(always)]` functions stay apart. wasm-bindgen interprets its
        // descriptors, and cannot follow them unless those are inlined.
        if target(arguments) != Some(BINDGEN_TARGET) {
            flags.flags.push("-Cno-prepopulate-passes".to_owned());
        }
    }
    flags.encode().ok()
}

fn cargo_test(root: &Path, arguments: &[String], settings: &Settings) -> Command {
    let mut cargo = program("cargo", root);
    cargo.envs(settings.flags.as_ref().map(|flags| ("CARGO_ENCODED_RUSTFLAGS", flags)));
    if settings.is_plain {
        cargo.env("CARGO_PROFILE_TEST_OPT_LEVEL", "0");
    }
    crate::launch_rust::prepare(&mut cargo, root, settings.asks_rustc);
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
fn build_tests_here(root: &Path, arguments: &[String], settings: &Settings) -> Result<Vec<Artifact>> {
    let artifacts = build_tests(root, arguments, settings)?;
    let mut is_stale = false;
    for artifact in artifacts.iter().filter(is_local).filter(|artifact| artifact.fresh) {
        for file in &artifact.filenames {
            // cargo does not build again for the sake of a wrapper.
            let is_linked =
                file.extension() == Some("rlib") || artifact.profile.test && file.extension() == Some("wasm");
            let is_for_wasm = file.iter().any(|part| part.starts_with("wasm"))
                && file.parent().is_some_and(|own| own.ends_with("deps"));
            let is_unasked = settings.asks_rustc
                && is_linked
                && is_for_wasm
                && !witness_wasm::is_rust_recorded(root, file.as_std_path());
            if is_unasked || was_compiled_elsewhere(file.as_std_path(), artifact.manifest_path.as_std_path())? {
                std::fs::remove_file(file).with_context(|| format!("cannot remove {file}, to build it again"))?;
                is_stale = true;
            }
        }
    }
    if is_stale { build_tests(root, arguments, settings) } else { Ok(artifacts) }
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
    let is_of_here = has(WORKSPACE) || folders.any(|folder| has(&format!("{}\0", folder.display())));
    Ok(has("\0asm") && has(".debug_str") && !is_of_here)
}

fn build_tests(root: &Path, arguments: &[String], settings: &Settings) -> Result<Vec<Artifact>> {
    let mut cargo = cargo_test(root, arguments, settings);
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

/// Has rustup add the target that cargo is to build a verdict's tests for, if that is missing.
pub fn install_target(root: &Path, verdict: &Verdict) -> Result<()> {
    if !verdict.uses_cargo() || missing_target(root, &verdict.cargo).is_none() {
        return Ok(());
    }
    let target = target(&verdict.cargo).unwrap_or(TARGET);
    let status = program("rustup", root).args(["target", "add", target]).stdout(std::io::stderr()).status();
    let status =
        status.with_context(|| format!("the {target} target is not installed, and there is no rustup to add it"))?;
    ensure!(status.success(), "`rustup target add {target}` failed ({status})");
    Ok(())
}
