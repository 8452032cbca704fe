//! The project's headers that the measured C and C++ includes, and that are not measured themselves.
//!
//! A macro's value can decide a condition, so an auditor needs them. Only what the compiler must have read is taken.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use globset::Glob;
use regex::Regex;
use witness_io::files;
use witness_verify::{FileSet, layout};

use super::prepare::Prepared;
use super::records::MAX_SOURCE_BYTES;
use super::tree;

/// Under `NAME/replay/`.
pub const HEADERS: &str = "headers/";

static COMMENT_OR_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")"#).expect("the pattern is valid"));
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^[ \t]*#[ \t]*(\w+)[ \t]*(["<]?)([^">\s]*)"#).expect("the pattern is valid"));

struct Include {
    name: String,
    is_quoted: bool,
    /// It stands under an `#if` other than the file's include guard.
    is_conditional: bool,
}

fn includes(source: &[u8]) -> Vec<Include> {
    let text = String::from_utf8_lossy(source);
    let code = COMMENT_OR_STRING.replace_all(text.trim_start_matches('\u{feff}'), "$1");
    let directives: Vec<[&str; 3]> = DIRECTIVE.captures_iter(&code).map(|found| found.extract().1).collect();
    let has_guard = matches!(directives[..], [["ifndef", _, a], ["define", _, b], ..] if a == b);
    let (mut found, mut depth) = (Vec::new(), 0u32);
    for &[directive, opening, name] in &directives[usize::from(has_guard)..] {
        match directive {
            "if" | "ifdef" | "ifndef" => depth += 1,
            // At the top it is the guard's, which does not hold from here on.
            "else" | "elif" => depth = depth.max(1),
            "endif" => depth = depth.saturating_sub(1),
            "include" if !opening.is_empty() => {
                found.push(Include { name: name.to_owned(), is_quoted: opening == "\"", is_conditional: depth > 0 });
            }
            _ => {}
        }
    }
    found
}

/// By their paths under `NAME/replay/`.
pub fn included(root: &Path, code: &Prepared) -> FileSet {
    // What CMake generates can hold values from the environment.
    let project: LazyLock<BTreeSet<String>, _> = LazyLock::new(|| {
        let found = tree::walk(root, false, |path| !path.join("CMakeCache.txt").exists()).flatten();
        found.filter(|entry| entry.file_type().is_file()).filter_map(|file| tree::relative(file.path(), root)).collect()
    });
    let excluded = code.verdict.exclude.iter().flat_map(|glob| Glob::new(glob)).map(|glob| glob.compile_matcher());
    let excluded: Vec<_> = excluded.collect();
    // Debug information names the headers whose types or functions are used.
    let is_named_by_the_build = |path: &str| {
        let name = files::file_name(Path::new(path));
        let mut built = code.originals.iter().chain(code.debug.as_ref().map(|debug| &debug.bytes));
        built.any(|module| names_file(module, &name))
    };

    let mut headers = FileSet::new();
    let mut open: Vec<(String, Vec<Include>)> = Vec::new();
    for file in &code.manifest.inventory.files {
        open.extend(code.sources.get(&file.path).map(|text| (file.path.clone(), includes(text))));
    }
    while let Some((from, wanted)) = open.pop() {
        for include in wanted {
            let Some(path) = resolve(root, &project, &from, &include) else { continue };
            let stored = format!("{HEADERS}{path}");
            if code.sources.contains_key(&path)
                || headers.contains_key(&stored)
                || excluded.iter().any(|glob| glob.is_match(&path))
            {
                continue;
            }
            // `<time.h>` is the toolchain's, although a folder of mocks may have one too.
            let is_on_search_path =
                include.is_quoted || format!("/{path}").ends_with(&format!("/include/{}", include.name));
            if (is_on_search_path && !include.is_conditional || is_named_by_the_build(&path))
                && layout::check_path(&path).is_ok()
                && let Ok(text) = files::read_at_most(&root.join(&path), MAX_SOURCE_BYTES)
            {
                open.push((path, includes(&text)));
                headers.insert(stored, text);
            }
        }
    }
    headers
}

/// The file beside the including one, or else the only one of the project whose path ends so.
fn resolve(root: &Path, project: &BTreeSet<String>, from: &str, include: &Include) -> Option<String> {
    if include.is_quoted
        && let Ok(beside) = dunce::canonicalize(root.join(from).with_file_name("").join(&include.name))
    {
        return tree::relative(&beside, root).filter(|path| project.contains(path));
    }
    let mut fitting = project.iter().filter(|path| Path::new(path).ends_with(&include.name));
    let only = fitting.next()?;
    fitting.next().is_none().then(|| only.clone())
}

/// Whether `name` stands in a module as a whole string, or at the end of a path.
fn names_file(module: &[u8], name: &str) -> bool {
    memchr::memmem::find_iter(module, name).any(|at| {
        matches!(module[..at].last(), Some(0 | b'/' | b'"')) && matches!(module.get(at + name.len()), Some(0 | b'"'))
    })
}
