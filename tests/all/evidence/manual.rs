//! The commands that `VERIFY.md` and docs/auditing.md show, run as written with real cosign and gh.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::keyless::{ARCHIVE, project, sign};
use super::sigstore::{IDENTITY, ISSUER, REPOSITORY, Sigstore};
use crate::support::{Ran, Scratch, WITNESS, blocks, repository, tool};

const FOLDER: &str = "witness-output/compliance/verdict-evidence";

struct Shell<'a> {
    scratch: &'a Scratch,
    sigstore: &'a Sigstore,
}

impl Shell<'_> {
    fn run(&self, folder: &str, script: &str) -> Ran {
        let installed = |name| PathBuf::from(Ran::of(tool("--path").arg(name)).ok().stdout.trim());
        let programs = [WITNESS.into(), installed("cosign"), installed("gh")];
        let ours = programs.iter().filter_map(|program| program.parent().map(Path::to_owned));
        let path = std::env::join_paths(ours.chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script]).current_dir(self.scratch.path(folder)).env("PATH", path.unwrap());
        bash.envs([("ARCHIVE", ARCHIVE), ("IDENTITY", IDENTITY), ("REPOSITORY", REPOSITORY)]);
        Ran::of(self.sigstore.confine(bash.env("HOME", self.scratch.root())))
    }
}

/// The public Sigstore is out of a test's reach, so witness is told to trust the loopback one.
fn on_loopback(script: &str) -> String {
    script.replace("witness verify", "witness verify --trusted-root trusted_root.json")
}

#[test]
#[ignore = "needs python, cosign and gh"]
fn the_guide_in_the_evidence_works_and_other_tools_agree() {
    let (scratch, sigstore) = project(&[]);
    sign(&scratch, &sigstore).ok();
    let (guide, shell) =
        (scratch.read(&format!("{FOLDER}/VERIFY.md")), Shell { scratch: &scratch, sigstore: &sigstore });
    let [ours, others, content, replay, envelopes] = blocks(&guide, "sh")[..] else { panic!("{guide}") };
    shell.run(".", &on_loopback(ours)).ok().says(IDENTITY);
    shell.run(".", others).ok().says("Verified OK");
    shell.run(FOLDER, content).ok().says("passed    readable");
    shell.run(FOLDER, replay).ok().says("passed    replay");
    assert_eq!(shell.run(FOLDER, envelopes).ok().stderr.matches("Verified OK").count(), 2);

    let (cosign, gh) = others.split_once("\npaste ").unwrap();
    let stranger = IDENTITY.replace("release", "other");
    shell.run(".", &cosign.replace("$IDENTITY", &stranger)).exits(1).says("no matching CertificateIdentity");
    shell
        .run(".", &cosign.replace(ISSUER, "https://accounts.example"))
        .exits(1)
        .says("no matching CertificateIdentity");
    shell.run(".", &format!("paste {gh}").replace("$IDENTITY", &stranger)).exits(1);
    shell.run(FOLDER, &envelopes.replace("sign/source.wasm", "VERIFY.md")).exits(1);
}

#[test]
#[ignore = "needs python, cosign and gh"]
fn the_manual_works() {
    let (scratch, sigstore) = project(&[]);
    let manual = std::fs::read_to_string(repository().join("docs/auditing.md")).unwrap();
    let shell = Shell { scratch: &scratch, sigstore: &sigstore };
    assert_eq!(blocks(&manual, "sh").len(), 4);
    for block in blocks(&manual, "sh") {
        if block.contains("--certificate-identity") {
            sign(&scratch, &sigstore).ok();
        }
        shell.run(".", &on_loopback(block)).ok();
    }
}
