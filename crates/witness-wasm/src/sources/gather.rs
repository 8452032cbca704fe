//! Lists the source files that the modules and the build name, and reads the debug information in terms of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use witness_outline::clang::MAX_SOURCE_BYTES;
use witness_outline::index::PrimaryMap;
use witness_outline::{Constants, FileId};

use super::locate::has_c_extension;
use super::outlines::Built;
use super::{Locator, Scope, SourceText, Sources};
use crate::Options;
use crate::read::{
    DebugInfo, DebugPath, Descriptions, Module, UnitId, UnitPaths, is_absolute, looks_foreign, note_unoptimised_units,
    unit_paths,
};

/// For each unit of a module, each file that it lists.
pub type UnitFiles = PrimaryMap<UnitId, Vec<Option<FileId>>>;

/// A core module, and the name of the input that it is from.
pub type NamedModule<'m> = (&'m str, &'m Module<'m>);

impl<'a> Sources<'a> {
    /// Also gives the debug information of each module, whose positions are in these files.
    pub fn read(options: &'a Options, modules: &[NamedModule]) -> Result<(Self, Vec<DebugInfo>)> {
        let units: Vec<Vec<UnitPaths>> =
            modules.par_iter().map(|(_, module)| unit_paths(module).unwrap_or_default()).collect();
        let paths = units.iter().flatten().flat_map(|unit| &unit.files).flatten();
        // A unit does not list its own file if nothing of that was compiled.
        let mains = units
            .iter()
            .flatten()
            .map(|unit| unit.main.as_str())
            .filter(|main| has_c_extension(main) && !looks_foreign(main));
        let recorded: BTreeSet<&str> = paths.clone().map(|path| path.recorded.as_str()).chain(mains.clone()).collect();
        let mut sources = Self::new(options, Locator::new(options, &recorded)?)?;
        for path in paths {
            sources.locator.follow(path);
        }
        let listed = sources.locator.listed_files()?;
        let names = sources.name_all(&recorded, &listed);

        let mut unit_files = Vec::new();
        for (&(_, module), units) in modules.iter().zip(&units) {
            unit_files.push(sources.add_units(module, units, &names));
        }
        let mut debug = sources.read_debug(modules, &unit_files);
        // Without positions all code is measured at object level, and nothing shows which sources were left out.
        let has_positions = sources.files.values().any(|file| !file.points.is_empty() && sources.is_own(file));
        if has_positions || modules.iter().all(|(_, module)| module.bodies.is_empty()) {
            let unlinked = sources.locator.rest_of_libraries(mains.clone().map(|main| &names[main]));
            for name in listed.into_iter().chain(unlinked).chain(
                mains.map(|main| names[main].clone()).filter(|name| sources.locator.exists(name)).collect::<Vec<_>>(),
            ) {
                sources.add_unless_known(name);
            }
            sources.find_facts(modules, &units)?;
        }
        sources.load(modules.iter().any(|(_, module)| module.is_test_build()));
        sources.refuse_ambiguous_paths(&units, &names)?;
        let built = Built { modules, units: &units, files: &unit_files, names: &names };
        let (needs, outlines) = sources.find_outlines(&built, &debug)?;
        if !needs.is_empty() || !outlines.units.is_empty() || !outlines.failures.is_empty() {
            let add_forms = || sources.add_forms(&built, &needs, &outlines, &mut debug);
            let (added, stored) = rayon::join(add_forms, || serde_json::to_vec(&outlines));
            added?;
            sources.outlines_file = Some(stored?);
        }
        sources.join(&debug);
        Ok((sources, debug))
    }

    fn new(options: &'a Options, locator: Locator<'a>) -> Result<Self> {
        let moved =
            |folder: &String| format!("the sources were compiled in {folder}, and are taken from the project's folder");
        Ok(Self {
            scope: Scope::new(options)?,
            premises: &options.premises,
            files: PrimaryMap::new(),
            debug_paths: BTreeMap::new(),
            outlines_file: None,
            headers: Default::default(),
            constants: Constants::default(),
            made: Default::default(),
            warnings: locator.moved_from.iter().map(moved).collect(),
            composed: HashMap::new(),
            locator,
            by_name: HashMap::new(),
        })
    }

