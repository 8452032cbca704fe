//! Keys, envelopes, and the making of evidence.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Contents, Instance, KeyFormat, Measured, Totals};
use crate::internal::evidence as current;
use crate::v1::convert::Up;
use crate::v1::model::Gate;
use crate::v1::report::trace::Requirements;

/// An Ed25519 key.
pub struct SecretKey(current::SecretKey);

/// Of any algorithm, since a Sigstore bundle may be signed with one. Envelopes need Ed25519.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey(pub(super) witness_verify::PublicKey);

/// A DSSE envelope around an in-toto statement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Envelope(witness_verify::Envelope);

pub struct Suite<'a> {
    pub verdicts: &'a [Measured],
    pub requirements: &'a Requirements,
    pub release_label: &'a str,
    /// Only its demand on requirements counts here; each verdict has its own gate.
    pub gate: Option<Gate>,
    /// See [`super::now`].
    pub measured_at: String,
    /// Whether [`sign_keyless`] follows, so that `VERIFY.md` tells how to check that.
    pub keyless: bool,
}

impl SecretKey {
    pub fn generate() -> Result<Self> {
        current::SecretKey::generate().map(Self)
    }

    pub fn read(path: &Path) -> Result<Self> {
        current::SecretKey::read(path).map(Self)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        current::SecretKey::parse(bytes).map(Self)
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public())
    }

    /// Writes both files or neither, and replaces none.
    pub fn save(&self, secret: &Path, public: &Path, format: KeyFormat) -> Result<()> {
        self.0.save(secret, public, format)
    }
}

impl PublicKey {
    pub fn read(path: &Path) -> Result<Self> {
        current::read_public_key(path).map(Self)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        witness_verify::PublicKey::parse(bytes).map(Self)
    }

    pub fn encode(&self, format: KeyFormat) -> Result<Vec<u8>> {
        match format {
            KeyFormat::Raw => self.0.raw(),
            KeyFormat::Pem => self.0.pem(),
        }
    }

    /// For people to compare.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }
}

impl Envelope {
    /// The file of an envelope around `statement`.
    pub fn seal(statement: &[u8], key: &SecretKey, keyid: Option<String>) -> Result<Vec<u8>> {
        key.0.seal(statement, keyid)
    }

    /// The very bytes that `key` signed.
    pub fn open(file: &[u8], key: &PublicKey) -> Result<Vec<u8>> {
        witness_verify::Envelope::open(file, &key.0)
    }
}

/// Judges, renders and signs.
pub fn assemble(suite: Suite, key: &SecretKey) -> Result<Contents> {
    let Suite { verdicts, requirements, release_label, gate, measured_at, keyless } = suite;
    let (verdicts, requirements, gate) = (&verdicts.up(), &requirements.0, gate.up());
    let suite = current::Suite { verdicts, requirements, release_label, gate, measured_at, keyless };
    current::assemble(suite, &key.0).map(Contents::down)
}

/// Writes the archive's signature and a statement of its totals beside it.
pub fn sign_keyless(archive: &Path, contents: &Contents, instance: &Instance) -> Result<[PathBuf; 2]> {
    // The files give totals that 1.0 has no fields for. They stand for `contents` unless the caller has changed it.
    let is_unchanged =
        Contents::read(contents.files.clone()).is_ok_and(|read| Totals::of(&read) == Totals::of(contents));
    let whole =
        if is_unchanged { witness_verify::Contents::read(contents.files.clone())? } else { contents.without_files() };
    current::sign_keyless(archive, &whole, instance)
}
