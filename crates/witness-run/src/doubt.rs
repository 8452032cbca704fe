//! A test that passes by failing, or by what it prints, may do so only because the sandbox refused it something.

use super::host::Refusal;
use super::resolved::ResolvedTest;
use super::session::Attempt;
use super::{Ending, Rules};

/// Why the attempt is no pass, whatever it did.
pub fn reason(resolved: &ResolvedTest, attempt: &Attempt) -> Option<String> {
    let refusal = attempt.refusals.iter().find(|refusal| counts(resolved, refusal))?;
    Some(format!("the sandbox may have decided its result: {}", refusal.describe()))
}

/// Whether the test cannot pass after this refusal.
pub fn counts(resolved: &ResolvedTest, refusal: &Refusal) -> bool {
    let test = resolved.test;
    match resolved.rules {
        Rules::Current => test.may_pass_by_failing(),
        Rules::BeforeRefusals => match (&test.expect.ending, refusal) {
            (Ending::Ctest(rules), Refusal::AboveFolder) => rules.will_fail || !rules.pass_patterns.is_empty(),
            (Ending::Ctest(rules), Refusal::MissingFolder) => rules.will_fail,
            (_, Refusal::NoFolder) => test.should_panic() && test.environment.dirs.is_empty(),
            _ => false,
        },
        Rules::BeforeFormat3 => false,
    }
}
