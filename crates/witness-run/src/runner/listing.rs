//! Asks a test program which tests it has.

use anyhow::{Context, Result, bail, ensure};

use super::Runner;
use crate::framework::{Answer, Listed};
use crate::judge::judge;
use crate::panics::{self, Mark};
use crate::session::{Attempt, Stop};
use crate::{Action, Environment, Framework, TestSpec, libtest};

impl Runner<'_> {
    /// The tests of a Rust test binary. `environment.args` select those that run, as they do for `cargo test`.
    pub fn libtests(&self, binary: usize, environment: &Environment) -> Result<Vec<TestSpec>> {
        let print = |environment: Environment| match self.ask(binary, environment, None)? {
            (attempt, _, Some(fault)) => bail!("{}", format!("{fault}\n{}", attempt.stderr.text()).trim_end()),
            (attempt, ..) => Ok(attempt.stdout.text()),
        };
        libtest::list(binary, environment, print).context("cannot list the tests")
    }

    /// A test for each case that the command `whole` would run or ignore.
    pub fn cases(&self, framework: Framework, whole: &TestSpec) -> Result<Vec<TestSpec>> {
        let print = |flags: &[&str]| {
            let mut environment = whole.environment.clone();
            environment.args.extend(flags.iter().map(ToString::to_string));
            let (attempt, gated_cases, fault) = self.ask(whole.binary, environment, None)?;
            // The status says little: Catch2 exits with the length of its list.
            if let (Stop::Trapped { .. } | Stop::TimedOut(_), Some(fault)) = (&attempt.stop, fault) {
                bail!("{}", format!("{fault}\n{}", attempt.stderr.text()).trim_end());
            }
            Ok(Answer { stdout: attempt.stdout.text(), stderr: attempt.stderr.text(), gated_cases })
        };
        let listed = framework.list(&print, !whole.environment.args.is_empty()).context("cannot list the cases")?;
        let test = |Listed { name, index, is_disabled }| TestSpec {
            name: name.clone(),
            action: Action::Case { framework, name, index, ignored: is_disabled },
            ..whole.clone()
        };
        Ok(listed.into_iter().map(test).collect())
    }

    /// The word that makes libtest take the test `name` for one that should panic.
    pub(super) fn find_mark(&self, test: &TestSpec, name: &str) -> Result<Option<Mark>> {
        let memory = self.session(self.program(test.binary)?, &Environment::default())?.initial_memory();
        let selecting = ["--exact", "--", name].map(String::from);
        for mark in panics::possible_marks(&memory.unwrap_or_default(), name) {
            let listing = libtest::listing_ordinary(&test.environment, &selecting);
            let (attempt, ..) = self.ask(test.binary, listing, Some(mark.address))?;
            if libtest::names(&attempt.stdout.text()).eq([name]) {
                return Ok(Some(mark));
            }
        }
        Ok(None)
    }

    /// Runs a command for no credit. Gives the cases that it offered to a gate, and why it failed, if it did.
    fn ask(
        &self,
        binary: usize,
        environment: Environment,
        cleared_word: Option<usize>,
    ) -> Result<(Attempt, Vec<String>, Option<String>)> {
        let test = TestSpec { binary, environment, ..TestSpec::default() };
        let resolved = self.resolve(&test)?;
        let mut session = self.session(self.program(binary)?, &test.environment)?;
        session.cleared_word = cleared_word;
        let attempt = session.attempt(&resolved.calls, self.options.timeout)?;
        ensure!(attempt.stdout.dropped == 0, "the list is longer than the limit on output");
        let (_, fault) = judge(&resolved, &attempt, None);
        Ok((attempt, std::mem::take(&mut session.cases().names), fault))
    }
}
