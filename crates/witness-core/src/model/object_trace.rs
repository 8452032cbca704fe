//! Where each branch of a shipped module comes from. It rests on debug positions, so it is a trace and no proof.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Justification, Metric, is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectTrace {
    /// The verdict that runs the same tests on an unoptimised build.
    pub source_verdict: String,
    /// Every conditional jump of the module, in scope or not. Their ways are numbered in this order.
    pub branches: Vec<ObjectBranch>,
    /// Each decision, `match` and `switch` of the sources in scope.
    pub decisions: Vec<TracedDecision>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectBranch {
    /// Which core module holds it, where there are several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub core: u32,
    pub byte_offset: u32,
    /// The compiled function.
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    pub class: ObjectClass,
    /// The decision's or the arm's text, what the guard is for, the library function, or why it is unexplained.
    pub detail: String,
    /// Two, or the distinct targets of a table.
    pub ways: u32,
    /// Only a report has this.
    #[serde(default)]
    pub ways_taken: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ObjectClass {
    #[default]
    Unexplained,
    Decision,
    Arm,
    /// A compiler's check, or generated code.
    Guard,
    /// A named function of the project that the scope leaves out.
    OutOfScope,
    /// A named function of a package or of the toolchain.
    Library,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TracedDecision {
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
    pub fate: Fate,
    /// Indices of its own branches, or of those that it is known to be merged into.
    pub branches: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// No instruction has its position.
    #[default]
    Removed,
    /// It has instructions, and no branch.
    BranchFree,
    /// The branches of another decision, or of a call that was inlined into it, choose for it.
    Merged,
    Branches,
}

impl ObjectBranch {
    pub fn location(&self) -> String {
        let place = self.source_file.as_ref().zip(self.source_line).map(|(file, line)| format!("{file}:{line}, "));
        format!("{}byte {:#x} in {}", place.unwrap_or_default(), self.byte_offset, self.function)
    }
}

impl ObjectTrace {
    /// `covered` counts the branches that are explained.
    pub fn explained(&self) -> Metric {
        let mut metric = Metric::default();
        for branch in &self.branches {
            metric.count(branch.class != ObjectClass::Unexplained, branch.justification.is_some());
        }
        metric
    }

    /// `taken` has the numbers of the ways that tests took, in order.
    pub(crate) fn having_taken(mut self, taken: &[u32]) -> Self {
        let (mut first, before) = (0u32, |way: u32| taken.partition_point(|&other| other < way));
        for branch in &mut self.branches {
            let end = first.saturating_add(branch.ways);
            branch.ways_taken = (before(end) - before(first)) as u32;
            first = end;
        }
        self
    }
}
