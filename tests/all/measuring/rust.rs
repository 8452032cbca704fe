//! Every place where Rust has a decision.

use super::{check, compiled, tables};

const LEAP: &str = "export fn leap(y: u32) -> bool { (y % 4 == 0 && y % 100 != 0) || y % 400 == 0 }";

#[test]
#[ignore = "needs rustc"]
fn the_leap_year_rule_has_a_gap_until_2000() {
    let names = "y % 4 == 0, y % 100 != 0, y % 400 == 0";
    let scratch = compiled("m.rs", 0, LEAP);
    let before = scratch.measure("leap:2001 leap:2004 leap:2100");
    assert_eq!(tables(&before), [format!("{names}: F-F=F TFF=F TT-=T: proved proved gap")]);
    let after = scratch.measure("leap:2001 leap:2004 leap:2100 leap:2000");
    assert_eq!(tables(&after), [format!("{names}: F-F=F TFF=F TFT=T TT-=T: proved proved proved")]);
}

#[test]
#[ignore = "needs rustc"]
fn without_its_source_the_leap_year_rule_still_has_three_conditions() {
    let scratch = compiled("m.rs", 0, LEAP);
    std::fs::remove_file(scratch.path("m.rs")).unwrap();
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().says("cannot read the source file m.rs");
    assert_eq!(super::verdicts(&scratch.measure("leap:2001 leap:2004 leap:2100")), ["proved proved gap"]);
}

#[test]
#[ignore = "needs rustc"]
fn tests_that_all_make_a_decision_true_prove_nothing() {
    let source = "export fn f(a: bool, b: bool, c: bool) -> bool { a || b || c }";
    check("m.rs", source, "f:1,0,0 f:0,1,0 f:0,0,1", &["a, b, c: FFT=T FT-=T T--=T: gap gap gap"]);
}

#[test]
#[ignore = "needs rustc"]
fn nested_ifs_are_told_from_one_decision() {
    let source = "export fn f(a: bool, b: bool) -> i32 { if a { if b { return 1; } } if a && b { 2 } else { 3 } }";
    check("m.rs", source, "f:0,0 f:1,0", &["a: F=F T=T: proved", "b: F=F: gap", "a, b: F-=F TF=F: gap gap"]);
}

