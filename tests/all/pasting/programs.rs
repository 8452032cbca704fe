//! Test programs in C and C++, with and without a framework.

use super::*;
use crate::suite::frameworks::FSTREAM;
use crate::support::tool;

/// Stands in for Unity 2.5, with its fixtures.
const UNITY: &str = r##"#include <stdio.h>
static int tests;
void UnityConcludeTest(void) { tests++; }
void UnityDefaultTestRun(void (*test)(void), const char *name, int line) { test(); UnityConcludeTest(); }
#define RUN_TEST(test) UnityDefaultTestRun(test, #test, __LINE__)
#define TEST(group, name) void group##_##name(void)
#define RUN_TEST_CASE(group, name) UnityDefaultTestRun(group##_##name, "TEST(" #group ", " #name ")", __LINE__)
#define END printf("\n%d Tests 0 Failures 0 Ignored \n", tests)
"##;

/// `tests` has `CASES` and `REGISTERED` where pasted text goes. `flags` build it with lib.o.
fn check(framework: Option<&str>, file: &str, tests: &str, flags: &str, prepare: impl Fn(&Scratch)) {
    let project = Scratch::new();
    let framework = framework.map(|name| format!("framework = '{name}'")).unwrap_or_default();
    project.write(
        "witness.toml",
        format!("[[verdict]]\nname = 'v'\nmodules = ['m.wasm']\ninclude = ['lib.c']\n{framework}"),
    );
    project.write("lib.c", BOTH_IN_C).write("shim/fstream", FSTREAM);
    project.tool("clang", &["--target=wasm32-wasi", "-g", "-c", "lib.c"]).ok();
    prepare(&project);
    let run_with = |cases: &str, registered: &str| {
        let (compiler, linkage) = if file.ends_with(".c") { ("clang", "") } else { ("clang++", "extern \"C\" ") };
        let tests = tests.replace("CASES", &format!("\n{cases}")).replace("REGISTERED", registered);
        project.write(file, format!("{linkage}int both(int, int);\n{tests}\n"));
        let command = format!("{COMMON} -Wl,--stack-first,-z,stack-size=1048576 {file} lib.o {flags} -o m.wasm");
        project.tool(compiler, &Vec::from_iter(command.split_whitespace())).ok();
        project.witness(&["suite"]).ok();
    };
    paste_both(&project, run_with, || project.witness(&EXPLORE));
}

/// First the stubs, and then the found inputs in their place. `run_with` takes the cases, and the lines that register them.
fn paste_both(project: &Scratch, run_with: impl Fn(&str, &str), explore: impl Fn() -> Ran) {
    run_with("", "");
    let (pastes, found) = (Pastes::of(project), found_tests(explore()));
    let answers = [("_tt_", "both(1, 1);"), ("_tf_", "both(1, 0);")];
    run_with(&pastes.filled("Beside", &answers), &pastes.filled("In ", &[]));
    assert_no_gaps(project);
    run_with(&joined(&found, "code"), &joined(&found, "registration"));
    assert_no_gaps(project);
}

const COMMON: &str = "--target=wasm32-wasi -w -fno-exceptions -D_WASI_EMULATED_SIGNAL -Ishim";

fn home(framework: &str) -> String {
    Ran::of(tool("--path").arg(framework)).ok().stdout.trim().to_owned()
}

/// The framework's own code takes long to compile, so that is done once.
fn check_cpp(framework: &str, tests: &str, flags: &str, library: &str) {
    check(Some(framework), "tests.cpp", tests, &format!("{flags} library.o"), |project| {
        let command = format!("{COMMON} {flags} -c library.cpp");
        project.write("library.cpp", library).tool("clang++", &Vec::from_iter(command.split_whitespace())).ok();
    });
}

#[test]
#[ignore = "needs clang"]
fn a_plain_program() {
    check(None, "tests.c", "CASES int main(void) { REGISTERED return both(0, 0); }", "", |_| ());
}

#[test]
#[ignore = "needs clang"]
fn unity() {
    let tests = "void neither(void) { both(0, 0); } CASES int main(void) { RUN_TEST(neither); REGISTERED END; }";
    check(Some("unity"), "tests.c", &[UNITY, tests].concat(), "", |_| ());
    let tests =
        "TEST(And, neither) { both(0, 0); } CASES int main(void) { RUN_TEST_CASE(And, neither); REGISTERED END; }";
    let without_plain_cases = UNITY.replace("#define RUN_TEST(", "#define UNUSED(");
    check(Some("unity"), "tests.c", &(without_plain_cases + tests), "", |_| ());
}

