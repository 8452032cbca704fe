//! Sigstore bundles: keyless signing, and verifying offline.

mod bundle;
mod instance;
mod sign;

use std::time::Duration;

use sigstore_sign::reqwest;
use tokio::runtime::{Builder, Runtime};

pub use bundle::{Identity, Signer};
pub(super) use bundle::{MAX_BUNDLE_BYTES, Signature, read_bundle, trusted_root, verify_bundle};
pub use instance::Instance;
pub use sign::sign_keyless;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

fn connection() -> anyhow::Result<(reqwest::Client, Runtime)> {
    let agent = format!("witness/{}", crate::VERSION);
    let http = reqwest::Client::builder().timeout(REQUEST_TIMEOUT).user_agent(agent).build()?;
    Ok((http, Builder::new_current_thread().enable_all().build()?))
}

/// The Sigstore crates quote a cause in their message and also give it as its source.
fn without_echoes(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let mut causes: Vec<String> = error.into().chain().map(ToString::to_string).collect();
    causes.dedup_by(|cause, said| said.contains(cause.as_str()));
    anyhow::Error::msg(causes.join(": "))
}
