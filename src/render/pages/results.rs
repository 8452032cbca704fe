//! All that the pages show.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use witness_core::ledger::Total;
use witness_core::model::{
    DecisionReport, Gate, MatchReport, McdcReport, Shortfall, Subject, SwitchReport, sha256_hex,
};
use witness_core::trace::Matrix;
use witness_verify::{Contents, Heading, indexed_digests, layout};

use super::words::brief;
use crate::render::trend::{CommitFigures, trend};

/// One verdict of a suite.
pub struct Verdict<'a> {
    pub name: &'a str,
    pub report: &'a McdcReport,
    /// By the report's `source_file`. Any may be absent.
    pub sources: BTreeMap<&'a str, &'a [u8]>,
    /// The modules without probes. Empty if the evidence does not name them.
    pub modules: Vec<Subject>,
    pub demands: Option<&'a Gate>,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

#[derive(Default)]
pub struct Results<'a> {
    pub verdicts: Vec<Verdict<'a>>,
    pub matrix: Option<&'a Matrix>,
    /// What the suite's own gate missed, such as unverified requirements. `None` if there is no such gate.
    pub gate: Option<Vec<Shortfall>>,
    /// Set if only a part of the suite ran.
    pub part_note: Option<String>,
    /// The commit, and each gate's demand beside its result.
    pub heading: Heading,
    /// What every printed sheet says that it is of.
    pub identity: String,
    /// The baselines, and then these results.
    pub trend: Vec<CommitFigures>,
}

impl<'a> Results<'a> {
    pub fn of(contents: &'a Contents) -> Self {
        let verdicts = contents.verdicts.iter().map(|witness_verify::Verdict { name, report, gate, .. }| {
            let paths = report.files.iter().map(|file| file.source_file.as_str());
            let sources = paths.filter_map(|path| Some((path, contents.source(name, path)?))).collect();
            let mut records = contents.record.iter().flat_map(|record| &record.verdicts);
            let demands = records.find(|record| record.name == *name).and_then(|record| record.gate.as_ref());
            Verdict { name, report, sources, modules: modules(contents, name, report), demands, gate: gate.clone() }
        });
        Self {
            verdicts: verdicts.collect(),
            matrix: contents.matrix.as_ref(),
            gate: contents.gate(),
            part_note: contents.part_note(),
            heading: contents.heading(),
            identity: identity(contents),
            trend: Vec::new(),
        }
    }

    pub fn with_baselines(contents: &'a Contents, baselines: &[CommitFigures]) -> Self {
        Self { trend: trend(baselines, CommitFigures::of(contents)), ..Self::of(contents) }
    }

    pub fn total(&self) -> Total<'a> {
        Total::of(self.verdicts.iter().map(|verdict| (verdict.name, verdict.report)))
    }
}

/// Formats 1 and 2 have the digests only in their index, under the names that the archive gives.
fn modules(contents: &Contents, verdict: &str, report: &McdcReport) -> Vec<Subject> {
    if report.format_version >= 3 {
        return report.setting.modules.clone();
    }
    let indexed = contents.files.get(layout::INDEX).and_then(|index| indexed_digests(index).ok()).unwrap_or_default();
    let paths = (0..).map(|index| layout::path(verdict, &layout::binary_names(index).0));
    paths.map_while(|name| Some(Subject { sha256: indexed.get(&name)?.clone(), name })).collect()
}

/// The project, the release, the commit, the time, and a digest that the signed index has too.
fn identity(contents: &Contents) -> String {
    let provenance = contents.provenance();
    let repository = provenance.and_then(|own| own.checkout.as_ref()?.uri.as_deref());
    let package = provenance.and_then(|own| own.packages.first()?.name.as_deref());
    let verdicts: Vec<&str> = contents.verdicts.iter().map(|verdict| verdict.name.as_str()).collect();
    let project = repository.map(|uri| uri.trim_start_matches("git+")).or(package);
    let mut parts = vec![brief(project.unwrap_or(&verdicts.join(", ")), 80)];
    parts.extend(contents.matrix.as_ref().map(|matrix| brief(&matrix.release_label, 40)));
    parts.push(match provenance.and_then(|own| Some((own.commit()?, own.differs()))) {
        Some((commit, differs)) => format!("commit {commit:.12}{}", if differs { " with changes" } else { "" }),
        None => "no commit".to_owned(),
    });
    parts.extend(contents.record.as_ref().map(|record| record.measured_at.clone()));
    parts.extend(contents.files.get(layout::MATRIX).map(|bytes| format!("matrix sha256:{:.16}", sha256_hex(bytes))));
    parts.retain(|part| !part.is_empty());
    parts.join(" · ")
}

impl<'a> Verdict<'a> {
    pub fn failed_tests(&self) -> usize {
        self.report.tests.iter().filter(|test| test.result.is_failure()).count()
    }

    /// `passed` or `failed`, if it has a gate.
    pub fn gate_result(&self) -> Option<&'static str> {
        self.gate.as_ref().map(|missed| if missed.is_empty() { "passed" } else { "failed" })
    }

    fn numbered<T>(&self, noun: &str, all: &'a [T], id: usize) -> Result<&'a T> {
        let missing = || format!("verdict `{}` has no {noun} {id}: it has {}, counted from 0", self.name, all.len());
        all.get(id).with_context(missing)
    }

    pub fn decision(&self, id: usize) -> Result<&'a DecisionReport> {
        self.numbered("decision", &self.report.decisions, id)
    }

    /// The decision, if it has a condition `index`.
    pub fn decision_with(&self, id: usize, index: usize) -> Result<&'a DecisionReport> {
        let decision = self.decision(id)?;
        let conditions = decision.conditions.len();
        ensure!(index < conditions, "decision {id} has no condition {index}: it has {conditions}, counted from 0");
        Ok(decision)
    }

    pub fn match_report(&self, id: usize) -> Result<&'a MatchReport> {
        self.numbered("match", &self.report.matches, id)
    }

    pub fn switch(&self, id: usize) -> Result<&'a SwitchReport> {
        self.numbered("switch", &self.report.switches, id)
    }
}
