//! `source_verdict`: a shipped build takes its scope from the unoptimised one, and its tests unless it has its own.

use anyhow::{Context, Result, ensure};
use witness_core::text::did_you_mean;

use super::check::refuse;
use super::{Config, Source, Verdict};

impl Config {
    /// `test = []` says that a shipped build has no tests, and reads into the same value as no `test` at all.
    pub(super) fn note_empty_test_lists(&mut self, text: &str) -> Result<()> {
        if self.verdicts.iter().all(|verdict| verdict.source_verdict.is_none()) {
            return Ok(());
        }
        let file: toml::Table = toml::from_str(text)?;
        let tables = file.get("verdict").and_then(toml::Value::as_array).into_iter().flatten();
        for (verdict, table) in self.verdicts.iter_mut().zip(tables) {
            verdict.own_tests = verdict.source_verdict.is_some() && table.get("test").is_some();
        }
        Ok(())
    }

    pub(super) fn share_tests(&mut self) -> Result<()> {
        for index in 0..self.verdicts.len() {
            let Verdict { name, source_verdict: Some(wanted), .. } = self.verdicts[index].clone() else { continue };
            let mut share = || {
                let names = || self.verdicts.iter().map(|verdict| verdict.name.as_str());
                let source = names().position(|known| known == wanted).with_context(|| {
                    format!(
                        "there is no verdict `{wanted}` for its `source_verdict`.{}",
                        did_you_mean(&wanted, names())
                    )
                })?;
                let unoptimised = self.verdicts[source].clone();
                self.verdicts[index].inherit(unoptimised)?;
                self.verdicts[index].inline_tests |=
                    !self.verdicts[index].own_tests && self.verdicts[source].inline_tests;
                self.verdicts[source].is_compared |= !self.verdicts[index].own_tests;
                anyhow::Ok(())
            };
            share().with_context(|| format!("verdict `{name}`"))?;
        }
        Ok(())
    }
}

impl Verdict {
    /// Whether its own keys say where tests come from.
    pub(super) fn names_tests(&self) -> bool {
        !self.tests.is_empty() || self.source() != Source::Listed
    }

    /// Whether it runs other tests than `source` does, or none.
    fn has_own_tests(&self, source: &Self) -> bool {
        // A build of the same test programs may repeat how they are run.
        let runs_otherwise = self.libtest && !source.libtest
            || self.framework.is_some() && self.framework != source.framework
            || self.harness.is_some() && self.harness != source.harness;
        // The tests that cargo or CMake builds are programs of their own, and no part of the library that ships.
        let has_whole_programs = source.source() == Source::Programs
            && source.framework.is_none()
            && source.tests.iter().all(|test| test.is_pattern());
        let cannot_run_them = self.module.is_some() && (source.uses_cargo() && !self.libtest || has_whole_programs);
        self.own_tests || runs_otherwise || cannot_run_them
    }

    pub(super) fn inherit(&mut self, source: Self) -> Result<()> {
        let name = &source.name;
        ensure!(source.source_verdict.is_none(), "`{name}` cannot be a `source_verdict`, since it has one itself");
        ensure!(source.language.is_none(), "`{name}` cannot be a `source_verdict`, since it measures no module");
        refuse(&[("language", self.language.is_some())], "does not go with `source_verdict`")?;
        let has_programs = self.module.is_some() || !self.modules.is_empty() || self.has_test_list();
        ensure!(
            has_programs || source.uses_cargo() && !self.cargo.is_empty(),
            "it needs a build of its own: a `module`, `modules`, `ctest`, `project`, or `cargo` arguments such as `--release`"
        );
        let has_scope = !self.include.is_empty() || !self.exclude.is_empty() || self.all;
        if !has_scope {
            (self.include, self.exclude, self.all) = (source.include.clone(), source.exclude.clone(), source.all);
        }
        self.generated.extend(source.generated.clone());
        self.remap = source.remap.clone().into_iter().chain(std::mem::take(&mut self.remap)).collect();
        self.boolean_expressions |= source.boolean_expressions;
        self.ask_rustc = self.ask_rustc.or(source.ask_rustc);
        self.exclusion_markers |= source.exclusion_markers;
        self.own_tests = self.has_own_tests(&source);
        if self.own_tests { Ok(()) } else { self.take_tests(source) }
    }

    fn take_tests(&mut self, source: Self) -> Result<()> {
        let of_tests = [
            ("doctests", self.doctests),
            ("filter", !self.filter.is_empty()),
            ("env", !self.env.is_empty()),
            ("dirs", !self.dirs.is_empty()),
        ];
        refuse(
            &of_tests,
            "does not go with `source_verdict`, which gives the tests unless this verdict has a `test` list",
        )?;
        let runs_whole = source.frameworks().is_empty();
        if self.variants.is_empty() && self.module.is_none() && self.modules.is_empty() {
            self.variants = source.variants;
        }
        *self = Self {
            is_compared: true,
            tests: source.tests,
            libtest: source.libtest,
            doctests: source.doctests,
            framework: source.framework,
            whole_programs: self.project.is_some() && runs_whole,
            harness: source.harness,
            filter: source.filter,
            env: source.env,
            dirs: source.dirs,
            single_memory: self.single_memory || source.single_memory,
            no_counters: self.no_counters || source.no_counters,
            stub_imports: self.stub_imports || source.stub_imports,
            timeout: self.timeout.or(source.timeout),
            max_memory: self.max_memory.or(source.max_memory),
            max_stack: self.max_stack.or(source.max_stack),
            ..std::mem::take(self)
        };
        Ok(())
    }
}
