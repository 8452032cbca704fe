//! Finds what is to be verified on the disk, and who signed it. `witness-verify` checks the rest.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use witness_core::model::{Subject, sha256_hex};
use witness_verify::layout::{ARCHIVE, BUNDLE_SUFFIX, FOLDER};
use witness_verify::{Check, Depth, Envelope, FileSet, Findings, PublicKey, Replay, Verification, archive};

use super::given_module::GivenModule;
use super::key_bundle::KeyBundle;
use super::sigstore::{self, Signature, Signer};
use super::{folder, readable};
use witness_io::files;

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Envelope(&'a Path),
    /// An archive, an evidence folder, an envelope, or a file that has a bundle.
    Any(&'a Path),
}

pub struct Request<'a> {
    pub target: Target<'a>,
    pub signer: Signer,
    pub bundle: Option<&'a Path>,
    pub trusted_root: Option<&'a Path>,
    pub module: Option<&'a Path>,
    /// See [`Depth::commit`].
    pub commit: Option<&'a str>,
    pub check_content: bool,
    /// It implies `check_content`.
    pub replay: Option<Replay<'a>>,
    pub allow_partial: bool,
}

pub fn verify(request: &Request) -> Verification {
    request.depth(None).conclude(|findings| {
        let module = findings.require("module", request.module.map(GivenModule::read).transpose())?;
        request.check(module.as_ref(), findings)
    })
}

impl Request<'_> {
    fn depth(&self, module: Option<Subject>) -> Depth<'_> {
        let Request { commit, check_content, replay, allow_partial, .. } = *self;
        Depth { module, commit, check_content, render: Some(readable::render), replay, allow_partial }
    }

    fn check(&self, module: Option<&GivenModule>, findings: &mut Findings) -> Option<()> {
        let depth = self.depth(module.map(|module| module.subject.clone()));
        let depth_for = |files: &FileSet| self.depth(module.map(|module| module.among(files)));
        let (Target::Envelope(path) | Target::Any(path)) = self.target;
        let unusable = || format!("cannot use {}", path.display());
        if matches!(self.target, Target::Any(_)) && path.is_dir() {
            let key = findings.require("signature", self.key_for("a folder"))?;
            let files = findings.require("folder", folder::read_whole_folder(path).with_context(unusable))?;
            if path.join(ARCHIVE).exists() {
                findings
                    .notes
                    .push(format!("this checked the folder {FOLDER}, and not the archive {ARCHIVE} beside it."));
            }
            return depth_for(&files).check_evidence(&files, Some(key), None, findings);
        }
        let bytes = findings.require("file", files::read(path))?;
        findings.sha256 = Some(sha256_hex(&bytes));
        let is_archive = matches!(self.target, Target::Any(_)) && archive::is_gzip(&bytes);
        let unpack =
            |findings: &mut Findings| findings.require("archive", archive::unpack(&bytes).with_context(unusable));

        if let Some(bundle) = self.bundle_for(path) {
            let Signature { who, statement, certified } =
                findings.require("signature", self.check_bundle(&bytes, &bundle))?;
            findings.checks.push(Check::passed("signature", who));
            findings.certified = certified;
            if is_archive && (depth.checks_content() || self.module.is_some() || self.commit.is_some()) {
                let files = unpack(findings)?;
                return depth_for(&files).check_evidence(&files, None, statement.as_deref(), findings);
            }
            // Any file can have a bundle, so one that is no evidence has no result to note.
            if is_archive && let Ok(files) = archive::unpack(&bytes) {
                findings.note_result_in(&files);
            }
            return depth.check_statement(statement.as_deref(), Some(&bytes), findings);
        }
        let key = findings.require("signature", self.key_for("an envelope"))?;
        if is_archive {
            let files = unpack(findings)?;
            return depth_for(&files).check_evidence(&files, Some(key), None, findings);
        }
        depth.check_envelope(Envelope::open(&bytes, key).with_context(unusable), key, findings)
    }

    fn key_for(&self, what: &str) -> Result<&PublicKey> {
        let (Signer::Key(key), None) = (&self.signer, self.bundle) else {
            bail!("{what} is checked with --public-key alone; a Sigstore bundle signs the archive");
        };
        Ok(key)
    }

    /// A key's signature is in the archive or the envelope itself, unless a bundle beside it holds one that is logged.
    fn bundle_for(&self, path: &Path) -> Option<PathBuf> {
        let beside = files::with_suffix(path, BUNDLE_SUFFIX);
        let is_signed_by_key = || {
            KeyBundle::read(&beside).is_none()
                && sigstore::read_bundle(&beside).is_ok_and(|bundle| bundle.signing_certificate().is_none())
        };
        match (self.target, self.bundle, &self.signer) {
            (Target::Envelope(_), ..) => None,
            (_, Some(given), _) => Some(given.to_owned()),
            (_, None, Signer::Key(_)) if !is_signed_by_key() => None,
            _ => Some(beside),
        }
    }

    fn check_bundle(&self, bytes: &[u8], bundle: &Path) -> Result<Signature> {
        if let Some(unlogged) = KeyBundle::read(bundle) {
            let Signer::Key(key) = &self.signer else { bail!("a key signed {}; pass --public-key", bundle.display()) };
            let who = format!("signed by the key {}", key.fingerprint());
            return Ok(Signature { who, statement: unlogged.verify(bytes, key)?, certified: None });
        }
        let root = sigstore::trusted_root(self.trusted_root)?;
        sigstore::verify_bundle(bytes, &sigstore::read_bundle(bundle)?, &self.signer, &root)
    }
}
