//! The pages that a reviewer reads. Rendering is pure, so that a verifier can do it again.
//!
//! Each group of modules imports only from those above it.

// What the results are, and how they are put into words and addresses.
mod links;
mod results;
mod words;

// How the matrix is cut into parts.
mod paging;

// What is left to do.
mod advice;
mod gaps;
mod stub;

// A verdict, arranged for reading.
mod listing;
mod marks;
mod tokens;
mod view;

// Parts that pages share.
mod figures;
mod tables;
mod trend;

// The pages.
mod account;
mod lists;
mod matrix;
mod overview;
mod report;
mod sheets;
mod shipped;
mod source;

mod site;
mod templates;

pub use advice::Advice;
pub use gaps::action;
pub use links::{List, Page, Part, SheetKind, Topic, signed_file};
pub use results::{Results, Verdict};
pub use site::{Site, one_file, static_site};
pub use templates::ASSETS;
pub use witness_verify::layout::{FRONT_PAGE, PAGES as FOLDER};
