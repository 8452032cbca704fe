//! The rules between keys. A key that would have no effect is an error, so that nobody relies on it.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::Gate;
use witness_verify::layout::check_verdict_name;

use super::{Config, Justify, Source, Test, Verdict};
use witness_run::MAX_STACK_MIB;

/// A week.
const MAX_TIMEOUT_SECONDS: f64 = 604_800.0;
const MAX_MEMORY_MIB: u64 = 16_384;

impl Config {
    pub fn validate(&self) -> Result<()> {
        ensure!(!self.verdicts.is_empty(), "it has no [[verdict]], so there is nothing to measure");
        self.validate_parts()
    }

    pub(super) fn validate_parts(&self) -> Result<()> {
        check_gate(&self.gate)?;
        let is_traced = self.verdicts.iter().any(|verdict| verdict.source_verdict.is_some());
        refuse(&[("unexplained", self.gate.unexplained.is_some() && !is_traced)], "needs a `source_verdict`")?;
        // Some file systems ignore case.
        let mut names = HashSet::new();
        for verdict in &self.verdicts {
            let name = &verdict.name;
            check_verdict_name(name)?;
            ensure!(names.insert(name.to_lowercase()), "two verdicts are named `{name}`");
            check_verdict(verdict).with_context(|| format!("verdict `{name}`"))?;
        }
        Ok(())
    }
}

fn check_gate(gate: &Gate) -> Result<()> {
    let Gate { line, branch, condition, mcdc, requirements, statement, function, call, patch, mutants, .. } = *gate;
    let percentages = [
        ("line", line),
        ("branch", branch),
        ("condition", condition),
        ("mcdc", mcdc),
        ("requirements", requirements),
        ("statement", statement),
        ("function", function),
        ("call", call),
        ("patch", patch),
        ("mutants", mutants),
    ];
    for (key, percent) in percentages {
        ensure!(percent.is_none_or(|p| (0.0..=100.0).contains(&p)), "the gate's `{key}` must be from 0 to 100");
    }
    Ok(())
}

pub fn check_timeout(timeout: Option<f64>) -> Result<()> {
    let is_valid = timeout.is_none_or(|seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS);
    ensure!(is_valid, "`timeout` must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds");
    Ok(())
}

pub fn check_memory(mebibytes: u64) -> Result<()> {
    ensure!((1..=MAX_MEMORY_MIB).contains(&mebibytes), "`max_memory` must be from 1 to {MAX_MEMORY_MIB} MiB");
    Ok(())
}

pub fn check_stack(mebibytes: u32) -> Result<()> {
    ensure!((1..=MAX_STACK_MIB.into()).contains(&mebibytes), "`max_stack` must be from 1 to {MAX_STACK_MIB} MiB");
    Ok(())
}

/// Refuses the first of `keys` that is set.
pub(super) fn refuse(keys: &[(&str, bool)], why: &str) -> Result<()> {
    match keys.iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => bail!("`{key}` {why}"),
        None => Ok(()),
    }
}

fn check_verdict(verdict: &Verdict) -> Result<()> {
    check_gate(&verdict.gate)?;
    ensure!(verdict.gate.requirements.is_none(), "`requirements` belongs in the top-level [gate]");
    let is_idle = verdict.gate.unexplained.is_some() && verdict.source_verdict.is_none();
    refuse(&[("unexplained", is_idle)], "needs a `source_verdict`")?;
    check_timeout(verdict.timeout)?;
    verdict.max_memory.map(u64::from).map_or(Ok(()), check_memory)?;
    verdict.max_stack.map_or(Ok(()), check_stack)?;
    check_keys(verdict)?;
    let mut names = HashSet::new();
    for test in &verdict.tests {
        ensure!(!test.name.trim().is_empty(), "a test has an empty name");
        ensure!(names.insert(&test.name), "two tests are named `{}`", test.name);
        check_test(test, verdict.source()).with_context(|| format!("test `{}`", test.name))?;
    }
    verdict.justify.iter().try_for_each(check_justification)
}

