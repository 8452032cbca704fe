//! Finds the file that a recorded path means, and names it as reports do.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use witness_core::model::Remapped;

use super::scope::FUNCTIONS;
use crate::read::{DebugPath, is_absolute, is_installed, is_outside, join_paths, looks_foreign};
use crate::units::FOLDER;
use crate::units::{Commands, sources_of_linked_libraries};
use crate::{Options, Origin};

pub struct Locator<'a> {
    options: &'a Options,
    /// Absolute, with `/`. Empty in replay.
    root: String,
    /// Where the project lay when it was built, if that was elsewhere.
    pub moved_from: Option<String>,
    /// The first name that was seen for each file, by its path without links.
    usual_names: HashMap<PathBuf, String>,
    /// The real paths of those that were recorded with `..` after a link.
    past_links: HashMap<String, String>,
    /// Every folder of the project. Seldom needed.
    folders: OnceLock<Vec<PathBuf>>,
    /// Those of each folder that has been asked for them.
    commands: Mutex<HashMap<PathBuf, Arc<Commands>>>,
}

/// A name only ever brings a file into the count. What a compiler read counts whatever it is called.
pub fn has_c_extension(name: &str) -> bool {
    let known = ["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++"];
    name.rsplit_once('.').is_some_and(|(_, extension)| known.contains(&extension.to_lowercase().as_str()))
}

fn may_be_source(name: &str) -> bool {
    name.ends_with(".rs") || has_c_extension(name)
}

pub fn folders_in(root: &Path) -> Vec<PathBuf> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.file_type().is_dir() && ![".git", FOLDER].iter().any(|name| entry.file_name() == *name)
    };
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.flatten().map(walkdir::DirEntry::into_path).collect()
}

fn text(path: &Path) -> String {
    join_paths("", &path.to_string_lossy())
}

/// The part of `path` that lies below `folder`.
fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() {
        Some(path).filter(|path| !is_absolute(path))
    } else {
        path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
    }
}

impl<'a> Locator<'a> {
    /// `recorded` has every path of the debug information.
    pub fn new(options: &'a Options, recorded: &BTreeSet<&str>) -> Result<Self> {
        let mut locator = Self {
            options,
            root: String::new(),
            moved_from: None,
            usual_names: HashMap::new(),
            past_links: HashMap::new(),
            folders: OnceLock::new(),
            commands: Mutex::default(),
        };
        if let Origin::Disk { root, .. } = &options.sources {
            let folder = if root.as_os_str().is_empty() { Path::new(".") } else { root };
            locator.root = text(
                &folder.canonicalize().with_context(|| format!("cannot use the source folder {}", root.display()))?,
            );
            locator.moved_from = locator.find_move(recorded);
        }
        Ok(locator)
    }

    /// A last resort: nothing that was recorded lies in the project, and all that is missing lies at one offset from it.
    fn find_move(&self, recorded: &BTreeSet<&str>) -> Option<String> {
        let own = recorded.iter().copied().filter(|path| {
            !looks_foreign(path) && is_absolute(path) && may_be_source(path) && self.remap(path).is_none()
        });
        let (found, missing): (Vec<&str>, Vec<&str>) = own.partition(|path| Path::new(path).is_file());
        let first = missing.first().filter(|_| found.iter().all(|path| self.relative(path).starts_with(['.', '/'])))?;
        let fits = |folder: &&str| {
            missing
                .iter()
                .all(|path| below(path, folder).is_some_and(|rest| Path::new(&self.root).join(rest).is_file()))
        };
        let mut folders =
            first.match_indices('/').map(|(slash, _)| &first[..slash]).filter(|folder| !folder.is_empty()).filter(fits);
        folders.next().filter(|_| folders.next().is_none()).map(str::to_owned)
    }

    fn remap(&self, recorded: &str) -> Option<String> {
        let Origin::Disk { remaps, .. } = &self.options.sources else { return None };
        let apply = |(from, to): &(String, PathBuf)| {
            Some(join_paths(&join_paths(&self.root, &text(to)), below(recorded, &join_paths("", from))?))
        };
        remaps.iter().find_map(apply).filter(|path| Path::new(path).is_file())
    }

