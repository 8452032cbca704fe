//! How records name a place in the source. The rewrite and the reader both derive it from file paths.

use std::collections::HashMap;

/// A write of this size to a pipe is never split, on any POSIX system.
pub const MAX_RECORD_BYTES: usize = 512;
pub const MAX_MODULE_BYTES: usize = 480;

/// Hands out the `MODULE:LINE` of one file's probes.
#[derive(Default)]
pub struct Sites {
    module: String,
    decisions_on_line: HashMap<u32, u32>,
    statements_on_line: HashMap<u32, u32>,
}

impl Sites {
    /// MODULE is the file's name without `.mojo`, or its whole path where two files share a name.
    pub fn of_files<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Vec<Self> {
        let paths = paths.map(|path| path.strip_suffix(".mojo").unwrap_or(path));
        let stem = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
        let mut uses = HashMap::<&str, u32>::new();
        paths.clone().for_each(|path| *uses.entry(stem(path)).or_default() += 1);
        let module = |path| escape(if uses[stem(path)] == 1 { stem(path) } else { path });
        paths.map(|path| Self { module: module(path), ..Self::default() }).collect()
    }

    pub fn module(&self) -> &str {
        &self.module
    }

    pub fn line(&self, line: u32) -> String {
        format!("{}:{line}", self.module)
    }

    /// Ask in the manifest's order. A line's later decisions are `MODULE#2:LINE` and so on.
    pub fn next_decision(&mut self, line: u32) -> String {
        let rank = self.decisions_on_line.entry(line).or_default();
        *rank += 1;
        if *rank == 1 { self.line(line) } else { format!("{}#{rank}:{line}", self.module) }
    }

    /// Ask in the manifest's order. A line's later statements are `MODULE#s2:LINE` and so on.
    pub fn next_statement(&mut self, line: u32) -> String {
        let rank = self.statements_on_line.entry(line).or_default();
        *rank += 1;
        if *rank == 1 { self.line(line) } else { format!("{}#s{rank}:{line}", self.module) }
    }

    /// The alternative with this index, of the `case` on `line`.
    pub fn alternative(&self, line: u32, index: usize) -> String {
        format!("{}#a{}:{line}", self.module, index + 1)
    }

    /// Where a `match` arrives when none of its cases fits.
    pub fn no_case(&self, line: u32) -> String {
        format!("{}#else:{line}", self.module)
    }
}

/// The length of the longest record about a decision.
pub fn record_bytes(site: &str, conditions: usize) -> usize {
    "COVEVAL2:".len() + site.len() + ":T:".len() + conditions + ";\n".len()
}

/// The name stands in a Mojo string and between a record's colons.
fn escape(name: &str) -> String {
    let byte = |byte: u8| match byte {
        b'_' | b'-' | b'.' | b'/' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(byte).collect()
}
