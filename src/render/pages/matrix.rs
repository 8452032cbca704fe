//! The traceability matrix, read from requirements down to decisions and back up.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::trace::{
    Artifact, CitedTest, DecisionTrace, Matrix, RequirementTrace, Role, TestTrace, VerdictTrace,
};

use super::links::{Links, Page, Topic, anchor};
use super::site::Scene;
use super::templates::brief;

/// A table's rows share this many links to decisions. The page says how many more the JSON has.
const LINKS_PER_TABLE: usize = 2000;
const FEWEST_LINKS_IN_A_ROW: usize = 3;
const MOST_LINKS_IN_A_ROW: usize = 40;
const MOST_DECISION_ROWS: usize = 1000;

/// For each verdict and decision, the conditions that were evaluated.
type Exercised<'a> = BTreeMap<(&'a str, u32), BTreeSet<u32>>;

pub fn requirement_link(scene: Scene, id: &str) -> Value {
    context! { id, href => scene.has_matrix.then(|| scene.links.at(Page::Matrix, &anchor("r", id))) }
}

pub fn tally(matrix: &Matrix) -> Value {
    Serde(matrix.totals).into()
}

pub fn page(matrix: Option<&Matrix>, links: &Links) -> Value {
    let Some(matrix) = matrix else { return context! { totals => () } };
    let artifacts = matrix.artifacts.iter().map(|artifact| (artifact.id.as_str(), artifact)).collect();
    let sheet = Sheet { matrix, links, artifacts };
    let mut decisions: Vec<_> = matrix.verdicts.iter().flat_map(|v| v.decisions.iter().map(move |d| (v, d))).collect();
    let reached = decisions.len();
    // What no requirement accounts for is what a reviewer must not miss.
    decisions.sort_by_key(|(_, d)| (!d.requirements.is_empty(), d.proved_without_requirement.is_empty()));
    decisions.truncate(MOST_DECISION_ROWS);
    let others = matrix.artifacts.iter().filter(|artifact| artifact.role != Role::Requirement);
    let verdict = |verdict: &VerdictTrace| {
        let href = links.to(Page::Of(&verdict.name, Topic::Overview));
        context! { name => &verdict.name, href, overall => Serde(verdict.overall), signed => sheet.signed(verdict) }
    };
    context! {
        label => &matrix.release_label,
        totals => tally(matrix),
        requirements => matrix.requirements.iter().map(|trace| sheet.requirement(trace)).collect::<Value>(),
        others => others.map(|artifact| sheet.other(artifact)).collect::<Value>(),
        tests => matrix.tests.iter().enumerate().map(|(index, test)| sheet.test(index, test)).collect::<Value>(),
        more_decisions => reached - decisions.len(),
        decisions => decisions.into_iter().map(|(verdict, trace)| sheet.decision(verdict, trace)).collect::<Value>(),
        verdicts => matrix.verdicts.iter().map(verdict).collect::<Value>(),
    }
}

struct Sheet<'a> {
    matrix: &'a Matrix,
    links: &'a Links,
    artifacts: BTreeMap<&'a str, &'a Artifact>,
}

impl Sheet<'_> {
    fn mention(&self, id: &str) -> Value {
        context! { id, anchor => anchor("r", id), title => self.artifacts.get(id).map(|artifact| &artifact.title) }
    }

    fn mentions(&self, ids: &[String]) -> Value {
        ids.iter().map(|id| self.mention(id)).collect()
    }

    fn links_up(&self, id: &str) -> Value {
        let links = self.artifacts.get(id).into_iter().flat_map(|artifact| &artifact.links);
        links.map(|link| context! { kind => &link.kind, target => self.mention(&link.target) }).collect()
    }

    fn signed(&self, verdict: &VerdictTrace) -> Value {
        context! { path => &verdict.signed_file, href => self.links.signed(&verdict.name) }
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
            exercised => self.exercised(tests, self.matrix.requirements.len()),
            signed => self.matrix.verdicts.iter().filter(is_cited).map(|v| self.signed(v)).collect::<Value>(),
            ..self.mention(&trace.id)
        }
    }

    fn other(&self, artifact: &Artifact) -> Value {
        context! { kind => &artifact.kind, links => self.links_up(&artifact.id), ..self.mention(&artifact.id) }
    }

    fn test(&self, index: usize, test: &TestTrace) -> Value {
        context! {
            index,
            verdict => &test.verdict,
            name => &test.name,
            result => test.result.name(),
            requirements => self.mentions(&test.requirements),
            exercised => self.exercised([test], self.matrix.tests.len()),
        }
    }

    /// What `tests` exercised, for one of a table's `rows`.
    fn exercised<'t>(&self, tests: impl IntoIterator<Item = &'t TestTrace>, rows: usize) -> Value {
        let mut all = Exercised::new();
        for test in tests {
            for (&id, conditions) in &test.exercised {
                all.entry((&test.verdict, id)).or_default().extend(conditions);
            }
        }
        let item = |(&(verdict, id), conditions): (&(&str, u32), &BTreeSet<u32>)| {
            let decisions = &self.matrix.verdicts.iter().find(|trace| trace.name == verdict)?.decisions;
            let trace = &decisions[decisions.binary_search_by_key(&id, |trace| trace.id).ok()?];
            let place = trace.location.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
            Some(context! {
                verdict,
                file => place.map_or(trace.location.as_str(), |(file, _)| file),
                label => place.map_or(format!("decision {id}"), |(_, line)| format!("line {line}")),
                href => self.links.to(Page::Of(verdict, Topic::Decision { id: id as usize })),
                conditions => conditions.iter().map(|index| format!("c{index}")).collect::<Vec<_>>().join(" "),
            })
        };
        let most = (LINKS_PER_TABLE / rows.max(1)).clamp(FEWEST_LINKS_IN_A_ROW, MOST_LINKS_IN_A_ROW);
        let shown: Vec<_> = all.iter().take(most).filter_map(item).collect();
        context! { more => all.len() - shown.len(), shown }
    }

    fn decision(&self, verdict: &VerdictTrace, trace: &DecisionTrace) -> Value {
        let labels = trace.proved_without_requirement.iter().filter_map(|&index| trace.conditions.get(index as usize));
        context! {
            verdict => &verdict.name,
            location => &trace.location,
            href => self.links.to(Page::Of(&verdict.name, Topic::Decision { id: trace.id as usize })),
            text => trace.text.as_deref().map(|text| brief(text, 120)),
            status => trace.status.name(),
            requirements => self.mentions(&trace.requirements),
            unaccounted => labels.map(|label| brief(label, 80)).collect::<Value>(),
        }
    }
}
