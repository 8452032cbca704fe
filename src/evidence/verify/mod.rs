//! Verifying: who signed, then what the signed files say, as deeply as the auditor asks.

mod checks;
mod claims;
mod content;
mod index;
mod lone;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use checks::Findings;
pub use checks::{Check, Status, Verification};
pub use index::indexed_paths;

use super::layout::{ARCHIVE, BUNDLE_SUFFIX, FOLDER, INDEX, RAW_KEY, is_binary, is_original};
use super::measured::file;
use super::{Envelope, FileSet, Identity, Measured, PublicKey, Resource, Statement, archive, sigstore};
use crate::files;
use crate::model::{Subject, sha256_hex};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Envelope(&'a Path),
    /// An archive, an evidence folder, an envelope, or a file that has a bundle.
    Any(&'a Path),
}

/// Whom the auditor trusts.
pub enum Signer {
    Key(PublicKey),
    Certificate { identity: Identity, issuer: String },
}

/// Measures one verdict afresh, and compares. It is given no instrumented module.
pub type Replay = fn(&Measured) -> Vec<Check>;

pub struct Request<'a> {
    pub target: Target<'a>,
    pub signer: Signer,
    pub bundle: Option<&'a Path>,
    pub trusted_root: Option<&'a Path>,
    pub module: Option<&'a Path>,
    pub check_content: bool,
    /// It implies `check_content`.
    pub replay: Option<Replay>,
    pub allow_partial: bool,
}

const NOTHING_SIGNED: &str = "nothing signed";
const OWN_KEY: &str = "this says who signed only if the key came from the signer. \
                       The copy inside the evidence shows only that the evidence is consistent.";

pub fn verify(request: &Request) -> Verification {
    let mut findings = Findings::default();
    // `None` follows a failed check that later ones would build on.
    let finished = request.check(&mut findings).is_some();
    assert!(finished || findings.has_failure(), "verifying stopped without a reason");
    if !findings.has_failure() && !request.checks_content() {
        findings.notes.push("no figure was checked; --check-content recomputes them.".to_owned());
    }
    findings.conclude(request.allow_partial)
}

