//! Decisions as Rust, C and C++ source has them.

mod c;
mod comments;
mod expression;
mod outline;
mod preprocessor;
mod rust;
mod walk;

pub use comments::{Comment, comment_justifications};
pub(crate) use outline::*;
pub(crate) use walk::{Language, outline};
