//! The library of 1.0, frozen. Its types are copies of that release's, and its functions call today's.
//!
//! Each file is the one place that knows both forms of its area. `tests/all/library` pins what is exported.

// A conversion names the fields of 1.0, and leaves those that come later at their defaults.
#![allow(clippy::needless_update)]

#[macro_use]
mod convert;

pub mod evidence;
pub mod github;
pub mod model;
pub mod mojo;
pub mod report;
pub mod run;
pub mod suite;
pub mod viz;
pub mod wasm;

pub mod suggest {
    //! "Did you mean" for mistyped names.

    pub use witness_core::text::did_you_mean;
}

pub mod source {
    //! Justifications as source comments have them.

    use super::convert::Down;
    use super::model::Justification;
    use crate::internal::source as current;

    /// A comment, in any language, with its markers or without.
    pub struct Comment<'a> {
        pub line: u32,
        pub text: &'a str,
        /// The first and last line that it speaks for: its own, or the next if it stands alone.
        pub covers: [u32; 2],
    }

    /// The justifications among `comments`, and a warning for each that is malformed.
    pub fn comment_justifications<'a>(
        file: &str,
        comments: impl IntoIterator<Item = Comment<'a>>,
        functions: &[[u32; 2]],
    ) -> (Vec<Justification>, Vec<String>) {
        let comments =
            comments.into_iter().map(|Comment { line, text, covers }| current::Comment { line, text, covers });
        let (found, warnings) = current::comment_justifications(file, comments, functions);
        (Vec::down(&found), warnings)
    }
}
