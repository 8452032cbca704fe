//! Conditions that hide a negation, in places whose arms have no code. A table may be missing, but never inverted.

use witness_core::model::Level;

use super::compiled;

/// Puts each condition for `@` in each place, in a function of its own. A condition comes with its value,
/// without any `!` before it, when `n` is 0. When `n` is 1 it has the other. Gives how many were matched.
fn matched(file: &str, prelude: &str, frame: &str, places: &[&str], conditions: &[(&str, bool)]) -> usize {
    let cases: Vec<_> = places.iter().flat_map(|place| conditions.iter().map(move |case| (place, case))).collect();
    let function = |(index, (place, (condition, _))): (usize, &(&&str, &(&str, bool)))| {
        frame.replace("NAME", &format!("f{index}")).replace("BODY", &place.replace('@', condition)) + "\n"
    };
    let source = format!("{prelude}\n{}", cases.iter().enumerate().map(function).collect::<String>());
    let scratch = compiled(file, 0, &source);
    let [count, _] = [0, 1].map(|n| {
        let report = scratch.measure(&(0..cases.len()).map(|index| format!("f{index}:{n} ")).collect::<String>());
        let is_measured = |(index, (place, (condition, at_zero))): &(usize, &(&&str, &(&str, bool)))| {
            let line = Some((prelude.lines().count() + index + 1) as u32);
            let is_it = |text: Option<&str>| text == Some(condition.trim_start_matches('!')) || text == Some(condition);
            let mut own =
                report.decisions.iter().filter(|found| found.source_line == line && found.level == Level::Source);
            let Some(decision) = own.find(|found| is_it(found.conditions[0].text.as_deref())) else {
                assert!(
                    report.untraced.iter().any(|listed| Some(listed.source_line) == line),
                    "{condition} in {place}"
                );
                return false;
            };
            // An overloaded `!` is a call, and so part of the condition.
            let is_negated = decision.conditions[0].text.as_ref().is_some_and(|text| text.starts_with('!'));
            for row in &decision.truth_table {
                let is_true = decision.vector(&row.evaluated).0.starts_with('T') != is_negated;
                assert_eq!(is_true, *at_zero == (n == 0), "`{condition}` in `{place}`, where n is {n}");
            }
            !decision.truth_table.is_empty()
        };
        cases.iter().enumerate().filter(is_measured).count()
    });
    count
}

const C_PLACES: [&str; 6] = [
    "if (@) {}",
    "if (@) ; else ;",
    "r = @ ? A : B;",
    "if (@ && 0) r++;",
    "do { if (@) break; } while (0);",
    "if (@) r++;",
];
const C_PRELUDE: &str = "#define A 4\n#define B 5\n#define idle (n == 0)\n#define IDLE(x) (x == 0)\n#define ONE 1
    int same(int x) { return x; }\n#define is_idle(x) (same(x) == 0)";

#[test]
#[ignore = "needs clang"]
fn in_c() {
    let conditions = [
        ("n", false),
        ("!n", false),
        ("n == 0", true),
        ("n != 0", false),
        ("n < 1", true),
        ("same(n)", false),
        ("same(n) == 0", true),
        ("~n & 1", true),
        ("~n & ONE", true),
        ("n ^ 1", true),
        ("(n ^ 1) == 0", false),
        ("(~n & 1) != 0", true),
        ("(n == 0) & 1", true),
        ("idle", true),
        ("!idle", true),
        ("idle == 0", false),
        ("IDLE(n)", true),
        ("IDLE(n) == 0", false),
        ("is_idle(n)", true),
        ("(char)(n == 0) == 0", false),
    ];
    let count = matched("m.c", C_PRELUDE, "int NAME(int n) { int r = 0; BODY return r; }", &C_PLACES, &conditions);
    assert!(count >= 2 * conditions.len(), "{count}");
}

