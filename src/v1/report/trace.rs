//! Requirements, and the V-model matrix that ties them to tests and decisions.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use witness_core::trace::{
    Artifact, CitedTest, DecisionTrace, Link, MATRIX_SCHEMA, MatrixTotals, RequirementTrace, Role, VerdictTrace,
    Verification,
};
use witness_core::{model, trace as current};

use crate::v1::convert::{Down, Up};
use crate::v1::model::{Gate, McdcReport, Shortfall, TestResult};

/// Everything here follows from `release_label`, `artifacts` and the verdicts' reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Matrix {
    pub schema: String,
    pub format_version: u32,
    pub release_label: String,
    pub totals: MatrixTotals,
    /// In the order of their files.
    pub requirements: Vec<RequirementTrace>,
    /// Every test of every verdict.
    pub tests: Vec<TestTrace>,
    /// In order of name.
    pub verdicts: Vec<VerdictTrace>,
    /// All that the requirements files hold.
    pub artifacts: Vec<Artifact>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestTrace {
    pub verdict: String,
    /// Its id in the verdict's report.
    pub id: u32,
    pub name: String,
    pub result: TestResult,
    /// The ids that it names.
    pub verifies: Vec<String>,
    /// The requirements that it counts toward. Empty for a test with no requirement.
    pub requirements: Vec<String>,
    /// The id of each decision that it evaluated, and the conditions that it evaluated there.
    pub exercised: BTreeMap<u32, Vec<u32>>,
}

same_stored_form!(current: Matrix);

type Reports<'a> = [(&'a str, &'a model::McdcReport)];

fn derive(verdicts: &[(&str, &McdcReport)], make: impl FnOnce(&Reports) -> Result<current::Matrix>) -> Result<Matrix> {
    let reports: Vec<_> = verdicts.iter().map(|(_, report)| report.up()).collect();
    let named: Vec<_> = verdicts.iter().map(|(name, _)| *name).zip(&reports).collect();
    Ok(Matrix::down(&make(&named)?))
}

impl Matrix {
    pub fn of(release_label: &str, requirements: &Requirements, verdicts: &[(&str, &McdcReport)]) -> Result<Self> {
        derive(verdicts, |reports| current::Matrix::of(release_label, &requirements.0, reports))
    }

    /// The matrix that its own artifacts and these reports give.
    pub fn recompute(&self, verdicts: &[(&str, &McdcReport)]) -> Result<Self> {
        derive(verdicts, |reports| self.up().recompute(reports))
    }

    pub fn check_gate(&self, gate: &Gate) -> Option<Shortfall> {
        self.up().check_gate(&gate.up())
    }
}

/// Artifacts whose ids are unique, and whose links resolve without a cycle.
#[derive(Clone, Debug, Default)]
pub struct Requirements(pub(in crate::v1) current::Requirements);

impl Requirements {
    /// Reads files, each given as its name and its text. The name's ending tells the format.
    pub fn parse(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self> {
        crate::internal::trace::parse_requirements(files).map(Self)
    }

    pub fn new(artifacts: Vec<Artifact>) -> Result<Self> {
        current::Requirements::new(artifacts).map(Self)
    }

    pub fn check_verifies(&self, test: &str, ids: &[String]) -> Result<()> {
        self.0.check_verifies(test, ids)
    }

    pub fn artifacts(&self) -> &[Artifact] {
        self.0.artifacts()
    }
}

pub mod rivet {
    //! Coverage evidence for rivet.

    use super::*;
    use crate::internal::trace::rivet as current;
    pub use crate::internal::trace::rivet::{
        Coverage, CoverageType, RIVET_SCHEMA, RivetEvidence, RivetModule, RivetRun,
    };
    use crate::v1::model::{Criterion, Run};

    /// Which branches are evidence for which artifact.
    #[derive(Clone, Debug, Deserialize, JsonSchema)]
    #[serde(transparent)]
    pub struct RequirementMap(current::RequirementMap);

    impl RequirementMap {
        pub fn parse(text: &str) -> Result<Self> {
            current::RequirementMap::parse(text).map(Self)
        }

        pub fn evidence(&self, run: &Run, criterion: Criterion, about: RivetRun) -> Result<RivetEvidence> {
            self.0.evidence(&run.up(), criterion.up(), about)
        }
    }
}
