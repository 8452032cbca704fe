//! What Rust, C and C++ source holds to be covered. Nothing here knows of Wasm.
//!
//! [`outline`] reads one file. Once all are read, [`Constants`] gives names their values, [`compose`] joins the
//! decisions that macros and their arguments form, and [`Outline::link`] readies each outline for look-ups.

mod c;
mod comments;
mod constants;
mod decision;
pub mod index;
mod language;
mod outline;
mod parse;
mod pattern;
mod point;
mod predicate;
mod rust;
mod walk;

pub use c::{FunctionMakers, MacroEffects, is_renumbered};
pub use comments::{Comment, comment_justifications};
pub use constants::{Constants, split_path};
pub use decision::*;
pub use language::Language;
pub use outline::*;
pub use parse::evaluate;
pub use pattern::*;
pub use point::*;
pub use predicate::{Configuration, Predicate};
pub use rust::{compose, macro_functions};
pub use walk::{Text, outline};
