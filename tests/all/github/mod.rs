//! `witness diff`, the Action against a loopback GitHub, and how the Action and its binary are shipped.

mod account;
mod act;
mod baseline;
mod comment;
mod credentials;
mod diff;
mod docs;
mod exports;
mod fork;
mod hub;
mod job;
mod merges;
mod patch;
mod release;
mod rules;
mod running;
mod shipping;
mod signing;
pub mod sketch;
mod trend;
