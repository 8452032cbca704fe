//! The line table of a module as it was built, for messages about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use gimli::ColumnType;
use witness_core::model::Manifest;

use super::{DebugPath, load_from_bytes, units};

/// The lines and columns at which one function has code.
type Points = BTreeSet<(u64, u64)>;

/// Only the files that the manifest names are in it, under those names.
#[derive(Default)]
pub struct LineTable {
    /// From each offset in the module to the next.
    rows: BTreeMap<usize, Option<(Arc<str>, u64)>>,
    functions: HashMap<Arc<str>, BTreeSet<Points>>,
    /// For each file that has code, the compiler's checksums, where it wrote any.
    pub checksums: BTreeMap<Arc<str>, BTreeSet<[u8; 16]>>,
}

impl LineTable {
    pub fn read(module: &[u8], manifest: &Manifest) -> Result<Self> {
        let renamed = manifest.debug_paths.iter();
        let measured = manifest.inventory.files.iter().map(|file| (&file.path, &file.path));
        let names: HashMap<&String, Arc<str>> =
            measured.chain(renamed).map(|(path, name)| (path, name.as_str().into())).collect();
        let ((dwarf, code), mut table) = (load_from_bytes(module)?, Self::default());
        for unit in units(&dwarf) {
            let unit = unit?;
            let Some(program) = unit.line_program.clone() else { continue };
            let (mut rows, mut files) = (program.rows(), HashMap::new());
            let mut function = HashMap::<Arc<str>, Points>::new();
            while let Some((_, row)) = rows.next_row()? {
                let name = files.entry(row.file_index()).or_insert_with(|| {
                    let DebugPath { recorded, md5, .. } = DebugPath::of(unit.unit_ref(&dwarf), row.file_index())?;
                    let name = names.get(&recorded)?.clone();
                    table.checksums.entry(name.clone()).or_default().extend(md5);
                    Some(name)
                });
                let entry = table.rows.entry(code + row.address() as usize).or_default();
                if row.end_sequence() {
                    function
                        .drain()
                        .for_each(|(name, points)| _ = table.functions.entry(name).or_default().insert(points));
                } else if let Some((name, line)) = name.clone().zip(row.line().map(u64::from)) {
                    *entry = Some((name.clone(), line));
                    let column = if let ColumnType::Column(column) = row.column() { column.get() } else { 0 };
                    function.entry(name).or_default().insert((line, column));
                }
            }
        }
        Ok(table)
    }

    /// The file and line of the instruction at an offset.
    pub fn place(&self, offset: usize) -> Option<&(Arc<str>, u64)> {
        self.rows.range(..=offset).next_back()?.1.as_ref()
    }

    /// Whether the two have different functions on the same lines of a file. Each may lack functions of the other.
    pub fn contradicts(&self, other: &Self, name: &str) -> bool {
        let (Some(ours), Some(theirs)) = (self.functions.get(name), other.functions.get(name)) else { return false };
        let overlap = |a: &Points, b: &Points| a.first() <= b.last() && b.first() <= a.last();
        ours.difference(theirs).any(|a| theirs.difference(ours).any(|b| overlap(a, b)))
    }
}
