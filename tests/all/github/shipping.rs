//! Packaging the binary, obtaining it again, and the linters of workflows and scripts.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use witness_core::model::sha256_hex;

use super::job::{ALL, HEAD, Job};
use crate::evidence::sigstore::{IDENTITY, ISSUER, Sigstore};
use crate::support::{Ran, Scratch, WITNESS, repository, tool};

const RELEASE: &str = concat!("v", env!("CARGO_PKG_VERSION"));

pub fn script(scratch: &Scratch, name: &str, text: &str) {
    scratch.write(name, format!("#!/bin/sh\n{text}\n"));
    Ran::of(Command::new("chmod").arg("+x").arg(scratch.path(name))).ok();
}

/// The name and bytes of the archive that `scripts/package` makes of `binary`.
fn package(binary: &Path) -> (String, Vec<u8>) {
    let out = Scratch::new();
    let printed = Ran::of(Command::new(repository().join("scripts/package")).arg(out.path("new dir")).arg(binary)).ok();
    let path = Path::new(printed.stdout.trim_end());
    (witness_io::files::file_name(path), std::fs::read(path).unwrap())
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
    job.hub
        .state()
        .blobs
        .insert(format!("/maker/witness/releases/download/{RELEASE}/SHA256SUMS.sigstore.json"), vec![]);
    let sums = format!("{}  other.tar.gz\n{}  {name}\n", sha256_hex("other"), sha256_hex(archive));
    for (asset, bytes) in
        [(name.as_str(), archive.as_slice()), ("SHA256SUMS", sums.as_bytes()), ("COMMIT", HEAD.as_bytes())]
    {
        job.hub.state().blobs.insert(format!("/maker/witness/releases/download/{RELEASE}/{asset}"), bytes.to_vec());
    }
}

/// A `PATH` whose `cargo` only says how it was called, and whose `cosign` accepts anything.
pub fn fake_path(job: &Job) -> String {
    script(&job.scratch, "fake/cargo", "echo \"cargo $* [$CARGO_BUILD_TARGET$IN_TOKEN] in $PWD\"");
    script(&job.scratch, "fake/cosign", "");
    format!("{}:{}", job.scratch.path("fake").display(), std::env::var("PATH").unwrap())
}

/// Runs the Action's first step.
fn obtain(job: &Job, variables: &[(&str, &str)]) -> Ran {
    obtain_from(repository(), job, variables)
}

/// A copy of the Action that has this version and this upstream repository.
fn checkout(job: &Job, version: &str, upstream: &str) -> std::path::PathBuf {
    job.scratch.write("copy/Cargo.toml", format!("version = \"{version}\"\nrepository = \"{upstream}\"\n"));
    job.scratch.write("copy/scripts/obtain", include_str!("../../../scripts/obtain")).path("copy")
}

