//! Each case of a C or C++ framework is a test with its own rows and result.

use super::*;

const LIBRARY: &str = "int both(int a, int b) { return a && b; }\n";

/// Debian's libc++ for WASI has no file streams, which Catch2 and doctest name and these tests never open.
pub const FSTREAM: &str = r#"#pragma once
#include <sstream>
#define STREAM(name) template <> struct std::name<char> : std::stringstream { \
    template <class... A> name(A...) {} template <class... A> void open(A...) {} bool is_open() { return false; } void close() {} };
STREAM(basic_ifstream) STREAM(basic_ofstream) STREAM(basic_fstream)
"#;

/// A stand-in with the entry points and the summary of Unity 2.5 and later.
pub(super) const UNITY: &str = r#"#include <stdio.h>
static int tests, failures, ignores, failed, ignored;
void UnityConcludeTest(void) { tests++, failures += failed, ignores += ignored, failed = ignored = 0; }
void UnityDefaultTestRun(void (*test)(void), const char *name, int line) { test(); UnityConcludeTest(); }
#define RUN_TEST(test) UnityDefaultTestRun(test, #test, __LINE__)
#define CHECK(condition) failed |= !(condition)
int both(int, int);
static int prepared;
static void neither(void) { prepared = 1; CHECK(!both(0, 0)); }
static void relies_on_the_first(void) { CHECK(both(prepared, 1)); }
static void crashes(void) { __builtin_trap(); }
static void wrong(void) { CHECK(both(1, 0)); }
static void later(void) { ignored = 1; }
static void later_in_order(void) { if (prepared) ignored = 1; else failed = 1; }
static void after_an_ignored_one(void) { CHECK(prepared); }
int main(void) {
    if (IN_ORDER) { RUN_TEST(neither); RUN_TEST(later_in_order); RUN_TEST(after_an_ignored_one); } else {
    RUN_TEST(neither); RUN_TEST(relies_on_the_first); RUN_TEST(crashes); RUN_TEST(wrong); RUN_TEST(later); RUN_TEST(neither); }
    printf("\n%d Tests %d Failures %d Ignored \n", tests, failures, ignores);
    return 0;
}
"#;

pub(super) fn project_of(framework: &str) -> Scratch {
    let project = project(&format!(
        "[[verdict]]\nname = 'lib'\nmodule = 'm.wasm'\ninclude = ['lib.c']\nframework = '{framework}'"
    ));
    project.write("lib.c", LIBRARY).write("shim/fstream", FSTREAM);
    project.tool("clang", &["--target=wasm32-wasi", "-g", "-c", "lib.c"]).ok();
    project
}

/// The names of the tests that gave the vectors F-, TF and TT.
fn rows(report: &Value) -> [Vec<&str>; 3] {
    let names = results(report);
    [
        serde_json::json!({"0": false}),
        serde_json::json!({"0": true, "1": false}),
        serde_json::json!({"0": true, "1": true}),
    ]
    .map(|vector| {
        let rows =
            report["decisions"][0]["truth_table"].as_array().unwrap().iter().filter(|row| row["evaluated"] == vector);
        rows.flat_map(|row| row["tests"].as_array().unwrap()).map(|id| names[id.as_u64().unwrap() as usize].0).collect()
    })
}

fn measure_cpp(framework: &str, tests: &str, flags: impl Fn(&str) -> String) -> Scratch {
    let project = project_of(framework);
    let home = Ran::of(tool("--path").arg(framework)).ok().stdout;
    project.write("tests.cpp", format!("extern \"C\" int both(int, int);\n{tests}"));
    let common =
        "--target=wasm32-wasi -w -fno-exceptions -D_WASI_EMULATED_SIGNAL -Wl,--stack-first,-z,stack-size=1048576";
    let command = format!("{common} {} tests.cpp lib.o -o m.wasm", flags(home.trim()));
    project.tool("clang++", &command.split(' ').collect::<Vec<_>>()).ok();
    suite(&project, &[]).exits(3);
    project
}

