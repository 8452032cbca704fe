//! A test that expects a failure does not pass on one that the sandbox caused.

use wasi_preview1_component_adapter_provider as adapters;

use super::*;

const IN_DOUBT: &str = "the sandbox may have decided its result";

/// Exits with 1 unless it can open `path` in its first folder.
fn opener(path: &str) -> Vec<u8> {
    let length = path.len();
    let text = format!(
        r#"(module
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 32) "{path}")
  (func (export "_start")
    (if (call $open (i32.const 3) (i32.const 0) (i32.const 32) (i32.const {length}) (i32.const 0)
          (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 16))
      (then (call $exit (i32.const 1))))))"#
    );
    wat::parse_str(text).unwrap()
}

fn as_component(module: Vec<u8>) -> Vec<u8> {
    let (name, adapter) =
        (adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapters::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER);
    let encoder = wit_component::ComponentEncoder::default().module(&module).unwrap();
    encoder.adapter(name, adapter).unwrap().encode().unwrap()
}

fn check_paths(build: fn(Vec<u8>) -> Vec<u8>) {
    let verdicts = [
        ("absent", "absent.txt", "['data::.']", "passed"),
        ("no_folder", "data/in.txt", "[]", "failed"),
        ("above", "../witness.toml", "['data::.']", "failed"),
        ("absolute", "home/me/in.txt", "['data::.']", "failed"),
        ("withheld", "node_modules", "['data::.']", "failed"),
    ];
    let project = project("");
    let mut config = String::new();
    for (name, path, dirs, _) in verdicts {
        project.write(&format!("{name}.wasm"), build(opener(path)));
        config += &format!("[[verdict]]\nname = '{name}'\nmodule = '{name}.wasm'\ndirs = {dirs}\n");
        config += "test = [{ name = 't', args = [], expect = 1 }]\n";
    }
    project.write("witness.toml", config).write("data/in.txt", "x").write("data/node_modules/a.js", "x");
    suite(&project, &[]).exits(3).says(IN_DOUBT);
    for (name, _, _, result) in verdicts {
        assert_eq!(results(&report(&project, name)), [("t", result)], "{name}");
    }
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
fn a_module_does_not_pass_for_want_of_a_file() {
    check_paths(|module| module);
}

#[test]
fn a_component_does_not_pass_for_want_of_a_file() {
    check_paths(as_component);
}

#[test]
fn run_knows_what_it_left_out_of_a_folder() {
    let project = project("");
    project.write("m.wasm", opener("node_modules")).write("data/in.txt", "x");
    project.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let run = || project.witness(&["run", "p.wasm", "--call-start", "--dir=data", "--expect-status=1"]);
    run().ok();
    project.write("data/node_modules/a.js", "x");
    run().exits(3).says(IN_DOUBT);
}

#[test]
fn no_trap_passes_after_a_stub_an_unsupported_call_or_a_limit() {
    let module = r#"(module
      (import "env" "sensor" (func $sensor (result i32)))
      (import "wasi_snapshot_preview1" "sock_shutdown" (func $socket (param i32 i32) (result i32)))
      (memory (export "memory") 1)
      (func (export "own") (if (i32.const 1) (then unreachable)))
      (func (export "stub") (if (i32.eqz (call $sensor)) (then unreachable)))
      (func (export "socket") (if (call $socket (i32.const 1) (i32.const 1)) (then unreachable)))
      (func (export "grow") (if (i32.lt_s (memory.grow (i32.const 100)) (i32.const 0)) (then unreachable)))
      (func $deep (export "deep") (call $deep)))"#;
    let names = ["own", "stub", "socket", "grow", "deep"];
    let tests = names.map(|name| format!("{{ name = '{name}', invoke = '{name}', expect = 'trap' }}")).join(", ");
    let project = project(&format!(
        "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nstub_imports = true\nmax_memory = 1\ntest = [{tests}]"
    ));
    let ran = suite(project.wat("m.wasm", module), &[]).exits(3);
    ran.says("`env::sensor`").says("sock_shutdown").says("the memory limit").says("out of call stack");
    let expected = names.map(|name| (name, if name == "own" { "passed" } else { "failed" }));
    assert_eq!(results(&report(&project, "v")), expected);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
fn a_components_trap_does_not_pass_after_a_stub() {
    let component = r#"(component
      (import "sensor" (func $sensor (result u32)))
      (core func $sensor (canon lower (func $sensor)))
      (core module $m
        (import "env" "sensor" (func $sensor (result i32)))
        (func (export "check") (if (i32.eqz (call $sensor)) (then unreachable))))
      (core instance $m (instantiate $m (with "env" (instance (export "sensor" (func $sensor))))))
      (func (export "check") (canon lift (core func $m "check"))))"#;
    let project = project(
        "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nstub_imports = true\n\
         test = [{ name = 't', invoke = 'check', expect = 'trap' }]",
    );
    suite(project.wat("m.wasm", component), &[]).exits(3).says(IN_DOUBT).says("`sensor`");
}
