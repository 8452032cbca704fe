//! Lists every decision of the source, with the copies that measure it or the cause for which none does.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Cause, Condition, Decision, Formula, Keys, Level, Place, SourceLink};
use witness_outline::index::indexed;
use witness_outline::{self as source, Constancy, DecisionId, FileId, FunctionKind, Outline, Point, Quote, Role, span};

use super::branches::branches_in;
use super::items::{ALL_OF_THE_FILE, stand_in};
use super::numbering::{Numbering, Part};
use super::presence::Presence;
use super::shares::{Share, share_out};
use super::tables::{CopyIn, Tables};
use super::{mutants, objects};
use crate::analysis::Original;
use crate::sources::{InFile, MadeFunction, MadeId};

/// All that was found of one source decision.
#[derive(Default)]
struct Sightings<'a> {
    copies: Vec<CopyIn<'a>>,
    /// Why some copy's code does not agree with the source.
    mismatch: Option<Cause>,
    /// Those that belong to it, and to none of `copies`.
    branches: Vec<u32>,
}

type AllSightings<'a> = HashMap<InFile<DecisionId>, Sightings<'a>>;

/// The forms of one header share the decisions that are the same in all this.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity<'a> {
    place: Place,
    column: u32,
    /// Among those that start there, as the decisions of one macro do.
    rank: usize,
    conditions: Vec<&'a str>,
    function: (&'a str, &'a str),
    /// A constant of one unit may be a variable of another.
    settled: Vec<bool>,
}

struct Lister<'a, 'p> {
    numbering: &'a Numbering<'a>,
    presence: &'a Presence<'a>,
    keys: &'a mut Keys,
    tables: Tables<'p>,
}

/// `patterns` has the branches of each `matches!` that is a condition, by where it starts.
pub fn list<'p>(
    numbering: &Numbering,
    presence: &Presence,
    parts: &'p [Part<'p>],
    patterns: &HashMap<Point, Vec<u32>>,
    keys: &mut Keys,
) -> Tables<'p> {
    let sightings = sightings(parts);
    let mut of_objects = Vec::new();
    for table in objects::group(numbering, parts) {
        if !table.position.is_some_and(|at| numbering.sources.file(at.file).link == SourceLink::Mismatched) {
            of_objects.push(table);
        }
    }
    let written = share_among_forms(numbering, sightings, patterns);

    let mut lister = Lister { numbering, presence, keys, tables: Tables::default() };
    for (decision, sightings) in written {
        // Such an instantiation may have other conditions than those that were measured.
        if sightings.mismatch == Some(Cause::UnseenInstance) && !sightings.copies.is_empty() {
            lister.add_stand_in(&decision.quote, Cause::UnseenInstance);
        }
        lister.add_for_each_place(decision, sightings);
    }
    for (_, outline) in numbering.outlines() {
        lister.add_macros_without_code(outline);
    }
    for (id, made) in indexed(&numbering.sources.made.all) {
        lister.add_unlisted_of(id, made);
    }
    for used in &presence.unmade {
        lister.add_stand_in(used, Cause::MadeByMacro);
    }
    for &file in numbering.files.iter().flatten().filter(|&&file| numbering.sources.file(file).is_unread()) {
        lister.add_unread(file, parts);
    }
    for (quote, cause) in numbering.files.iter().flatten().flat_map(|&file| presence.hidden(file)) {
        lister.add_stand_in(quote, cause);
    }
    let Lister { mut tables, keys, .. } = lister;
    for table in of_objects {
        let (decision, copies) = table.with_key(numbering, keys);
        tables.add(decision, copies);
    }
    tables.all.sort_by_key(|table| (table.decision.place.is_none(), table.decision.place));
    tables
}

