//! Finds the decisions of a tree, and what their constants settle or select.

use std::collections::BTreeMap;

use super::Builder;
use super::split::{Lengths, Splitter};
use crate::tree::{Instance, Kind, Slot, Value};
use crate::{Atom, Constancy, Decision, Extent, Predicate, Region, Role, Shape, Variant};

impl<'a> Builder<'a> {
    /// Adds the decision that `node` makes, if it makes one.
    pub(super) fn add_decision(&mut self, node: usize) {
        if self.taken[node] {
            return;
        }
        let condition = self.child(node, Slot::Condition);
        let arms = || [self.inside(node, Slot::Else), self.inside(node, Slot::Then)];
        let loop_arms = || [None, self.inside(node, Slot::Then).or_else(|| self.inside(node, Slot::Step))];
        match (self.kind(node), condition) {
            (Kind::If, Some(condition)) => self.add(condition, Role::If, arms(), [None; 2]),
            (Kind::IfConstexpr, Some(condition)) => self.select(condition, arms()),
            (Kind::While | Kind::Do, Some(condition)) => self.add(condition, Role::Loop, loop_arms(), [None; 2]),
            (Kind::Each, Some(head)) => {
                let mut decision = Decision::new(self.quote(head), Role::Loop, loop_arms());
                decision.atoms.push(Atom::opaque(self.extent(head), Shape::Iteration(self.at(head))));
                decision.conditions.push(self.quote(head));
                self.outline.decisions.push(decision);
            }
            (Kind::Choice, Some(condition)) => self.add(condition, Role::Ternary, arms(), self.literal_arms(node)),
            _ if self.yields_truth(node) => self.add(node, Role::Value, [None, None], [None; 2]),
            _ => {}
        }
    }

    pub(super) fn literal_arms(&self, choice: usize) -> [Option<i32>; 2] {
        [Slot::Else, Slot::Then].map(|slot| match self.node(self.child(choice, slot)?).value {
            Value::Known(value) => Some(value as i32),
            _ => None,
        })
    }

    /// Whether it joins conditions, perhaps under `!`.
    fn yields_truth(&self, mut node: usize) -> bool {
        while let (Kind::Transparent(_), Some(inner)) = (self.kind(node), self.child(node, Slot::Part)) {
            node = inner;
        }
        self.kind(node).is_logic() || self.boolean_expressions && matches!(self.kind(node), Kind::Comparison(..))
    }

    /// Those of the innermost template around `node` that has any.
    pub(super) fn instances_of(&self, node: usize) -> &[&'a Instance] {
        if self.instances.is_empty() {
            return &[];
        }
        self.outward(node).find_map(|outer| self.instances.get(&outer)).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, condition: usize, role: Role, arms: [Option<Extent>; 2], literal_arms: [Option<i32>; 2]) {
        let variants = self.variants(condition);
        for (lengths, own) in &variants {
            let mut splitter = Splitter::new(self, lengths);
            let mut decision = splitter.decision(condition, role, arms.clone(), literal_arms);
            let taken = splitter.taken;
            decision.macros = self.macros_of(&taken);
            let is_marked =
                |node: usize| self.tree.children(node).any(|child| *self.kind(child) == Kind::AsInstantiated);
            if taken.iter().any(|&node| matches!(self.kind(node), Kind::Fold(_)) || is_marked(node)) {
                let others = variants.iter().filter(|(other, _)| *other != lengths).flat_map(|(_, symbols)| symbols);
                decision.variant = Some(Variant { own: own.clone(), others: others.cloned().collect() });
            }
            for node in taken {
                self.taken[node] = true;
            }
            self.keep(decision);
        }
    }

    /// The lengths that instantiations give the fold expressions in `condition`, each with the symbols of those.
    fn variants(&self, condition: usize) -> BTreeMap<Lengths, Vec<String>> {
        let inside = condition as u32..self.tree.after(condition) as u32;
        let mut variants: BTreeMap<Lengths, Vec<String>> = BTreeMap::new();
        for instance in self.instances_of(condition) {
            let lengths = instance.lengths.iter().copied().filter(|(node, _)| inside.contains(node));
            variants.entry(lengths.collect()).or_default().push(instance.symbol.clone());
        }
        if variants.is_empty() {
            variants.insert(Lengths::new(), Vec::new());
        }
        variants
    }

    /// The macros that join some of a decision's conditions.
    fn macros_of(&self, nodes: &[usize]) -> Vec<String> {
        let is_made = |&&node: &&usize| {
            let own = self.node(node);
            own.shown.as_ref().is_some_and(|shown| !shown.is_written) || own.kind.is_logic() && own.at.2 > 0
        };
        let made = nodes.iter().filter(is_made).filter(|&&node| self.kind(node).is_logic() || node == nodes[0]);
        let uses = made.filter_map(|&node| self.outline.expansion_at(self.at(node)));
        uses.map(|(_, name)| name.clone()).collect()
    }

