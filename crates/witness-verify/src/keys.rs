//! Public keys, raw or PEM.

use anyhow::{Context, Result, bail, ensure};
use ed25519_dalek::VerifyingKey;
use ed25519_dalek::pkcs8::{DecodePublicKey, EncodePublicKey};
use pem::{EncodeConfig, LineEnding, Pem};
use witness_core::model::sha256_hex;
use witness_core::text::decode;

const PEM_TAG: &str = "PUBLIC KEY";

/// Of any algorithm, since a Sigstore bundle may be signed with one. Envelopes need Ed25519.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey(Vec<u8>);

/// The first PEM block of a key file, or `None` if it is a raw key.
pub fn read_pem(bytes: &[u8]) -> Result<Option<Pem>> {
    match decode(bytes) {
        Ok(text) if text.contains("-----BEGIN") => Ok(Some(pem::parse(&*text).context("its PEM is damaged")?)),
        _ => Ok(None),
    }
}

impl From<&VerifyingKey> for PublicKey {
    fn from(key: &VerifyingKey) -> Self {
        Self(key.to_public_key_der().expect("every Ed25519 key has a DER form").into_vec())
    }
}

impl PublicKey {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if let Some(what) = crate::mistaken::for_a_key(bytes) {
            bail!(what);
        }
        match (read_pem(bytes)?, bytes.try_into()) {
            (Some(pem), _) => {
                ensure!(!pem.tag().ends_with("PRIVATE KEY"), "it is a secret key; give the public one");
                ensure!(pem.tag() == PEM_TAG, "it is not a PEM `{PEM_TAG}`");
                ensure!(!pem.contents().is_empty(), "its PEM is empty");
                Ok(Self(pem.into_contents()))
            }
            (None, Ok(raw)) => Ok(Self::from(&VerifyingKey::from_bytes(raw).ok().context("it is not an Ed25519 key")?)),
            (None, Err(_)) if bytes.len() == 64 => bail!("it has the 64 bytes of a secret key; give the public one"),
            (None, Err(_)) => bail!("it has {} bytes, and a public key is 32 raw bytes or PEM", bytes.len()),
        }
    }

    pub(crate) fn ed25519(&self) -> Result<VerifyingKey> {
        VerifyingKey::from_public_key_der(&self.0).ok().context("the public key is not an Ed25519 key")
    }

    /// Whether this Ed25519 key signed `message`.
    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> Result<bool> {
        let (key, signature) = (self.ed25519()?, ed25519_dalek::Signature::from_slice(signature));
        Ok(signature.is_ok_and(|signature| key.verify_strict(message, &signature).is_ok()))
    }

    /// Its SubjectPublicKeyInfo.
    pub fn der(&self) -> &[u8] {
        &self.0
    }

    /// Only of an Ed25519 key.
    pub fn raw(&self) -> Result<Vec<u8>> {
        Ok(self.ed25519()?.to_bytes().to_vec())
    }

    /// Only of an Ed25519 key.
    pub fn pem(&self) -> Result<Vec<u8>> {
        self.ed25519()?;
        let style = EncodeConfig::new().set_line_ending(LineEnding::LF);
        Ok(pem::encode_config(&Pem::new(PEM_TAG, self.0.clone()), style).into_bytes())
    }

    /// The SHA-256 of its DER form, for people to compare.
    pub fn fingerprint(&self) -> String {
        format!("sha256:{}", sha256_hex(&self.0))
    }
}
