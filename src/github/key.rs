//! The `comment-key`, which keeps several uses of the Action apart.

use std::str::FromStr;

use anyhow::{Result, ensure};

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

    /// The key comes first, so that `witness-KEY-shard-*` matches no other key's shards.
    pub fn shard_artifact(&self, shard: &str) -> String {
        format!("witness{}-{shard}", self.suffix())
    }
}
