//! Sigstore bundles that a key signs with no log, so that cosign checks a key's evidence as it checks a workflow's.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use witness_core::model::{Subject, sha256_hex};
use witness_io::files;
use witness_verify::layout::{BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX};
use witness_verify::{Contents, Envelope, PublicKey, Statement, json};

use super::SecretKey;
use super::assemble::statement_about;
use super::sigstore::MAX_BUNDLE_BYTES;

const MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";

/// Exactly what witness writes. Any other bundle is for the Sigstore library, which demands a log entry.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KeyBundle {
    media_type: String,
    verification_material: Material,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    message_signature: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dsse_envelope: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Material {
    public_key: KeyHint,
}

#[derive(Serialize, Deserialize)]
struct KeyHint {
    hint: String,
}

/// Writes the signature and the statement of the totals beside `archive`.
pub fn sign_with_key(archive: &Path, contents: &Contents, key: &SecretKey) -> Result<[PathBuf; 2]> {
    let packed = files::read(archive)?;
    let subject = Subject::of(&files::file_name(archive), &packed);
    let signature = json!({
        "messageDigest": { "algorithm": "SHA2_256", "digest": STANDARD.encode(hex::decode(&subject.sha256)?) },
        "signature": STANDARD.encode(key.sign(&packed)),
    });
    let envelope = serde_json::from_slice(&key.seal(&statement_about(subject, contents)?, None)?)?;
    let bundle = |message_signature, dsse_envelope| KeyBundle {
        media_type: MEDIA_TYPE.to_owned(),
        verification_material: Material { public_key: KeyHint { hint: key.public().fingerprint() } },
        message_signature,
        dsse_envelope,
    };
    let paths = [BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX].map(|suffix| files::with_suffix(archive, suffix));
    for (path, bundle) in paths.iter().zip([bundle(Some(signature), None), bundle(None, Some(envelope))]) {
        files::write(path, json::pretty(&bundle)?)?;
    }
    Ok(paths)
}

impl KeyBundle {
    /// `None` unless the file is a bundle that [`sign_with_key`] could have written.
    pub fn read(path: &Path) -> Option<Self> {
        let bundle: Self = json::parse(&files::read_at_most(path, MAX_BUNDLE_BYTES).ok()?).ok()?;
        let has_our_hint = bundle.verification_material.public_key.hint.starts_with("sha256:");
        (bundle.media_type == MEDIA_TYPE && has_our_hint).then_some(bundle)
    }

    /// Fails unless `key` signed `file`. Gives the statement, if the bundle holds one.
    pub(super) fn verify(&self, file: &[u8], key: &PublicKey) -> Result<Option<Vec<u8>>> {
        match (&self.message_signature, &self.dsse_envelope) {
            (Some(signed), None) => {
                let signature = STANDARD.decode(signed["signature"].as_str().unwrap_or_default()).unwrap_or_default();
                ensure!(
                    key.has_signed(file, &signature)?,
                    "the signature does not match: another key made it, or what it signs has changed"
                );
                Ok(None)
            }
            (None, Some(envelope)) => {
                let (statement, digest) = (Envelope::open(&serde_json::to_vec(envelope)?, key)?, sha256_hex(file));
                let subjects = Statement::<IgnoredAny>::parse(&statement)?.subject;
                ensure!(subjects.iter().any(|own| own.digest.sha256 == digest), "the bundle is about other files");
                Ok(Some(statement))
            }
            _ => bail!("a bundle holds either a signature or an envelope"),
        }
    }
}
