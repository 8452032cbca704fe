//! Gives each decision one table, which all its compiled copies share, and lists the source decisions that have none.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::*;

use super::numbering::{Numbering, Part};
use super::presence::Presence;
use crate::analysis::{DecisionCopy, Original};
use crate::find::expand;
use crate::matching::SourceId;
use witness_outline::{self as source, Constancy, Construct, Point, Quote, Role, span};

/// The longest source line that is quoted for an object-level decision.
const MAX_QUOTED_BYTES: usize = 200;

pub struct CopyOf<'a> {
    pub part: &'a Part<'a>,
    pub copy: &'a DecisionCopy,
    pub instantiation: u32,
}

type Copies<'a> = Vec<CopyOf<'a>>;

#[derive(Default)]
pub struct Tables<'a> {
    /// In the order of the source.
    pub decisions: Vec<(Decision, Copies<'a>)>,
    pub untraced: Vec<Untraced>,
}

/// All that was found of one source decision.
#[derive(Default)]
struct Sightings<'a> {
    copies: Copies<'a>,
    /// Why some copy's code does not agree with the source.
    mismatch: Option<Cause>,
    branches: Vec<u32>,
}

impl<'a> Tables<'a> {
    /// `patterns` has the branches of each `matches!` that is a condition, by where it starts.
    pub fn gather(
        numbering: &Numbering,
        compiled: &Presence,
        parts: &'a [Part<'a>],
        patterns: &[(Point, Vec<u32>)],
        keys: &mut Keys,
    ) -> Self {
        let (mut of_source, of_object) = group(parts);
        let patterns: HashMap<Point, &Vec<u32>> = patterns.iter().map(|(start, branches)| (*start, branches)).collect();
        // The forms of one header share what reads the same.
        let mut alike: BTreeMap<_, (&source::Decision, Sightings)> = BTreeMap::new();
        for (file, outline) in numbering.outlines() {
            let mut ranks: HashMap<_, usize> = HashMap::new();
            for (index, written) in outline.decisions.iter().enumerate() {
                let (start, texts) = (
                    written.quote.shown.start,
                    written.conditions.iter().map(|condition| &condition.text).collect::<Vec<_>>(),
                );
                let rank = *ranks.entry(start).and_modify(|rank| *rank += 1).or_default();
                let (_, all) = alike
                    .entry((numbering.place(start.place()), start.column, rank, texts))
                    .or_insert((written, Sightings::default()));
                let own = of_source.remove(&(file, index)).unwrap_or_default();
                all.copies.extend(own.copies);
                all.mismatch = all.mismatch.or(own.mismatch);
                all.branches.extend(own.branches.iter().chain(
                    written.atoms.iter().filter_map(|atom| patterns.get(&atom.extent.start).copied()).flatten(),
                ));
            }
        }
        let mut tables = Self::default();
        alike
            .into_values()
            .for_each(|(written, sightings)| tables.add_written(numbering, compiled, written, sightings, keys));
        for used in &compiled.unmade {
            let conditions = vec![Condition { text: Some(used.text.clone()), ..Default::default() }];
            let Some(decision) = named(numbering, used, keys) else { continue };
            tables
                .add_unmeasured(Decision { conditions, graph: Formula::Leaf.graph(), ..decision }, Cause::MadeByMacro);
        }
        for copies in of_object {
            let decision = from_object(numbering, &copies);
            let file = decision
                .place
                .map_or("", |Place(file, _)| &numbering.sources.file(numbering.files[file as usize][0]).name);
            let what = format!("{} {}", decision.conditions.len(), decision.text.as_deref().unwrap_or_default());
            let key =
                keys.next(file, &format!("{}\nobject", numbering.functions[decision.function as usize].name), &what);
            tables.add(Decision { key, ..decision }, copies);
        }
        tables.decisions.sort_by_key(|(decision, _)| (decision.place.is_none(), decision.place));
        tables.untraced.sort_by_key(|untraced| untraced.place);
        tables
    }

    fn add_written(
        &mut self,
        numbering: &Numbering,
        compiled: &Presence,
        written: &source::Decision,
        found: Sightings<'a>,
        keys: &mut Keys,
    ) {
        let Some(decision) = named(numbering, &written.quote, keys) else { return };
        let Sightings { copies, mismatch, branches } = found;
        let note = (!written.macros.is_empty()).then(|| {
            format!(
                "with the expansion of {}",
                written.macros.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect::<Vec<_>>().join(", ")
            )
        });
        let logic: Vec<Formula> = written.atoms.iter().map(|atom| atom.formula.clone()).collect();
        let (conditions, graph) = (conditions(written, &copies), expand(&written.steps(), &logic));
        let decision =
            Decision { conditions, graph, branches, note, returns_early: written.role == Role::Try, ..decision };
        let used = if written.is_composed { written.quote.shown.start } else { written.start() };
        let is_optimised = !written.is_inactive
            && compiled.is_optimised(
                used.file,
                numbering.sources.outline(used.file).and_then(|outline| outline.owner_of(used)),
            );
        match (mismatch, copies.is_empty()) {
            (Some(cause), true) => self.add_unmeasured(decision, cause),
            (None, true) if is_optimised => self.list(&decision, Cause::Optimised),
            (None, true) => self.add_unmeasured(
                decision,
                if written.is_inactive { Cause::Conditional } else { compiled.why_absent(used) },
            ),
            (cause, false) => {
                cause
                    .or(is_optimised.then_some(Cause::Optimised))
                    .into_iter()
                    .for_each(|cause| self.list(&decision, cause));
                self.add(decision, copies);
            }
        }
    }

    /// It counts, and no test can cover it.
    fn add_unmeasured(&mut self, decision: Decision, cause: Cause) {
        self.list(&decision, cause);
        self.add(
            Decision { note: Some(format!("{}: {}", cause.reason().name(), cause.meaning())), ..decision },
            Vec::new(),
        );
    }

    fn list(&mut self, decision: &Decision, cause: Cause) {
        self.untraced.push(Untraced {
            key: decision.key.clone(),
            function: decision.function,
            place: decision.place.unwrap_or_default(),
            text: decision.text.clone().unwrap_or_default(),
            reason: cause.reason(),
            detail: cause.meaning().to_owned(),
            cause: Some(cause),
        });
    }

    fn add(&mut self, mut decision: Decision, mut copies: Copies<'a>) {
        let identity = |of: &CopyOf<'a>| {
            let own = &of.copy.instantiation;
            (own, if own.inlined.is_some() { (None, Some((of.part.core, 0))) } else { of.part.code })
        };
        let mut distinct: BTreeMap<_, u32> = copies.iter().map(|of| (identity(of), 0)).collect();
        let (mut names, mut uses) = (Vec::new(), HashMap::<&str, u32>::new());
        for ((instantiation, _), number) in &mut distinct {
            *number = names.len() as u32;
            let (name, count) =
                (&instantiation.name, uses.entry(&instantiation.name).and_modify(|count| *count += 1).or_insert(1));
            names.push(if *count == 1 { name.clone() } else { format!("{name} #{count}") });
        }
        copies.iter_mut().for_each(|of| of.instantiation = distinct[&identity(of)]);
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
        decision.branches.extend(copies.iter().flat_map(|of| of.part.branches(&of.copy.all_branches)));
        decision.branches.sort_unstable();
        decision.branches.dedup();
        if copies.iter().any(|of| of.copy.first_slot.is_none()) {
            let nodes = witness_mcdc_checker::MAX_NODES;
            decision.note = Some(format!("not measured: it has more than {MAX_PATHS} paths or {nodes} tests"));
        }
        self.decisions.push((decision, copies));
    }
}

