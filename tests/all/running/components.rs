//! Components: several core modules, nesting, WAVE values and stubbed imports.

use wasmparser::{Parser, Payload, Validator, WasmFeatures};

use super::{LEAP, YEARS, probed, rows_of_years};
use crate::support::Scratch;

/// Calls `$leap`, prints through `$say`, and then traps on 2100 and exits on 2000.
const DRIVER: &str = r#"
    (func $check (export "check") (param $year i32) (result i32) (local $is i32)
      (local.set $is (call $leap (local.get $year)))
      (call $say)
      (block (br_if 0 (i32.ne (local.get $year) (i32.const 2100))) unreachable)
      (block (br_if 0 (i32.ne (local.get $year) (i32.const 2000))) (call $exit (i32.const 1)))
      (local.get $is))"#;

fn two_cores() -> String {
    format!(
        r#"(component $outer
          (import "wasi:io/error@0.2.0" (instance $errors (export "error" (type (sub resource)))))
          (alias export $errors "error" (type $error))
          (import "wasi:io/streams@0.2.0" (instance $streams
            (export "error" (type $e (eq $error)))
            (export "output-stream" (type $stream (sub resource)))
            (type $fault (variant (case "last-operation-failed" (own $e)) (case "closed")))
            (export "stream-error" (type $f (eq $fault)))
            (export "[method]output-stream.blocking-write-and-flush"
              (func (param "self" (borrow $stream)) (param "contents" (list u8)) (result (result (error $f)))))))
          (alias export $streams "output-stream" (type $stream))
          (import "wasi:cli/stdout@0.2.0" (instance $stdout
            (export "output-stream" (type $s (eq $stream)))
            (export "get-stdout" (func (result (own $s))))))
          (import "wasi:cli/exit@0.2.0" (instance $exit (export "exit" (func (param "status" (result))))))
          (core module $rule {LEAP} (memory (export "memory") 1) (data (i32.const 16) "hello\n"))
          (core instance $rule (instantiate $rule))
          (alias core export $rule "memory" (core memory $memory))
          (core func $get (canon lower (func $stdout "get-stdout")))
          (core func $write (canon lower (func $streams "[method]output-stream.blocking-write-and-flush") (memory $memory)))
          (core func $exit (canon lower (func $exit "exit")))
          (core module $driver
            (import "rule" "leap" (func $leap (param i32) (result i32)))
            (import "wasi" "get" (func $get (result i32)))
            (import "wasi" "write" (func $write (param i32 i32 i32 i32)))
            (import "wasi" "exit" (func $exit (param i32)))
            (func $say (call $write (call $get) (i32.const 16) (i32.const 6) (i32.const 32)))
            {DRIVER})
          (core instance $driver (instantiate $driver (with "rule" (instance $rule))
            (with "wasi" (instance (export "get" (func $get)) (export "write" (func $write)) (export "exit" (func $exit))))))
          (func $check (param "year" u32) (result bool) (canon lift (core func $driver "check")))
          (instance $calendar (export "check" (func $check)))
          (export "demo:dates/calendar@1.0.0" (instance $calendar)))"#
    )
}

/// Every section but the core modules.
fn shell(bytes: &[u8]) -> Vec<&[u8]> {
    let (mut sections, mut in_module) = (Vec::new(), false);
    for payload in Parser::new(0).parse_all(bytes).map(Result::unwrap) {
        match payload {
            Payload::ModuleSection { .. } => in_module = true,
            Payload::End(_) => in_module = false,
            Payload::ComponentSection { .. } => {}
            other => sections.extend(other.as_section().filter(|_| !in_module).map(|(_, range)| &bytes[range])),
        }
    }
    sections
}

fn component(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", text).probe(&[]);
    let [original, instrumented] = ["m.wasm", "p.wasm"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    Validator::new_with_features(WasmFeatures::all()).validate_all(&instrumented).unwrap();
    assert_eq!(shell(&instrumented), shell(&original));
    scratch
}

#[test]
fn two_core_modules_give_the_plain_modules_tables_also_after_a_trap_and_an_exit() {
    let plain = probed(
        r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#,
        &format!("(func $say) {DRIVER}"),
    );
    let measure = |scratch: &Scratch, name: &str| {
        let specs = [2001, 2004, 2100, 2000, 2001].map(|year| format!("{name}:{year}"));
        let ran = scratch.run_calls(&specs.each_ref().map(String::as_str), &[]).exits(3);
        assert_eq!(scratch.last_results(), ["passed", "passed", "failed", "failed", "passed"]);
        (ran, (scratch.last_tables(), scratch.last_hits("leap"), scratch.last_hits("check")))
    };
    let (_, expected) = measure(&plain, "check");
    assert_eq!(plain.last_rows("leap"), [(vec![0, 4], 1), (vec![1], 2), (vec![2], 3), (vec![3], 3)]);
    assert_eq!(expected.2, [4, 3]);

    let scratch = component(&two_cores());
    for flags in [&[][..], &["--single-memory"]] {
        let (ran, measured) = measure(scratch.probe(flags), "demo:dates/calendar@1.0.0#check");
        assert_eq!(measured, expected);
        assert_eq!(ran.says("2004 -> true").stderr.matches("hello\n").count(), 5);
    }
    scratch.run_calls(&["check:4"], &[]).exits(1).says("Did you mean `demo:dates/calendar@1.0.0#check`?");
}

#[test]
fn every_instance_of_a_nested_module_is_read_once() {
    let scratch = component(&format!(
        r#"(component $outer
          (core module $rule {LEAP})
          (component $middle
            (component $inner
              (alias outer $outer $rule (core module $rule))
              (core instance $rule (instantiate $rule))
              (func (export "leap") (param "year" u32) (result bool) (canon lift (core func $rule "leap"))))
            (instance $inner (instantiate $inner))
            (export "again" (instance $inner))
            (export "leap" (func $inner "leap")))
          (instance $first (instantiate $middle))
          (instance $second (instantiate $middle))
          (export "leap" (func $first "leap"))
          (export "second" (instance $second)))"#
    ));
    scratch.run_calls(&[YEARS[0], "second#leap:2004", "second#again#leap:2100", YEARS[3]], &[]).ok();
    assert_eq!(scratch.last_rows("leap"), rows_of_years());
    assert_eq!(scratch.last_hits("leap"), [1, 1, 1]);
    scratch.run_probed(&["--invoke-all"]).exits(1).says("there are no tests");
}

