//! Holds the decisions of the text against those that rustc has after expansion, and takes rustc's where they differ.
//!
//! `bail_if!(a || b, on)` reads as the decision `a || b`. If the macro joins its arguments, that is only a part of one.

use std::collections::{HashMap, HashSet};

use witness_core::model::{Cause, Formula};

use crate::logic::tail_negated;
use crate::rustc::{Joined, Logic, Spot, Stretch, extent_in, point_in};
use crate::{Atom, Constancy, Decision, Extent, FileId, MacroUse, Operand, Outline, Point, Quote, Role, Shape};

/// One of rustc's decisions, with its places as points.
pub struct Expanded<'a> {
    joined: &'a Joined,
    shown: Extent,
    /// For each operand, where its text starts, and where it is tested.
    operands: Vec<(Point, Point)>,
    tested_by: Option<Point>,
}

impl<'a> Expanded<'a> {
    /// `None` if some of it lies where `locate` finds nothing that counts.
    pub fn of(joined: &'a Joined, file: FileId, locate: &dyn Fn(&Spot) -> Option<Point>) -> Option<Self> {
        if formula_of(&joined.logic).leaves() as usize != joined.operands.len() {
            return None;
        }
        let mut operands = Vec::new();
        for operand in &joined.operands {
            let tested = locate(&operand.tested_at)?;
            operands.push((point_in(tested.file, operand.written_at), tested));
        }
        Some(Self {
            joined,
            shown: extent_in(file, joined.shown),
            operands,
            tested_by: joined.tested_by.as_ref().and_then(locate),
        })
    }

    fn is(&self, decision: &Decision) -> bool {
        let mut pairs = decision.atoms.iter().zip(&self.operands);
        decision.atoms.len() == self.operands.len() && pairs.all(|(atom, (written, _))| atom.reach.contains(written))
    }

    fn is_inside(&self, decision: &Decision) -> bool {
        decision.atoms.iter().any(|atom| self.is_within(&atom.operand))
    }

    fn is_within(&self, operand: &Operand) -> bool {
        let is_there = |inner: &Decision| self.is(inner) || self.is_inside(inner);
        match operand.without_negations() {
            Operand::Logic(inner) => is_there(inner),
            Operand::Choice(test, arms) => is_there(test) || arms.iter().any(|arm| self.is_within(arm)),
            _ => false,
        }
    }

    /// Whether `decision` has only operands of this one, or macros and their parameters that stand for some.
    fn has_part(&self, decision: &Decision) -> bool {
        let is_operand = |atom: &Atom| self.operands.iter().any(|(written, _)| starts_at(atom, *written));
        let stands_for_some = |atom: &Atom| {
            matches!(atom.shape, Shape::Macro(_)) || decision.conditions[atom.conditions.start].text.starts_with('$')
        };
        decision.role != Role::Try
            && (decision.atoms.iter().any(is_operand) || self.is_expansion_of(decision))
            && decision.atoms.iter().all(|atom| is_operand(atom) || stands_for_some(atom))
    }

    /// Whether it is all of `decision`, with the macros in that expanded.
    fn is_expansion_of(&self, decision: &Decision) -> bool {
        let holds = |(written, _): &(Point, Point)| decision.atoms.iter().any(|atom| atom.reach.contains(written));
        self.joined.is_tested && decision.role != Role::Value && self.operands.iter().all(holds)
    }

    fn arguments_in_arms(&self) -> [Vec<Extent>; 2] {
        let in_file = |arm: &Vec<Stretch>| arm.iter().map(|&at| extent_in(self.shown.start.file, at)).collect();
        self.joined.arguments_in_arms.each_ref().map(in_file)
    }

    fn text(&self) -> String {
        text_of(&self.joined.logic, &mut self.joined.operands.iter().map(|operand| operand.text.as_str()), true)
    }

    fn shares_positions(&self) -> bool {
        self.operands.iter().map(|(_, tested)| tested).collect::<HashSet<_>>().len() < self.operands.len()
    }
}

