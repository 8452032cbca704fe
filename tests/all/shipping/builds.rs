//! Two builds of one source: their tests, their results, and `diff` between them.

use witness::evidence::KeyFormat;

use super::*;
use crate::evidence::forger::{Forger, INDEX};
use crate::evidence::sample;

const TESTS: &str = "test = [{ name = 'zero', invoke = 'f:0' }, { name = 'one', invoke = 'f:1', expect = 9 }]";

/// `f` gives `zero` for 0, and else `other`.
fn module(zero: u32, other: u32) -> String {
    format!(
        "(module (func (export \"f\") (param i32) (result i32)
            (block (br_if 0 (local.get 0)) (return (i32.const {zero}))) (i32.const {other})))"
    )
}

fn pair(shipped_keys: &str) -> String {
    let source = format!("[[verdict]]\nname = 'source'\nmodule = 'source.wasm'\n{TESTS}");
    format!("{source}\n[[verdict]]\nname = 'shipped'\nmodule = 'shipped.wasm'\n{shipped_keys}")
}

#[test]
fn both_builds_run_the_tests_and_must_give_the_same() {
    let (project, config) = (Scratch::new(), pair("source_verdict = 'source'"));
    project.wat("source.wasm", &module(7, 9)).wat("shipped.wasm", &module(7, 9)).write("witness.toml", &config);
    project.witness(&["suite", "--verdict=shipped"]).ok();
    for verdict in ["source", "shipped"] {
        assert_eq!(
            listed(&stored(&project, verdict, "report")["tests"], &["name", "result"]),
            ["zero passed", "one passed"]
        );
    }

    // Nothing says what `zero` must return, and the builds still have to agree.
    let difference = "test `zero` (f:0) passed and returned `8` here, and passed and returned `7` there";
    suite(project.wat("shipped.wasm", &module(8, 9)), &config).exits(3).says(difference);
    verify(&project, &["--replay"]).says(difference).says("FAILED");
    suite(project.wat("shipped.wasm", &module(7, 10)), &config).exits(3).says("test `one` (f:1) failed");
}

#[test]
fn a_signer_cannot_improve_the_trace_or_hide_a_difference() {
    let project = Scratch::new();
    project.wat("source.wasm", &module(7, 9)).wat("shipped.wasm", &module(8, 9));
    sample::key().save(&project.path("key"), &project.path("key.pub"), KeyFormat::Raw).unwrap();
    project.write("witness.toml", pair("source_verdict = 'source'")).witness(&["suite", "--secret-key=key"]).exits(3);
    let honest = Forger(witness_verify::archive::unpack(&bytes(&project, ARCHIVE)).unwrap());
    assert!(honest.clone().check().ok);

    let explain = |trace: &mut Value| trace["branches"][0]["class"] = "guard".into();
    honest.clone().edit("shipped/source-to-object.json", explain).is_caught("source-to-object.json does not say");
    honest
        .clone()
        .edit("shipped/run.json", |run| explain(&mut run["inventory"]["source_to_object"]))
        .is_caught("run.json does not fit");
    honest.clone().edit(INDEX, |index| index["predicate"]["met"] = true.into()).is_caught("met");
}

#[test]
fn shards_give_the_same_trace() {
    let project = Scratch::new();
    project.wat("source.wasm", &module(7, 9)).wat("shipped.wasm", &module(7, 9));
    suite(&project, &pair("source_verdict = 'source'")).ok();
    let whole = stored(&project, "shipped", "source-to-object");
    assert_eq!(listed(&whole["branches"], &["ways_taken", "both_ways"]), ["2 true"]);
    for shard in 1..=4 {
        project.witness(&["suite", &format!("--shard={shard}/4"), "--out=parts"]).ok();
    }
    project.witness(&["suite", "--from-shards=parts"]).ok();
    assert_eq!(stored(&project, "shipped", "source-to-object"), whole);
}

#[test]
fn keys_that_cannot_work_are_refused() {
    let refusals = [
        (pair("source_verdict = 'sourc'"), "there is no verdict `sourc`"),
        (pair("source_verdict = 'shipped'"), "has one itself"),
        (pair("source_verdict = 'source'\nenv = { A = 'b' }"), "`env` does not go with `source_verdict`"),
        (pair("source_verdict = 'source'").replace("module = 'shipped.wasm'", ""), "a build of its own"),
        (pair(&format!("gate = {{ unexplained = 0 }}\n{TESTS}")), "`unexplained` needs a `source_verdict`"),
        (format!("[gate]\nunexplained = 0\n{}", pair(TESTS)), "`unexplained` needs a `source_verdict`"),
        ("[[verdict]]\nname = 'a'\nlibtest = true\ndebug = 'a.wasm'".to_owned(), "`debug` needs `module`"),
    ];
    for (config, why) in refusals {
        suite(&Scratch::new(), &config).exits(1).says(why);
    }
}

#[test]
#[ignore = "needs clang"]
fn diff_calls_no_other_build_a_regression_unless_a_test_is_gone() {
    let project = Scratch::new();
    let measure = |source: &str, opt: u8, calls: &str, name: &str| {
        project.write("leap.c", source).compile("leap.c", opt).measure(calls);
        project.write(name, project.witness(&["report", "--format=mcdc-json"]).ok().stdout);
    };
    let calls = "is_leap:2001 is_leap:2004 is_leap:1900 is_leap:2000";
    measure(LEAP_C, 0, calls, "debug.json");
    measure(LEAP_C, 2, calls, "release.json");
    measure(LEAP_C, 2, "is_leap:2001", "fewer.json");
    measure(&format!("{LEAP_C}// edited\n"), 2, calls, "edited.json");
    let diff = |base: &str, head: &str| {
        project.witness(&["diff", "--base", base, "--head", head, "--format=text", "--fail-on-regression"])
    };
    for (base, head) in [("debug.json", "release.json"), ("release.json", "debug.json")] {
        let shown = diff(base, head).ok().says("Result: not compared").says("`source_verdict`").stdout;
        assert!(!shown.to_lowercase().contains("lost"), "{shown}");
    }
    diff("debug.json", "fewer.json").exits(3).says("no longer runs 3 tests");
    diff("release.json", "fewer.json").exits(3).says("lost proof");
    diff("debug.json", "edited.json").exits(3);
}
