use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use witness_core::model::Criterion;
use witness_io::log;

use super::Exit;
use super::report::GateArgs;
use super::suite::CommonArgs;
use crate::render::text;
use crate::suite::config::{CargoTest, ProjectTest, Verdict};
use crate::suite::{self, NoTests};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose name contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// As after `cargo test --`: more filters, --skip, --exact, --ignored, --include-ignored
    #[arg(last = true, value_name = "ARGS")]
    selection: Vec<String>,
    #[command(flatten)]
    common: CommonArgs,
    /// Also print the totals of each file
    #[arg(long)]
    summary_only: bool,
    /// Leave out the source files that match
    #[arg(long, value_name = "GLOB")]
    exclude_files: Vec<String>,
    /// The rule by which a pair of evaluations proves a condition [default: that of witness.toml, or masking]
    #[arg(long, value_parser = super::values::criterion())]
    criterion: Option<Criterion>,
    /// Do not use the crate's witness.toml
    #[arg(long)]
    no_config: bool,
    /// Take the settings of this verdict of witness.toml
    #[arg(long, value_name = "NAME", conflicts_with = "no_config")]
    verdict: Option<String>,
    /// Also trace this module, which you have built to ship, to the tested source. The evidence is then about it too
    #[arg(long, value_name = "FILE")]
    shipped: Option<PathBuf>,
    /// The unstripped twin of a shipped module that is stripped
    #[arg(long, value_name = "FILE", requires = "shipped")]
    shipped_debug: Option<PathBuf>,
    /// Stand in for imports that witness does not provide, such as a component's
    #[arg(long)]
    stub_imports: bool,
    /// The most call stack that a test may use [default: 1]
    #[arg(long, value_name = "MIB")]
    max_stack: Option<u32>,
    /// Whether to leave the debug descriptions of Rust's standard library out of the evidence [default: true with cargo]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    trim_debug: Option<bool>,
    /// How rustdoc hands over a documentation test
    #[arg(long, hide = true)]
    keep_doctest: Option<PathBuf>,
    /// Seconds that each test may take [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = super::values::seconds)]
    timeout: Option<Duration>,
    /// Give each test a copy of this folder of the workspace
    #[arg(long = "dir", value_name = "DIR[::GUEST]")]
    dirs: Vec<String>,
    #[command(flatten)]
    gate: GateArgs,
    /// Set an option of a CMake or Meson project
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    options: Vec<String>,
    /// The package's Cargo.toml
    #[arg(long, value_name = "FILE", help_heading = "As for cargo test")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    cargo: CargoArgs,
}

/// Declares flags that go to cargo as they came.
macro_rules! cargo_args {
    (switches: $($switch:ident $($short:literal)?),*; values: $($value:ident $($letter:literal)?),*) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "As for cargo test")]
        struct CargoArgs {
            $(#[arg(long $(, short = $short)?)] $switch: bool,)*
            $(#[arg(long $(, short = $letter)?)] $value: Vec<String>,)*
        }

        impl CargoArgs {
            fn arguments(&self) -> Vec<String> {
                let flag = |field: &str| format!("--{}", field.replace('_', "-"));
                let mut arguments = Vec::new();
                $(arguments.extend(self.$switch.then(|| flag(stringify!($switch))));)*
                $(arguments.extend(self.$value.iter().map(|value| format!("{}={value}", flag(stringify!($value)))));)*
                arguments
            }
        }
    };
}

cargo_args! {
    switches: workspace, doc, lib, bins, tests, all_targets, all_features, no_default_features, release 'r', locked, offline,
        frozen, quiet 'q', all, examples, benches, no_fail_fast, ignore_rust_version;
    values: package 'p', exclude, bin, test, example, bench, features 'F', profile, target, target_dir, color, config
}

pub fn run(mut args: Args) -> Result<Exit> {
    if let Some(program) = &args.keep_doctest {
        return suite::keep_doctest(program).map(|()| Exit::Success);
    }
    ensure!(!args.selection.iter().any(|arg| arg == "--list"), "witness runs tests; `cargo test -- --list` lists them");
    // cargo will run in another folder.
    for folder in &mut args.cargo.target_dir {
        *folder = std::path::absolute(&*folder)?.display().to_string();
    }
    let flags = Verdict {
        cargo: args.cargo.arguments(),
        filter: [args.filters, args.selection].concat(),
        exclude: args.exclude_files,
        timeout: args.timeout.map(|timeout| timeout.as_secs_f64()),
        max_stack: args.max_stack,
        trim_debug: args.trim_debug,
        stub_imports: args.stub_imports,
        dirs: args.dirs,
        configure: args.options.iter().map(|option| format!("-D{option}")).collect(),
        gate: args.gate.gate(),
        ..Verdict::default()
    };
    let (criterion, no_config, verdict) = (args.criterion, args.no_config, args.verdict);
    let config = if args.manifest_path.is_none() && ProjectTest::is_here() {
        ensure!(args.shipped.is_none(), "--shipped is for crates; give the file a verdict with `source_verdict`");
        ProjectTest { flags, criterion, no_config, verdict }.config()?
    } else {
        ensure!(flags.configure.is_empty(), "-D is for a folder with a CMakeLists.txt or a meson.build");
        let (manifest, workspace) = suite::locate_package(args.manifest_path.as_deref())?;
        let shipped = args.shipped.map(|module| (module, args.shipped_debug));
        CargoTest { manifest, workspace, flags, criterion, no_config, verdict, shipped }.config()?
    };
    let measure =
        |config| args.common.measure(config, &args.common.options()?, args.summary_only.then_some(text::rollup));
    match measure(config.clone()) {
        // They are slow to measure, so they run unasked only where there is nothing else.
        Err(error)
            if error.downcast_ref::<NoTests>().is_some_and(|none| none.has_doctests)
                && let Some(config) = config.with_doctests() =>
        {
            log!("the crate has only documentation tests, so those are measured");
            measure(config)
        }
        result => result,
    }
}
