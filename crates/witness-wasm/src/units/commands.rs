//! The commands that compiled a project: as clang records them during a build, or as `compile_commands.json` lists them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use witness_core::model::{OutlineSource, sha256_hex};
use witness_io::files;
use witness_outline::clang::Invocation;

use super::{UnitOutline, store};

/// Any clang applies the edits in this variable to its own command line, however it was called.
const EDITS: &str = "CCC_OVERRIDE_OPTIONS";
const RECORDING_FLAG: &str = "-gen-cdb-fragment-path";
const MAX_DATABASE_BYTES: u64 = 256 << 20;

/// An entry of a compilation database.
#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: String,
    #[serde(default)]
    output: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

#[derive(Clone)]
pub struct Command {
    pub invocation: Invocation,
    pub source: OutlineSource,
    /// The folder that has its outline's [`store::FOLDER`].
    pub home: PathBuf,
}

/// By the real paths of their sources.
#[derive(Default)]
pub struct Commands(HashMap<PathBuf, Vec<Command>>);

/// Has every clang that a build starts write its command down. That changes nothing in what it compiles.
pub struct Recorder {
    fragments: tempfile::TempDir,
}

impl Entry {
    fn invocation(&self) -> Option<Invocation> {
        let arguments = if self.arguments.is_empty() { shlex::split(&self.command)? } else { self.arguments.clone() };
        let is_launcher = |first: &&String| {
            ["ccache", "sccache", "witness", "cc"].contains(&files::file_name(first.as_ref()).as_str())
        };
        let launchers = arguments
            .iter()
            .take_while(is_launcher)
            .count()
            .min(arguments.iter().take_while(|own| !own.starts_with('-')).count().saturating_sub(1));
        let mut invocation = Invocation::new(self.directory.clone(), self.file.clone(), &arguments[launchers..])?;
        invocation.compiler = which::which_in(&invocation.compiler, std::env::var_os("PATH"), &self.directory)
            .unwrap_or(invocation.compiler);
        Some(invocation)
    }
}

impl Commands {
    /// Adds those that `folder` has. A file that cannot be read has none, and its units are then guessed.
    pub fn add_from(&mut self, folder: &Path, home: &Path) {
        let read = |path: &Path| files::read_at_most(path, MAX_DATABASE_BYTES).unwrap_or_default();
        let mut recorded: Vec<PathBuf> = folder
            .join(store::FOLDER)
            .join("commands")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path())
            .collect();
        // The latest first.
        recorded.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
        for invocation in recorded.iter().filter_map(|path| serde_json::from_slice(&read(path)).ok()) {
            self.add(Command { invocation, source: OutlineSource::Build, home: folder.to_owned() });
        }
        let listed: Vec<Entry> =
            serde_json::from_slice(&read(&folder.join("compile_commands.json"))).unwrap_or_default();
        for invocation in listed.iter().filter_map(Entry::invocation) {
            self.add(Command { invocation, source: OutlineSource::CompileCommands, home: home.to_owned() });
        }
    }

    fn add(&mut self, command: Command) {
        let Ok(path) = command.invocation.path().canonicalize() else { return };
        let known = self.0.entry(path).or_default();
        if known.iter().all(|own| own.invocation != command.invocation) {
            known.push(command);
            known.sort_by_key(|own| own.source != OutlineSource::Build);
        }
    }

    pub(super) fn of(&self, source: &Path) -> &[Command] {
        source.canonicalize().ok().and_then(|path| self.0.get(&path)).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, source: &Path) -> bool {
        !self.of(source).is_empty()
    }
}

impl Recorder {
    pub fn new() -> Result<Self> {
        Ok(Self { fragments: tempfile::tempdir().context("cannot make a temporary folder")? })
    }

    /// Whether this process runs in a build that is recorded already.
    pub fn is_active() -> bool {
        std::env::var(EDITS).is_ok_and(|edits| edits.contains(RECORDING_FLAG))
    }

    /// The variable that the build needs. clang cuts it at each space, so a folder with one records nothing.
    pub fn variable(&self) -> Option<(&'static str, OsString)> {
        let folder = self.fragments.path().to_str().filter(|path| !path.contains(' '))?;
        let own = std::env::var(EDITS).unwrap_or_default();
        let own = own.trim_start_matches('#');
        let edits =
            format!("# {own} +--start-no-unused-arguments +{RECORDING_FLAG} +{folder} +--end-no-unused-arguments");
        Some((EDITS, edits.into()))
    }

    /// Keeps the commands in `home`, where a later run finds those of the units that it does not compile again.
    pub fn finish(self, home: &Path) -> Result<Vec<Invocation>> {
        let (mut entries, mut invocations): (Vec<Entry>, _) = (Vec::new(), Vec::new());
        for fragment in self.fragments.path().read_dir()? {
            let text = files::read_text(&fragment?.path())?;
            entries.extend(text.lines().filter_map(|line| serde_json::from_str(line.trim_end_matches(',')).ok()));
        }
        for entry in entries {
            let is_wasm = entry.arguments.iter().any(|flag| flag.starts_with("--target=wasm"));
            let Some(invocation) = entry.invocation().filter(|own| is_wasm && own.path().is_file()) else { continue };
            // A command that links as well compiles to a temporary file, whose name says nothing.
            let output = if entry.directory.join(&entry.output).exists() {
                entry.output
            } else {
                format!("{:?}", invocation.flags)
            };
            let name = sha256_hex(format!("{:?} {output}", invocation.path()));
            files::write_json(&store::create(home)?.join("commands").join(name + ".json"), &invocation)?;
            if !invocations.contains(&invocation) {
                invocations.push(invocation);
            }
        }
        Ok(invocations)
    }

    /// The same, and outlines each unit at once. That ties its outline to the very text that was compiled.
    pub fn finish_with_outlines(self, home: &Path) -> Result<()> {
        for invocation in self.finish(home)? {
            let kept = store::kept_outline(home, &invocation);
            if !kept.is_some_and(|kept| kept.source == OutlineSource::Launcher && kept.is_fresh()) {
                let outline = UnitOutline::make(&invocation, OutlineSource::Launcher);
                store::keep_outline(
                    home,
                    &invocation,
                    &outline.with_context(|| format!("cannot outline {}", invocation.source))?,
                )?;
            }
        }
        Ok(())
    }
}
