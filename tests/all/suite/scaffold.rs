//! A new user's first minutes.

use super::*;

#[test]
#[ignore = "needs cargo"]
fn the_quickstart_runs_as_written() {
    let home = Scratch::new();
    let guide = home.witness(&["quickstart"]).ok().stdout;
    let ran = Ran::of(as_user(&home, "cargo", "bash").args(["-ec", &blocks(&guide, "sh").concat()])).ok();
    assert_eq!(ran.stdout.lines().filter(|line| line.starts_with("OK")).count(), 2);
    ran.says("100.0% 3/3").says("requirements: 2/2 verified");
    assert!(home.read("demo/witness.bash").contains("--check-content"));

    let config = home.read("demo/witness.toml");
    home.write("demo/witness.toml", config.rsplit_once("[[verdict.test]]").unwrap().0);
    Ran::of(as_user(&home, "cargo", WITNESS).args(["suite", "--config=demo/witness.toml"]))
        .exits(3)
        .says("year % 400 == 0");
}

#[test]
#[ignore = "needs actionlint"]
fn the_generated_workflow_is_valid() {
    let home = Scratch::new();
    home.witness(&["new", "demo"]).ok();
    home.tool("actionlint", &["demo/.github/workflows/witness.yml"]).ok();
}

#[test]
fn new_replaces_nothing_unless_forced() {
    let home = Scratch::new();
    home.write("in/my-crate/Cargo.toml", "mine").write("in/my-crate/notes.txt", "mine");
    home.witness(&["new", "my-crate", "--dir=in"]).exits(1).says("--force");
    assert_eq!(home.read("in/my-crate/Cargo.toml"), "mine");
    home.witness(&["new", "my-crate", "--dir=in", "--force"]).ok();
    assert!(home.read("in/my-crate/witness.toml").contains("/my_crate.wasm"));
    assert_eq!(home.read("in/my-crate/notes.txt"), "mine");
    for name in ["../up", "9lives", "a b", ""] {
        home.witness(&["new", name]).exits(1).says("cannot name a crate");
    }
}

#[test]
fn every_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        Scratch::new().witness(&["completions", shell]).ok().says("from-shards");
    }
}
