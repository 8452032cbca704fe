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
    let ran = suite(project.wat("m.wasm", module), &["-v"]).exits(3);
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

#[test]
fn a_component_gets_no_socket_and_its_trap_does_not_pass_after_asking() {
    const ERRORS: &str = "unknown access-denied not-supported invalid-argument out-of-memory timeout concurrency-conflict \
        not-in-progress would-block invalid-state new-socket-limit address-not-bindable address-in-use remote-unreachable \
        connection-refused connection-reset connection-aborted datagram-too-large name-unresolvable \
        temporary-resolver-failure permanent-resolver-failure";
    let errors: String = ERRORS.split_whitespace().map(|name| format!(" \"{name}\"")).collect();
    for kind in ["tcp", "udp"] {
        let component = format!(
            r#"(component
  (import "wasi:sockets/{kind}@0.2.0" (instance $sockets (export "{kind}-socket" (type (sub resource)))))
  (alias export $sockets "{kind}-socket" (type $outer))
  (import "wasi:sockets/{kind}-create-socket@0.2.0" (instance $maker
    (export "{kind}-socket" (type $socket (eq $outer)))
    (type $families (enum "ipv4" "ipv6"))
    (export "ip-address-family" (type $family (eq $families)))
    (type $errors (enum{errors}))
    (export "error-code" (type $error (eq $errors)))
    (export "create-{kind}-socket" (func (param "address-family" $family) (result (result (own $socket) (error $error)))))))
  (core module $heap (memory (export "memory") 1))
  (core instance $heap (instantiate $heap))
  (core func $create (canon lower (func $maker "create-{kind}-socket") (memory (core memory $heap "memory"))))
  (core module $m
    (import "heap" "memory" (memory 1))
    (import "env" "create" (func $create (param i32 i32)))
    (func $fails (export "fails") (result i32) (call $create (i32.const 0) (i32.const 0)) (i32.load8_u (i32.const 0)))
    (func (export "traps") (if (call $fails) (then unreachable))))
  (core instance $m
    (instantiate $m (with "heap" (instance $heap)) (with "env" (instance (export "create" (func $create))))))
  (func (export "fails") (result bool) (canon lift (core func $m "fails")))
  (func (export "traps") (canon lift (core func $m "traps"))))"#
        );
        let project = project(
            "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n\
             test = [{ name = 'fails', invoke = 'fails', expect = 'true' }, { name = 'traps', invoke = 'traps', expect = 'trap' }]",
        );
        suite(project.wat("m.wasm", &component), &[]).exits(3).says(IN_DOUBT).says("it uses the network");
        assert_eq!(results(&report(&project, "v")), [("fails", "passed"), ("traps", "failed")]);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang"]
fn an_ordinary_test_does_not_pass_by_skipping_what_its_copy_leaves_out() {
    const TEST: &str = r#"#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
int main(int count, char **args) {
    if (!strcmp(args[1], "list")) for (DIR *folder = opendir(args[2]); readdir(folder);) {}
    else if (!strcmp(args[1], "make")) mkdir(args[2], 0777);
    else if (!fopen(args[2], "r")) puts("skipped");
    return 0;
}
"#;
    let tests = [
        ("open", ".git/HEAD", "failed"),
        ("open", "vectors/outside.txt", "failed"),
        ("list", "vectors", "failed"),
        ("open", "absent.txt", "passed"),
        ("open", "/dev/null", "passed"),
        ("list", ".", "passed"),
        ("make", "target", "passed"),
    ];
    let (project, outside) = (project(""), Scratch::new());
    project.write("t.c", TEST).tool("clang", &["--target=wasm32-wasi", "-g", "t.c", "-o", "m.wasm"]).ok();
    project.write("d/.git/HEAD", "x").write("d/target/CACHEDIR.TAG", "").write("d/vectors/inside.txt", "x");
    std::os::unix::fs::symlink(outside.write("a", "x").path("a"), project.path("d/vectors/outside.txt")).unwrap();
    let listed =
        tests.map(|(how, path, _)| format!("{{ name = '{how} {path}', args = ['{how}', '{path}'] }}")).join(",");
    let config = |dirs: &str| format!("[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\ndirs = [{dirs}]\ntest = [{listed}]");
    suite(project.write("witness.toml", config("'d::.'")), &[]).exits(3).says("its folder's copy leaves out");
    let found = report(&project, "v");
    assert_eq!(results(&found).iter().map(|test| test.1).collect::<Vec<_>>(), tests.map(|test| test.2));
    verify(&project, ARCHIVE, &["--replay"]).exits(3);

    project.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    for (how, path, result) in tests {
        project.witness(&["run", "p.wasm", "--dir=d::.", "--", how, path]).exits(if result == "passed" {
            0
        } else {
            3
        });
    }
    suite(project.write("witness.toml", config("'d::.', 'd/.git::.git'")), &[]).exits(3);
    assert_eq!(results(&report(&project, "v"))[0].1, "passed");
}
