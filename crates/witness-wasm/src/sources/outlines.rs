//! Gets the compiler's outline of each unit of C or C++: by asking the compiler, or in replay from the evidence.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use witness_core::model::{OutlineSource, SourceLink};
use witness_outline::clang::may_define_functions;
use witness_outline::tree::Tree;
use witness_outline::{FileId, Point};

use super::Sources;
use super::gather::{NamedModule, UnitFiles};
use super::locate::has_c_extension;
use crate::read::{DebugInfo, UnitId, UnitPaths, demangle};
use crate::units::{Clues, Commands, FileOutline, Fingerprint, Search, UnitOutline, Wanted};

/// The name of the outlines among the sources that evidence keeps.
pub const OUTLINES_FILE: &str = ".witness/outlines.json";
const MAX_OUTLINES_BYTES: u64 = 1 << 30;

/// Only of files in scope.
#[derive(Default, Serialize, Deserialize)]
pub struct Outlines {
    pub trees: Vec<Tree>,
    pub units: Vec<UnitOutline<usize>>,
    /// For each unit of the modules that needs one, in order: its outline, or why it has none.
    pub answers: Vec<Result<usize, String>>,
    /// The same reason for each file that is in no such unit.
    pub failures: BTreeMap<String, String>,
}

/// A unit of a module, or a file in scope that no such unit reads.
pub struct Need {
    /// The name of its source.
    pub main: String,
    /// The module, by its index, and the unit.
    pub unit: Option<(usize, UnitId)>,
    /// The files that it is known to read.
    pub files: Vec<FileId>,
    pub wanted: Wanted,
}

/// What is known of the modules.
pub struct Built<'a> {
    pub modules: &'a [NamedModule<'a>],
    pub units: &'a [Vec<UnitPaths>],
    pub files: &'a [UnitFiles],
    /// The name of each recorded path.
    pub names: &'a HashMap<&'a str, String>,
}

