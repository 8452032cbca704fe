//! The analysis on listings: given this source and this code at these positions, this is what the calls earn.

use witness_core::model::{Cause, Figure, ItemKind, Unmeasured};

use super::listing::{Listing, assembled, one_function};
use super::*;

const BOTH: &str = "int f(int a, int b) {
    if (a && b)
        return 1;
    return 0;
}";

const BOTH_CODE: &str = "
    block
    local.get $a, i32.eqz @ a && b
    br_if 0 @ && b
    local.get $b, i32.eqz @ && ^b
    br_if 0 @ a && b
    i32.const 1, return @ return 1
    end
    i32.const 0, return @ return 0";

fn missed(report: &McdcReport, kind: ItemKind) -> Vec<&str> {
    let items = report.files.iter().flat_map(|file| &file.items_missed);
    items.filter(|item| item.kind == kind).map(|item| item.text.as_str()).collect()
}

fn arms(report: &McdcReport) -> Vec<&str> {
    report.matches[0].obligations().map(|arm| arm.status.name()).collect()
}

#[test]
#[ignore = "needs clang"]
fn code_with_the_shape_of_the_source_is_measured_in_its_terms() {
    let scratch = one_function(BOTH, BOTH_CODE);
    assert_eq!(tables(&scratch.measure("f:0,0 f:1,0 f:1,1")), ["a, b: F-=F TF=F TT=T: proved proved"]);
    let report = scratch.measure("f:0,0 f:1,0");
    assert_eq!(tables(&report), ["a, b: F-=F TF=F: gap gap"]);
    assert_eq!(report.files[0].lines_missed, [3]);
}

#[test]
#[ignore = "needs clang"]
fn code_of_another_shape_proves_nothing() {
    let either = BOTH.replace("a && b", "a || b");
    let report = one_function(&either, &BOTH_CODE.replace("&&", "||")).measure("f:0,0 f:0,1 f:1,0 f:1,1");
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (0, 2));
    assert_eq!(report.untraced[0].cause, Some(Cause::OtherShape));
}

#[test]
#[ignore = "needs clang"]
fn a_function_without_code_counts_in_every_figure() {
    let source = format!("{BOTH}\nstatic int g(int a) {{\n    if (a > 1)\n        return f(a, a);\n    return 2;\n}}");
    let report = one_function(&source, BOTH_CODE).measure("f:0,0 f:1,0 f:1,1");
    assert_eq!(report.files[0].lines_missed, [6, 7, 8, 9]);
    assert_eq!((missed(&report, ItemKind::Function), missed(&report, ItemKind::Call)), (vec!["g"], vec!["f(a, a)"]));
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (2, 3));
}

#[test]
#[ignore = "needs clang"]
fn a_decision_in_a_macro_does_not_vanish_with_its_function() {
    let macros = "#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define AT_LEAST_1(a) MAX(a, 1)\n#define ONCE(a) do { a; } while (0)";
    let source = format!("{BOTH}\n{macros}\nstatic int g(int a) {{ ONCE(a++); return AT_LEAST_1(a); }}");
    let mcdc = one_function(&source, BOTH_CODE).measure("f:0,0 f:1,0 f:1,1").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (2, 3));
}

#[test]
#[ignore = "needs clang"]
fn a_trap_ends_the_credit_within_straight_code() {
    let source = "int f(int a, int b) {\n int n = a + 1;\n n = n / b;\n n = n + 2;\n return n;\n}";
    let code = "
        local.get $a, i32.const 1, i32.add, local.set $n @ a + 1
        local.get $n, local.get $b, i32.div_s, local.set $n @ n / b
        local.get $n, i32.const 2, i32.add, local.set $n @ n + 2
        local.get $n, return @ return n";
    let scratch = one_function(source, code);
    assert_eq!(scratch.measure("f:1,0").files[0].lines_missed, [4, 5]);
    assert_eq!(scratch.measure("f:1,1").files[0].lines_missed, [0; 0]);
}

#[test]
#[ignore = "needs clang"]
fn a_statement_without_code_needs_control_flow_that_forces_it() {
    let source = "int f(int a, int b) {\n int n = a;\n n = n;\n if (b)\n  n = +n;\n return n;\n}";
    let code = "
        local.get $a, local.set $n @ n = a
        block
        local.get $b, i32.eqz, br_if 0 @ if (^b)
        end
        local.get $n, return @ return n";
    // Line 3 lies between code that ran. Line 5 comes before such code too, but nothing entered its arm.
    assert_eq!(one_function(source, code).measure("f:1,0").files[0].lines_missed, [5]);
}

#[test]
#[ignore = "needs clang"]
fn code_that_is_jumped_over_gets_no_credit_from_its_place_in_the_source() {
    let source = "int f(int a, int b) {\n goto out;\n a = a;\nout:\n return a;\n}";
    let code = "block\nbr 0 @ goto out\nend\nlocal.get $a, return @ return a";
    assert_eq!(one_function(source, code).measure("f:1,0").files[0].lines_missed, [3]);
}

