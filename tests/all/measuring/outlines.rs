//! What clang says there is to cover in C and C++.

use witness_core::model::ItemKind;

use super::launcher::through_cc;
use super::*;

pub(super) fn missed(report: &McdcReport, kind: ItemKind) -> Vec<&str> {
    let items = report.files.iter().flat_map(|file| &file.items_missed);
    items.filter(|item| item.kind == kind).map(|item| item.text.as_str()).collect()
}

pub(super) fn cpp(source: &str, calls: &str) -> McdcReport {
    let scratch = Scratch::new();
    through_cc(
        scratch.write("m.cpp", source.replace("export", "extern \"C\"")),
        "-std=c++20 -fno-rtti m.cpp -o m.wasm",
    )
    .ok();
    scratch.measure(calls)
}

#[test]
#[ignore = "needs clang"]
fn a_macro_that_hides_control_flow_gives_no_statement_credit() {
    let bodies = [
        "NEVER { (void) n; } return 0;",
        "if (n > 5) n++; ELSE return 0; (void) n; return 1;",
        "LOOP { if (n < 5) return 0; } (void) n; return 1;",
    ];
    for body in bodies {
        let source =
            format!("#define NEVER if (0)\n#define ELSE else\n#define LOOP while (1)\nint f(int n) {{ n++; {body} }}");
        let report = compiled("m.c", 0, &source).measure("f:0");
        assert!(report.metrics.statement.covered <= 3, "{body}: {:?}", missed(&report, ItemKind::Statement));
    }
}

#[test]
#[ignore = "needs clang"]
fn an_inlined_destructor_that_traps_ends_the_credit() {
    let source = "struct Fuse { __attribute__((always_inline)) ~Fuse() { __builtin_trap(); } };
    export int f(int n) { if (Fuse fuse; n) return 1; (void) n; return 0; }";
    assert_eq!(missed(&cpp(source, "f:0"), ItemKind::Statement), ["return 1;", "(void) n;", "return 0;"]);
}

#[test]
#[ignore = "needs clang"]
fn a_lambda_counts_wherever_it_stands() {
    let places = [
        "using Less = decltype(@);",
        "int g(int (*h)() = @) { return 0; } int n = g();",
        "template <class T> auto v = @;",
    ];
    for place in places {
        let source = place.replace('@', "[] { return 1; }") + "\nexport int f() { return 0; }";
        assert!(!missed(&cpp(&source, "f"), ItemKind::Function).is_empty(), "{place}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_test_of_an_assertion_is_all_of_its_decision() {
    let source = "void fail(void) {}\n#define CHECK(x) ((void) ((x) || (fail(), 0)))\nvoid f(int a, int b) { CHECK(a > 0 && b > 0); }";
    let report = compiled("m.c", 0, source).measure("f:1,1");
    assert_eq!(
        (tables(&report), missed(&report, ItemKind::Call)),
        (vec!["a > 0, b > 0: TT=T: gap gap".to_owned()], vec!["fail()"])
    );
}

#[test]
#[ignore = "needs clang"]
fn a_trap_that_loops_for_ever_is_a_statement() {
    let report = compiled("m.c", 0, "int f(int n) { if (n < 0) { for (;;) {} } return n; }").measure("f:1");
    assert_eq!(missed(&report, ItemKind::Statement), ["for (;;) {}"]);
}

#[test]
#[ignore = "needs clang"]
fn a_truth_value_stays_one_through_a_constant_or_a_block() {
    for side in ["((a > 0) ^ 1)", "(1 & (a > 0))", "({ int v = a; v > 0; })"] {
        let source = format!("int f(int a, int b) {{ if ({side} != (b > 0)) return 1; return 0; }}");
        let mcdc = compiled("m.c", 0, &source).measure("f:1,1 f:0,1").metrics.mcdc;
        assert!(mcdc.total == 2 && mcdc.covered <= 1, "{side}: {mcdc:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn logic_that_libclang_shows_badly_is_never_lost() {
    let in_c = [
        "if ((_Generic(a, int: a && b, default: a || b) == 1) || c) return 1; return 0;",
        "int hot; while (hot = (a >= 0) != (c < 0), 1) break; return hot;",
        "int (*rows)[2 + ((a >= 0) != (c < 0))] = 0; return rows == 0;",
    ];
    for body in in_c {
        let report = compiled("m.c", 0, &format!("int f(int a, int b, int c) {{ {body} }}"));
        let mcdc = report.measure("f:1,1,0 f:0,0,0 f:0,0,1 f:1,0,1").metrics.mcdc;
        assert!(mcdc.covered < mcdc.total, "{body}");
    }
    let source = "int a, b; int g(int n = a && b); inline int unused() { return g(); } export int f() { return 0; }";
    assert_eq!(cpp(source, "f").metrics.mcdc.total, 1);
}

#[test]
#[ignore = "needs clang"]
fn a_generated_macro_does_not_take_the_decision_that_tests_it() {
    for body in ["if (READ(n)) n++; return n;", "return READ(n) ? 10 : 20;", "while (READ(n)) {} return 0;"] {
        let scratch = compiled("m.c", 0, &format!("#define READ(x) (x)\nint f(int n) {{ {body} }}"));
        let verdict = "name = 'v'\nmodule = 'm.wasm'\ngenerated = ['READ']\ntest = [{ name = 't', invoke = 'f:0' }]";
        scratch.write("witness.toml", format!("[gate]\nmcdc = 100\n[[verdict]]\n{verdict}"));
        scratch.witness(&["suite"]).exits(3).says("0/1");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_value_that_is_always_false_proves_nothing_where_it_is_assigned() {
    let source = "int f(int a, int b) { int ok; ok = a > 0 && (0 && b > 0); return ok; }";
    assert_eq!(compiled("m.c", 0, source).measure("f:1,1 f:0,1").metrics.mcdc.covered, 0);
}

#[test]
#[ignore = "needs clang"]
fn a_generated_macro_does_not_take_the_function_that_it_opens() {
    let source =
        "#define ISR(name) void name(void); void name(void)\nint n;\nISR(tick) { n++; }\nint f(void) { return n; }";
    let scratch = compiled("m.c", 0, source);
    let verdict = "name = 'v'\nmodule = 'm.wasm'\ngenerated = ['ISR']\ntest = [{ name = 't', invoke = 'f' }]";
    scratch.write("witness.toml", format!("[gate]\nfunction = 100\n[[verdict]]\n{verdict}"));
    scratch.witness(&["suite"]).exits(3);
}

#[test]
#[ignore = "needs clang"]
fn logic_is_not_judged_apart_from_what_masks_it() {
    for value in ["(a > 0 && b > 0) & false", "Level{a > 0 && b > 0} == Level{1} || c > 0"] {
        let source = format!("enum class Level : bool {{}}; export int f(int a, int b, int c) {{ return {value}; }}");
        let mcdc = cpp(&source, "f:1,1,0 f:0,0,0 f:0,0,1 f:1,0,1").metrics.mcdc;
        assert!(mcdc.covered < mcdc.total, "{value}");
    }
}
