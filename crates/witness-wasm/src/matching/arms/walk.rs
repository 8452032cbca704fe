//! Sends every class of value through the compiled tests and through the patterns, side by side.
//!
//! Nothing says which part of the matched value a test is about. Each part is tried, and one is kept only if every
//! class then lands where its pattern says. Where several remain and differ, their edges stand for all that they name.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use super::cases::{Case, Cases, Demand, cases};
use super::dispatch::{Dispatch, Landing, Tree};
use super::tested::{Tested, Values, Within};
use super::{Exit, Selection};
use crate::read::{Edge, Kind};
use witness_outline::Constants;

/// The most cases that are held against a class, in all.
const MAX_WORK: usize = 20_000_000;

/// A part of the value, and the class that it is in on the current way.
#[derive(Clone)]
struct Known<'a> {
    part: &'a str,
    identity: &'a str,
    is_signed: bool,
    class: Within,
}

/// The tests so far, and the cases whose guards were false.
#[derive(Clone, Default)]
struct Way<'a> {
    known: Vec<Known<'a>>,
    refused: Vec<usize>,
}

#[derive(Clone, PartialEq)]
struct Ending {
    edge: Edge,
    classes: Vec<Within>,
    selection: Selection,
    is_doubtful: bool,
}

struct Walk<'a> {
    dispatch: &'a Dispatch<'a>,
    tree: &'a Tree,
    cases: &'a Cases,
    tested: &'a HashMap<usize, Tested<'a>>,
    work: Cell<usize>,
}

pub fn exits(dispatch: &Dispatch, tree: &Tree, constants: &Constants) -> Option<Vec<Exit>> {
    let (written, values) = (dispatch.written, Values::of(dispatch.function));
    let cases = cases(written, constants).filter(|_| !dispatch.has_hidden_guard)?;
    let is_of_test = |op: usize| {
        dispatch.view.point(op).is_none_or(|at| {
            written.tests_at.contains(&at) || written.arms.iter().any(|arm| arm.quote.extent.contains(&at))
        })
    };
    let tested =
        tree.tests.iter().map(|&block| Some((block, values.tested(block, is_of_test)?))).collect::<Option<_>>()?;
    let walk = Walk { dispatch, tree, cases: &cases, tested: &tested, work: Cell::new(0) };
    let endings = walk.visit(tree.entry, None, &Way::default()).filter(|_| walk.work.get() < MAX_WORK)?;

    let mut by_edge: BTreeMap<Edge, Vec<Ending>> = BTreeMap::new();
    endings.into_iter().for_each(|ending| by_edge.entry(ending.edge).or_default().push(ending));
    let mut exits = Vec::new();
    for (edge, endings) in by_edge {
        if endings.iter().any(|ending| ending.is_doubtful)
            || endings.iter().all(|ending| ending.selection == endings[0].selection)
        {
            exits.push(Exit {
                edge,
                only_if: Vec::new(),
                selection: endings.into_iter().flat_map(|ending| ending.selection).collect(),
            });
            continue;
        }
        let mut by_selection: BTreeMap<Selection, Vec<Vec<Within>>> = BTreeMap::new();
        endings.into_iter().for_each(|ending| by_selection.entry(ending.selection).or_default().push(ending.classes));
        exits.extend(by_selection.into_iter().map(|(selection, only_if)| Exit { edge, only_if, selection }));
    }
    Some(exits)
}

/// The ends of `demand` as numbers of `width` bits. A range of negative and positive numbers wraps around.
fn ends(demand: &Demand, width: u32, is_signed: bool) -> [u64; 2] {
    let (mask, half) = (u64::MAX >> (64 - width), 1 << (width - 1));
    let [least, most] = if is_signed { [half, half - 1] } else { [0, mask] };
    [demand.low.map_or(least, |low| low as u64 & mask), demand.high.map_or(most, |high| high as u64 & mask)]
}

impl Way<'_> {
    /// `None` if that part has not been tested.
    fn meets(&self, demand: &Demand) -> Option<bool> {
        let Known { class, is_signed, .. } = self.known.iter().find(|known| known.part == demand.part)?;
        let [low, high] = ends(demand, class.width, *is_signed);
        Some(if low <= high { (low..=high).contains(&class.low) } else { class.low >= low || class.low <= high })
    }
}

