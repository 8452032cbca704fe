use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use witness_core::model::{Run, TestResult};
use witness_io::log;

use super::{Exit, mojo, print};
use witness_io::{files, outputs};
use witness_run::{Ending, Environment, Expect, Folder, Options, Selection, Standalone};

#[derive(clap::Args)]
pub struct Args {
    /// What `instrument` wrote
    module: PathBuf,
    /// [default: MODULE.witness.json]
    #[arg(long)]
    manifest: Option<PathBuf>,
    #[arg(short, long, default_value = "witness-run.json")]
    output: PathBuf,
    /// Seconds that each test may take [default: 60, and 600 for a whole harness or a Mojo suite]
    #[arg(long, value_name = "SECONDS", value_parser = super::values::seconds)]
    timeout: Option<Duration>,
    /// Run this shell command in place of wasmtime
    #[arg(long, value_name = "CMD", conflicts_with = "Embedded")]
    harness: Option<String>,
    /// Read the records that an instrumented Mojo program wrote to standard error, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Embedded", "harness", "timeout"])]
    capture: Option<PathBuf>,
    /// What the captured program exited with. Without it, the capture is no pass
    #[arg(long, value_name = "STATUS", requires = "capture", allow_negative_numbers = true)]
    exit_status: Option<i32>,
    #[command(flatten)]
    embedded: Embedded,
}

#[derive(Parser, PartialEq)]
struct Embedded {
    /// Call an export that takes no arguments
    #[arg(long, value_name = "NAME")]
    invoke: Vec<String>,
    /// Call an export, as `name:v1,v2` or `name=v1,v2`; a component's values are WAVE
    #[arg(long, value_name = "SPEC")]
    invoke_with_args: Vec<String>,
    /// Call every export that takes no arguments
    #[arg(long)]
    invoke_all: bool,
    /// Run it as a WASI command, before any calls
    #[arg(long)]
    call_start: bool,
    /// Run each test of a Rust test binary in its own instance
    #[arg(long, conflicts_with_all = ["invoke", "invoke_with_args", "invoke_all", "call_start"])]
    libtest: bool,
    /// Stand in for imports other than WASI's, with functions that return zero
    #[arg(long)]
    stub_imports: bool,
    /// Give each instance a copy of this folder, which it may change
    #[arg(long, value_name = "FOLDER[::GUEST_PATH]")]
    dir: Vec<Folder>,
    /// Set a variable, or pass on one of your own
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Give the text of this file as standard input
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// The exit status that the command must end with [default: 0]
    #[arg(long, value_name = "STATUS", requires = "call_start", allow_negative_numbers = true)]
    expect_status: Option<i32>,
    /// A file with all that the command must print
    #[arg(long, value_name = "FILE", requires = "call_start")]
    expect_stdout: Option<PathBuf>,
    /// The most memory that a test may use
    #[arg(long, value_name = "MIB", default_value_t = (witness_run::DEFAULT_MEMORY >> 20) as u32)]
    max_memory: u32,
    /// The most call stack that a test may use
    #[arg(long, value_name = "MIB", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=witness_run::MAX_STACK_MIB.into()))]
    max_stack: u16,
    /// How many threads compile, and run Rust tests [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Compile afresh, and keep no compiled code
    #[arg(long)]
    no_cache: bool,
    /// The command's arguments, or with --libtest, filters
    #[arg(last = true)]
    args: Vec<String>,
}

fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("the variable has no name".to_owned()),
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => std::env::var(text).map(|value| (text.to_owned(), value)).map_err(|error| error.to_string()),
    }
}

pub fn run(args: Args) -> Result<Exit> {
    outputs::check(&args.output)?;
    let run = measure(&args)?;
    outputs::write_stored(&args.output, &run)?;
    if run.setting.counts_only {
        log!("warning: the harness gave branch counts and no traces, so MC/DC was not measured");
    }
    if !run.setting.stubbed_imports.is_empty() {
        log!("warning: witness stood in for {}", run.setting.stubbed_imports.join(", "));
    }
    let counts = [TestResult::Passed, TestResult::Failed, TestResult::TimedOut, TestResult::Ignored].map(|result| {
        let count = run.tests.iter().filter(|test| test.result == result).count();
        (count > 0).then(|| format!("{count} {}", result.name()))
    });
    let counts: Vec<String> = counts.into_iter().flatten().collect();
    print(&format!("{}; wrote {}\n", counts.join(", "), args.output.display()))?;
    Ok(if run.failed_tests().next().is_some() { Exit::Unmet } else { Exit::Success })
}

fn measure(args: &Args) -> Result<Run> {
    let module = &args.module.components().collect::<PathBuf>();
    let cannot_run = || format!("cannot run {}", module.display());
    if module.is_dir() {
        let manifest_path = args.manifest.clone().unwrap_or_else(|| files::with_suffix(module, ".witness.json"));
        let is_plain = args.harness.is_none() && args.embedded == Embedded::parse_from([""]);
        ensure!(is_plain, "{}: a Mojo build tree takes only --timeout and --capture", cannot_run());
        return mojo::run(
            module,
            files::load(&manifest_path)?,
            args.capture.as_deref(),
            args.exit_status,
            args.timeout,
        );
    }
    ensure!(
        args.capture.is_none() || !module.exists(),
        "--capture needs a Mojo build tree, and {} is a file",
        module.display()
    );
    let standalone = Standalone::open(module, args.manifest.as_deref())?;
    let Args { timeout, embedded, .. } = args;
    let Some(command) = &args.harness else {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(embedded.jobs.map_or(0, usize::from)).build()?;
        return pool
            .install(|| standalone.run(&embedded.selection()?, &embedded.options(*timeout)))
            .with_context(cannot_run);
    };
    standalone.run_harness(command, timeout.unwrap_or(witness_run::DEFAULT_HARNESS_TIMEOUT)).with_context(cannot_run)
}

impl Embedded {
    fn options(&self, timeout: Option<Duration>) -> Options {
        Options {
            timeout: timeout.unwrap_or(witness_run::DEFAULT_TIMEOUT),
            memory: u64::from(self.max_memory) << 20,
            stack: usize::from(self.max_stack) << 20,
            stub_imports: self.stub_imports,
            cache: !self.no_cache,
            ..Options::default()
        }
    }

    fn selection(&self) -> Result<Selection> {
        Ok(Selection {
            invoke: self.invoke.clone(),
            invoke_with_args: self.invoke_with_args.clone(),
            invoke_all: self.invoke_all,
            call_start: self.call_start,
            libtest: self.libtest,
            expect: Expect {
                ending: self.expect_status.map_or(Ending::Success, |status| Ending::Value(status.to_string())),
                stdout: self.expect_stdout.as_deref().map(exact_text).transpose()?,
            },
            environment: Environment {
                args: self.args.clone(),
                env: self.env.iter().cloned().collect(),
                stdin: self.stdin.as_deref().map(exact_text).transpose()?.unwrap_or_default(),
                dirs: self.dir.iter().map(crate::suite::copied).collect::<Result<_>>()?,
            },
        })
    }
}

/// A program's input and output are compared byte for byte, so a byte-order mark stays.
fn exact_text(path: &Path) -> Result<String> {
    String::from_utf8(files::read(path)?).with_context(|| format!("{} is not UTF-8 text", path.display()))
}
