//! What Rust, C and C++ source holds to be covered. Nothing here knows of Wasm.
//!
//! - For C and C++, [`clang`] asks the compiler. It gives a [`tree::Tree`] for each file, which evidence keeps, and
//!   [`outline_of_tree`] makes an outline of that.
//! - For Rust, [`rustc`] asks the compiler for facts about each file, which evidence keeps. [`outline_of_syntax`] reads one
//!   file, with those facts if there are any. Once all are read, [`Constants`] gives names their values, [`compose`] and
//!   [`take_expanded`] join the decisions that macros and their arguments form, and [`split_patterns`] takes patterns apart.
//!
//! [`Outline::link`] readies an outline for look-ups.

pub mod clang;
mod comments;
mod constants;
mod decision;
mod from_tree;
pub mod index;
mod logic;
mod macros;
mod outline;
mod parse;
mod pattern;
mod point;
mod predicate;
mod rust;
pub mod rustc;
mod text;
pub mod tree;
mod walk;

pub use comments::{Comment, comment_justifications};
pub use constants::{Constants, split_path};
pub use decision::*;
pub use from_tree::{TreeFile, outline_of_tree};
pub use macros::Macro;
pub use outline::*;
pub use parse::evaluate;
pub use pattern::*;
pub use point::*;
pub use predicate::{Configuration, Predicate, Preprocessed};
pub use rust::{
    Expanded, compose, doubt_arguments, is_standard_derive, macro_functions, repeated_match, split_patterns,
    take_expanded,
};
pub use text::{Lines, brief};
pub use walk::outline_of_syntax;