#[test]
#[ignore = "needs clang and googletest"]
fn googletest() {
    let flags =
        format!("-DGTEST_HAS_PTHREAD=0 -DGTEST_HAS_STREAM_REDIRECTION=0 -I{0} -I{0}/include", home("googletest"));
    let tests = "#include <gtest/gtest.h>\nTEST(Both, Neither) { both(0, 0); } CASES";
    check_cpp("googletest", tests, &flags, "#include <src/gtest-all.cc>\n#include <src/gtest_main.cc>\n");
}

#[test]
#[ignore = "needs clang and catch2"]
fn catch2() {
    let flags = format!("-DCATCH_CONFIG_NO_POSIX_SIGNALS -I{}", home("catch2"));
    let tests = "#include <catch.hpp>\nTEST_CASE(\"neither\") { both(0, 0); } CASES";
    check_cpp("catch2", tests, &flags, "#define CATCH_CONFIG_MAIN\n#include <catch.hpp>\n");
}

#[test]
#[ignore = "needs clang and doctest"]
fn doctest() {
    let flags = format!("-DDOCTEST_CONFIG_NO_POSIX_SIGNALS -DDOCTEST_CONFIG_NO_MULTITHREADING -I{}", home("doctest"));
    let tests = "#include <doctest.h>\nTEST_CASE(\"neither\") { both(0, 0); } CASES";
    check_cpp("doctest", tests, &flags, "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest.h>\n");
}

/// witness builds the project, and the framework with `option`. `clang` is the folder of another compiler.
fn check_project(
    framework: &str,
    option: &str,
    [library, header]: [&str; 2],
    file: &str,
    tests: &str,
    clang: Option<String>,
) {
    let project = Scratch::new();
    let lists = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(p {})\nenable_testing()\nadd_executable(t {file} src/lib.c)
        find_library(FRAMEWORK {library} REQUIRED)\nfind_path(HEADERS {header} REQUIRED)
        target_link_libraries(t ${{FRAMEWORK}})\ntarget_include_directories(t PRIVATE ${{HEADERS}})\nadd_test(NAME t COMMAND t)",
        if file.ends_with(".c") { "C" } else { "C CXX" }
    );
    let dependency = format!("{{ project = '{}', configure = ['{option}'] }}", home(framework));
    project.write("witness.toml", format!("[[verdict]]\nname = 'v'\nproject = '.'\ndependencies = [{dependency}]"));
    project.write("CMakeLists.txt", lists).write("src/lib.c", BOTH_IN_C).tool("cmake", &["--version"]).ok();
    let witness =
        |args: &[&str]| Ran::of(project.command(args).envs(clang.iter().map(|folder| ("WASI_SDK_PATH", folder))));
    let run_with = |cases: &str, registered: &str| {
        project.write(file, tests.replace("CASES", &format!("\n{cases}")).replace("REGISTERED", registered));
        witness(&["suite"]).ok();
    };
    paste_both(&project, run_with, || witness(&EXPLORE));
}

#[test]
#[ignore = "needs a newer clang, cmake and cmocka"]
fn cmocka() {
    let tests =
        "#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n#include <cmocka.h>\nint both(int, int);
        static void neither(void **state) { assert_false(both(0, 0)); } CASES
        int main(void) {
            const struct CMUnitTest tests[] = { cmocka_unit_test(neither), REGISTERED };
            return cmocka_run_group_tests(tests, NULL, NULL);
        }";
    check_project(
        "cmocka",
        "-DWITH_EXAMPLES=OFF",
        ["cmocka", "cmocka.h"],
        "tests/t.c",
        tests,
        Some(home("newer-clang")),
    );
}

#[test]
#[ignore = "needs clang, cmake and cpputest"]
fn cpputest() {
    let tests = "#include <CppUTest/CommandLineTestRunner.h>\n#include <CppUTest/TestHarness.h>\nextern \"C\" int both(int, int);
        TEST_GROUP(Both) {};
        TEST(Both, neither) { CHECK(!both(0, 0)); } CASES
        int main(int count, char **words) { return RUN_ALL_TESTS(count, words); }";
    check_project("cpputest", "-DTESTS=OFF", ["CppUTest", "CppUTest/Utest.h"], "tests/t.cpp", tests, None);
}
