//! Mutants. Each expected status is what the tests give with that change made in the source.

use witness_core::model::Catch;

use super::replay::{measured, replay};
use super::*;

/// `m.wasm` as the verdict `v`, with a test for each `CALL=RESULT`, or `CALL` alone for one that checks nothing.
fn configure(project: &Scratch, top: &str, keys: &str, calls: &str) {
    let test = |text: &str| {
        let (call, expected) = text.split_once('=').map_or((text, None), |(call, value)| (call, Some(value)));
        let expect = expected.map(|value| format!("expect = '{value}'\n")).unwrap_or_default();
        format!("[[verdict.test]]\nname = '{call}'\ninvoke = '{call}'\n{expect}")
    };
    let tests: String = calls.split_whitespace().map(test).collect();
    project.write("witness.toml", format!("{top}\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n{keys}\n{tests}"));
}

fn built(file: &str, source: &str) -> Scratch {
    let project = project("");
    project.write(file, source).compile(file, 0);
    project
}

/// A line for each condition: its text, and each mutant with `+` if it is caught, `-` if it is missed, or why it did not run.
fn statuses(report: &Value) -> Vec<String> {
    let mutant = |own: &Value| {
        let change = own["change"].as_str().unwrap();
        match own["status"].as_str().unwrap() {
            "caught" if own["stopped"] == true => format!("+{change}(stopped)"),
            "caught" => format!("+{change}"),
            "missed" => format!("-{change}"),
            _ => format!("{change}({})", own["hindrance"].as_str().unwrap()),
        }
    };
    let conditions =
        report["decisions"].as_array().unwrap().iter().flat_map(|own| own["conditions"].as_array().unwrap());
    let line = |own: &Value| {
        let mutants: Vec<String> = own["mutants"].as_array()?.iter().map(mutant).collect();
        Some(format!("{}: {}", own["text"].as_str().unwrap_or("object"), mutants.join(" ")))
    };
    conditions.filter_map(line).collect()
}

#[track_caller]
fn check(file: &str, source: &str, calls: &str, expected: &[&str]) {
    let project = built(file, source);
    configure(&project, "", "mutate = true", calls);
    suite(&project, &[]).ok();
    assert_eq!(statuses(&report(&project, "v")), expected);
    verify(&project, ARCHIVE, &["--replay"]).ok().says("caught again");
}

const DOSE: &str = "#define MAX 10\nint too_much(int dose) {\n    if (dose > MAX) return 1;\n    return 0;\n}\n";

#[test]
#[ignore = "needs clang"]
fn tests_that_check_nothing_catch_nothing_and_mcdc_stays_as_it_is() {
    let project = built("a.c", DOSE);
    configure(&project, "", "", "too_much:3 too_much:20");
    suite(&project, &[]).ok();
    let plain = report(&project, "v");
    assert!(plain["metrics"].get("mutants").is_none());

    configure(&project, "gate = { mcdc = 100, mutants = 100 }", "", "too_much:3 too_much:20");
    suite(&project, &[]).exits(3).says("the share of caught mutants is 0.0%, and the gate wants 100%");
    assert_eq!(report(&project, "v")["metrics"]["mcdc"], plain["metrics"]["mcdc"]);

    configure(&project, "gate = { mutants = 100 }", "", "too_much:3=0 too_much:20=1");
    suite(&project, &[]).exits(3).says("no test fails if `dose > MAX` is `dose >= MAX`");
    verify(&project, ARCHIVE, &["--check-content"]).exits(3).says("mutants at least 100%: 66.6%, NOT MET");
    assert!(
        project.read(&format!("{EVIDENCE}/v/report.txt")).contains("`dose > MAX` as `true` is caught by too_much:3")
    );

    configure(&project, "gate = { mutants = 100 }", "", "too_much:20 too_much:10=0 too_much:11=1");
    suite(&project, &[]).ok();
    project.witness(&["minimize"]).ok().says("Could be dropped:\n  v: too_much:20\n");
}

