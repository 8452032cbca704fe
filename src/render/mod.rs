//! Reports as text, pages and exports, and the delta between two. Nothing here reads or writes a file.

pub mod delta;
pub mod export;
pub mod pages;
pub mod source_to_object;
pub mod standing;
pub mod test_case;
pub mod text;
pub mod trend;

pub use export::lcov;
