//! Packaging the binary, obtaining it again, and the linters of workflows and scripts.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use witness::model::sha256_hex;

use super::job::{ALL, HEAD, Job};
use crate::support::{Ran, Scratch, WITNESS, repository, tool};

const RELEASE: &str = concat!("v", env!("CARGO_PKG_VERSION"));

fn script(scratch: &Scratch, name: &str, text: &str) {
    scratch.write(name, format!("#!/bin/sh\n{text}\n"));
    Ran::of(Command::new("chmod").arg("+x").arg(scratch.path(name))).ok();
}

/// The name and bytes of the archive that `scripts/package` makes of `binary`.
fn package(binary: &Path) -> (String, Vec<u8>) {
    let out = Scratch::new();
    let printed = Ran::of(Command::new(repository().join("scripts/package")).arg(out.path("new dir")).arg(binary)).ok();
    let path = Path::new(printed.stdout.trim_end());
    (witness::files::file_name(path), std::fs::read(path).unwrap())
}

/// An archive of a script that starts the binary under test, which is slow to compress.
pub static SMALL: LazyLock<(String, Vec<u8>)> = LazyLock::new(|| {
    let scratch = Scratch::new();
    script(&scratch, "witness", &format!("exec '{WITNESS}' \"$@\""));
    scratch.write("cargo-witness", "");
    package(&scratch.path("witness"))
});

/// Makes `archive` this version's release in the repository `maker/witness`.
pub fn publish(job: &Job, (name, archive): &(String, Vec<u8>)) {
    let sums = format!("{}  other.tar.gz\n{}  {name}\n", sha256_hex("other"), sha256_hex(archive));
    for (asset, bytes) in
        [(name.as_str(), archive.as_slice()), ("SHA256SUMS", sums.as_bytes()), ("COMMIT", HEAD.as_bytes())]
    {
        job.hub.state().blobs.insert(format!("/maker/witness/releases/download/{RELEASE}/{asset}"), bytes.to_vec());
    }
}

/// Runs the Action's first step, with a `cargo` that only says how it was called.
fn obtain(job: &Job, variables: &[(&str, &str)]) -> Ran {
    script(&job.scratch, "fake/cargo", "echo \"cargo $* [$CARGO_BUILD_TARGET] in $PWD\"");
    let path = format!("{}:{}", job.scratch.path("fake").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(repository().join("scripts/obtain"));
    command.envs([("PATH", &*path), ("ACTION_REPOSITORY", "maker/witness"), ("CARGO_BUILD_TARGET", "wasm32-wasip1")]);
    job.step(command.envs(variables.iter().copied()))
}

#[test]
fn the_release_that_matches_the_ref_is_downloaded_and_any_other_ref_is_built() {
    let job = Job::push("refs/heads/main");
    publish(&job, &SMALL);
    let other_commit = "0".repeat(40);
    let major = RELEASE.split('.').next().unwrap();
    let refs = [(RELEASE, true), (major, true), (HEAD, true), (&other_commit, false), ("main", false), ("", false)];
    for (git_ref, is_released) in refs {
        let ran = obtain(&job, &[("ACTION_REF", git_ref)]).ok();
        assert_eq!(ran.stdout.contains("cargo install --locked"), !is_released, "{git_ref}: {}", ran.stdout);
        assert_eq!(Path::new(&job.output("binary")).exists(), is_released);
    }
    let unreleased = obtain(&job, &[("ACTION_REF", major), ("ACTION_REPOSITORY", "fork/witness")]).ok();
    unreleased.says(&format!("[] in {}", repository().display()));
}

#[test]
fn an_archive_with_the_wrong_digest_is_never_run_or_passed_over() {
    let job = Job::push("refs/heads/main");
    publish(&job, &SMALL);
    job.hub.state().blobs.iter_mut().find(|(path, _)| path.ends_with(".tar.gz")).unwrap().1.push(0);
    let ran = obtain(&job, &[("ACTION_REF", RELEASE)]).exits(1).says("SHA256SUMS lists");
    assert_eq!((ran.stdout.lines().count(), job.output("binary").as_str()), (1, ""));
}

#[test]
fn a_chosen_version_or_binary_is_that_one_or_an_error() {
    let job = Job::push("refs/heads/main");
    publish(&job, &SMALL);
    obtain(&job, &[("ACTION_REF", "main"), ("WITNESS_VERSION", &RELEASE[1..])]).ok().says("witness 1.");
    obtain(&job, &[("ACTION_REF", RELEASE), ("WITNESS_VERSION", "v0.43.0")]).ok().says("::warning").says("witness 1.");
    obtain(&job, &[("WITNESS_VERSION", "9.9.9")]).exits(1).says("has no release v9.9.9");
    obtain(&job, &[("WITNESS_VERSION", "../x")]).exits(1).says("is not a version");
    script(&job.scratch, "my witness", "");
    obtain(&job, &[("WITNESS_BINARY", "my witness")]).ok();
    assert_eq!(job.output("binary"), "./my witness");
    obtain(&job, &[("WITNESS_BINARY", "./m.wasm")]).exits(1).says("not a program");
}

#[test]
#[ignore = "needs tar and curl, and compresses the whole binary"]
fn the_packaged_binary_runs_the_main_job_outside_the_checkout() {
    let job = Job::pull_request();
    publish(&job, &package(Path::new(WITNESS)));
    obtain(&job, &[("ACTION_REF", RELEASE)]).ok();
    let binary = job.output("binary");
    assert!(Path::new(&binary).starts_with(job.scratch.root()));
    assert!(Path::new(job.scratch.read("runner/path").trim_end()).join("cargo-witness").exists());
    job.step(Command::new(&binary).args(["action", "--module=m.wasm", "--invoke-with-args", ALL])).ok();
    assert!(job.hub.comment().contains("MC/DC 100.0%"));
    let (archive, key) = (job.output("archive-path"), job.output("verifying-key-path"));
    job.step(Command::new(&binary).args(["verify", &archive, "--public-key", &key, "--check-content", "--replay"]))
        .ok();
}

#[test]
#[ignore = "needs actionlint, zizmor and shellcheck"]
fn workflows_and_scripts_pass_their_linters() {
    let shellcheck = Ran::of(tool("--path").arg("shellcheck")).ok().stdout;
    let lint = |name: &str, args: &[&str]| Ran::of(tool(name).args(args).current_dir(repository())).ok();
    lint("actionlint", &["-shellcheck", shellcheck.trim_end()]);
    lint("zizmor", &["--offline", "--strict-collection", "."]);
    lint("shellcheck", &["scripts/obtain", "scripts/package"]);

    // actionlint does not look into an action's own steps.
    let action: serde_json::Value = serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
    let scratch = Scratch::new();
    for code in action["runs"]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str()) {
        scratch.write("step.sh", code).tool("shellcheck", &["--shell=bash", "step.sh"]).ok();
    }
}
