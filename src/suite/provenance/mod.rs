//! Finds what a run is about: its commit, what differs from that, its crates and their lockfiles.
//!
//! A change is a tracked file that differs before or after the build, an untracked file that is not ignored, or an
//! ignored file that was measured or read. What the build writes is no change, unless the commit has that file.

mod address;
mod git;
mod packages;
mod products;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use git::Checkout;
use packages::Packages;
use products::Products;
use witness_core::model::sha256_hex;
use witness_core::text::{counted, plain};
use witness_io::{files, log};
use witness_verify::layout::TEST_SOURCES;
use witness_verify::{Descriptor, Measured, Provenance};

use super::freshness::modified;
use super::headers::HEADERS;
use super::plan::Plan;
use super::{Config, Options, tree};

const MAX_CHANGES: usize = 100;

/// The checkout before anything is built.
pub struct Before {
    root: PathBuf,
    checkout: Result<Checkout, &'static str>,
    /// By the file system's clock.
    started: Option<SystemTime>,
}

impl Before {
    /// Call it once the output folder is claimed.
    pub fn take(config: &Config, options: &Options) -> Self {
        let root = dunce::canonicalize(&config.root).unwrap_or_else(|_| config.root.clone());
        Self {
            checkout: Checkout::read(&root),
            started: modified(&options.out.join(tree::WORK).join(tree::LOCK)),
            root,
        }
    }

    /// Whether the commit has that file of the project as it is.
    pub fn has_committed(&self, path: &Path) -> bool {
        let (Ok(checkout), Ok(real)) = (&self.checkout, dunce::canonicalize(self.root.join(path))) else {
            return false;
        };
        tree::relative(&real, &checkout.top)
            .is_some_and(|path| checkout.tracked.contains(&path) && !checkout.changed.contains(&path))
    }

    pub fn conclude(
        self,
        config: &Config,
        options: &Options,
        measured: &[Measured],
        compiler_inputs: &[PathBuf],
    ) -> Result<Provenance> {
        let root = &self.root;
        let mut inputs = inputs(config, root, measured)?;
        let checkouts = self.checkout.and_then(|before| {
            let folder = tree::relative(root, &before.top).unwrap_or_default();
            // A project may lie in an unrelated repository, such as one of a home folder.
            if !before.tracked.iter().any(|path| Path::new(path).starts_with(&folder)) {
                return Err("the checkout around the folder tracks none of its files");
            }
            Ok((before, Checkout::read(root)?, folder))
        });
        let bounds = checkouts.as_ref().map_or(root, |(before, ..)| &before.top);
        let packages = Packages::of(inputs.iter(), root, bounds);
        let mut provenance = Provenance { packages: packages.crates.into_iter().collect(), ..Provenance::default() };
        for path in &packages.lockfiles {
            let is_tracked =
                |own: &Checkout| tree::relative(path, &own.top).is_some_and(|path| own.tracked.contains(&path));
            let is_apart = checkouts.as_ref().is_ok_and(|(before, ..)| !is_tracked(before));
            let (name, digest) = (tree::relative(path, root).unwrap_or_default(), sha256_hex(files::read(path)?));
            provenance.lockfiles.push(Descriptor::lockfile(name, digest, is_apart.then_some("not in the commit")));
        }
        let (before, after, folder) = match checkouts {
            Ok(found) => found,
            Err(reason) => return Ok(Provenance { no_commit: Some(reason.to_owned()), ..provenance }),
        };

        inputs.extend(packages.build_files.into_iter().filter(|path| path.is_file()));
        // A build script that stamps the commit has cargo list `.git/HEAD`, and may name whole folders.
        let is_content = |path: &PathBuf| path.is_file() && !path.iter().any(|part| part == ".git");
        inputs.extend(compiler_inputs.iter().filter_map(|path| dunce::canonicalize(path).ok()).filter(is_content));
        let products = Products::new(config, options, root);
        let ended = SystemTime::now();
        let is_product = |path: &Path| {
            packages.lockfiles.contains(path)
                || modified(path)
                    .zip(self.started)
                    .is_some_and(|(written, started)| started < written && written <= ended)
                || products.holds(path, &before.top)
        };
        let mut changes = changes(&before, &after, &inputs, is_product);
        changes.truncate(MAX_CHANGES);
        Ok(Provenance {
            checkout: Some(Descriptor::checkout(before.repository().as_deref(), &before.commit)),
            folder,
            modified: !changes.is_empty(),
            changes,
            ..provenance
        })
    }
}

