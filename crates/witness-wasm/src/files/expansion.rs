//! The preprocessed text that `witness cc` leaves in a module.
//!
//! Each unit adds one record to a custom section, and the linker joins them. A record is its length, then deflated: a
//! line of JSON, and the preprocessor's output without the system's headers.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use md5::{Digest, Md5};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Section};

use crate::read::{EXPANSION_SECTION, Module, join_paths};

const MAX_RECORD_BYTES: u64 = 256 << 20;
const MAX_LINES: usize = 1 << 24;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)^# (\d+) "((?:\\.|[^"\\])*)"((?: \d)*)\s*$"#).expect("valid"));

#[derive(Default, Serialize, Deserialize)]
pub struct ExpansionHeader {
    /// Where the compiler ran, and the source that it was given.
    pub directory: String,
    pub unit: String,
    /// What the debug information has in place of the start of a path. The last that fits applies.
    pub prefix_map: Vec<(String, String)>,
    /// Of each file as it was written, by its name in the markers.
    pub md5: BTreeMap<String, [u8; 16]>,
}

/// A file's lines so far, whether it has come in several forms, and its checksum.
type Gathered<'a> = (Vec<&'a [u8]>, bool, Option<[u8; 16]>);

/// One unit's files, by the paths that the debug information has.
pub struct Expansion {
    pub unit: String,
    pub files: BTreeMap<String, Expanded>,
}

#[derive(PartialEq)]
pub struct Expanded {
    /// Line for line with the written file. `None` if the unit includes it in several forms.
    pub text: Option<Vec<u8>>,
    pub md5: Option<[u8; 16]>,
}

/// The line that a marker sets, its file, and whether that is the system's.
fn marker(line: &[u8]) -> Option<(usize, String, bool)> {
    let parts = line.starts_with(b"# ").then(|| MARKER.captures(line))??;
    let (mut name, mut bytes) = (Vec::new(), parts[2].iter().copied());
    while let Some(byte) = bytes.next() {
        name.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(first @ b'0'..=b'3') => [first]
                .into_iter()
                .chain(bytes.by_ref().take(2))
                .fold(0u8, |code, digit| code.wrapping_mul(8).wrapping_add(digit & 7)),
            escaped => escaped.unwrap_or(byte),
        });
    }
    let name = String::from_utf8_lossy(&name).into_owned();
    let is_system = parts[3].contains(&b'3') || name.starts_with('<');
    Some((str::from_utf8(&parts[1]).ok()?.parse().ok()?, name, is_system))
}

/// The custom section to append to what was compiled from `preprocessed`.
pub fn expansion_section(mut header: ExpansionHeader, preprocessed: &[u8]) -> Result<Vec<u8>> {
    let (mut kept, mut is_own) = (Vec::new(), false);
    for line in preprocessed.split_inclusive(|&byte| byte == b'\n') {
        if let Some((_, name, is_system)) = marker(line) {
            is_own = !is_system;
            if is_own
                && !header.md5.contains_key(&name)
                && let Ok(written) = witness_io::files::read(name.as_ref())
            {
                header.md5.insert(name, Md5::digest(written).into());
            }
        }
        kept.extend_from_slice(if is_own { line } else { &[] });
    }
    let mut record = flate2::write::DeflateEncoder::new(Vec::new(), Compression::fast());
    record.write_all(&[serde_json::to_vec(&header)?, b"\n".to_vec(), kept].concat())?;
    let record = record.finish()?;
    let mut section = Vec::new();
    CustomSection {
        name: EXPANSION_SECTION.into(),
        data: [&u32::try_from(record.len())?.to_le_bytes()[..], &record].concat().into(),
    }
    .append_to(&mut section);
    Ok(section)
}

/// In the order in which the units were linked.
pub fn expansions(module: &Module) -> Result<Vec<Expansion>> {
    let mut found = Vec::new();
    for (_, mut rest) in
        module.sections.iter().filter_map(|section| section.custom).filter(|(name, _)| *name == EXPANSION_SECTION)
    {
        while let Some((length, after)) = rest.split_first_chunk() {
            let (record, mut bytes);
            (record, rest) =
                after.split_at_checked(u32::from_le_bytes(*length) as usize).context("a record is cut short")?;
            bytes = Vec::new();
            flate2::read::DeflateDecoder::new(record).take(MAX_RECORD_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(
                bytes.len() as u64 <= MAX_RECORD_BYTES,
                "a record is larger than the limit of {MAX_RECORD_BYTES} bytes"
            );
            found.push(read_record(&bytes)?);
        }
    }
    Ok(found)
}

fn read_record(bytes: &[u8]) -> Result<Expansion> {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let header: ExpansionHeader = serde_json::from_slice(lines.next().unwrap_or_default())?;
    let mapped = |path: &str| {
        header
            .prefix_map
            .iter()
            .rev()
            .find_map(|(from, to)| Some(format!("{to}{}", path.strip_prefix(from)?)))
            .unwrap_or(path.to_owned())
    };
    let recorded = |name: &str| join_paths(&mapped(&header.directory), &mapped(name));

    let mut files: BTreeMap<String, Gathered> = BTreeMap::new();
    let (mut path, mut number) = (String::new(), 0);
    for line in lines {
        if let Some((first, name, _)) = marker(line) {
            (path, number) = (recorded(&name), first);
            files.entry(path.clone()).or_default().2 = header.md5.get(&name).copied();
            continue;
        }
        ensure!(number <= MAX_LINES, "a file has more than the limit of {MAX_LINES} lines");
        let is_code = !matches!(line.trim_ascii(), [] | [b'#', ..]);
        if let (Some((known, is_ambiguous, _)), true) = (files.get_mut(&path), is_code && number > 0) {
            known.resize(known.len().max(number), &[]);
            *is_ambiguous |= !known[number - 1].is_empty() && known[number - 1] != line;
            known[number - 1] = line;
        }
        number += 1;
    }
    let files = files.into_iter().map(|(path, (lines, is_ambiguous, md5))| {
        (path, Expanded { text: (!is_ambiguous).then(|| lines.join(&b'\n')), md5 })
    });
    Ok(Expansion { unit: recorded(&header.unit), files: files.collect() })
}

/// Whether `witness cc` left text in a module or a component.
pub fn holds_sources(binary: &[u8]) -> bool {
    let mut payloads = wasmparser::Parser::new(0).parse_all(binary).map_while(Result::ok);
    payloads
        .any(|payload| matches!(payload, wasmparser::Payload::CustomSection(own) if own.name() == EXPANSION_SECTION))
}
