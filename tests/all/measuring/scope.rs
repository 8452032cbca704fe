//! Which code is measured, and under what names.

use witness_core::model::Level;

use super::{compiled, tables};
use crate::support::Scratch;

#[test]
#[ignore = "needs rustc"]
fn the_toolchain_is_left_out_unless_asked_for() {
    let scratch =
        compiled("m.rs", 0, "export fn f(n: usize) -> usize { vec![1u8; n].iter().filter(|&&b| b > 0).count() }");
    let own = scratch.measure("f:3");
    assert_eq!(own.files.iter().map(|file| &file.source_file).collect::<Vec<_>>(), ["m.rs"]);
    assert!(own.decisions.is_empty() && own.scope.functions_out_of_scope > 0);
    let all = scratch.measure_with(&["--all"], "f:3");
    assert!(all.decisions.iter().any(|decision| decision.function.starts_with("core::")));
    assert_eq!(all.scope.functions_out_of_scope, 0);
    let refused = ["instrument", "m.wasm", "-o", "p.wasm", "--exclude", "m.rs"];
    scratch.witness(&refused).ok().says("nothing to measure");
    scratch.witness(&["run", "p.wasm", "--invoke-with-args", "f:1"]).exits(1);
}

#[test]
#[ignore = "needs rustc"]
fn test_code_is_left_out() {
    let source = "export fn f(a: bool) -> i32 { if a { 1 } else { 2 } }
    #[cfg(test)]
    mod tests { fn helper(a: bool, b: bool) -> bool { a && b } }
    #[test]
    fn alone() { assert!(f(true) == 1 || f(false) == 2); }";
    assert_eq!(tables(&compiled("m.rs", 0, source).measure("f:1")), ["a: T=T: gap"]);
}

#[test]
#[ignore = "needs clang"]
fn a_folder_can_be_included_and_a_glob_that_matches_nothing_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("src/m.c", "int g(void) { return 1; } int f(void) { return g() && g(); }").compile("src/m.c", 0);
    assert_eq!(tables(&scratch.measure_with(&["--include", "./src/"], "f")), ["g(), g(): TT=T: gap gap"]);
    let flags = ["instrument", "m.wasm", "-o", "p.wasm", "--include", "src", "--include", "lbi/*.c"];
    assert_eq!(scratch.witness(&flags).ok().says("`lbi/*.c` is included").stderr.matches("warning").count(), 1);
}

#[test]
#[ignore = "needs clang"]
fn sources_are_found_after_a_move() {
    let built = compiled("m.c", 0, "int f(int a, int b) { return a && b; }");
    let (moved, was) = (Scratch::new(), built.root().to_str().unwrap().to_owned());
    moved.write("m.wasm", std::fs::read(built.path("m.wasm")).unwrap()).write("lib/m.c", built.read("m.c"));
    drop(built);
    assert_eq!(moved.measure("f:1,1").decisions[0].level, Level::Object);
    for (flags, name) in [(["--remap-path", &format!("{was}=lib")], "lib/m.c"), (["--source-root", "lib"], "m.c")] {
        let decision = moved.measure_with(&flags, "f:1,1").decisions.remove(0);
        assert_eq!((decision.level, decision.source_file.as_deref()), (Level::Source, Some(name)));
    }
}

#[test]
#[ignore = "needs clang"]
fn an_inlined_function_has_its_own_file_and_line_whatever_precedes_the_code() {
    let scratch = Scratch::new();
    scratch
        .write("h.h", "extern volatile int sink;\nstatic inline void clamp(int a) {\n  if (a > 7)\n    sink = a;\n}\n");
    let imports =
        (0..300).map(|n| format!("__attribute__((import_name(\"pin_number_{n}\"))) void pin_number_{n}(void);"));
    let calls = (0..300).map(|n| format!("pin_number_{n}();"));
    let (imports, calls): (String, String) = (imports.collect(), calls.collect());
    let source = format!(
        "#include \"h.h\"\nvolatile int sink;{imports}\nvoid all(void) {{ {calls} }}\nvoid f(int a) {{ clamp(a); }}"
    );
    scratch.write("m.c", source).compile("m.c", 2).witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    let manifest = scratch.json("p.wasm.witness.json");
    let branch = &manifest["branches"][0];
    assert_eq!(manifest["files"][branch["place"][0].as_u64().unwrap() as usize]["path"], "h.h");
    assert_eq!((&branch["place"][1], &branch["inlined_at"][0]), (&3.into(), &"m.c:4".into()));
}
