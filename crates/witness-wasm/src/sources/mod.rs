//! The source files behind the modules: which they are, which are in scope, and what they hold.
//!
//! `gather` lists the files that the debug information and the build name, `load` reads them and what they bring in,
//! `outlines` and `forms` bring in what clang says of C and C++, `rust` and `made` what rustc says, and `join` works out what takes more than one file to know.

mod configure;
mod file;
mod forms;
mod gather;
mod join;
mod load;
mod locate;
mod made;
mod outlines;
mod rust;
mod scope;

use std::collections::{BTreeMap, HashMap};

pub use configure::is_generated;
pub use file::SourceText;
use locate::Locator;
pub use locate::remapped;
pub use made::{MadeFunction, MadeId, without_arguments};
pub use outlines::OUTLINES_FILE;
pub use rust::FACTS_FILE;
use scope::Scope;
pub use scope::{FUNCTIONS, globs};
use witness_core::model::Premises;
use witness_outline::index::{PrimaryMap, indexed};
use witness_outline::{
    Constants, Decision, DecisionId, Extent, FileId, FunctionId, MacroUse, Match, MatchId, Outline, Point,
};

/// LLVM keeps a column in 16 bits, and records none past that.
const LAST_COLUMN: u32 = u16::MAX as u32;

/// Something of one file's outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InFile<T> {
    pub file: FileId,
    pub id: T,
}

/// A function, a closure or a macro's rule. Without an id, it is what lies outside all of those.
pub type Owner = InFile<Option<FunctionId>>;

pub struct Sources<'a> {
    pub scope: Scope<'a>,
    pub premises: &'a Premises,
    pub files: PrimaryMap<FileId, SourceText>,
    /// The name of each path of the debug information, where it is another.
    pub debug_paths: BTreeMap<String, String>,
    /// What the compiler said of the sources in scope, for evidence to keep.
    pub outlines_file: Option<Vec<u8>>,
    /// [`Instrumented::headers`](crate::Instrumented::headers).
    pub headers: std::collections::BTreeSet<String>,
    pub constants: Constants,
    pub made: made::MadeFunctions,
    pub warnings: Vec<String>,
    /// The decisions that macros compose, by the owner whose code shows a use of them.
    composed: HashMap<Owner, Vec<InFile<DecisionId>>>,
    locator: Locator<'a>,
    /// The forms of each file. The first is the file as the debug information names it.
    by_name: HashMap<String, Vec<FileId>>,
}

impl<T> InFile<T> {
    /// Something else of the same file.
    pub fn beside<U>(self, id: U) -> InFile<U> {
        InFile { file: self.file, id }
    }
}

pub fn is_past_last_column(extent: &Extent) -> bool {
    extent.start.column.max(extent.end.column) > LAST_COLUMN
}

impl Sources<'_> {
    pub fn file(&self, file: FileId) -> &SourceText {
        &self.files[file]
    }

    /// The file in each form that a unit gave it.
    pub fn forms_of(&self, file: FileId) -> &[FileId] {
        &self.by_name[&self.files[file].name]
    }

    pub fn outline(&self, file: FileId) -> Option<&Outline> {
        self.files[file].outline.as_ref()
    }

    /// For a file that is known to have one, as the file of any [`InFile`] does.
    pub fn outlined(&self, file: FileId) -> &Outline {
        self.outline(file).expect("the id came from this file's outline")
    }

    pub fn outlines(&self) -> impl Iterator<Item = (FileId, &Outline)> + Clone {
        indexed(self.files.as_values_slice()).filter_map(|(id, file)| Some((id, file.outline.as_ref()?)))
    }

    pub fn decision(&self, id: InFile<DecisionId>) -> &Decision {
        &self.outlined(id.file).decisions[id.id]
    }

    pub fn arms(&self, id: InFile<MatchId>) -> &Match {
        &self.outlined(id.file).matches[id.id]
    }

    pub fn composed_in(&self, owner: Owner) -> &[InFile<DecisionId>] {
        self.composed.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// The owner of the source that starts at `start`.
    pub fn owner_of(&self, start: Point) -> Owner {
        InFile { file: start.file, id: self.outline(start.file).and_then(|outline| outline.owner_of(start)) }
    }

    /// A toolchain's libraries bring their own debug information, which says nothing of the user's code.
    pub fn is_own(&self, file: &SourceText) -> bool {
        !file.is_foreign || file.is_in_scope() && !self.scope.is_everything()
    }

    /// Whether the code at `point` is in scope.
    pub fn contains(&self, point: Point) -> bool {
        let file = self.file(point.file);
        // A function's first instruction has no column, and its last lies just past its end.
        let is_test = |test: &Extent| {
            (test.start..=test.end).contains(&point) || point.column == 0 && point.line == test.start.line
        };
        file.is_in_scope() && !file.test_code.iter().any(is_test)
    }

    /// Whether code at `point` may be of a later function of the same macro, whose parameter lends it that position.
    pub fn may_be_of_other_function(&self, point: Point) -> bool {
        let end = |outline: &Outline| Some(outline.functions[outline.owner(point)?].extent.end);
        self.file(point.file).before_later_uses(point, end).is_some_and(|mut uses| uses.next().is_some())
    }

    /// Whether a decision is in a macro's rule or among its arguments, so that each of its copies is other code.
    pub fn may_be_repeated(&self, id: InFile<DecisionId>) -> bool {
        let (decision, uses) = (self.decision(id), &self.outlined(id.file).macro_uses);
        let holds_it = |used: &MacroUse| {
            let extent = &used.quote.extent;
            !used.is_standard() && extent.start < decision.start() && decision.start() < extent.end
        };
        decision.is_in_macro || uses.iter().any(holds_it)
    }

    /// Whether some code of `extent` may have the positions of a macro's definition, or jump without the text showing it.
    pub fn uses_rust_macro(&self, extent: &Extent) -> bool {
        self.rust_macros_in(extent).any(|used| !used.is_contained)
    }

    /// The macros in `extent` whose decisions only their code would show.
    pub fn macros_that_may_branch(&self, extent: &Extent) -> Vec<String> {
        let uses = self.rust_macros_in(extent).filter(|used| used.may_branch && !used.is_standard());
        uses.filter(|used| !is_generated(self.premises, &used.name)).map(|used| used.name.clone()).collect()
    }

    fn rust_macros_in(&self, extent: &Extent) -> impl Iterator<Item = &MacroUse> {
        let uses = self.outline(extent.start.file).into_iter().flat_map(|outline| &outline.macro_uses);
        uses.filter(|used| extent.contains(&used.quote.extent.start))
    }
}
