//! Which release made the evidence, and what is known to be wrong with it. `docs/known-problems.md` has the whole list.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Contents;

/// Each release with known false proofs, the analysis that it had, and its own kinds. It has those of later ones too.
const FAULTY: [(&str, u32, &[&str]); 2] = [
    (
        "1.0",
        1,
        &[
            "a pair of rows from different code",
            "the parts of a decision proved in place of the whole",
            "the compiler's own branches counted as proofs",
        ],
    ),
    (
        "1.1",
        2,
        &[
            "a function with the credit of its mock",
            "a pair across copies that differ in data",
            "arms that were not told apart counted as one",
            "lines counted as run that did not run",
            "a failure signed as a pass",
        ],
    ),
];

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Release {
    /// As signed.
    pub witness_version: String,
    /// As signed. Null for an envelope.
    pub measured_at: Option<String>,
    /// The kinds of false result that it is known to have signed. Empty for a release with none.
    pub known_problems: Vec<&'static str>,
    /// The release whose analysis found the proofs, if it has such problems.
    pub faulty: Option<&'static str>,
}

impl Release {
    pub(crate) fn of(contents: &Contents) -> Self {
        let reports = || contents.verdicts.iter().map(|verdict| &verdict.report);
        let witness_version = reports().next().map(|report| report.witness_version.clone()).unwrap_or_default();
        // A newer witness can sign a run that an older one measured.
        let made_it = |&(name, analysis, _): &(&str, u32, _)| {
            witness_version.starts_with(&format!("{name}.")) || reports().any(|report| report.analysis <= analysis)
        };
        let faulty = &FAULTY[FAULTY.iter().position(made_it).unwrap_or(FAULTY.len())..];
        Self {
            measured_at: contents.record.as_ref().map(|record| record.measured_at.clone()),
            known_problems: faulty.iter().flat_map(|(.., kinds)| *kinds).copied().collect(),
            faulty: faulty.first().map(|(name, ..)| *name),
            witness_version,
        }
    }

    /// For the first line.
    pub(crate) fn caveat(&self) -> Option<String> {
        Some(format!("witness {} measured it, and that release is known to give false proofs", self.faulty?))
    }

    pub(crate) fn note(&self) -> Option<String> {
        Some(format!(
            "the known problems of witness {} are: {}. `witness verify ARCHIVE --public-key KEY --replay` names the \
             proofs that today's analysis withdraws; docs/known-problems.md says what only measuring again can find.",
            self.faulty?,
            self.known_problems.join("; ")
        ))
    }
}
