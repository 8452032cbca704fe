//! Keeps an outline in order, and finds what lies at a place in it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use super::{CallId, Construct, FunctionId, FunctionKind, Outline, Region, Statement, StatementId};
use crate::index::each;
use crate::{Decision, DecisionId, Extent, Extents, Line, Macro, Match, MatchId, Point, Predicate};

impl Outline {
    /// Where its obligations and imports start, in order.
    pub fn starts(&self) -> Vec<Point> {
        let arms = self.matches.iter().flat_map(|found| &found.arms);
        let mut starts: Vec<Point> = (self.imports.iter().map(|import| import.at))
            .chain(self.functions.iter().map(|function| function.extent.start))
            .chain(self.decisions.iter().map(Decision::start))
            .chain(self.statements.iter().map(|statement| statement.quote.extent.start))
            .chain(arms.map(|arm| arm.quote.extent.start))
            .collect();
        starts.sort();
        starts
    }

    /// Takes out all that starts at one of these points.
    pub fn remove(&mut self, extents: &Extents) {
        let is_kept = |start: Point| !extents.contains(start);
        self.functions.retain(|function| is_kept(function.extent.start));
        self.decisions.retain(|decision| is_kept(decision.start()));
        self.matches.retain(|found| is_kept(found.head.extent.start));
        for found in &mut self.matches {
            found.arms.retain(|arm| is_kept(arm.quote.extent.start));
        }
        self.matches.retain(Match::offers_choice);
        self.patterns.retain(|pattern| is_kept(pattern.whole.extent.start));
        self.unlisted.retain(|quote| is_kept(quote.extent.start));
        self.statements.retain(|statement| is_kept(statement.quote.extent.start));
        self.calls.retain(|call| is_kept(call.at));
        self.settled.retain(|quote| is_kept(quote.extent.start));
        self.unknown.retain(|quote| is_kept(quote.extent.start));
        self.maybe_eager.retain(|(_, operator)| is_kept(*operator));
        self.default_logic.retain(|quote| is_kept(quote.extent.start));
        self.imports.retain(|import| is_kept(import.at));
        self.macro_rules.retain(|rule| is_kept(rule.body.start));
        self.macro_uses.retain(|used| is_kept(used.quote.extent.start));
    }

    /// Sorts the lists, and says what lies in what. Call it again after any change.
    pub fn link(&mut self) {
        let order = |extent: &Extent| (extent.start, Reverse(extent.end));
        self.functions.sort_by_key(|function| order(&function.extent));
        self.decisions.sort_by_key(|decision| order(&decision.quote.extent));
        self.matches.sort_by_key(|found| order(&found.head.extent));
        self.statements.sort_by_key(|statement| order(&statement.quote.extent));
        // Of calls in one place, the inner is made first.
        self.calls.sort_by_key(|call| (call.at, call.quote.extent.end));
        self.jumps.sort();
        self.closing_braces.sort();
        self.constructs.sort_by_key(|(extent, _)| extent.start);

        let parents = nest(self.functions.iter().map(|function| &function.extent));
        for (function, parent) in self.functions.iter_mut().zip(parents) {
            function.parent = parent.map(FunctionId::new);
        }
        self.link_statements();
        self.link_decisions();
        for index in 0..self.matches.len() {
            self.matches[index].owner = self.owner_of(self.matches[index].head.extent.start);
        }
    }

    fn link_statements(&mut self) {
        let mut statements = std::mem::take(&mut self.statements);
        let parents = nest(statements.iter().map(|statement| &statement.quote.extent));
        let mut last_in_block = HashMap::new();
        for (index, parent) in parents.into_iter().enumerate() {
            let owner = self.owner_of(statements[index].start());
            let parent = parent.filter(|&parent| statements[parent].owner == owner).map(StatementId::new);
            let previous = last_in_block.insert((statements[index].block, parent, owner), StatementId::new(index));
            if let Some(previous) = previous {
                statements[previous.index()].next = Some(StatementId::new(index));
            }
            let end = statements[index].quote.extent.end;
            let inner = count_while(&statements[index + 1..], |later| later.start() < end);
            let statement = &mut statements[index];
            statement.inner = inner;
            (statement.owner, statement.parent, statement.previous, statement.next) = (owner, parent, previous, None);
        }
        self.statements = statements;
    }

