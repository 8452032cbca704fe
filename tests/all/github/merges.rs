//! A real history in which main moves on after the pull request is opened. git makes the merge and its patches.

use std::process::Command;

use serde_json::{Value, json};

use super::fork::after_fork_run;
use super::job::{Job, holds, pull_request};
use crate::support::{Ran, Scratch};

const START: &str =
    "// One.\n// Two.\n// Three.\n// Four.\nint old(int a) {\n    if (a > 0)\n        return 1;\n    return 0;\n}\n";
const THEIRS: &str = "int theirs(int t) {\n    if (t > 5)\n        return 1;\n    return 0;\n}\n";
const MINE: &str = "int mine(int m) {\n    if (m > 7)\n        return 1;\n    return 0;\n}\n";

fn git(scratch: &Scratch, args: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@localhost"]).args(args.split(' '));
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(scratch.root());
    Ran::of(&mut git).ok().stdout.trim_end().to_owned()
}

fn commit(scratch: &Scratch, source: &str) -> String {
    scratch.write("a.c", source);
    git(scratch, "add a.c");
    git(scratch, "commit -m change");
    git(scratch, "rev-parse HEAD")
}

/// What GitHub lists for `FROM...TO`.
fn files(scratch: &Scratch, range: &str) -> Value {
    let diff = git(scratch, &format!("diff {range}"));
    json!([{ "filename": "a.c", "patch": diff[diff.find("@@").unwrap()..] }])
}

fn measure(job: &Job) -> Ran {
    job.scratch.compile("a.c", 0);
    job.measure("old:0\nold:1", &[]).ok()
}

#[test]
#[ignore = "needs clang and git"]
fn only_the_authors_changes_are_shown_and_at_the_heads_lines() {
    let mut job = Job::pull_request();
    let scratch = &job.scratch;
    git(scratch, "init -b main");
    let opened_at = commit(scratch, START);
    git(scratch, "switch -c topic");
    let head = commit(scratch, &format!("{START}{MINE}"));
    git(scratch, "switch main");
    let moved_on = format!("{THEIRS}{}", START.replace("// Two.\n", ""));
    let main = commit(scratch, &moved_on);
    git(scratch, "merge --no-edit topic");
    let merge = git(scratch, "rev-parse HEAD");

    let mut pull = pull_request("o/r");
    (pull["base"]["sha"], pull["head"]["sha"]) = (json!(opened_at), json!(head));
    scratch.write("runner/event.json", json!({ "pull_request": pull }).to_string());
    job.env.insert("GITHUB_SHA", merge.clone());
    let baselines = [(&opened_at, START), (&main, &moved_on)].map(|(commit, source)| {
        let push = Job::push("refs/heads/main");
        push.scratch.write("a.c", source);
        measure(&push);
        (commit, push.uploaded())
    });
    let serve = |to: &Job| {
        let mut hub = to.hub.state();
        baselines.iter().for_each(|(commit, archive)| _ = hub.add_evidence(commit, archive));
        hub.parents.insert(merge.clone(), [main.clone(), head.clone()]);
        hub.files = files(&job.scratch, &format!("{main}...{head}")).as_array().unwrap().clone();
        let range = format!("{head}...{merge}");
        let comparison = json!({ "merge_base_commit": { "sha": head }, "files": files(&job.scratch, &range) });
        hub.comparisons.insert(range, comparison);
    };
    // `m > 7` is on line 11 of the head and 15 of the merge. `t > 5` is only in the merge.
    let check = |job: &Job, base: &str| {
        let comment = job.hub.comment();
        let link = format!("[`a.c:11`]({}/o/r/blob/{head}/a.c#L11)", job.hub.url());
        holds(
            &comment,
            &["Patch 0.0% (0/1)", ": 1 new unproved condition\n", &format!("`main` at `{}`", &base[..7]), &link],
        );
        comment
    };
    serve(&job);
    let ran = measure(&job);
    holds(&check(&job, &main), &["Still unproved (1)", &format!("/blob/{merge}/a.c#L2)")]);
    let marks: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("::warning")).collect();
    assert_eq!(marks, ["::warning file=a.c,line=11,title=MC/DC gap::`m > 7` was never evaluated: needs `T` and `F`"]);

    // A fork's run is posted later, when GitHub may have made another merge.
    let later = after_fork_run(b"");
    serve(&later);
    {
        let (mut hub, mut zip) = (later.hub.state(), zip::ZipWriter::new(std::io::Cursor::new(Vec::new())));
        for file in std::fs::read_dir(job.output("artifact-path")).unwrap().map(Result::unwrap) {
            zip.start_file(file.file_name().to_str().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
            std::io::copy(&mut std::fs::File::open(file.path()).unwrap(), &mut zip).unwrap();
        }
        hub.blobs.insert("/1".to_owned(), zip.finish().unwrap().into_inner());
        hub.runs.get_mut(&1).unwrap()["head_sha"] = json!(head);
        let pull = &mut hub.pulls[0];
        (pull["base"]["sha"], pull["head"]["sha"], pull["merge_commit_sha"]) =
            (json!(opened_at), json!(head), json!("newer"));
    }
    later.action(&["--from-run=1"]).ok();
    check(&later, &main);

    // A workflow that checks out the head is compared with where the branch began.
    git(&job.scratch, "switch topic");
    measure(&job);
    check(&job, &opened_at);
}

#[test]
fn a_merge_that_cannot_be_read_falls_back_on_the_events_base_with_a_warning() {
    let job = Job::pull_request();
    job.hub.state().parents.clear();
    job.hub.state().add_evidence(super::job::BASE, &super::job::evidence(super::job::ALL));
    job.measure(super::job::HALF, &[]).ok().says("::warning title=witness::The commit that was merged with is unknown");
    holds(&job.hub.comment(), &["1 lost proof"]);
}
