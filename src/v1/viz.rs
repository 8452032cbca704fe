//! Shows evidence to people and agents: a server, a static export, and MCP tools. It checks no signature.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::internal::viz as current;

/// Writes the static site under `out`, and returns its front page.
pub fn export(evidence: &Path, out: &Path) -> Result<PathBuf> {
    current::export(evidence, out)
}

/// Serves the MCP tools on standard input and output.
pub fn serve_stdio(evidence: &Path) -> Result<()> {
    current::serve_stdio(evidence, None)
}

pub struct Server(current::Server);

impl Server {
    pub fn bind(evidence: &Path, address: SocketAddr, host_names: Vec<String>) -> Result<Self> {
        current::Server::bind(evidence, address, host_names, None).map(Self)
    }

    pub fn address(&self) -> Result<SocketAddr> {
        self.0.address()
    }

    pub fn run(self) -> Result<()> {
        self.0.run()
    }
}