    fn link_decisions(&mut self) {
        let mut decisions = std::mem::take(&mut self.decisions);
        let mut operands = std::mem::take(&mut self.operands);
        for decision in &mut decisions {
            decision.owner = self.owner_of(decision.start());
            decision.is_in_macro = self.is_macro(decision.owner);
        }
        // A composed decision's atoms have their owners from where they are written.
        for decision in decisions.iter_mut().chain(operands.values_mut()).filter(|decision| !decision.is_composed) {
            decision.set_atom_owners(&|start| self.owner_of(start));
        }
        (self.decisions, self.operands) = (decisions, operands);
    }

    /// A header that is included several times can make several functions of one text. This tells them apart.
    pub fn identity_of(&self, owner: Option<FunctionId>) -> (&str, &str) {
        owner.map_or(("", ""), |id| (&self.functions[id].name, &self.functions[id].signature))
    }

    /// The innermost function, closure or macro at an instruction's position. The last one lies just past the end.
    pub fn owner(&self, point: Point) -> Option<FunctionId> {
        self.outward(point).find(|&id| point <= self.functions[id].extent.end)
    }

    /// The same for the start of a piece of source.
    pub fn owner_of(&self, start: Point) -> Option<FunctionId> {
        self.outward(start).find(|&id| start < self.functions[id].extent.end)
    }

    /// The last function that starts by `point`, and then those around it.
    fn outward(&self, point: Point) -> impl Iterator<Item = FunctionId> {
        let after = FunctionId::new(self.functions.partition_point(|function| function.extent.start <= point));
        std::iter::successors(after.previous(), |&id| self.functions[id].parent)
    }

    /// The function that the compiler declares on the line of `point`.
    pub fn declared_on(&self, point: Point) -> Option<FunctionId> {
        let end_of_line = Point { column: u32::MAX, ..point };
        self.outward(end_of_line).find(|&id| {
            let function = &self.functions[id];
            function.extent.end.line >= point.line && function.kind != FunctionKind::Macro
        })
    }

    /// The function or macro that `owner` is, or is a closure of.
    pub fn named(&self, owner: FunctionId) -> FunctionId {
        let mut outward = std::iter::successors(Some(owner), |&id| self.functions[id].parent);
        outward
            .find(|&id| matches!(self.functions[id].kind, FunctionKind::Named | FunctionKind::Macro))
            .unwrap_or(owner)
    }

    /// How many closures and futures `owner` is or lies in, within its function.
    pub fn closure_depth(&self, owner: FunctionId) -> usize {
        let outward = std::iter::successors(Some(owner), |&id| self.functions[id].parent);
        outward
            .take_while(|&id| matches!(self.functions[id].kind, FunctionKind::Closure | FunctionKind::Future))
            .count()
    }

    /// Whether `owner` is a macro's rule, so that a function can hold several expansions of it.
    pub fn is_macro(&self, owner: Option<FunctionId>) -> bool {
        owner.is_some_and(|owner| self.functions[owner].kind == FunctionKind::Macro)
    }

    /// The innermost statement of the function at `point`.
    pub fn statement_at(&self, point: Point) -> Option<StatementId> {
        let owner = self.owner(point);
        let function_start = owner.map_or(Point::default(), |owner| self.functions[owner].extent.start);
        let after = StatementId::new(self.statements.partition_point(|statement| statement.start() <= point));
        let earlier = std::iter::successors(after.previous(), |id| id.previous());
        let mut in_function = earlier.take_while(|&id| self.statements[id].start() >= function_start);
        let nearest = in_function.find(|&id| self.statements[id].owner == owner);
        let mut outward = std::iter::successors(nearest, |&id| self.statements[id].parent);
        outward.find(|&id| self.statements[id].quote.extent.contains(&point))
    }

    /// The statements that start in `extent`.
    pub fn statements_in(&self, extent: &Extent) -> impl DoubleEndedIterator<Item = StatementId> + Clone + use<> {
        let found = starting_in(&self.statements, extent, Statement::start);
        each(StatementId::new(found.start)..StatementId::new(found.end))
    }

    /// The decisions that start in `extent`.
    pub fn decisions_in(&self, extent: &Extent) -> impl Iterator<Item = DecisionId> + use<> {
        starting_in(&self.decisions, extent, Decision::start).map(DecisionId::new)
    }

    /// The `match`es and `switch`es that start in `extent`.
    pub fn matches_in(&self, extent: &Extent) -> impl Iterator<Item = MatchId> + use<> {
        starting_in(&self.matches, extent, |found| found.head.extent.start).map(MatchId::new)
    }