#[test]
#[ignore = "needs rustc"]
fn an_if_as_a_condition_is_part_of_its_decision() {
    let source = "export fn f(a: bool, b: bool, c: bool, x: bool, y: bool) -> i32 {
        let mut n = 0;
        while n < 2 { n += 1; if a && if b || c { x } else { y } { n += 10; } }
        n
    }";
    let expected = ["n < 2: F=F T=T: proved", "a, b, c, x, y: F----=F TFF-F=F TFTT-=T: proved gap proved gap gap"];
    check("m.rs", source, "f:0,1,1,1,1 f:1,0,1,1,0 f:1,0,0,1,0", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn patterns_are_conditions() {
    let source = "fn half(n: u32) -> Option<u32> { (n % 2 == 0).then_some(n / 2) }
    export fn f(n: u32) -> u32 {
        if let Some(h) = half(n) && h > 2 && let Some(q) = half(h) { return q; }
        let Some(h) = half(n) else { return 1 };
        let mut sum = 0;
        for i in 0..h { sum += i; }
        while let Some(h) = half(sum + 1) { sum = h + 1; }
        sum
    }";
    let expected = [
        "let Some(h) = half(n), h > 2, let Some(q) = half(h): F--=F TF-=F TTT=T: proved proved gap",
        "let Some(h) = half(n): F=F T=T: proved",
        "i in 0..h: F=F: gap",
        "let Some(h) = half(sum + 1): F=F: gap",
    ];
    check("m.rs", source, "f:1 f:0 f:8", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn a_guard_is_one_decision_for_all_alternatives_of_its_pattern() {
    let source = "export fn f(n: u8, x: bool, y: bool) -> u8 { match n { 9 | 32 if x && y => 1, _ => 0 } }";
    let report = compiled("m.rs", 0, source).measure("f:9,1,1 f:32,0,1 f:32,1,0");
    assert!(tables(&report).contains(&"x, y: F-=F TF=F TT=T: proved proved".to_owned()), "{:?}", tables(&report));
}

#[test]
#[ignore = "needs rustc"]
fn closures_arguments_and_inlined_copies() {
    let source = "#[inline(always)] fn both(a: bool, b: bool) -> bool { a && b }
    export fn f(n: u32) -> u32 {
        if [n, 7]
            .iter()
            .any(|&k| k == 0 || k > 8)
        { return u32::from(both(n == 0, n < 9)); }
        u32::from(!(n > 3 || both(n > 0, n == 2)))
    }";
    let expected = [
        "a, b: F-=F TF=F TT=T: proved proved",
        "[n, 7] .iter() .any(|&k| k == 0 || k > 8): F=F T=T: proved",
        "k == 0, k > 8: FF=F FT=T T-=T: proved proved",
        "n > 3, both(n > 0, n == 2): FF=T T-=F: proved gap",
    ];
    check("m.rs", source, "f:0 f:9 f:1 f:5", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn a_lone_condition_is_true_when_the_source_says_so() {
    let source = "export fn f(mut n: u32) -> u32 {
        loop { if n == 0 { break; } n = 0; }
        loop { if !(n != 0) { break; } }
        loop { if n < 5 { break; } }
        n
    }";
    check("m.rs", source, "f:0", &["n == 0: T=T: gap", "n != 0: F=T: gap", "n < 5: T=T: gap"]);
}

#[test]
#[ignore = "needs rustc"]
fn both_sides_of_a_bitwise_operator_are_conditions() {
    let source = "export fn f(a: i32, b: bool, c: bool) -> i32 { if (a > 0) & !b || c { 1 } else { 2 } }";
    let expected = "a > 0, b, c: FFF=F FTT=T TF-=T TTF=F: proved proved proved";
    check("m.rs", source, "f:1,0,0 f:0,0,0 f:1,1,0 f:0,1,1", &[expected]);
}

#[test]
#[ignore = "needs rustc"]
fn folded_conditions_are_constant_and_unproved() {
    let source = "const ON: bool = true;
    export fn f(v: bool) -> i32 { if (true || true) && v { 1 } else { 2 } }
    export fn g(a: bool) -> i32 { if a && ON { 1 } else { 2 } }
    export fn h(a: bool) -> bool { a && ON }
    ";
    let (first, second) = ("true, true, v: T-F=F T-T=T: constant constant proved", "a, ON: F-=F TT=T: proved constant");
    check("m.rs", source, "f:0 f:1 g:0 g:1 h:0 h:1 ", &[first, second, second]);
}

#[test]
#[ignore = "needs rustc"]
fn a_condition_that_calls_its_own_function_gives_whole_rows() {
    let source = "export fn f(n: u32) -> bool { (n == 0 || n > 9) || f(n - 1) && n != 2 }";
    check("m.rs", source, "f:2", &["n == 0, n > 9, f(n - 1), n != 2: FFTF=F FFTT=T T---=T: proved gap gap proved"]);
}

#[test]
#[ignore = "needs rustc"]
fn an_overflow_check_is_a_guard_and_does_not_cut_its_decision() {
    let report = compiled("m.rs", 0, "export fn f(a: u8, b: u8) -> bool { a > 0 && b + 1 > 5 && a < 9 }")
        .measure("f:1,255 f:1,9 f:1,1");
    // The evaluation that overflowed has no row.
    assert_eq!(tables(&report), ["a > 0, b + 1 > 5, a < 9: TF-=F TTT=T: gap proved gap"]);
    assert_eq!(report.guards.len(), 1);
    assert!(report.guards[0].routine.ends_with("panic_const_add_overflow"));
}

#[test]
#[ignore = "needs rustc"]
fn line_ends_tabs_and_other_scripts_change_nothing() {
    let source = "\u{feff}export fn f(größe: i32, b: bool) -> bool { let _ = \"日本語\"; größe > 0 && b }\r\n\
        export fn g(a: bool, b: bool) -> bool {\r\n\t/* é */ a\r\n\t\t|| b\r\n}";
    check("m.rs", source, "f:1,1 g:0,1", &["größe > 0, b: TT=T: gap gap", "a, b: FT=T: gap gap"]);
}

#[test]
#[ignore = "needs rustc"]
fn keys_survive_edits_elsewhere() {
    let key = |source: &str| compiled("m.rs", 0, source).measure("leap:4").decisions.pop().unwrap().key;
    let moved = format!(
        "\n\nexport fn other(a: bool) -> i32 {{ if a {{ 1 }} else {{ 2 }} }}\n{}",
        LEAP.replace(" ||", " // or\n|| /* else */")
    );
    assert_eq!(key(LEAP), key(&moved));
    assert_ne!(key(LEAP), key(&LEAP.replace("400", "800")));
}

#[test]
#[ignore = "needs rustc"]
fn arms_that_only_leave_a_loop() {
    let source = "fn half(n: u32) -> Option<u32> { (n % 2 == 0).then_some(n / 2) }
    export fn f(mut n: u32) { loop { n -= 1; let done = n == 0; if done { break; } } }
    export fn g(mut n: u32) -> u32 { loop { n += 1; if let Some(h) = half(n) { return h; } } }
    export fn h(mut n: u32) -> u32 { loop { n += 1; let Some(_) = half(n) else { continue }; return n; } }";
    let expected = ["done: T=T: gap", "let Some(h) = half(n): T=T: gap", "let Some(_) = half(n): T=T: gap"];
    check("m.rs", source, "f:1 g:1 h:1", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn a_closure_or_a_future_that_never_runs_has_its_lines_missed() {
    let source = "async fn later(n: u32) -> u32 {
        let twice = n * 2;
        twice + 1
    }
    export fn f(n: u32) {
        let _future = later(n);
        drop(|k: u32| {
            k + n
        });
    }";
    let missed = compiled("m.rs", 0, source).measure("f:1").files.remove(0).lines_missed;
    assert!([2, 3, 8].iter().all(|line| missed.contains(line)) && !missed.contains(&6), "{missed:?}");
}

#[test]
#[ignore = "needs rustc"]
fn a_comparison_of_generic_constants_is_worked_out_for_each_instantiation() {
    let source = "struct Ring<T, const N: usize>(T);
    impl<T, const N: usize> Ring<T, N> {
        fn fill<const L: usize>(&self, mut i: u32) -> u32 { while i < 4 && L > N { i += 1; } i }
    }
    export fn f(i: u32) -> u32 { Ring::<[u8; 7], 2>([0; 7]).fill::<3>(i) + Ring::<u8, 3>(0).fill::<2>(i) }";
    let report = compiled("m.rs", 0, source).measure("f:0 f:9");
    assert_eq!((report.untraced.len(), report.metrics.mcdc.open()), (0, 0));
}
