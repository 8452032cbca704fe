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
    let report = whole_report(&compiled("m.rs", 0, source), "f");
    assert_eq!((figure(report.metrics.mcdc), report.account.generated.len()), ((0, 0), 1));
}

#[test]
#[ignore = "needs rustc"]
fn code_for_another_target_is_listed_and_not_counted() {
    let source = "#[cfg(windows)]\nfn other(a: bool, b: bool) -> bool { a && b }
    export fn f(a: bool) -> u8 { if a { 1 } else { 2 } }";
    let report = whole_report(&compiled("m.rs", 0, source), "f:0 f:1");
    assert_eq!(figure(report.metrics.mcdc), (1, 1));
    assert_eq!(report.account.configured_out[0].predicate, "cfg(windows)");
}

#[test]
#[ignore = "needs clang"]
fn a_statement_that_shares_its_line_and_one_without_code_must_each_run() {
    let source = "static void note(void) {}
    void f(int n) { while (n > 0) { if (n == 7) break; n--; } if (n < 0) note(); }";
    let report = whole_report(&compiled("m.c", 0, source), "f:2");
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
