//! A justification is a precise claim: it has a reason, says one thing, and can be refuted.

use witness_core::judge::{check_gate, selectors_for};
use witness_core::ledger::{Ledger, Status, Subject};
use witness_core::model::JustificationState::{self, Ambiguous, Applied, Closed, Refuted, Unmatched, Unreasoned};
use witness_core::model::*;

use crate::github::sketch::Sketch;

fn given() -> Justification {
    Justification { reason: "The caller checks it.".into(), origin: "witness.toml".into(), ..Default::default() }
}

fn of_condition(text: &str) -> Justification {
    Justification { condition: Some(text.into()), ..given() }
}

fn of_lines(first: u32, last: u32) -> Justification {
    Justification { file: Some("a.c".into()), lines: Some([first, last]), ..given() }
}

fn judged(sketch: &Sketch, all: &[Justification]) -> McdcReport {
    sketch.clone().changed(|run| run.inventory.justifications.extend_from_slice(all)).report()
}

/// Its state, and how many conditions and arms rest on it.
fn outcome(sketch: &Sketch, justification: Justification) -> (JustificationState, u64) {
    let report = judged(sketch, &[justification]);
    (report.justifications[0].state, report.metrics.mcdc.justified)
}

fn unmet(report: &McdcReport, gate: Gate) -> String {
    witness_verify::shortfalls(&check_gate(report, &gate))
}

fn any_gate() -> Gate {
    Gate { mcdc: Some(0.0), ..Gate::default() }
}

#[test]
fn what_nobody_would_take_for_a_reason_excuses_nothing() {
    let sketch = Sketch::new().with("a.c:3", "f", "a", "T");
    let with = |reason: &str| outcome(&sketch, Justification { reason: reason.into(), ..of_condition("a") });
    for reason in [".", "- -", "x", "n/a", "a b", "12 34", "unreachable", "REASON", "TODO: explain this", "tbd by QA"] {
        assert_eq!(with(reason), (Unreasoned, 0), "{reason}");
    }
    for reason in ["As above.", "See SAF-17", "呼び出し側で検査済み", "Уже проверено"] {
        assert_eq!(with(reason), (Applied, 1), "{reason}");
    }
}

#[test]
fn a_text_that_fits_twice_is_refused_with_the_choices_whatever_the_tests_cover() {
    for rows in ["T", "T F"] {
        let sketch = Sketch::new().with("a.c:3", "f", "a", rows).with("a.c:7", "f", "b && a", "");
        assert_eq!(outcome(&sketch, of_condition("a")), (Ambiguous, 0));
        let said = unmet(&judged(&sketch, &[of_condition("a")]), any_gate());
        assert!(said.contains("(1) the condition `a` at a.c:3, (2) the condition `a` at a.c:7"), "{said}");
        assert_eq!(outcome(&sketch, Justification { nth: Some(2), ..of_condition("a") }), (Applied, 1));
        assert_eq!(outcome(&sketch, Justification { nth: Some(3), ..of_condition("a") }), (Unmatched, 0));
        assert_eq!(outcome(&sketch, Justification { condition: Some("a".into()), ..of_lines(7, 7) }), (Applied, 1));
    }
}

#[test]
fn an_arm_is_one_thing_with_its_alternatives() {
    let sketch = Sketch::new().with("a.c:1", "f", "a", "T F").matching(10, &["A | B", "C", "C"], &[]);
    let of_arm = |text: &str| outcome(&sketch, Justification { arm: Some(text.into()), ..given() });
    assert_eq!([of_arm("A|B"), of_arm("B"), of_arm("C")], [(Applied, 2), (Applied, 1), (Ambiguous, 0)]);
}

#[test]
fn a_function_is_one_function_and_a_file_is_none() {
    let sketch = Sketch::new().with("a.c:3", "A::new", "a && b", "").with("a.c:7", "B::new", "c", "");
    let of_function = |name: &str| outcome(&sketch, Justification { function: Some(name.into()), ..given() });
    assert_eq!([of_function("A::new"), of_function("new")], [(Applied, 2), (Ambiguous, 0)]);
    assert_eq!(outcome(&sketch, Justification { file: Some("a.c".into()), ..given() }), (Ambiguous, 0));
    assert_eq!(outcome(&sketch, of_lines(1, 9)), (Applied, 3));
}

#[test]
fn the_selectors_for_each_gap_fit_only_that_gap() {
    let sketch = Sketch::new()
        .with("a.c:3", "f", "a && b && a", "")
        .with("a.c:3", "f", "a", "")
        .with("a.c:5", "f", "a && c", "")
        .with("a.c:5", "m::f", "c", "")
        .with("b.c:5", "f", "c", "")
        .with("a.c:7", "f", "x && y", "")
        .matching(10, &["A | B", "a", "B", "B"], &[])
        .changed(|run| run.inventory.decisions[5].level = Level::Object);
    let bare = sketch.report();
    let ledger = Ledger::of(&bare);
    assert_eq!(ledger.open_gaps().len(), 15);
    for (gap, with_file) in ledger.open_gaps().into_iter().flat_map(|gap| [(gap, true), (gap, false)]) {
        let selectors = Justification { reason: given().reason, ..selectors_for(&ledger, gap, with_file) };
        let report = judged(&sketch, std::slice::from_ref(&selectors));
        let after = Ledger::of(&report);
        let excused = after.gaps().into_iter().filter(|own| own.status == Status::Justified).map(|own| own.subject);
        assert_eq!(Vec::from_iter(excused), [gap.subject], "{selectors:?}");
    }
}

