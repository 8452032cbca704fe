//! A compiler launcher for C and C++ that gives the conditions inside macros positions of their own.
//!
//! The command first runs as it is, so diagnostics, dependency files and the exit status are the compiler's own. It then
//! runs again on the preprocessor's output. If that gives the same code and data, its result replaces the first, with
//! a custom section that names the preprocessed text. The text itself stays beside the build, in `.witness`.

mod arguments;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use arguments::{Invocation, Source};
use wasmparser::{Parser, Payload};
use witness_io::log;

use witness_io::files;
use witness_wasm::ExpansionHeader;

pub fn launch(compiler: &OsStr, arguments: &[OsString]) -> Result<ExitStatus> {
    let status = Command::new(compiler)
        .args(arguments)
        .status()
        .with_context(|| format!("cannot start {}", compiler.display()))?;
    if status.success()
        && let Err(error) = expand(compiler, arguments)
    {
        log!("witness cc: the command was passed through, so conditions inside macros will have no names: {error:#}");
    }
    Ok(status)
}

fn expand(compiler: &OsStr, arguments: &[OsString]) -> Result<()> {
    let invocation = Invocation::read(arguments)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    for (output, sources) in invocation.outputs() {
        let (mut preprocessed, mut sections) = (Vec::new(), Vec::new());
        for (rank, source) in sources.iter().enumerate() {
            let text = quietly(Command::new(compiler).args(invocation.preprocessing(source)))?;
            let packed = header(&invocation, source)?.pack(&text)?;
            for (path, contents) in &packed.files {
                keep(Path::new(path), contents)?;
            }
            sections.extend(packed.section);
            let copy = scratch.path().join(rank.to_string()).join(Source::preprocessed_name(source));
            files::write(&copy, text)?;
            preprocessed.push((*source, copy));
        }
        let again = scratch.path().join(output.file_name().context("the output has no name")?);
        quietly(Command::new(compiler).args(invocation.compiling(&preprocessed, &again)))?;
        replace(&wasm_of(&output), &wasm_of(&again), &sections)?;
    }
    Ok(())
}

fn header(invocation: &Invocation, source: &Source) -> Result<ExpansionHeader> {
    let directory = match &invocation.recorded_folder {
        Some(folder) => folder.clone(),
        None => working_folder()?.display().to_string(),
    };
    Ok(ExpansionHeader {
        directory,
        unit: source.path.clone(),
        prefix_map: invocation.prefix_map.clone(),
        ..Default::default()
    })
}

/// The text is a product of the build, so the folder tells git to leave it alone.
fn keep(path: &Path, contents: &[u8]) -> Result<()> {
    files::write(path, contents)?;
    let ignore = path.with_file_name(".gitignore");
    if ignore.exists() { Ok(()) } else { files::write(&ignore, "*\n") }
}

fn quietly(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output()?;
    ensure!(
        output.status.success(),
        "the compiler failed on its own preprocessed text: {}",
        String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default()
    );
    Ok(output.stdout)
}

/// As the compiler records it: by the name that the shell has for it, if that is the same folder.
fn working_folder() -> Result<PathBuf> {
    let real = std::env::current_dir()?;
    let named = std::env::var_os("PWD")
        .map(PathBuf::from)
        .filter(|named| named.is_absolute() && named.canonicalize().is_ok_and(|found| found == real));
    Ok(named.unwrap_or(real))
}

/// Emscripten writes the module beside its JavaScript.
fn wasm_of(output: &Path) -> PathBuf {
    let is_script =
        output.extension().is_some_and(|extension| ["js", "mjs", "html"].iter().any(|known| extension == *known));
    if is_script { output.with_extension("wasm") } else { output.to_owned() }
}

fn replace(output: &Path, again: &Path, sections: &[u8]) -> Result<()> {
    let (first, second) = (files::read(output)?, files::read(again)?);
    ensure!(first.starts_with(b"\0asm"), "{} is not WebAssembly, as with -flto or another target", output.display());
    ensure!(
        code_and_data(&first)? == code_and_data(&second)?,
        "the preprocessed text compiles to other code than {}",
        output.display()
    );
    let permissions = output.metadata()?.permissions();
    files::write(output, [&second[..], sections].concat())?;
    Ok(std::fs::set_permissions(output, permissions)?)
}

/// Every section but the custom ones.
fn code_and_data(module: &[u8]) -> Result<Vec<&[u8]>> {
    let mut sections = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(_) => {}
            other => sections.extend(other.as_section().and_then(|(_, range)| module.get(range))),
        }
    }
    Ok(sections)
}
