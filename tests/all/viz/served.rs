//! A running `witness viz`, and just enough HTTP to ask it things.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::sample;
use crate::support::Scratch;

/// Writes the sample's report as the verdict `name` of the folder `reports`.
pub fn write_report(scratch: &Scratch, name: &str, years: &[u32], more_decisions: usize) {
    let report = serde_json::to_vec(&sample::report(years, more_decisions)).unwrap();
    scratch.write(&format!("reports/{name}/report.json"), report);
}

pub struct Served {
    child: Child,
    pub address: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }
}

impl Served {
    pub fn start(scratch: &Scratch, args: &[&str]) -> Self {
        let mut child = scratch.command(&["viz", "--port=0"]).args(args).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim_end().trim_start_matches("Pages at http://").trim_end_matches('/').to_owned();
        let served = Self { child, address };
        assert!(served.address.starts_with("127.0.0.1:"), "the default is loopback, but it printed: {line}");
        served
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Sends exactly these headers, each with its line end.
    pub fn request(&self, method_and_path: &str, headers: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!("{method_and_path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request(&format!("GET {path}"), &format!("Host: {}\r\n", self.address), "")
    }

    pub fn post_mcp(&self, body: &str) -> Reply {
        self.request("POST /mcp", &format!("Host: {}\r\nContent-Type: application/json\r\n", self.address), body)
    }

    /// A plain JSON-RPC call: no session and no `Accept`.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        self.post_mcp(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()).json(200)
    }

    #[track_caller]
    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        let reply = self.rpc("tools/call", json!({ "name": name, "arguments": arguments }));
        serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