impl Request<'_> {
    fn checks_content(&self) -> bool {
        self.check_content || self.replay.is_some()
    }

    fn check(&self, findings: &mut Findings) -> Option<()> {
        let (Target::Envelope(path) | Target::Any(path)) = self.target;
        let unusable = || format!("cannot use {}", path.display());
        if matches!(self.target, Target::Any(_)) && path.is_dir() {
            let key = findings.require("signature", self.key_for("a folder"))?;
            let files = findings.require("folder", archive::read_whole_folder(path).with_context(unusable))?;
            if path.join(ARCHIVE).exists() {
                findings
                    .notes
                    .push(format!("this checked the folder {FOLDER}, and not the archive {ARCHIVE} beside it."));
            }
            return self.check_evidence(&files, Some(key), None, findings);
        }
        let bytes = findings.require("file", files::read(path))?;
        let is_archive = matches!(self.target, Target::Any(_)) && archive::is_gzip(&bytes);
        let unpack =
            |findings: &mut Findings| findings.require("archive", archive::unpack(&bytes).with_context(unusable));

        if let Some(bundle) = self.bundle_for(path) {
            let (who, statement) = findings.require("signature", self.check_bundle(&bytes, &bundle))?;
            findings.checks.push(Check::passed("signature", who));
            if is_archive && (self.checks_content() || self.module.is_some()) {
                let files = unpack(findings)?;
                return self.check_evidence(&files, None, statement.as_deref(), findings);
            }
            return self.check_lone(statement.as_deref(), Some(&bytes), findings);
        }
        let key = findings.require("signature", self.key_for("an envelope"))?;
        if is_archive {
            let files = unpack(findings)?;
            return self.check_evidence(&files, Some(key), None, findings);
        }
        let statement = findings.require("signature", Envelope::open(&bytes, key).with_context(unusable))?;
        findings.signed_by(key, "the envelope");
        self.check_lone(Some(&statement), None, findings)
    }

    fn key_for(&self, what: &str) -> Result<&PublicKey> {
        let (Signer::Key(key), None) = (&self.signer, self.bundle) else {
            bail!("{what} is checked with --public-key alone; a Sigstore bundle signs the archive");
        };
        Ok(key)
    }

    /// A key's signature is in the archive or the envelope itself, unless a bundle beside it holds one.
    fn bundle_for(&self, path: &Path) -> Option<PathBuf> {
        let beside = files::with_suffix(path, BUNDLE_SUFFIX);
        let is_signed_by_key =
            || sigstore::read_bundle(&beside).is_ok_and(|bundle| bundle.signing_certificate().is_none());
        match (self.target, self.bundle, &self.signer) {
            (Target::Envelope(_), ..) => None,
            (_, Some(given), _) => Some(given.to_owned()),
            (_, None, Signer::Key(_)) if !is_signed_by_key() => None,
            _ => Some(beside),
        }
    }

    fn check_bundle(&self, bytes: &[u8], bundle: &Path) -> Result<(String, Option<Vec<u8>>)> {
        let root = sigstore::trusted_root(self.trusted_root)?;
        sigstore::verify_bundle(bytes, &sigstore::read_bundle(bundle)?, &self.signer, &root)
    }

    /// Without `trusted`, a bundle has signed the whole archive, and with it the key inside.
    fn check_evidence(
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
        // Replay never looks at an instrumented module, so the signer could put any code under that name.
        let (counts, none): (fn(&str) -> bool, _) = if self.replay.is_some() {
            (is_original, "nothing that replay measures")
        } else {
            (is_binary, NOTHING_SIGNED)
        };
        self.check_module(index.subject.iter().filter(|subject| counts(&subject.name)), none, findings);
        if !self.checks_content() {
            return Some(());
        }
        let verdicts = content::check(files, &key, &index.predicate, attested, findings)?;
        let Some(replay) = self.replay else {
            findings
                .notes
                .push("the vectors are as the signer recorded them; --replay measures them again.".to_owned());
            return Some(());
        };
        for measured in verdicts {
            let checks = replay(&Measured { instrumented: Vec::new(), ..measured });
            assert!(!checks.is_empty(), "replay said nothing of a verdict");
            findings.checks.extend(checks);
        }
        Some(())
    }

    /// What is signed outside an archive: a statement, a file, or a statement about a file.
    fn check_lone(&self, statement: Option<&[u8]>, file: Option<&[u8]>, findings: &mut Findings) -> Option<()> {
        let statement = findings.require("statement", statement.map(Statement::parse).transpose())?;
        let subjects = match (&statement, file) {
            (Some(statement), _) => statement.subject.clone(),
            (None, file) => Vec::from_iter(file.map(|file| (&Subject::of("the signed file", file)).into())),
        };
        self.check_module(subjects.iter(), NOTHING_SIGNED, findings);
        match statement {
            _ if !self.checks_content() => {}
            Some(statement) => lone::check(&statement, findings),
            None => findings.checks.push(Check::not_made("content", "the signed file is not an evidence archive")),
        }
        if self.replay.is_some() {
            findings
                .checks
                .push(Check::not_made("replay", "it needs the archive, which holds the module and the tests"));
        }
        Some(())
    }

    fn check_module<'a>(&self, mut subjects: impl Iterator<Item = &'a Resource>, none: &str, findings: &mut Findings) {
        let Some(module) = self.module else { return };
        let found = files::read(module).map(sha256_hex).and_then(|digest| {
            let subject = subjects.find(|subject| subject.digest.sha256.eq_ignore_ascii_case(&digest));
            let absent = || format!("{none} is about {}, whose SHA-256 is {digest}", module.display());
            Ok(format!("{} is {}", module.display(), subject.with_context(absent)?.name))
        });
        findings.checks.push(Check::of("module", found));
    }
}

impl Findings {
    fn signed_by(&mut self, key: &PublicKey, what: &str) {
        self.checks.push(Check::passed("signature", format!("{what} is signed by the key {}", key.fingerprint())));
        self.notes.push(OWN_KEY.to_owned());
    }
}