/// A source decision that has its name and place, and nothing else yet.
fn named(numbering: &Numbering, quote: &Quote, keys: &mut Keys) -> Option<Decision> {
    let start = quote.shown.start;
    // Functions are placed as the compiler saw the text.
    let function = numbering.function_at(if numbering.sources.file(start.file).is_expanded() {
        quote.extent.start
    } else {
        start
    })?;
    let key =
        keys.next(&numbering.sources.file(start.file).name, &numbering.functions[function as usize].name, &quote.text);
    Some(Decision {
        key,
        level: Level::Source,
        function,
        place: Some(numbering.place(start.place())),
        text: Some(quote.text.clone()),
        ..Default::default()
    })
}

/// What was found of each source decision, and the copies of each object-level one. Those are copies of one another
/// if they lie at the same place in the same code, or have the same graph at the same positions without optimisation.
fn group<'a>(parts: &'a [Part<'a>]) -> (HashMap<SourceId, Sightings<'a>>, Vec<Copies<'a>>) {
    let (mut of_source, mut of_object) = (HashMap::<SourceId, Sightings>::new(), Vec::<Copies>::new());
    let mut alike = HashMap::new();
    for part in parts {
        for (id, cause, branches) in &part.analysis.reshaped {
            let found = of_source.entry(*id).or_default();
            found.mismatch.get_or_insert(*cause);
            found.branches.extend(part.branches(branches));
        }
        let mut ranks = HashMap::new();
        for copy in &part.analysis.copies {
            let of = CopyOf { part, copy, instantiation: 0 };
            match &copy.of {
                Original::Source(id) => of_source.entry(*id).or_default().copies.push(of),
                Original::Object { graph, positions, function, .. } => {
                    let rank = *ranks.entry((positions, graph)).and_modify(|rank| *rank += 1).or_insert(0);
                    let code = (!part.analysis.is_unoptimised || positions.contains(&None)).then_some(part.code);
                    // A macro's code has the same positions in every function that uses it.
                    let index = *alike
                        .entry((positions, graph, part.functions[*function as usize], rank, code))
                        .or_insert(of_object.len());
                    of_object.resize_with(of_object.len().max(index + 1), Vec::new);
                    of_object[index].push(of);
                }
            }
        }
    }
    (of_source, of_object)
}

