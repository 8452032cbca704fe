//! The Mojo front end. Only `compiled`, `oracle` and `example` need the compiler.

mod compiled;
#[allow(dead_code)]
#[path = "../../../crates/witness-mcdc-checker/tests/definition/mod.rs"]
mod definition;
mod example;
mod fuzz;
mod items;
mod oracle;
mod records;
mod rewriting;
mod trees;

use std::path::Path;
use std::process::Command;

use witness::mojo::{self, Instrumented, Project};
use witness_core::model::{Manifest, Run};

use crate::support::{Ran, Scratch, WITNESS, tool};

const LANGUAGE: &str = include_str!("fixtures/language.mojo");

/// Instruments the folder `project` into `tree`.
fn instrument(scratch: &Scratch) -> anyhow::Result<Instrumented> {
    let project = Project { name: "p", root: &scratch.path("project"), sources: &[], exclude: &[], suites: &[] };
    mojo::instrument(&project, &scratch.path("tree"))
}

/// The manifest of one file, `m.mojo`, or why it is refused.
fn manifest(source: impl AsRef<[u8]>) -> Result<Manifest, String> {
    let instrumented = instrument(Scratch::new().write("project/m.mojo", source));
    instrumented.map(|done| done.tree.manifest().clone()).map_err(|error| format!("{error:#}"))
}

/// A shell command, with `witness` and the real `mojo` on the PATH.
pub fn shell(scratch: &Scratch, script: &str) -> Ran {
    let mojo = Ran::of(tool("--path").arg("mojo")).ok().stdout;
    let folder = |program: &str| Path::new(program.trim()).parent().unwrap().display().to_string();
    let path = format!("{}:{}:{}", folder(WITNESS), folder(&mojo), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(scratch.root()).env("PATH", path);
    Ran::of(command.env("MODULAR_TELEMETRY_ENABLED", "false").env("MODULAR_CRASH_REPORTING_ENABLED", "false"))
}

fn saved_run(scratch: &Scratch) -> Run {
    witness_io::files::load(&scratch.path("witness-run.json")).unwrap()
}

/// The vectors of one decision, sorted.
fn vectors(run: &Run, decision: usize) -> Vec<&str> {
    run.rows.iter().filter(|row| row.decision as usize == decision).map(|row| row.vector.0.as_str()).collect()
}
