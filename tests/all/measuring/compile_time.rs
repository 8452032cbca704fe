//! What C++ leaves to the compiler is no obligation. What only looks so still is one.

use witness_core::model::ItemKind;

use super::outlines::{cpp, missed};

#[test]
#[ignore = "needs clang"]
fn what_a_template_argument_leads_to_may_vary() {
    let forms = [
        ("class T", "Port", "T::ready()"),
        ("class T", "Port", "T::flag"),
        ("class T", "Port", "T{}"),
        ("bool (*F)()", "Port::ready", "F()"),
        ("bool &R", "Port::flag", "R"),
        ("bool *P", "&Port::flag", "*P"),
        ("bool *P", "&Port::flag", "P[0]"),
    ];
    for (parameter, argument, condition) in forms {
        // libclang does not lead to the instantiation of a virtual function.
        let source = format!(
            "struct Port {{ static inline bool flag = true; static bool ready() {{ return flag; }} operator bool() {{ return flag; }} }};
            struct Base {{ virtual int poll() {{ return 0; }} }};
            template <{parameter}> struct Driver : Base {{ int poll() override {{ if ({condition}) return 1; return 0; }} }};
            export int f() {{ Driver<{argument}> driver; Base *base = &driver; return base->poll(); }}"
        );
        let mcdc = cpp(&source, "f").metrics.mcdc;
        assert_eq!((mcdc.covered, mcdc.total), (0, 1), "{condition}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_register_at_a_fixed_address_is_no_constant() {
    let source = "#define READY (*(volatile bool *) 2048)
    export int f(int n) { READY = true; if ((n > 0) & READY) return 1; return 0; }";
    let mcdc = cpp(source, "f:1 f:0").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (1, 2));
}

#[test]
#[ignore = "needs clang"]
fn what_the_compiler_hands_to_the_program_counts() {
    let makers = [
        "constexpr auto make() { return [](int n) { return n + 1; }; }",
        "constexpr auto make() { struct Step { int operator()(int n) const { return n + 1; } }; return Step{}; }",
        "consteval auto make() { struct Step { int operator()(int n) const { return n + 1; } }; return Step{}; }",
    ];
    for maker in makers {
        for (body, covered) in [("0", 1), ("step(1)", 2)] {
            let source = format!("{maker}\nconstexpr auto step = make();\nexport int f() {{ return {body}; }}");
            let functions = cpp(&source, "f").metrics.function;
            assert_eq!((functions.covered, functions.total), (covered, 2), "{source}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_call_through_a_pointer_to_a_lambda_does_not_run_the_function_around_it() {
    let source = "constexpr auto make() { return +[](int n) { return n + 1; }; }
    constexpr auto step = make();
    export int f() { return step(1); }";
    assert_eq!(cpp(source, "f").metrics.function.covered, 2);
}

#[test]
#[ignore = "needs clang"]
fn a_lambda_that_helps_only_the_compiler_is_no_obligation() {
    let source = "constexpr int mask() { auto bit = [](int n) { return 1 << n; }; return bit(1) | bit(3); }
    constexpr int MASK = mask();
    export int f() { return MASK; }";
    assert_eq!(missed(&cpp(source, "f"), ItemKind::Function), [""; 0]);
}

#[test]
#[ignore = "needs clang"]
fn a_function_that_nobody_runs_counts() {
    for used in [
        "decltype(twice(n)) v = 0;",
        "n = sizeof(twice(n));",
        "n = noexcept(twice(n));",
        "n = false && twice(n);",
        "constexpr int (*unused)(int) = twice;",
    ] {
        let source =
            format!("constexpr int twice(int n) {{ return 2 * n; }}\nexport int f(int n) {{ {used} return n; }}");
        assert_eq!(missed(&cpp(&source, "f:1"), ItemKind::Function), ["twice"], "{used}");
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
fn an_operand_counts_unless_the_compiler_gives_its_value() {
    let programs = [
        "bool on; constexpr const bool &get() { return on; } export int f(int a) { return (a > 0) != get(); }",
        "bool on; template <class T> struct Pin { static inline const bool low = on; };
        export int f(int a) { return (a > 0) != Pin<int>::low; }",
        "int port[2]; template <int N> struct Pin { static constexpr int read() { return port[N]; } };
        constexpr int READY = 1; export int f(int a) { return (a > 0) != (Pin<0>::read() == READY); }",
    ];
    for source in programs {
        let mcdc = cpp(source, "f:0 f:1").metrics.mcdc;
        assert_eq!((mcdc.covered, mcdc.total), (1, 2), "{source}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_call_that_a_default_argument_may_skip_counts() {
    let source = "bool quick = true; int slow() { return 9; } int wait(int t = quick ? 1 : slow()) { return t; }
        export int f() { return wait(); }";
    assert_eq!(missed(&cpp(source, "f"), ItemKind::Call), ["slow()"]);
}

#[test]
#[ignore = "needs clang"]
fn a_call_counts_wherever_it_is_written() {
    let head = "int now() { return 1; } struct Clock { static int now() { return 2; } }; char pool[8];
        struct Node { static void *operator new(unsigned long) { return pool; } static void operator delete(void *) {} };";
    for (declared, skipped) in [
        ("struct Message { int stamp = now(); };", "Message message{5};"),
        ("template <class C> int age(int at = C::now()) { return at; }", "age<Clock>(5);"),
        ("struct Buffer { Node *first = new Node; };", "Buffer buffer{nullptr};"),
        ("", "if (a) new Node;"),
        ("", "if (a) delete (Node *) pool;"),
    ] {
        let source = format!("{head} {declared} export int f(int a) {{ {skipped} return a; }}");
        assert_eq!(missed(&cpp(&source, "f:0"), ItemKind::Call).len(), 1, "{skipped}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_call_without_code_is_done_in_place_only_if_what_holds_it_was_compiled() {
    let head = "int t; constexpr int ticks(int ms) { return ms * 10; } extern \"C\" int rand();
        struct Clock { static int now() { return 2; } };
        struct Part { Part &operator=(const Part &) { return *this; } };";
    for (declared, run, expected) in [
        ("struct Timer { int due = ticks(t); };", "Timer timer{5};", &["ticks(t)"][..]),
        ("struct Timer { int first = t, seed = rand(); };", "Timer timer{.seed = 5};", &["rand()"]),
        ("template <class C> struct Timer { int at = C::now(); };", "Timer<Clock> timer{5};", &["C::now()"]),
        (
            "struct Pin { Pin() {} }; struct Port { Pin pins[2] = {}; Port(Pin p) : pins{p, p} {} };",
            "Port port{Pin()};",
            &["{}"],
        ),
        ("struct Pin { Pin() {} }; struct Port { Pin pins[2] = {}; };", "Port port;", &[]),
        ("thread_local int due = ticks(t);", "", &["ticks(t)"]),
        ("", "for (;; t = ticks(t)) return 1;", &["ticks(t)"]),
        ("", "do return 1; while (ticks(t));", &["ticks(t)"]),
        ("struct Whole { Part part; }; Whole x, y;", "if (a) x = y;", &["x = y"]),
        ("struct Timer { int due = __builtin_abs(t); };", "Timer timer;", &[]),
        ("template <class T> struct Timer { T due = T(); };", "Timer<int> timer;", &[]),
        ("struct Timer { int due = ticks(3); }; Timer timer;", "a = timer.due;", &[]),
        ("struct Whole { int part; }; Whole x, y;", "x = y;", &[]),
        ("", "for (; a < 1; a += __builtin_abs(a - 1)) t++;", &[]),
    ] {
        let source = format!("{head} {declared} export int f(int a) {{ {run} return a; }}");
        assert_eq!(missed(&cpp(&source, "f:0"), ItemKind::Call), expected, "{declared} {run}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_call_counts_although_the_text_does_not_show_it() {
    let head = "struct Volt { int v; Volt(int v) : v(v) {} }; struct Range { Volt low, high; };
        struct Count { int n; constexpr int operator++(int) { return n++; } operator int() { return n; } } count;
        struct Row { int *begin() { return &count.n; } int *end() { return &count.n + 1; } } row;";
    for (code, calls) in
        [("count++;", 1), ("Range range{{a}, {2}};", 2), ("int all[]{count, 1};", 1), ("for (int n : row) a += n;", 2)]
    {
        let source = format!("{head} export int f(int a) {{ if (a) {{ {code} }} return a; }}");
        assert_eq!(missed(&cpp(&source, "f:0"), ItemKind::Call).len(), calls, "{code}");
        assert_eq!(missed(&cpp(&source, "f:1"), ItemKind::Call), [""; 0], "{code}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_constructor_that_only_fills_a_constant_table_is_no_obligation() {
    let source = "struct Pin { int port, bit; constexpr Pin(int p, int b) : port(p), bit(b) {} constexpr Pin(int p) : port(p), bit(0) {} };
        constexpr Pin pins[] = {{0, 1}, {1, 4}};
        export int f(int a) { return pins[a].bit; }";
    assert_eq!(missed(&cpp(source, "f:0"), ItemKind::Function), ["Pin::Pin"]);
}

#[test]
#[ignore = "needs clang"]
fn a_weak_function_is_a_condition_in_a_static_initializer() {
    let source = "int hook() __attribute__((weak)); int usual() { return 1; } int (*handler)() = hook ? hook : usual;
        export int f() { return handler != nullptr; }";
    let mcdc = cpp(source, "f").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (0, 1));
}

#[test]
#[ignore = "needs clang"]
fn a_number_or_pointer_is_the_value_that_a_constant_leaves() {
    for operand in ["a", "(a & 4)", "p"] {
        let source = format!(
            "constexpr bool has_fan = true; export bool f(int a) {{ char *p = (char *)a; return has_fan && {operand}; }}"
        );
        for (calls, proved) in [("f:4", 0), ("f:4 f:0", 1)] {
            let mcdc = cpp(&source, calls).metrics.mcdc;
            assert_eq!((mcdc.covered, mcdc.total), (proved, 1), "{operand} with {calls}");
        }
    }
}
