//! The last stage: writes the evidence and signs the archive. It may be another job's evidence.

use std::path::Path;

use anyhow::{Context, Result};
use witness_core::text::plain;
use witness_io::{files, log};

use super::output::Output;
use super::{Options, Outcome, Progress, Timings, Unsigned};
use crate::evidence::{self, Instance, SecretKey};

impl Options {
    pub(super) fn key(&self) -> Result<SecretKey> {
        self.secret_key.as_deref().map_or_else(SecretKey::generate, SecretKey::read)
    }

    pub(super) fn has_throwaway_key(&self) -> bool {
        self.secret_key.is_none() || self.key_is_throwaway
    }

    fn has_signer(&self) -> bool {
        self.keyless || !self.has_throwaway_key()
    }

    pub(super) fn claim_output(&self) -> Result<Output> {
        // A shard replaces no evidence.
        let may_follow_signed = self.has_signer() || self.shard.is_some();
        Output::claim(&self.out, self.has_signer() && self.shard.is_none(), may_follow_signed)
    }
}

/// Signs the archive that another job measured, as [`super::run`] would have. It builds nothing and runs no test.
pub fn sign_archive(archive: &Path, options: &Options) -> Result<Outcome> {
    let key = options.key()?;
    let contents = evidence::reseal(&files::read(archive)?, &key, options.has_throwaway_key(), options.keyless)
        .with_context(|| format!("cannot sign {}", archive.display()))?;
    let timings = Timings::load(Some(&archive.with_file_name(super::TIMINGS)))?;
    let (evidence, archive) = options.claim_output()?.publish(&contents.files, &timings)?;
    with_bundles(Outcome { contents, evidence, archive, bundles: Vec::new() }, &key, options)
}

/// Signs the archive keylessly if that is asked for, and else with a key that identifies someone.
pub(super) fn with_bundles(mut outcome: Outcome, key: &SecretKey, options: &Options) -> Result<Outcome> {
    if options.has_signer()
        && let Some(change) = outcome.contents.provenance().and_then(|own| own.changes.first())
    {
        log!("warning: this is not evidence of the commit as it is, so `verify --commit` will fail: {}", plain(change));
    }
    if options.keyless {
        let _signing = Progress::stage("signing through Sigstore".to_owned());
        let instance =
            Instance { signing_config: options.signing_config.clone(), trusted_root: options.trusted_root.clone() };
        let bundles = evidence::sign_keyless(&outcome.archive, &outcome.contents, &instance).map_err(Unsigned)?;
        outcome.bundles.extend(bundles);
    } else if options.has_signer() {
        outcome.bundles.extend(evidence::sign_with_key(&outcome.archive, &outcome.contents, key)?);
    }
    Ok(outcome)
}
