//! Decisions as Rust, C and C++ source has them.

mod comments;

pub use comments::{Comment, comment_justifications};
