//! Code that did not run gets no credit.

use super::compiled;

#[test]
#[ignore = "needs clang"]
fn lines_after_a_trap_get_no_credit_and_those_before_it_do() {
    let source = "int sink;
    void stop(int now) { if (now) __builtin_trap(); }
    int f(int how, int *pointer) {
        sink = 1;
        stop(how == 1);
        sink = 2;
        sink = 3 / (how - 2);
        sink = 4;
        sink = *pointer;
        return 5;
    }";
    let scratch = compiled("m.c", 0, source);
    for (call, missed) in [("f:1,0", &[6, 7, 8, 9, 10][..]), ("f:2,0", &[8, 9, 10]), ("f:3,-4", &[10]), ("f:3,0", &[])]
    {
        assert_eq!(scratch.measure(call).files[0].lines_missed, missed, "{call}");
    }
}

#[test]
#[ignore = "needs clang and rustc"]
fn each_arm_and_each_condition_has_its_own_lines() {
    let c = "int f(int a, int b) {\n int n = 1;\n if (a\n || b)\n n = 2;\n else\n n = 3;\n while (n > 2)\n n--;\n return n;\n}";
    let rust = "export fn f(a: bool, b: i32) -> i32 {\n let mut n;\n if a\n || b > 0 {\n n = 2;\n } else {\n n = 3; }\n while n > 2 {\n n -= 1; }\n n\n}";
    for (file, source) in [("m.c", c), ("m.rs", rust)] {
        let scratch = compiled(file, 0, source);
        for flags in [&[][..], &["--single-memory"], &["--no-counters"]] {
            assert_eq!(scratch.measure_with(flags, "f:1,0").files[0].lines_missed, [4, 7, 9], "{file} {flags:?}");
            assert_eq!(scratch.measure_with(flags, "f:0,0").files[0].lines_missed, [5], "{file} {flags:?}");
        }
    }
}

#[test]
#[ignore = "needs clang and genhtml"]
fn genhtml_renders_our_lcov_with_sources() {
    let scratch = compiled("m.c", 0, "int f(int a, int b) {\n  return a && b;\n}\nint g(void) {\n  return 1;\n}\n");
    scratch.measure("f:0,0 f:1,0");
    scratch.witness(&["lcov", "--run", "witness-run.json", "--manifest", "p.wasm.witness.json"]).ok();
    let lcov = scratch.read("lcov.info");
    for record in ["SF:m.c", "FNDA:1,f", "FNDA:0,g", "DA:2,1", "DA:5,0", "BRF:4", "BRH:3"] {
        assert!(lcov.lines().any(|line| line == record), "no {record} in:\n{lcov}");
    }
    scratch.tool("genhtml", &["lcov.info", "--branch-coverage", "-o", "html"]).ok();
    let pages = walkdir::WalkDir::new(scratch.path("html")).into_iter().flatten();
    let page = pages.into_iter().find(|entry| entry.file_name() == "m.c.gcov.html").unwrap();
    assert!(std::fs::read_to_string(page.path()).unwrap().contains("return a &amp;&amp; b;"));
}
