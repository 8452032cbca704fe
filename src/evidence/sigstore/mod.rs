//! Sigstore bundles: keyless signing, and verifying offline.

mod bundle;
mod sign;

pub use bundle::Identity;
pub(super) use bundle::{read_bundle, trusted_root, verify_bundle};
pub use sign::{Instance, sign_keyless};
