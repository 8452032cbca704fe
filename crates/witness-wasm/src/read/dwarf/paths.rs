//! Source files as DWARF names them. A path is text here, so that it reads the same on every system.

use std::path::PathBuf;

use anyhow::Result;

use super::{UnitRef, load, units};
use crate::read::Module;

pub struct DebugPath {
    /// With `/`, and joined to the folder that the compiler ran in.
    pub recorded: String,
    /// With its `..`, which after a link leads somewhere else than it seems to. Absent if it has none.
    pub as_written: Option<PathBuf>,
    pub md5: Option<[u8; 16]>,
}

/// The files of one compilation unit.
pub struct UnitPaths {
    pub main: String,
    /// Where the compiler ran.
    pub folder: String,
    /// By the index that the unit gives each.
    pub files: Vec<Option<DebugPath>>,
}

pub(super) fn from_compiler(unit: UnitRef, path: &str) -> String {
    join_paths(&unit.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default(), path)
}

impl DebugPath {
    fn mapped((path, md5): &(String, Option<[u8; 16]>)) -> Self {
        Self { recorded: join_paths("", path), as_written: None, md5: *md5 }
    }

    pub(super) fn of(unit: UnitRef, index: u64) -> Option<Self> {
        let text = |value| unit.attr_string(value).ok().map(|text| text.to_string_lossy());
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let folder = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
        let (folder, name) = (folder.unwrap_or_default(), text(file.path_name())?);
        let working_folder = unit.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default();
        let parts = [&*working_folder, &*folder, &*name];
        Some(Self {
            recorded: from_compiler(unit, &join_paths(&folder, &name)),
            as_written: parts.iter().any(|part| part.contains("..")).then(|| parts.iter().collect()),
            md5: Some(*file.md5()).filter(|md5| header.file_has_md5() && *md5 != [0; 16]),
        })
    }
}

/// In the order of the units.
pub fn unit_paths(module: &Module) -> Result<Vec<UnitPaths>> {
    if let Some(map) = &module.source_map {
        return Ok(vec![UnitPaths {
            main: String::new(),
            folder: String::new(),
            files: map.files.iter().map(DebugPath::mapped).map(Some).collect(),
        }]);
    }
    let (dwarf, mut found) = (load(|name| module.custom(name))?, Vec::new());
    for unit in units(&dwarf) {
        let unit = unit?;
        let unit = unit.unit_ref(&dwarf);
        let count = unit.line_program.as_ref().map_or(0, |program| program.header().file_names().len() as u64);
        // Before version 5, file 0 is the unit's own name, which for rustc is no file.
        let indices = if unit.header.version() < 5 { 1..count + 1 } else { 0..count };
        let main = from_compiler(unit, &unit.name.map(|name| name.to_string_lossy()).unwrap_or_default());
        let file = |index: u64| indices.contains(&index).then(|| DebugPath::of(unit, index))?;
        found.push(UnitPaths { main, folder: from_compiler(unit, ""), files: (0..indices.end).map(file).collect() });
    }
    Ok(found)
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// `path` as seen from `folder`, in either system's spelling, with `/` and without `.` or needless `..`.
pub fn join_paths(folder: &str, path: &str) -> String {
    let [folder, path] = [folder, path].map(|part| {
        let plain =
            part.strip_prefix(r"\\?\UNC").filter(|share| share.starts_with('\\')).or(part.strip_prefix(r"\\?\"));
        plain.unwrap_or(part).replace('\\', "/")
    });
    let whole = if is_absolute(&path) || folder.is_empty() { path } else { folder + "/" + &path };
    let mut parts: Vec<&str> = Vec::with_capacity(16);
    for part in whole.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    (if whole.starts_with('/') { "/" } else { "" }).to_owned() + &parts.join("/")
}
