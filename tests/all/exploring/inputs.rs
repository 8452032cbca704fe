//! A command's standard input and arguments, and a component's typed values.

use super::*;

/// Exits with 0. It branches on a magic number at the start of its input, and on its first argument's first byte.
const COMMAND: &str = r#"(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_get" (func $arguments (param i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\40\00\00\00\10\00\00\00")
  (func $on_input (if (i32.eq (i32.load (i32.const 64)) (i32.const 0x46464952)) (then (i32.store (i32.const 16) (i32.const 1)))))
  (func $on_argument
    (if (i32.eq (i32.load8_u (i32.load (i32.const 132))) (i32.const 0x7a)) (then (i32.store (i32.const 16) (i32.const 2)))))
  (func (export "_start")
    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
    (drop (call $arguments (i32.const 128) (i32.const 256)))
    (call $on_input)
    (call $on_argument)))"#;

const COMPONENT: &str = r#"(component
  (core module $code
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 64))
    (func (export "fits") (param $size i32) (param $is_given i32) (param $limit i32) (result i32)
      (block $no
        (br_if $no (i32.ne (local.get $size) (i32.const 2)))
        (br_if $no (i32.ne (local.get $limit) (i32.const 54321)))
        (return (i32.const 1)))
      (i32.const 0))
    (func (export "greets") (param $text i32) (param $length i32) (result i32)
      (if (result i32) (i32.eq (i32.load16_u (local.get $text)) (i32.const 0x6968)) (then (i32.const 1)) (else (i32.const 0)))))
  (core instance $code (instantiate $code))
  (type $sizes (enum "small" "medium" "large"))
  (export $size "size" (type $sizes))
  (type $orders (record (field "size" $size) (field "limit" (option u16))))
  (export $order "order" (type $orders))
  (func (export "fits") (param "order" $order) (result bool) (canon lift (core func $code "fits")))
  (func (export "greets") (param "text" string) (result bool)
    (canon lift (core func $code "greets") (memory (core memory $code "memory")) (realloc (core func $code "realloc")))))"#;

#[test]
fn a_command_gets_standard_input_and_arguments() {
    let scratch = project(COMMAND, &[]);
    scratch
        .write("witness.toml", format!("{VERDICT}[[verdict.test]]\nname = 'plain'\nargs = ['x']\nstdin = 'hello'\n"));
    let answer = explore(&scratch, 20_000);
    let found = list(&answer["found"]);
    assert!(found.iter().any(|found| found["stdin"] == "RIFF" && found["result"] == "0"), "{answer}");
    assert!(found.iter().any(|found| found["args"][0] == "z"), "{answer}");
    assert_eq!(open(&paste(&scratch, 20_000)), 0);
}

#[test]
fn a_component_gets_values_of_its_types() {
    let scratch = project(COMPONENT, &["fits:{size: small, limit: some(1)}", "greets:\"yo\""]);
    let found = invoked(&explore(&scratch, 20_000)["found"]).join(" ");
    assert!(found.contains("fits:{size: large, limit: some(54321)}") && found.contains("greets:\"hi\""), "{found}");
    assert_eq!(open(&paste(&scratch, 20_000)), 0);
}
