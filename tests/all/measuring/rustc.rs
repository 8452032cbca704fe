//! What only rustc knows of Rust, and what witness does without it.

use witness_core::model::{ItemKind, McdcReport};

use super::outlines::missed;
use super::{check, compiled, tables};
use crate::support::{Ran, Scratch, repository};

const FLAGS: &str = "--edition=2024 -Awarnings -g --target=wasm32-unknown-unknown";
const READING: &str = "fn reading(v: i32) -> Option<i32> { (v >= 0).then_some(v) }\n";
const BAIL: &str = "#[macro_export] macro_rules! bail { ($a:expr, $b:expr) => { if $a && $b { return 1; } }; }";

fn path_of(tool: &str) -> String {
    let mut script = std::process::Command::new(repository().join("scripts/tool"));
    Ran::of(script.args(["--path", tool])).ok().stdout.trim().to_owned()
}

fn project(source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.rs", source.replace("export fn", "#[unsafe(no_mangle)] pub extern \"C\" fn"));
    scratch
}

impl Scratch {
    /// Compiles `m.rs` through `witness rustc`.
    #[track_caller]
    fn launch_rustc(&self, compiler: &str, more: &str) -> &Self {
        let flags = format!("{FLAGS} --crate-type=cdylib m.rs -o m.wasm {more}");
        self.witness(&["rustc", compiler].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>()).ok();
        self
    }

    fn with_dependency(&self, compiler: &str, source: &str) -> &Self {
        let mut rustc = std::process::Command::new(compiler);
        self.write("dep.rs", source);
        Ran::of(rustc.args(FLAGS.split(' ')).args(["--crate-type=rlib", "dep.rs"]).current_dir(self.root())).ok();
        self
    }
}

pub(super) fn asked(source: &str, calls: &str) -> McdcReport {
    project(source).launch_rustc(&path_of("rustc"), "").measure(calls)
}

fn arms(report: &McdcReport) -> Vec<String> {
    let report = serde_json::to_value(report).unwrap();
    let arms = report["matches"].as_array().unwrap().iter().flat_map(|own| own["arms"].as_array().unwrap());
    arms.map(|arm| format!("{} {}", arm["text"].as_str().unwrap(), arm["status"].as_str().unwrap())).collect()
}

