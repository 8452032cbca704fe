//! The commands that compiled a project: as clang records them during a build, or as `compile_commands.json` lists them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use witness_core::model::OutlineSource;
use witness_io::files;
use witness_outline::clang::Invocation;

use super::store;

const MAX_DATABASE_BYTES: u64 = 256 << 20;

/// An entry of a compilation database.
#[derive(Deserialize)]
pub struct Entry {
    directory: PathBuf,
    file: String,
    #[serde(default)]
    pub output: String,
    #[serde(default)]
    pub arguments: Vec<String>,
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

/// A command as a build's folder keeps it.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    pub invocation: Invocation,
    pub output: String,
}

#[derive(Default)]
pub struct Commands {
    /// By the real paths of their sources.
    by_source: HashMap<PathBuf, Vec<Command>>,
    /// The real path of the source of each object file.
    pub objects: BTreeMap<PathBuf, PathBuf>,
}

impl Entry {
    pub fn invocation(&self) -> Option<Invocation> {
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
    /// Those that `folder` has. A file that cannot be read has none, and its units are then guessed.
    pub fn read(folder: &Path, home: &Path) -> Self {
        let mut all = Self::default();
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
        for Recorded { invocation, output } in
            recorded.iter().filter_map(|path| serde_json::from_slice(&read(path)).ok())
        {
            all.add_one(Command { invocation, source: OutlineSource::Build, home: folder.to_owned() }, &output);
        }
        let listed: Vec<Entry> =
            serde_json::from_slice(&read(&folder.join("compile_commands.json"))).unwrap_or_default();
        for (invocation, entry) in listed.iter().filter_map(|entry| Some((entry.invocation()?, entry))) {
            all.add_one(
                Command { invocation, source: OutlineSource::CompileCommands, home: home.to_owned() },
                &entry.output,
            );
        }
        all
    }

    /// Those that are here already come first.
    pub fn add(&mut self, other: &Self) {
        for (object, source) in &other.objects {
            self.objects.entry(object.clone()).or_insert_with(|| source.clone());
        }
        for (path, commands) in &other.by_source {
            commands.iter().for_each(|command| self.add_for(path.clone(), command.clone()));
        }
    }

    fn add_one(&mut self, command: Command, output: &str) {
        let Ok(path) = command.invocation.path().canonicalize() else { return };
        self.objects.entry(command.invocation.directory.join(output)).or_insert_with(|| path.clone());
        self.add_for(path, command);
    }

    fn add_for(&mut self, path: PathBuf, command: Command) {
        let known = self.by_source.entry(path).or_default();
        if known.iter().all(|own| own.invocation != command.invocation) {
            known.push(command);
            known.sort_by_key(|own| own.source != OutlineSource::Build);
        }
    }

    pub(super) fn of(&self, source: &Path) -> &[Command] {
        source.canonicalize().ok().and_then(|path| self.by_source.get(&path)).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, source: &Path) -> bool {
        !self.of(source).is_empty()
    }
}
