//! The command line: one thin file per command.

mod action;
mod attest;
mod browser;
mod cc;
mod completions;
mod diff;
mod emulate;
mod explore;
mod instrument;
mod keygen;
mod lcov;
mod matrix;
mod mcp;
mod merge;
mod minimize;
mod mojo;
mod new;
mod predicate;
mod qualify;
mod quickstart;
mod report;
mod rivet_evidence;
mod run;
mod rustc;
mod suite;
mod test;
mod values;
mod verify;
mod viz;
mod viz_export;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use witness_io::log;

/// MC/DC coverage of WebAssembly, as signed evidence.
#[derive(Parser)]
#[command(name = "witness", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    /// Build, measure and sign everything that witness.toml lists
    Suite(suite::Args),
    /// Measure a crate, or a CMake or Meson project, with its own tests; also runs as `cargo witness test`
    Test(test::Args),
    /// Search for inputs that close the gaps
    Explore(explore::Args),
    /// Find a small set of tests that keeps every figure
    Minimize(minimize::Args),
    /// Check an archive, an evidence folder, an envelope or any signed file
    ///
    /// Exits with 1 if a check fails, and with 3 if sound evidence shows a failure or only a part of a suite.
    Verify(verify::Args),
    /// Launch a C or C++ compiler and record its flags, in a build that witness does not run
    ///
    /// It keeps each command and its outline in `.witness/`, in the current folder.
    Cc(cc::Args),
    /// Compile Rust, and ask rustc what there is to cover
    ///
    /// It keeps the answer in `.witness/`, in the current folder. For cargo, set `RUSTC_WRAPPER=witness`.
    Rustc(rustc::Args),
    /// How CMake and Meson run a program that they have built for WASI
    #[command(hide = true)]
    Emulate(emulate::Args),
    /// Add probes to a module, a component or Mojo sources
    Instrument(instrument::Args),
    /// Run tests against what was instrumented, and record what they reach
    Run(run::Args),
    /// Judge a run and print the result
    Report(report::Args),
    /// Join runs of the same module
    Merge(merge::Args),
    /// Write a run as LCOV
    Lcov(lcov::Args),
    /// Show what changed between two results
    Diff(diff::Args),
    /// Write the in-toto statement about a run
    Predicate(predicate::Args),
    /// Make an Ed25519 key pair
    Keygen(keygen::Args),
    /// Sign a statement into a DSSE envelope
    Attest(attest::Args),
    /// Write the traceability matrix as an Excel workbook
    Matrix(matrix::Args),
    /// Write coverage per requirement, for rivet
    RivetEvidence(rivet_evidence::Args),
    /// Serve the evidence as pages, an HTTP API and MCP tools
    Viz(viz::Args),
    /// Write the same pages as a static site
    VizExport(viz_export::Args),
    /// Serve the MCP tools on standard input and output
    Mcp(mcp::Args),
    /// Do the work of the GitHub Action
    Action(action::Args),
    /// Validate witness with your own compilers, and sign the report
    Qualify(qualify::Args),
    /// Create a crate that is ready to measure
    New(new::Args),
    /// Print the guide
    Quickstart(quickstart::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

/// How a command ended. An `Err` also exits with 1, and wrong usage with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The reason has been printed.
    Failure = 1,
    /// A test or a gate failed, or sound evidence is no pass. All output was still written.
    Unmet = 3,
}

/// Call it before any thread is started.
pub fn main() -> ExitCode {
    // SAFETY: this is the first thing that the program does.
    unsafe { crate::credentials::withhold() };
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = if crate::launch_rust::is_wrapper_call(&arguments) {
        rustc::launch(&arguments, true)
    } else {
        run(Cli::parse().command)
    };
    let exit = result.unwrap_or_else(|error| {
        log!("error: {error:#}");
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Suite(args) => suite::run(args),
        Command::Test(args) => test::run(args),
        Command::Explore(args) => explore::run(args),
        Command::Minimize(args) => minimize::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Cc(args) => cc::run(args),
        Command::Rustc(args) => rustc::run(args),
        Command::Emulate(args) => emulate::run(args),
        Command::Instrument(args) => instrument::run(args),
        Command::Run(args) => run::run(args),
        Command::Report(args) => report::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Lcov(args) => lcov::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Predicate(args) => predicate::run(args),
        Command::Keygen(args) => keygen::run(args),
        Command::Attest(args) => attest::run(args),
        Command::Matrix(args) => matrix::run(args),
        Command::RivetEvidence(args) => rivet_evidence::run(args),
        Command::Viz(args) => viz::run(args),
        Command::VizExport(args) => viz_export::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Action(args) => action::run(args),
        Command::Qualify(args) => qualify::run(args),
        Command::New(args) => new::run(args),
        Command::Quickstart(args) => quickstart::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

/// Writes a result that people read, on a terminal or in the log of a CI job.
fn show(text: &str) -> Result<()> {
    print(&log::inert(text))
}

/// Writes a result. A reader that has stopped reading, as `head` does, is no error.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
