//! Which units of C a module has, and where witness gets their flags.

use witness_core::model::{ItemKind, OutlineSource};

use super::launcher::through_cc;
use super::outlines::missed;
use super::*;

const CONFIGURED: &str =
    "#if LEVEL > 1\nint extra(void) { return 1; }\n#endif\nint f(int n) { return n > 0 && n < 9; }";

#[test]
#[ignore = "needs clang"]
fn each_unit_of_one_command_is_recorded() {
    let scratch = Scratch::new();
    through_cc(
        scratch.write("g.c", "int g(void) { return 0; }").write("m.c", CONFIGURED),
        "-DLEVEL=1 g.c m.c -o m.wasm",
    )
    .ok();
    let report = scratch.measure("f:1 g");
    assert_eq!(Vec::from_iter(report.files.iter().map(|file| file.outline)), [Some(OutlineSource::Launcher); 2]);
    assert_eq!((missed(&report, ItemKind::Function).len(), report.account.configured_out.len()), (0, 1));
}

#[test]
#[ignore = "needs clang"]
fn what_guessed_flags_leave_out_counts_until_compile_commands_json_settles_it() {
    let scratch = compiled("m.c", 0, CONFIGURED);
    let report = scratch.measure("f:1");
    assert_eq!(
        (report.files[0].outline, missed(&report, ItemKind::Function)),
        (Some(OutlineSource::Guess), vec!["#if LEVEL > 1"])
    );

    let clang = crate::support::Ran::of(crate::support::tool("--path").arg("clang")).ok().stdout;
    let command = format!("{} --target=wasm32 -DLEVEL=1 -g -c m.c", clang.trim());
    scratch.write(
        "compile_commands.json",
        serde_json::json!([{"directory": scratch.root(), "file": "m.c", "command": command}]).to_string(),
    );
    let report = scratch.measure("f:1");
    assert_eq!(
        (report.files[0].outline, missed(&report, ItemKind::Function)),
        (Some(OutlineSource::CompileCommands), vec![])
    );
}

#[test]
#[ignore = "needs clang"]
fn without_libclang_no_gate_passes_and_replay_still_does() {
    let scratch = compiled("m.c", 0, "int f(int n) { if (n > 0) return 1; return 0; }");
    let test = |n: u8| format!("[[verdict.test]]\nname = 't{n}'\ninvoke = 'f:{n}'\n");
    scratch.write(
        "witness.toml",
        format!("[gate]\nmcdc = 100\n[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n{}{}", test(0), test(1)),
    );
    let without = |arguments: &[&str]| {
        crate::support::Ran::of(scratch.command(arguments).env("LIBCLANG_PATH", scratch.path("none")))
    };
    without(&["suite", "--out", "without"]).exits(3).says("apt install clang");

    scratch.witness(&["suite"]).ok();
    let evidence = "witness-output/compliance/verdict-evidence";
    without(&["verify", evidence, "--public-key", &format!("{evidence}/verifying-key.pub"), "--replay"]).ok();
}

#[test]
fn replay_without_libclang_withdraws_nothing_from_an_earlier_archive_of_c() {
    let (scratch, archives) = (Scratch::new(), crate::support::repository().join("tests/all/suite/archives"));
    let [archive, key] =
        ["tar.gz", "pem"].map(|kind| archives.join(format!("format-1-macros.{kind}")).display().to_string());
    let mut command = scratch.command(&["verify", &archive, "--public-key", &key, "--replay"]);
    let ran = crate::support::Ran::of(command.env("LIBCLANG_PATH", scratch.path("none")))
        .ok()
        .says("needs clang and libclang");
    assert!(!ran.stdout.contains("Withdrawn"), "{}", ran.stdout);
}

#[test]
#[ignore = "needs clang"]
fn of_two_commands_for_one_file_each_unit_gets_its_own() {
    let scratch = Scratch::new();
    scratch.write("m.c", "#if ONE\n__attribute__((export_name(\"f\"))) int f(void) { return 1; }\n#else\nint g(void) { return 2; }\n#endif");
    through_cc(&scratch, "-DONE=0 -c m.c -o g.o").ok();
    through_cc(&scratch, "-DONE=1 -c m.c -o f.o").ok();
    scratch.tool("clang", &["--target=wasm32", "-nostdlib", "-Wl,--no-entry", "f.o", "g.o", "-o", "m.wasm"]).ok();
    assert_eq!(missed(&scratch.measure("f"), ItemKind::Function), ["g"]);
}

#[test]
#[ignore = "needs clang"]
fn a_constant_of_one_unit_does_not_settle_the_variable_of_another() {
    let scratch = Scratch::new();
    scratch.write("h.h", "static int go(int a) { if (on && a) return 1; return 0; }");
    scratch.write("f.c", "static const int on = 1;\n#include \"h.h\"\nint f(int a) { return go(a); }");
    scratch.write("g.c", "int on = 1;\n#include \"h.h\"\nint g(int a) { return go(a); }");
    through_cc(&scratch, "f.c g.c -o m.wasm").ok();
    let mcdc = scratch.measure("f:0 f:1 g:0 g:1").metrics.mcdc;
    assert_eq!((mcdc.covered, mcdc.total), (2, 3));
}

#[test]
#[ignore = "needs clang"]
fn a_member_of_a_library_that_nothing_calls_counts() {
    for kind in ["rc", "rcT"] {
        let scratch = Scratch::new();
        for name in ["f", "used", "unused", "unrelated"] {
            let value = if name == "f" { "used()" } else { "1" };
            scratch.write(&format!("{name}.c"), format!("int used(void); int {name}(void) {{ return {value}; }}"));
            through_cc(&scratch, &format!("-c {name}.c -o {name}.o")).ok();
        }
        scratch.tool("llvm-ar", &[kind, "own.a", "used.o", "unused.o"]).ok();
        scratch.tool("llvm-ar", &[kind, "other.a", "unrelated.o"]).ok();
        through_cc(&scratch, "f.o own.a -o m.wasm").ok();
        assert_eq!(missed(&scratch.measure("f"), ItemKind::Function), ["unused"], "{kind}");
    }
}
