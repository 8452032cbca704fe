//! Makes a condition of each part of a pattern that can fail. `let (Some(x), Mode::Run) = pair` has two.
//!
//! `matches!(v, Some(n) if n > 3)` is then the decision `Some(n) && n > 3`, which is judged with the one around it.

use std::collections::{HashMap, HashSet, VecDeque};

use witness_core::model::{Cause, Formula};

use super::compose::graft;
use crate::logic::tail_negated;
use crate::{
    Atom, Constants, Decision, Extent, Extents, MatchForm, Operand, Outline, Part, PartOf, Point, Quote, Role, Shape,
    Test, TestedPattern,
};

const MAX_PARTS: usize = 64;

/// What takes the place of one atom.
struct Replacement {
    atoms: Vec<Atom>,
    conditions: Vec<Quote>,
}

#[derive(Default)]
struct Splitter {
    /// The parts of each pattern that has several, by where its condition starts.
    of_lets: HashMap<Point, Vec<(Quote, PartOf)>>,
    /// Each `matches!` that has several conditions, by where it starts.
    of_macros: HashMap<Point, Decision>,
    /// Conditions whose parts cannot be measured, and why.
    doubts: HashMap<Point, Cause>,
    /// The `matches!`es that are an atom of some decision.
    taken_in: HashSet<Point>,
    /// Conditions among others, whose own logic the larger decision does not show.
    masked: Vec<Extent>,
}

/// `outlines` are by file number.
pub fn split_patterns(outlines: &mut [Option<&mut Outline>], constants: &Constants) {
    let mut splitter = Splitter::default();
    for outline in outlines.iter_mut().flatten() {
        for pattern in std::mem::take(&mut outline.patterns) {
            splitter.note(outline, &pattern, constants);
        }
    }
    for decision in outlines.iter_mut().flatten().flat_map(|outline| &mut outline.decisions) {
        splitter.split(decision);
    }
    // Outermost first, since one may hold another in its guard.
    let mut starts: Vec<Point> = splitter.of_macros.keys().copied().collect();
    starts.sort_unstable();
    for start in starts {
        if let (false, Some(outline)) = (splitter.taken_in.contains(&start), &mut outlines[start.file.index()]) {
            let mut decision = splitter.of_macros[&start].clone();
            splitter.split(&mut decision);
            outline.decisions.push(decision);
        }
    }
    let masked: Extents = splitter.masked.into_iter().collect();
    for decision in outlines.iter_mut().flatten().flat_map(|outline| &mut outline.decisions) {
        let is_of_pattern = decision.guard.is_some() || splitter.of_macros.contains_key(&decision.start());
        if is_of_pattern && masked.contains(decision.start()) {
            decision.doubt.get_or_insert(Cause::Split);
        }
    }
}

/// The parts that can fail, in the order in which rustc tests them: outer before inner, and alternatives last.
fn in_order_of_tests<'p>(root: &'p Part, constants: &Constants) -> Vec<&'p Part> {
    let (mut tested, mut last) = (Vec::new(), Vec::new());
    let mut pending = VecDeque::from(root.outermost_tests(constants));
    while let Some(part) = pending.pop_front() {
        if part.test == Test::Alternatives {
            last.push(part);
        } else {
            tested.push(part);
            pending.extend(part.inner_tests(constants));
        }
    }
    [tested, last].concat()
}

impl Part {
    fn can_fail(&self, constants: &Constants) -> bool {
        match &self.test {
            Test::None => false,
            Test::Name(name) => constants.is_constant(name) || constants.is_variant(name),
            Test::Path(path) => constants.has_other_forms(path),
            Test::One | Test::Constant | Test::Fields | Test::Alternatives => true,
        }
    }

    fn outermost_tests(&self, constants: &Constants) -> Vec<&Self> {
        if self.can_fail(constants) {
            return vec![self];
        }
        self.inner_tests(constants)
    }

    /// With `_` for each part inside it that is a condition of its own.
    fn own_quote(&self, constants: &Constants) -> Quote {
        if self.test == Test::Alternatives {
            return self.quote.clone();
        }
        let mut text = self.quote.text.clone();
        let mut end = text.len().saturating_sub(1);
        for inner in self.inner_tests(constants).into_iter().rev() {
            if let Some(at) = text.get(..end).and_then(|before| before.rfind(&inner.quote.text)) {
                text.replace_range(at..at + inner.quote.text.len(), "_");
                end = at;
            }
        }
        Quote { text, ..self.quote.clone() }
    }

