//! Judging a run, and showing the result.

mod formats;
mod gates;
mod manual;
mod pairs;
