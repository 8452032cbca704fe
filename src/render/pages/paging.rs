//! Cuts the matrix into parts. Each part has the same rows of every table, so a row's index says where it is.

use std::collections::HashMap;

use witness_core::model::MatchReport;
use witness_core::trace::{Matrix, Role};

use super::links::{Part, ROWS_PER_PAGE};
use super::results::Verdict;

/// About how many entries the rows of one table may have on one page.
const ENTRIES_PER_PART: usize = 10_000;
const FEWEST_ROWS: usize = 100;

pub struct Paging<'a> {
    /// Of one part.
    pub size: usize,
    /// Of the longest table.
    pub rows: usize,
    /// Of each requirement and each other item, in its own table.
    row_of: HashMap<&'a str, usize>,
}

impl<'a> Paging<'a> {
    pub fn of(matrix: &'a Matrix, verdicts: &[Verdict]) -> Self {
        let requirements = matrix.requirements.iter().map(|own| own.id.as_str());
        let others = matrix.artifacts.iter().filter(|own| own.role != Role::Requirement).map(|own| own.id.as_str());
        let decisions: usize = matrix.verdicts.iter().map(|verdict| verdict.decisions.len()).sum();
        let matches = verdicts.iter().flat_map(|verdict| &verdict.report.matches).filter(|own| is_reached(own)).count();
        let tables = [
            requirements.len(),
            others.clone().count(),
            matrix.tests.len(),
            decisions + matches,
            matrix.uncounted.len(),
        ];
        let entries: usize = matrix.tests.iter().map(|test| test.exercised.len() + test.requirements.len()).sum();
        // They stand once beside the tests, and again beside the requirements. The shorter table has the longer rows.
        let shorter = [matrix.tests.len(), matrix.requirements.len()].into_iter().filter(|&rows| rows > 0).min();
        let per_row = if entries > ENTRIES_PER_PART { entries.div_ceil(shorter.unwrap_or(1)) } else { 1 };
        Self {
            size: (ENTRIES_PER_PART / per_row).clamp(FEWEST_ROWS, ROWS_PER_PAGE),
            rows: tables.into_iter().max().unwrap_or(0),
            row_of: requirements.zip(0..).chain(others.zip(0..)).collect(),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        Part::all(self.rows, self.size)
    }

    pub fn part_of_row(&self, row: usize) -> Part {
        Part::Nth(row / self.size)
    }

    pub fn part_of(&self, id: &str) -> Part {
        self.part_of_row(self.row_of.get(id).copied().unwrap_or(0))
    }
}

pub fn is_reached(found: &MatchReport) -> bool {
    found.obligations().any(|arm| !arm.tests.is_empty())
}
