//! Source maps. For Wasm they have one line, whose columns are offsets in the module.

use anyhow::{Result, bail, ensure};
use md5::{Digest, Md5};
use witness_outline::{FileId, Point};

pub struct SourceMap {
    /// Each path, with the checksum of the text that the map quotes.
    pub files: Vec<(String, Option<[u8; 16]>)>,
    /// In order of their offsets. A position's file is an index into `files`.
    pub rows: Vec<(u32, Option<Point>)>,
}

impl SourceMap {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let map = match sourcemap::SourceMap::from_slice(bytes) {
            Ok(map) => map,
            Err(sourcemap::Error::BadJson(_)) => bail!("it is neither WebAssembly nor a source map"),
            Err(error) => bail!("its mappings are malformed: {error}"),
        };
        let mut rows = Vec::new();
        for token in map.tokens() {
            ensure!(token.get_dst_line() == 0, "it maps several lines, as the source map of a script does");
            let (line, column) = token.get_src();
            ensure!(line.max(column) < u32::MAX / 2, "its mappings are malformed: a position is negative");
            // A source map counts lines and columns from 0.
            let position = token.has_source().then(|| Point {
                file: FileId::new(token.get_src_id() as usize),
                part: 0,
                line: line + 1,
                column: column + 1,
            });
            rows.push((token.get_dst_col(), position));
        }
        let checksum = |index: u32| map.get_source_contents(index).map(|text| Md5::digest(text).into());
        let files = (0..).zip(map.sources()).map(|(index, path)| (path.to_owned(), checksum(index)));
        Ok(Self { files: files.collect(), rows })
    }
}
