//! Several C programs over one library: `modules`, their stack, and what is said of their tests.

use super::*;

const BOTH: &str = "int both(int a, int b) { return a && b; }\n";

/// Builds `test_NAME.wasm` from `lib.c` and a `main` with this body.
fn program(project: &Scratch, name: &str, body: &str, flags: &[&str]) {
    let (source, module) = (format!("tests/{name}.c"), format!("test_{name}.wasm"));
    project.write(&source, format!("int both(int, int), depth(int);\nint main(int argc, char **argv) {{ {body} }}\n"));
    project.tool("clang", &[&["--target=wasm32-wasi", "-g", "lib.c", &source, "-o", &module], flags].concat()).ok();
}

fn verdict(keys: &str) -> String {
    format!("[[verdict]]\nname = 'lib'\nmodules = ['test_*.wasm']\ninclude = ['lib.c']\n{keys}\n")
}

#[test]
#[ignore = "needs clang"]
fn programs_over_one_library_give_one_table() {
    let project = project(&verdict("gate = { mcdc = 100 }"));
    project.write("lib.c", BOTH);
    program(&project, "a", "return both(0, 1) + both(1, 0);", &[]);
    program(&project, "b", "int puts(const char *); puts(\"from b\"); return !both(1, 1);", &[]);
    suite(&project, &[]).ok().says("100.0% 2/2");
    assert_eq!(results(&report(&project, "lib")), [("test_a", "passed"), ("test_b", "passed")]);
    assert_eq!(project.read(&format!("{EVIDENCE}/lib/replay/output/1.txt")), "from b\n");
    assert_eq!(project.read(&format!("{EVIDENCE}/lib/replay/tests/tests/a.c")), project.read("tests/a.c"));
    verify(&project, ARCHIVE, &["--replay"]).ok();

    project.write("witness.toml", verdict("filter = ['--skip', '_b']"));
    suite(&project, &[]).ok().says("1 test skipped by a filter");
    assert_eq!(results(&report(&project, "lib")), [("test_a", "passed"), ("test_b", "ignored")]);
    project.write("witness.toml", verdict("").replace("'lib.c'", "'lib.c', 'lbi.c'"));
    suite(&project, &[]).exits(1).says("`lbi.c` of `include` matches nothing");
    project.write("witness.toml", verdict("test = [{ name = 'one', program = 'test_b', args = [] }]"));
    suite(&project, &[]).ok().says("not run: test_a: no test runs it");
    project.write("witness.toml", verdict("") + &verdict("").replace("'lib'", "'again'"));
    suite(&project, &[]).ok().says("TOTAL counts 1 shared file once, such as `lib.c`");
    project.write("witness.toml", verdict("").replace("test_*", "tset_*"));
    suite(&project, &[]).exits(1).says("`tset_*.wasm` of `modules` matches no file");
    project.write("witness.toml", verdict("framework = 'googletest'"));
    suite(&project, &[]).exits(1).says("test_a.wasm is not a GoogleTest program");
}

#[test]
#[ignore = "needs clang"]
fn programs_from_different_versions_of_a_file_are_refused() {
    for dwarf in ["-gdwarf-4", "-gdwarf-5"] {
        let project = project(&verdict(""));
        program(project.write("lib.c", BOTH), "a", "return both(0, 1);", &[dwarf]);
        program(project.write("lib.c", BOTH.replace("a && b", "a > 0 && b")), "b", "return both(0, 1);", &[dwarf]);
        suite(&project, &[]).exits(1).says("`test_a` and `test_b` were built from different versions of lib.c");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_test_that_reaches_nothing_verifies_nothing() {
    let tests = "test = [{ name = 'idle', args = [], verifies = ['R-1'] }, { name = 'busy', args = ['x'], verifies = ['R-2'] }]";
    let project = project(&format!("requirements = ['r.csv']\ngate.requirements = 100\n{}", verdict(tests)));
    project.write("lib.c", BOTH).write("r.csv", "id,title\nR-1,One\nR-2,Two\n");
    program(&project, "a", "return argc > 1 ? both(0, 0) : 0;", &[]);
    let ran =
        suite(&project, &[]).exits(3).says("requirements: 1/2 verified").says("warning: test `idle` reached nothing");
    ran.says("R-1 is untested: test `idle` of lib reached nothing in scope");
    verify(&project, ARCHIVE, &["--check-content", "--replay"]).exits(3);
}

#[test]
#[ignore = "needs clang"]
fn what_global_constructors_and_destructors_reach_is_no_work_of_a_test() {
    let tests = "test = [{ name = 'returns', args = [] }, { name = 'exits', args = ['1'] }, { name = 'again', args = ['1', '2'] }]";
    let project = project(&verdict(tests));
    let globals =
        "__attribute__((constructor)) void up(void) { both(1, 1); }\n__attribute__((destructor)) void down(void) {}";
    project.write("lib.c", format!("{BOTH}{globals}"));
    program(&project, "a", "void exit(int); if (argc == 2) exit(0); return argc == 3 && !both(1, 1);", &[]);
    let ran = suite(&project, &["-v"]).ok().says("`returns` reached nothing").says("`exits` reached nothing");
    assert!(!(ran.stdout + &ran.stderr).contains("`again` reached nothing"));
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn a_trap_has_its_line_and_a_deep_recursion_points_to_max_stack() {
    let project = project(&verdict(""));
    project.write(
        "lib.c",
        "int depth(int n) { return n ? depth(n - 1) + 1 : 0; }\nint both(int a, int b) {\n  return a / b;\n}\n",
    );
    program(&project, "deep", "return depth(100000) != 100000;", &["-Wl,-z,stack-size=16777216"]);
    program(&project, "zero", "return both(1, 0);", &[]);
    suite(&project, &[]).exits(3).says("`max_stack`").says("integer divide by zero (at lib.c:3)");

    project.write("witness.toml", verdict("max_stack = 64"));
    suite(&project, &[]).exits(3);
    assert_eq!(results(&report(&project, "lib")), [("test_deep", "passed"), ("test_zero", "failed")]);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
#[cfg(target_os = "linux")]
fn replay_needs_little_address_space() {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok();
    let script = format!("ulimit -v 6000000; exec \"$0\" verify {ARCHIVE} --public-key key.pub --replay");
    Ran::of(Command::new("sh").args(["-c", &script, WITNESS]).current_dir(project.root())).ok();
}

#[test]
#[cfg(unix)]
fn an_interrupted_harness_leaves_no_temporary_folder() {
    let project = project(&leap_verdict("harness = 'kill -s TERM $PPID; sleep 60'", &[]));
    std::fs::create_dir(project.path("tmp")).unwrap();
    assert_eq!(Ran::of(suite_command(&project, &[]).env("TMPDIR", project.path("tmp"))).code, None);
    let is_empty = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        std::fs::read_dir(project.path("tmp")).unwrap().next().is_none()
    };
    assert!((0..1200).any(is_empty));
}
