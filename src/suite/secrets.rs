//! Refuses to archive a secret: a signing key that a test opened, or what the build took from its environment, as
//! `env!("API_TOKEN")` or `-DKEY=$KEY` does.
//!
//! A module is archived whole, so nothing can be taken out of it. Builds also compile in versions and commits, which are
//! meant to be published. So only a variable whose name or value looks like a secret's stops the run.

use std::path::Path;

use anyhow::{Result, ensure};
use memchr::memmem::Finder;
use witness_core::text::plain;
use witness_io::files;
use witness_verify::{FileSet, Measured};

use super::provenance::Before;
use super::{Config, Plan};
use crate::evidence::SecretKey;

const PARTS_OF_NAMES: [&str; 6] = ["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "PRIVATE"];
/// These are parts of other words too.
const WORDS_OF_NAMES: [&str; 6] = ["AUTH", "PAT", "PSK", "PW", "PWD", "DSN"];
/// A shorter value, or a short plain word such as `postgres`, is in a module by chance.
const MIN_BYTES: usize = 8;
const MAX_WORD_BYTES: usize = 12;
const MIN_RANDOM_BYTES: usize = 20;

fn is_secret(name: &str, value: &str) -> bool {
    let is_word = value.len() <= MAX_WORD_BYTES && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_path = std::env::split_paths(value).any(|path| path.is_absolute() && path.exists());
    if value.len() < MIN_BYTES || is_word || is_path || Path::new(value).exists() {
        return false;
    }
    let name = name.to_uppercase();
    let is_named_so = PARTS_OF_NAMES.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| WORDS_OF_NAMES.contains(&word));
    let is_random = |run: &str| {
        let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
        run.len() >= MIN_RANDOM_BYTES && kinds.iter().all(|is_of_kind| run.as_bytes().iter().any(is_of_kind))
    };
    let login = value.split_once("://").and_then(|(_, rest)| rest.split_once('@'));
    is_named_so
        || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || login.is_some_and(|(user, _)| user.contains(':'))
}

pub fn refuse_compiled_in(config: &Config, measured: &[Measured], records: &FileSet) -> Result<()> {
    let secrets = std::env::vars_os().filter_map(|(name, value)| {
        let (name, value) = (name.into_string().ok()?, value.to_str()?.trim().to_owned());
        (is_secret(&name, &value) && !config.public_env.contains(&name)).then_some((name, value))
    });
    let written = serde_json::to_string(config)?;
    for (variable, value) in secrets.filter(|(_, value)| !written.contains(value)) {
        let finder = Finder::new(&value);
        for Measured { name, originals, sources, replay, run, .. } in measured {
            let modules = originals.iter().map(|bytes| ("its module", bytes.as_slice()));
            let files =
                sources.iter().chain(replay).chain(records).map(|(path, bytes)| (path.as_str(), bytes.as_slice()));
            let reasons =
                run.tests.iter().filter_map(|test| Some(("a test's result", test.detail.as_ref()?.as_bytes())));
            for (holder, bytes) in modules.chain(files).chain(reasons) {
                ensure!(
                    finder.find(bytes).is_none(),
                    "verdict `{name}`: {} holds the value of ${variable}, which looks like a secret and would be \
                     archived; build without it, or put `public_env = [{variable:?}]` at the top of witness.toml",
                    plain(holder)
                );
            }
        }
    }
    Ok(())
}

/// The files that tests open go into the archive, which is meant to be published.
pub fn refuse_opened_keys(
    config: &Config,
    measured: &[Measured],
    signing: &SecretKey,
    checkout: &Before,
) -> Result<()> {
    for Measured { name, replay, .. } in measured {
        for (stored, bytes) in replay {
            let Ok(found) = SecretKey::parse(bytes) else { continue };
            let mut paths: Vec<_> = Plan::find(replay)?.iter().flat_map(Plan::opened_files).collect();
            paths.retain(|path| files::read(&config.root.join(path)).is_ok_and(|own| own == *bytes));
            let file = paths.first().map_or(stored.clone(), |path| path.display().to_string());
            let refusal =
                format!("verdict `{name}`: its tests opened the secret key {}, which would be archived", plain(&file));
            // Only witness writes the raw form. A key in PEM may be a test's input, as public as the sources beside it.
            let is_pem = bytes.len() != ed25519_dalek::KEYPAIR_LENGTH;
            ensure!(is_pem && found.public() != signing.public(), "{refusal}");
            ensure!(
                paths.iter().any(|path| checkout.has_committed(path)),
                "{refusal}; move it out of their folders, or commit it to git if it is only for tests"
            );
        }
    }
    Ok(())
}
