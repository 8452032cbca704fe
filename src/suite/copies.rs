//! Runs a test on copies of its folders, and finds out what it needs of them.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tempfile::TempDir;
use witness_core::model::TestResult;
use witness_run::{Access, Folder, Outcome, Runner, TestSpec};
use witness_verify::FileSet;

use super::inputs::{Copied, Listing};

const SPARES_FOR_EACH_THREAD: usize = 8;

/// By the name that tests give as their `host`.
pub type Folders = BTreeMap<String, Listing>;

/// Where the files of a copy come from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub store: &'a FileSet,
    /// The project, if it is at hand.
    pub root: Option<&'a Path>,
    pub spares: &'a Spares,
}

/// One copy of a folder, on the disk.
pub struct FolderCopy {
    name: String,
    listing: Listing,
    files: Copied,
    scratch: TempDir,
}

/// Copies that their tests left as they were, the latest last. Copying takes far longer than most tests.
#[derive(Clone, Default)]
pub struct Spares(Arc<Mutex<VecDeque<FolderCopy>>>);

/// They are no part of what a plan is.
impl PartialEq for Spares {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl FolderCopy {
    fn path(&self) -> PathBuf {
        self.scratch.path().join("copy")
    }
}

impl Sources<'_> {
    fn copy_of(&self, name: String, listing: &Listing) -> Result<FolderCopy> {
        if let Some(spare) = self.spares.take(&name, listing) {
            return Ok(spare);
        }
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut copy = FolderCopy { name, listing: listing.clone(), files: Copied::default(), scratch };
        let real = self.root.map(|root| root.join(&copy.name));
        let files = listing.write(&copy.path(), self.store, real.as_deref());
        copy.files = files.with_context(|| format!("cannot copy the folder {:?} for a test", copy.name))?;
        Ok(copy)
    }
}

impl Spares {
    fn take(&self, name: &str, listing: &Listing) -> Option<FolderCopy> {
        let mut spares = self.0.lock().expect("no worker has panicked");
        let index = spares.iter().rposition(|spare| spare.name == name && spare.listing == *listing)?;
        spares.remove(index)
    }

    fn put_back(&self, copy: FolderCopy) {
        let mut spares = self.0.lock().expect("no worker has panicked");
        spares.push_back(copy);
        if spares.len() > SPARES_FOR_EACH_THREAD * rayon::current_num_threads() {
            spares.pop_front();
        }
    }
}

/// Runs it on empty folders. `None` if it named a path, so that their files may matter.
pub fn run_without_files(runner: &Runner, test: &TestSpec) -> Result<Option<Outcome>> {
    let empty = |folder: &Folder| (folder.host.to_string_lossy().into_owned(), Listing::default());
    let folders: Folders = test.environment.dirs.iter().map(empty).collect();
    on_copies(&folders, test, Sources { store: &FileSet::new(), root: None, spares: &Spares::default() }, |test, _| {
        let outcome = runner.run(test)?;
        Ok(test.environment.dirs.iter().all(|folder| !folder.access.used().named_a_path).then_some(outcome))
    })
}

/// Also gives what replay will need of the test's folders.
pub fn run_noting_inputs(
    runner: &Runner,
    test: &TestSpec,
    folders: &Folders,
    sources: Sources,
    is_product: impl Fn(&Path) -> bool,
) -> Result<(Outcome, Folders)> {
    let mut folders = Cow::Borrowed(folders);
    // A build folder is too large to copy for every test. So one that asks for more runs again, with that.
    // It also runs again once it is known what was withheld from it, so that the runner judges it as replay will.
    let (outcome, mut needed, named_a_path) = loop {
        let (mut needed, mut asked_for, mut named_a_path) = (Folders::new(), Folders::new(), false);
        let outcome = on_copies(&folders, test, sources, |test, copies| {
            let outcome = runner.run(test)?;
            for (folder, FolderCopy { name, files, .. }) in test.environment.dirs.iter().zip(copies) {
                let (used, listing) = (folder.access.used(), &folders[name]);
                named_a_path |= used.named_a_path;
                needed.entry(name.clone()).or_default().join(listing.opened(files, &used.opened))?;
                if let Some(root) = sources.root {
                    let real = Folder::new(root.join(name), &folder.guest);
                    let mut more = listing.products_asked_for(&used, &real, &is_product)?;
                    if more.is_empty() {
                        more = listing.withheld_from(&used, &real, test.may_pass_by_failing());
                    }
                    asked_for.entry(name.clone()).or_default().join(more)?;
                }
            }
            Ok(outcome)
        })?;
        if asked_for.values().all(Listing::is_empty) {
            break (outcome, needed, named_a_path);
        }
        join_folders(folders.to_mut(), asked_for)?;
    };
    // Replay does not repeat such a test, and how far it got depends on the machine.
    if outcome.case.result == TestResult::TimedOut {
        return Ok((outcome, Folders::new()));
    }
    let has_unopened = needed.iter().any(|(name, opened)| *opened != folders[name]);
    if !named_a_path || !has_unopened {
        return Ok((outcome, needed));
    }
    // A test can learn of a file without opening it, as by listing its folder. Only trying shows whether it did.
    let again = on_copies(&needed, test, sources, |test, _| runner.run(test))?;
    if again.case != outcome.case || again.seen != outcome.seen {
        for (name, opened) in &mut needed {
            opened.join(folders[name].names(sources.store))?;
        }
    }
    Ok((outcome, needed))
}

/// Gives `work` the test with copies of its folders, and each of those copies.
pub fn on_copies<T>(
    folders: &Folders,
    test: &TestSpec,
    sources: Sources,
    work: impl FnOnce(&TestSpec, &[FolderCopy]) -> Result<T>,
) -> Result<T> {
    if test.environment.dirs.is_empty() {
        return work(test, &[]);
    }
    let (mut test, mut copies) = (test.clone(), Vec::new());
    for Folder { host, access, .. } in &mut test.environment.dirs {
        let name = host.to_string_lossy().into_owned();
        let listing = folders.get(&name).with_context(|| format!("plan.json does not hold the folder {name:?}"))?;
        let copy = sources.copy_of(name, listing)?;
        *host = copy.path();
        let withheld = Arc::new(listing.withheld());
        let left_out = withheld.clone();
        *access = Access::default();
        access.withholds = Some(Arc::new(move |path| withheld.has(path)));
        access.leaves_out = Some(Arc::new(move |asked| left_out.leaves_out(asked)));
        copies.push(copy);
    }
    let result = work(&test, &copies)?;
    if test.environment.dirs.iter().all(|folder| !folder.access.used().may_have_written) {
        copies.into_iter().for_each(|copy| sources.spares.put_back(copy));
    }
    Ok(result)
}

pub fn join_folders(ours: &mut Folders, theirs: Folders) -> Result<()> {
    theirs.into_iter().try_for_each(|(name, listing)| ours.entry(name).or_default().join(listing))
}