#[test]
#[ignore = "needs clang"]
fn unity_cases_run_alone_or_after_those_they_rely_on() {
    let project = project_of("unity");
    project
        .write("tests.c", UNITY)
        .tool("clang", &["--target=wasm32-wasi", "-g", "-DIN_ORDER=0", "tests.c", "lib.o", "-o", "m.wasm"])
        .ok();
    suite(&project, &[]).exits(3);
    let found = report(&project, "lib");
    let expected = [
        ("neither", "passed"),
        ("relies_on_the_first", "passed"),
        ("crashes", "failed"),
        ("wrong", "failed"),
        ("later", "ignored"),
        ("neither #2", "passed"),
    ];
    assert_eq!(results(&found), expected);
    assert_eq!(rows(&found), [vec!["neither", "neither #2"], vec!["wrong"], vec!["relies_on_the_first"]]);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);

    project.tool("clang", &["--target=wasm32-wasi", "-g", "-DIN_ORDER=1", "tests.c", "lib.o", "-o", "m.wasm"]).ok();
    suite(&project, &[]).ok();
    let expected = [("neither", "passed"), ("later_in_order", "ignored"), ("after_an_ignored_one", "passed")];
    assert_eq!(results(&report(&project, "lib")), expected);
}

#[test]
#[ignore = "needs clang"]
fn cases_that_pass_alone_and_fail_together_verify_nothing() {
    let project = project_of("unity");
    let main = r#"static void needs_a_fresh_start(void) { CHECK(!both(prepared, 1)); }
        int main(void) {
            RUN_TEST(neither); RUN_TEST(needs_a_fresh_start);
            printf("\n%d Tests %d Failures %d Ignored \n", tests, failures, ignores);
            return failures;
        }"#;
    project.write("tests.c", UNITY.split("int main").next().unwrap().to_owned() + main);
    project.tool("clang", &["--target=wasm32-wasi", "-g", "tests.c", "lib.o", "-o", "m.wasm"]).ok();
    let verdict = project.read("witness.toml") + "\ntest = [{ name = 'needs_*', verifies = ['R-1'] }]";
    project.write("witness.toml", format!("requirements = ['r.csv']\n{verdict}")).write("r.csv", "id,title\nR-1,One\n");
    suite(&project, &[]).exits(3).says("`lib (its cases together)` failed").says("requirements: 0/1 verified");
}

#[test]
#[ignore = "needs clang and googletest"]
fn googletest_cases() {
    let tests = r#"#include <gtest/gtest.h>
        TEST(Both, Neither) { EXPECT_FALSE(both(0, 0)); }
        TEST(Both, Wrong) { EXPECT_TRUE(both(1, 0)); }
        TEST(Both, DISABLED_Later) {}
        TEST(Both, Skips) { GTEST_SKIP(); }
        struct Each : testing::TestWithParam<int> {};
        TEST_P(Each, Holds) { EXPECT_TRUE(both(GetParam(), 1)); }
        INSTANTIATE_TEST_SUITE_P(Some, Each, testing::Values(7));
        struct Rig : testing::Environment {
            void SetUp() override { if (getenv("NO_RIG")) GTEST_SKIP(); }
        };
        auto *rig = testing::AddGlobalTestEnvironment(new Rig);"#;
    let project = measure_cpp("googletest", tests, |home| {
        let defines = "-DGTEST_HAS_PTHREAD=0 -DGTEST_HAS_STREAM_REDIRECTION=0";
        format!("{defines} -I{home} -I{home}/include {home}/src/gtest-all.cc {home}/src/gtest_main.cc")
    });
    let found = report(&project, "lib");
    let expected = [
        ("Both.Neither", "passed"),
        ("Both.Wrong", "failed"),
        ("Both.DISABLED_Later", "ignored"),
        ("Both.Skips", "ignored"),
        ("Some/Each.Holds/0", "passed"),
    ];
    assert_eq!(results(&found), expected);
    assert_eq!(rows(&found), [["Both.Neither"], ["Both.Wrong"], ["Some/Each.Holds/0"]]);

    let config = project.read("witness.toml");
    project.write("witness.toml", format!("{config}\nenv = {{ GTEST_FILTER = '*Neither', GTEST_BRIEF = '1' }}"));
    suite(&project, &[]).ok();
    let found = report(&project, "lib");
    assert_eq!(results(&found)[..2], [("Both.Neither", "passed"), ("Both.Wrong", "ignored")]);
    project.write("witness.toml", format!("{config}\nenv = {{ NO_RIG = '1' }}"));
    suite(&project, &[]).exits(3).says("set-up skipped it, so it never ran");
    assert!(results(&report(&project, "lib")).iter().all(|(_, result)| *result != "passed"));
}

