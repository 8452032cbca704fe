//! Rust.

mod attributes;
mod compose;
mod macros;
mod makers;
mod patterns;
mod visit;

pub use compose::compose;
pub use makers::macro_functions;
pub use visit::visit;
