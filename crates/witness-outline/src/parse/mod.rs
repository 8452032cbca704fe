//! Builds an outline from Rust's syntax trees.

mod arithmetic;
mod builder;
mod expression;
mod shape;
pub mod syntax;
mod types;

pub use arithmetic::evaluate;
pub use builder::{Builder, Piece, PieceRole};
pub use types::with_parentheses;
