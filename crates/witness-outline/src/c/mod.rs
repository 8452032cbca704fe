//! C and C++.

mod ambiguity;
mod effects;
mod expanded;
mod makers;
mod preprocessor;
mod switch;
mod visit;

pub use ambiguity::parse;
pub use effects::MacroEffects;
pub use expanded::as_written;
pub use makers::FunctionMakers;
pub use preprocessor::{is_renumbered, pieces};
pub use visit::{assertion, visit};