fn starts_at(atom: &Atom, point: Point) -> bool {
    (atom.reach.start..=atom.extent.start).contains(&point)
}

/// `outlines` are by file number.
pub fn take_expanded(outlines: &mut [Option<&mut Outline>], expanded: &[Expanded]) {
    let mut by_operand: HashMap<Point, Vec<&Expanded>> = HashMap::new();
    for own in expanded {
        for &(written, _) in &own.operands {
            by_operand.entry(written).or_default().push(own);
        }
    }
    let mut starts: Vec<Point> = by_operand.keys().copied().collect();
    starts.sort_unstable();
    let touching = |decision: &Decision| -> Vec<&Expanded> {
        let inside = |reach: &Extent| {
            &starts[starts.partition_point(|&at| at < reach.start)..starts.partition_point(|&at| at < reach.end)]
        };
        decision.atoms.iter().flat_map(|atom| inside(&atom.reach)).flat_map(|at| &by_operand[at]).copied().collect()
    };

    let mut listed: HashSet<&Joined> = HashSet::new();
    let mut written: HashMap<Point, (Atom, Vec<Quote>)> = HashMap::new();
    for outline in outlines.iter().flatten() {
        for decision in &outline.decisions {
            listed.extend(
                touching(decision)
                    .into_iter()
                    .filter(|own| own.is(decision) || own.is_inside(decision))
                    .map(|own| own.joined),
            );
        }
        let plain = outline.decisions.iter().filter(|decision| !decision.is_composed && decision.role != Role::Try);
        for decision in outline.operands.values().chain(plain) {
            for atom in &decision.atoms {
                written
                    .insert(atom.extent.start, (atom.clone(), decision.conditions[atom.conditions.clone()].to_vec()));
            }
        }
    }
    // For each that takes the place of some, the one that is all of it, if any is.
    let mut replaced: HashMap<&Joined, Option<Decision>> = HashMap::new();
    for outline in outlines.iter_mut().flatten() {
        let mut uses: HashMap<Point, Vec<&Expanded>> = HashMap::new();
        for own in expanded {
            if let Some(&start) = own.tested_by.and_then(|test| outline.tests_in_rules.get(&test)) {
                uses.entry(start).or_default().push(own);
            }
        }
        outline.decisions.retain_mut(|decision| {
            // `if $c` is another decision at each use of its macro.
            if let Some(uses) = uses.get(&decision.start()).filter(|_| !decision.is_composed) {
                for own in uses {
                    let quote = Quote { shown: own.shown.clone(), text: own.text(), ..decision.quote.clone() };
                    replaced.insert(own.joined, Some(Decision { quote, ..decision.clone() }));
                }
                return false;
            }
            let near = touching(decision);
            let mut same: Vec<&Expanded> = near.iter().copied().filter(|own| own.is(decision)).collect();
            same.dedup_by_key(|own| own.joined);
            if same.iter().any(|own| own.joined.is_part) {
                decision.doubt.get_or_insert(Cause::Split);
            }
            if let Some(first) = same.first().filter(|first| same.iter().all(|own| own.operands == first.operands)) {
                follow_positions(decision, first);
            }
            if let (&[only], true) = (&same[..], decision.is_composed) {
                decision.arguments_in_arms = only.arguments_in_arms();
            }
            let mut is_part = false;
            for whole in near.iter().filter(|own| !listed.contains(own.joined) && own.has_part(decision)) {
                let known = replaced.entry(whole.joined).or_default();
                if whole.is_expansion_of(decision) {
                    known.get_or_insert_with(|| decision.clone());
                }
                is_part = true;
            }
            !same.is_empty() || !is_part
        });
    }
    for own in expanded.iter().filter(|own| !listed.contains(own.joined)) {
        let Some(outline) = &outlines[own.shown.start.file.index()] else { continue };
        let overlaps =
            |used: &&MacroUse| used.quote.extent.start < own.shown.end && own.shown.start < used.quote.extent.end;
        let macros: Vec<String> =
            outline.macro_uses.iter().filter(overlaps).map(|used| format!("{}!", used.name)).collect();
        // Where positions cannot name its conditions, its branches count at object level, unless the text named some.
        if !replaced.contains_key(own.joined) && (macros.is_empty() || own.shares_positions()) {
            continue;
        }
        let mut decision = Decision { macros, ..decision_of(own, &written) };
        if let Some(Some(Decision { quote, role, arms, guard, .. })) = replaced.remove(own.joined) {
            decision = Decision { quote, role, arms, guard, ..decision };
        }
        // A constant argument only selects a form of the macro.
        let is_constant =
            |atom: &Atom| matches!(atom.constancy, Constancy::Known(_)) || atom.constancy.is_configuration();
        let decides = own.tested_by.is_none() || !decision.atoms.iter().all(is_constant);
        if let Some(outline) = outlines[decision.start().file.index()].as_mut().filter(|_| decides) {
            outline.decisions.push(decision);
        }
    }
}

