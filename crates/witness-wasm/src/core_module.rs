//! One core module of an input: which of its functions are measured, their analyses, and its rewriting.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;
use witness_core::model::{Cause, Probes, ScopeRule};
use witness_io::parallel::in_order;
use witness_outline::{Constancy, FileId};

use crate::analysis::{FunctionAnalysis, LeftOutCode, Reshaped, analyse, left_out};
use crate::copies::{Party, Program};
use crate::probe::{Placed, ProbePlan, rewrite};
use crate::read::{Body, Compiled, DebugInfo, FrameId, Module, Producer, TEST_MAIN, optimised_rust_files};
use crate::sources::Sources;

pub struct CoreModule<'a> {
    /// The index of its input.
    pub input: usize,
    pub module: Module<'a>,
    pub debug: DebugInfo,
}

pub struct Analysed {
    /// Of each function that has code in scope.
    pub functions: Vec<FunctionAnalysis>,
    /// For each function.
    pub left_out: Vec<LeftOutCode>,
}

struct Analyser<'a> {
    core: &'a CoreModule<'a>,
    sources: &'a Sources<'a>,
    producer: Producer,
    optimised_files: HashSet<FileId>,
    measures_unplaced: bool,
}

impl<'a> CoreModule<'a> {
    /// A separate debug file may have no name section, and checks are known by the names that they call.
    pub fn name_functions(&mut self) {
        let described = |body: &Body| Some((body.index(), self.debug.routine_of(body.code.range())?));
        for (function, routine) in self.module.bodies.iter().filter_map(described).collect::<Vec<_>>() {
            self.module.suggest_name(function, &routine.name);
        }
    }

    pub fn describes_own_code(&self, sources: &Sources) -> bool {
        self.debug.rows.iter().filter_map(|row| row.position).any(|at| sources.is_own(sources.file(at.file)))
    }

    /// The names of the functions of which the debug information says nothing.
    pub fn unplaced_functions(&self) -> impl Iterator<Item = String> {
        let unplaced = self.module.bodies.iter().filter(|body| self.debug.is_unplaced(body.code.range()));
        unplaced.map(|body| self.module.label(body.index()))
    }

    /// `measures_unplaced` is for code with no debug information at all.
    pub fn analyse(&self, sources: &Sources, measures_unplaced: bool) -> Result<Analysed> {
        let (module, debug) = (&self.module, &self.debug);
        let producer = Producer::of(module);
        let analyser = Analyser {
            core: self,
            sources,
            producer,
            optimised_files: optimised_rust_files(module, debug),
            measures_unplaced,
        };
        let analyse_body = |body: &Body| -> Result<_> {
            let analysis = analyser.analyse(body)?;
            let left_out = left_out(module, debug, sources, producer, body, analysis.is_some())?;
            Ok((analysis, left_out))
        };
        let (analyses, left_out): (Vec<_>, Vec<_>) =
            in_order(module.bodies.par_iter().map(analyse_body))?.into_iter().unzip();
        Ok(Analysed { functions: analyses.into_iter().flatten().collect(), left_out })
    }

    pub fn as_program(&'a self, left_out: &[LeftOutCode]) -> Program<'a> {
        let party = |code: &LeftOutCode| match code.function.as_ref().map(|(by, _)| by.rule) {
            None => Party::Measured,
            Some(ScopeRule::Toolchain | ScopeRule::Package) => Party::Library,
            Some(_) => Party::Input,
        };
        Program { module: &self.module, debug: &self.debug, parties: left_out.iter().map(party).collect() }
    }

    pub fn rewrite(&self, analyses: &[FunctionAnalysis], probes: &Probes) -> Result<Vec<u8>> {
        let (mut first_slot, mut first_branch, mut first_parked, mut plans) = (0, 0, 0, Vec::new());
        for analysis in analyses {
            plans.push(Placed {
                function: analysis.function_index,
                plan: &analysis.plan,
                first_slot,
                first_branch,
                first_parked,
            });
            first_slot += analysis.plan.slots;
            first_parked += analysis.plan.parked;
            first_branch += analysis.branches.len() as u32;
        }
        rewrite(&self.module, probes, &plans)
    }

    /// With mutants, and no other probes. `plans` are by function, and `slots` counts the mutants of all modules.
    pub fn with_mutants(&self, plans: &[(u32, &ProbePlan)], slots: u32) -> Result<(Vec<u8>, Probes)> {
        let probes =
            if plans.is_empty() { Probes::default() } else { Probes { slots, has_mutants: true, ..Probes::default() } };
        let placed = |&(function, plan)| Placed { function, plan, first_slot: 0, first_branch: 0, first_parked: 0 };
        Ok((rewrite(&self.module, &probes, &plans.iter().map(placed).collect::<Vec<_>>())?, probes))
    }
}

impl Analyser<'_> {
    /// `None` if nothing of the function is in scope.
    fn analyse(&self, body: &Body) -> Result<Option<FunctionAnalysis>> {
        let CoreModule { module, debug, .. } = self.core;
        let is_unplaced = debug.is_unplaced(body.code.range());
        let is_in_scope = if is_unplaced {
            self.takes_unplaced(&module.label(body.index()))
        } else {
            let is_made = |routine| self.sources.made_function_of(routine).is_some();
            self.has_position_in_scope(body) || debug.routine_of(body.code.range()).is_some_and(is_made)
        };
        if !is_in_scope {
            body.validator().validate(&body.code)?;
            return Ok(None);
        }
        let mut function = Compiled::read(module, debug, body)?;
        if function.calls(TEST_MAIN) {
            return Ok(None);
        }
        // A generic function of an optimised package is optimised before any other package compiles it.
        if let Some(at) = debug.positions_in(body.code.range()).next() {
            function.is_unoptimised &=
                !self.sources.file(at.file).is_optimised && !self.optimised_files.contains(&at.file);
        }
        let mut analysis = analyse(&function, self.sources, is_unplaced || self.measures_unplaced);
        if self.was_optimised_by_its_crate(&function, &analysis) {
            function.is_unoptimised = false;
            analysis = analyse(&function, self.sources, is_unplaced || self.measures_unplaced);
        }
        Ok(Some(analysis))
    }

    /// Where the build does not say how a generic function's own crate was compiled, its code must. Without
    /// optimisation, rustc keeps the branch of an `if` that has two arms.
    fn was_optimised_by_its_crate(&self, function: &Compiled, analysis: &FunctionAnalysis) -> bool {
        let has_lost_branch = |reshaped: &Reshaped| {
            let (decision, file) =
                (self.sources.decision(reshaped.decision), self.sources.file(reshaped.decision.file));
            reshaped.cause == Cause::NoBranch
                && file.is_rust()
                && file.facts.is_none()
                && decision.arms.iter().all(Option::is_some)
                && decision.atoms.iter().all(|atom| atom.constancy == Constancy::Varies)
        };
        self.sources.premises.units.is_empty()
            && function.instantiation(FrameId::FIRST).ends_with('>')
            && analysis.reshaped.iter().any(has_lost_branch)
    }

    fn takes_unplaced(&self, name: &str) -> bool {
        let is_own = self.sources.scope.is_everything() || !self.producer.owns(name);
        self.sources.scope.takes_function(name, self.measures_unplaced && is_own).is_ok()
    }

    fn has_position_in_scope(&self, body: &Body) -> bool {
        let debug = &self.core.debug;
        let calls = debug.frames_in(body.code.range()).iter().filter_map(|frame| frame.caller?.1);
        debug.positions_in(body.code.range()).chain(calls).any(|at| self.sources.contains(at))
    }
}
