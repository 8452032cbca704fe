//! What `instrument` and `run` do when they are given Mojo.
