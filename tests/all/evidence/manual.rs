//! The commands that `VERIFY.md` and docs/auditing.md show, run as written with real cosign and gh.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::keyless::{ARCHIVE, CONFIG, MODULE, project, sign};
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
        let programs = [WITNESS.into(), installed("cosign"), installed("gh"), installed("opa")];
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
#[ignore = "needs python, cosign, gh and opa"]
fn the_guide_in_the_evidence_works_and_other_tools_agree() {
    let (scratch, sigstore) = project(&[]);
    sign(&scratch, &sigstore).ok();
    let (guide, shell) =
        (scratch.read(&format!("{FOLDER}/VERIFY.md")), Shell { scratch: &scratch, sigstore: &sigstore });
    let [ours, others, content, replay] = blocks(&guide, "sh")[..] else { panic!("{guide}") };
    shell.run(".", &on_loopback(ours)).ok().says(IDENTITY);
    shell.run(".", others).ok().says("Verified OK");
    shell.run(FOLDER, content).ok().says("passed    readable");
    shell.run(FOLDER, replay).ok().says("passed    replay");

    let (cosign, gh) = others.split_once("\npaste ").unwrap();
    let stranger = IDENTITY.replace("release", "other");
    shell.run(".", &cosign.replace("$IDENTITY", &stranger)).exits(1).says("no matching CertificateIdentity");
    shell
        .run(".", &cosign.replace(ISSUER, "https://accounts.example"))
        .exits(1)
        .says("no matching CertificateIdentity");
    shell.run(".", &format!("paste {gh}").replace("$IDENTITY", &stranger)).exits(1);
}

#[test]
#[ignore = "needs python, cosign, gh and opa"]
fn cosign_verifies_the_bundles_of_a_key_as_they_are() {
    let (scratch, sigstore) = project(&[]);
    for name in ["release", "other"] {
        let [secret, public] = ["key", "pem"].map(|end| format!("{name}.{end}"));
        scratch.witness(&["keygen", "--format=pem", "--secret", &secret, "--public", &public]).ok();
    }
    scratch.witness(&["suite", "--secret-key=release.key"]).ok();
    let (guide, shell) =
        (scratch.read(&format!("{FOLDER}/VERIFY.md")), Shell { scratch: &scratch, sigstore: &sigstore });
    let cosign = blocks(&guide, "sh").pop().unwrap().replace("\\\n", "");
    let checks: Vec<&str> = cosign.lines().filter(|line| line.starts_with("cosign verify")).collect();
    let run = |key: &str, script: &str| shell.run(".", &format!("KEY={key}\n{script}"));
    assert_eq!(run("release.pem", &cosign).ok().stderr.matches("Verified OK").count(), 2);
    // The statement is about the module too.
    let about = |file: &str| checks[1].replacen("\"$ARCHIVE\"", file, 1);
    run("release.pem", &about("sign.wasm")).ok();
    run("release.pem", &about("witness.toml")).exits(1);

    let ours = |key: &str, suffix: &str| {
        let bundle = format!("--bundle={ARCHIVE}{suffix}.sigstore.json");
        scratch.witness(&["verify", ARCHIVE, "--public-key", key, &bundle, "--check-content"])
    };
    let mut changed = std::fs::read(scratch.path(ARCHIVE)).unwrap();
    // A byte of gzip's time stamp, which unpacking ignores.
    changed[4] ^= 1;
    for (check, suffix) in checks.iter().zip(["", ".intoto"]) {
        ours("release.pem", suffix).ok();
        ours("other.pem", suffix).exits(1).says("failed    signature");
        run("other.pem", check).exits(1);
    }
    scratch.write(ARCHIVE, changed);
    for (check, suffix) in checks.iter().zip(["", ".intoto"]) {
        ours("release.pem", suffix).exits(1).says("failed    signature");
        run("release.pem", check).exits(1);
    }
}

