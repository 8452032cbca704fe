//! `debug`, and `verify --module` on a file with other custom sections.

use super::*;

/// Its `local.get` is at byte 34.
const SIGN: &str = r#"(module (func (export "f") (param i32) (result i32)
    (block (br_if 0 (local.get 0)) (return (i32.const 7))) (i32.const 9)))"#;

fn leap_verdict(debug: &str) -> String {
    format!("[[verdict]]\nname = 'leap'\nmodule = 'leap.wasm'\ndebug = '{debug}'\n{LEAP_TESTS}")
}

fn sign_verdict(keys: &str) -> String {
    let tests = "test = [{ name = 'zero', invoke = 'f:0' }, { name = 'one', invoke = 'f:1' }]";
    format!("[[verdict]]\nname = 'sign'\nmodule = 'm.wasm'\n{keys}\n{tests}")
}

fn source_map(mappings: &str) -> String {
    format!(r#"{{"version": 3, "sources": ["../sign.ts"], "mappings": "{mappings}"}}"#)
}

#[test]
#[ignore = "needs clang"]
fn a_stripped_module_is_measured_at_source_level_through_its_twin() {
    let project = Scratch::new();
    build(project.write("leap.c", LEAP_C), "leap.c", 0, "leap");
    verbose_suite(&project, &leap_verdict("leap.debug.wasm")).ok().says("an unstripped twin");
    let report = stored(&project, "leap", "report");
    assert_eq!(
        listed(&report["decisions"], &["level", "source_file", "source_line", "status"]),
        ["source leap.c 2 full_mcdc"]
    );
    let subjects = listed(&stored(&project, "leap", "run")["subjects"], &["sha256"]);
    assert_eq!(subjects[1], witness_core::model::sha256_hex(bytes(&project, "leap.wasm")));

    std::fs::remove_file(project.path("leap.debug.wasm")).unwrap();
    verify(&project, &["--replay", "--module=leap.wasm"]).ok().says("leap.wasm is leap/source.wasm");
}

#[test]
#[ignore = "needs clang"]
fn a_debug_file_without_code_must_have_the_layout_and_vouches_for_no_source() {
    let project = Scratch::new();
    let compile = |source: &str, name: &str| {
        let flags = "--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -gdwarf-5 leap.c -o m.wasm";
        project.write("leap.c", source).tool("clang", &flags.split(' ').collect::<Vec<_>>()).ok();
        let module = bytes(&project, "m.wasm");
        project.write(&format!("{name}.wasm"), stripped(&module)).write(&format!("{name}.twin"), &module);
        let is_dwarf = |custom: Option<&str>| custom.is_some_and(|name| name.starts_with(".debug_"));
        project.write(&format!("{name}.dwarf"), with_sections(&module, is_dwarf));
    };
    compile(&LEAP_C.replace("y % 4 == 0 && ", ""), "shorter");
    compile(&LEAP_C.replace("400", "800"), "alike");
    compile(LEAP_C, "leap");
    for (debug, fit, link) in [("leap.twin", "twin", "checksum"), ("leap.dwarf", "layout", "unverified")] {
        suite(&project, &leap_verdict(debug)).ok();
        let report = stored(&project, "leap", "report");
        assert_eq!((&report["debug"]["fit"], &report["files"][0]["link"]), (&fit.into(), &link.into()));
        assert_eq!(listed(&report["decisions"], &["level", "status"]), ["source full_mcdc"]);
    }
    suite(&project, &leap_verdict("alike.twin")).exits(1).says("alike.twin does not fit").says("sections differ: code");
    suite(&project, &leap_verdict("shorter.dwarf")).exits(1).says("it is of other code");
}

#[test]
fn a_twin_with_other_data_or_another_build_id_is_refused() {
    let project = Scratch::new();
    let module = |data: &str| SIGN.replace("(module", &format!("(module (memory 1) (data (i32.const 0) \"{data}\")"));
    project.wat("m.wasm", &module("a")).wat("twin.wasm", &module("b"));
    suite(&project, &sign_verdict("debug = 'twin.wasm'")).exits(1).says("sections differ: data");

    project.wat("m.wasm", &SIGN.replace("(module", "(module (@custom \"build_id\" \"\\01a\")"));
    project.wat("twin.wasm", "(module (@custom \"build_id\" \"\\01b\"))");
    suite(&project, &sign_verdict("debug = 'twin.wasm'")).exits(1).says("its build id differs");
}

#[test]
fn a_source_map_gives_positions_from_its_own_folder() {
    let project = Scratch::new();
    project.wat("m.wasm", SIGN).write("sign.ts", "export function f(x: i32): i32 {\n  return x ? 9 : 7;\n}\n");
    assert_eq!(bytes(&project, "m.wasm")[34..38], [0x20, 0, 0x0d, 0], "local.get 0, br_if 0");
    // 34 is written `kC`. From there on: file 0, line 1 and column 9, counted from 0.
    project.write("maps/m.map", source_map("kCACS"));
    verbose_suite(&project, &sign_verdict("debug = 'maps/m.map'")).ok().says("no digest ties the two");
    let decisions = &stored(&project, "sign", "report")["decisions"];
    assert_eq!(listed(decisions, &["level", "source_file", "source_line", "status"]), ["object sign.ts 2 full_mcdc"]);
    verify(&project, &["--replay"]).ok();

    suite(&project, &format!("omit_sources = true\n{}", sign_verdict("debug = 'maps/m.map'"))).ok();
    assert!(!project.path(&format!("{EVIDENCE}/sign/replay/debug")).exists());
    verify(&project, &["--replay"]).exits(1).says("does not hold its debug file");
}

#[test]
fn a_source_map_that_is_broken_or_of_other_code_is_refused() {
    let project = Scratch::new();
    project.wat("m.wasm", SIGN);
    let maps = [
        (source_map("mCACS"), "does not fit function 0"),
        (source_map("EACS"), "byte 2, outside the code"),
        (source_map(""), "no position in the module's code"),
        (source_map("kCCCS"), "malformed"),
        (source_map("kCADS"), "malformed"),
        (source_map("////////////////AAAA"), "malformed"),
        (source_map("AAAA;AACA"), "several lines"),
        ("hello".to_owned(), "neither WebAssembly nor a source map"),
    ];
    for (map, why) in maps {
        project
            .write("m.map", map)
            .witness(&["instrument", "m.wasm", "-o", "p.wasm", "--debug=m.map"])
            .exits(1)
            .says(why);
    }
}

#[test]
fn verify_takes_a_module_that_differs_only_in_custom_sections_and_names_them() {
    let project = Scratch::new();
    let with = |custom: &str| SIGN.replace("(module", &format!("(module {custom}"));
    project.wat("m.wasm", &with(r#"(@custom "notes" "a") (@custom "kept" "k")"#));
    project.wat("labelled.wasm", &with(r#"(@custom "kept" "k") (@custom "signature" "s")"#));
    project
        .wat("other.wasm", &SIGN.replace("const 7", "const 8"))
        .write("cut.wasm", &bytes(&project, "other.wasm")[..40]);
    suite(&project, &sign_verdict("")).ok();
    for depth in ["--check-content", "--replay"] {
        let expected = "labelled.wasm, apart from the custom sections `notes`, `signature`, is sign/source.wasm";
        verify(&project, &[depth, "--module=labelled.wasm"]).ok().says(expected);
    }
    verify(&project, &["--module=other.wasm"]).exits(1).says("nothing signed is about other.wasm");
    verify(&project, &["--module=cut.wasm"]).exits(1).says("nothing signed is about cut.wasm");
}
