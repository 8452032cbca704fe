//! Reports as text, pages and exports, and the delta between two. Nothing here reads or writes a file.

pub mod delta;
mod lcov;
pub mod pages;
pub mod text;

pub use lcov::lcov;
