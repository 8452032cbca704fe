//! Decisions that a module shows by itself. A condition is true when its branch is taken.

use super::tables;
use crate::support::Scratch;

fn module(body: &str) -> Scratch {
    let scratch = Scratch::new();
    let function = format!("(func (export \"f\") (param $a i32) (param $b i32) (param $c i32) (result i32) {body})");
    scratch.wat("m.wasm", &format!("(module {function})"));
    scratch
}

/// Every way of recording must give the same tables.
#[track_caller]
fn check(body: &str, calls: &str, expected: &[&str]) {
    for flags in [&[][..], &["--single-memory"], &["--no-counters"], &["--no-counters", "--single-memory"]] {
        assert_eq!(tables(&module(body).measure_with(flags, calls)), expected, "{flags:?}");
    }
}

#[test]
fn branches_with_two_exits_are_one_decision() {
    let body = "(block $no (block $yes
          (block $third (br_if $third (local.get $a)) (br_if $yes (local.get $b)))
          (br_if $no (local.get $c))) (return (i32.const 7))) (i32.const 9)";
    check(body, "f:1,0,1 f:1,0,0 f:0,1,0 f:0,0,1", &["?, ?, ?: FFT=T FT-=F T-F=F T-T=T: proved proved proved"]);
}

#[test]
fn a_last_condition_that_is_a_value_has_a_probe() {
    let last = "(i32.gt_s (local.get $b) (i32.const 0))";
    let in_local = format!(
        "(local $r i32) (local.set $r (i32.const 1)) (block (br_if 0 (local.get $a)) (local.set $r {last})) (local.get $r)"
    );
    let as_result = format!("(if (result i32) (local.get $a) (then (i32.const 1)) (else {last}))");
    let returned = format!("(if (local.get $a) (then (return (i32.const 1)))) {last}");
    for body in [in_local, as_result, returned] {
        check(&body, "f:1,0,0 f:0,0,0", &["?, ?: FF=F T-=T: proved gap"]);
    }
}

#[test]
fn comparisons_joined_without_branches_are_all_evaluated() {
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("(i32.gt_s (local.get ${name}) (i32.const 0))"));
    let joined = format!("(i32.or (i32.and {a} {b}) {c})");
    let chosen = format!("(select (i32.const 4) (i32.const 5) {joined})");
    let branched = format!("(if {joined} (then (return (i32.const 4)))) (i32.const 5)");
    for body in [joined, chosen, branched] {
        check(&body, "f:1,1,0 f:0,1,0 f:0,1,1", &["?, ?, ?: FTF=F FTT=T TTF=T: proved gap proved"]);
    }
}

#[test]
fn a_branch_on_a_reference_is_a_decision() {
    let scratch = Scratch::new();
    let text = "(module (table 2 funcref) (elem (i32.const 0) $f) (func $f (export \"f\") (param i32) (result i32)
        (block (drop (br_on_null 0 (table.get (local.get 0)))) (return (i32.const 1))) (i32.const 0)))";
    scratch.wat("m.wasm", text);
    for flags in [&[][..], &["--single-memory"]] {
        assert_eq!(tables(&scratch.measure_with(flags, "f:0")), ["?: F=F: gap"]);
        assert_eq!(scratch.json("witness-run.json")["branches"][0]["hits"], 0);
        assert_eq!(tables(&scratch.measure_with(flags, "f:1 f:0")), ["?: F=F T=T: proved"]);
    }
}

#[test]
fn a_table_is_a_switch_with_an_obligation_for_each_distinct_target() {
    let body = "(block $x (block $y (block $z (br_table $x $y $x $z (local.get $a))) (return (i32.const 1)))
        (return (i32.const 2))) (i32.const 3)";
    let report = module(body).measure("f:0,0,0 f:2,0,0 f:9,0,0");
    assert!(report.decisions.is_empty());
    assert_eq!(report.switches[0].targets.iter().map(|target| target.hits).collect::<Vec<_>>(), [1, 0, 2]);
    assert_eq!((report.metrics.branch.covered, report.metrics.branch.total, report.metrics.mcdc.total), (2, 3, 0));
}

