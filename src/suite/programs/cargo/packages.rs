//! What cargo's artifacts and metadata say of a workspace: its test programs, its product, and what was left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Artifact, Metadata, Package, PackageId, Target};
use witness_core::model::{BuildUnit, NotRun};

use super::doctests::Collected;
use super::{own_files, wit_bindgen};
use crate::suite::programs::{NEED_DOCTESTS, Program, Programs, Role, UnbuiltTests, with_variant};
use crate::suite::tree::relative;
use witness_io::files;

pub struct Build<'a> {
    pub root: &'a Path,
    pub workspace: &'a Metadata,
    /// One for each variant.
    pub builds: &'a [Built],
}

pub struct Built {
    /// Its flags, if there are several variants.
    pub variant: Option<String>,
    /// Those of packages that lie in a folder, and not in a cache.
    pub artifacts: Vec<Artifact>,
    pub documented: Collected,
    pub unbuilt: Vec<Unbuilt>,
    /// It is not optimised, whatever the artifacts' profiles say.
    pub is_plain: bool,
}

/// A target that builds only for the host, or needs a dependency that does not build for Wasm.
pub struct Unbuilt {
    pub package: PackageId,
    pub target: Target,
    /// With its tests, and not as it ships.
    pub is_test: bool,
    pub reason: String,
}

impl Built {
    fn name(&self, own: &str) -> String {
        self.variant.as_ref().map_or(own.to_owned(), |flags| with_variant(own, flags))
    }

    fn tests(&self) -> impl Iterator<Item = (&Artifact, &Path)> {
        self.artifacts.iter().filter(|artifact| artifact.profile.test).filter_map(|test| {
            Some((test, test.executable.as_ref().filter(|path| path.extension() == Some("wasm"))?.as_ref()))
        })
    }
}

