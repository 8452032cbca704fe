//! One side of a comparison, read from a run, a report, an evidence folder or an archive.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use witness_core::build;
use witness_core::model::{self, McdcReport, Run};
use witness_verify::{Contents, Verdict};

use crate::files;
use crate::internal::evidence;
use crate::internal::render::delta::Snapshot;

pub struct Results {
    pub snapshot: Snapshot,
    /// A sentence each. Users' words stand in backticks.
    pub(super) failed_tests: Vec<String>,
    pub(super) shortfalls: Vec<String>,
}

impl Results {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::of(evidence::open(path)?));
        }
        let bytes = files::read(path)?;
        let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
        let results = if is_gzip { Self::from_archive(&bytes) } else { Self::from_json(&bytes) };
        results.with_context(|| format!("cannot use {}", path.display()))
    }

    pub(super) fn from_archive(archive: &[u8]) -> Result<Self> {
        Ok(Self::of(Contents::read(witness_verify::archive::unpack(archive)?)?))
    }

    fn from_json(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Kind {
            overall: Option<IgnoredAny>,
        }
        let kind: Kind = serde_json::from_slice(bytes).context("it is not a run, a report or an evidence archive")?;
        let report: McdcReport = match kind.overall {
            Some(_) => model::parse(bytes)?,
            None => {
                let run: Run = model::parse(bytes)?;
                witness_core::judge::judge(&run, run.criterion.unwrap_or_default())
            }
        };
        let name = report.module.strip_suffix(".wasm").unwrap_or(&report.module).to_owned();
        let verdicts = vec![Verdict::new(&name, report, None)];
        Ok(Self::of(build!(Contents { record: None, verdicts, matrix: None, files: Default::default() })))
    }

    pub(super) fn of(contents: Contents) -> Self {
        let mut shortfalls: Vec<String> = contents.gate().into_iter().flatten().map(|unmet| unmet.summary).collect();
        let mut failed_tests = Vec::new();
        let mut snapshot = Snapshot {
            requirements: (contents.matrix)
                .map(|matrix| matrix.requirements.into_iter().map(|r| (r.id, r.verification)).collect()),
            ..Snapshot::default()
        };
        for Verdict { name, mut report, gate, .. } in contents.verdicts {
            // No signature was checked, so no stored verdict is believed.
            witness_core::judge::conclude(&mut report);
            shortfalls.extend(gate.iter().flatten().map(|shortfall| format!("`{name}`: {}", shortfall.summary)));
            failed_tests.extend(report.tests.iter().filter(|test| test.result.is_failure()).map(|test| {
                let detail = test.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
                format!("`{}` in `{name}` {}{detail}", test.name, test.result.name())
            }));
            snapshot.reports.insert(name, report);
        }
        Self { snapshot, failed_tests, shortfalls }
    }

    pub(super) fn is_met(&self) -> bool {
        self.failed_tests.is_empty() && self.shortfalls.is_empty()
    }
}