    /// How many values it must test to be told from other parts. `None` for alternatives that part at their first test.
    fn values(&self, constants: &Constants) -> Option<usize> {
        if self.test != Test::Alternatives {
            return Some(1);
        }
        // Such as `Some(_)` in `Some(1) | Some(2)`.
        let (mut choices, mut common) = (self.choices(constants), 0);
        let head = |tests: &Vec<&Self>| Some(tests.first()?.own_quote(constants).text);
        while choices.iter().all(|tests| head(tests).is_some() && head(tests) == head(&choices[0])) {
            for tests in &mut choices {
                let first = tests.remove(0);
                tests.extend(first.inner_tests(constants));
            }
            common += 1;
        }
        (common > 0).then_some(common + 1)
    }

    /// The outermost tests of each alternative.
    fn choices(&self, constants: &Constants) -> Vec<Vec<&Self>> {
        if self.test == Test::Alternatives {
            self.inner.iter().flat_map(|inner| inner.choices(constants)).collect()
        } else {
            vec![self.outermost_tests(constants)]
        }
    }

    fn inner_tests(&self, constants: &Constants) -> Vec<&Self> {
        self.inner.iter().flat_map(|inner| inner.outermost_tests(constants)).collect()
    }

    /// Releases of rustc differ in which end they start from, among the elements after `..`.
    fn has_known_order(&self, constants: &Constants) -> bool {
        if self.test == Test::Alternatives {
            return true;
        }
        let suffix = &self.inner[self.inner.len() - self.after_rest..];
        suffix.iter().filter(|inner| !inner.outermost_tests(constants).is_empty()).count() < 2
            && self.inner.iter().all(|inner| inner.has_known_order(constants))
    }
}

impl Splitter {
    fn note(&mut self, outline: &mut Outline, pattern: &TestedPattern, constants: &Constants) {
        let (start, parts) = (pattern.whole.extent.start, in_order_of_tests(&pattern.root, constants));
        // Its many tests could make up for a part that has none, such as `Ok(_)` where there can be no error.
        let has_fields = parts.len() > 1 && parts.iter().any(|part| part.test == Test::Fields);
        if parts.len() > MAX_PARTS || has_fields || !pattern.root.has_known_order(constants) {
            self.doubts.insert(start, Cause::Parts);
        }
        // A part that may test several values can stand only last, where it shifts no other.
        let is_wide = |part: &&Part| matches!(part.test, Test::Constant | Test::Alternatives);
        let values = match parts.split_last() {
            Some((last, earlier)) if !earlier.iter().any(is_wide) => {
                last.values(constants).map(|own| earlier.len() + own)
            }
            _ => Some(parts.len()),
        };
        let numbered =
            |(index, part): (usize, &&Part)| (part.own_quote(constants), PartOf { index, count: parts.len(), values });
        let parts: Vec<(Quote, PartOf)> = parts.iter().enumerate().map(numbered).collect();
        if pattern.is_macro {
            self.note_macro(outline, pattern, parts);
        } else if parts.len() > 1 {
            self.of_lets.insert(start, parts);
        }
    }

    fn note_macro(&mut self, outline: &mut Outline, pattern: &TestedPattern, parts: Vec<(Quote, PartOf)>) {
        let start = pattern.whole.extent.start;
        let is_it = |own: &crate::Match| own.form == MatchForm::Value && own.head.extent.start == start;
        let Some(arms) = outline.matches.iter().position(is_it) else { return };
        let (has_alternatives, guard) = {
            let arm = &outline.matches[arms].arms[0];
            (!arm.alternatives.is_empty(), arm.guard.clone())
        };
        let is_guard = |own: &Decision| guard.is_some() && own.guard == guard;
        let guards: Vec<usize> =
            (0..outline.decisions.len()).filter(|&index| is_guard(&outline.decisions[index])).collect();
        let guard = match guards[..] {
            [] if guard.is_none() && parts.len() < 2 => return,
            [] if guard.is_none() => None,
            [only] if parts.is_empty() && outline.decisions[only].conditions.len() == 1 => return,
            [only] if !has_alternatives && !outline.decisions[only].is_composed => Some(outline.decisions.remove(only)),
            // The guard has a copy for each alternative. It stays a decision by itself, which no other may mask.
            _ => {
                self.doubts.insert(start, if parts.len() > 1 { Cause::Parts } else { Cause::Split });
                return;
            }
        };
        let mut decision = Decision::new(pattern.whole.clone(), Role::If, [None, None]);
        let tested = start..pattern.root.quote.extent.end;
        let model = Atom::opaque(tested, Shape::Other);
        let Replacement { atoms, conditions } = atoms_of(&model, &pattern.root.quote.extent, &parts);
        let mut formulas = vec![Formula::Leaf; atoms.len()];
        (decision.atoms, decision.conditions) = (atoms, conditions);
        decision.doubt = self.doubts.remove(&start);
        if let Some(guard) = guard {
            append(&mut decision, Replacement { atoms: guard.atoms, conditions: guard.conditions });
            formulas.push(guard.formula);
            decision.doubt = decision.doubt.or(guard.doubt);
        }
        decision.formula = if formulas.len() == 1 { formulas.remove(0) } else { Formula::All(formulas) };
        decision.owner = outline.owner_of(start);
        decision.is_in_macro = outline.is_macro(decision.owner);
        decision.set_atom_owners(&|at| outline.owner_of(at));
        if has_alternatives {
            outline.matches[arms].arms[1].is_counted_elsewhere = true;
        } else {
            outline.matches.remove(arms);
        }
        self.of_macros.insert(start, decision);
    }

