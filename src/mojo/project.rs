//! Finds a project's Mojo files, and says which are measured and which are suites.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};
use witness_core::model::{OutOfScope, ScopeRule};

use super::tree::INDEX;
use super::{MAX_SOURCE_BYTES, Project};
use witness_io::files;

const DEFAULT_SUITES: &str = "**/test_*.mojo";
/// A folder that holds one of these is a build tree, earlier evidence or an installed environment.
const FOREIGN_MARKS: [&str; 4] = [INDEX, "index.dsse.json", "pyvenv.cfg", "conda-meta"];

/// Paths are from the project's root, with `/`.
pub struct Contents {
    /// Sources, suites and precompiled packages: whatever an import could need.
    pub files: BTreeMap<String, Vec<u8>>,
    pub measured: Vec<String>,
    pub suites: Vec<String>,
}

impl Contents {
    pub fn of(project: &Project) -> Result<Self> {
        let files = read_all(project.root)?;
        let paths: Vec<&str> = files.keys().map(String::as_str).filter(|path| path.ends_with(".mojo")).collect();
        let select = |globs: &[String], what: &str| -> Result<BTreeSet<&str>> {
            let mut selected = BTreeSet::new();
            for glob in globs {
                let matching = matching(&paths, glob)?;
                ensure!(!matching.is_empty(), "the {what} `{glob}` match no Mojo file in {}", project.root.display());
                selected.extend(matching);
            }
            Ok(selected)
        };
        let suites = match project.suites {
            [] => matching(&paths, DEFAULT_SUITES)?,
            globs => select(globs, "suites")?,
        };
        let mut measured = match project.sources {
            [] => paths.iter().copied().collect(),
            globs => select(globs, "sources")?,
        };
        // A program can be its own suite, if the sources name it outright.
        measured.retain(|path| !suites.contains(path) || project.sources.iter().any(|glob| glob == path));
        for glob in project.exclude {
            measured = &measured - &matching(&paths, glob)?;
        }
        ensure!(!measured.is_empty(), "there is no Mojo source to measure in {}", project.root.display());
        let owned = |paths: BTreeSet<&str>| paths.into_iter().map(str::to_owned).collect();
        Ok(Self { measured: owned(measured), suites: owned(suites), files })
    }

    /// Files that are neither measured nor suites.
    pub fn left_out(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        let is_in = |paths: &[String], path: &String| paths.binary_search(path).is_ok();
        self.files.iter().filter(move |(path, _)| !is_in(&self.measured, path) && !is_in(&self.suites, path))
    }

    /// Each source file that is left out, with the rule that left it out. Its branches are not counted.
    pub fn out_of_scope(&self, exclude: &[String]) -> Result<Vec<OutOfScope>> {
        let paths: Vec<&str> =
            self.left_out().map(|(path, _)| path.as_str()).filter(|path| path.ends_with(".mojo")).collect();
        let excluded = exclude.iter().map(|glob| Ok((glob, matching(&paths, glob)?))).collect::<Result<Vec<_>>>()?;
        let entry = |path: &&str| {
            let pattern = excluded.iter().find(|(_, matched)| matched.contains(path)).map(|(glob, _)| (*glob).clone());
            let rule = if pattern.is_some() { ScopeRule::Excluded } else { ScopeRule::NotIncluded };
            OutOfScope {
                rule,
                name: (*path).to_owned(),
                pattern,
                functions: count_functions(&self.files[*path]),
                ..Default::default()
            }
        };
        Ok(paths.iter().map(entry).collect())
    }

    /// The root, then each folder that holds a top-level module or package. Measured code comes first.
    pub fn import_folders(&self) -> Vec<String> {
        let mut folders = vec![String::new()];
        for path in self.measured.iter().chain(self.left_out().map(|(path, _)| path)) {
            let mut folder = parent(path);
            while !folder.is_empty() && self.files.contains_key(&format!("{folder}/__init__.mojo")) {
                folder = parent(folder);
            }
            if !folders.iter().any(|known| known == folder) {
                folders.push(folder.to_owned());
            }
        }
        folders
    }

    /// A name that starts no name in the project.
    pub fn unused_name(&self) -> String {
        let mut name = String::from("_witness");
        let holds = |bytes: &[u8], name: &str| memchr::memmem::find(bytes, name.as_bytes()).is_some();
        while self.files.iter().any(|(path, bytes)| path.contains(&name) || holds(bytes, &name)) {
            // A digest of the sources cannot be among them, where any fixed suffix can.
            let digests: String = self.files.values().map(witness_core::model::sha256_hex).collect();
            name = format!("_witness{}", &witness_core::model::sha256_hex(digests + &name)[..8]);
        }
        name
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A glob that matches a folder matches all that is in it.
fn matching<'a>(paths: &[&'a str], glob: &str) -> Result<BTreeSet<&'a str>> {
    let pattern = glob.trim_start_matches("./").trim_end_matches('/');
    let built = GlobBuilder::new(pattern).literal_separator(true).build();
    let matcher: GlobMatcher = built.with_context(|| format!("`{glob}` is not a glob"))?.compile_matcher();
    let matches = |path: &&str| *path == pattern || Path::new(path).ancestors().any(|part| matcher.is_match(part));
    Ok(paths.iter().copied().filter(matches).collect())
}

fn read_all(root: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let is_foreign = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            || (entry.file_type().is_dir() && FOREIGN_MARKS.iter().any(|mark| entry.path().join(mark).exists()))
    };
    let is_mojo = |path: &Path| path.extension().is_some_and(|end| end == "mojo" || end == "mojoc" || end == "mojopkg");
    ensure!(!root.join(INDEX).exists(), "{} is already instrumented", root.display());
    let mut found = BTreeMap::new();
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(|e| e.depth() == 0 || !is_foreign(e)) {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or back to where it is, hides no source.
            Err(error) if error.path().is_some_and(|path| path.is_symlink() && !is_mojo(path)) => continue,
            Err(error) => bail!("cannot search {}: {error}", root.display()),
        };
        if entry.file_type().is_file() && is_mojo(entry.path()) {
            let path = entry.path().strip_prefix(root)?.to_str();
            let path = path.with_context(|| format!("the name of {} is not UTF-8", entry.path().display()))?;
            let limit = if path.ends_with(".mojo") { MAX_SOURCE_BYTES } else { files::MAX_FILE_BYTES };
            found.insert(path.to_owned(), files::read_at_most(entry.path(), limit)?);
        }
    }
    Ok(found)
}

/// Without parsing, because a file may have been left out for being refused.
pub fn count_functions(source: &[u8]) -> u32 {
    let starts =
        |line: &&[u8]| ["def ", "async def ", "__async def "].iter().any(|word| line.starts_with(word.as_bytes()));
    source.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii_start).filter(starts).count() as u32
}
