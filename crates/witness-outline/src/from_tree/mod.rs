//! Makes an outline of what a compiler says of a file.

mod decisions;
mod split;
mod statements;
mod switch;

use std::collections::HashMap;

use anyhow::Result;
use witness_core::model::Premises;

use crate::clang::{comments_in, without_comments};
use crate::comments::read_comments;
use crate::text::{brief, one_line};
use crate::tree::{Instance, Kind, Node, Place, Purpose, Slot, Tree, Usage};
use crate::{
    Call, Callee, Construct, Extent, FileId, Function, FunctionKind, Line, Lines, Outline, Point, Predicate,
    Preprocessed, Quote, Region, Relation,
};

/// A file, and what the compiler says of it.
#[derive(Clone, Copy)]
pub struct TreeFile<'a> {
    pub path: &'a str,
    /// What its points will have as their `file`.
    pub number: FileId,
    pub written: &'a [u8],
    pub tree: &'a Tree,
    pub usage: &'a Usage,
    /// For each of [`Tree::included`], its number if it is in scope.
    pub included: &'a [Option<FileId>],
    /// The real build may have had other flags.
    pub is_guessed: bool,
}

struct Builder<'a> {
    file: TreeFile<'a>,
    tree: &'a Tree,
    lines: Lines,
    parents: Vec<Option<usize>>,
    /// By the node of their function.
    instances: HashMap<usize, Vec<&'a Instance>>,
    boolean_expressions: bool,
    /// The nodes that are part of a decision already.
    taken: Vec<bool>,
    outline: Outline,
}

pub fn outline_of_tree(file: TreeFile, premises: &Premises) -> Result<Outline> {
    let tree = file.tree;
    let mut builder = Builder {
        file,
        tree,
        lines: Lines::of_c(file.written),
        parents: tree.parents()?,
        instances: HashMap::new(),
        boolean_expressions: premises.boolean_expressions,
        taken: vec![false; tree.nodes.len()],
        outline: Outline::default(),
    };
    for instance in &file.usage.instances {
        builder.instances.entry(instance.function as usize).or_default().push(instance);
    }
    for (start, end, name) in &tree.expansions {
        builder.outline.expansions.push((builder.point(*start)..builder.point(*end), name.clone()));
    }
    for (index, macros) in &tree.macros_behind {
        let used = builder.outline.expansions.get(*index).map(|(extent, _)| extent.start);
        builder.outline.macros_behind.extend(used.map(|start| (start, macros.clone())));
    }
    for &(start, end, purpose) in &file.usage.constructs {
        // A function that the compiler writes has a line and no column.
        let start = if purpose == Purpose::SpecialMember { Place(start.0, 0, 0) } else { start };
        builder
            .outline
            .constructs
            .push((builder.point(start)..builder.point(end), Construct::Compiler(purpose.name())));
    }
    for &(start, included, number) in &tree.included_lines {
        let line = file.included.get(included as usize).copied().flatten().map(|file| Line { file, number });
        builder.outline.included_lines.push((builder.point(start), line));
    }
    let mut node = 0;
    while node < tree.nodes.len() {
        node = if builder.visit(node) { node + 1 } else { tree.after(node) };
    }
    let detached = (0..tree.nodes.len()).filter(|&node| builder.is_detached(node));
    builder.outline.detached = detached.map(|node| builder.extent(node)).collect();
    builder.outline.link();
    builder.add_conditionals();
    let Builder { mut outline, lines, .. } = builder;
    read_comments(file.path, file.written, &lines, &comments_in(file.written), premises, &mut outline);
    Ok(outline)
}

impl<'a> Builder<'a> {
    /// Returns whether to look inside.
    fn visit(&mut self, node: usize) -> bool {
        let extent = self.extent(node);
        match self.kind(node) {
            Kind::Function(..) | Kind::Lambda => self.add_function(node),
            Kind::Call(..) => self.add_call(node),
            Kind::Association => {
                self.outline.regions.push(Region::new(extent, Predicate::Selected, "_Generic".to_owned()))
            }
            Kind::Suspend | Kind::Break | Kind::Return | Kind::Jump => self.outline.jumps.push(extent.start),
            Kind::Settled if extent.start.part == 0 => self.outline.settled.push(self.quote(node)),
            Kind::Unknown => self.outline.unknown.push(self.brief(node)),
            Kind::MaybeEager => self.outline.maybe_eager.push((self.brief(node), self.at(node))),
            Kind::DefaultLogic => self.outline.default_logic.push(self.brief(node)),
            Kind::DefaultArgument if self.file.usage.by_program.contains(&(node as u32)) => {
                return self.visit_used_default(node);
            }
            Kind::Switch => self.add_switch(node),
            _ => {}
        }
        self.add_statement(node);
        self.add_decision(node);
        true
    }

