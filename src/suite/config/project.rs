//! The configuration of `witness test` in a CMake or Meson project: its flags, laid over any witness.toml.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::Criterion;

use super::{Config, FILE_NAME, Verdict};

const VERDICT_NAME: &str = "tests";

pub struct ProjectTest {
    /// The keys that flags set.
    pub flags: Verdict,
    pub criterion: Option<Criterion>,
    pub no_config: bool,
    /// The verdict to take settings from.
    pub verdict: Option<String>,
}

impl ProjectTest {
    /// Whether the current folder has such a project, and no crate.
    pub fn is_here() -> bool {
        let has = |file: &str| Path::new(file).is_file();
        let names_project =
            || Config::parse(FILE_NAME.as_ref()).is_ok_and(|own| own.verdicts.iter().any(|v| v.project.is_some()));
        !has("Cargo.toml") && (has("CMakeLists.txt") || has("meson.build") || names_project())
    }

    pub fn config(self) -> Result<Config> {
        if let Some(flag) = self.flags.cargo.first() {
            bail!("{flag} is for cargo, and this is a CMake or Meson project");
        }
        let mut config = Config { root: dunce::canonicalize(".")?, ..Config::default() };
        if !self.no_config && Path::new(FILE_NAME).is_file() {
            config = Config::parse(FILE_NAME.as_ref())?;
            config.validate_parts().with_context(|| format!("cannot use {FILE_NAME}, which --no-config leaves out"))?;
        }
        config.gate.unexplained = None;
        let all = std::mem::take(&mut config.verdicts);
        let is_wanted = |verdict: &&Verdict| {
            let is_named = self.verdict.as_ref().is_none_or(|name| *name == verdict.name);
            verdict.project.is_some() && verdict.source_verdict.is_none() && is_named
        };
        let wanted: Vec<&Verdict> = all.iter().filter(is_wanted).collect();
        ensure!(
            wanted.len() == 1 || all.is_empty() && self.verdict.is_none(),
            "`witness test` runs one verdict that has a `project`; choose it with --verdict, or run `witness suite`"
        );
        let plain = Verdict { name: VERDICT_NAME.to_owned(), project: Some(PathBuf::from(".")), ..Verdict::default() };
        let (base, flags) = (wanted.first().map_or(plain, |&verdict| verdict.clone()), self.flags);

        config.left_out = all.iter().filter(|verdict| verdict.name != base.name).map(Verdict::mention).collect();
        if config.file.is_some() && !flags.filter.is_empty() {
            config.left_out.push("the tests that the command line left out".to_owned());
        }
        let gate = Config { gate: base.gate.clone(), ..Config::default() }.gate_of(&flags);
        let verdict = Verdict {
            is_narrowed: !flags.filter.is_empty(),
            is_compared: false,
            filter: [base.filter, flags.filter].concat(),
            configure: [base.configure, flags.configure].concat(),
            exclude: [base.exclude, flags.exclude].concat(),
            dirs: [base.dirs, flags.dirs].concat(),
            timeout: flags.timeout.or(base.timeout),
            max_stack: flags.max_stack.or(base.max_stack),
            trim_debug: flags.trim_debug.or(base.trim_debug),
            stub_imports: flags.stub_imports || base.stub_imports,
            gate,
            ..base
        };
        Ok(Config { criterion: self.criterion.unwrap_or(config.criterion), verdicts: vec![verdict], ..config })
    }
}
