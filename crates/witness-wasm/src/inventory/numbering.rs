//! How the inventory numbers what each function's analysis numbered for itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use witness_core::model::{Function, Place};
use witness_outline::index::indexed;
use witness_outline::{FileId, Line, Outline, Point};

use super::presence::Presence;
use crate::analysis::{FunctionAnalysis, ListedFunction, Location, source_function};
use crate::copies::FunctionAt;
use crate::reach::Credit;
use crate::read::CoreId;
use crate::sources::{InFile, Sources};

/// Files are in the order of their names, and functions in that of their places.
pub struct Numbering<'a> {
    pub sources: &'a Sources<'a>,
    /// For each file of the inventory, its forms among the sources.
    pub files: Vec<Vec<FileId>>,
    pub functions: Vec<Function>,
    file_numbers: HashMap<FileId, u32>,
}

/// One function's analysis, and where its branches and slots start.
pub struct Part<'a> {
    pub analysis: &'a FunctionAnalysis,
    pub core: CoreId,
    pub first_branch: u32,
    pub first_slot: u32,
    /// The inventory's number for each of its functions.
    pub functions: Vec<u32>,
    pub code: CodeIdentity,
}

/// Equal only for code that is the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CodeIdentity {
    /// A class of [`crate::copies::same_code`].
    Class(u32),
    /// It has no namesake to be compared with.
    Alone(FunctionAt),
    /// Inlined code, which is the same wherever one module has the same routine.
    InlinedIn(CoreId),
}

impl Part<'_> {
    pub fn branches(&self, own: &[u32]) -> Vec<u32> {
        own.iter().map(|id| id + self.first_branch).collect()
    }

    pub fn function(&self, location: Location) -> u32 {
        self.functions[location.function as usize]
    }
}

impl<'a> Numbering<'a> {
    pub fn of(sources: &'a Sources, analyses: &[&FunctionAnalysis], presence: &Presence) -> Self {
        let mut by_name: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
        let with_obligations = files_with_obligations(sources, analyses, presence);
        for (id, file) in sources.files.iter().filter(|(id, _)| with_obligations.contains(id)) {
            by_name.entry(&file.name).or_default().push(id);
        }
        let mut files: Vec<Vec<FileId>> = by_name.into_values().collect();
        for forms in &mut files {
            forms.sort_by_key(|&form| sources.outline(form).is_none());
        }
        let file_numbers =
            files.iter().zip(0..).flat_map(|(forms, number)| forms.iter().map(move |&form| (form, number))).collect();
        let mut numbering = Self { sources, files, functions: Vec::new(), file_numbers };
        numbering.functions = numbering.list_functions(analyses, presence);
        numbering
    }

    fn list_functions(&self, analyses: &[&FunctionAnalysis], presence: &Presence) -> Vec<Function> {
        let mut listed: BTreeMap<(Option<Place>, String), Function> = BTreeMap::new();
        let mut list = |own: &ListedFunction, is_optimised: bool| {
            let place = self.place_of(own.line);
            let function = || Function { name: own.name.clone(), place, last_line: own.last_line, is_optimised };
            listed.entry((place, own.name.clone())).or_insert_with(function).is_optimised &= is_optimised;
        };
        for (file, outline) in self.outlines() {
            for (id, _) in indexed(&outline.functions) {
                list(
                    &source_function(self.sources, InFile { file, id }),
                    !presence.is_countable(InFile { file, id: Some(id) }),
                );
            }
        }
        for analysis in analyses {
            for function in &analysis.functions {
                list(function, !analysis.is_unoptimised);
            }
        }
        listed.into_values().collect()
    }

    pub fn place(&self, line: Line) -> Place {
        Place(self.file_numbers[&line.file], line.number)
    }

    pub fn place_of(&self, line: Option<Line>) -> Option<Place> {
        line.map(|line| self.place(line))
    }

    pub fn file_name(&self, Place(file, _): Place) -> &str {
        &self.sources.file(self.files[file as usize][0]).name
    }

    pub fn function(&self, own: &ListedFunction) -> u32 {
        let key = (self.place_of(own.line), &own.name);
        self.functions.partition_point(|function| (function.place, &function.name) < key) as u32
    }

    pub fn function_name(&self, function: u32) -> &str {
        &self.functions[function as usize].name
    }

    /// The function that holds the source at `point`, or else the nearest before it. `None` if there is none at all.
    pub fn function_at(&self, point: Point) -> Option<u32> {
        let owner = self.sources.owner_of(point);
        if let Some(id) = owner.id {
            return Some(self.function(&source_function(self.sources, owner.beside(id))));
        }
        let after = self.functions.partition_point(|function| function.place <= Some(self.place(point.whole_line())));
        (!self.functions.is_empty()).then_some(after.saturating_sub(1) as u32)
    }

    /// In the order of the inventory's files.
    pub fn outlines(&self) -> impl Iterator<Item = (FileId, &'a Outline)> {
        self.files.iter().flatten().filter_map(|&file| Some((file, self.sources.outline(file)?)))
    }
}

fn files_with_obligations(sources: &Sources, analyses: &[&FunctionAnalysis], presence: &Presence) -> HashSet<FileId> {
    let mut files: HashSet<FileId> = presence.unmade.iter().map(|used| used.extent.start.file).collect();
    files.extend(sources.made.all.iter().map(|made| made.quote.extent.start.file));
    for analysis in analyses {
        let lines = analysis
            .functions
            .iter()
            .map(|function| function.line)
            .chain(analysis.branches.iter().map(|branch| branch.line));
        files.extend(lines.flatten().map(|line| line.file));
        for credit in analysis.segments.iter().flat_map(|segment| &segment.credits) {
            if let Credit::Line(line) = credit {
                files.insert(line.file);
            }
        }
    }
    for (id, file) in &sources.files {
        let declares = |outline: &Outline| {
            !(outline.functions.is_empty() && outline.decisions.is_empty() && outline.matches.is_empty())
                || outline.justifications.iter().any(|own| own.macro_name.is_some())
        };
        files.extend(
            file.outline
                .iter()
                .flat_map(|outline| &outline.included_lines)
                .filter_map(|(_, line)| Some(line.as_ref()?.file)),
        );
        if file.obstacle().is_some() || !file.unseen.is_empty() || file.outline.as_ref().is_some_and(declares) {
            files.insert(id);
        }
    }
    files
}
