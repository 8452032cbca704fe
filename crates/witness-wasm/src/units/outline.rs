//! What the compiler says of one unit.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};
use witness_core::model::OutlineSource;
use witness_outline::clang::{Invocation, Reading, Unit};
use witness_outline::tree::{Tree, Usage};

use super::twin::{Fingerprint, TwinFunction, read_twin};
use crate::read::{is_installed, join_paths, looks_foreign};

/// In evidence, paths are the report's names, and a tree is an index, since units share their headers.
#[derive(Clone, Serialize, Deserialize)]
pub struct UnitOutline<T = Tree> {
    pub main: String,
    pub source: OutlineSource,
    /// A file that the preprocessor read in several ways is here once for each.
    pub files: Vec<FileOutline<T>>,
    /// In the order of their keys. An optimised unit has none.
    pub functions: Vec<TwinFunction>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileOutline<T = Tree> {
    pub path: String,
    /// Of the text that the tree was made from.
    pub md5: [u8; 16],
    /// Or why it has none.
    pub tree: Result<T, String>,
    pub usage: Usage,
}

impl UnitOutline {
    pub fn make(invocation: &Invocation, source: OutlineSource) -> Result<Self> {
        let folder = invocation.directory.to_string_lossy();
        let is_toolchain = |path: &Path| {
            let path = join_paths("", &path.canonicalize().as_deref().unwrap_or(path).to_string_lossy());
            looks_foreign(&path) && is_installed(&path, &folder)
        };
        let mut unit = Unit::read(invocation, &is_toolchain)?;
        let (mut files, mut numbers): (Vec<FileOutline>, Vec<Option<u32>>) = (Vec::new(), Vec::new());
        let mut by_path: HashMap<String, Vec<usize>> = HashMap::new();
        for Reading { path, tree } in std::mem::take(&mut unit.readings) {
            let Some(read) = tree else {
                numbers.push(None);
                continue;
            };
            let (mut tree, usage) =
                read.map_or_else(|fault| (Err(fault), Usage::default()), |(tree, usage)| (Ok(tree), usage));
            for included in tree.iter_mut().flat_map(|tree| &mut tree.included) {
                *included = on_disk(invocation, included);
            }
            let namesakes = by_path.entry(path.clone()).or_default();
            let index = namesakes.iter().copied().find(|&index| files[index].tree == tree).unwrap_or(files.len());
            if index == files.len() {
                let md5 = Md5::digest(unit.written(&path).unwrap_or_default()).into();
                files.push(FileOutline { path: on_disk(invocation, &path), md5, tree, usage });
                namesakes.push(index);
            } else {
                files[index].usage.add(usage);
            }
            numbers.push(Some(index as u32));
        }
        let functions = unit.twin.as_ref().map(|object| read_twin(object, &unit, &numbers)).transpose();
        let functions = functions.context("its compiler gives no WebAssembly")?.unwrap_or_default();
        Ok(Self { main: on_disk(invocation, &invocation.source), source, files, functions })
    }

    /// Whether each file still has the text that was outlined.
    pub fn is_fresh(&self) -> bool {
        self.files
            .iter()
            .all(|file| <[u8; 16]>::from(Md5::digest(std::fs::read(&file.path).unwrap_or_default())) == file.md5)
    }
}

impl<T> UnitOutline<T> {
    pub fn twin_of<'f>(&self, function: &'f Fingerprint) -> Option<&TwinFunction> {
        let named = |name: &'f str| {
            let from = self.functions.partition_point(|twin| twin.fingerprint.key() < (function.digest, name));
            self.functions[from..].iter().take_while(move |twin| twin.fingerprint.key() == (function.digest, name))
        };
        // With `-gline-tables-only`, a function has no line.
        let is_on_line = |twin: &&TwinFunction| function.line.is_none_or(|line| twin.fingerprint.line == Some(line));
        let mut twins = function.names().flat_map(named).filter(is_on_line);
        twins.next().filter(|_| twins.next().is_none())
    }
}

/// Absolute. Only the disk knows where `..` leads after a link.
fn on_disk(invocation: &Invocation, path: &str) -> String {
    let whole = invocation.directory.join(path);
    let real = path.contains("..").then(|| dunce::canonicalize(&whole).ok()).flatten();
    join_paths("", &real.unwrap_or(whole).to_string_lossy())
}