/// Moves each atom that rustc tests somewhere else than at its text.
fn follow_positions(decision: &mut Decision, expanded: &Expanded) {
    for (atom, &(written, tested)) in decision.atoms.iter_mut().zip(&expanded.operands) {
        if written != tested {
            (atom.extent, atom.reach, decision.is_composed) = (tested.alone(), tested.alone(), true);
        }
    }
}

fn decision_of(expanded: &Expanded, written: &HashMap<Point, (Atom, Vec<Quote>)>) -> Decision {
    let Expanded { joined, shown, operands, .. } = expanded;
    let role = if joined.is_tested { Role::If } else { Role::Value };
    let mut decision =
        Decision { is_composed: true, ..Decision::new(Quote::new(shown.clone(), String::new()), role, [None, None]) };
    for (operand, &(start, tested)) in joined.operands.iter().zip(operands) {
        let past_parentheses = |count: u32| written.get(&Point { column: start.column.saturating_add(count), ..start });
        let opening = operand.text.bytes().take_while(|&byte| byte == b'(').count() as u32;
        let known = (0..=opening).find_map(past_parentheses).filter(|_| start == tested);
        let (atom, conditions) = known.cloned().unwrap_or_else(|| {
            (Atom::opaque(tested.alone(), Shape::Other), vec![Quote::new(start.alone(), operand.text.clone())])
        });
        let first = decision.conditions.len();
        decision.conditions.extend(conditions);
        decision.atoms.push(Atom { conditions: first..decision.conditions.len(), ..atom });
    }
    decision.quote.text = expanded.text();
    decision.arguments_in_arms = expanded.arguments_in_arms();
    decision.formula = formula_of(&joined.logic);
    decision.tail_negated = tail_negated(&decision.formula, false).unwrap_or(false);
    decision.doubt = expanded.shares_positions().then_some(Cause::InMacro).or(joined.is_part.then_some(Cause::Split));
    decision
}

fn formula_of(logic: &Logic) -> Formula {
    match logic {
        Logic::Operand => Formula::Leaf,
        Logic::Not(inner) => Formula::Not(Box::new(formula_of(inner))),
        Logic::And(sides) => Formula::All(sides.iter().map(formula_of).collect()),
        Logic::Or(sides) => Formula::Any(sides.iter().map(formula_of).collect()),
    }
}

fn text_of<'t>(logic: &Logic, operands: &mut impl Iterator<Item = &'t str>, is_whole: bool) -> String {
    let (sides, operator) = match logic {
        Logic::Operand => return operands.next().unwrap_or_default().to_owned(),
        Logic::Not(inner) => return format!("!({})", text_of(inner, operands, true)),
        Logic::And(sides) => (sides, "&&"),
        Logic::Or(sides) => (sides, "||"),
    };
    let text = format!("{} {operator} {}", text_of(&sides[0], operands, false), text_of(&sides[1], operands, false));
    if is_whole { text } else { format!("({text})") }
}
