//! Brings in what rustc says of the files in scope: from beside the build, or in replay from the evidence.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result};
use witness_core::model::sha256_hex;
use witness_outline::rustc::{Body, Facts, Repeated, Spot, UnitFacts, extent_in, point_in};
use witness_outline::{
    Construct, Expanded, Extents, FileId, FunctionKind, MacroRule, Match, Outline, Point, Quote, doubt_arguments,
    repeated_match, take_expanded,
};

use super::gather::NamedModule;
use super::{Sources, is_generated};
use crate::read::UnitPaths;
use crate::units::rust::records_of;

/// The name of the facts among the sources that evidence keeps.
pub const FACTS_FILE: &str = ".witness/rust.json";
const MAX_FACTS_BYTES: u64 = 1 << 30;

impl Sources<'_> {
    /// Call it before the files are read. It adds those that hold functions, whatever they are called.
    pub(super) fn find_facts(&mut self, modules: &[NamedModule], units: &[Vec<UnitPaths>]) -> Result<()> {
        let all: UnitFacts = if self.locator.exists_in_evidence(FACTS_FILE) {
            serde_json::from_slice(&self.locator.read(FACTS_FILE, MAX_FACTS_BYTES)?)
                .context("its facts from rustc are malformed")?
        } else if self.locator.is_on_disk() && !self.premises.without_rustc {
            self.facts_beside_build(modules, units)
        } else {
            return Ok(());
        };
        for (name, facts) in all {
            if !facts.functions.is_empty() || name.ends_with(".rs") {
                self.add_unless_known(name.clone());
            }
            if let Some(forms) = self.by_name.get(&name) {
                self.files[forms[0]].facts = Some(facts);
            }
        }
        Ok(())
    }

    fn facts_beside_build(&mut self, modules: &[NamedModule], units: &[Vec<UnitPaths>]) -> UnitFacts {
        let root = self.locator.on_disk("");
        let homes: BTreeSet<PathBuf> =
            units.iter().flatten().map(|unit| root.join(&unit.folder)).chain([root.clone()]).collect();
        let (mut all, mut failures) = (UnitFacts::new(), BTreeMap::new());
        for record in records_of(modules.iter().map(|(_, module)| module.bytes), &homes) {
            let unit = record.facts.unwrap_or_else(|error| {
                failures.insert(record.source, error);
                UnitFacts::new()
            });
            let mut names: BTreeMap<String, String> = BTreeMap::new();
            for (path, facts) in &unit {
                let name = self.locator.usual_name(self.locator.name_from(&root, path));
                let is_same =
                    || self.locator.read(&name, MAX_FACTS_BYTES).is_ok_and(|text| sha256_hex(text) == facts.sha256);
                if self.takes(&name) && is_same() {
                    names.insert(path.clone(), name);
                }
            }
            for (path, mut facts) in unit {
                let Some(name) = names.get(&path) else { continue };
                facts.rename(&mut |path| names.get(path).cloned().unwrap_or_default());
                // Merging puts them in order.
                let empty =
                    || Facts { sha256: facts.sha256.clone(), options: facts.options.clone(), ..Facts::default() };
                all.entry(name.clone()).or_insert_with(empty).merge(facts);
            }
        }
        if let Some((source, error)) = failures.first_key_value() {
            let others = if failures.len() > 1 { format!(" and {} more", failures.len() - 1) } else { String::new() };
            self.warnings
                .push(format!("rustc could not be asked about {source}{others} ({error}), so only the syntax is read"));
        }
        all
    }

    /// For evidence to keep.
    pub fn facts_file(&self) -> Result<Option<Vec<u8>>> {
        let used = self.files.values().filter(|file| file.written.is_some());
        let all: BTreeMap<&str, &Facts> =
            used.filter_map(|file| Some((file.name.as_str(), file.facts.as_ref()?))).collect();
        Ok(if all.is_empty() { None } else { Some(serde_json::to_vec(&all)?) })
    }

    /// `None` unless it is in a file that has an outline.
    pub(super) fn point_of(&self, spot: &Spot) -> Option<Point> {
        let file = *self.by_name.get(&spot.file)?.first()?;
        self.outline(file).map(|_| point_in(file, spot.place))
    }

    /// The functions that rustc has, each with the file that holds it or the use of its macro.
    pub(super) fn bodies(&self) -> impl Iterator<Item = (FileId, &Body)> {
        let known = self.outlines().filter_map(|(file, _)| Some((file, self.file(file).facts.as_ref()?)));
        known.flat_map(|(file, facts)| facts.functions.iter().map(move |body| (file, body)))
    }

    /// Takes out each `const fn` that only the values of constants call, and that no other crate can.
    pub(super) fn leave_out_compile_time(&mut self) {
        // A text that several functions share goes only if all of them do.
        let mut by_text: BTreeMap<Point, Vec<&Body>> = BTreeMap::new();
        for (start, body) in self.bodies().filter_map(|(_, body)| Some((self.point_of(&body.start)?, body))) {
            by_text.entry(start).or_default().push(body);
        }
        let mut candidates = Vec::new();
        for (start, bodies) in by_text {
            let callers: Option<Vec<_>> = bodies.iter().map(|body| body.run_by_compiler.as_ref()).collect();
            let Some(callers) = callers else { continue };
            let outline = self.outlined(start.file);
            let mut functions = outline.functions.iter();
            let Some(function) = functions.find(|own| own.kind == FunctionKind::Named && own.body_start == start)
            else {
                continue;
            };
            let head = self.file(start.file).text_at(function.extent.start).unwrap_or_default();
            let is_private = head.starts_with(b"const ") || head.starts_with(b"pub(");
            if is_private && !outline.exported.contains(&function.extent.start) {
                let paths: Vec<&String> = bodies.iter().flat_map(|body| &body.paths).collect();
                let callers: Vec<&String> = callers.into_iter().flatten().collect();
                let quote = Quote::new(function.extent.clone(), format!("const fn {}", function.name));
                candidates.push((paths, callers, quote));
            }
        }
        loop {
            let paths: BTreeSet<&String> = candidates.iter().flat_map(|(paths, ..)| paths.clone()).collect();
            let known = candidates.len();
            candidates.retain(|(_, callers, _)| callers.iter().all(|caller| paths.contains(caller)));
            if candidates.len() == known {
                break;
            }
        }
        for function in candidates.into_iter().map(|(.., quote)| quote).collect::<Vec<_>>() {
            let file = &mut self.files[function.extent.start.file];
            let Some(outline) = &mut file.outline else { continue };
            outline.remove(&Extents::from_iter([function.extent.clone()]));
            outline.link();
            // Only a test can have given it code.
            file.test_code.push(function.extent.clone());
            outline.settled.push(function);
        }
    }

    /// Corrects the decisions that macros take part in. Without rustc, doubts those that may be parts.
    pub(super) fn follow_expansions(&mut self) {
        let followed = self.followed_macros();
        for file in self.files.values_mut().filter(|file| file.facts.is_none()) {
            if let Some(outline) = &mut file.outline {
                doubt_arguments(outline, &|name| followed.contains(name));
            }
        }
        let counts = |point: &Point| self.counts(*point);
        let mut decisions = Vec::new();
        for (file, _) in self.outlines() {
            let own = self.file(file).facts.iter().flat_map(|facts| &facts.decisions);
            decisions.extend(
                own.filter(|joined| counts(&point_in(file, joined.shown.0))).map(|joined| (file, joined.clone())),
            );
        }
        let locate = |spot: &Spot| self.point_of(spot).filter(counts);
        let expanded: Vec<Expanded> =
            decisions.iter().filter_map(|(file, joined)| Expanded::of(joined, *file, &locate)).collect();
        take_expanded(&mut self.files.values_mut().map(|file| file.outline.as_mut()).collect::<Vec<_>>(), &expanded);
    }

    /// Lists what rustc has and no outline does: the code that a macro hides, and the ways of a `match` that its text lacks.
    pub(super) fn list_hidden(&mut self) {
        let mut hidden: Vec<Quote> = Vec::new();
        for (file, outline) in self.outlines() {
            let Some(facts) = &self.file(file).facts else { continue };
            let uses =
                outline.macro_uses.iter().filter(|used| used.hides_code && !is_generated(self.premises, &used.name));
            hidden.extend(uses.map(|used| used.quote.clone()));
            for start in facts.hiding.iter().map(|&place| point_in(file, place)) {
                let attribute = outline.constructs_at(start).find_map(|(extent, construct)| match construct {
                    Construct::Macro(name) if extent.start == start && *extent != start.alone() => Some((extent, name)),
                    _ => None,
                });
                if let Some((extent, name)) = attribute.filter(|(_, name)| !is_generated(self.premises, name)) {
                    hidden.push(Quote::new(extent.clone(), format!("#[{name}]")));
                }
            }

            let mut listed: HashMap<Point, usize> =
                outline.unlisted.iter().map(|head| (head.extent.start, usize::MAX)).collect();
            for own in &outline.matches {
                let with_alternatives = own.arms.iter().filter(|arm| !arm.alternatives.is_empty()).count();
                for start in [own.tests_at.start, own.head.extent.start] {
                    listed.entry(start).or_insert(with_alternatives);
                }
            }
            for &(start, with_alternatives) in &facts.choices {
                let start = point_in(file, start);
                if listed.get(&start).is_none_or(|&own| own < with_alternatives) {
                    hidden.push(Quote::new(start.alone(), "the arms of this `match`".to_owned()));
                }
            }
        }
        self.add_unknown(hidden);
    }

    /// Those that a macro takes as an argument, and that no listed arm has.
    pub(super) fn list_hidden_alternatives(&mut self) {
        let arms = self.outlines().flat_map(|(_, outline)| &outline.matches).flat_map(|own| &own.arms);
        let listed: BTreeSet<Point> = arms.flat_map(|arm| &arm.alternatives).map(|own| own.extent.start).collect();
        let mut hidden = Vec::new();
        for (file, outline) in self.outlines() {
            for extent in
                self.file(file).facts.iter().flat_map(|facts| &facts.alternatives).map(|&at| extent_in(file, at))
            {
                let is_generated = outline
                    .macro_uses
                    .iter()
                    .any(|used| used.quote.extent.contains(&extent.start) && is_generated(self.premises, &used.name));
                if listed.range(extent.clone()).next().is_none() && !is_generated {
                    hidden.push(Quote::new(extent, "the alternatives of this pattern".to_owned()));
                }
            }
        }
        self.add_unknown(hidden);
    }

    fn add_unknown(&mut self, mut hidden: Vec<Quote>) {
        hidden.retain(|quote| self.counts(quote.extent.start));
        hidden.dedup_by_key(|quote| quote.extent.start);
        for quote in hidden {
            if let Some(outline) = &mut self.files[quote.extent.start.file].outline {
                outline.unknown.push(quote);
            }
        }
    }

    /// Those whose rules take a plain list of arguments, and pass them on only to others of this kind.
    fn followed_macros(&self) -> BTreeSet<String> {
        let rules =
            || self.outlines().flat_map(|(_, outline)| outline.macro_rules.iter().map(move |rule| (outline, rule)));
        let mut followed: BTreeSet<String> = rules().map(|(_, rule)| rule.name.clone()).collect();
        loop {
            let is_opaque = |(outline, rule): &(&Outline, &MacroRule)| {
                let mut inner = outline.macro_uses.iter().filter(|used| rule.body.contains(&used.quote.extent.start));
                followed.contains(&rule.name)
                    && (rule.parameters.is_none()
                        || inner.any(|used| {
                            used.quote.text.contains('$') && !used.is_standard() && !followed.contains(&used.name)
                        }))
            };
            let opaque: Vec<&String> = rules().filter(is_opaque).map(|(_, rule)| &rule.name).collect();
            if opaque.is_empty() {
                return followed;
            }
            followed.retain(|name| !opaque.contains(&name));
        }
    }

    /// Gives a `match` whose arms a macro repeats the arms that it has at each use.
    pub(super) fn list_repeated_arms(&mut self) {
        let mut listed = Vec::new();
        for head in self.outlines().flat_map(|(_, outline)| &outline.unlisted) {
            let mut uses = Vec::new();
            for (file, facts) in self.outlines().filter_map(|(file, _)| Some((file, self.file(file).facts.as_ref()?))) {
                let is_it = |own: &&Repeated| {
                    self.point_of(&own.at) == Some(head.extent.start) && self.counts(point_in(file, own.used.0))
                };
                uses.extend(
                    facts
                        .matches
                        .iter()
                        .filter(is_it)
                        .map(|own| repeated_match(own, file, head, &|spot| self.point_of(spot))),
                );
            }
            let Some(uses) = uses.into_iter().collect::<Option<Vec<Match>>>() else { continue };
            // Only the function that a copy is in tells whose it is.
            let home = |own: &Match| {
                let owner = self.owner_of(own.head.shown.start);
                (owner, owner.id.is_none().then_some(own.head.shown.start))
            };
            if !uses.is_empty() && uses.iter().map(home).collect::<BTreeSet<_>>().len() == uses.len() {
                listed.push((head.extent.start, uses));
            }
        }
        for (start, uses) in listed {
            if let Some(outline) = &mut self.files[start.file].outline {
                outline.unlisted.retain(|head| head.extent.start != start);
                outline.matches.extend(uses);
            }
        }
    }

    /// Whether the source at `point` is neither a test's, nor left out, nor of a macro that the verdict names.
    pub(super) fn counts(&self, point: Point) -> bool {
        let file = self.file(point.file);
        self.contains(point)
            && !file.removed.contains(point)
            && !file.generated.iter().any(|(extent, _)| extent.contains(&point))
    }
}
