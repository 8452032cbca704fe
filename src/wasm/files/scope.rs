//! Names source files, and tells which are to be measured.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use globset::{Glob, GlobSet};

use crate::internal::source::Language;
use crate::internal::wasm::read::DebugPath;
use crate::internal::wasm::{Options, Origin};

/// Parts of the paths of toolchains and package caches.
const FOREIGN: [&str; 20] = [
    "/rustc/",
    "/rust/deps/",
    "/rustlib/",
    "/registry/src/",
    "/git/checkouts/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/usr/share/",
    "/wasi-libc",
    "/wasi-sdk",
    "/wasisdk:",
    "/wasi-sysroot/",
    "/llvm-project/",
    "/llvm-toolchain",
    "/compiler-rt/",
    "/emsdk/",
    "/lib/zig/",
    "/.conan2/",
    "/vcpkg_installed/",
];

/// wasi-libc records relative paths, which look like a project's own.
const WASI_LIBC: [&str; 3] = ["libc-top-half/", "libc-bottom-half/", "dlmalloc/src/"];

pub struct Scope<'a> {
    options: &'a Options,
    include: GlobSet,
    exclude: GlobSet,
    /// Absolute. Absent in replay.
    root: Option<PathBuf>,
}

/// A source file under the name that reports give it.
pub struct Located {
    pub name: String,
    pub on_disk: Option<PathBuf>,
}

impl<'a> Scope<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let root = match &options.sources {
            Origin::Disk { root, .. } => {
                let folder = if root.as_os_str().is_empty() { Path::new(".") } else { root };
                Some(
                    folder
                        .canonicalize()
                        .with_context(|| format!("cannot use the source folder {}", root.display()))?,
                )
            }
            Origin::Archived { .. } => None,
        };
        Ok(Self { options, include: globs(&options.include)?, exclude: globs(&options.exclude)?, root })
    }

    pub fn contains(&self, name: &str) -> bool {
        let is_wanted =
            if self.include.is_empty() { self.options.all || !is_foreign(name) } else { self.include.is_match(name) };
        is_wanted && !self.exclude.is_match(name)
    }

    /// The `include` globs that none of `names` matches.
    pub fn idle_globs<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<&str> {
        let used: HashSet<usize> = names.flat_map(|name| self.include.matches(name)).collect();
        let globs = self.options.include.iter().enumerate();
        globs.filter(|(index, _)| !used.contains(index)).map(|(_, glob)| glob.as_str()).collect()
    }

    /// Whether code that has no position is measured, in a module that has some.
    pub fn contains_unplaced(&self) -> bool {
        self.options.all && self.include.is_empty()
    }

    pub fn locate(&self, file: &DebugPath) -> Located {
        let recorded = recorded_path(file);
        let (Origin::Disk { remaps, .. }, Some(root)) = (&self.options.sources, &self.root) else {
            let Origin::Archived { debug_paths, .. } = &self.options.sources else { unreachable!("disk has a root") };
            return Located { name: debug_paths.get(&recorded).cloned().unwrap_or(recorded), on_disk: None };
        };
        let remapped = remaps
            .iter()
            .find_map(|(from, to)| Some(root.join(to).join(Path::new(&recorded).strip_prefix(from).ok()?)));
        // A project that was built elsewhere has the same layout below the folder that the compiler ran in.
        let moved = Path::new(&recorded).strip_prefix(&file.directory).ok().map(|relative| root.join(relative));
        let moved = moved.filter(|_| !is_foreign(&recorded));
        let as_recorded = root.join(&recorded);
        let candidates =
            [remapped, Some(as_recorded.clone()).filter(|path| path.starts_with(root)), moved, Some(as_recorded)];
        match candidates.into_iter().flatten().find(|path| path.is_file()) {
            Some(path) => self.name(&path),
            None => Located {
                name: Path::new(&recorded).strip_prefix(root).map_or(recorded.clone(), slashes),
                on_disk: None,
            },
        }
    }

    /// The project's own files are named from its root, so that names do not depend on where it lies.
    fn name(&self, path: &Path) -> Located {
        let path = path.canonicalize().unwrap_or_else(|_| normal(path));
        let root = self.root.as_deref().unwrap_or(Path::new(""));
        let shared = root.ancestors().enumerate().find_map(|(up, folder)| Some((up, path.strip_prefix(folder).ok()?)));
        let name = match shared {
            Some((up, below)) if up == 0 || up + 1 < root.ancestors().count() && !is_foreign(&slashes(&path)) => {
                "../".repeat(up) + &slashes(below)
            }
            _ => slashes(&path),
        };
        Located { name, on_disk: Some(path) }
    }

    /// Source files that the scope's globs or the build's dependency files name. The linker may have dropped all their code.
    pub fn listed_files(&self) -> Result<Vec<Located>> {
        let (Origin::Disk { dependency_files, build_folder, .. }, Some(root)) = (&self.options.sources, &self.root)
        else {
            let Origin::Archived { files, .. } = &self.options.sources else { unreachable!("disk has a root") };
            return Ok(files.keys().map(|name| Located { name: name.clone(), on_disk: None }).collect());
        };
        let mut paths = Vec::new();
        let start = build_folder.as_ref().unwrap_or(root);
        for file in dependency_files {
            paths.extend(prerequisites(&crate::files::read_text(file)?).map(|path| start.join(path)));
        }
        for glob in &self.options.include {
            let fixed: PathBuf =
                glob.split_inclusive('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let is_skipped = |entry: &walkdir::DirEntry| {
                entry.depth() > 0
                    && (entry.file_name().to_string_lossy().starts_with('.')
                        || entry.path().join("CACHEDIR.TAG").exists())
            };
            let entries = walkdir::WalkDir::new(root.join(fixed)).sort_by_file_name().into_iter();
            paths.extend(entries.filter_entry(|entry| !is_skipped(entry)).flatten().map(walkdir::DirEntry::into_path));
        }
        let is_source = |path: &PathBuf| Language::of(&path.to_string_lossy()).is_some() && path.is_file();
        // Cargo lists a build script among the sources, though it runs on the host.
        let is_build_script = |path: &PathBuf| path.ends_with("build.rs") && path.with_file_name("Cargo.toml").exists();
        let sources = paths.into_iter().filter(|path| is_source(path) && !is_build_script(path));
        Ok(sources.map(|path| self.name(&path)).filter(|file| self.contains(&file.name)).collect())
    }
}

