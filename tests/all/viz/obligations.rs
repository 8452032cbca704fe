//! Arms, `?`, macro conditions, statements, the account and justifications, on the pages and through the API.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};
use witness_core::model::McdcReport;

use super::api::assert_fields;
use super::gauge;
use super::pages::{assert_holds, follow_links};
use super::served::Served;
use crate::support::Scratch;

fn serve(report: &McdcReport) -> (Scratch, Served) {
    let scratch = gauge::write(&[("gauge", report)]);
    let served = Served::start(&scratch, &["--reports-dir=reports"]);
    (scratch, served)
}

/// What a reader sees of a page, on one line.
#[track_caller]
fn read(served: &Served, route: &str) -> String {
    let reply = served.get(route);
    assert_eq!(reply.status, 200, "{}", reply.body);
    let text = Regex::new("</?(code|wbr|a|span|b)( [^>]*)?>").unwrap().replace_all(&reply.body, "");
    let text = Regex::new(r"(<[^>]*>|\s)+").unwrap().replace_all(&text, " ");
    let entities = [("&#x2f;", "/"), ("&#x27;", "'"), ("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
    entities.iter().fold(text.into_owned(), |text, (entity, character)| text.replace(entity, character))
}

#[track_caller]
fn assert_shows(served: &Served, route: &str, texts: &[&str]) {
    let page = read(served, route);
    texts.iter().for_each(|text| assert_holds(&page, text));
}

fn texts(entries: &Value) -> Vec<&str> {
    entries.as_array().unwrap().iter().map(|entry| entry["text"].as_str().unwrap()).collect()
}

#[test]
fn uncovered_has_conditions_and_arms_and_no_configuration() {
    let (_scratch, served) = serve(&gauge::report());
    let all = served.get("/api/v1/uncovered").json(200);
    assert_eq!(all, served.tool("list_uncovered_conditions", json!({})));
    let conditions = ["halve(level)?", "hot", "hot", "dry", "lit", "LIMIT > 0", "(x) < 10", "lit", "x < MAX", "x > 1"];
    assert_eq!(
        texts(&all),
        [&conditions[..], &["x == 119", "sign", "Mode::Off", "Mode::Idle", "Mode::Eco", "Mode::Test"]].concat()
    );
    assert_fields(&all[0], json!({ "kind": "condition", "lack": "never returned early", "testable": true }));
    assert_fields(
        &all[14],
        json!({ "kind": "arm", "match_id": 0, "arm_index": 3, "source_line": 5, "status": "missed", "decision_id": null }),
    );

    let ask = |query: &str| served.get(&format!("/api/v1/uncovered?{query}")).json(200);
    let others = ask("testable=false");
    assert_eq!(texts(&others), ["LIMIT > 0", "x < MAX", "x > 1", "Mode::Off", "Mode::Idle", "Mode::Test"]);
    assert_fields(&others[3], json!({ "obstacle": "merged", "lack": "is not measured", "justified": false }));
    assert_fields(&others[0], json!({ "obstacle": "constant", "justified": false }));
    assert_fields(&others[1], json!({ "obstacle": null, "justified": true }));
    assert_eq!(texts(&ask("kind=statement")), ["unreachable!()", "log(x);"]);
    assert_eq!(texts(&ask("kind=function")), ["unused"]);
    assert_fields(&ask("kind=switch")[0], json!({ "switch_id": 0, "lack": "has 1 target that no test took" }));
    assert_eq!(texts(&ask("kind=all")).len(), 20);
    assert_holds(served.get("/api/v1/uncovered?kind=arms").json(400)["error"].as_str().unwrap(), "`arm`");
    let configuration = served.get("/api/v1/gap/gauge/1/0").json(200);
    assert_fields(&configuration, json!({ "configuration": true, "testable": false, "test_stub": null }));
}

#[test]
fn in_older_evidence_what_has_no_code_or_cannot_be_followed_asks_for_no_test() {
    let mut report = McdcReport { analysis: 2, ..gauge::report() };
    report.matches[0].note = Some("not compiled: it can never run".to_owned());
    report.files[0].items_missed[1].line = 3;
    let (_scratch, served) = serve(&report);
    let others = served.get("/api/v1/uncovered?kind=all&testable=false").json(200);
    for text in ["Mode::Eco", "log(x);"] {
        let entry = others.as_array().unwrap().iter().find(|entry| entry["text"] == text).unwrap();
        assert_fields(entry, json!({ "obstacle": "not compiled", "action": "It can never run." }));
    }

    report.files[0].items_run.statements = 0;
    let (_scratch, served) = serve(&report);
    assert_eq!(served.get("/api/v1/uncovered?kind=call&testable=true").json(200), json!([]));
    assert_eq!(served.get("/api/v1/uncovered?kind=call").json(200)[0]["obstacle"], "reshaped");
}

#[test]
fn agents_get_a_matchs_arms_and_the_account() {
    let (_scratch, served) = serve(&gauge::report());
    let found = served.tool("get_match_arms", json!({ "verdict": "gauge", "match_id": 0 }));
    assert_eq!(found, served.get("/api/v1/match/gauge/0").json(200));
    let statuses: Vec<_> = found["obligations"].as_array().unwrap().iter().map(|arm| &arm["status"]).collect();
    assert_eq!(statuses, ["merged", "merged", "taken", "missed", "taken", "missed"]);
    assert_holds(found["obligations"][3]["rationale"].as_str().unwrap(), "`match mode` takes `Mode::Eco`");
    assert_holds(served.get("/api/v1/match/gauge/1").json(404)["error"].as_str().unwrap(), "no match 1");

    let account = served.tool("get_account", json!({ "verdict": "gauge" }));
    assert_eq!(account, served.get("/api/v1/account/gauge").json(200));
    assert_eq!(account["configured_out"][0]["predicate"], "cfg(windows)");
    assert_eq!(account["generated"][0]["name"], "PartialEq");
    assert_eq!(account["out_of_scope"][0]["pattern"], "vendor/**");
    assert_eq!(account["remapped"][0]["from"], "/build/agent");
    assert_fields(&account["justifications"][0], json!({ "approved_by": "A. Assessor", "ticket": "SAF-17" }));
    assert_eq!(texts(&account["justifications"][1]["excuses"]), ["Mode::Test", "", "unreachable!()"]);
    // 134 conditions that count, and six arms, of which the two that are merged are not covered.
    assert_eq!(account["levels"]["source"], json!({ "covered": 124, "total": 140, "justified": 2 }));
    assert_eq!(served.get("/api/v1/summary").json(200)["metrics"]["function"]["total"], 2);
}

#[test]
fn each_kind_of_gap_is_put_in_its_own_words() {
    let (_scratch, served) = serve(&gauge::report());
    let early = ["halve(level)? never returned early.", "Add a test in which halve(level)? returns early."];
    assert_shows(&served, "/gap/gauge/0/0", &early);
    assert_shows(&served, "/gap/gauge/1/0", &["It only selects a configuration"]);
    assert_shows(&served, "/gap/gauge/4/1", &["As compiled: ((x) > 0 && (x) < 10) || lit", "part of IN_RANGE!(x)."]);
    let arms = ["Add a test in which match mode takes Mode::Eco.", "took it or Mode::Idle.", "arm = \"Mode::Eco\""];
    assert_shows(&served, "/arm/gauge/0/3", &arms);
    assert_shows(&served, "/switch/gauge/0", &["The switch has 1 target that no test took."]);
    assert_shows(&served, "/verdict/gauge/never-run/0", &["statement log(x);", "call log(x)", "function unused"]);
    assert_shows(&served, "/", &["statement 33.3%", "function 50.0%", "call 50.0%", "124 of 140 at source level"]);
    for route in ["/arm/gauge/0/6", "/match/gauge/1", "/targets/gauge/0/1"] {
        assert_eq!(served.get(route).status, 404, "{route}");
    }
}

#[test]
fn the_source_marks_the_very_arm_condition_or_statement() {
    let (_scratch, served) = serve(&gauge::report());
    let page = served.get("/source/gauge/0/0").body;
    let (marks, tags) =
        (Regex::new(r#"<a class="mark ([\w-]+)"[^>]*>(.*?)</a>"#).unwrap(), Regex::new("<[^>]*>").unwrap());
    let found: Vec<_> =
        marks.captures_iter(&page).map(|m| format!("{} {}", &m[1], tags.replace_all(&m[2], ""))).collect();
    let arms = [
        "not-measured Mode::Off",
        "not-measured Mode::Idle",
        "taken Mode::Low",
        "missed Mode::Eco",
        "taken Mode::High",
    ];
    let rest = ["justified Mode::Test", "configuration cfg!(debug_assertions)", "gap hot", "missed log(x);"];
    assert_eq!(found[..10], [&["gap halve(level)?"], &arms[..], &rest].concat());
    assert!(found.contains(&"gap IN_RANGE!(x)".to_owned()));
    assert_holds(&page, "2&#x2f;6 taken");
    assert_holds(&page, "<li id=L20 class=off>");
}

#[test]
fn the_account_and_what_each_justification_excuses_are_shown() {
    let (_scratch, served) = serve(&gauge::report());
    for route in ["/", "/verdict/gauge"] {
        assert_shows(&served, route, &["by exclude vendor/**", "/build/agent is reported as src"]);
    }
    let rules =
        ["It matches exclude vendor/**. 2 functions, 7 branches", "cfg(windows)", "derive: PartialEq", "/build/agent"];
    assert_shows(&served, "/verdict/gauge/account/0", &rules);
    let approval = "approved by A. Assessor, dated 2026-03-04, ticket SAF-17";
    let excused =
        ["condition x < MAX at src/gauge.rs:15", "arm Mode::Test at", "statement unreachable!() at", approval];
    assert_shows(&served, "/verdict/gauge/justifications/0", &excused);
    assert_shows(&served, "/matrix", &["x < MAX is justified as defensive: The caller bounds x.", approval]);

    let (_scratch, served) = serve(&gauge::broadly_justified());
    assert_shows(&served, "/verdict/gauge/justifications/0", &["it excuses every arm", "arm Mode::Eco at"]);
    assert_shows(&served, "/verdict/gauge", &["1 justification may excuse more than was meant"]);
}

#[test]
fn counts_alone_are_not_measured() {
    let (_scratch, served) = serve(&gauge::counted());
    for route in ["/", "/verdict/gauge", "/source/gauge/0/0", "/decision/gauge/2", "/match/gauge/0"] {
        let page = read(&served, route);
        assert_holds(&page, "not measured");
        assert!(!page.contains("0.0%") && !page.contains("Add a test"), "{page}");
    }
    assert!(!served.get("/source/gauge/0/0").body.contains("class=missed"));
    assert_eq!(served.get("/api/v1/verdicts").json(200)[0]["status"], "not_measured");
    assert_eq!(served.get("/api/v1/summary").json(200)["not_measured"], json!(["gauge"]));
    assert_fields(
        &served.get("/api/v1/uncovered").json(200)[0],
        json!({ "obstacle": "not measured", "testable": false }),
    );
}

#[test]
fn a_stub_fits_either_way_of_listing_tests() {
    let (_scratch, served) = serve(&gauge::report());
    let advice = served.get("/api/v1/gap/gauge/2/2").json(200);
    let filled = |field: &str| advice[field].as_str().unwrap().replace("ARGUMENTS", "1").replace("RESULT", "0");
    let tables = format!("[[verdict]]\n[[verdict.test]]\nname = 'old'\n{}", filled("test_stub"));
    let array = format!("[[verdict]]\ntest = [\n{{ name = 'old' }},\n{}]", filled("inline_test_stub"));
    let [tables, array] = [tables, array].map(|text| text.parse::<toml::Table>().unwrap());
    assert_eq!(tables, array);
    assert_eq!(array["verdict"][0]["test"].as_array().unwrap().len(), 3);
}

#[test]
fn the_site_has_no_broken_link_no_markup_and_no_path_of_the_builders() {
    let scratch = gauge::evidence();
    scratch.witness(&["viz-export", "--reports-dir=reports", "--out=site"]).ok();
    let files = walkdir::WalkDir::new(scratch.path("site")).into_iter().flatten().filter(|file| file.path().is_file());
    let named = |file: walkdir::DirEntry| {
        let path = file.path().strip_prefix(scratch.path("site")).unwrap().to_str().unwrap().to_owned();
        (path, std::fs::read_to_string(file.path()).unwrap())
    };
    let site: BTreeMap<_, _> = files.map(named).collect();
    follow_links(&site);
    for (path, page) in site.iter().filter(|(path, _)| path.ends_with(".html")) {
        assert!(!page.contains("<img") && !page.contains("builder") && !page.contains('`'), "{path}");
    }
    assert_holds(
        &site["witness-pages/gauge/decisions-2.html"].replace("&#x2f;", "/"),
        "at nom-8.0.0/src/number.rs:1312",
    );
}
