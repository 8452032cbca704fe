//! `// verifies: REQ-1` above a test links the two. `project` has the cases of the C++ frameworks.

use super::*;

/// Each test with each of its requirements.
pub fn links(report: &Value) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    for test in report["tests"].as_array().unwrap() {
        let ids = test["verifies"].as_array().into_iter().flatten();
        found.extend(ids.map(|id| (test["name"].as_str().unwrap(), id.as_str().unwrap())));
    }
    found
}

fn with_requirements(keys: &str) -> Scratch {
    let project = project(&format!("requirements = ['r.csv']\n[[verdict]]\nname = 'v'\n{keys}"));
    project.write("r.csv", "id,title\nR-1,One\nR-2,Two\nR-3,Three\n");
    project
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_comment_links_the_rust_test_below_it_and_no_namesake() {
    let project = with_requirements("libtest = true");
    let library = "// verifies: R-3
        pub fn dose(mg: u32) -> u32 { mg.min(100) }
        #[cfg(test)]
        mod a {
            /// verifies: R-1, R-2
            #[test]
            #[should_panic(expected = \"{;\")]
            fn limited() { assert!(super::dose(500) > 100, \"{{;\"); }
            // verifies: R-3
            #[cfg(not(target_family = \"wasm\"))]
            #[test]
            fn small() {}
            #[cfg(target_family = \"wasm\")]
            #[test]
            fn small() { super::dose(1); }
        }
        #[cfg(test)]
        mod b {
            #[test]
            fn limited() { super::dose(1); }
        }";
    let outer =
        "#[test]\r\nfn dose() { demo::dose(1); }\r\n#[test]\r\n// verifies: R-2\r\nfn outer() { demo::dose(1); }\r\n";
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'\n[workspace]");
    project.write("src/lib.rs", library).write("tests/outer.rs", outer);
    let run = || Ran::of(as_user(&project, "cargo-wasi", WITNESS).arg("suite"));
    run().ok().says("no test of this run lies below 2 `verifies` comments: src/lib.rs:1, src/lib.rs:9");
    let report = report(&project, "v");
    let mut found = links(&report);
    found.sort();
    assert_eq!(found, [("a::limited", "R-1"), ("a::limited", "R-2"), ("outer", "R-2")]);
    project.write("tests/outer.rs", outer.replace("R-2", "R-22"));
    run().exits(1).says("test `outer` verifies an unknown id");
}

const UNITY: &str = r#"#include <stdio.h>
static int ran;
void UnityDefaultTestRun(void (*test)(void), const char *name, int line) { test(); ran++; }
#define RUN_TEST(test) UnityDefaultTestRun(test, #test, __LINE__)
int both(int, int);
#if 0
// verifies: R-3
static void neither(void) {}
#else
static void neither(void) { both(0, 0); }
#endif
/**
 * verifies: R-1
 */
static void
holds(void)
{ both(1, 1); }
int main(void) { RUN_TEST(neither); RUN_TEST(holds); printf("\n%d Tests 0 Failures 0 Ignored \n", ran); }
"#;

#[test]
#[ignore = "needs clang"]
fn a_comment_links_a_c_case_in_a_stripped_module() {
    let project = with_requirements("module = 'm.wasm'\ndebug = 'twin.wasm'\nframework = 'unity'\ninclude = ['lib.c']");
    let build = |library: &str| {
        project.write("t.c", UNITY).write("lib.c", library);
        project.tool("clang", &["--target=wasm32-wasi", "-g", "t.c", "lib.c", "-o", "twin.wasm"]).ok();
        project.write("m.wasm", bytes(&project, "twin.wasm")).tool("wasm-strip", &["m.wasm"]).ok();
    };
    build("int both(int a, int b) { return a && b; }\n");
    suite(&project, &[]).ok().says("1 `verifies` comment: t.c:7");
    assert_eq!(results(&report(&project, "v")), [("neither", "passed"), ("holds", "passed")]);
    assert_eq!(links(&report(&project, "v")), [("holds", "R-1")]);
    verify(&project, ARCHIVE, &["--replay"]).ok();

    build("static int holds(int a) { return a; }\nint both(int a, int b) { return holds(a) && b; }\n");
    suite(&project, &[]).exits(1).says("t.c:13: `verifies` is above `holds`, a name that its program has twice");
}

#[test]
#[ignore = "needs clang"]
fn a_comment_links_an_export_or_a_whole_program() {
    let tests = "test = [{ name = 'whole', args = [] }, { name = 'last', invoke = ['other', 'check'] },
        { name = 'set-up', invoke = ['check', 'other'] }]";
    let project = with_requirements(&format!("module = 'm.wasm'\n{tests}"));
    let source = "// verifies: R-1\nint check(void) { return 0; }\nint other(void) { return 0; }
        // verifies: R-2\nint main(int argc, char **argv) { return argc > 1; }\n";
    project.write("t.c", source);
    project
        .tool("clang", &["--target=wasm32-wasi", "-g", "-Wl,--export=check,--export=other", "t.c", "-o", "m.wasm"])
        .ok();
    suite(&project, &[]).ok();
    assert_eq!(links(&report(&project, "v")), [("whole", "R-2"), ("last", "R-1")]);
}
