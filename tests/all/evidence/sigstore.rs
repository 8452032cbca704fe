//! Starts `sigstore.py`, and points programs at it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{Scratch, repository, tool};

pub const IDENTITY: &str = "https://github.com/acme/brakes/.github/workflows/release.yml@refs/tags/v1";
pub const ISSUER: &str = "https://token.actions.githubusercontent.com";
pub const REPOSITORY: &str = "acme/brakes";

pub struct Sigstore {
    server: Child,
    url: String,
}

impl Sigstore {
    /// Writes `trusted_root.json`, `signing_config.json` and `tuf_root.json`.
    /// Each fault, `PATH=STATUS`, answers one request. `commit=SHA` is the commit that its certificates name.
    pub fn start(scratch: &Scratch, faults: &[&str]) -> Self {
        let mut command = tool("python");
        command.arg(repository().join("tests/all/evidence/sigstore.py")).arg(scratch.root()).args(faults);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, url }
    }

    /// Gives `command` what a job with `id-token: write` has, and this server as its TUF mirror.
    pub fn permit<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{}/token?job=1", self.url));
        command.env("TUF_MIRROR", format!("{}/tuf", self.url));
        command.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job-secret").env("NO_PROXY", "127.0.0.1")
    }

    /// Keeps cosign and gh from calling out: whatever they might ask for, this server refuses.
    pub fn confine<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(["TUF_MIRROR", "HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &self.url)));
        command.env("GH_NO_UPDATE_NOTIFIER", "1").env("DO_NOT_TRACK", "1")
    }
}

impl Drop for Sigstore {
    fn drop(&mut self) {
        // This closes its standard input, which stops it.
        self.server.wait().unwrap();
    }
}
