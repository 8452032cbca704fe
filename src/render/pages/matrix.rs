//! The traceability matrix, read from requirements down to decisions and back up. Whole, it leaves nothing out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, ensure};
use minijinja::value::Serde;
use minijinja::{HtmlEscape, Value, context};
use witness_core::ledger::{Ledger, Status};
use witness_core::model::{ArmReport, Figure, Justification, TestResult};
use witness_core::trace::{Artifact, CitedTest, Flow, Link, Matrix, RequirementTrace, Role, TestTrace, VerdictTrace};

use super::figures;
use super::links::{Links, Page, Part, Sheet, SheetKind, Topic, requirement_anchor};
use super::paging::{Paging, is_reached};
use super::view::Scene;
use super::words::{brief, short_place};
use crate::render::standing::{Tally, decision_status, match_status};

/// A table's rows share this many links to sheets. Beyond a row's share, its entries are plain text.
const LINKS_PER_TABLE: usize = 20_000;
/// In one of several parts, a table's rows share this many entries. The whole matrix has the rest.
const ENTRIES_PER_TABLE: usize = 10_000;
/// On a screen, a row's further entries are folded.
const ENTRIES_IN_SIGHT: usize = 12;

/// By verdict, file, line and sheet, the conditions that were evaluated or the arms that were taken.
type Exercised<'a> = BTreeMap<(&'a str, Option<(&'a str, u32)>, Sheet), BTreeSet<u32>>;

pub fn page(matrix: (&Matrix, &Paging), part: Part, scenes: &[Scene], links: &Links) -> Result<Value> {
    let paging = matrix.1;
    ensure!(part == Part::Whole || paging.parts().any(|own| own == part), "the matrix has no part {part}");
    let tracer = Tracer::new(matrix, part, scenes, links);
    let mut reached: Vec<_> = matrix.0.verdicts.iter().flat_map(|verdict| tracer.reached(verdict)).collect();
    // What no requirement accounts for is what a reviewer must not miss.
    reached.sort_by_key(|own| own.is_accounted);
    Ok(context! {
        data => links.matrix_data(),
        pager => links.pager(part, paging.rows, paging.size, Page::Matrix),
        decisions => tracer.shown(&reached, |_, own| tracer.reached_row(own)),
        ..tracer.tables()
    })
}

/// Without what each test exercised, which would fill most of a printed report.
pub fn for_report(matrix: (&Matrix, &Paging), scenes: &[Scene], links: &Links) -> Value {
    Tracer { with_exercised: false, ..Tracer::new(matrix, Part::Whole, scenes, links) }.tables()
}

/// By verdict and test, each match's id with the index of an arm that the test took.
type ArmsTaken<'a> = BTreeMap<(&'a str, u32), Vec<(usize, u32)>>;

fn arms_taken<'a>(scenes: &[Scene<'_, 'a>]) -> ArmsTaken<'a> {
    let mut taken = ArmsTaken::new();
    for view in scenes.iter().map(|scene| scene.view) {
        for id in 0..view.report.matches.len() {
            for (index, arm) in covered_arms(&view.ledger, id) {
                for &test in &arm.tests {
                    taken.entry((view.verdict.name, test)).or_default().push((id, index));
                }
            }
        }
    }
    taken
}

/// Each with its index. A merged arm cites tests too, which may have taken its neighbour.
fn covered_arms<'a>(ledger: &Ledger<'a>, id: usize) -> Vec<(u32, &'a ArmReport)> {
    let report = ledger.report;
    let arms = (0..).zip(report.matches[id].obligations()).zip(ledger.arms(id));
    arms.filter(|(_, obligation)| obligation.fact.status() == Status::Covered).map(|(arm, _)| arm).collect()
}

struct Tracer<'s, 'a> {
    matrix: &'s Matrix,
    paging: &'s Paging<'s>,
    part: Part,
    with_exercised: bool,
    links: &'s Links,
    artifacts: BTreeMap<&'s str, &'s Artifact>,
    scenes: BTreeMap<&'s str, Scene<'s, 'a>>,
    arms_taken: ArmsTaken<'s>,
}

/// A decision or a match that some test reached.
struct Reached<'s, 'a> {
    /// Whether it has a requirement, and whether all its proofs have one.
    is_accounted: (bool, bool),
    scene: Scene<'s, 'a>,
    requirements: Vec<&'s String>,
    /// The conditions or arms that only tests with no requirement cover.
    unaccounted: Vec<&'s String>,
    sheet: Sheet,
}

