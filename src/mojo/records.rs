//! Reduces a stream of probe records, and passes other output through.

use std::collections::HashMap;
use std::io::{ErrorKind, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxBuildHasher;
use witness_core::model::Observation;

use super::meaning::{Meaning, Meanings};
use super::sites::MAX_RECORD_BYTES;

const CHUNK_BYTES: usize = 1 << 16;
const KINDS: [&[u8]; 3] = [b"COVLINE:", b"COVEVAL2:", b"COVBRANCH:"];

/// `None` if the stream held no record. Memory depends only on the number of distinct records.
pub fn reduce(meanings: &Meanings, mut input: impl Read, other: impl Write) -> Result<Option<Observation>> {
    let mut reducer = Reducer { meanings, other, counts: HashMap::default(), distinct: Vec::new(), line: 1 };
    let (mut buffer, mut held) = (vec![0; CHUNK_BYTES], 0);
    loop {
        let filled = match input.read(&mut buffer[held..]) {
            Ok(0) => break,
            Ok(count) => held + count,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error.into()),
        };
        let used = reducer.chunk(&buffer[..filled]).with_context(|| format!("line {}", reducer.line))?;
        buffer.copy_within(used..filled, 0);
        held = filled - used;
    }
    reducer.unfinished_line(&buffer[..held]).with_context(|| format!("line {}", reducer.line))?;
    let Reducer { counts, distinct, .. } = reducer;
    let mut seen = Observation::default();
    distinct.iter().for_each(|(record, meaning)| meaning.add_to(&mut seen, counts[record]));
    Ok((!distinct.is_empty()).then_some(seen))
}

struct Reducer<'a, W> {
    meanings: &'a Meanings,
    other: W,
    /// Nearly every line ends here, so it holds no more than it must, and stays in the cache.
    counts: HashMap<Box<[u8]>, u64, FxBuildHasher>,
    distinct: Vec<(Box<[u8]>, Meaning)>,
    line: u64,
}

impl<W: Write> Reducer<'_, W> {
    /// Returns how much of `bytes` it used.
    fn chunk(&mut self, bytes: &[u8]) -> Result<usize> {
        let is_utf16 = self.line == 1 && (bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff"));
        ensure!(!is_utf16, "it is UTF-16; save it as the program wrote it");
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            self.whole_line(&bytes[start..=end])?;
            self.line += 1;
            start = end + 1;
        }
        if start > 0 || bytes.len() < CHUNK_BYTES {
            return Ok(start);
        }
        // A line that fills the buffer is the program's, though a record may still end it.
        let used = record_start(bytes).unwrap_or(bytes.len() - MAX_RECORD_BYTES);
        ensure!(bytes.len() - used <= MAX_RECORD_BYTES + 1, "a record is longer than {MAX_RECORD_BYTES} bytes");
        self.other.write_all(&bytes[..used])?;
        Ok(used)
    }

    fn whole_line(&mut self, line: &[u8]) -> Result<()> {
        if let Some(count) = self.counts.get_mut(line) {
            *count += 1;
            return Ok(());
        }
        // The program's own output may lack a newline, and then a record follows it on the same line.
        let (output, record) = line.split_at(record_start(line).unwrap_or(line.len()));
        self.other.write_all(output)?;
        if !record.is_empty() {
            let text = String::from_utf8_lossy(record);
            let text = text.trim_ascii_end();
            ensure!(record.len() <= MAX_RECORD_BYTES + "\r".len(), "a record is longer than {MAX_RECORD_BYTES} bytes");
            let meaning = self.meanings.of_record(text).with_context(|| format!("the record {text:?}"))?;
            let count = self.counts.entry(record.into()).or_default();
            self.distinct.extend((*count == 0).then(|| (record.into(), meaning)));
            *count += 1;
        }
        Ok(())
    }

    /// `COVLINE:m:1` may be what is left of `COVLINE:m:12`. Only a vector marks its own end.
    fn unfinished_line(&mut self, line: &[u8]) -> Result<()> {
        let is_part_of_kind = line.starts_with(b"COV") && KINDS.iter().any(|kind| kind.starts_with(line));
        match record_start(line).or(is_part_of_kind.then_some(0)) {
            Some(start) if !line.ends_with(b";") => {
                bail!("the record {:?} is truncated: it has no newline", String::from_utf8_lossy(&line[start..]))
            }
            _ => self.whole_line(line),
        }
    }
}

/// A line that starts like a record of another kind is one too. `COVERAGE: 80%`, with its space, is not.
fn record_start(line: &[u8]) -> Option<usize> {
    let kind = line.iter().take_while(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).count();
    if line.starts_with(b"COV") && matches!(line[kind..], [b':', next, ..] if !next.is_ascii_whitespace()) {
        return Some(0);
    }
    memchr::memchr_iter(b'C', line).find(|&at| KINDS.iter().any(|kind| line[at..].starts_with(kind)))
}
