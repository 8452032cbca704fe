//! Joins the decisions that a macro's definition and its uses form together.
//!
//! With `macro_rules! both { ($a:expr, $b:expr) => { $a && $b } }`, the source `if both!(x > 0, y) || z` is the one
//! decision `x > 0 && y || z`. Each atom stays where it is written, since that is where rustc places its test.

use std::collections::{HashMap, HashSet};

use witness_core::model::{Cause, Formula};

use crate::logic::tail_negated;
use crate::{Atom, Constancy, Decision, Extent, MacroRule, MacroUse, Outline, Point, Role, Shape};

/// The deepest that macros are followed into one another.
const MAX_DEPTH: usize = 8;
const MAX_ATOMS: usize = 256;

struct Macros<'a> {
    rules: HashMap<&'a str, Vec<&'a MacroRule>>,
    uses: HashMap<Point, &'a MacroUse>,
    operands: HashMap<Point, &'a Decision>,
}

/// The uses through which a macro's body is being read, innermost last.
type Stack<'a> = Vec<(&'a MacroRule, &'a MacroUse)>;

/// `outlines` are by file number.
pub fn compose(outlines: &mut [Option<&mut Outline>]) {
    let all = || outlines.iter().flatten();
    let mut macros = Macros {
        rules: HashMap::new(),
        uses: all().flat_map(|outline| &outline.macro_uses).map(|used| (used.quote.extent.start, used)).collect(),
        operands: all().flat_map(|outline| &outline.operands).map(|(start, operand)| (*start, operand)).collect(),
    };
    all()
        .flat_map(|outline| &outline.macro_rules)
        .for_each(|rule| macros.rules.entry(&rule.name).or_default().push(rule));
    if macros.rules.is_empty() {
        return;
    }
    let mut uses: Vec<&MacroUse> = macros.uses.values().copied().collect();
    uses.sort_by_key(|used| used.quote.extent.start);

    let (mut composed, mut replaced) = (Vec::<(Decision, bool)>::new(), HashSet::<Extent>::new());
    let mut taken_in = HashSet::new();
    let atoms: HashSet<Point> = all()
        .flat_map(|outline| &outline.decisions)
        .flat_map(|decision| &decision.atoms)
        .map(|atom| atom.extent.start)
        .collect();

    for decision in all().flat_map(|outline| &outline.decisions).filter(|decision| !matches!(decision.role, Role::Try))
    {
        for stack in macros.stacks(decision, &uses) {
            let mut inner = Vec::new();
            let Some(mut whole) = macros.substitute(decision, &stack, &mut inner, MAX_DEPTH) else { continue };
            replaced.insert(decision.quote.extent.clone());
            if let Some((_, outermost)) = stack.first() {
                whole.quote.shown = outermost.quote.extent.clone();
            }
            whole.macros.extend(stack.iter().map(|(rule, _)| format!("{}!", rule.name)));
            taken_in.extend(inner.into_iter().filter(|(_, is_argument)| *is_argument).map(|(extent, _)| extent));
            let is_body = |(rule, used): &(&MacroRule, &MacroUse)| {
                rule.expression
                    .and_then(|start| macros.operands.get(&start))
                    .is_some_and(|body| body.quote.extent == decision.quote.extent)
                    && atoms.contains(&used.quote.extent.start)
            };
            composed.push((whole, decision.role == Role::Value && stack.last().is_some_and(is_body)));
        }
    }
    // An argument is no decision of its own once it is a part of one, and neither is a body that is always so used.
    replaced.extend(taken_in.iter().cloned());
    for rule in macros.rules.values().flatten() {
        let mut own =
            uses.iter().filter(|used| macros.rule_of(used).is_some_and(|known| known.body == rule.body)).peekable();
        if own.peek().is_some() && own.all(|used| atoms.contains(&used.quote.extent.start)) {
            replaced.extend(
                rule.expression.and_then(|start| macros.operands.get(&start)).map(|body| body.quote.extent.clone()),
            );
        }
    }
    // The value of a use that is an operand of a larger decision is no decision either.
    composed.retain(|(decision, is_operand)| {
        !(*is_operand || decision.role == Role::Value && taken_in.contains(&decision.quote.extent))
    });

    outlines.iter_mut().flatten().for_each(|outline| {
        outline.decisions.retain(|decision| decision.role == Role::Try || !replaced.contains(&decision.quote.extent))
    });
    for (decision, _) in composed
        .into_iter()
        .filter(|(decision, _)| !decision.atoms.iter().all(|atom| atom.constancy.is_configuration()))
    {
        if let Some(outline) = &mut outlines[decision.start().file.index()] {
            outline.decisions.push(decision);
        }
    }
}