impl<'a> Walk<'a> {
    /// The cases that can still match, in order.
    fn open<'w>(&'w self, way: &'w Way) -> impl Iterator<Item = (usize, &'a Case)> + 'w {
        self.work.set(self.work.get() + self.cases.all.len());
        self.cases.all.iter().enumerate().filter(|(index, case)| {
            !way.refused.contains(index) && case.demands.iter().all(|demand| way.meets(demand) != Some(false))
        })
    }

    /// All the endings beyond `node`, which `edge` led to. `None` if code and patterns disagree there.
    fn visit(&self, node: Landing, edge: Option<Edge>, way: &Way<'a>) -> Option<Vec<Ending>> {
        let arms = &self.dispatch.written.arms;
        let is_unplaced = |arm: usize| self.tree.unplaced.contains(&arm);
        match node {
            _ if self.work.get() >= MAX_WORK => None,
            // Another copy of the tests may lead into this one.
            Landing::Test(block) => self.test(self.tested.get(&block)?, way),
            Landing::Guard(index) => self.guard(index, way),
            Landing::Unmatched(_) => None,
            Landing::Selected(own) => self.end(edge?, way, |arm| arm == own),
            Landing::Arm(own) => {
                self.end(edge?, way, |arm| arm == own || is_unplaced(arm) && arms[arm].may_fall_through)
            }
            Landing::Elsewhere => self.end(edge?, way, is_unplaced),
        }
    }

    fn is_certain(way: &Way, case: &Case) -> bool {
        case.demands.iter().all(|demand| way.meets(demand).is_some())
    }

    /// The compiler leaves out a test or a guard whose two sides lead to one place, so several cases can end here.
    fn end(&self, edge: Edge, way: &Way, can_land: impl Fn(usize) -> bool) -> Option<Vec<Ending>> {
        let mut selection = Selection::new();
        for (_, case) in self.open(way) {
            selection.insert(can_land(case.arm).then(|| (case.arm, Some(case.alternatives.clone())))?);
            if Self::is_certain(way, case) && self.dispatch.written.arms[case.arm].guard.is_none() {
                break;
            }
        }
        Some(Vec::from_iter((!selection.is_empty()).then(|| ending(edge, way, selection))))
    }

    fn guard(&self, index: usize, way: &Way<'a>) -> Option<Vec<Ending>> {
        let guard = &self.dispatch.guards[index];
        let (number, case) =
            self.open(way).next().filter(|(_, case)| case.arm == guard.arm && Self::is_certain(way, case))?;
        let refused = Way { known: way.known.clone(), refused: [&way.refused[..], &[number]].concat() };
        let mut endings = Vec::new();
        for &(edge, holds) in &guard.exits {
            match holds {
                true => endings.push(ending(edge, way, [(case.arm, Some(case.alternatives.clone()))].into())),
                false => endings.extend(self.visit(*self.tree.landings.get(&edge)?, Some(edge), &refused)?),
            }
        }
        Some(endings)
    }

    fn test(&self, tested: &'a Tested, way: &Way<'a>) -> Option<Vec<Ending>> {
        let is_comparison = matches!(self.dispatch.function.code.kind(tested.op), Kind::Call(_) | Kind::Compare(_));
        let placed =
            |extents: &[_]| is_comparison && extents.iter().any(|extent| self.dispatch.view.lies_in(tested.op, extent));
        let compared =
            self.cases.parts.iter().find(|(_, part)| placed(&part.compared_at)).map(|(name, _)| name.as_str());
        if let Some(known) =
            way.known.iter().find(|known| known.identity == tested.identity || Some(known.part) == compared)
        {
            return self.follow(tested, known.class, way);
        }

        let parts = compared.map_or_else(|| self.untested_parts(way), |part| vec![part]);
        let is_open_ended = |part: &str| self.demands(part).any(|demand| demand.low.is_none() || demand.high.is_none());
        let readings = parts
            .into_iter()
            .flat_map(|part| [(part, false)].into_iter().chain(is_open_ended(part).then_some((part, true))));
        let mut agreeing: Vec<Vec<Ending>> =
            readings.filter_map(|(part, is_signed)| self.split(tested, part, is_signed, way)).collect();
        agreeing.dedup();
        let is_doubtful = agreeing.len() > 1;
        (!agreeing.is_empty()).then(|| {
            agreeing
                .concat()
                .into_iter()
                .map(|ending| Ending { is_doubtful: is_doubtful || ending.is_doubtful, ..ending })
                .collect()
        })
    }

    fn demands(&self, part: &str) -> impl Iterator<Item = &Demand> {
        self.cases.all.iter().flat_map(|case| &case.demands).filter(move |demand| demand.part == part)
    }

    /// The parts that a case still asks about, once the enums around them are known to have the right variant.
    fn untested_parts(&self, way: &Way) -> Vec<&'a str> {
        let mut parts = Vec::new();
        for (_, case) in self.open(way) {
            let untested =
                || case.demands.iter().filter(|demand| way.meets(demand).is_none()).map(|demand| demand.part.as_str());
            let is_inside = |part: &str| {
                untested().any(|outer| part.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['/', '#'])))
            };
            parts.extend(untested().filter(|part| !is_inside(part) && self.cases.parts[*part].compared_at.is_empty()));
        }
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    /// Takes the value that is tested to be `part`, and goes on with each class of it.
    fn split(&self, tested: &'a Tested, part: &'a str, is_signed: bool, way: &Way<'a>) -> Option<Vec<Ending>> {
        let width =
            self.tested.values().filter(|other| other.identity == tested.identity).map(|other| other.width).min()?;
        let (mask, tags) = (u64::MAX >> (64 - width), &self.cases.parts[part].tags);
        let fits = |number: &i128| (-(1 << (width - 1))..=mask.into()).contains(number);
        if !self.demands(part).flat_map(|demand| [demand.low, demand.high]).flatten().all(|end| fits(&end))
            || !tags.iter().all(fits)
        {
            return None;
        }
        let classes: Vec<[u64; 2]> = if tags.is_empty() {
            let cuts = self
                .demands(part)
                .map(|demand| ends(demand, width, is_signed))
                .flat_map(|[low, high]| [low, high.wrapping_add(1) & mask]);
            let mut starts: Vec<u64> = cuts.chain([0, 1 << (width - 1)]).collect();
            starts.sort_unstable();
            starts.dedup();
            starts
                .iter()
                .zip(starts.iter().skip(1).map(|next| next - 1).chain([mask]))
                .map(|(&low, high)| [low, high])
                .collect()
        } else {
            tags.iter().map(|&tag| [tag as u64 & mask; 2]).collect()
        };
        let mut endings = Vec::new();
        for [low, high] in classes {
            let (class, mut way) = (Within { op: tested.op, is_wide: tested.is_wide, width, low, high }, way.clone());
            way.known.push(Known { part, identity: &tested.identity, is_signed, class });
            endings.extend(self.follow(tested, class, &way)?);
        }
        Some(endings)
    }

    fn follow(&self, tested: &Tested, class: Within, way: &Way<'a>) -> Option<Vec<Ending>> {
        // The compiler can fold the value's own arithmetic into the test, which then turns inside a class.
        let mut inside =
            tested.turning_points().into_iter().filter(|at| (class.low..class.high).contains(at)).chain([class.high]);
        let edge = tested.edge(class.low).filter(|&edge| inside.all(|at| tested.edge(at) == Some(edge)))?;
        match self.tree.landings.get(&edge) {
            Some(&landing) => self.visit(landing, Some(edge), way),
            // The compiler holds it to be impossible.
            None => self.open(way).all(|(_, case)| case.demands.is_empty()).then(Vec::new),
        }
    }
}

fn ending(edge: Edge, way: &Way, selection: Selection) -> Ending {
    Ending { edge, classes: way.known.iter().map(|known| known.class).collect(), selection, is_doubtful: false }
}
