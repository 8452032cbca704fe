use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use witness_io::log;

use super::{Exit, show};
use crate::evidence::{Identity, Request, Signer, Target};
use crate::{evidence, suite};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("target").required(true).args(["file", "envelope"])),
    group(ArgGroup::new("signer").required(true).args(["public_key", "certificate_identity", "certificate_identity_regexp"]))
)]
pub struct Args {
    /// An archive, an evidence folder, an envelope, or any file that has a Sigstore bundle
    file: Option<PathBuf>,
    /// A DSSE envelope
    #[arg(long, value_name = "FILE", conflicts_with = "bundle")]
    envelope: Option<PathBuf>,
    /// The signer's public key, raw or PEM
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,
    /// Who must have signed, such as https://github.com/OWNER/REPO/.github/workflows/FILE@refs/tags/TAG
    #[arg(long, value_name = "IDENTITY", requires = "certificate_oidc_issuer")]
    certificate_identity: Option<String>,
    /// A regular expression that the whole identity must match
    #[arg(long, value_name = "PATTERN", requires = "certificate_oidc_issuer")]
    certificate_identity_regexp: Option<String>,
    /// Who vouches for the identity; GitHub is https://token.actions.githubusercontent.com
    #[arg(long, value_name = "URL", conflicts_with = "public_key")]
    certificate_oidc_issuer: Option<String>,
    /// The Sigstore bundle [default: FILE.sigstore.json]
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// The Sigstore instance to trust [default: the public one, built in]
    #[arg(long, value_name = "FILE")]
    trusted_root: Option<PathBuf>,
    /// Check that the evidence is about this module, or about one that differs only in custom sections
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
    /// Check that the evidence was made from this commit, with no change to it
    #[arg(long, value_name = "SHA", value_parser = commit)]
    commit: Option<String>,
    /// Recompute every verdict and total, and render the readable files again
    #[arg(long)]
    check_content: bool,
    /// Also instrument the original module afresh and run its tests here; implies --check-content
    #[arg(long)]
    replay: bool,
    /// Succeed even if a check that was asked for cannot be made
    #[arg(long)]
    allow_partial: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

fn commit(text: &str) -> Result<String> {
    let is_id = (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(is_id, "give the commit's id, or at least its first 7 digits; `git rev-parse TAG^{{commit}}` prints it");
    Ok(text.to_owned())
}

fn signer(args: &Args) -> Result<Signer> {
    let identity = match (&args.public_key, &args.certificate_identity_regexp) {
        (Some(path), _) => return Ok(Signer::Key(evidence::read_public_key(path)?)),
        (None, Some(pattern)) => Identity::pattern(pattern)?,
        (None, None) => Identity::Exact(args.certificate_identity.clone().context("no identity is given")?),
    };
    Ok(Signer::Certificate { identity, issuer: args.certificate_oidc_issuer.clone().context("no issuer is given")? })
}

pub fn run(args: Args) -> Result<Exit> {
    let target = args.envelope.as_deref().map(Target::Envelope).or(args.file.as_deref().map(Target::Any));
    let verification = evidence::verify(&Request {
        target: target.context("nothing is given to verify")?,
        signer: signer(&args)?,
        bundle: args.bundle.as_deref(),
        trusted_root: args.trusted_root.as_deref(),
        module: args.module.as_deref(),
        commit: args.commit.as_deref(),
        check_content: args.check_content,
        replay: args.replay.then_some(&suite::replay),
        allow_partial: args.allow_partial,
    });
    show(&match args.format {
        Format::Text => verification.text(),
        Format::Json => serde_json::to_string_pretty(&verification)? + "\n",
    })?;
    let Some(reason) = verification.reason() else {
        return Ok(if verification.passed { Exit::Success } else { Exit::Unmet });
    };
    log!("error: not verified: {reason}");
    Ok(Exit::Failure)
}
