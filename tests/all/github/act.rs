//! The real action.yml, run offline by `act`. The artifact uploader is a stand-in that copies.

use std::process::Command;

use serde_json::{Value, json};

use super::credentials::{PRINT, has_no_credential};
use super::hub::TOKEN;
use super::job::{BASE, Job, evidence, holds, isolate};
use super::shipping::{SMALL, fake_path, publish, script};
use crate::evidence::sigstore::{IDENTITY, ISSUER};
use crate::support::{Ran, WITNESS, repository, tool};

const ACTION: &str = include_str!("../../../action.yml");

const UPLOADER: &str = r#"
name: upload
inputs: { name: {}, path: {}, if-no-files-found: {}, overwrite: {} }
runs:
  using: composite
  steps:
    - shell: bash
      env: { NAME: "${{ inputs.name }}", FROM: "${{ inputs.path }}" }
      run: mkdir -p "$SCRATCH/artifacts" && cp -R "$FROM" "$SCRATCH/artifacts/$NAME"
"#;

/// A name that a shell would split, expand or run.
const ODD: &str = r#"it's a "$(touch ran)" `b` *"#;

/// Runs one step, and leaves its outputs in `outputs.json` and the workspace in `after/`.
fn act(job: &Job, uses: &str, with: Value) -> Ran {
    act_with(job, json!({}), uses, with)
}

