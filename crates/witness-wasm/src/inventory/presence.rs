//! What of the source was compiled. Code that was left out still counts, as code that did not run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use witness_core::model::{Cause, Place};

use crate::analysis::{FunctionAnalysis, Original};
use crate::files::{Sources, is_generated};
use crate::matching::SourceId;
use witness_outline::{
    Extent, FunctionKind, FunctionMakers, Language, MadeFunctions, Outline, Point, Quote, StatementKind,
    macro_functions,
};

pub struct Presence<'a> {
    sources: &'a Sources<'a>,
    /// By file.
    lines: HashMap<u32, BTreeSet<u32>>,
    /// Functions, closures and macros that have unoptimised code.
    plain: HashSet<(u32, Option<usize>)>,
    /// Functions that have optimised code, in themselves or in a closure.
    optimised: HashSet<(u32, Option<usize>)>,
    /// Decisions that are measured, and have no folded condition.
    whole: HashSet<SourceId>,
    cut_off: HashSet<SourceId>,
    /// Uses of macros that make a function which has no code.
    pub unmade: Vec<Quote>,
}

impl<'a> Presence<'a> {
    pub fn of<'s>(sources: &'a Sources, analyses: impl Iterator<Item = &'s FunctionAnalysis> + Clone) -> Self {
        let (lines, plain, optimised, whole, cut_off) = Default::default();
        let mut compiled =
            Self { sources, lines, plain, optimised, whole, cut_off, unmade: unmade(sources, analyses.clone()) };
        for analysis in analyses {
            for &Place(file, line) in &analysis.lines {
                compiled.lines.entry(file).or_default().insert(line);
            }
            for &(file, owner) in &analysis.owners {
                match analysis.is_unoptimised {
                    true => compiled.plain.insert((file, owner)),
                    false => compiled.optimised.insert(compiled.named(file, owner)),
                };
            }
            compiled.cut_off.extend(&analysis.cut_off);
            for copy in &analysis.copies {
                let Original::Source(id) = copy.of else { continue };
                // A macro whose `if` tests only its argument has no instruction of its own.
                compiled.plain.extend(sources.outline(id.0).map(|outline| (id.0, outline.decisions[id.1].owner)));
                compiled.whole.extend(copy.instantiation.constants.iter().all(Option::is_none).then_some(id));
            }
        }
        compiled
    }

    fn named(&self, file: u32, owner: Option<usize>) -> (u32, Option<usize>) {
        (file, owner.zip(self.sources.outline(file)).map(|(owner, outline)| outline.named(owner)))
    }

    pub fn is_optimised(&self, file: u32, owner: Option<usize>) -> bool {
        self.optimised.contains(&self.named(file, owner))
    }

    pub fn has_code(&self, file: u32, owner: Option<usize>) -> bool {
        self.plain.contains(&(file, owner)) || self.is_optimised(file, owner)
    }

    pub fn has_lines(&self, file: u32) -> bool {
        self.lines.contains_key(&file)
    }

    pub fn lacks_made_functions(&self, file: u32) -> bool {
        self.unmade.iter().any(|used| used.extent.start.file == file)
    }

    /// Why the source at `point` has no code.
    pub fn why_absent(&self, point: Point) -> Cause {
        let file = self.sources.file(point.file);
        match file.outline.as_ref().map(|outline| outline.owner_of(point)) {
            _ if file.doubtful.contains(point) => Cause::Conditional,
            Some(owner) if self.has_code(point.file, owner) => Cause::Folded,
            _ => Cause::Dropped,
        }
    }

    /// Whether `owner` is a macro's rule that may never need code, such as one that gives a type or a constant.
    pub fn is_idle_macro(&self, file: u32, owner: Option<usize>) -> bool {
        self.sources.outline(file).is_some_and(|outline| {
            let calls = || outline.calls.iter().any(|call| !call.may_construct && outline.owner_of(call.at) == owner);
            outline.is_macro(owner)
                && !self.has_code(file, owner)
                && !calls()
                && outline.decisions.iter().all(|decision| decision.owner != owner)
        })
    }

    /// The lines that have code, and those that would have if they had been compiled.
    pub fn all_lines(&self, file: u32) -> BTreeSet<u32> {
        let with_code = self.lines.get(&file).cloned().unwrap_or_default();
        let left_out =
            self.sources.outline(file).map(|outline| self.left_out(file, outline, &with_code)).unwrap_or_default();
        let unmade =
            self.unmade.iter().map(|used| used.extent.start).filter(|start| start.file == file).map(|start| start.line);
        with_code.into_iter().chain(left_out).chain(unmade).collect()
    }

    fn left_out(&self, file: u32, outline: &Outline, with_code: &BTreeSet<u32>) -> BTreeSet<u32> {
        let line = |index: usize| outline.statements[index].quote.extent.start.line;
        let has_no_code = |extent: &&Extent| {
            with_code.range(extent.start.line..=extent.end.line.max(extent.start.line)).next().is_none()
        };
        let mut lines = BTreeSet::new();
        for (owner, function) in outline.functions.iter().enumerate() {
            lines.extend(
                (function.kind != FunctionKind::Macro && !self.has_code(file, Some(owner)))
                    .then_some(function.extent.start.line),
            );
        }
        let mut dead_blocks = HashSet::new();
        for (index, statement) in outline.statements.iter().enumerate() {
            let needs_code = !outline.is_macro(statement.owner)
                || matches!(statement.kind, StatementKind::Plain | StatementKind::Jump)
                    && !self.is_idle_macro(file, statement.owner);
            let is_dropped = statement.owner.is_some() && !self.has_code(file, statement.owner) && needs_code;
            let is_doubtful = self.sources.file(file).doubtful.contains(statement.quote.extent.start)
                && statement.kind != StatementKind::Idle;
            if statement.is_labelled {
                dead_blocks.remove(&statement.block);
            }
            dead_blocks.extend(self.cut_off.contains(&(file, index)).then_some(statement.block));
            let is_dead = dead_blocks.contains(&statement.block) && has_no_code(&&statement.quote.extent);
            lines.extend(
                if is_dead {
                    outline.statements_in(&statement.quote.extent)
                } else {
                    index..index + usize::from(is_dropped || is_doubtful)
                }
                .map(line),
            );
        }
        let is_plain = |owner| !outline.is_macro(owner) && !self.is_optimised(file, owner);
        let arms = outline.matches.iter().filter(|found| is_plain(found.owner)).flat_map(|found| &found.arms);
        let unreachable =
            arms.filter_map(|arm| arm.body.as_ref()).filter(has_no_code).flat_map(|body| outline.statements_in(body));
        lines.extend(unreachable.filter(|&index| outline.statements[index].kind == StatementKind::Plain).map(line));
        for (index, decision) in outline.decisions.iter().enumerate().filter(|(_, decision)| !decision.is_composed) {
            if !self.whole.contains(&(file, index)) && !self.is_optimised(file, decision.owner) {
                // An argument that a macro dropped, such as that of `assert`, leaves its line a comment in all but name.
                lines.extend(decision.calls_around.is_empty().then_some(decision.start().line));
                lines.extend(
                    decision
                        .arms
                        .iter()
                        .flatten()
                        .filter(has_no_code)
                        .flat_map(|arm| outline.statements_in(arm))
                        .map(line),
                );
            }
        }
        lines
    }
}

