//! The model of witness, and the judging of it. There is no I/O here, and no thread.
//!
//! A front end yields a [`model::Manifest`], tests fill a [`model::Run`], and [`judge::judge`] gives the report.

#![forbid(unsafe_code)]

pub mod judge;
pub mod model;
pub mod text;
pub mod trace;

/// The version of witness, as written into every file that it stores.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A struct expression for a `#[non_exhaustive]` type. A field that is not named has its default, or the base's value.
#[macro_export]
macro_rules! build {
    ($($name:ident)::+ { $($field:ident $(: $value:expr)?,)* ..$base:expr }) => {{
        let mut built: $($name)::+ = $base;
        $(built.$field = $crate::build!(@value $field $($value)?);)*
        built
    }};
    ($($name:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::build!($($name)::+ { $($field $(: $value)?,)* ..Default::default() })
    };
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
