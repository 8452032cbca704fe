//! Signing an archive as the GitHub workflow that is running.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use sigstore_sign::oidc::IdentityToken;
use sigstore_sign::types::Bundle;
use sigstore_sign::{Error, SigningContext, fulcio, rekor, reqwest, tsa};
use sigstore_verify::{VerificationPolicy, Verifier};
use witness_core::model::Subject;
use witness_verify::layout::{BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX};
use witness_verify::{Contents, json};

use super::instance::Instance;
use crate::evidence::assemble::statement_about;
use crate::retry::retry;
use witness_io::files;

/// Writes the signature and the statement of the totals beside `archive`, once both verify.
/// It blocks, so call it outside any async runtime.
pub fn sign_keyless(archive: &Path, contents: &Contents, instance: &Instance) -> Result<[PathBuf; 2]> {
    let bundles = make_bundles(archive, contents, instance)
        .map_err(super::without_echoes)
        .with_context(|| format!("keyless signing failed; {} is written, without it", archive.display()))?;
    let paths = [BUNDLE_SUFFIX, STATEMENT_BUNDLE_SUFFIX].map(|suffix| files::with_suffix(archive, suffix));
    for (path, bundle) in paths.iter().zip(bundles) {
        files::write(path, json::pretty(&bundle)?)?;
    }
    Ok(paths)
}

fn make_bundles(archive: &Path, contents: &Contents, instance: &Instance) -> Result<[Bundle; 2]> {
    let packed = files::read(archive)?;
    let subject = Subject::of(&files::file_name(archive), &packed);
    let statement = statement_about(subject, contents)?;

    let (http, runtime) = super::connection()?;
    // A job that cannot sign at all is told so before anything is fetched.
    if instance.signing_config.is_none() {
        drop(token_request(&http)?);
    }
    let (services, root) = runtime.block_on(instance.resolve(&http))?;
    let (context, verifier) = (SigningContext::new(services).with_http_client(http.clone()), Verifier::new(&root)?);
    // Each try has a new token and a new key, so repeating one cannot clash with what the log already holds.
    let sign = |statement: Option<&[u8]>| -> Result<Bundle> {
        let token = runtime.block_on(workflow_token(&http))?;
        let policy = VerificationPolicy::any_identity().require_issuer(token.issuer());
        let signer = context.signer(token);
        let bundle = match statement {
            Some(statement) => runtime.block_on(signer.sign_raw_statement(statement))?,
            None => runtime.block_on(signer.sign(packed.as_slice()))?,
        };
        verifier
            .verify(packed.as_slice(), &bundle, &policy)
            .context("the new bundle fails against the trusted root")?;
        Ok(bundle)
    };
    Ok([retry(|| sign(None), may_pass)?, retry(|| sign(Some(&statement)), may_pass)?])
}

fn token_request(http: &reqwest::Client) -> Result<reqwest::RequestBuilder> {
    let variable = |name: &str| {
        crate::credentials::variable(name).with_context(|| {
            format!(
                "there is no OIDC token, since {name} is not set. Run in GitHub Actions and give the job the \
                 permission `id-token: write`, which a fork's pull request never gets"
            )
        })
    };
    let mut url: reqwest::Url = variable("ACTIONS_ID_TOKEN_REQUEST_URL")?.parse().context("the OIDC URL is invalid")?;
    url.query_pairs_mut().append_pair("audience", "sigstore");
    Ok(http.get(url).bearer_auth(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")?))
}

async fn workflow_token(http: &reqwest::Client) -> Result<IdentityToken> {
    #[derive(Deserialize)]
    struct Reply {
        value: String,
    }
    let request = token_request(http)?;
    let fetch = async { request.send().await?.error_for_status()?.bytes().await };
    let reply: Reply = serde_json::from_slice(&fetch.await.context("GitHub gave no OIDC token")?)
        .context("GitHub's answer holds no OIDC token")?;
    Ok(IdentityToken::from_jwt(&reply.value)?)
}

/// Whether the fault lay in the connection or the service, and not in the request.
fn may_pass(error: &anyhow::Error) -> bool {
    let is_busy = |status: u16| matches!(status, 408 | 429 | 500..);
    match (error.downcast_ref::<Error>(), error.downcast_ref::<reqwest::Error>()) {
        (
            Some(
                Error::Fulcio(fulcio::Error::Status { status, .. })
                | Error::Rekor(rekor::Error::Status { status, .. })
                | Error::Tsa(tsa::Error::Status { status, .. }),
            ),
            _,
        ) => is_busy(*status),
        (
            Some(
                Error::Fulcio(fulcio::Error::Transport(_))
                | Error::Rekor(rekor::Error::Transport(_))
                | Error::Tsa(tsa::Error::Transport(_)),
            ),
            _,
        ) => true,
        (_, Some(error)) => error.status().is_none_or(|status| is_busy(status.as_u16())),
        _ => false,
    }
}
