//! `witness cc`, which records how each unit of C is compiled.

use super::*;
use crate::support::{Ran, tool};

const RANGE: &str = "#define IN_RANGE(x) ((x) > 0 && (x) < 10)
int f(int x, int force) {
    if (IN_RANGE(x) || force) return 1;
    return 0;
}";

pub fn through_cc(scratch: &Scratch, arguments: &str) -> Ran {
    let clang = Ran::of(tool("--path").arg("clang")).ok().stdout;
    let flags = "--target=wasm32 -g -nostdlib -Wl,--no-entry,--export-all";
    scratch.witness(
        &["cc", clang.trim()].into_iter().chain(flags.split(' ')).chain(arguments.split(' ')).collect::<Vec<_>>(),
    )
}

fn verdicts_after(scratch: &Scratch) -> Vec<String> {
    // `force` hides the value of `x > 0` in the only call where that is false.
    verdicts(&scratch.measure("f:5,0 f:0,1 f:20,0 f:20,1"))
}

#[test]
#[ignore = "needs clang"]
fn a_macros_conditions_are_judged_in_the_whole_decision() {
    let scratch = Scratch::new();
    through_cc(scratch.write("m.c", RANGE), "m.c -o m.wasm").ok();
    assert_eq!(verdicts_after(&scratch), ["gap proved proved"]);
}

#[test]
#[ignore = "needs clang"]
fn objects_response_files_and_dependency_files_work_as_without_it() {
    let scratch = Scratch::new();
    scratch.write("m.c", "#include \"range.h\"\n".to_owned() + RANGE.split_once('\n').unwrap().1);
    scratch.write("with space/range.h", RANGE.lines().next().unwrap()).write("flags", "-I \"with space\" -MD -c");
    through_cc(&scratch, "@flags m.c -o m.o").ok();
    through_cc(&scratch, "m.o -o m.wasm").ok();
    assert!(scratch.read("m.d").starts_with("m.o: m.c with\\ space/range.h"));
    assert_eq!(verdicts_after(&scratch), ["gap proved proved"]);
}

#[test]
#[ignore = "needs clang"]
fn an_option_takes_the_next_word_only_if_it_does_for_the_compiler() {
    for options in ["-s", "-iwithsysroot /headers"] {
        let scratch = Scratch::new();
        through_cc(scratch.write("m.c", RANGE), &format!("-c {options} m.c -o m.o")).ok();
        through_cc(&scratch, "m.o -o m.wasm").ok();
        assert_eq!(verdicts_after(&scratch), ["gap proved proved"], "{options}");
    }
}

#[test]
#[ignore = "needs clang"]
fn errors_are_the_compilers_own_and_bitcode_is_compiled_as_asked() {
    let scratch = Scratch::new();
    through_cc(scratch.write("bad.c", "int f() { return missing; }"), "bad.c -o m.wasm")
        .exits(1)
        .says("bad.c:1:18: error");
    through_cc(scratch.write("m.c", RANGE), "-flto -c m.c -o m.o").ok();
    assert!(std::fs::read(scratch.path("m.o")).unwrap().starts_with(b"BC"));
}

#[test]
#[ignore = "needs clang"]
fn the_module_is_byte_for_byte_what_the_compiler_gives() {
    let scratch = Scratch::new();
    through_cc(scratch.write("m.c", RANGE), "m.c -o m.wasm").ok();
    let launched = std::fs::read(scratch.path("m.wasm")).unwrap();
    scratch
        .tool("clang", &["--target=wasm32", "-g", "-nostdlib", "-Wl,--no-entry,--export-all", "m.c", "-o", "m.wasm"])
        .ok();
    assert!(launched == std::fs::read(scratch.path("m.wasm")).unwrap());
}

#[test]
#[ignore = "needs clang"]
fn a_header_counts_once_where_only_one_unit_goes_through_it() {
    let scratch = Scratch::new();
    scratch.write("range.h", RANGE.replace("int f(", "static int inside("));
    for name in ["f", "g"] {
        scratch.write(
            &format!("{name}.c"),
            format!("#include \"range.h\"\nint {name}(int x, int force) {{ return inside(x, force); }}"),
        );
    }
    scratch.tool("clang", &["--target=wasm32", "-g", "-c", "g.c"]).ok();
    through_cc(&scratch, "f.c g.o -o m.wasm").ok();
    assert_eq!(verdicts_after(&scratch), ["gap proved proved"]);
}

#[test]
#[ignore = "needs clang"]
fn a_use_of_a_generated_macro_is_a_statement_that_ran() {
    let source =
        "#define CHECK(x) do { if (!(x)) __builtin_trap(); } while (0)\nint f(int a) {\n CHECK(a > 0);\n return a;\n}";
    let scratch = Scratch::new();
    through_cc(scratch.write("m.c", source), "m.c -o m.wasm").ok();
    let report = scratch.measure_with(&["--generated", "CHECK"], "f:1");
    assert_eq!((&report.files[0].lines_run[..], &report.files[0].lines_missed[..]), (&[2, 3, 4][..], &[][..]));
}

#[test]
#[ignore = "needs clang"]
fn a_form_of_a_header_that_only_an_optimised_unit_has_is_not_measured() {
    let scratch = Scratch::new();
    scratch.write("step.h", "static int step(int x) {\n#if FAST\n x = x * x + 7;\n#endif\n return x + 1;\n}");
    for (name, flags) in [("f", "-DFAST=0"), ("g", "-DFAST=1 -O2")] {
        scratch.write(&format!("{name}.c"), format!("#include \"step.h\"\nint {name}(int x) {{ return step(x); }}"));
        through_cc(&scratch, &format!("{flags} -c {name}.c -o {name}.o")).ok();
    }
    through_cc(&scratch, "f.o g.o -o m.wasm").ok();
    assert_eq!(scratch.measure_with(&["--include", "step.h"], "f:1").account.optimised_functions, 1);
}
