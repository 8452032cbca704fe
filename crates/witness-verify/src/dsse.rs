//! DSSE envelopes around in-toto statements.

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PublicKey, json, mistaken};

pub const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// Each one costs a pass over the payload.
const MAX_SIGNATURES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    /// The statement, in base64.
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Signature {
    /// Only a hint, which verifying ignores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keyid: Option<String>,
    sig: String,
}

fn decode(text: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(text).or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(text)).ok()
}

/// DSSE's pre-authentication encoding.
fn signed_message(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

impl Envelope {
    /// The file of an envelope around `statement`.
    pub fn seal(statement: &[u8], sign: impl Fn(&[u8]) -> [u8; 64], keyid: Option<String>) -> Result<Vec<u8>> {
        let sig = STANDARD.encode(sign(&signed_message(statement)));
        json::pretty(&Self {
            payload_type: PAYLOAD_TYPE.to_owned(),
            payload: STANDARD.encode(statement),
            signatures: vec![Signature { keyid, sig }],
        })
    }

    fn parse(file: &[u8]) -> Result<(Vec<u8>, Vec<Signature>)> {
        let Self { payload_type, payload, signatures } = match (json::parse(file), mistaken::for_evidence(file)) {
            (Err(_), Some(what)) => bail!(what),
            (parsed, _) => parsed.context("it is not a DSSE envelope")?,
        };
        ensure!(payload_type == PAYLOAD_TYPE, "its payload type is {payload_type:.100}, not {PAYLOAD_TYPE}");
        ensure!(!signatures.is_empty(), "it has no signature");
        ensure!(signatures.len() <= MAX_SIGNATURES, "it has more signatures than the limit of {MAX_SIGNATURES}");
        Ok((decode(&payload).context("its payload is not base64")?, signatures))
    }

    /// The statement, whoever signed it.
    pub(super) fn unverified(file: &[u8]) -> Result<Vec<u8>> {
        Ok(Self::parse(file)?.0)
    }

    /// The very bytes that `key` signed.
    pub fn open(file: &[u8], key: &PublicKey) -> Result<Vec<u8>> {
        let (payload, signatures) = Self::parse(file)?;
        let (message, key) = (signed_message(&payload), key.ed25519()?);
        let is_signed = (signatures.iter())
            .filter_map(|signature| ed25519_dalek::Signature::from_slice(&decode(&signature.sig)?).ok())
            .any(|signature| key.verify_strict(&message, &signature).is_ok());
        ensure!(is_signed, "the signature does not match: another key made it, or what it signs has changed");
        Ok(payload)
    }
}
