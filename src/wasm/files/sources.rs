//! The source files behind a set of modules: read, checked against the debug information, and parsed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use md5::{Digest, Md5};
use rayon::prelude::*;
use witness_core::model::SourceLink;

use super::scope::{Located, Scope, is_foreign, recorded_path};
use crate::internal::source::{Language, Outline, Point, is_renumbered, outline};
use crate::internal::wasm::Origin;
use crate::internal::wasm::read::{DebugPath, Position};

/// The largest source file that is read. A larger one is measured at object level.
const MAX_SOURCE_BYTES: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub struct File {
    pub name: String,
    pub in_scope: bool,
    pub link: SourceLink,
    pub text: Option<Vec<u8>>,
    /// Absent unless the file is in scope, matches the code, and is in a language that can be parsed.
    pub outline: Option<Outline>,
    on_disk: Option<PathBuf>,
    checksums: BTreeSet<[u8; 16]>,
    line_starts: Vec<usize>,
    is_renumbered: bool,
}

pub struct Sources<'a> {
    pub scope: Scope<'a>,
    /// A [`Position`] names its file by the index here.
    pub files: Vec<File>,
    pub debug_paths: BTreeMap<String, String>,
    by_name: HashMap<String, u32>,
    by_recorded_path: HashMap<String, u32>,
}

impl<'a> Sources<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self {
            scope,
            files: Vec::new(),
            debug_paths: BTreeMap::new(),
            by_name: HashMap::new(),
            by_recorded_path: HashMap::new(),
        }
    }

    pub fn intern(&mut self, path: DebugPath) -> u32 {
        let recorded = recorded_path(&path);
        let index = self.by_recorded_path.get(&recorded).copied().unwrap_or_else(|| {
            let located = self.scope.locate(&path);
            if located.name != recorded {
                self.debug_paths.insert(recorded.clone(), located.name.clone());
            }
            self.add(located)
        });
        self.by_recorded_path.insert(recorded, index);
        self.files[index as usize].checksums.extend(path.md5);
        index
    }

    fn add(&mut self, Located { name, on_disk }: Located) -> u32 {
        *self.by_name.entry(name.clone()).or_insert_with(|| {
            self.files.push(File { in_scope: self.scope.contains(&name), name, on_disk, ..Default::default() });
            self.files.len() as u32 - 1
        })
    }

    /// `positions` are those of all compiled code.
    pub fn load(&mut self, origin: &Origin, positions: impl Iterator<Item = Position>) -> Result<()> {
        for listed in self.scope.listed_files()? {
            self.add(listed);
        }
        let mut points = vec![Vec::new(); self.files.len()];
        positions.for_each(|position| points[position.file as usize].push(position.point));
        self.files.par_iter_mut().zip(points).filter(|(file, _)| file.in_scope).for_each(|(file, points)| {
            file.text = match origin {
                Origin::Disk { .. } => {
                    file.on_disk.as_ref().and_then(|path| crate::files::read_at_most(path, MAX_SOURCE_BYTES).ok())
                }
                Origin::Archived { files, .. } => files.get(&file.name).cloned(),
            };
            file.examine(&points);
        });
        let test_modules: Vec<String> = self.files.iter().flat_map(File::test_modules).collect();
        for file in &mut self.files {
            let is_in = |module: &String| {
                file.name.strip_prefix(module).is_some_and(|rest| rest == ".rs" || rest.starts_with('/'))
            };
            if test_modules.iter().any(is_in) {
                (file.in_scope, file.outline, file.text) = (false, None, None);
            }
        }
        Ok(())
    }

    pub fn file(&self, index: u32) -> &File {
        &self.files[index as usize]
    }

    pub fn outline(&self, file: u32) -> Option<&Outline> {
        self.file(file).outline.as_ref()
    }

    pub fn contains(&self, position: Position) -> bool {
        self.file(position.file).in_scope
            && self.outline(position.file).is_none_or(|outline| !outline.is_test(position.point))
    }
}

impl File {
    fn examine(&mut self, points: &[Point]) {
        let Some(text) = &self.text else {
            self.link = SourceLink::Missing;
            return;
        };
        self.line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect();
        let language = Language::of(&self.name);
        // rustc drops the mark before it counts columns.
        let parsed = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| language == Some(Language::Rust)).unwrap_or(text);
        let checksum: [u8; 16] = Md5::digest(text).into();
        self.is_renumbered = language.is_some_and(|known| known != Language::Rust) && is_renumbered(&self.name, text);
        self.link = match self.checksums.len() {
            _ if self.is_renumbered => SourceLink::Mismatched,
            0 if points.iter().all(|&point| self.could_have_code_at(point)) => SourceLink::Unverified,
            1 if self.checksums.contains(&checksum) => SourceLink::Checksum,
            _ => SourceLink::Mismatched,
        };
        let lines_with_code = points.iter().map(|point| point.line).collect();
        let language = language.filter(|_| self.link != SourceLink::Mismatched);
        self.outline = language.map(|language| outline(&self.name, language, parsed, &lines_with_code));
    }

    /// Compilers point at the start of a token, or just past the end of one.
    fn could_have_code_at(&self, point: Point) -> bool {
        let Some(line) = self.line(point.line) else { return false };
        let at = |column: u32| line.get((column as usize).wrapping_sub(1)).filter(|byte| !byte.is_ascii_whitespace());
        let is_exact = Language::of(&self.name).is_some() && point.line > 1 && point.column > 1;
        !is_exact || at(point.column).or(at(point.column - 1)).is_some()
    }

    pub fn line(&self, number: u32) -> Option<&[u8]> {
        let (text, index) = (self.text.as_ref()?, (number as usize).checked_sub(1)?);
        Some(&text[*self.line_starts.get(index)?..self.line_starts.get(index + 1).copied().unwrap_or(text.len())])
    }

    /// The rest of the line, in a file that is known to match the code.
    pub fn text_at(&self, point: Point) -> Option<&[u8]> {
        self.line(point.line)?.get((point.column as usize).checked_sub(1)?..).filter(|_| self.outline.is_some())
    }

    /// The paths, without `.rs`, of the modules that this file declares for tests only.
    fn test_modules(&self) -> Vec<String> {
        let (folder, file) = self.name.split_at(self.name.rfind('/').map_or(0, |slash| slash + 1));
        let own =
            if matches!(file, "lib.rs" | "main.rs" | "mod.rs") { String::new() } else { file.replace(".rs", "/") };
        self.outline
            .iter()
            .flat_map(|outline| &outline.test_modules)
            .map(|name| format!("{folder}{own}{name}"))
            .collect()
    }

    /// What a user should know about a file that has code in scope.
    pub fn warnings(&self) -> Vec<String> {
        let name = &self.name;
        match self.link {
            SourceLink::Missing if is_foreign(name) => Vec::new(),
            SourceLink::Missing => vec![format!(
                "cannot read the source file {name}, so its code is measured at object level; see --source-root and --remap-path"
            )],
            SourceLink::Mismatched if self.is_renumbered => {
                vec![format!("{name} renumbers its own lines with #line, so its code is measured at object level")]
            }
            SourceLink::Mismatched => vec![format!(
                "{name} does not match the module, so its code is measured at object level; build the module again"
            )],
            _ => self.outline.iter().flat_map(|outline| outline.warnings.clone()).collect(),
        }
    }
}
