//! Requirements, the matrix, rivet's evidence, the schemas, and the project's own verdict suite.

mod matrix;
mod requirement_files;