    fn is_detached(&self, node: usize) -> bool {
        let is_in_do = || self.parents[node].is_some_and(|parent| *self.kind(parent) == Kind::Do);
        let slot = self.tree.nodes[node].slot;
        *self.kind(node) == Kind::Initializer || slot == Slot::Step || slot == Slot::Condition && is_in_do()
    }

    /// A default argument that some call uses counts there, by its branches. Returns whether it holds more than those
    /// show: a lambda, `&` and its kin leave none.
    fn visit_used_default(&mut self, node: usize) -> bool {
        let mut inside = node..self.tree.after(node);
        let leaves_no_branch = |inner: usize| match self.kind(inner) {
            Kind::Comparison(..) => self.boolean_expressions,
            kind => matches!(kind, Kind::Lambda | Kind::Eager(..)),
        };
        if inside.clone().any(leaves_no_branch) {
            return true;
        }
        // That the call around it ran does not show that these did.
        let branches = |inner: &usize| matches!(self.kind(*inner), Kind::And | Kind::Or | Kind::Choice);
        if let Some(first) = inside.find(branches) {
            (first..inside.end).for_each(|inner| self.add_call(inner));
        }
        false
    }

    fn add_call(&mut self, node: usize) {
        if let Kind::Call(name, is_sure) = self.kind(node) {
            // No instruction at its own position could show what becomes of a call in a default argument.
            let ends_scope = |kind: &&Kind| kind.is_function() || **kind == Kind::DefaultArgument;
            let is_default =
                self.outward(node).map(|outer| self.kind(outer)).find(ends_scope) == Some(&Kind::DefaultArgument);
            let callee = if *is_sure || is_default {
                Callee::Function(name.clone())
            } else {
                Callee::MaybeInPlace(name.clone())
            };
            self.outline.calls.push(Call { quote: self.brief(node), at: self.at(node), callee, preceded_by: 0 });
        }
    }

    fn add_function(&mut self, node: usize) {
        let (name, signature) = self.name_at(node);
        let kind = if *self.kind(node) == Kind::Lambda { FunctionKind::Closure } else { FunctionKind::Named };
        if self.is_run_only_by_compiler(node) {
            self.discard(node);
        }
        self.outline.functions.push(Function {
            name: name.to_owned(),
            signature: signature.to_owned(),
            extent: self.extent(node),
            body_start: self.at(node),
            kind,
            is_coroutine: self.tree.children(node).any(|child| *self.kind(child) == Kind::Coroutine),
            const_parameters: Vec::new(),
            parent: None,
        });
    }

    fn is_run_only_by_compiler(&self, function: usize) -> bool {
        let (usage, function) = (self.file.usage, function as u32);
        usage.by_compiler.contains(&function) && !usage.by_program.contains(&function)
    }

    /// Leaves out a function, but not those inside it that it may hand to the program.
    fn discard(&mut self, function: usize) {
        let (mut rest, mut pieces) = (self.extent(function), Vec::new());
        for inner in function + 1..self.tree.after(function) {
            let extent = self.extent(inner);
            if self.kind(inner).is_function() && !self.is_run_only_by_compiler(inner) && extent.start >= rest.start {
                pieces.push(rest.start..extent.start);
                rest.start = extent.end;
            }
        }
        pieces.push(rest);
        for piece in &pieces {
            let region = Region::new(piece.clone(), Predicate::Discarded, "only the compiler runs it".to_owned());
            // Its code, if it has any, starts in the first piece.
            self.outline.regions.push(Region { telling: pieces[0].clone(), ..region });
        }
    }

