//! Gives each decision one table, which all its compiled copies share, and lists the source decisions that have none.

use std::collections::{BTreeMap, HashMap};

use witness_core::build;
use witness_core::model::*;

use super::numbers::{Numbers, Part};
use super::presence::Presence;
use crate::internal::source::{self, Outline, span};
use crate::internal::wasm::analysis::spots::source_function;
use crate::internal::wasm::analysis::survey::{Copy, Instantiation, Original};
use crate::internal::wasm::files::Sources;
use crate::internal::wasm::find::expand;
use crate::internal::wasm::matching::DecisionId;

/// The longest source line that is quoted for an object-level decision.
const MAX_QUOTED_BYTES: usize = 200;

pub struct CopyOf<'a> {
    pub part: &'a Part<'a>,
    pub copy: &'a Copy,
    pub instantiation: u32,
}

#[derive(Default)]
pub struct Tables<'a> {
    /// In the order of the source.
    pub decisions: Vec<(Decision, Vec<CopyOf<'a>>)>,
    pub untraced: Vec<Untraced>,
    keys: Keys,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub sources: &'a Sources<'a>,
    pub compiled: &'a Presence<'a>,
    pub numbers: &'a Numbers,
    pub functions: &'a [Function],
    /// Those of the inventory, by their index in `sources`.
    pub files: &'a [u32],
}

type Copies<'a> = Vec<CopyOf<'a>>;

impl<'a> Tables<'a> {
    pub fn gather(context: &Context, parts: &'a [Part<'a>]) -> Self {
        let Context { sources, numbers, functions, files, .. } = *context;
        let (mut of_source, of_object) = group(parts);
        let unmatched: HashMap<DecisionId, &str> =
            parts.iter().flat_map(|part| part.survey.unmatched.iter().copied()).collect();
        let mut tables = Self::default();
        for (file, outline) in files.iter().filter_map(|&file| Some((file, sources.outline(file)?))) {
            for id in (0..outline.decisions.len()).map(|index| DecisionId { file, index }) {
                tables.add_written(
                    context,
                    outline,
                    id,
                    of_source.remove(&id).unwrap_or_default(),
                    unmatched.get(&id).copied(),
                );
            }
            tables.add_dropped_choices(context, file, outline);
        }
        for copies in of_object {
            let decision = from_object(sources, numbers, &copies);
            let file = decision.place.map_or("", |Place(file, _)| &sources.file(files[file as usize]).name);
            let what = format!("{} {}", decision.conditions.len(), decision.text.as_deref().unwrap_or_default());
            let key = tables.keys.next(file, &format!("{}\nobject", functions[decision.function as usize].name), &what);
            tables.add(build!(Decision { key, ..decision }), copies);
        }
        tables.decisions.sort_by_key(|(decision, _)| (decision.place.is_none(), decision.place));
        tables.untraced.sort_by_key(|untraced| untraced.place);
        tables
    }

    /// `mismatch` says why some copy's code does not agree with the source.
    fn add_written(
        &mut self,
        context: &Context,
        outline: &Outline,
        id: DecisionId,
        copies: Copies<'a>,
        mismatch: Option<&str>,
    ) {
        let written = &outline.decisions[id.index];
        let place = context.numbers.place(Place(id.file, written.extent.start.line));
        let function = match (written.owner, copies.first()) {
            (Some(owner), _) => context.numbers.function(&source_function(id.file, outline, owner)),
            (None, Some(copy)) => copy.part.functions[0],
            (None, None) => {
                context.functions.partition_point(|function| function.place <= Some(place)).saturating_sub(1) as u32
            }
        };
        let Some(Function { name, .. }) = context.functions.get(function as usize) else { return };
        let key = self.keys.next(&context.sources.file(id.file).name, name, &written.text);
        let is_optimised = !written.is_inactive && context.compiled.is_optimised(id.file, written.owner);
        let decision = build!(Decision { key, function, place: Some(place), ..from_source(written, &copies) });
        match mismatch.or(is_optimised.then_some("the code is optimised")) {
            Some(detail) => self.list(&decision, place, UntracedReason::Reshaped, detail),
            None if copies.is_empty() => return self.add_absent(decision, place, why_absent(written)),
            None => {}
        }
        if !copies.is_empty() {
            self.add(decision, copies);
        }
    }

    /// A `match` is measured from its code. Without this, it would vanish with a function that the linker dropped.
    fn add_dropped_choices(&mut self, context: &Context, file: u32, outline: &Outline) {
        for (start, text) in &outline.choices {
            let Some(owner) = outline.owner(*start).filter(|&owner| !context.compiled.has_code(file, owner)) else {
                continue;
            };
            let (function, place) =
                (source_function(file, outline, owner), context.numbers.place(Place(file, start.line)));
            let decision = build!(Decision {
                key: self.keys.next(&context.sources.file(file).name, &function.name, text),
                level: Level::Source,
                function: context.numbers.function(&function),
                place: Some(place),
                text: Some(text.clone()),
                conditions: vec![build!(Condition { text: Some(text.clone()) })],
                graph: Formula::Leaf.graph()
            });
            self.add_absent(decision, place, "its function has no code");
        }
    }

    fn add_absent(&mut self, decision: Decision, place: Place, why: &str) {
        self.list(&decision, place, UntracedReason::NotCompiled, why);
        self.add(build!(Decision { note: Some(format!("not compiled: {why}")), ..decision }), Vec::new());
    }

    fn list(&mut self, decision: &Decision, place: Place, reason: UntracedReason, detail: &str) {
        let (key, text) = (decision.key.clone(), decision.text.clone().unwrap_or_default());
        self.untraced.push(build!(Untraced {
            key,
            function: decision.function,
            place,
            text,
            reason,
            detail: detail.to_owned(),
        }));
    }

    fn add(&mut self, mut decision: Decision, mut copies: Copies<'a>) {
        let mut distinct: BTreeMap<&Instantiation, u32> = copies.iter().map(|of| (&of.copy.instantiation, 0)).collect();
        let (mut names, mut uses) = (Vec::new(), HashMap::<&str, u32>::new());
        for (Instantiation { name, .. }, number) in &mut distinct {
            *number = names.len() as u32;
            let count = uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
            names.push(if *count == 1 { name.clone() } else { format!("{name} #{count}") });
        }
        copies.iter_mut().for_each(|of| of.instantiation = distinct[&of.copy.instantiation]);
        if names.len() > 1 {
            decision.instantiations = names;
        }
        if let Some(CopyOf { part, copy, .. }) = copies.first() {
            for (step, branches) in copy.steps.0.iter().zip(&copy.branches) {
                for &condition in &step.conditions {
                    decision.conditions[condition as usize].branch_id =
                        branches.first().map(|id| id + part.first_branch);
                }
            }
        }
        if copies.iter().any(|of| of.copy.first_slot.is_none()) {
            let nodes = witness_mcdc_checker::MAX_NODES;
            decision.note = Some(format!("not measured: it has more than {MAX_PATHS} paths or {nodes} tests"));
        }
        self.decisions.push((decision, copies));
    }
}

