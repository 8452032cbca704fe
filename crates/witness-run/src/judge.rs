//! Decides whether a test passed. Its reasons go into evidence, so they name nothing of the machine.

use wasmtime::Trap;
use witness_core::model::TestResult;

use super::resolved::ResolvedTest;
use super::session::{Attempt, Stop};
use super::{Action, Ending, ctest, libtest, panics};

/// How many characters of a value a reason repeats.
const REPEATED: usize = 200;

/// The result, and the reason unless it passed. A `#[should_panic]` test may name the message that it expects.
pub fn judge(resolved: &ResolvedTest, attempt: &Attempt, message: Option<&str>) -> (TestResult, Option<String>) {
    let test = resolved.test;
    if let Stop::TimedOut(limit) = attempt.stop {
        return (TestResult::TimedOut, Some(format!("it did not end within {} s", limit.as_secs_f64())));
    }
    if let Some(reason) = skipped(resolved, attempt) {
        return (TestResult::Ignored, Some(reason.to_owned()));
    }
    let fault = match (&test.action, &test.expect.ending, status(resolved, attempt)) {
        (Action::ShouldPanic { .. }, ..) => panics::not_as_expected(attempt, message),
        (_, Ending::Ctest(rules), Some(status)) => ctest::fault(rules, status, &attempt.printed()),
        _ => wrong_ending(resolved, attempt).or_else(|| wrong_output(resolved, attempt)),
    };
    // Such a panic is not the one that a `#[should_panic]` test waits for.
    let may_be_unsupported = fault.is_some() || matches!(test.action, Action::ShouldPanic { .. });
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
    match test.action {
        Action::Libtest { .. } => libtest::verdict(&attempt.stdout.text()),
        Action::Case { framework, .. } if !framework.passed_one(&attempt.stdout.text()) => {
            (TestResult::Failed, Some(format!("{framework} did not report that this one case passed")))
        }
        _ => (TestResult::Passed, None),
    }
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
fn skipped(resolved: &ResolvedTest, attempt: &Attempt) -> Option<&'static str> {
    let status = status(resolved, attempt)?;
    match (&resolved.test.action, &resolved.test.expect.ending) {
        (Action::Case { framework, .. }, _) if framework.skipped_one(&attempt.stdout.text()) => Some("it skips itself"),
        (_, Ending::Ctest(rules)) if ctest::is_skipped(rules, status, &attempt.printed()) => {
            Some("CTest would skip it")
        }
        _ => None,
    }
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
