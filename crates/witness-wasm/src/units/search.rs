//! Finds the outline that fits a unit best.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use witness_core::model::OutlineSource;
use witness_outline::clang::Invocation;

use super::commands::{Command, Commands};
use super::{Clues, Fingerprint, UnitOutline, guess, store};

/// The most commands that are tried on the way to one that compiles.
const MAX_GUESSES: usize = 24;

type Found = Result<Arc<UnitOutline>, String>;

/// One unit of one module.
pub struct Wanted {
    pub clues: Clues,
    /// Its functions that are in scope.
    pub functions: Vec<Fingerprint>,
    /// The names of those, and of the ones that the linker dropped.
    pub names: BTreeSet<String>,
}

/// For one source file, which may be a unit of many modules.
pub struct Search<'a> {
    pub source: PathBuf,
    pub root: &'a Path,
    pub commands: &'a Commands,
    /// All folders of the project.
    pub folders: &'a (dyn Fn() -> &'a [PathBuf] + Sync),
    /// Whether a module has code on some of these lines of the file at a path.
    pub has_code: &'a (dyn Fn(&str, [u32; 2]) -> bool + Sync),
    pub tried: HashMap<Invocation, Found>,
}

impl Wanted {
    /// How many of its functions `outline` has no twin of.
    pub fn unmatched<T>(&self, outline: &UnitOutline<T>) -> usize {
        self.functions.iter().filter(|function| outline.twin_of(function).is_none()).count() + self.missing(outline)
    }

    /// How many functions the real unit has that `outline` does not know.
    fn missing<T>(&self, outline: &UnitOutline<T>) -> usize {
        let known: BTreeSet<&String> = outline.functions.iter().map(|twin| &twin.fingerprint.name).collect();
        self.names.iter().filter(|name| !known.contains(name)).count()
    }
}

impl Search<'_> {
    /// An error says why there is none.
    pub fn find(&mut self, wanted: &Wanted) -> Found {
        let mut commands: Vec<&Command> = self.commands.of(&self.source).iter().collect();
        commands.sort_by_key(|command| command.invocation.is_optimised() != wanted.clues.is_optimised);
        let mut found: Vec<Found> = Vec::new();
        for command in commands {
            match self.by_command(command, wanted) {
                Ok(outline) if wanted.unmatched(&outline) == 0 => return Ok(outline),
                other => found.push(other),
            }
            // `compile_commands.json` may be of a build for another target, and still tell the folders and the macros.
            if command.source == OutlineSource::CompileCommands {
                let flags = command
                    .invocation
                    .flags
                    .iter()
                    .filter(|flag| ["-I", "-D", "-i", "-std"].iter().any(|start| flag[0].starts_with(start)));
                found.push(self.by_guess(wanted, &command.invocation.directory, flags.cloned().collect()));
            }
        }
        if !found.iter().flatten().any(|outline| wanted.unmatched(outline) == 0) {
            found.push(self.by_guess(wanted, self.root, Vec::new()));
        }
        // A command that does not give the module's code is no more than a guess.
        let best = found.iter().flatten().min_by_key(|outline| wanted.unmatched(outline));
        let demoted =
            |outline: &Arc<UnitOutline>| Arc::new(UnitOutline { source: OutlineSource::Guess, ..(**outline).clone() });
        let best = best.map(|best| {
            if best.source != OutlineSource::Guess
                && (wanted.missing(best) > 0 || wanted.unmatched(best) == wanted.functions.len())
            {
                demoted(best)
            } else {
                best.clone()
            }
        });
        best.map_or_else(|| found.remove(0), Ok)
    }

    fn by_command(&mut self, command: &Command, wanted: &Wanted) -> Found {
        if let Some(known) = self.tried.get(&command.invocation) {
            return known.clone();
        }
        let kept = store::kept_outline(&command.home, &command.invocation);
        let found = match kept {
            Some(kept) if kept.is_fresh() => Ok(kept),
            _ => {
                let fresh =
                    UnitOutline::make(&command.invocation, command.source).map_err(|error| format!("{error:#}"));
                let fits = |outline: &UnitOutline| wanted.unmatched(outline) == 0 && !wanted.functions.is_empty();
                match kept.filter(|kept| kept.source == OutlineSource::Launcher && fits(kept)) {
                    // Its files then turn out to have changed since the build.
                    Some(kept) if !fresh.as_ref().is_ok_and(fits) => Ok(kept),
                    // A project that cannot be written to is outlined anew each time.
                    _ => fresh.inspect(|fresh| _ = store::keep_outline(&command.home, &command.invocation, fresh)),
                }
            }
        };
        self.tried.entry(command.invocation.clone()).or_insert(found.map(Arc::new)).clone()
    }

    fn try_guess(&mut self, invocation: &Invocation, wanted: &Wanted) -> Found {
        self.by_command(
            &Command { invocation: invocation.clone(), source: OutlineSource::Guess, home: self.root.to_owned() },
            wanted,
        )
    }

    fn by_guess(&mut self, wanted: &Wanted, directory: &Path, flags: Vec<Vec<String>>) -> Found {
        let mut first = guess::first(&self.source, directory, &wanted.clues).map_err(|error| format!("{error:#}"))?;
        first.flags.extend(flags);
        let (mut invocation, mut best) = self.one_that_compiles(first, wanted)?;
        let mut tried: Vec<Vec<String>> = Vec::new();
        while wanted.unmatched(&best) > 0 && tried.len() < MAX_GUESSES {
            let variations = guess::variations(&self.skipped_with_code(&best), &wanted.clues);
            let Some(flags) = variations.into_iter().find(|flags| !tried.contains(flags)) else { break };
            tried.push(flags.clone());
            let cost = |outline: &UnitOutline, search: &Self| {
                (wanted.unmatched(outline), search.skipped_with_code(outline).len())
            };
            if let Ok((varied, outline)) = self.one_that_compiles(guess::with(&invocation, flags), wanted)
                && cost(&outline, self) < cost(&best, self)
            {
                (invocation, best) = (varied, outline);
            }
        }
        Ok(best)
    }

    /// Goes on from each change that gets past an error, and gives the last such error if none compiles.
    fn one_that_compiles(
        &mut self,
        mut invocation: Invocation,
        wanted: &Wanted,
    ) -> Result<(Invocation, Arc<UnitOutline>), String> {
        let (mut errors, mut changes): (Vec<String>, Vec<Invocation>) = (Vec::new(), Vec::new());
        for _ in 0..MAX_GUESSES {
            match self.try_guess(&invocation, wanted) {
                Ok(outline) => return Ok((invocation, outline)),
                Err(error) if errors.contains(&error) => {}
                Err(error) => {
                    changes.extend(guess::after_error(&invocation, &error, (self.folders)()).into_iter().rev());
                    errors.push(error);
                }
            }
            let Some(next) = changes.pop() else { break };
            invocation = next;
        }
        Err(errors.swap_remove(0))
    }

    fn skipped_with_code<'o>(&self, outline: &'o UnitOutline) -> Vec<&'o str> {
        let arms = outline
            .files
            .iter()
            .flat_map(|file| file.tree.iter().flat_map(|tree| &tree.conditionals).map(move |arm| (file, arm)));
        arms.filter(|(file, arm)| arm.is_skipped && (self.has_code)(&file.path, arm.lines))
            .map(|(_, arm)| arm.directive.as_str())
            .collect()
    }
}
