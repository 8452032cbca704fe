//! The crates that the measured sources belong to, and the lockfiles. Reading them needs no cargo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use witness_io::files;
use witness_verify::Descriptor;

const MANIFEST: &str = "Cargo.toml";
/// Those of other package managers, beside `witness.toml`.
const OTHER_LOCKFILES: [&str; 5] = ["conan.lock", "pixi.lock", "uv.lock", "package-lock.json", "go.sum"];

#[derive(Default)]
pub struct Packages {
    pub crates: BTreeSet<Descriptor>,
    pub lockfiles: BTreeSet<PathBuf>,
    /// What cargo reads of them besides their sources. Some may not exist.
    pub build_files: BTreeSet<PathBuf>,
}

fn manifest(folder: &Path) -> Option<toml::Table> {
    toml::from_str(&files::read_text(&folder.join(MANIFEST)).ok()?).ok()
}

impl Packages {
    /// A crate counts if it lies in `bounds`: the checkout, or else the project.
    pub fn of<'a>(sources: impl Iterator<Item = &'a PathBuf>, root: &Path, bounds: &Path) -> Self {
        let mut found = Self::default();
        let of_rust = sources.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
        let mut folders: BTreeSet<&Path> = BTreeSet::new();
        for source in of_rust {
            let mut above = source.ancestors().skip(1).take_while(|folder| folder.starts_with(bounds));
            folders.extend(above.find(|folder| folder.join(MANIFEST).is_file()));
        }
        for folder in folders {
            found.add_crate(folder);
        }
        found.lockfiles.extend(OTHER_LOCKFILES.map(|name| root.join(name)));
        found.lockfiles.retain(|path| path.is_file());
        found
    }

    fn add_crate(&mut self, folder: &Path) -> Option<()> {
        let own = manifest(folder)?;
        let package = own.get("package")?;
        let (top, workspace) = match package.get("workspace").and_then(toml::Value::as_str) {
            Some(path) => {
                let top = dunce::canonicalize(folder.join(path)).ok()?;
                (top.clone(), manifest(&top)?.remove("workspace"))
            }
            None => workspace_of(folder).map_or((folder.to_owned(), None), |(top, table)| (top, Some(table))),
        };
        let version = match package.get("version") {
            None => "0.0.0",
            Some(toml::Value::String(version)) => version,
            Some(_) => workspace.as_ref()?.get("package")?.get("version")?.as_str()?,
        };
        self.crates.insert(Descriptor::cargo_package(package.get("name")?.as_str()?, version));
        self.lockfiles.insert(top.join("Cargo.lock"));
        self.build_files.extend([MANIFEST, "build.rs"].map(|name| folder.join(name)));
        self.build_files.extend([MANIFEST, ".cargo/config.toml", "rust-toolchain.toml"].map(|name| top.join(name)));
        Some(())
    }
}

/// The nearest workspace that does not exclude the crate, as cargo finds it.
fn workspace_of(package: &Path) -> Option<(PathBuf, toml::Value)> {
    for folder in package.ancestors() {
        let Some(workspace) = manifest(folder).and_then(|mut table| table.remove("workspace")) else { continue };
        let mut excluded = workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
        if !excluded.any(|path| path.as_str().is_some_and(|path| package.starts_with(folder.join(path)))) {
            return Some((folder.to_owned(), workspace));
        }
    }
    None
}
