//! The folders that tests use. Each test gets its own copy, so none disturbs another or the project.
//! The archive gets the files that a test opened.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{Component, Path};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::sha256_hex;
use witness_io::{files, log};
use witness_run::{Asked, FileId, Folder, FolderUse};
use witness_verify::FileSet;

use super::tree;

const MAX_FOLDER_BYTES: u64 = 256 << 20;
const MAX_FOLDER_ENTRIES: usize = 100_000;
/// Under `NAME/replay/`.
pub const INPUTS: &str = "inputs/";

/// What a folder holds, by path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Listing(BTreeMap<String, Entry>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Entry {
    Folder,
    /// The digest under which it is stored.
    File(String),
    /// A file that no test opened, in a folder where it matters to a test which files there are.
    Unopened {
        size: u64,
    },
    /// A product of the build that a test asked for. It may hold values from the build's environment, so it is read
    /// from the build folder, and only its size is stored.
    Built {
        built_size: u64,
    },
    /// A path that a test asked for, that the machine has outside the folder, and that no test is given.
    Withheld {
        withheld: bool,
    },
    /// A part of the folder that a test asked for, and that no copy has.
    LeftOut {
        /// It is a link out of the project, so a list of its folder is not whole.
        is_link: bool,
    },
}

/// Each file of one copy of a folder.
#[derive(Default)]
pub struct Copied(Vec<(String, FileId)>);

pub fn stored_as(digest: &str) -> String {
    format!("{INPUTS}{digest}")
}

fn check_size(entries: usize, bytes: u64) -> Result<()> {
    ensure!(entries <= MAX_FOLDER_ENTRIES, "it has more than the limit of {MAX_FOLDER_ENTRIES} entries");
    ensure!(bytes <= MAX_FOLDER_BYTES, "it holds more than the limit of {MAX_FOLDER_BYTES} bytes");
    Ok(())
}

/// For `witness run`: each instance gets a copy of the folder, and the real files stay as they are.
pub fn copied(folder: &Folder) -> Result<Folder> {
    ensure!(folder.host.is_dir(), "{} is not a folder", folder.host.display());
    let mut store = FileSet::new();
    let listing = Listing::read(&folder.host, Path::new("."), |_| true, &mut store)
        .with_context(|| format!("cannot use {} of --dir", folder.host.display()))?;
    let (real, given, mut folder) = (folder.clone(), listing.clone(), folder.clone());
    folder.access.copy = Some(Arc::new(move |copy| listing.write(copy, &store, None).map(drop)));
    let (host, held) = (real.host.clone(), given.clone());
    folder.access.withholds = Some(Arc::new(move |path| !given.has(path) && exists_outside(&real, path)));
    folder.access.leaves_out = Some(Arc::new(move |asked| !held.left_out(asked, &host).is_empty()));
    Ok(folder)
}

/// Whether a test would find `path` of its folder if it ran outside the sandbox.
fn exists_outside(real: &Folder, path: &Path) -> bool {
    real.host.join(path).exists() || real.is_root() && Path::new("/").join(path).exists()
}

impl Listing {
    /// Lists what `is_input` accepts of `folder`, and adds its files to `store`.
    /// A link is followed only as far as the folder and the project reach.
    pub fn read(folder: &Path, project: &Path, is_input: impl Fn(&Path) -> bool, store: &mut FileSet) -> Result<Self> {
        ensure!(folder.is_dir(), "there is no such folder");
        let bounds = [folder.canonicalize()?, project.canonicalize()?];
        let is_within_bounds = |path: &Path| {
            let stays = || path.canonicalize().is_ok_and(|real| bounds.iter().any(|bound| real.starts_with(bound)));
            if path.is_symlink() && !stays() {
                log!("warning: tests do not see {}, a link that leads out of the project", path.display());
                return false;
            }
            true
        };
        let (mut entries, mut size) = (BTreeMap::new(), 0);
        for entry in tree::walk(folder, true, |path| is_input(path) && is_within_bounds(path)) {
            let entry = entry?;
            let shown = entry.path().display();
            let path = tree::relative(entry.path(), folder).with_context(|| format!("{shown} is not a UTF-8 name"))?;
            if entry.file_type().is_dir() {
                entries.insert(path, Entry::Folder);
            } else {
                ensure!(entry.file_type().is_file(), "{shown} is not a plain file");
                let bytes = files::read_at_most(entry.path(), MAX_FOLDER_BYTES)?;
                let digest = sha256_hex(&bytes);
                size += bytes.len() as u64;
                store.insert(stored_as(&digest), bytes);
                entries.insert(path, Entry::File(digest));
            }
            check_size(entries.len(), size)?;
        }
        Ok(Self(entries))
    }

