//! Which arms and alternatives the calls take.

use super::*;

/// Such as `1 taken, _ missed`, for each `match` or `switch`.
#[track_caller]
fn check_arms(file: &str, source: &str, calls: &str, expected: &[&str]) {
    let report = compiled(file, 0, source).measure(calls);
    let found = report.matches.iter().map(|found| {
        found.obligations().map(|arm| format!("{} {}", arm.text, arm.status.name())).collect::<Vec<_>>().join(", ")
    });
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs rustc"]
fn each_alternative_of_a_dense_match_needs_its_own_value() {
    let source = "export fn f(n: u8) -> u8 { match n { 1 | 2 | 3 => 10, 4..=9 => 20, _ => 30 } }";
    check_arms("m.rs", source, "f:1 f:3 f:200", &["1 taken, 2 missed, 3 taken, 4..=9 missed, _ taken"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_range_from_the_least_value_is_covered_by_one_test() {
    let source = "export fn f(n: u8) -> u8 { match n { 0..=9 => 1, _ => 2 } }";
    let mcdc = compiled("m.rs", 0, source).measure("f:5 f:10").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (2, 2));
}

#[test]
#[ignore = "needs rustc"]
fn an_arm_whose_guard_fails_is_not_taken() {
    let source = "export fn f(n: i32) -> i32 {
        match (n > 0).then_some(n) { Some(n) if n > 9 => 1, Some(_) => 2, None => 3 }
    }";
    check_arms("m.rs", source, "f:1", &["Some(n) missed, Some(_) taken, None missed"]);
}

#[test]
#[ignore = "needs clang"]
fn falling_through_does_not_take_the_next_label() {
    let source = "int f(int n) { int r = 0; switch (n) { case 1: r++; case 2: r++; break; case 900: r--; } return r; }";
    let report = compiled("m.c", 0, source).measure("f:1 f:5");
    let statuses: Vec<&str> = report.matches[0].obligations().map(|arm| arm.status.name()).collect();
    // The last is the default that no one wrote.
    assert_eq!(statuses, ["taken", "missed", "missed", "taken"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_question_mark_that_never_returns_early_is_named() {
    let source = "fn half(n: u32) -> Option<u32> { (n % 2 == 0).then_some(n / 2) }
    fn both(a: u32, b: u32) -> Option<u32> { Some(half(a)? | half(b)?) }
    export fn f(a: u32, b: u32) -> bool { both(a, b).is_some() }";
    let scratch = compiled("m.rs", 0, source);
    assert_eq!(tables(&scratch.measure("f:1,2 f:2,2")), ["half(a)?: F=F T=T: proved", "half(b)?: T=T: gap"]);
    scratch.witness(&["report", "--format", "mcdc"]).ok().says("never returned early");
}

#[test]
#[ignore = "needs rustc"]
fn two_matches_on_one_macro_keep_their_own_arms() {
    let source = "macro_rules! low { ($n:ident) => ({ let low = $n & 7; low }) }
    export fn f(a: u8, b: u8) -> u8 {
        match low!(a) { 1 => 10, 2 => match low!(b) { 1 => 20, 2 => 30, _ => 40 }, _ => 50 }
    }";
    check_arms("m.rs", source, "f:1,1 f:2,2", &["1 taken, 2 taken, _ missed", "1 missed, 2 taken, _ missed"]);
}

#[test]
#[ignore = "needs rustc"]
fn each_byte_string_needs_its_own_value() {
    let source = r#"export fn f(n: usize) -> u8 {
        let all: [&[u8]; 4] = [b"GET", b"PUT", b"\r\n", b"x"];
        match all[n] { b"GET" | b"PUT" => 1, b"\r\n" | b"\x00" => 2, _ => 3 }
    }"#;
    check_arms(
        "m.rs",
        source,
        "f:1 f:2 f:3",
        &[r#"b"GET" missed, b"PUT" taken, b"\r\n" taken, b"\x00" missed, _ taken"#],
    );
}

#[test]
#[ignore = "needs rustc"]
fn merged_arms_with_different_code_must_each_run() {
    let source = "macro_rules! expect { ($e:expr => $pat:pat => $or:expr) => {
        match $e {
            v @ $pat => v,
            _ => $or,
        }
    } }
    export fn f(x: u8) -> u8 { expect!(x => 10 => return 9); 1 }";
    let scratch = compiled("m.rs", 0, source);
    let is_full = |calls| {
        let mcdc = scratch.measure(calls).metrics.mcdc;
        mcdc.covered == mcdc.total
    };
    assert_eq!(["f:10", "f:11", "f:10 f:11"].map(is_full), [false, false, true]);
}

#[test]
#[ignore = "needs rustc"]
fn an_arm_that_returns_a_macros_argument_is_named() {
    let source = "macro_rules! expect { ($e:expr => $pat:pat => $or:expr) => {
        match $e {
            v @ $pat => v,
            _ => return $or,
        }
    } }
    export fn f(x: u8) -> u8 { expect!(x => 10 => 9); 1 }";
    check_arms("m.rs", source, "f:10", &["v @ $pat taken, _ missed"]);
    check_arms("m.rs", source, "f:11", &["v @ $pat missed, _ taken"]);
}

#[test]
#[ignore = "needs clang"]
fn arithmetic_that_is_folded_into_the_test_selects_no_wrong_label() {
    let source = "int f(int d) { switch (d * 1000 + 1000) { case 4000: break; } return 0; }";
    let report = compiled("m.c", 0, source).measure("f:4");
    assert_ne!(report.matches[0].arms[0].status.name(), "taken");
}

#[test]
#[ignore = "needs clang"]
fn a_switch_in_optimised_code_is_listed() {
    let source =
        "int g(int n) { return n; } int f(int n) { switch (n) { case 1: return 7; case 5: return n * n; } return 0; }";
    assert!(tables(&compiled("m.c", 2, source).measure("f:1")).contains(&"reshaped: switch (n)".to_owned()));
}

/// The second copy of the guard leads to the end on both sides, so the compiler leaves it out.
#[test]
#[ignore = "needs rustc"]
fn an_empty_guarded_arm_does_not_pass_for_the_empty_arm_after_it() {
    let source = "export fn f(n: u8, a: i32) {
        match (n > 0).then_some(n) { Some(1) | Some(_) if a > 3 || a < -3 => {} _ => {} }
    }";
    let report = compiled("m.rs", 0, source).measure("f:2,9");
    assert_ne!(report.matches[0].arms[1].status.name(), "taken");
}

