//! No program that witness or the Action starts can read the job's credentials.

use std::process::Command;

use super::hub::TOKEN;
use super::job::{Job, holds};
use super::shipping::{fake_path, script};
use crate::support::{Ran, repository};

/// Prints what a process inherits, and what its parent was started with, where the system shows that.
pub const PRINT: &str = r"env; { tr '\0' '\n' < /proc/$PPID/environ || ps eww -p $PPID; } 2>/dev/null || true";

fn job_with_credentials() -> Job {
    let mut job = Job::pull_request();
    let variables = [
        ("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{}/hidden-address", job.hub.url())),
        ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "hidden-oidc".to_owned()),
        ("ACTIONS_RUNTIME_TOKEN", "hidden-runtime".to_owned()),
        ("GH_TOKEN", "hidden-gh".to_owned()),
        ("SIGSTORE_ID_TOKEN", "hidden-sigstore".to_owned()),
        ("INPUT_GITHUB-TOKEN", TOKEN.to_owned()),
        ("REMOTE", format!("https://x-access-token:{TOKEN}@127.0.0.1/o/r")),
        ("FOR_THE_BUILD", "kept".to_owned()),
    ];
    job.env.extend(variables);
    job
}

#[track_caller]
pub fn has_no_credential(printed: &str) {
    holds(printed, &["PATH="]);
    let leaks: Vec<&str> =
        printed.lines().filter(|line| ["hidden-", "job-secret", TOKEN].iter().any(|s| line.contains(s))).collect();
    assert!(leaks.is_empty(), "{leaks:?}");
}

#[test]
fn a_build_a_harness_and_git_see_no_credential_and_witness_still_comments() {
    let mut job = job_with_credentials();
    script(&job.scratch, "fake/git", &format!("({PRINT}) > git.txt"));
    job.env.insert("PATH", fake_path(&job));
    let harness = r#"echo '{"schema": "witness-harness-v1", "counters": {"0": 1}}' > "$WITNESS_OUTPUT""#;
    let config = format!(
        "[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\nbuild = '''({PRINT}) > build.txt'''\n\
         harness = '''({PRINT}) > harness.txt; {harness}; true'''\n"
    );
    job.scratch.write("witness.toml", config);
    job.action(&[]).ok();
    holds(&job.hub.comment(), &["MC/DC"]);
    for child in ["build.txt", "harness.txt", "git.txt"] {
        has_no_credential(&job.scratch.read(child));
        holds(&job.scratch.read(child), &["FOR_THE_BUILD=kept"]);
    }

    job.scratch.write("build.txt", "");
    job.step(Command::new(env!("CARGO_BIN_EXE_cargo-witness")).args(["witness", "suite"])).ok();
    has_no_credential(&job.scratch.read("build.txt"));
}

#[test]
fn the_build_that_obtains_witness_sees_no_credential() {
    let job = job_with_credentials();
    let path = fake_path(&job);
    script(&job.scratch, "fake/curl", &format!("({PRINT}) > '{}'; exit 22", job.scratch.path("curl.txt").display()));
    script(&job.scratch, "fake/cargo", "env");
    let mut bash = Command::new("bash");
    bash.arg(repository().join("scripts/obtain")).env("PATH", path).env("IN_TOKEN", TOKEN);
    let Ran { stdout, .. } = job.step(bash.env("ACTION_REPOSITORY", "maker/witness").env("ACTION_REF", "v1")).ok();
    for printed in [stdout, job.scratch.read("curl.txt")] {
        has_no_credential(&printed);
        holds(&printed, &["FOR_THE_BUILD=kept"]);
    }
}