/// Holds the functions that each use of a macro makes against those that are declared there.
fn unmade<'s>(sources: &Sources, analyses: impl Iterator<Item = &'s FunctionAnalysis>) -> Vec<Quote> {
    let mut compiled: HashMap<Place, BTreeSet<&str>> = HashMap::new();
    for (place, name) in analyses.flat_map(|analysis| &analysis.declared).filter(|(_, name)| !name.contains("{closure"))
    {
        // The instantiations of a generic function are one function.
        compiled
            .entry(*place)
            .or_default()
            .insert(name.split('<').next().filter(|head| !head.is_empty()).unwrap_or(name));
    }
    let outlines = || sources.outlines().map(|(_, outline)| outline);
    let makers = FunctionMakers::of(outlines());
    let mut wanted: BTreeMap<Place, Vec<MadeFunctions>> = BTreeMap::new();
    for (number, outline) in sources.outlines() {
        let file = sources.file(number);
        let uses = match (Language::of(&file.name), &file.written) {
            (Some(Language::Rust), _) => macro_functions(outline, outlines()),
            (_, Some(text)) if !file.is_expanded() => makers.uses(number, text, outline),
            _ => Vec::new(),
        };
        let is_left_out = |start: Point| {
            file.configured_out.iter().any(|region| (region.source_line..=region.last_line).contains(&start.line))
        };
        let counts = |made: &MadeFunctions| {
            !is_generated(sources.premises, made.quote.text.split(['(', '!', ' ']).next().unwrap_or_default())
                && !is_left_out(made.quote.extent.start)
        };
        uses.into_iter().filter(counts).for_each(|made| wanted.entry(made.declared.place()).or_default().push(made));
    }
    let mut missing = Vec::new();
    for (place, uses) in wanted {
        let lines = place.1
            ..=uses
                .iter()
                .filter(|made| made.declared == made.quote.extent.start)
                .map(|made| made.quote.extent.end.line)
                .max()
                .unwrap_or(place.1);
        let names: BTreeSet<&str> =
            lines.filter_map(|line| compiled.get(&Place(place.0, line))).flatten().copied().collect();
        let is_compiled = |wanted: &str| names.iter().any(|name| name.rsplit("::").next() == Some(wanted));
        let mut shortfall = uses.iter().map(|made| made.count).sum::<usize>().saturating_sub(names.len());
        // Those that are known by name to be missing come first.
        let (known, others): (Vec<_>, Vec<_>) =
            uses.into_iter().partition(|made| made.name.as_deref().is_some_and(|name| !is_compiled(name)));
        shortfall = shortfall.saturating_sub(known.len());
        missing.extend(known.into_iter().map(|made| made.quote));
        let is_mentioned = |made: &MadeFunctions| {
            made.quote
                .text
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .any(|word| !word.is_empty() && names.iter().any(|name| name.contains(word)))
        };
        let (mentioned, unmentioned): (Vec<_>, Vec<_>) = others.into_iter().partition(is_mentioned);
        missing.extend(
            unmentioned
                .into_iter()
                .chain(mentioned)
                .flat_map(|made| std::iter::repeat_n(made.quote, made.count))
                .take(shortfall),
        );
    }
    missing.sort_by_key(|used| used.extent.start);
    missing
}
