//! What cargo's artifacts and metadata say of a workspace: its test programs, its product, and what was left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Artifact, Metadata, Package, Target};
use witness_core::model::{BuildUnit, NotRun};

use super::{Program, Programs, Role};
use crate::suite::tree::relative;
use witness_io::files;

pub struct Build<'a> {
    pub root: &'a Path,
    pub workspace: &'a Metadata,
    /// Those of packages that lie in a folder, and not in a cache.
    pub artifacts: &'a [&'a Artifact],
    /// The files that hold the documentation tests that were built, from the workspace's folder.
    pub documented: &'a BTreeSet<PathBuf>,
}

impl Build<'_> {
    pub fn programs(&self, scratch: &Path, runs_doctests: bool) -> Result<Programs> {
        let tested = |package: &&Package| {
            let has_tests = self.tests().any(|(test, _)| test.package_id == package.id);
            has_tests || self.documented.iter().any(|file| self.owner(file).is_some_and(|owner| owner.id == package.id))
        };
        let (ours, others): (Vec<&Package>, _) = self.workspace.packages.iter().partition(tested);
        let products = ours.iter().flat_map(|package| &package.targets).filter(|target| is_product(target));
        let (built, unbuilt): (Vec<&Target>, _) = products.clone().partition(|target| self.of(target).next().is_some());
        let outputs = built.iter().flat_map(|target| self.of(target)).flat_map(|artifact| &artifact.filenames);
        let mut dependency_files: BTreeSet<_> = outputs.filter_map(|output| dependency_file(output.as_ref())).collect();
        dependency_files.insert(list_sources(&unbuilt, scratch)?);
        let products: Vec<&Path> = products.map(|target| target.src_path.as_ref()).collect();
        Ok(Programs {
            list: self.test_programs()?,
            dependency_files: dependency_files.into_iter().collect(),
            build_folder: Some(self.workspace.workspace_root.clone().into()),
            test_code: globs(&ours, &products, self.root),
            other_packages: globs(&others, &products, self.root),
            units: self.units(),
            packages: if ours.len() > 1 { self.folders(&ours) } else { BTreeMap::new() },
            not_run: self.not_run(&ours, runs_doctests),
            ..Programs::default()
        })
    }

    fn folders(&self, packages: &[&Package]) -> BTreeMap<String, String> {
        let named = |package: &&Package| {
            let manifest = relative(package.manifest_path.as_ref(), self.root)?;
            Some((package.name.to_string(), manifest.trim_end_matches("Cargo.toml").to_owned()))
        };
        packages.iter().filter_map(named).collect()
    }

    fn of(&self, target: &Target) -> impl Iterator<Item = &Artifact> {
        let is_it = |built: &Target| {
            (&built.src_path, &built.name, table(built)) == (&target.src_path, &target.name, table(target))
        };
        self.artifacts.iter().copied().filter(move |artifact| is_it(&artifact.target))
    }

    fn owner(&self, file: &Path) -> Option<&Package> {
        let file = self.workspace.workspace_root.as_std_path().join(file);
        let holders = self.workspace.packages.iter().filter(|package| file.starts_with(folder(package)));
        holders.max_by_key(|package| folder(package).as_os_str().len())
    }

    fn tests(&self) -> impl Iterator<Item = (&Artifact, &Path)> {
        let tests = self.artifacts.iter().copied().filter(|artifact| artifact.profile.test);
        tests.filter_map(|test| {
            Some((test, test.executable.as_ref().filter(|path| path.extension() == Some("wasm"))?.as_ref()))
        })
    }

    fn test_programs(&self) -> Result<Vec<Program>> {
        let mut tests: Vec<_> = self.tests().collect();
        // cargo lists them as they finish.
        tests.sort_by_key(|(test, _)| (&test.manifest_path, !is_product(&test.target), &test.target.src_path));
        let program = |&(test, path): &(&Artifact, &Path)| {
            let is_alone = tests.iter().filter(|(other, _)| other.target.name == test.target.name).count() == 1;
            let name = match self.workspace.packages.iter().find(|package| package.id == test.package_id) {
                Some(package) if !is_alone => {
                    format!("{}::{}::{}", package.name, table(&test.target), test.target.name)
                }
                _ => test.target.name.clone(),
            };
            Ok(Program {
                path: path.to_owned(),
                name,
                role: if has_libtest(test)? { Role::Libtest } else { Role::OwnHarness },
            })
        };
        tests.iter().map(program).collect()
    }

    /// A package may also be built for the host, with other features, as a dependency of a macro or a build script.
    fn units(&self) -> Vec<BuildUnit> {
        let is_for_wasm = |artifact: &Artifact| {
            artifact.filenames.iter().any(|path| path.iter().any(|part| part.starts_with("wasm")))
        };
        let mut units = BTreeMap::new();
        for artifact in self.artifacts.iter().filter(|artifact| is_for_wasm(artifact)) {
            let Some(path) = relative(artifact.manifest_path.as_ref(), self.root) else { continue };
            let folder = path.trim_end_matches("Cargo.toml").to_owned();
            let unit = units.entry(folder.clone()).or_insert_with(|| BuildUnit { folder, ..Default::default() });
            unit.features =
                BTreeSet::from_iter(unit.features.iter().chain(&artifact.features).cloned()).into_iter().collect();
            unit.debug_assertions |= artifact.profile.debug_assertions;
            unit.is_optimised |= artifact.profile.opt_level != "0";
        }
        units.into_values().collect()
    }

    /// What plain `cargo test` would run in the same packages, and the products that have no tests of their own.
    fn not_run(&self, ours: &[&Package], runs_doctests: bool) -> Vec<NotRun> {
        let mut not_run = Vec::new();
        for package in &self.workspace.packages {
            let is_ours = ours.iter().any(|ours| ours.id == package.id);
            for target in &package.targets {
                let name = format!("{} `{}` of {}", table(target), target.name, package.name);
                let reason = match self.of(target).any(|artifact| artifact.profile.test) {
                    true if target.is_proc_macro() => Some("a procedural macro's tests run on the host".to_owned()),
                    false if is_ours && !target.test && is_product(target) => Some("it has `test = false`".to_owned()),
                    false if is_ours && target.test && target.required_features.is_empty() => {
                        Some("it was not selected".to_owned())
                    }
                    false if is_ours && target.test => Some(format!(
                        "it was not selected, or lacks the features {}",
                        target.required_features.join(", ")
                    )),
                    _ => None,
                };
                not_run.extend(reason.map(|reason| NotRun::new(name, reason)));
                if is_ours && target.doctest && !runs_doctests && modules(target).iter().any(|file| has_examples(file))
                {
                    let name = format!("the documentation tests of {}", package.name);
                    not_run.push(NotRun::new(name, "they need `doctests = true` or --doc"));
                }
            }
        }
        not_run
    }
}

