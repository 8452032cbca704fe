//! What of the source was compiled. Code that was left out still counts, as code that did not run.

use std::collections::{BTreeSet, HashMap, HashSet};

use witness_core::model::Place;

use crate::internal::source::{Extent, Outline};
use crate::internal::wasm::analysis::survey::{Original, Survey};
use crate::internal::wasm::files::Sources;
use crate::internal::wasm::matching::DecisionId;

pub struct Presence<'a> {
    sources: &'a Sources<'a>,
    /// By file.
    lines: HashMap<u32, BTreeSet<u32>>,
    /// Functions and closures that have unoptimised code.
    plain: HashSet<(u32, Option<usize>)>,
    /// Functions that have optimised code, in themselves or in a closure.
    optimised: HashSet<(u32, Option<usize>)>,
    /// Decisions that are measured, and have no folded condition.
    whole: HashSet<DecisionId>,
}

impl<'a> Presence<'a> {
    pub fn of<'s>(sources: &'a Sources, surveys: impl Iterator<Item = &'s Survey>) -> Self {
        let (lines, plain, optimised, whole) = Default::default();
        let mut compiled = Self { sources, lines, plain, optimised, whole };
        for survey in surveys {
            for &Place(file, line) in &survey.lines {
                compiled.lines.entry(file).or_default().insert(line);
            }
            for &(file, owner) in &survey.owners {
                match survey.is_unoptimised {
                    true => compiled.plain.insert((file, owner)),
                    false => compiled.optimised.insert(compiled.named(file, owner)),
                };
            }
            let unfolded = survey.copies.iter().filter(|copy| copy.instantiation.constants.iter().all(Option::is_none));
            compiled
                .whole
                .extend(unfolded.filter_map(|copy| if let Original::Source(id) = copy.of { Some(id) } else { None }));
        }
        compiled
    }

    fn named(&self, file: u32, owner: Option<usize>) -> (u32, Option<usize>) {
        (file, owner.zip(self.sources.outline(file)).map(|(owner, outline)| outline.named(owner)))
    }

    pub fn is_optimised(&self, file: u32, owner: Option<usize>) -> bool {
        self.optimised.contains(&self.named(file, owner))
    }

    pub fn has_code(&self, file: u32, owner: usize) -> bool {
        self.plain.contains(&(file, Some(owner))) || self.is_optimised(file, Some(owner))
    }

    pub fn has_lines(&self, file: u32) -> bool {
        self.lines.contains_key(&file)
    }

    /// The lines that have code, and those that would have if they had been compiled.
    pub fn all_lines(&self, file: u32) -> Vec<u32> {
        let with_code = self.lines.get(&file).cloned().unwrap_or_default();
        let left_out =
            self.sources.outline(file).map(|outline| self.left_out(file, outline, &with_code)).unwrap_or_default();
        with_code.union(&left_out).copied().collect()
    }

    fn left_out(&self, file: u32, outline: &Outline, with_code: &BTreeSet<u32>) -> BTreeSet<u32> {
        let statements =
            |extent: &Extent| outline.statements_in(extent).iter().map(|start| start.line).collect::<Vec<_>>();
        let has_no_code = |extent: &&Extent| {
            with_code.range(extent.start.line..=extent.end.line.max(extent.start.line)).next().is_none()
        };
        let mut lines = BTreeSet::new();
        for (owner, function) in outline.functions.iter().enumerate() {
            if !self.has_code(file, owner) {
                lines.extend(statements(&function.extent).into_iter().chain([function.extent.start.line]));
            }
        }
        for (index, decision) in outline.decisions.iter().enumerate() {
            if !self.whole.contains(&DecisionId { file, index }) && !self.is_optimised(file, decision.owner) {
                // An argument that a macro dropped, such as that of `assert`, leaves its line a comment in all but name.
                lines.extend(decision.calls_around.is_empty().then_some(decision.extent.start.line));
                lines.extend(decision.arms.iter().flatten().filter(has_no_code).flat_map(statements));
            }
        }
        lines
    }
}
