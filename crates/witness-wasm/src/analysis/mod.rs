//! What one compiled function holds to be covered, and the probes that will show it.
//!
//! Branches, slots and listed functions count from 0 within the function.

mod attribution;
mod branches;
mod function;
mod generated;
mod left_out;
mod levers;
mod parts;
mod result;

pub use attribution::source_function;
pub use function::analyse;
pub use generated::{frame_generators, named_macro};
pub use left_out::{LeftOutCode, Rule, left_out};
pub use result::*;
