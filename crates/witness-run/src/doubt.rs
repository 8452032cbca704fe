//! A test that passes by failing, or by what it prints, may do so only because the sandbox refused it something.

use super::Rules;
use super::host::Refusal;
use super::resolved::ResolvedTest;
use super::session::Attempt;

/// Why the attempt is no pass, whatever it did.
pub fn reason(resolved: &ResolvedTest, attempt: &Attempt) -> Option<String> {
    let refusal = attempt.refusals.iter().find(|refusal| counts(resolved, refusal))?;
    Some(format!("the sandbox may have decided its result: {}", refusal.describe()))
}

/// Whether the test cannot pass after this refusal.
pub fn counts(resolved: &ResolvedTest, refusal: &Refusal) -> bool {
    // Any test may skip its work where it finds no file.
    resolved.rules == Rules::Current && (*refusal == Refusal::LeftOut || resolved.test.may_pass_by_failing())
}