#[test]
fn a_test_refutes_only_what_is_called_infeasible_or_deactivated() {
    let sketch = Sketch::new().with("a.c:3", "f", "a && b", "TT F-").statement(3, "go()", true);
    for category in Category::ALL {
        let with = |justification: Justification| outcome(&sketch, Justification { category, ..justification });
        let claims_never = [Category::Infeasible, Category::Deactivated].contains(&category);
        // That `b` was evaluated, and that its line ran, does not show that it can be false.
        assert_eq!([with(of_condition("b")), with(of_lines(3, 3))], [(Applied, 1); 2]);
        assert_eq!(with(of_condition("a")), (if claims_never { Refuted } else { Closed }, 0));
        for region in [of_lines(2, 4), Justification { function: Some("f".into()), ..given() }] {
            assert_eq!(with(region), if claims_never { (Refuted, 0) } else { (Applied, 1) });
        }
    }
    let report = judged(&sketch, &[Justification { category: Category::Infeasible, ..of_condition("a") }]);
    let said = unmet(&report, any_gate());
    assert!(said.contains("test `t_F-` reached the condition `a` at a.c:3, which it calls infeasible"), "{said}");
    assert_eq!(unmet(&report, Gate::default()), "");
}

#[test]
fn evidence_of_earlier_formats_keeps_its_justifications() {
    let sketch =
        Sketch::new().with("a.c:3", "f", "a", "T").with("a.c:7", "g", "a", "T").changed(|run| run.format_version = 2);
    let loose =
        Justification { file: Some("a.c".into()), reason: ".".into(), category: Category::Infeasible, ..given() };
    assert_eq!(outcome(&sketch, loose), (Applied, 2));
}

#[test]
fn the_shares_of_the_justifications_add_up_to_what_each_figure_calls_justified() {
    let sketch =
        Sketch::new().with("a.c:3", "f", "a && b", "F-").statement(4, "go()", false).matching(10, &["A", "B"], &["A"]);
    let report = judged(&sketch, &[Justification { condition: Some("b".into()), ..of_lines(3, 3) }, of_lines(1, 20)]);
    assert_eq!(report.justifications[0].share, [(Figure::Condition, 2), (Figure::Mcdc, 1)]);
    for figure in Figure::ALL {
        let shares = report.justifications.iter().flat_map(|own| &own.share).filter(|(own, _)| *own == figure);
        assert_eq!(shares.map(|(_, count)| count).sum::<u64>(), report.metrics[figure].justified, "{figure:?}");
    }
    assert_eq!((report.metrics.branch.justified, report.metrics.line.justified), (2, 1));
}

#[test]
fn with_approved_only_a_justification_with_an_approver_counts() {
    let sketch = Sketch::new().with("a.c:3", "f", "a", "T");
    let gate = |approved| Gate { mcdc: Some(100.0), approved, ..Gate::default() };
    let by = |name: Option<&str>| {
        judged(&sketch, &[Justification { approved_by: name.map(Into::into), ..of_condition("a") }])
    };
    assert_eq!([unmet(&by(None), gate(None)), unmet(&by(Some("QA")), gate(Some(true)))], [""; 2]);
    for name in [None, Some(" "), Some("-")] {
        let said = unmet(&by(name), gate(Some(true)));
        assert!(said.contains("MC/DC is 0.0%") && said.contains("1 justification without an approver"), "{said}");
    }
}

#[test]
fn each_region_that_is_configured_out_needs_a_reason() {
    let region = |source_line, predicate: &str| ConfiguredOut {
        source_file: "a.c".into(),
        source_line,
        last_line: source_line + 2,
        predicate: predicate.into(),
        ..Default::default()
    };
    let sketch = Sketch::new()
        .with("a.c:1", "f", "a", "T F")
        .changed(|run| run.inventory.account.configured_out = vec![region(10, "#ifdef ARM"), region(20, "#else")]);
    let gate = |most| Gate { configured_out: Some(most), ..Gate::default() };
    let one = judged(&sketch, &[Justification { category: Category::Deactivated, ..of_lines(10, 10) }]);
    assert_eq!(Ledger::of(&one).get(Subject::ConfiguredOut { index: 0 }).unwrap().status, Status::Justified);
    assert_eq!(unmet(&one, gate(1)), "");
    let said = unmet(&one, gate(0));
    assert!(said.contains("a.c:20: the code under `#else` is configured out") && !said.contains("ARM"), "{said}");
    assert_eq!(one.metrics, sketch.report().metrics);

    let unread = sketch.changed(|run| run.inventory.files[0].link = SourceLink::Missing).report();
    assert!(unmet(&unread, gate(9)).contains("cannot be counted"));
}

#[test]
fn a_line_does_not_speak_for_the_arms_on_other_lines_unless_it_is_a_marked_region() {
    let sketch = Sketch::new().with("a.c:1", "f", "a", "T F").matching(10, &["A", "B"], &["A"]);
    assert_eq!(
        [outcome(&sketch, of_lines(10, 10)), outcome(&sketch, of_lines(12, 12))],
        [(Ambiguous, 0), (Applied, 1)]
    );
    assert_eq!(outcome(&sketch, Justification { is_region: true, ..of_lines(10, 10) }), (Applied, 1));
}

#[test]
fn a_run_that_did_not_record_its_copies_meets_no_gate_on_each() {
    let report = Sketch::new().with("a.c:1", "f", "a", "T F").report();
    assert!(
        unmet(&report, Gate { per_copy: Some(true), ..any_gate() }).contains("does not say what each copy covered")
    );
}
