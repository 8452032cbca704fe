//! What of the source was compiled, and how. Code that was left out still counts, as code that did not run.

use std::collections::{BTreeSet, HashSet};

use witness_core::model::Cause;
use witness_outline::{Callee, Extent, FileId, Point, Quote};

use super::made::unmade_functions;
use crate::analysis::{FunctionAnalysis, Original};
use crate::sources::{MadeId, Owner, Sources, is_past_last_column};

pub struct Presence<'a> {
    sources: &'a Sources<'a>,
    /// Functions, closures and macros that have unoptimised code.
    plain: HashSet<Owner>,
    /// Functions that have optimised code, in themselves or in a closure.
    optimised: HashSet<Owner>,
    plain_files: HashSet<FileId>,
    optimised_files: HashSet<FileId>,
    /// Functions whose code may be another's.
    disputed: HashSet<Owner>,
    /// Where optimised code tests something.
    tested_at: BTreeSet<Point>,
    joins_truths_at: HashSet<Point>,
    /// The starts of the detached parts that have code.
    detached: HashSet<Point>,
    /// Uses of macros that make a function which has no code.
    pub unmade: Vec<Quote>,
    /// Of the functions that rustc says macros make, those that have code.
    pub made: HashSet<MadeId>,
}

impl<'a> Presence<'a> {
    /// `disputed` has a position in each function that claims the same code as another.
    pub fn of(sources: &'a Sources, analyses: &[&FunctionAnalysis], disputed: &[Point]) -> Self {
        let (mut plain, mut optimised) = (HashSet::new(), HashSet::new());
        for analysis in analyses {
            if analysis.is_unoptimised {
                plain.extend(&analysis.owners);
            } else {
                optimised.extend(analysis.owners.iter().map(|&owner| named(sources, owner)));
            }
            for copy in &analysis.copies {
                // A macro whose `if` tests only its argument has no instruction of its own.
                if let Original::Source(id) = copy.of {
                    plain.insert(id.beside(sources.decision(id).owner));
                }
            }
        }
        let files = |owners: &HashSet<Owner>| owners.iter().map(|owner| owner.file).collect();
        Self {
            sources,
            plain_files: files(&plain),
            optimised_files: files(&optimised),
            plain,
            optimised,
            disputed: disputed.iter().map(|&point| named(sources, sources.owner_of(point))).collect(),
            tested_at: analyses.iter().flat_map(|analysis| &analysis.tested_at).copied().collect(),
            joins_truths_at: analyses.iter().flat_map(|analysis| &analysis.joins_truths_at).copied().collect(),
            detached: analyses.iter().flat_map(|analysis| &analysis.detached).copied().collect(),
            made: analyses.iter().flat_map(|analysis| &analysis.made).copied().collect(),
            unmade: unmade_functions(sources, analyses),
        }
    }

    /// Whether it has optimised code, and maybe unoptimised code too.
    pub fn is_optimised(&self, owner: Owner) -> bool {
        self.optimised.contains(&named(self.sources, owner))
    }

    pub fn has_code(&self, owner: Owner) -> bool {
        self.plain.contains(&owner) || self.is_optimised(owner)
    }

    /// Whether `point` lies in a loop's step, an initializer or the like, of which nothing was compiled.
    pub fn is_in_dropped_part(&self, point: Point) -> bool {
        let part = self.sources.outlined(point.file).detached.part_at(point);
        part.is_some_and(|part| !self.detached.contains(&part.start))
    }

    /// Whether its lines, statements and calls can be counted. An optimiser moves their code, or leaves them none.
    pub fn is_countable(&self, owner: Owner) -> bool {
        if self.plain.contains(&owner) || self.plain.contains(&named(self.sources, owner)) {
            return true;
        }
        if self.is_optimised(owner) {
            return false;
        }
        // Without any code, it is taken to be compiled as its file is, or else as all others are.
        if self.optimised_files.contains(&owner.file) {
            self.plain_files.contains(&owner.file)
        } else {
            self.optimised_files.is_empty() || !self.plain_files.is_empty()
        }
    }

    /// Whether something else counts for a decision or a `match` in optimised code: the source verdict, or a test that
    /// lies in one of its `parts` or just past it.
    pub fn has_stand_in<'e>(&self, mut parts: impl Iterator<Item = &'e Extent>) -> bool {
        let is_tested =
            |part: &Extent| self.tested_at.range(part.start.as_written()..).next().is_some_and(|&at| at <= part.end);
        self.sources.premises.source_verdict.is_some() || parts.any(is_tested)
    }

    /// Source that may hold obligations, and that nothing lists.
    pub fn hidden(&self, file: FileId) -> impl Iterator<Item = (&Quote, Cause)> {
        let outline = self.sources.outline(file).into_iter();
        let operators = outline.clone().flat_map(|outline| &outline.maybe_eager);
        let eager = operators.filter(|(_, operator)| self.joins_truths_at.contains(operator));
        let calls = outline.flat_map(|outline| &outline.default_logic);
        let dropped = calls.filter(|call| !self.has_code(self.sources.owner_of(call.extent.start)));
        let eager = eager.map(|(quote, _)| (quote, Cause::UnseenInstance));
        self.sources.file(file).hidden().chain(eager).chain(dropped.map(|call| (call, Cause::Dropped)))
    }

    /// Why the source in `extent` has no probes.
    pub fn why_absent(&self, extent: &Extent) -> Cause {
        let owner = self.sources.owner_of(extent.start);
        if self.disputed.contains(&named(self.sources, owner)) {
            Cause::TwoDescriptions
        } else if is_past_last_column(extent) {
            Cause::LongLine
        } else if self.sources.file(owner.file).doubtful.contains(extent.start) {
            Cause::Conditional
        } else if self.has_code(owner) && self.sources.file(owner.file).is_selected(extent.start) {
            Cause::NotSelected
        } else if self.has_code(owner) {
            Cause::Folded
        } else {
            Cause::Dropped
        }
    }

    /// Whether `owner` is a macro's rule that may never need code, such as one that gives a type or a constant.
    pub fn is_idle_macro(&self, owner: Owner) -> bool {
        let outline = self.sources.outlined(owner.file);
        let Some(rule) = owner.id.filter(|_| outline.is_macro(owner.id) && !self.has_code(owner)) else { return false };
        let extent = &outline.functions[rule].extent;
        let mut calls = outline.calls_in(extent).map(|id| &outline.calls[id]);
        !calls.any(|call| call.callee != Callee::SpeltAsConstructor && outline.owner_of(call.at) == owner.id)
            && outline.decisions_in(extent).all(|id| outline.decisions[id].owner != owner.id)
    }
}

/// The function or macro that `owner` is, or is a closure of.
fn named(sources: &Sources, owner: Owner) -> Owner {
    owner.beside(owner.id.map(|id| sources.outlined(owner.file).named(id)))
}
