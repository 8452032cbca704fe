//! The badge, and the trend that the pages draw from the Action's lines of figures.

use super::job::{ALL, BASE, HALF, HEAD, Job, holds};

#[test]
fn the_pages_draw_each_commits_latest_figures_in_order_of_time() {
    let mut job = Job::push("refs/heads/main");
    for (run, commit, calls, time) in [("c", BASE, "both:1,1", 1), ("b", BASE, HALF, 2), ("a", HEAD, ALL, 3)] {
        job.env.insert("GITHUB_SHA", commit.to_owned());
        job.env.insert("SOURCE_DATE_EPOCH", format!("170000000{time}"));
        job.measure(calls, &[]).ok();
        job.scratch.write(&format!("runs/{run}/witness-figures.jsonl"), job.scratch.read(&job.output("figures-path")));
    }
    holds(&job.scratch.read(&job.output("badge-path")), &["MC/DC: 100.0%"]);
    job.measure("both:0,0", &[]).ok();
    let export = |baseline: &str| job.scratch.witness(&["viz-export", "--out=site", "--baseline", baseline]);
    export("runs").ok();
    let page = job.scratch.read("site/index.html");
    let points = page.split("<title>").filter_map(|rest| Some(rest.split_once("</title>")?.0.replace("&#x2f;", "/")));
    let points: Vec<String> = points.filter(|point| point.contains(": MC/DC ")).collect();
    assert_eq!(points, ["ba5e000: MC/DC 50.0%", "4ead000: MC/DC 100.0%", "no commit: MC/DC 0.0%"]);

    job.scratch.write("bad.jsonl", job.scratch.read("runs/a/witness-figures.jsonl") + "{}\n");
    export("bad.jsonl").exits(1).says("bad.jsonl: line 2 is not a line of figures");
    export("runner/../site/witness-pages").exits(1).says("holds no witness-figures.jsonl and no evidence");
}
