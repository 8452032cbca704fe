//! `witness.toml`: what to build, which tests to run, and what to demand of the result.

mod adopt;
mod check;
mod load;
mod project;
mod shipped;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

pub use adopt::CargoTest;
use anyhow::{Context, ensure};
pub(super) use check::{check_memory, check_stack, check_timeout};
pub use project::ProjectTest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{Category, Criterion, Gate, Justification, Mutation};
use witness_core::trace::Method;

use witness_run::Framework;
use witness_verify::Rules;

/// The name of the file, and the origin of the justifications in it.
pub const FILE_NAME: &str = "witness.toml";

/// Paths are relative to the file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The folder of the file.
    #[serde(skip)]
    pub root: PathBuf,
    /// The file's name, if there is one.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// Requirement files: rivet YAML, ReqIF, Excel or CSV.
    pub requirements: Vec<PathBuf>,
    /// Your own names for the columns, attributes, types and links in those files.
    pub requirement_names: crate::requirements::RequirementNames,
    /// Requirements that are shown without a test.
    pub verification: Vec<Verification>,
    pub criterion: Criterion,
    /// What every verdict must reach, unless its own gate says otherwise.
    pub gate: Gate,
    /// Names this release in the traceability matrix.
    pub release_label: Option<String>,
    /// Keep source files out of the archive. Replay then cannot redo source matching.
    pub omit_sources: bool,
    /// Environment variables that look like secrets, and whose values may be archived all the same.
    pub public_env: Vec<String>,
    /// Test timings from an earlier run, by which shards are balanced.
    pub timings: Option<PathBuf>,
    #[serde(rename = "verdict")]
    pub verdicts: Vec<Verdict>,
    /// What the file has and the command line left out, in words.
    #[serde(skip)]
    pub left_out: Vec<String>,
}

/// An inspection, an analysis or a demonstration of one requirement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verification {
    /// Its id.
    pub requirement: String,
    pub method: Method,
    /// A file of the project that records it, and that goes into the archive.
    pub record: PathBuf,
    pub approved_by: String,
}

