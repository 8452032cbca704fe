//! Verdicts whose tests witness.toml lists.

use super::*;

const VERDICT: &str = "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n";

const PUMP: &str = "static int armed;
void arm(int on) { armed = on; }
int may_start(int level) { return armed && level > 10; }
int twice(int x) { return 2 * x; }
void check(int x) { if (x == 4711) __builtin_trap(); }
";

/// Writes witness.toml in one of its two forms, with `more` after the tests, and runs the suite.
fn run_pump(project: &Scratch, is_inline: bool, more: &str) {
    let tests = [["name = 'low'", "invoke = ['arm:1', 'may_start:0']"], ["name = 'fine'", "invoke = 'check:0'"]];
    let tests = match is_inline {
        true => format!("test = [\n{}{more}]\n", tests.map(|keys| format!("{{ {} }},\n", keys.join(", "))).concat()),
        false => tests.map(|keys| format!("[[verdict.test]]\n{}\n", keys.join("\n"))).concat() + more,
    };
    project.write("witness.toml", VERDICT.to_owned() + &tests).witness(&["suite"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn a_call_keeps_its_set_up_and_has_the_form_of_its_verdict() {
    let project = Scratch::new();
    project.write("m.c", PUMP).compile("m.c", 0);
    for is_inline in [false, true] {
        run_pump(&project, is_inline, "");
        let answers = [("_tt_", "11 gives 1"), ("_fx_", "0 gives 0"), ("_called_", "2 gives 4"), ("check_5_", "4711")];
        let mut tests = Pastes::of(&project).filled("In witness.toml", &answers);
        assert_eq!(tests.matches(r#"invoke = ["arm:1", "may_start="#).count(), 3, "{tests}");
        assert_eq!(tests.matches(r#"expect = "trap""#).count(), 2, "{tests}");
        // No test reaches `twice`, so another function's export would mislead.
        assert_eq!(tests.matches(r#""EXPORT=2""#).count(), 1, "{tests}");
        tests = tests.replace("EXPORT=", "twice=").replace(r#""arm:1", "may_start=0""#, r#""arm:0", "may_start=0""#);
        run_pump(&project, is_inline, &tests);
        assert_no_gaps(&project);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_found_input_has_the_form_of_its_verdict_and_may_expect_a_trap() {
    let project = Scratch::new();
    project.write("m.c", PUMP.replace("int twice(int x) { return 2 * x; }\n", "")).compile("m.c", 0);
    for is_inline in [false, true] {
        run_pump(&project, is_inline, "");
        let answer = project.witness(&EXPLORE).ok().json();
        let tests = joined(list(&answer["tests"]), "code");
        assert!(tests.contains(r#"expect = "trap""#) && list(&answer["findings"]).is_empty(), "{answer}");
        run_pump(&project, is_inline, &tests);
        assert_no_gaps(&project);
    }
}

#[test]
#[ignore = "needs clang"]
fn inputs_that_were_found_one_gap_at_a_time_can_all_be_pasted() {
    let project = Scratch::new();
    let verdict = format!("{VERDICT}[[verdict.test]]\nname = 'neither'\ninvoke = 'both:0,0'\n");
    project.write("m.c", BOTH_IN_C).compile("m.c", 0).write("witness.toml", &verdict).witness(&["suite"]).ok();
    let keys: Vec<String> = gaps(&project).iter().map(|gap| format!("--gap={}", text(&gap["gap"]))).collect();
    let tests: Vec<Value> =
        keys.iter().flat_map(|key| found_tests(project.witness(&[&EXPLORE[..], &[key]].concat()))).collect();
    assert_eq!(tests.len(), 3);
    project.write("witness.toml", verdict + &joined(&tests, "code")).witness(&["suite"]).ok();
    assert_no_gaps(&project);
    project.witness(&["explore", &keys[0]]).exits(1).says("that gap is covered");
    project.witness(&["explore", "--gap=0123"]).exits(1).says("the code has changed");
}

#[test]
fn an_input_is_found_for_each_target_of_a_jump_table() {
    let wat = r#"(module (func (export "pick") (param i32) (result i32)
        (block (block (block (br_table 0 1 2 (i32.sub (local.get 0) (i32.const 40)))) (return (i32.const 1))) (return (i32.const 2)))
        (i32.const 3)))"#;
    let (project, verdict) =
        (Scratch::new(), format!("{VERDICT}[[verdict.test]]\nname = 'other'\ninvoke = 'pick:0'\n"));
    project.wat("m.wasm", wat).write("witness.toml", &verdict).witness(&["suite"]).ok();
    assert_eq!(gaps(&project)[0]["kind"], "switch");
    let tests = joined(&found_tests(project.witness(&EXPLORE)), "code");
    assert!(tests.contains("pick:40") && tests.contains("pick:41"), "{tests}");
    project.write("witness.toml", verdict + &tests).witness(&["suite"]).ok();
    assert_no_gaps(&project);
}

/// The tests are exports without parameters, as in witness's own suite.
fn check_exports(file: &str, source: &str, answers: &[(&str, &str)]) {
    let (project, verdict) =
        (Scratch::new(), format!("{VERDICT}[[verdict.test]]\nname = 'neither'\ninvoke = 'neither'\n"));
    project.write(file, source).compile(file, 0).write("witness.toml", &verdict).witness(&["suite"]).ok();
    let pastes = Pastes::of(&project);
    project.write(file, source.to_owned() + &pastes.filled("Beside", answers)).compile(file, 0);
    project.write("witness.toml", verdict + &pastes.filled("In witness.toml", &[])).witness(&["suite"]).ok();
    assert_no_gaps(&project);
}

#[test]
#[ignore = "needs clang"]
fn an_export_in_c_comes_with_its_entry() {
    let source = BOTH_IN_C.to_owned() + "void neither(void) { both(0, 0); }\n";
    check_exports("m.c", &source, &[("_tt_", "both(1, 1);"), ("_tf_", "both(1, 0);")]);
}

#[test]
#[ignore = "needs rustc"]
fn an_export_in_rust_comes_with_its_entry() {
    let source =
        "fn both(a: bool, b: bool) -> bool { a && b }\n#[unsafe(no_mangle)]\nfn neither() { both(false, false); }\n";
    check_exports("m.rs", source, &[("_tt_", "both(true, true);"), ("_tf_", "both(true, false);")]);
}

#[test]
#[ignore = "needs clang"]
fn a_command_gets_arguments() {
    let (project, verdict) = (Scratch::new(), format!("{VERDICT}[[verdict.test]]\nname = 'none'\nargs = []\n"));
    project.write("m.c", "int main(int count, char **words) { return count > 1 && words[1][0] == 'x'; }\n");
    project.tool("clang", &["--target=wasm32-wasi", "-g", "m.c", "-o", "m.wasm"]).ok();
    project.write("witness.toml", &verdict).witness(&["suite"]).ok();
    let tests = Pastes::of(&project).filled("In witness.toml", &[("_tt_", "'x' gives 1"), ("_tf_", "'y' gives 0")]);
    project.write("witness.toml", verdict + &tests).witness(&["suite"]).ok();
    assert_no_gaps(&project);
}
