//! Splits a Boolean expression into its conditions.

use tree_sitter::Node;
use witness_core::model::{Cause, Formula, MAX_STEP_WIDTH};

use super::syntax::{
    Bare, bare, chosen_logic, ends_in_choice, field, is_garbled, is_logical, operands, operator, passed_logic,
    sole_value, unwrap, wrapped_logic,
};
use super::{Builder, with_parentheses};
use crate::logic::negate;
use crate::text::{MAX_TEXT_BYTES, one_line};
use crate::{
    Atom, Configuration, Constancy, Decision, Eager, Extent, Operand, Predicate, Quote, Region, Relation, Role, Shape,
};

/// The deepest that groups of conditions are taken apart. A deeper group counts as one condition.
const MAX_DEPTH: usize = 200;

fn group(mut parts: Vec<Formula>, join: fn(Vec<Formula>) -> Formula) -> Formula {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

impl Builder<'_> {
    /// Records `node` if it yields the value of `&&` or `||`, and is not part of a decision already.
    pub fn value_decision(&mut self, node: Node) {
        if self.taken.contains(&bare(node).node.id()) {
            return;
        }
        let inner = self.take(node).node;
        if is_logical(inner)
            || self.joins_truths(inner)
            || self.boolean_expressions && Relation::written_as(operator(inner)).is_some()
        {
            self.decision(node, Role::Value, [None, None]);
        }
    }

    /// `arms` is the code that runs when the outcome is false, and when it is true.
    pub fn decision(&mut self, node: Node, role: Role, arms: [Option<Extent>; 2]) -> Option<&mut Decision> {
        let decision = self.take_apart(node, role, arms);
        // `while true` decides nothing.
        if role == Role::Loop && matches!(decision.atoms[..], [Atom { shape: Shape::Literal(_), .. }]) {
            return None;
        }
        if decision.atoms.iter().any(|atom| atom.constancy.is_configuration()) && !self.configure(&decision) {
            return None;
        }
        self.outline.decisions.push(decision);
        self.outline.decisions.last_mut()
    }

    /// What `node` would be as a decision, without recording it or keeping it from being one.
    pub fn operand(&mut self, node: Node) -> Decision {
        let seen = (std::mem::take(&mut self.taken), std::mem::take(&mut self.parts));
        let decision = self.take_apart(node, Role::Value, [None, None]);
        (self.taken, self.parts) = seen;
        decision
    }

    fn take_apart(&mut self, mut node: Node, role: Role, arms: [Option<Extent>; 2]) -> Decision {
        let (outer, is_garbled) = (node, is_garbled(node));
        while let Some((inner, false)) = unwrap(node).filter(|_| !is_garbled) {
            node = inner;
        }
        let mut decision = Decision::new(self.quote(node), role, arms);
        decision.doubt = is_garbled
            .then_some(Cause::Unparsed)
            .or(self.parts.contains(&bare(node).node.id()).then_some(Cause::Split));
        decision.formula = self.split(outer, false, 0, &mut decision);
        if decision.conditions.len() > 1 && decision.atoms.iter().any(|atom| atom.wraps_logic) {
            decision.doubt.get_or_insert(Cause::Split);
        }
        decision
    }

    /// Makes regions of what a decision's configuration can leave out. Gives whether anything else is decided.
    fn configure(&mut self, decision: &Decision) -> bool {
        let mut others =
            decision.atoms.iter().filter(|atom| !atom.constancy.is_configuration()).map(|atom| &atom.reach);
        // What a test build or one instantiation lacks may still ship, so having no code does not take it out.
        let build = self.facts.map(|facts| Configuration { options: Some(&facts.options), ..Configuration::default() });
        let shipped = |atom: Option<&Atom>| match &atom?.constancy {
            Constancy::Configuration(predicate) => predicate.with_test(false).or_else(|| predicate.holds(build?)),
            _ => None,
        };
        let values: Vec<Option<bool>> = decision.atom_of_each_condition().into_iter().map(shipped).collect();
        let (conditions, outcomes) = decision.reachable(&values);
        let varies_by_build = decision.atoms.iter().any(|atom| {
            matches!(&atom.constancy, Constancy::Configuration(own) if own.mentions_test() || *own == Predicate::Selected)
        });
        // Nor does it where rustc has said that the build keeps the code.
        let is_known =
            decision.atoms.iter().all(|atom| !atom.constancy.is_configuration() || shipped(Some(atom)).is_some());
        let region = |extent: &Extent, may_ship: bool| {
            let predicate =
                if (varies_by_build || is_known) && may_ship { Predicate::Instantiated } else { Predicate::Selected };
            Region::new(extent.clone(), predicate, decision.quote.text.clone())
        };
        let is_run = |atom: &Atom| !atom.constancy.is_configuration() && conditions[atom.conditions.start];
        let rest = others.next().map(|first| first.start..others.next_back().unwrap_or(first).end);
        let whole = region(&decision.quote.extent, decision.atoms.iter().any(is_run));
        self.outline.regions.extend(rest.clone().map(|telling| Region { telling, ..whole }));
        let arms = decision.arms.iter().zip(outcomes);
        self.outline.regions.extend(arms.filter_map(|(arm, may_ship)| Some(region(arm.as_ref()?, may_ship))));
        rest.is_some()
    }

    /// A decision of one condition that is no Boolean expression, such as a pattern. Its tests are placed in `tested`.
    pub fn opaque_decision(
        &mut self,
        quote: Quote,
        tested: Extent,
        shape: Shape,
        role: Role,
        arms: [Option<Extent>; 2],
    ) {
        let decision = Decision {
            atoms: vec![Atom::opaque(tested, shape)],
            conditions: vec![quote.clone()],
            ..Decision::new(quote, role, arms)
        };
        self.outline.decisions.push(decision);
    }

    /// The same, where it runs from `first` to `last`.
    pub fn pattern_decision(&mut self, [first, last]: [Node; 2], shape: Shape, role: Role, arms: [Option<Extent>; 2]) {
        let extent = self.extent(first).start..self.extent(last).end;
        self.opaque_decision(Quote::new(extent.clone(), self.excerpt(first, last)), extent, shape, role, arms);
    }

    /// The text from `first` to `last`, on one line and without comments.
    pub fn excerpt(&self, first: Node, last: Node) -> String {
        let (text, end) = (&self.piece.text, last.end_byte().min(first.start_byte() + MAX_TEXT_BYTES));
        let (mut kept, mut at) = (Vec::new(), first.start_byte());
        while at < end {
            let around = || if last.end_byte() > first.end_byte() { first.parent() } else { Some(first) };
            let token = matches!(text[at..], [b'/', b'/' | b'*', ..])
                .then(|| around()?.named_descendant_for_byte_range(at, at + 2));
            let comment = token.flatten().filter(|token| token.kind().ends_with("comment"));
            // A macro's parameter is parsed with `_` for its `$`.
            let written = self
                .file
                .get((self.piece.range.start + at).wrapping_sub(self.piece.padding))
                .filter(|&&byte| byte == b'$');
            kept.push(if comment.is_some() { b' ' } else { *written.unwrap_or(&text[at]) });
            at = comment.map_or(at + 1, |comment| comment.end_byte().max(at + 1));
        }
        one_line(&kept) + if end < last.end_byte() { "…" } else { "" }
    }

    /// Marks the wrappers of `node`, and what they wrap, as seen.
    fn take<'t>(&mut self, node: Node<'t>) -> Bare<'t> {
        self.taken.extend(std::iter::successors(Some(node), |&node| Some(unwrap(node)?.0)).map(|node| node.id()));
        bare(node)
    }

    /// `under_not` tells whether the groups around `outer` negate it.
    fn split(&mut self, outer: Node, under_not: bool, depth: usize, decision: &mut Decision) -> Formula {
        let Bare { node, negated } = self.take(outer);
        let terms = if is_logical(node) && depth < MAX_DEPTH { self.terms(node) } else { Vec::new() };
        if terms.iter().flatten().count() < 2 {
            self.atom(outer, depth > 0, decision);
            return negate(Formula::Leaf, negated);
        }
        let mut part = |side: Node| {
            decision.tail_negated = under_not != negated;
            self.split(side, under_not != negated, depth + 1, decision)
        };
        let terms = terms.into_iter().map(|term| group(term.into_iter().map(&mut part).collect(), Formula::All));
        negate(group(terms.collect(), Formula::Any), negated)
    }

    /// `a && b || c` gives `[[a, b], [c]]`.
    fn terms<'t>(&mut self, node: Node<'t>) -> Vec<Vec<Node<'t>>> {
        let (mut terms, mut pending) = (Vec::<Vec<Node>>::new(), vec![(node, true)]);
        while let Some((node, starts_term)) = pending.pop() {
            match is_logical(node).then(|| ["left", "operator", "right"].map(|name| field(node, name))) {
                Some([Some(left), Some(operator), Some(right)]) => {
                    self.taken.insert(node.id());
                    pending.extend([(right, self.raw(operator) == b"||"), (left, starts_term)]);
                }
                _ if node.kind() == "let_chain" => terms.push(operands(node).collect()),
                _ => match terms.last_mut().filter(|_| !starts_term) {
                    Some(term) => term.push(node),
                    None => terms.push(vec![node]),
                },
            }
        }
        terms
    }

    /// `is_operand` tells whether `&&` or `||` joins it to others.
    fn atom(&mut self, outer: Node, is_operand: bool, decision: &mut Decision) {
        let Bare { node, negated } = bare(outer);
        let (mut leaves, mut joins) = (Vec::new(), Vec::new());
        let mut operand = self.eager(node, &mut leaves, &mut joins, MAX_DEPTH);
        self.taken.extend(joins);
        if operand.take_if(|_| leaves.len() > MAX_STEP_WIDTH).is_some() {
            decision.doubt = Some(Cause::TooWide);
        }
        if operand.is_none() {
            leaves = vec![node];
        }
        let first = decision.conditions.len();
        let mut wrapped = Vec::new();
        let is_tested = is_operand || decision.role != Role::Value;
        let is_choice = is_tested && ends_in_choice(node);
        if is_choice && self.is_plain_choice(node, MAX_DEPTH) {
            operand = Some(self.choice(node, decision));
        } else if let Some(Bare { node: logic, negated }) = passed_logic(node).filter(|_| is_tested) {
            let inner = self.take_apart(logic, Role::Value, [None, None]);
            decision.doubt = decision.doubt.or(inner.doubt);
            decision.conditions.extend_from_slice(&inner.conditions);
            operand = Some(Operand::Logic(Box::new(inner)).negated_if(negated));
        } else {
            decision.conditions.extend(leaves.iter().map(|&leaf| self.quote(leaf)));
            let is_other = |node: Node| self.is_other_logic(node);
            wrapped.extend(leaves.iter().filter_map(|&leaf| wrapped_logic(leaf, &is_other)));
            wrapped
                .extend(leaves.iter().flat_map(|&leaf| chosen_logic(leaf, &is_other)).filter(|&own| self.varies(own)));
        }
        // The arms of an `if` are conditions even where it stands alone.
        let is_tested_choice = is_choice && !wrapped.is_empty();
        if is_tested_choice {
            decision.doubt.get_or_insert(Cause::Split);
        }
        if leaves.len() > 1 || is_operand || is_tested_choice {
            self.parts.extend(wrapped.iter().map(Node::id));
        }
        self.taken.extend(leaves.iter().filter(|&&leaf| !is_logical(leaf)).map(Node::id));
        let text = &self.raw(node)[..node.byte_range().len().min(MAX_TEXT_BYTES)];
        let opens_macro = |pair: &[u8]| pair[0] == b'!' && b"([{".contains(&pair[1]);
        let shape = match &operand {
            // rustc puts the operation where it starts, parentheses included.
            Some(_) if leaves.len() > 1 => {
                Shape::Eager(self.extent(with_parentheses(node).last().unwrap_or(node)).start)
            }
            Some(_) => Shape::Other,
            None => self.shape(node),
        };
        decision.atoms.push(Atom {
            extent: self.extent(node),
            reach: self.extent(outer),
            negated,
            conditions: first..decision.conditions.len(),
            constancy: self.constancy(node, &shape, text),
            shape,
            values: Vec::new(),
            operand: operand.unwrap_or(Operand::Condition),
            wraps_logic: !wrapped.is_empty(),
            owner: None,
            has_macro: text.windows(2).any(opens_macro),
        });
    }

    /// Whether `node` can be a decision of several conditions without `&&` or `||`.
    fn is_other_logic(&self, node: Node) -> bool {
        self.joins_truths(node)
            || self.shape(node) == Shape::Macro("matches".to_owned()) && field(node, "macro").is_some()
    }

    fn varies(&self, node: Node) -> bool {
        self.constancy(node, &self.shape(node), self.raw(node)) == Constancy::Varies
    }

    /// Whether `node` is a value that [`Self::choice`] can take apart. Later steps look for patterns and macros only in
    /// the atoms of a decision, and not among these.
    fn is_plain_choice(&self, node: Node, depth: usize) -> bool {
        let Some(node) = sole_value(node).map(|own| bare(own).node).filter(|_| depth > 0) else { return false };
        let part = |name: &str| field(node, name).is_some_and(|own| self.is_plain_choice(own, depth - 1));
        match node.kind() {
            "if_expression" => {
                field(node, "condition").is_some_and(|own| self.varies(bare(own).node))
                    && ["condition", "consequence", "alternative"].into_iter().all(part)
            }
            "binary_expression" if is_logical(node) => part("left") && part("right"),
            "binary_expression" => {
                !self.joins_truths(node) && wrapped_logic(node, &|own| self.is_other_logic(own)).is_none()
            }
            "boolean_literal" | "identifier" | "field_expression" | "index_expression" | "call_expression" => true,
            _ => false,
        }
    }

    /// The value of `if c { x } else { y }`, or of one of its arms. `decision` gains the conditions.
    fn choice(&mut self, outer: Node, decision: &mut Decision) -> Operand {
        let outer = sole_value(outer).unwrap_or(outer);
        let Bare { node, negated } = bare(outer);
        let mut inner = |builder: &mut Self, node: Node, role: Role, arms: [Option<Extent>; 2]| {
            let own = builder.take_apart(node, role, arms);
            decision.doubt = decision.doubt.or(own.doubt);
            decision.conditions.extend_from_slice(&own.conditions);
            Box::new(own)
        };
        let parts = ["condition", "consequence", "alternative"].map(|name| field(node, name));
        if let [Some(test), Some(if_true), Some(if_false)] = parts {
            let test = inner(self, test, Role::If, [if_false, if_true].map(|arm| self.inside(arm)));
            let if_true = self.choice(if_true, decision);
            Operand::Choice(test, Box::new([self.choice(if_false, decision), if_true])).negated_if(negated)
        } else if is_logical(node) {
            Operand::Logic(inner(self, node, Role::Value, [None, None])).negated_if(negated)
        } else if node.kind() == "boolean_literal" {
            Operand::Constant((self.raw(node) == b"true") != negated)
        } else {
            self.take(outer);
            decision.conditions.push(self.quote(outer));
            Operand::Condition
        }
    }

    /// How `&` and its kin join truth values in `node`. `joins` gains those operators.
    fn eager<'t>(
        &self,
        node: Node<'t>,
        leaves: &mut Vec<Node<'t>>,
        joins: &mut Vec<usize>,
        depth_left: usize,
    ) -> Option<Operand> {
        let (operator, is_opposite) = match operator(node) {
            _ if depth_left == 0 || node.kind() != "binary_expression" => return None,
            "&" => (Eager::And, false),
            "|" => (Eager::Or, false),
            "^" => (Eager::Xor, false),
            own @ ("==" | "!=") if self.joins_truths(node) => (Eager::Xor, own == "=="),
            _ => return None,
        };
        joins.push(node.id());
        let sides = [field(node, "left")?, field(node, "right")?].map(|side| {
            let inner = bare(side);
            let part = self.eager(inner.node, leaves, joins, depth_left - 1).unwrap_or_else(|| {
                leaves.push(inner.node);
                Operand::Condition
            });
            part.negated_if(inner.negated)
        });
        Some(Operand::Eager(operator, Box::new(sides)).negated_if(is_opposite))
    }
}