    fn add_conditionals(&mut self) {
        let extent =
            |[first, end]: [u32; 2]| Point::new(self.file.number, first, 1)..Point::new(self.file.number, end, 1);
        for arm in &self.tree.conditionals {
            let is_in_function = self.outline.owner_of(extent(arm.lines).start).is_some();
            let has_code = is_in_function || arm.is_skipped && arm.may_define;
            // An arm with only a macro has no code that wrong flags could hide.
            let predicate = match (arm.is_skipped, self.file.is_guessed && has_code) {
                _ if !(has_code || arm.defines_logic) => continue,
                (false, _) => Predicate::Preprocessed(Preprocessed::Kept),
                (true, _) if arm.is_about_target => Predicate::Preprocessed(Preprocessed::NotForTarget),
                (true, false) => Predicate::Preprocessed(Preprocessed::Skipped),
                (true, true) => Predicate::Preprocessed(Preprocessed::MaybeSkipped),
            };
            self.outline.regions.push(Region {
                telling: extent(arm.group),
                ..Region::new(extent(arm.lines), predicate, arm.directive.clone())
            });
        }
    }

    /// The name and the signature of the function that is `node`, or lies around it.
    fn name_at(&self, node: usize) -> (&'a str, &'a str) {
        let name = |outer: usize| match self.kind(outer) {
            Kind::Function(name, signature) => Some((name.as_str(), signature.as_str())),
            _ => None,
        };
        std::iter::once(node).chain(self.outward(node)).find_map(name).unwrap_or_default()
    }

    fn node(&self, node: usize) -> &'a Node {
        &self.tree.nodes[node]
    }

    fn kind(&self, node: usize) -> &'a Kind {
        &self.node(node).kind
    }

    fn child(&self, node: usize, slot: Slot) -> Option<usize> {
        self.tree.children_in(node, slot).next()
    }

    /// The nodes around `node`, innermost first.
    fn outward(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[node], |&outer| self.parents[outer])
    }

    fn point(&self, place: Place) -> Point {
        place.in_file(self.file.number)
    }

    fn at(&self, node: usize) -> Point {
        self.point(self.node(node).at)
    }

    fn extent(&self, node: usize) -> Extent {
        self.point(self.node(node).start)..self.point(self.node(node).end)
    }

    /// What the children in `slot` hold. Of a block that is what lies between its braces, on which compilers put clean-up.
    fn inside(&self, node: usize, slot: Slot) -> Option<Extent> {
        let mut parts: Vec<usize> = self.tree.children_in(node, slot).collect();
        if let [only] = parts[..]
            && *self.kind(only) == Kind::Block
        {
            parts = self.tree.children(only).collect();
        }
        let extents = parts.iter().map(|&part| self.extent(part));
        extents.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
    }

    fn quote(&self, node: usize) -> Quote {
        let quote = self.quoted(node, |text| one_line(&without_comments(text)), str::to_owned);
        Quote { relation: self.relation(node), ..quote }
    }

    /// The comparison whose value `node` has.
    fn relation(&self, mut node: usize) -> Option<Relation> {
        // A cast, a comma and an assignment are opaque, and have the value of their last part.
        while matches!(self.kind(node), Kind::Transparent(false) | Kind::Conversion(false) | Kind::Opaque) {
            node = self.tree.children_in(node, Slot::Part).last()?;
        }
        match self.kind(node) {
            Kind::Comparison(relation, _) => Some(*relation),
            Kind::Call(name, _) => Relation::written_as(name.strip_prefix("operator")?),
            _ => None,
        }
    }

    fn brief(&self, node: usize) -> Quote {
        self.quoted(node, brief, |text| brief(text.as_bytes()))
    }

    fn quoted(&self, node: usize, of_written: fn(&[u8]) -> String, of_shown: fn(&str) -> String) -> Quote {
        let (Node { start, end, shown, .. }, extent) = (self.node(node), self.extent(node));
        let Some(shown) = shown else {
            let bytes = self.lines.offset(start.0, start.1).zip(self.lines.offset(end.0, end.1));
            let text = bytes.and_then(|(start, end)| self.file.written.get(start..end));
            return Quote::new(extent, of_written(text.unwrap_or_default()));
        };
        let file = shown.file.map_or(Some(self.file.number), |index| *self.file.included.get(index as usize)?);
        let at_include = || extent.start.as_written().alone();
        let place = file.map_or_else(at_include, |file| shown.start.in_file(file)..shown.end.in_file(file));
        Quote { shown: place, is_expanded: !shown.is_written, ..Quote::new(extent, of_shown(&shown.text)) }
    }
}
