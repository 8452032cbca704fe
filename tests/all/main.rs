//! Every test, in one binary. Those that need an outside program are ignored; `scripts/test` runs them.

mod evidence;
mod github;
mod measuring;
mod mojo;
mod reporting;
mod running;
mod suite;
mod support;
mod traceability;
mod viz;
