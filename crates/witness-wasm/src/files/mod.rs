//! The source files behind the modules: which they are, which are in scope, and what they hold.

mod configure;
mod expansion;
mod file;
mod locate;
mod scope;
mod sources;

pub use configure::is_generated;
pub use expansion::{ExpansionHeader, expansion_section, holds_sources};
pub use locate::remapped;
pub use scope::{FUNCTIONS, is_foreign, package_of};
pub use sources::Sources;
