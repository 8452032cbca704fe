//! Evidence as its readers see it. Reading checks no signature and no claim.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::judge::{check_gate, judge};
use witness_core::ledger::Total;
use witness_core::model::{Criterion, Gate, McdcReport, Run, Shortfall, Stored, is_known_format, sha256_hex};
use witness_core::text::plain;
use witness_core::trace::{Matrix, Verification};

use crate::checks::indexed_digests;
use crate::layout::{self, INDEX, MATRIX, RECORD, REPORT, RUN};
use crate::measured::{file, stored};
use crate::{FileSet, Provenance, json};

/// `suite.json`: what the suite chose, and so what cannot be derived from a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// What the suite has and this evidence does not, such as ``verdict `b` ``. Empty if all of the suite ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    /// The key was made for this run, and identifies nobody. Formats 1 and 2 do not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub throwaway_key: bool,
    /// Formats 1 and 2 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// By the verdict's name. Formats 1 and 2 do not say.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Rules>,
}

impl Record {
    /// A sentence that must stand beside the figures, unless all of the suite ran.
    pub fn part_note(&self) -> Option<String> {
        let note = format!("this is only a part of the suite, without {}", self.lacks.join(", "));
        (!self.lacks.is_empty()).then(|| plain(&note))
    }

    /// A part verifies no requirement, since a test that did not run may be one of its tests.
    pub fn limit_to_part(&self, mut matrix: Matrix) -> Matrix {
        let Some(note) = self.part_note() else { return matrix };
        for requirement in matrix.requirements.iter_mut().filter(|r| r.verification == Verification::Verified) {
            requirement.verification = Verification::Untested;
            requirement.reason = Some(match requirement.tests.is_empty() {
                true => format!("it has a record, but {note}"),
                false => format!("its tests passed here, but {note}"),
            });
        }
        matrix.totals.requirements_untested += std::mem::take(&mut matrix.totals.requirements_verified);
        matrix
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictRecord {
    pub name: String,
    pub criterion: Criterion,
    pub gate: Option<Gate>,
}

/// The keys of a verdict that decide what counts and which tests run, as `witness.toml` has them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rules {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub all: bool,
    pub generated: Vec<String>,
    pub filter: Vec<String>,
    pub boolean_expressions: bool,
    pub exclusion_markers: bool,
    pub doctests: bool,
    pub stub_imports: bool,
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

#[derive(Default)]
pub struct Verdict {
    pub name: String,
    pub report: McdcReport,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

impl Verdict {
    pub fn new(name: &str, report: McdcReport, gate: Option<&Gate>) -> Self {
        Self { name: name.to_owned(), gate: gate.map(|gate| check_gate(&report, gate)), report }
    }

    pub fn failed_tests(&self) -> usize {
        self.report.tests.iter().filter(|test| test.result.is_failure()).count()
    }

    pub fn is_met(&self) -> bool {
        self.failed_tests() == 0 && self.gate.as_ref().is_none_or(Vec::is_empty)
    }
}

#[derive(Default)]
pub struct Contents {
    /// `None` for a bare folder of `NAME/report.json`.
    pub record: Option<Record>,
    pub verdicts: Vec<Verdict>,
    pub matrix: Option<Matrix>,
    /// Of a folder that was opened for viewing, only the index, the runs, the reports, their envelopes, the sources, the tests, the matrix and its records.
    pub files: FileSet,
}

/// The verdict whose report lies at `path`.
pub(super) fn reported_at(path: &str) -> Option<&str> {
    layout::in_a_folder_of_a_verdict(path).filter(|(_, file)| *file == REPORT).map(|(name, _)| name)
}

impl Contents {
    pub fn read(files: FileSet) -> Result<Self> {
        let record: Option<Record> = files.contains_key(RECORD).then(|| stored(&files, RECORD)).transpose()?;
        let named: Vec<(&str, Option<&Gate>)> = match &record {
            Some(record) => record.verdicts.iter().map(|v| (v.name.as_str(), v.gate.as_ref())).collect(),
            None => files.keys().filter_map(|path| Some((reported_at(path)?, None))).collect(),
        };
        ensure!(!named.is_empty(), "it holds no NAME/{REPORT}; `witness suite` writes them");
        let indexed = files.get(INDEX).map(|index| indexed_digests(index)).transpose().context(INDEX)?;
        let indexed = indexed.unwrap_or_default();
        for path in [RECORD, MATRIX] {
            ensure!(!was_edited(path, &files, &indexed), "{path} was changed after it was signed");
        }
        let verdict = |(name, gate)| Ok(Verdict::new(name, read_report(name, &files, &indexed)?, gate));
        let mut verdicts: Vec<_> = named.into_iter().map(verdict).collect::<Result<_>>()?;
        if record.is_some() {
            crate::compare_builds(&mut verdicts);
        }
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

    /// See [`Record::part_note`].
    pub fn part_note(&self) -> Option<String> {
        self.record.as_ref()?.part_note()
    }

    /// The text of a verdict's source file, by its path in the report.
    pub fn source(&self, verdict: &str, path: &str) -> Option<&[u8]> {
        self.files.get(&layout::source_path(verdict, path)).map(Vec::as_slice)
    }

    pub fn provenance(&self) -> Option<&Provenance> {
        self.record.as_ref()?.provenance.as_ref()
    }

    /// The report of the verdict that `shipped` is traced to.
    pub fn source_of(&self, shipped: &McdcReport) -> Option<&McdcReport> {
        let name = &shipped.source_to_object.as_ref()?.source_verdict;
        self.verdicts.iter().find(|verdict| verdict.name == *name).map(|verdict| &verdict.report)
    }

    pub fn total(&self) -> Total<'_> {
        Total::of(self.reports())
    }

    /// Each verdict's name and report.
    pub fn reports(&self) -> Vec<(&str, &McdcReport)> {
        self.verdicts.iter().map(|verdict| (verdict.name.as_str(), &verdict.report)).collect()
    }
}

fn was_edited(path: &str, files: &FileSet, indexed: &BTreeMap<String, String>) -> bool {
    indexed.get(path).zip(files.get(path)).is_some_and(|(digest, bytes)| *digest != sha256_hex(bytes))
}

/// A report only saves judging its run again. One that is not the report of the index gives way to the run.
fn read_report(verdict: &str, files: &FileSet, indexed: &BTreeMap<String, String>) -> Result<McdcReport> {
    let [report, run] = [REPORT, RUN].map(|file| layout::path(verdict, file));
    ensure!(!was_edited(&run, files, indexed), "{run} was changed after it was signed");
    let is_edited = was_edited(&report, files, indexed);
    if !is_edited && (indexed.contains_key(&report) || !files.contains_key(&run)) {
        return stored(files, &report);
    }
    let run: Run = stored(files, &run)?;
    Ok(judge(&run, run.criterion.unwrap_or_default()))
}

pub(super) fn read_matrix(files: &FileSet) -> Result<Matrix> {
    let matrix: Matrix = json::parse(file(files, MATRIX)?).with_context(|| format!("cannot use {MATRIX}"))?;
    ensure!(is_known_format(matrix.format_version), "{MATRIX} has format version {}", matrix.format_version);
    Ok(matrix)
}
