//! The services to sign with, and the keys to check them by.
//!
//! An entry in the public log cannot be taken back. So whoever has named any part of another instance gets that
//! instance or an error, and never the public one in its place.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use sigstore_sign::trust_root::{SigningConfig, TrustedRoot, TufBootstrap, TufConfig, fetch_trust_material};
use sigstore_sign::{SigningServices, SigstoreInstance, reqwest};
use witness_io::{files, log};

use super::bundle::trusted_root;
use crate::credentials::variable;

/// cosign reads the same two.
const MIRROR_VARIABLE: &str = "TUF_MIRROR";
const ROOT_VARIABLE: &str = "TUF_ROOT_JSON";
/// Of the public instance and of its staging copy. Anyone can read the logs of both.
const PUBLIC_DOMAINS: [&str; 2] = [".sigstore.dev", ".sigstage.dev"];

/// Which Sigstore to sign with. The default is the public one.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    pub signing_config: Option<PathBuf>,
    pub trusted_root: Option<PathBuf>,
}

impl Instance {
    /// Refuses an instance that is only half named. It sends nothing.
    pub fn check(&self) -> Result<()> {
        match (&self.signing_config, &self.trusted_root) {
            (Some(_), None) => bail!("`signing-config` needs `trusted-root`, to verify what was signed"),
            (None, Some(_)) => bail!("`trusted-root` needs `signing-config`, or the public Sigstore would sign"),
            (Some(_), Some(_)) => {}
            (None, None) => ensure!(
                variable(ROOT_VARIABLE).is_none() || variable(MIRROR_VARIABLE).is_some(),
                "{ROOT_VARIABLE} is set, and needs {MIRROR_VARIABLE}"
            ),
        }
        Ok(())
    }

    /// Whether any of its services is the public Sigstore's. A config or a mirror may be a copy of the public one.
    /// It blocks, so call it outside any async runtime.
    pub fn is_public(&self) -> Result<bool> {
        if self.signing_config.is_none() && variable(ROOT_VARIABLE).is_none() {
            return Ok(true);
        }
        let (http, runtime) = super::connection()?;
        let (_, config) = runtime.block_on(self.describe(&http))?;
        for service in config.ca_urls.iter().chain(&config.rekor_tlog_urls) {
            let url: reqwest::Url = service.url.parse().with_context(|| format!("{} is not a URL", service.url))?;
            let host = url.host_str().unwrap_or_default().trim_end_matches('.');
            if PUBLIC_DOMAINS.iter().any(|domain| host.ends_with(domain)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) async fn resolve(&self, http: &reqwest::Client) -> Result<(SigningServices, TrustedRoot)> {
        let (root, config) = self.describe(http).await?;
        Ok((select(&config).context("cannot use the signing config")?, root))
    }

    async fn describe(&self, http: &reqwest::Client) -> Result<(TrustedRoot, SigningConfig)> {
        self.check()?;
        let Some(path) = &self.signing_config else { return published(http).await };
        let config = SigningConfig::from_json(&files::read_text(path)?)
            .with_context(|| format!("cannot use the signing config {}", path.display()))?;
        Ok((trusted_root(self.trusted_root.as_deref())?, config))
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
    let root = match variable(ROOT_VARIABLE) {
        Some(path) => files::read(path.as_ref())?,
        None => public.tuf_root().to_vec(),
    };
    let mirror = variable(MIRROR_VARIABLE);
    let url = mirror.as_deref().unwrap_or(public.tuf_url());
    let repository = TufConfig::custom(url, TufBootstrap::trusted(root)).without_cache().with_http_client(http.clone());
    match fetch_trust_material(repository).await.map_err(super::without_echoes) {
        Err(error) if mirror.is_none() => {
            log!(
                "warning: cannot refresh Sigstore's addresses and keys from {url}, so those built in are used: {error}"
            );
            Ok((public.embedded_trusted_root()?, public.embedded_signing_config()?))
        }
        fetched => fetched.with_context(|| format!("cannot get Sigstore's addresses and keys from {url}")),
    }
}