/// The copies of each source decision, and of each object-level one. Unoptimised functions that have
/// the same graph at the same positions are copies of the same source.
fn group<'a>(parts: &'a [Part<'a>]) -> (HashMap<DecisionId, Copies<'a>>, Vec<Copies<'a>>) {
    let (mut of_source, mut of_object) = (HashMap::<DecisionId, Copies>::new(), Vec::<Copies>::new());
    let mut alike = HashMap::new();
    for part in parts {
        let mut ranks = HashMap::new();
        for copy in &part.survey.copies {
            let of = CopyOf { part, copy, instantiation: 0 };
            match &copy.of {
                Original::Source(id) => of_source.entry(*id).or_default().push(of),
                Original::Object { graph, positions, function, .. } => {
                    let mut index = of_object.len();
                    if part.survey.is_unoptimised && positions.iter().all(Option::is_some) {
                        let rank = *ranks.entry((positions, graph)).and_modify(|rank| *rank += 1).or_insert(0);
                        // A macro's code has the same positions in every function that uses it.
                        let owner = part.functions[*function as usize];
                        index = *alike.entry((positions, graph, owner, rank)).or_insert(index);
                    }
                    of_object.resize_with(of_object.len().max(index + 1), Vec::new);
                    of_object[index].push(of);
                }
            }
        }
    }
    (of_source, of_object)
}

fn why_absent(decision: &source::Decision) -> &'static str {
    if decision.is_inactive {
        "the preprocessor left it out"
    } else {
        "it has no code; it was folded or configured out, or the linker dropped its function"
    }
}

fn from_source(written: &source::Decision, copies: &[CopyOf]) -> Decision {
    let condition = |(extent, text): &(source::Extent, String)| {
        build!(Condition { text: Some(text.clone()), span: Some(span(extent)) })
    };
    let mut conditions: Vec<Condition> = written.conditions.iter().map(condition).collect();
    for (index, atom) in written.atoms.iter().enumerate() {
        let mut values = copies.iter().map(|of| of.copy.instantiation.constants[index]);
        let literal = if let source::Shape::Literal(value) = atom.shape { Some(value) } else { None };
        conditions[atom.conditions.start].constant =
            values.next().unwrap_or(literal).filter(|&first| values.all(|value| value == Some(first)));
    }
    let logic: Vec<Formula> = written.atoms.iter().map(|atom| atom.formula.clone()).collect();
    build!(Decision {
        level: Level::Source,
        text: Some(written.text.clone()),
        conditions,
        graph: expand(&written.steps(), &logic)
    })
}

fn from_object(sources: &Sources, numbers: &Numbers, copies: &[CopyOf]) -> Decision {
    let CopyOf { part, copy, .. } = copies[0];
    let Original::Object { graph, function, place, positions } = &copy.of else {
        unreachable!("copies are grouped by kind")
    };
    let position = positions.iter().flatten().next();
    let line = position
        .and_then(|at| sources.file(at.file).line(at.point.line).filter(|_| sources.outline(at.file).is_some()));
    let construct = position.and_then(|at| sources.outline(at.file)?.construct_at(at.point));
    build!(Decision {
        function: part.functions[*function as usize],
        place: place.map(|place| numbers.place(place)),
        text: line
            .map(<[u8]>::trim_ascii)
            .filter(|line| line.len() <= MAX_QUOTED_BYTES)
            .map(|line| String::from_utf8_lossy(line).into_owned()),
        conditions: vec![Condition::default(); copy.steps.0.iter().map(|step| step.conditions.len()).sum()],
        graph: graph.clone(),
        note: match construct {
            _ if position.is_some() && !part.survey.is_unoptimised => Some("in optimised code".to_owned()),
            Some(construct) => Some(format!("inside {construct}")),
            None => None,
        }
    })
}
