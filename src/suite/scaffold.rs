//! `witness new`: a crate that is ready to measure.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files;

/// Each file, and its template. The templates' own names differ so that cargo and git leave them alone.
const FILES: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("../../templates/new/manifest.toml.jinja")),
    ("rust-toolchain.toml", include_str!("../../templates/new/toolchain.toml.jinja")),
    ("src/lib.rs", include_str!("../../templates/new/lib.rs.jinja")),
    ("witness.toml", include_str!("../../templates/new/witness.toml.jinja")),
    ("requirements.yaml", include_str!("../../templates/new/requirements.yaml.jinja")),
    (".github/workflows/witness.yml", include_str!("../../templates/new/workflow.yml.jinja")),
    (".gitignore", include_str!("../../templates/new/gitignore.jinja")),
];

/// Creates `parent/name`. With `force`, it replaces its own files in a folder that is not empty.
pub fn create(name: &str, parent: &Path, force: bool) -> Result<PathBuf> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && name.len() <= 64;
    ensure!(
        is_plain,
        "{name:?} cannot name a crate: use up to 64 letters, digits, `_` and `-`, and start with a letter"
    );
    let folder = parent.join(name);
    let is_empty = !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(force || is_empty, "{} is not empty; --force replaces the files that witness generates", folder.display());

    let templates = minijinja::Environment::new();
    let values = minijinja::context! { name, library => name.replace('-', "_") };
    for (file, template) in FILES {
        files::write(&folder.join(file), templates.render_str(template, &values)? + "\n")?;
    }
    Ok(folder)
}
