//! The last stage: writes the evidence and signs it through Sigstore. It may be another job's evidence.

use std::path::Path;

use anyhow::{Context, Result};
use witness_io::files;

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

    pub(super) fn claim_output(&self) -> Result<Output> {
        // A shard replaces no evidence.
        let may_follow_signed = !self.has_throwaway_key() || self.keyless || self.shard.is_some();
        Output::claim(&self.out, self.keyless, may_follow_signed)
    }
}

/// Signs the archive that another job measured, as [`super::run`] would have. It builds nothing and runs no test.
pub fn sign_archive(archive: &Path, options: &Options) -> Result<Outcome> {
    let key = options.key()?;
    let contents = evidence::reseal(&files::read(archive)?, &key, options.has_throwaway_key(), options.keyless)
        .with_context(|| format!("cannot sign {}", archive.display()))?;
    let timings = Timings::load(Some(&archive.with_file_name(super::TIMINGS)))?;
    let (evidence, archive) = options.claim_output()?.publish(&contents.files, &timings)?;
    with_bundles(Outcome { contents, evidence, archive, bundles: Vec::new() }, options)
}

/// Signs the archive keylessly, if that is asked for.
pub(super) fn with_bundles(mut outcome: Outcome, options: &Options) -> Result<Outcome> {
    if options.keyless {
        let _signing = Progress::stage("signing through Sigstore".to_owned());
        let instance =
            Instance { signing_config: options.signing_config.clone(), trusted_root: options.trusted_root.clone() };
        let bundles = evidence::sign_keyless(&outcome.archive, &outcome.contents, &instance).map_err(Unsigned)?;
        outcome.bundles.extend(bundles);
    }
    Ok(outcome)
}
