//! One verdict's raw material, from which all else is derived, and how it is stored.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use witness_core::model::{Criterion, Gate, Manifest, Recorder, Run, Stored, Subject, sha256_hex};

use super::layout::{self, MANIFEST, REPLAY, RUN, SOURCES};
use super::{FileSet, Record, VerdictRecord, json};

#[derive(Clone, Debug, Default)]
pub struct Measured {
    /// See [`layout::check_verdict_name`].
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

/// The files below `folder`, which ends in `/`, by their path from it.
pub(super) fn below<'a>(files: &'a FileSet, folder: &str) -> impl Iterator<Item = (&'a str, &'a Vec<u8>)> {
    files.range(folder.to_owned()..).map_while(move |(path, bytes)| Some((path.strip_prefix(folder)?, bytes)))
}

pub(super) fn file<'a>(files: &'a FileSet, path: &str) -> Result<&'a [u8]> {
    Ok(files.get(path).with_context(|| format!("{path} is missing"))?)
}

pub(super) fn stored<T: Stored>(files: &FileSet, path: &str) -> Result<T> {
    json::parse_stored(file(files, path)?).with_context(|| format!("cannot use {path}"))
}

impl Measured {
    /// Every verdict of the evidence, unverified.
    pub fn all_in(files: &FileSet) -> Result<Vec<Self>> {
        let record: Record = stored(files, layout::RECORD)?;
        record.verdicts.iter().map(|verdict| Self::from_files(verdict, files)).collect()
    }

    pub fn record(&self) -> VerdictRecord {
        VerdictRecord { name: self.name.clone(), criterion: self.criterion, gate: self.gate.clone() }
    }

    /// The files that hold it, by their path from the verdict's folder.
    pub fn to_files(&self) -> Result<FileSet> {
        let mut files = FileSet::new();
        files.insert(MANIFEST.to_owned(), serde_json::to_vec(&self.manifest)?);
        files.insert(RUN.to_owned(), serde_json::to_vec(&self.run)?);
        for (index, (original, instrumented)) in self.originals.iter().zip(&self.instrumented).enumerate() {
            let names = layout::binary_names(index);
            files.extend([(names.0, original.clone()), (names.1, instrumented.clone())]);
        }
        let sources = self.sources.iter().map(|(path, text)| (format!("{SOURCES}{}", layout::escape(path)), text));
        let replay = self.replay.iter().map(|(path, bytes)| (format!("{REPLAY}{path}"), bytes));
        files.extend(sources.chain(replay).map(|(path, bytes)| (path, bytes.clone())));
        Ok(files)
    }

    pub fn from_files(record: &VerdictRecord, files: &FileSet) -> Result<Self> {
        let path = |file: &str| layout::path(&record.name, file);
        let manifest: Manifest = stored(files, &path(MANIFEST))?;
        let (mut originals, mut instrumented) = (Vec::new(), Vec::new());
        for names in (0..manifest.binaries.len()).map(layout::binary_names) {
            originals.push(file(files, &path(&names.0))?.to_vec());
            instrumented.push(file(files, &path(&names.1))?.to_vec());
        }
        let modules = below(files, &path("")).filter(|(file, _)| layout::is_binary(&path(file))).count();
        ensure!(modules == 2 * originals.len(), "it holds a module that its manifest does not name");
        let source = |(stored, text): (&str, &Vec<u8>)| {
            Ok((layout::unescape(stored).with_context(|| format!("{stored} is no source's name"))?, text.clone()))
        };
        Ok(Self {
            name: record.name.clone(),
            criterion: record.criterion,
            gate: record.gate.clone(),
            manifest,
            run: stored(files, &path(RUN))?,
            originals,
            instrumented,
            sources: below(files, &path(SOURCES)).map(source).collect::<Result<_>>()?,
            replay: below(files, &path(REPLAY)).map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect(),
        })
    }