    /// The name of each recorded path. A file that links give several names goes by one, which is in scope if any is.
    fn name_all<'r>(&mut self, recorded: &BTreeSet<&'r str>, listed: &[String]) -> HashMap<&'r str, String> {
        let mut spellings: Vec<String> =
            recorded.iter().map(|path| self.locator.name(path)).chain(listed.iter().cloned()).collect();
        spellings.sort_by_cached_key(|name| (!self.takes(name), self.locator.leads_through_link(name), name.clone()));
        for name in spellings {
            self.locator.usual_name(name);
        }
        recorded.iter().map(|&path| (path, self.name_of(path))).collect()
    }

    pub(super) fn takes(&self, name: &str) -> bool {
        self.scope.leaves_out(name, self.locator.is_foreign(name)).is_none()
    }

    fn name_of(&mut self, recorded: &str) -> String {
        let name = self.locator.usual_name(self.locator.name(recorded));
        if name != recorded {
            self.debug_paths.insert(recorded.to_owned(), name.clone());
        }
        name
    }

    fn add_units(&mut self, module: &Module, units: &[UnitPaths], names: &HashMap<&str, String>) -> UnitFiles {
        let mut add = |path: &DebugPath| {
            let id = self.add(names[path.recorded.as_str()].clone());
            let file = &mut self.files[id];
            file.checksums.extend(path.md5.filter(|_| !module.is_expanded()));
            file.has_other_columns |= module.is_expanded();
            file.is_recorded = true;
            id
        };
        units.iter().map(|unit| unit.files.iter().map(|path| path.as_ref().map(&mut add)).collect()).collect()
    }

    fn add(&mut self, name: String) -> FileId {
        if let Some(forms) = self.by_name.get(&name) {
            return forms[0];
        }
        let is_foreign = self.locator.is_foreign(&name);
        let left_out = self.scope.leaves_out(&name, is_foreign);
        let file = self.files.push(SourceText::new(name.clone(), is_foreign, left_out));
        self.by_name.insert(name, vec![file]);
        file
    }

    pub(super) fn add_unless_known(&mut self, name: String) {
        let name = self.locator.usual_name(name);
        self.add(name);
    }

    fn read_debug(&mut self, modules: &[NamedModule], unit_files: &[UnitFiles]) -> Vec<DebugInfo> {
        let read = |(&(_, module), files): (&NamedModule, &UnitFiles)| -> Result<DebugInfo> {
            let file = |unit: UnitId, index: u64| *files.get(unit)?.get(usize::try_from(index).ok()?)?;
            let mut debug = Descriptions::read(module, &file)?.checked(module);
            note_unoptimised_units(module, &mut debug);
            Ok(debug)
        };
        let results: Vec<Result<DebugInfo>> = modules.par_iter().zip(unit_files).map(read).collect();
        let mut all = Vec::new();
        for ((input, _), result) in modules.iter().zip(results) {
            let debug = result.unwrap_or_else(|error| {
                self.warnings.push(format!("the debug information of {input} is broken: {error}"));
                DebugInfo::default()
            });
            self.note_code(&debug, |_| true);
            all.push(debug);
        }
        all
    }

    pub(super) fn note_code(&mut self, debug: &DebugInfo, is_wanted: fn(&SourceText) -> bool) {
        for row in &debug.rows {
            let (Some(point), Some(unit)) = (row.position, row.unit) else { continue };
            let file = &mut self.files[point.file];
            file.is_c |= debug.units[unit].is_c || debug.units[unit].is_cpp;
            file.is_cpp |= debug.units[unit].is_cpp;
            if !is_wanted(file) {
                continue;
            }
            file.points.push(point);
            if file.is_in_scope() && !debug.units[unit].is_unoptimised {
                file.optimised_lines.insert(point.line);
            }
        }
        for point in debug.inlined_calls() {
            let file = &mut self.files[point.file];
            if is_wanted(file) && !file.points.is_empty() {
                file.points.push(point);
            }
        }
    }

    /// A prefix map can give `a/util.c` and `b/util.c` one path. The code of one would then cover the text of the other.
    fn refuse_ambiguous_paths(&self, units: &[Vec<UnitPaths>], names: &HashMap<&str, String>) -> Result<()> {
        let relative: BTreeMap<&str, &String> =
            names.iter().filter(|(path, _)| !is_absolute(path)).map(|(&path, name)| (path, name)).collect();
        for (recorded, name) in relative {
            let mut forms = self.by_name.get(name).into_iter().flatten().map(|&id| &self.files[id]);
            let Some(file) = forms.find(|file| file.is_in_scope() && file.rests_on_its_path()) else { continue };
            let is_shared = units.iter().any(|own| own.iter().filter(|unit| unit.main == recorded).count() > 1);
            for other in self.locator.namesakes(recorded, name) {
                let Ok(text) = self.locator.read(&other, MAX_SOURCE_BYTES) else { continue };
                ensure!(
                    file.written.as_ref() == Some(&text) || !(is_shared || file.could_be(text)),
                    "its debug information says {recorded}, which may be {name} or {other}; compile with `-gdwarf-5`, or map the prefix so that paths differ"
                );
            }
        }
        Ok(())
    }
}
