//! The configuration of `cargo witness test`: its flags, laid over the crate's witness.toml if there is one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use witness_core::model::Criterion;
use witness_core::text::did_you_mean;
use witness_io::log;

use super::{Config, FILE_NAME, Verdict};
use crate::suite::tree;

const VERDICT_NAME: &str = "tests";
const SHIPPED_NAME: &str = "shipped";
/// cargo's flags that choose packages and targets.
const PACKAGE_FLAGS: [&str; 4] = ["--package", "--workspace", "--all", "--exclude"];
const FEATURE_FLAGS: [&str; 3] = ["--features", "--all-features", "--no-default-features"];
const TARGET_FLAGS: [&str; 11] = [
    "--lib",
    "--bins",
    "--bin",
    "--tests",
    "--test",
    "--examples",
    "--example",
    "--benches",
    "--bench",
    "--all-targets",
    "--doc",
];

#[derive(Default)]
pub struct CargoTest {
    /// The package's Cargo.toml.
    pub manifest: PathBuf,
    /// The folder of its workspace, which paths in `flags` start from.
    pub workspace: PathBuf,
    /// The keys that flags set.
    pub flags: Verdict,
    pub criterion: Option<Criterion>,
    pub no_config: bool,
    /// The verdict to take settings from.
    pub verdict: Option<String>,
    /// The file that ships, and the file with its debug information.
    pub shipped: Option<(PathBuf, Option<PathBuf>)>,
}

impl CargoTest {
    pub fn config(self) -> Result<Config> {
        let workspace = dunce::canonicalize(&self.workspace)?;
        let places = [self.manifest.with_file_name(FILE_NAME), workspace.join(FILE_NAME)];
        let path = places.into_iter().find(|path| !self.no_config && path.is_file());
        let mut config = match &path {
            Some(path) => {
                read(path).with_context(|| format!("cannot use {}, which --no-config leaves out", path.display()))?
            }
            None => Config { root: workspace.clone(), ..Config::default() },
        };
        let all = std::mem::take(&mut config.verdicts);
        if self.shipped.is_none() {
            config.gate.unexplained = None;
        }
        let base = self.base(&all)?;
        if let Some(path) = &path {
            let from =
                if base.name.is_empty() { String::new() } else { format!(", with the settings of `{}`", base.name) };
            log!(
                "using {} for gates, requirements and justifications{from}; --no-config leaves it out",
                path.display()
            );
        }
        let Self { manifest, flags, .. } = self;
        let has_any = |known: &[&str]| has_any(&flags.cargo, known);
        let selects = has_any(&PACKAGE_FLAGS) || has_any(&TARGET_FLAGS);
        let is_narrowed = selects || !flags.filter.is_empty() || base.name.is_empty();
        config.left_out = all.iter().filter(|verdict| verdict.name != base.name).map(Verdict::mention).collect();
        let has_suite = !base.name.is_empty() || !config.requirements.is_empty();
        if has_suite && (selects || !flags.filter.is_empty()) {
            config.left_out.push("the tests that the command line left out".to_owned());
        }
        let chooses_features = has_any(&FEATURE_FLAGS);
        if chooses_features && !base.variants.is_empty() {
            config.left_out.push("the variants, in place of which the command line chose features".to_owned());
        }
        let cargo = if selects { Vec::new() } else { base.cargo.clone() };
        // Without a package of its own, the verdict means the one beside its file.
        let manifest = cargo.is_empty().then(|| format!("--manifest-path={}", manifest.display()));
        // cargo refuses a flag that is given twice.
        let more = flags.cargo.iter().filter(|flag| !cargo.contains(flag)).cloned();
        let moved = |paths: Vec<String>| paths.into_iter().map(|path| from_root(path, &workspace, &config.root));
        let gate = Config { gate: base.gate.clone(), ..Config::default() }.gate_of(&flags);
        let verdict = Verdict {
            name: VERDICT_NAME.to_owned(),
            libtest: true,
            cargo: cargo.iter().cloned().chain(more).chain(manifest).collect(),
            variants: if chooses_features { Vec::new() } else { base.variants.clone() },
            doctests: base.doctests && !has_any(&TARGET_FLAGS),
            filter: if flags.filter.is_empty() { base.filter.clone() } else { flags.filter },
            exclude: base.exclude.iter().cloned().chain(moved(flags.exclude)).collect(),
            dirs: base.dirs.iter().cloned().chain(moved(flags.dirs.into_iter().map(with_guest).collect())).collect(),
            timeout: flags.timeout.or(base.timeout),
            max_stack: flags.max_stack.or(base.max_stack),
            trim_debug: flags.trim_debug.or(base.trim_debug),
            stub_imports: flags.stub_imports || base.stub_imports,
            gate,
            is_narrowed,
            ..base
        };
        let mut verdicts = vec![verdict];
        if let Some((module, debug)) = self.shipped {
            let from_root = |path: PathBuf| -> Result<PathBuf> {
                let real = dunce::canonicalize(&path)
                    .with_context(|| format!("cannot read {}; build it first", path.display()))?;
                Ok(tree::relative(&real, &config.root).map_or(real, PathBuf::from))
            };
            let mut shipped = Verdict {
                name: SHIPPED_NAME.to_owned(),
                module: Some(from_root(module)?),
                debug: debug.map(from_root).transpose()?,
                source_verdict: Some(VERDICT_NAME.to_owned()),
                ..Verdict::default()
            };
            shipped.inherit(verdicts[0].clone())?;
            verdicts.push(shipped);
        }
        Ok(Config { criterion: self.criterion.unwrap_or(config.criterion), verdicts, ..config })
    }

