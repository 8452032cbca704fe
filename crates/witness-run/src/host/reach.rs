//! Follows the paths that a test names, and notes those that its folders cannot serve.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use wasmtime::Result;

use super::{Asked, Refusal};
use crate::{Environment, Folder};

const MAX_MISSED: usize = 100_000;

/// A path within one of the test's folders.
#[derive(Clone)]
pub struct Location {
    folder: usize,
    path: PathBuf,
}

pub struct Reach {
    /// With each `host` as this instance has it.
    folders: Vec<Folder>,
    /// Where each descriptor leads.
    descriptors: HashMap<u32, Location>,
    /// The test's arguments and variables.
    given: Vec<String>,
    /// The paths in the copies that the test missed, and that the real folders have.
    left_out: BTreeSet<PathBuf>,
    /// It listed a folder whose copy lacks a link.
    listed_too_little: bool,
}

impl Reach {
    /// `first` is the descriptor of a module's first folder.
    pub fn new(environment: &Environment, folders: Vec<Folder>, first: u32) -> Self {
        let given = environment.args.iter().chain(environment.env.values()).cloned().collect();
        let descriptors = (first..).zip((0..folders.len()).map(Location::of_folder)).collect();
        Self { folders, descriptors, given, left_out: BTreeSet::new(), listed_too_little: false }
    }

    pub fn opened(&mut self, descriptor: u32, location: Option<Location>) {
        match location {
            Some(location) => self.descriptors.insert(descriptor, location),
            None => self.descriptors.remove(&descriptor),
        };
    }

    pub fn note_listing(&mut self, descriptor: u32) {
        if let Some(Location { folder, path }) = self.descriptors.get(&descriptor) {
            let access = &self.folders[*folder].access;
            access.used().listed.insert(path.clone());
            self.listed_too_little |= access.is_left_out(Asked::EntriesOf(path));
        }
    }

    /// Whether the test went without something that its real folders have. What it then made, such as `target`, it did not.
    pub fn take_left_out(&mut self) -> bool {
        let is_still_missing = std::mem::take(&mut self.left_out).iter().any(|path| !path.exists());
        std::mem::take(&mut self.listed_too_little) || is_still_missing
    }

    /// Where `named` leads from `descriptor`. An error stops a test that can no longer pass.
    pub fn follow(
        &mut self,
        descriptor: u32,
        named: &str,
        refusals: &mut BTreeSet<Refusal>,
    ) -> Result<Option<Location>> {
        let Some(Location { folder: index, mut path }) = self.descriptors.get(&descriptor).cloned() else {
            return Ok(None);
        };
        let folder = &self.folders[index];
        if folder.access.catches_the_rest {
            refusals.insert(Refusal::NoFolder);
            wasmtime::bail!("it asked for a file");
        }
        for part in Path::new(named).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => {
                    refusals.insert(Refusal::AboveFolder);
                    return Ok(None);
                }
            }
        }
        if !folder.host.join(&path).exists() {
            let top = path.ancestors().skip(1).filter(|above| !above.as_os_str().is_empty()).last();
            let lacks_top = top.is_some_and(|top| !folder.host.join(top).exists());
            if lacks_top && !self.given.iter().any(|text| text.ends_with(named)) {
                refusals.insert(Refusal::MissingFolder);
            }
            if folder.access.withholds.as_ref().is_some_and(|withholds| withholds(&path)) {
                refusals.insert(Refusal::WithheldFile);
            }
            if folder.access.is_left_out(Asked::Path(&path)) {
                self.left_out.insert(folder.host.join(&path));
            }
            let missed = &mut folder.access.used().missed;
            // A test may ask for new names without end. Beyond the limit, nobody can check them.
            if missed.len() < MAX_MISSED {
                missed.insert(path.clone());
            } else {
                refusals.insert(Refusal::WithheldFile);
            }
        }
        Ok(Some(Location { folder: index, path }))
    }
}

impl Location {
    pub fn of_folder(folder: usize) -> Self {
        Self { folder, path: PathBuf::new() }
    }
}