    /// Lists a decision as what it is: settled by the compiler, a choice of configuration, or one to be covered.
    fn keep(&mut self, decision: Decision) {
        let (atoms, settled) = (decision.atom_of_each_condition(), decision.settled());
        let selects = |atom: &Option<&Atom>| atom.is_some_and(|atom| atom.constancy.is_configuration());
        let is_decided = atoms.iter().zip(&settled).any(|(atom, &is_settled)| !is_settled && !selects(atom));
        if atoms.iter().any(selects) {
            self.add_regions(&decision, is_decided);
        } else if !is_decided && (decision.role != Role::Loop || atoms.len() > 1) && decision.start().part == 0 {
            self.outline.settled.push(decision.quote.clone());
        }
        if is_decided {
            self.outline.decisions.push(decision);
        }
    }

    /// What a template's constants can leave out: each arm, and the rest of the decision.
    fn add_regions(&mut self, decision: &Decision, is_decided: bool) {
        let atoms = decision.atom_of_each_condition();
        let mut symbols: Vec<&String> =
            atoms.iter().flatten().flat_map(|atom| &atom.values).map(|own| &own.0).collect();
        symbols.sort();
        symbols.dedup();
        let (mut runs_rest, mut has_outcome) = (false, [false; 2]);
        for symbol in symbols {
            let value = |atom: &Atom| {
                let own = atom.values.iter().find(|(own, _)| own == symbol).map(|&(_, value)| value);
                own.or(atom.constancy.value())
            };
            let values: Vec<Option<bool>> = atoms.iter().map(|atom| value((*atom)?)).collect();
            let (reached, outcomes) = decision.reachable(&values);
            runs_rest |= reached.iter().zip(&values).any(|(&is_reached, value)| is_reached && value.is_none());
            has_outcome = [0, 1].map(|outcome| has_outcome[outcome] || outcomes[outcome]);
        }
        let region = |extent: &Extent, is_live: bool| {
            let predicate = if is_live { Predicate::Instantiated } else { Predicate::Selected };
            Region::new(extent.clone(), predicate, decision.quote.text.clone())
        };
        let varies = |atom: &&Atom| !atom.constancy.is_configuration();
        let (first, last) = (decision.atoms.iter().find(varies), decision.atoms.iter().rfind(varies));
        if let (true, Some(first), Some(last)) = (is_decided, first, last) {
            let telling = first.reach.start..last.reach.end;
            self.outline.regions.push(Region { telling, ..region(&decision.quote.extent, runs_rest) });
        }
        for (arm, is_live) in decision.arms.iter().zip(has_outcome) {
            self.outline.regions.extend(arm.iter().map(|arm| region(arm, is_live)));
        }
    }

    /// `if constexpr` decides nothing as the program runs.
    fn select(&mut self, condition: usize, arms: [Option<Extent>; 2]) {
        let text = format!("if constexpr ({})", self.quote(condition).text);
        let (constancy, values) = self.constancy(condition);
        for (outcome, arm) in [false, true].into_iter().zip(arms) {
            let predicate = match constancy {
                Constancy::Settled(value) if value == outcome => continue,
                Constancy::Settled(_) => Predicate::Discarded,
                _ if values.iter().any(|&(_, value)| value == outcome) => Predicate::Instantiated,
                _ => Predicate::Selected,
            };
            self.outline.regions.extend(arm.map(|arm| Region::new(arm, predicate, text.clone())));
        }
    }

    /// With its value in each instantiation where it is a constant.
    pub(super) fn constancy(&self, node: usize) -> (Constancy, Vec<(String, bool)>) {
        let instances = self.instances_of(node);
        let value = |instance: &&Instance| {
            let index = instance.constants.binary_search_by_key(&(node as u32), |&(own, _)| own).ok()?;
            Some((instance.symbol.clone(), instance.constants[index].1))
        };
        let values: Vec<(String, bool)> = instances.iter().filter_map(value).collect();
        let constancy = match self.node(node).value {
            Value::Known(value) => Constancy::Settled(value != 0),
            // What reads a variable is no configuration, even if the stubs of some tests make it constant.
            Value::Generic | Value::Possible if !values.is_empty() && values.len() == instances.len() => {
                Constancy::Configuration(Predicate::Selected)
            }
            Value::Generic if instances.is_empty() => Constancy::Configuration(Predicate::Selected),
            Value::Varies if values.is_empty() => Constancy::Varies,
            _ => Constancy::Possible,
        };
        (constancy, values)
    }
}
