//! Coverage per requirement, in the form that rivet reads.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::judge::judge;
use witness_core::model::{BranchHits, ConditionReport, ConditionStatus, Criterion, DecisionReport, Metric, Run};

use super::yaml_tree;

pub const RIVET_SCHEMA: &str = "https://pulseengine.eu/witness-rivet-evidence/v1";

/// Which code belongs to which requirement.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct RequirementMap {
    mappings: Vec<Mapping>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
struct Mapping {
    artifact: String,
    /// Branch ids. They change with every build.
    #[serde(default)]
    branches: BTreeSet<u32>,
    /// Keys of decisions. They survive edits elsewhere.
    #[serde(default)]
    decisions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RivetEvidence {
    pub schema: String,
    pub version: String,
    pub witness_version: String,
    pub run: RivetRun,
    pub module: RivetModule,
    /// The branch entries, then the MC/DC entries.
    pub evidence: Vec<Coverage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RivetRun {
    pub id: String,
    pub timestamp: String,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl RivetRun {
    pub fn new(timestamp: String, environment: Option<String>, commit: Option<String>) -> Self {
        let source = "witness rivet-evidence".to_owned();
        Self { id: format!("witness-{timestamp}"), timestamp, source, environment, commit }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RivetModule {
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CoverageType {
    /// Counts branches, and those that were taken.
    Branch,
    /// Counts conditions, and those that are proved.
    Mcdc,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Coverage {
    pub artifact: String,
    pub coverage_type: CoverageType,
    pub total: u64,
    pub covered: u64,
    /// Rounded down to a tenth.
    pub percentage: f64,
    /// For each branch, how often it was taken. For each condition, 1 if it is proved.
    pub hits: Vec<u64>,
    pub uncovered_branch_ids: Vec<u32>,
}

impl Coverage {
    /// `None` if there is nothing to count.
    fn of(artifact: &str, coverage_type: CoverageType, items: Vec<(Option<u32>, u64)>) -> Option<Self> {
        let mut metric = Metric::default();
        items.iter().for_each(|&(_, hits)| metric.count(hits > 0, false));
        Some(Self {
            artifact: artifact.to_owned(),
            coverage_type,
            total: metric.total,
            covered: metric.covered,
            percentage: metric.percent()?,
            hits: items.iter().map(|&(_, hits)| hits).collect(),
            uncovered_branch_ids: items.iter().filter(|&&(_, hits)| hits == 0).filter_map(|&(id, _)| id).collect(),
        })
    }
}

impl RequirementMap {
    pub fn parse(text: &str) -> Result<Self> {
        let map: Self = yaml_tree::from_str(text)?;
        ensure!(!map.mappings.is_empty(), "it has no mappings");
        let mut seen = HashSet::new();
        for Mapping { artifact, branches, decisions } in &map.mappings {
            ensure!(seen.insert(artifact), "`{artifact}` is mapped twice");
            ensure!(!branches.is_empty() || !decisions.is_empty(), "`{artifact}` has no `branches` and no `decisions`");
        }
        Ok(map)
    }

    /// A decision counts toward MC/DC whole, if it is named or if one of its conditions has a named branch.
    pub fn evidence(&self, run: &Run, criterion: Criterion, about: RivetRun) -> Result<RivetEvidence> {
        let report = judge(run, criterion);
        // The two arms of an `if` are two branches of one instruction, and a condition cites only one.
        let site = |branch: &BranchHits| branch.function_index.zip(branch.instr_index).ok_or(branch.id);
        let mut by_site: HashMap<_, Vec<u32>> = HashMap::new();
        for decision in &report.decisions {
            for id in decision.conditions.iter().filter_map(|condition| condition.branch_id) {
                by_site.entry(site(&run.branches[id as usize])).or_default().push(decision.id);
            }
        }
        let by_key: HashMap<&str, &DecisionReport> = report.decisions.iter().map(|d| (d.key.as_str(), d)).collect();

        let (mut evidence, mut mcdc) = (Vec::new(), Vec::new());
        for Mapping { artifact, branches, decisions: keys } in &self.mappings {
            let (mut taken, mut decisions) = (Vec::new(), BTreeSet::new());
            for &id in branches {
                let branch = run.branches.get(id as usize).with_context(|| {
                    format!("`{artifact}` names branch {id}, and the module has {} branches", run.branches.len())
                })?;
                taken.push((Some(id), branch.hits));
                decisions.extend(by_site.get(&site(branch)).into_iter().flatten().copied());
            }
            for key in keys {
                let unknown = || format!("`{artifact}` names decision `{key}`, and no decision has that key");
                decisions.insert(by_key.get(key.as_str()).with_context(unknown)?.id);
            }
            let conditions = decisions.iter().flat_map(|&id| report.decisions[id as usize].obligations());
            let proved = |c: &ConditionReport| (c.branch_id, u64::from(c.status == ConditionStatus::Proved));
            evidence.extend(Coverage::of(artifact, CoverageType::Branch, taken));
            mcdc.extend(Coverage::of(artifact, CoverageType::Mcdc, conditions.map(proved).collect()));
        }
        if !run.setting.counts_only {
            evidence.append(&mut mcdc);
        }
        Ok(RivetEvidence {
            schema: RIVET_SCHEMA.to_owned(),
            version: "1.0".to_owned(),
            witness_version: crate::VERSION.to_owned(),
            run: about,
            module: RivetModule { path: run.module.name.clone() },
            evidence,
        })
    }
}
