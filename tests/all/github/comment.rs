//! One comment per key, whatever GitHub answers.

use super::hub::{BOT, Fault, Hub};
use super::job::{ALL, HALF, Job, holds};

const MARKER: &str = "<!-- witness:default -->";

#[test]
fn our_comment_on_page_two_is_updated_and_nobody_elses() {
    let job = Job::pull_request();
    for index in 0..130 {
        job.hub.state().add_comment("someone", &format!("{}{MARKER}\nwhy?", ["", "> "][index % 2]));
    }
    job.hub.state().add_comment(BOT, &format!("{MARKER}\nold"));
    let before = job.hub.state().comments.clone();
    job.measure(HALF, &[]).ok();
    assert!(job.hub.comment().starts_with(&format!("{MARKER}\n### ℹ️ MC/DC 50.0%")));
    assert_eq!(job.hub.state().comments[..130], before[..130]);
    job.measure(HALF, &[]).ok();
    assert_eq!([job.hub.count("POST"), job.hub.count("PATCH")], [0, 1]);
}

#[test]
fn each_key_has_its_own_comment_and_a_personal_token_finds_its_owners() {
    let job = Job::pull_request();
    job.hub.state().user = Some("robot");
    job.hub.state().add_comment("robot", &format!("> {MARKER}\nA reply."));
    for (key, calls) in [("default", HALF), ("a --> b/c", HALF), ("default", ALL), ("a --> b/c", ALL)] {
        job.measure(calls, &["--comment-key", key]).ok();
    }
    assert_eq!(job.output("artifact-name"), "witness-evidence-a%20--%3E%20b%2Fc");
    assert_eq!([job.hub.count("POST"), job.hub.count("PATCH")], [2, 2]);
    job.measure(HALF, &["--comment=false"]).ok();
    assert_eq!([job.hub.count("POST"), job.hub.count("PATCH")], [2, 2]);
}

#[test]
fn a_502_never_posts_twice() {
    for (late, posts) in [(true, 1), (false, 2)] {
        let job = Job::pull_request();
        job.hub.state().faults.push(Fault { request: "POST", status: 502, times: 1, late, ..Fault::default() });
        job.measure(ALL, &[]).ok();
        holds(&job.hub.comment(), &["100.0%"]);
        assert_eq!(job.hub.count("POST"), posts);
    }
}

#[test]
fn rate_limits_are_waited_out_unless_they_last_too_long() {
    let exhausted =
        |reset: i64| vec![("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset", reset.to_string())];
    let in_an_hour = jiff::Timestamp::now().as_second() + 3600;
    for (status, headers, said, comments) in [
        (429, [vec![("retry-after", "1".to_owned())], exhausted(in_an_hour)].concat(), "a wait of 1 s", 1),
        (403, exhausted(0), "a wait of 1 s", 1),
        (403, exhausted(in_an_hour), "rate limited for", 0),
    ] {
        let job = Job::pull_request();
        job.hub.state().faults.push(Fault { request: "POST", status, times: 1, headers, late: false });
        job.measure(ALL, &[]).ok().says(said);
        assert_eq!(job.hub.state().comments.len(), comments);
    }
}

#[test]
fn a_422_is_answered_with_a_brief_comment_and_then_with_a_warning() {
    let job = Job::pull_request();
    job.hub.fail("POST", 422, 3);
    job.measure(ALL, &[]).ok().says("::warning title=witness::The result is in the job summary");
    holds(&job.summary(), &["100.0%", "422"]);
    job.measure(ALL, &[]).ok();
    holds(&job.hub.comment(), &["100.0%"]);
}

#[test]
fn a_missing_permission_is_named_and_a_failed_list_of_files_only_warns() {
    let job = Job::pull_request();
    job.hub.fail("POST", 403, 1);
    job.hub.fail("GET /pulls/7/files", 404, 1);
    let ran = job.measure(ALL, &[]).ok().says("`pull-requests: write`");
    ran.says("::warning title=witness::The changed files could not be listed");
}

#[test]
fn a_runners_proxy_is_used() {
    // The loopback GitHub reads only a request's path, so it also serves as a proxy.
    let (mut job, proxy) = (Job::pull_request(), Hub::start());
    job.env.extend(["http_proxy", "HTTP_PROXY"].map(|name| (name, proxy.url())));
    job.env.extend(["no_proxy", "NO_PROXY"].map(|name| (name, String::new())));
    job.measure(ALL, &[]).ok();
    holds(&proxy.comment(), &["100.0%"]);
    assert_eq!(job.hub.count(""), 0);
}
