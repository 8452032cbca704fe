//! All the source files behind a set of modules.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use rayon::prelude::*;
use witness_core::model::{Premises, ScopeRule};

use super::expansion::{Expanded, Expansion, expansions};
use super::file::SourceText;
use super::locate::Locator;
use super::scope::{Scope, is_foreign};
use crate::Options;
use crate::read::{DebugInfo, DebugPath, Module, UnitPaths, join_paths, note_unoptimised_units, unit_paths};
use witness_outline::{Constants, Decision, Extent, Import, JumpingMacros, Language, Outline, Point, compose};

/// A file, and a function or macro in it.
type Owner = (u32, Option<usize>);
/// For each unit of a module, the number of each file that it lists.
type FileNumbers = Vec<Vec<Option<u32>>>;

pub struct Sources<'a> {
    pub scope: Scope<'a>,
    pub premises: &'a Premises,
    /// A [`Point`] names its file by the index here.
    pub files: Vec<SourceText>,
    pub debug_paths: BTreeMap<String, String>,
    pub constants: Constants,
    jumping_macros: JumpingMacros,
    /// The decisions that macros compose, as file and index, by the file and the owner whose code shows a use of them.
    pub composed: HashMap<Owner, Vec<(u32, usize)>>,
    pub warnings: Vec<String>,
    includes_all: bool,
    locator: Locator<'a>,
    by_name: HashMap<String, Vec<u32>>,
}

impl<'a> Sources<'a> {
    /// Also gives the debug information of each module, whose positions are in these files.
    pub fn read(options: &'a Options, modules: &[(&str, &Module)]) -> Result<(Self, Vec<DebugInfo>)> {
        let units: Vec<Vec<UnitPaths>> =
            modules.par_iter().map(|(_, module)| unit_paths(module).unwrap_or_default()).collect();
        let recorded: BTreeSet<&str> =
            units.iter().flatten().flat_map(|unit| &unit.files).flatten().map(|file| file.recorded.as_str()).collect();
        let locator = Locator::new(options, &recorded)?;
        let warnings =
            Vec::from_iter(locator.moved_from.iter().map(|folder| {
                format!("the sources were compiled in {folder}, and are taken from the project's folder")
            }));
        let (files, debug_paths, constants, jumping_macros, composed, by_name) = Default::default();
        let mut sources = Self {
            scope: Scope::new(options)?,
            premises: &options.premises,
            files,
            debug_paths,
            constants,
            jumping_macros,
            composed,
            warnings,
            includes_all: options.all,
            locator,
            by_name,
        };

        let names: HashMap<&str, String> = recorded.iter().map(|&path| (path, sources.name_of(path))).collect();
        let number =
            |(&(input, module), units): (&(&str, &Module), &Vec<_>)| sources.add_recorded(input, module, units, &names);
        let numbers: Vec<FileNumbers> = modules.iter().zip(&units).map(number).collect();
        let read: Vec<_> =
            modules.par_iter().zip(numbers).map(|((_, module), numbers)| read_debug(module, &numbers)).collect();
        let mut debug = Vec::new();
        for ((input, _), read) in modules.iter().zip(read) {
            let broken = |error: &anyhow::Error| format!("the debug information of {input} is broken: {error}");
            sources.warnings.extend(read.as_ref().err().map(broken));
            sources.add_points(debug.push_mut(read.unwrap_or_default()));
        }
        // Without positions all code is measured at object level, and nothing shows which sources were left out.
        let has_positions = sources.files.iter().any(|file| !file.points.is_empty() && sources.is_own(file));
        let is_empty = modules.iter().all(|(_, module)| module.bodies.is_empty());
        for name in sources.locator.listed_files()?.into_iter().filter(|_| has_positions || is_empty) {
            sources.add_unless_known(name);
        }
        sources.load(modules.iter().any(|(_, module)| module.is_test_build()));
        sources.join(&debug);
        Ok((sources, debug))
    }

    fn name_of(&mut self, recorded: &str) -> String {
        let name = self.locator.name(recorded);
        self.debug_paths.extend((name != recorded).then(|| (recorded.to_owned(), name.clone())));
        name
    }