impl<'s, 'a> Tracer<'s, 'a> {
    fn new(
        (matrix, paging): (&'s Matrix, &'s Paging<'s>),
        part: Part,
        scenes: &[Scene<'s, 'a>],
        links: &'s Links,
    ) -> Self {
        Self {
            matrix,
            paging,
            part,
            with_exercised: true,
            links,
            artifacts: matrix.artifacts.iter().map(|artifact| (artifact.id.as_str(), artifact)).collect(),
            scenes: scenes.iter().map(|&scene| (scene.view.verdict.name, scene)).collect(),
            arms_taken: arms_taken(scenes),
        }
    }

    fn tables(&self) -> Value {
        let matrix = self.matrix;
        let others: Vec<_> = matrix.artifacts.iter().filter(|artifact| artifact.role != Role::Requirement).collect();
        let records = (0..matrix.records.len()).filter(|_| matches!(self.part, Part::FIRST | Part::Whole));
        context! {
            label => &matrix.release_label,
            totals => figures::requirements(matrix),
            with_exercised => self.with_exercised,
            whole => self.links.to(Page::Matrix(Part::Whole)),
            requirements => self.shown(&matrix.requirements, |_, trace| self.requirement(trace)),
            records => records.map(|index| self.record(index)).collect::<Value>(),
            others => self.shown(&others, |_, artifact| self.other(artifact)),
            uncounted => self.shown(&matrix.uncounted, |_, part| Value::from(Serde(part))),
            tests => self.shown(&matrix.tests, |index, test| self.test(index, test)),
            verdicts => matrix.verdicts.iter().map(|verdict| self.verdict(verdict)).collect::<Value>(),
        }
    }

    /// The rows of `all` that this part has.
    fn shown<'t, T>(&self, all: &'t [T], row: impl Fn(usize, &'t T) -> Value) -> Value {
        self.part.of(all.len(), self.paging.size).map(|index| row(index, &all[index])).collect()
    }

    /// The most entries of one cell, in a table of so many `rows`. Only a part among several leaves any out.
    fn most_entries(&self, rows: usize) -> usize {
        match self.part {
            Part::Nth(_) if self.paging.rows > self.paging.size => {
                (ENTRIES_PER_TABLE / rows.clamp(1, self.paging.size)).max(ENTRIES_IN_SIGHT)
            }
            _ => usize::MAX,
        }
    }

    fn link(&self, part: Part, anchor: &str) -> Value {
        if self.part == part || self.part == Part::Whole {
            return Value::from_safe_string(format!("#{anchor}"));
        }
        self.links.at(Page::Matrix(part), anchor)
    }

    fn mention(&self, id: &str) -> Value {
        let (title, anchor) = (self.artifacts.get(id).map(|artifact| &artifact.title), requirement_anchor(id));
        context! { id, href => self.link(self.paging.part_of(id), &anchor), anchor, title }
    }

    fn mentions<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> Value {
        ids.into_iter().map(|id| self.mention(id)).collect()
    }

    /// Its text, unless that only repeats its title.
    fn text_of(&self, id: &str) -> Option<&'s str> {
        let artifact = self.artifacts.get(id)?;
        Some(artifact.description.trim()).filter(|text| *text != artifact.title.trim())
    }

    fn record(&self, index: usize) -> Value {
        let Some(own) = self.matrix.records.get(index) else { return Value::UNDEFINED };
        context! { of => self.mention(&own.requirement), href => self.links.record(index, &own.record), ..Serde(own) }
    }

    fn links_up(&self, id: &str) -> Value {
        let links = self.artifacts.get(id).into_iter().flat_map(|artifact| &artifact.links);
        let shown = |link: &Link| {
            context! { kind => &link.kind, target => self.mention(&link.target), is_idle => link.flow() == Flow::None }
        };
        links.map(shown).collect()
    }

    fn signed(&self, verdict: &VerdictTrace) -> Value {
        context! { path => &verdict.signed_file, href => self.links.signed(&verdict.name) }
    }

    fn verdict(&self, verdict: &VerdictTrace) -> Value {
        let view = self.scenes.get(verdict.name.as_str()).map(|scene| scene.view);
        let tally = view.map(|view| figures::whole_tally(&view.ledger));
        context! {
            name => &verdict.name,
            href => self.links.to(Page::Of(&verdict.name, Topic::Overview)),
            overall => Serde(verdict.overall),
            measured => view.is_none_or(|view| view.report.figure(Figure::Mcdc).is_some()),
            bar => figures::bar(tally.unwrap_or_default()),
            signed => self.signed(verdict),
        }
    }

