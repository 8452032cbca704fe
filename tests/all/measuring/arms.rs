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

/// Such as `taken missed`, for each obligation of the first `match` or `switch`.
#[track_caller]
fn statuses(scratch: &Scratch, calls: &str) -> String {
    scratch.measure(calls).matches[0].obligations().map(|arm| arm.status.name()).collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs clang"]
fn the_test_of_a_wide_range_is_not_the_code_of_its_arm() {
    for first in ["case 1", "case 1 ... 127"] {
        for body in ["return 3;", "{ return 3; }", "if (c > 200) return 3; return 4;"] {
            let source = format!(
                "int f(int c) {{ switch (c) {{\n{first}: return 1;\ncase 128 ... 255: {body}\ndefault: return 0; }} }}"
            );
            let scratch = compiled("m.c", 0, &source);
            assert_eq!(statuses(&scratch, "f:1 f:0"), "taken missed taken", "{source}");
            assert_eq!(statuses(&scratch, "f:130"), "missed taken missed", "{source}");
            assert!(scratch.measure("f:1 f:0").files[0].lines_missed.contains(&3), "{source}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_break_that_may_not_end_its_arm_does_not_give_the_next_label() {
    for arms in
        ["case 5:\n#ifdef ABSENT\ng = 1; break;\n#endif\ncase 6: g = 4; break;", "case 5: { case 6: g = 4; break; }"]
    {
        let source = format!("int g; int f(int x) {{ switch (x) {{\n{arms}\ndefault: g = 0; }} return 0; }}");
        let scratch = compiled("m.c", 0, &source);
        assert_eq!(statuses(&scratch, "f:5"), "taken missed missed", "{source}");
        assert_eq!(statuses(&scratch, "f:6"), "missed taken missed", "{source}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_label_that_was_not_compiled_is_never_taken() {
    let source = "int g; int f(int x) { switch (x) {
        case 1: case 2: g = 1; break;
    #ifdef ABSENT
        case 5: g = 2;
    #endif
        default: g = 0; } return 0; }";
    let report = compiled("m.c", 0, source).measure("f:5");
    assert!(report.matches[0].obligations().all(|arm| arm.text != "case 5" || arm.status.name() != "taken"));
}

#[test]
#[ignore = "needs clang"]
fn each_label_of_a_switch_on_a_byte_needs_its_own_value() {
    let source = "int f(unsigned char x) { switch (x) { case 1: case 80: case 112: return 1; default: return 2; } }";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(statuses(&scratch, "f:1 f:112"), "taken missed taken missed");
    assert_eq!(statuses(&scratch, "f:80 f:3"), "missed taken missed taken");
}

#[test]
#[ignore = "needs clang"]
fn an_arm_that_falls_through_does_not_hide_the_default() {
    // The values are such as witness cannot work out, like those of a system header.
    let source = "#define ENOENT (sizeof(int) * 11)
    #define EIO (sizeof(int) * 7)
    int g;
    int f(int i) {
        int all[] = { 0, ENOENT, EIO };
        switch (all[i]) { case ENOENT: __attribute__((fallthrough)); case EIO: g = 5; break; }
        return 0;
    }";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(statuses(&scratch, "f:0 f:1 f:2"), "taken taken taken");
    assert!(statuses(&scratch, "f:1 f:2").ends_with("missed"));
}

#[test]
#[ignore = "needs clang"]
fn the_table_that_follows_a_clean_up_is_no_obligation() {
    let source = "int g; void release(int *held) { g--; }
    int f(int x) {
        for (int i = 0; i < 3; i++) {
            int held __attribute__((cleanup(release))) = 0;
            if (x == 1) break;
            if (x == 2) continue;
            g++;
        }
        return 0;
    }";
    let branch = compiled("m.c", 0, source).measure("f:0 f:1 f:2").metrics.branch;
    assert_eq!((branch.covered, branch.total), (6, 6));
}

#[test]
#[ignore = "needs rustc"]
fn a_match_on_a_macro_may_have_an_arm_without_code() {
    let source = "macro_rules! next { ($it:ident) => ({
        match $it.next() { Some(b) => b, None => return 0 }
    }) }
    export fn f(n: u8) -> u32 {
        let mut it = Some(n).into_iter();
        loop {
            match next!(it) { 1 => break, _ => return 2 }
        }
        1
    }";
    check_arms("m.rs", source, "f:1", &["Some(b) taken, None missed", "1 taken, _ missed"]);
    check_arms("m.rs", source, "f:3", &["Some(b) taken, None missed", "1 missed, _ taken"]);
}

#[test]
#[ignore = "needs rustc"]
fn alternatives_that_mirror_each_other_are_taken_once_both_are() {
    let source = "export fn f(x: i32, y: i32) -> i32 { match (x, y) { (0, 1) | (1, 0) => 1, _ => 0 } }";
    let scratch = compiled("m.rs", 0, source);
    assert_eq!(statuses(&scratch, "f:0,1 f:1,0"), "taken taken missed");
    for calls in ["f:0,1", "f:1,0 f:1,1"] {
        assert!(!statuses(&scratch, calls).split(' ').take(2).any(|status| status == "taken"), "{calls}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_value_outside_every_wide_range_takes_only_the_default() {
    let source = "int g; int f(int x) { switch (x) {
        case 100 ... 300: g = 3; break;
        case 400 ... 900: case 1000 ... 2000: g = 4; break;
    } return 0; }";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(statuses(&scratch, "f:1"), "missed missed missed taken");
    assert_eq!(statuses(&scratch, "f:1500"), "missed missed taken missed");
}

#[test]
#[ignore = "needs clang"]
fn a_label_that_runs_on_into_a_wide_range_does_not_take_the_arm_before_it() {
    let source = "int g; int f(unsigned x) { switch (x) {
        case 600 ... 700:
            g = 5;
            break;
        case 400: case 200 ... 300: g = 2;
    } return 0; }";
    let scratch = compiled("m.c", 0, source);
    assert_eq!(statuses(&scratch, "f:400"), "missed taken missed missed");
    assert_eq!(scratch.measure("f:400").files[0].lines_missed, [3, 4]);
}

/// clang tests both at once, as `(x | 64) == 64`.
#[test]
#[ignore = "needs clang"]
fn labels_that_differ_in_one_bit_are_told_apart() {
    let source = "int g; int f(int x) { switch (x) { case 64: case 0: default: g = 2; } return 0; }";
    assert_eq!(statuses(&compiled("m.c", 0, source), "f:0"), "missed taken missed");
}
