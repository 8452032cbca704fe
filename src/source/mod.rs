//! Decisions as Rust, C and C++ source has them.

mod ambiguity;
mod c;
mod comments;
mod expression;
mod outline;
mod preprocessor;
mod rust;
mod shape;
mod syntax;
mod walk;

pub use comments::{Comment, comment_justifications};
pub(crate) use outline::*;
pub(crate) use preprocessor::is_renumbered;
pub(crate) use walk::{Language, outline};
