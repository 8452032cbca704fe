//! Splits the runs of a C or C++ test program into the cases of its framework.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use witness_core::model::{NotRun, TestResult};
use witness_io::log;
use witness_run::{Ending, Framework, TestSpec};

use super::{Discovery, NO_CASES};
use crate::suite::prepare::Prepared;

const NOT_SELECTED: &str = "no command that runs selects it";

impl Discovery<'_> {
    fn uses(&self, framework: Framework, binary: usize) -> bool {
        let debug = self.prepared.debug.iter().map(|file| &file.bytes);
        debug.chain([&self.prepared.originals[binary]]).any(|bytes| framework.is_in(bytes))
    }

    /// A CMake project often has plain programs beside those of its framework. They are one test each.
    pub(super) fn check_framework(&self, framework: Framework) -> Result<()> {
        let Prepared { programs, verdict, .. } = self.prepared;
        let others: Vec<usize> = (0..programs.len()).filter(|&binary| !self.uses(framework, binary)).collect();
        for &binary in &others {
            let file = witness_io::files::file_name(&programs[binary].path);
            let hint = match Framework::ALL.into_iter().find(|&other| self.uses(other, binary)) {
                Some(other) => format!(": it uses {other}"),
                // Nobody said that it would be.
                None if verdict.framework.is_none() => continue,
                None if framework == Framework::Unity => {
                    ", or it has no function names, or a runner generated before Unity 2.5".to_owned()
                }
                None => String::new(),
            };
            ensure!(
                verdict.has_test_list() && others.len() < programs.len(),
                "{file} is not a {framework} program{hint}"
            );
            log!("warning: {}: {file} runs as one test, since it is not a {framework} program{hint}", verdict.name);
        }
        Ok(())
    }

    /// Each run of a program, or each case in it. `plain` is the program with no arguments.
    pub(super) fn add_commands(&mut self, mut plain: TestSpec, mut commands: Vec<TestSpec>) -> Result<()> {
        for command in commands.iter_mut().chain([&mut plain]) {
            command.environment.env.extend(self.environment.env.clone());
            command.environment.dirs.extend(self.environment.dirs.clone());
        }
        let framework = self.prepared.framework.filter(|&framework| self.uses(framework, plain.binary));
        let Some(framework) = framework else {
            self.tests.extend(commands.into_iter().map(|command| (command.name.clone(), command)));
            return Ok(());
        };
        let (first, mut runs_whole) = (self.tests.len(), false);
        for command in &commands {
            let rules = if let Ending::Ctest(rules) = &command.expect.ending { rules } else { &Default::default() };
            // Such rules speak of the whole run.
            if rules.will_fail || !rules.pass_patterns.is_empty() || command.expect.stdout.is_some() {
                self.tests.push((command.name.clone(), command.clone()));
                runs_whole = true;
                continue;
            }
            // A pattern may be meant for the summary on the console, which these cases do not print.
            if framework.reports_xml() && !rules.fail_patterns.is_empty() {
                self.tests.push((command.name.clone(), command.clone()));
            }
            let mut cases = self.ask(command, |runner, copy| runner.cases(framework, copy))?;
            if cases.is_empty() {
                self.found.not_run.push(NotRun::new(&command.name, NO_CASES));
                cases.push(TestSpec { binary: command.binary, ..TestSpec::skipped(&command.name, NO_CASES) });
            }
            let fail_together = self.fail_only_together(command, &cases)?;
            let places = self.tests.len()..self.tests.len() + cases.len();
            self.add_parts(command, cases);
            if fail_together {
                let name = format!("{} (its cases together)", command.name);
                self.tests.push((command.name.clone(), TestSpec { name, ..command.clone() }));
                self.clashing.push(places);
            }
        }
        // GoogleTest also takes a filter from a variable, or from the program's `main`.
        let lists_all = framework != Framework::GoogleTest && commands.iter().any(|it| it.environment.args.is_empty());
        if runs_whole || lists_all {
            return Ok(());
        }
        plain.environment = commands.into_iter().next().map_or(plain.environment, |command| command.environment);
        self.add_unselected_cases(framework, plain, first)
    }

    /// The user's runner starts the program once, and there one case may break another that passes alone.
    fn fail_only_together(&mut self, whole: &TestSpec, cases: &[TestSpec]) -> Result<bool> {
        // With a filter, the whole program would run what the user has left out.
        if cases.len() < 2 || !self.prepared.verdict.filter.is_empty() {
            return Ok(false);
        }
        if self.ask(whole, |runner, copy| runner.run(copy))?.case.result != TestResult::Failed {
            return Ok(false);
        }
        for case in cases {
            let case = TestSpec { environment: whole.environment.clone(), ..case.clone() };
            if self.ask(&case, |runner, copy| runner.run(copy))?.case.result.is_failure() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The cases of a program that the arguments or variables of its commands leave out. Its tests start at `first`.
    fn add_unselected_cases(&mut self, framework: Framework, mut whole: TestSpec, first: usize) -> Result<()> {
        framework.select_all(&mut whole.environment);
        let all = self.ask(&whole, |runner, copy| runner.cases(framework, copy))?;
        let listed: HashSet<&str> = self.tests[first..].iter().map(|(_, test)| test.name.as_str()).collect();
        let skipped = |case: TestSpec| TestSpec { binary: whole.binary, ..TestSpec::skipped(&case.name, NOT_SELECTED) };
        let others = all.into_iter().filter(|case| !listed.contains(case.name.as_str())).map(skipped).collect();
        self.add_parts(&whole, others);
        Ok(())
    }
}
