//! Ways in which a naive tool gives a false proof.

use witness_core::model::{Cause, ConditionStatus, Level, McdcReport, SourceLink};

use super::{check, compiled, tables, verdicts};

fn is_proved_at_source_level(report: &McdcReport) -> bool {
    let written = report.decisions.iter().filter(|decision| decision.level == Level::Source);
    written.flat_map(|decision| &decision.conditions).any(|condition| condition.status == ConditionStatus::Proved)
}

#[test]
#[ignore = "needs rustc"]
fn a_function_that_the_linker_drops_counts_as_unreached() {
    let source = "export fn f(a: bool) -> i32 { if a { 1 } else { 2 } }
    pub fn unused(a: bool, n: Option<u8>) -> bool {
        let n = match n { Some(n) => n, None => 0 };
        a && n > 0
    }";
    let report = compiled("m.rs", 0, source).measure("f:0 f:1");
    assert_eq!(tables(&report), ["a: F=F T=T: proved", "a, n > 0: : dead dead", "not compiled: a && n > 0"]);
    // Three conditions and two arms.
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (1, 5));
    assert_eq!(report.files[0].lines_missed, [2, 3, 4]);
}

#[test]
#[ignore = "needs rustc"]
fn a_file_that_the_linker_drops_is_found_by_glob_or_dependency_file() {
    let scratch = crate::support::Scratch::new();
    scratch.write("spare.rs", "pub fn unused(a: bool, b: bool) -> bool { a || b }");
    scratch.write("m.rs", "pub mod spare; #[unsafe(no_mangle)] pub fn f() {}").compile("m.rs", 0);
    let expected = ["a, b: : dead dead", "not compiled: a || b"];
    assert_eq!(tables(&scratch.measure_with(&["--include", "*.rs"], "f:")), expected);
    scratch.write("m.d", "m.wasm: m.rs spare.rs\n\nm.rs:\nspare.rs:\n");
    assert_eq!(tables(&scratch.measure("f:")), expected);
}

#[test]
#[ignore = "needs rustc"]
fn a_hoisted_decision_is_not_proved() {
    let source = "export fn f(armed: i32, a: i32, x: i32, y: i32) -> i32 { if armed == 0 { return 0 } if a > 3 { x } else { y } }";
    let scratch = compiled("m.rs", 3, source);
    let report = scratch.measure("f:0,1,5,6 f:0,9,5,6");
    assert!(!is_proved_at_source_level(&report));
    assert!(tables(&report).contains(&"reshaped: a > 3".to_owned()));
    scratch.witness(&["report"]).ok().says("2 source decisions reshaped");
}

#[test]
#[ignore = "needs rustc"]
fn testing_one_of_two_merged_functions_does_not_prove_the_other() {
    let body = "(a: i32, b: i32) -> i32 { if a > 0 && b > 0 { core::hint::black_box(1) } else { 2 } }";
    let report = compiled("m.rs", 3, &format!("export fn f{body}\nexport fn g{body}")).measure("f:0,0 f:1,0 f:1,1");
    assert!(!is_proved_at_source_level(&report));
    assert_eq!(report.untraced.iter().map(|untraced| untraced.source_line).collect::<Vec<_>>(), [1, 2]);
}

#[test]
#[ignore = "needs rustc"]
fn a_pair_lies_within_one_instantiation() {
    let source = "trait Mode { fn on() -> bool; }
    struct A; impl Mode for A { fn on() -> bool { true } }
    struct B; impl Mode for B { fn on() -> bool { false } }
    struct C; impl Mode for C { fn on() -> bool { false } }
    fn go<T: Mode>(x: i32) -> bool { T::on() && x > 0 }
    export fn a(x: i32) -> bool { go::<A>(x) }
    export fn b(x: i32) -> bool { go::<B>(x) }
    export fn c(x: i32) -> bool { go::<C>(x) }";
    let report = compiled("m.rs", 0, source).measure("a:0 a:1 b:1");
    assert_eq!(tables(&report), ["T::on(), x > 0: F-=F TF=F TT=T: gap proved"]);
    assert_eq!(report.decisions[0].instantiations_not_run, ["m::go<m::C>"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_macros_arguments_are_read_as_expressions() {
    let source = "export fn f(a: i32, b: i32) { assert!(a > 0 && b > 0); }
    export fn g(a: i32) { assert!(a == 0, \"{a} is set\"); }";
    check(
        "m.rs",
        source,
        "f:1,1 f:0,1 f:1,0 g:0",
        &["a > 0, b > 0: F-=F TF=F TT=T: proved proved", "a == 0: T=T: gap"],
    );
}

#[test]
#[ignore = "needs rustc"]
fn a_decision_in_a_macros_body_is_named_there() {
    let source = "macro_rules! ok { ($a:expr, $b:expr) => { $a > 0 && $b > 0 } }
    export fn f(a: i32, b: i32) -> bool { ok!(a, b) }";
    let report = compiled("m.rs", 0, source).measure("f:1,1 f:0,1 f:1,0");
    assert_eq!(tables(&report), ["$a > 0, $b > 0: F-=F TF=F TT=T: proved proved"]);
    assert_eq!(report.decisions[0].source_line, Some(1));
}

#[test]
#[ignore = "needs clang"]
fn an_edit_that_keeps_positions_and_graph_is_caught_by_a_checksum_or_called_unverified() {
    let source = "int f(int a, int b) { if (a > 0 && b > 0) return 1; return 0; }";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(scratch.measure("f:1,1").files[0].link, SourceLink::Unverified);
    scratch.witness(&["report"]).ok().says("unverified");

    let flags = "--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -gdwarf-5 m.c -o m.wasm";
    scratch.tool("clang", &flags.split(' ').collect::<Vec<_>>()).ok();
    assert_eq!(scratch.measure("f:1,1").files[0].link, SourceLink::Checksum);
    scratch.write("m.c", source.replace("a > 0 && b > 0", "a < 1 || b < 1"));
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().says("m.c does not match the module");
    let report = scratch.measure("f:1,1");
    assert_eq!((report.files[0].link, report.decisions[0].cause), (SourceLink::Mismatched, Some(Cause::Changed)));
}

#[test]
#[ignore = "needs rustc"]
fn a_source_whose_lines_have_moved_is_not_used() {
    let source = "export fn f(a: bool, b: bool) -> bool {\n    a && b\n}\n";
    let scratch = compiled("m.rs", 0, source);
    scratch.write("m.rs", format!("\n\n{}", scratch.read("m.rs")));
    let report = scratch.measure("f:1,1");
    assert_eq!((report.files[0].link, report.decisions[0].cause), (SourceLink::Mismatched, Some(Cause::Changed)));
}

#[test]
#[ignore = "needs rustc"]
fn branchless_code_is_measured() {
    let source = "export fn f(a: i32, b: i32, c: i32, d: i32) -> bool { a < d && c < b }";
    let report = compiled("m.rs", 3, source).measure("f:0,9,5,20 f:30,40,5,20 f:0,3,5,20");
    assert_eq!(verdicts(&report), ["proved proved"]);
    assert_eq!(tables(&report)[1], "reshaped: a < d && c < b");
}
