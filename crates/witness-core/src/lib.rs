//! The model of witness, and the judging of it. There is no I/O here, and no thread.
//!
//! A front end yields a [`model::Manifest`], tests fill a [`model::Run`], and [`judge::judge`] gives the report.
//! Whatever shows a report reads it through a [`ledger::Ledger`].

#![forbid(unsafe_code)]

pub mod judge;
pub mod ledger;
pub mod model;
pub mod text;
pub mod trace;

/// The version of witness, as written into every file that it stores.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
