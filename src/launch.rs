//! A compiler launcher for C and C++, for builds that witness does not run.
//!
//! The command runs as it is. clang records how it compiles each unit, and the unit's outline goes beside the build.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use witness_core::model::OutlineSource;
use witness_wasm::Recorder;

pub fn launch(compiler: &OsStr, arguments: &[OsString]) -> Result<ExitStatus> {
    let compile = |variable: Option<(&str, OsString)>| {
        let status = Command::new(compiler).args(arguments).envs(variable).status();
        status.with_context(|| format!("cannot start {}", compiler.display()))
    };
    if Recorder::is_active() {
        return compile(None);
    }
    Recorder { home: &std::env::current_dir()?, source: OutlineSource::Launcher, is_wanted: &|_| true }.record(
        |variable| {
            std::thread::scope(|scope| {
                let announced = variable.clone();
                scope.spawn(|| announce(compiler, arguments, announced));
                compile(variable)
            })
        },
    )?
}

/// clang writes its command down only as it ends. A run that compiles nothing lets the outline start at once.
fn announce(compiler: &OsStr, arguments: &[OsString], variable: Option<(&str, OsString)>) {
    // A wrapper such as `emcc` or ccache has steps of its own, and `-MJ` has clang write a file. Neither may happen twice.
    let real = which::which(compiler).ok().and_then(|path| path.canonicalize().ok());
    let is_clang = real.is_some_and(|path| witness_io::files::file_name(&path).starts_with("clang"));
    let may_write = |argument: &OsString| {
        ["-MJ", "-gen-cdb", "@"].iter().any(|start| argument.to_string_lossy().starts_with(start))
    };
    if is_clang && !arguments.iter().any(may_write) {
        let mut command = Command::new(compiler);
        _ = command.arg("-fdriver-only").args(arguments).envs(variable).stdin(Stdio::null()).output();
    }
}
