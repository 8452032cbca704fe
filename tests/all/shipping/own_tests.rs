//! A shipped file on which the tests of its source verdict cannot run.

use super::*;
use crate::suite::as_user;
use crate::support::WITNESS;

const LIBRARY: &str = r#"#[unsafe(no_mangle)]
pub extern "C" fn dose(v: u32) -> u32 {
    #[cfg(target_os = "unknown")]
    let v = v ^ 9;
    if v == 0 { 0 } else { 100 / v }
}
#[cfg(not(test))]
#[unsafe(no_mangle)]
pub extern "C" fn boost(v: u32) -> u32 {
    v * 3
}
#[cfg(not(debug_assertions))]
#[unsafe(no_mangle)]
pub extern "C" fn quick(v: u32) -> u32 { v + 7 }
#[cfg(windows)]
pub fn in_neither() {}
pub fn unused<T>(v: T) -> T { v }
#[test]
fn both() { assert_eq!((dose(0), dose(4)), (0, 25)); }
"#;
const UNLINKED: &str = "built from these sources";
const SHIPPED: &str = "target/wasm32-unknown-unknown/release/demo.wasm";

#[test]
#[ignore = "needs cargo-wasi"]
fn one_flag_binds_a_crates_tests_to_its_library() {
    let project = Scratch::new();
    let manifest = "package = { name = 'demo', edition = '2024' }\nlib.crate-type = ['cdylib', 'rlib']\n\
        profile.release.debug = true\nworkspace = {}";
    project.write("Cargo.toml", manifest).write("src/lib.rs", LIBRARY);
    let run = |program: &str, args: &[&str]| Ran::of(as_user(&project, "cargo-wasi", program).args(args));
    let measure = || run(WITNESS, &["test", "--fail-under-mcdc=100", "--shipped", SHIPPED]);
    measure().exits(1).says("build it first");
    run("cargo", &["build", "--release", "--target=wasm32-unknown-unknown"]).ok();
    measure().ok().says("traced to `tests`").says("only in the shipped build: src/lib.rs:").says(UNLINKED);
    verify(&project, &["--replay", "--module", SHIPPED])
        .ok()
        .says(&format!("but nothing shows that the module was {UNLINKED}"))
        .says("0 tests ran on that very file; the tests of `tests` ran on another build");
    let only = listed(&stored(&project, "shipped", "source-to-object")["only_shipped"], &["source_line", "what"]);
    assert_eq!(
        only,
        [
            "3 the code under `cfg(target_os = \"unknown\")`",
            "9 the function `boost`",
            "12 the code under `cfg(not(debug_assertions))`"
        ]
    );

    // A shipped test binary does not lose the tests that it could run.
    let config = "[[verdict]]\nname = 'source'\nlibtest = true\n\
        [[verdict]]\nname = 'shipped'\nmodule = 'tests.wasm'\nsource_verdict = 'source'";
    project.write("tests.wasm", bytes(&project, &format!("{EVIDENCE}/tests/source.wasm")));
    project.write("witness.toml", config);
    run(WITNESS, &["suite"]).exits(1).says("add `libtest = true`");
    project.write("witness.toml", format!("{config}\nlibtest = true"));
    run(WITNESS, &["suite"]).ok();
    assert_eq!(listed(&stored(&project, "shipped", "report")["tests"], &["name", "result"]), ["both passed"]);

    // A build that witness runs ties the library to its sources.
    let build = "cargo clean --release --target=wasm32-unknown-unknown && cargo build --release --target=wasm32-unknown-unknown";
    project.write("witness.toml", format!("{}\nbuild = '{build}'", config.replace("tests.wasm", SHIPPED)));
    for ran in [run(WITNESS, &["suite"]), verify(&project, &["--replay", "--module", SHIPPED])] {
        assert!(!ran.ok().says("ran on another build").stdout.contains(UNLINKED));
    }
    std::fs::remove_file(project.path("witness.toml")).unwrap();

    // The library is now older than its source.
    project.write("src/lib.rs", LIBRARY.replace("v * 3", "v * 4"));
    measure().exits(1).says("src/lib.rs changed after the module was built");
}

fn pair(tests: &str) -> String {
    format!(
        "gate.mcdc = 100\n[[verdict]]\nname = 'source'\nmodule = 'source.debug.wasm'\n{LEAP_TESTS}\n\
         [[verdict]]\nname = 'shipped'\nmodule = 'leap.wasm'\ndebug = 'leap.debug.wasm'\nsource_verdict = 'source'\n\
         test = [{tests}]"
    )
}

fn built() -> Scratch {
    let project = Scratch::new();
    project.write("leap.c", LEAP_C);
    build(&project, "leap.c", 0, "source");
    build(&project, "leap.c", 2, "leap");
    project
}

#[test]
#[ignore = "needs clang"]
fn verify_says_how_many_tests_ran_on_that_very_file() {
    let project = built();
    let on = |module: &str| verify(&project, &["--replay", "--module", module]);
    suite(&project, &pair("{ name = 'smoke', invoke = 'is_leap:2004', expect = 1 }")).ok().says("traced to `source`");
    on("leap.wasm").ok().says("1 test ran on that very file; the tests of `source` ran on another build");
    on("source.debug.wasm").ok().says("4 tests ran on that very file\n");
    suite(&project, &pair("{ name = 'smoke', invoke = 'is_leap:2004', expect = 0 }")).exits(3);
    on("leap.wasm").exits(3).says("1 test ran on that very file, and 1 failed");

    suite(&project, &pair("")).ok();
    on("leap.wasm").ok().says("0 tests ran on that very file");
    let whole = stored(&project, "shipped", "report");
    assert_eq!(stored(&project, "shipped", "source-to-object")["only_shipped"], serde_json::json!([]));
    assert_eq!(whole["metrics"]["mcdc"]["covered"], 0);
    let (envelope, key) = (format!("{EVIDENCE}/shipped/signed.dsse.json"), format!("{EVIDENCE}/verifying-key.pub"));
    let flags = ["verify", "--envelope", &envelope, "--public-key", &key, "--module=leap.wasm", "--check-content"];
    project.witness(&flags).ok().says("0 tests ran on that very file");
    for flags in [["--shard=1/2", "--out=parts"], ["--shard=2/2", "--out=parts"], ["--from-shards=parts", "--jobs=1"]] {
        project.witness(&[&["suite"], &flags[..]].concat()).ok();
    }
    assert_eq!(stored(&project, "shipped", "report"), whole);
}

#[test]
#[ignore = "needs clang"]
fn a_file_of_other_sources_or_of_none_is_not_bound() {
    let project = built();
    suite(&project, &pair("").replace("debug = 'leap.debug.wasm'\n", "")).exits(3).says("it names no source file");
    project.write("other.c", LEAP_C);
    build(&project, "other.c", 2, "leap");
    suite(&project, &pair("")).exits(3).says("the two have no source file in common");
    verify(&project, &["--check-content", "--module=leap.wasm"]).exits(3);
}
