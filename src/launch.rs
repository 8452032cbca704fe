//! A compiler launcher for C and C++, for builds that witness does not run.
//!
//! The command runs as it is. clang records how it compiles each unit, and the unit's outline goes beside the build.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitStatus};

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
    Recorder { home: &std::env::current_dir()?, source: OutlineSource::Launcher, is_wanted: &|_| true }
        .record(compile)?
}
