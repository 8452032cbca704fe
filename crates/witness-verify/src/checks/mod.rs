//! The checks of what is signed, as deeply as the auditor asks.

mod claims;
mod content;
mod index;
mod module;
mod readable;
mod statement;

use anyhow::{Context, Result};
pub use index::indexed_digests;
use serde::Deserialize;
use serde_json::Value;
use witness_core::model::{Subject, sha256_hex};

use crate::findings::FAILURE;
use crate::layout::{INDEX, RAW_KEY, is_binary, is_original};
use crate::measured::file;
use crate::{
    Check, Contents, Envelope, FileSet, Findings, Measured, Provenance, PublicKey, Statement, Status, Totals,
    Verification, archive, heading,
};

/// Renders the files that people read.
pub type Render = fn(&Contents) -> Result<FileSet>;

/// Measures one verdict afresh, and compares.
pub type Replay<'a> = &'a dyn Fn(&Measured) -> Replayed;

#[derive(Default)]
pub struct Replayed {
    pub checks: Vec<Check>,
    /// What a newer analysis finds differently.
    pub notes: Vec<String>,
    /// The signed proofs that it does not find.
    pub withdrawn: Vec<String>,
}

/// What is checked besides the signature and the index.
#[derive(Default)]
pub struct Depth<'a> {
    /// A module that the evidence must be about.
    pub module: Option<Subject>,
    /// The commit that the evidence must be made from, with no change: its id, or the start of that.
    pub commit: Option<&'a str>,
    pub check_content: bool,
    /// Without it, the readable files are not compared, and the findings say so.
    pub render: Option<Render>,
    /// It implies `check_content`.
    pub replay: Option<Replay<'a>>,
    pub allow_partial: bool,
}

const NOTHING_SIGNED: &str = "nothing signed";
const OWN_KEY: &str = "this says who signed only if the key came from the signer. \
                       The copy inside the evidence shows only that the evidence is consistent.";

/// Verifies an archive or an envelope that `key` must have signed.
pub fn verify(bytes: &[u8], key: &PublicKey, depth: &Depth) -> Verification {
    depth.conclude(|findings| {
        findings.sha256 = Some(sha256_hex(bytes));
        if !archive::is_gzip(bytes) {
            return depth.check_envelope(Envelope::open(bytes, key), key, findings);
        }
        let files = findings.require("archive", archive::unpack(bytes))?;
        depth.check_evidence(&files, Some(key), None, findings)
    })
}

