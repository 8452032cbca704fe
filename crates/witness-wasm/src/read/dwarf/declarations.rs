//! Where each function of a module is written, in scope or not.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::{DebugPath, load_from_bytes, units};
use crate::read::looks_foreign;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Declaration {
    /// As the debug information records it.
    pub file: String,
    pub line: u64,
    /// The crate, modules, namespaces and classes around it, outermost first.
    pub scopes: Vec<String>,
    pub name: String,
    /// It has its body here, unlike a member in its class.
    pub is_definition: bool,
}

/// Those of the toolchain and of packages are left out. Those that the linker dropped are not.
pub fn declarations(module: &[u8]) -> Result<BTreeSet<Declaration>> {
    let ((dwarf, _), mut found) = (load_from_bytes(module)?, BTreeSet::new());
    for unit in units(&dwarf) {
        let unit = unit?;
        let unit = unit.unit_ref(&dwarf);
        let (mut entries, mut around, mut files) = (unit.unit.entries(), Vec::new(), HashMap::new());
        while let Some(entry) = entries.next_dfs()? {
            around.truncate(around.partition_point(|(depth, _)| *depth < entry.depth()));
            let name = || unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok();
            let number = |attribute| match entry.attr_value(attribute)? {
                gimli::AttributeValue::FileIndex(index) => Some(index),
                other => other.udata_value(),
            };
            match entry.tag() {
                gimli::DW_TAG_namespace | gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type => {
                    around.extend(name().map(|name| (entry.depth(), name)));
                }
                gimli::DW_TAG_subprogram => {
                    let Some(index) = number(gimli::DW_AT_decl_file) else { continue };
                    let file = files.entry(index).or_insert_with(|| {
                        DebugPath::of(unit, index).map(|path| path.recorded).filter(|path| !looks_foreign(path))
                    });
                    if let (Some(file), Some(line), Some(name)) = (file, number(gimli::DW_AT_decl_line), name()) {
                        found.insert(Declaration {
                            file: file.clone(),
                            line,
                            scopes: around.iter().map(|(_, scope)| scope.to_string_lossy().into_owned()).collect(),
                            name: name.to_string_lossy().into_owned(),
                            is_definition: entry.attr_value(gimli::DW_AT_declaration).is_none(),
                        });
                    }
                }
                _ => {}
            }
        }
    }
    Ok(found)
}