    fn requirement(&self, trace: &RequirementTrace) -> Value {
        let test = |test: &CitedTest| {
            context! {
                href => self.link(self.paging.part_of_row(test.index), &format!("t{}", test.index)),
                verdict => &test.verdict,
                name => &test.name,
                result => test.result.name(),
                via => test.via.as_deref().map(|id| self.mention(id)),
            }
        };
        let tests = trace.tests.iter().filter_map(|cited| self.matrix.tests.get(cited.index));
        let is_cited = |verdict: &&VerdictTrace| trace.tests.iter().any(|test| test.verdict == verdict.name);
        let signed: Vec<_> = self.matrix.verdicts.iter().filter(is_cited).map(|verdict| self.signed(verdict)).collect();
        let most = self.most_entries(self.matrix.requirements.len());
        let mut cited: Vec<&CitedTest> = trace.tests.iter().collect();
        if cited.len() > most {
            cited.sort_by_key(|test| test.result == TestResult::Passed);
        }
        context! {
            text => self.text_of(&trace.id),
            records => trace.records.iter().map(|&index| self.record(index)).collect::<Value>(),
            more => cited.len().saturating_sub(most),
            status => &trace.status,
            tags => trace.tags.join(", "),
            links => self.links_up(&trace.id),
            refined_by => self.mentions(&trace.refined_by),
            design => self.mentions(&trace.supporting_decisions),
            features => self.mentions(&trace.satisfied_by_features),
            verification => trace.verification.name(),
            reason => trace.reason.as_deref(),
            catches_no_mutant => trace.catches_no_mutant,
            tests => cited.into_iter().take(most).map(test).collect::<Value>(),
            exercised => self.entries(&self.exercised(tests), self.matrix.requirements.len(), signed.len() > 1),
            signed,
            ..self.mention(&trace.id)
        }
    }

    fn other(&self, artifact: &Artifact) -> Value {
        context! { text => self.text_of(&artifact.id), kind => &artifact.kind, reason => &artifact.reason, links => self.links_up(&artifact.id), ..self.mention(&artifact.id) }
    }

    fn test(&self, index: usize, test: &'s TestTrace) -> Value {
        context! {
            index,
            verdict => &test.verdict,
            name => &test.name,
            result => test.result.name(),
            requirements => self.mentions(&test.requirements),
            exercised => self.entries(&self.exercised([test]), self.matrix.tests.len(), false),
        }
    }

