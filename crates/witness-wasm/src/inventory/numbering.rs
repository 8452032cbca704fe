//! How the inventory numbers what each function's analysis numbered for itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Function, Place};

use super::presence::Presence;
use crate::analysis::{FunctionAnalysis, source_function};
use crate::files::Sources;
use witness_outline::{Outline, Point};

/// Files are in the order of their names, and functions in that of their places.
pub struct Numbering<'a> {
    pub sources: &'a Sources<'a>,
    /// For each file of the inventory, its forms among the sources.
    pub files: Vec<Vec<u32>>,
    pub functions: Vec<Function>,
    file_numbers: HashMap<u32, u32>,
    function_numbers: HashMap<(String, Option<Place>), u32>,
}

/// One function's analysis, and where its branches and slots start.
pub struct Part<'a> {
    pub analysis: &'a FunctionAnalysis,
    pub core: usize,
    pub first_branch: u32,
    pub first_slot: u32,
    /// The inventory's number for each of its functions.
    pub functions: Vec<u32>,
    /// Equal for two parts that are the same code.
    pub code: (Option<u32>, Option<(usize, u32)>),
}

impl Part<'_> {
    pub fn branches(&self, own: &[u32]) -> Vec<u32> {
        own.iter().map(|id| id + self.first_branch).collect()
    }
}

impl<'a> Numbering<'a> {
    pub fn of(sources: &'a Sources, analyses: &[Vec<FunctionAnalysis>], compiled: &Presence) -> Self {
        let written = sources.outlines().flat_map(|(index, outline)| {
            (0..outline.functions.len()).map(move |owner| source_function(index, outline, owner))
        });
        let found = analyses.iter().flatten().flat_map(|analysis| analysis.functions.iter().cloned());
        let functions: Vec<Function> = written.chain(found).collect();
        let branches = analyses.iter().flatten().flat_map(|analysis| &analysis.branches).map(|branch| branch.place);
        let placed: BTreeSet<u32> = functions
            .iter()
            .map(|function| function.place)
            .chain(branches)
            .filter_map(|place| Some(place?.0))
            .collect();

        let declares = |outline: &Outline| !outline.decisions.is_empty() || !outline.matches.is_empty();
        let matters = |index: u32| {
            placed.contains(&index)
                || compiled.has_lines(index)
                || compiled.lacks_made_functions(index)
                || sources.file(index).obstacle().is_some()
                || sources.outline(index).is_some_and(declares)
        };
        let mut by_name: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        (0..)
            .zip(&sources.files)
            .filter(|&(index, _)| matters(index))
            .for_each(|(index, file)| by_name.entry(&file.name).or_default().push(index));
        let files: Vec<Vec<u32>> = by_name.into_values().collect();
        let file_numbers =
            files.iter().zip(0..).flat_map(|(forms, number)| forms.iter().map(move |&form| (form, number))).collect();
        let mut numbering =
            Self { sources, files, functions: Vec::new(), file_numbers, function_numbers: HashMap::new() };

        let listed: BTreeMap<_, Option<u32>> =
            functions.into_iter().rev().map(|function| (numbering.key(&function), function.last_line)).collect();
        numbering.function_numbers = listed.keys().map(|(place, name)| (name.clone(), *place)).zip(0..).collect();
        numbering.functions =
            listed.into_iter().map(|((place, name), last_line)| Function { name, place, last_line }).collect();
        numbering
    }

    fn key(&self, function: &Function) -> (Option<Place>, String) {
        (function.place.map(|place| self.place(place)), function.name.clone())
    }

    pub fn place(&self, Place(file, line): Place) -> Place {
        Place(self.file_numbers[&file], line)
    }

    pub fn function(&self, function: &Function) -> u32 {
        let (place, name) = self.key(function);
        self.function_numbers[&(name, place)]
    }

    /// The function that holds the source at `point`, or else the nearest before it.
    pub fn function_at(&self, point: Point) -> Option<u32> {
        let outline = self.sources.outline(point.file)?;
        let nearest = || {
            self.functions
                .partition_point(|function| function.place <= Some(self.place(point.place())))
                .saturating_sub(1) as u32
        };
        let found = outline
            .owner_of(point)
            .map_or_else(nearest, |owner| self.function(&source_function(point.file, outline, owner)));
        (!self.functions.is_empty()).then_some(found)
    }

    /// In the order of the inventory's files.
    pub fn outlines(&self) -> impl Iterator<Item = (u32, &'a Outline)> {
        self.files.iter().flatten().filter_map(|&file| Some((file, self.sources.outline(file)?)))
    }
}
