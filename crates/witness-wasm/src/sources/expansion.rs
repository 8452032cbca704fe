//! The preprocessed text that `witness cc` compiled.
//!
//! Each unit's text is a file in `.witness`, in the folder where the compiler ran. It is named by its digest, and holds,
//! deflated: a line of JSON, and the preprocessor's output without the system's headers.
//!
//! The unit adds a record to a custom section, and the linker joins them. A record is its length, then a [`Reference`]
//! as JSON. In the modules of formats 1 and 2 it is the deflated text itself.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use md5::{Digest, Md5};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Section};
use witness_core::model::sha256_hex;

use crate::read::{EXPANSION_SECTION, Module, join_paths};

pub const MAX_TEXT_BYTES: u64 = 256 << 20;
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

/// One unit's files, by the paths that the debug information has.
pub struct Expansion {
    unit: String,
    pub(super) files: BTreeMap<String, Expanded>,
}

#[derive(PartialEq)]
pub enum Expanded {
    /// Line for line with the written file, which had this checksum.
    Text { text: Vec<u8>, md5: Option<[u8; 16]> },
    /// The unit includes the file in several forms.
    Ambiguous,
    /// The module names a text that was not found.
    Lost,
}

/// What a module says of one unit.
pub enum Record {
    Beside(Reference),
    InModule(Expansion),
}

#[derive(Serialize, Deserialize)]
pub struct Reference {
    unit: String,
    sha256: String,
}

/// What `witness cc` keeps of one unit.
pub struct Packed {
    /// To append to what was compiled.
    pub section: Vec<u8>,
    /// From the folder where the compiler ran.
    pub path: String,
    pub contents: Vec<u8>,
}

/// The preprocessor's note that the next line is line `line` of `file`.
struct Marker {
    line: usize,
    file: String,
    is_system: bool,
}

/// A file's lines so far.
#[derive(Default)]
struct Gathered<'a> {
    lines: Vec<&'a [u8]>,
    is_ambiguous: bool,
    md5: Option<[u8; 16]>,
}

impl Record {
    pub fn unit(&self) -> &str {
        match self {
            Self::Beside(reference) => &reference.unit,
            Self::InModule(expansion) => &expansion.unit,
        }
    }
}

impl Reference {
    pub fn path(&self) -> String {
        format!("{}/{}", Expansion::FOLDER, self.sha256)
    }

    pub fn is_of(&self, bytes: &[u8]) -> bool {
        sha256_hex(bytes) == self.sha256
    }
}

impl Marker {
    fn read(line: &[u8]) -> Option<Self> {
        let parts = line.starts_with(b"# ").then(|| MARKER.captures(line))??;
        let file = String::from_utf8_lossy(&unescaped(&parts[2])).into_owned();
        let is_system = parts[3].contains(&b'3') || file.starts_with('<');
        Some(Self { line: str::from_utf8(&parts[1]).ok()?.parse().ok()?, file, is_system })
    }
}

/// A marker has `\\`, `\"`, and three octal digits for a byte outside ASCII.
fn unescaped(name: &[u8]) -> Vec<u8> {
    let (mut plain, mut bytes) = (Vec::new(), name.iter().copied());
    while let Some(byte) = bytes.next() {
        let escaped = if byte == b'\\' { bytes.next() } else { None };
        plain.push(match escaped {
            Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first & 7, |code, digit| code << 3 | digit & 7),
            _ => escaped.unwrap_or(byte),
        });
    }
    plain
}

impl ExpansionHeader {
    fn mapped(&self, path: &str) -> String {
        let mut maps = self.prefix_map.iter().rev();
        maps.find_map(|(from, to)| Some(format!("{to}{}", path.strip_prefix(from)?))).unwrap_or(path.to_owned())
    }

    /// The path that the debug information has for a file that the compiler called `name`.
    fn recorded(&self, name: &str) -> String {
        join_paths(&self.mapped(&self.directory), &self.mapped(name))
    }
}

impl Expansion {
    pub const FOLDER: &str = ".witness";

