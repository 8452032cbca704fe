//! The source files behind the modules: which they are, which are in scope, and what they hold.

mod scope;
mod sources;

pub use scope::{Scope, is_foreign};
pub use sources::Sources;
