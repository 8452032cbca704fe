//! What witness stores and passes between its stages: plain data, no I/O.
//!
//! A front end yields a [`Manifest`], whose [`Inventory`] lists what there is to cover. Tests fill
//! a [`Run`] through a [`Recorder`]. Judging a run gives a [`McdcReport`].

mod account;
mod arms;
mod cause;
mod figure;
mod gate;
mod graph;
mod inventory;
mod items;
mod justification;
mod keys;
mod manifest;
mod mutants;
mod object_trace;
mod probes;
mod recorder;
mod report;
mod run;
mod stored;
mod totals;

pub use account::*;
pub use arms::*;
pub use cause::*;
pub use figure::*;
pub use gate::*;
pub use graph::*;
pub use inventory::*;
pub use items::*;
pub use justification::*;
pub use keys::*;
pub use manifest::*;
pub use mutants::*;
pub use object_trace::*;
pub use probes::*;
pub use recorder::*;
pub use report::*;
pub use run::*;
pub use stored::*;
pub use totals::*;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
