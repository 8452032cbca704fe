//! Keeps other sites' pages from reading the evidence through the user's browser.

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use http::HeaderMap;
use http::header::{HOST, ORIGIN};
use http::uri::Authority;

/// The names under which the server answers. Any port will do, since a tunnel may change it.
pub struct Hosts {
    pub bind: IpAddr,
    pub names: Vec<String>,
}

impl Hosts {
    pub fn check(&self, headers: &HeaderMap) -> Result<()> {
        let authority = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let authority = authority.context("the request has no valid Host header")?;
        let host = authority.host();
        // A stranger can point a name of their own at this machine, but cannot make a browser send a bare address.
        let is_known = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !self.bind.is_loopback(),
            Err(_) => host.eq_ignore_ascii_case("localhost"),
        };
        ensure!(
            is_known || self.names.iter().any(|name| name.eq_ignore_ascii_case(host)),
            "this server does not answer to the Host `{host}`; if that name is yours, pass --allow-host {host}"
        );
        for origin in headers.get_all(ORIGIN) {
            let origin = String::from_utf8_lossy(origin.as_bytes());
            let site = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            ensure!(
                site.is_some_and(|site| site.eq_ignore_ascii_case(authority.as_str())),
                "the Origin `{origin}` is not this server"
            );
        }
        Ok(())
    }
}