/// The text of each function that is not covered.
fn missed_functions(scratch: &Scratch) -> Vec<String> {
    let report = scratch.witness(&["report", "--format", "mcdc-json"]).ok().json();
    let missed =
        report["files"][0]["items_missed"].as_array().into_iter().flatten().filter(|item| item["kind"] == "function");
    missed.map(|item| item["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs rustc"]
fn the_oldest_rust_and_the_newest_say_the_same() {
    let source = "use core::convert::Infallible;
        const LOW: i8 = -3;
        const fn table(n: u8) -> u8 { if n > 1 { 1 } else { 2 } }
        static SIZE: u8 = table(3);
        struct Flags { a: bool, b: bool }
        fn set() -> Result<(), Infallible> { Ok(()) }
        fn pulse() -> Result<(), Infallible> { set()?; set() }
        macro_rules! pair { ($($name:ident)*) => { $(fn $name() -> i32 { 1 })* } }
        pair!(one two);
        export fn f(a: i32, b: i32, n: i8) -> i32 {
            let flags = Flags { a: a > 0, b: b > 0 };
            let _é = \"ü\"; let both = flags.a & flags.b;
            dep::bail!(a > 5 || b > 5, n > 0);
            let Ok(()) = pulse();
            let 0.. = (b as i64 + 9) else { return 0 };
            if let (LOW, 1..=2) = (n, a) { one() } else { both as i32 + SIZE as i32 }
        }";
    for compiler in ["rustc-oldest", "rustc"].map(path_of) {
        let scratch = project(source);
        scratch.with_dependency(&compiler, BAIL).launch_rustc(&compiler, "--extern dep=libdep.rlib");
        let expected = [
            "flags.a, flags.b: FT=F TF=F TT=T: proved proved",
            "a > 5, b > 5, n > 0: FF-=F T-T=T: proved gap gap",
            "let 0.. = (b as i64 + 9): T=T: gap",
            "LOW, 1..=2: F-=F TF=F TT=T: proved proved",
        ];
        assert_eq!(tables(&scratch.measure("f:1,1,-3 f:0,1,-3 f:1,0,0 f:9,1,1")), expected, "{compiler}");
        assert_eq!(missed_functions(&scratch), ["two from pair"], "{compiler}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn asking_changes_nothing_in_the_module() {
    let (scratch, compiler) = (project("export fn f(a: bool, b: bool) -> bool { a && b }"), path_of("rustc"));
    let launched = std::fs::read(scratch.launch_rustc(&compiler, "").path("m.wasm")).unwrap();
    let flags = format!("{FLAGS} --crate-type=cdylib m.rs -o m.wasm");
    scratch.tool("rustc", &flags.split(' ').collect::<Vec<_>>()).ok();
    assert_eq!(launched, std::fs::read(scratch.path("m.wasm")).unwrap());
}

#[cfg(unix)]
#[test]
#[ignore = "needs rustc"]
fn a_dump_that_cannot_be_read_leaves_the_syntax() {
    use std::os::unix::fs::PermissionsExt;

    for change in ["s/LogicalOp/Junction/", "s/ span: / place: /", "40q", "s/^ *//"] {
        let scratch = project("export fn f(a: bool, b: bool) -> bool { a && b }");
        let real = path_of("rustc");
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *thir*) {real} \"$@\" | sed '{change}';; *) exec {real} \"$@\";; esac\n"
        );
        scratch.write("future-rustc", script);
        std::fs::set_permissions(scratch.path("future-rustc"), std::fs::Permissions::from_mode(0o755)).unwrap();
        scratch.launch_rustc("./future-rustc", "");
        let said = scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().stderr.clone();
        assert_eq!(said.matches("so only the syntax is read").count(), 1, "{change}: {said}");
        assert_eq!(tables(&scratch.measure("f:1,1 f:0,1")), ["a, b: F-=F TT=T: proved gap"]);
    }
}

#[test]
#[ignore = "needs rustc"]
fn a_module_gets_only_the_facts_of_its_own_build() {
    let source = "macro_rules! make { ($($name:ident)*) => { $(fn $name() -> i32 { 1 })* } }
        #[cfg(feature = \"more\")] make!(extra);
        make!(one);
        export fn f() -> i32 { one() + cfg!(feature = \"more\") as i32 }";
    let (scratch, compiler) = (project(source), path_of("rustc"));
    for (flags, missed) in [("--cfg=feature=\"more\"", vec!["extra from make"]), ("", vec![])] {
        scratch.launch_rustc(&compiler, flags).measure("f");
        assert_eq!(missed_functions(&scratch), missed);
    }
}

#[test]
#[ignore = "needs rustc"]
fn each_part_of_a_pattern_is_a_condition() {
    let source = format!(
        "{READING}export fn f(a: i32, b: i32) -> i32 {{
        let (Some(1..=3), Some(y)) = (reading(a), reading(b)) else {{ return 0 }};
        y
    }}"
    );
    check("m.rs", &source, "f:1,1 f:-1,1 f:9,1", &["Some(_), Some(y), 1..=3: F--=F TTF=F TTT=T: proved gap proved"]);
}

#[test]
#[ignore = "needs rustc"]
fn the_guard_of_matches_is_judged_in_its_decision() {
    let source = format!(
        "{READING}export fn f(a: i32, force: bool) -> i32 {{
        if matches!(reading(a), Some(n) if n > 3) || force {{ 1 }} else {{ 0 }}
    }}"
    );
    check("m.rs", &source, "f:5,0 f:1,1 f:-1,0", &["Some(n), n > 3, force: F-F=F TFT=T TT-=T: proved gap proved"]);
}

