//! The folders that a test is given, and which of their files it opens.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use crate::Folder;

/// Names a file whatever it is renamed to. The size tells it from a later file that reuses its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    number: u64,
    size: u64,
}

impl FileId {
    pub fn of(file: &File) -> std::io::Result<Self> {
        let mut hasher = DefaultHasher::new();
        same_file::Handle::from_file(file.try_clone()?)?.hash(&mut hasher);
        Ok(Self { number: hasher.finish(), size: file.metadata()?.len() })
    }
}

/// What a test did with its folders.
#[derive(Default)]
pub struct FolderUse {
    /// If not, nothing in the folders can have affected it.
    pub named_a_path: bool,
    /// If not, the folders are as they were, and can serve another test.
    pub may_have_written: bool,
    pub opened: HashSet<FileId>,
    /// The paths that it named and that were not there.
    pub missed: BTreeSet<PathBuf>,
    /// The folders whose entries it read.
    pub listed: BTreeSet<PathBuf>,
}

/// Creates a folder at the path that it is given.
pub type MakeCopy = Arc<dyn Fn(&Path) -> Result<()> + Send + Sync>;

/// Whether a path that the copy lacks is there outside the sandbox.
pub type Withholds = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// What a test wants of a folder.
#[derive(Clone, Copy)]
pub enum Asked<'a> {
    Path(&'a Path),
    EntriesOf(&'a Path),
}

/// Whether the real folder would answer otherwise than the copy, which leaves some of it out.
pub type LeavesOut = Arc<dyn Fn(Asked) -> bool + Send + Sync>;

/// How a folder is handed to a test. It is no part of what the test is, so it is neither stored nor compared.
#[derive(Clone, Default)]
pub struct Access {
    /// With this, each instance gets a fresh copy in place of the folder.
    pub copy: Option<MakeCopy>,
    pub withholds: Option<Withholds>,
    pub leaves_out: Option<LeavesOut>,
    /// It is empty, and there only to show that the test names a path which its own folders do not cover.
    pub(crate) catches_the_rest: bool,
    used: Arc<Mutex<FolderUse>>,
}

impl Access {
    pub(super) fn is_left_out(&self, asked: Asked) -> bool {
        self.leaves_out.as_ref().is_some_and(|leaves_out| leaves_out(asked))
    }

    /// Shared among all clones.
    pub fn used(&self) -> MutexGuard<'_, FolderUse> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Access {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Access {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Access")
    }
}

/// The folders of one instance.
#[derive(Default)]
pub struct Folders {
    /// With each `host` as this instance has it.
    pub mounted: Vec<Folder>,
    named_a_path: bool,
    /// The open files that have been noted.
    noted: Vec<Weak<File>>,
    copies: Vec<TempDir>,
}

impl Folders {
    pub fn open(given: &[Folder], wasi: &mut WasiCtxBuilder) -> Result<Self> {
        let mut folders = Self::default();
        for Folder { host, guest, access } in given {
            let mut path = host.clone();
            if let Some(make_copy) = &access.copy {
                let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
                path = scratch.path().join("copy");
                make_copy(&path).with_context(|| format!("cannot copy the folder {}", host.display()))?;
                folders.copies.push(scratch);
            }
            wasi.preopened_dir(&path, guest, FsPerms::ReadWrite)
                .map_err(|error| anyhow!("cannot open the folder {}: {error}", host.display()))?;
            folders.mounted.push(Folder { host: path, guest: guest.clone(), access: access.clone() });
        }
        Ok(folders)
    }

    pub fn note_path(&mut self) {
        if !self.named_a_path {
            self.named_a_path = true;
            for Folder { access, .. } in &self.mounted {
                access.used().named_a_path = true;
            }
        }
    }

    pub fn note_write(&mut self) {
        for Folder { access, .. } in &self.mounted {
            access.used().may_have_written = true;
        }
    }

    /// Called before every WASI call. Reading a file takes a call, so none is read without being noted.
    pub fn note_open_files(&mut self, table: &mut ResourceTable) {
        if !self.named_a_path || self.mounted.is_empty() {
            return;
        }
        self.noted.retain(|file| file.strong_count() > 0);
        for resource in table.iter_mut() {
            let Some(Descriptor::File(open)) = resource.downcast_ref() else { continue };
            if self.noted.iter().any(|noted| noted.as_ptr() == Arc::as_ptr(&open.file)) {
                continue;
            }
            let Ok(id) = FileId::of(&open.file) else { continue };
            self.noted.push(Arc::downgrade(&open.file));
            for Folder { access, .. } in &self.mounted {
                access.used().opened.insert(id);
            }
        }
    }
}
