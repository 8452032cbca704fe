//! Builds an outline from syntax trees: all that the three languages spell alike.

mod arithmetic;
mod builder;
mod expression;
mod shape;
pub mod syntax;

pub use arithmetic::evaluate;
pub use builder::{Builder, Piece, PieceRole, one_line};
