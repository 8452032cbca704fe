//! Choosing files, and writing and opening build trees.

use std::os::unix::fs::PermissionsExt;

use witness_core::model::TestResult;

use super::saved_run;
use crate::support::{Ran, Scratch};

const SOURCE: &str = "def f():\n    pass\n";

fn project() -> Scratch {
    let scratch = Scratch::new();
    for path in ["a.mojo", "src/a.mojo", "src/pkg/__init__.mojo", "src/pkg/b: é.mojo", "t/test_a.mojo", ".pixi/c.mojo"]
    {
        scratch.write(path, SOURCE);
    }
    scratch
}

fn subjects(scratch: &Scratch, args: &[&str]) -> Vec<String> {
    scratch.witness(&[&["instrument", "-o", "tree"], args].concat()).ok();
    let manifest = scratch.json("tree.witness.json");
    manifest["subjects"].as_array().unwrap().iter().map(|subject| subject["name"].as_str().unwrap().into()).collect()
}

#[test]
fn globs_choose_the_sources_and_the_rest_is_copied() {
    let scratch = project();
    assert_eq!(subjects(&scratch, &["."]), ["a.mojo", "src/a.mojo", "src/pkg/__init__.mojo", "src/pkg/b: é.mojo"]);
    scratch.write("log", "COVLINE:a:2\nCOVLINE:src/a:2\nCOVLINE:b%3A%20%C3%A9:2\n");
    scratch.witness(&["run", "tree", "--capture", "log", "--exit-status=0"]).ok();
    assert_eq!(Vec::from_iter(saved_run(&scratch).lines_run.iter().map(|place| place.0)), [0, 1, 3]);

    assert_eq!(subjects(&scratch, &[".", "--include", "src", "--exclude", "**/pkg/**"]), ["src/a.mojo"]);
    assert_eq!(scratch.json("tree.witness.json")["scope"]["functions_out_of_scope"], 3);
    assert_eq!([scratch.read("tree/a.mojo"), scratch.read("tree/t/test_a.mojo")], [SOURCE; 2]);
    assert_eq!(subjects(&scratch, &["a.mojo", "--suite", "a.mojo"]), ["a.mojo"]);
    scratch.witness(&["instrument", ".", "-o", "tree", "--include", "lib/**"]).exits(1).says("`lib/**` match no");
    scratch.witness(&["instrument", "tree", "-o", "again"]).exits(1).says("already instrumented");
}

#[test]
fn only_what_witness_wrote_is_replaced() {
    let scratch = project();
    scratch.witness(&["instrument", ".", "-o", "src"]).exits(1).says("src exists and is not a build tree");
    subjects(&scratch, &["."]);
    std::fs::remove_file(scratch.path("a.mojo")).unwrap();
    subjects(scratch.write("tree/notes.mojo", "mine"), &["."]);
    assert!(!scratch.path("tree/a.mojo").exists());
    scratch.write("notes.mojo", SOURCE).witness(&["instrument", ".", "-o", "tree"]).exits(1).says("is in the way");
    assert_eq!(scratch.read("tree/notes.mojo"), "mine");
}

#[test]
fn a_tree_must_be_whole_and_match_its_manifest() {
    let scratch = project();
    subjects(&scratch, &["."]);
    scratch.witness(&["instrument", "src", "-o", "other"]).ok();
    scratch.witness(&["run", "tree", "--manifest", "other.witness.json"]).exits(1).says("is of other sources");
    scratch.witness(&["run", "other"]).exits(1).says("there is no suite");
    scratch.witness(&["run", "tree", "--invoke", "f"]).exits(1).says("takes only");
    Ran::of(scratch.command(&["run", "tree"]).env("PATH", "")).exits(1).says("cannot run `mojo`");
    scratch.write("tree/a.mojo", SOURCE).witness(&["run", "tree"]).exits(1).says("a.mojo has changed");
}

#[test]
fn a_suite_that_never_ends_times_out_and_earns_nothing() {
    let scratch = project();
    scratch.write("bin/mojo", "#!/bin/sh\n[ $1 = run ] || exit 0\necho COVLINE:a:2 >&2\nexec /bin/sleep 600\n");
    std::fs::set_permissions(scratch.path("bin/mojo"), PermissionsExt::from_mode(0o755)).unwrap();
    subjects(&scratch, &["."]);
    let path = format!("{}:/bin", scratch.path("bin").display());
    Ran::of(scratch.command(&["run", "tree", "--timeout", "0.3"]).env("PATH", path)).exits(3);
    let run = saved_run(&scratch);
    assert_eq!((run.tests[0].result, run.lines_run.len()), (TestResult::TimedOut, 0));
}