#[test]
fn a_billion_rounds_are_counted_exactly_in_the_same_room() {
    let scratch = module("(loop (br_if 0 (local.tee $a (i32.sub (local.get $a) (i32.const 1))))) (i32.const 0)");
    let room = scratch.measure("f:1,0,0").trace_health.bytes_used;
    let report = scratch.measure("f:1000000000,0,0");
    assert_eq!((tables(&report), report.trace_health.bytes_used), (vec!["?: F=F T=T: proved".to_owned()], room));
    assert_eq!(scratch.json("witness-run.json")["branches"][0]["hits"], 999_999_999);
}

#[test]
fn unreachable_tables_and_legacy_handlers_are_instrumented() {
    let scratch =
        module("(return (i32.const 1)) (block (br_table 0 0 (local.get $a))) (br_if 0 (local.get $a) (local.get $b))");
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let guards = &scratch.json("p.wasm.witness.json")["guards"];
    assert_eq!([&guards[0]["routine"], &guards[1]["routine"]], ["unreachable code"; 2]);
}

#[test]
#[ignore = "needs node22"]
fn a_legacy_try_that_yields_a_value_behaves_the_same() {
    let scratch = Scratch::new();
    let text = "(module (tag $e (param i32)) (func (export \"f\") (param i32) (result i32)
        try (result i32) local.get 0 if i32.const 7 throw $e end i32.const 1
        catch $e local.get 0 i32.const 2 i32.eq br_if 0 drop i32.const 8 end))";
    scratch.wat("m.wasm", text).witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let script = "const { f } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync('p.wasm'))).exports;
        console.log(f(0), f(1), f(2))";
    assert_eq!(scratch.tool("node22", &["-e", script]).ok().stdout, "1 8 7\n");
}

#[test]
fn missing_or_broken_debug_information_gives_object_level_and_advice() {
    let function = "(func (export \"f\") (param i32) (result i32) (select (i32.const 4) (i32.const 5) (local.get 0)))";
    for custom in ["", "(@custom \".debug_info\" \"\\ff\\ff\\ff\\ff\\01\")"] {
        let scratch = Scratch::new();
        scratch.wat("m.wasm", &format!("(module {function} {custom})"));
        scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().says("build with -g");
        let report = scratch.measure("f:0 f:1");
        assert_eq!(
            (tables(&report), report.scope.functions_without_debug_info),
            (vec!["?: F=F T=T: proved".to_owned()], 1)
        );
    }
}

#[test]
fn bad_input_is_refused_with_its_name_and_cause() {
    let scratch = module("(select (local.get $a) (local.get $b) (local.get $c))");
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let whole = std::fs::read(scratch.path("m.wasm")).unwrap();
    scratch.write("text.wasm", "(module)").write("empty.wasm", "").write("cut.wasm", &whole[..whole.len() / 2]);
    scratch.wat("typo.wasm", "(module (func (result i32) (i64.const 1)))");
    scratch.wat("future.wasm", "(module (type $f (func)) (type (cont $f)))");
    let causes = [
        ("text.wasm", "not a WebAssembly binary"),
        ("empty.wasm", "not a WebAssembly binary"),
        ("cut.wasm", "unexpected end"),
        ("typo.wasm", "type mismatch"),
        ("future.wasm", "stack switching"),
        ("p.wasm", "already instrumented"),
        ("absent.wasm", "No such file"),
    ];
    for (name, cause) in causes {
        scratch.witness(&["instrument", name, "-o", "out.wasm"]).exits(1).says(name).says(cause);
        assert!(!scratch.path("out.wasm").exists());
    }
}

#[test]
fn custom_sections_but_dwarf_survive_and_the_first_stays_first() {
    let scratch = Scratch::new();
    let text = "(module (@custom \"dylink.0\" (before first) \"\") (@custom \"note\" (after func) \"kept\")
        (func $named (export \"f\") (param i32) (if (local.get 0) (then))) (@custom \".debug_str\" \"stale\"))";
    scratch.wat("m.wasm", text).witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let bytes = std::fs::read(scratch.path("p.wasm")).unwrap();
    let customs = wasmparser::Parser::new(0).parse_all(&bytes).filter_map(|payload| match payload.unwrap() {
        wasmparser::Payload::CustomSection(section) => Some((section.name(), section.data())),
        _ => None,
    });
    let (names, contents): (Vec<&str>, Vec<&[u8]>) = customs.unzip();
    assert_eq!(names, ["dylink.0", "note", "name"]);
    assert_eq!((&bytes[11..19], contents[1]), (&b"dylink.0"[..], &b"kept"[..]));
    assert_eq!(tables(&scratch.measure("f:1")), ["?: T=T: gap"]);
}