impl Depth<'_> {
    /// Recomputes every verdict and total.
    pub fn content() -> Self {
        Self { check_content: true, ..Self::default() }
    }

    pub fn checks_content(&self) -> bool {
        self.check_content || self.replay.is_some()
    }

    /// Runs `check`, which gives `None` after a failure that later checks would build on.
    pub fn conclude(&self, check: impl FnOnce(&mut Findings) -> Option<()>) -> Verification {
        let mut findings = Findings::default();
        let finished = check(&mut findings).is_some();
        assert!(finished || findings.has_failure(), "verifying stopped without a reason");
        if finished {
            self.check_commit(&mut findings);
        }
        if !findings.has_failure() && !self.checks_content() {
            findings.notes.push("no figure was checked; --check-content recomputes them.".to_owned());
        }
        if let Some(release) = findings.release.as_ref().filter(|_| !findings.has_failure()) {
            // A replay that was made has named the proofs that are false.
            let is_replayed =
                self.replay.is_some() && findings.checks.iter().all(|check| check.status == Status::Passed);
            findings.caveats.splice(0..0, release.caveat().filter(|_| !is_replayed));
            findings.notes.extend(release.note());
        }
        findings.conclude(self.allow_partial)
    }

    /// `opened` is what [`Envelope::open`] gave for `key`.
    pub fn check_envelope(&self, opened: Result<Vec<u8>>, key: &PublicKey, findings: &mut Findings) -> Option<()> {
        let statement = findings.require("signature", opened)?;
        findings.signed_by(key, "the envelope");
        self.check_statement(Some(&statement), None, findings)
    }

    /// Without `trusted`, a bundle has signed the whole archive, and with it the key inside.
    pub fn check_evidence(
        &self,
        files: &FileSet,
        trusted: Option<&PublicKey>,
        attested: Option<&[u8]>,
        findings: &mut Findings,
    ) -> Option<()> {
        let key = match trusted {
            Some(key) => key.clone(),
            None => findings.require("index", file(files, RAW_KEY).and_then(PublicKey::parse))?,
        };
        let index =
            findings.require(if trusted.is_some() { "signature" } else { "index" }, index::open(files, &key))?;
        trusted.inspect(|key| findings.signed_by(key, INDEX));
        index::check_files(&index.subject, files, findings)?;
        findings.note_result(&index);
        // Replay measures the original, so the signer could put any code under the instrumented one's name.
        let (counts, none): (fn(&str) -> bool, _) = if self.replay.is_some() {
            (is_original, "nothing that replay measures")
        } else {
            (is_binary, NOTHING_SIGNED)
        };
        if let Some(given) = &self.module {
            let paths = module::find(given, index.subject.iter().filter(|subject| counts(&subject.name)), none);
            let described = paths.and_then(|paths| {
                let standing = module::standing(&paths, files)?;
                // Only its sources tie a module to a commit, or to tests that did not run on it.
                if standing.has_unverified_source && (standing.is_only_traced || self.commit.is_some()) {
                    findings.caveats.push("nothing shows that the module was built from these sources".to_owned());
                }
                Ok(format!("{} is {}; {}", given.name, paths[0], standing.tests))
            });
            findings.checks.push(Check::of("module", described));
        }
        if !self.checks_content() {
            return Some(());
        }
        let verdicts = content::check(files, &key, &index.predicate, attested, self.render, findings)?;
        let Some(replay) = self.replay else {
            findings
                .notes
                .push("the vectors are as the signer recorded them; --replay measures them again.".to_owned());
            return Some(());
        };
        for measured in verdicts {
            let Replayed { checks, notes, withdrawn } = replay(&measured);
            assert!(!checks.is_empty(), "replay said nothing of a verdict");
            findings.checks.extend(checks);
            findings.notes.extend(notes);
            findings.withdrawn.extend(withdrawn);
        }
        Some(())
    }

    /// What is signed outside an archive: a statement, a file, or a statement about a file.
    pub fn check_statement(
        &self,
        statement: Option<&[u8]>,
        file: Option<&[u8]>,
        findings: &mut Findings,
    ) -> Option<()> {
        let statement = findings.require("statement", statement.map(Statement::parse).transpose())?;
        if let Some(statement) = &statement {
            findings.note_result(statement);
        }
        let subjects = match (&statement, file) {
            (Some(statement), _) => statement.subject.clone(),
            (None, file) => Vec::from_iter(file.map(|file| (&Subject::of("the signed file", file)).into())),
        };
        if let Some(given) = &self.module {
            let tests = statement.as_ref().and_then(statement::tests_on_subject).map(|tests| format!("; {tests}"));
            let describe = |names: Vec<&str>| format!("{} is {}{}", given.name, names[0], tests.unwrap_or_default());
            findings
                .checks
                .push(Check::of("module", module::find(given, subjects.iter(), NOTHING_SIGNED).map(describe)));
        }
        match statement {
            _ if !self.checks_content() => {}
            Some(statement) => statement::check(&statement, findings),
            None => findings.checks.push(Check::not_made("content", "the signed file is not an evidence archive")),
        }
        if self.replay.is_some() {
            findings
                .checks
                .push(Check::not_made("replay", "it needs the archive, which holds the module and the tests"));
        }
        Some(())
    }

    fn check_commit(&self, findings: &mut Findings) {
        let (provenance, certified) = (findings.provenance.as_ref(), findings.certified.as_ref());
        if let Some(wanted) = self.commit {
            let provenance = provenance.context("what is signed names no commit; only an archive and its index do");
            findings.checks.push(Check::of("commit", provenance.and_then(|own| own.check_commit(wanted, certified))));
        } else if let Some(named) = provenance.and_then(Provenance::commit)
            && let Some(signed_at) = certified.and_then(|certified| certified.commit.as_ref())
            && named != signed_at
        {
            findings.caveats.push(format!("the certificate names another commit, {signed_at}"));
        }
    }
}

impl Findings {
    /// Notes what the index of `files` says of itself, if they have one.
    pub fn note_result_in(&mut self, files: &FileSet) {
        if let Ok(index) = index::open_unverified(files) {
            self.note_result(&index);
        }
    }

    /// A failure that the signer admits counts at every depth. That there is none takes `--check-content` to confirm.
    fn note_result(&mut self, statement: &Statement<Value>) {
        let predicate = &statement.predicate;
        let mut tests = predicate["measurement"]["test_cases"].as_array().into_iter().flatten();
        let has_failed_test = tests.any(|test| test["result"] == "failed" || test["result"] == "timed-out");
        let is_totals = [crate::INDEX_TYPE, crate::TOTALS_TYPE].contains(&statement.predicate_type.as_str());
        let is_test_result = statement.predicate_type == crate::TEST_RESULT_TYPE;
        if is_totals {
            self.note_provenance(predicate);
        }
        if is_totals && predicate["lacks"].as_array().is_some_and(|lacks| !lacks.is_empty()) {
            self.unmet = Some("it is only a part of its suite");
        } else if is_totals && predicate["only_patch_mutants"] == true {
            self.unmet = Some("it ran only the mutants of a patch");
        } else if is_totals && predicate["met"] == false {
            self.unmet = Some(FAILURE);
        } else if has_failed_test || is_test_result && predicate["result"] == "FAILED" {
            self.unmet = Some("it records a failed test");
        }
    }

    /// The index comes first, and a statement about its archive does not replace what it says.
    fn note_provenance(&mut self, totals: &Value) {
        if self.provenance.is_some() {
            return;
        }
        let provenance = match Totals::deserialize(totals) {
            Ok(Totals { provenance: Some(provenance), gates, verdicts, .. }) => {
                let names = verdicts.iter().map(|verdict| verdict.name.as_str());
                self.heading = [provenance.facts(), heading::gate_lines(names, &gates)].concat();
                self.gates = gates;
                provenance
            }
            _ => {
                self.heading = Provenance::unrecorded().facts();
                Provenance::unrecorded()
            }
        };
        self.provenance = Some(provenance);
    }

    fn signed_by(&mut self, key: &PublicKey, what: &str) {
        self.checks.push(Check::passed("signature", format!("{what} is signed by the key {}", key.fingerprint())));
        self.notes.push(OWN_KEY.to_owned());
    }
}
