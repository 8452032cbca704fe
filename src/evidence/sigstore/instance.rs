//! The services to sign with, and the keys to check them by.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use sigstore_sign::trust_root::{SigningConfig, TrustedRoot, TufBootstrap, TufConfig, fetch_trust_material};
use sigstore_sign::{SigningServices, SigstoreInstance, reqwest};
use witness_io::log;

use super::bundle::trusted_root;
use witness_io::files;

/// cosign reads the same two.
const MIRROR_VARIABLE: &str = "TUF_MIRROR";
const ROOT_VARIABLE: &str = "TUF_ROOT_JSON";

/// Which Sigstore to sign with. The default is the public one.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    pub signing_config: Option<PathBuf>,
    pub trusted_root: Option<PathBuf>,
}

impl Instance {
    pub(super) async fn resolve(&self, http: &reqwest::Client) -> Result<(SigningServices, TrustedRoot)> {
        let given_root = self.trusted_root.as_deref().map(|path| trusted_root(Some(path))).transpose()?;
        let Some(path) = &self.signing_config else {
            let (root, config) = published(http).await?;
            return Ok((
                select(&config).context("cannot use the published signing config")?,
                given_root.unwrap_or(root),
            ));
        };
        let root = given_root.context("--signing-config needs --trusted-root, to verify what was signed")?;
        let text = files::read_text(path)?;
        let services = SigningConfig::from_json(&text).map_err(Into::into).and_then(|config| select(&config));
        Ok((services.with_context(|| format!("cannot use the signing config {}", path.display()))?, root))
    }
}

fn select(config: &SigningConfig) -> Result<SigningServices> {
    Ok(match (config.tsa_url(), config.fulcio_url(), config.rekor_url(Some(1))) {
        // The crate's own choice insists on a timestamp authority, which Rekor v1 does not need.
        (None, Some(fulcio), Some(rekor)) => SigningServices::new(&fulcio.url, &rekor.url),
        _ => SigningServices::from_signing_config(config)?,
    })
}

/// What the instance's TUF repository says today. Its logs and keys change, and a binary may be years old.
async fn published(http: &reqwest::Client) -> Result<(TrustedRoot, SigningConfig)> {
    let public = SigstoreInstance::PublicGood;
    let [mirror, own_root] =
        [MIRROR_VARIABLE, ROOT_VARIABLE].map(|name| std::env::var(name).ok().filter(|set| !set.is_empty()));
    ensure!(own_root.is_none() || mirror.is_some(), "{ROOT_VARIABLE} is set, and needs {MIRROR_VARIABLE}");
    let root = own_root.as_ref().map_or(Ok(public.tuf_root().to_vec()), |path| files::read(path.as_ref()))?;
    let url = mirror.unwrap_or(public.tuf_url().to_owned());
    let repository =
        TufConfig::custom(&url, TufBootstrap::trusted(root)).without_cache().with_http_client(http.clone());
    match fetch_trust_material(repository).await.map_err(super::without_echoes) {
        // A private instance never gives way to the public one, whose log would name the repository.
        Err(error) if own_root.is_none() => {
            log!(
                "warning: cannot refresh Sigstore's addresses and keys from {url}, so those built in are used: {error}"
            );
            Ok((public.embedded_trusted_root()?, public.embedded_signing_config()?))
        }
        fetched => fetched.with_context(|| format!("cannot get Sigstore's addresses and keys from {url}")),
    }
}
