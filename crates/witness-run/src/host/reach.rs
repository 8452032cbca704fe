//! Follows the paths that a test names, and notes those that its folders cannot serve.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use wasmtime::Result;

use super::Refusal;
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
}

impl Reach {
    /// `first` is the descriptor of a module's first folder.
    pub fn new(environment: &Environment, folders: Vec<Folder>, first: u32) -> Self {
        let given = environment.args.iter().chain(environment.env.values()).cloned().collect();
        let descriptors = (first..).zip((0..folders.len()).map(Location::of_folder)).collect();
        Self { folders, descriptors, given }
    }

    pub fn opened(&mut self, descriptor: u32, location: Option<Location>) {
        match location {
            Some(location) => self.descriptors.insert(descriptor, location),
            None => self.descriptors.remove(&descriptor),
        };
    }

    pub fn note_listing(&self, descriptor: u32) {
        if let Some(Location { folder, path }) = self.descriptors.get(&descriptor) {
            self.folders[*folder].access.used().listed.insert(path.clone());
        }
    }

    /// Where `named` leads from `descriptor`. An error stops a test that can no longer pass.
    pub fn follow(&self, descriptor: u32, named: &str, refusals: &mut BTreeSet<Refusal>) -> Result<Option<Location>> {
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
