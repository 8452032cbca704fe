//! Source maps of version 3. For Wasm they have one line, whose columns are offsets in the module.

use anyhow::{Context, Result, ensure};
use md5::{Digest, Md5};
use serde::Deserialize;

use crate::internal::source::Point;

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    version: u32,
    sources: Vec<String>,
    #[serde(default)]
    sources_content: Vec<Option<String>>,
    mappings: String,
}

pub struct SourceMap {
    /// Each path, with the checksum of the text that the map quotes.
    pub files: Vec<(String, Option<[u8; 16]>)>,
    /// In order of their offsets. A position's file is an index into `files`.
    pub rows: Vec<(u32, Option<Point>)>,
}

impl SourceMap {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let Written { version, sources, sources_content, mappings } =
            serde_json::from_slice(bytes).context("it is neither WebAssembly nor a source map")?;
        ensure!(version == 3, "it is a source map of version {version}, and witness reads version 3");
        let mappings = mappings.trim_end_matches(';');
        ensure!(!mappings.contains(';'), "it maps several lines, as the source map of a script does");
        // The offset, the file, the line and the column. Each is given as a step from the last.
        let (mut rows, mut fields) = (Vec::new(), [0u32; 4]);
        for segment in mappings.split(',').filter(|segment| !segment.is_empty()) {
            let malformed = || format!("its mapping `{segment:.40}` is malformed");
            let steps = numbers(segment).filter(|steps| matches!(steps.len(), 1 | 4 | 5)).with_context(malformed)?;
            for (field, &step) in fields.iter_mut().zip(&steps) {
                *field = field.checked_add_signed(step).filter(|&sum| sum < u32::MAX).with_context(malformed)?;
            }
            let [offset, file, line, column] = fields;
            ensure!(steps.len() == 1 || (file as usize) < sources.len(), malformed());
            rows.push((offset, (steps.len() > 1).then_some(Point { file, line: line + 1, column: column + 1 })));
        }
        rows.sort_by_key(|(offset, _)| *offset);
        let checksums = sources_content.iter().map(|text| Some(Md5::digest(text.as_ref()?).into()));
        Ok(Self { files: sources.into_iter().zip(checksums.chain(std::iter::repeat(None))).collect(), rows })
    }
}

/// Base64 VLQ: five bits to a digit, low ones first, with the sign in the lowest.
fn numbers(segment: &str) -> Option<Vec<i32>> {
    let (mut all, mut value, mut shift) = (Vec::new(), 0i64, 0);
    for letter in segment.bytes() {
        let digit = DIGITS.iter().position(|&known| known == letter).filter(|_| shift < 35)? as i64;
        (value, shift) = (value | (digit & 31) << shift, shift + 5);
        if digit < 32 {
            all.push(i32::try_from(if value & 1 == 1 { -(value >> 1) } else { value >> 1 }).ok()?);
            (value, shift) = (0, 0);
        }
    }
    (shift == 0).then_some(all)
}
