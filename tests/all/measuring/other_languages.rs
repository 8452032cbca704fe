//! C++ at source level, and Zig at object level.

use witness::model::Level;

use super::{compiled, tables, verdicts};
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
        "level : levels: F=F T=T: proved",
        "half > 0, Lock{}: F-=F TT=T: proved gap",
    ];
    assert_eq!(tables(&report), expected);
    assert_eq!(report.decisions[0].function, "pump::Valve::open");
    assert_eq!(report.decisions[1].instantiations, ["bool pump::within<int>(int)", "bool pump::within<long>(long)"]);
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