fn folder(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().unwrap_or(Path::new(""))
}

/// The manifest's table for a target.
fn table(target: &Target) -> &'static str {
    let kinds = [
        ("bin", target.is_bin()),
        ("test", target.is_test()),
        ("bench", target.is_bench()),
        ("example", target.is_example()),
    ];
    kinds.into_iter().find(|(_, is_it)| *is_it).map_or("lib", |(table, _)| table)
}

fn is_product(target: &Target) -> bool {
    matches!(table(target), "lib" | "bin") && !target.is_custom_build() && !target.is_proc_macro()
}

/// Only the manifest tells: cargo's messages do not.
fn has_libtest(test: &Artifact) -> Result<bool> {
    let manifest: toml::Table = toml::from_str(&files::read_text(test.manifest_path.as_ref())?)?;
    let entry = manifest.get(table(&test.target)).and_then(|table| match table.as_array() {
        Some(entries) => {
            entries.iter().find(|entry| entry.get("name").and_then(|name| name.as_str()) == Some(&test.target.name))
        }
        None => Some(table),
    });
    Ok(entry.and_then(|entry| entry.get("harness")?.as_bool()).unwrap_or(true))
}

/// rustc writes `NAME.d` beside `NAME.wasm` and `libNAME.rlib`.
fn dependency_file(output: &Path) -> Option<PathBuf> {
    let stem = output.file_stem()?.to_str()?;
    let stem = if output.extension()? == "wasm" { stem } else { stem.strip_prefix("lib")? };
    Some(output.with_file_name(format!("{stem}.d"))).filter(|path| path.is_file())
}

/// Writes the dependency file that rustc would have written for targets that were not built.
fn list_sources(targets: &[&Target], scratch: &Path) -> Result<PathBuf> {
    let sources = targets.iter().flat_map(|target| modules(target));
    let words: String = sources.map(|path| format!(" {}", path.to_string_lossy().replace(' ', "\\ "))).collect();
    let path = scratch.join("unbuilt.d");
    files::write(&path, format!("unbuilt:{words}\n"))?;
    Ok(path)
}

/// A target's root file, and the files that its `mod` items lead to.
fn modules(target: &Target) -> BTreeSet<PathBuf> {
    let declaration = regex::Regex::new(r"\bmod\s+(?:r#)?(\w+)\s*;").expect("the pattern is valid");
    let root = PathBuf::from(&target.src_path);
    let (mut found, mut open) = (BTreeSet::new(), vec![(root.with_file_name(""), root)]);
    while let Some((folder, file)) = open.pop() {
        let Ok(text) = files::read_text(&file) else { continue };
        found.insert(file);
        for declared in declaration.captures_iter(&text) {
            let inner = folder.join(&declared[1]);
            open.extend([inner.with_extension("rs"), inner.join("mod.rs")].map(|file| (inner.clone(), file)));
        }
    }
    found
}

fn has_examples(file: &Path) -> bool {
    let is_example =
        |line: &str| line.trim_start().starts_with("//") && line.contains("```") || line.contains("doc = include_str!");
    files::read_text(file).is_ok_and(|text| text.lines().any(is_example))
}

/// For each target that is not among `products`, the widest folder of its package that holds none of them.
fn globs(packages: &[&Package], products: &[&Path], root: &Path) -> Vec<String> {
    let mut globs = BTreeSet::new();
    for package in packages {
        for source in package.targets.iter().map(|target| target.src_path.as_std_path()) {
            let inside = source.ancestors().take_while(|path| path.starts_with(folder(package)));
            let widest = inside.take_while(|path| !products.iter().any(|product| product.starts_with(path))).last();
            globs.extend(widest.and_then(|path| {
                Some(globset::escape(&relative(path, root)?) + if path == source { "" } else { "/**" })
            }));
        }
    }
    globs.into_iter().collect()
}