/// One body of code with its tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    /// The name of its folder in the evidence.
    pub name: String,
    /// A shell command that builds the module.
    pub build: Option<String>,
    /// A Wasm module or component.
    pub module: Option<PathBuf>,
    /// The unstripped twin of `module`, or its separate debug file or source map.
    pub debug: Option<PathBuf>,
    /// The verdict that measures the same code unoptimised. Without tests of its own, this one runs those too, if it can.
    pub source_verdict: Option<String>,
    /// Globs of several programs over the same sources, which give one table.
    #[serde(default)]
    pub modules: Vec<String>,
    /// A CMake build folder, whose tests give the programs, their arguments and their folders.
    pub ctest: Option<PathBuf>,
    /// A Meson build folder, like `ctest`.
    pub meson: Option<PathBuf>,
    /// The folder of a CMake or Meson project. witness builds it for WASI, and runs its tests.
    pub project: Option<PathBuf>,
    /// With `project`: more arguments for `cmake` or `meson setup`, such as `["-DWITH_TESTS=ON"]`.
    #[serde(default)]
    pub configure: Vec<String>,
    /// With `project`: other projects that it needs. They are built and installed for it, in this order.
    #[serde(default)]
    pub dependencies: Vec<Dependency>,
    /// The framework of the test programs. Each of its cases is then a test. With `project`, witness finds it.
    pub framework: Option<Framework>,
    /// With `project`: each test of the build is one test, whatever its framework.
    #[serde(default)]
    pub whole_programs: bool,
    /// Globs over source paths. The default is the project's own code. `fn:GLOB` names functions without positions.
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Measure everything, the toolchain's code too.
    #[serde(default)]
    pub all: bool,
    /// Prefixes of paths in the debug information, and the folders that now hold those files.
    #[serde(default)]
    pub remap: BTreeMap<String, PathBuf>,
    /// Macros whose code is listed and not counted, such as `"tracing::instrument"`.
    #[serde(default)]
    pub generated: Vec<String>,
    /// A lone comparison that yields a value is a decision too.
    #[serde(default)]
    pub boolean_expressions: bool,
    /// With `false`, rustc is not run a second time to say what there is to cover, and only the syntax is read.
    pub ask_rustc: Option<bool>,
    /// Take `LCOV_EXCL_*` and `GCOVR_EXCL_*` comments as justifications.
    #[serde(default)]
    pub exclusion_markers: bool,
    /// Also change each condition, and see whether a test then fails.
    #[serde(default)]
    pub mutate: bool,
    /// Each key here replaces the same key of the top-level gate.
    #[serde(default)]
    pub gate: Gate,

    /// Run Rust's own tests: those in `module`, or else those that cargo builds.
    #[serde(default)]
    pub libtest: bool,
    /// Arguments for `cargo test`, such as `["-p", "parser"]`.
    #[serde(default)]
    pub cargo: Vec<String>,
    /// Several sets of further arguments, such as `["", "--no-default-features"]`. Each is built and tested, for one total.
    #[serde(default)]
    pub variants: Vec<OneOrMany<String>>,
    /// Also run Rust's documentation tests.
    #[serde(default)]
    pub doctests: bool,
    /// Which tests to run, as after `cargo test --`: parts of names, `--skip`, `--exact`, `--include-ignored`.
    #[serde(default)]
    pub filter: Vec<String>,
    /// A shell command that runs the tests outside witness.
    pub harness: Option<String>,
    /// Measure source files in place of a module.
    pub language: Option<Language>,
    /// With `language`: globs of the files to measure.
    #[serde(default)]
    pub sources: Vec<String>,
    /// With `language`: globs of the test programs.
    #[serde(default)]
    pub suites: Vec<String>,

    /// Measure and archive the modules without the descriptions of Rust's standard library. That is the default
    /// for the test programs that witness has cargo build.
    pub trim_debug: Option<bool>,
    /// Add no memory to the module, for engines that allow only one.
    #[serde(default)]
    pub single_memory: bool,
    /// Leave out the exported counters, which JavaScript engines limit.
    #[serde(default)]
    pub no_counters: bool,
    /// Stand in for imports that witness does not provide.
    #[serde(default)]
    pub stub_imports: bool,
    /// Seconds that each test may take.
    pub timeout: Option<f64>,
    /// The most memory that a test may use, in MiB.
    pub max_memory: Option<u32>,
    /// The most call stack that a test may use, in MiB.
    pub max_stack: Option<u32>,
    /// Environment variables for every test.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Folders of which every test gets its own copy, as `FOLDER` or `FOLDER::GUEST_PATH`.
    #[serde(default)]
    pub dirs: Vec<String>,

    #[serde(default, rename = "test")]
    pub tests: Vec<Test>,
    #[serde(default)]
    pub justify: Vec<Justify>,
    /// The command line left out some tests, so a pattern may match none.
    #[serde(skip)]
    pub is_narrowed: bool,
    /// Another build runs the same tests, so what they give is recorded.
    #[serde(skip)]
    pub is_compared: bool,
    /// It has a `source_verdict`, and does not run that one's tests.
    #[serde(skip)]
    pub own_tests: bool,
    /// The file has its tests as `test = [ … ]`.
    #[serde(skip)]
    pub inline_tests: bool,
}

/// A library that is built for WASI and not measured, such as a test framework.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// The folder of its sources.
    pub project: PathBuf,
    #[serde(default)]
    pub configure: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Mojo,
}

/// A test. Without `invoke` or `args`, `name` is a glob over tests that come from elsewhere.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    /// With `modules`, the name of the program to run. The default is each one that can run the test.
    pub program: Option<String>,
    /// A call such as `is_leap:1900`, or several that share an instance.
    pub invoke: Option<OneOrMany<String>>,
    /// Run the module as a WASI command with these arguments.
    pub args: Option<Vec<String>>,
    /// The result of the last call, the exit status of a command, or `"trap"`.
    pub expect: Option<OneOrMany<Value>>,
    pub stdin: Option<String>,
    /// All that it must print.
    pub expect_stdout: Option<String>,
    /// A file that holds all that it must print. For tests of the build, `*` stands for what the `*` of `name` matches.
    pub expect_stdout_file: Option<String>,
    /// Added to the verdict's.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Added to the verdict's.
    #[serde(default)]
    pub dirs: Vec<String>,
    pub timeout: Option<f64>,
    /// Ids of requirements.
    #[serde(default)]
    pub verifies: Vec<String>,
}

