//! From what was measured to every file of the evidence.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use witness_core::judge::judge;
use witness_core::model::{FORMAT_VERSION, Gate, Stored, Subject};
use witness_core::trace::{Matrix, Requirements};
use witness_verify::layout::{
    self, ENVELOPE, INDEX, MATRIX, PEM_KEY, PREDICATE, RAW_KEY, RECORD, REPORT, RUN, TEST_RESULT,
};
use witness_verify::*;

use super::{SecretKey, readable};

pub struct Suite<'a> {
    pub verdicts: &'a [Measured],
    pub requirements: &'a Requirements,
    /// The files of the requirements' records, by their path in the evidence.
    pub records: FileSet,
    pub release_label: &'a str,
    /// Only its demand on requirements counts here; each verdict has its own gate.
    pub gate: Option<Gate>,
    /// See [`now`].
    pub measured_at: String,
    /// Whether [`sign_keyless`] follows, so that `VERIFY.md` tells how to check that.
    pub keyless: bool,
    /// See [`Record::lacks`].
    pub lacks: Vec<String>,
    pub throwaway_key: bool,
    pub provenance: Provenance,
    /// By the verdict's name.
    pub rules: BTreeMap<String, Rules>,
}

/// Judges, renders and signs. Write the result's `files` under [`layout::FOLDER`], and [`pack`] them.
pub fn assemble(suite: Suite, key: &SecretKey) -> Result<Contents> {
    let record = Record {
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        measured_at: suite.measured_at,
        keyless: suite.keyless,
        gate: suite.gate,
        lacks: suite.lacks,
        throwaway_key: suite.throwaway_key,
        provenance: Some(suite.provenance),
        rules: suite.rules,
        verdicts: suite.verdicts.iter().map(Measured::record).collect(),
    };
    record.validate()?;
    let assemble_one = |measured: &Measured| {
        assemble_verdict(measured, &record.measured_at, key).with_context(|| format!("verdict `{}`", measured.name))
    };
    let (mut verdicts, mut files) = (Vec::new(), suite.records);
    for assembled in suite.verdicts.par_iter().map(assemble_one).collect::<Vec<_>>() {
        let (verdict, own) = assembled?;
        files.extend(own.into_iter().map(|(file, bytes)| (layout::path(&verdict.name, &file), bytes)));
        verdicts.push(verdict);
    }
    compare_builds(&mut verdicts);
    let matrix = Matrix::of(
        suite.release_label,
        suite.requirements,
        &verdicts.iter().map(|verdict| (verdict.name.as_str(), &verdict.report)).collect::<Vec<_>>(),
    )?;
    let matrix = record.limit_to_part(matrix);
    files.insert(MATRIX.to_owned(), json::pretty(&matrix)?);
    seal(Contents { record: Some(record), verdicts, matrix: Some(matrix), files }, key)
}

/// Adds the record, the public key and the readable files, and signs the index of all files.
pub(super) fn seal(mut contents: Contents, key: &SecretKey) -> Result<Contents> {
    contents.files.insert(RECORD.to_owned(), json::pretty(&contents.record)?);
    contents.files.insert(RAW_KEY.to_owned(), key.public().raw()?);
    contents.files.insert(PEM_KEY.to_owned(), key.public().pem()?);
    let readable = readable::render(&contents)?;
    contents.files.extend(readable);
    contents.files.keys().try_for_each(|path| layout::check_path(path))?;
    let subjects: Vec<_> = contents.files.par_iter().map(|(path, bytes)| Subject::of(path, bytes)).collect();
    let index = serde_json::to_vec(&Statement::new(&subjects, INDEX_TYPE, Totals::of(&contents)))?;
    contents.files.insert(INDEX.to_owned(), key.seal(&index, None)?);
    Ok(contents)
}

fn assemble_verdict(measured: &Measured, measured_at: &str, key: &SecretKey) -> Result<(Verdict, FileSet)> {
    // Checking hashes every module, which takes as long as copying and writing out all the rest.
    let (checked, files) = rayon::join(|| measured.check(), || measured.to_files());
    let (run, mut files) = (&measured.run, checked.and(files)?);
    let results = serde_json::to_vec(&Statement::test_result(run, &Subject::of(RUN, &files[RUN])))?;
    let statement = Statement::mcdc(run, judge(run, measured.criterion), Measurement::of(run, measured_at))?;
    let (predicate, report) = (serde_json::to_vec(&statement)?, statement.predicate.report);
    files.insert(TEST_RESULT.to_owned(), key.seal(&results, None)?);
    files.insert(ENVELOPE.to_owned(), key.seal(&predicate, None)?);
    files.insert(PREDICATE.to_owned(), predicate);
    files.insert(REPORT.to_owned(), json::pretty(&report)?);
    Ok((Verdict::new(&measured.name, report, measured.gate.as_ref()), files))
}

/// The totals, about the archive and then the modules in it, so that a tool can admit a module without the archive.
pub(super) fn statement_about(archive: Subject, contents: &Contents) -> Result<Vec<u8>> {
    // cosign and `gh` refuse a statement with more.
    const MAX_SUBJECTS: usize = 1024;
    let mut statement = Statement::new(&[archive], TOTALS_TYPE, Totals::of(contents));
    statement.subject.extend(statement.predicate.modules.iter().map(|own| own.module.clone()).take(MAX_SUBJECTS - 1));
    Ok(serde_json::to_vec(&statement)?)
}
