//! Rust.

mod arguments;
mod attributes;
mod compose;
mod expanded;
mod macros;
mod makers;
mod parts;
mod patterns;
mod repeated;
mod visit;

pub use arguments::mark_unused_arguments;
pub use attributes::is_standard_derive;
pub use compose::{compose, doubt_arguments};
pub use expanded::{Expanded, take_expanded};
pub use makers::macro_functions;
pub use parts::split_patterns;
pub use repeated::repeated_match;
pub use visit::visit;
