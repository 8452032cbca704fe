//! Unity always runs its cases in one order, so a case may rely on what those before it left behind.

use anyhow::Result;
use witness_core::model::TestResult;

use super::Runner;
use crate::framework::unity;
use crate::resolved::ResolvedTest;
use crate::session::{Attempt, Session, Stop};
use crate::{Action, Framework, Rules, doubt, judge};

impl Runner<'_> {
    /// For a Unity case that failed alone: its run after the cases before it, unless any of them fails there.
    pub(super) fn after_earlier_cases(
        &self,
        resolved: &ResolvedTest,
    ) -> Result<Option<(Session<'_>, Attempt, TestResult)>> {
        let Action::Case { framework: Framework::Unity, ref name, index: index @ 1.., .. } = resolved.test.action
        else {
            return Ok(None);
        };
        let run_first = |count: usize| -> Result<_> {
            let mut session = self.start(self.program(resolved.test.binary)?, resolved, None)?;
            session.cases().open = 0..count;
            let attempt = self.attempt(&mut session, resolved)?;
            Ok((unity::totals(&attempt.stdout.text()), session, attempt))
        };
        let (totals, mut session, attempt) = run_first(index as usize + 1)?;
        let has_ended = matches!(attempt.stop, Stop::Returned(_) | Stop::Exited(0));
        if !has_ended || totals.failures > 0 || totals.tests != u64::from(index) + 1 {
            return Ok(None);
        }
        if resolved.rules == Rules::BeforeFormat3 {
            let is_ignored = attempt.stdout.text().contains(&format!(":{name}:IGNORE"));
            return Ok((!is_ignored).then_some((session, attempt, TestResult::Passed)));
        }
        if session.cases().names.get(index as usize) != Some(name)
            || judge::fault(resolved, &attempt, None).is_some()
            || doubt::reason(resolved, &attempt).is_some()
        {
            return Ok(None);
        }
        // Only the summary reads the same in every build, so the count shows whose `TEST_IGNORE` it was.
        let is_ignored = totals.ignored > 0 && totals.ignored != run_first(index as usize)?.0.ignored;
        Ok(Some((session, attempt, if is_ignored { TestResult::Ignored } else { TestResult::Passed })))
    }
}
