//! Sigstore bundles: keyless signing, and verifying offline.

mod bundle;
mod instance;
mod sign;

pub use bundle::{Identity, Signer};
pub(super) use bundle::{read_bundle, trusted_root, verify_bundle};
pub use instance::Instance;
pub use sign::sign_keyless;

/// The Sigstore crates quote a cause in their message and also give it as its source.
fn without_echoes(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let mut causes: Vec<String> = error.into().chain().map(ToString::to_string).collect();
    causes.dedup_by(|cause, said| said.contains(cause.as_str()));
    anyhow::Error::msg(causes.join(": "))
}
