//! Public keys, raw or PEM.

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::VerifyingKey;
use witness_core::model::sha256_hex;

/// What stands before the 32 bytes of an Ed25519 key in its DER form (RFC 8410).
const ED25519_PREFIX: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];
const PEM_BEGIN: &str = "-----BEGIN PUBLIC KEY-----\n";
const PEM_END: &str = "-----END PUBLIC KEY-----\n";

/// Of any algorithm, since a Sigstore bundle may be signed with one. Envelopes need Ed25519.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey(Vec<u8>);

/// The PEM block in a file as an editor or a secret store saved it, with plain line ends.
pub fn pem_text(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let lines = text[text.find("-----BEGIN")?..].split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    Some(lines.flat_map(|line| [line, "\n"]).collect())
}

impl From<&VerifyingKey> for PublicKey {
    fn from(key: &VerifyingKey) -> Self {
        Self([&ED25519_PREFIX[..], key.as_bytes()].concat())
    }
}

impl PublicKey {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match (pem_text(bytes), bytes.try_into()) {
            (Some(pem), _) if pem.contains("PRIVATE KEY") => bail!("it is a secret key; give the public one"),
            (Some(pem), _) => {
                let (body, _) = pem
                    .strip_prefix(PEM_BEGIN)
                    .and_then(|rest| rest.split_once(PEM_END))
                    .context("it is not a PEM `PUBLIC KEY`")?;
                let der = STANDARD.decode(body.replace('\n', "")).ok().context("its PEM is not base64")?;
                ensure!(!der.is_empty(), "its PEM is empty");
                Ok(Self(der))
            }
            (None, Ok(raw)) => Ok(Self::from(&VerifyingKey::from_bytes(raw).ok().context("it is not an Ed25519 key")?)),
            (None, Err(_)) if bytes.len() == 64 => bail!("it has the 64 bytes of a secret key; give the public one"),
            (None, Err(_)) => bail!("it has {} bytes, and a public key is 32 raw bytes or PEM", bytes.len()),
        }
    }

    pub(crate) fn ed25519(&self) -> Result<VerifyingKey> {
        let raw = self.0.strip_prefix(&ED25519_PREFIX);
        raw.and_then(|raw| VerifyingKey::try_from(raw).ok()).context("the public key is not an Ed25519 key")
    }

    /// Its SubjectPublicKeyInfo.
    pub fn der(&self) -> &[u8] {
        &self.0
    }

    /// Only of an Ed25519 key.
    pub fn raw(&self) -> Result<Vec<u8>> {
        Ok(self.ed25519()?.to_bytes().to_vec())
    }

    /// Only of an Ed25519 key, which fits on one line.
    pub fn pem(&self) -> Result<Vec<u8>> {
        self.ed25519()?;
        Ok(format!("{PEM_BEGIN}{}\n{PEM_END}", STANDARD.encode(&self.0)).into_bytes())
    }

    /// The SHA-256 of its DER form, for people to compare.
    pub fn fingerprint(&self) -> String {
        format!("sha256:{}", sha256_hex(&self.0))
    }
}
