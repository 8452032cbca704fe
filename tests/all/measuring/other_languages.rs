//! C++ at source level, and Zig at object level.

use witness_core::model::Level;

use super::{check, compiled, tables, verdicts};
use crate::support::Scratch;

#[test]
#[ignore = "needs clang"]
fn cpp_templates_lambdas_methods_and_range_loops() {
    let source = "namespace pump {
    struct Valve { int level; bool open(bool armed) const { return armed and not (level > 5); } };
    template <class T> bool within(T x) { if constexpr (sizeof(T) > 1 && true) return x > 0 && x < 9; else return false; }
    }
    struct Lock { ~Lock() {} explicit operator bool() const { return true; } };
    extern \"C\" int f(int n) {
        int levels[] = {n, 7}, count = 0;
        auto odd = [&](int k) { return k % 2 == 1 || k == n + 1; };
        for (int level : levels) count += pump::Valve{level}.open(odd(level));
        if (int half = n / 2; half > 0 && Lock{}) count++;
        return count + pump::within(n) + pump::within(n * 1L);
    }";
    let report = compiled("m.cpp", 0, source).measure("f:0 f:3");
    let expected = [
        "armed, level > 5: F-=F TF=T TT=F: proved proved",
        "x > 0, x < 9: F-=F F-=F TT=T TT=T: proved gap",
        "k % 2 == 1, k == n + 1: FF=F T-=T: proved gap",
        "int level : levels: F=F T=T: proved",
        "half > 0, Lock{}: F-=F TT=T: proved gap",
    ];
    assert_eq!(tables(&report), expected);
    assert_eq!(report.decisions[0].function, "pump::Valve::open");
    assert_eq!(report.decisions[1].instantiations, ["bool pump::within<int>(int)", "bool pump::within<long>(long)"]);
}

#[test]
#[ignore = "needs clang"]
fn a_lambda_that_is_called_in_place_is_a_condition() {
    let source = "extern \"C\" int f(int a, int b) { if (a && [&] { return b; }()) return 1; return 0; }
    extern \"C\" int g(int a, int b) { return [=] { return b; }() || a; }";
    let expected = ["a, [&] { return b; }(): F-=F TF=F: gap gap", "[=] { return b; }(), a: FF=F T-=T: proved gap"];
    check("m.cpp", source, "f:0,1 f:1,0 g:0,0 g:0,1", &expected);
}

#[test]
#[ignore = "needs clang"]
fn comparisons_are_not_taken_for_a_template() {
    let source = "template <bool B> int pick(int x) { return x; } int high = 5;
    extern \"C\" int f(int x, int low) {
        if (x < low || x > (high + 1)) return 1;
        if (x < low && x > -1) return 2;
        if (x < low || x > ::high) return 3;
        return pick<(1 > 2 || true)>(x);
    }";
    let expected = [
        "x < low, x > (high + 1): FF=F FT=T: gap proved",
        "x < low, x > -1: F-=F: gap dead",
        "x < low, x > ::high: FF=F: gap gap",
    ];
    check("m.cpp", source, "f:3,0 f:9,0", &expected);
}

#[test]
#[ignore = "needs clang"]
fn lines_that_are_skipped_or_never_called_are_missed() {
    let source = "extern \"C\" int f(int a, int b) {
        auto unused = [&b](int k) {
            return k + b;
        };
        if (a
            and b) return 1;
        return 0;
    }";
    assert_eq!(
        compiled("m.cpp", 0, &source.replace(" return 1;", "\nreturn 1;")).measure("f:0,0").files[0].lines_missed,
        [3, 6, 7]
    );
}

#[test]
#[ignore = "needs clang"]
fn a_members_initialiser_is_code() {
    let source = "struct Range { int low, high; bool is_valid = low > 0 && high > low; };
    extern \"C\" int f(int a, int b) { return Range{a, b}.is_valid; }";
    check("m.cpp", source, "f:0,0 f:1,2", &["low > 0, high > low: F-=F TT=T: proved gap"]);
}

#[test]
#[ignore = "needs clang"]
fn instantiations_of_one_name_in_two_files_do_not_pair() {
    let scratch = Scratch::new();
    scratch.write("go.h", "template <class T> bool go(int x) { return T::on() && x > 0; }");
    for (name, on) in [("a", true), ("b", false)] {
        let mode = format!("namespace {{ struct Mode {{ static bool on() {{ return {on}; }} }}; }}");
        let call = format!("extern \"C\" int {name}(int x) {{ return go<Mode>(x); }}");
        scratch.write(&format!("{name}.cpp"), format!("#include \"go.h\"\n{mode}\n{call}"));
    }
    let flags = "--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g a.cpp b.cpp -o m.wasm";
    scratch.tool("clang", &flags.split(' ').collect::<Vec<_>>()).ok();
    assert_eq!(verdicts(&scratch.measure("a:1 b:1")), ["gap gap"]);
}

#[test]
#[ignore = "needs zig"]
fn zig_is_measured_at_object_level() {
    let scratch = Scratch::new();
    scratch.write(
        "m.zig",
        "export fn f(a: i32, b: i32) i32 {\n    if (a > 0 and b > 0) return a + b;\n    return 0;\n}\n",
    );
    let build = "build-exe m.zig -target wasm32-freestanding -fno-entry -rdynamic -fllvm --cache-dir cache";
    scratch.tool("zig", &build.split(' ').collect::<Vec<_>>()).ok();
    let report = scratch.measure("f:0,1 f:1,0 f:1,1");
    assert!(report.decisions.iter().all(|decision| decision.level == Level::Object));
    assert_eq!((report.decisions[0].source_file.as_deref(), report.decisions[0].source_line), (Some("m.zig"), Some(2)));
    assert_eq!(verdicts(&report)[0], "proved proved");
    assert!(report.guards.iter().any(|guard| guard.routine.ends_with("integerOverflow")));
}
