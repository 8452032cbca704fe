//! Evidence as its readers see it, and the raw material that it is made of.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::build;
use witness_verify::{self as current, FileSet};

use crate::v1::convert::{Down, Up, cast};
use crate::v1::model::*;
use crate::v1::report::pages;
use crate::v1::report::trace::Matrix;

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

pub struct Verdict {
    pub name: String,
    pub report: McdcReport,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

pub struct Contents {
    /// `None` for a bare folder of `NAME/report.json`.
    pub record: Option<Record>,
    pub verdicts: Vec<Verdict>,
    pub matrix: Option<Matrix>,
    /// From [`Contents::open`] of a folder, only the reports, their envelopes, the sources and the matrix.
    pub files: FileSet,
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// See [`super::layout::check_verdict_name`].
    pub name: String,
    pub criterion: Criterion,
    pub gate: Option<Gate>,
    pub manifest: Manifest,
    /// Its inventory is the manifest's, but it may have more justifications.
    pub run: Run,
    /// One for each of the manifest's binaries.
    pub originals: Vec<Vec<u8>>,
    pub instrumented: Vec<Vec<u8>>,
    /// By their path in the report. Any may be left out.
    pub sources: BTreeMap<String, Vec<u8>>,
    /// Whatever else replay needs, by its path from `NAME/replay/`.
    pub replay: FileSet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub format_version: u32,
    /// No test failed, and every gate is met.
    pub met: bool,
    pub overall: Overall,
    pub metrics: Metrics,
    pub verdicts: Vec<VerdictTotals>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictTotals {
    pub name: String,
    pub criterion: Criterion,
    pub overall: Overall,
    pub metrics: Metrics,
    /// Source decisions that are measured only as the compiler changed them.
    pub reshaped: usize,
    pub tests: usize,
    pub tests_failed: usize,
    /// Null where there is no gate.
    pub gate_met: Option<bool>,
}

impl Stored for Record {
    const KIND: &'static str = current::Record::KIND;

    fn validate(&self) -> Result<()> {
        self.up().validate()
    }
}

impl Verdict {
    pub fn failed_tests(&self) -> usize {
        self.up().failed_tests()
    }

    pub fn is_met(&self) -> bool {
        self.up().is_met()
    }
}

impl Contents {
    /// Opens an archive, `verdict-evidence/` or a folder above it, or any folder of `NAME/report.json`.
    pub fn open(path: &Path) -> Result<Self> {
        crate::internal::evidence::open(path).map(Self::down)
    }

    pub fn read(files: FileSet) -> Result<Self> {
        current::Contents::read(files).map(Self::down)
    }

    /// What the gate on requirements missed. `None` if there is no such gate.
    pub fn gate(&self) -> Option<Vec<Shortfall>> {
        build!(current::Contents { record: self.record.up(), matrix: self.matrix.up() }).gate()
    }

    /// No test failed, and every gate is met.
    pub fn is_met(&self) -> bool {
        self.without_files().is_met()
    }

    /// The text of a verdict's source file, by its path in the report.
    pub fn source(&self, verdict: &str, path: &str) -> Option<&[u8]> {
        self.files.get(&current::layout::source_path(verdict, path)).map(Vec::as_slice)
    }

    pub fn results(&self) -> pages::Results<'_> {
        let verdicts = self.verdicts.iter().map(|Verdict { name, report, gate }| {
            let paths = report.files.iter().map(|file| file.source_file.as_str());
            let sources = paths.filter_map(|path| Some((path, self.source(name, path)?))).collect();
            let record = self.record.iter().flat_map(|record| &record.verdicts).find(|record| record.name == *name);
            let demands = record.and_then(|record| record.gate.as_ref());
            pages::Verdict { name, report, sources, demands, gate: gate.clone() }
        });
        pages::Results { verdicts: verdicts.collect(), matrix: self.matrix.as_ref(), gate: self.gate() }
    }

    pub(super) fn without_files(&self) -> current::Contents {
        build!(current::Contents { record: self.record.up(), verdicts: self.verdicts.up(), matrix: self.matrix.up() })
    }

    pub(in crate::v1) fn down(contents: current::Contents) -> Self {
        Self {
            record: Down::down(&contents.record),
            verdicts: Down::down(&contents.verdicts),
            matrix: Down::down(&contents.matrix),
            files: contents.files,
        }
    }
}

impl Measured {
    /// Every verdict of the evidence, unverified.
    pub fn all_in(files: &FileSet) -> Result<Vec<Self>> {
        Ok(Vec::down(&current::Measured::all_in(files)?))
    }
}

impl Totals {
    pub fn of(contents: &Contents) -> Self {
        cast(&current::Totals::of(&contents.without_files()))
    }
}

/// A line of figures for each verdict, then all that must be read with them.
pub fn scoreboard(contents: &Contents) -> String {
    current::scoreboard(&contents.without_files())
}

impl Up for Record {
    type Current = current::Record;
    fn up(&self) -> Self::Current {
        cast(self)
    }
}

impl Down<current::Record> for Record {
    fn down(record: &current::Record) -> Self {
        let verdict = |verdict: &current::VerdictRecord| VerdictRecord {
            name: verdict.name.clone(),
            criterion: Down::down(&verdict.criterion),
            gate: Down::down(&verdict.gate),
        };
        Self {
            format_version: record.format_version,
            witness_version: record.witness_version.clone(),
            measured_at: record.measured_at.clone(),
            keyless: record.keyless,
            gate: Down::down(&record.gate),
            verdicts: record.verdicts.iter().map(verdict).collect(),
        }
    }
}

impl Up for Verdict {
    type Current = current::Verdict;
    fn up(&self) -> Self::Current {
        build!(current::Verdict { name: self.name.clone(), report: self.report.up(), gate: self.gate.clone() })
    }
}

impl Down<current::Verdict> for Verdict {
    fn down(verdict: &current::Verdict) -> Self {
        Self { name: verdict.name.clone(), report: Down::down(&verdict.report), gate: verdict.gate.clone() }
    }
}

impl Up for Measured {
    type Current = current::Measured;
    fn up(&self) -> Self::Current {
        build!(current::Measured {
            name: self.name.clone(),
            criterion: self.criterion.up(),
            gate: self.gate.up(),
            manifest: self.manifest.up(),
            run: self.run.up(),
            originals: self.originals.clone(),
            instrumented: self.instrumented.clone(),
            sources: self.sources.clone(),
            replay: self.replay.clone(),
        })
    }
}

impl Down<current::Measured> for Measured {
    fn down(measured: &current::Measured) -> Self {
        Self {
            name: measured.name.clone(),
            criterion: Down::down(&measured.criterion),
            gate: Down::down(&measured.gate),
            manifest: Down::down(&measured.manifest),
            run: Down::down(&measured.run),
            originals: measured.originals.clone(),
            instrumented: measured.instrumented.clone(),
            sources: measured.sources.clone(),
            replay: measured.replay.clone(),
        }
    }
}
