//! Has every clang that a build starts write its command down, and outlines the units while the build goes on.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use witness_core::model::{OutlineSource, sha256_hex};
use witness_io::files;
use witness_outline::clang::Invocation;

use super::commands::{Entry, Recorded};
use super::{UnitOutline, store};

/// Any clang applies the edits in this variable to its own command line, however it was called.
pub const CLANG_EDITS: &str = "CCC_OVERRIDE_OPTIONS";
/// It changes nothing in what is compiled.
const RECORDING_FLAG: &str = "-gen-cdb-fragment-path";
const PAUSE: Duration = Duration::from_millis(10);

pub struct Recorder<'a> {
    /// The folder that gets the commands and the outlines.
    pub home: &'a Path,
    pub source: OutlineSource,
    /// Whether to outline a source file at once. The others are outlined if they turn out to be needed.
    pub is_wanted: &'a (dyn Fn(&Path) -> bool + Sync),
}

/// The environment variable that a build needs, if it can be recorded.
pub type Variable = Option<(&'static str, OsString)>;

impl Recorder<'_> {
    /// Whether this process runs in a build that is recorded already.
    pub fn is_active() -> bool {
        std::env::var(CLANG_EDITS).is_ok_and(|edits| edits.contains(RECORDING_FLAG))
    }

    /// A unit that cannot be outlined is passed over here, and reported when it is measured.
    pub fn record<T>(&self, build: impl FnOnce(Variable) -> T) -> Result<T> {
        let fragments = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (running, ended) = channel::<()>();
        std::thread::scope(|scope| {
            let folder = fragments.path();
            let watcher = scope.spawn(move || self.watch(folder, &ended));
            let built = build(variable(folder));
            drop(running);
            watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            // Even a build that fails has compiled units that the next will not compile again.
            self.keep_commands(folder).context("cannot keep the compiler's commands")?;
            Ok(built)
        })
    }

    fn watch(&self, fragments: &Path, ended: &Receiver<()>) {
        let (mut read, mut outlined) = (HashSet::new(), HashSet::new());
        loop {
            let has_ended = ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected);
            for fragment in fragments.read_dir().into_iter().flatten().flatten() {
                // A fragment grows by a line for each source of its command.
                if !read.insert((fragment.path(), fragment.metadata().map_or(0, |file| file.len()))) {
                    continue;
                }
                for (invocation, _) in commands_in(&fragment.path()) {
                    // What is left after a suite's build is outlined faster later, on all cores.
                    if self.source == OutlineSource::Build && ended.try_recv() == Err(TryRecvError::Disconnected) {
                        return;
                    }
                    if (self.is_wanted)(&invocation.path()) && outlined.insert(invocation.clone()) {
                        _ = self.outline(&invocation);
                    }
                }
            }
            if has_ended {
                return;
            }
        }
    }

    fn outline(&self, invocation: &Invocation) -> Result<()> {
        if store::kept_outline(self.home, invocation).is_some_and(|kept| kept.source == self.source && kept.is_fresh())
        {
            return Ok(());
        }
        store::keep_outline(self.home, invocation, &UnitOutline::make(invocation, self.source)?)
    }

    /// A later run finds there the commands of the units that it does not compile again.
    fn keep_commands(&self, fragments: &Path) -> Result<()> {
        for fragment in fragments.read_dir()? {
            for (invocation, output) in commands_in(&fragment?.path()) {
                // A command that links as well compiles to a temporary file, whose name says nothing.
                let is_kept = invocation.directory.join(&output).exists();
                let variant = if is_kept { output.clone() } else { format!("{:?}", invocation.flags) };
                let name = sha256_hex(format!("{:?} {variant}", invocation.path())) + ".json";
                files::write_json(
                    &store::create(self.home)?.join("commands").join(name),
                    &Recorded { invocation, output },
                )?;
            }
        }
        Ok(())
    }
}

/// clang cuts the variable at each space, so a folder with one records nothing.
fn variable(fragments: &Path) -> Variable {
    let folder = fragments.to_str().filter(|path| !path.contains(' '))?;
    let own = std::env::var(CLANG_EDITS).unwrap_or_default();
    let own = own.trim_start_matches('#');
    Some((
        CLANG_EDITS,
        format!("# {own} +--start-no-unused-arguments +{RECORDING_FLAG} +{folder} +--end-no-unused-arguments").into(),
    ))
}

/// Those that compile for Wasm, each with its output.
fn commands_in(fragment: &Path) -> Vec<(Invocation, String)> {
    let text = files::read_text(fragment).unwrap_or_default();
    let entries = text.lines().filter_map(|line| serde_json::from_str::<Entry>(line.trim_end_matches(',')).ok());
    let for_wasm = entries.filter(|entry| entry.arguments.iter().any(|flag| flag.starts_with("--target=wasm")));
    for_wasm
        .filter_map(|entry| Some((entry.invocation()?, entry.output)))
        .filter(|(own, _)| own.path().is_file())
        .collect()
}
