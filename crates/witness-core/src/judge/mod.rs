//! From a run to its report, and from a report to what a gate makes of it.

mod branches;
mod candidates;
mod conclude;
mod copies;
mod facts;
mod gate;
mod justify;
mod missing_rows;
mod objections;
mod pairs;
mod rollup;
mod selectors;
mod spans;
mod terms;

pub use branches::*;
pub use conclude::{conclude, totals_by_file};
pub use gate::{check_demands, check_gate};
pub use missing_rows::RowFinder;
pub(crate) use pairs::judge_decision;
pub use rollup::*;
pub use selectors::selectors_for;
pub use terms::{Terms, only_approved};

use crate::model::{Criterion, JustificationState, McdcReport, Run};

pub fn judge(run: &Run, criterion: Criterion) -> McdcReport {
    let mut report = facts::gather(run, criterion);
    conclude(&mut report);
    // The source verdict says whether a comment is stale. In what ships, the code that it is about may be gone.
    if report.source_to_object.is_some() && report.format_version >= 3 {
        report.justifications.retain(|own| own.state == JustificationState::Applied || !own.justification.is_comment());
    }
    // Only running a mutant can show that its justification is stale.
    if !report.ran_all_mutants() {
        report.justifications.retain(|own| own.justification.mutant.is_none() || !own.state.is_stale());
    }
    report
}
