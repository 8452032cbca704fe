use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::files;
use crate::report::counted;
use crate::wasm::{self, Input, Options, Origin};

#[derive(clap::Args)]
pub struct Args {
    /// A module, a component, or a Mojo file or folder
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The manifest is written beside it, as OUT.witness.json
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Measure only the source files that match
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out the source files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also measure the toolchain's code, packages, and functions without debug information
    #[arg(long)]
    all: bool,
    /// Record in globals, for engines that allow only one memory
    #[arg(long)]
    single_memory: bool,
    /// Export no counters, since JavaScript engines allow only 100,000 exports
    #[arg(long)]
    no_counters: bool,
    /// The project's folder, which paths in reports are relative to
    #[arg(long, value_name = "DIR", default_value = ".")]
    source_root: PathBuf,
    /// Look in the folder TO for sources that were compiled under FROM
    #[arg(long, value_name = "FROM=TO", value_parser = remap)]
    remap_path: Vec<(String, PathBuf)>,
}

fn remap(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.rsplit_once('=').map(|(from, to)| (from.to_owned(), to.into())).ok_or("it must be FROM=TO")
}

pub fn run(args: Args) -> Result<Exit> {
    let bytes = files::read_at_most(&args.input, wasm::MAX_MODULE_BYTES)?;
    let input = Input {
        name: &files::file_name(&args.input),
        instrumented_name: &files::file_name(&args.output),
        bytes: &bytes,
    };
    let dependency_files = Some(args.input.with_extension("d")).into_iter().filter(|path| path.is_file()).collect();
    let options = Options {
        include: args.include,
        exclude: args.exclude,
        all: args.all,
        single_memory: args.single_memory,
        no_counters: args.no_counters,
        sources: Origin::Disk { root: args.source_root, remaps: args.remap_path, dependency_files },
    };
    let instrumented = wasm::instrument(&[input], &options)?;
    for warning in &instrumented.warnings {
        eprintln!("warning: {warning}");
    }
    let manifest_path = files::with_suffix(&args.output, ".witness.json");
    files::write(&args.output, &instrumented.binaries[0])?;
    files::write_json(&manifest_path, &instrumented.manifest)?;
    let decisions = counted(instrumented.manifest.inventory.decisions.len(), "decision");
    eprintln!("wrote {} and {}: {decisions}", args.output.display(), manifest_path.display());
    Ok(Exit::Success)
}
