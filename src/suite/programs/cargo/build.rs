//! Builds the tests that can be built for Wasm, with only the dev-dependencies that they use.
//!
//! Each failed attempt must teach something: that a dependency is needed after all, that one does not build, or that a
//! target does not. Any other failure is the user's to mend.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};
use cargo_metadata::{Artifact, Metadata, Package, Target};
use rayon::prelude::*;
use witness_io::parallel::in_order;

use super::arguments::{TARGETS, platform};
use super::attempt::{Attempt, Failure};
use super::command::{Cargo, WORKSPACE, missing_target};
use super::dependencies::{Dependencies, NamedBy};
use super::packages::{Unbuilt, is_local, table};
use crate::empty_crate::{Emptied, PackageName};

pub struct Builder<'a> {
    cargo: &'a Cargo<'a>,
    workspace: &'a Metadata,
    dependencies: Dependencies,
    /// The indices of the dev-dependencies that are taken to be needed.
    wanted: BTreeSet<usize>,
    /// Those that do not build, each with the package that failed.
    broken: BTreeMap<usize, String>,
    pub unbuilt: Vec<Unbuilt>,
}

impl<'a> Builder<'a> {
    pub fn new(cargo: &'a Cargo, workspace: &'a Metadata, dependencies: Dependencies, runs_doctests: bool) -> Self {
        // rustdoc's build gets no second attempt.
        let is_wanted = |named_by| named_by == NamedBy::Tests || runs_doctests && named_by == NamedBy::Nothing;
        let wanted = (0..dependencies.dev.len()).filter(|&index| is_wanted(dependencies.dev[index].named_by)).collect();
        Self { cargo, workspace, dependencies, wanted, broken: BTreeMap::new(), unbuilt: Vec::new() }
    }

    /// Gives the artifacts of the packages that lie in a folder.
    pub fn build(&mut self) -> Result<Vec<Artifact>> {
        let artifacts = self.build_what_builds()?;
        if remove_stale(&artifacts, self.cargo)? { self.build_what_builds() } else { Ok(artifacts) }
    }

    fn build_what_builds(&mut self) -> Result<Vec<Artifact>> {
        let mut arguments = self.cargo.arguments.clone();
        // Otherwise cargo builds the examples too, which run no test.
        if !TARGETS.are_in(&arguments) {
            arguments.push("--tests".to_owned());
        }
        loop {
            let attempt = Attempt::run(self.cargo.test(&arguments, &self.emptied()))?;
            if attempt.status.success() {
                attempt.report();
                return Ok(self.real(attempt.artifacts));
            }
            missing_target(self.cargo.root, &arguments).map_or(Ok(()), Err)?;
            if !self.learn_from(&attempt)? {
                attempt.report();
                bail!("cargo could not build the tests for {} ({})", platform(&arguments), attempt.status);
            }
        }
    }

    /// The variables that have the wrapper compile empty crates.
    pub fn emptied(&self) -> Vec<String> {
        self.emptied_keeping(&self.kept())
    }

    fn kept(&self) -> BTreeSet<usize> {
        self.wanted.iter().copied().filter(|index| !self.broken.contains_key(index)).collect()
    }

    fn emptied_keeping(&self, kept: &BTreeSet<usize>) -> Vec<String> {
        let packages = self.dependencies.unneeded(kept).into_iter().map(Emptied::Package);
        let targets = self
            .unbuilt
            .iter()
            .map(|own| Emptied::Target { source: own.target.src_path.as_ref(), is_test: own.is_test });
        packages.chain(targets).map(|own| own.variable()).collect()
    }

    /// The local ones that are no empty crates.
    pub fn real(&self, mut artifacts: Vec<Artifact>) -> Vec<Artifact> {
        let unneeded = self.dependencies.unneeded(&self.kept());
        artifacts.retain(|artifact| {
            let is_it =
                |own: &Unbuilt| own.target.src_path == artifact.target.src_path && own.is_test == artifact.profile.test;
            is_local(artifact)
                && !unneeded.iter().any(|package| is_of(artifact, package))
                && !self.unbuilt.iter().any(is_it)
        });
        artifacts
    }

    /// Whether another attempt would differ.
    fn learn_from(&mut self, attempt: &Attempt) -> Result<bool> {
        let (failures, broken) = (attempt.failures(), self.broken.len());
        for Failure { package, .. } in &failures {
            for index in self.dependencies.users_of(package) {
                self.broken.entry(index).or_insert(package.clone());
            }
        }
        let was_stale = self.remove_failed_scripts(attempt, &failures)?;
        if self.broken.len() > broken || was_stale {
            return Ok(true);
        }
        let Some((failure, (package, target))) = failures.iter().find_map(|own| Some((own, self.target_of(own)?)))
        else {
            return Ok(false);
        };
        let is_known = |own: &Unbuilt| own.target.src_path == target.src_path && own.is_test == failure.is_test;
        if self.unbuilt.iter().any(is_known) {
            return Ok(false);
        }

        let dev = &self.dependencies.dev;
        let errors: String = attempt.errors_of(target).filter_map(|own| own.message.rendered.as_deref()).collect();
        let is_blamed = |index: &usize| {
            let name = &dev[*index].crate_name;
            [format!("`{name}`"), format!("`{name}::"), format!("`::{name}")]
                .iter()
                .any(|quoted| errors.contains(quoted))
        };
        let platform = platform(&self.cargo.arguments);
        let reason = if let Some((&index, cause)) = self.broken.iter().find(|(index, _)| is_blamed(index)) {
            let name = &dev[index].package.name;
            let through = if name == cause { String::new() } else { format!(", because of `{cause}`") };
            format!("it needs `{name}`, which does not build for {platform}{through}")
        } else {
            // A macro can use a crate that no source names.
            let spared = || (0..dev.len()).filter(|index| !self.wanted.contains(index));
            let mut more: Vec<usize> = spared().filter(is_blamed).collect();
            if more.is_empty() {
                more = spared().filter(|&index| dev[index].named_by == NamedBy::Nothing).collect();
            }
            if !more.is_empty() {
                self.wanted.extend(more);
                return Ok(true);
            }
            // What is broken on Wasm may be needed on the host, or be broken there too.
            let builds_with = |kept| self.builds_on_host(package, target, kept);
            let kept = self.kept();
            if !(builds_with(&kept)? || kept != self.wanted && builds_with(&self.wanted)?) {
                return Ok(false);
            }
            let first = attempt.errors_of(target).next().and_then(|own| own.message.message.lines().next());
            format!("it does not build for {platform}: {:.200}", first.unwrap_or("see --verbose"))
        };
        self.unbuilt.push(Unbuilt {
            package: package.id.clone(),
            target: target.clone(),
            is_test: failure.is_test,
            reason,
        });
        Ok(true)
    }

