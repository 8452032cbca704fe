//! A CTest test runs as CTest would run it, or is refused by name.

use super::archived::holding;
use super::*;

/// Prints each argument, to standard error after a `2`, or the variable that one names after a `=`.
const PRINTER: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *text = argv[i][0] == '=' ? getenv(argv[i] + 1) : argv[i];
        fputs(text ? text : "unset", argv[i][0] == '2' ? stderr : stdout);
        fflush(stdout);
    }
}
"#;

fn cmake_project(tests: &str, flags: &str, keys: &str) -> Scratch {
    let clang = Ran::of(tool("--path").arg("clang")).ok().stdout;
    let configure = format!(
        "cmake -B b -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER={} -DCMAKE_C_COMPILER_TARGET=wasm32-wasi \
         -DCMAKE_C_FLAGS=-g {flags}",
        clang.trim()
    );
    let project = project(&format!(
        "requirements = ['r.csv']\n[[verdict]]\nname = 'c'\nctest = 'b'\nbuild = '{configure} && cmake --build b'\n{keys}"
    ));
    project.tool("cmake", &["--version"]).ok();
    let heading = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\nadd_executable(t t.c)
        function(test name properties)
          add_test(NAME ${name} COMMAND ${ARGN})
          set_tests_properties(${name} PROPERTIES LABELS any ${properties})
        endfunction()\n";
    project.write("CMakeLists.txt", format!("{heading}{tests}")).write("t.c", PRINTER);
    project.write("r.csv", "id,title\nR-1,One\nR-2,Two\nR-3,Three\n");
    project
}

#[test]
#[ignore = "needs clang and cmake"]
fn what_witness_cannot_run_is_refused_and_what_is_left_out_verifies_nothing() {
    let tests = r#"test(one_plain "" t)
        test(two_plain "" t)
        test(three_plain "" t)
        test(one_disabled "DISABLED;ON" t)
        add_test(NAME two_release COMMAND t CONFIGURATIONS Release)
        test(three_bad_wrapper "" sh golden.sh $<TARGET_FILE:t>)
        test(bad_quoted "" sh -c "$<TARGET_FILE:t> | diff - golden")
        test(bad_script "" ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:t> -P golden.cmake)
        test(bad_chdir "" ${CMAKE_COMMAND} -E chdir .. $<TARGET_FILE:t>)
        test(bad_invoke "" ${CMAKE_SOURCE_DIR}/wasmtime --invoke other $<TARGET_FILE:t>)
        test(bad_fixture "FIXTURES_REQUIRED;rig" t)
        test(bad_order "DEPENDS;one_plain" t)
        test(bad_resources "RESOURCE_GROUPS;rig:1" t)
        test(bad_files "REQUIRED_FILES;absent.txt" t)"#;
    let patterns = "test = [{ name = 'one_*', verifies = ['R-1'] }, { name = 'two_*', verifies = ['R-2'] }, \
                    { name = 'three_*', verifies = ['R-3'] }]";
    let project = cmake_project(tests, "", patterns);
    let mut ran = suite(project.write("wasmtime", ""), &[]).exits(1);
    for refusal in [
        "`three_bad_wrapper`: its program is run by `sh`",
        "`bad_quoted`, `bad_script`: its command runs no WebAssembly program",
        "`bad_chdir`: its program is run by `cmake`",
        "`bad_invoke`: its engine is given `--invoke`",
        "`bad_fixture`: it has FIXTURES_REQUIRED",
        "`bad_order`: it has DEPENDS",
        "`bad_resources`: it has RESOURCE_GROUPS",
        "`bad_files`: absent.txt of its REQUIRED_FILES is missing",
    ] {
        ran = ran.says(refusal);
    }

    project.write("witness.toml", project.read("witness.toml") + "\nfilter = ['--skip', 'bad_']");
    let ran = suite(&project, &[]).ok().says("requirements: 0/3 verified").says("9 tests skipped by a filter");
    ran.says("not run: one_disabled").says("not run: two_release");
    verify(&project, ARCHIVE, &["--check-content", "--replay"]).ok();

    project.write("b/CTestCustom.cmake", "set(CTEST_CUSTOM_POST_TEST \"sh check.sh\")");
    suite(&project, &[]).exits(1).says("CTestCustom.cmake sets CTEST_CUSTOM_POST_TEST");
}

