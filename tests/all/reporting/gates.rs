//! Gates, and justifications in source comments.

use witness_core::model::JustificationState::{Applied, Closed, Unmatched};

use crate::measuring::compiled;

#[test]
#[ignore = "needs clang"]
fn a_gate_lists_what_is_missing_and_exits_3() {
    let scratch = compiled("m.c", 0, "int f(int a, int b) {\n  if (a && b)\n    return 1;\n  return 0;\n}");
    scratch.measure("f:0,0 f:1,0");
    let gate = |metric: &str, percent: &str| scratch.witness(&["report", &format!("--fail-under-{metric}"), percent]);
    gate("line", "100").exits(3).says("m.c:3: the line never ran");
    gate("branch", "51").exits(3).says("m.c:2: `a && b` was never true");
    gate("condition", "75").ok();
    gate("condition", "76").exits(3).says("m.c:2: `b` was never true");
    gate("mcdc", "1").exits(3).says("needs `TT`");
    gate("mcdc", "101").exits(2);
}

#[test]
#[ignore = "needs clang"]
fn justifications_satisfy_a_gate_but_prove_nothing() {
    let source = "int f(int a, int len) {
        // witness: defensive `len>99`: The caller bounds len.
        if (a || len > 99) a = 2;
        if (len < 0) a = 3; // pragma: no branch
        if (a) a = 4; // witness: analysed: Since covered.
        // witness: analysed begin: Only for the ground rig.
        if (len == 7 && a)
            a = 5;
        // witness: end
        return a; // witness: infeasible `gone`: Matches nothing.
    }
    /* witness: deactivated function: Not fitted to this model. */
    int g(int a) {
        return a ? a + 1 : a - 1;
    }";
    let scratch = compiled("m.c", 0, source);
    let report = scratch.measure("f:0,1 f:1,1");
    let mcdc = report.metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.justified, mcdc.total), (2, 5, 7));
    let states: Vec<_> = report.justifications.iter().map(|justification| justification.state).collect();
    assert_eq!(states, [Applied, Applied, Closed, Applied, Unmatched, Applied]);
    let gated = scratch.witness(&["report", "--fail-under-mcdc", "100", "--fail-under-line", "100"]);
    gated.ok().says("28.5%").says("The caller bounds len.").says("2 justifications stale");
}

#[test]
#[ignore = "needs clang"]
fn a_comment_that_tries_to_justify_and_does_not_gets_a_warning() {
    let scratch =
        compiled("m.c", 0, "int f(int a) { return a ? 4 : 5; } // witness: defencive: typo\n// witness: analysed\n");
    let warned = scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    warned.says("m.c:1: this comment justifies nothing").says("defensive").says("m.c:2").says("give a reason");
}
