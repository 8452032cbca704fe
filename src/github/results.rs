//! Results to export or compare, read from a run, a report, an evidence folder or an archive.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use witness_core::judge::{conclude, judge};
use witness_core::model::{self, Criterion, Gate, McdcReport, Metric, Run};
use witness_verify::{Contents, Verdict};

use crate::evidence;
use crate::render::delta::{Delta, Rulebook, Snapshot, VerdictChange};
use crate::render::export::Export;
use witness_io::files;

/// A file or folder, with every verdict derived from its rows: no signature was checked, so none is believed.
pub struct Input {
    pub contents: Contents,
    /// Set if the file is a run.
    pub run: Option<Run>,
}

fn gate_of<'a>(contents: &'a Contents, verdict: &str) -> Option<&'a Gate> {
    contents.record.as_ref()?.verdicts.iter().find(|record| record.name == verdict)?.gate.as_ref()
}

impl Input {
    /// Without a `criterion`, each verdict keeps its own.
    pub fn open(path: &Path, criterion: Option<Criterion>) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::rejudged(evidence::open(path)?, criterion));
        }
        let bytes = files::read(path)?;
        let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
        let input = if is_gzip { Self::from_archive(&bytes, criterion) } else { Self::from_json(&bytes, criterion) };
        input.with_context(|| format!("cannot use {}", path.display()))
    }

    pub(super) fn from_archive(archive: &[u8], criterion: Option<Criterion>) -> Result<Self> {
        Ok(Self::rejudged(Contents::read(witness_verify::archive::unpack(archive)?)?, criterion))
    }

    fn from_json(bytes: &[u8], criterion: Option<Criterion>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Kind {
            overall: Option<IgnoredAny>,
        }
        let alone = |report: McdcReport| {
            let name = report.module.strip_suffix(".wasm").unwrap_or(&report.module).to_owned();
            Contents { verdicts: vec![Verdict::new(&name, report, None)], ..Default::default() }
        };
        let kind: Kind = serde_json::from_slice(bytes).context("it is not a run, a report or an evidence archive")?;
        if kind.overall.is_some() {
            return Ok(Self::rejudged(alone(model::parse(bytes)?), criterion));
        }
        let run: Run = model::parse(bytes)?;
        Ok(Self { contents: alone(judge(&run, criterion.or(run.criterion).unwrap_or_default())), run: Some(run) })
    }

    fn rejudged(mut contents: Contents, criterion: Option<Criterion>) -> Self {
        for Verdict { name, mut report, .. } in std::mem::take(&mut contents.verdicts) {
            report.criterion = criterion.unwrap_or(report.criterion);
            conclude(&mut report);
            contents.verdicts.push(Verdict::new(&name, report, gate_of(&contents, &name)));
        }
        if contents.record.is_some() {
            witness_verify::compare_builds(&mut contents.verdicts);
        }
        Self { contents, run: None }
    }
}

pub struct Results {
    pub snapshot: Snapshot,
    /// A sentence each. Users' words stand in backticks.
    pub(super) failed_tests: Vec<String>,
    pub(super) shortfalls: Vec<String>,
    /// By verdict, the least MC/DC percentage of a patch.
    patch_gates: BTreeMap<String, f64>,
}

/// What the gates on the patch make of a delta.
#[derive(Default)]
pub struct PatchCheck {
    pub shortfalls: Vec<String>,
    /// Why a gate could not be checked.
    pub unchecked: Option<String>,
}

impl Results {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::of(Input::open(path, None)?.contents))
    }

    pub fn of(contents: Contents) -> Self {
        let patch_gate = |verdict: &Verdict| Some((verdict.name.clone(), gate_of(&contents, &verdict.name)?.patch?));
        let mut results = Self {
            snapshot: Snapshot { rules: Rulebook::of(&contents), ..Snapshot::default() },
            failed_tests: Vec::new(),
            shortfalls: contents.gate().into_iter().flatten().map(|unmet| unmet.summary).collect(),
            patch_gates: contents.verdicts.iter().filter_map(patch_gate).collect(),
        };
        results.shortfalls.extend(contents.part_note());
        results.snapshot.requirements =
            contents.matrix.map(|matrix| matrix.requirements.into_iter().map(|r| (r.id, r.verification)).collect());
        for Verdict { name, report, gate, .. } in contents.verdicts {
            results.shortfalls.extend(gate.iter().flatten().map(|unmet| format!("`{name}`: {}", unmet.summary)));
            results.failed_tests.extend(report.tests.iter().filter(|test| test.result.is_failure()).map(|test| {
                let detail = test.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
                format!("`{}` in `{name}` {}{detail}", test.name, test.result.name())
            }));
            results.snapshot.reports.insert(name, report);
        }
        results
    }

    /// `folder` leads from the repository's root to where the reports' paths start.
    pub fn export<'a>(&'a self, folder: &'a str) -> Export<'a> {
        Export { snapshot: &self.snapshot, folder }
    }

    /// Holds each verdict's patch to `least`, or else to its own gate. What falls short joins the other shortfalls.
    pub fn check_patch(&mut self, delta: &Delta, least: Option<f64>) -> PatchCheck {
        let mut check = PatchCheck::default();
        for VerdictChange { name, patch, .. } in delta.verdicts.iter().filter(|verdict| verdict.head.is_some()) {
            let Some(wanted) = least.or(self.patch_gates.get(name).copied()) else { continue };
            let Some(patch) = patch else {
                let why = "there is neither a baseline of the same analysis nor a list of the changed lines";
                check.unchecked = Some(format!("The gate on the patch was not checked: {why}."));
                continue;
            };
            let credited = Metric { covered: patch.covered + patch.justified, ..*patch };
            if patch.total > 0 && credited.covered as f64 * 100.0 / (patch.total as f64) < wanted {
                let counting = if patch.justified > 0 { " with what is justified" } else { "" };
                let figure = credited.percent_text();
                check
                    .shortfalls
                    .push(format!("`{name}`: MC/DC of the patch is {figure}{counting}, and the gate wants {wanted}%"));
            }
        }
        self.shortfalls.extend_from_slice(&check.shortfalls);
        check
    }

    pub(super) fn is_met(&self) -> bool {
        self.failed_tests.is_empty() && self.shortfalls.is_empty()
    }
}
