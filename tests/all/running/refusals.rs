//! Input that `run` refuses, leaving no run behind.

use super::{LEAP, probed};
use crate::support::Scratch;

#[test]
fn a_wrong_call_is_refused_before_anything_runs() {
    let scratch = probed("", r#"(func (export "half") (param f32))"#);
    for (spec, reason) in [
        ("laep:2000", "no exported function `laep`. Did you mean `leap`?"),
        ("zzz", "It exports leap, half"),
        ("__witness_row_reset", "no exported function"),
        ("leap", "it needs 1 value (i32), not 0"),
        ("leap:1,2", "it needs 1 value (i32), not 2"),
        ("leap:4294967296", "`4294967296` is not a value of type i32"),
        ("leap:-2147483649", "not a value of type i32"),
        ("leap:1.5", "not a value of type i32"),
        ("half:1e39", "not a value of type f32"),
    ] {
        let ran = scratch.run_calls(&["leap:4", spec], &[]).exits(1).says(reason);
        assert!(!ran.stderr.contains("passed"), "{spec}");
    }
    scratch.run_probed(&[]).exits(1).says("there are no tests");
    scratch.run_probed(&["--invoke-all"]).exits(1).says("there are no tests");
    scratch.run_probed(&["--call-start"]).exits(1).says("not a WASI command");
    scratch.run_calls(&["leap:4"], &["--dir", "absent"]).exits(1).says("absent is not a folder");
    assert!(!scratch.path("witness-run.json").exists());
}

#[test]
fn wrong_usage_exits_with_2() {
    let scratch = Scratch::new();
    for args in
        [&["--timeout", "0"][..], &["--timeout", "nan"], &["--harness", "true", "--invoke", "a"], &["--env", "=a"]]
    {
        scratch.run_probed(args).exits(2);
    }
}

#[test]
fn a_module_must_be_the_one_that_its_manifest_describes() {
    let scratch = probed("", "");
    let run =
        |module| scratch.witness(&["run", module, "--manifest", "p.wasm.witness.json", "--invoke-with-args", "leap:4"]);
    run("m.wasm").exits(1).says("it is not instrumented; run p.wasm");
    run("absent.wasm").exits(1).says("cannot read absent.wasm");
    scratch.write("text.wasm", "(module)").write("cut.wasm", &std::fs::read(scratch.path("p.wasm")).unwrap()[..40]);
    run("text.wasm").exits(1).says("not WebAssembly");
    run("cut.wasm").exits(1).says("the manifest is of another module");
    scratch.wat("other.wasm", &format!("(module {LEAP} (func))"));
    scratch.witness(&["instrument", "other.wasm", "-o", "other-probed.wasm"]).ok();
    run("other-probed.wasm").exits(1).says("the manifest is of another module");
    scratch.witness(&["run", "m.wasm", "--invoke-all"]).exits(1).says("there is no m.wasm.witness.json");
}

#[test]
fn a_run_that_can_measure_nothing_is_refused() {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", r#"(module (func (export "nothing")))"#).probe(&[]);
    scratch.run_probed(&["--invoke-all"]).exits(1).says("nothing to measure");
    scratch.run_probed(&["--harness", "true"]).exits(1).says("nothing to measure");
}

#[test]
fn a_module_that_wasmtime_cannot_run_is_sent_to_a_harness() {
    for unsupported in ["(memory 1 1 shared)", "(func try catch_all end)"] {
        probed("", unsupported).run_calls(&["leap:4"], &[]).exits(1).says("a harness");
    }
}

#[test]
fn the_original_is_not_overwritten() {
    probed("", "").witness(&["instrument", "m.wasm", "-o", "./m.wasm"]).exits(1).says("is the input too");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_log_loses_nothing_and_a_link_stays_a_link() {
    let scratch = probed("", "");
    scratch.write("kept/q.wasm", "");
    std::os::unix::fs::symlink("kept/q.wasm", scratch.path("q.wasm")).unwrap();
    let full = std::fs::File::create("/dev/full").unwrap();
    assert!(scratch.command(&["instrument", "m.wasm", "-o", "q.wasm"]).stderr(full).status().unwrap().success());
    assert!(scratch.path("q.wasm").is_symlink());
    assert!(std::fs::read(scratch.path("kept/q.wasm")).unwrap().starts_with(b"\0asm"));
}
