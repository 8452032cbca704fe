//! Verifying a bundle, with no network.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use sigstore_verify::trust_root::{SigstoreInstance, TrustedRoot};
use sigstore_verify::types::{Bundle, DerPublicKey, SignatureContent};
use sigstore_verify::{PublicKeyVerificationPolicy, VerificationPolicy, VerificationResult, Verifier};
use witness_verify::{Certified, PAYLOAD_TYPE, PublicKey, json};

use super::without_echoes;
use witness_io::files;

pub const MAX_BUNDLE_BYTES: u64 = 1 << 26;

/// Whom the auditor trusts.
pub enum Signer {
    Key(PublicKey),
    Certificate { identity: Identity, issuer: String },
}

/// Who a certificate must name.
#[derive(Clone)]
pub enum Identity {
    Exact(String),
    Pattern(Regex),
}

impl Identity {
    /// The pattern must match all of the identity: `github.com/o/r` also occurs inside a stranger's branch name.
    pub fn pattern(pattern: &str) -> Result<Self> {
        // Alone first, or `a)|(b` would slip out of the anchors.
        Regex::new(pattern).context("the identity pattern is not a regular expression")?;
        Ok(Self::Pattern(Regex::new(&format!(r"\A(?:{pattern})\z"))?))
    }

    fn admit(&self, signer: &str) -> Result<()> {
        match self {
            Self::Exact(wanted) => ensure!(signer == wanted, "the identity that signed is {signer}, not {wanted}"),
            Self::Pattern(pattern) => {
                ensure!(
                    pattern.is_match(signer),
                    "the identity that signed is {signer}; the pattern must match it whole"
                )
            }
        }
        Ok(())
    }
}

/// The given root, or the public instance's as it was when witness was built.
pub fn trusted_root(path: Option<&Path>) -> Result<TrustedRoot> {
    let Some(path) = path else { return Ok(SigstoreInstance::PublicGood.embedded_trusted_root()?) };
    TrustedRoot::from_json(&files::read_text(path)?)
        .with_context(|| format!("{} is not a trusted root", path.display()))
}

pub fn read_bundle(path: &Path) -> Result<Bundle> {
    let bytes = files::read_at_most(path, MAX_BUNDLE_BYTES)?;
    let parse = || -> Result<Bundle> {
        json::refuse_duplicate_keys(&bytes)?;
        Ok(Bundle::from_json(str::from_utf8(&bytes)?)?)
    };
    parse().with_context(|| format!("{} is not a Sigstore bundle", path.display()))
}

/// What a bundle established.
pub struct Signature {
    pub who: String,
    pub statement: Option<Vec<u8>>,
    /// Absent for a key.
    pub certified: Option<Certified>,
}

pub fn verify_bundle(file: &[u8], bundle: &Bundle, signer: &Signer, root: &TrustedRoot) -> Result<Signature> {
    let verifier = Verifier::new(root).context("the trusted root cannot be used")?;
    let (who, certified) = match signer {
        Signer::Key(key) => {
            verifier
                .verify(file, bundle, &PublicKeyVerificationPolicy::new(DerPublicKey::new(key.der().to_vec())))
                .map_err(without_echoes)?;
            (format!("signed by the key {}, and logged", key.fingerprint()), None)
        }
        Signer::Certificate { identity, issuer } => {
            let policy = VerificationPolicy::any_identity().require_issuer(issuer);
            let verified = verifier.verify(file, bundle, &policy).map_err(without_echoes)?;
            let name = verified.identity().context("the certificate names no identity")?.as_str();
            identity.admit(name)?;
            let commit = verified.certificate().and_then(|own| own.ci_claims.source_repository_digest.clone());
            (format!("signed by {name}, says {issuer}{}", circumstances(&verified)), Some(Certified { commit }))
        }
    };
    let SignatureContent::DsseEnvelope(envelope) = &bundle.content else {
        return Ok(Signature { who, statement: None, certified });
    };
    ensure!(envelope.payload_type == PAYLOAD_TYPE, "the bundle's payload type is not {PAYLOAD_TYPE}");
    Ok(Signature { who, statement: Some(envelope.payload.as_bytes().to_vec()), certified })
}

/// When it was signed, and for which repository and commit: a shared workflow signs for many.
fn circumstances(verified: &VerificationResult) -> String {
    let claims = verified.certificate().map(|certificate| &certificate.ci_claims);
    let facts = [
        ("repository", claims.and_then(|claims| claims.source_repository_uri.clone())),
        ("commit", claims.and_then(|claims| claims.source_repository_digest.clone())),
        ("time", verified.verified_timestamps().first().map(|time| format!("{time:.0}"))),
    ];
    facts.into_iter().filter_map(|(what, fact)| Some(format!("; {what} {}", fact?))).collect()
}
