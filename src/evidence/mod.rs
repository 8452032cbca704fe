//! Everything that is signed, and the checks of it.
//!
//! [`assemble`] is a pure function from what was measured to the files of the evidence. [`Contents`]
//! reads them back, and [`verify`] derives all that it can once more.

mod archive;
mod assemble;
mod contents;
mod dsse;
pub mod json;
mod keys;
pub mod layout;
mod measured;
mod readable;
mod sigstore;
mod statement;
mod totals;
mod verify;

pub use archive::{MAX_ENTRIES, MAX_ENTRY_BYTES, MAX_UNPACKED_BYTES, locate, pack, unpack};
pub use assemble::{Suite, assemble};
pub use contents::{Contents, Record, Verdict, VerdictRecord};
pub use dsse::Envelope;
pub use keys::{KeyFormat, PublicKey, SecretKey};
pub use measured::Measured;
pub use readable::scoreboard;
pub use sigstore::{Identity, Instance, sign_keyless};
pub use statement::*;
pub use totals::{Totals, VerdictTotals};
pub use verify::{Check, Replay, Request, Signer, Status, Target, Verification, indexed_paths, verify};

/// Files by their path from `verdict-evidence/`, with `/`.
pub type FileSet = std::collections::BTreeMap<String, Vec<u8>>;
