//! Decides whether a test passed. Its reasons go into evidence, so they name nothing of the machine.

use witness_core::model::TestResult;

use super::plan::Plan;
use super::session::{Attempt, Stop};
use super::{Action, Ending, libtest};

/// How many characters of a value a reason repeats.
const REPEATED: usize = 200;

/// The result, and the reason unless it passed.
pub fn judge(plan: &Plan, attempt: &Attempt) -> (TestResult, Option<String>) {
    if let Stop::TimedOut(limit) = attempt.stop {
        return (TestResult::TimedOut, Some(format!("it did not end within {} s", limit.as_secs_f64())));
    }
    if let Some(mut fault) = wrong_ending(plan, attempt).or_else(|| wrong_output(plan, attempt)) {
        if let Some(limit) = attempt.refused_at {
            fault += &format!(", after it met the memory limit of {} MiB", limit >> 20);
        }
        return (TestResult::Failed, Some(fault));
    }
    match plan.test.action {
        Action::Libtest { .. } => libtest::verdict(&attempt.stdout.text()),
        _ => (TestResult::Passed, None),
    }
}

fn wrong_ending(plan: &Plan, attempt: &Attempt) -> Option<String> {
    let exited = |status: i32| (format!("it exited with status {status}"), Some(status.to_string()));
    let (happened, value) = match &attempt.stop {
        Stop::Trapped { cause, .. } => (format!("it trapped: {cause}"), None),
        // A component's `run` returns `ok` or `err`.
        Stop::Returned(results) if plan.is_command => exited((results == "err").into()),
        Stop::Returned(results) if results.is_empty() => ("it returned".to_owned(), Some(String::new())),
        Stop::Returned(results) => (format!("it returned {}", shortened(results)), Some(results.clone())),
        &Stop::Exited(status) if plan.is_command => exited(status),
        &Stop::Exited(status) => (exited(status).0, None),
        Stop::TimedOut(_) => return None,
    };
    if attempt.early {
        return Some(format!("before the call under test, {happened}"));
    }
    let as_expected = value.is_some() && (plan.expected.is_none() || plan.expected == value);
    match (&plan.test.expect.ending, &plan.expected) {
        (Ending::Trap, _) if matches!(attempt.stop, Stop::Trapped { .. }) => None,
        (Ending::Trap, _) => Some(format!("expected a trap, but {happened}")),
        _ if as_expected => None,
        (Ending::Value(_), Some(expected)) => Some(format!("expected {}, but {happened}", shortened(expected))),
        _ => Some(happened),
    }
}

fn wrong_output(plan: &Plan, attempt: &Attempt) -> Option<String> {
    let expected = plan.test.expect.stdout.as_ref()?;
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
