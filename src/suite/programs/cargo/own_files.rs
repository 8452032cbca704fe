//! Lets a test find its crate's files in the ways that it can under `cargo test`.

use std::path::Path;

use anyhow::Result;
use witness_io::files;
use witness_run::{Environment, Folder};

use super::command::WORKSPACE;
use crate::suite::tree::relative;

const MANIFEST_FOLDER: &str = "CARGO_MANIFEST_DIR";

/// What to give the tests of `program`, which belongs to the package in the folder `package`.
pub fn environment(program: &Path, package: &Path, workspace: &Path, root: &Path) -> Result<Environment> {
    let bytes = files::read_at_most(program, witness_wasm::MAX_MODULE_BYTES)?;
    let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    let mount = |folder: &Path, guest: &str| Some(Folder::new(Path::new(".").join(relative(folder, root)?), guest));
    let mut environment = Environment::default();
    environment.dirs.extend(mount(package, "."));

    // `env!` puts the real path into the program. Only then may the evidence name it.
    let real = workspace.to_string_lossy();
    let is_compiled_in = has(&package.to_string_lossy());
    let guest = if is_compiled_in { &real } else { WORKSPACE };
    if is_compiled_in || has(MANIFEST_FOLDER) {
        environment.dirs.extend(mount(workspace, guest));
        let below = relative(package, workspace).unwrap_or_default();
        environment.env.insert(MANIFEST_FOLDER.to_owned(), format!("{guest}/{below}").trim_end_matches('/').to_owned());
    }
    Ok(environment)
}
