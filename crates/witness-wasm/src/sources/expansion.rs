//! The preprocessed text that `witness cc` compiled.
//!
//! The text of each source file and header is a file in `.witness`, in the folder where the compiler ran. It is named by
//! its digest, and is line for line with the written file. The system's headers have none.
//!
//! Each unit adds a record to a custom section, and the linker joins them. A record is its length, then a [`Listing`] as
//! JSON. In the modules of formats 1 and 2 it is the text itself, deflated: a line of JSON, and the preprocessor's output.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use md5::{Digest, Md5};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Section};
use witness_core::model::sha256_hex;

use crate::read::{EXPANSION_SECTION, Module, join_paths};

pub const MAX_TEXT_BYTES: u64 = 256 << 20;
pub const EXPANSION_FOLDER: &str = ".witness";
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
    /// In formats 1 and 2: of each file as it was written, by its name in the markers.
    pub md5: BTreeMap<String, [u8; 16]>,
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
pub struct Record {
    pub unit: String,
    /// By the paths that the debug information has.
    pub files: BTreeMap<String, Kept>,
}

/// Where the text of one file is.
pub enum Kept {
    Beside(Reference),
    InModule(Expanded),
}

#[derive(Serialize, Deserialize)]
struct Listing {
    unit: String,
    /// `None` for a file that the unit includes in several forms.
    files: BTreeMap<String, Option<Reference>>,
}

#[derive(Serialize, Deserialize)]
pub struct Reference {
    sha256: String,
    /// Of the file as it was written.
    md5: Option<[u8; 16]>,
}

/// What `witness cc` keeps of one unit.
pub struct Packed {
    /// To append to what was compiled.
    pub section: Vec<u8>,
    /// By their paths from the folder where the compiler ran.
    pub files: BTreeMap<String, Vec<u8>>,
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
    /// As the compiler called it.
    name: String,
}

impl Reference {
    pub fn path(&self) -> String {
        format!("{EXPANSION_FOLDER}/{}", self.sha256)
    }

    /// `None` unless `text` is the one that it names.
    pub fn with_text(&self, text: &[u8]) -> Option<Expanded> {
        (sha256_hex(text) == self.sha256).then(|| Expanded::Text { text: text.to_vec(), md5: self.md5 })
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

    /// Cuts the preprocessor's output into files, by the paths that the debug information has.
    fn gather<'a>(&self, preprocessed: &'a [u8]) -> Result<BTreeMap<String, Gathered<'a>>> {
        let mut files: BTreeMap<String, Gathered> = BTreeMap::new();
        let (mut path, mut number) = (None, 0);
        for line in preprocessed.split(|&byte| byte == b'\n') {
            if let Some(marker) = Marker::read(line) {
                (path, number) = ((!marker.is_system).then(|| self.recorded(&marker.file)), marker.line);
                if let Some(path) = &path {
                    files.entry(path.clone()).or_default().name = marker.file;
                }
                continue;
            }
            ensure!(number <= MAX_LINES, "a file has more than the limit of {MAX_LINES} lines");
            let is_code = number > 0 && !matches!(line.trim_ascii(), [] | [b'#', ..]);
            if is_code && let Some(file) = path.as_ref().and_then(|path| files.get_mut(path)) {
                file.set_line(number, line);
            }
            number += 1;
        }
        Ok(files)
    }

    /// Paths are written as the debug information has them, so that a prefix map hides them here too.
    pub fn pack(&self, preprocessed: &[u8]) -> Result<Packed> {
        let mut listing = Listing { unit: self.recorded(&self.unit), files: BTreeMap::new() };
        let mut files = BTreeMap::new();
        for (path, file) in self.gather(preprocessed)? {
            let reference = file.text().map(|text| {
                let md5 = witness_io::files::read(file.name.as_ref()).ok().map(|written| Md5::digest(written).into());
                let reference = Reference { sha256: sha256_hex(&text), md5 };
                files.insert(reference.path(), text);
                reference
            });
            listing.files.insert(path, reference);
        }
        let record = serde_json::to_vec(&listing)?;
        let data = [&u32::try_from(record.len())?.to_le_bytes()[..], &record].concat();
        let mut section = Vec::new();
        CustomSection { name: EXPANSION_SECTION.into(), data: data.into() }.append_to(&mut section);
        Ok(Packed { section, files })
    }
}

impl Record {
    fn of_listing(Listing { unit, files }: Listing) -> Self {
        let kept = |reference: Option<Reference>| reference.map_or(Kept::InModule(Expanded::Ambiguous), Kept::Beside);
        Self { unit, files: files.into_iter().map(|(path, reference)| (path, kept(reference))).collect() }
    }

    fn of_text(deflated: &[u8]) -> Result<Self> {
        let mut bytes = Vec::new();
        flate2::read::DeflateDecoder::new(deflated).take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_TEXT_BYTES, "a record is larger than the limit of {MAX_TEXT_BYTES} bytes");
        let (header, preprocessed) = bytes.split_at(memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()));
        let header: ExpansionHeader = serde_json::from_slice(header)?;
        let mut files = BTreeMap::new();
        for (path, file) in header.gather(preprocessed)? {
            let md5 = header.md5.get(&file.name).copied();
            files.insert(
                path,
                Kept::InModule(file.text().map_or(Expanded::Ambiguous, |text| Expanded::Text { text, md5 })),
            );
        }
        Ok(Self { unit: header.recorded(&header.unit), files })
    }
}

impl<'a> Gathered<'a> {
    fn set_line(&mut self, number: usize, text: &'a [u8]) {
        self.lines.resize(self.lines.len().max(number), &[]);
        let known = std::mem::replace(&mut self.lines[number - 1], text);
        self.is_ambiguous |= !known.is_empty() && known != text;
    }

    fn text(&self) -> Option<Vec<u8>> {
        (!self.is_ambiguous).then(|| self.lines.join(&b'\n'))
    }
}

/// In the order in which the units were linked.
pub fn records(module: &Module) -> Result<Vec<Record>> {
    let mut found = Vec::new();
    let sections = module.sections.iter().filter_map(|section| section.custom);
    for (_, data) in sections.filter(|(name, _)| *name == EXPANSION_SECTION) {
        for record in split(data)? {
            found.push(match listing(record) {
                Some(listing) => Record::of_listing(listing),
                None => Record::of_text(record)?,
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
fn listing(record: &[u8]) -> Option<Listing> {
    let listing: Listing = serde_json::from_slice(record).ok()?;
    let is_digest = |reference: &Reference| reference.sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
    listing.files.values().flatten().all(is_digest).then_some(listing)
}

/// Whether a module or a component holds source text, as those that the `witness cc` of 1.1 compiled do.
pub fn holds_sources(binary: &[u8]) -> bool {
    let holds_text =
        |data: &[u8]| split(data).is_ok_and(|records| records.into_iter().any(|record| listing(record).is_none()));
    wasmparser::Parser::new(0).parse_all(binary).map_while(Result::ok).any(|payload| match payload {
        wasmparser::Payload::CustomSection(section) => {
            section.name() == EXPANSION_SECTION && holds_text(section.data())
        }
        _ => false,
    })
}
