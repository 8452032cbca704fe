//! What only the instantiations of a C++ template can tell.

use witness_core::model::{Cause, ItemKind};

use super::outlines::{cpp, missed};
use super::*;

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
fn a_switch_may_declare_its_value_or_take_it_from_a_template() {
    let source = "template <int N> int g() { switch (N) { case 1: return 5; default: return 6; } }
    export int f(int a) { switch (const int m = a + 1; m) { case 1: return g<1>(); default: return 0; } }";
    let metrics = cpp(source, "f:0 f:1").metrics;
    assert_eq!((metrics.branch.covered, metrics.branch.total), (2, 2));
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

#[test]
#[ignore = "needs clang"]
fn an_inlined_call_shows_that_a_constant_selected_it() {
    let source = "volatile int dog; __attribute__((always_inline)) inline void kick() { dog = 1; }
    struct Base { virtual void run(int) {} };
    template <bool On> struct Task : Base { void run(int a) override { if (a > 5) { if constexpr (On) kick(); } } };
    export void f(int a) { kick(); Task<true> task; static_cast<Base &>(task).run(a); }";
    assert_eq!(missed(&cpp(source, "f:1"), ItemKind::Call), ["kick()"]);
}

#[test]
#[ignore = "needs clang"]
fn a_function_with_auto_parameters_is_a_template_like_any_other() {
    let source = "bool both(auto p, auto q) { return p && q; } int unused(auto v) { return v; }
    export int f(int a, int b) { return both(a, b); }";
    let report = cpp(source, "f:1,1 f:0,1");
    assert_eq!(tables(&report), ["p, q: F-=F TT=T: proved gap"]);
    assert_eq!(missed(&report, ItemKind::Function), ["unused"]);
}

#[test]
#[ignore = "needs clang"]
fn a_constant_that_no_instantiation_shows_does_not_split_a_decision() {
    for logic in ["(a > 0 && b > 0) == T::on", "(a > 0 && b > 0 ? T::on : T::off) != 0"] {
        let source = format!(
            "struct High {{ static constexpr bool on = true, off = false; }};
            struct Base {{ virtual int run(int, int, int) {{ return 0; }} }};
            template <class T> struct Task : Base {{ int run(int a, int b, int c) override {{ return {logic} || c > 0; }} }};
            export int f(int a, int b, int c) {{ Task<High> task; return static_cast<Base &>(task).run(a, b, c); }}"
        );
        let mcdc = cpp(&source, "f:1,1,0 f:0,0,0 f:0,0,1 f:1,0,1").metrics.mcdc;
        assert!(mcdc.covered < mcdc.total, "{logic}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_call_that_only_an_instantiation_shows_counts() {
    for call in ["d.reset()", "d += 1", "d[1]", "D copy(3)", "-d", "int n = d", "d == d", "d.~D()"] {
        let source = format!(
            "struct Port {{ Port(int) {{}} void reset() {{}} void operator+=(int) {{}} void operator[](int) {{}}
                ~Port() {{}} void operator==(Port &) {{}} void operator-() {{}} operator int() {{ return 1; }} }};
            template <class D> void poll(D &d, int fault) {{ if (fault) {{ {call}; }} }}
            export int f(int a) {{ Port port(1); poll(port, a); return 0; }}"
        );
        assert!(!missed(&cpp(&source, "f:0"), ItemKind::Call).is_empty(), "{call}");
        assert_eq!(missed(&cpp(&source, "f:1"), ItemKind::Call), [""; 0], "{call}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_signature_and_a_base_are_worked_out_by_the_compiler() {
    for used in ["struct Rx : Buffer<words(10)> {};", "Buffer<words(10)> make();", "void take(Buffer<words(10)> &);"] {
        let source = format!(
            "constexpr int words(int n) {{ return n > 4 ? n / 4 : 1; }} template <int N> struct Buffer {{}};
            {used} export int f() {{ return 0; }}"
        );
        assert_eq!(missed(&cpp(&source, "f"), ItemKind::Function), [""; 0], "{used}");
    }
    let source =
        "int z; template <auto F> struct Isr {}; struct Timer : Isr<[] { z++; }> {}; export int f() { return 0; }";
    assert_eq!(missed(&cpp(source, "f"), ItemKind::Function).len(), 1);
}

#[test]
#[ignore = "needs clang"]
fn a_friend_and_a_fold_have_the_calls_of_their_instantiations() {
    let friend = "struct Id { bool operator==(const Id &) const { return true; } };
        template <class T> struct Message { int size; T id;
            friend bool operator==(const Message &a, const Message &b) { return a.size == b.size && a.id == b.id; } };
        export int f(int a) { return Message<Id>{a} == Message<Id>{1}; }";
    let fold = "export int pin(int, int on) { return on; }
        template <int... P> bool all(int on) { return (pin(P, on) && ...); }
        export int f(int a) { return all<0, 1>(a); }";
    for source in [friend, fold] {
        assert_eq!(missed(&cpp(source, "f:0"), ItemKind::Call).len(), 1, "{source}");
        assert_eq!(missed(&cpp(source, "f:1"), ItemKind::Call), [""; 0], "{source}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_guard_of_a_static_object_in_a_template_is_no_condition() {
    let source = "int made; struct Port { Port() { made++; } };
        template <class T> T &only() { static T object; return object; }
        export int f() { only<Port>(); only<Port>(); return made; }";
    assert_eq!(cpp(source, "f").metrics.mcdc.total, 0);
}

#[test]
#[ignore = "needs clang"]
fn an_overloaded_comparison_that_picks_an_object_has_its_own_value() {
    for (operator, value) in [("<", "F"), ("==", "F"), ("!=", "T")] {
        let source = format!(
            "struct Fixed {{ int v; bool operator{operator}(const Fixed &other) const {{ return v {operator} other.v; }} }};
            template <class T> T pick(T a, T b) {{ return a {operator} b ? a : b; }}
            export int f(int a) {{ return pick(Fixed{{a}}, Fixed{{1}}).v; }}"
        );
        let report = cpp(&source, "f:2");
        let decision = report.decisions.iter().find(|own| own.function == "pick").unwrap();
        let rows: Vec<String> = decision.truth_table.iter().map(|row| decision.vector(&row.evaluated).0).collect();
        assert_eq!(rows, [value], "{operator}");
    }
}