/// The results are those that CTest 3.25 gives for the same output.
#[test]
#[ignore = "needs clang and cmake"]
fn variables_and_patterns_mean_what_they_mean_to_ctest() {
    let tests = r#"test(in_order "PASS_REGULAR_EXPRESSION;^a2b" t a 2 b)
        test(across_streams "FAIL_REGULAR_EXPRESSION;2b" t a 2 b)
        test(ends_with_newline "PASS_REGULAR_EXPRESSION;^ok$" t ok)
        test(no_classes "" t 7)
        set_tests_properties(no_classes PROPERTIES PASS_REGULAR_EXPRESSION "[\\d]")
        test(modified "PASS_REGULAR_EXPRESSION;^0x:yunset1" t =A =B =C)
        set_tests_properties(modified PROPERTIES ENVIRONMENT "A=x;B=x"
          ENVIRONMENT_MODIFICATION "A=path_list_append:y;A=string_prepend:0;B=unset:;C=set:1")
        test(through_env "PASS_REGULAR_EXPRESSION;^12" ${CMAKE_COMMAND} -E env A=1
          ${CMAKE_SOURCE_DIR}/wasmtime run --dir . --env B=2 $<TARGET_FILE:t> =A =B)"#;
    let project = cmake_project(tests, "-DCMAKE_CROSSCOMPILING_EMULATOR=\"sh;run.sh\"", "");
    suite(&project, &[]).exits(3);
    let expected = [
        ("in_order", "passed"),
        ("across_streams", "failed"),
        ("ends_with_newline", "failed"),
        ("no_classes", "failed"),
        ("modified", "passed"),
        ("through_env", "passed"),
    ];
    assert_eq!(results(&report(&project, "c")), expected);

    project.write("CMakeLists.txt", project.read("CMakeLists.txt").replace("^ok$", "o.*?k"));
    suite(&project, &[]).exits(1).says("cannot use the pattern `o.*?k`");
}

#[test]
#[ignore = "needs clang, cmake and ninja"]
fn a_build_of_several_configurations_gives_the_tests_of_the_one_that_was_built() {
    let project =
        cmake_project("test(is \"PASS_REGULAR_EXPRESSION;Debug\" t $<CONFIG>)", "-G \"Ninja Multi-Config\"", "");
    project.tool("ninja", &["--version"]).ok();
    suite(&project, &[]).ok();
    assert_eq!(results(&report(&project, "c")), [("is", "passed")]);
    project.write("witness.toml", project.read("witness.toml").replace("--build b", "--build b --config Release"));
    suite(&project, &[]).exits(3).says("its output does not match `Debug`");
}

/// Succeeds if it can open its argument, or without one, the file that is compiled into it.
const OPENER: &str = r#"#include <stdio.h>
int main(int argc, char **argv) {
    FILE *file = fopen(argc == 2 ? argv[1] : argc == 1 ? "../../in.txt" : "/home/me/in.txt", "r");
    puts(file ? "accepted" : "error");
    return !file;
}
"#;

#[test]
#[ignore = "needs clang and cmake"]
fn no_test_passes_because_the_sandbox_hides_a_file() {
    let tests = r#"file(WRITE ${CMAKE_BINARY_DIR}/made.a "made")
        test(above "" t ../in.txt)
        test(mesh "" t ${CMAKE_SOURCE_DIR}/data/cube.obj)
        test(built "" t made.a)
        test(missing "WILL_FAIL;ON" t ../absent/in.txt)
        test(bad_will_fail "WILL_FAIL;ON" t ../in.txt)
        test(bad_pattern "PASS_REGULAR_EXPRESSION;error" t ../in.txt)
        test(bad_compiled_in "WILL_FAIL;ON" t)
        test(bad_absolute "WILL_FAIL;ON" t a b)
        test(bad_absolute_pattern "PASS_REGULAR_EXPRESSION;error" t a b)
        test(bad_outside "PASS_REGULAR_EXPRESSION;error" t ${CMAKE_COMMAND})"#;
    let project = cmake_project(tests, "", "");
    project.write("t.c", OPENER).write("in.txt", "x").write("data/cube.obj", "v 0");
    suite(&project, &[]).exits(3).says("looks for a file outside its folders");
    let report = report(&project, "c");
    assert_eq!(results(&report).len(), 10);
    for (name, result) in results(&report) {
        assert_eq!(result, if name.starts_with("bad_") { "failed" } else { "passed" }, "{name}");
    }
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

/// Fails if it finds a library that says `bad`, by its name or in the folder's list.
const SEARCHER: &str = r#"#include <dirent.h>
#include <stdio.h>
#include <string.h>
int is_bad(const char *name) {
    FILE *file = fopen(name, "r");
    return file && fgetc(file) == 'b';
}
int main(int argc, char **argv) {
    if (argc == 1) return is_bad("made.a");
    if (argc == 2) return is_bad("CMakeFiles/deep/made.txt");
    DIR *folder = opendir(".");
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strstr(entry->d_name, "made") && is_bad(entry->d_name)) return 1;
    return 0;
}
"#;

