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
    /// Only where several packages of a workspace were tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_package: Vec<PackageRollup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PackageRollup {
    pub package: String,
    #[serde(flatten)]
    pub overall: Overall,
    pub metrics: Metrics,
}

impl PackageRollup {
    /// A file belongs to the innermost package that holds it.
    pub fn all_in(report: &McdcReport) -> Vec<Self> {
        let packages = &report.setting.packages;
        let owner = |file: &FileReport| {
            let holds = |folder: &String| {
                file.source_file
                    .strip_prefix(folder)
                    .is_some_and(|rest| !rest.starts_with('/') && !rest.starts_with("../"))
            };
            packages.iter().filter(|(_, folder)| holds(folder)).max_by_key(|(_, folder)| folder.len())
        };
        let of = |package: &String| {
            let files = report.files.iter().filter(|file| owner(file).is_some_and(|(name, _)| name == package));
            let (overall, metrics) =
                (files.clone().map(|file| file.overall).sum(), files.map(|file| file.metrics).sum());
            Self { package: package.clone(), overall, metrics }
        };
        packages.keys().map(of).collect()
    }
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
            by_package: PackageRollup::all_in(report),
        }
    }
}
