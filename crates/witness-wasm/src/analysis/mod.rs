//! What one compiled function holds to be covered, and the probes that will show it.
//!
//! Branches, functions, items and slots count from 0 within the function. Files are numbered as in `Sources`.

mod branches;
mod doubts;
mod function;
mod generated;
mod items;
mod left_out;
mod result;
mod spots;
mod unexplained;

pub use function::analyse;
pub use generated::{frame_generators, named_macro};
pub use left_out::{LeftOutCode, left_out};
pub use result::*;
pub use spots::source_function;
