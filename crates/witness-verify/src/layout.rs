//! Where each file lies in the evidence.

use anyhow::{Result, ensure};

/// Under the output folder, and inside the archive.
pub const FOLDER: &str = "compliance/verdict-evidence";
pub const ARCHIVE: &str = "compliance-evidence.tar.gz";
/// After the archive's name: the bundles of its signature, and of the statement of the totals.
pub const BUNDLE_SUFFIX: &str = ".sigstore.json";
pub const STATEMENT_BUNDLE_SUFFIX: &str = ".intoto.sigstore.json";

pub const INDEX: &str = "index.dsse.json";
pub const RECORD: &str = "suite.json";
pub const SUMMARY: &str = "SUMMARY.txt";
pub const GUIDE: &str = "VERIFY.md";
pub const RAW_KEY: &str = "verifying-key.pub";
pub const PEM_KEY: &str = "verifying-key.pem";
pub const MATRIX: &str = "traceability-matrix.json";

pub const FRONT_PAGE: &str = "suite-index.html";
pub const MATRIX_PAGE: &str = "traceability-matrix.html";
/// The folder of every other page.
pub const PAGES: &str = "witness-pages";

/// The folder of the files that record an inspection, an analysis or a demonstration.
pub const VERIFICATIONS: &str = "verification-records";

// In each verdict's folder.
pub const MANIFEST: &str = "manifest.json";
pub const RUN: &str = "run.json";
pub const REPORT: &str = "report.json";
pub const PREDICATE: &str = "predicate.json";
pub const ENVELOPE: &str = "signed.dsse.json";
pub const TEST_RESULT: &str = "test-result.dsse.json";
pub const REPORT_TEXT: &str = "report.txt";
pub const LCOV: &str = "lcov.info";
pub const OVERVIEW: &str = "overview.txt";
pub const SOURCES: &str = "sources/";
pub const REPLAY: &str = "replay/";
/// Under [`REPLAY`]: the tests as data, and their sources.
pub const PLAN: &str = "plan.json";
pub const TEST_SOURCES: &str = "tests/";

const MAX_PATH_BYTES: usize = 4096;

/// The path of a verdict's file.
pub fn path(verdict: &str, file: &str) -> String {
    format!("{verdict}/{file}")
}

/// Where a verdict's source file lies, given its path in the report.
pub fn source_path(verdict: &str, source: &str) -> String {
    format!("{verdict}/{SOURCES}{}", escape(source))
}

/// Where a record of verification lies, given its path in the matrix.
pub fn verification_path(record: &str) -> String {
    format!("{VERIFICATIONS}/{}", escape(record))
}

/// The file names of a verdict's original and instrumented binary.
pub fn binary_names(index: usize) -> (String, String) {
    let rank = if index == 0 { String::new() } else { format!("-{}", index.saturating_add(1)) };
    (format!("source{rank}.wasm"), format!("instrumented{rank}.wasm"))
}

/// Whether `path` is where a verdict's module would lie.
pub(super) fn is_binary(path: &str) -> bool {
    in_a_folder_of_a_verdict(path).is_some_and(|(_, file)| file.ends_with(".wasm") && !file.contains('/'))
}

/// The first folder of `path` and the rest of it. A record of verification can have any name, and is no verdict's.
pub(super) fn in_a_folder_of_a_verdict(path: &str) -> Option<(&str, &str)> {
    path.split_once('/').filter(|(folder, _)| *folder != VERIFICATIONS)
}

pub fn is_original(path: &str) -> bool {
    is_binary(path) && path.contains("/source")
}

/// A verdict's name is also a folder's, on every system.
pub fn check_verdict_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        && (1..=200).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && !name.ends_with('.');
    ensure!(
        is_plain,
        "{name:?} cannot name a verdict: use up to 200 letters, digits and `_`, with `-` or `.` only between them"
    );
    let mut taken =
        [INDEX, RECORD, SUMMARY, GUIDE, RAW_KEY, PEM_KEY, MATRIX, PAGES, FRONT_PAGE, MATRIX_PAGE, VERIFICATIONS]
            .into_iter();
    ensure!(
        !taken.any(|taken| taken.eq_ignore_ascii_case(name)),
        "`{name}` cannot name a verdict: the evidence has a file of that name"
    );
    Ok(())
}

/// Refuses a path that some system would unpack outside its folder, or under another path's name.
pub fn check_path(path: &str) -> Result<()> {
    ensure!(path.len() <= MAX_PATH_BYTES, "a path is longer than the limit of {MAX_PATH_BYTES} bytes");
    ensure!(!path.starts_with('/') && !path.split('/').any(|part| part == ".."), "{path:?} climbs out of the folder");
    let is_plain = |part: &str| !matches!(part, "" | ".") && !part.contains(|c: char| c == '\\' || c.is_control());
    ensure!(path.split('/').all(is_plain), "{path:?} is not a plain path");
    Ok(())
}

/// A source's path as one that stays inside `sources/`: `../x.c` becomes `%2E%2E/x.c`, and `/x.c` becomes `%/x.c`.
pub(super) fn escape(source: &str) -> String {
    let escape_part = |part: &str| match part {
        "" => "%".to_owned(),
        "." | ".." => "%2E".repeat(part.len()),
        _ => (part.chars())
            .map(|c| match c.is_control() || "%\\:*?\"<>|".contains(c) {
                true => format!("%{:02X}", u32::from(c)),
                false => c.to_string(),
            })
            .collect(),
    };
    source.split('/').map(escape_part).collect::<Vec<_>>().join("/")
}

/// The inverse of [`escape`]. `None` for a path that it cannot have given.
pub(super) fn unescape(stored: &str) -> Option<String> {
    let mut pieces = stored.split('%');
    let mut source = pieces.next()?.to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|code| u8::from_str_radix(code, 16).ok()) {
            Some(code) => source.extend([code.into()].into_iter().chain(piece[2..].chars())),
            None => source.push_str(piece),
        }
    }
    (escape(&source) == stored).then_some(source)
}