    pub fn name(&self, recorded: &str) -> String {
        if let Origin::Archived { debug_paths, .. } = &self.options.sources {
            return debug_paths.get(recorded).map_or(recorded, String::as_str).to_owned();
        }
        let as_recorded = self.past_links.get(recorded).cloned().unwrap_or_else(|| join_paths(&self.root, recorded));
        let moved = || Some(join_paths(&self.root, below(recorded, self.moved_from.as_ref()?)?));
        let mut candidates = self.remap(recorded).into_iter().chain([as_recorded]).chain(moved());
        match candidates.find(|path| Path::new(path).is_file()) {
            Some(path) => self.relative(&path),
            None => below(recorded, &self.root).unwrap_or(recorded).to_owned(),
        }
    }

    /// The project's own files are named from its root, so that names do not depend on where it lies.
    /// A link inside it keeps its name.
    fn relative(&self, path: &str) -> String {
        if let Some(inside) = below(path, &self.root) {
            return inside.to_owned();
        }
        let path = Path::new(path).canonicalize().map_or(path.to_owned(), |real| text(&real));
        let folders =
            self.root.match_indices('/').map(|(slash, _)| &self.root[..slash]).skip(1).chain([&self.root[..]]);
        let shared = folders
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .enumerate()
            .find_map(|(up, folder)| Some((up, below(&path, folder)?)));
        match shared {
            Some((up, rest)) if up == 0 || !self.is_foreign(&path) => "../".repeat(up) + rest,
            _ => path.clone(),
        }
    }

    /// Lets the disk say where the `..` in a recorded path leads.
    pub fn follow(&mut self, path: &DebugPath) {
        if let Some(written) = path.as_written.as_ref().filter(|written| written.is_absolute() && self.is_on_disk())
            && let Ok(real) = written.canonicalize()
            && self.real_path(&path.recorded).as_ref() != Some(&real)
        {
            self.past_links.insert(path.recorded.clone(), text(&real));
        }
    }

    /// The same for all names of one file.
    pub fn usual_name(&mut self, name: String) -> String {
        match self.real_path(&name) {
            Some(real) => self.usual_names.entry(real).or_insert(name).clone(),
            None => name,
        }
    }

    pub fn leads_through_link(&self, name: &str) -> bool {
        self.real_path(name).is_some_and(|real| text(&real) != join_paths(&self.root, name))
    }