    fn add_recorded(
        &mut self,
        input: &str,
        module: &Module,
        units: &[UnitPaths],
        names: &HashMap<&str, String>,
    ) -> FileNumbers {
        let mut expansions: Vec<Expansion> = expansions(module).unwrap_or_else(|error| {
            self.warnings.push(format!("what `witness cc` left in {input} is broken: {error}"));
            Vec::new()
        });
        let number_files = |unit: &UnitPaths| {
            let own = expansions
                .iter()
                .position(|expansion| expansion.unit == unit.main)
                .map(|found| expansions.remove(found));
            let mut expanded_files = HashMap::new();
            for (recorded, expanded) in own.into_iter().flat_map(|expansion| expansion.files) {
                let name = self.name_of(&recorded);
                expanded_files.insert(recorded, self.add(name, Some(expanded)));
            }
            let mut number = |DebugPath { recorded, md5 }: &DebugPath| {
                let known = expanded_files.get(recorded).copied();
                let number = known.unwrap_or_else(|| self.add(names[recorded.as_str()].clone(), None));
                self.files[number as usize].checksums.extend(md5);
                self.files[number as usize].is_recorded = true;
                number
            };
            unit.files.iter().map(|file| file.as_ref().map(&mut number)).collect()
        };
        units.iter().map(number_files).collect()
    }

    fn add_points(&mut self, debug: &DebugInfo) {
        for (point, unit) in debug.rows.iter().filter_map(|row| Some((row.position?, row.unit as usize))) {
            let file = &mut self.files[point.file as usize];
            file.points.push(point);
            if file.is_in_scope() && !debug.units[unit].is_unoptimised {
                file.optimised_lines.insert(point.line);
            }
        }
    }

    fn add(&mut self, name: String, expanded: Option<Expanded>) -> u32 {
        let forms = self.by_name.entry(name.clone()).or_default();
        if let Some(&known) = forms.iter().find(|&&known| self.files[known as usize].expanded == expanded) {
            return known;
        }
        forms.push(self.files.len() as u32);
        let left_out = self.scope.leaves_out(&name, self.locator.exists(&name));
        self.files.push(SourceText::new(name, left_out, expanded));
        self.files.len() as u32 - 1
    }

    fn add_unless_known(&mut self, name: String) {
        if !self.by_name.contains_key(&name) {
            self.add(name, None);
        }
    }

    /// The file that `import` in the file `from` means.
    fn resolve(&self, from: &str, import: &Import) -> Option<String> {
        let (folder, file) = from.rsplit_once('/').unwrap_or(("", from));
        let own = file
            .strip_suffix(".rs")
            .filter(|stem| !matches!(*stem, "lib" | "main" | "mod"))
            .map_or(String::new(), |stem| format!("{stem}/"));
        let mut names =
            import.candidates.iter().map(|path| join_paths(folder, &path.replace(Import::OWN_FOLDER, &own)));
        names.find(|name| self.by_name.contains_key(name) || self.locator.exists(name))
    }

    /// Reads the files in scope, and those that they bring in.
    fn load(&mut self, is_test_build: bool) {
        let mut read = 0;
        let mut imported: Vec<(String, String)> = Vec::new();
        while read < self.files.len() {
            let (locator, premises) = (&self.locator, self.premises);
            self.files.par_iter_mut().enumerate().skip(read).filter(|(_, file)| file.is_in_scope()).for_each(
                |(number, file)| {
                    file.points.sort_unstable();
                    file.read(number as u32, locator, premises);
                    file.configure(premises, is_test_build);
                },
            );
            let known = imported.len();
            for file in &self.files[read..] {
                let imports = file.outline.iter().flat_map(|outline| &outline.imports);
                imported
                    .extend(imports.filter_map(|import| Some((file.name.clone(), self.resolve(&file.name, import)?))));
            }
            read = self.files.len();
            imported[known..].iter().for_each(|(_, name)| self.add_unless_known(name.clone()));
        }
        self.leave_out_modules(&imported, |file| &file.unused_imports, false);
        self.leave_out_modules(&imported, |file| &file.test_imports, is_test_build);
    }