fn sightings<'a>(parts: &'a [Part<'a>]) -> AllSightings<'a> {
    let mut all = AllSightings::new();
    for part in parts {
        for reshaped in &part.analysis.reshaped {
            let found = all.entry(reshaped.decision).or_default();
            if found.mismatch.is_none() || reshaped.cause == Cause::UnseenInstance {
                found.mismatch = Some(reshaped.cause);
            }
            found.branches.extend(part.branches(&reshaped.branches));
        }
        for copy in &part.analysis.copies {
            if let Original::Source(id) = copy.of {
                all.entry(id).or_default().copies.push(CopyIn { part, copy });
            }
        }
    }
    all
}

impl<'a> Sightings<'a> {
    fn add(&mut self, other: Self) {
        self.copies.extend(other.copies);
        self.mismatch = self.mismatch.or(other.mismatch);
        self.branches.extend(other.branches);
    }
}

/// Each decision once, in the order of the source.
fn share_among_forms<'a, 'p>(
    numbering: &Numbering<'a>,
    mut sightings: AllSightings<'p>,
    patterns: &HashMap<Point, Vec<u32>>,
) -> Vec<(&'a source::Decision, Sightings<'p>)> {
    let sources = numbering.sources;
    let mut identities: BTreeMap<InFile<DecisionId>, Identity> = BTreeMap::new();
    for (file, outline) in numbering.outlines() {
        let mut earlier_at: HashMap<Point, usize> = HashMap::new();
        for (id, written) in indexed(&outline.decisions) {
            let start = written.quote.shown.start;
            let rank = earlier_at.entry(start).or_default();
            *rank += 1;
            let conditions = written.conditions.iter().map(|condition| condition.text.as_str()).collect();
            let function = outline.identity_of(written.owner);
            identities.insert(
                InFile { file, id },
                Identity {
                    place: numbering.place(start.whole_line()),
                    column: start.column,
                    rank: *rank,
                    conditions,
                    function,
                    settled: written.settled(),
                },
            );
        }
    }
    let mut shared: BTreeMap<&Identity, (&source::Decision, Sightings)> = BTreeMap::new();
    for (&id, identity) in &identities {
        let mut own = sightings.remove(&id).unwrap_or_default();
        let atoms = sources.decision(id).atoms.iter();
        own.branches.extend(atoms.filter_map(|atom| patterns.get(&atom.extent.start)).flatten());
        shared.entry(identity).or_insert_with(|| (sources.decision(id), Sightings::default())).1.add(own);
    }
    shared.into_values().collect()
}

impl<'p> Lister<'_, 'p> {
    /// A decision that a macro writes is another wherever it is compiled.
    fn add_for_each_place(&mut self, written: &source::Decision, mut sightings: Sightings<'p>) {
        let (owner, shown) = (InFile { file: written.start().file, id: written.owner }, written.quote.shown.start);
        let Some(shares) = share_out(self.numbering.sources, self.presence, owner, shown, &sightings.copies) else {
            return self.add_written(written, sightings, None);
        };
        sightings.branches.extend(shares.others.iter().flat_map(|own| own.part.branches(&own.copy.all_branches)));
        for Share { function, is_dropped, copies } in shares.all {
            let mismatch = if is_dropped { Some(Cause::Dropped) } else { sightings.mismatch };
            let branches = std::mem::take(&mut sightings.branches);
            self.add_written(written, Sightings { copies, mismatch, branches }, Some(&function));
        }
    }

    /// Stands in for the branches of a function that a macro made, if no outline lists them for it.
    fn add_unlisted_of(&mut self, id: MadeId, made: &MadeFunction) {
        let sources = self.numbering.sources;
        let Some(start) = made.start else {
            // Its text is out of scope, and so are its branches.
            if made.branches {
                self.add_stand_in(&made.quote, Cause::OfOtherCrate);
            }
            return;
        };
        let (owner, outline) = (sources.owner_of(start), sources.outlined(start.file));
        let function = owner.id.map(|id| &outline.functions[id]).filter(|own| own.body_start == start);
        let is_listed = function.is_some_and(|own| outline.decisions_in(&own.extent).next().is_some());
        // Optimised code has no figure of functions, which would show that this one is missing.
        if !self.presence.made.contains(&id) && (made.branches && !is_listed || !self.presence.is_countable(owner)) {
            self.add_stand_in(&made.quote, if made.is_own { Cause::Dropped } else { Cause::MadeByMacro });
        }
    }

    /// `function` says which of the places with that text it is in.
    fn add_written(
        &mut self,
        written: &source::Decision,
        Sightings { copies, mismatch, branches }: Sightings<'p>,
        function: Option<&str>,
    ) {
        let Some(mut named) = self.named(&written.quote) else { return };
        if let (Some(function), Some(place)) = (function, named.place) {
            named.key = self.keys.next(self.numbering.file_name(place), function, &written.quote.text);
        }
        let (sources, mut conditions) = (self.numbering.sources, conditions(written, &copies));
        if sources.premises.mutate {
            mutants::add_to(&mut conditions, written, sources.outlined(written.start().file));
            self.tables.origins.insert(named.key.clone(), mutants::origins(written, self.numbering));
        }
        let macros: BTreeSet<&str> = written.macros.iter().map(String::as_str).collect();
        let decision =
            Decision {
                conditions,
                graph: written.graph(),
                branches,
                note: function.map(|name| format!("in {name}")).or((!macros.is_empty())
                    .then(|| format!("with the expansion of {}", Vec::from_iter(macros).join(", ")))),
                returns_early: written.role == Role::Try,
                traps_on: (written.role == Role::Assert).then_some(false),
                ..named
            };
        let used = if written.is_composed { &written.quote.shown } else { &written.quote.extent };
        let is_optimised = self.presence.is_optimised(self.numbering.sources.owner_of(used.start));
        let doubt = mismatch.or(is_optimised.then_some(Cause::Optimised));
        let parts = written.atoms.iter().map(|atom| &atom.reach).chain([&written.quote.extent]);
        match doubt {
            _ if !copies.is_empty() => {
                if let Some(cause) = doubt {
                    self.tables.list_untraced(&decision, cause);
                }
                self.tables.add(decision, copies);
            }
            Some(Cause::Optimised) if self.presence.has_stand_in(parts) => {
                self.tables.list_untraced(&decision, Cause::Optimised)
            }
            // Like all of optimised code, it is at object level.
            Some(Cause::Optimised) => {
                self.tables.add_unmeasured(Decision { level: Level::Object, ..decision }, Cause::Optimised)
            }
            Some(cause) => self.tables.add_unmeasured(decision, cause),
            None => self.tables.add_unmeasured(decision, self.presence.why_absent(used)),
        }
    }

    /// A decision inside a macro counts at each use that has code. It may not vanish with that code.
    fn add_macros_without_code(&mut self, outline: &Outline) {
        for function in outline.functions.iter().filter(|function| function.kind == FunctionKind::Named) {
            let body = function.body_start..function.extent.end;
            if self.presence.why_absent(&body) != Cause::Dropped {
                continue;
            }
            for name in self.numbering.sources.macros_that_may_branch(&body) {
                self.add_stand_in(&Quote::new(function.extent.start.alone(), name), Cause::Dropped);
            }
        }
    }

    /// Its decisions are measured at object level. If it is not what was compiled, not even those count for it.
    fn add_unread(&mut self, file: FileId, parts: &[Part]) {
        let Some(decision) = self.stand_in(&Quote::new(stand_in(file).alone(), ALL_OF_THE_FILE.to_owned())) else {
            return;
        };
        if self.numbering.sources.file(file).link == SourceLink::Mismatched {
            self.tables.add_unmeasured(Decision { branches: branches_in(file, parts), ..decision }, Cause::Changed);
        } else if self.numbering.sources.file(file).link == SourceLink::Missing {
            self.tables.list_untraced(&decision, Cause::Unread);
        } else {
            // What the linker dropped of it is in no figure, and knowing less must not pass a gate.
            self.tables.add_unmeasured(decision, Cause::Unread);
        }
    }

    fn add_stand_in(&mut self, quote: &Quote, cause: Cause) {
        if let Some(decision) = self.stand_in(quote) {
            self.tables.add_unmeasured(decision, cause);
        }
    }

    /// One condition, for source whose decisions are not known.
    fn stand_in(&mut self, quote: &Quote) -> Option<Decision> {
        let conditions =
            vec![Condition { text: Some(quote.text.clone()), span: Some(span(&quote.shown)), ..Condition::default() }];
        Some(Decision { conditions, graph: Formula::Leaf.graph(), ..self.named(quote)? })
    }

    /// A source decision that has its name and place, and nothing else yet.
    fn named(&mut self, quote: &Quote) -> Option<Decision> {
        let file = self.numbering.sources.file(quote.shown.start.file);
        // What a C macro makes has its own places, and a Rust macro those of its definition.
        let function = self.numbering.function_at(if file.is_c { quote.extent.start } else { quote.shown.start })?;
        Some(Decision {
            key: self.keys.next(&file.name, self.numbering.function_name(function), &quote.text),
            level: Level::Source,
            function,
            place: Some(self.numbering.place(quote.shown.start.whole_line())),
            text: Some(quote.text.clone()),
            ..Decision::default()
        })
    }
}

