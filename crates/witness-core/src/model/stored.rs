//! What every stored file has in common: a format version, and digests of what it is about.

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The format of manifests, runs and reports. Each format only adds fields to the last, so one reader takes all.
pub const FORMAT_VERSION: u32 = 3;

pub fn is_known_format(version: u32) -> bool {
    (1..=FORMAT_VERSION).contains(&version)
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file, by name and digest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub name: String,
    pub sha256: String,
}

impl Subject {
    pub fn of(name: &str, bytes: &[u8]) -> Self {
        Self { name: name.to_owned(), sha256: sha256_hex(bytes) }
    }
}

/// A JSON file that witness writes and reads back.
pub trait Stored: DeserializeOwned {
    /// What a user calls it.
    const KIND: &'static str;

    /// Checks every index and vector, so that later stages may rely on them.
    fn validate(&self) -> Result<()>;
}

#[derive(Deserialize)]
struct Header {
    format_version: Option<u32>,
    witness_version: Option<String>,
    branches: Option<IgnoredAny>,
}

pub fn parse<T: Stored>(bytes: &[u8]) -> Result<T> {
    let not_one = || format!("it is not a witness {}", T::KIND);
    let header: Header = serde_json::from_slice(bytes).with_context(not_one)?;
    match header {
        Header { format_version: Some(version), .. } if is_known_format(version) => {}
        Header { format_version: Some(other), .. } => {
            bail!("it has format version {other}, and this witness reads 1 to {FORMAT_VERSION}; upgrade witness")
        }
        Header { witness_version: None, branches: None, .. } => bail!(not_one()),
        Header { witness_version, .. } => bail!(
            "it is a {} from witness {}, whose decisions were guessed; instrument and measure again",
            T::KIND,
            witness_version.as_deref().unwrap_or("0.x")
        ),
    }
    let other_kind = || format!("witness wrote it, but it is not a whole {}", T::KIND);
    let value: T = serde_json::from_slice(bytes).with_context(other_kind)?;
    value.validate().with_context(|| format!("the {} is inconsistent", T::KIND))?;
    Ok(value)
}
