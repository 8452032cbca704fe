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

pub const MISSING: &str = "its program is missing; build it first";

pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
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

/// `emulator` is CMake's `CMAKE_CROSSCOMPILING_EMULATOR`, or Meson's `exe_wrapper`.
pub fn read(command: &[String], folder: &Path, emulator: &[&str]) -> Result<Launch> {
    let is_missing =
        !emulator.is_empty() && command.get(emulator.len()).is_some_and(|word| !folder.join(word).exists());
    let is_missing = is_missing && stem(&command[0]) == stem(emulator[0]);
    let none = if is_missing { MISSING } else { "its command runs no WebAssembly program" };
    let (at, program) = find_program(command, folder).context(none)?;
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
                 emulator, give it to CMake as -DCMAKE_CROSSCOMPILING_EMULATOR, or to Meson as `exe_wrapper`; if it only compares \
                 the output with a file, name that file with `expect_stdout_file`"
            ),
        };
    }
    Ok(Launch { program, args: command[at + 1..].to_vec(), variables })
}

/// For a command that the user says only compares the program's output with the file `golden`.
/// The program may also be the value of a variable, as in `cmake -DPROGRAM=… -P compare.cmake`, and then has no arguments.
pub fn read_compared(command: &[String], folder: &Path, golden: &Path) -> Result<Launch> {
    let values: Vec<String> = command.iter().filter_map(|word| Some(word.split_once('=')?.1.to_owned())).collect();
    let (after, program) = match find_program(command, folder) {
        Some((at, program)) => (&command[at + 1..], program),
        None => (&[][..], find_program(&values, folder).context("its command names no WebAssembly program")?.1),
    };
    let golden = dunce::canonicalize(golden).ok();
    let is_golden = |word: &String| golden.is_some() && dunce::canonicalize(folder.join(word)).ok() == golden;
    Ok(Launch { program, args: after.iter().filter(|word| !is_golden(word)).cloned().collect(), variables: Vec::new() })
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