/// A checkout with `sign.wasm`, which is fully tested, and `half.wasm`, which is not. Gives its commit.
fn release() -> (Scratch, String) {
    let scratch = Scratch::new();
    let half = "[[verdict]]\nname = 'half'\nmodule = 'half.wasm'\ntest = [{ name = 'above', invoke = 'sign:5' }]";
    scratch.wat("sign.wasm", MODULE).wat("half.wasm", &MODULE.replace("-1", "-2"));
    scratch.wat("unmeasured.wasm", "(module)").write("witness.toml", format!("{CONFIG}{half}"));
    let commit = scratch.write(".gitignore", "*.json*\n*.rego\n").commit();
    (scratch, commit)
}

#[test]
#[ignore = "needs git, python, clang, cosign, gh and opa"]
fn the_policy_admits_one_module_and_refuses_another() {
    let page = std::fs::read_to_string(repository().join("docs/policy.md")).unwrap();
    let (policy, script) = (blocks(&page, "rego")[0], blocks(&page, "sh")[0]);
    let (scratch, commit) = release();
    let sigstore = Sigstore::start(&scratch, &[&format!("commit={commit}")]);
    let admits = |sigstore: &Sigstore, policy: &str, module: &str| {
        let root = "paste -s -d ' ' trusted_root.json > trusted_root.jsonl";
        let shell = Shell { scratch: scratch.write("witness.rego", policy), sigstore };
        shell.run(".", &format!("{root}\nMODULE={module}\n{script}"))
    };
    let is_refused = |ran: Ran| _ = ran.exits(1).says("undefined");
    sign(&scratch, &sigstore).ok();
    admits(&sigstore, policy, "sign.wasm").ok().says("true");
    is_refused(admits(&sigstore, policy, "half.wasm"));
    admits(&sigstore, &policy.replace("least_mcdc := 100", "least_mcdc := 0"), "half.wasm").ok();
    is_refused(admits(&sigstore, &policy.replace("release.yml", "other.yml"), "sign.wasm"));
    admits(&sigstore, policy, "unmeasured.wasm").exits(1);

    let elsewhere = Sigstore::start(&scratch, &[]);
    sign(&scratch, &elsewhere).ok();
    is_refused(admits(&elsewhere, policy, "sign.wasm"));
    let sigstore = Sigstore::start(&scratch, &[&format!("commit={commit}")]);
    sign(scratch.write("witness.toml", CONFIG), &sigstore).ok();
    is_refused(admits(&sigstore, policy, "sign.wasm"));

    // Only the checksums of DWARF 5 tie a module that was built beforehand to its source.
    let verdict = "[[verdict]]\nname = 'c'\nmodule = 'c.wasm'\n\
        test = [{ name = 'no', invoke = 'f:0' }, { name = 'yes', invoke = 'f:1' }]";
    scratch.write("witness.toml", verdict).write("c.c", "int f(int a) { if (a) return 7; return 9; }");
    for (debug, code) in [("-gdwarf-4", 1), ("-gdwarf-5", 0)] {
        scratch
            .tool("clang", &["--target=wasm32", "-nostdlib", "-Wl,--no-entry,--export=f", debug, "c.c", "-oc.wasm"])
            .ok();
        let sigstore = Sigstore::start(&scratch, &[&format!("commit={}", scratch.commit())]);
        sign(&scratch, &sigstore).ok();
        admits(&sigstore, policy, "c.wasm").exits(code);
    }
}

#[test]
#[ignore = "needs git and python"]
fn the_commit_must_be_the_certificates_too() {
    let (scratch, commit) = release();
    let verify = |signed_at: &str, flags: &[&str]| {
        sign(&scratch, &Sigstore::start(&scratch, &[&format!("commit={signed_at}")])).ok();
        let signer = ["--certificate-identity", IDENTITY, "--certificate-oidc-issuer", ISSUER];
        scratch.witness(&[&["verify", ARCHIVE, "--trusted-root=trusted_root.json"], &signer[..], flags].concat())
    };
    let (other, statement) = ("0".repeat(40), format!("--bundle={ARCHIVE}.intoto.sigstore.json"));
    for flags in [&["--commit", &commit][..], &["--commit", &commit, &statement, "--check-content"]] {
        verify(&commit, flags).ok().says("the certificate names it too");
        verify(&other, flags).exits(1).says(&format!("the certificate names {other}"));
    }
    verify(&other, &[]).ok().says("but the certificate names another commit");
}

#[test]
#[ignore = "needs python, cosign, gh and opa"]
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