fn conditions(written: &source::Decision, copies: &[CopyIn]) -> Vec<Condition> {
    let whole = &written.quote.shown;
    let condition = |quote: &Quote| {
        // A condition from a macro's definition is shown at the use.
        let shown = if written.is_composed && !whole.contains(&quote.shown.start) { whole } else { &quote.shown };
        Condition { text: Some(quote.text.clone()), span: Some(span(shown)), ..Condition::default() }
    };
    let mut conditions: Vec<Condition> = written.conditions.iter().map(condition).collect();
    let (atoms, settled) = (written.atom_of_each_condition(), written.settled());
    for (index, condition) in conditions.iter_mut().enumerate() {
        let constancy = atoms[index].map_or(&Constancy::Varies, |atom| &atom.constancy);
        let folded: BTreeSet<Option<bool>> = copies.iter().map(|own| own.copy.instantiation.constants[index]).collect();
        condition.constant = match (Vec::from_iter(folded).as_slice(), constancy) {
            ([], Constancy::Known(value) | Constancy::Settled(value)) => Some(*value),
            ([in_every_copy], _) => *in_every_copy,
            _ => None,
        };
        // What is tested as the program runs is a condition, whatever it looks like.
        let is_tested = |own: &CopyIn| {
            let mut steps = own.copy.steps.0.iter().zip(&own.copy.branches);
            own.copy.instantiation.constants[index].is_none()
                && steps.any(|(step, branches)| step.conditions.contains(&(index as u32)) && !branches.is_empty())
        };
        condition.configuration = settled[index] || constancy.is_configuration() && !copies.iter().any(is_tested);
    }
    conditions
}