    /// Paths are written as the debug information has them, so that they say no more than the module does.
    pub fn pack(header: &ExpansionHeader, preprocessed: &[u8]) -> Result<Packed> {
        let mut kept_header = ExpansionHeader { unit: header.recorded(&header.unit), ..ExpansionHeader::default() };
        let (mut kept, mut is_own) = (Vec::new(), false);
        for line in preprocessed.split_inclusive(|&byte| byte == b'\n') {
            match Marker::read(line) {
                Some(Marker { is_system: true, .. }) => is_own = false,
                Some(Marker { line, file, .. }) => {
                    is_own = true;
                    let recorded = header.recorded(&file);
                    writeln!(kept, "# {line} \"{}\"", recorded.replace('"', "\\\""))?;
                    if !kept_header.md5.contains_key(&recorded)
                        && let Ok(written) = witness_io::files::read(file.as_ref())
                    {
                        kept_header.md5.insert(recorded, Md5::digest(written).into());
                    }
                }
                None if is_own => kept.extend_from_slice(line),
                None => {}
            }
        }
        let mut deflater = flate2::write::DeflateEncoder::new(Vec::new(), Compression::fast());
        deflater.write_all(&[serde_json::to_vec(&kept_header)?, b"\n".to_vec(), kept].concat())?;
        let contents = deflater.finish()?;

        let reference = Reference { unit: kept_header.unit, sha256: sha256_hex(&contents) };
        let record = serde_json::to_vec(&reference)?;
        let data = [&u32::try_from(record.len())?.to_le_bytes()[..], &record].concat();
        let mut section = Vec::new();
        CustomSection { name: EXPANSION_SECTION.into(), data: data.into() }.append_to(&mut section);
        Ok(Packed { section, path: reference.path(), contents })
    }

    pub(super) fn read(deflated: &[u8]) -> Result<Self> {
        let mut bytes = Vec::new();
        flate2::read::DeflateDecoder::new(deflated).take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_TEXT_BYTES,
            "a unit's text is larger than the limit of {MAX_TEXT_BYTES} bytes"
        );
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let header: ExpansionHeader = serde_json::from_slice(lines.next().unwrap_or_default())?;

        let mut files: BTreeMap<String, Gathered> = BTreeMap::new();
        let (mut path, mut number) = (String::new(), 0);
        for line in lines {
            if let Some(marker) = Marker::read(line) {
                (path, number) = (header.recorded(&marker.file), marker.line);
                files.entry(path.clone()).or_default().md5 = header.md5.get(&marker.file).copied();
                continue;
            }
            ensure!(number <= MAX_LINES, "a file has more than the limit of {MAX_LINES} lines");
            let is_code = !matches!(line.trim_ascii(), [] | [b'#', ..]);
            if let (Some(file), true) = (files.get_mut(&path), is_code && number > 0) {
                file.set_line(number, line);
            }
            number += 1;
        }
        let files = files.into_iter().map(|(path, file)| (path, file.finish())).collect();
        Ok(Self { unit: header.recorded(&header.unit), files })
    }
}

impl<'a> Gathered<'a> {
    fn set_line(&mut self, number: usize, text: &'a [u8]) {
        self.lines.resize(self.lines.len().max(number), &[]);
        let known = std::mem::replace(&mut self.lines[number - 1], text);
        self.is_ambiguous |= !known.is_empty() && known != text;
    }

    fn finish(self) -> Expanded {
        if self.is_ambiguous {
            Expanded::Ambiguous
        } else {
            Expanded::Text { text: self.lines.join(&b'\n'), md5: self.md5 }
        }
    }
}

/// In the order in which the units were linked.
pub fn records(module: &Module) -> Result<Vec<Record>> {
    let mut found = Vec::new();
    let sections = module.sections.iter().filter_map(|section| section.custom);
    for (_, data) in sections.filter(|(name, _)| *name == EXPANSION_SECTION) {
        for record in split(data)? {
            found.push(match reference(record) {
                Some(reference) => Record::Beside(reference),
                None => Record::InModule(Expansion::read(record)?),
            });
        }
    }
    Ok(found)
}

fn split(mut section: &[u8]) -> Result<Vec<&[u8]>> {
    let mut records = Vec::new();
    while let Some((length, after)) = section.split_first_chunk() {
        let (record, rest) =
            after.split_at_checked(u32::from_le_bytes(*length) as usize).context("a record is cut short")?;
        records.push(record);
        section = rest;
    }
    Ok(records)
}

/// A digest becomes a file name, so nothing else passes for one.
fn reference(record: &[u8]) -> Option<Reference> {
    let reference: Reference = serde_json::from_slice(record).ok()?;
    reference.sha256.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(reference)
}

/// Whether a module or a component holds source text, as those that the `witness cc` of 1.1 compiled do.
pub fn holds_sources(binary: &[u8]) -> bool {
    let holds_text =
        |data: &[u8]| split(data).is_ok_and(|records| records.into_iter().any(|record| reference(record).is_none()));
    wasmparser::Parser::new(0).parse_all(binary).map_while(Result::ok).any(|payload| match payload {
        wasmparser::Payload::CustomSection(section) => {
            section.name() == EXPANSION_SECTION && holds_text(section.data())
        }
        _ => false,
    })
}
