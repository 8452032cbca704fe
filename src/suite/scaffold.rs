//! `witness new`: a project that is ready to measure.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use witness_io::files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Template {
    Cargo,
    Cmake,
}

/// Each file, and its template. The templates' own names differ so that cargo and git leave them alone.
const SHARED: &[(&str, &str)] = &[
    ("requirements.yaml", include_str!("../../templates/new/requirements.yaml.jinja")),
    (".github/workflows/witness.yml", include_str!("../../templates/new/workflow.yml.jinja")),
    (".gitignore", include_str!("../../templates/new/gitignore.jinja")),
];
const CARGO: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("../../templates/new/manifest.toml.jinja")),
    ("rust-toolchain.toml", include_str!("../../templates/new/toolchain.toml.jinja")),
    ("src/lib.rs", include_str!("../../templates/new/lib.rs.jinja")),
    ("witness.toml", include_str!("../../templates/new/witness.toml.jinja")),
];
const CMAKE: &[(&str, &str)] = &[
    ("CMakeLists.txt", include_str!("../../templates/new/cmake/lists.txt.jinja")),
    ("wasi.cmake", include_str!("../../templates/new/cmake/wasi.cmake.jinja")),
    ("src/leap.c", include_str!("../../templates/new/cmake/leap.c.jinja")),
    ("src/leap.h", include_str!("../../templates/new/cmake/leap.h.jinja")),
    ("tests/test_leap.c", include_str!("../../templates/new/cmake/test_leap.c.jinja")),
    ("witness.toml", include_str!("../../templates/new/cmake/witness.toml.jinja")),
];

/// Creates `parent/name`. With `force`, it replaces its own files in a folder that is not empty.
pub fn create(name: &str, parent: &Path, force: bool, template: Template) -> Result<PathBuf> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && name.len() <= 64;
    ensure!(
        is_plain,
        "{name:?} cannot name a crate: use up to 64 letters, digits, `_` and `-`, and start with a letter"
    );
    let folder = parent.join(name);
    witness_io::outputs::refuse_inside_evidence(&folder)?;
    let is_empty = !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(force || is_empty, "{} is not empty; --force replaces the files that witness generates", folder.display());

    let templates = minijinja::Environment::new();
    let cmake = template == Template::Cmake;
    let values = minijinja::context! { name, library => name.replace('-', "_"), cmake };
    for (file, text) in SHARED.iter().chain(if cmake { CMAKE } else { CARGO }) {
        files::write(&folder.join(file), templates.render_str(text, &values)? + "\n")?;
    }
    Ok(folder)
}