    /// The paths of the files whose contents it holds.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, entry)| matches!(entry, Entry::File(_))).map(|(path, _)| path)
    }

    /// The build products in `real` that a test looked for, or would have seen in a folder that it listed.
    pub fn products_asked_for(
        &self,
        used: &FolderUse,
        real: &Folder,
        is_product: impl Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut entries = BTreeMap::new();
        if used.missed.is_empty() && used.listed.is_empty() {
            return Ok(Self(entries));
        }
        let needed: HashSet<&Path> = used.missed.iter().chain(&used.listed).flat_map(|path| path.ancestors()).collect();
        let is_asked_for = |path: &Path| {
            let path = path.strip_prefix(&real.host).unwrap_or(path);
            needed.contains(path) || path.parent().is_some_and(|folder| used.listed.contains(folder))
        };
        let bound = real.host.canonicalize()?;
        let stays = |path: &Path| path.canonicalize().is_ok_and(|target| target.starts_with(&bound));
        for found in tree::walk(&real.host, true, |path| is_asked_for(path) && stays(path)).flatten() {
            let Some(path) = tree::relative(found.path(), &real.host) else { continue };
            let mut steps = found.path().ancestors().take(found.depth());
            if self.0.contains_key(&path) || !steps.any(&is_product) {
                continue;
            }
            if found.file_type().is_dir() {
                entries.insert(path, Entry::Folder);
            } else if found.file_type().is_file() {
                entries.insert(path, Entry::Built { built_size: found.metadata()?.len() });
            }
        }
        Ok(Self(entries))
    }

    /// What a test did not get only because it is in the sandbox. `with_the_machines` adds paths outside the folder.
    pub fn withheld_from(&self, used: &FolderUse, real: &Folder, with_the_machines: bool) -> Self {
        let mut entries = BTreeMap::new();
        for path in used.missed.iter().filter(|path| with_the_machines && !self.has(path) && exists_outside(real, path))
        {
            entries.extend(tree::relative(path, Path::new("")).map(|path| (path, Entry::Withheld { withheld: true })));
        }
        let missed = used.missed.iter().map(|path| Asked::Path(path));
        for asked in missed.chain(used.listed.iter().map(|path| Asked::EntriesOf(path))) {
            entries.extend(self.left_out(asked, &real.host).0);
        }
        Self(entries)
    }

    /// What the folder `real` has of that, and this listing does not. A list may lack what tools keep, but no link.
    fn left_out(&self, asked: Asked, real: &Path) -> Self {
        let paths = match asked {
            Asked::Path(path) => vec![real.join(path)],
            Asked::EntriesOf(folder) => {
                let entries = real.join(folder).read_dir().into_iter().flatten().flatten();
                entries.map(|entry| entry.path()).filter(|path| path.is_symlink()).collect()
            }
        };
        let mut entries = BTreeMap::new();
        for path in paths.iter().filter(|path| path.exists()) {
            let name = tree::relative(path, real).filter(|name| !name.is_empty() && !self.0.contains_key(name));
            entries.extend(name.map(|name| (name, Entry::LeftOut { is_link: path.is_symlink() })));
        }
        Self(entries)
    }

    /// Whether it notes that a copy lacks some of that.
    pub fn leaves_out(&self, asked: Asked) -> bool {
        self.0.iter().any(|(name, entry)| match (entry, asked) {
            (Entry::LeftOut { .. }, Asked::Path(path)) => Path::new(name) == path,
            (Entry::LeftOut { is_link: true }, Asked::EntriesOf(folder)) => Path::new(name).parent() == Some(folder),
            _ => false,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_build_products(&self) -> bool {
        self.0.values().any(|entry| matches!(entry, Entry::Built { .. }))
    }

    /// Only the paths that are withheld or left out.
    pub fn withheld(&self) -> Self {
        let withheld =
            self.0.iter().filter(|(_, entry)| matches!(entry, Entry::Withheld { .. } | Entry::LeftOut { .. }));
        Self(withheld.map(|(path, entry)| (path.clone(), entry.clone())).collect())
    }

    pub fn has(&self, path: &Path) -> bool {
        tree::relative(path, Path::new("")).is_some_and(|path| self.0.contains_key(&path))
    }

    /// Writes the folder at `copy`. The listing may come from an archive that anyone made. Without the `real`
    /// folder, build products hold zeros.
    pub fn write(&self, copy: &Path, store: &FileSet, real: Option<&Path>) -> Result<Copied> {
        std::fs::create_dir(copy)?;
        let (mut copied, mut total) = (Vec::new(), 0u64);
        for (path, entry) in &self.0 {
            let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_plain, "the test input {path:?} climbs out of its folder");
            let built;
            let (bytes, size) = match entry {
                Entry::Folder => {
                    check_size(self.0.len(), total)?;
                    std::fs::create_dir(copy.join(path))?;
                    continue;
                }
                Entry::File(digest) => {
                    let bytes = store.get(&stored_as(digest));
                    let bytes = bytes.with_context(|| format!("the test input {path:?} is missing"))?;
                    (bytes.as_slice(), bytes.len() as u64)
                }
                Entry::Built { built_size } if let Some(real) = real => {
                    built = files::read_at_most(&real.join(path), MAX_FOLDER_BYTES)?;
                    (built.as_slice(), *built_size)
                }
                Entry::Unopened { size } | Entry::Built { built_size: size } => (&[][..], *size),
                Entry::Withheld { .. } | Entry::LeftOut { .. } => continue,
            };
            total = total.saturating_add(size);
            check_size(self.0.len(), total)?;
            let mut file = File::create_new(copy.join(path))?;
            file.write_all(bytes)?;
            file.set_len(size)?;
            file.set_modified(SystemTime::UNIX_EPOCH)?;
            copied.push((path.clone(), FileId::of(&file)?));
        }
        Ok(Copied(copied))
    }

    /// Only the files of `copied` that are among `opened`, the folders above them, and what is withheld.
    pub fn opened(&self, copied: &Copied, opened: &HashSet<FileId>) -> Self {
        let mut entries = self.withheld().0;
        for (path, _) in copied.0.iter().filter(|(_, id)| opened.contains(id)) {
            entries.insert(path.clone(), self.0[path].clone());
            entries.extend(path.match_indices('/').map(|(slash, _)| (path[..slash].to_owned(), Entry::Folder)));
        }
        Self(entries)
    }

    /// The names and sizes, and no contents.
    pub fn names(&self, store: &FileSet) -> Self {
        let mut names = self.clone();
        for entry in names.0.values_mut() {
            match entry {
                Entry::File(digest) => *entry = Entry::Unopened { size: store[&stored_as(digest)].len() as u64 },
                Entry::Built { built_size } => *entry = Entry::Unopened { size: *built_size },
                _ => {}
            }
        }
        names
    }

    /// Adds what other tests needed of the same folder.
    pub fn join(&mut self, other: Self) -> Result<()> {
        for (path, theirs) in other.0 {
            match self.0.entry(path) {
                Vacant(place) => _ = place.insert(theirs),
                Occupied(mut ours) => match (ours.get(), &theirs) {
                    (Entry::Unopened { .. }, Entry::File(_) | Entry::Built { .. }) => _ = ours.insert(theirs),
                    (Entry::File(_) | Entry::Built { .. }, Entry::Unopened { .. }) => {}
                    (same, _) if *same == theirs => {}
                    _ => bail!("the test input {:?} differs", ours.key()),
                },
            }
        }
        Ok(())
    }

    /// The names under which its files are stored.
    pub fn stored_files(&self) -> impl Iterator<Item = String> {
        self.0.values().filter_map(|entry| if let Entry::File(digest) = entry { Some(stored_as(digest)) } else { None })
    }
}