    fn real_path(&self, name: &str) -> Option<PathBuf> {
        self.is_on_disk().then(|| self.on_disk(name).canonicalize().ok())?
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self.options.sources, Origin::Disk { .. })
    }

    /// Whether a file is a toolchain's or a package's. If it can be read, its name alone does not make it so.
    pub fn is_foreign(&self, name: &str) -> bool {
        if !looks_foreign(name) || !self.exists(name) {
            return looks_foreign(name);
        }
        if self.is_on_disk() {
            return is_outside(name) && is_installed(&join_paths(&self.root, name), &self.root);
        }
        // Evidence holds a foreign file only if the scope asked for it, and gives it no name from the project's folder.
        let is_asked_for = self.options.all || !self.options.include.is_empty();
        is_asked_for && is_absolute(name)
    }

    /// The name of a file that the compiler read. In replay, `root` is that of [`Self::copy_of_evidence`].
    pub fn name_from(&self, root: &Path, path: &str) -> String {
        match &self.options.sources {
            Origin::Disk { .. } => self.relative(path),
            Origin::Archived { files, .. } => {
                let is_it = |name: &&String| join_paths(&text(root), name) == path;
                files.keys().find(is_it).map_or(path, String::as_str).to_owned()
            }
        }
    }

    /// In replay of evidence that has no outlines: its sources on the disk, for the compiler, and the project's folder there.
    pub fn copy_of_evidence(&self) -> Result<Option<(tempfile::TempDir, PathBuf)>> {
        let Origin::Archived { files, .. } = &self.options.sources else { return Ok(None) };
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (top, depth) =
            (text(&scratch.path().canonicalize()?), files.keys().map(|name| name.matches("../").count()).max());
        let root = format!("{top}{}", "/project".repeat(depth.unwrap_or(0).min(32) + 1));
        std::fs::create_dir_all(&root)?;
        for (name, contents) in files {
            let path = join_paths(&root, name);
            if below(&path, &top).is_some() {
                witness_io::files::write(path.as_ref(), contents)?;
            }
        }
        Ok(Some((scratch, root.into())))
    }

    pub fn exists_in_evidence(&self, name: &str) -> bool {
        !self.is_on_disk() && self.exists(name)
    }

    /// The files of the project other than `name` that a compiler could have recorded as the relative path `recorded`.
    pub fn namesakes(&self, recorded: &str, name: &str) -> Vec<String> {
        let Some(own) = self.real_path(name) else { return Vec::new() };
        let paths = self.folders().iter().map(|folder| folder.join(recorded));
        paths
            .filter(|path| path.canonicalize().is_ok_and(|real| real != own))
            .map(|path| self.relative(&text(&path)))
            .collect()
    }

    pub fn folders(&self) -> &[PathBuf] {
        self.folders.get_or_init(|| folders_in(self.root.as_ref()))
    }

    /// The commands that a folder of the disk records or lists. It is read once.
    pub fn commands_in(&self, folder: &Path) -> Arc<Commands> {
        let mut known = self.commands.lock().expect("no worker has panicked");
        known.entry(folder.to_owned()).or_insert_with(|| Arc::new(Commands::read(folder, self.root.as_ref()))).clone()
    }

    pub fn exists(&self, name: &str) -> bool {
        match &self.options.sources {
            Origin::Disk { .. } => self.on_disk(name).is_file(),
            Origin::Archived { files, .. } => files.contains_key(name),
        }
    }

    pub fn on_disk(&self, name: &str) -> PathBuf {
        Path::new(&self.root).join(name)
    }

    pub fn read(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        match &self.options.sources {
            Origin::Disk { .. } => witness_io::files::read_at_most(&self.on_disk(name), limit),
            Origin::Archived { files, .. } => files.get(name).cloned().context("the evidence does not hold it"),
        }
    }

    /// The other sources of the static libraries that `linked` are from, as far as the build's commands tell.
    pub fn rest_of_libraries<'n>(&self, linked: impl Iterator<Item = &'n String>) -> Vec<String> {
        let linked: BTreeSet<PathBuf> = linked.filter_map(|name| self.real_path(name)).collect();
        if linked.is_empty() {
            return Vec::new();
        }
        let mut commands = Commands::default();
        self.folders().iter().for_each(|folder| commands.add(&self.commands_in(folder)));
        let sources = sources_of_linked_libraries(&commands, self.folders(), &linked);
        sources.iter().map(|source| self.relative(&text(source))).collect()
    }

    /// Source files that the scope's globs or the build's dependency files name. The linker may have dropped all their code.
    pub fn listed_files(&self) -> Result<Vec<String>> {
        let (dependency_files, build_folder) = match &self.options.sources {
            Origin::Disk { dependency_files, build_folder, .. } => (dependency_files, build_folder),
            Origin::Archived { files, .. } => {
                return Ok(files.keys().filter(|name| may_be_source(name)).cloned().collect());
            }
        };
        let (root, mut paths) = (Path::new(&self.root), Vec::new());
        let start = build_folder.as_deref().unwrap_or(root);
        for file in dependency_files {
            paths.extend(witness_io::depfile::prerequisites(file, start)?);
        }
        for glob in self.options.include.iter().filter(|glob| !glob.starts_with(FUNCTIONS)) {
            let fixed: PathBuf =
                glob.split_inclusive('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let is_skipped = |entry: &walkdir::DirEntry| {
                entry.depth() > 0
                    && (entry.file_name().to_string_lossy().starts_with('.')
                        || entry.path().join("CACHEDIR.TAG").exists())
            };
            let entries = walkdir::WalkDir::new(root.join(fixed)).follow_links(true).sort_by_file_name().into_iter();
            paths.extend(entries.filter_entry(|entry| !is_skipped(entry)).flatten().map(walkdir::DirEntry::into_path));
        }
        let is_source = |path: &PathBuf| may_be_source(&path.to_string_lossy()) && path.is_file();
        // Cargo lists a build script among the sources, though it runs on the host.
        let is_build_script = |path: &PathBuf| path.ends_with("build.rs") && path.with_file_name("Cargo.toml").exists();
        Ok(paths
            .iter()
            .filter(|path| is_source(path) && !is_build_script(path))
            .map(|path| self.relative(&text(path)))
            .collect())
    }
}

/// Each renaming in `debug_paths`, without the endings that both sides have in common.
pub fn remapped(debug_paths: &BTreeMap<String, String>) -> Vec<Remapped> {
    let prefixes = |(recorded, name): (&String, &String)| {
        let (mut from, mut to): (Vec<&str>, Vec<&str>) = (recorded.split('/').collect(), name.split('/').collect());
        while from.last().is_some() && from.last() == to.last() {
            (_, _) = (from.pop(), to.pop());
        }
        [from, to].map(|parts| if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    };
    let distinct: BTreeSet<[String; 2]> = debug_paths.iter().map(prefixes).collect();
    distinct.into_iter().map(|[from, to]| Remapped { from, to }).collect()
}
