//! The `mcdc-rollup-json` format: totals by file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conclude::totals_by_file;
use crate::model::*;
use crate::text::qualifiers;

pub const ROLLUP_SCHEMA: &str = "https://pulseengine.eu/witness-mcdc/v1/rollup";
/// Stands for the file of code that has no position.
pub const NO_SOURCE: &str = "(no source)";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rollup {
    pub schema: String,
    pub witness_version: String,
    pub module: String,
    pub criterion: Criterion,
    pub overall: Overall,
    pub metrics: Metrics,
    /// What the totals leave out.
    pub qualifiers: Vec<String>,
    pub by_file: Vec<FileRollup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileRollup {
    pub source_file: String,
    #[serde(flatten)]
    pub overall: Overall,
    pub metrics: Metrics,
}

impl Rollup {
    pub fn of(report: &McdcReport) -> Self {
        let file = |file: &FileReport| FileRollup {
            source_file: file.source_file.clone(),
            overall: file.overall,
            metrics: file.metrics,
        };
        let mut by_file: Vec<FileRollup> = report.files.iter().map(file).collect();
        if let Some(&(overall, metrics)) = totals_by_file(report).get(&None) {
            by_file.push(FileRollup { source_file: NO_SOURCE.to_owned(), overall, metrics });
        }
        Self {
            schema: ROLLUP_SCHEMA.to_owned(),
            witness_version: crate::VERSION.to_owned(),
            module: report.module.clone(),
            criterion: report.criterion,
            overall: report.overall,
            metrics: report.metrics,
            qualifiers: qualifiers(report),
            by_file,
        }
    }
}