impl Test {
    /// It only names tests that come from elsewhere.
    pub(super) fn is_pattern(&self) -> bool {
        self.invoke.is_none() && self.args.is_none()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected one value or a list of them")]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a Boolean or a string")]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    /// `trap`, or a value as it is written in a call.
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(out),
            Self::Integer(value) => value.fmt(out),
            Self::Float(value) if value.is_nan() => out.write_str("nan"),
            Self::Float(value) => write!(out, "{value:?}"),
            Self::Text(value) => value.fmt(out),
        }
    }
}

/// Why something is not covered. It stands for what matches every selector that it has.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Justify {
    /// A source file's path, as the report gives it.
    pub file: Option<String>,
    pub function: Option<String>,
    /// The first and last line of a region.
    pub lines: Option<[u32; 2]>,
    /// A condition's text. Spacing does not count.
    pub condition: Option<String>,
    /// An arm's or an alternative's text. Spacing does not count.
    pub arm: Option<String>,
    /// Only for this mutant of a condition: `true`, `false`, or its new operator.
    pub mutant: Option<Mutation>,
    /// A macro's name. It speaks for what lies in each use of that macro, or of one that only wraps it.
    #[serde(rename = "macro")]
    pub macro_name: Option<String>,
    /// Which of the conditions, arms and jump tables that fit the other selectors, from 1 in the order of the source.
    pub nth: Option<u32>,
    /// Only for the unexplained branches of a shipped module, and for no gap in coverage.
    #[serde(default)]
    pub unexplained: bool,
    pub category: Category,
    pub reason: String,
    /// Who accepted it. This, `date` and `ticket` are signed and shown with it.
    pub approved_by: Option<String>,
    #[serde(default, deserialize_with = "text_or_date")]
    pub date: Option<String>,
    pub ticket: Option<String>,
}

fn text_or_date<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Option::<toml::Value>::deserialize(input)?.map_or(Ok(None), |value| match value {
        toml::Value::String(text) => Ok(Some(text)),
        toml::Value::Datetime(date) => Ok(Some(date.to_string())),
        _ => Err(serde::de::Error::custom("expected a date, such as 2026-03-04")),
    })
}

impl From<&Justify> for Justification {
    fn from(justify: &Justify) -> Self {
        let own = justify.clone();
        Self {
            file: own.file.map(|path| path.replace('\\', "/").trim_start_matches("./").to_owned()),
            function: own.function,
            lines: own.lines,
            condition: own.condition,
            arm: own.arm,
            mutant: own.mutant,
            macro_name: own.macro_name.map(|name| name.trim_end_matches('!').to_owned()),
            nth: own.nth,
            unexplained: own.unexplained,
            category: own.category,
            reason: own.reason,
            origin: FILE_NAME.to_owned(),
            approved_by: own.approved_by,
            date: own.date,
            ticket: own.ticket,
            ..Default::default()
        }
    }
}

/// Where a verdict's tests come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Listed,
    /// Whole programs, or the cases of their framework, beside any that are listed.
    Programs,
    Libtest,
    Harness,
    Mojo,
}

impl Verdict {
    /// How a list of what did not run names it.
    pub(super) fn mention(&self) -> String {
        format!("verdict `{}`", self.name)
    }

    /// No one ships or keeps cargo's test programs, so their digests need not stay.
    pub(super) fn trims_debug(&self) -> bool {
        self.trim_debug.unwrap_or(self.uses_cargo() && self.debug.is_none())
    }

    pub(super) fn asks_rustc(&self) -> bool {
        self.ask_rustc != Some(false)
    }

    /// A shipped file on which no test runs.
    pub(super) fn is_untested(&self) -> bool {
        self.own_tests && !self.names_tests()
    }

