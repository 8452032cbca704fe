//! Runs rustc again beside a build, only to print. `RUSTC_BOOTSTRAP` is set for those runs alone, and they compile nothing.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::{Dumps, UnitFacts, survey};
use crate::clang::MAX_SOURCE_BYTES;

/// Options with a value that say what to write, or how to print it.
const OF_OUTPUT: [&str; 7] =
    ["-o", "--out-dir", "--emit", "--error-format", "--json", "--color", "--remap-path-prefix"];
/// Other options with a value.
const OF_INPUT: [&str; 24] = [
    "-C",
    "-L",
    "-l",
    "-A",
    "-W",
    "-D",
    "-F",
    "-Z",
    "--codegen",
    "--allow",
    "--warn",
    "--deny",
    "--forbid",
    "--force-warn",
    "--cap-lints",
    "--cfg",
    "--check-cfg",
    "--crate-name",
    "--crate-type",
    "--edition",
    "--extern",
    "--target",
    "--sysroot",
    "--print",
];

/// One call of rustc, which runs in the current folder and environment.
pub struct Command {
    compiler: OsString,
    /// Each option and its value, however they were spelt. An input file is an option with no name.
    options: Vec<(String, Option<String>)>,
}

impl Command {
    /// `None` if it compiles no file for WebAssembly.
    pub fn new(compiler: &OsStr, arguments: &[OsString]) -> Option<Self> {
        let mut words = Vec::new();
        for argument in arguments {
            match argument.to_str()?.strip_prefix('@') {
                Some(file) => words.extend(std::fs::read_to_string(file).ok()?.lines().map(str::to_owned)),
                None => words.push(argument.to_str()?.to_owned()),
            }
        }
        let (mut options, mut words) = (Vec::new(), words.into_iter());
        let takes_value =
            |name: &str| OF_OUTPUT.contains(&name) || OF_INPUT.contains(&name) || name == "--diagnostic-width";
        while let Some(word) = words.next() {
            let joined = if word.starts_with("--") { word.split_once('=') } else { word.split_at_checked(2) };
            options.push(match joined.filter(|(name, _)| takes_value(name)) {
                _ if takes_value(&word) => (word, Some(words.next()?)),
                Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                None if word.starts_with('-') => (word, None),
                None => (String::new(), Some(word)),
            });
        }
        let command = Self { compiler: compiler.to_owned(), options };
        let is_wasm = command.values("--target").any(|target| target.contains("wasm"));
        let links =
            command.values("--emit").next().is_none() || command.values("--emit").any(|kinds| kinds.contains("link"));
        (is_wasm && links && command.source().is_some() && !command.has("--print")).then_some(command)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options.iter().any(|(own, _)| own == name)
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |(own, _)| own == name).filter_map(|(_, value)| value.as_deref())
    }

    pub fn source(&self) -> Option<&str> {
        self.values("").next()
    }

    /// The files of the crates that it names.
    pub fn externs(&self) -> impl Iterator<Item = &Path> {
        self.values("--extern").filter_map(|named| Some(Path::new(named.split_once('=')?.1)))
    }

    /// The files that it writes.
    pub fn products(&self) -> Result<Vec<PathBuf>> {
        if let Some(named) = self.values("-o").next() {
            return Ok(vec![named.into()]);
        }
        let folder = Path::new(self.values("--out-dir").next().unwrap_or_default());
        Ok(self
            .print(self.has("--test"), &["--print=file-names"], false)?
            .lines()
            .map(|name| folder.join(name))
            .collect())
    }

    /// What rustc says of the unit. For one of tests, that includes what it says of the same crate as it ships.
    pub fn ask(&self) -> Result<UnitFacts> {
        // Apart from `test`, which does not count here, both have the same.
        let options = self.print(false, &["--print=cfg"], false)?;
        let as_tests = || self.has("--test").then(|| self.ask_once(true, &options)).transpose();
        let (shipped, tested) = rayon::join(|| self.ask_once(false, &options), as_tests);
        let mut facts = shipped?;
        for (path, own) in tested?.unwrap_or_default() {
            match facts.get_mut(&path) {
                Some(known) => known.merge(own),
                None => _ = facts.insert(path, own),
            }
        }
        for own in facts.values_mut() {
            own.is_optimised = self.is_optimised();
        }
        Ok(facts)
    }

    /// The last level that is given holds.
    fn is_optimised(&self) -> bool {
        let level = |(name, value): &(String, Option<String>)| match (name.as_str(), value) {
            ("-O", _) => Some(true),
            ("-C" | "--codegen", Some(value)) => {
                value.replace('_', "-").strip_prefix("opt-level=").map(|level| level != "0")
            }
            _ => None,
        };
        self.options.iter().rev().find_map(level).unwrap_or(false)
    }

    fn ask_once(&self, is_test: bool, options: &str) -> Result<UnitFacts> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let listed = scratch.path().join("files.d");
        let emit = format!("--emit=dep-info={}", listed.display());
        let (expansions, thir) = rayon::join(
            || self.print(is_test, &["-Zunpretty=expanded,hygiene", "-Zverbose-internals", &emit], true),
            || self.print(is_test, &["-Zunpretty=thir-flat"], true),
        );
        let (expansions, thir) = (expansions?, thir?);
        let mut files = BTreeMap::new();
        for path in witness_io::depfile::prerequisites(&listed, Path::new(""))? {
            // What `include_bytes!` reads can be of any size, and holds no code.
            let text = witness_io::files::read_at_most(&path, MAX_SOURCE_BYTES)
                .ok()
                .filter(|text| str::from_utf8(text).is_ok());
            files.extend(text.map(|text| (path.to_string_lossy().into_owned(), text)));
        }
        if self.values("-C").chain(self.values("--codegen")).any(|flag| flag.starts_with("target")) {
            let seen = self.print(is_test, &["--print=cfg"], true)?;
            let is_extra = |line: &&str| !options.lines().any(|own| own == *line);
            for feature in seen.lines().filter(is_extra).filter_map(|line| line.strip_prefix("target_feature=")) {
                let is_used = files.values().any(|text| memchr::memmem::find(text, feature.as_bytes()).is_some());
                ensure!(!is_used, "the side run would see the target feature {feature}, and the build does not");
            }
        }
        survey(&Dumps { thir: &thir, expansions: &expansions, options, is_test, files: &files })
            .context("what it printed cannot be read")
    }

    fn print(&self, is_test: bool, flags: &[&str], is_unstable: bool) -> Result<String> {
        let mut rustc = std::process::Command::new(&self.compiler);
        for (name, value) in &self.options {
            let is_incremental = matches!(&name[..], "-C" | "--codegen")
                && value.as_ref().is_some_and(|own| own.starts_with("incremental"));
            if OF_OUTPUT.contains(&name.as_str())
                || is_incremental
                || name == "--cap-lints"
                || name == "--test" && !is_test
            {
                continue;
            }
            rustc.args(Some(name).filter(|name| !name.is_empty())).args(value);
        }
        if self.has("--test") && !is_test && !self.has("--crate-type") {
            rustc.arg("--crate-type=lib");
        }
        // cargo's jobserver is not passed on to here.
        rustc.arg("--cap-lints=allow").args(flags).env_remove("CARGO_MAKEFLAGS").stdin(Stdio::null());
        rustc.envs(is_unstable.then_some(("RUSTC_BOOTSTRAP", "1")));
        let output = rustc.output().with_context(|| format!("cannot start {}", self.compiler.display()))?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "{}",
            said.lines().find(|line| line.starts_with("error")).unwrap_or("it failed")
        );
        String::from_utf8(output.stdout).context("what it printed is not text")
    }
}
