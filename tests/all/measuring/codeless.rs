//! A statement without instructions of its own counts as run only where the code around it shows that.

use super::*;

/// The lines of the statements that the calls never ran.
#[track_caller]
fn missed_statements(scratch: &Scratch, file: &str, calls: &str) -> Vec<u32> {
    let report = scratch.measure(calls);
    let missed = &report.files.iter().find(|own| own.source_file == file).unwrap().items_missed;
    missed.iter().filter(|item| item.kind.name() == "statement").map(|item| item.line).collect()
}

#[test]
#[ignore = "needs clang"]
fn a_c_macro_that_returns_does_not_run_the_next_statement() {
    let source = "#define LEAVE(code) return code
    #define FAIL(code) do { LEAVE(code); } while (0)
    #define SET(to) do { state = to; } while (0)
    int state;
    int f(int n) {
        switch (n) {
        case 1: FAIL(7);
            break;
        default: SET(n);
            break;
        }
        return state;
    }";
    assert_eq!(missed_statements(&compiled("m.c", 0, source), "m.c", "f:1 f:2"), [8]);
}

#[test]
#[ignore = "needs clang"]
fn one_instantiation_does_not_run_what_only_another_has() {
    let source = "template <bool FLAG> int g(int a) {
        if constexpr (FLAG) {
            a ^= 2;
        }
        return a;
    }
    extern \"C\" int on(int a) { return g<true>(a); }
    extern \"C\" int off(int a) { return g<false>(a); }";
    let scratch = compiled("m.cpp", 0, source);
    assert_eq!(missed_statements(&scratch, "m.cpp", "off:1"), [3, 7]);
    assert_eq!(missed_statements(&scratch, "m.cpp", "on:1"), [8]);
}

#[test]
#[ignore = "needs clang"]
fn one_unit_does_not_run_what_only_another_compiles() {
    let header = "static inline int shared(int a) {
        if (a) {
    #if EXTRA
            a += 9;
    #else
            a ^= 4;
    #endif
        }
        return a;
    }";
    let scratch = Scratch::new();
    scratch.write("shared.h", header);
    for (name, extra) in [("with", 1), ("without", 0)] {
        let unit = format!("#define EXTRA {extra}\n#include \"shared.h\"\nint {name}(int a) {{ return shared(a); }}\n");
        scratch.write(&format!("{name}.c"), unit);
    }
    let flags = ["--target=wasm32", "-g", "-nostdlib", "-Wl,--no-entry,--export-all", "-o", "m.wasm"];
    scratch.tool("clang", &[&flags[..], &["with.c", "without.c"]].concat()).ok();
    assert_eq!(missed_statements(&scratch, "shared.h", "without:1"), [4]);
    assert_eq!(missed_statements(&scratch, "shared.h", "with:1"), [6]);
}

#[test]
#[ignore = "needs rustc"]
fn a_binding_that_can_never_run_is_counted() {
    let source = "export fn f(a: i32) -> i32 {
        if !(false && a != 3) {
            return a / 2;
        }
        let copy = a;
        copy + 1
    }";
    assert_eq!(missed_statements(&compiled("m.rs", 0, source), "m.rs", "f:1"), [5, 6]);
}

#[test]
#[ignore = "needs rustc"]
fn a_functions_only_return_is_not_configured_out() {
    let source = "fn odd(a: i32) -> bool { a & 1 == 1 }
    export fn f(a: i32) -> i32 {
        let out = 0;
        if odd(a) || cfg!(target_family = \"wasm\") { return out; }
        odd(a + 1);
        out
    }";
    let scratch = compiled("m.rs", 0, source);
    assert!(missed_statements(&scratch, "m.rs", "f:1").contains(&5));
    assert_eq!(scratch.measure("f:1").account.configured_out, []);
}

#[test]
#[ignore = "needs rustc"]
fn what_the_optimiser_leaves_no_code_for_is_not_configured_out() {
    let source = "export fn f(a: i32) -> i32 {
        let mut step = 1;
        if cfg!(target_family = \"wasm\") {
            step += 2;
        }
        a * step
    }";
    assert_eq!(compiled("m.rs", 2, source).measure("f:1").account.configured_out, []);
}

#[test]
#[ignore = "needs clang"]
fn what_guessed_flags_leave_out_of_a_function_counts() {
    let source = "int next(void) { return 1; }
    int f(void) {
        next();
    #ifdef OTHER
    #elif defined THIRD
        int skipped = next();
    #endif
        return 0;
    }
    #ifdef OTHER
    #elif defined THIRD
    int global = 1;
    #endif";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(missed_statements(&scratch, "m.c", "f"), [6]);
}

