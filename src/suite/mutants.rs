//! Finds, for each mutant, the first test that catches it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use witness_core::model::{Catch, MutantRun, Run, TestResult};
use witness_core::text::counted;
use witness_io::parallel::in_order;
use witness_run::{Control, Failure, MutantRunner, TestSpec};

use super::copies::{Folders, Sources, on_copies};
use super::progress::Progress;

/// Runs tests with mutants, on copies of their folders.
pub struct Bench<'a> {
    pub runner: MutantRunner<'a>,
    /// What replay will have of the folders.
    pub archived: &'a Folders,
    /// All that they hold, if that is at hand.
    pub whole: Option<&'a Folders>,
    pub sources: Sources<'a>,
}

/// A test that passes, by its id in the run.
pub struct Candidate<'a> {
    id: u32,
    test: &'a TestSpec,
    control: Control,
}

impl Bench<'_> {
    pub fn candidate<'t>(&self, id: u32, test: &'t TestSpec) -> Result<Option<Candidate<'t>>> {
        let control = on_copies(self.archived, test, self.sources, |test, _| self.runner.control(test))?;
        Ok(control.map(|control| Candidate { id, test, control }))
    }

    pub fn try_catching(&self, mutant: u32, Candidate { id, test, control }: &Candidate) -> Result<Option<Catch>> {
        let run_on = |folders: &Folders| {
            on_copies(folders, test, self.sources, |test, _| {
                let failure = self.runner.run(test, control, mutant)?;
                Ok((failure, test.environment.dirs.iter().any(|folder| folder.access.used().named_a_path)))
            })
        };
        let (Some(failure), named_a_path) = run_on(self.archived)? else { return Ok(None) };
        // The mutant may have asked for a file that no test needs without it.
        if let (true, Some(whole)) = (named_a_path, self.whole)
            && run_on(whole)?.0.is_none()
        {
            return Ok(None);
        }
        Ok(Some(Catch { mutant, test: *id, stopped: failure == Failure::OutOfSteps }))
    }

    /// `tests` are those of `run`, in its order. With a `patch`, only the mutants of those decisions are run.
    pub fn run_all(&self, run: &Run, tests: &[&TestSpec], patch: Option<Vec<u32>>) -> Result<MutantRun> {
        let mut found = MutantRun { catches: Vec::new(), patch };
        let all = run.inventory.mutants();
        let is_wanted = |id: &u32| found.includes(all[*id as usize].decision);
        let wanted = (0..all.len() as u32).filter(is_wanted).count();
        let progress = Progress::counting(format!("running {}", counted(wanted, "mutant")), wanted);

        let passed = tests.par_iter().zip(&run.tests).enumerate();
        let passed = passed.filter(|(_, (_, case))| wanted > 0 && case.result == TestResult::Passed);
        let candidates: Vec<Option<Candidate>> =
            passed.map(|(id, (test, _))| self.candidate(id as u32, test)).collect::<Result<_>>()?;
        let candidates: Vec<Candidate> = candidates.into_iter().flatten().collect();
        let mut hunters: BTreeMap<u32, Vec<&Candidate>> =
            (0..all.len() as u32).filter(is_wanted).map(|id| (id, Vec::new())).collect();
        for candidate in &candidates {
            for mutant in &candidate.control.at_stake {
                hunters.entry(*mutant).and_modify(|own| own.push(candidate));
            }
        }

        // Mutants differ so much in cost that no thread should be handed a batch.
        let first_catch = |(&mutant, hunters): (&u32, &Vec<&Candidate>)| {
            let catch = hunters.iter().find_map(|own| self.try_catching(mutant, own).transpose()).transpose();
            progress.advance();
            catch
        };
        let firsts: Vec<Option<Catch>> = hunters.iter().par_bridge().map(first_catch).collect::<Result<_>>()?;
        let firsts: BTreeMap<u32, Catch> = firsts.into_iter().flatten().map(|catch| (catch.mutant, catch)).collect();

        let of_requirements = candidates.par_iter().filter(|own| !run.tests[own.id as usize].verifies.is_empty());
        let own_firsts = in_order(of_requirements.map(|own| self.first_caught_by(own, &firsts)))?;
        let catches: BTreeSet<Catch> = firsts.into_values().chain(own_firsts.into_iter().flatten()).collect();
        found.catches.extend(catches);
        Ok(found)
    }

    /// The matrix shows a requirement whose tests catch nothing, and `firsts` names only one test for each mutant.
    fn first_caught_by(&self, candidate: &Candidate, firsts: &BTreeMap<u32, Catch>) -> Result<Option<Catch>> {
        for first in candidate.control.at_stake.iter().filter_map(|mutant| firsts.get(mutant)) {
            let own = match first.test.cmp(&candidate.id) {
                std::cmp::Ordering::Less => self.try_catching(first.mutant, candidate)?,
                std::cmp::Ordering::Equal => Some(*first),
                // It has been tried.
                std::cmp::Ordering::Greater => None,
            };
            if own.is_some() {
                return Ok(own);
            }
        }
        Ok(None)
    }
}
