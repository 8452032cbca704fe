//! Judging a run, and showing the result.

mod formats;
mod gates;
mod justifications;
mod ledger;
mod manual;
mod not_measured;
mod pairs;
mod same_gaps;
mod totals;
