//! The text of a source file, by lines and columns.

use std::ops::Range;

/// The longest text that is kept of a statement or a call.
pub const MAX_BRIEF_BYTES: usize = 60;
/// The longest text that is kept of a decision or a condition.
pub const MAX_TEXT_BYTES: usize = 2000;

/// Where each line starts.
#[derive(Default)]
pub struct Lines {
    starts: Vec<usize>,
    length: usize,
}

impl Lines {
    /// As rustc counts them.
    pub fn of(text: &[u8]) -> Self {
        Self::ending_at(memchr::memchr_iter(b'\n', text), text)
    }

    /// As clang does, for which a lone carriage return ends a line too.
    pub fn of_c(text: &[u8]) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
        Self::ending_at(ends, text)
    }

    fn ending_at(ends: impl Iterator<Item = usize>, text: &[u8]) -> Self {
        Self { starts: std::iter::once(0).chain(ends.map(|end| end + 1)).collect(), length: text.len() }
    }

    pub fn line_and_column(&self, offset: usize) -> (u32, u32) {
        let line = self.starts.partition_point(|&start| start <= offset);
        (line as u32, (offset - self.starts[line - 1] + 1) as u32)
    }

    /// The bytes of a line, with its end.
    pub fn line(&self, number: u32) -> Option<Range<usize>> {
        let index = (number as usize).checked_sub(1)?;
        Some(*self.starts.get(index)?..self.starts.get(index + 1).copied().unwrap_or(self.length))
    }

    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let line = self.line(line)?;
        Some(line.start + (column as usize).checked_sub(1)?).filter(|&offset| offset <= line.end)
    }
}

pub fn one_line(text: &[u8]) -> String {
    let mut line = String::with_capacity(text.len());
    for word in String::from_utf8_lossy(text).split_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}

/// No more than the start of its first line.
pub fn brief(text: &[u8]) -> String {
    let start = &text[..text.len().min(MAX_BRIEF_BYTES)];
    let start = start.split(|&byte| byte == b'\n').next().unwrap_or(start);
    one_line(start) + if start.len() < text.len() { "…" } else { "" }
}
