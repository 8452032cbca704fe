//! Crates as their authors wrote them: dev-dependencies for the host, files to read, features and workspaces.

use serde_json::json;

use super::rust_tests::{package, witness_test};
use super::*;

const LIBRARY: &str = "pub fn on(a: bool) -> u8 { if a { 1 } else { 2 } }\n#[test] fn unit() { on(true); }\n";

fn add_package(project: &Scratch, name: &str, more: &str, library: &str) {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{more}");
    project.write(&format!("{name}/Cargo.toml"), manifest).write(&format!("{name}/src/lib.rs"), library);
}

fn not_run(project: &Scratch) -> Vec<String> {
    let all = report(project, "tests")["setting"]["not_run"].as_array().cloned().unwrap_or_default();
    all.iter().map(|own| format!("{}: {}", own["name"].as_str().unwrap(), own["reason"].as_str().unwrap())).collect()
}

#[test]
#[ignore = "needs cargo-wasi"]
fn what_does_not_build_for_wasm_is_named_and_the_rest_runs() {
    let dependencies = "[dev-dependencies]\ntimer.path = 'timer'\nport.path = 'port'\ncheck.path = 'check'\n\
        behind.path = 'behind'\nwasm-bindgen.path = 'wasm-bindgen'\n[[bench]]\nname = 'speed'\nharness = false\n[workspace]";
    let project = package(LIBRARY, dependencies);
    add_package(&project, "timer", "", "pub fn time() {}");
    project.write("timer/build.rs", "fn main() { std::fs::write(\"../timer-was-built\", \"\").unwrap() }");
    add_package(&project, "port", "[dependencies]\ndriver.path = '../driver'", "pub fn open() {}");
    add_package(&project, "driver", "", "");
    project.write("driver/build.rs", "fn main() { assert_ne!(std::env::var(\"TARGET\").unwrap(), \"wasm32-wasip1\") }");
    add_package(&project, "wasm-bindgen", "version = '0.2.80'", "");
    // Only its macro names `behind`.
    add_package(&project, "check", "", "#[macro_export] macro_rules! two { () => { ::behind::TWO } }");
    add_package(&project, "behind", "", "pub const TWO: u8 = 2;");
    project
        .write("benches/speed.rs", "fn main() { timer::time() }")
        .write("examples/show.rs", "fn main() { port::open() }")
        .write("tests/good.rs", "#[test] fn off() { assert_eq!(demo::on(false), check::two!()); }")
        .write("tests/serial.rs", "// verifies: R-3\n#[test] fn opens() { port::open() }")
        .write("tests/unix.rs", "#[test] fn parent() { std::os::unix::process::parent_id(); }");
    Ran::of(as_user(&project, "cargo-wasi", "cargo").arg("generate-lockfile")).ok();
    let manifests = || ["Cargo.toml", "Cargo.lock"].map(|file| project.read(file));
    let before = manifests();

    witness_test(&project, "--locked --fail-under-mcdc 100").ok().says("not run: test `serial` of demo");
    let [serial, unix] = &not_run(&project)[..] else { panic!("{:?}", not_run(&project)) };
    assert!(serial.ends_with("it needs `port`, which does not build for wasm32-wasip1, because of `driver`"));
    assert!(unix.starts_with("test `unix` of demo: it does not build for wasm32-wasip1: "), "{unix}");
    let expected = [
        ("unit", "passed"),
        ("off", "passed"),
        ("test `serial` of demo", "ignored"),
        ("test `unix` of demo", "ignored"),
    ];
    assert_eq!(results(&report(&project, "tests")), expected);
    assert!(manifests() == before && !project.path("timer-was-built").exists());
    verify(&project, ARCHIVE, &["--replay"]).ok();

    // A test that was not built may be one of a requirement's.
    let config = "requirements = ['r.csv']\n[[verdict]]\nname = 'v'\nlibtest = true\n\
        test = [{ name = 'o*', verifies = ['R-1'] }, { name = 'good::*', verifies = ['R-2', 'R-3'] }]";
    project.write("r.csv", "id,title\nR-1,One\nR-2,Two\nR-3,Three\n").write("witness.toml", config);
    witness_test(&project, "").ok().says("requirements: 1/3 verified");

    // What was empty is built once a test needs it.
    project.write("tests/unix.rs", "#[test] fn timed() { timer::time() }");
    witness_test(&project, "").ok();
    assert!(results(&report(&project, "tests")).contains(&("timed", "passed")));
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_test_that_builds_nowhere_is_an_error() {
    let project = package(LIBRARY, "");
    project.write("tests/typo.rs", "#[test] fn t() { demo::onn(true); }");
    witness_test(&project, "").exits(1).says("cannot find function `onn`").says("could not build the tests");
    project.write("tests/typo.rs", "").write("src/lib.rs", "pub use std::os::unix::process::parent_id;");
    witness_test(&project, "").exits(1).says("could not build the tests for wasm32-wasip1");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_program_that_does_not_build_for_wasm_still_counts() {
    let project = package(LIBRARY, "");
    project.write(
        "src/bin/tool.rs",
        "fn main() {\n    if std::os::unix::process::parent_id() > 1 { demo::on(true); }\n}\n",
    );
    project.write("tests/good.rs", "#[test] fn off() { demo::on(false); }");
    witness_test(&project, "--fail-under-mcdc 100")
        .exits(3)
        .says("not run: bin `tool` of demo")
        .says("src/bin/tool.rs:2");
    assert_eq!(report(&project, "tests")["metrics"]["mcdc"], json!({"covered": 1, "total": 2, "justified": 0}));
}

#[test]
#[ignore = "needs cargo-wasi"]
fn tests_read_the_files_of_their_package_and_only_those_are_archived() {
    let project = package(LIBRARY, "[workspace]\nmembers = ['inner']");
    add_package(&project, "inner", "", "pub fn size(path: &str) -> usize { std::fs::read(path).unwrap().len() }");
    let tests = r#"#[test] fn relative() { assert_eq!(inner::size("data/a.txt"), 5); }
        #[test] fn listed() { assert_eq!(std::fs::read_dir("data").unwrap().count(), 2); }
        #[test] fn writes() { std::fs::write("data/a.txt", "").unwrap(); assert_eq!(inner::size("data/a.txt"), 0); }
        #[test] fn variable() { inner::size(&(std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/../shared.txt")); }"#;
    let compiled_in =
        r#"#[test] fn compiled_in() { inner::size(concat!(env!("CARGO_MANIFEST_DIR"), "/data/a.txt")); }"#;
    project.write("inner/tests/files.rs", tests).write("inner/tests/more.rs", compiled_in);
    project.write("inner/data/a.txt", "first").write("inner/data/b.txt", "never read").write("shared.txt", "shared");
    witness_test(&project, "-p inner").ok().says("5/5");
    assert_eq!(project.read("inner/data/a.txt"), "first");
    let inputs = project.path(EVIDENCE).join("tests/replay/inputs").read_dir().unwrap();
    let mut archived: Vec<_> = inputs.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    archived.sort();
    assert_eq!(archived, ["first", "shared"]);
    std::fs::remove_dir_all(project.path("inner")).unwrap();
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

const FEATURED: &str = r#"#[cfg(feature = "fast")]
pub fn pick(a: bool) -> u8 { if a { 1 } else { 2 } }
#[cfg(not(feature = "fast"))]
pub fn pick(b: bool) -> u8 { if b { 3 } else { 4 } }
#[cfg(not(feature = "fast"))]
pub fn unused(c: bool) -> u8 { if c { 5 } else { 6 } }
#[cfg(feature = "never")]
pub fn never(d: bool) -> u8 { if d { 7 } else { 8 } }
#[test] fn both() { pick(true); pick(false); }
"#;

#[test]
#[ignore = "needs cargo-wasi"]
fn variants_give_one_total_in_which_the_code_of_each_counts() {
    let project = package(FEATURED, "[features]\nfast = []\nnever = []");
    project.write("r.csv", "id,title\nR-1,One\n");
    for asks in [true, false] {
        let config = format!(
            "requirements = ['r.csv']\n[[verdict]]\nname = 'tests'\nlibtest = true\nask_rustc = {asks}\n\
            variants = [[], '--features fast']\ntest = [{{ name = 'demo::b*', verifies = ['R-1'] }}]"
        );
        project.write("witness.toml", config);
        witness_test(&project, "").ok().says("1 region configured out").says("requirements: 1/1 verified");
        // `a` and `b` are proved, `c` never ran, and no variant has `d`.
        let found = report(&project, "tests");
        assert_eq!(found["metrics"]["mcdc"], json!({"covered": 2, "total": 3, "justified": 0}));
        assert_eq!(results(&found), [("demo []::both", "passed"), ("demo [--features fast]::both", "passed")]);
        verify(&project, ARCHIVE, &["--replay"]).ok();
    }
    witness_test(&project, "--features fast").ok().says("PARTIAL");
}

#[test]
#[ignore = "needs cargo-wasi"]
fn rows_of_variants_with_other_code_do_not_pair() {
    let library = r#"#[cfg(feature = "big")] const LIMIT: u8 = 9;
        #[cfg(not(feature = "big"))] const LIMIT: u8 = 1;
        pub fn over(v: u8) -> u8 { if v > LIMIT { 1 } else { 2 } }
        pub fn even(v: u8) -> u8 { if v & LIMIT == 0 { 1 } else { 2 } }
        #[test] fn t() { over(5); even(0); even(8); }"#;
    let project = package(library, "[features]\nbig = []");
    let config = "[[verdict]]\nname = 'v'\nlibtest = true\nvariants = ['', '--features big']\n";
    // `over` is true in one variant and false in the other. `even` is both in one, and only true in the other.
    project.write("witness.toml", config);
    witness_test(&project, "--fail-under-mcdc 50").ok();
    assert_eq!(report(&project, "tests")["metrics"]["mcdc"], json!({"covered": 1, "total": 2, "justified": 0}));
    project.write("witness.toml", format!("{config}gate.per_copy = true"));
    witness_test(&project, "--fail-under-mcdc 50").exits(3).says("is 25.0%");
}

#[test]
fn a_variant_that_is_no_set_of_flags_is_refused() {
    let refused = [
        ("libtest = true\nvariants = ['std']", "features are given as `--features std`"),
        ("libtest = true\nvariants = ['-F a', ['-F', 'a']]", "listed twice"),
        ("libtest = true\nvariants = ['-F \"a']", "a quote without an end"),
        ("libtest = true\nvariants = ['--release']", "in a verdict of its own"),
        ("module = 'leap.wasm'\nvariants = ['']", "`variants` needs `libtest = true`"),
    ];
    for (keys, message) in refused {
        let project = package(LIBRARY, "");
        project.write("witness.toml", format!("[[verdict]]\nname = 'v'\n{keys}"));
        suite(&project, &[]).exits(1).says(message);
    }
}

#[test]
#[ignore = "needs cargo-wasi"]
fn each_package_of_a_workspace_has_its_figures() {
    let project = package(LIBRARY, "[workspace]\nmembers = ['inner']");
    add_package(
        &project,
        "inner",
        "",
        "pub fn f(a: bool, b: bool) -> bool { a && b }\n#[test] fn t() { f(false, true); f(true, true); }",
    );
    let printed = witness_test(&project, "--workspace").ok().stdout;
    let mcdc_of = |row: &str| {
        let line = printed.lines().find(|line| line.starts_with(row)).unwrap();
        line.split_whitespace().rev().nth(1).unwrap().to_owned()
    };
    assert_eq!(["tests ", "  demo ", "  inner "].map(mcdc_of), ["1/3", "0/1", "1/2"]);
    let rollup = project.witness(&["report", "--format=mcdc-rollup-json"]).ok().json();
    assert_eq!(rollup["by_package"][1]["package"], "inner");
    assert_eq!(rollup["by_package"][1]["conditions_proved"], 1);
}

#[test]
#[ignore = "needs cargo-wasi, and wit-bindgen from the registry"]
fn a_component_is_measured_without_its_bindings_and_with_stubs_for_its_imports() {
    let library = r#"wit_bindgen::generate!({ world: "pump" });
        mod written;
        use exports::demo::pump::control::{Guest, Mode};
        struct Pump;
        impl Guest for Pump {
            fn step(mode: Mode, limit: Option<u32>) -> Result<u32, String> {
                demo::pump::host::log("step");
                if mode == Mode::Run && limit.is_some() { Ok(1) } else { Ok(0) }
            }
        }
        export!(Pump);
        #[test] fn steps() {
            for (mode, limit) in [(Mode::Run, Some(1)), (Mode::Run, None), (Mode::Idle, None)] { Pump::step(mode, limit).unwrap(); }
        }"#;
    let world = "package demo:pump;\ninterface host { log: func(text: string); }\n\
        interface control { enum mode { idle, run } step: func(mode: mode, limit: option<u32>) -> result<u32, string>; }\n\
        world pump { import host; export control; }";
    let project = package(library, "[lib]\ncrate-type = ['cdylib']\n[dependencies]\nwit-bindgen = '=0.61.1'");
    let written =
        "// Generated by `wit-bindgen` 0.61.1. DO NOT EDIT!\npub fn lift(v: u8) -> u8 { if v > 1 { 1 } else { v } }\n";
    project.write("wit/pump.wit", world).write("src/written.rs", written);
    witness_test(&project, "").says("--stub-imports");
    let flags = "--stub-imports --fail-under-mcdc 100 --fail-under-function 100 --fail-under-line 100";
    witness_test(&project, flags).ok().says("1 import stubbed").says("generated branches not counted");
    assert_eq!(report(&project, "tests")["metrics"]["mcdc"], json!({"covered": 2, "total": 2, "justified": 0}));
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs cargo-wasi"]
fn a_crate_with_only_documentation_tests_is_measured_by_those() {
    let library = "/// ```\n/// assert_eq!(demo::on(true) + demo::on(false), 3);\n/// ```\n\
        #[inline(always)] pub fn on(a: bool) -> u8 { if a { 1 } else { 2 } }";
    let project = package(library, "");
    witness_test(&project, "--fail-under-mcdc 100").ok().says("only documentation tests");
    assert_eq!(results(&report(&project, "tests")), [("src/lib.rs - on (line 1)", "passed")]);
    witness_test(&project, "--lib").exits(1).says("there are no tests to run");
}
