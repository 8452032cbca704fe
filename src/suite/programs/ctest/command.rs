//! Finds the WebAssembly program in a test's command, and makes sure that what stands before it only starts it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::suite::programs::globs::is_linked_wasm;

/// Programs that run a module, and end as it does.
const ENGINES: [&str; 8] = ["wasmtime", "wasmer", "wasmedge", "wazero", "iwasm", "wasm3", "node", "nodejs"];
/// Their options that take a value, and change nothing of what is run or how it is judged.
const ENGINE_OPTIONS: [&str; 12] = [
    "--dir",
    "--mapdir",
    "--map-dir",
    "--wasm",
    "--wasi",
    "--stack-size",
    "--heap-size",
    "-mount",
    "-W",
    "-S",
    "-C",
    "-O",
];

pub struct Launch<'a> {
    pub program: PathBuf,
    pub args: &'a [String],
    /// `NAME=VALUE`, as the words before the program set them.
    pub variables: Vec<String>,
}

/// The first word that is a program, and its place. Emscripten names a script beside it.
pub fn find_program(command: &[String], folder: &Path) -> Option<(usize, PathBuf)> {
    command.iter().enumerate().find_map(|(index, word)| {
        let path = folder.join(word);
        let path = if word.ends_with(".js") { path.with_extension("wasm") } else { path };
        Some((index, dunce::canonicalize(path).ok().filter(|path| is_linked_wasm(path))?))
    })
}

/// `emulator` is the build's `CMAKE_CROSSCOMPILING_EMULATOR`.
pub fn read<'a>(command: &'a [String], folder: &Path, emulator: &[&str]) -> Result<Launch<'a>> {
    let (at, program) = find_program(command, folder).context("its command runs no WebAssembly program")?;
    let words: Vec<&str> = command[..at].iter().map(String::as_str).collect();
    let (mut before, mut variables) = (&words[..], Vec::new());
    while let [first, rest @ ..] = before {
        before = match (stem(first), rest) {
            ("cmake", ["-E", "env", rest @ ..]) | ("env", rest) => {
                let count = rest.iter().take_while(|word| word.contains('=') && !word.starts_with('-')).count();
                variables.extend(rest[..count].iter().map(ToString::to_string));
                rest[count..].strip_prefix(&["--"]).unwrap_or(&rest[count..])
            }
            // CTest gives the first word as a whole path.
            (name, _) if emulator.first().is_some_and(|own| stem(own) == name) && emulator[1..] == *rest => {
                // The user vouches for its options, so only its variables matter.
                _ = read_engine_options(rest, &mut variables);
                &[]
            }
            (name, _) if ENGINES.contains(&name) => {
                read_engine_options(rest, &mut variables)?;
                &[]
            }
            (name, _) => bail!(
                "its program is run by `{name}`, which may have a say in whether it passes; if that is only an \
                 emulator, give it to CMake as -DCMAKE_CROSSCOMPILING_EMULATOR"
            ),
        };
    }
    Ok(Launch { program, args: &command[at + 1..], variables })
}

fn stem(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn read_engine_options(words: &[&str], variables: &mut Vec<String>) -> Result<()> {
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        let (option, joined) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        if option == "--env" || option == "-env" {
            variables.extend(joined.or_else(|| words.next()).map(str::to_owned));
        } else if ENGINE_OPTIONS.contains(&option) {
            _ = joined.or_else(|| words.next());
        } else {
            let is_tuning =
                ["--experimental-", "--enable-", "-W", "-S", "-C", "-O"].iter().any(|s| word.starts_with(s));
            ensure!(
                is_tuning || ["run", "--", "--no-warnings"].contains(&word),
                "its engine is given `{word}`, which may have a say in whether it passes; if that is part of the \
                 emulator, give both to CMake as -DCMAKE_CROSSCOMPILING_EMULATOR"
            );
        }
    }
    Ok(())
}