#[test]
#[ignore = "needs clang"]
fn optimised_code_has_no_figure_that_rests_on_positions() {
    let report = one_function(BOTH, &BOTH_CODE.replace("local.get $b,", "local.get $b, local.tee $n,"))
        .measure("f:0,0 f:1,0 f:1,1");
    for figure in [Figure::Line, Figure::Statement, Figure::Function, Figure::Call] {
        assert_eq!((report.metrics[figure].total, report.why_unmeasured(figure)), (0, Some(Unmeasured::Optimised)));
    }
    assert_eq!(verdicts(&report), ["proved proved"]);
}

#[test]
#[ignore = "needs clang"]
fn a_decision_that_the_optimiser_left_no_branch_for_is_not_covered() {
    let code = "local.get $a, local.tee $n, local.get $b, i32.mul, return @ return 0";
    let mcdc = one_function(BOTH, code).measure("f:0,0 f:1,0 f:1,1").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (0, 2));
}

/// Values 1 and 2 lead to the first arm.
fn switch_on(labels: &str) -> Scratch {
    let source =
        format!("int f(int a, int b) {{\n switch (a) {{\n {labels}\n  return 1;\n default:\n  return 0;\n }}\n}}");
    let code = "
        block, block
        local.get $a, local.set $n @ switch (^a)
        local.get $n, br_table 1 0 0 1 @ switch
        end
        i32.const 1, return @ return 1
        end
        i32.const 0, return @ return 0";
    one_function(&source, code)
}

#[test]
#[ignore = "needs clang"]
fn labels_with_one_body_are_told_apart_by_their_values() {
    assert_eq!(arms(&switch_on("case 1: case 2:").measure("f:2,0 f:7,0")), ["missed", "taken", "taken"]);
}

#[test]
#[ignore = "needs clang"]
fn of_two_descriptions_of_one_code_the_one_with_its_name_is_true() {
    let mock = BOTH.replace("int f", "int __wrap_f");
    let function = Listing { name: "__wrap_f", code: BOTH_CODE, described_as: &[("m.c", "f"), ("mock.c", "__wrap_f")] };
    let report =
        assembled(&[("m.c", BOTH), ("mock.c", &mock)], &[function]).measure("__wrap_f:0,0 __wrap_f:1,0 __wrap_f:1,1");
    assert_eq!(missed(&report, ItemKind::Function), ["f"]);
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (2, 4));
}

#[test]
#[ignore = "needs clang"]
fn two_descriptions_that_are_equally_likely_earn_nothing() {
    let function = Listing { name: "f", code: BOTH_CODE, described_as: &[("weak.c", "f"), ("strong.c", "f")] };
    let other = Listing { name: "g", code: "i32.const 0, return @ return 0", described_as: &[("g.c", "g")] };
    let sources = [("weak.c", BOTH), ("strong.c", BOTH), ("g.c", "int g(int a, int b) { return 0; }")];
    let report = assembled(&sources, &[function, other]).measure("f:0,0 f:1,0 f:1,1 g:0,0");
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (0, 4));
    assert!(report.untraced.iter().all(|untraced| untraced.cause == Some(Cause::TwoDescriptions)));
}

/// Two copies of `f`, whose results come from `helpers`. Only both together have a pair for each condition.
fn proved_across_copies(helpers: [&str; 2]) -> u64 {
    let source = format!("{BOTH}\nint low(int a, int b) {{ return 5; }}\nint high(int a, int b) {{ return 6; }}");
    let [first, second] = helpers.map(|name| {
        BOTH_CODE.replace("i32.const 1, return", &format!("i32.const 0, i32.const 0, call ${name}, return"))
    });
    let functions = [
        Listing { name: "first", code: &first, described_as: &[("m.c", "f")] },
        Listing { name: "second", code: &second, described_as: &[("m.c", "f")] },
        Listing { name: "low", code: "i32.const 5, return @ return 5", described_as: &[("m.c", "low")] },
        Listing { name: "high", code: "i32.const 6, return @ return 6", described_as: &[("m.c", "high")] },
    ];
    assembled(&[("m.c", &source)], &functions).measure("first:1,1 second:0,0 second:1,0").metrics.mcdc.covered
}

#[test]
#[ignore = "needs clang"]
fn rows_of_two_copies_pair_only_if_their_callees_are_the_same_too() {
    assert_eq!((proved_across_copies(["low", "low"]), proved_across_copies(["low", "high"])), (2, 0));
}

#[test]
#[ignore = "needs clang"]
fn a_source_that_is_not_what_was_compiled_earns_nothing() {
    let scratch = one_function(BOTH, BOTH_CODE);
    scratch.write("m.c", "int f(int a, int b) { return 1; }");
    let report = scratch.measure("f:0,0 f:1,0 f:1,1");
    for &figure in Figure::OF_COVERAGE {
        assert!(report.metrics[figure].covered < report.metrics[figure].total, "{figure:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_source_that_is_newer_than_the_module_is_refused() {
    let scratch = one_function(BOTH, BOTH_CODE);
    let module = std::fs::File::options().write(true).open(scratch.path("m.wasm")).unwrap();
    module.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(60)).unwrap();
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).exits(1).says("m.c changed after the module was built");
}