#[test]
#[ignore = "needs clang"]
fn in_cpp() {
    let prelude = "#define A 4\n#define B 5
    struct V { int n; bool operator==(int m) const { return n == m; } bool operator!=(int m) const { return n != m; }
        bool operator!() const { return n == 0; } bool empty() const { return n == 0; } };
    struct W { int n; explicit operator bool() const { return n; } ~W() {} };";
    let conditions = [
        ("v == 0", true),
        ("v != 0", false),
        ("v == 1", false),
        ("!v", false),
        ("!W{n}", false),
        ("v.empty()", true),
        ("!v.empty()", true),
        ("W{n}.n == 0", true),
        ("v.n == 0", true),
    ];
    let frame = "extern \"C\" int NAME(int n) { int r = 0; V v{n}; BODY return r; }";
    let count = matched("m.cpp", prelude, frame, &C_PLACES, &conditions);
    assert!(count >= 2 * conditions.len(), "{count}");
}

#[test]
#[ignore = "needs rustc"]
fn in_rust() {
    let prelude = "#![allow(warnings)]
    #[derive(Clone, Copy)] struct V(i32);
    impl PartialEq<i32> for V { fn eq(&self, m: &i32) -> bool { self.0 == *m } }
    impl std::ops::Not for V { type Output = bool; fn not(self) -> bool { self.0 == 0 } }
    #[inline(always)] fn inlined(n: i32) -> bool { n == 0 }
    fn called(n: i32) -> bool { n == 0 }";
    let places = [
        "if @ { return; } called(n);",
        "'out: { if @ { break 'out; } called(n); }",
        "for _ in 0..2 { if n > -1 { if @ { break; } } }",
        "if n > -1 { let done = n == 0; if @ { return; } } called(n);",
        "for _ in 0..2 { if n > -1 { if @ { continue; } } called(n); }",
        "for _ in 0..2 { called(n); if @ { break; } }",
        "for _ in 0..2 { if @ { continue; } called(n); }",
        "let mut i = 0; while i < 2 { i += 1; if @ { break } }",
        "let mut i = 0; loop { i += 1; if i > 2 { return } if @ { break; } }",
    ];
    let conditions = [
        ("n == 0", true),
        ("n != 0", false),
        ("n < 1", true),
        ("done", true),
        ("!done", true),
        ("busy", false),
        ("pair.0", true),
        ("flag == 0", false),
        ("(n < 1) as i32 == 0", false),
        ("done ^ true", false),
        ("V(n) == 0", true),
        ("V(n) != 0", false),
        ("!V(n)", false),
        ("inlined(n)", true),
        ("called(n)", true),
        ("matches!(n, 0)", true),
    ];
    let frame =
        "export fn NAME(n: i32) { let done = n == 0; let (busy, pair, flag) = (!done, (done, 1), done as i32); BODY }";
    let count = matched("m.rs", prelude, frame, &places, &conditions);
    assert!(count >= 5 * conditions.len(), "{count}");
}

#[test]
#[ignore = "needs rustc"]
fn a_break_that_ends_an_arm_is_told_from_the_next_round() {
    let source = "fn is_odd(n: u8) -> bool { n & 1 == 1 }
    export fn f(mut n: u8) -> u8 {
        loop {
            n += 1;
            match n {
                0..=3 => {
                    if is_odd(n) {
                        break;
                    }
                }
                _ => return 0,
            }
        }
        n
    }";
    super::check("m.rs", source, "f:0", &["is_odd(n): T=T: gap"]);
    super::check("m.rs", source, "f:1", &["is_odd(n): F=F T=T: proved"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_branch_that_only_shares_a_position_gives_no_row() {
    let words = r#"export fn f(n: usize) {
        if let "" | "off" = ["", "off", "on"][n] {}
    }"#;
    let repeated = "macro_rules! count { ($n:expr) => {{
        if $n > 1 {
            let mut turn = 0;
            while turn < $n { turn += 2; }
        }
    }} }
    export fn f(n: usize) { count!(n); }";
    // With 2, the pattern does not match, and `$n > 1` is true.
    for (source, wrong) in [(words, true), (repeated, false)] {
        let report = super::compiled("m.rs", 0, source).measure("f:2");
        let decision =
            report.decisions.iter().find(|decision| decision.source_line == Some(2) && decision.text.is_some());
        assert!(decision.unwrap().truth_table.iter().all(|row| row.outcome != wrong), "{source}");
    }
}