/// The real paths of the files that the evidence is known to rest on.
fn inputs(config: &Config, root: &Path, measured: &[Measured]) -> Result<BTreeSet<PathBuf>> {
    let mut paths: Vec<PathBuf> = config.requirements.iter().chain(&config.file).cloned().collect();
    paths.extend(config.verification.iter().map(|own| own.record.clone()));
    for Measured { manifest, replay, .. } in measured {
        paths.extend(manifest.inventory.files.iter().map(|file| PathBuf::from(&file.path)));
        for folder in [TEST_SOURCES, HEADERS] {
            paths.extend(replay.keys().filter_map(|path| path.strip_prefix(folder)).map(PathBuf::from));
        }
        paths.extend(Plan::find(replay)?.iter().flat_map(Plan::opened_files));
    }
    Ok(paths.iter().filter_map(|path| dunce::canonicalize(root.join(path)).ok()).collect())
}

fn changes(
    before: &Checkout,
    after: &Checkout,
    inputs: &BTreeSet<PathBuf>,
    is_product: impl Fn(&Path) -> bool,
) -> Vec<String> {
    let mut named: BTreeMap<String, &str> = BTreeMap::new();
    for path in before.changed.union(&after.changed).filter(|path| !products::is_evidence(&before.top.join(path))) {
        named.insert(path.clone(), "differs");
    }
    for input in inputs {
        let Some(path) = tree::relative(input, &before.top) else { continue };
        if !input.starts_with(&before.top) {
            // A lockfile or the toolchain's version stands for a package's files.
            if !witness_wasm::looks_foreign(&input.to_string_lossy()) && !is_product(input) {
                named.insert(files::file_name(input), "lies outside the checkout");
            }
        } else if !before.tracked.contains(&path) && !is_product(input) {
            named.insert(path, "is not in the commit");
        }
    }
    let mut changes = Vec::from_iter((before.commit != after.commit).then(|| "the run changed the commit".to_owned()));
    changes.extend(named.iter().map(|(path, how)| format!("`{path}` {how}")));
    // Nothing shows that these were read, so their names stay on this machine.
    let is_stray = |path: &&String| !named.contains_key(*path) && !is_product(&before.top.join(path));
    let strays: Vec<&String> = before.untracked.iter().filter(is_stray).collect();
    if let Some(first) = strays.first() {
        let count = counted(strays.len(), "untracked file");
        log!("note: the evidence counts {count} as a change to the commit, such as {}", plain(first));
        changes.push(count);
    }
    changes
}

/// Adds what a shard saw to what the job that joins the shards sees.
pub fn join(whole: &mut Provenance, shard: Provenance) -> Result<()> {
    match (whole.commit(), shard.commit()) {
        (Some(ours), Some(theirs)) => {
            ensure!(ours == theirs, "it is foreign: it measured the commit {theirs}, and not {ours}")
        }
        (Some(_), None) => *whole = Provenance { no_commit: shard.no_commit, ..Provenance::default() },
        (None, _) => {}
    }
    if whole.commit().is_some() {
        whole.modified |= shard.modified;
        let new: Vec<String> = shard.changes.into_iter().filter(|change| !whole.changes.contains(change)).collect();
        whole.changes.extend(new);
        whole.changes.truncate(MAX_CHANGES);
    }
    // The shards built, so theirs are the ones that count.
    (whole.packages, whole.lockfiles) = (shard.packages, shard.lockfiles);
    Ok(())
}
