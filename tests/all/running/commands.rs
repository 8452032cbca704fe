//! WASI commands, as modules and as components.

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER as ADAPTER,
};

use super::probed;
use crate::support::Scratch;

const RUNNER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int is_leap(int year) { return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0; }

int main(int argc, char **argv) {
    int from_stdin, from_file;
    scanf("%d", &from_stdin);
    fscanf(fopen("/data/year.txt", "r"), "%d", &from_file);
    int years[] = {atoi(argv[1]), atoi(getenv("YEAR")), from_stdin, from_file};
    for (int i = 0; i < 4; i++) printf("%d", is_leap(years[i]));
    time_t before = time(0);
    sleep(1000);
    printf(" %lld\n", time(0) - before);
    exit(argc - 2);
}
"#;

#[test]
fn a_command_is_judged_by_its_status_and_output() {
    let scratch = probed(
        r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
           (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))"#,
        r#"(memory (export "memory") 1) (data (i32.const 0) "\10\00\00\00\04\00\00\00") (data (i32.const 16) "a\nb\n")
           (func (export "_start")
             (drop (call $leap (i32.const 2004)))
             (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
             (call $exit (i32.const 200)))"#,
    );
    scratch.write("right", "a\nb\n").write("wrong", "a\nc\n");
    scratch.run_probed(&["--", "x", "y z"]).exits(3).says("it exited with status 200");
    assert_eq!(scratch.json("witness-run.json")["invoked"][0], r#"_start x "y z""#);
    assert_eq!(scratch.last_rows("leap"), [(vec![0], 2)]);

    let expect = |status, stdout| {
        scratch.run_calls(&["leap:1"], &["--call-start", "--expect-status", status, "--expect-stdout", stdout])
    };
    expect("200", "right").ok().says("2 passed");
    expect("1", "right").exits(3).says("expected 1, but it exited with status 200");
    expect("200", "wrong").exits(3).says(r#"expected "c\n" on line 2 of its output, but it printed "b\n""#);
}

#[test]
#[ignore = "needs clang"]
fn a_c_runner_gives_the_same_table_as_a_module_and_as_a_component() {
    let scratch = Scratch::new();
    scratch.write("runner.c", RUNNER).write("data/year.txt", "2000").write("in", "2100").write("out", "0101 1000\n");
    scratch.tool("clang", &["--target=wasm32-wasi", "-g", "runner.c", "-o", "m.wasm"]).ok();
    let measure = || {
        let flags = "--call-start --env YEAR=2004 --stdin in --dir data::/data --expect-stdout out -- 2001";
        let flags: Vec<&str> = flags.split(' ').collect();
        scratch.probe(&[]).run_probed(&flags).ok();
        let passing = (scratch.last_tables(), scratch.last_hits("is_leap"));
        scratch.run_probed(&[&flags[..], &["one too many"]].concat()).exits(3).says("exited with status 1");
        assert_eq!(scratch.last_tables(), passing.0);
        passing
    };
    let plain = measure();
    assert_eq!(plain.0["is_leap"].len(), 4);

    let module = std::fs::read(scratch.path("m.wasm")).unwrap();
    let encoder = wit_component::ComponentEncoder::default().module(&module).unwrap();
    scratch.write("m.wasm", encoder.adapter(ADAPTER_NAME, ADAPTER).unwrap().encode().unwrap());
    assert_eq!(measure(), plain);
}
