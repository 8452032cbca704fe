//! rustc says which of a macro's arguments are code, and what its rules test at each use.

use witness_core::model::{ItemKind, McdcReport};

use super::outlines::missed;
use super::rustc::asked;

/// The conditions and arms that are proved, and all of them.
fn mcdc(report: &McdcReport) -> (u64, u64) {
    (report.metrics.mcdc.covered, report.metrics.mcdc.total)
}

#[test]
#[ignore = "needs rustc"]
fn a_closure_counts_however_a_macro_takes_it() {
    for source in [
        "macro_rules! table { ($($f:expr),*) => { static ALL: &[fn(i32) -> i32] = &[$($f),*]; } }
        table!(|x| x + 1, |x| x - 1);
        export fn f(a: i32) -> i32 { ALL[a as usize](a) }",
        "macro_rules! or_else { ($o:expr => $f:expr) => { $o.unwrap_or_else($f) } }
        export fn f(a: i32) -> i32 { or_else!(a.checked_abs() => || a.wrapping_neg()) }",
        "macro_rules! next { ($x:expr) => { $x + 1 } }
        export fn f(a: i32) -> i32 {
            a.checked_abs().map(|x| next!(x)).unwrap_or_else(|| 5)
        }",
    ] {
        assert_eq!(missed(&asked(source, "f:0"), ItemKind::Function).len(), 1, "{source}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn code_that_is_passed_to_a_macro_among_items_is_measured() {
    let source = "macro_rules! handler { ($name:ident($x:ident) $body:block) => { fn $name($x: i32) -> i32 $body } }
        handler!(scale(x) {
            if x > 0 && x < 9 { x.abs() } else { x.signum() }
        });
        export fn f(a: i32) -> i32 { scale(a) }";
    let some = asked(source, "f:0 f:9");
    assert_eq!((mcdc(&some), missed(&some, ItemKind::Call)), ((0, 2), vec!["x.abs()"]));
    let all = asked(source, "f:0 f:1 f:9");
    assert_eq!((mcdc(&all), missed(&all, ItemKind::Statement)), ((2, 2), vec![]));
}

#[test]
#[ignore = "needs rustc"]
fn a_rule_that_tests_its_argument_has_a_decision_at_each_use() {
    for (matcher, first, second) in [
        ("$c:expr, $($t:tt)*", "a > 0, \"{}\", a", "b > 0, \"b\""),
        ("$c:expr => $e:expr", "a > 0 => 1", "b > 0 => 2"),
        ("unless $c:expr;", "unless a > 0;", "unless b > 0;"),
    ] {
        let source = format!(
            "macro_rules! ensure {{ ({matcher}) => {{ if !$c {{ return -1; }} }} }}
            export fn f(a: i32, b: i32) -> i32 {{
                ensure!({first});
                ensure!({second});
                a + b
            }}"
        );
        assert_eq!(mcdc(&asked(&source, "f:0,1 f:1,1")), (1, 2), "{matcher}");
        assert_eq!(mcdc(&asked(&source, "f:0,1 f:1,1 f:1,0")), (2, 2), "{matcher}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn a_repeated_operand_is_a_condition_for_each_argument() {
    let source = "macro_rules! all { ($($c:expr),+) => { $($c)&&+ } }
        export fn f(a: i32, b: i32, c: i32) -> i32 { if all!(a > 0, b > 0, c > 0) { 1 } else { 2 } }";
    assert_eq!(mcdc(&asked(source, "f:1,1,1 f:0,1,1 f:1,0,1")), (2, 3));
}

#[test]
#[ignore = "needs rustc"]
fn alternatives_that_no_arm_lists_count_against_the_figure() {
    let source = "macro_rules! class { ($name:ident, $p:pat) => { fn $name(c: i32) -> bool { matches!(c, $p) } } }
        class!(is_space, 1 | 9 | 32);
        export fn f(a: i32) -> bool { is_space(a) }";
    let (proved, all) = mcdc(&asked(source, "f:0 f:1"));
    assert!(proved < all);
}

#[test]
#[ignore = "needs rustc"]
fn arguments_that_a_macro_drops_are_no_code() {
    let source = "macro_rules! trace { ($($t:tt)*) => {} }
        export fn f(a: i32) -> i32 {
            trace!(\"{}\", a > 0 && a.abs() < 9);
            a
        }";
    let report = asked(source, "f:1");
    assert_eq!(mcdc(&report), (0, 0));
    assert!(report.files[0].items_missed.is_empty());
}

#[test]
#[ignore = "needs rustc"]
fn what_a_macro_takes_is_a_statement_if_it_has_code() {
    let source = "macro_rules! when { ($c:expr => $($t:tt)*) => { if $c { $($t)*; } } }
        macro_rules! or_else { ($o:expr, $e:expr) => { match $o { Some(v) => v, None => $e } } }
        export fn f(mut a: i32) -> i32 {
            when!(a > 5 => let step: Result<i32, u8> = Ok(a); a *= step.unwrap_or(2));
            or_else!(a.checked_isqrt(), a * 3 + 1) + or_else!(None, 7)
        }";
    let expected = ["let step: Result<i32, u8> = Ok(a);", "a *= step.unwrap_or(2)", "a * 3 + 1"];
    let missed = missed(&asked(source, "f:1"), ItemKind::Statement).join("|");
    assert!(expected.iter().all(|text| missed.contains(text.trim_end_matches(';'))), "{missed}");
    assert!(asked(source, "f:1 f:6 f:-1").files[0].items_missed.is_empty());
}

#[test]
#[ignore = "needs rustc"]
fn a_function_that_a_macro_makes_tests_the_argument_of_its_own_use() {
    for (matcher, comma) in [("$name:ident, $v:ident, $c:expr", ","), ("$name:ident, $v:ident => $c:expr", " =>")] {
        let source = format!(
            "macro_rules! limit {{ ({matcher}) => {{ fn $name($v: i32) -> i32 {{ if $c {{ 1 }} else {{ 0 }} }} }} }}
            limit!(hot, t{comma} t > 100);
            limit!(cold, t{comma} t < 0);
            export fn f(a: i32) -> i32 {{ hot(a) + cold(a) }}"
        );
        assert_eq!(mcdc(&asked(&source, "f:1 f:200")), (1, 2), "{matcher}");
        assert_eq!(mcdc(&asked(&source, "f:-1 f:200")), (2, 2), "{matcher}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn one_use_of_a_rule_does_not_cover_another() {
    for (body, obligations) in [
        ("if $x != 1 { return -1; }", 1),
        ("let ok = $x == 1; if !ok { return -1; }", 1),
        ("match $x { 1 => drop($x), _ => return -1 }", 2),
    ] {
        let source = format!(
            "macro_rules! expect {{ ($x:expr) => {{ {body} }} }}
            export fn f(magic: i32, crc: i32) -> i32 {{
                expect!(magic);
                expect!(crc);
                0
            }}"
        );
        assert_eq!(mcdc(&asked(&source, "f:0,1 f:1,1")), (2 * obligations - 1, 2 * obligations), "{body}");
        assert_eq!(mcdc(&asked(&source, "f:0,1 f:1,1 f:1,0")), (2 * obligations, 2 * obligations), "{body}");
    }
}

/// rustc gives `e > $limit` the position of the rule's first `$limit`.
#[test]
#[ignore = "needs rustc"]
fn code_at_a_borrowed_position_shows_nothing_else_to_have_run() {
    let rule = |body: &str| {
        format!(
            "macro_rules! make {{ ($limit:expr) => {{ export fn f(a: i32, b: i32) -> i32 {{
                let out = 0;
                {body}
                out
            }} }} }}
            make!(3);"
        )
    };
    let nested = rule("if a < $limit {\n} else if b > $limit {\nif a > $limit {\nreturn out;\n}\n}");
    let report = asked(&nested, "f:5,0");
    assert!(report.decisions.iter().all(|own| own.text.as_deref() != Some("a > $limit") || own.truth_table.is_empty()));

    let skipped = rule("if a < 0 {\nlet _ = a.pow($limit);\nif b > 0 {}\nreturn 1;\n}\nif b < $limit { return 2; }");
    assert!(missed(&asked(&skipped, "f:5,9"), ItemKind::Statement).contains(&"if b > 0 {}"));
}

#[test]
#[ignore = "needs rustc"]
fn an_argument_shows_which_arm_of_its_rule_was_entered() {
    let source = "macro_rules! ensure { ($c:expr, $e:expr) => { if !$c { return $e; } } }
        export fn f(a: i32) -> i32 {
            ensure!(matches!(a.checked_isqrt(), Some(_)), -1);
            0
        }";
    let report = asked(source, "f:-1");
    let rows: Vec<_> = report.decisions[0].truth_table.iter().map(|row| (row.evaluated[&0], row.outcome)).collect();
    assert_eq!(rows, [(false, true)]);
}

#[test]
#[ignore = "needs rustc"]
fn a_macro_hides_no_condition_and_no_use() {
    for (source, calls) in [
        (
            "macro_rules! larger { ($a:expr, $b:expr) => {{ let (x, y) = ($a, $b); if x > y { x } else { y } }} }
            export fn f(a: i32, b: i32) -> i32 {
                let (low, high) = (|v: i32| larger!(v, 1), |v: i32| larger!(v, 5));
                low(a) + high(b)
            }",
            "f:9,9 f:0,9",
        ),
        (
            "macro_rules! active { ($low:expr, $v:expr) => { if $low { $v == 0 } else { $v != 0 } } }
            export fn f(a: i32, b: i32) -> i32 { if active!(a > 0, b) { 1 } else { 2 } }",
            "f:1,1 f:1,0 f:0,1",
        ),
    ] {
        let (proved, all) = mcdc(&asked(source, calls));
        assert!(proved < all, "{source}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn the_arguments_of_the_standard_librarys_macros_are_code_too() {
    for used in
        ["*core::pin::pin!(a > 0 && a.is_positive())", "cfg_select! { unix => false, _ => a > 0 && a.is_positive() }"]
    {
        let report = asked(&format!("export fn f(a: i32) -> bool {{ {used} }}"), "f:0");
        assert_eq!((mcdc(&report), missed(&report, ItemKind::Call)), ((0, 2), vec!["a.is_positive()"]), "{used}");
    }
}
