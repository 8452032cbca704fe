//! `--check-content` of a whole archive or folder: all that follows from the runs is derived again.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use witness_core::judge::judge;
use witness_core::model::{McdcReport, Subject, sha256_hex};
use witness_core::text::counted;
use witness_core::trace::{Matrix, RecordedVerification};

use super::{Render, claims, readable};
use crate::contents::{read_matrix, reported_at};
use crate::layout::{self, *};
use crate::measured::{file, stored};
use crate::*;

/// Gives each verdict's raw material, if every check passes.
pub fn check(
    files: &FileSet,
    key: &PublicKey,
    totals: &Value,
    attested: Option<&[u8]>,
    render: Option<Render>,
    findings: &mut Findings,
) -> Option<Vec<Measured>> {
    let record = findings.require("record", read_record(files, key))?;
    let evidence = Evidence { files, key, record: &record };
    let named = |name: &str| format!("verdict `{name}`");

    let read = |verdict: &VerdictRecord| evidence.read_run(verdict).with_context(|| named(&verdict.name));
    let established =
        format!("modules, sources, manifest and run agree in {}", counted(record.verdicts.len(), "verdict"));
    let runs = findings.check_each("runs", established, record.verdicts.iter().map(read))?;

    let recompute = |measured: &Measured| evidence.recompute(measured).with_context(|| named(&measured.name));
    let verdicts: Vec<_> = runs.iter().map(recompute).collect();
    let established = claims::established(verdicts.iter().flatten().map(|verdict| verdict.report.overall).sum());
    let mut verdicts = findings.check_each("verdicts", established, verdicts)?;
    compare_builds(&mut verdicts);

    let mut contents = Contents { record: Some(record.clone()), verdicts, matrix: None, files: files.clone() };
    let matrix = [check_matrix(&contents, &record)];
    contents.matrix = findings.check_each("matrix", "it follows from its requirements and the reports", matrix)?.pop();

    let derived = Totals::of(&contents);
    let attested = attested.map(|statement| check_attested(statement, &derived).context("the bundle's statement"));
    let totals = [check_totals(totals, &derived).context(INDEX)].into_iter().chain(attested);
    findings.check_each("totals", "the signed totals and gates follow from the verdicts", totals)?;

    readable::check(&contents, &record, render, findings)?;
    findings.show(&contents);
    Some(runs)
}

fn read_record(files: &FileSet, key: &PublicKey) -> Result<Record> {
    let record: Record = stored(files, RECORD)?;
    let names: BTreeSet<&str> = record.verdicts.iter().map(|verdict| verdict.name.as_str()).collect();
    for path in files.keys().filter(|path| reported_at(path).is_some() || is_binary(path)) {
        ensure!(path.split('/').next().is_some_and(|name| names.contains(name)), "{RECORD} has no verdict for {path}");
    }
    for path in [RAW_KEY, PEM_KEY] {
        ensure!(PublicKey::parse(file(files, path)?).context(path)? == *key, "{path} is not the key that signed");
    }
    Ok(record)
}

struct Evidence<'a> {
    files: &'a FileSet,
    key: &'a PublicKey,
    record: &'a Record,
}

impl Evidence<'_> {
    fn read_run(&self, verdict: &VerdictRecord) -> Result<Measured> {
        let measured = Measured::from_files(verdict, self.files)?;
        measured.check()?;
        Ok(measured)
    }

    fn file(&self, measured: &Measured, name: &str) -> Result<&[u8]> {
        file(self.files, &layout::path(&measured.name, name))
    }

    fn recompute(&self, measured: &Measured) -> Result<Verdict> {
        let signed = Envelope::open(self.file(measured, ENVELOPE)?, self.key).context(ENVELOPE)?;
        let statement = Statement::parse(&signed).context(ENVELOPE)?;
        let report = self.check_statement(measured, &statement).context(ENVELOPE)?;
        ensure!(self.file(measured, PREDICATE)? == signed, "{PREDICATE} is not what {ENVELOPE} signs");
        let shown: Value = json::parse(self.file(measured, REPORT)?).context(REPORT)?;
        json::ensure_same(&shown, &statement.predicate["report"])
            .with_context(|| format!("{REPORT} is not the signed report"))?;
        self.check_test_result(measured).context(TEST_RESULT)?;
        Ok(Verdict::new(&measured.name, report, measured.gate.as_ref()))
    }

    fn check_statement(
        &self,
        Measured { run, criterion, .. }: &Measured,
        statement: &Statement<Value>,
    ) -> Result<McdcReport> {
        let claimed = claims::report_in(statement)?;
        let version = &self.record.witness_version;
        ensure!(claimed.witness_version == *version, "the report and {RECORD} name different versions of witness");
        claims::check_report(&claimed, judge(run, *criterion))?;

        let McdcPredicate { measurement, original_module: original, .. } = claims::predicate_in(statement)?;
        let mut expected = Measurement::of(run, &self.record.measured_at);
        if version != witness_core::VERSION {
            expected.toolchain.wasmtime_version.clone_from(&measurement.toolchain.wasmtime_version);
        }
        json::ensure_same(&measurement, &expected).context("`measurement`")?;
        json::ensure_same(&original, &original_module(run).map(Resource::from)).context("`original_module`")?;
        json::ensure_same(&statement.subject, &run.subjects.iter().map(Resource::from).collect())
            .context("`subject`")?;
        Ok(claimed)
    }

    fn check_test_result(&self, measured: &Measured) -> Result<()> {
        let claimed = Statement::parse(&Envelope::open(self.file(measured, TEST_RESULT)?, self.key)?)?;
        json::ensure_same(
            &claimed,
            &Statement::test_result(&measured.run, &Subject::of(RUN, self.file(measured, RUN)?)),
        )
    }
}

fn check_matrix(contents: &Contents, record: &Record) -> Result<Matrix> {
    let claimed = read_matrix(&contents.files)?;
    let derived = record.limit_to_part(claimed.recompute(&contents.reports()).context(MATRIX)?);
    json::ensure_same(&claimed, &derived).context(MATRIX)?;
    for RecordedVerification { record, sha256, .. } in &claimed.records {
        let path = verification_path(record);
        ensure!(sha256_hex(file(&contents.files, &path)?) == *sha256, "{path} is not the record that the matrix names");
    }
    Ok(claimed)
}

fn check_totals(claimed: &Value, derived: &Totals) -> Result<()> {
    json::ensure_same(&Totals::deserialize(claimed).context("its totals are incomplete")?, derived)
}

fn check_attested(statement: &[u8], derived: &Totals) -> Result<()> {
    let statement = Statement::<Value>::parse(statement)?;
    // Another tool's statement, such as build provenance, signs the archive and claims no figure.
    if statement.predicate_type != TOTALS_TYPE {
        return Ok(());
    }
    // The bundle has shown that the archive is a subject. A tool may take each other one for a measured module.
    let is_measured = |subject: &&Resource| derived.modules.iter().any(|own| own.module.digest == subject.digest);
    let others = statement.subject.iter().filter(|subject| !is_measured(subject)).count();
    ensure!(others <= 1, "it has a subject that is neither the archive nor a module in it");
    check_totals(&statement.predicate, derived)
}