    /// The calls that compilers place in `extent`.
    pub fn calls_in(&self, extent: &Extent) -> impl Iterator<Item = CallId> + use<> {
        starting_in(&self.calls, extent, |call| call.at).map(CallId::new)
    }

    /// Whether `extent` holds a jump of `owner`'s own, and not only of a closure in it.
    pub fn has_jump_in(&self, extent: &Extent, owner: Option<FunctionId>) -> bool {
        self.jumps[starting_in(&self.jumps, extent, |&jump| jump)].iter().any(|&jump| self.owner_of(jump) == owner)
    }

    /// The use of a C macro that `point` lies in.
    pub fn expansion_at(&self, point: Point) -> Option<&(Extent, String)> {
        let before = &self.expansions[..self.expansions.partition_point(|(extent, _)| extent.start <= point)];
        before.last().filter(|(extent, _)| extent.contains(&point))
    }

    /// The macros that one of [`Self::expansions`] is a use of.
    pub fn macros_of(&self, (extent, name): &(Extent, String)) -> Vec<Macro> {
        self.macros_behind.get(&extent.start).cloned().unwrap_or_else(|| vec![Macro::new(name.clone(), None, 0)])
    }

    /// For the closing brace of a block, whether the test of `do … while` lies there too.
    pub fn closing_brace_at(&self, point: Point) -> Option<bool> {
        let index = self.closing_braces.binary_search_by_key(&point, |&(brace, _)| brace).ok()?;
        Some(self.closing_braces[index].1)
    }

    /// The line that `point` is written on. `None` if that is in a file out of scope.
    pub fn line_of(&self, point: Point) -> Option<Line> {
        let before = &self.included_lines[..self.included_lines.partition_point(|(start, _)| *start <= point)];
        before.last().filter(|(start, _)| start.line == point.line).map_or(Some(point.whole_line()), |(_, line)| *line)
    }

    /// Whether the positions of written text tell apart all that `extent` holds, so that no macro or `#if` hides any of it.
    pub fn has_only_written_parts(&self, extent: &Extent) -> bool {
        let is_written = |part: &Extent| part.start.part == 0 && part.end.part == 0;
        let has_written_atoms = |decision: &Decision| {
            decision.atoms.iter().all(|atom| is_written(&atom.reach))
                && decision.conditions.iter().all(|condition| is_written(&condition.extent))
        };
        let mut arms = self.matches_in(extent).flat_map(|id| &self.matches[id].arms);
        let is_conditional = |region: &Region| {
            matches!(region.predicate, Predicate::Preprocessed(_)) && extent.contains(&region.extent.start)
        };
        extent.start.part == 0
            && !self.regions.iter().any(is_conditional)
            && self.statements_in(extent).all(|id| is_written(&self.statements[id].quote.extent))
            && self.decisions_in(extent).all(|id| has_written_atoms(&self.decisions[id]))
            && self.calls_in(extent).all(|id| self.calls[id].at.part == 0)
            && arms.all(|arm| is_written(&arm.quote.extent))
    }

    /// Innermost first.
    pub fn constructs_at(&self, point: Point) -> impl Iterator<Item = &(Extent, Construct)> {
        const NEARBY: usize = 64;
        let before = &self.constructs[..self.constructs.partition_point(|(extent, _)| extent.start <= point)];
        before.iter().rev().take(NEARBY).filter(move |(extent, _)| extent.contains(&point))
    }
}

/// The part of a sorted list that starts in `extent`.
fn starting_in<T>(list: &[T], extent: &Extent, start: impl Fn(&T) -> Point) -> Range<usize> {
    let first = list.partition_point(|item| start(item) < extent.start);
    first..first + count_while(&list[first..], |item| start(item) < extent.end)
}

/// As `partition_point`, and quicker where the answer is small.
fn count_while<T>(list: &[T], holds: impl Fn(&T) -> bool) -> usize {
    let mut bound = 1;
    while list.get(bound).is_some_and(&holds) {
        bound *= 2;
    }
    list[..bound.min(list.len())].partition_point(holds)
}

/// For extents in order, the index of the innermost one around each.
fn nest<'a>(extents: impl Iterator<Item = &'a Extent>) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, Point)> = Vec::new();
    let parent = |(index, extent): (usize, &Extent)| {
        while open.pop_if(|(_, end)| *end <= extent.start).is_some() {}
        let parent = open.last().map(|(outer, _)| *outer);
        open.push((index, extent.end));
        parent
    };
    extents.enumerate().map(parent).collect()
}