fn obtain_from(checkout: &Path, job: &Job, variables: &[(&str, &str)]) -> Ran {
    let (path, mut command) = (fake_path(job), Command::new("bash"));
    command.arg(checkout.join("scripts/obtain")).env("IN_TOKEN", super::hub::TOKEN);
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
fn a_runner_that_cannot_check_a_signature_builds_from_source_or_fails() {
    let job = Job::push("refs/heads/main");
    publish(&job, &SMALL);
    script(&job.scratch, "old/cosign", "echo GitVersion: v2.4.0");
    script(&job.scratch, "old/gh", "exit 1");
    let path = format!("{}:{}", job.scratch.path("old").display(), fake_path(&job));
    obtain(&job, &[("PATH", &path), ("ACTION_REF", RELEASE)]).ok().says("neither cosign").says("cargo install");
    obtain(&job, &[("PATH", &path), ("WITNESS_VERSION", RELEASE)]).exits(1).says("cannot be checked");
    assert_eq!(job.hub.count(""), 0);
}

#[test]
fn a_server_that_wants_a_login_is_asked_through_its_api_and_a_mirror_gives_way_to_upstream() {
    let (job, upstream) = (Job::push("refs/heads/main"), Job::push("refs/heads/main"));
    let copy = checkout(&job, &RELEASE[1..], &format!("{}/maker/witness", upstream.hub.url()));
    let downloads = |variables: &[(&str, &str)]| {
        obtain_from(&copy, &job, &[&[("ACTION_REF", HEAD)], variables].concat()).ok();
        Path::new(&job.output("binary")).exists()
    };
    job.hub.state().is_private = true;
    assert!(!downloads(&[]));
    publish(&upstream, &SMALL);
    assert!(downloads(&[]));
    assert!(!downloads(&[("ACTION_REPOSITORY", "changed/witness")]));

    let asked = upstream.hub.count("");
    publish(&job, &SMALL);
    assert!(downloads(&[]));
    assert_eq!(upstream.hub.count(""), asked);
}

#[test]
#[ignore = "needs python, cosign and gh"]
fn a_release_is_run_only_if_its_workflow_signed_it() {
    let mut job = Job::push("refs/heads/main");
    let sigstore = job.with_sigstore(&[]);
    let name = SMALL.0.replace(RELEASE, "v1");
    let sums = format!("{}  {name}\n", sha256_hex(&SMALL.1));
    job.scratch.write("SHA256SUMS", &sums).write(&name, &SMALL.1);
    sign_as_the_release_workflow(&job, &sigstore);
    let publish = || {
        for asset in [&name, "SHA256SUMS", "SHA256SUMS.sigstore.json", "SHA256SUMS.intoto.sigstore.json"] {
            let bytes = std::fs::read(job.scratch.path(asset)).unwrap();
            job.hub.state().blobs.insert(format!("/maker/witness/releases/download/v1/{asset}"), bytes);
        }
    };
    for verifier in ["cosign", "gh", "neither"] {
        // A cosign that is too old, and a gh without the command, count as absent.
        for (program, absent) in [("cosign", "echo GitVersion: v2.4.0"), ("gh", "exit 1")] {
            let real = format!("exec '{}' \"$@\"", installed(program).display());
            script(&job.scratch, &format!("real/{program}"), if program == verifier { &real } else { absent });
        }
        let run = |signer: &str| {
            let mut bash = Command::new("bash");
            bash.arg(checkout(&job, "1", &format!("https://github.com/{signer}")).join("scripts/obtain"));
            bash.env("PATH", format!("{}:{}", job.scratch.path("real").display(), fake_path(&job)));
            bash.envs([
                ("ACTION_REPOSITORY", "maker/witness"),
                ("ACTION_REF", "v1"),
                ("WITNESS_RELEASE_ROOT", "trusted_root.json"),
            ]);
            job.step(sigstore.confine(bash.env("HOME", job.scratch.root())))
        };
        publish();
        let ran = run("acme/brakes").ok();
        assert_eq!(ran.stdout.contains("witness 1."), verifier != "neither");
        assert_eq!(ran.stdout.contains("cargo install"), verifier == "neither");
        if verifier != "neither" {
            run("acme/other").exits(1).says("does not verify");
            job.hub.state().blobs.get_mut("/maker/witness/releases/download/v1/SHA256SUMS").unwrap().push(b'\n');
            assert!(!run("acme/brakes").exits(1).says("does not verify").stdout.contains("witness 1."));
            job.hub.state().blobs.retain(|path, _| !path.ends_with(".json"));
            run("acme/brakes").exits(1).says("has no signature");
        }
    }
}

/// Writes the signature and the statement as release.yml does, with cosign. witness verifies both.
fn sign_as_the_release_workflow(job: &Job, sigstore: &Sigstore) {
    let predicate_type = "https://pulseengine.eu/witness-release/v1";
    let workflow = include_str!("../../../.github/workflows/release.yml");
    assert!(workflow.contains(&format!("--type {predicate_type} SHA256SUMS")));
    job.scratch.write("predicate.json", "{}");
    let attest = ["attest-blob", "--predicate=predicate.json", "--type", predicate_type];
    for (command, bundle) in
        [(&["sign-blob"][..], "SHA256SUMS.sigstore.json"), (&attest, "SHA256SUMS.intoto.sigstore.json")]
    {
        let mut cosign = Command::new(installed("cosign"));
        cosign.args(command).args(["--yes", "--bundle", bundle, "SHA256SUMS"]).env("HOME", job.scratch.root());
        cosign.args(["--signing-config=signing_config.json", "--trusted-root=trusted_root.json"]);
        job.step(sigstore.confine(&mut cosign)).ok();
        let signer = ["--certificate-identity", IDENTITY, "--certificate-oidc-issuer", ISSUER];
        let verify = ["verify", "SHA256SUMS", "--bundle", bundle, "--trusted-root=trusted_root.json"];
        job.scratch.witness(&[&verify[..], &signer].concat()).ok();
    }
}

fn installed(program: &str) -> std::path::PathBuf {
    Ran::of(tool("--path").arg(program)).ok().stdout.trim_end().into()
}

#[test]
fn the_action_without_the_uploader_is_otherwise_the_same() {
    let (whole, _) = include_str!("../../../action.yml").split_once("\n    - name: Upload the evidence").unwrap();
    let (_, copy) =
        include_str!("../../../.github/actions/witness-without-upload/action.yml").split_once('\n').unwrap();
    assert!(copy == whole && !copy.contains("uses:"), "copy action.yml again, up to its last step");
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
