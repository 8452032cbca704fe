//! `witness new --cmake`, and the tests of a CMake build.

use super::*;

const READER: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include "leap.h"
int main(int argc, char **argv) {
    unsigned year;
    FILE *file = fopen(argc > 1 ? argv[1] : getenv("YEAR_FILE"), "r");
    if (!file || fscanf(file, "%u", &year) != 1) return 77;
    puts(is_leap(year) ? "leap" : "common");
    return is_leap(year);
}
"#;

const MORE_TESTS: &str = r#"
add_executable(reader tests/reader.c)
target_link_libraries(reader leap)
file(WRITE ${CMAKE_BINARY_DIR}/made.txt 2003)
add_test(NAME relative COMMAND reader made.txt)
add_test(NAME absolute COMMAND reader ${CMAKE_SOURCE_DIR}/data/leap.txt)
set_tests_properties(absolute PROPERTIES WILL_FAIL ON)
add_test(NAME elsewhere COMMAND reader WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/data)
set_tests_properties(elsewhere PROPERTIES ENVIRONMENT YEAR_FILE=leap.txt PASS_REGULAR_EXPRESSION "^le.p")
add_test(NAME forbidden COMMAND reader made.txt)
set_tests_properties(forbidden PROPERTIES FAIL_REGULAR_EXPRESSION common)
add_test(NAME skips COMMAND reader missing.txt)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME script COMMAND ${CMAKE_COMMAND} -E true)
"#;

#[test]
#[ignore = "needs clang and cmake"]
fn a_new_cmake_project_is_measured_by_its_ctest_tests() {
    let project = project("");
    project.tool("clang", &["--version"]).ok();
    project.tool("cmake", &["--version"]).ok();
    project.witness(&["new", "demo", "--cmake"]).ok();
    let run = || suite(&project, &["--config=demo/witness.toml"]);
    run().ok().says("100.0% 3/3").says("requirements: 2/2 verified");

    project.write("demo/CMakeLists.txt", project.read("demo/CMakeLists.txt") + MORE_TESTS);
    project.write("demo/tests/reader.c", READER).write("demo/data/leap.txt", "2008");
    run().exits(1).says("`script`: its command runs no WebAssembly program");
    project.write(
        "demo/CMakeLists.txt",
        project.read("demo/CMakeLists.txt") + "set_tests_properties(script PROPERTIES DISABLED ON)",
    );
    run().exits(3).says("not run: script: CMake marks it DISABLED");
    let expected = [
        ("relative", "passed"),
        ("absolute", "passed"),
        ("elsewhere", "passed"),
        ("forbidden", "failed"),
        ("skips", "ignored"),
        ("script", "ignored"),
    ];
    assert_eq!(results(&report(&project, "demo"))[4..], expected);
    let plan = project.read(&format!("{EVIDENCE}/demo/replay/plan.json"));
    assert!(!plan.contains(project.root().to_str().unwrap()) && !plan.contains("CMakeCache"), "{plan}");
    std::fs::remove_dir_all(project.path("demo")).unwrap();
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
fn a_folder_that_cmake_did_not_configure_is_named() {
    let project = project("[[verdict]]\nname = 'c'\nctest = 'data'");
    suite(&project, &[]).exits(1).says("`ctest` names data, which is not a CMake build folder");
}
