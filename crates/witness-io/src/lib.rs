//! What every part of witness that touches the machine needs: files, messages and threads.

pub mod brief;
pub mod depfile;
pub mod files;
pub mod log;
pub mod outputs;
pub mod parallel;
