//! Deep nesting, wide decisions and large files end in a result or a refusal.

use std::process::Command;

use super::{compiled, tables};
use crate::support::{Ran, Scratch, WITNESS};

/// With 4 GB of address space and 120 seconds of processor time.
fn instrument_capped(scratch: &Scratch) -> Ran {
    let script = "ulimit -v 4000000 -t 120; exec \"$0\" instrument m.wasm -o p.wasm --include '*'";
    Ran::of(Command::new("bash").args(["-c", script, WITNESS]).current_dir(scratch.root()))
}

#[test]
fn deeply_nested_blocks_do_not_overflow_the_stack() {
    let depth = 30_000;
    let body = "local.get 0 if block loop ".repeat(depth) + &"end end end ".repeat(depth);
    let scratch = Scratch::new();
    instrument_capped(scratch.wat("m.wasm", &format!("(module (func (param i32) {body}))"))).ok();
    assert_eq!(scratch.json("p.wasm.witness.json")["branches"].as_array().unwrap().len(), 2 * depth);
}

#[test]
fn deeply_nested_source_does_not_overflow_the_stack() {
    let depth = 5_000;
    let groups = format!("{}a{}", "a && !(".repeat(depth), ")".repeat(depth));
    let blocks = format!("{}{}", "{ ".repeat(depth), "} ".repeat(depth));
    let scratch = Scratch::new();
    scratch.write("deep.c", format!("int f(int a) {{ {blocks} return {groups}; }}"));
    scratch.write(
        "deep.rs",
        format!("fn f(a: bool) -> bool {{ {blocks} {}a && a{} }}", "m!(".repeat(depth), ")".repeat(depth)),
    );
    instrument_capped(scratch.wat("m.wasm", "(module)")).ok();
    assert_eq!(scratch.json("p.wasm.witness.json")["files"].as_array().unwrap().len(), 2);
}

#[test]
fn a_module_past_the_size_limit_is_refused_unread() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path("m.wasm")).unwrap().set_len(witness_wasm::MAX_MODULE_BYTES + 1).unwrap();
    instrument_capped(&scratch).exits(1).says("m.wasm").says("larger than the limit");
}

#[test]
#[ignore = "needs clang and rustc"]
fn too_many_eager_operands_never_pass_for_one_condition() {
    let all = |n: usize| (0..n).map(|limit| format!("(a > {limit})")).collect::<Vec<_>>().join(" & ");
    let c = |n| format!("int f(int a) {{ if ({}) return 1; return 0; }}", all(n));
    let rust = |n| format!("export fn f(a: i32) -> i32 {{ if {} {{ 1 }} else {{ 0 }} }}", all(n));
    for (file, source) in [("m.c", &c as &dyn Fn(usize) -> String), ("m.rs", &rust)] {
        let report = compiled(file, 0, &source(8)).measure("f:0 f:99");
        assert_eq!((report.decisions[0].conditions.len(), report.untraced.len()), (8, 0));
        for operands in [9, 30] {
            let report = compiled(file, 0, &source(operands)).measure("f:0 f:99");
            assert!(report.untraced[0].detail.contains("too many conditions"));
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_decision_with_too_many_paths_stays_in_the_report_unproved() {
    // With n pairs there are 2^(n+1) - 1 paths.
    let pairs = |n: usize| (0..n).map(|bit| format!("(a >> {bit} & 1 || b)")).collect::<Vec<_>>().join(" && ");
    let source =
        format!("int f(int a, int b) {{ return {}; }}\nint g(int a, int b) {{ return {}; }}", pairs(15), pairs(16));
    let scratch = compiled("m.c", 0, &source);
    for flags in [&[][..], &["--single-memory"]] {
        let report = scratch.measure_with(flags, "f:0,1 g:0,1");
        assert!(tables(&report)[0].contains(&format!(": {}=T: ", "FT".repeat(15))));
        assert!(report.decisions[1].truth_table.is_empty());
        assert!(report.decisions[1].note.as_ref().unwrap().contains("more than 65536 paths"));
        assert_eq!(report.metrics.mcdc.total, 62);
    }
}

/// Engines allow 50,000 locals in a function, and probes need a few.
#[test]
fn a_function_with_the_most_locals_still_gets_its_probes() {
    let copy = |local| format!("local.get 0 local.set {local} local.get {local} if end ");
    let (locals, body) = (" i32".repeat(49_999), (1..50_000).step_by(500).map(copy).collect::<String>());
    let scratch = Scratch::new();
    scratch.wat("m.wasm", &format!("(module (func (export \"f\") (param i32) (local{locals}) {body}))"));
    assert_eq!(super::verdicts(&scratch.measure("f:0 f:1")), ["proved"; 100]);
}

#[test]
#[ignore = "needs rustc"]
fn sources_with_too_many_conditions_are_refused_with_the_remedy() {
    use witness_wasm::{Input, Options};
    let scratch = compiled("m.rs", 0, "export fn f(a: bool, b: bool, c: bool) -> bool { a && b || c }");
    let bytes = std::fs::read(scratch.path("m.wasm")).unwrap();
    let with_limit = |most| {
        let options = Options { max_conditions: Some(most), ..super::default_options(&scratch) };
        witness_wasm::instrument(&[Input { name: "m.wasm", instrumented_name: "p.wasm", bytes: &bytes }], &options)
    };
    assert!(with_limit(3).is_ok());
    let refusal = with_limit(2).err().unwrap().to_string();
    assert!(refusal.contains("3 conditions") && refusal.contains("measure the code in parts"), "{refusal}");
}
