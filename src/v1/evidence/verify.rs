//! Verifying: who signed, then what the signed files say.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::build;
use witness_verify::Replayed;

use super::{Check, Identity, Measured, PublicKey, Target, Totals};
use crate::internal::evidence as current;
use crate::v1::convert::{Down, cast};

/// Whom the auditor trusts.
pub enum Signer {
    Key(PublicKey),
    Certificate { identity: Identity, issuer: String },
}

/// Measures one verdict afresh, and compares.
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

/// The result of `witness verify`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Verification {
    pub format_version: u32,
    /// No check failed, and every one was made unless the auditor allowed otherwise.
    pub ok: bool,
    /// No check that was asked for is `not-made`.
    pub complete: bool,
    pub checks: Vec<Check>,
    /// What the passed checks do not show.
    pub notes: Vec<String>,
    /// Present where the content was checked and nothing failed.
    pub recomputed: Option<Totals>,
    #[serde(skip)]
    whole: witness_verify::Verification,
}

pub fn verify(request: &Request) -> Verification {
    let Request { target, bundle, trusted_root, module, check_content, allow_partial, .. } = *request;
    let signer = match &request.signer {
        Signer::Key(key) => current::Signer::Key(key.0.clone()),
        Signer::Certificate { identity, issuer } => {
            current::Signer::Certificate { identity: identity.clone(), issuer: issuer.clone() }
        }
    };
    let replay = request.replay.map(|replay| {
        move |signed: &witness_verify::Measured| {
            // Our own replay can check more of the evidence than the types of 1.0 hold.
            if std::ptr::fn_addr_eq(replay, crate::v1::suite::replay as Replay) {
                return crate::internal::suite::replay(signed);
            }
            build!(Replayed { checks: replay(&Measured::down(signed)) })
        }
    });
    let replay = replay.as_ref().map(|replay| replay as witness_verify::Replay);
    let request =
        current::Request { target, signer, bundle, trusted_root, module, check_content, replay, allow_partial };
    let whole = current::verify(&request);
    Verification {
        format_version: whole.format_version,
        ok: whole.ok,
        complete: whole.complete,
        checks: whole.checks.clone(),
        notes: whole.withdrawn.iter().map(|proof| format!("withdrawn: {proof}")).chain(whole.notes.clone()).collect(),
        recomputed: cast(&whole.recomputed),
        whole,
    }
}

impl Verification {
    fn as_edited(&self) -> witness_verify::Verification {
        let Self { ok, complete, checks, notes, whole, .. } = self;
        let notes = notes.iter().skip(whole.withdrawn.len()).cloned().collect();
        build!(witness_verify::Verification {
            ok: *ok,
            complete: *complete,
            checks: checks.clone(),
            notes,
            ..whole.clone()
        })
    }

    /// The first thing that stands in the way of success.
    pub fn reason(&self) -> Option<String> {
        self.as_edited().reason()
    }

    pub fn text(&self) -> String {
        self.as_edited().text()
    }
}