#[test]
#[ignore = "needs clang and cmake"]
fn a_test_sees_the_build_products_that_it_asks_for_and_the_archive_does_not() {
    let tests = r#"file(WRITE ${CMAKE_BINARY_DIR}/made.a "bad zq81made")
        file(WRITE ${CMAKE_BINARY_DIR}/CMakeFiles/deep/made.txt "bad zq81made")
        test(by_name "" t)
        test(nested "" t a)
        test(by_listing "" t a b)"#;
    let project = cmake_project(tests, "", "");
    suite(project.write("t.c", SEARCHER), &[]).exits(3);
    assert_eq!(
        results(&report(&project, "c")),
        [("by_name", "failed"), ("nested", "failed"), ("by_listing", "failed")]
    );
    assert_eq!(holding(&project, "zq81"), [""; 0]);
    verify(&project, ARCHIVE, &["--replay"]).exits(1).says("INCOMPLETE").says("needs a build product");
}

#[test]
#[ignore = "needs clang and cmake"]
fn an_omitted_source_is_not_archived_as_an_input() {
    let project = cmake_project(r#"test(reads "" t ${CMAKE_SOURCE_DIR}/t.c)"#, "", "");
    project
        .write("t.c", OPENER)
        .write("witness.toml", format!("omit_sources = true\n{}", project.read("witness.toml")));
    suite(&project, &[]).exits(1).says("a test opens t.c");
}

#[test]
#[ignore = "needs clang and cmake"]
fn a_value_from_the_environment_is_withheld_wherever_it_stands() {
    let tests = r#"test(url "ENVIRONMENT;API=$ENV{URL}" t =API)
        test(after_path "" t ${CMAKE_SOURCE_DIR}/r.csv,$ENV{AFTER})
        add_test(NAME quoted COMMAND t "$ENV{QUOTED}")
        test(pattern "FAIL_REGULAR_EXPRESSION;$ENV{PATTERN}" t)
        test(on_disk "" t $ENV{STORED})"#;
    let project = cmake_project(tests, "", "");
    project.write("old/kept.cmake", "# zq81stored");
    let variables = [
        ("URL", "https://example.invalid/projects/7?token=zq81url"),
        ("AFTER", "zq81after"),
        ("QUOTED", r#"zq81"a\b' c"#),
        ("PATTERN", "zq81pattern"),
        ("STORED", "zq81stored"),
    ];
    Ran::of(suite_command(&project, &[]).envs(variables)).ok();
    assert_eq!(holding(&project, "zq81"), [""; 0]);
}

#[test]
#[ignore = "needs clang and cmake"]
fn only_words_of_the_project_are_archived_however_cmake_learned_the_others() {
    let tests = r#"math(EXPR N "1234*5678")
        math(EXPR SMALL "11*12")
        include(${CMAKE_BINARY_DIR}/keys.txt)
        test(computed "ENVIRONMENT;N=${N}" t ${SMALL})
        test(cached "ENVIRONMENT;KEY=${KEY}" t)
        test(as_argument "" t ${KEY})
        test(included "" t ${INCLUDED} ${PIECES})"#;
    let project = cmake_project(tests, "-DKEY=$GIVEN", "env = { EXPECTED = '7006652' }");
    project.write("b/keys.txt", "set(INCLUDED zq81included)\nset(PIECES q7-z8-x9)");
    // It also prints its first argument backwards.
    let reverse = "int main(int argc, char **argv) {
        if (argc > 1) for (int i = __builtin_strlen(argv[1]); i--;) putchar(argv[1][i]);";
    project.write("t.c", PRINTER.replace("int main(int argc, char **argv) {", reverse));
    Ran::of(suite_command(&project, &[]).env("GIVEN", "zq81cached")).ok();
    suite(&project, &["--no-build"]).ok();
    for secret in ["zq81", "18qz", "q7-z8"] {
        assert_eq!(holding(&project, secret), [""; 0], "{secret}");
    }
    assert_eq!(holding(&project, "\"N\":\"7006652\""), ["c/replay/plan.json"]);
    assert_eq!(holding(&project, "\"args\":[\"132\"]"), ["c/replay/plan.json"]);
}
