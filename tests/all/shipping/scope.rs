//! The share of the module that is in scope, scope by function name, and advice that fits the producer.

use super::*;

const GO: &str = r#"(@producers (processed-by "Go cmd/compile" "go1.26.3"))"#;

/// Each function has one branch, in a body of six bytes. The first is exported as `f`.
fn module(producers: &str, names: &[&str]) -> Scratch {
    let functions: String =
        names.iter().map(|name| format!("(func ${name} (param i32) (br_if 0 (local.get 0)))")).collect();
    let project = Scratch::new();
    project.wat("m.wasm", &format!("(module {producers} {functions} (export \"f\" (func 0)))"));
    project
}

fn measured(project: &Scratch, flags: &[&str]) -> Vec<String> {
    let mut names: Vec<String> = project.measure_with(flags, "f:0").decisions.into_iter().map(|d| d.function).collect();
    names.sort();
    names
}

#[test]
fn gos_runtime_is_out_of_scope_and_functions_are_chosen_by_name() {
    let names = ["main.run", "main.helper", "text_tools.Wrap", "runtime.mallocgc", "internal_abi.Kind"];
    let project = module(GO, &names);
    assert_eq!(measured(&project, &[]), ["main.helper", "main.run", "text_tools.Wrap"]);
    project
        .witness(&["report", "--format=mcdc"])
        .ok()
        .says("60.0% of the module's code is in scope; the rest is the toolchain 40.0%");
    assert_eq!(measured(&project, &["--all"]).len(), 5);
    assert_eq!(
        measured(&project, &["--include=fn:main.run", "--include=fn:runtime.*"]),
        ["main.run", "runtime.mallocgc"]
    );
    assert_eq!(measured(&project, &["--include=fn:main.*", "--exclude=fn:*.helper"]), ["main.run"]);
    project
        .witness(&["report", "--format=mcdc"])
        .ok()
        .says("by exclude `fn:*.helper` (1 function, 1 branch): `main.helper`");

    let idle = project.witness(&["instrument", "m.wasm", "-o", "p.wasm", "--include=fn:mian.*"]);
    idle.ok().says("`fn:mian.*` is included, but matches no function");
}

#[test]
fn a_scope_by_name_replays() {
    let project = module("", &["kept", "left"]);
    let config =
        "[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\ninclude = ['fn:kept']\ntest = [{ name = 'f', invoke = 'f:0' }]";
    verbose_suite(&project, config).ok().says("50.0% of the module's code is in scope");
    verify(&project, &["--replay"]).ok();
}

#[test]
fn advice_fits_the_producer() {
    let cases = [
        (GO, "fn:main.*"),
        (r#"(@producers (language "Rust" "") (processed-by "clang" "19"))"#, "Cargo profile"),
        (r#"(@producers (processed-by "Debian clang" "19"))"#, "build with -g,"),
        (r#"(@custom "sourceMappingURL" "\05m.map")"#, "its source map"),
        ("", "name the unstripped file in `debug`"),
    ];
    for (producers, advice) in cases {
        let said = module(producers, &["main.f"]).witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().says(advice);
        assert_eq!(said.stderr.contains("Cargo"), producers.contains("Rust"), "{}", said.stderr);
    }
}

#[test]
#[ignore = "needs clang"]
fn every_byte_of_code_is_in_scope_or_has_an_owner() {
    let project = Scratch::new();
    project
        .write("m.c", format!("#include \"other.c\"\n{LEAP_C}"))
        .write("other.c", "int twice(int x) { return 2 * x; }\n");
    project.compile("m.c", 0).measure_with(&["--exclude=other.c"], "is_leap:4");
    let report = project.witness(&["report", "--format=mcdc-json"]).ok().json();
    let module = bytes(&project, "m.wasm");
    let size =
        |payload| if let Ok(Payload::CodeSectionEntry(body)) = payload { Some(body.range().len()) } else { None };
    let sizes: Vec<usize> = Parser::new(0).parse_all(&module).filter_map(size).collect();
    let [constructors, twice, is_leap] = sizes[..] else { panic!("{sizes:?}") };
    assert_eq!(report["code_bytes"], constructors + twice + is_leap);
    assert_eq!(
        listed(&report["out_of_scope"], &["rule", "bytes"]),
        [format!("excluded {twice}"), format!("toolchain {constructors}")]
    );
}