fn conditions(written: &source::Decision, copies: &[CopyOf]) -> Vec<Condition> {
    let whole = &written.quote.shown;
    // A condition from a macro's definition is shown at the use.
    let shown = |quote: &Quote| {
        span(if written.is_composed && !whole.contains(&quote.shown.start) { whole } else { &quote.shown })
    };
    let mut conditions: Vec<Condition> = written
        .conditions
        .iter()
        .map(|quote| Condition { text: Some(quote.text.clone()), span: Some(shown(quote)), ..Default::default() })
        .collect();
    for (index, atom) in written.atoms.iter().enumerate() {
        let mut values = copies.iter().map(|of| of.copy.instantiation.constants[index]);
        let literal = if let Constancy::Known(value) = atom.constancy { Some(value) } else { None };
        let condition = &mut conditions[atom.conditions.start];
        condition.constant = values.next().unwrap_or(literal).filter(|&first| values.all(|value| value == Some(first)));
        // What is tested as the program runs is a condition, whatever it looks like.
        condition.configuration = atom.constancy.is_configuration()
            && copies
                .iter()
                .all(|of| of.copy.branches[index].is_empty() || of.copy.instantiation.constants[index].is_some());
    }
    conditions
}

fn from_object(numbering: &Numbering, copies: &[CopyOf]) -> Decision {
    let (sources, CopyOf { part, copy, .. }) = (numbering.sources, &copies[0]);
    let Original::Object { graph, function, place, positions } = &copy.of else {
        unreachable!("copies are grouped by kind")
    };
    let position = positions.iter().flatten().next();
    let line =
        position.and_then(|at| sources.file(at.file).line(at.line).filter(|_| sources.outline(at.file).is_some()));
    let construct = position.and_then(|at| sources.outline(at.file)?.constructs_at(*at).next());
    let is_c =
        position.is_some_and(|at| source::Language::of(&sources.file(at.file).name) != Some(source::Language::Rust));
    Decision {
        function: part.functions[*function as usize],
        place: place.map(|place| numbering.place(place)),
        text: line
            .map(<[u8]>::trim_ascii)
            .filter(|line| line.len() <= MAX_QUOTED_BYTES)
            .map(|line| String::from_utf8_lossy(line).into_owned()),
        conditions: vec![Condition::default(); copy.steps.0.iter().map(|step| step.conditions.len()).sum()],
        graph: graph.clone(),
        note: match construct {
            _ if position.is_some_and(|at| source::Language::of(&sources.file(at.file).name).is_none()) => {
                Some("witness does not parse its language".to_owned())
            }
            _ if position.is_some() && !part.analysis.is_unoptimised => Some("in optimised code".to_owned()),
            Some((_, Construct::Macro(name))) if is_c => {
                Some(format!("inside the macro `{name}`; compile through `witness cc` to name its conditions"))
            }
            Some((_, Construct::Macro(name) | Construct::Derive(name))) => {
                Some(format!("inside the macro `{name}`, which `generated` can name"))
            }
            _ => position.and_then(|at| sources.file(at.file).obstacle()).map(str::to_owned),
        },
        ..Default::default()
    }
}
