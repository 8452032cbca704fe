//! Probes that number a decision's paths. Where only one path leads to a test, its number is known
//! beforehand and costs nothing; elsewhere it is kept in a local.

use witness_core::model::{Numbering, Target};

use super::{At, Edit, Parked, Planner, Probe, Sum, Truth};
use crate::find::{CompiledDecision, Observed};
use crate::read::OpId;

/// The most numbers that are listed for the paths to one test.
const MAX_LISTED: usize = 32;

/// The numbers with which paths arrive somewhere. `None` if there are too many to list.
type Arrivals = Option<Vec<u32>>;

fn only(arrivals: &Arrivals) -> Option<u32> {
    if let Some([number]) = arrivals.as_deref() { Some(*number) } else { None }
}

struct Paths<'a> {
    compiled: &'a CompiledDecision,
    numbering: Numbering<'a>,
}

impl Paths<'_> {
    /// Goes on past folded conditions, and adds what they add to `number`.
    fn settle(&self, mut target: Target, mut number: u32) -> (Target, u32) {
        while let Target::Node(step) = target
            && let Observed::Constant(value) = self.compiled.tests[step as usize].observed
        {
            number += self.numbering.increment(step as usize, value);
            target = self.edge(step as usize, value);
        }
        if let Target::Node(step) = target
            && let Observed::SameAs(other) = self.compiled.tests[step as usize].observed
        {
            target = Target::Node(other);
        }
        (target, number)
    }

    fn edge(&self, step: usize, value: bool) -> Target {
        let step = &self.compiled.steps.0[step];
        if value { step.on_true } else { step.on_false }
    }

    fn leave(&self, step: usize, value: bool) -> (Target, u32) {
        self.settle(self.edge(step, value), self.numbering.increment(step, value))
    }

    /// The numbers of the paths that leave `step` with `value`.
    fn departures(&self, step: usize, value: bool, arrivals: &Arrivals) -> Arrivals {
        let (patterns, weight) =
            (1 << self.compiled.tests[step].leaves.len(), self.numbering.beyond(self.edge(step, value)));
        let arrivals = arrivals.as_ref().filter(|numbers| numbers.len() * patterns as usize <= MAX_LISTED)?;
        let added = self.leave(step, value).1;
        Some(arrivals.iter().flat_map(|number| (0..patterns).map(move |bits| number + added + bits * weight)).collect())
    }

    fn arrivals(&self) -> Vec<Arrivals> {
        let mut arrivals: Vec<Arrivals> = vec![Some(Vec::new()); self.compiled.tests.len()];
        if let (Target::Node(entry), number) = self.settle(Target::Node(0), 0) {
            arrivals[entry as usize] = Some(vec![number]);
        }
        for step in (0..arrivals.len())
            .filter(|&step| matches!(self.compiled.tests[step].observed, Observed::Edges(_) | Observed::Values(_)))
        {
            for value in [false, true] {
                let Target::Node(next) = self.leave(step, value).0 else { continue };
                let both = arrivals[next as usize].take().zip(self.departures(step, value, &arrivals[step]));
                arrivals[next as usize] = both.map(|(known, new)| [known, new].concat());
            }
        }
        arrivals
    }
}

impl Planner<'_> {
    /// Returns the decision's first slot, or `None` if it has too many paths.
    pub fn decision(&mut self, compiled: &CompiledDecision) -> Option<u32> {
        let paths = Paths { compiled, numbering: compiled.steps.numbering()? };
        let count = paths.numbering.total();
        let first = self.slots(count);
        let arrivals = paths.arrivals();
        let (mut running, first_edit) = (None, self.plan.edits.len());
        for (step, test) in compiled
            .tests
            .iter()
            .enumerate()
            .filter(|(_, test)| matches!(test.observed, Observed::Edges(_) | Observed::Values(_)))
        {
            let leaves: Vec<Truth> = test.leaves.iter().map(|&leaf| self.read(leaf)).collect();
            let temp = only(&arrivals[step]).is_none().then(|| *running.get_or_insert_with(|| self.temp()));
            let sum = |value: bool| Sum {
                constant: only(&arrivals[step]).unwrap_or(0) + paths.leave(step, value).1,
                temp,
                terms: (0..)
                    .zip(&leaves)
                    .map(|(bit, &leaf)| (leaf, paths.numbering.beyond(paths.edge(step, value)) << bit))
                    .collect(),
            };
            if let Observed::Values(readings) = &test.observed {
                let goes_on = matches!(paths.leave(step, false).0, Target::Node(_));
                // A value cannot choose between probes.
                if paths.leave(step, false).0 != paths.leave(step, true).0
                    && (goes_on || matches!(paths.leave(step, true).0, Target::Node(_)))
                {
                    return None;
                }
                for &reading in readings {
                    let mut number = sum(false);
                    number.terms.push((self.read(reading), paths.numbering.increment(step, true)));
                    let probe = if goes_on {
                        Probe::Advance(number, *running.get_or_insert_with(|| self.temp()))
                    } else {
                        Probe::Finish { number, first, count, is_resumed: false }
                    };
                    self.on_reading(reading, probe);
                }
            }
            let Observed::Edges(edges) = &test.observed else { continue };
            for &(edge, value) in edges {
                let number = sum(value);
                let probe = match paths.leave(step, value).0 {
                    Target::Node(next) if only(&arrivals[next as usize]).is_some() => continue,
                    Target::Node(_) => Probe::Advance(number, *running.get_or_insert_with(|| self.temp())),
                    Target::Outcome(_) => {
                        let is_alone = edges.iter().filter(|other| other.1 == value).count() == 1;
                        if let Some(numbers) = paths.departures(step, value, &arrivals[step]).filter(|_| is_alone) {
                            self.marks
                                .insert(edge, numbers.into_iter().map(|number| first.saturating_add(number)).collect());
                        }
                        let is_known = number.temp.is_none() && number.terms.is_empty();
                        if is_known {
                            Probe::Mark(first.saturating_add(number.constant))
                        } else {
                            Probe::Finish { number, first, count, is_resumed: false }
                        }
                    }
                };
                self.on_edge(edge, probe);
            }
        }
        if let (Some(temp), Some(future)) = (running, self.future) {
            self.keep_while_waiting(first_edit, temp, future);
        }
        Some(first)
    }

    /// For the decision whose edits start at `first_edit`, and whose path is in `temp`.
    fn keep_while_waiting(&mut self, first_edit: usize, temp: u32, future: u32) {
        let parked = Parked { index: self.plan.parked, temp, future };
        self.plan.parked += 1;
        for mut edit in self.plan.edits.split_off(first_edit) {
            let park = matches!(edit.probe, Probe::Advance(..)).then_some(Edit { probe: Probe::Park(parked), ..edit });
            if let Probe::Finish { number, is_resumed, .. } = &mut edit.probe {
                *is_resumed = number.temp.is_some();
            }
            self.plan.edits.extend([edit].into_iter().chain(park));
        }
        self.add(OpId::FIRST, At::Before, Probe::Resume(parked));
    }
}