#[test]
#[ignore = "needs rustc"]
fn without_rustc_an_argument_of_another_crates_macro_is_unproved() {
    let scratch = project("export fn f(a: i32, b: i32) -> i32 { dep::bail!(a > 0 || b > 0, a < 9); 0 }");
    scratch.with_dependency(&path_of("rustc"), BAIL);
    let flags = format!("{FLAGS} --crate-type=cdylib --extern dep=libdep.rlib m.rs -o m.wasm");
    scratch.tool("rustc", &flags.split(' ').collect::<Vec<_>>()).ok();
    assert!(tables(&scratch.measure("f:1,0 f:0,0 f:0,1")).contains(&"reshaped: a > 0 || b > 0".to_owned()));
}

#[test]
#[ignore = "needs rustc"]
fn a_decision_is_another_in_each_function_that_a_macro_makes() {
    let source = "macro_rules! limit { ($name:ident) => { fn $name(v: i32) -> i32 { if v > 1 { 1 } else { 0 } } } }
        limit!(one);
        limit!(two);
        export fn f(a: i32) -> i32 { one(a) + two(7) }";
    let expected = ["v > 1: F=F T=T: proved", "v > 1: T=T: gap"];
    assert_eq!(tables(&asked(source, "f:0 f:9")), expected);
    check("m.rs", source, "f:0 f:9", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn repeated_arms_are_listed_at_each_use() {
    let source = "macro_rules! table { ($name:ident; $($code:pat => $value:expr),*) => {
            fn $name(code: u8) -> i32 { match code { $($code => $value,)* _ => 0 } }
        } }
        table!(low; 1 => 10, 2..=4 => 20);
        table!(high; 1 => 30);
        export fn f(a: u8, b: u8) -> i32 { low(a) + high(b) }";
    assert_eq!(arms(&asked(source, "f:1,9 f:9,9")), ["1 taken", "2..=4 missed", "_ taken", "1 missed", "_ taken"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_part_that_cannot_fail_is_never_proved() {
    let source = "export fn f(a: u8, b: i32, c: i32) -> i32 { if let (0..=255, (1, 1) | (2, 2)) = (a, (b, c)) { 1 } else { 0 } }";
    let calls = "f:1,1,1 f:1,1,0 f:1,0,1";
    assert_eq!(tables(&asked(source, calls)), ["let (0..=255, (1, 1) | (2, 2)) = (a, (b, c)): F=F T=T: proved"]);
    assert!(tables(&compiled("m.rs", 0, source).measure(calls)).iter().any(|own| own.starts_with("reshaped")));
}

#[test]
#[ignore = "needs rustc"]
fn wrapped_logic_is_not_proved_apart_from_its_decision() {
    // `a > 0` is false only while `force` masks it.
    for operand in [
        "(if a > 0 { let _k = 1; b > 0 } else { false })",
        "(match b { 7 => true, _ => a > 0 && b > 0 })",
        "is!(a, n if n > 0 && b > 0)",
        "{ matches!((a, b), (1, 1)) }",
        "(match b { 7 => true, _ => matches!((a, b), (1, 1)) })",
        "unsafe { (a > 0) & (b > 0) }",
        "matches!(b, 0 | 1 if a > 0)",
        "(if a > 0 && b > 0 { 1 } else { 0 }) == 1",
    ] {
        let source = format!(
            "use core::matches as is;
            export fn f(a: i32, b: i32, force: bool) -> i32 {{ if {operand} || force {{ 1 }} else {{ 0 }} }}"
        );
        let found = tables(&asked(&source, "f:1,1,0 f:0,1,1 f:1,0,0 f:1,0,1"));
        let inner: Vec<&String> = found.iter().filter(|table| !table.contains("force")).collect();
        assert!(!inner.is_empty() && inner.iter().all(|table| !table.contains("proved")), "{found:?}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn functions_that_share_a_text_each_have_its_decisions_and_arms() {
    let body =
        "(v: i32) -> i32 { let over = |k: i32| if k > 0 { 1 } else { 0 }; match v { 0 => over(v), _ => over(v) } }";
    for items in [
        format!("macro_rules! make {{ ($m:ident) => {{ mod $m {{ pub fn g{body} }} }} }} make!(x); make!(y);"),
        format!("macro_rules! both {{ ($i:item) => {{ mod x {{ $i }} mod y {{ $i }} }} }} both! {{ pub fn g{body} }}"),
        "#[path = \"s.rs\"] mod x; #[path = \"s.rs\"] mod y;".to_owned(),
    ] {
        let scratch = project(&format!("{items}\nexport fn f(a: i32) -> i32 {{ x::g(a) + y::g(0) }}"));
        scratch.write("s.rs", format!("pub fn g{body}"));
        let report = scratch.launch_rustc(&path_of("rustc"), "").measure("f:0 f:1");
        assert_eq!(tables(&report), ["k > 0: F=F T=T: proved", "k > 0: F=F: gap"], "{items}");
        assert_eq!(arms(&report), ["0 taken", "_ taken", "0 taken", "_ missed"], "{items}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn what_another_crates_macro_hides_is_not_covered() {
    let macros = "#[macro_export] macro_rules! differ { ($a:expr, $b:expr) => { $a ^ $b } }
        #[macro_export] macro_rules! pick { ($v:expr, $($p:pat),*) => { match $v { $($p => 1,)* _ => 0 } } }
        #[macro_export] macro_rules! hook { () => { |v: i32| if v > 0 { 1 } else { 0 } } }";
    for (statement, text) in [
        ("let _ = dep::differ!(a > 0, a > 5);", "dep::differ!(a > 0, a > 5)"),
        ("let _ = dep::pick!(a, 1, 2);", "dep::pick!(a, 1, 2)"),
        ("let _ = dep::hook!();", "a closure from dep::hook"),
    ] {
        let (scratch, compiler) = (project(&format!("export fn f(a: i32) {{ {statement} }}")), path_of("rustc"));
        scratch.with_dependency(&compiler, macros).launch_rustc(&compiler, "--extern dep=libdep.rlib");
        assert!(tables(&scratch.measure("f:1")).contains(&format!("reshaped: {text}")), "{statement}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn arms_that_rustc_has_and_the_text_lacks_are_not_covered() {
    let source = "macro_rules! low { () => { 1 | 2 | 5 } }
        export fn f(a: i32) -> i32 { match a { low!() => 1, _ => 0 } }";
    assert!(tables(&asked(source, "f:1 f:9")).contains(&"reshaped: the arms of this `match`".to_owned()));
}

#[test]
#[ignore = "needs rustc"]
fn a_pattern_before_empty_arms_gives_no_rows() {
    for test in ["a > 2 && let \"off\" | \"run\" = [\"on\", \"off\", \"run\"][b]", "a > 2 || matches!(b, 5 | 2..=5)"] {
        let found = tables(&asked(&format!("export fn f(a: i32, b: usize) {{ if {test} {{}} }}"), "f:3,2 f:0,2"));
        assert!(found.contains(&format!("reshaped: {test}")), "{found:?}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn an_if_that_ends_a_tested_block_is_not_one_condition() {
    let source =
        "export fn f(a: bool, b: bool) -> i32 { if { let _k = 1; if a { b } else { false } } { 1 } else { 0 } }";
    let found = tables(&asked(source, "f:1,1 f:0,1"));
    assert!(!found.is_empty() && found.iter().all(|table| !table.contains("proved")), "{found:?}");
}

#[test]
#[ignore = "needs rustc"]
fn no_pair_spans_two_expansions_of_an_argument() {
    let source = "macro_rules! either { ($test:expr, $value:expr) => { if $test { $value } else { $value } } }
        export fn f(a: i32) -> i32 { either!(a == 1, if a > 0 { 1 } else { 2 }) }";
    assert!(tables(&asked(source, "f:1 f:0")).iter().any(|own| own.starts_with("a > 0:") && own.ends_with("gap")));
}

#[test]
#[ignore = "needs rustc"]
fn an_async_fn_from_a_macro_has_run_once_it_is_polled() {
    let scratch = project(
        "macro_rules! job { ($name:ident) => { async fn $name(v: i32) -> i32 { v + 1 } } }
        job!(idle);
        job!(polled);
        export fn f(a: i32) {
            let _future = idle(a);
            let _ = Box::pin(polled(a)).as_mut().poll(&mut core::task::Context::from_waker(core::task::Waker::noop()));
        }",
    );
    scratch.launch_rustc(&path_of("rustc"), "").measure("f:1");
    assert_eq!(missed_functions(&scratch), ["idle from job"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_comparison_gets_no_row_from_another_with_the_same_parameter() {
    let source = "macro_rules! make { ($limit:expr) => { fn g(b: i32, d: i32, ready: bool) -> i32 {
            if b < $limit { return 1; }
            if d < $limit { if !(d > $limit) && ready { return 2; } return 3; }
            4
        } } }
        make!(0);
        export fn f(b: i32, d: i32) -> i32 { g(b, d, true) }";
    let found = tables(&asked(source, "f:3,0"));
    assert!(found.contains(&"d > $limit, ready: : dead dead".to_owned()), "{found:?}");

    let source = "macro_rules! make { ($limit:expr) => { fn g(a: i32, b: i32) -> i32 {
            let low = $limit;
            if a < $limit {}
            match b < $limit { true => low, false => 2 }
        } } }
        make!(7);
        export fn f(b: i32) -> i32 { g(9, b) }";
    assert_eq!(tables(&asked(source, "f:9 f:0")), ["a < $limit: : dead", "reshaped: a < $limit"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_comparison_in_an_arm_is_not_taken_for_a_guard_with_the_same_parameter() {
    let source = format!(
        "{READING}macro_rules! make {{ ($limit:expr) => {{ fn g(a: i32, e: i32) -> i32 {{
            let mut out = 0;
            match reading(a) {{
                Some(0) | Some(1) if a > $limit && e < 4 => out += 1,
                Some(2) => {{}}
                _ => {{ if e > $limit {{ out += a; }} }}
            }}
            out
        }} }} }}
        make!(3);
        export fn f(a: i32, e: i32) -> i32 {{ g(a, e) }}"
    );
    assert!(!arms(&asked(&source, "f:-1,2")).contains(&"Some(2) taken".to_owned()));
}

#[test]
#[ignore = "needs rustc"]
fn a_test_of_what_matches_yields_takes_no_alternative() {
    let source = format!(
        "{READING}export fn f(a: i32, b: i32) {{ if matches!(reading(a), None | Some(1..=2)) {{ if b > 3 && a > 0 {{}} }} }}"
    );
    let report = serde_json::to_value(asked(&source, "f:3,0")).unwrap();
    assert_eq!(report["matches"][0]["arms"][0]["status"], "missed");
}

#[test]
#[ignore = "needs rustc"]
fn an_exported_const_fn_counts_though_only_a_constant_calls_it() {
    let source = "#[unsafe(no_mangle)] const extern \"C\" fn clamp(v: i32) -> i32 { if v > 5 { 5 } else { v } }
        const TOP: i32 = clamp(9);
        export fn f() -> i32 { TOP }";
    let scratch = project(source);
    scratch.launch_rustc(&path_of("rustc"), "").measure("f");
    assert_eq!(missed_functions(&scratch), ["clamp"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_path_is_kept_for_each_future_that_waits() {
    let source = "use core::task::{Context, Poll, Waker};
        async fn job(a: bool, b: bool, c: bool) -> i32 {
            let mut polls = [Poll::Pending, Poll::Ready(c)].into_iter();
            if (a || b) && core::future::poll_fn(|_| polls.next().unwrap()).await { 1 } else { 0 }
        }
        export fn f() {
            let (mut one, mut two) = (Box::pin(job(true, false, true)), Box::pin(job(false, true, false)));
            let context = &mut Context::from_waker(Waker::noop());
            let _ = [one.as_mut().poll(context), two.as_mut().poll(context), one.as_mut().poll(context), two.as_mut().poll(context)];
        }";
    let table = &tables(&compiled("m.rs", 0, source).measure("f"))[0];
    assert!(table.contains(": FTF=F T-T=T: "), "{table}");
}

#[test]
#[ignore = "needs rustc"]
fn evidence_says_whether_rustc_was_asked_and_replays_without_it() {
    for (setting, outline) in [("", "launcher"), ("ask_rustc = false", "syntax")] {
        let scratch = project("struct S(bool, bool);\nexport fn f(a: bool) -> bool { let s = S(a, true); s.0 & s.1 }");
        let build = format!(
            "{} rustc {} {FLAGS} --crate-type=cdylib m.rs -o m.wasm",
            crate::support::WITNESS,
            path_of("rustc")
        );
        let verdict = format!("[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nbuild = '{build}'\n{setting}\n");
        scratch
            .write("witness.toml", verdict + "[[verdict.test]]\nname = 't'\ninvoke = 'f:1'\n")
            .witness(&["suite"])
            .ok();
        assert_eq!(scratch.path(".witness/rust").exists(), setting.is_empty());
        let evidence = "witness-output/compliance/verdict-evidence";
        assert!(scratch.read(&format!("{evidence}/v/report.json")).contains(&format!("\"{outline}\"")));
        std::fs::remove_dir_all(scratch.path(".witness")).ok();
        scratch
            .witness(&["verify", evidence, "--public-key", &format!("{evidence}/verifying-key.pub"), "--replay"])
            .ok();
    }
}

#[test]
#[ignore = "needs rustc"]
fn what_is_only_made_or_named_has_not_run() {
    for (source, expected) in [
        (
            "export fn f(a: i32) {\nlet c = async move |x: i32| {\nx.wrapping_add(a)\n};\nlet _ = c(a);\n}",
            "a closure in f",
        ),
        ("export fn f(a: i32) -> i32 { a.checked_abs().unwrap_or_else(|| a.wrapping_neg()) }", "a closure in f"),
        (
            "static T: fn() -> i32 = { const fn idle() -> i32 { 2 } idle };\nexport fn f(_: i32) -> usize { T as usize }",
            "T::idle",
        ),
    ] {
        assert_eq!(missed(&asked(source, "f:1"), ItemKind::Function), [expected], "{source}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn dereferencing_a_callee_does_not_call_it() {
    let source =
        "fn run(back: std::rc::Rc<dyn Fn(i32) -> i32>, a: i32) -> Option<i32> { Some(back(7i32.checked_div(a)?)) }
        export fn f(a: i32) -> bool { run(std::rc::Rc::new(|x| x), a).is_some() }";
    assert_eq!(missed(&asked(source, "f:0"), ItemKind::Call), ["back(7i32.checked_div(a)?)"]);
    assert!(missed(&asked(source, "f:1"), ItemKind::Call).is_empty());
}

#[test]
#[ignore = "needs rustc"]
fn truth_values_behind_references_make_a_decision_too() {
    for operator in ["^", "&", "==", "!="] {
        let source = format!(
            "fn fault(pins: &(bool, bool)) -> bool {{ let (a, b) = pins; a {operator} b }}
            export fn f(a: bool, b: bool) -> bool {{ fault(&(a, b)) }}"
        );
        let mcdc = asked(&source, "f:1,1").metrics.mcdc;
        assert_eq!((mcdc.covered, mcdc.total), (0, 2), "{operator}");
    }
}

#[test]
#[ignore = "needs rustc"]
fn a_way_that_a_type_or_a_variant_rules_out_is_no_obligation() {
    let source = "enum Never {}
        enum Fault { Late, Early, Bus(Never) }
        fn code(fault: Fault) -> i32 { match fault { Fault::Late => 1, Fault::Early => 2, Fault::Bus(no) => match no {} } }
        fn read(a: i32) -> Result<i32, Never> { Ok(a) }
        fn fail() -> Result<(), i64> { Err(3)? }
        fn pass<E>(result: Result<(), E>) -> Result<(), E> { result?; Ok(()) }
        export fn f(a: i32) -> i32 {
            let _ = (fail(), pass::<Never>(Ok(())), pass(Ok::<_, u8>(())), pass(Err(1u8)));
            let value = match read(a) { Ok(value) => value, Err(no) => match no {} };
            value + code(Fault::Late) + code(Fault::Early)
        }";
    let report = asked(source, "f:1");
    assert_eq!((report.metrics.mcdc.covered, report.metrics.mcdc.total), (3, 3));
    assert!(report.untraced.is_empty());
}