    pub(super) fn rules(&self) -> Rules {
        let Self { all, boolean_expressions, exclusion_markers, doctests, stub_imports, .. } = *self;
        let [include, exclude, generated, filter] =
            [&self.include, &self.exclude, &self.generated, &self.filter].map(Vec::clone);
        Rules {
            include,
            exclude,
            all,
            generated,
            filter,
            boolean_expressions,
            exclusion_markers,
            doctests,
            stub_imports,
        }
    }

    /// Whether CMake or Meson says which tests there are.
    pub(super) fn has_test_list(&self) -> bool {
        self.ctest.is_some() || self.meson.is_some() || self.project.is_some()
    }

    /// Those whose cases are tests, if a program uses one.
    pub(super) fn frameworks(&self) -> &[Framework] {
        match &self.framework {
            None if self.project.is_some() && !self.whole_programs => &Framework::ALL,
            named => named.as_slice(),
        }
    }

    /// The words of each variant. Without any, there is one that adds none.
    pub(super) fn variant_flags(&self) -> anyhow::Result<Vec<Vec<String>>> {
        let mut all = Vec::new();
        for variant in &self.variants {
            let words = match variant {
                OneOrMany::Many(words) => words.clone(),
                OneOrMany::One(line) => {
                    shlex::split(line).with_context(|| format!("the variant `{line}` has a quote without an end"))?
                }
            };
            let line = words.join(" ");
            ensure!(
                words.first().is_none_or(|word| word.starts_with('-')),
                "the variant `{line}` does not start with a flag of cargo; features are given as `--features {line}`"
            );
            ensure!(!all.contains(&words), "the variant `{line}` is listed twice");
            all.push(words);
        }
        Ok(if all.is_empty() { vec![Vec::new()] } else { all })
    }

    /// Whether witness has to ask cargo for its programs.
    pub(super) fn uses_cargo(&self) -> bool {
        self.libtest && self.module.is_none() && self.modules.is_empty()
    }

    pub(super) fn source(&self) -> Source {
        match self {
            Self { language: Some(Language::Mojo), .. } => Source::Mojo,
            Self { harness: Some(_), .. } => Source::Harness,
            Self { libtest: true, .. } => Source::Libtest,
            _ if self.framework.is_some() || self.has_test_list() || !self.modules.is_empty() => Source::Programs,
            _ => Source::Listed,
        }
    }
}

impl Config {
    /// What `verdict` must reach. Requirements are judged over all verdicts, by the top-level gate.
    pub fn gate_of(&self, verdict: &Verdict) -> Gate {
        // The shared percentages are about the source verdict's tests, which such a build does not run.
        let of_shipped = Gate { unexplained: self.gate.unexplained, approved: self.gate.approved, ..Gate::default() };
        let (own, shared) = (&verdict.gate, if verdict.own_tests { &of_shipped } else { &self.gate });
        Gate {
            line: own.line.or(shared.line),
            branch: own.branch.or(shared.branch),
            condition: own.condition.or(shared.condition),
            mcdc: own.mcdc.or(shared.mcdc),
            untraced: own.untraced.or(shared.untraced),
            statement: own.statement.or(shared.statement),
            function: own.function.or(shared.function),
            call: own.call.or(shared.call),
            per_file: own.per_file.or(shared.per_file),
            patch: own.patch.or(shared.patch),
            traced_only: own.traced_only.or(shared.traced_only),
            unexplained: own.unexplained.or(shared.unexplained.filter(|_| verdict.source_verdict.is_some())),
            configured_out: own.configured_out.or(shared.configured_out),
            approved: own.approved.or(shared.approved),
            per_copy: own.per_copy.or(shared.per_copy),
            mutants: own.mutants.or(shared.mutants.filter(|_| verdict.source_verdict.is_none())),
            requirements: None,
        }
    }

    pub fn mutates(&self, verdict: &Verdict) -> bool {
        verdict.mutate || self.gate_of(verdict).mutants.is_some_and(|least| least > 0.0)
    }

    /// Turns `mutate` on, except for shipped builds. Those are optimised, and their source verdicts have the mutants.
    pub fn with_mutants(mut self) -> Self {
        for verdict in self.verdicts.iter_mut().filter(|verdict| verdict.source_verdict.is_none()) {
            verdict.mutate = true;
        }
        self
    }
}