    /// The verdict whose settings are used.
    fn base(&self, all: &[Verdict]) -> Result<Verdict> {
        let of_cargo = all.iter().filter(|verdict| verdict.uses_cargo() && verdict.source_verdict.is_none());
        let named: Vec<_> =
            of_cargo.clone().filter(|v| self.verdict.as_ref().is_none_or(|name| *name == v.name)).collect();
        match (&named[..], &self.verdict) {
            ([one], _) => Ok((*one).clone()),
            (_, Some(name)) => {
                let hint = did_you_mean(name, of_cargo.map(|verdict| verdict.name.as_str()));
                bail!("there is no verdict `{name}` that runs cargo's tests.{hint}")
            }
            // A justification speaks of the source, whichever tests run it.
            _ => {
                let justify = all.iter().filter(|v| v.language.is_none()).flat_map(|verdict| verdict.justify.clone());
                let mut tests: Vec<super::Test> = Vec::new();
                for test in of_cargo.flat_map(|verdict| verdict.tests.clone()) {
                    match tests.iter_mut().find(|known| known.name == test.name) {
                        Some(known) => known.verifies.extend(test.verifies),
                        None => tests.push(test),
                    }
                }
                Ok(Verdict { justify: justify.collect(), tests, ..Verdict::default() })
            }
        }
    }
}

impl Config {
    /// With the documentation tests too. `None` if its arguments choose other targets.
    pub fn with_doctests(mut self) -> Option<Self> {
        let verdict = self.verdicts.first_mut()?;
        verdict.doctests = true;
        (!has_any(&verdict.cargo, &TARGET_FLAGS)).then_some(self)
    }
}

fn has_any(arguments: &[String], known: &[&str]) -> bool {
    arguments.iter().any(|flag| known.contains(&flag.split('=').next().unwrap_or(flag)))
}

/// It needs no verdict.
fn read(path: &Path) -> Result<Config> {
    let config = Config::parse(path)?;
    config.validate_parts().map(|()| config)
}

/// A test must find the folder under the name that was given, wherever the root lies.
fn with_guest(folder: String) -> String {
    if folder.contains("::") { folder } else { format!("{folder}::{folder}") }
}

/// A path or a glob from the workspace, as one from the folder of witness.toml.
fn from_root(path: String, workspace: &Path, root: &Path) -> String {
    if workspace == root || path.starts_with('*') {
        return path;
    }
    let (host, guest) = path.split_at(path.find("::").unwrap_or(path.len()));
    tree::relative(&workspace.join(host), root)
        .map_or(path.clone(), |host| if host.is_empty() { ".".to_owned() } else { host } + guest)
}
