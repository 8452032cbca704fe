//! Code and files are known by what they are, and not by an address or a path that something else has too.

use super::launcher::through_cc;
use super::*;

const LINK: &str = "--target=wasm32 -g -nostdlib -Wl,--no-entry -o m.wasm";
const BRAKE: &str = "int brake(int a, int b) {\n    if (a > 1 && b)\n        return 1;\n    return 0;\n}\n";
const CALLER: &str =
    "int brake(int, int);\n__attribute__((export_name(\"f\"))) int f(int a, int b) { return brake(a, b); }\n";
const EVERY_PAIR: &str = "f:0,1 f:2,0 f:2,1";

fn clang(scratch: &Scratch, arguments: &str) {
    scratch.tool("clang", &arguments.split(' ').collect::<Vec<_>>()).ok();
}

fn mcdc(report: &McdcReport) -> (u64, u64) {
    (report.metrics.mcdc.covered, report.metrics.mcdc.total)
}

#[test]
#[ignore = "needs clang"]
fn a_mock_earns_nothing_for_the_function_that_it_replaces() {
    let weak = format!("__attribute__((weak)) {BRAKE}");
    for (real, mock, flags) in
        [(BRAKE, BRAKE.replace("brake", "__wrap_brake"), " -Wl,--wrap=brake"), (&weak, BRAKE.to_owned(), "")]
    {
        let scratch = Scratch::new();
        scratch.write("real.c", real).write("mock.c", mock).write("test.c", CALLER);
        clang(&scratch, &format!("{LINK}{flags} real.c mock.c test.c"));
        let report = scratch.measure_with(&["--include", "real.c"], EVERY_PAIR);
        assert_eq!((mcdc(&report), report.metrics.line.covered), ((0, 2), 0), "{flags}");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang"]
fn a_header_that_a_link_also_leads_to_counts_once() {
    let scratch = Scratch::new();
    scratch.write("real/brake.h", format!("static {BRAKE}"));
    std::os::unix::fs::symlink("real", scratch.path("linked")).unwrap();
    for folder in ["real", "linked"] {
        let function =
            format!("__attribute__((export_name(\"{folder}\"))) int {folder}(int a, int b) {{ return brake(a, b); }}");
        scratch.write(&format!("{folder}.c"), format!("#include \"{folder}/brake.h\"\n{function}"));
    }
    clang(&scratch, &format!("{LINK} real.c linked.c"));
    assert_eq!(mcdc(&scratch.measure("real:0,1 linked:2,0 linked:2,1")), (2, 2));
}

#[test]
#[ignore = "needs clang"]
fn a_folder_that_is_named_like_a_toolchain_is_measured() {
    let scratch = Scratch::new();
    scratch.write("wasi-sdk-port/real.c", BRAKE).write("project/test.c", CALLER);
    clang(&scratch, &format!("{LINK} wasi-sdk-port/real.c project/test.c"));
    assert_eq!(mcdc(&scratch.measure_with(&["--source-root", "project"], "f:0,1")), (0, 2));
}

#[test]
#[ignore = "needs clang"]
fn a_path_that_two_files_were_mapped_to_is_refused() {
    let scratch = Scratch::new();
    scratch.write("util.c", BRAKE).write("other/util.c", BRAKE.replace("brake", "steer")).write("test.c", CALLER);
    clang(
        &scratch,
        &format!("{LINK} -gdwarf-4 -fdebug-compilation-dir=. -fdebug-prefix-map=other/= util.c other/util.c test.c"),
    );
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).exits(1).says("may be util.c or other/util.c");
}

#[test]
#[ignore = "needs clang"]
fn a_decision_past_the_last_column_names_that_limit() {
    let source = format!("int f(int a, int b) {{\n{}if (a && b) return 1;\nreturn 0;\n}}", " ".repeat(70_000));
    let report = compiled("m.c", 0, &source).measure("f:0,0 f:1,0 f:1,1");
    assert_eq!(report.decisions[0].cause, Some(witness_core::model::Cause::LongLine));
}

#[test]
#[ignore = "needs rustc"]
fn a_condition_that_each_instantiation_folds_leaves_nothing_untraced() {
    let source = "fn count<const L: usize>(mut i: u32) -> u32 { while i < 4 && L > 0 { i += 1; } i }
    export fn f(i: u32) -> u32 { count::<1>(i) + count::<0>(i) }";
    let report = compiled("m.rs", 0, source).measure("f:0 f:9");
    assert_eq!((report.untraced.len(), report.metrics.mcdc.open()), (0, 0));
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang"]
fn a_path_up_from_a_linked_folder_leads_where_the_disk_says() {
    let scratch = Scratch::new();
    scratch.write("real.c", BRAKE).write("v2/real.c", BRAKE).write("v2/build/test.c", CALLER);
    std::os::unix::fs::symlink("v2/build", scratch.path("build")).unwrap();
    clang(&scratch, &format!("{LINK} build/../real.c build/test.c"));
    let report = scratch.measure(EVERY_PAIR);
    assert_eq!(report.decisions[0].source_file.as_deref(), Some("v2/real.c"));
}

#[test]
#[ignore = "needs clang"]
fn an_optimised_function_earns_nothing_from_a_mock_that_has_no_debug_information() {
    let scratch = Scratch::new();
    let real = "volatile int v;\n__attribute__((weak)) int brake(int a, int b) { if (a > 1) v = 7; return 0; }";
    scratch.write("real.c", real).write("test.c", CALLER);
    scratch
        .write("mock.c", "extern volatile int v;\nint brake(int a, int b) { if (a == 2) v = 1000; v = a; return 6; }");
    clang(&scratch, "--target=wasm32 -O2 -c mock.c");
    clang(&scratch, &format!("{LINK} -O2 real.c mock.o test.c"));
    assert_eq!(mcdc(&scratch.measure(EVERY_PAIR)), (0, 1));
}

#[test]
#[ignore = "needs clang"]
fn copies_that_read_two_statics_of_one_name_do_not_pair() {
    let scratch = Scratch::new();
    scratch.write("m.c", "static int on;\nstatic int go(int a) { return on && a; }\n__attribute__((export_name(NAME))) int F(int set, int a) { on = set; return go(a); }");
    for name in ["f", "g"] {
        super::launcher::through_cc(&scratch, &format!("-DF={name} -DNAME=\"{name}\" -c m.c -o {name}.o")).ok();
    }
    clang(&scratch, &format!("{LINK} f.o g.o"));
    assert_eq!(mcdc(&scratch.measure("f:1,1 g:0,1 g:1,0")), (0, 2));
}

#[test]
#[ignore = "needs clang"]
fn the_functions_that_one_included_file_makes_are_each_their_own() {
    let scratch = Scratch::new();
    scratch.write("step.inc", "static int NAME(T s) {\n    switch (s) { case 0: return 1; default: return 2; }\n}\n");
    for second in ["#undef NAME\n#define NAME right", "#undef T\n#define T long"] {
        let first = "#define NAME left\n#define T int\n#include \"step.inc\"";
        let entry = "extern \"C\" int f(int a) { return left(a); }";
        scratch.write("m.cpp", format!("{first}\n{second}\n#include \"step.inc\"\n{entry}\n"));
        through_cc(&scratch, "m.cpp -o m.wasm").ok();
        let metrics = scratch.measure("f:0 f:1").metrics;
        assert_eq!((metrics.function.covered, metrics.function.total), (2, 3), "{second}");
        assert_eq!((metrics.mcdc.covered, metrics.mcdc.total), (2, 4), "{second}");
    }
}
