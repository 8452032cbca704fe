//! Atoms that hold several conditions: the compiler works out `(bool)(a && b)` or `a & b` as a value, and then tests that.
//!
//! The decisions inside such an atom are fitted by themselves. Their steps then lead to one more, which tests the atom.

use witness_core::model::{Cause, NO_CONDITION, Step, Steps, Target};
use witness_outline::{Atom, Decision, Operand};

use super::Fitter;
use super::sites::Sites;
use crate::find::{CompiledDecision, Observed, Test};
use crate::fit::Fit;

/// Where evaluation goes on: if false, and if true.
type Exits = [Target; 2];

/// Makes the steps last first, so that each one's successors are known.
struct Chain<'f> {
    steps: Vec<(Step, Test)>,
    /// It gets the branches, the values and the constants of all that is inside.
    whole: &'f mut Fit,
}

impl Fitter<'_> {
    /// Turns a fit with a step for each atom into one with steps for all of its conditions.
    pub(super) fn open_atoms(&self, mut fit: Fit) -> Result<Fit, Cause> {
        if self.decision.atoms.iter().all(|atom| matches!(atom.operand, Operand::Condition)) {
            return Ok(fit);
        }
        let (tests, constants) = (std::mem::take(&mut fit.compiled.tests), std::mem::take(&mut fit.constants));
        fit.constants = vec![None; self.decision.conditions.len()];
        let mut chain = Chain { steps: Vec::new(), whole: &mut fit };
        chain.atoms(self, tests, &constants, 0, [Target::Outcome(false), Target::Outcome(true)])?;

        let last = chain.steps.len() as u32 - 1;
        let turned =
            |target: Target| if let Target::Node(index) = target { Target::Node(last - index) } else { target };
        let (mut steps, mut tests): (Vec<Step>, Vec<Test>) = chain.steps.into_iter().rev().unzip();
        for (step, test) in steps.iter_mut().zip(&mut tests) {
            (step.on_true, step.on_false) = (turned(step.on_true), turned(step.on_false));
            if let Observed::SameAs(other) = &mut test.observed {
                *other = last - *other;
            }
        }
        Ok(Fit { compiled: CompiledDecision { steps: Steps(steps), tests }, ..fit })
    }
}

impl Chain<'_> {
    /// `first` is the number of the decision's first condition.
    fn atoms(
        &mut self,
        fitter: &Fitter,
        tests: Vec<Test>,
        constants: &[Option<bool>],
        first: usize,
        exits: Exits,
    ) -> Result<Target, Cause> {
        let (graph, atoms) = (fitter.decision.formula.graph(), &fitter.decision.atoms);
        let mut entries = vec![exits[0]; atoms.len()];
        for (index, test) in tests.into_iter().enumerate().rev() {
            let onward = [false, true].map(|value| match graph.0[index].edge(value) {
                Target::Node(next) => entries[next as usize],
                Target::Outcome(outcome) => exits[usize::from(outcome)],
            });
            let (atom, first) = (&atoms[index], first + atoms[index].conditions.start);
            if matches!(atom.operand, Operand::Condition) {
                self.whole.constants[first] = constants[index];
            }
            entries[index] = self.atom(fitter, atom, test, first, onward)?;
        }
        Ok(entries[0])
    }

    fn atom(
        &mut self,
        fitter: &Fitter,
        atom: &Atom,
        mut test: Test,
        first: usize,
        exits: Exits,
    ) -> Result<Target, Cause> {
        let operand = atom.operand.without_negations();
        let tested_by = test.ops(fitter.code).into_iter().max().filter(|_| fitter.function.habits.repeats_decisions);
        let fitter = &Fitter { tested_by, ..*fitter };
        if !matches!(operand, Operand::Condition) && matches!(test.observed, Observed::Never) {
            return Ok(self.step(vec![NO_CONDITION], test, exits));
        }
        if !matches!(operand, Operand::Eager(..)) {
            return self.value(fitter, &atom.operand, &mut Some(test), &mut None, first, exits);
        }
        test.leaves =
            fitter.eager_leaves(atom, &test.observed, &mut self.whole.read_values).ok_or(Cause::EagerChanged)?;
        let (mut sides, mut next) = (Vec::new(), first);
        for side in operand.sides() {
            sides.push((side, next));
            next += side.conditions();
        }
        let number = |&(side, first): &(&Operand, usize)| {
            if matches!(side, Operand::Condition) { first as u32 } else { NO_CONDITION }
        };
        let mut entry = self.step(sides.iter().map(number).collect(), test, exits);
        for (side, first) in sides.into_iter().rev() {
            match side {
                Operand::Condition => {}
                Operand::Logic(inner) => entry = self.decision(fitter, inner, first, [entry; 2])?,
                _ => return Err(Cause::Split),
            }
        }
        Ok(entry)
    }

    /// One of the values that the atom can take. All of them end in its one `test`, which the step `tested` has.
    fn value(
        &mut self,
        fitter: &Fitter,
        operand: &Operand,
        test: &mut Option<Test>,
        tested: &mut Option<u32>,
        first: usize,
        exits: Exits,
    ) -> Result<Target, Cause> {
        if let Operand::Choice(choice, arms) = operand {
            let first_of_true = first + choice.conditions.len();
            let if_false = self.value(fitter, &arms[0], test, tested, first_of_true + arms[1].conditions(), exits)?;
            let if_true = self.value(fitter, &arms[1], test, tested, first_of_true, exits)?;
            return self.decision(fitter, choice, first, [if_false, if_true]);
        }
        let step = *tested.get_or_insert(self.steps.len() as u32);
        let own = test.take().unwrap_or(Test { observed: Observed::SameAs(step), ..Test::default() });
        match (operand, operand.without_negations()) {
            (Operand::Condition, _) => Ok(self.step(vec![first as u32], own, exits)),
            (_, Operand::Constant(_)) => Ok(self.step(vec![NO_CONDITION], own, exits)),
            (_, Operand::Logic(inner)) => {
                let last = self.step(vec![NO_CONDITION], own, exits);
                self.decision(fitter, inner, first, [last; 2])
            }
            _ => Err(Cause::Split),
        }
    }

    fn decision(&mut self, outer: &Fitter, decision: &Decision, first: usize, exits: Exits) -> Result<Target, Cause> {
        let fitter = Fitter { decision, ..*outer };
        // Of several copies, it is the last that must have run when the atom is tested.
        let leads_there = |sites: &Sites| {
            let first = sites.values().flatten().min().map(|&block| outer.code.terminator(block));
            first.zip(outer.tested_by).is_none_or(|(first, test)| outer.function.dominates(first, test))
        };
        let mut copies = fitter.copies();
        // One in an arm of a choice need not have run. Outside macros, a lone copy can be no other's.
        if copies.len() > 1 || outer.decision.is_in_macro || outer.decision.is_composed {
            copies.retain(leads_there);
        }
        let fit = fitter.fit_atoms(copies.last().ok_or(Cause::Split)?)?;
        self.whole.claimed.extend(fit.claimed);
        self.whole.read_values.extend(fit.read_values);
        self.atoms(&fitter, fit.compiled.tests, &fit.constants, first, exits)
    }

    fn step(&mut self, conditions: Vec<u32>, test: Test, [on_false, on_true]: Exits) -> Target {
        self.steps.push((Step { conditions, on_true, on_false }, test));
        Target::Node(self.steps.len() as u32 - 1)
    }
}
