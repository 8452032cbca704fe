//! `project`: witness builds a CMake or Meson project with a toolchain of its own.

use super::*;

const LIBRARY: &str = "int both(int a, int b) { return a && b; }\n";
const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nenable_testing()\n";

fn path_of(name: &str) -> String {
    Ran::of(tool("--path").arg(name)).ok().stdout.trim().to_owned()
}

/// With `src/lib.c`, and a verdict `c` that has `keys`.
fn c_project(keys: &str) -> Scratch {
    for name in ["clang", "cmake"] {
        path_of(name);
    }
    let project = project(&format!("requirements = ['r.csv']\n[[verdict]]\nname = 'c'\n{keys}"));
    project.write("src/lib.c", LIBRARY).write("r.csv", "id,title\nR-1,One\nR-2,Two\nR-3,Three\n");
    project
}

/// The library, and one test program.
fn cmake_lists(source: &str, more: &str) -> String {
    format!(
        "{CMAKE}add_library(lib SHARED src/lib.c)\nadd_executable(t {source})\ntarget_link_libraries(t lib)
        add_test(NAME t COMMAND t)\n{more}"
    )
}

fn with_clang(project: &Scratch, folder: &str) -> Ran {
    Ran::of(suite_command(project, &["--verbose"]).env("WASI_SDK_PATH", folder))
}

/// The folder of clang 19, which cannot compile `setjmp` for the engine.
fn older_clang() -> String {
    let clang = std::fs::canonicalize(path_of("clang")).unwrap();
    clang.ancestors().nth(2).unwrap().display().to_string()
}

fn mcdc(report: &Value) -> [u64; 2] {
    ["covered", "total"].map(|key| report["metrics"]["mcdc"][key].as_u64().unwrap())
}

