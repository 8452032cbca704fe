//! Names a macro, so that a comment at its definition can speak for its uses and for no other macro's.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use witness_core::model::sha256_hex;

static JUSTIFIES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)witness:").expect("valid"));

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Macro {
    pub name: String,
    /// The digest of the file that defines it, and the line. `None` if no comment there can speak for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
}

impl Macro {
    pub fn new(name: String, digest: Option<&str>, line: u32) -> Self {
        Self { name, definition: digest.map(|digest| format!("{digest}:{line}")) }
    }

    /// A file without justifications has none, so that evidence says nothing of the headers that a build generates.
    pub fn digest_of(file: &[u8]) -> Option<String> {
        JUSTIFIES.is_match(file).then(|| sha256_hex(file)[..16].to_owned())
    }
}
