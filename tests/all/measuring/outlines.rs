//! What clang says there is to cover in C and C++, and where witness gets its flags.

use witness_core::model::{Cause, ItemKind, OutlineSource};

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
fn an_operator_in_a_template_is_what_its_instantiations_make_it() {
    let source = "template <class T> int g(T a, T b, T c) { if ((a & b) || c) return 1; return 0; }
    export int f(int a, int b, int c) { return g<TYPE>(a, b, c); }";
    assert_eq!(
        tables(&cpp(&source.replace("TYPE", "bool"), "f:1,1,0 f:0,1,0")),
        ["a, b, c: FTF=F TT-=T: proved gap gap"]
    );
    assert_eq!(tables(&cpp(&source.replace("TYPE", "int"), "f:1,1,0 f:0,1,0")), ["a & b, c: FF=F T-=T: proved gap"]);
}

#[test]
#[ignore = "needs clang"]
fn a_fold_in_an_instantiation_that_libclang_does_not_show_proves_nothing() {
    let source = "struct Base { virtual bool has(int) { return false; } };
    template <int... N> struct Set : Base { bool has(int n) override { return ((n == N) || ...); } };
    export int f(int n) { Set<1, 2> set; Base *base = &set; return base->has(n); }";
    let report = cpp(source, "f:1 f:3");
    assert_eq!((report.metrics.mcdc.covered, report.untraced[0].cause), (0, Some(Cause::UnseenInstance)));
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
fn a_function_that_only_the_compiler_runs_is_no_obligation() {
    for used in ["int v[twice(2)] = {};", "static const int v[] = {twice(2)};", "enum { V = twice(2) };"] {
        let source = format!(
            "constexpr int twice(int n) {{ return n > 0 ? 2 * n : 0; }}\nexport int f() {{ {used} return 0; }}"
        );
        let metrics = cpp(&source, "f").metrics;
        assert_eq!((metrics.function.covered, metrics.function.total, metrics.mcdc.total), (1, 1, 0), "{used}");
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

const CONFIGURED: &str =
    "#if LEVEL > 1\nint extra(void) { return 1; }\n#endif\nint f(int n) { return n > 0 && n < 9; }";

#[test]
#[ignore = "needs clang"]
fn each_unit_of_one_command_is_recorded() {
    let scratch = Scratch::new();
    through_cc(
        scratch.write("g.c", "int g(void) { return 0; }").write("m.c", CONFIGURED),
        "-DLEVEL=1 g.c m.c -o m.wasm",
    )
    .ok();
    let report = scratch.measure("f:1 g");
    assert_eq!(Vec::from_iter(report.files.iter().map(|file| file.outline)), [Some(OutlineSource::Launcher); 2]);
    assert_eq!((missed(&report, ItemKind::Function).len(), report.account.configured_out.len()), (0, 1));
}

#[test]
#[ignore = "needs clang"]
fn what_guessed_flags_leave_out_counts_until_compile_commands_json_settles_it() {
    let scratch = compiled("m.c", 0, CONFIGURED);
    let report = scratch.measure("f:1");
    assert_eq!(
        (report.files[0].outline, missed(&report, ItemKind::Function)),
        (Some(OutlineSource::Guess), vec!["#if LEVEL > 1"])
    );

    let clang = crate::support::Ran::of(crate::support::tool("--path").arg("clang")).ok().stdout;
    let command = format!("{} --target=wasm32 -DLEVEL=1 -g -c m.c", clang.trim());
    scratch.write(
        "compile_commands.json",
        serde_json::json!([{"directory": scratch.root(), "file": "m.c", "command": command}]).to_string(),
    );
    let report = scratch.measure("f:1");
    assert_eq!(
        (report.files[0].outline, missed(&report, ItemKind::Function)),
        (Some(OutlineSource::CompileCommands), vec![])
    );
}

#[test]
#[ignore = "needs clang"]
fn without_libclang_no_gate_passes_and_replay_still_does() {
    let scratch = compiled("m.c", 0, "int f(int n) { if (n > 0) return 1; return 0; }");
    let test = |n: u8| format!("[[verdict.test]]\nname = 't{n}'\ninvoke = 'f:{n}'\n");
    scratch.write(
        "witness.toml",
        format!("[gate]\nmcdc = 100\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n{}{}", test(0), test(1)),
    );
    let without = |arguments: &[&str]| {
        crate::support::Ran::of(scratch.command(arguments).env("LIBCLANG_PATH", scratch.path("none")))
    };
    without(&["suite", "--out", "without"]).exits(3).says("apt install clang");

    scratch.witness(&["suite"]).ok();
    let evidence = "witness-output/compliance/verdict-evidence";
    without(&["verify", evidence, "--public-key", &format!("{evidence}/verifying-key.pub"), "--replay"]).ok();
}

#[test]
fn replay_without_libclang_withdraws_nothing_from_an_earlier_archive_of_c() {
    let (scratch, archives) = (Scratch::new(), crate::support::repository().join("tests/all/suite/archives"));
    let [archive, key] =
        ["tar.gz", "pem"].map(|kind| archives.join(format!("format-1-macros.{kind}")).display().to_string());
    let mut command = scratch.command(&["verify", &archive, "--public-key", &key, "--replay"]);
    let ran = crate::support::Ran::of(command.env("LIBCLANG_PATH", scratch.path("none")))
        .ok()
        .says("needs clang and libclang");
    assert!(!ran.stdout.contains("Withdrawn"), "{}", ran.stdout);
}

#[test]
#[ignore = "needs clang"]
fn a_trap_that_loops_for_ever_is_a_statement() {
    let report = compiled("m.c", 0, "int f(int n) { if (n < 0) { for (;;) {} } return n; }").measure("f:1");
    assert_eq!(missed(&report, ItemKind::Statement), ["for (;;) {}"]);
}

#[test]
#[ignore = "needs clang"]
fn of_two_commands_for_one_file_each_unit_gets_its_own() {
    let scratch = Scratch::new();
    scratch.write("m.c", "#if ONE\n__attribute__((export_name(\"f\"))) int f(void) { return 1; }\n#else\nint g(void) { return 2; }\n#endif");
    through_cc(&scratch, "-DONE=0 -c m.c -o g.o").ok();
    through_cc(&scratch, "-DONE=1 -c m.c -o f.o").ok();
    scratch.tool("clang", &["--target=wasm32", "-nostdlib", "-Wl,--no-entry", "f.o", "g.o", "-o", "m.wasm"]).ok();
    assert_eq!(missed(&scratch.measure("f"), ItemKind::Function), ["g"]);
}

#[test]
#[ignore = "needs clang"]
fn a_constant_of_one_unit_does_not_settle_the_variable_of_another() {
    let scratch = Scratch::new();
    scratch.write("h.h", "static int go(int a) { if (on && a) return 1; return 0; }");
    scratch.write("f.c", "static const int on = 1;\n#include \"h.h\"\nint f(int a) { return go(a); }");
    scratch.write("g.c", "int on = 1;\n#include \"h.h\"\nint g(int a) { return go(a); }");
    through_cc(&scratch, "f.c g.c -o m.wasm").ok();
    let mcdc = scratch.measure("f:0 f:1 g:0 g:1").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (2, 3));
}

#[test]
#[ignore = "needs clang"]
fn a_decision_in_a_template_goes_on_through_negations_and_casts() {
    let forms = ["not not (@)", "!!(@)", "bool(@)", "bool{@}", "T(@)", "Byte(@) == 1", "(@ ? T(1) : T(0)) != T(0)"];
    for form in forms {
        let source = "struct Other {}; bool operator!(Other); typedef unsigned char Byte;
        template <class T> int g(T a, T b, T c) { if (FORM || c > 0) return 1; return 0; }
        export int f(int a, int b, int c) { return g(a, b, c); }";
        let source = source.replace("FORM", &form.replace('@', "a > 0 && b > 0"));
        // Where `b > 0` is false, `c > 0` masks it.
        let mcdc = cpp(&source, "f:1,1,0 f:0,0,0 f:0,0,1 f:1,0,1").metrics.mcdc;
        assert_eq!((mcdc.covered, mcdc.total), (2, 3), "{form}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_code_tells_whether_an_unseen_instantiation_joins_truth_values() {
    let source = "template <class T> struct Pair { T a, b; int differs(); };
    template <class T> int Pair<T>::differs() { if (a != b) return 1; return 0; }
    template struct Pair<TYPE>;
    struct Base { virtual int run(int, int) { return 0; } };
    template <class T> struct Run : Base { int run(int a, int b) override { return Pair<T>{T(a), T(b)}.differs(); } };
    export int f(int a, int b) { Run<TYPE> run; return static_cast<Base &>(run).run(a, b); }";
    for (kind, is_full) in [("bool", false), ("int", true)] {
        let mcdc = cpp(&source.replace("TYPE", kind), "f:1,1 f:0,1").metrics.mcdc;
        assert_eq!(mcdc.covered == mcdc.total, is_full, "{kind}");
    }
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
fn a_switch_may_declare_its_value_or_take_it_from_a_template() {
    let source = "template <int N> int g() { switch (N) { case 1: return 5; default: return 6; } }
    export int f(int a) { switch (const int m = a + 1; m) { case 1: return g<1>(); default: return 0; } }";
    let metrics = cpp(source, "f:0 f:1").metrics;
    assert_eq!((metrics.branch.covered, metrics.branch.total), (2, 2));
}

#[test]
#[ignore = "needs clang"]
fn a_member_of_a_library_that_nothing_calls_counts() {
    for kind in ["rc", "rcT"] {
        let scratch = Scratch::new();
        for name in ["f", "used", "unused", "unrelated"] {
            let value = if name == "f" { "used()" } else { "1" };
            scratch.write(&format!("{name}.c"), format!("int used(void); int {name}(void) {{ return {value}; }}"));
            through_cc(&scratch, &format!("-c {name}.c -o {name}.o")).ok();
        }
        scratch.tool("llvm-ar", &[kind, "own.a", "used.o", "unused.o"]).ok();
        scratch.tool("llvm-ar", &[kind, "other.a", "unrelated.o"]).ok();
        through_cc(&scratch, "f.o own.a -o m.wasm").ok();
        assert_eq!(missed(&scratch.measure("f"), ItemKind::Function), ["unused"], "{kind}");
    }
}

#[test]
#[ignore = "needs clang"]
fn an_operand_counts_unless_the_compiler_gives_its_value() {
    let programs = [
        "bool on; constexpr const bool &get() { return on; } export int f(int a) { return (a > 0) != get(); }",
        "bool on; template <class T> struct Pin { static inline const bool low = on; };
        export int f(int a) { return (a > 0) != Pin<int>::low; }",
    ];
    for source in programs {
        let mcdc = cpp(source, "f:0 f:1").metrics.mcdc;
        assert_eq!((mcdc.covered, mcdc.total), (1, 2), "{source}");
    }
}

#[test]
#[ignore = "needs clang"]
fn logic_that_libclang_shows_badly_is_never_lost() {
    let in_c = [
        "if ((_Generic(a, int: a && b, default: a || b) == 1) || c) return 1; return 0;",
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
fn logic_in_a_template_is_no_call_because_a_constructor_takes_its_value() {
    let source = "struct Status { bool ok; Status(bool ok) : ok(ok) {} };
    template <class T> Status g(T a, T b, T c) { return (a > 0 && b > 0) || c > 0; }
    export int f(int a, int b, int c) { return g(a, b, c).ok; }";
    let mcdc = cpp(source, "f:1,1,0 f:0,0,0 f:0,0,1 f:1,0,1").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (2, 3));
}

#[test]
#[ignore = "needs clang"]
fn a_measured_fold_does_not_cover_for_an_unseen_one() {
    let source = "struct Base { virtual bool has(int) { return false; } };
    template <int... N> struct Set : Base { bool has(int n) override { return ((n == N) || ...); } };
    export int f(int n) { Set<1> one; Set<1, 2> two; Base *base = &two; return one.has(n) + base->has(n); }";
    let mcdc = cpp(source, "f:1 f:3").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (1, 2));
}

#[test]
#[ignore = "needs clang"]
fn a_variable_of_a_templates_type_is_a_statement() {
    let source = "int n; struct Lock { Lock() { n++; } };
    template <class L> void step(int a) { L first; if (a > 5) { L second; } }
    export int f(int a) { step<Lock>(a); return n; }";
    assert_eq!(missed(&cpp(source, "f:1"), ItemKind::Statement), ["L second;"]);
}