    /// cargo would run the real build script again, and not make the empty one. Gives whether this attempt did that.
    fn remove_failed_scripts(&self, attempt: &Attempt, failures: &[Failure]) -> Result<bool> {
        let mut failed = self.dependencies.unneeded(&self.kept());
        failed.retain(|package| failures.iter().any(|own| own.package == package.name));
        let mut was_stale = false;
        for script in attempt.artifacts.iter().filter(|artifact| artifact.target.is_custom_build()) {
            if failed.iter().any(|package| is_of(script, package))
                && let Some(folder) = script.filenames.first().and_then(|file| file.parent())
            {
                std::fs::remove_dir_all(folder)
                    .with_context(|| format!("cannot remove {folder}, to build it again"))?;
                was_stale |= script.fresh;
            }
        }
        Ok(was_stale)
    }

    /// `None` for what the tests cannot do without: a library, a build script or a dependency.
    fn target_of(&self, failure: &Failure) -> Option<(&'a Package, &'a Target)> {
        let package = self.workspace.packages.iter().find(|package| package.name == failure.package)?;
        let is_it = |target: &&Target| {
            table(target) == failure.table
                && !target.is_custom_build()
                && failure.target.as_ref().map_or(failure.is_test, |name| *name == target.name)
        };
        Some((package, package.targets.iter().find(is_it)?))
    }

    /// If it does not, its error is no matter of the platform, and leaving it out would hide a broken test.
    fn builds_on_host(&self, package: &Package, target: &Target, kept: &BTreeSet<usize>) -> Result<bool> {
        let mut arguments = TARGETS.split(&self.cargo.arguments).1;
        arguments.push(format!("--{}", table(target)));
        arguments.extend((table(target) != "lib").then(|| target.name.clone()));
        let attempt = Attempt::run(self.cargo.test_on_host(&arguments, &self.emptied_keeping(kept))?)?;
        let is_it = |built: &Artifact| built.package_id == package.id && built.target.src_path == target.src_path;
        Ok(attempt.status.success() && attempt.artifacts.iter().any(is_it))
    }
}

/// An id ends in `#NAME@VERSION`, or in `/NAME#VERSION` if the folder has the package's name.
fn is_of(artifact: &Artifact, PackageName { name, version }: &PackageName) -> bool {
    [format!("#{name}@{version}"), format!("/{name}#{version}")]
        .iter()
        .any(|end| artifact.package_id.repr.ends_with(end))
}

/// cargo takes a `target` folder that was copied with its checkout for fresh, though its code names the sources of the
/// other checkout. It builds again whatever is missing. Gives whether anything was removed.
fn remove_stale(artifacts: &[Artifact], cargo: &Cargo) -> Result<bool> {
    let fresh = artifacts.iter().filter(|artifact| artifact.fresh);
    let files: Vec<_> =
        fresh.flat_map(|artifact| artifact.filenames.iter().map(move |file| (artifact, file))).collect();
    let removed = in_order(files.into_par_iter().map(|(artifact, file)| -> Result<bool> {
        // cargo does not build again for the sake of a wrapper.
        let is_linked = file.extension() == Some("rlib") || artifact.profile.test && file.extension() == Some("wasm");
        let is_for_wasm =
            file.iter().any(|part| part.starts_with("wasm")) && file.parent().is_some_and(|own| own.ends_with("deps"));
        let is_unasked = cargo.asks_rustc
            && is_linked
            && is_for_wasm
            && !witness_wasm::is_rust_recorded(cargo.root, file.as_std_path());
        let is_stale = is_unasked || was_compiled_elsewhere(file.as_std_path(), artifact.manifest_path.as_std_path())?;
        if is_stale {
            std::fs::remove_file(file).with_context(|| format!("cannot remove {file}, to build it again"))?;
        }
        Ok(is_stale)
    }))?;
    Ok(removed.contains(&true))
}

/// rustc records the folder that it ran in, which is the package's or its workspace's.
fn was_compiled_elsewhere(product: &Path, manifest: &Path) -> Result<bool> {
    if !product.extension().is_some_and(|extension| extension == "wasm" || extension == "rlib") {
        return Ok(false);
    }
    let bytes = witness_io::files::read(product)?;
    let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    let manifest = dunce::canonicalize(manifest)?;
    let mut folders = manifest.ancestors().skip(1).filter(|folder| folder.join("Cargo.toml").is_file());
    let is_of_here = has(WORKSPACE) || folders.any(|folder| has(&format!("{}\0", folder.display())));
    Ok(has("\0asm") && has(".debug_str") && !is_of_here)
}
