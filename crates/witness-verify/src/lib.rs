//! Verifies witness evidence: bytes and a key in, findings out.
//!
//! This, `witness-core` and the checker are all that `--check-content` has to trust. Sigstore, replay and the
//! rendering of pages plug in through [`Depth`] and [`Findings`].
//!
//! ```no_run
//! # fn main() -> anyhow::Result<()> {
//! let key = witness_verify::PublicKey::parse(&std::fs::read("verifying-key.pub")?)?;
//! let archive = std::fs::read("compliance-evidence.tar.gz")?;
//! let verification = witness_verify::verify(&archive, &key, &witness_verify::Depth::content());
//! print!("{}", verification.text());
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

pub mod archive;
mod builds;
mod checks;
mod contents;
mod dsse;
mod findings;
mod gates;
mod heading;
pub mod json;
mod keys;
pub mod layout;
mod measured;
pub mod mistaken;
mod provenance;
mod release;
mod scoreboard;
mod statement;
mod totals;

pub use builds::{OnlyShipped, compare_builds, only_shipped};
pub use checks::{Depth, Render, Replay, Replayed, indexed_digests, verify};
pub use contents::{Contents, Record, Rules, Verdict, VerdictRecord};
pub use dsse::{Envelope, PAYLOAD_TYPE};
pub use findings::{Check, Findings, Status, VerdictScope, Verification};
pub use gates::{Bound, Demand, GateResult};
pub use heading::Heading;
pub use keys::{PublicKey, read_pem};
pub use measured::Measured;
pub use provenance::{Certified, Descriptor, Provenance};
pub use release::Release;
pub use scoreboard::{brief_scoreboard, scoreboard, shortfalls, summary};
pub use statement::*;
pub use totals::{ModuleTotals, Totals, VerdictTotals};

/// Files by their path from `verdict-evidence/`, with `/`.
pub type FileSet = std::collections::BTreeMap<String, Vec<u8>>;
