//! The in-toto statements.

use anyhow::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use witness_verify as current;

use super::{MappedTest, Resource, Toolchain};
use crate::v1::convert::{Down, Up, cast};
use crate::v1::model::{McdcReport, Run, Subject};
use crate::v1::report::BranchReport;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement<P> {
    #[serde(rename = "_type")]
    pub statement_type: String,
    pub subject: Vec<Resource>,
    pub predicate_type: String,
    pub predicate: P,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub harness: Option<String>,
    pub measured_at: String,
    pub witness_version: String,
    pub toolchain: Toolchain,
    pub test_cases: Vec<MappedTest>,
}

#[derive(Serialize, JsonSchema)]
pub struct CoveragePredicate {
    pub coverage: BranchReport,
    pub measurement: Measurement,
    pub original_module: Option<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McdcPredicate {
    pub report: McdcReport,
    /// Of `report` as compact JSON with its keys sorted bytewise.
    pub report_sha256: String,
    pub measurement: Measurement,
    pub original_module: Option<Resource>,
}

same_stored_form!(current: Measurement);

impl Measurement {
    pub fn of(run: &Run, measured_at: &str) -> Self {
        Self::down(&current::Measurement::of(&run.up(), measured_at))
    }
}

/// The module before it was instrumented, if the run is of one module.
pub fn original_module(run: &Run) -> Option<&Subject> {
    let original = current::original_module(&run.up())?.clone();
    run.subjects.iter().find(|subject| **subject == original)
}

impl<P> Statement<P> {
    pub fn parse(bytes: &[u8]) -> Result<Self>
    where
        P: DeserializeOwned,
    {
        Ok(Self::around(current::Statement::parse(bytes)?, |predicate| predicate))
    }

    fn around<Q>(statement: current::Statement<Q>, convert: impl FnOnce(Q) -> P) -> Self {
        let current::Statement { statement_type, subject, predicate_type, predicate } = statement;
        Self { statement_type, subject, predicate_type, predicate: convert(predicate) }
    }
}

impl Statement<CoveragePredicate> {
    pub fn coverage(run: &Run, measurement: Measurement) -> Self {
        Self::around(current::Statement::coverage(&run.up(), measurement.up()), |predicate| CoveragePredicate {
            coverage: cast(&predicate.coverage),
            measurement,
            original_module: predicate.original_module,
        })
    }
}

impl Statement<McdcPredicate> {
    pub fn mcdc(run: &Run, report: McdcReport, measurement: Measurement) -> Result<Self> {
        // The digest is of the report as this type writes it.
        let report_sha256 = current::json::canonical_sha256(&report)?;
        let statement = current::Statement::mcdc(&run.up(), report.up(), measurement.up())?;
        Ok(Self::around(statement, |predicate| McdcPredicate {
            report,
            report_sha256,
            measurement,
            original_module: predicate.original_module,
        }))
    }
}
