//! Runs one test, and says how it went.

use std::time::Instant;

use anyhow::Result;
use witness_core::model::{Observation, Probes, TestCase, TestResult, sha256_hex};

use super::{Runner, cache, gated};
use crate::host::Refusal;
use crate::judge::{SKIPS_ITSELF, judge};
use crate::module::ModuleProgram;
use crate::panics::{self, Mark};
use crate::program::Program;
use crate::resolved::{ResolvedTest, Variation};
use crate::session::{Attempt, Frame, Session, Stop};
use crate::{Action, Folder, Outcome, Rules, doubt, libtest};
use witness_wasm::LineTable;

impl Runner<'_> {
    /// Uses the session in `kept` if there is one, and leaves one there that can go on.
    pub(super) fn perform<'s>(&'s self, resolved: &ResolvedTest, kept: &mut Option<Session<'s>>) -> Result<Outcome> {
        let (test, started) = (resolved.test, Instant::now());
        let mut case = TestCase {
            name: test.name.clone(),
            invocation: resolved.invocation.clone(),
            result: TestResult::Ignored,
            verifies: test.verifies.clone(),
            ..Default::default()
        };
        let mut mark = None;
        if let Action::ShouldPanic { name } = &test.action {
            mark = self.find_mark(test, name)?;
            case.detail = mark.is_none().then(|| libtest::CANNOT_PANIC.to_owned());
        }
        if let Action::Skipped { reason } = &test.action {
            case.detail = Some(reason.clone());
        }
        let mut is_idle = false;
        let (mut seen, mut returned, mut output) = (Observation::default(), None, String::new());
        if !resolved.calls.is_empty() && case.detail.is_none() {
            let program = self.program(test.binary)?;
            let mut ran_alone = kept.is_none();
            let mut session = kept.take().map_or_else(|| self.start(program, resolved, mark.as_ref()), Ok)?;
            let mut attempt = self.attempt(&mut session, resolved)?;
            (case.result, case.detail) =
                judge(resolved, &attempt, mark.as_ref().and_then(|mark| mark.message.as_deref()));
            if case.result == TestResult::Failed
                && let Some(in_order) = self.after_earlier_cases(resolved)?
            {
                (session, attempt, case.result) = in_order;
                case.detail = (case.result == TestResult::Ignored).then(|| SKIPS_ITSELF.to_owned());
                ran_alone = false;
            }
            if matches!(case.result, TestResult::Passed | TestResult::Failed) {
                seen = session.observe(&self.manifest.inventory, &self.manifest.binaries[test.binary].cores)?;
            }
            if case.result == TestResult::Passed
                && ran_alone
                && resolved.rules != Rules::BeforeFormat3
                && mark.is_none()
            {
                is_idle = self.is_idle(resolved, &seen)?;
            }
            case.gave = self.options.records_results.then(|| gave(resolved, &attempt)).flatten();
            output = match test.action {
                Action::Case { framework, .. } => framework.readable(attempt.printed()),
                _ => attempt.printed(),
            };
            if let (Stop::Trapped { frames, backtrace, .. }, Some(detail)) = (&attempt.stop, &mut case.detail) {
                let place = panics::last_panic(&attempt).map(|panic| panic.place);
                if let Some(place) = place.or_else(|| self.place_of_trap(resolved, frames)) {
                    *detail += &format!(" (at {place})");
                }
                // A panic or a failed `assert` has already said what happened.
                if attempt.stderr.bytes.is_empty() {
                    output += backtrace;
                }
            }
            if let Stop::Returned(results) = attempt.stop {
                returned = Some(results).filter(|results| !results.is_empty() && !resolved.is_command);
                *kept = Some(session);
            }
        }
        case = case.having_seen(&seen);
        case.reached_nothing |= is_idle;
        Ok(Outcome { case, seen, returned, output, elapsed: started.elapsed() })
    }

    pub(super) fn start<'p>(
        &self,
        program: &'p dyn Program,
        resolved: &ResolvedTest,
        mark: Option<&Mark>,
    ) -> Result<Session<'p>> {
        let mut environment = resolved.environment();
        // The C library only passes on a path that lies in some folder. Where it matters whether the test names
        // another, an empty folder catches it.
        let needs_catching =
            doubt::counts(resolved, &Refusal::NoFolder) && !environment.dirs.iter().any(Folder::is_root);
        let empty = needs_catching.then(tempfile::tempdir).transpose()?;
        if let Some(empty) = &empty {
            let mut folder = Folder::new(empty.path(), "/");
            folder.access.catches_the_rest = true;
            environment.to_mut().dirs.push(folder);
        }
        let mut session = self.session(program, &environment)?;
        if let Some(Variation { mutant, steps }) = resolved.variation {
            session.mutant = Some(mutant);
            session.set_fuel(steps)?;
        }
        session.cleared_word = mark.map(|mark| mark.address);
        session.cases().open = match resolved.test.action {
            Action::Case { index, .. } => index as usize..index as usize + 1,
            _ => 0..usize::MAX,
        };
        Ok(session)
    }

    pub(super) fn attempt(&self, session: &mut Session, resolved: &ResolvedTest) -> Result<Attempt> {
        session.attempt(&resolved.calls, resolved.test.timeout.unwrap_or(self.options.timeout))
    }

    /// Probes move the code, so the original is made to trap in the same way. Gives the project's innermost line.
    fn place_of_trap(&self, resolved: &ResolvedTest, probed: &[Frame]) -> Option<String> {
        let original = self.originals.get(resolved.test.binary)?;
        let load = || {
            let lines =
                LineTable::read(original.bytes, self.manifest).ok().filter(|lines| !lines.checksums.is_empty())?;
            let bytes = gated(original.bytes, &self.options).ok()?;
            let program = ModuleProgram::new(&self.engine, &cache(&self.options), &bytes, &Probes::default());
            Some((Box::new(program.ok()?) as Box<dyn Program>, lines))
        };
        // Compiling uses the pool, so waiting for another test's load could wait for this very thread.
        if original.loaded.get().is_none() {
            _ = original.loaded.set(load());
        }
        let (program, lines) = original.loaded.get()?.as_ref()?;
        let resolved = ResolvedTest::new(resolved.test, program.as_ref(), resolved.rules).ok()?;
        let attempt = self.attempt(&mut self.start(program.as_ref(), &resolved, None).ok()?, &resolved).ok()?;
        let Stop::Trapped { frames, .. } = attempt.stop else { return None };
        let (file, line) = frames.iter().find_map(|frame| lines.place(frame.offset?))?;
        (frames.len() == probed.len()).then(|| format!("{file}:{line}"))
    }
}

/// What another build of the same code must return and print too. A framework's case has only its result.
fn gave(resolved: &ResolvedTest, attempt: &Attempt) -> Option<String> {
    const MAX_QUOTED_BYTES: usize = 80;
    let shown = |bytes: &[u8]| match bytes.len() {
        0..=MAX_QUOTED_BYTES => format!("`{}`", bytes.escape_ascii()),
        length => format!("{length} bytes with SHA-256 {}", sha256_hex(bytes)),
    };
    let returned = match &attempt.stop {
        _ if !matches!(resolved.test.action, Action::Calls(_) | Action::Command) => return None,
        Stop::TimedOut(_) => return None,
        Stop::Returned(results) if !results.is_empty() => Some(format!("returned {}", shown(results.as_bytes()))),
        _ => None,
    };
    let printed = (!attempt.stdout.bytes.is_empty()).then(|| format!("printed {}", shown(&attempt.stdout.bytes)));
    returned.into_iter().chain(printed).reduce(|returned, printed| format!("{returned} and {printed}"))
}
