//! How cargo is started, so that it builds tests that can be measured.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;

use super::arguments::{BINDGEN_TARGET, CONFIG, PLATFORM, PROFILE, TARGET, platform};
use crate::suite::config::Verdict;

/// What the programs have in place of the workspace's folder, so that every clone gives the same bytes.
pub const WORKSPACE: &str = "/witness-workspace";

pub struct Cargo<'a> {
    pub root: &'a Path,
    pub arguments: Vec<String>,
    /// For rustc, if cargo can be given any.
    flags: Option<String>,
    /// Without optimisation, whatever the profiles say.
    is_plain: bool,
    pub asks_rustc: bool,
}

impl<'a> Cargo<'a> {
    pub fn new(root: &'a Path, workspace: &Metadata, arguments: Vec<String>, verdict: &Verdict) -> Self {
        let is_plain = verdict.source_verdict.is_none() && !PROFILE.are_in(&arguments);
        let flags = rustc_flags(root, workspace.workspace_root.as_str(), &arguments, is_plain);
        Self { root, arguments, flags, is_plain, asks_rustc: verdict.asks_rustc() }
    }

    /// cargo reports a package's profile, which the flags override.
    pub fn overrides_optimisation(&self) -> bool {
        self.is_plain && self.flags.is_some()
    }

    /// `cargo test` for Wasm. `emptied` are the variables of the crates that are to be compiled as empty ones.
    pub fn test(&self, arguments: &[String], emptied: &[String]) -> Command {
        let mut cargo = self.wrapped_test(arguments, emptied, self.asks_rustc);
        cargo.envs(self.flags.as_ref().map(|flags| ("CARGO_ENCODED_RUSTFLAGS", flags)));
        if !PLATFORM.are_in(arguments) {
            cargo.args(["--target", TARGET]);
        }
        cargo
    }

    /// The same for this machine.
    pub fn test_on_host(&self, arguments: &[String], emptied: &[String]) -> Result<Command> {
        let settings = cargo_config2::Config::load_with_cwd(self.root)?;
        let mut cargo = self.wrapped_test(&PLATFORM.split(arguments).1, emptied, false);
        cargo.args(["--target", settings.host_triple()?]);
        Ok(cargo)
    }

    fn wrapped_test(&self, arguments: &[String], emptied: &[String], asks_rustc: bool) -> Command {
        let mut cargo = program("cargo", self.root);
        if self.is_plain {
            cargo.env("CARGO_PROFILE_TEST_OPT_LEVEL", "0");
        }
        for profile in ["DEV", "TEST", "RELEASE", "BENCH"] {
            cargo.env(format!("CARGO_PROFILE_{profile}_DEBUG"), "2");
            cargo.env(format!("CARGO_PROFILE_{profile}_STRIP"), "none");
        }
        crate::launch_rust::prepare(&mut cargo, self.root, asks_rustc);
        if !emptied.is_empty() {
            crate::launch_rust::wrap(&mut cargo, self.root);
            cargo.envs(emptied.iter().map(|variable| (variable, "1")));
        }
        cargo.args(["test", "--no-fail-fast"]).args(arguments.iter().filter(|argument| *argument != "--no-fail-fast"));
        cargo
    }
}

/// The program that cargo names to those it starts, or else the one on the path.
pub fn program(name: &str, folder: &Path) -> Command {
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

/// The user's flags for rustc, after one that maps the workspace to [`WORKSPACE`]. cargo takes such flags from only
/// one place, so this is `None` unless the user's are known. cargo then reports what is wrong with its settings.
fn rustc_flags(root: &Path, workspace: &str, arguments: &[String], is_plain: bool) -> Option<String> {
    if CONFIG.are_in(arguments) {
        return None;
    }
    let settings = cargo_config2::Config::load_with_cwd(root).ok()?;
    let mut flags = settings.rustflags(platform(arguments).as_str()).ok()?.unwrap_or_default();
    flags.flags.insert(0, format!("--remap-path-prefix={workspace}={WORKSPACE}"));
    if is_plain {
        flags.flags.push("-Copt-level=0".to_owned());
        // Without the passes that run even then, `#[inline(always)]` functions stay apart. wasm-bindgen interprets its
        // descriptors, and cannot follow them unless those are inlined.
        if platform(arguments) != BINDGEN_TARGET {
            flags.flags.push("-Cno-prepopulate-passes".to_owned());
        }
    }
    flags.encode().ok()
}

pub fn missing_target(root: &Path, arguments: &[String]) -> Option<anyhow::Error> {
    let target = platform(arguments);
    let answer = program("rustc", root).args(["--print", "target-libdir", "--target", &target]).output().ok()?;
    let is_missing = answer.status.success() && !Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir();
    is_missing.then(|| anyhow::anyhow!("the {target} target is not installed; run `rustup target add {target}`"))
}

/// Has rustup add the target that cargo is to build a verdict's tests for, if that is missing.
pub fn install_target(root: &Path, verdict: &Verdict) -> Result<()> {
    if !verdict.uses_cargo() || missing_target(root, &verdict.cargo).is_none() {
        return Ok(());
    }
    let target = platform(&verdict.cargo);
    let status = program("rustup", root).args(["target", "add", &target]).stdout(std::io::stderr()).status();
    let status =
        status.with_context(|| format!("the {target} target is not installed, and there is no rustup to add it"))?;
    ensure!(status.success(), "`rustup target add {target}` failed ({status})");
    Ok(())
}
