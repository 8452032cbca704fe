//! What `suite` and `test` print by default, and the flags that give more.

use super::*;

/// Sixty decisions, of each of which one test takes one path.
fn with_many_gaps() -> Scratch {
    let function = |n| format!("int f{n}(int a, int b) {{\n\t/* é */ return a > {n} && b > 0;\n}}\n");
    let calls: String = (0..60).map(|n| format!("f{n}(0, 0) + ")).collect();
    let source = (0..60).map(function).collect::<String>() + &format!("int all(void) {{ return {calls} f0(1, 1); }}\n");
    let project =
        project("gate.mcdc = 100\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\ntest = [{ name = 't', invoke = 'all' }]");
    project.write("a.c", source).compile("a.c", 0);
    project
}

#[test]
#[ignore = "needs clang"]
fn a_run_fits_one_screen_and_shows_gaps_as_a_compiler_would() {
    let project = with_many_gaps();
    // f0 has the rows `F-` and `TT`. Its second condition starts at the 26th character, which is the 27th byte.
    let gap = "\
a.c:2:26: gap: `b > 0` was never false
    2 | /* é */ return a > 0 && b > 0;
      |                         ^^^^^ needs `TF`: `a > 0` true, `b > 0` false
";
    let ran = suite(&project, &[]).exits(3).says(gap).says("119 gaps;").says("gate failed: MC/DC is 0.8%");
    assert!(ran.stdout.lines().count() + ran.stderr.lines().count() <= 40, "{ran:?}");
    assert_eq!(project.witness(&["report"]).ok().stdout, ran.stdout);

    let all = project.witness(&["report", "--format=gaps"]).ok().says(gap).stdout;
    let task: Value = serde_json::from_str(blocks(include_str!("../../../docs/exports.md"), "json")[0]).unwrap();
    let matcher = regex::Regex::new(task["tasks"][0]["problemMatcher"]["pattern"]["regexp"].as_str().unwrap()).unwrap();
    assert_eq!(all.lines().filter_map(|line| matcher.captures(line)).filter(|found| &found[1] == "a.c").count(), 119);
    let whole = suite(&project, &["--verbose"]).exits(3).says("of the module's code is in scope").stdout;
    assert_eq!(whole.lines().filter(|line| line.starts_with("decision ")).count(), 60);
}

#[test]
#[ignore = "needs clang"]
fn lcov_is_written_where_asked_and_replaces_nobodys_file() {
    let project = with_many_gaps();
    suite(&project, &["--lcov", "out/lcov.info"]).exits(3);
    let written = project.read("out/lcov.info");
    assert!(written.contains("SF:a.c\n") && written == project.read(&format!("{EVIDENCE}/v/lcov.info")));
    assert_eq!(project.witness(&["report", "--format=lcov"]).ok().stdout, written);
    project.write("mine.info", "mine");
    let refused = suite(&project, &["--lcov", "mine.info"]).exits(1).says("will not replace it");
    assert!(!refused.stderr.contains("instrumenting") && project.read("mine.info") == "mine");
}

#[test]
#[ignore = "needs clang"]
fn a_warning_that_repeats_is_given_once() {
    let project = with_many_gaps();
    project.write("a.c", project.read("a.c") + &"// witness: defensive\n".repeat(30)).compile("a.c", 0);
    let warnings = |ran: Ran| ran.stderr.matches("this comment justifies nothing").count();
    assert_eq!(warnings(suite(&project, &[]).says("(and 29 more like it")), 1);
    assert_eq!(warnings(suite(&project, &["-v"])), 30);
}

#[test]
fn the_output_of_failing_tests_is_cut() {
    let test = |n| format!("{{ name = 't{n}', args = [], expect = 0 }},");
    let tests: String = (0..20).map(test).collect();
    let project =
        project(&format!("[[verdict]]\nname = 'cat'\nmodule = 'cat.wasm'\ndirs = ['data::/data']\ntest = [{tests}]"));
    project.write("data/in.txt", "x\n".repeat(29) + "last\n");
    let ran = suite(&project, &[]).exits(3).says("22 earlier lines left out").says("| last").says("20 tests failed");
    assert_eq!(ran.stderr.matches("| last").count(), 2);
    assert_eq!(suite(&project, &["--verbose"]).exits(3).stderr.matches("| x").count(), 20 * 29);
}

#[test]
fn open_gives_the_front_page_to_the_browser() {
    let project = project(&leap_verdict("gate.mcdc = 100", &YEARS));
    project.write("browser", "#!/bin/sh\ncp \"$1\" opened.html\n");
    Ran::of(Command::new("chmod").arg("+x").arg(project.path("browser"))).ok();
    let open = |browser: &str| Ran::of(suite_command(&project, &["--open"]).env("BROWSER", project.path(browser)));
    open("browser").ok().says("gate met");
    assert_eq!(project.read("opened.html"), project.read(&format!("{EVIDENCE}/suite-index.html")));
    open("none").ok().says("suite-index.html yourself");
}

#[test]
fn a_bare_report_shows_all_verdicts_of_the_last_run() {
    let project = project(&(leap_verdict("", &YEARS) + CAT_VERDICT));
    project.witness(&["report"]).exits(1).says("run `witness test` or `witness suite`");
    let printed = suite(&project, &[]).ok().says("TOTAL").stdout;
    assert_eq!(project.witness(&["report"]).ok().stdout, printed);
    let gated = project.witness(&["report", "--fail-under-mcdc=100"]).exits(3).stdout;
    assert!(printed.ends_with("no gate is set\n") && gated.contains("wants 100% (in cat)"), "{gated}");
}

#[test]
fn the_output_folder_ignores_itself_unless_it_is_shared() {
    let project = project(&leap_verdict("", &YEARS));
    project.write("shared/notes.txt", "mine").commit();
    suite(&project, &[]).ok();
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    suite(&project, &["--out=shared"]).ok();
    assert!(!project.path("shared/.gitignore").exists());
}