fn check_keys(verdict: &Verdict) -> Result<()> {
    let source = verdict.source();
    let sandbox = [
        ("stub_imports", verdict.stub_imports),
        ("max_memory", verdict.max_memory.is_some()),
        ("env", !verdict.env.is_empty()),
        ("dirs", !verdict.dirs.is_empty()),
        ("libtest", verdict.libtest),
        ("max_stack", verdict.max_stack.is_some()),
        ("modules", !verdict.modules.is_empty()),
        ("framework", verdict.framework.is_some()),
    ];
    let lists = [
        ("ctest", verdict.ctest.is_some()),
        ("meson", verdict.meson.is_some()),
        ("project", verdict.project.is_some()),
    ];
    let sandbox = [&sandbox[..], &lists].concat();
    let programs =
        [&[("module", verdict.module.is_some()), ("modules", !verdict.modules.is_empty())][..], &lists].concat();
    if let Some(first) = programs.iter().position(|(_, is_set)| *is_set) {
        refuse(&programs[first + 1..], &format!("does not go with `{}`", programs[first].0))?;
    }
    let of_project = [
        ("configure", !verdict.configure.is_empty()),
        ("dependencies", !verdict.dependencies.is_empty()),
        ("whole_programs", verdict.whole_programs),
    ];
    refuse(if verdict.project.is_some() { &[] } else { &of_project }, "needs `project`")?;
    refuse(
        &[("whole_programs", verdict.whole_programs && verdict.framework.is_some())],
        "does not go with `framework`",
    )?;
    refuse(&[("debug", verdict.debug.is_some() && verdict.module.is_none())], "needs `module`")?;
    refuse(&[("trim_debug", verdict.trims_debug() && verdict.debug.is_some())], "does not go with `debug`")?;
    if source != Source::Mojo {
        refuse(
            &[("sources", !verdict.sources.is_empty()), ("suites", !verdict.suites.is_empty())],
            "needs `language`",
        )?;
    }
    let of_cargo = [
        ("cargo", !verdict.cargo.is_empty()),
        ("variants", !verdict.variants.is_empty()),
        ("doctests", verdict.doctests),
    ];
    verdict.variant_flags()?;
    if source != Source::Libtest {
        refuse(&of_cargo, "needs `libtest = true`")?;
        let has_idle_filter = !verdict.filter.is_empty() && source != Source::Programs;
        refuse(&[("filter", has_idle_filter)], "needs `libtest = true`, `modules`, `ctest` or `framework`")?;
    }
    match source {
        Source::Mojo => {
            let wasm = [
                ("module", verdict.module.is_some()),
                ("harness", verdict.harness.is_some()),
                ("include", !verdict.include.is_empty()),
                ("all", verdict.all),
                ("generated", !verdict.generated.is_empty()),
                ("boolean_expressions", verdict.boolean_expressions),
                ("per_copy", verdict.gate.per_copy == Some(true)),
                ("macro", verdict.justify.iter().any(|own| own.macro_name.is_some())),
                ("ask_rustc", verdict.ask_rustc.is_some()),
                ("remap", !verdict.remap.is_empty()),
                ("single_memory", verdict.single_memory),
                ("no_counters", verdict.no_counters),
            ];
            refuse(&[&wasm[..], &sandbox].concat(), "does not go with `language`, which measures `sources`")
        }
        Source::Libtest => {
            let others = [&lists[..], &[("framework", verdict.framework.is_some())]].concat();
            refuse(&others, "does not go with `libtest`")?;
            refuse(if verdict.uses_cargo() { &[] } else { &of_cargo }, "does not go with `module` or `modules`")
        }
        Source::Programs if verdict.has_test_list() || !verdict.modules.is_empty() => Ok(()),
        Source::Harness if !verdict.modules.is_empty() => {
            bail!("`modules` does not go with `harness`, which runs one `module`")
        }
        Source::Harness | Source::Listed | Source::Programs if verdict.module.is_none() => {
            bail!(
                "it needs a `module`, `modules`, `ctest`, `libtest = true` or a `language`, or a CMake or Meson `project`"
            )
        }
        Source::Harness => refuse(&sandbox, "does not go with `harness`, which runs the tests itself"),
        Source::Listed if verdict.tests.is_empty() && !verdict.own_tests => {
            bail!("it has no tests; add a [[verdict.test]], `libtest = true`, a `framework` or a `harness`")
        }
        Source::Listed | Source::Programs => Ok(()),
    }
}

fn check_test(test: &Test, source: Source) -> Result<()> {
    check_timeout(test.timeout)?;
    let has_file = test.expect_stdout_file.is_some();
    refuse(&[("expect_stdout_file", has_file && test.expect_stdout.is_some())], "does not go with `expect_stdout`")?;
    let is_golden_pattern = has_file && source == Source::Programs && test.is_pattern();
    ensure!(
        !is_golden_pattern || test.name.matches('*').count() <= 1,
        "with `expect_stdout_file`, its name may have one `*`"
    );
    if source != Source::Listed && (source != Source::Programs || test.is_pattern()) {
        let own = [
            ("program", test.program.is_some()),
            ("invoke", test.invoke.is_some()),
            ("args", test.args.is_some()),
            ("expect", test.expect.is_some()),
            ("stdin", test.stdin.is_some()),
            ("expect_stdout", test.expect_stdout.is_some()),
            ("env", !test.env.is_empty()),
            ("expect_stdout_file", has_file && !is_golden_pattern),
            ("dirs", !test.dirs.is_empty() && !is_golden_pattern),
            ("timeout", test.timeout.is_some()),
        ];
        return refuse(&own, "has no effect here: the tests come from elsewhere, and this entry only names some");
    }
    refuse(&[("program", test.program.is_some() && source == Source::Listed)], "needs `modules`")?;
    match (&test.invoke, &test.args) {
        (Some(_), Some(_)) => bail!("it has both `invoke` and `args`"),
        (None, None) => bail!("it needs `invoke`, or `args` for a WASI command (`args = []` for none)"),
        (Some(calls), None) => ensure!(!calls.as_slice().is_empty(), "`invoke` is empty"),
        (None, Some(_)) => {}
    }
    Ok(())
}

fn check_justification(justify: &Justify) -> Result<()> {
    let Justify { file, function, lines, condition, arm, reason, .. } = justify;
    ensure!(!reason.trim().is_empty(), "a justification has an empty `reason`");
    let named = || format!("the justification \"{reason}\"");
    ensure!(
        file.is_some() || function.is_some() || condition.is_some() || arm.is_some() || justify.macro_name.is_some(),
        "{} needs a `file`, a `function` or a `condition`, or else an `arm` or a `macro`",
        named()
    );
    ensure!(condition.is_none() || arm.is_none(), "{} has both a `condition` and an `arm`", named());
    ensure!(justify.mutant.is_none() || arm.is_none(), "{} has both a `mutant` and an `arm`", named());
    ensure!(justify.nth != Some(0), "{} has `nth = 0`; it counts from 1", named());
    let parts =
        [("nth", justify.nth.is_some()), ("macro", justify.macro_name.is_some()), ("mutant", justify.mutant.is_some())];
    refuse(if justify.unexplained { &parts } else { &[] }, "does not go with `unexplained`")?;
    if let Some([first, last]) = lines {
        ensure!(file.is_some(), "{} has `lines` and no `file`", named());
        ensure!((1..=*last).contains(first), "{} needs `lines = [FIRST, LAST]`, counted from 1", named());
    }
    Ok(())
}
