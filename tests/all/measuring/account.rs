//! Every obligation of the source stays in the figure or is listed, and no branch of the compiler's is a proof.

use witness_core::model::Metric;

use super::*;

fn figure(metric: Metric) -> (u64, u64) {
    (metric.covered, metric.total)
}

#[test]
#[ignore = "needs rustc"]
fn the_loop_that_fills_an_array_proves_nothing() {
    let source = "fn filled<const N: usize>() -> [u32; N] { [7; N] }
    export fn f() -> u32 { filled::<8>()[0] }";
    let report = compiled("m.rs", 0, source).measure("f");
    assert_eq!((figure(report.metrics.mcdc), report.account.generated.len()), ((0, 0), 1));
}

#[test]
#[ignore = "needs rustc"]
fn code_for_another_target_is_listed_and_not_counted() {
    let source = "#[cfg(windows)]\nfn other(a: bool, b: bool) -> bool { a && b }
    export fn f(a: bool) -> u8 { if a { 1 } else { 2 } }";
    let report = compiled("m.rs", 0, source).measure("f:0 f:1");
    assert_eq!(figure(report.metrics.mcdc), (1, 1));
    assert_eq!(report.account.configured_out[0].predicate, "cfg(windows)");
}

#[test]
#[ignore = "needs clang"]
fn a_statement_that_shares_its_line_and_one_without_code_must_each_run() {
    let source = "static void note(void) {}
    void f(int n) { while (n > 0) { if (n == 7) break; n--; } if (n < 0) note(); }";
    let report = compiled("m.c", 0, source).measure("f:2");
    let missed = report.files[0].items_missed.iter().map(|item| format!("{} {}", item.kind.name(), item.text));
    let mut missed: Vec<String> = missed.collect();
    missed.sort();
    assert_eq!(missed, ["call note()", "function note", "statement break;", "statement note();"]);
}

/// The second operand waits once, so its function returns and is entered again in the middle of the decision.
#[test]
#[ignore = "needs rustc"]
fn a_decision_keeps_its_row_across_an_await_that_waits() {
    let source = "use std::{future::poll_fn, pin::pin, task::{Context, Poll, Waker}};
    async fn later(value: bool) -> bool {
        let mut answers = [Poll::Pending, Poll::Ready(value)].into_iter();
        poll_fn(move |_| answers.next().unwrap()).await
    }
    async fn both(a: bool, b: bool) -> bool { a && later(b).await }
    export fn f(a: bool, b: bool) {
        let mut future = pin!(both(a, b));
        while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
    }";
    assert_eq!(
        tables(&compiled("m.rs", 0, source).measure("f:1,0 f:1,1"))[0],
        "a, later(b).await: TF=F TT=T: gap proved"
    );
}

#[test]
#[ignore = "needs rustc"]
fn filling_an_array_with_a_computed_value_proves_nothing() {
    let source = "fn seven() -> u32 { 7 }
    fn fill<const N: usize>(all: &mut [u32; N]) {
        *all = [seven(); N];
    }
    export fn f() -> u32 { let mut all = [0; 40]; fill(&mut all); all[0] }";
    assert_eq!(compiled("m.rs", 0, source).measure("f").metrics.mcdc.total, 0);
}

#[test]
#[ignore = "needs rustc"]
fn a_jump_that_a_generic_constant_selects_is_not_configured_out() {
    let source = "fn count<const ALL: bool>(mut n: u32) -> u32 {
        while n < 9 {
            n += 1;
            if ALL {
                continue;
            } else {
                break;
            }
        }
        n
    }
    export fn f(n: u32) -> u32 { count::<true>(n) + count::<false>(n) }";
    assert_eq!(compiled("m.rs", 0, source).measure("f:1").account.configured_out, []);
}

#[test]
#[ignore = "needs clang"]
fn a_loop_on_a_macro_is_judged_by_the_conditions_of_the_macro() {
    let source = "#define IN_RANGE(i, n) ((i) >= 0 && (i) < (n))
    int f(int n) {
        int i;
        for (i = 0; IN_RANGE(i, n); i++) {}
        while (IN_RANGE(i, n + 2)) i++;
        do {
            i++;
        } while (IN_RANGE(i, n + 5));
        return i;
    }";
    let scratch = compiled("m.c", 0, source);
    let mcdc = scratch.measure("f:2").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (3, 6));
}

#[test]
#[ignore = "needs clang"]
fn a_macros_hidden_condition_does_not_go_with_the_next_decision() {
    let source = "#define BOTH(a, b) ((a) && (b))
    #define CHECK(c) ((c) ? (void)0 : __builtin_trap())
    int f(int a, int b) {
        if (BOTH(a < 3, b != 3)) {
            goto done;
        }
        CHECK(b > 0 || a < 8);
    done:
        return 2;
    }";
    // `b != 3` is never false.
    let report = compiled("m.c", 0, source).measure("f:1,6 f:5,1");
    let on_its_line = report.decisions.iter().filter(|decision| decision.source_line == Some(4));
    assert!(on_its_line.flat_map(|decision| &decision.conditions).any(|own| own.pair.is_none()));
}

#[test]
#[ignore = "needs clang"]
fn left_out_statements_are_listed_and_an_operand_that_is_never_evaluated_is_no_call() {
    let source = "static const int OFF = 0;
    int odd(int n) { return n & 1; }
    int f(int n) {
    #if 0
        n ^= 6;
    #endif
        return (OFF && odd(n)) || n > 2;
    }";
    let report = compiled("m.c", 0, source).measure("f:1");
    assert_eq!(Vec::from_iter(report.account.configured_out.iter().map(|region| region.source_line)), [5]);
    assert_eq!((report.metrics.call.covered, report.metrics.call.total), (0, 0));
}

#[test]
#[ignore = "needs rustc"]
fn reaching_an_else_if_does_not_run_its_body() {
    let source = "export fn f(a: i32) -> i32 {
        let mut out = 0;
        if a > 9 {
        } else if a > 5 {
            out += a;
        }
        out
    }";
    let report = compiled("m.rs", 0, source).measure("f:1");
    assert_eq!(Vec::from_iter(report.files[0].items_missed.iter().map(|item| item.line)), [5]);
}

#[test]
#[ignore = "needs rustc"]
fn a_later_use_of_a_metavariable_does_not_run_the_first() {
    let source = "macro_rules! make { ($name:ident, $limit:expr) => {
        export fn $name(a: i32, b: i32) -> i32 {
            if a == 7 {
                return (b > $limit) as i32;
            }
            if b < $limit { 1 } else { 2 }
        }
    } }
    make!(f, 3);";
    assert!(!compiled("m.rs", 0, source).measure("f:1,1").files[0].lines_run.contains(&4));
}

#[test]
#[ignore = "needs clang"]
fn a_macro_that_ends_a_loops_condition_hides_nothing() {
    let source = "#define EITHER(x, y) (x > 3 || y)
    int f(int a, int x, int y) {
        for (int i = 0; i < a && EITHER(x, y); i++) {}
        return 0;
    }";
    // `y` is never true.
    let mcdc = compiled("m.c", 0, source).measure("f:2,5,0 f:2,0,0").metrics.mcdc;
    assert!(mcdc.covered < mcdc.total);
}