    /// Takes out the files that only `imports` bring in, with the modules below them, unless they have code.
    fn leave_out_modules(
        &mut self,
        imported: &[(String, String)],
        imports: fn(&SourceText) -> &Vec<Import>,
        even_with_code: bool,
    ) {
        let modules = self
            .files
            .iter()
            .flat_map(|file| imports(file).iter().filter_map(|import| self.resolve(&file.name, import)));
        let modules: Vec<String> = modules.filter(|name| name.ends_with(".rs")).collect();
        let folder = |module: &str| format!("{}/", module.trim_end_matches(".rs").trim_end_matches("/mod"));
        let is_inside = |name: &str| modules.iter().any(|module| module == name || name.starts_with(&folder(module)));
        let is_needed = |name: &str| imported.iter().any(|(from, to)| to == name && !is_inside(from));
        for file in
            self.files.iter_mut().filter(|file| file.is_in_scope() && is_inside(&file.name) && !is_needed(&file.name))
        {
            if even_with_code || file.points.is_empty() {
                (file.left_out, file.outline, file.written) = (Some((ScopeRule::TestCode, None)), None, None);
            }
        }
    }

    /// What takes more than one file to know.
    fn join(&mut self, debug: &[DebugInfo]) {
        let mut constants = Constants::of(self.files.iter().filter_map(|file| file.outline.as_ref()));
        constants.add_compiled(debug.iter().flat_map(|debug| &debug.enums));
        self.files.iter_mut().for_each(|file| file.settle_constants(&constants));
        self.constants = constants;
        self.jumping_macros = JumpingMacros::of(self.outlines().map(|(_, outline)| outline));
        compose(&mut self.files.iter_mut().map(|file| file.outline.as_mut()).collect::<Vec<_>>());
        self.files
            .iter_mut()
            .filter_map(|file| file.outline.as_mut())
            .filter(|outline| outline.decisions.iter().any(|d| d.is_composed))
            .for_each(Outline::link);

        let mut composed: HashMap<_, Vec<_>> = HashMap::new();
        for (file, outline) in self.outlines() {
            for (index, decision) in outline.decisions.iter().enumerate().filter(|(_, decision)| decision.is_composed) {
                self.users_of(decision)
                    .into_iter()
                    .for_each(|user| composed.entry(user).or_default().push((file, index)));
            }
        }
        self.composed = composed;
    }

    /// The function that uses the macro. Where that is a macro too, it may have no code, so the atoms' owners stand in.
    fn users_of(&self, decision: &Decision) -> BTreeSet<Owner> {
        let used = decision.quote.shown.start;
        match self.outline(used.file).map(|outline| (outline, outline.owner_of(used))) {
            Some((outline, owner)) if !outline.is_macro(owner) => [(used.file, owner)].into(),
            _ => decision.atoms.iter().map(|atom| (atom.extent.start.file, atom.owner)).collect(),
        }
    }

    /// A toolchain's libraries bring their own debug information, which says nothing of the user's code.
    pub fn is_own(&self, file: &SourceText) -> bool {
        file.is_in_scope() && !self.includes_all || !is_foreign(&file.name)
    }

    pub fn file(&self, index: u32) -> &SourceText {
        &self.files[index as usize]
    }

    pub fn outline(&self, file: u32) -> Option<&Outline> {
        self.file(file).outline.as_ref()
    }

    pub fn outlines(&self) -> impl Iterator<Item = (u32, &Outline)> + Clone {
        (0..).zip(&self.files).filter_map(|(number, file)| Some((number, file.outline.as_ref()?)))
    }

    /// Whether a macro may leave the statement in `extent` by a jump that the outline does not show.
    pub fn may_hide_jump(&self, extent: &Extent) -> bool {
        let file = self.file(extent.start.file);
        if Language::of(&file.name) == Some(Language::Rust) {
            let mut uses = file.outline.iter().flat_map(|outline| &outline.macro_uses);
            return uses.any(|used| extent.contains(&used.quote.extent.start) && !used.is_standard());
        }
        !file.is_expanded() && file.text_in(extent).is_none_or(|text| self.jumping_macros.may_jump(text))
    }

    pub fn contains(&self, point: Point) -> bool {
        let file = self.file(point.file);
        // A function's first instruction has no column, and its last lies just past its end.
        let is_test = |test: &std::ops::Range<Point>| {
            (test.start..=test.end).contains(&point) || point.column == 0 && point.line == test.start.line
        };
        file.is_in_scope() && !file.test_code.iter().any(is_test)
    }
}

fn read_debug(module: &Module, numbers: &FileNumbers) -> Result<DebugInfo> {
    let mut debug = DebugInfo::read(module, &|unit, index| *numbers.get(unit)?.get(usize::try_from(index).ok()?)?)?;
    note_unoptimised_units(module, &mut debug);
    Ok(debug)
}
