//! A compiler launcher for Rust, which is also cargo's wrapper in the builds that witness runs.
//!
//! The command runs as it is. rustc is then asked about the unit in a run of its own, and the answer goes beside the build.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{self, ExitStatus};

use anyhow::{Context, Result};
use witness_io::log;
use witness_wasm::RustCommand;

/// The folder that keeps the answers, if not the current one. Empty if rustc is not to be asked.
const HOME: &str = "WITNESS_RUSTC_HOME";
/// The wrapper that the user has, such as sccache. The real command goes through it.
const INNER_WRAPPER: &str = "WITNESS_RUSTC_WRAPPER";

fn is_named(program: &OsStr, name: &str) -> bool {
    Path::new(program).file_stem().is_some_and(|stem| stem == name)
}

/// Whether cargo started witness as its wrapper. It then gives rustc in place of a command, or a second wrapper and rustc.
pub fn is_wrapper_call(arguments: &[OsString]) -> bool {
    match arguments {
        [first, second, ..] if first == "rustc" => {
            let word = second.as_encoded_bytes();
            (word.starts_with(b"-") || word.starts_with(b"@") || word.ends_with(b".rs"))
                && second != "-h"
                && second != "--help"
        }
        [first, second, ..] => {
            is_named(first, "rustc")
                || is_named(second, "rustc") && env::var_os(HOME).is_some()
                || is_compiler_of_cargo(first)
        }
        _ => false,
    }
}

/// The user's settings can give rustc any name, and cargo then passes its path.
fn is_compiler_of_cargo(program: &OsStr) -> bool {
    env::var_os(HOME).is_some() && Path::new(program).is_absolute()
}

/// Makes witness the wrapper of each cargo that `build` starts, around any that the user has.
pub fn prepare(build: &mut process::Command, root: &Path, asks: bool) {
    let home =
        dunce::canonicalize(if root.as_os_str().is_empty() { Path::new(".") } else { root }).ok().filter(|_| asks);
    build.env(HOME, home.clone().unwrap_or_default());
    if home.is_some() {
        wrap(build, root);
    }
}

/// After [`prepare`], for a build that needs the wrapper even if rustc is not asked.
pub fn wrap(build: &mut process::Command, root: &Path) {
    // A program that uses witness as a library is no wrapper.
    let is_witness =
        |own: &PathBuf| own.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"witness"));
    let Some(witness) = env::current_exe().ok().filter(is_witness) else { return };
    let own = cargo_config2::Config::load_with_cwd(root).ok().and_then(|settings| settings.build.rustc_wrapper);
    build.envs(
        own.filter(|own| *own != witness && !is_named(own.as_os_str(), "witness")).map(|own| (INNER_WRAPPER, own)),
    );
    build.env("RUSTC_WRAPPER", witness);
}

/// `command` is rustc and its arguments, after any other wrappers.
pub fn launch(command: &[OsString], is_wrapper: bool) -> Result<ExitStatus> {
    let empty = if is_wrapper { crate::empty_crate::substitute(command)? } else { None };
    let inner = env::var_os(INNER_WRAPPER).filter(|_| is_wrapper);
    let mut words = inner.iter().chain(empty.as_deref().unwrap_or(command));
    let program = words.next().context("no compiler is named")?;
    let mut compile = process::Command::new(program);
    if empty.is_some() {
        // rustc refuses old releases of wasm-bindgen by these, whatever the source.
        for part in ["MAJOR", "MINOR", "PATCH"] {
            compile.env_remove(format!("CARGO_PKG_VERSION_{part}"));
        }
    }
    let status = compile.args(words).status().with_context(|| format!("cannot start {}", program.display()))?;
    if empty.is_some() {
        return Ok(status);
    }
    let home = env::var_os(HOME).map_or(PathBuf::from("."), PathBuf::from);
    let compiler = command
        .iter()
        .take_while(|word| !word.as_encoded_bytes().starts_with(b"-"))
        .position(|word| is_named(word, "rustc"))
        .unwrap_or(0);
    let unit = RustCommand::new(&command[compiler], &command[compiler + 1..]);
    // cargo caps the lints of what it fetched, and sets that variable for integration tests and benchmarks.
    let is_fetched =
        |unit: &RustCommand| is_wrapper && unit.has("--cap-lints") && env::var_os("CARGO_PRIMARY_PACKAGE").is_none();
    if let Some(unit) = unit.filter(|unit| status.success() && !home.as_os_str().is_empty() && !is_fetched(unit)) {
        let is_product = !(is_wrapper
            && env::var_os("CARGO_TARGET_TMPDIR").is_some()
            && env::var_os("CARGO_BIN_NAME").is_none()
            && unit.has("--test"));
        if let Err(error) = witness_wasm::record_rust(&home, &unit, is_product) {
            log!("witness rustc: warning: {error:#}");
        }
    }
    Ok(status)
}
