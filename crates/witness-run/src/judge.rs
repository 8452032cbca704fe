//! Decides whether a test passed. Its reasons go into evidence, so they name nothing of the machine.

use wasmtime::Trap;
use witness_core::model::TestResult;

use super::framework::{Report, old_formats};
use super::resolved::ResolvedTest;
use super::session::{Attempt, Stop};
use super::{Action, Ending, Rules, ctest, doubt, libtest, panics};

/// How many characters of a value a reason repeats.
const REPEATED: usize = 200;
pub const SKIPS_ITSELF: &str = "it skips itself";

/// The result, and the reason unless it passed. A `#[should_panic]` test may name the message that it expects.
pub fn judge(resolved: &ResolvedTest, attempt: &Attempt, message: Option<&str>) -> (TestResult, Option<String>) {
    let test = resolved.test;
    if let Stop::TimedOut(limit) = attempt.stop {
        return (TestResult::TimedOut, Some(format!("it did not end within {} s", limit.as_secs_f64())));
    }
    let report = report(resolved, attempt);
    if let Some(reason) = skipped(resolved, attempt, report.as_ref()) {
        return (TestResult::Ignored, Some(reason.to_owned()));
    }
    if let Some(reason) = doubt::reason(resolved, attempt) {
        return (TestResult::Failed, Some(reason));
    }
    if test.should_panic()
        && resolved.rules != Rules::BeforeFormat3
        && let Some(lacking) = panics::caused_by_sandbox(attempt, message)
    {
        return (TestResult::Failed, Some(lacking.to_owned()));
    }
    let fault = fault(resolved, attempt, message);
    // Such a panic is not the one that a `#[should_panic]` test waits for.
    let may_be_unsupported = fault.is_some() || test.should_panic();
    if let Some(lacking) = panics::unsupported(attempt).filter(|_| may_be_unsupported) {
        let name = if let Action::Libtest { name, .. } | Action::ShouldPanic { name } = &test.action {
            name
        } else {
            &test.name
        };
        return (
            TestResult::Failed,
            Some(format!("it needs {lacking}, which WebAssembly lacks; {}", libtest::skipping(name))),
        );
    }
    if let Some(mut fault) = fault {
        if let Some(limit) = attempt.refused_at {
            fault += &format!(", after it met the memory limit of {} MiB", limit >> 20);
        }
        if matches!(attempt.stop, Stop::Trapped { trap: Some(Trap::StackOverflow), .. }) {
            fault += "; `max_stack` (--max-stack) allows more";
        }
        return (TestResult::Failed, Some(fault));
    }
    let failed = |reason: String| (TestResult::Failed, Some(reason));
    match (&test.action, report) {
        (Action::Libtest { .. }, _) => libtest::verdict(&attempt.stdout.text()),
        (Action::Case { framework, .. }, Some(Report::Failed)) => {
            failed(format!("{framework} reports a failure in it, though the program does not fail"))
        }
        (Action::Case { framework, .. }, Some(Report::NeverStarted)) => {
            failed(format!("{framework} counts it as passed, but the program's set-up skipped it, so it never ran"))
        }
        (Action::Case { framework, .. }, Some(Report::Silent | Report::Skipped)) => {
            failed(format!("{framework} did not report that this one case passed"))
        }
        _ => (TestResult::Passed, None),
    }
}

/// What is wrong with how it ended, or with what it printed.
pub fn fault(resolved: &ResolvedTest, attempt: &Attempt, message: Option<&str>) -> Option<String> {
    if resolved.test.should_panic() {
        return panics::not_as_expected(attempt, message);
    }
    match under_ctest(resolved, attempt) {
        Some(finished) => finished.fault(),
        None => wrong_ending(resolved, attempt),
    }
    .or_else(|| wrong_output(resolved, attempt))
}

/// What its framework says, if it is a case of one.
fn report(resolved: &ResolvedTest, attempt: &Attempt) -> Option<Report> {
    let Action::Case { framework, name, .. } = &resolved.test.action else { return None };
    Some(match resolved.rules {
        Rules::Current => framework.report(name, &attempt.stdout.text()),
        Rules::BeforeFormat3 => old_formats::report(*framework, &attempt.stdout.text()),
    })
}

fn under_ctest<'t>(resolved: &ResolvedTest<'t>, attempt: &Attempt) -> Option<ctest::Finished<'t>> {
    let Ending::Ctest(properties) = &resolved.test.expect.ending else { return None };
    Some(ctest::Finished::new(properties, resolved, status(resolved, attempt)?, attempt))
}

/// The exit status of a command that got as far as one.
fn status(resolved: &ResolvedTest, attempt: &Attempt) -> Option<i32> {
    match &attempt.stop {
        _ if !resolved.is_command || attempt.early => None,
        // A component's `run` returns `ok` or `err`.
        Stop::Returned(results) => Some((results == "err").into()),
        &Stop::Exited(status) => Some(status),
        Stop::Trapped { .. } | Stop::TimedOut(_) => None,
    }
}

/// Why a test that started is taken as ignored.
fn skipped(resolved: &ResolvedTest, attempt: &Attempt, report: Option<&Report>) -> Option<&'static str> {
    status(resolved, attempt)?;
    if report == Some(&Report::Skipped) {
        return Some(SKIPS_ITSELF);
    }
    under_ctest(resolved, attempt)?.skipped()
}

fn wrong_ending(resolved: &ResolvedTest, attempt: &Attempt) -> Option<String> {
    let exited = |status: i32| (format!("it exited with status {status}"), Some(status.to_string()));
    let (happened, value) = match &attempt.stop {
        Stop::Trapped { cause, .. } => (format!("it trapped: {cause}"), None),
        // A component's `run` returns `ok` or `err`.
        Stop::Returned(results) if resolved.is_command => exited((results == "err").into()),
        Stop::Returned(results) if results.is_empty() => ("it returned".to_owned(), Some(String::new())),
        Stop::Returned(results) => (format!("it returned {}", shortened(results)), Some(results.clone())),
        &Stop::Exited(status) if resolved.is_command => exited(status),
        &Stop::Exited(status) => (exited(status).0, None),
        Stop::TimedOut(_) => return None,
    };
    if attempt.early {
        return Some(format!("before the call under test, {happened}"));
    }
    let as_expected = value.is_some() && (resolved.expected.is_none() || resolved.expected == value);
    match (&resolved.test.expect.ending, &resolved.expected) {
        (Ending::Trap, _) if matches!(attempt.stop, Stop::Trapped { .. }) => None,
        (Ending::Trap, _) => Some(format!("expected a trap, but {happened}")),
        _ if as_expected => None,
        (Ending::Value(_), Some(expected)) => Some(format!("expected {}, but {happened}", shortened(expected))),
        _ => Some(happened),
    }
}

fn wrong_output(resolved: &ResolvedTest, attempt: &Attempt) -> Option<String> {
    let expected = resolved.test.expect.stdout.as_ref()?;
    if attempt.stdout.dropped > 0 {
        return Some("it printed too much for its output to be compared".to_owned());
    }
    if attempt.stdout.bytes == expected.as_bytes() {
        return None;
    }
    let printed = attempt.stdout.text();
    let same = expected.split_inclusive('\n').zip(printed.split_inclusive('\n')).take_while(|(a, b)| a == b).count();
    let line = |text: &str| {
        let line = text.split_inclusive('\n').nth(same);
        line.map_or("nothing".to_owned(), |line| serde_json::Value::from(shortened(line)).to_string())
    };
    Some(format!("expected {} on line {} of its output, but it printed {}", line(expected), same + 1, line(&printed)))
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(REPEATED).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
