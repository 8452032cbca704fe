//! Shows evidence to people and agents: a server, a static export, and MCP tools. It checks no signature.

mod api;
mod baselines;
mod export;
mod hosts;
mod jsonrpc;
mod mcp;
mod project;
mod queries;
mod questions;
mod server;
mod stdio;
mod store;

pub use baselines::read_baselines;
pub use export::export;
pub use mcp::serve_stdio;
pub use project::Project;
pub use server::Server;
