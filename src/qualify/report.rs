//! The qualification report, as data and as Markdown.

use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::Environment;
use serde::Serialize;
use witness_core::text::plain;

use super::compare::{Finding, Requirement};

pub const PREDICATE_TYPE: &str = "https://pulseengine.eu/witness-qualification/v1";

#[derive(Serialize)]
pub struct Report {
    pub passed: bool,
    pub witness_version: &'static str,
    pub analysis: u32,
    pub measured_at: String,
    pub host: String,
    pub compilers: Vec<CompilerResults>,
}

#[derive(Serialize)]
pub struct CompilerResults {
    /// With every flag.
    pub command: String,
    pub version: String,
    pub source: &'static str,
    /// Their names in the archive.
    pub verdicts: Vec<String>,
    pub requirements: Vec<RequirementResults>,
}

#[derive(Serialize)]
pub struct RequirementResults {
    pub id: String,
    pub text: &'static str,
    pub comparisons: usize,
    /// Functions of the source, or calls.
    pub cases: BTreeSet<String>,
    pub failures: Vec<String>,
}

impl RequirementResults {
    /// Each finding comes with its verdict's name.
    pub fn of(findings: &[(String, Finding)]) -> Vec<Self> {
        let results = |(number, (requirement, text))| {
            let own = || findings.iter().filter(move |(_, finding)| finding.requirement == requirement);
            let failure = |(verdict, Finding { case, result, .. }): &(String, Finding)| {
                Some(plain(&format!("{case} in {verdict}: {:#}", result.as_ref().err()?)))
            };
            Self {
                id: format!("TOR-{number}"),
                text,
                comparisons: own().count(),
                cases: own().map(|(_, finding)| finding.case.clone()).collect(),
                failures: own().filter_map(failure).collect(),
            }
        };
        (1..).zip(Requirement::ALL).map(results).collect()
    }
}

impl Report {
    pub fn markdown(&self) -> Result<String> {
        // A checkout with CRLF would otherwise change the report.
        let template = include_str!("../../templates/evidence/qualification.md").replace('\r', "");
        Ok(Environment::new().render_str(&template, minijinja::value::Serde(self))? + "\n")
    }

    /// A line for each requirement, with its first failure.
    pub fn summary(&self) -> String {
        let mut lines = vec![if self.passed { "PASSED" } else { "FAILED" }.to_owned()];
        for CompilerResults { version, requirements, .. } in &self.compilers {
            lines.push(version.clone());
            lines.extend(requirements.iter().map(|RequirementResults { id, comparisons, failures, .. }| {
                let first = failures.first().map(|failure| format!("; {failure}")).unwrap_or_default();
                format!("  {id}: {} of {comparisons} comparisons agree{first}", comparisons - failures.len())
            }));
        }
        lines.join("\n") + "\n"
    }
}
