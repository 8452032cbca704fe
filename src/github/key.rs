//! The `comment-key`, which keeps several uses of the Action apart.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use witness_core::model::sha256_hex;

use crate::render::export::encode;

/// Encoded, so that it is safe in a marker and in an artifact's name.
#[derive(Clone, Debug)]
pub struct Key(String);

const DEFAULT: &str = "default";

impl FromStr for Key {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let key = encode(text.trim());
        ensure!(key.len() <= 150, "a key may have at most 150 letters and digits");
        Ok(Self(if key.is_empty() { DEFAULT.to_owned() } else { key }))
    }
}

impl Key {
    /// The key of one job of a matrix, given its values as JSON: `{"os": "linux", "opt": 2}` gives `2-linux-DIGEST`.
    /// The digest keeps apart the jobs whose values read the same, or differ only in case.
    pub fn of_matrix(json: &str) -> Result<Self> {
        let values: Option<BTreeMap<String, Value>> = serde_json::from_str(json).context("it is not a JSON object")?;
        let values = values.unwrap_or_default();
        if values.is_empty() {
            return DEFAULT.parse();
        }
        let text = values.values().map(Value::to_string).collect::<Vec<_>>().join(" ");
        let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let digest = sha256_hex(serde_json::to_vec(&values)?);
        Ok(Self(format!("{:.60}-{digest:.6}", words.join("-"))))
    }

    pub fn marker(&self) -> String {
        format!("<!-- witness:{} -->", self.0)
    }

    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }

    /// `-KEY`, or nothing for the default.
    pub fn suffix(&self) -> String {
        if self.is_default() { String::new() } else { format!("-{}", self.0) }
    }

    pub fn artifact(&self) -> String {
        format!("witness-evidence{}", self.suffix())
    }

    /// A job that signs another's evidence leaves that one's artifact alone.
    pub fn signed_artifact(&self) -> String {
        format!("witness-signed{}", self.suffix())
    }

    /// The key comes first, so that `witness-KEY-shard-*` matches no other key's shards.
    pub fn shard_artifact(&self, shard: &str) -> String {
        format!("witness{}-{shard}", self.suffix())
    }
}
