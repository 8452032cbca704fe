//! report

pub mod delta;
pub mod pages;
pub mod trace;
