//! `witness diff`, the Action against a loopback GitHub, and how the Action and its binary are shipped.

mod act;
mod baseline;
mod comment;
mod diff;
mod docs;
mod fork;
mod hub;
mod job;
mod release;
mod running;
mod shipping;
mod sketch;
