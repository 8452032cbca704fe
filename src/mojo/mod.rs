//! mojo