/// The lines of the statements that the calls leave uncovered, in a file of its own.
#[track_caller]
fn missed_in(file: &str, source: &str, calls: &str) -> Vec<u32> {
    missed_statements(&compiled(file, 0, source), file, calls)
}

#[test]
#[ignore = "needs clang"]
fn a_jump_after_a_statement_that_may_jump_is_reached_only_when_that_ends() {
    let source = "void f(int x) {
        for (;;) {
            if (x++ == 1)
                continue;
            break;
        }
        if (x > 5)
            return;
        return;
    }";
    assert_eq!(missed_in("m.c", source, "f:9"), [4, 9]);
    assert_eq!(missed_in("m.c", source, "f:1 f:9"), [0; 0]);
}

#[test]
#[ignore = "needs clang"]
fn a_constructor_that_does_not_return_keeps_the_next_statement_from_being_reached() {
    let source = "struct Guard { Guard() { __builtin_trap(); } };
    extern \"C\" void f(int x) {
        Guard guard;
        (void) x;
        x++;
    }";
    assert_eq!(missed_in("m.cpp", source, "f:1"), [4, 5]);
}

#[test]
#[ignore = "needs clang"]
fn a_label_on_an_empty_statement_lets_control_past_what_is_before_it() {
    let source = "int g;\nint f(void) {\n goto out;\n g = 5;\n { out: ; }\n return g;\n}";
    assert_eq!(missed_in("m.c", source, "f:"), [4]);
}

#[test]
#[ignore = "needs rustc"]
fn nothing_is_reached_after_an_await_that_never_ends() {
    let source = "async fn wait() { loop {
        std::future::pending::<()>().await;
        break;
    } }
    export fn f() { _ = std::pin::pin!(wait()).poll(&mut std::task::Context::from_waker(std::task::Waker::noop())); }";
    assert_eq!(missed_in("m.rs", source, "f:"), [3]);
}

#[test]
#[ignore = "needs rustc"]
fn code_without_a_position_is_not_the_end_of_its_statement() {
    let source = "fn stop(x: i32) -> i32 { 9 / x }
    export fn f(x: i32) { loop {
        let _pair = ([7; 64], stop(x));
        break;
    } }";
    assert_eq!(missed_in("m.rs", source, "f:0"), [4]);
    assert_eq!(missed_in("m.rs", source, "f:1"), [0; 0]);
}

#[test]
#[ignore = "needs rustc"]
fn the_arguments_of_a_macro_do_not_follow_one_another() {
    let source = "macro_rules! when { ($test:expr; $($body:tt)*) => { if $test { $($body)* } } }
    fn g(x: i32) -> i32 { x }
    export fn f(x: i32) { when! { x > 0;
        g(x);
    } }";
    assert!(missed_in("m.rs", source, "f:0").contains(&4));
}

#[test]
#[ignore = "needs rustc"]
fn a_statement_that_starts_with_inlined_code_is_reached() {
    let source = "#[inline(always)] fn positive(x: i32) -> i32 { if x > 0 { x } else { 0 } }
    export fn f(x: i32) -> i32 { let m = positive(x); positive(m - 1) }";
    assert_eq!(missed_in("m.rs", source, "f:1"), [0; 0]);
}

#[test]
#[ignore = "needs clang"]
fn the_end_of_a_block_is_not_the_end_of_a_macro_that_loops_over_it() {
    let source =
        "#define EACH for (int i = 0; i < 4; i++)\nvoid f(int x) {\n EACH { if (i == x) return; }\n return;\n}";
    assert_eq!(missed_in("m.c", source, "f:2"), [4]);
}

#[test]
#[ignore = "needs clang"]
fn a_file_that_is_included_in_a_function_may_jump() {
    let scratch = Scratch::new();
    scratch.write("leave.inc", "if (x) return;\n");
    scratch
        .write("m.c", "int g;\nvoid f(int x) {\n g = 1;\n#include \"leave.inc\"\n (void) 0;\n g = 9;\n}")
        .compile("m.c", 0);
    assert_eq!(missed_statements(&scratch, "m.c", "f:1"), [5, 6]);
}

#[test]
#[ignore = "needs rustc"]
fn a_drop_that_does_not_return_keeps_the_next_statement_from_being_reached() {
    let source = "struct Fuse(i32);
    impl Drop for Fuse { fn drop(&mut self) { self.0 = 9 / self.0; } }
    impl Fuse { fn is_blown(&self) -> bool { false } }
    export fn f(x: i32) { loop {
        if Fuse(x).is_blown() { return; }
        break;
    } }";
    assert_eq!(missed_in("m.rs", source, "f:0"), [5, 6]);
}
