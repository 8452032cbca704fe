//! Builds an outline from Rust's syntax trees.

mod arithmetic;
mod builder;
mod expression;
mod shape;
pub mod syntax;

pub use arithmetic::evaluate;
pub use builder::{Builder, Piece, PieceRole};
