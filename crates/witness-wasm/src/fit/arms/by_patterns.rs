//! Sends every class of value through the compiled tests and through the patterns, side by side.
//!
//! Nothing says which part of the scrutinee a test is about. Each part is tried, and one is kept only if every class
//! then lands where its pattern says. Where several remain and differ, their edges stand for all that they name.

use std::cell::Cell;

use witness_outline::ArmId;

use super::cases::{Case, Cases, Demand};
use super::dispatch::{Dispatch, Tree};
use super::endings::{self, Ending};
use super::landing::Landing;
use super::scrutinee::{Identity, Tested, Tests, Within};
use super::{Candidate, Exit, Selection};
use crate::read::{Edge, OpKind};

/// The most cases that are held against a class, in all.
const MAX_WORK: usize = 20_000_000;

/// A part of the scrutinee that has been tested, and the class that it is in.
#[derive(Clone)]
struct Known<'a> {
    part: &'a str,
    identity: &'a Identity<'a>,
    is_signed: bool,
    class: Within,
}

/// What holds on one path through the tests.
#[derive(Clone, Default)]
struct Path<'a> {
    known: Vec<Known<'a>>,
    /// The indices of the cases whose guards were false.
    refused: Vec<usize>,
}

struct Walk<'a> {
    dispatch: &'a Dispatch<'a>,
    tree: &'a Tree,
    cases: &'a Cases,
    tests: &'a Tests<'a>,
    work: Cell<usize>,
}

/// `None` if a pattern is not understood, or the code and the patterns disagree.
pub fn exits(dispatch: &Dispatch, tree: &Tree, tests: &Tests) -> Option<Vec<Exit>> {
    if dispatch.has_hidden_guard {
        return None;
    }
    let cases = Cases::of(dispatch.written, &dispatch.context.sources.constants)?;
    let walk = Walk { dispatch, tree, cases: &cases, tests, work: Cell::new(0) };
    let endings = walk.visit(tree.entry, None, &Path::default())?;
    if walk.work.get() >= MAX_WORK {
        return None;
    }
    Some(endings::exits(dispatch, endings))
}

/// The ends of `demand` as numbers of `width` bits. A range of negative and positive numbers wraps around.
fn ends(demand: &Demand, width: u32, is_signed: bool) -> [u64; 2] {
    let (mask, half) = (u64::MAX >> (64 - width), 1 << (width - 1));
    let [least, most] = if is_signed { [half, half - 1] } else { [0, mask] };
    [demand.low.map_or(least, |low| low as u64 & mask), demand.high.map_or(most, |high| high as u64 & mask)]
}

impl Path<'_> {
    /// `None` if that part has not been tested.
    fn meets(&self, demand: &Demand) -> Option<bool> {
        let Known { class, is_signed, .. } = self.known.iter().find(|known| known.part == demand.part)?;
        let [low, high] = ends(demand, class.width, *is_signed);
        Some(if low <= high { (low..=high).contains(&class.low) } else { class.low >= low || class.low <= high })
    }

    fn has_tested_all_of(&self, case: &Case) -> bool {
        case.demands.iter().all(|demand| self.meets(demand).is_some())
    }

    fn ending(&self, edge: Edge, selection: Selection) -> Ending {
        Ending { edge, classes: self.known.iter().map(|known| known.class).collect(), selection, is_ambiguous: false }
    }
}

fn candidate(case: &Case) -> Candidate {
    Candidate { arm: case.arm, alternatives: Some(case.alternatives.clone()) }
}

