//! How the inventory numbers what each survey numbered for itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Function, Place};

use super::presence::Presence;
use crate::internal::wasm::analysis::spots::source_function;
use crate::internal::wasm::analysis::survey::Survey;
use crate::internal::wasm::files::Sources;

/// The inventory's numbers for files and functions.
pub struct Numbers {
    files: HashMap<u32, u32>,
    functions: HashMap<(String, Option<Place>), u32>,
}

impl Numbers {
    pub fn place(&self, Place(file, line): Place) -> Place {
        Place(self.files[&file], line)
    }

    pub fn function(&self, function: &Function) -> u32 {
        self.functions[&(function.name.clone(), function.place)]
    }
}

/// A survey, and where its branches and slots start.
pub struct Part<'a> {
    pub survey: &'a Survey,
    pub core: usize,
    pub first_branch: u32,
    pub first_slot: u32,
    /// The inventory's number for each of the survey's functions.
    pub functions: Vec<u32>,
}

/// Files are in the order of their names, and functions in that of their places.
pub fn number(sources: &Sources, surveys: &[Vec<Survey>], compiled: &Presence) -> (Vec<u32>, Vec<Function>, Numbers) {
    let all_files = || (0..).zip(&sources.files);
    let written =
        all_files().filter_map(|(index, file)| Some((index, file.outline.as_ref()?))).flat_map(|(index, outline)| {
            (0..outline.functions.len()).map(move |owner| source_function(index, outline, owner))
        });
    let found = surveys.iter().flatten().flat_map(|survey| survey.functions.iter().cloned());
    let functions: Vec<Function> = written.chain(found).collect();

    let placed: BTreeSet<u32> = (functions.iter().map(|function| function.place))
        .chain(surveys.iter().flatten().flat_map(|survey| &survey.branches).map(|branch| branch.place))
        .filter_map(|place| Some(place?.0))
        .collect();
    let matters = |index: u32| {
        let declares = |outline: &crate::internal::source::Outline| {
            !outline.test_modules.is_empty() || !outline.decisions.is_empty()
        };
        placed.contains(&index) || compiled.has_lines(index) || sources.outline(index).is_some_and(declares)
    };
    let by_name: BTreeMap<&str, u32> =
        all_files().filter(|&(index, _)| matters(index)).map(|(index, file)| (file.name.as_str(), index)).collect();
    let files: Vec<u32> = by_name.into_values().collect();
    let mut numbers = Numbers { files: files.iter().copied().zip(0..).collect(), functions: HashMap::new() };

    let mut listed = BTreeMap::new();
    for function in functions {
        let place = function.place.map(|place| numbers.place(place));
        listed.entry((place, function.name.clone())).or_insert(function);
    }
    numbers.functions = listed.values().map(|function| (function.name.clone(), function.place)).zip(0..).collect();
    let functions = listed.into_iter().map(|((place, _), function)| Function { place, ..function }).collect();
    (files, functions, numbers)
}
