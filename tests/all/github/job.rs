//! A job on a runner: a workspace, an event, and the files through which a step answers.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use super::hub::{Hub, TOKEN};
use crate::evidence::sigstore::Sigstore;
use crate::support::{Ran, Scratch};

pub const BASE: &str = "ba5e000000000000000000000000000000000000";
pub const HEAD: &str = "4ead000000000000000000000000000000000000";
pub const MERGE: &str = "3e49e00000000000000000000000000000000000";
pub const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";

/// `if (a && b)`.
pub const MODULE: &str = r#"(module (func (export "both") (param i32 i32) (result i32)
    (block (br_if 0 (i32.eqz (local.get 0))) (br_if 0 (i32.eqz (local.get 1))) (return (i32.const 7)))
    (i32.const 9)))"#;
/// These prove both conditions.
pub const ALL: &str = "both:1,1\nboth:0,1\nboth:1,0";
/// These prove only the first.
pub const HALF: &str = "both:1,1\nboth:0,1";

pub struct Job {
    pub hub: Hub,
    pub scratch: Scratch,
    pub env: BTreeMap<&'static str, String>,
}

pub fn pull_request(head_repository: &str) -> Value {
    let label = format!("{}:topic", head_repository.split('/').next().unwrap());
    json!({
        "number": 7,
        "base": { "ref": "main", "sha": BASE, "repo": { "full_name": "o/r" } },
        "head": { "ref": "topic", "label": label, "sha": HEAD, "repo": { "full_name": head_repository } },
    })
}

/// The tests may themselves be running in a workflow, whose GitHub they must not reach.
pub fn isolate(command: &mut Command) -> &mut Command {
    let is_runners =
        |name: &str| ["GITHUB_", "ACTIONS_", "RUNNER_", "GH_", "TUF_"].iter().any(|start| name.starts_with(start));
    for (name, _) in std::env::vars().filter(|(name, _)| is_runners(name)) {
        command.env_remove(name);
    }
    command.env("no_proxy", "127.0.0.1").env("NO_PROXY", "127.0.0.1")
}

impl Job {
    pub fn on(event_name: &str, git_ref: &str, event: Value) -> Self {
        let (hub, scratch) = (Hub::start(), Scratch::new());
        scratch.wat("m.wasm", MODULE).write("runner/event.json", event.to_string());
        hub.state().parents.insert(MERGE.to_owned(), [BASE, HEAD].map(str::to_owned));
        let path = |name: &str| scratch.path(name).display().to_string();
        let env = [
            ("GITHUB_API_URL", format!("{}/api/v3", hub.url())),
            ("GITHUB_SERVER_URL", hub.url()),
            ("GITHUB_TOKEN", TOKEN.to_owned()),
            ("GITHUB_REPOSITORY", "o/r".to_owned()),
            ("GITHUB_EVENT_NAME", event_name.to_owned()),
            ("GITHUB_REF", git_ref.to_owned()),
            ("GITHUB_SHA", MERGE.to_owned()),
            ("GITHUB_RUN_ID", "99".to_owned()),
            ("GITHUB_WORKSPACE", path("")),
            ("GITHUB_EVENT_PATH", path("runner/event.json")),
            ("GITHUB_OUTPUT", path("runner/output")),
            ("GITHUB_PATH", path("runner/path")),
            ("GITHUB_STEP_SUMMARY", path("runner/summary")),
            ("RUNNER_TEMP", path("runner")),
            ("RUNNER_OS", if cfg!(target_os = "macos") { "macOS" } else { "Linux" }.to_owned()),
            ("RUNNER_ARCH", if cfg!(target_arch = "aarch64") { "ARM64" } else { "X64" }.to_owned()),
        ];
        Self { hub, env: env.into(), scratch }
    }

    pub fn pull_request_from(repository: &str) -> Self {
        Self::on("pull_request", "refs/pull/7/merge", json!({ "number": 7, "pull_request": pull_request(repository) }))
    }

    pub fn pull_request() -> Self {
        Self::pull_request_from("o/r")
    }

    pub fn push(git_ref: &str) -> Self {
        Self::on("push", git_ref, json!({ "ref": git_ref }))
    }

    /// Grants `id-token: write`, and leaves a loopback Sigstore's trust material in the workspace.
    pub fn with_sigstore(&mut self, faults: &[&str]) -> Sigstore {
        let (sigstore, mut permitted) = (Sigstore::start(&self.scratch, faults), Command::new("witness"));
        let granted = sigstore.permit(&mut permitted).get_envs();
        let text = |text: &std::ffi::OsStr| text.to_str().unwrap().to_owned();
        self.env.extend(granted.map(|(name, value)| (&*text(name).leak(), text(value.unwrap()))));
        sigstore
    }

    pub fn step(&self, command: &mut Command) -> Ran {
        self.scratch.write("runner/output", "").write("runner/summary", "");
        Ran::of(isolate(command).envs(&self.env).current_dir(self.scratch.root()))
    }

    pub fn action(&self, args: &[&str]) -> Ran {
        self.step(self.scratch.command(&["action"]).args(args))
    }

    /// The short form, with the module above.
    pub fn measure(&self, calls: &str, args: &[&str]) -> Ran {
        self.action(&[&["--module=m.wasm", "--invoke-with-args", calls], args].concat())
    }

    pub fn summary(&self) -> String {
        self.scratch.read("runner/summary")
    }

    /// Empty if it is not set.
    pub fn output(&self, name: &str) -> String {
        let text = self.scratch.read("runner/output");
        let (mut lines, mut found) = (text.lines(), String::new());
        while let Some(line) = lines.next() {
            let (key, value) = match line.split_once("<<") {
                Some((key, end)) => {
                    (key, lines.by_ref().take_while(|line| *line != end).collect::<Vec<_>>().join("\n"))
                }
                None => line.split_once('=').map(|(key, value)| (key, value.to_owned())).unwrap(),
            };
            if key == name {
                found = value;
            }
        }
        found
    }

    /// The archive in the folder that action.yml would upload.
    #[track_caller]
    pub fn uploaded(&self) -> Vec<u8> {
        assert_eq!(self.output("upload"), "true");
        std::fs::read(format!("{}/compliance-evidence.tar.gz", self.output("artifact-path"))).unwrap()
    }
}

/// What a push leaves behind when `calls` are its tests.
pub fn evidence(calls: &str) -> Vec<u8> {
    let job = Job::push("refs/heads/main");
    job.measure(calls, &[]).ok();
    job.uploaded()
}

#[track_caller]
pub fn holds(text: &str, wanted: &[&str]) {
    for wanted in wanted {
        assert!(text.contains(wanted), "no `{wanted}` in:\n{text}");
    }
}