impl<'a> Walk<'a> {
    /// The cases that can still match, in order, with their indices.
    fn open_cases<'w>(&'w self, path: &'w Path) -> impl Iterator<Item = (usize, &'a Case)> + 'w {
        self.work.set(self.work.get() + self.cases.all.len());
        self.cases.all.iter().enumerate().filter(|(index, case)| {
            !path.refused.contains(index) && case.demands.iter().all(|demand| path.meets(demand) != Some(false))
        })
    }

    /// All the endings beyond `node`, which `edge` led to. `None` if code and patterns disagree there.
    fn visit(&self, node: Landing, edge: Option<Edge>, path: &Path<'a>) -> Option<Vec<Ending>> {
        if self.work.get() >= MAX_WORK {
            return None;
        }
        let is_unplaced = |arm: ArmId| self.tree.unplaced.contains(&arm);
        let falls_through = |arm: ArmId| is_unplaced(arm) && self.dispatch.written.arms[arm].may_fall_through;
        match node {
            // A test that is not this copy's belongs to another, which this one leads into.
            Landing::Test(block) => self.visit_test(self.tests.get(&block)?, path),
            Landing::Guard(index) => self.visit_guard(index, path),
            Landing::UnfittedGuard(_) => None,
            Landing::Selected(own) => self.end(edge?, path, |arm| arm == own),
            Landing::Body(own) => self.end(edge?, path, |arm| arm == own || falls_through(arm)),
            Landing::Elsewhere => self.end(edge?, path, is_unplaced),
        }
    }

    /// The compiler leaves out a test or a guard whose two sides lead to one place, so several cases can end here.
    fn end(&self, edge: Edge, path: &Path, can_land: impl Fn(ArmId) -> bool) -> Option<Vec<Ending>> {
        let mut selection = Selection::new();
        for (_, case) in self.open_cases(path) {
            if !can_land(case.arm) {
                return None;
            }
            selection.insert(candidate(case));
            if path.has_tested_all_of(case) && self.dispatch.written.arms[case.arm].guard.is_none() {
                break;
            }
        }
        Some(if selection.is_empty() { Vec::new() } else { vec![path.ending(edge, selection)] })
    }

    fn visit_guard(&self, index: usize, path: &Path<'a>) -> Option<Vec<Ending>> {
        let guard = &self.dispatch.guards[index];
        let (number, case) = self.open_cases(path).next()?;
        if case.arm != guard.arm || !path.has_tested_all_of(case) {
            return None;
        }
        let mut refused = path.clone();
        refused.refused.push(number);
        let mut endings = Vec::new();
        for &(edge, holds) in &guard.exits {
            if holds {
                endings.push(path.ending(edge, [candidate(case)].into()));
            } else {
                endings.extend(self.visit(*self.tree.landings.get(&edge)?, Some(edge), &refused)?);
            }
        }
        Some(endings)
    }

    fn visit_test(&self, tested: &'a Tested, path: &Path<'a>) -> Option<Vec<Ending>> {
        let compared = self.compared_part(tested);
        let is_same_value = |known: &&Known| *known.identity == tested.identity || Some(known.part) == compared;
        if let Some(known) = path.known.iter().find(is_same_value) {
            return self.follow(tested, known.class, path);
        }
        let mut readings: Vec<Vec<Ending>> = Vec::new();
        for part in compared.map_or_else(|| self.untested_parts(path), |part| vec![part]) {
            readings.extend(self.split(tested, part, false, path));
            // Only an open range shows whether a number is signed.
            if self.demands_on(part).any(|demand| demand.low.is_none() || demand.high.is_none()) {
                readings.extend(self.split(tested, part, true, path));
            }
        }
        readings.dedup();
        if readings.is_empty() {
            return None;
        }
        let mut endings = readings.concat();
        for ending in &mut endings {
            ending.is_ambiguous |= readings.len() > 1;
        }
        Some(endings)
    }

    /// A string or the like is compared where its pattern is written, so there the position says what is tested.
    fn compared_part(&self, tested: &Tested) -> Option<&'a str> {
        if !matches!(self.dispatch.context.function.code.kind(tested.op), OpKind::Call(_) | OpKind::Compare(_)) {
            return None;
        }
        let mut parts = self.cases.parts.iter();
        let found =
            parts.find(|(_, part)| part.compared_at.iter().any(|extent| self.dispatch.view.lies_in(tested.op, extent)));
        found.map(|(name, _)| name.as_str())
    }

    fn demands_on(&self, part: &str) -> impl Iterator<Item = &Demand> {
        self.cases.all.iter().flat_map(|case| &case.demands).filter(move |demand| demand.part == part)
    }

    /// The parts that a case still asks about, once the enums around them are known to have the right variant.
    fn untested_parts(&self, path: &Path) -> Vec<&'a str> {
        let lies_inside =
            |part: &str, outer: &str| part.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['/', '#']));
        let mut parts = Vec::new();
        for (_, case) in self.open_cases(path) {
            let untested =
                case.demands.iter().filter(|demand| path.meets(demand).is_none()).map(|demand| demand.part.as_str());
            let outermost = untested.clone().filter(|part| !untested.clone().any(|outer| lies_inside(part, outer)));
            parts.extend(outermost.filter(|part| self.cases.parts[*part].compared_at.is_empty()));
        }
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    /// Takes the value that is tested to be `part`, and goes on with each class of it.
    fn split(&self, tested: &'a Tested, part: &'a str, is_signed: bool, path: &Path<'a>) -> Option<Vec<Ending>> {
        let same_value = self.tests.values().filter(|other| other.identity == tested.identity);
        let width = same_value.map(|other| other.width).min()?;
        let mut endings = Vec::new();
        for [low, high] in self.classes(part, width, is_signed)? {
            let class = Within { op: tested.op, is_wide: tested.is_wide, width, low, high };
            let mut path = path.clone();
            path.known.push(Known { part, identity: &tested.identity, is_signed, class });
            endings.extend(self.follow(tested, class, &path)?);
        }
        Some(endings)
    }

    /// The ranges within which no pattern tells numbers apart. `None` if the patterns' numbers do not fit in `width`.
    fn classes(&self, part: &str, width: u32, is_signed: bool) -> Option<Vec<[u64; 2]>> {
        let (mask, tags) = (u64::MAX >> (64 - width), &self.cases.parts[part].tags);
        let mut numbers =
            self.demands_on(part).flat_map(|demand| [demand.low, demand.high]).flatten().chain(tags.iter().copied());
        if !numbers.all(|number| (-(1 << (width - 1))..=mask.into()).contains(&number)) {
            return None;
        }
        if !tags.is_empty() {
            return Some(tags.iter().map(|&tag| [tag as u64 & mask; 2]).collect());
        }
        let ranges = self.demands_on(part).map(|demand| ends(demand, width, is_signed));
        let mut starts: Vec<u64> = ranges.flat_map(|[low, high]| [low, high.wrapping_add(1) & mask]).collect();
        starts.extend([0, 1 << (width - 1)]);
        starts.sort_unstable();
        starts.dedup();
        let lasts = starts.iter().skip(1).map(|next| next - 1).chain([mask]);
        Some(starts.iter().zip(lasts).map(|(&low, high)| [low, high]).collect())
    }

    fn follow(&self, tested: &Tested, class: Within, path: &Path<'a>) -> Option<Vec<Ending>> {
        let edge = tested.edge(class.low)?;
        // The compiler can fold the value's own arithmetic into the test, which then turns inside a class.
        let inside = tested.turning_points().into_iter().filter(|at| (class.low..class.high).contains(at));
        if !inside.chain([class.high]).all(|at| tested.edge(at) == Some(edge)) {
            return None;
        }
        match self.tree.landings.get(&edge) {
            Some(&landing) => self.visit(landing, Some(edge), path),
            // The compiler holds the edge to be impossible, so only `_` may be left for it.
            None => self.open_cases(path).all(|(_, case)| case.demands.is_empty()).then(Vec::new),
        }
    }
}