    fn exercised(&self, tests: impl IntoIterator<Item = &'s TestTrace>) -> Exercised<'s> {
        let mut all = Exercised::new();
        for test in tests.into_iter().filter(|_| self.with_exercised) {
            let verdict = test.verdict.as_str();
            let Some(report) = self.scenes.get(verdict).map(|scene| scene.view.report) else { continue };
            for (&id, conditions) in &test.exercised {
                let decision = report.decisions.get(id as usize);
                let place = decision.and_then(|decision| decision.source_file.as_deref().zip(decision.source_line));
                all.entry((verdict, place, SheetKind::Decision.sheet(id as usize))).or_default().extend(conditions);
            }
            for &(id, arm) in self.arms_taken.get(&(verdict, test.id)).into_iter().flatten() {
                let place = Some((report.matches[id].source_file.as_str(), report.matches[id].source_line));
                all.entry((verdict, place, SheetKind::Match.sheet(id))).or_default().insert(arm);
            }
        }
        all
    }

    /// One cell of a table that has so many `rows`. There can be millions of entries, so no template writes them.
    fn entries(&self, exercised: &Exercised, rows: usize, with_verdict: bool) -> Value {
        let (most, shown_rows) = (self.most_entries(rows), self.part.of(rows, self.paging.size).len());
        let most_links = (LINKS_PER_TABLE / shown_rows.max(1)).max(ENTRIES_IN_SIGHT);
        let mut on_line: BTreeMap<_, usize> = BTreeMap::new();
        for &(verdict, place, _) in exercised.keys() {
            *on_line.entry((verdict, place)).or_default() += 1;
        }
        let (mut html, mut heading) = (String::new(), None);
        for (nth, (&(verdict, place, sheet), parts)) in exercised.iter().enumerate() {
            if nth == ENTRIES_IN_SIGHT {
                let _ = write!(html, "<details class=rest><summary>and {} more</summary>", exercised.len() - nth);
            }
            if nth == most {
                let whole = self.links.address(Page::Matrix(Part::Whole));
                let _ =
                    write!(html, r#"<a href="{whole}">the whole matrix has the other {}</a>"#, exercised.len() - nth);
                break;
            }
            let file = place.map(|(file, _)| file);
            if heading.replace((verdict, file)) != Some((verdict, file)) {
                let prefix = if with_verdict { format!("{verdict}: ") } else { String::new() };
                let name = prefix + &short_place(file.unwrap_or("without a position"));
                let _ = write!(html, "<small>{}</small>", HtmlEscape(&name));
            }
            let name = format!("{}\u{a0}{}", sheet.kind.name(), sheet.id);
            let label = match place {
                Some((_, line)) if on_line[&(verdict, place)] > 1 => format!("line\u{a0}{line}\u{a0}({name})"),
                Some((_, line)) => format!("line\u{a0}{line}"),
                None => name,
            };
            let _ = match nth < most_links {
                true => write!(
                    html,
                    r#"<a href="{}">{label}</a>"#,
                    self.links.address(Page::Of(verdict, Topic::Sheet(sheet)))
                ),
                false => write!(html, "{label}"),
            };
            let letter = if sheet.kind == SheetKind::Match { 'a' } else { 'c' };
            let parts: Vec<_> = parts.iter().map(|index| format!("{letter}{index}")).collect();
            let _ = write!(html, "\u{a0}{}", parts.join(" "));
            html.push_str(if nth + 1 < exercised.len() { "; " } else { "" });
        }
        Value::from_safe_string(html + if exercised.len() > ENTRIES_IN_SIGHT { "</details>" } else { "" })
    }

    fn reached(&self, verdict: &'s VerdictTrace) -> Vec<Reached<'s, 'a>> {
        let Some(&scene) = self.scenes.get(verdict.name.as_str()) else { return Vec::new() };
        let (view, mut all) = (scene.view, Vec::new());
        let mut add = |sheet, requirements: Vec<&'s String>, unaccounted: Vec<&'s String>| {
            let is_accounted = (!requirements.is_empty(), unaccounted.is_empty());
            all.push(Reached { is_accounted, scene, requirements, unaccounted, sheet });
        };
        for trace in verdict.decisions.iter().filter(|trace| (trace.id as usize) < view.report.decisions.len()) {
            let labels =
                trace.proved_without_requirement.iter().filter_map(|&index| trace.conditions.get(index as usize));
            add(SheetKind::Decision.sheet(trace.id as usize), trace.requirements.iter().collect(), labels.collect());
        }
        for (id, found) in view.report.matches.iter().enumerate().filter(|(_, found)| is_reached(found)) {
            let requirements = view.requirements(found.obligations().flat_map(|arm| &arm.tests));
            let taken = covered_arms(&view.ledger, id).into_iter().map(|(_, arm)| arm);
            let unaccounted = taken.filter(|arm| view.requirements(&arm.tests).is_empty()).map(|arm| &arm.text);
            add(SheetKind::Match.sheet(id), requirements.into_iter().collect(), unaccounted.collect());
        }
        all
    }

    fn reached_row(&self, Reached { scene, requirements, unaccounted, sheet, .. }: &Reached) -> Value {
        let (ledger, id) = (&scene.view.ledger, sheet.id);
        let (location, text, parts, status) = if sheet.kind == SheetKind::Match {
            let found = &ledger.report.matches[id];
            (found.location(), Some(&found.text), ledger.arms(id), match_status(ledger, id))
        } else {
            let decision = &ledger.report.decisions[id];
            (decision.location(), decision.text.as_ref(), ledger.conditions(id), decision_status(ledger, id).to_owned())
        };
        let most = self.most_entries(usize::MAX);
        context! {
            verdict => scene.view.verdict.name,
            location,
            name => format!("{} {id}", sheet.kind.name()),
            href => scene.to(Topic::Sheet(*sheet)),
            text => text.map(|text| brief(text, usize::MAX)),
            standing => Tally::of(parts).worst().name(),
            status,
            excused => parts.iter().filter_map(|own| Some(excuse(&own.text, own.justification?))).collect::<Value>(),
            requirements => self.mentions(requirements.iter().copied().take(most)),
            more => requirements.len().saturating_sub(most),
            unaccounted => unaccounted.iter().copied().collect::<Value>(),
        }
    }
}

fn excuse(label: &str, given: &Justification) -> Value {
    context! { label, given => Serde(given) }
}
