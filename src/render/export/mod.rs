//! The formats that CI systems and coverage services read.

mod branches;
mod cobertura;
mod junit;
mod lcov;
mod sarif;
mod xml;

pub use cobertura::cobertura;
pub use junit::junit;
pub use lcov::{lcov, lcov_of_all};
pub use sarif::sarif;

use super::delta::Snapshot;

/// What to export, and where its files lie.
pub struct Export<'a> {
    pub snapshot: &'a Snapshot,
    /// From the repository's root to where the reports' paths start.
    pub folder: &'a str,
}

impl Export<'_> {
    fn path(&self, file: &str) -> String {
        in_repository(self.folder, file).unwrap_or_else(|| file.to_owned())
    }
}

/// The path from the repository's root of a report's `file`, given where those start. `None` for a file outside.
pub fn in_repository(folder: &str, file: &str) -> Option<String> {
    if file.starts_with('/') || file.contains(':') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split(['/', '\\']).chain(file.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Percent-encodes all but letters, digits, `-`, `.` and `_`.
pub fn encode(text: &str) -> String {
    const ENCODED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(text, ENCODED).to_string()
}

/// A path as part of a URL.
pub fn encode_path(path: &str) -> String {
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}