#[test]
fn a_module_that_cannot_be_followed_is_refused() {
    let scratch = component(&format!(
        r#"(component
          (core module $rule {LEAP})
          (component $user (import "rule" (core module $rule)) (core instance (instantiate $rule)))
          (instance (instantiate $user (with "rule" (core module $rule)))))"#
    ));
    scratch.run_calls(&["leap:4"], &[]).exits(1).says("cannot follow it");
}

/// `describe` takes a string, a list and a record, and returns the string.
pub fn wave_component() -> Scratch {
    component(&format!(
        r#"(component
          (core module $code {LEAP}
            (memory (export "memory") 1)
            (global $free (mut i32) (i32.const 64))
            (func (export "realloc") (param i32 i32 i32 i32) (result i32)
              (global.get $free)
              (global.set $free (i32.add (global.get $free) (i32.const 4096))))
            (func (export "describe") (param i32 i32 i32 i32 i32 i32 i32) (result i32)
              (i32.store (i32.const 0) (local.get 0))
              (i32.store (i32.const 4) (local.get 1))
              (drop (call $leap (local.get 4)))
              (i32.const 0))
            (func (export "open") (result i32) (i32.const 0)))
          (core instance $code (instantiate $code))
          (type $fields (record (field "year" u32) (field "month" (option u8))))
          (export $date "date" (type $fields))
          (type $rep (resource (rep i32)))
          (export $file "file" (type $rep))
          (func (export "open") (result (own $file)) (canon lift (core func $code "open")))
          (func (export "describe") (param "label" string) (param "days" (list u8)) (param "date" $date) (result string)
            (canon lift (core func $code "describe") (memory (core memory $code "memory")) (realloc (core func $code "realloc")))))"#
    ))
}

#[test]
fn arguments_and_results_are_wave() {
    let scratch = wave_component();
    let specs = [r#"describe:"a=b, c:(",[1, 2],{year: 2001, month: some(2)}"#, r#"describe("é", [], {year: 2004})"#];
    scratch.run_calls(&specs, &[]).ok().says(r#"-> "a=b, c:(""#).says(r#"-> "é""#);
    assert_eq!(scratch.last_rows("leap"), [(vec![0], 1), (vec![1], 2)]);

    scratch
        .run_calls(&[r#"describe:"a",[256],{year: 1}"#], &[])
        .exits(1)
        .says("`[256]` is not a value of type list<u8>");
    scratch.run_calls(&[r#"describe:"a""#], &[]).exits(1).says("it needs 3 values");
    scratch.run_calls(&[&format!("describe:{}", "[".repeat(50_000))], &[]).exits(1).says("nested more than");
    scratch.run_calls(&["open"], &[]).exits(1).says("resource");
}

#[test]
fn hardware_imports_are_stubbed_and_a_timeout_earns_nothing() {
    let scratch = component(&format!(
        r#"(component
          (import "hal:bus/adc@0.1.0" (instance $adc
            (export "channel" (type $channel (sub resource)))
            (export "[constructor]channel" (func (result (own $channel))))
            (export "[method]channel.read" (func (param "self" (borrow $channel)) (result u32)))))
          (core func $open (canon lower (func $adc "[constructor]channel")))
          (core func $read (canon lower (func $adc "[method]channel.read")))
          (core module $code
            (import "adc" "open" (func $open (result i32)))
            (import "adc" "read" (func $read (param i32) (result i32)))
            {LEAP}
            (func (export "sample") (result i32) (local $channel i32)
              (drop (call $read (local.tee $channel (call $open))))
              (call $leap (call $read (local.get $channel))))
            (func (export "spin") (drop (call $leap (i32.const 1))) (loop (br 0))))
          (core instance $code (instantiate $code
            (with "adc" (instance (export "open" (func $open)) (export "read" (func $read))))))
          (func (export "spin") (canon lift (core func $code "spin")))
          (func (export "sample") (result bool) (canon lift (core func $code "sample"))))"#
    ));
    scratch.run_probed(&["--invoke-all"]).exits(1).says("hal:bus/adc@0.1.0#[method]channel.read");
    scratch.run_probed(&["--invoke-all", "--stub-imports", "--timeout", "0.5"]).exits(3).says("sample -> true");
    assert_eq!(scratch.last_results(), ["timed-out", "passed"]);
    assert_eq!(scratch.last_rows("leap"), [(vec![1], 3)]);
    assert_eq!(scratch.json("witness-run.json")["setting"]["stubbed_imports"].as_array().unwrap().len(), 3);
}