#[test]
#[ignore = "needs clang and cmake"]
fn one_command_takes_a_cmake_project_to_the_same_evidence_in_any_folder() {
    let more = "add_compile_options(-m64 -O2 --coverage -fsanitize=address -Werror -Wall)
        add_link_options(-m64 --coverage -pthread -Wl,--no-undefined)
        option(WITH_TESTS \"\" OFF)
        add_library(lib SHARED src/lib.c)
        add_library(untested src/untested.c)
        add_executable(demo demo.c)
        add_executable(generator generator.c)
        add_custom_command(OUTPUT made.h COMMAND generator > made.h DEPENDS generator)
        if(WITH_TESTS)
          add_executable(t tests/t.c made.h)
          target_include_directories(t PRIVATE ${CMAKE_BINARY_DIR})
          target_link_libraries(t lib)
          add_test(NAME t COMMAND t)
        endif()";
    let test = "#include <time.h>\n#include \"made.h\"\nint both(int, int);
        int main(void) { int unused; return clock() < 0 || both(0, 1) || both(1, 0) || !both(MADE, 1); }";
    let [first, second] = ["a", "a longer name"].map(|folder| {
        let project = c_project("");
        let write = |name: &str, text: &str| _ = project.write(&format!("{folder}/{name}"), text);
        write("CMakeLists.txt", &format!("{CMAKE}{more}"));
        write("src/lib.c", LIBRARY);
        write("src/untested.c", "int either(int a, int b) { return a || b; }\n");
        write("demo.c", "int fork(void);\nint main(void) { return fork(); }\n");
        write("generator.c", "#include <stdio.h>\nint main(void) { puts(\"#define MADE 1\"); }\n");
        write("tests/t.c", test);
        let run = |flags: &[&str]| {
            let mut command =
                project.command(&[&["test", "--secret-key=../key", "--out=../witness-output"], flags].concat());
            Ran::of(command.current_dir(project.path(folder)).env("SOURCE_DATE_EPOCH", "1700000000"))
        };
        if folder == "a" {
            run(&[]).exits(1).says("has no tests; an option of the project may turn them on");
        }
        run(&["-DWITH_TESTS=ON"]).ok().says("`demo` does not build for WebAssembly");
        project
    });
    // The library that no test links counts too.
    assert_eq!(mcdc(&report(&first, "tests")), [2, 4]);
    assert!(bytes(&first, ARCHIVE) == bytes(&second, ARCHIVE));
    std::fs::remove_dir_all(first.path("a")).unwrap();
    verify(&first, ARCHIVE, &["--check-content", "--replay"]).ok();
}

#[test]
#[ignore = "needs clang and cmake"]
fn what_stops_building_is_never_measured_as_it_was() {
    let project = c_project("project = '.'");
    project.write("CMakeLists.txt", cmake_lists("tests/t.c", "add_library(other src/other.c)"));
    project.write("src/other.c", "int other(void) { return 1; }\n");
    let test = "int both(int, int);\nint main(void) { return both(0, 0); }\n";
    project.write("tests/t.c", test);
    suite(&project, &[]).ok();
    project.write("tests/t.c", "int fork(void);\nint main(void) { return fork(); }\n");
    suite(&project, &[]).exits(1).says("`t` does not build").says("WASI has no `fork`");
    project.write("tests/t.c", test).write("src/other.c", "int other(void) { return }\n");
    suite(&project, &[]).exits(1).says("the library `other` does not build").says("src/other.c");
    project.write("CMakeLists.txt", cmake_lists("tests/t.c", "find_package(ZLIB REQUIRED)"));
    suite(&project, &[]).exits(1).says("If it needs `ZLIB`, name the folder of its sources in `dependencies`");
    with_clang(&project, "data").exits(1).says("WASI_SDK_PATH is data, which has no bin/clang");
}

#[test]
#[ignore = "needs clang, a newer clang and cmake"]
fn setjmp_works_where_the_compiler_has_it_and_is_named_where_not() {
    let project = c_project(
        "build = '$WITNESS_CC src/lib.c t.c -o t.wasm'\nmodule = 't.wasm'\ninclude = ['src']
        test = [{ name = 'straight', args = [] }, { name = 'jumps', args = ['x'], expect = 7 }]",
    );
    let test = "#include <setjmp.h>\nint both(int, int);\nstatic jmp_buf back;
        static void leave(int now) { if (both(1, now)) longjmp(back, 7); }
        int main(int argc, char **argv) { switch (setjmp(back)) { case 0: leave(argc > 1); return 0; case 7: return 7; } return 1; }";
    project.write("t.c", test);
    with_clang(&project, &older_clang()).exits(3).says("longjmp, which needs clang 20 or later");
    assert_eq!(results(&report(&project, "c")), [("straight", "passed"), ("jumps", "failed")]);
    with_clang(&project, &path_of("newer-clang")).ok();
    assert_eq!(mcdc(&report(&project, "c")), [1, 2]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang and cmake"]
fn without_exceptions_a_throw_fails_its_test_and_a_handler_is_not_covered() {
    let project = c_project(
        "build = '$WITNESS_CXX lib.cpp -o t.wasm'\nmodule = 't.wasm'
        test = [{ name = 'straight', args = [] }, { name = 'throws', args = ['x'] }]",
    );
    let source = "static void check(int n) { if (n > 1) throw n; }
        int main(int argc, char **) {
            try { check(argc); } catch (int n) {
                return n > 2 && n < 9;
            }
        }";
    project.write("lib.cpp", source);
    with_clang(&project, &older_clang()).exits(3).says("the test threw an exception");
    let report = report(&project, "c");
    assert_eq!(results(&report), [("straight", "passed"), ("throws", "failed")]);
    assert_eq!(mcdc(&report), [1, 3]);
}

#[test]
#[ignore = "needs clang and meson"]
fn meson_tests_end_as_under_meson() {
    path_of("meson");
    let project = c_project("project = '.'\nfilter = ['--skip', 'tap']");
    let build = "project('p', 'c')
        t = executable('t', 'tests/t.c', link_with: library('lib', 'src/lib.c'), build_by_default: false)
        test('plain', t, args: ['0'])
        test('fails', t, args: ['1'])
        test('skips', t, args: ['77'])
        test('should_fail', t, args: ['1'], should_fail: true)
        test('should_have_failed', t, args: ['0'], should_fail: true)
        test('hard_error', t, args: ['99'], should_fail: true)
        test('reads', t, env: ['FILE=in.txt'], workdir: meson.current_source_dir() / 'data')
        test('tap', t, args: ['0'], protocol: 'tap')";
    let test = "#include <stdio.h>\n#include <stdlib.h>\nint both(int, int);
        int main(int argc, char **argv) { return both(argc > 1, 1) ? atoi(argv[1]) : getc(fopen(getenv(\"FILE\"), \"r\")) != 'h'; }";
    project.write("meson.build", build).write("tests/t.c", test);
    suite(&project, &[]).exits(3);
    let expected = [
        ("plain", "passed"),
        ("fails", "failed"),
        ("skips", "ignored"),
        ("should_fail", "passed"),
        ("should_have_failed", "failed"),
        ("hard_error", "failed"),
        ("reads", "passed"),
        ("tap", "ignored"),
    ];
    assert_eq!(results(&report(&project, "c")), expected);
    assert_eq!(mcdc(&report(&project, "c")), [1, 2]);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);

    project.write("witness.toml", "[[verdict]]\nname = 'c'\nmeson = 'witness-build/c/build'");
    suite(&project, &[]).exits(1).says("`tap`: its protocol is `tap`");
    project.write("witness.toml", "[[verdict]]\nname = 'c'\nmeson = 'data'");
    suite(&project, &[]).exits(1).says("`meson` names data, which is not a Meson build folder");
}

#[test]
#[ignore = "needs clang and cmake"]
fn a_golden_file_stands_in_for_a_script_that_compares() {
    let project = c_project("project = '.'");
    let more = "add_test(NAME cat_same COMMAND sh compare.sh $<TARGET_FILE:t> in.txt ${CMAKE_SOURCE_DIR}/same.txt)
        add_test(NAME cat_other COMMAND sh compare.sh $<TARGET_FILE:t> in.txt)
        add_test(NAME cat_empty COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:t> -P compare.cmake)";
    let test = "#include <stdio.h>\nint both(int, int);
        int main(int argc, char **argv) {
            for (int i = 1, c; both(1, i < argc); i++) for (FILE *in = fopen(argv[i], \"r\"); (c = getc(in)) != EOF;) putchar(c);
        }";
    project.write("CMakeLists.txt", cmake_lists("tests/t.c", more)).write("tests/t.c", test);
    project.write("same.txt", "hello").write("other.txt", "hello\n").write("empty.txt", "");
    suite(&project, &[])
        .exits(1)
        .says("`cat_same`, `cat_other`: its program is run by `sh`")
        .says("expect_stdout_file");
    let golden = "\n[[verdict.test]]\nname = 'cat_*'\nexpect_stdout_file = '*.txt'\ndirs = ['data::.']";
    project.write("witness.toml", project.read("witness.toml") + golden);
    suite(&project, &[]).exits(3).says(r#"expected "hello\n" on line 1"#);
    let expected = [("t", "passed"), ("cat_same", "passed"), ("cat_other", "failed"), ("cat_empty", "passed")];
    assert_eq!(results(&report(&project, "c")), expected);
    std::fs::remove_file(project.path("same.txt")).unwrap();
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
    suite(&project, &[]).exits(1).says("same.txt");
}

#[test]
fn a_listed_test_is_held_against_its_golden_file() {
    let project = project(&CAT_VERDICT.replace(r#"expect_stdout = "hello""#, "expect_stdout_file = 'golden'"));
    project.write("golden", "hello");
    suite(&project, &[]).ok();
    project.write("golden", "\u{feff}hello");
    suite(&project, &[]).exits(3);
    project.write("golden", [0xff]);
    suite(&project, &[]).exits(1).says("golden of `expect_stdout_file` is not UTF-8");
    let idle =
        "[[verdict]]\nname = 'c'\nmodules = ['cat.wasm']\ntest = [{ name = 'dog', expect_stdout_file = 'golden' }]";
    suite(project.write("witness.toml", idle), &[]).exits(1).says("`dog` has `expect_stdout_file`, and names no test");
}

#[test]
fn a_folder_of_the_users_is_not_built_in() {
    let project = project("[[verdict]]\nname = 'c'\nproject = '.'");
    project.write("CMakeLists.txt", CMAKE).write("witness-build/c/build/notes", "mine");
    suite(&project, &[]).exits(1).says("holds files that it did not write");
    assert_eq!(project.read("witness-build/c/build/notes"), "mine");
}

#[test]
fn keys_of_a_project_that_would_do_nothing_are_refused() {
    for (keys, error) in [
        ("project = '.'\nctest = 'b'", "`project` does not go with `ctest`"),
        ("project = '.'\nlibtest = true", "`project` does not go with `libtest`"),
        ("meson = 'b'\nconfigure = ['-Da=b']", "`configure` needs `project`"),
        ("project = '.'\nframework = 'cmocka'\nwhole_programs = true", "does not go with `framework`"),
        ("project = 'data'", "data has no CMakeLists.txt and no meson.build"),
        ("libtest = true\ntest = [{ name = 'a', expect_stdout_file = 'f' }]", "`expect_stdout_file` has no effect"),
    ] {
        suite(&project(&format!("[[verdict]]\nname = 'c'\n{keys}")), &[]).exits(1).says(error);
    }
}

#[test]
#[ignore = "needs a newer clang, cmake and cmocka"]
fn each_case_of_cmocka_is_a_test() {
    let dependency = format!("{{ project = '{}', configure = ['-DWITH_EXAMPLES=OFF'] }}", path_of("cmocka"));
    let project = c_project(&format!("project = '.'\ndependencies = [{dependency}]"));
    let more = "find_library(CMOCKA cmocka REQUIRED)\nfind_path(HEADERS cmocka.h REQUIRED)
        target_link_libraries(t ${CMOCKA})\ntarget_include_directories(t PRIVATE ${HEADERS})
        set_tests_properties(t PROPERTIES ENVIRONMENT CMOCKA_MESSAGE_OUTPUT=TAP)";
    let test = "#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n#include <cmocka.h>\nint both(int, int);
        static int one = 1;
        static int prepare(void **state) { *state = &one; return 0; }
        // verifies: R-1
        static void holds(void **state) { assert_true(both(*(int *)*state, 1)); }
        static void holds_not(void **state) { assert_true(both(1, 0)); }
        static void later(void **state) { skip(); }
        /* verifies: R-2 */
        static void neither(void **state) { assert_false(both(0, 0)); }
        static void filtered(void **state) { fail(); }
        int main(void) {
            const struct CMUnitTest a[] = { cmocka_unit_test(holds_not), cmocka_unit_test(holds), cmocka_unit_test(later) };
            const struct CMUnitTest b[] = { cmocka_unit_test(filtered), cmocka_unit_test(neither) };
            cmocka_set_skip_filter(\"filtered\");
            cmocka_run_group_tests(a, prepare, NULL);
            return cmocka_run_group_tests(b, NULL, NULL);
        }";
    let lists = cmake_lists("tests/t.c", more).replace(" CXX", "");
    project.write("CMakeLists.txt", lists).write("tests/t.c", test);
    with_clang(&project, &path_of("newer-clang")).exits(3);
    let report = report(&project, "c");
    let expected = [
        ("holds_not", "failed"),
        ("holds", "passed"),
        ("later", "ignored"),
        ("filtered", "ignored"),
        ("neither", "passed"),
    ];
    assert_eq!(results(&report), expected);
    assert_eq!(verifies::links(&report), [("holds", "R-1"), ("neither", "R-2")]);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
#[ignore = "needs clang, cmake and cpputest"]
fn each_case_of_cpputest_is_a_test() {
    let dependency = format!("{{ project = '{}', configure = ['-DTESTS=OFF'] }}", path_of("cpputest"));
    let project = c_project(&format!("project = '.'\ndependencies = [{dependency}]"));
    let more = "find_library(CPPUTEST CppUTest REQUIRED)\nfind_path(HEADERS CppUTest/Utest.h REQUIRED)
        target_link_libraries(t ${CPPUTEST})\ntarget_include_directories(t PRIVATE ${HEADERS})";
    let test = "#include <CppUTest/CommandLineTestRunner.h>\n#include <CppUTest/TestHarness.h>
        extern \"C\" int both(int, int);
        TEST_GROUP(Both) {};
        TEST_GROUP(BothMore) {};
        TEST(Both, holds_not) { CHECK(both(1, 0)); }
        // verifies: R-1
        TEST(Both, holds) { CHECK(both(1, 1)); }
        // verifies: R-2
        IGNORE_TEST(Both, later) { CHECK(both(1, 1)); }
        TEST(BothMore, holds) { CHECK(!both(0, 0)); }
        int main(int argc, char **argv) { return RUN_ALL_TESTS(argc, argv); }";
    let lists = cmake_lists("tests/t.cpp", more).replace("COMMAND t)", "COMMAND t -c -g Both -xn never)");
    project.write("CMakeLists.txt", lists).write("tests/t.cpp", test);
    suite(&project, &[]).exits(3);
    let report = report(&project, "c");
    let expected = [
        ("BothMore.holds", "passed"),
        ("Both.later", "ignored"),
        ("Both.holds", "passed"),
        ("Both.holds_not", "failed"),
    ];
    assert_eq!(results(&report), expected);
    assert_eq!(verifies::links(&report), [("Both.later", "R-2"), ("Both.holds", "R-1")]);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
#[ignore = "needs clang, cmake and googletest"]
fn googletest_discovers_its_cases_during_the_build() {
    let sources = Path::new(&path_of("googletest")).with_file_name("").display().to_string();
    let dependency = format!("{{ project = '{sources}', configure = ['-DBUILD_GMOCK=OFF'] }}");
    let project = c_project(&format!("project = '.'\ndependencies = [{dependency}]"));
    let more = "find_package(GTest REQUIRED)\ntarget_link_libraries(t GTest::gtest_main)
        include(GoogleTest)\ngtest_discover_tests(t DISCOVERY_TIMEOUT 600)";
    let test = "#include <gtest/gtest.h>\nextern \"C\" int both(int, int);
        // verifies: R-1
        TEST(Both, Holds) { EXPECT_TRUE(both(1, 1)); }
        TEST(Both, HoldsNot) { EXPECT_FALSE(both(1, 0) + both(0, 1)); }";
    let lists = cmake_lists("tests/t.cpp", more).replace("add_test(NAME t COMMAND t)", "");
    project.write("CMakeLists.txt", lists).write("tests/t.cpp", test);
    suite(&project, &[]).ok();
    let report = report(&project, "c");
    assert_eq!(results(&report), [("Both.Holds", "passed"), ("Both.HoldsNot", "passed")]);
    assert_eq!((verifies::links(&report), mcdc(&report)), (vec![("Both.Holds", "R-1")], [2, 2]));
}

#[test]
#[ignore = "needs clang, cmake and doctest"]
fn doctest_needs_no_settings() {
    path_of("doctest");
    let project = c_project("project = '.'");
    let test =
        "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\nextern \"C\" int both(int, int);
        // verifies: R-1
        TEST_CASE(\"it {holds}\") { CHECK(both(1, 1)); }
        // verifies: R-2
        SCENARIO(\"neither\") { CHECK(!both(0, 0)); }";
    project.write("CMakeLists.txt", cmake_lists("tests/t.cpp", "")).write("tests/t.cpp", test);
    suite(&project, &[]).ok();
    assert_eq!(verifies::links(&report(&project, "c")), [("it {holds}", "R-1"), ("  Scenario: neither", "R-2")]);
}