/// Without rustc, nothing shows whether a macro joins an argument such as `a || b` to other conditions, unless [`compose`]
/// could follow it there. `is_followed` tells whether a macro of that name has only rules that it can follow.
pub fn doubt_arguments(outline: &mut Outline, is_followed: &dyn Fn(&str) -> bool) {
    let opaque = outline.macro_uses.iter().filter(|used| !used.is_standard() && !is_followed(&used.name));
    let starts: HashSet<Point> = opaque.flat_map(|used| &used.arguments).map(|(start, _)| *start).collect();
    for decision in outline.decisions.iter_mut().filter(|decision| decision.role == Role::Value) {
        let is_it = |start: &Point| {
            outline
                .operands
                .get(start)
                .map_or(*start == decision.start(), |own| own.quote.extent == decision.quote.extent)
        };
        if starts.iter().any(is_it) {
            decision.doubt.get_or_insert(Cause::InArgument);
        }
    }
}

impl<'a> Macros<'a> {
    /// The one rule that can take the arguments of `used`.
    fn rule_of(&self, used: &MacroUse) -> Option<&'a MacroRule> {
        let all = self.rules.get(used.name.as_str())?;
        let start = used.quote.extent.start;
        // Of several definitions in one file, the last before the use is in force.
        let earlier = |rule: &&&MacroRule| rule.body.start.file == start.file && rule.body.start < start;
        let fits =
            |rule: &&&MacroRule| rule.parameters.as_ref().is_none_or(|names| names.len() == used.arguments.len());
        let fitting: Vec<&&MacroRule> = all.iter().filter(fits).collect();
        let latest = fitting.iter().copied().filter(earlier).max_by_key(|rule| rule.definition);
        let mut candidates =
            fitting.into_iter().filter(|rule| latest.is_none_or(|latest| rule.definition == latest.definition));
        candidates.next().copied().filter(|_| candidates.next().is_none())
    }

    /// Each way in which the parameters that `decision` tests get their values. One that tests none has one way.
    fn stacks(&self, decision: &Decision, uses: &[&'a MacroUse]) -> Vec<Stack<'a>> {
        let is_parameter = |atom: &Atom| {
            decision.conditions[atom.conditions.start]
                .text
                .strip_prefix('$')
                .is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        };
        let passes_on = |atom: &Atom| {
            self.uses.get(&atom.extent.start).is_some_and(|used| {
                used.arguments.iter().any(|(_, text)| text.starts_with('$')) && self.rule_of(used).is_some()
            })
        };
        if !decision.atoms.iter().any(|atom| is_parameter(atom) || passes_on(atom)) {
            return vec![Vec::new()];
        }
        self.stacks_at(decision.start(), uses, MAX_DEPTH)
    }

    fn stacks_at(&self, point: Point, uses: &[&'a MacroUse], depth: usize) -> Vec<Stack<'a>> {
        let mut stacks = Vec::new();
        for &used in uses.iter().filter(|_| depth > 0) {
            let Some(rule) = self
                .rule_of(used)
                .filter(|rule| rule.body.contains(&point) && !rule.body.contains(&used.quote.extent.start))
            else {
                continue;
            };
            let is_relayed = used.arguments.iter().any(|(_, text)| text.contains('$'));
            let outer =
                if is_relayed { self.stacks_at(used.quote.extent.start, uses, depth - 1) } else { vec![Vec::new()] };
            stacks.extend(outer.into_iter().map(|mut stack| {
                stack.push((rule, used));
                stack
            }));
        }
        stacks
    }

    /// What an atom stands for, and the stack under which that is to be read.
    fn meaning(&self, atom: &Atom, text: &str, stack: &Stack<'a>) -> Option<(&'a Decision, Stack<'a>)> {
        if let Shape::Macro(_) = atom.shape {
            let used = *self.uses.get(&atom.extent.start)?;
            let rule = self.rule_of(used)?;
            // Only rustc knows how many conditions `$($c)&&+` has.
            let repeats = |own: &Atom| rule.repetitions.iter().any(|part| part.contains(&own.extent.start));
            let body = self.operands.get(&rule.expression?).filter(|body| !body.atoms.iter().any(repeats))?;
            return Some((body, [&stack[..], &[(rule, used)]].concat()));
        }
        let ((rule, used), outer) = stack.split_last()?;
        let index = rule.parameters.as_ref()?.iter().position(|own| own.name == text && !own.is_ident)?;
        Some((self.operands.get(&used.arguments.get(index)?.0)?, outer.to_vec()))
    }

    /// `decision` with each atom that is a macro or a parameter replaced. `None` if it has none.
    /// `inner` gains the extent of each operand that is taken in, and whether it is an argument.
    fn substitute(
        &self,
        decision: &Decision,
        stack: &Stack<'a>,
        inner: &mut Vec<(Extent, bool)>,
        depth: usize,
    ) -> Option<Decision> {
        let mut whole = Decision { atoms: Vec::new(), conditions: Vec::new(), is_composed: true, ..decision.clone() };
        let (mut formulas, mut is_changed) = (Vec::new(), false);
        for atom in &decision.atoms {
            let conditions = &decision.conditions[atom.conditions.clone()];
            let meaning = self
                .meaning(atom, &conditions[0].text, stack)
                .filter(|_| depth > 0 && conditions.len() == 1 && whole.atoms.len() < MAX_ATOMS);
            let Some((operand, under)) = meaning else {
                let first = whole.conditions.len();
                whole.conditions.extend_from_slice(conditions);
                whole.atoms.push(Atom { conditions: first..whole.conditions.len(), ..atom.clone() });
                formulas.push(Formula::Leaf);
                continue;
            };
            is_changed = true;
            inner.push((operand.quote.extent.clone(), under.len() < stack.len()));
            let part = self.substitute(operand, &under, inner, depth - 1).unwrap_or_else(|| operand.clone());
            if let Shape::Macro(name) = &atom.shape {
                whole.macros.push(format!("{name}!"));
            }
            let first = whole.conditions.len();
            whole.doubt = whole.doubt.or(part.doubt);
            whole.conditions.extend(part.conditions);
            let shift = |own: Atom| Atom {
                conditions: own.conditions.start + first..own.conditions.end + first,
                negated: own.negated != atom.negated,
                ..own
            };
            whole.atoms.extend(part.atoms.into_iter().map(shift));
            formulas.push(part.formula);
        }
        whole.formula = graft(&decision.formula, &mut formulas.into_iter());
        whole.tail_negated = tail_negated(&whole.formula, false).unwrap_or(false);
        if whole.atoms.len() > 1 && whole.atoms.iter().any(|atom| atom.wraps_logic) {
            whole.doubt.get_or_insert(Cause::Split);
        }
        // A constant argument only selects a form of the macro, as a generic constant does.
        for atom in whole.atoms.iter_mut().filter(|_| !stack.is_empty() || is_changed) {
            if let Constancy::Known(value) = atom.constancy
                && inner.iter().any(|(extent, is_argument)| *is_argument && *extent == atom.extent)
            {
                atom.constancy = Constancy::Configured(value);
            }
        }
        is_changed.then_some(whole)
    }
}

/// `formula` with its leaves replaced, in order.
pub(super) fn graft(formula: &Formula, leaves: &mut impl Iterator<Item = Formula>) -> Formula {
    match formula {
        Formula::Leaf => leaves.next().unwrap_or(Formula::Leaf),
        Formula::Not(inner) => Formula::Not(Box::new(graft(inner, leaves))),
        Formula::All(parts) => Formula::All(parts.iter().map(|part| graft(part, leaves)).collect()),
        Formula::Any(parts) => Formula::Any(parts.iter().map(|part| graft(part, leaves)).collect()),
        Formula::Choice(parts) => Formula::Choice(Box::new(parts.each_ref().map(|part| graft(part, leaves)))),
    }
}
