use std::path::PathBuf;

use anyhow::Result;
use witness_core::model::{Manifest, Premises};
use witness_core::text::counted;
use witness_io::log;

use super::{Exit, mojo};
use crate::suite;
use witness_io::{files, outputs};
use witness_wasm::{Options, Origin};

#[derive(clap::Args)]
pub struct Args {
    /// A module, a component, or a Mojo file or folder
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The manifest is written beside it, as OUT.witness.json
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a stripped module: its unstripped twin, its separate debug file or its source map
    #[arg(long, value_name = "FILE")]
    debug: Option<PathBuf>,
    /// Measure only the source files that match, or with fn:GLOB the functions that have no positions
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out the source files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// For Mojo, the programs that test the sources [default: **/test_*.mojo]
    #[arg(long, value_name = "GLOB")]
    suite: Vec<String>,
    /// Also measure the toolchain's code, packages, and functions without debug information
    #[arg(long)]
    all: bool,
    /// List the code of this macro, and do not count it
    #[arg(long, value_name = "MACRO")]
    generated: Vec<String>,
    /// Take a lone comparison that yields a value for a decision too
    #[arg(long)]
    boolean_expressions: bool,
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
    // Without a trailing slash, so that the manifest lands beside a build tree.
    let output: PathBuf = args.output.components().collect();
    suite::refuse_in_place(&args.input, &output)?;
    let manifest_path = files::with_suffix(&output, ".witness.json");
    outputs::check(&output)?;
    outputs::check(&manifest_path)?;
    let manifest = if mojo::is_mojo(&args.input) {
        mojo::instrument(&args.input, &output, &args.include, &args.exclude, &args.suite)?
    } else {
        instrument_wasm(args)?
    };
    outputs::write_stored(&manifest_path, &manifest)?;
    let decisions = counted(manifest.inventory.decisions.len(), "decision");
    log!("wrote {} and {}: {decisions}", output.display(), manifest_path.display());
    Ok(Exit::Success)
}

fn instrument_wasm(args: Args) -> Result<Manifest> {
    let dependency_files = Some(args.input.with_extension("d")).into_iter().filter(|path| path.is_file()).collect();
    let options = Options {
        include: args.include,
        exclude: args.exclude,
        all: args.all,
        single_memory: args.single_memory,
        no_counters: args.no_counters,
        premises: Premises {
            generated: args.generated,
            boolean_expressions: args.boolean_expressions,
            ..Default::default()
        },
        sources: Origin::Disk { root: args.source_root, remaps: args.remap_path, dependency_files, build_folder: None },
        debug: None,
        max_conditions: None,
    };
    let options = match &args.debug {
        Some(path) => options.with_debug_file(path)?,
        None => options,
    };
    suite::instrument_file(&args.input, &args.output, &options)
}
