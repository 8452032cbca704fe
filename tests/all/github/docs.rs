//! What docs/action.md shows is what happens.

use serde_json::{Value, json};

use super::job::{BASE, Job, holds};
use crate::support::{Ran, Scratch, blocks, tool};

pub const MANUAL: &str = include_str!("../../../docs/action.md");

const LEAP: &str = "int is_leap(int year) {
    if (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0))
        return 1;
    return 0;
}
";

/// Measures `source` in a folder of the repository, with a test for each of `years`.
fn measure(job: &Job, source: &str, years: &[(&str, u32)]) -> Ran {
    let test = |(name, year): &(&str, u32)| format!("[[verdict.test]]\nname = '{name}'\ninvoke = 'is_leap:{year}'\n");
    let tests: String = years.iter().map(test).collect();
    job.scratch
        .write("calendar/witness.toml", format!("[[verdict]]\nname = 'calendar'\nmodule = '../m.wasm'\n{tests}"));
    let flags = "--target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g -fdebug-compilation-dir=/checkout";
    let arguments = Vec::from_iter(flags.split(' ').chain(["calendar/leap.c", "-o", "m.wasm"]));
    job.scratch.write("calendar/leap.c", source).tool("clang", &arguments).ok();
    job.action(&["--config=calendar/witness.toml"]).ok()
}

#[test]
#[ignore = "needs clang"]
fn the_comment_the_annotations_and_the_diff_are_as_shown() {
    let years = [("common_year", 2001), ("fourth_year", 2004), ("century", 1900), ("fourth_century", 2000)];
    let push = Job::push("refs/heads/main");
    measure(&push, LEAP, &years);

    // The pull request adds a check, and deletes a test.
    let mut job = Job::pull_request();
    job.env.insert("GITHUB_SERVER_URL", "https://github.example".to_owned());
    job.hub.state().add_evidence(BASE, &push.uploaded());
    let patch = "@@ -1,2 +1,4 @@\n int is_leap(int year) {\n+    if (year < 1583)\n+        return -1;\n     if (year";
    job.hub.state().files.push(json!({ "filename": "calendar/leap.c", "patch": patch }));
    let ran = measure(&job, &LEAP.replacen('\n', "\n    if (year < 1583)\n        return -1;\n", 1), &years[..3]);

    let comment = job.hub.comment();
    let quoted: String = comment.lines().skip(1).map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
    assert!(MANUAL.contains(&quoted), "docs/action.md should show:\n{quoted}");
    let marks: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("::warning")).collect();
    let expected = [
        "::warning file=calendar/leap.c,line=2,title=MC/DC gap::`year < 1583` was never true: needs `T`",
        "::warning file=calendar/leap.c,line=4,title=MC/DC proof lost::`year %25 400 == 0` was never true: needs `TFT`, was covered by `fourth_century`",
    ];
    assert_eq!(marks, expected);

    job.scratch.write("main.tar.gz", push.uploaded());
    let (command, shown) = blocks(MANUAL, "console")[0].strip_prefix("$ witness ").unwrap().split_once('\n').unwrap();
    assert_eq!(job.scratch.witness(&command.split(' ').collect::<Vec<_>>()).ok().stdout, shown);
}

/// The whole workflows of the manual, the README and `witness new`.
fn recipes() -> Vec<String> {
    let home = Scratch::new();
    home.witness(&["new", "demo"]).ok();
    let shown = [MANUAL, include_str!("../../../README.md")].into_iter().flat_map(|page| blocks(page, "yaml"));
    let whole = shown.filter(|block| block.contains("jobs:")).map(str::to_owned);
    whole.chain([home.read("demo/.github/workflows/witness.yml")]).collect()
}

#[test]
fn every_recipe_and_our_own_release_sign_in_a_job_that_builds_nothing() {
    let mut signing_jobs = 0;
    for workflow in recipes().into_iter().chain([include_str!("../../../.github/workflows/release.yml").to_owned()]) {
        let workflow: Value = serde_saphyr::from_str(&workflow).unwrap();
        assert!(workflow["permissions"]["id-token"].is_null());
        for job in
            workflow["jobs"].as_object().unwrap().values().filter(|job| job["permissions"]["id-token"] == "write")
        {
            signing_jobs += 1;
            for step in job["steps"].as_array().unwrap() {
                let is_witness = step["uses"] == "./" || step["uses"] == "pulseengine/witness@v1";
                assert_eq!(step["with"]["from-evidence"].is_string(), is_witness, "{step}");
                let code = step["run"].as_str().unwrap_or_default();
                assert!(!["cargo", "rustup", "scripts/"].iter().any(|word| code.contains(word)), "{code}");
            }
        }
    }
    assert_eq!(signing_jobs, 4);
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_are_valid_and_use_only_inputs_that_exist() {
    let scratch = Scratch::new();
    scratch.write("action.yml", include_str!("../../../action.yml")).write(".git/HEAD", "");
    let workflows = recipes();
    assert_eq!(workflows.len(), 5);
    for (index, workflow) in workflows.iter().enumerate() {
        holds(workflow, &["pulseengine/witness@v1"]);
        // actionlint knows the inputs of a local action.
        scratch.write(&format!(".github/workflows/{index}.yml"), workflow.replace("pulseengine/witness@v1", "./"));
    }
    Ran::of(tool("actionlint").current_dir(scratch.root())).ok();
}
