//! Tells true from false by the operation that is tested, where nothing else does.
//!
//! LLVM folds a last `== 0` into the branch, so any negation that the atom's text does not show would invert the table.

use super::Matcher;
use crate::find::Reading;
use crate::read::{Edge, Kind};
use witness_outline::{Atom, Relation, Role, Shape};

/// Parts of the names of functions behind an overloaded `==`, `!=` or `!`.
const OVERLOADS: [&str; 4] = ["operator==", "operator!", "PartialEq", "::Not>"];

impl Matcher<'_> {
    /// The atom's value on each of the two edges of its one branch, from the operation that is tested.
    pub(super) fn by_operation(&self, atom: usize, leaving: &[Edge]) -> Option<Vec<bool>> {
        let [Edge { from, arm: 0 }, other] = *leaving else { return None };
        let site = self.function.code.last(from);
        let taken = self.true_when_nonzero(atom, site).filter(|_| other.from == from && self.kind(site).is_branch())?;
        Some(vec![taken, !taken])
    }

    /// Whether the operand of `site` is the atom's value, or its opposite.
    fn true_when_nonzero(&self, atom: usize, site: usize) -> Option<bool> {
        let (function, code) = (self.function, &self.function.code);
        let atom = &self.decision.atoms[atom];
        let (core, negated) = code.tested(site).filter(|_| self.negates_as_written(atom, site))?;
        // An inlined function's `== 0` leaves no trace.
        let mut block = code.blocks[code.ops[site].block].ops.clone();
        let is_inlined = |op: usize| function.origins[op].frame != self.view.frame;
        if !self.is_own_comparison(atom, core) && block.any(|op| is_inlined(op) && self.lies_in(op, &atom.reach)) {
            return None;
        }
        let is_masked = code.layers(code.ops[site].operands[0]?).any(|(op, _)| code.kind(op) == Kind::And);
        let same = match (&atom.shape, code.kind(core)) {
            (&Shape::Comparison { relation, .. }, Kind::Compare(compiled)) if self.is_own_comparison(atom, core) => {
                (compiled == relation || compiled == relation.opposite()).then_some(compiled == relation)?
            }
            (_, Kind::Compare(_)) => return None,
            // clang loads each variable, so this is the result of something in an earlier block.
            (_, Kind::Get(_)) if !function.habits.keeps_variables_in_locals => return None,
            (&Shape::Comparison { relation: relation @ (Relation::Eq | Relation::Ne), with_zero, .. }, _)
                if with_zero || !function.habits.keeps_variables_in_locals =>
            {
                relation == Relation::Ne
            }
            // After `let done = n == 0`, `if done` tests `n`. A real `bool` has its lowest bit taken first.
            (Shape::Plain, _) if !function.habits.keeps_variables_in_locals || is_masked => true,
            (Shape::Call(name), Kind::Call(_)) if is_named(function.callee(core)?, name) => true,
            _ => return None,
        };
        Some(same != negated)
    }

    /// rustc puts a comparison where it starts, and clang on its operator.
    fn is_own_comparison(&self, atom: &Atom, op: usize) -> bool {
        let Shape::Comparison { operator, .. } = atom.shape else { return false };
        let is_placed = match self.function.position(op) {
            // At the top of a loop, only the branch has a position.
            None => self.function.habits.places_branch_on_condition,
            Some(_) if self.function.habits.places_branch_on_condition => self.lies_in(op, &atom.reach),
            Some(_) => self.view.point(op) == Some(operator),
        };
        is_placed
            && matches!(self.kind(op), Kind::Compare(_) | Kind::Eqz)
            && self.function.origins[op].frame == self.view.frame
    }

    /// Whether all that negates the value on its way to `site` is the branch itself, or the atom's own `!` or `==`.
    fn negates_as_written(&self, atom: &Atom, site: usize) -> bool {
        let code = &self.function.code;
        let layers: Vec<usize> =
            code.ops[site].operands[0].into_iter().flat_map(|op| code.layers(op)).map(|(op, _)| op).collect();
        let negates = |op: &usize| code.peel(*op).is_some_and(|(_, flips)| flips);
        let is_written = |&op: &usize| match code.kind(op) {
            Kind::Eqz if op == layers[0] => self.view.point(op).is_none_or(|at| Some(at) == self.view.point(site)),
            Kind::Xor => self.lies_in(op, &atom.reach) && !self.lies_in(op, &atom.extent),
            _ => self.is_own_comparison(atom, op),
        };
        let own = || self.view.ops_in(&atom.reach, atom.owner);
        let may_be_overloaded = matches!(atom.shape, Shape::Comparison { .. }) || atom.reach != atom.extent;
        let is_overload = |op: usize| {
            matches!(code.kind(op), Kind::Call(_))
                && self.function.callee(op).is_none_or(|name| OVERLOADS.iter().any(|part| name.contains(part)))
        };
        // Clean-up can come between a comparison and its branch. `eqz` there is the clean-up's own test.
        let mut earlier = own().filter(|&op| code.ops[op].block < code.ops[site].block && code.kind(op) != Kind::Eqz);
        layers.iter().copied().filter(negates).all(|op| is_written(&op))
            && !earlier.any(|op| negates(&op))
            && !(may_be_overloaded && own().any(is_overload))
    }

    /// clang turns `c ? 4 : 5` into a `select`.
    pub(super) fn lone_select(&self) -> Option<Reading> {
        let (code, decision) = (&self.function.code, self.decision);
        let last = decision.atoms.len() - 1;
        let atom = &decision.atoms[last];
        let selects = self.view.sites_in(&atom.reach, atom.owner).filter(|&op| self.kind(op) == Kind::Select);
        let select = selects.max().filter(|_| decision.role == Role::Ternary)?;
        let [_, if_zero, if_nonzero] = code.ops[select].operands.map(|op| code.constant(op));
        let is_arm = |outcome: bool| {
            let [own, other] = [outcome, !outcome].map(|outcome| decision.literal_arms[usize::from(outcome)]);
            if_zero != if_nonzero && (own.is_some() && own == if_nonzero || other.is_some() && other == if_zero)
        };
        let by_arms = [true, false]
            .into_iter()
            .find(|&outcome| last == 0 && is_arm(outcome))
            .map(|outcome| outcome != atom.negated);
        Some(Reading::operand(select, !by_arms.or_else(|| self.true_when_nonzero(last, select))?))
    }
}

/// Whether `callee`, such as `ns::Queue::empty() const`, is what `written`, such as `queue.empty`, calls.
fn is_named(callee: &str, written: &str) -> bool {
    let head = callee.rsplit_once('(').map_or(callee, |(head, _)| head);
    let [called, named] = [head, written].map(|path| path.rsplit([':', '.', '>', ' ']).next());
    called == named && called != Some("")
}
