//! Every test, in one binary. Those that need an outside program are ignored; `scripts/test` runs them.

mod assessor;
mod evidence;
mod exploring;
mod github;
mod library;
mod measuring;
mod mojo;
mod pasting;
mod reporting;
mod running;
mod shipping;
mod suite;
mod support;
mod traceability;
mod viz;
