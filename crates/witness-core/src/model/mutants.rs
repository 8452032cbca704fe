//! Mutants: conditions that are changed, to see whether a test would notice.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Inventory, Justification, TestCase, TestResult, is_default};

/// What a mutant makes of its condition: a constant, or the same comparison with its boundary moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Mutation {
    #[serde(rename = "true")]
    True,
    #[serde(rename = "false")]
    False,
    #[serde(rename = "<")]
    Lt,
    #[serde(rename = "<=")]
    Le,
    #[serde(rename = ">")]
    Gt,
    #[serde(rename = ">=")]
    Ge,
}

impl Mutation {
    pub const ALL: [Self; 6] = [Self::True, Self::False, Self::Lt, Self::Le, Self::Gt, Self::Ge];

    pub fn name(self) -> &'static str {
        match self {
            Self::True => "true",
            Self::False => "false",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }

    /// The value that the condition gets wherever the mutant differs from it.
    pub fn forces(self) -> bool {
        matches!(self, Self::True | Self::Le | Self::Ge)
    }

    /// The operator that it replaces, if it moves a boundary.
    pub fn replaces(self) -> Option<&'static str> {
        match self {
            Self::True | Self::False => None,
            Self::Lt => Some("<="),
            Self::Le => Some("<"),
            Self::Gt => Some(">="),
            Self::Ge => Some(">"),
        }
    }
}

/// Why a mutant was not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Hindrance {
    NotFitted,
    Constant,
    Call,
    Reshaped,
    Harness,
    Native,
    NoProgram,
    OutsidePatch,
}

impl Hindrance {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::NotFitted => "some of the condition's code is not measured as the source has it",
            Self::Constant => "the compiler folded the condition to a constant",
            Self::Call => "the comparison is a call",
            Self::Reshaped => "the code has no one place at which only this would change",
            Self::Harness => "a harness runs the tests",
            Self::Native => "the code is not WebAssembly",
            Self::NoProgram => "the code after it would use a value that is not there",
            Self::OutsidePatch => "only the mutants of the patch were run",
        }
    }

    /// Whether the mutant is in no percentage. Any other counts as not caught.
    pub fn exempts(self) -> bool {
        matches!(self, Self::NoProgram | Self::OutsidePatch)
    }
}

/// A mutant's id is its place among all of the inventory's, as [`Inventory::mutants`] gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mutant {
    pub change: Mutation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hindrance: Option<Hindrance>,
}

/// A mutant, with the id of its decision and the index of its condition.
#[derive(Clone, Copy)]
pub struct MutantOf {
    pub decision: u32,
    pub condition: usize,
    pub mutant: Mutant,
}

impl Condition {
    /// Those that any condition has, whatever it is.
    pub fn mutants_that_cannot_run(hindrance: Hindrance) -> Vec<Mutant> {
        [Mutation::True, Mutation::False].map(|change| Mutant { change, hindrance: Some(hindrance) }).into()
    }
}

impl Inventory {
    pub fn mutants(&self) -> Vec<MutantOf> {
        let mut all = Vec::new();
        for (decision, own) in (0..).zip(&self.decisions) {
            for (condition, own) in own.conditions.iter().enumerate() {
                all.extend(own.mutants.iter().map(|&mutant| MutantOf { decision, condition, mutant }));
            }
        }
        all
    }
}

/// A test that passes without a mutant, and fails with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Catch {
    pub mutant: u32,
    pub test: u32,
    /// It failed by running out of steps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped: bool,
}

/// What running the mutants showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MutantRun {
    /// In order: the first test that catches each mutant, and the first mutant that each test of a requirement catches.
    pub catches: Vec<Catch>,
    /// If only the mutants of a patch were run, the ids of its decisions, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Vec<u32>>,
}

impl MutantRun {
    /// Keeps the same of `catches`, however the tests were shared out among machines.
    pub fn of(mut catches: Vec<Catch>, patch: Option<Vec<u32>>, tests: &[TestCase]) -> Self {
        catches.sort_unstable();
        let (mut last_mutant, mut has_one) = (None, vec![false; tests.len()]);
        catches.retain(|&Catch { mutant, test, .. }| {
            let is_first_test = last_mutant.replace(mutant) != Some(mutant);
            let is_first_mutant = !std::mem::replace(&mut has_one[test as usize], true);
            is_first_test || is_first_mutant && !tests[test as usize].verifies.is_empty()
        });
        Self { catches, patch }
    }

    pub fn includes(&self, decision: u32) -> bool {
        self.patch.as_ref().is_none_or(|patch| patch.binary_search(&decision).is_ok())
    }

    pub(super) fn validate(&self, inventory: &Inventory, tests: &[TestCase]) -> Result<()> {
        let is_ordered = self.catches.is_sorted() && self.patch.as_ref().is_none_or(|patch| patch.is_sorted());
        ensure!(is_ordered, "the mutants are out of order");
        let mutants = inventory.mutants();
        for &Catch { mutant: id, test, .. } in &self.catches {
            let own = mutants.get(id as usize).with_context(|| format!("there is no mutant {id}"))?;
            let was_run = own.mutant.hindrance.is_none() && self.includes(own.decision);
            ensure!(was_run, "mutant {id} is said to be caught, and was not run");
            check_catcher(test, tests)?;
        }
        Ok(())
    }
}

pub(super) fn check_catcher(id: u32, tests: &[TestCase]) -> Result<()> {
    let test = tests.get(id as usize).with_context(|| format!("there is no test {id}"))?;
    ensure!(test.result == TestResult::Passed, "test `{}` did not pass, so it catches no mutant", test.name);
    Ok(())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MutantStatus {
    Caught,
    #[default]
    Missed,
    /// Its `hindrance` says why.
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MutantReport {
    pub change: Mutation,
    pub status: MutantStatus,
    /// The id of the first test that catches it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<u32>,
    /// That test failed by running out of steps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hindrance: Option<Hindrance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
}

/// What a report says of its mutants as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MutantSummary {
    /// Only those of a patch were run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_patch: bool,
    /// The ids of the tests that are known to catch one, in order. A test of a requirement is here if it catches any.
    pub catching_tests: Vec<u32>,
}
