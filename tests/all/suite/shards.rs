//! One suite on several machines.

use super::*;

/// Runs shard `index` of `count` into a folder named after it.
fn shard(project: &Scratch, index: u32, count: u32, flags: &[&str]) -> Ran {
    suite(project, &[&[&*format!("--shard={index}/{count}"), &format!("--out=shards/{index}")], flags].concat()).ok()
}

/// One test takes as long as all the others together.
fn write_timings(project: &Scratch) {
    let tests = r#"{"year 2001": 10, "year 2004": 10, "year 1900": 30, "year 2000": 10}"#;
    project.write("timings.json", format!(r#"{{"format_version": 1, "microseconds": {{"leap": {tests}}}}}"#));
}

#[test]
fn three_shards_give_the_archive_of_one_run() {
    let config = leap_verdict("", &YEARS) + CAT_VERDICT;
    let (project, joiner) = (project(&config), project(&config));
    suite(&project, &[]).ok();
    std::fs::remove_file(joiner.path("leap.wasm")).unwrap();
    for flags in [&[][..], &["--timings=witness-output/witness-timings.json"]] {
        (1..=3).for_each(|index| drop(shard(&project, index, 3, flags)));
        let folders = ["shards/3", "shards/1", "shards/2"].map(|folder| project.path(folder));
        Ran::of(suite_command(&joiner, &["--from-shards"]).args(folders)).ok();
        assert!(bytes(&joiner, ARCHIVE) == bytes(&project, ARCHIVE));
    }
}

#[test]
fn the_longest_test_is_placed_first() {
    let project = project(&leap_verdict("", &YEARS));
    write_timings(&project);
    shard(&project, 1, 2, &["--timings=timings.json"]).says("ran 1 test,");
    shard(&project, 2, 2, &["--timings=timings.json"]).says("ran 3 tests,");
    shard(&project, 2, 2, &["--timings=none-yet.json"]).says("ran 2 tests,");
    suite(&project, &["--from-shards=shards"]).exits(1).says("exactly once");
}

#[test]
fn a_shard_may_be_empty_and_the_join_reports_failures() {
    let project = project(&leap_verdict("", &[2000]).replace("expect = 1", "expect = 0"));
    shard(&project, 1, 2, &[]);
    shard(&project, 2, 2, &[]).says("ran 0 tests");
    suite(&project, &["--from-shards=shards"]).exits(3).says("test `year 2000` failed");
}

#[test]
fn missing_repeated_and_foreign_shards_are_refused() {
    let config = leap_verdict("", &YEARS);
    let project = project(&config);
    let refuses =
        |folders: &[&str], why: &str| drop(suite(&project, &[&["--from-shards"], folders].concat()).exits(1).says(why));
    shard(&project, 1, 2, &[]);
    refuses(&["shards"], "shard 2/2 is missing");
    refuses(&["shards/1", "shards/1"], "shard 1/2 is repeated");
    refuses(&["shards", "data"], "data holds no shard");

    shard(&project, 3, 3, &[]);
    refuses(&["shards"], "foreign: it is shard 3/3");

    project.wat("leap.wasm", &LEAP.replace("2.5", "3.5"));
    shard(&project, 2, 2, &[]);
    refuses(&["shards/1", "shards/2"], "foreign: it measured another build of `leap`");

    project.write("witness.toml", config.replace("2001", "2002"));
    refuses(&["shards/1", "shards/2"], "foreign: it was made with another witness.toml");
    project.write("shards/1/shard-1-of-2.witness", "cut short");
    refuses(&["shards/1"], "cannot join shards/1/shard-1-of-2.witness");
    assert!(!project.path("witness-output").exists());
    for wrong in ["0/2", "3/2", "2", "1/0"] {
        suite(&project, &["--shard", wrong]).exits(2);
    }
}

#[test]
fn the_manual_runs_as_written() {
    let page = std::fs::read_to_string(crate::support::repository().join("docs/configuration.md")).unwrap();
    let project = project(&leap_verdict("", &YEARS));
    let script = format!("witness() {{ '{WITNESS}' \"$@\"; }}\n{}", blocks(&page, "sh").concat());
    Ran::of(Command::new("sh").args(["-ec", &script]).current_dir(project.root())).ok().says("100.0% 3/3");
}
