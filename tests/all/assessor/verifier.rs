//! The page in Chromium and the component in wasmtime, against the command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wasmtime::component::{Component, Linker, Val};
use wasmtime::{Engine, Store};
use witness::evidence::{SecretKey, pack};

use crate::evidence::forger::Forger;
use crate::evidence::sample;
use crate::support::{Ran, Scratch, repository};

static PACKAGED: LazyLock<PathBuf> = LazyLock::new(|| {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verifier");
    let mut script = Command::new(repository().join("scripts/package-verifier"));
    // What cargo tells a test of its package would make build scripts run again.
    let own = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    std::env::vars().map(|(name, _)| name).filter(own).for_each(|name| _ = script.env_remove(name));
    Ran::of(script.arg(&out).arg("dev")).ok();
    out
});

const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";
const RUN: &str = "witness-output/compliance/verdict-evidence/gate/run.json";

/// A suite that has run. By the definition, its three tests prove `a` and `b`, and leave `c` open.
fn measured() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("gate.c", "int gate(int a, int b, int c) {\n    return (a > 0 && b > 0) || c > 0;\n}\n")
        .compile("gate.c", 0);
    let test =
        |values| format!("[[verdict.test]]\nname = '<img src=x>{values}'\ninvoke = 'gate:{values}'\nexpect = 0\n");
    let tests = ["1,1,0", "0,1,0", "1,0,0"].map(test).concat();
    scratch.write("r.csv", "id,title\nREQ-1,It shall gate\n");
    scratch.witness(&["keygen", "--secret", "key", "--public", "key.pub"]).ok();
    for (out, top, tests, status) in [
        ("passed", "", &test("0,0,0"), 0),
        ("gated", "gate = { mcdc = 100 }", &test("0,0,0"), 3),
        ("witness-output", "requirements = ['r.csv']\ngate = { requirements = 100 }", &tests, 3),
    ] {
        scratch.write("witness.toml", format!("{top}\n[[verdict]]\nname = 'gate'\nmodule = 'm.wasm'\n{tests}"));
        scratch.witness(&["suite", "--secret-key", "key", "--out", out]).exits(status);
    }
    scratch
}

#[test]
#[ignore = "needs clang, a Rust with the Wasm target, chromium, playwright and pdftotext"]
fn the_page_verifies_from_disk_or_served_and_names_what_is_wrong() {
    let scratch = measured();
    let mut changed = witness_verify::archive::unpack(&std::fs::read(scratch.path(ARCHIVE)).unwrap()).unwrap();
    *changed.get_mut("gate/source.wasm").unwrap().last_mut().unwrap() ^= 1;
    let mut forger = Forger::new();
    forger.edit_report(|report| report["decisions"][0]["conditions"][2]["status"] = "proved".into());
    scratch
        .write("changed.tar.gz", pack(&changed).unwrap())
        .write("forged.tar.gz", pack(forger.signed()).unwrap())
        .write("earlier.tar.gz", include_bytes!("../suite/archives/format-1.tar.gz"))
        .write("earlier.pem", include_bytes!("../suite/archives/format-1.pem"))
        .write("sample.pem", sample::key().public().pem().unwrap())
        .write("other.pub", SecretKey::generate().unwrap().public().raw().unwrap());
    let [chromium, pdftotext] = ["chromium", "pdftotext"].map(|name| scratch.tool("--path", &[name]).ok().stdout);
    let paths = [repository().join("tests/all/assessor/page.py"), PACKAGED.join("witness-verify.html")];
    let args = [paths[0].to_str().unwrap(), chromium.trim(), pdftotext.trim(), paths[1].to_str().unwrap(), ARCHIVE];
    scratch.tool("python", &args).ok().says("all checks passed");
}

#[test]
#[ignore = "needs clang and a Rust with the Wasm target"]
fn the_component_says_what_the_command_says() {
    let scratch = measured();
    // Unoptimised code compiles sooner.
    let engine = Engine::new(
        wasmtime::Config::new()
            .cranelift_opt_level(wasmtime::OptLevel::None)
            .cranelift_regalloc_algorithm(wasmtime::RegallocAlgorithm::SinglePass),
    )
    .unwrap();
    let component = Component::from_file(&engine, PACKAGED.join("witness-reporter.wasm")).unwrap();
    let mut store = Store::new(&engine, ());
    let instance = Linker::new(&engine).instantiate(&mut store, &component).unwrap();
    let interface = component.get_export_index(None, "pulseengine:witness/reporter@1.1.0").unwrap();
    let mut call = |name, arguments: [Val; 2]| {
        let function =
            instance.get_func(&mut store, component.get_export_index(Some(&interface), name).unwrap()).unwrap();
        let mut results = [Val::Bool(false)];
        function.call(&mut store, &arguments, &mut results).unwrap();
        let [Val::Result(result)] = results else { panic!("{results:?}") };
        result.map(|value| *value.unwrap()).map_err(|error| format!("{error:?}"))
    };
    let bytes = |name| Val::List(std::fs::read(scratch.path(name)).unwrap().into_iter().map(Val::U8).collect());

    for criterion in [None, Some("unique-cause")] {
        let flags = ["report", "--input", RUN, "--format", "mcdc-json", "--criterion", criterion.unwrap_or("masking")];
        let criterion = Val::Option(criterion.map(|name| Val::Enum(name.into()).into()));
        assert_eq!(call("judge", [bytes(RUN), criterion]), Ok(Val::String(scratch.witness(&flags).ok().stdout)));
    }
    assert!(call("judge", [Val::List(Vec::new()), Val::Option(None)]).unwrap_err().contains("not a witness run"));
    assert!(call("verify", [bytes(ARCHIVE), bytes("gate.c")]).unwrap_err().contains("cannot use the key"));

    let Ok(Val::Record(fields)) = call("verify", [bytes(ARCHIVE), bytes("key.pub")]) else { panic!() };
    let (_, Val::String(json)) = &fields[0] else { panic!() };
    let mut ours: serde_json::Value = serde_json::from_str(json).unwrap();
    let flags = ["verify", ARCHIVE, "--public-key", "key.pub", "--check-content", "--format", "json"];
    let mut command = scratch.witness(&flags).exits(3).json();
    for result in [&mut ours, &mut command] {
        result["checks"].as_array_mut().unwrap().retain(|check| check["name"] != "readable");
    }
    for field in ["ok", "passed", "checks", "recomputed", "scope", "heading", "release", "sha256"] {
        assert_eq!(ours[field], command[field]);
    }
}