/// Catch2 and doctest spell a case alike, but for its marks: left out, may fail and should fail.
fn check_cases(framework: &str, heading: &str, [left_out, may_fail, should_fail]: [&str; 3], defines: &str) {
    let tests = format!(
        r#"{heading}
        TEST_CASE("neither, [really]") {{ CHECK(!both(0, 0)); }}
        TEST_CASE("later"{left_out}) {{}}
        TEST_CASE("wrong") {{ CHECK(both(1, 0)); }}
        TEST_CASE("wrong no more") {{ CHECK(both(1, 1)); }}
        TEST_CASE("Wrong") {{ printf("<not & XML"); CHECK(both(1, 1)); }}
        TEST_CASE("operator*=") {{ CHECK(!both(1, 0)); }}
        TEST_CASE("operator*") {{ CHECK(!both(0, 1)); }}
        TEST_CASE("a<b> & \"c\"") {{ CHECK(true); }}
        TEST_CASE("may fail"{may_fail}) {{ CHECK(true); CHECK(false); }}
        TEST_CASE("may fail, and holds"{may_fail}) {{ CHECK(true); }}
        TEST_CASE("should fail"{should_fail}) {{ CHECK(false); }}
        TEST_CASE("exits") {{ exit(0); }}"#
    );
    let project = measure_cpp(framework, &tests, |home| format!("-Ishim -I{home} {defines}"));
    let found = report(&project, "lib");
    let expected = [
        ("neither, [really]", "passed"),
        ("wrong", "failed"),
        ("wrong no more", "passed"),
        ("Wrong", "passed"),
        ("operator*=", "passed"),
        ("operator*", "passed"),
        ("a<b> & \"c\"", "passed"),
        ("may fail", "failed"),
        ("may fail, and holds", "passed"),
        ("should fail", "failed"),
        ("exits", "failed"),
        ("later", "ignored"),
    ];
    assert_eq!(results(&found), expected);
    assert_eq!(rows(&found), [["neither, [really]", "operator*"], ["wrong", "operator*="], ["wrong no more", "Wrong"]]);
    let output = project.read(&format!("{EVIDENCE}/lib/replay/output/1.txt"));
    assert!(output.starts_with("tests.cpp:6: CHECK\nboth(1, 0)\n"), "{output}");

    // A command that selects some cases leaves the others ignored.
    project.tool("ctest", &["--version"]).ok();
    let selecting = if framework == "catch2" { "wrong no more,operator*=" } else { "-tc=wrong no more,operator*=" };
    project.write("b/CTestTestfile.cmake", format!("add_test(part {:?} {selecting:?})", project.path("m.wasm")));
    project.write("witness.toml", project.read("witness.toml").replace("module = 'm.wasm'", "ctest = 'b'"));
    suite(&project, &[]).ok().says("10 tests ignored");
    assert_eq!(results(&report(&project, "lib"))[..2], [("wrong no more", "passed"), ("operator*=", "passed")]);
}

#[test]
#[ignore = "needs clang, cmake and catch2"]
fn catch2_cases() {
    let marks = [r#", "[.]""#, r#", "[!mayfail]""#, r#", "[!shouldfail]""#];
    check_cases("catch2", "#define CATCH_CONFIG_MAIN\n#include <catch.hpp>", marks, "-DCATCH_CONFIG_NO_POSIX_SIGNALS");
}

#[test]
#[ignore = "needs clang, cmake and doctest"]
fn doctest_cases() {
    let defines = "-DDOCTEST_CONFIG_NO_POSIX_SIGNALS -DDOCTEST_CONFIG_NO_MULTITHREADING";
    let marks = [" * doctest::skip()", " * doctest::may_fail()", " * doctest::should_fail()"];
    check_cases("doctest", "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest.h>", marks, defines);
}