impl Build<'_> {
    pub fn programs(&self, scratch: &Path, runs_doctests: bool) -> Result<Programs> {
        let tested = |package: &&Package| {
            let owns = |file: &PathBuf| self.owner(file).is_some_and(|owner| owner.id == package.id);
            self.builds.iter().any(|built| {
                built.tests().any(|(test, _)| test.package_id == package.id)
                    || built.unbuilt.iter().any(|own| own.package == package.id)
                    || built.documented.files.iter().any(owns)
            })
        };
        let (ours, others): (Vec<&Package>, _) = self.workspace.packages.iter().partition(tested);
        let products = ours.iter().flat_map(|package| &package.targets).filter(|target| is_product(target));
        let (built, unbuilt): (Vec<&Target>, _) = products.clone().partition(|target| self.of(target).next().is_some());
        let outputs = built.iter().flat_map(|target| self.of(target)).flat_map(|artifact| &artifact.filenames);
        let mut dependency_files: BTreeSet<_> = outputs.filter_map(|output| dependency_file(output.as_ref())).collect();
        dependency_files.insert(list_sources(&unbuilt, scratch)?);
        let products: Vec<&Path> = products.map(|target| target.src_path.as_ref()).collect();
        let mut found = Programs {
            dependency_files: dependency_files.into_iter().collect(),
            build_folder: Some(self.workspace.workspace_root.clone().into()),
            test_code: globs(&ours, &products, self.root),
            not_under_test: globs(&others, &products, self.root),
            units: self.units(),
            packages: if ours.len() > 1 { self.folders(&ours) } else { BTreeMap::new() },
            not_run: self.not_run(&ours, runs_doctests),
            ..Programs::default()
        };
        if ours.iter().any(|package| wit_bindgen::is_used_by(package)) {
            let targets = ours.iter().flat_map(|package| &package.targets).filter(|target| is_product(target));
            wit_bindgen::set_aside(&targets.flat_map(modules).collect(), self.root, &mut found);
        }
        for built in self.builds {
            self.add_tests(built, &mut found)?;
            self.add_unbuilt(built, &mut found);
        }
        Ok(found)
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
        self.builds.iter().flat_map(|built| &built.artifacts).filter(move |artifact| is_it(&artifact.target))
    }

    fn owner(&self, file: &Path) -> Option<&Package> {
        let file = self.workspace.workspace_root.as_std_path().join(file);
        let holders = self.workspace.packages.iter().filter(|package| file.starts_with(folder(package)));
        holders.max_by_key(|package| folder(package).as_os_str().len())
    }

    fn add_tests(&self, built: &Built, found: &mut Programs) -> Result<()> {
        let mut tests: Vec<_> = built.tests().collect();
        // cargo lists them as they finish.
        tests.sort_by_key(|(test, _)| (&test.manifest_path, !is_product(&test.target), &test.target.src_path));
        let mut programs = Vec::new();
        for &(test, path) in &tests {
            let is_alone = tests.iter().filter(|(other, _)| other.target.name == test.target.name).count() == 1;
            let package = self.workspace.packages.iter().find(|package| package.id == test.package_id);
            let name = match package {
                Some(package) if !is_alone => {
                    format!("{}::{}::{}", package.name, table(&test.target), test.target.name)
                }
                _ => test.target.name.clone(),
            };
            let role = if has_libtest(test)? { Role::Libtest } else { Role::OwnHarness };
            programs.push((Program { path: path.to_owned(), name, role }, package));
        }
        for program in &built.documented.programs {
            let file = program.name.split(" - ").next().unwrap_or_default();
            programs.push((program.clone(), self.owner(Path::new(file))));
        }
        for (mut program, package) in programs {
            program.name = built.name(&program.name);
            if let Some(package) = package {
                let workspace = self.workspace.workspace_root.as_ref();
                let own = own_files::environment(&program.path, folder(package), workspace, self.root)?;
                found.own_files.insert(program.name.clone(), own);
            }
            found.list.push(program);
        }
        found.not_run.extend(built.documented.not_run.iter().cloned());
        found.skipped.extend(built.documented.skipped.iter().cloned());
        Ok(())
    }

    fn add_unbuilt(&self, built: &Built, found: &mut Programs) {
        for Unbuilt { package, target, is_test, reason } in &built.unbuilt {
            let name = built.name(&mention(&self.workspace[package], target));
            if *is_test {
                found.unbuilt.push(UnbuiltTests {
                    target: name.clone(),
                    sources: modules(target),
                    verifies: BTreeSet::new(),
                });
            }
            if found.not_run.iter().all(|known| known.name != name) {
                found.not_run.push(NotRun::new(name, reason));
            }
        }
        // They fail in any order.
        found.unbuilt.sort();
    }

    /// A package may also be built for the host, with other features, as a dependency of a macro or a build script.
    fn units(&self) -> Vec<BuildUnit> {
        let is_for_wasm = |artifact: &Artifact| {
            artifact.filenames.iter().any(|path| path.iter().any(|part| part.starts_with("wasm")))
        };
        let mut units = BTreeMap::<String, BuildUnit>::new();
        for built in self.builds {
            for artifact in built.artifacts.iter().filter(|artifact| is_for_wasm(artifact)) {
                let Some(path) = relative(artifact.manifest_path.as_ref(), self.root) else { continue };
                let folder = path.trim_end_matches("Cargo.toml").to_owned();
                let features = BTreeSet::from_iter(artifact.features.iter().cloned());
                let first = || BuildUnit {
                    folder: folder.clone(),
                    features: features.iter().cloned().collect(),
                    ..Default::default()
                };
                let unit = units.entry(folder.clone()).or_insert_with(first);
                let known = BTreeSet::from_iter(unit.features.drain(..));
                unit.features = known.intersection(&features).cloned().collect();
                unit.features_in_some.extend(known.symmetric_difference(&features).cloned());
                unit.debug_assertions |= artifact.profile.debug_assertions;
                unit.is_optimised |= artifact.profile.opt_level != "0" && !built.is_plain;
            }
        }
        units.into_values().collect()
    }

    /// What plain `cargo test` would run in the same packages, and the products that have no tests of their own.
    fn not_run(&self, ours: &[&Package], runs_doctests: bool) -> Vec<NotRun> {
        let mut not_run = Vec::new();
        for package in &self.workspace.packages {
            let is_ours = ours.iter().any(|ours| ours.id == package.id);
            for target in &package.targets {
                let mut unbuilt = self.builds.iter().flat_map(|built| &built.unbuilt);
                let has_failed = unbuilt.any(|own| own.target.src_path == target.src_path);
                let reason = match self.of(target).any(|artifact| artifact.profile.test) {
                    _ if has_failed => None,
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
                not_run.extend(reason.map(|reason| NotRun::new(mention(package, target), reason)));
                if is_ours && target.doctest && !runs_doctests && modules(target).iter().any(|file| has_examples(file))
                {
                    let name = format!("the documentation tests of {}", package.name);
                    not_run.push(NotRun::new(name, NEED_DOCTESTS));
                }
            }
        }
        not_run
    }
}

fn mention(package: &Package, target: &Target) -> String {
    format!("{} `{}` of {}", table(target), target.name, package.name)
}

pub fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.contains("path+file:")
}

fn folder(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().unwrap_or(Path::new(""))
}

/// The manifest's table for a target.
pub fn table(target: &Target) -> &'static str {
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
