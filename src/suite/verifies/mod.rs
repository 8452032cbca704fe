//! `// verifies: REQ-1` above a test links the two.
//!
//! The debug information says which function lies below a comment, and in which programs. So a comment never links a
//! test of the same name in another module or program, nor one that `#if` or `cfg` chose in its place.

mod comments;
mod subject;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wasmparser::Parser;
use witness_core::model::Manifest;
use witness_core::text::{counted, plain};
use witness_io::{files, log};
use witness_run::{Action, TestSpec};
use witness_wasm::Declaration;

use self::comments::Comment;
use self::subject::Subject;
use super::records::MAX_SOURCE_BYTES;

const MAX_PLACES_SHOWN: usize = 10;

/// The comments of one verdict's sources.
#[derive(Default)]
pub struct Links {
    links: Vec<Link>,
    /// Each comment, as `file:line`.
    places: BTreeSet<String>,
    /// Those that have met a test.
    used: Mutex<BTreeSet<String>>,
}

/// A comment in one program.
struct Link {
    binary: usize,
    place: String,
    ids: Vec<String>,
    subject: Subject,
    /// The program has another function of the same name.
    has_namesake: bool,
}

impl Links {
    /// `programs` are the files that have each program's debug information.
    pub fn read(root: &Path, manifest: &Manifest, programs: &[Vec<u8>]) -> Result<Self> {
        let declared: Result<Vec<_>> = programs.par_iter().map(|program| declarations(program)).collect();
        let (mut all, mut by_file) = (Self::default(), BTreeMap::new());
        for (binary, functions) in declared.context("cannot read where the tests are written")?.iter().enumerate() {
            // The crate that is compiled for testing is the one that gets a `main`.
            let is_test_crate = |name: &str| functions.iter().any(|own| own.name == "main" && own.scopes == [name]);
            for in_file in functions.chunk_by(|a, b| a.file == b.file) {
                let file = manifest.debug_paths.get(&in_file[0].file).unwrap_or(&in_file[0].file);
                for comment in by_file.entry(file.clone()).or_insert_with(|| comments_in(&root.join(file))).iter() {
                    let place = format!("{file}:{}", comment.line);
                    all.places.insert(place.clone());
                    let below: Vec<_> = in_file.iter().filter(|own| comment.lines.contains(&own.line)).collect();
                    let Some(subject) = Subject::of(&comment.head, &below, is_test_crate) else { continue };
                    let has_namesake = matches!(&subject, Subject::Function(name)
                        if functions.iter().filter(|own| own.is_definition && own.name == *name).count() > 1);
                    all.links.push(Link { binary, place, ids: comment.ids.clone(), subject, has_namesake });
                }
            }
        }
        Ok(all)
    }

    /// For files that are one test each, as Mojo's suites are. Every comment in one is about it.
    pub fn of_files(root: &Path, files: &[String]) -> Self {
        let mut all = Self::default();
        for file in files {
            for Comment { line, ids, .. } in comments_in(&root.join(file)) {
                let (place, subject) = (format!("{file}:{line}"), Subject::Titled(file.clone()));
                all.links.push(Link { binary: 0, place, ids, subject, has_namesake: false });
            }
        }
        all
    }

    /// Gives each test the requirements of the comments above it.
    pub fn apply<'t>(&self, tests: impl Iterator<Item = &'t mut TestSpec>) -> Result<()> {
        let mut tests: Vec<&mut TestSpec> = tests.collect();
        for link in &self.links {
            let mut indices = BTreeSet::new();
            for test in tests.iter_mut().filter(|test| test.binary == link.binary && link.subject.is_run_by(test)) {
                if let Action::Case { index, .. } = test.action {
                    indices.insert(index);
                }
                let shares_title = matches!(link.subject, Subject::Titled(_)) && indices.len() > 1;
                let is_ambiguous = shares_title || link.has_namesake && !matches!(test.action, Action::Calls(_));
                ensure!(
                    !is_ambiguous,
                    "{}: `verifies` is above `{}`, a name that its program has twice; rename one",
                    link.place,
                    test.name
                );
                self.add(link, &mut test.verifies);
            }
        }
        Ok(())
    }

    /// For a test that ran outside witness, and of which only the name is known.
    pub fn apply_by_name(&self, binary: usize, name: &str, verifies: &mut Vec<String>) {
        for link in &self.links {
            if link.binary == binary && !link.has_namesake && link.subject.is_named(name) {
                self.add(link, verifies);
            }
        }
    }

    fn add(&self, link: &Link, verifies: &mut Vec<String>) {
        self.used.lock().expect("no worker has panicked").insert(link.place.clone());
        verifies.extend(link.ids.iter().cloned());
        verifies.sort();
        verifies.dedup();
    }

    /// Call it once the tests have run. A comment may meet its test in any verdict.
    pub fn warn_of_unused<'a>(all: impl Iterator<Item = &'a Self> + Clone) {
        let mut unused: BTreeSet<&String> = all.clone().flat_map(|links| &links.places).collect();
        for links in all {
            let used = links.used.lock().expect("no worker has panicked");
            unused.retain(|place| !used.contains(*place));
        }
        if !unused.is_empty() {
            let places: Vec<String> = unused.iter().take(MAX_PLACES_SHOWN).map(|place| plain(place)).collect();
            let count = counted(unused.len(), "`verifies` comment");
            log!("warning: no test of this run lies below {count}: {}", places.join(", "));
        }
    }
}

/// The requirements that any comment of a file names.
pub fn ids_in(path: &Path) -> Vec<String> {
    comments_in(path).into_iter().flat_map(|comment| comment.ids).collect()
}

/// A file that is gone, or too large to be a source, has none.
fn comments_in(path: &Path) -> Vec<Comment> {
    comments::find(&String::from_utf8_lossy(&files::read_at_most(path, MAX_SOURCE_BYTES).unwrap_or_default()))
}

/// In the order of their files.
fn declarations(program: &[u8]) -> Result<Vec<Declaration>> {
    let modules = if Parser::is_component(program) { witness_wasm::core_modules(program)? } else { vec![program] };
    let mut found = BTreeSet::new();
    for module in modules {
        found.extend(witness_wasm::declarations(module)?);
    }
    Ok(found.into_iter().collect())
}