#[test]
#[ignore = "needs rustc"]
fn a_guard_on_a_metavariable_takes_no_arm_when_it_fails() {
    let source = "macro_rules! make { ($name:ident, $limit:expr) => {
        export fn $name(n: u8, a: i32) -> i32 {
            match n { 1 | 2 if a > $limit => 5, 3 if $limit < a => 6, _ => 7 }
        }
    } }
    make!(f, 3);";
    let report = compiled("m.rs", 0, source).measure("f:1,0 f:2,0 f:3,0");
    let guarded = report.matches[0].obligations().filter(|arm| arm.text != "_");
    assert_eq!(guarded.map(|arm| arm.status.name()).collect::<Vec<_>>(), ["missed"; 3]);
}

#[test]
#[ignore = "needs rustc"]
fn empty_arms_of_a_nested_pattern_are_never_called_missed_once_taken() {
    let source = "enum Mode { Idle, Busy }
    fn note(m: Option<Mode>) { match m { Some(Mode::Idle) => {}, _ => {} } }
    export fn f(n: u8) { note(match n { 0 => None, 1 => Some(Mode::Idle), _ => Some(Mode::Busy) }) }";
    let report = compiled("m.rs", 0, source).measure("f:0 f:1 f:2");
    assert!(
        report.matches[0].obligations().all(|arm| arm.status.name() != "missed" || arm.cause.is_some()),
        "{:#?}",
        report.matches[0]
    );
}
