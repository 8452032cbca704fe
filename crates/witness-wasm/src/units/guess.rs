//! Guesses the command of a unit that no build recorded. The debug information gives a start, and clang's errors the rest.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use witness_outline::clang::{INSTALL_LIBCLANG, Invocation};

static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"clang version (\d+)").expect("valid"));
static MISSING_FILE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'([^']+)' file not found").expect("valid"));
static MISSING_MACRO: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"undeclared identifier '([A-Z][A-Z0-9_]*)'").expect("valid"));
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[A-Za-z]\w*").expect("valid"));

const TARGETS: [&str; 2] = ["--target=wasm32-wasi", "--target=wasm32"];

/// What a module tells of how one unit was compiled.
#[derive(Clone, Default)]
pub struct Clues {
    /// The compiler's name and version.
    pub producer: String,
    pub is_cpp: bool,
    pub is_optimised: bool,
    pub is_emscripten: bool,
    /// Those of the project's headers that it names.
    pub folders: Vec<PathBuf>,
    /// The features of Wasm that some unit of the module uses.
    pub features: Vec<String>,
}

fn flag(text: impl Into<String>) -> Vec<String> {
    vec![text.into()]
}

pub fn first(source: &Path, directory: &Path, clues: &Clues) -> Result<Invocation> {
    let version = VERSION.captures(&clues.producer).map(|found| format!("clang-{}", &found[1]));
    let sdk = std::env::var("WASI_SDK_PATH").ok().map(|sdk| format!("{sdk}/bin/clang"));
    let emscripten = clues.is_emscripten.then(|| if clues.is_cpp { "em++" } else { "emcc" }.to_owned());
    let own_sdk = sdk.clone().filter(|_| clues.producer.contains("wasi-sdk"));
    let others =
        ["clang".to_owned()].into_iter().chain(sdk).chain((12..40).rev().map(|major| format!("clang-{major}")));
    let mut names = [emscripten, own_sdk, version].into_iter().flatten().chain(others);
    let compiler = names
        .find_map(|name| which::which(name).ok())
        .with_context(|| format!("there is no clang; {INSTALL_LIBCLANG}"))?;

    let mut flags = Vec::new();
    flags.extend((!compiler.ends_with("emcc") && !compiler.ends_with("em++")).then(|| flag(TARGETS[0])));
    flags.extend(clues.is_optimised.then(|| flag("-O2")));
    flags.extend(["-std=gnu++20", "-fno-exceptions"].into_iter().filter(|_| clues.is_cpp).map(flag));
    // The project's folders come last, so that a header of its own never passes for the C library's.
    flags.extend(
        clues.folders.iter().map(|folder| vec!["-idirafter".to_owned(), folder.to_string_lossy().into_owned()]),
    );
    let source = source.strip_prefix(directory).unwrap_or(source).to_string_lossy().into_owned();
    Ok(Invocation { directory: directory.to_owned(), compiler, source, is_cpp: clues.is_cpp, flags })
}

/// What may get past `error`. `folders` are all of the project's.
pub fn after_error(failed: &Invocation, error: &str, folders: &[PathBuf]) -> Vec<Invocation> {
    if let Some(missing) = MISSING_FILE.captures(error) {
        let mut found: Vec<&PathBuf> = folders.iter().filter(|folder| folder.join(&missing[1]).is_file()).collect();
        let shared =
            |folder: &Path| folder.components().zip(failed.path().components()).take_while(|(a, b)| a == b).count();
        found.sort_by_key(|folder| std::cmp::Reverse(shared(folder)));
        let searching = found.into_iter().map(|folder| with(failed, [format!("-I{}", folder.display())]));
        return searching.chain([for_other_target(failed)]).collect();
    }
    let defining = MISSING_MACRO.captures(error).map(|missing| with(failed, [format!("-D{}=1", &missing[1])]));
    let newest = if failed.is_cpp { "-std=gnu++2b" } else { "-std=gnu2x" };
    let mut languages = vec![newest];
    languages.extend(["-fexceptions", "-std=gnu++14"].into_iter().filter(|_| failed.is_cpp));
    languages.extend((!failed.is_cpp).then_some("-std=gnu89"));
    let needs_exceptions = error.contains("exceptions disabled").then(|| with(failed, ["-fexceptions".to_owned()]));
    defining
        .into_iter()
        .chain(needs_exceptions)
        .chain(languages.into_iter().map(|own| with(failed, [own.to_owned()])))
        .collect()
}

/// Flags to add, each list by itself, where a command gives other code than the module has. `directives` are those of the
/// `#if` arms that it left out and that have code.
pub fn variations(directives: &[&str], clues: &Clues) -> Vec<Vec<String>> {
    let names = directives.iter().flat_map(|directive| NAME.find_iter(directive)).map(|name| name.as_str());
    let is_macro = |name: &&str| !["if", "ifdef", "ifndef", "elif", "else", "of", "defined"].contains(name);
    let mut all: Vec<Vec<String>> = names.filter(is_macro).map(|name| flag(format!("-D{name}=1"))).collect();
    all.extend(["-DNDEBUG", TARGETS[1]].map(flag));
    all.extend(Some(clues.features.iter().map(|feature| format!("-m{feature}")).collect()));
    all.extend(["-fexceptions", "-std=gnu++17"].into_iter().filter(|_| clues.is_cpp).map(flag));
    all.push(flag("-fno-builtin"));
    all
}

/// Of two flags that say the same thing, clang takes the later.
pub fn with(invocation: &Invocation, flags: impl IntoIterator<Item = String>) -> Invocation {
    let mut longer = invocation.clone();
    longer.flags.extend(flags.into_iter().map(flag).filter(|own| !invocation.flags.contains(own)));
    longer
}

fn for_other_target(invocation: &Invocation) -> Invocation {
    with(invocation, [TARGETS[1].to_owned()])
}