    /// Fails unless the modules, the sources, the manifest and the run are about the same code.
    pub fn check(&self) -> Result<()> {
        ensure!(self.run.inventory.has_obligations(), "it measures nothing");
        let is_shipped = self.run.inventory.premises.source_verdict.is_some();
        ensure!(
            is_shipped || !self.run.setting.own_tests,
            "it says that it is a shipped build, and has no source verdict"
        );
        ensure!(!self.run.tests.is_empty() || self.run.setting.own_tests, "it has no tests");
        self.check_binaries()?;
        self.check_run().with_context(|| format!("{RUN} does not fit {MANIFEST}"))?;
        for listed in &self.manifest.inventory.files {
            let digest = self.sources.get(&listed.path).map(sha256_hex);
            ensure!(digest.is_none() || digest == listed.sha256, "{} is not the source that was measured", listed.path);
        }
        Ok(())
    }

    fn check_binaries(&self) -> Result<()> {
        let Manifest { binaries, subjects, module, .. } = &self.manifest;
        let is_complete = self.originals.len() == binaries.len() && self.instrumented.len() == binaries.len();
        ensure!(is_complete, "it does not have one module for each that its manifest names");
        for (index, binary) in binaries.iter().enumerate() {
            let names = layout::binary_names(index);
            let is = |name: &str, bytes: &[u8], subject: &Subject| {
                ensure!(sha256_hex(bytes) == subject.sha256, "{name} is not the module that was measured");
                Ok(())
            };
            is(&names.0, &self.originals[index], &binary.original)?;
            is(&names.1, &self.instrumented[index], &binary.instrumented)?;
        }
        let named = &self.run.setting.modules;
        let is_each_held = named.iter().map(|own| &own.sha256).eq(binaries.iter().map(|own| &own.original.sha256));
        ensure!(named.is_empty() || is_each_held, "{RUN} names other modules than it holds");
        let held: BTreeSet<_> = binaries.iter().flat_map(|b| [&b.instrumented.sha256, &b.original.sha256]).collect();
        let named: BTreeSet<_> = subjects.iter().map(|subject| &subject.sha256).collect();
        ensure!(binaries.is_empty() || held == named, "its subjects are not the modules that it holds");
        if let [only] = binaries.as_slice() {
            ensure!(module.sha256 == only.instrumented.sha256, "its manifest is about another module");
        }
        Ok(())
    }

    /// All that a run does not observe, it copies from the manifest.
    fn check_run(&self) -> Result<()> {
        let run = &self.run;
        let mut expected = Recorder::new(&self.manifest, run.setting.clone()).finish()?;
        if run.tests.is_empty() {
            expected.inventory.justifications.clone_from(&run.inventory.justifications);
            let unrun = Run { criterion: run.criterion, witness_version: run.witness_version.clone(), ..expected };
            return json::ensure_same(run, &unrun).context("it has no tests, so nothing can have run");
        }
        for (branch, seen) in expected.branches.iter_mut().zip(&run.branches) {
            branch.hits = seen.hits;
            branch.tests.clone_from(&seen.tests);
        }
        expected.inventory.justifications.clone_from(&run.inventory.justifications);
        let expected = Run {
            items_run: run.items_run.clone(),
            items_in_copies: run.items_in_copies.clone(),
            choices: run.choices.clone(),
            ways_taken: run.ways_taken.clone(),
            // Without the premise the inventory lists no mutant, and none would be missed.
            mutants: run.mutants.clone().filter(|_| run.inventory.premises.mutate),
            criterion: run.criterion.and(Some(self.criterion)),
            witness_version: run.witness_version.clone(),
            invoked: run.tests.iter().map(|test| test.invocation.clone()).collect(),
            tests: run.tests.clone(),
            rows: run.rows.clone(),
            lines_run: run.lines_run.clone(),
            first_reached: run.first_reached.clone(),
            functions_run: run.functions_run.clone(),
            ..expected
        };
        json::ensure_same(run, &expected)
    }
}
