//! The traceability matrix, read from requirements down to decisions and back up. It leaves nothing out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use minijinja::value::Serde;
use minijinja::{HtmlEscape, Value, context};
use witness_core::ledger::{Ledger, Status};
use witness_core::model::{ArmReport, DecisionReport, Figure, Justification, MatchReport};
use witness_core::trace::{
    Artifact, CitedTest, DecisionTrace, Flow, Link, Matrix, RequirementTrace, Role, TestTrace, VerdictTrace,
};

use super::figures;
use super::links::{Links, Page, Sheet, SheetKind, Topic, requirement_anchor};
use super::view::Scene;
use super::words::{brief, short_place};
use crate::render::standing::{Tally, decision_status, match_status};

/// A table's rows share this many links to sheets. Beyond a row's share, its entries are plain text.
const LINKS_PER_TABLE: usize = 20_000;
/// On a screen, a row's further entries are folded.
const ENTRIES_IN_SIGHT: usize = 12;

/// By verdict, file, line and sheet, the conditions that were evaluated or the arms that were taken.
type Exercised<'a> = BTreeMap<(&'a str, Option<(&'a str, u32)>, Sheet), BTreeSet<u32>>;

pub fn page(matrix: Option<&Matrix>, scenes: &[Scene], links: &Links) -> Value {
    let Some(matrix) = matrix else { return context! { totals => () } };
    let tracer = Tracer {
        matrix,
        links,
        artifacts: matrix.artifacts.iter().map(|artifact| (artifact.id.as_str(), artifact)).collect(),
        scenes: scenes.iter().map(|&scene| (scene.view.verdict.name, scene)).collect(),
        arms_taken: arms_taken(scenes),
    };
    let mut reached: Vec<_> = matrix.verdicts.iter().flat_map(|verdict| tracer.reached(verdict)).collect();
    // What no requirement accounts for is what a reviewer must not miss.
    reached.sort_by_key(|&(is_accounted, _)| is_accounted);
    let others = matrix.artifacts.iter().filter(|artifact| artifact.role != Role::Requirement);
    context! {
        label => &matrix.release_label,
        totals => Serde(matrix.totals),
        data => links.matrix_data(),
        requirements => matrix.requirements.iter().map(|trace| tracer.requirement(trace)).collect::<Value>(),
        others => others.map(|artifact| tracer.other(artifact)).collect::<Value>(),
        uncounted => Serde(&matrix.uncounted),
        tests => matrix.tests.iter().enumerate().map(|(index, test)| tracer.test(index, test)).collect::<Value>(),
        decisions => reached.into_iter().map(|(_, row)| row).collect::<Value>(),
        verdicts => matrix.verdicts.iter().map(|verdict| tracer.verdict(verdict)).collect::<Value>(),
    }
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
    links: &'s Links,
    artifacts: BTreeMap<&'s str, &'s Artifact>,
    scenes: BTreeMap<&'s str, Scene<'s, 'a>>,
    arms_taken: ArmsTaken<'s>,
}

/// Whether it has a requirement and whether all its proofs have one, and its row.
type Reached = ((bool, bool), Value);

impl<'s> Tracer<'s, '_> {
    fn mention(&self, id: &str) -> Value {
        let title = self.artifacts.get(id).map(|artifact| &artifact.title);
        context! { id, anchor => requirement_anchor(id), title }
    }

    fn mentions<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> Value {
        ids.into_iter().map(|id| self.mention(id)).collect()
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
                index => test.index,
                verdict => &test.verdict,
                name => &test.name,
                result => test.result.name(),
                via => test.via.as_deref().map(|id| self.mention(id)),
            }
        };
        let tests = trace.tests.iter().filter_map(|cited| self.matrix.tests.get(cited.index));
        let is_cited = |verdict: &&VerdictTrace| trace.tests.iter().any(|test| test.verdict == verdict.name);
        let signed: Vec<_> = self.matrix.verdicts.iter().filter(is_cited).map(|verdict| self.signed(verdict)).collect();
        context! {
            status => &trace.status,
            tags => trace.tags.join(", "),
            links => self.links_up(&trace.id),
            refined_by => self.mentions(&trace.refined_by),
            design => self.mentions(&trace.supporting_decisions),
            features => self.mentions(&trace.satisfied_by_features),
            verification => trace.verification.name(),
            reason => trace.reason.as_deref(),
            tests => trace.tests.iter().map(test).collect::<Value>(),
            exercised => self.entries(&self.exercised(tests), self.matrix.requirements.len(), signed.len() > 1),
            signed,
            ..self.mention(&trace.id)
        }
    }

    fn other(&self, artifact: &Artifact) -> Value {
        context! { kind => &artifact.kind, reason => &artifact.reason, links => self.links_up(&artifact.id), ..self.mention(&artifact.id) }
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
        for test in tests {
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
        let most_links = (LINKS_PER_TABLE / rows.max(1)).max(ENTRIES_IN_SIGHT);
        let (mut html, mut heading) = (String::new(), None);
        for (nth, (&(verdict, place, sheet), parts)) in exercised.iter().enumerate() {
            if nth == ENTRIES_IN_SIGHT {
                let _ = write!(html, "<details class=rest><summary>and {} more</summary>", exercised.len() - nth);
            }
            let file = place.map(|(file, _)| file);
            if heading.replace((verdict, file)) != Some((verdict, file)) {
                let prefix = if with_verdict { format!("{verdict}: ") } else { String::new() };
                let name = prefix + &short_place(file.unwrap_or("without a position"));
                let _ = write!(html, "<small>{}</small>", HtmlEscape(&name));
            }
            let label = place.map_or(format!("decision\u{a0}{}", sheet.id), |(_, line)| format!("line\u{a0}{line}"));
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

    /// The decisions and the matches that some test reached.
    fn reached(&self, verdict: &VerdictTrace) -> Vec<Reached> {
        let Some(&scene) = self.scenes.get(verdict.name.as_str()) else { return Vec::new() };
        let report = scene.view.report;
        let decision =
            |trace: &DecisionTrace| Some(self.decision(scene, trace, report.decisions.get(trace.id as usize)?));
        let matches =
            report.matches.iter().enumerate().filter(|(_, found)| found.obligations().any(|arm| !arm.tests.is_empty()));
        verdict
            .decisions
            .iter()
            .filter_map(decision)
            .chain(matches.map(|(id, found)| self.arms(scene, id, found)))
            .collect()
    }

    fn decision(&self, scene: Scene, trace: &DecisionTrace, decision: &DecisionReport) -> Reached {
        let labels = trace.proved_without_requirement.iter().filter_map(|&index| trace.conditions.get(index as usize));
        let excused = decision.conditions.iter().filter_map(|c| Some(excuse(&c.label(), c.justification.as_ref()?)));
        let row = context! {
            verdict => scene.view.verdict.name,
            location => &trace.location,
            href => scene.to(Topic::Sheet(SheetKind::Decision.sheet(trace.id as usize))),
            text => trace.text.as_deref().map(|text| brief(text, usize::MAX)),
            standing => Tally::of(scene.view.ledger.conditions(decision.id as usize)).worst().name(),
            status => decision_status(&scene.view.ledger, decision.id as usize),
            excused => excused.collect::<Value>(),
            requirements => self.mentions(&trace.requirements),
            unaccounted => labels.collect::<Value>(),
        };
        ((!trace.requirements.is_empty(), trace.proved_without_requirement.is_empty()), row)
    }

    fn arms(&self, scene: Scene, id: usize, found: &MatchReport) -> Reached {
        let view = scene.view;
        let requirements = view.requirements(found.obligations().flat_map(|arm| &arm.tests));
        let taken = covered_arms(&view.ledger, id).into_iter().map(|(_, arm)| arm);
        let unaccounted: Vec<_> = taken.filter(|arm| view.requirements(&arm.tests).is_empty()).collect();
        let excused = found.obligations().filter_map(|arm| Some(excuse(&arm.text, arm.justification.as_ref()?)));
        let row = context! {
            verdict => view.verdict.name,
            location => found.location(),
            href => scene.to(Topic::Sheet(SheetKind::Match.sheet(id))),
            text => &found.text,
            standing => Tally::of(view.ledger.arms(id)).worst().name(),
            status => match_status(&view.ledger, id),
            excused => excused.collect::<Value>(),
            requirements => self.mentions(requirements.iter().copied()),
            unaccounted => unaccounted.iter().map(|arm| &arm.text).collect::<Value>(),
        };
        ((!requirements.is_empty(), unaccounted.is_empty()), row)
    }
}

fn excuse(label: &str, given: &Justification) -> Value {
    context! { label, given => Serde(given) }
}
