//! `source_verdict`: a shipped build takes its tests, and by default its scope, from the unoptimised one.

use anyhow::{Context, Result, ensure};
use witness_core::text::did_you_mean;

use super::check::refuse;
use super::{Config, Verdict};

impl Config {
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
                self.verdicts[source].is_compared = true;
                let source = self.verdicts[source].clone();
                self.verdicts[index].inherit(source)
            };
            share().with_context(|| format!("verdict `{name}`"))?;
        }
        Ok(())
    }
}

impl Verdict {
    fn inherit(&mut self, source: Self) -> Result<()> {
        let name = &source.name;
        ensure!(source.source_verdict.is_none(), "`{name}` cannot be a `source_verdict`, since it has one itself");
        ensure!(source.language.is_none(), "`{name}` cannot be a `source_verdict`, since it measures no module");
        let of_tests = [
            ("test", !self.tests.is_empty()),
            ("libtest", self.libtest),
            ("doctests", self.doctests),
            ("framework", self.framework.is_some()),
            ("harness", self.harness.is_some()),
            ("filter", !self.filter.is_empty()),
            ("env", !self.env.is_empty()),
            ("dirs", !self.dirs.is_empty()),
            ("language", self.language.is_some()),
        ];
        refuse(&of_tests, "does not go with `source_verdict`, which gives the tests")?;
        let has_programs = self.module.is_some() || !self.modules.is_empty() || self.ctest.is_some();
        ensure!(
            has_programs || source.uses_cargo() && !self.cargo.is_empty(),
            "it needs a build of its own: a `module`, `modules`, `ctest`, or `cargo` arguments such as `--release`"
        );
        let has_scope = !self.include.is_empty() || !self.exclude.is_empty() || self.all;
        if !has_scope {
            (self.include, self.exclude, self.all) = (source.include, source.exclude, source.all);
        }
        self.generated.extend(source.generated);
        self.remap = source.remap.into_iter().chain(std::mem::take(&mut self.remap)).collect();
        *self = Self {
            is_compared: true,
            tests: source.tests,
            libtest: source.libtest,
            doctests: source.doctests,
            framework: source.framework,
            harness: source.harness,
            filter: source.filter,
            env: source.env,
            dirs: source.dirs,
            boolean_expressions: self.boolean_expressions || source.boolean_expressions,
            exclusion_markers: self.exclusion_markers || source.exclusion_markers,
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