fn act_with(job: &Job, strategy: Value, uses: &str, with: Value) -> Ran {
    let scratch = &job.scratch;
    for file in ["action.yml", "Cargo.toml", "scripts/obtain"] {
        scratch.write(&format!("action/{file}"), std::fs::read(repository().join(file)).unwrap());
    }
    Ran::of(Command::new("cp").arg("-RP").arg(repository().join(".github")).arg(scratch.path("action"))).ok();
    let keep = r#"printf %s "$OUTPUTS" > "$SCRATCH/outputs.json"; cp -R . "$SCRATCH/after""#;
    let steps = json!([
        { "run": r#"cp -R "$SCRATCH"/checkout/. ."# },
        { "id": "w", "uses": uses, "with": with },
        { "if": "always()", "env": { "OUTPUTS": "${{ toJSON(steps.w.outputs) }}" }, "run": keep },
    ]);
    let jobs = json!({ "measure": { "runs-on": "ubuntu-latest", "strategy": strategy, "steps": steps } });
    scratch.write("repo/w.yml", json!({ "on": ["push", "pull_request"], "jobs": jobs }).to_string());
    scratch.write("uploader/action.yml", UPLOADER);

    let path = |name: &str| scratch.path(name).display().to_string();
    let uploader = ACTION.split_whitespace().find(|word| word.starts_with("actions/upload-artifact@")).unwrap();
    let mut command = tool("act");
    isolate(&mut command).current_dir(scratch.path("repo")).env("ACT_DISABLE_VERSION_CHECK", "1");
    command.env("PATH", job.env.get("PATH").cloned().unwrap_or_else(|| fake_path(job)));
    for outer in ["CARGO", "RUSTC", "RUSTFLAGS", "CARGO_TARGET_DIR"] {
        command.env_remove(outer);
    }
    command.args([&job.env["GITHUB_EVENT_NAME"], "-W", "w.yml", "-e", &job.env["GITHUB_EVENT_PATH"]]);
    command.args(["-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"]);
    command.args(["--container-daemon-socket", "-", "--artifact-server-addr", "127.0.0.1"]);
    command.args(["--cache-server-addr", "127.0.0.1", "--action-cache-path", &path("cache")]);
    command.args(["-s", &format!("GITHUB_TOKEN={TOKEN}"), "--env", &format!("SCRATCH={}", path(""))]);
    command.args(["--local-repository", &format!("maker/witness@v1={}", path("action"))]);
    command.args(["--local-repository", &format!("{uploader}={}", path("uploader"))]);
    let passed = |name: &str| {
        ["GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_REF"].contains(&name)
            || name.starts_with("ACTIONS_ID_TOKEN")
    };
    for (name, value) in job.env.iter().filter(|(name, _)| passed(name)) {
        command.args(["--env", &format!("{name}={value}")]);
    }
    Ran::of(&mut command)
}

#[test]
#[ignore = "needs act"]
fn a_pull_request_downloads_witness_comments_uploads_and_only_then_fails() {
    let job = Job::pull_request();
    publish(&job, &SMALL);
    job.hub.state().add_evidence(BASE, &evidence(super::job::ALL));
    job.scratch.wat(&format!("checkout/{ODD}.wasm"), super::job::MODULE);
    let out = format!("{ODD}\nout");
    let with = json!({
        "module": format!("{ODD}.wasm"),
        "invoke-with-args": "both:1,1\n\n both:0,1\n",
        "output-dir": out,
        "predicate-name": ODD,
        "fail-on-regression": true,
    });
    act(&job, "maker/witness@v1", with).exits(1).says("Regression: 1 lost proof");
    holds(&job.hub.comment(), &["MC/DC 50.0%: 1 lost proof"]);
    assert!(job.scratch.path("artifacts/witness-evidence/compliance-evidence.tar.gz").exists());
    assert!(job.scratch.path(&format!("after/{out}/{ODD}.json")).exists());
    assert!(!job.scratch.path("after/ran").exists());
}

#[test]
#[ignore = "needs act and cargo-wasi"]
fn a_plain_crate_gets_its_target_its_comment_and_its_badge_from_one_line() {
    let mut job = Job::pull_request();
    publish(&job, &SMALL);
    let library = "pub fn both(a: bool, b: bool) -> u8 {\n    if a && b { 7 } else { 9 }\n}\n\
        #[test]\nfn first() { assert_eq!((both(true, true), both(false, true)), (7, 9)); }\n";
    job.scratch.write("checkout/Cargo.toml", "[package]\nname = 'plain'\nedition = '2024'\n[workspace]");
    job.scratch.write("checkout/src/lib.rs", library);
    // This Rust has no target until the stand-in for rustup is asked for it.
    let cargo = Ran::of(tool("--path").arg("cargo-wasi")).ok().stdout;
    let (rust, log) = (std::path::Path::new(cargo.trim()).parent().unwrap().display(), job.scratch.path("rustup.log"));
    let log = log.display();
    script(&job.scratch, "rust/rustup", &format!("echo \"$*\" >> '{log}'"));
    let rustc = format!("[ -e '{log}' ] || set -- --sysroot=empty \"$@\"\nexec '{rust}/rustc' \"$@\"");
    script(&job.scratch, "rust/rustc", &rustc);
    job.env.insert("PATH", format!("{}:{rust}:{}", job.scratch.path("rust").display(), fake_path(&job)));

    act(&job, "maker/witness@v1", json!({})).ok();
    assert_eq!(job.scratch.read("rustup.log"), "target add wasm32-wasip1\n");
    // The tests prove `a`, and never make `b` false.
    holds(&job.hub.comment(), &["MC/DC 50.0%", "src/lib.rs:2"]);
    let outputs = job.scratch.json("outputs.json");
    let written = |name: &str| job.scratch.read(&format!("after/{}", outputs[name].as_str().unwrap()));
    holds(&written("badge-path"), &["<svg", "MC/DC: 50.0%"]);
    let figures = job.scratch.read("artifacts/witness-evidence/witness-figures.jsonl");
    assert!(figures == written("figures-path") && figures.lines().count() == 1);
    holds(&figures, &[r#""mcdc":{"covered":1,"total":2"#]);
}

#[test]
#[ignore = "needs act"]
fn a_pull_request_that_weakens_the_rules_is_named_and_fails() {
    let job = Job::pull_request();
    super::rules::open(&job, "checkout/", &super::rules::WEAKENING);
    let with = json!({ "witness-binary": WITNESS, "fail-on-regression": true });
    act(&job, "maker/witness@v1", with).exits(1).says("Regression: 4 weaker rules");
    super::rules::names_the_weakening(&job.hub.comment());
}

#[test]
#[ignore = "needs act"]
fn the_patch_gate_fails_and_then_passes_and_the_exports_are_offered() {
    let (usual, for_a_server) = ("maker/witness@v1", "maker/witness/.github/actions/witness-without-upload@v1");
    for (uses, calls, code, percent) in
        [(usual, &["new:1"][..], 1, "0.0"), (for_a_server, &["new:1", "new:0"], 0, "100.0")]
    {
        let job = Job::pull_request();
        super::patch::open(&job, "checkout/", calls);
        let ran = act(&job, uses, json!({ "witness-binary": WITNESS })).exits(code);
        assert_eq!(ran.stdout.contains("MC/DC of the patch is 0.0%, and the gate wants 100%"), code == 1);
        holds(&job.hub.comment(), &[&format!("Patch {percent}%")]);
        let outputs = job.scratch.json("outputs.json");
        assert_eq!(outputs["patch-percent"], percent);
        assert_eq!(job.scratch.path("artifacts").exists(), uses == usual);
        for (format, start) in [("cobertura", "<?xml"), ("junit", "<?xml"), ("sarif", "{"), ("markdown", "###")] {
            let path = outputs[format!("{format}-path")].as_str().unwrap();
            assert!(job.scratch.read(&format!("after/{path}")).starts_with(start));
        }
    }
}

#[test]
#[ignore = "needs act, python and cosign"]
fn a_tag_is_signed_keylessly_and_attached_through_the_old_path() {
    let mut job = Job::push("refs/tags/v1.2.0");
    let sigstore = job.with_sigstore(&[]);
    job.scratch.wat(&format!("checkout/{ODD}.wasm"), super::job::MODULE);
    let with = json!({
        "module": format!("{ODD}.wasm"),
        "invoke-with-args": super::job::ALL,
        "output-dir": format!("{ODD}\nout"),
        "upload-to-release": true,
        "witness-binary": WITNESS,
        "signing-config": job.scratch.path("signing_config.json"),
        "trusted-root": job.scratch.path("trusted_root.json"),
    });
    act(&job, "maker/witness/.github/actions/witness@v1", with).ok();
    let outputs = job.scratch.json("outputs.json");
    assert_eq!(outputs["mcdc-percent"], "100.0");
    let archive = std::fs::read(job.scratch.path("after").join(outputs["archive-path"].as_str().unwrap())).unwrap();
    assert!(job.scratch.path("after").join(outputs["bundle-path"].as_str().unwrap()).is_file());

    let (assets, name) = (job.hub.assets(), "r-v1.2.0-compliance-evidence.tar.gz");
    assert!(assets.len() == 3 && assets[name] == archive);
    for (asset, bytes) in assets {
        job.scratch.write(&asset, bytes);
    }
    let signer =
        ["--trusted-root=trusted_root.json", "--certificate-identity", IDENTITY, "--certificate-oidc-issuer", ISSUER];
    job.scratch.witness(&[&["verify", name, "--check-content"], &signer[..]].concat()).ok();
    let mut cosign = tool("cosign");
    cosign.args(["verify-blob", name, "--bundle", &format!("{name}.sigstore.json")]).args(signer);
    Ran::of(sigstore.confine(&mut cosign).current_dir(job.scratch.root())).ok();
}

#[test]
#[ignore = "needs act"]
fn a_matrix_overwrites_nothing_and_its_builds_see_no_credential() {
    let mut job = Job::push("refs/tags/v1.2.0");
    job.env.insert("ACTIONS_ID_TOKEN_REQUEST_URL", job.hub.url());
    job.env.insert("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job-secret".to_owned());
    // The build's parent is witness, whose own parent must be act, and no shell of the Action.
    let build =
        format!(r#"({PRINT}; echo "above: $(ps -o comm= -p $(ps -o ppid= -p $PPID))") >> "$SCRATCH/build.txt""#);
    let tests = "test = [{ name = 't', invoke = 'both:1,1' }]";
    let config = format!("[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\nbuild = '''{build}'''\n{tests}");
    job.scratch.write("checkout/witness.toml", config).wat("checkout/m.wasm", super::job::MODULE);
    // act does not give the size of a matrix, which is the default of `release-parts`.
    let with = json!({
        "witness-binary": WITNESS,
        "sign": false,
        "upload-to-release": true,
        "publish-release": true,
        "release-parts": 2,
    });
    let strategy = json!({ "max-parallel": 1, "matrix": { "board": ["arm", "riscv"] } });
    act_with(&job, strategy, "maker/witness@v1", with).ok();
    let assets: Vec<String> = job.hub.assets().into_keys().collect();
    assert!(assets.len() == 2 && assets[0].contains("-arm-") && assets[1].contains("-riscv-"), "{assets:?}");
    assert_eq!(job.scratch.path("artifacts").read_dir().unwrap().count(), 2);
    assert_eq!(job.hub.state().releases[0]["draft"], false);
    has_no_credential(&job.scratch.read("build.txt"));
    holds(&job.scratch.read("build.txt"), &["above: act"]);
}

#[test]
fn every_input_reaches_its_flag_and_every_input_and_output_is_documented() {
    let action: Value = serde_saphyr::from_str(ACTION).unwrap();
    let names = |part: &str| action[part].as_object().unwrap().keys();
    let (help, manual) =
        (crate::support::Scratch::new().witness(&["action", "--help"]).ok().stdout, super::docs::MANUAL);
    let step = &action["runs"]["steps"][1];
    for name in names("inputs").filter(|name| !name.starts_with("witness-") && *name != "github-token") {
        let variable = format!("IN_{}", name.replace('-', "_").to_uppercase());
        assert_eq!(step["env"][&variable], format!("${{{{ inputs.{name} }}}}"));
        holds(step["run"].as_str().unwrap(), &[&format!(r#"${{{variable}:+"--{name}=${variable}"}}"#)]);
        holds(&help, &[&format!("--{name} ")]);
    }
    names("inputs").chain(names("outputs")).for_each(|name| holds(manual, &[&format!("`{name}`")]));
}
