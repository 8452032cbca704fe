//! Evidence as its readers see it. Reading checks no signature and no claim.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::{self, ENVELOPE, MATRIX, RECORD, REPORT, SOURCES};
use super::measured::{file, stored};
use super::{FileSet, archive, json};
use crate::files;
use crate::model::{Criterion, FORMAT_VERSION, Gate, McdcReport, Shortfall, Stored};
use crate::report::trace::Matrix;
use crate::report::{check_gate, pages};

/// `suite.json`: what the suite chose, and so what cannot be derived from a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub format_version: u32,
    /// The version that rendered the readable files.
    pub witness_version: String,
    pub measured_at: String,
    /// Whether the archive was to be signed through Sigstore.
    pub keyless: bool,
    /// Only its demand on requirements counts here.
    pub gate: Option<Gate>,
    pub verdicts: Vec<VerdictRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictRecord {
    pub name: String,
    pub criterion: Criterion,
    pub gate: Option<Gate>,
}

impl Stored for Record {
    const KIND: &'static str = "suite record";

    fn validate(&self) -> Result<()> {
        ensure!(!self.verdicts.is_empty(), "there are no verdicts");
        let mut folders = HashSet::new();
        for VerdictRecord { name, .. } in &self.verdicts {
            layout::check_verdict_name(name)?;
            ensure!(folders.insert(name.to_lowercase()), "two verdicts are named `{name}`, letter case aside");
        }
        Ok(())
    }
}

pub struct Verdict {
    pub name: String,
    pub report: McdcReport,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

impl Verdict {
    pub(super) fn new(name: &str, report: McdcReport, gate: Option<&Gate>) -> Self {
        Self { name: name.to_owned(), gate: gate.map(|gate| check_gate(&report, gate)), report }
    }

    pub fn failed_tests(&self) -> usize {
        self.report.tests.iter().filter(|test| test.result.is_failure()).count()
    }

    pub fn is_met(&self) -> bool {
        self.failed_tests() == 0 && self.gate.as_ref().is_none_or(Vec::is_empty)
    }
}

pub struct Contents {
    /// `None` for a bare folder of `NAME/report.json`.
    pub record: Option<Record>,
    pub verdicts: Vec<Verdict>,
    pub matrix: Option<Matrix>,
    /// From [`Contents::open`] of a folder, only the reports, their envelopes, the sources and the matrix.
    pub files: FileSet,
}

/// The verdict whose report lies at `path`.
pub(super) fn reported_at(path: &str) -> Option<&str> {
    path.split_once('/').filter(|(_, file)| *file == REPORT).map(|(name, _)| name)
}

impl Contents {
    /// Opens an archive, `verdict-evidence/` or a folder above it, or any folder of `NAME/report.json`.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            if !path.is_dir() {
                return Self::read(archive::unpack(&files::read(path)?)?);
            }
            let folder = archive::locate(path);
            // Only real evidence has sources, and any other folder may be huge.
            let depth = if folder.join(RECORD).exists() { usize::MAX } else { 2 };
            Self::read(archive::read_folder(&folder, depth, |path| match path.split_once('/') {
                Some((_, file)) => file == REPORT || file == ENVELOPE || file.starts_with(SOURCES),
                None => path == RECORD || path == MATRIX,
            })?)
        };
        open().with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn read(files: FileSet) -> Result<Self> {
        let record: Option<Record> = files.contains_key(RECORD).then(|| stored(&files, RECORD)).transpose()?;
        let named: Vec<(&str, Option<&Gate>)> = match &record {
            Some(record) => record.verdicts.iter().map(|v| (v.name.as_str(), v.gate.as_ref())).collect(),
            None => files.keys().filter_map(|path| Some((reported_at(path)?, None))).collect(),
        };
        ensure!(!named.is_empty(), "it holds no NAME/{REPORT}; `witness suite` writes them");
        let verdict = |(name, gate)| Ok(Verdict::new(name, stored(&files, &layout::path(name, REPORT))?, gate));
        let verdicts = named.into_par_iter().map(verdict).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let matrix = record.is_some().then(|| read_matrix(&files)).transpose()?;
        Ok(Self { record, verdicts, matrix, files })
    }

    /// What the gate on requirements missed. `None` if there is no such gate.
    pub fn gate(&self) -> Option<Vec<Shortfall>> {
        let gate = self.record.as_ref()?.gate.as_ref().filter(|gate| gate.requirements.is_some())?;
        Some(self.matrix.as_ref()?.check_gate(gate).into_iter().collect())
    }

    /// No test failed, and every gate is met.
    pub fn is_met(&self) -> bool {
        self.verdicts.iter().all(Verdict::is_met) && self.gate().is_none_or(|missed| missed.is_empty())
    }

    /// The text of a verdict's source file, by its path in the report.
    pub fn source(&self, verdict: &str, path: &str) -> Option<&[u8]> {
        self.files.get(&format!("{verdict}/{SOURCES}{}", layout::escape(path))).map(Vec::as_slice)
    }

    pub fn results(&self) -> pages::Results<'_> {
        let verdicts = self.verdicts.iter().map(|Verdict { name, report, gate }| {
            let paths = report.files.iter().map(|file| file.source_file.as_str());
            let sources = paths.filter_map(|path| Some((path, self.source(name, path)?))).collect();
            let mut records = self.record.iter().flat_map(|record| &record.verdicts);
            let demands = records.find(|record| record.name == *name).and_then(|record| record.gate.as_ref());
            pages::Verdict { name, report, sources, demands, gate: gate.clone() }
        });
        pages::Results { verdicts: verdicts.collect(), matrix: self.matrix.as_ref(), gate: self.gate() }
    }
}

pub(super) fn reports(verdicts: &[Verdict]) -> Vec<(&str, &McdcReport)> {
    verdicts.iter().map(|verdict| (verdict.name.as_str(), &verdict.report)).collect()
}

pub(super) fn read_matrix(files: &FileSet) -> Result<Matrix> {
    let matrix: Matrix = json::parse(file(files, MATRIX)?).with_context(|| format!("cannot use {MATRIX}"))?;
    ensure!(matrix.format_version == FORMAT_VERSION, "{MATRIX} has format version {}", matrix.format_version);
    Ok(matrix)
}
