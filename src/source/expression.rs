//! Splits a Boolean expression into its conditions. The three languages spell it alike.

use tree_sitter::Node;
use witness_core::model::{Formula, MAX_STEP_WIDTH};

use super::syntax::{Bare, Join, bare, field, is_garbled, is_logical, is_truth, join, operands, unwrap};
use super::walk::{Language, Walker, one_line};
use super::{Atom, Decision, Extent, Role, Shape};

/// The deepest that groups of conditions are taken apart. A deeper group counts as one condition.
const MAX_DEPTH: usize = 200;
/// The longest text that is kept of a decision or a condition.
const MAX_TEXT_BYTES: usize = 2000;

fn group(mut parts: Vec<Formula>, join: fn(Vec<Formula>) -> Formula) -> Formula {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

fn negate(formula: Formula, negated: bool) -> Formula {
    if negated { Formula::Not(Box::new(formula)) } else { formula }
}

impl Walker<'_> {
    /// Records `node` if it yields the value of `&&` or `||`, and is not part of a decision already.
    pub fn value_decision(&mut self, node: Node) {
        if !self.taken.contains(&node.id()) && is_logical(self.take(node).node) {
            self.decision(node, Role::Value, [None, None]);
        }
    }

    /// `arms` is the code that runs when the outcome is false, and when it is true.
    pub fn decision(&mut self, mut node: Node, role: Role, arms: [Option<Extent>; 2]) -> Option<&mut Decision> {
        let (outer, is_garbled) = (node, is_garbled(node));
        while let Some((inner, false)) = unwrap(node).filter(|_| !is_garbled) {
            node = inner;
        }
        let mut decision = self.blank(self.extent(node), self.excerpt(node, node), role, arms);
        decision.doubt = is_garbled.then_some("its text could not be parsed");
        decision.formula = self.split(outer, false, 0, &mut decision);
        // `while (1)` and `do … while (0)` decide nothing.
        if role == Role::Loop && matches!(decision.atoms[..], [Atom { shape: Shape::Literal(_), .. }]) {
            return None;
        }
        self.outline.decisions.push(decision);
        self.outline.decisions.last_mut()
    }

    /// Keeps an expression that the compiler works out from being taken for a decision.
    pub fn ignore(&mut self, node: Node) {
        let mut unused = self.blank(self.extent(node), String::new(), Role::Value, [None, None]);
        self.split(node, false, 0, &mut unused);
    }

    /// A decision on whether a pattern matches, which runs from `first` to `last`.
    pub fn match_decision(&mut self, [first, last]: [Node; 2], shape: Shape, role: Role, arms: [Option<Extent>; 2]) {
        let extent = self.extent(first).start..self.extent(last).end;
        let text = self.excerpt(first, last);
        let mut decision = self.blank(extent.clone(), text.clone(), role, arms);
        decision.conditions.push((extent.clone(), text));
        decision.atoms.push(Atom {
            reach: extent.clone(),
            extent,
            negated: false,
            conditions: 0..1,
            formula: Formula::Leaf,
            shape,
            may_be_constant: false,
            has_macro: true,
        });
        self.outline.decisions.push(decision);
    }

    fn blank(&self, extent: Extent, text: String, role: Role, arms: [Option<Extent>; 2]) -> Decision {
        Decision {
            owner: None,
            extent,
            text,
            role,
            arms,
            literal_arms: [None; 2],
            formula: Formula::Leaf,
            atoms: Vec::new(),
            conditions: Vec::new(),
            tail_negated: false,
            calls_around: self.calls.iter().take(MAX_DEPTH).map(|(_, start)| *start).collect(),
            is_inactive: self.piece.is_inactive,
            doubt: None,
        }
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
            kept.push(if comment.is_some() { b' ' } else { text[at] });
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
            self.atom(outer, decision);
            return negate(Formula::Leaf, negated);
        }
        let mut part = |side: Node| {
            decision.tail_negated = under_not != negated;
            self.split(side, under_not != negated, depth + 1, decision)
        };
        let terms = terms.into_iter().map(|term| group(term.into_iter().map(&mut part).collect(), Formula::All));
        negate(group(terms.collect(), Formula::Any), negated)
    }

    /// `a && b || c` gives `[[a, b], [c]]`. The text says which operator is which; see [`super::ambiguity`].
    fn terms<'t>(&mut self, node: Node<'t>) -> Vec<Vec<Node<'t>>> {
        let (mut terms, mut pending) = (Vec::<Vec<Node>>::new(), vec![(node, true)]);
        while let Some((node, starts_term)) = pending.pop() {
            let sides = [field(node, "left"), field(node, "operator"), field(node, "right")];
            match sides {
                [Some(left), Some(operator), Some(right)] if is_logical(node) => {
                    self.taken.insert(node.id());
                    pending.extend([(right, matches!(self.raw(operator), b"||" | b"or")), (left, starts_term)]);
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

    fn atom(&mut self, outer: Node, decision: &mut Decision) {
        let Bare { node, negated } = bare(outer);
        let mut leaves = Vec::new();
        let mut formula = self.eager(node, &mut leaves, MAX_DEPTH);
        if formula.take_if(|_| leaves.len() > MAX_STEP_WIDTH).is_some() {
            decision.doubt = Some("it joins too many conditions with `&` and `|`");
        }
        if formula.is_none() {
            leaves = vec![node];
        }
        let first = decision.conditions.len();
        decision.conditions.extend(leaves.iter().map(|&leaf| (self.extent(leaf), self.excerpt(leaf, leaf))));
        let text = &self.raw(node)[..node.byte_range().len().min(MAX_TEXT_BYTES)];
        let is_rust = self.language == Language::Rust;
        let opens_macro = |pair: &[u8]| pair[0] == b'!' && b"([{".contains(&pair[1]);
        decision.atoms.push(Atom {
            extent: self.extent(node),
            reach: self.extent(outer),
            negated,
            conditions: first..decision.conditions.len(),
            shape: if leaves.len() > 1 { Shape::Other } else { self.shape(node) },
            formula: formula.unwrap_or(Formula::Leaf),
            may_be_constant: !is_rust || names_only_constants(text),
            has_macro: is_rust && text.windows(2).any(opens_macro),
        });
    }

    /// How `&` and `|` join truth values in `node`. In C they may as well join bits, so the text must show it.
    fn eager<'t>(&self, node: Node<'t>, leaves: &mut Vec<Node<'t>>, depth_left: usize) -> Option<Formula> {
        let kind = join(node).filter(|&kind| depth_left > 0 && matches!(kind, Join::BitAnd | Join::BitOr))?;
        let mut parts = Vec::new();
        for side in [field(node, "left")?, field(node, "right")?] {
            let inner = bare(side);
            let known = leaves.len();
            let part = self.eager(inner.node, leaves, depth_left - 1).or_else(|| {
                leaves.truncate(known);
                leaves.push(inner.node);
                (self.language == Language::Rust || is_truth(side)).then_some(Formula::Leaf)
            });
            parts.push(negate(part?, inner.negated));
        }
        Some(if kind == Join::BitAnd { Formula::All(parts) } else { Formula::Any(parts) })
    }
}

/// In Rust, a constant's name is in capitals, and the names before it in a path are followed by `::`.
fn names_only_constants(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let words = text.split(|letter: char| !(letter.is_alphanumeric() || matches!(letter, '_' | ':')));
    let is_constant = |word: &str| {
        let name = word.rsplit("::").next().unwrap_or(word);
        matches!(name, "true" | "false") || !name.starts_with(|letter: char| letter.is_lowercase() || letter == '_')
    };
    text.starts_with("cfg!") || { words }.all(is_constant)
}