impl Sources<'_> {
    /// The needs are the units of the modules.
    pub(super) fn find_outlines(&mut self, built: &Built, debug: &[DebugInfo]) -> Result<(Vec<Need>, Outlines)> {
        let needs: Vec<Need> = (0..debug.len())
            .into_par_iter()
            .flat_map_iter(|module| self.needs_of(built, module, &debug[module]))
            .collect();
        if self.locator.exists_in_evidence(OUTLINES_FILE) {
            let text = self.locator.read(OUTLINES_FILE, MAX_OUTLINES_BYTES)?;
            let outlines: Outlines = serde_json::from_slice(&text).context("its outlines are malformed")?;
            return Ok((needs, outlines));
        }
        let mut outlines = Outlines::default();
        if needs.is_empty() && self.unread_files(&[], [].iter()).is_empty() {
            return Ok((needs, outlines));
        }
        let copy = self.locator.copy_of_evidence()?;
        let root = copy.as_ref().map_or_else(|| self.locator.on_disk(""), |(_, root)| root.clone());
        let commands = if copy.is_some() { Commands::default() } else { self.commands(built, &needs) };
        outlines.answers = self.answer(&needs, &root, &commands, &mut outlines);
        let unread = self.unread_files(&needs, outlines.units.iter());
        let answers = self.answer(&unread, &root, &commands, &mut outlines);
        outlines.failures =
            unread.into_iter().zip(answers).filter_map(|(need, answer)| Some((need.main, answer.err()?))).collect();
        Ok((needs, outlines))
    }

    fn is_usable(&self, file: FileId) -> bool {
        let file = self.file(file);
        file.is_in_scope() && !file.is_foreign_header() && file.written.is_some() && file.link != SourceLink::Mismatched
    }

    fn needs_of(&self, built: &Built, index: usize, debug: &DebugInfo) -> Vec<Need> {
        let (module, mut needs) = (built.modules[index].1, BTreeMap::new());
        for ((unit, files), paths) in built.files[index].iter().zip(&built.units[index]) {
            let (main, files): (String, Vec<FileId>) = (
                built.names.get(paths.main.as_str()).cloned().unwrap_or_else(|| self.locator.name(&paths.main)),
                files.iter().flatten().copied().collect(),
            );
            let Some(described) = debug.units.get(unit).filter(|described| described.is_c || described.is_cpp) else {
                continue;
            };
            if !files.iter().any(|&file| self.is_usable(file))
                && !self.by_name.get(&main).is_some_and(|forms| self.is_usable(forms[0]))
            {
                continue;
            }
            let own = files.iter().map(|&file| self.file(file)).filter(|file| !file.is_foreign);
            let folders: BTreeSet<PathBuf> =
                own.filter_map(|file| Some(Path::new(&file.name).parent()?.to_owned())).collect();
            let compiled =
                described.compiled.iter().filter(|(at, _)| described.is_unoptimised && self.is_usable(at.file));
            let names = compiled.map(|(_, symbol)| demangle(symbol)).collect();
            let clues = Clues {
                producer: described.producer.clone(),
                is_cpp: described.is_cpp,
                is_optimised: !described.is_unoptimised,
                is_emscripten: module.is_emscripten(),
                folders: folders.into_iter().collect(),
                features: module.features(),
            };
            needs.insert(
                unit,
                Need { main, unit: Some((index, unit)), files, wanted: Wanted { clues, functions: Vec::new(), names } },
            );
        }
        for body in &module.bodies {
            let Some(need) = debug.unit_id_of(body.code.range()).and_then(|unit| needs.get_mut(&unit)) else {
                continue;
            };
            if !need.wanted.clues.is_optimised
                && debug.positions_in(body.code.range()).any(|at| self.is_usable(at.file))
            {
                need.wanted.functions.extend(Fingerprint::of(module, debug, body));
            }
        }
        needs.into_values().collect()
    }

    /// The files in scope that may hold functions, and that nothing has read so far. The linker may have had no use for them.
    pub(super) fn unread_files<'u>(
        &self,
        needs: &[Need],
        units: impl Iterator<Item = &'u UnitOutline<usize>>,
    ) -> Vec<Need> {
        let mut read: BTreeSet<&str> = units.flat_map(|unit| &unit.files).map(|file| file.path.as_str()).collect();
        read.extend(needs.iter().flat_map(|need| &need.files).map(|&file| self.file(file).name.as_str()));
        read.extend(needs.iter().map(|need| need.main.as_str()));
        let model = needs.first().map(|need| need.wanted.clues.clone()).unwrap_or_default();
        let has_cpp = needs.iter().any(|need| need.wanted.clues.is_cpp);
        let mut unread = Vec::new();
        for (id, file) in self
            .files
            .iter()
            .filter(|&(id, file)| has_c_extension(&file.name) && self.is_usable(id) && file.points.is_empty())
        {
            if !read.contains(file.name.as_str()) && file.written.as_deref().is_some_and(may_define_functions) {
                let is_cpp = !file.name.ends_with(".c") && (has_cpp || !file.name.ends_with(".h"));
                let wanted =
                    Wanted { clues: Clues { is_cpp, ..model.clone() }, functions: Vec::new(), names: BTreeSet::new() };
                unread.push(Need { main: file.name.clone(), unit: None, files: vec![id], wanted });
            }
        }
        unread.sort_by(|a, b| a.main.cmp(&b.main));
        unread
    }

    /// From where the compilers ran, and from all of the project only if those folders do not have them all.
    fn commands(&self, built: &Built, needs: &[Need]) -> Commands {
        let (root, mut commands) = (self.locator.on_disk(""), Commands::default());
        let ran_in = needs
            .iter()
            .filter_map(|need| need.unit)
            .map(|(module, unit)| root.join(&built.units[module][unit.index()].folder));
        for folder in ran_in.chain([root.clone()]).collect::<BTreeSet<PathBuf>>() {
            commands.add(&self.locator.commands_in(&folder));
        }
        if needs.iter().any(|need| !commands.has(&root.join(&need.main))) {
            self.locator.folders().iter().for_each(|folder| commands.add(&self.locator.commands_in(folder)));
        }
        commands
    }

    fn answer(
        &mut self,
        needs: &[Need],
        root: &Path,
        commands: &Commands,
        outlines: &mut Outlines,
    ) -> Vec<Result<usize, String>> {
        let mut by_main: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, need) in needs.iter().enumerate() {
            by_main.entry(&need.main).or_default().push(index);
        }
        let copied_folders = std::sync::OnceLock::new();
        let folders = || {
            if self.locator.is_on_disk() {
                self.locator.folders()
            } else {
                copied_folders.get_or_init(|| super::locate::folders_in(root)).as_slice()
            }
        };
        let has_code = |path: &str, [first, end]: [u32; 2]| {
            let file = self.by_name.get(&self.locator.name_from(root, path)).map(|forms| forms[0]);
            file.is_some_and(|file| {
                self.file(file).has_code_in(&(Point::new(file, first, 0)..Point::new(file, end, 0)))
            })
        };
        let find_all = |(main, indices): (&str, Vec<usize>)| {
            let mut search = Search {
                source: root.join(main),
                root,
                commands,
                folders: &folders,
                has_code: &has_code,
                tried: HashMap::new(),
            };
            indices.into_iter().map(|index| (index, search.find(&needs[index].wanted))).collect::<Vec<_>>()
        };
        let found: BTreeMap<usize, _> = by_main.into_par_iter().flat_map_iter(find_all).collect();

        for (&index, answer) in &found {
            self.note_headers(&needs[index], answer.as_deref().ok(), root);
        }

        let mut trees: HashMap<&Tree, usize> = HashMap::new();
        let mut known: HashMap<*const UnitOutline, usize> = HashMap::new();
        let mut answers = Vec::new();
        for answer in found.values() {
            let mut add = |unit| {
                let kept = self.in_scope(unit, root, &mut trees, &mut outlines.trees);
                outlines.units.push(kept);
                outlines.units.len() - 1
            };
            // Evidence names no folder of the machine.
            let without_root =
                |error: &String| error.replace(root.to_string_lossy().trim_end_matches(['/', '\\']), ".");
            let answer = answer
                .as_ref()
                .map(|unit| *known.entry(Arc::as_ptr(unit)).or_insert_with(|| add(&**unit)))
                .map_err(without_root);
            answers.push(answer);
        }
        answers
    }

    /// Those that the debug information names, and those that the preprocessor read. A guessed command may read others
    /// than the build did, so it counts only if it gives the same code.
    fn note_headers(&mut self, need: &Need, outline: Option<&UnitOutline>, root: &Path) {
        let is_the_builds = |outline: &&UnitOutline| {
            outline.source != OutlineSource::Guess
                || !need.wanted.functions.is_empty() && need.wanted.unmatched(outline) == 0
        };
        let read = outline.filter(is_the_builds).into_iter().flat_map(|outline| &outline.files);
        let mut names: Vec<String> = read.map(|file| self.locator.name_from(root, &file.path)).collect();
        names.extend(need.files.iter().map(|&file| self.file(file).name.clone()));
        self.headers.extend(names.into_iter().filter(|name| *name != need.main));
    }

    /// With the report's names, and without the files that are out of scope or hold nothing.
    fn in_scope<'t>(
        &mut self,
        unit: &'t UnitOutline,
        root: &Path,
        known: &mut HashMap<&'t Tree, usize>,
        trees: &mut Vec<Tree>,
    ) -> UnitOutline<usize> {
        let (mut files, mut numbers) = (Vec::new(), Vec::new());
        for file in &unit.files {
            let name = self.locator.usual_name(self.locator.name_from(root, &file.path));
            let is_needed = self.by_name.contains_key(&name)
                || file.tree.as_ref().map_or(true, |tree| tree.may_hold_code() || tree.may_justify)
                || unit.files.iter().flat_map(|own| &own.tree).any(|tree| tree.included.contains(&file.path));
            let is_kept = is_needed && self.takes(&name) && (file.tree.is_ok() || self.locator.exists(&name));
            numbers.push(is_kept.then_some(files.len() as u32));
            if is_kept {
                let mut add = |tree: &Tree| {
                    let included = tree
                        .included
                        .iter()
                        .map(|path| self.locator.usual_name(self.locator.name_from(root, path)))
                        .collect();
                    trees.push(Tree { included, ..tree.clone() });
                    trees.len() - 1
                };
                let tree = file
                    .tree
                    .as_ref()
                    .map(|tree| *known.entry(tree).or_insert_with(|| add(tree)))
                    .map_err(String::clone);
                files.push(FileOutline { path: name, md5: file.md5, tree, usage: file.usage.clone() });
            }
        }
        let mut functions = unit.functions.clone();
        for function in &mut functions {
            for (file, place) in function.rows.iter_mut().map(|(_, at)| at).chain(&mut function.calls).flatten() {
                *file = file.and_then(|file| numbers[file as usize]);
                *place = if file.is_some() { *place } else { Default::default() };
            }
        }
        functions.retain(|function| function.rows.iter().any(|(_, at)| matches!(at, Some((Some(_), _)))));
        UnitOutline { main: self.locator.name_from(root, &unit.main), source: unit.source, files, functions }
    }
}
