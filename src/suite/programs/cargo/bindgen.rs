//! Finds the test binaries that wasm-bindgen must run, and keeps its glue out of the user's code.

use std::path::Path;

use anyhow::{Result, ensure};
use witness_core::model::NotRun;

use crate::suite::programs::{Program, Programs, Role};
use witness_io::files;
use witness_wasm::unplace;

/// The start of the name under which each test is exported.
const TEST_EXPORT: &[u8] = b"__wbgt_";
const GLUE_PREFIXES: [&str; 3] = ["__wbg_", "__wbindgen_", "__wasm_bindgen_"];
/// In the symbols of the methods of its traits, which its macro implements.
const GLUE_TRAITS: [&str; 2] = [" as wasm_bindgen::", "<impl wasm_bindgen::"];

/// `found` was built for a target that has no WASI, so libtest cannot run on it.
pub fn adopt(found: &mut Programs, scratch: &Path) -> Result<()> {
    let is_glue = |name: &String| {
        GLUE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || GLUE_TRAITS.iter().any(|part| name.contains(part))
    };
    for (index, Program { path, name, .. }) in std::mem::take(&mut found.list).into_iter().enumerate() {
        let bytes = files::read(&path)?;
        if memchr::memmem::find(&bytes, TEST_EXPORT).is_none() {
            found.not_run.push(NotRun::new(name, "it has no #[wasm_bindgen_test]"));
            continue;
        }
        let path = scratch.join(format!("bindgen-{index}.wasm"));
        files::write(&path, unplace(&bytes, |names| names.iter().any(is_glue))?)?;
        found.list.push(Program { path, name, role: Role::Bindgen });
    }
    // rustc lists the glue that its macro makes, whose code has been set aside.
    found.generated.push("wasm_bindgen".to_owned());
    ensure!(!found.list.is_empty(), "there is no #[wasm_bindgen_test], and Rust's own tests need a WASI target");
    Ok(())
}
