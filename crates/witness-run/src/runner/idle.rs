//! Finds tests that reach nothing of their own. Global constructors and destructors run whatever a test does, and
//! would let a misspelt case verify its requirement.

use std::collections::HashSet;
use std::hash::Hash;

use anyhow::Result;
use witness_core::model::Observation;

use super::Runner;
use crate::Environment;
use crate::program::{Program, Stage};
use crate::resolved::ResolvedTest;
use crate::session::{Session, Stop};

/// What a binary reaches in a test that does nothing.
#[derive(Clone, Default)]
pub struct Overhead {
    whole: Observation,
    /// The destructors' part.
    at_exit: Observation,
}

impl Runner<'_> {
    /// Whether a test that saw `seen` would have seen it without doing anything.
    pub(super) fn is_idle(&self, resolved: &ResolvedTest, seen: &Observation) -> Result<bool> {
        let (binary, program) = (resolved.test.binary, self.program(resolved.test.binary)?);
        let nothing = Observation::default();
        if is_within(seen, &nothing) {
            return Ok(true);
        }
        let overhead = self.overhead(binary)?;
        if !is_within(seen, &overhead.whole) {
            return Ok(false);
        }
        // The test may run the same code again, so it is repeated, with the probes cleared after the constructors.
        let mut session = self.start(program, resolved, None)?;
        let (first, then) = match program.stage(Stage::Main) {
            Some(main) if resolved.is_command => (calls(program, &[Stage::Constructors]), vec![(main, "")]),
            _ => (Vec::new(), resolved.calls.clone()),
        };
        self.reached(&mut session, binary, &first)?;
        let (stop, own) = self.reached(&mut session, binary, &then)?;
        // `exit` runs the destructors.
        Ok(is_within(&own, if matches!(stop, Stop::Exited(_)) { &overhead.at_exit } else { &nothing }))
    }

    fn overhead(&self, binary: usize) -> Result<&Overhead> {
        if let Some(known) = self.overheads[binary].get() {
            return Ok(known);
        }
        let program = self.program(binary)?;
        let fresh = || self.session(program, &Environment::default());
        // A reactor runs its constructors as it starts, and never its destructors.
        let stages = |stages: &[Stage]| if program.entry().is_some() { calls(program, stages) } else { Vec::new() };
        let (_, whole) = self.reached(&mut fresh()?, binary, &stages(&[Stage::Constructors, Stage::Destructors]))?;
        let mut session = fresh()?;
        self.reached(&mut session, binary, &stages(&[Stage::Constructors]))?;
        let (_, at_exit) = self.reached(&mut session, binary, &stages(&[Stage::Destructors]))?;
        Ok(self.overheads[binary].get_or_init(|| Overhead { whole, at_exit }))
    }

    fn reached(&self, session: &mut Session, binary: usize, calls: &[(usize, &str)]) -> Result<(Stop, Observation)> {
        let stop = session.attempt(calls, self.options.timeout)?.stop;
        Ok((stop, session.observe(&self.manifest.inventory, &self.manifest.binaries[binary].cores)?))
    }
}

fn calls(program: &dyn Program, stages: &[Stage]) -> Vec<(usize, &'static str)> {
    stages.iter().filter_map(|&stage| Some((program.stage(stage)?, ""))).collect()
}

fn is_within(part: &Observation, whole: &Observation) -> bool {
    fn is_subset<T: Eq + Hash>(part: &[T], whole: &[T]) -> bool {
        let whole: HashSet<&T> = whole.iter().collect();
        part.iter().all(|item| whole.contains(item))
    }
    let branches = |seen: &Observation| seen.hits.iter().map(|&(id, _)| id).collect::<Vec<_>>();
    is_subset(&part.functions, &whole.functions)
        && is_subset(&part.lines, &whole.lines)
        && is_subset(&part.items, &whole.items)
        && is_subset(&part.choices, &whole.choices)
        && is_subset(&branches(part), &branches(whole))
        && part.evaluations.iter().all(|evaluation| whole.evaluations.contains(evaluation))
}