/// The path as the debug information has it, joined to the compiler's folder.
pub fn recorded_path(file: &DebugPath) -> String {
    let [directory, path] = [&file.directory, &file.path].map(|part| part.replace('\\', "/"));
    let has_drive = path.get(1..3) == Some(":/");
    slashes(&normal(&Path::new(if has_drive { "" } else { &directory }).join(path)))
}

pub fn is_foreign(name: &str) -> bool {
    // A name inside the project is the project's, whatever its folders are called.
    let is_outside = name.starts_with(['/', '.']) || name.contains(':');
    let rooted = format!("/{name}");
    is_outside && FOREIGN.iter().any(|part| rooted.contains(part)) || WASI_LIBC.iter().any(|part| name.contains(part))
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    let glob = |pattern: &String| {
        // A folder stands for all that is in it.
        let bare = pattern.trim_start_matches("./").trim_end_matches('/');
        let is_plain = !bare.contains(['*', '?', '[', '{', ',', '\\']);
        Glob::new(&if is_plain { format!("{{{bare},{bare}/**}}") } else { bare.to_owned() })
            .with_context(|| format!("`{pattern}` is not a valid glob"))
    };
    Ok(GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>>>()?)?)
}

/// What the rules of a make-style dependency file depend on.
fn prerequisites(text: &str) -> impl Iterator<Item = String> + use<> {
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ").replace("\\ ", "\0");
    let rules = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    let paths: Vec<String> =
        rules.flat_map(|(_, paths)| paths.split_whitespace()).map(|path| path.replace('\0', " ")).collect();
    paths.into_iter()
}

fn normal(path: &Path) -> PathBuf {
    let mut parts: Vec<Component> = Vec::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || parts.pop_if(|last| matches!(last, Component::Normal(_))).is_none() {
            parts.push(part);
        }
    }
    parts.into_iter().collect()
}

fn slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}