#[test]
#[ignore = "needs clang"]
fn each_form_of_a_condition_in_c_is_changed_and_its_operands_still_run() {
    let source = "
        int value(int a, int b) { return a > 0 && b <= 5; }
        int eager(int a, int b) { return (a >= 1) & !(b < 2); }
        int choice(long long a) { return a < 7 ? 4 : 5; }
        int real(double x) { if (!(x >= 0.5)) return 1; return 2; }
        int effect(int n) { int calls = 0; if (++calls > n) {} else { n = 0; } return calls; }
        int sum(int n) { int total = 0; for (int i = 0; i < n; i++) total += 2; return total; }
        int wrapped(int a, int b) { if ((_Bool)(a == 1 || b == 1) && a != b) return 1; return 0; }";
    let calls = "value:1,5=1 value:1,9=0 eager:1,2=1 eager:0,2=0 choice:7=5 real:nan=1 real:0.5=2 effect:1=1 effect:0=1 \
                 sum:3=6 wrapped:1,0=1 wrapped:0,2=0";
    let expected = [
        "a > 0: -true +false ->=",
        "b <= 5: +true +false +<",
        "a >= 1: +true +false +>",
        "b < 2: +true -false +<=",
        "a < 7: +true -false +<=",
        "x >= 0.5: +true +false +>",
        "++calls > n: -true -false ->=",
        "i < n: +true(stopped) +false +<=",
        "a == 1: +true +false",
        "b == 1: +true -false",
        "a != b: -true +false",
    ];
    check("a.c", source, calls, &expected);
}

#[test]
#[ignore = "needs rustc"]
fn each_form_of_a_condition_in_rust_is_changed_or_says_why_not() {
    let source = r#"
        #[derive(PartialEq, PartialOrd)] struct Dose(i32);
        fn half(n: i32) -> Option<i32> { (n % 2 == 0).then_some(n / 2) }
        fn quarter(n: i32) -> Option<i32> { half(half(n)?) }
        fn above<T: Into<i64>>(v: T) -> i32 { if v.into() > 3 { 1 } else { 0 } }
        #[unsafe(no_mangle)] pub extern "C" fn shared(a: i32, b: bool) -> i32 {
            let high = a > 3;
            if high & b { 10 + high as i32 } else { 20 + high as i32 }
        }
        #[unsafe(no_mangle)] pub extern "C" fn call(a: i32) -> i32 { if Dose(a) < Dose(4) { 1 } else { 2 } }
        #[unsafe(no_mangle)] pub extern "C" fn pattern(a: i32) -> i32 { if let Some(n) = quarter(a) { n } else { -1 } }
        #[unsafe(no_mangle)] pub extern "C" fn generic(a: i32) -> i32 { above(a) - above(a as u8) }
        #[unsafe(no_mangle)] pub extern "C" fn tail(a: u32, b: u64) -> bool { a != 0 || b >= 9 }"#;
    let calls = "shared:0,0=20 shared:5,0=21 call:4=2 pattern:8=2 generic:3=0 generic:7=0 tail:0,9=1";
    let expected = [
        "half(n)?: true(no-program) false(no-program)",
        // Both instantiations change, so their difference stays.
        "v.into() > 3: -true -false ->=",
        "high: -true -false",
        "b: +true -false",
        "Dose(a) < Dose(4): +true -false <=(call)",
        "let Some(n) = quarter(a): true(no-program) +false",
        "a != 0: -true -false",
        "b >= 9: -true +false +>",
    ];
    check("a.rs", source, calls, &expected);
}

