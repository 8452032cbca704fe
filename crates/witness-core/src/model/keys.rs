//! Keys that name a decision by what it is, so that edits elsewhere leave them alone.

use std::collections::HashMap;

use super::sha256_hex;

/// Hands out keys. Ask in source order: look-alikes within a function are told apart by their rank.
#[derive(Default)]
pub struct Keys {
    /// For each function and text, the files that hold it and how often each does.
    seen: HashMap<String, Vec<(String, u32)>>,
}

impl Keys {
    /// The file counts only when another file has the same text in a function of the same name,
    /// so that renaming a file keeps its keys.
    pub fn next(&mut self, file: &str, function: &str, text: &str) -> String {
        let what: String = function.chars().chain(['\n']).chain(text.split_whitespace().flat_map(str::chars)).collect();
        let files = self.seen.entry(what.clone()).or_default();
        let index = files.iter().position(|(known, _)| known == file).unwrap_or_else(|| {
            files.push((file.to_owned(), 0));
            files.len() - 1
        });
        files[index].1 += 1;
        let file = if index == 0 { "" } else { file };
        sha256_hex(format!("{what}\n{}\n{file}", files[index].1))[..16].to_owned()
    }
}