    fn split(&mut self, decision: &mut Decision) {
        let (atoms, conditions) = (std::mem::take(&mut decision.atoms), std::mem::take(&mut decision.conditions));
        let (mut formulas, is_compound) = (Vec::new(), conditions.len() > 1);
        for atom in atoms {
            if is_compound && (atom.wraps_logic || self.doubts.contains_key(&atom.extent.start)) {
                self.masked.push(atom.extent.clone());
            }
            let own = conditions[atom.conditions.clone()].to_vec();
            for condition in &own {
                let doubt = self.doubts.get(&condition.extent.start).copied();
                decision.doubt = decision.doubt.or(doubt.filter(|&cause| is_compound || cause == Cause::Parts));
            }
            let replacement = self.replacement(Atom { conditions: 0..own.len(), ..atom }, own, &mut decision.doubt);
            formulas.push(match replacement.atoms.len() {
                1 => Formula::Leaf,
                count => Formula::All(vec![Formula::Leaf; count]),
            });
            append(decision, replacement);
        }
        decision.formula = graft(&decision.formula, &mut formulas.into_iter());
        decision.tail_negated = tail_negated(&decision.formula, false).unwrap_or(false);
    }

    fn replacement(&mut self, mut atom: Atom, mut conditions: Vec<Quote>, doubt: &mut Option<Cause>) -> Replacement {
        let start = atom.extent.start;
        if let (Shape::Pattern(pattern, _), Some(parts)) = (&atom.shape, self.of_lets.get(&start)) {
            return atoms_of(&atom, pattern, parts);
        }
        if let (Shape::Macro(_), Some(inner)) = (&atom.shape, self.of_macros.get(&start))
            && inner.quote.extent == atom.extent
        {
            atom.operand = Operand::Logic(Box::new(inner.clone()));
            self.taken_in.insert(start);
        }
        match atom.operand.logic_mut() {
            Some(inner) => {
                self.split(inner);
                *doubt = doubt.or(inner.doubt);
                conditions = inner.conditions.clone();
                atom.conditions = 0..conditions.len();
            }
            // One side of `&`, which has no steps of its own.
            None if conditions.len() > 1
                && conditions.iter().any(|own| self.of_macros.contains_key(&own.extent.start)) =>
            {
                doubt.get_or_insert(Cause::Split);
            }
            None => {}
        }
        Replacement { atoms: vec![atom], conditions }
    }
}

fn atoms_of(model: &Atom, pattern: &Extent, parts: &[(Quote, PartOf)]) -> Replacement {
    let atom = |&(_, part): &(Quote, PartOf)| Atom {
        conditions: part.index..part.index + 1,
        shape: Shape::Pattern(pattern.clone(), part),
        ..model.clone()
    };
    Replacement {
        atoms: parts.iter().map(atom).collect(),
        conditions: parts.iter().map(|(quote, _)| quote.clone()).collect(),
    }
}

fn append(decision: &mut Decision, Replacement { atoms, conditions }: Replacement) {
    let first = decision.conditions.len();
    let shifted = |atom: Atom| Atom { conditions: atom.conditions.start + first..atom.conditions.end + first, ..atom };
    decision.atoms.extend(atoms.into_iter().map(shifted));
    decision.conditions.extend(conditions);
}