#[test]
#[ignore = "needs rustc"]
fn a_boundary_is_the_sources_also_where_the_compiler_compares_with_the_next_number() {
    // rustc's back end rewrites the comparisons of a block that uses 128-bit numbers.
    let function = |(index, operator): (usize, &&str)| {
        format!(
            "#[unsafe(no_mangle)] pub extern \"C\" fn f{index}(a: i32) -> i32 {{
                let wide = (a as i128) ^ 1; if ((wide ^ 1) as i32) {operator} 5 {{ 1 }} else {{ 0 }} }}\n"
        )
    };
    let operators = ["<", "<=", ">", ">="];
    let project = built("a.rs", &operators.iter().enumerate().map(function).collect::<String>());
    for input in 4..=6 {
        let results = [input < 5, input <= 5, input > 5, input >= 5];
        let calls =
            results.iter().enumerate().map(|(index, &result)| format!("f{index}:{input}={} ", u8::from(result)));
        configure(&project, "", "mutate = true", &calls.collect::<String>());
        suite(&project, &[]).ok();
        for line in statuses(&report(&project, "v")) {
            let boundary = line.rsplit(' ').next().unwrap();
            assert!(boundary.starts_with(if input == 5 { '+' } else { '-' }), "{line}, with {input}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_mutant_that_loops_recurses_floods_or_eats_memory_ends_and_changes_no_file() {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        #include <fcntl.h>
        static char big[1 << 20];
        static int depth(int n) { if (n == 0) return 0; return 1 + depth(n - 1); }
        int main(int count, char **arguments) {
            int file = open("/data/in.txt", O_WRONLY), left = 1;
            while (left-- == 1) write(1, big, sizeof big);
            left = 1;
            while (left-- != 0) write(file, big, sizeof big);
            left = 1;
            while (left--) memset(malloc(sizeof big), 1, sizeof big);
            return depth(2) - 2;
        }"#;
    let project = project(
        "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nmutate = true\ndirs = ['data::/data']\ntest = [{ name = 't', args = [] }]",
    );
    project.write("a.c", source).tool("clang", &["--target=wasm32-wasi", "-g", "a.c", "-o", "m.wasm"]).ok();
    suite(&project, &[]).ok();
    let expected = [
        "n == 0: +true +false",
        "left-- == 1: +true(stopped) -false",
        "left-- != 0: +true(stopped) -false",
        "left--: +true(stopped) -false",
    ];
    assert_eq!(statuses(&report(&project, "v")), expected);
    assert_eq!(project.read("data/in.txt"), "hello");
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn running_out_of_steps_is_not_the_trap_that_a_test_expects() {
    let source = "void fail(int n) { while (n != 0) n--; __builtin_trap(); }";
    check("a.c", source, "fail:2=trap", &["n != 0: +true(stopped) -false"]);
}

#[test]
#[ignore = "needs clang"]
fn a_file_that_only_a_mutant_opens_does_not_catch_it() {
    let source = r#"#include <stdio.h>
        int main(int count, char **arguments) { return !fopen(count == 1 ? "/data/in.txt" : "/data/other.txt", "r"); }"#;
    let project = project(
        "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nmutate = true\ndirs = ['data::/data']\ntest = [{ name = 't', args = [] }]",
    );
    project.write("data/other.txt", "other").write("a.c", source);
    project.tool("clang", &["--target=wasm32-wasi", "-g", "a.c", "-o", "m.wasm"]).ok();
    suite(&project, &[]).ok();
    assert_eq!(statuses(&report(&project, "v")), ["count == 1: -true -false"]);
}

#[test]
#[ignore = "needs clang"]
fn a_component_and_the_cases_of_a_framework_catch_mutants() {
    use wasi_preview1_component_adapter_provider::*;
    let project =
        project("[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nmutate = true\ntest = [{ name = 't', args = [] }]");
    project.write("a.c", "int main(int count, char **arguments) { if (count > 1) return 1; return 0; }");
    project.tool("clang", &["--target=wasm32-wasi", "-g", "a.c", "-o", "m.wasm"]).ok();
    let encoder = wit_component::ComponentEncoder::default().module(&bytes(&project, "m.wasm")).unwrap();
    let encoder = encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER);
    project.write("m.wasm", encoder.unwrap().encode().unwrap());
    suite(&project, &[]).ok();
    assert_eq!(statuses(&report(&project, "v")), ["count > 1: +true -false +>="]);

    // Of the cases that pass, one has `a` false and `b` too, and one has both true and needs the first.
    let project = super::frameworks::project_of("unity");
    project.write("tests.c", super::frameworks::UNITY);
    project.tool("clang", &["--target=wasm32-wasi", "-g", "-DIN_ORDER=0", "tests.c", "lib.o", "-o", "m.wasm"]).ok();
    suite(&project, &["--mutate"]).exits(3);
    assert_eq!(statuses(&report(&project, "lib")), ["a: -true +false", "b: -true +false"]);
}

#[test]
#[ignore = "needs cargo with WASI"]
fn rusts_own_tests_catch_mutants_also_by_a_panic_that_does_not_come() {
    let library = "pub fn dose(mg: u32) -> u32 { if mg > 99 { panic!() } mg }
        #[test] fn passes() { dose(1); }
        #[test] #[should_panic] fn refuses() { dose(500); }";
    let package = super::rust_tests::package(library, "");
    super::rust_tests::witness_test(&package, "--fail-under-mutants=100").exits(3).says("`mg > 99` is `mg >= 99`");
    assert_eq!(statuses(&report(&package, "tests")), ["mg > 99: +true +false ->="]);
    verify(&package, ARCHIVE, &["--replay"]).exits(3).says("2 mutants caught again");
}

#[test]
fn what_is_not_measured_as_source_is_counted_and_never_caught() {
    let project = project(&leap_verdict("gate = { mutants = 1 }", &YEARS));
    suite(&project, &[]).exits(3).says("mutants: 0/6 caught").says("6 not run since");
    assert_eq!(statuses(&report(&project, "leap")), ["object: true(not-fitted) false(not-fitted)"; 3]);
}

#[test]
#[ignore = "needs clang"]
fn a_forged_catch_fails_replay() {
    let project = built("a.c", DOSE);
    configure(&project, "", "mutate = true", "too_much:3=0 too_much:20=1");
    suite(&project, &[]).ok();
    let mut forged = measured(&project);
    forged.run.mutants.as_mut().unwrap().catches.push(Catch { mutant: 2, test: 0, stopped: false });
    replay(&project, forged, &["--allow-partial"]).says(
        "the mutant `dose > MAX` as `>=` at a.c:3 is signed as caught by test `too_much:3`, which passes with it",
    );

    // Nor does it help to say that the mutant does not count.
    let mut forged = measured(&project);
    for inventory in [&mut forged.run.inventory, &mut forged.manifest.inventory] {
        inventory.decisions[0].conditions[0].mutants.pop();
    }
    replay(&project, forged, &["--allow-partial"]).says("does not have the signed decisions");
}

const REQUIREMENTS: &str = "id,title\nREQ-1,Checked\nREQ-2,Checked again\nREQ-3,Only reached\n";

#[test]
#[ignore = "needs clang"]
fn the_matrix_shows_tests_that_catch_nothing_and_any_jobs_or_shards_give_the_same_bytes() {
    let project = built("a.c", DOSE);
    project.write("requirements.csv", REQUIREMENTS).write(
        "witness.toml",
        "requirements = ['requirements.csv']\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nmutate = true\ntest = [
            { name = 'a', invoke = 'too_much:20', verifies = ['REQ-3'] },
            { name = 'b', invoke = 'too_much:10', expect = 0, verifies = ['REQ-1'] },
            { name = 'c', invoke = 'too_much:3', expect = 0, verifies = ['REQ-2'] },
            { name = 'd', invoke = 'too_much:11', expect = 1 },
            { name = 'e', invoke = 'too_much:12', expect = 1 }]",
    );
    let said = suite(&project, &["--jobs=1"]).ok().says("the tests of REQ-3 catch no mutant");
    assert_eq!(said.stdout.matches("catch no mutant").count(), 1);
    assert!(project.read(&format!("{EVIDENCE}/traceability-matrix.html")).contains("Its tests catch no mutant."));
    verify(&project, ARCHIVE, &["--replay"]).ok();
    let whole = bytes(&project, ARCHIVE);
    suite(&project, &["--jobs=4"]).ok();
    assert!(whole == bytes(&project, ARCHIVE));
    for shard in 1..=3 {
        suite(&project, &[&format!("--shard={shard}/3"), &format!("--out=s{shard}")]).ok();
    }
    suite(&project, &["--from-shards", "s1", "s2", "s3"]).ok();
    assert!(whole == bytes(&project, ARCHIVE));
}

#[test]
#[ignore = "needs clang"]
fn a_justification_names_one_mutant_and_a_justified_condition_excuses_only_what_no_test_can_catch() {
    let source = "int most(int a, int b) {\n    // COMMENT\n    if (a > b) return a;\n    return b;\n}\n";
    let (gate, calls) = ("gate = { mutants = 100 }", "most:2,1=2 most:1,2=2 most:1,1=1");
    let justify =
        |keys: &str| format!("justify = [{{ condition = 'a > b', reason = 'both are equal there', {keys} }}]");
    let project = built("a.c", source);
    configure(&project, gate, &justify("category = 'analysed'"), calls);
    suite(&project, &[]).exits(3);
    configure(&project, gate, &justify("category = 'analysed', mutant = '>='"), calls);
    suite(&project, &[]).ok();
    assert_eq!(
        report(&project, "v")["metrics"]["mutants"],
        serde_json::json!({"covered": 2, "total": 3, "justified": 1})
    );
    configure(&project, "", &justify("category = 'analysed', mutant = '>='"), calls);
    assert!(!suite(&project, &[]).ok().stdout.contains("stale"));
    configure(&project, gate, &justify("category = 'infeasible', mutant = 'true'"), calls);
    suite(&project, &[]).exits(3).says("1 justification refused");

    let project = built("a.c", &source.replace("COMMENT", "witness: analysed `a > b` as `>=`: both are equal there"));
    configure(&project, gate, "", calls);
    suite(&project, &[]).ok();

    let project = built("a.c", &source.replace("COMMENT", "witness: defensive `a > b`: callers sort them"));
    configure(&project, gate, "", "most:1,2");
    suite(&project, &[]).exits(3).says("no test fails if `a > b` is `true`");
    assert_eq!(report(&project, "v")["metrics"]["mutants"]["justified"], 1);
}

#[test]
#[ignore = "needs clang"]
fn a_change_can_run_only_its_own_mutants_and_is_told_which_it_misses() {
    let project = built("a.c", DOSE);
    configure(&project, "", "", "too_much:3=0");
    suite(&project, &["--mutate", "--out=base"]).ok();
    let added = "int late(int hour) {\n    if (hour < 22) return 0;\n    return 1;\n}\n";
    project.write("a.c", format!("{DOSE}{added}")).compile("a.c", 0);
    configure(&project, "gate = { mutants = 100 }", "", "too_much:3=0 late:9=0 late:23=1");
    let diff = || project.witness(&["diff", "--base=base", "--head=witness-output", "--format=markdown"]).ok();

    for flags in [&[][..], &["--mutate-patch=base"]] {
        suite(&project, flags).exits(3);
        let said = diff().says("Mutants that no test catches (1)").says("no test fails if `hour < 22` is `hour <= 22`");
        assert!(!said.stdout.contains("dose >= MAX"), "{}", said.stdout);
    }
    let expected =
        ["dose > MAX: true(outside-patch) false(outside-patch) >=(outside-patch)", "hour < 22: +true +false -<="];
    assert_eq!(statuses(&report(&project, "v")), expected);

    configure(&project, "gate = { mutants = 100 }", "", "too_much:3=0 late:9=0 late:22=1");
    suite(&project, &["--mutate-patch=base"]).ok().says("mutants of the patch: 3/3 caught");
    verify(&project, ARCHIVE, &["--replay"]).exits(3).says("it ran only the mutants of a patch");

    // A mutant that the base caught is the change's too.
    configure(&project, "", "", "too_much:3 late:9=0 late:22=1");
    suite(&project, &["--mutate"]).ok();
    diff().says("no test fails if `dose > MAX` is `true`");
}

#[test]
#[ignore = "needs clang"]
fn an_argument_that_a_macro_repeats_is_changed_wherever_it_stands() {
    let source = "#define SAME(e) ((e) == (e))\nint f(int a) { return SAME(a > 4 ? 1 : 2); }\n";
    check("a.c", source, "f:5=1 f:4=1", &["a > 4: -true -false ->="]);
}

#[test]
#[ignore = "needs clang"]
fn a_comparison_behind_a_comma_or_a_cast_has_its_boundary() {
    let source = "extern \"C\" int f(int a, int b) { if (b++, a < b) return 1; return 2; }\n\
                  extern \"C\" int g(int a, int b) { if (static_cast<bool>(a < b)) return 1; return 2; }\n";
    let expected = ["b++, a < b: +true +false +<=", "static_cast<bool>(a < b): +true +false -<="];
    check("a.cpp", source, "f:1,0=2 f:0,0=1 g:0,1=1 g:2,1=2", &expected);
}

#[test]
#[ignore = "needs rustc"]
fn the_functions_of_one_macro_are_changed_together_and_a_pattern_that_binds_nothing_can_be_true() {
    let source = "macro_rules! make { ($name:ident) => { fn $name(x: i32) -> i32 { if x > 4 { 3 } else { 1 } } } }\n\
                  make!(p);\nmake!(q);\n\
                  #[unsafe(no_mangle)] pub extern \"C\" fn f(a: i32) -> i32 { (p(a) == q(a)) as i32 }\n\
                  #[unsafe(no_mangle)] pub extern \"C\" fn g(a: i32) -> i32 { if let 3 = a { 7 } else { 8 } }\n";
    check("a.rs", source, "f:5=1 f:4=1 g:3=7 g:4=8", &["x > 4: -true -false ->=", "let 3 = a: +true +false"]);
}

#[test]
#[ignore = "needs clang"]
fn explore_finds_the_input_that_tells_a_mutant_apart_and_none_for_one_that_changes_nothing() {
    let source = "int over(int a) { if (a > 7777) return 1; return 0; }\n\
                  int max(int a, int b) { if (a > b) return a; return b; }\n";
    let (project, calls) = (built("a.c", source), "over:0=0 over:9000=1 max:1,2=2 max:2,1=2");
    configure(&project, "", "mutate = true", calls);
    let explored = project.witness(&["explore", "--trials", "3000"]).ok();
    assert!(!explored.stdout.contains("expect ="));
    let explored = explored.says("Closes the mutant `a > 7777` as `>=`").says("over:7777");
    explored.says("mutant `a > b` as `>=`").says("1 test would close 1 of 2 gaps");

    configure(&project, "", "mutate = true", &format!("{calls} over:7777=0"));
    suite(&project, &[]).ok();
    assert_eq!(statuses(&report(&project, "v"))[0], "a > 7777: +true +false +>=");
}
