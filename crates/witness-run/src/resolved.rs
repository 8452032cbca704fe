//! Checks a test against a binary, and turns it into calls.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};

use super::framework::old_formats;
use super::program::Program;
use super::{Action, Ending, Environment, Rules, TestSpec, ctest, libtest};

pub struct ResolvedTest<'t> {
    pub test: &'t TestSpec,
    /// Exports and their arguments. Empty for an ignored test.
    pub calls: Vec<(usize, &'t str)>,
    /// The last call runs the binary as a command, so that it ends with a status.
    pub is_command: bool,
    /// The last call's results, or the status.
    pub expected: Option<String>,
    pub invocation: String,
    pub rules: Rules,
    pub variation: Option<Variation>,
}

/// A mutant to turn on, and the most steps that the test may then take.
#[derive(Clone, Copy)]
pub struct Variation {
    pub mutant: u32,
    pub steps: u64,
}

impl<'t> ResolvedTest<'t> {
    pub fn new(test: &'t TestSpec, program: &dyn Program, rules: Rules) -> Result<Self> {
        let exports = program.exports();
        let entry = program.entry().and_then(|name| exports.index(name).map(|export| (name, export)));
        let command = || entry.context("it is not a WASI command: it exports neither `_start` nor `wasi:cli/run`");
        let (calls, invocation) = match &test.action {
            Action::Calls(specs) => {
                ensure!(!specs.is_empty(), "it has no calls");
                let resolve = |spec: &'t String| {
                    let (export, arguments) = exports.resolve(spec)?;
                    program.check_arguments(export, arguments).with_context(|| format!("cannot call `{spec}`"))?;
                    Ok((export, arguments))
                };
                (specs.iter().map(resolve).collect::<Result<_>>()?, specs.join("; "))
            }
            Action::Command => {
                let (name, export) = command()?;
                let words = std::iter::once(name.to_owned()).chain(test.environment.args.iter().map(|arg| quoted(arg)));
                (vec![(export, "")], words.collect::<Vec<_>>().join(" "))
            }
            Action::Libtest { name, .. } | Action::ShouldPanic { name } | Action::Case { name, .. } => {
                (if test.action.is_ignored() { Vec::new() } else { vec![(command()?.1, "")] }, name.clone())
            }
            Action::Skipped { .. } => (Vec::new(), test.name.clone()),
        };
        if let Ending::Ctest(properties) = &test.expect.ending {
            ctest::check(properties, rules)?;
        }
        let last = calls.last().map(|&(export, _)| export);
        let is_command = last.is_some() && last == entry.map(|(_, export)| export);
        let expected = match (&test.expect.ending, last) {
            (Ending::Value(text), Some(_)) if is_command => match text.trim().parse::<i32>() {
                Ok(status) => Some(status.to_string()),
                Err(_) => bail!("cannot expect `{text}`: a command ends with an exit status, which is a number"),
            },
            (Ending::Value(text), Some(export)) => {
                Some(program.canonical_results(export, text).with_context(|| format!("cannot expect `{text}`"))?)
            }
            _ => is_command.then(|| "0".to_owned()),
        };
        Ok(Self { test, calls, is_command, expected, invocation, rules, variation: None })
    }

    pub fn environment(&self) -> Cow<'t, Environment> {
        let given = &self.test.environment;
        let args = match &self.test.action {
            // libtest would ask for the number of cores, which some releases answer as unsupported.
            Action::ShouldPanic { name } if self.rules == Rules::Current => {
                [vec!["--test-threads=1".to_owned()], libtest::arguments(name)].concat()
            }
            Action::Libtest { name, .. } | Action::ShouldPanic { name } => libtest::arguments(name),
            Action::Case { framework, name, index, .. } if self.rules == Rules::BeforeFormat3 => {
                [given.args.clone(), old_formats::selecting(*framework, name, *index)].concat()
            }
            Action::Case { framework, name, index, .. } => {
                let mut environment = given.clone();
                framework.select(name, *index, &mut environment);
                return Cow::Owned(environment);
            }
            Action::Calls(_) | Action::Command | Action::Skipped { .. } => return Cow::Borrowed(given),
        };
        Cow::Owned(Environment { args, ..given.clone() })
    }
}

fn quoted(argument: &str) -> String {
    let is_plain = !argument.is_empty() && !argument.contains(|c: char| c.is_whitespace() || c == '"');
    if is_plain { argument.to_owned() } else { serde_json::Value::from(argument).to_string() }
}
