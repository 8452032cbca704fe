//! The server: its API, plain MCP calls, what it refuses, and new results.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::sample::YEARS;
use super::served::{Served, write_report};
use crate::support::Scratch;

fn serve(more_args: &[&str]) -> (Scratch, Served) {
    let scratch = Scratch::new();
    write_report(&scratch, "leap", &YEARS, 0);
    write_report(&scratch, "whole", &[2001, 2004, 2100, 2000], 0);
    let served = Served::start(&scratch, &[&["--reports-dir=reports"], more_args].concat());
    (scratch, served)
}

#[track_caller]
pub fn assert_fields(actual: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(name), Some(value), "{name} of {actual}");
    }
}

#[test]
fn the_api_gives_totals_verdicts_and_decisions() {
    let (_scratch, served) = serve(&[]);
    assert_eq!(served.get("/healthz").status, 200);
    // Both verdicts measure one file, which counts once, as `leap` has it.
    assert_fields(
        &served.get("/api/v1/summary").json(200),
        json!({
            "verdicts": 2, "branches": 6, "decisions_total": 3, "decisions_full_mcdc": 0,
            "conditions_total": 6, "conditions_proved": 2, "conditions_gap": 2, "conditions_dead": 2,
        }),
    );
    let verdicts = served.get("/api/v1/verdicts").json(200);
    assert_fields(&verdicts[0], json!({ "name": "leap", "branches": 3, "status": "partial", "conditions_proved": 2 }));
    let verdict = served.get("/api/v1/verdict/whole").json(200);
    assert_eq!(verdict, served.get("/api/v1/verdicts/whole").json(200));
    assert_eq!(verdict["decisions"][0]["status"], "full_mcdc");

    let decision = served.get("/api/v1/decision/leap/0").json(200);
    assert_fields(&decision, json!({ "id": 0, "source_line": 3, "status": "partial" }));
    assert_eq!(decision["truth_table"].as_array().unwrap().len(), 3);
    assert_eq!(decision["test_cases"]["2"]["name"], "year 2100");
}

#[test]
fn the_tools_and_the_api_give_the_same_answers() {
    let (_scratch, served) = serve(&[]);
    let table = served.tool("get_decision_truth_table", json!({ "verdict": "leap", "decision_id": 0 }));
    assert_eq!(table, served.get("/api/v1/decision/leap/0").json(200));
    let uncovered = served.tool("list_uncovered_conditions", json!({ "verdict": "leap" }));
    assert_eq!(uncovered, served.get("/api/v1/uncovered?verdict=leap").json(200));
    assert_fields(
        &uncovered[0],
        json!({
            "verdict": "leap", "decision_id": 0, "source_file": super::sample::FILE, "source_line": 3,
            "condition_index": 2, "branch_id": 0, "status": "gap",
        }),
    );

    let missing = |decision: u32, condition: u32| {
        let arguments = json!({ "verdict": "leap", "decision_id": decision, "condition_index": condition });
        let answer = served.tool("find_missing_witness", arguments);
        assert_eq!(answer, served.get(&format!("/api/v1/gap/leap/{decision}/{condition}")).json(200));
        answer
    };
    // The year 2000, against the row of 2100.
    assert_fields(&missing(0, 2), json!({ "status": "gap", "needed_row": [true, false, true], "paired_row_id": 1 }));
    assert_fields(&missing(0, 2)["alternatives"][0], json!({ "needed_row": [false, null, true], "paired_row_id": 0 }));
    assert_fields(&missing(0, 0), json!({ "status": "proved", "needed_row": null, "pair": [0, 2] }));
    let both = json!({ "needed_row": [true, true], "second_needed_row": [false, null], "paired_row_id": null });
    assert_fields(&missing(2, 0), both);
}

#[test]
fn long_lists_can_be_paged() {
    let (_scratch, served) = serve(&[]);
    let all = served.get("/api/v1/uncovered").json(200);
    assert_eq!(all.as_array().unwrap().len(), 7);
    let page = served.get("/api/v1/uncovered?offset=2&limit=3");
    assert_eq!(page.json(200), json!(all.as_array().unwrap()[2..5]));
    assert!(page.head.contains("x-total-count: 7"));
    assert_eq!(served.get("/api/v1/uncovered?offset=99").json(200), json!([]));
    assert_eq!(served.get("/api/v1/verdicts?offset=1").json(200)[0]["name"], "whole");
    let decisions = &served.get("/api/v1/verdict/leap?offset=1&limit=1").json(200)["decisions"];
    assert_eq!((decisions.as_array().unwrap().len(), &decisions[0]["id"]), (1, &json!(1)));

    let call = json!({ "name": "list_uncovered_conditions", "arguments": { "limit": 5 } });
    let content = &served.rpc("tools/call", call)["result"]["content"];
    assert_eq!(content[1]["text"], "There are 7 in all. Pass offset 5 for more.");
}

#[test]
fn errors_name_their_cause() {
    let (_scratch, served) = serve(&[]);
    for (path, status, cause) in [
        ("verdict/laep", 404, "Did you mean `leap`?"),
        ("decision/leap/3", 404, "no decision 3"),
        ("decision/leap/x", 400, "Cannot parse"),
        ("gap/leap/0/3", 404, "no condition 3"),
        ("uncovered?limit=-1", 400, "limit"),
        ("nothing", 404, "there is nothing at"),
    ] {
        let error = served.get(&format!("/api/v1/{path}")).json(status);
        assert!(error["error"].as_str().unwrap().contains(cause), "{path}: {error}");
    }
    let page = served.get("/verdict/%3Cimg%3E");
    assert!(page.status == 404 && page.body.contains("no verdict `&lt;img&gt;`"), "{}", page.body);
    for path in ["/source/leap/1/0", "/source/leap/0/1", "/verdict/leap/tests/1", "/gap/leap/0/3", "/signed/leap"] {
        assert_eq!(served.get(path).status, 404, "{path}");
    }

    let wrong = served.rpc("tools/call", json!({ "name": "find_missing_witness", "arguments": { "verdict": "leap" } }));
    assert_eq!(wrong["result"]["isError"], true);
    assert!(wrong["result"]["content"][0]["text"].as_str().unwrap().contains("decision_id"));
    assert!(served.rpc("tools/call", json!({ "name": "nope" }))["error"].to_string().contains("no tool `nope`"));
    let broken = served.post_mcp("{");
    assert!(broken.status >= 400 && broken.json(broken.status).get("error").is_some());
}

#[test]
fn plain_json_rpc_needs_no_session() {
    let (_scratch, served) = serve(&[]);
    let listed = served.post_mcp(r#"{"jsonrpc":"2.0","id":"a","method":"tools/list"}"#).json(200);
    assert_eq!((&listed["id"], listed["result"]["tools"].as_array().unwrap().len()), (&json!("a"), 5));
    let client = json!({ "name": "test", "version": "1" });
    let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client });
    assert_eq!(served.rpc("initialize", hello)["result"]["protocolVersion"], "2024-11-05");
}

#[test]
fn initialize_needs_no_parameters_on_either_transport() {
    let (scratch, served) = serve(&[]);
    for params in [r#","params":{}"#, r#","params":null"#, r#","params":{"protocolVersion":"2025-03-26"}"#, ""] {
        let hello = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"initialize"{params}}}"#);
        let version = if params.contains("2025") { "2025-03-26" } else { "2024-11-05" };
        assert_eq!(served.post_mcp(&hello).json(200)["result"]["protocolVersion"], version, "{hello}");

        let mut command = scratch.command(&["mcp", "--reports-dir=reports"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut ask = |message: &str| -> Value {
            writeln!(child.stdin.as_mut().unwrap(), "{message}").unwrap();
            serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap()
        };
        assert_eq!(ask(&hello)["result"]["protocolVersion"], version, "{hello}");
        assert!(ask(r#"{"jsonrpc":"2.0","id":2,"method":"tools/list"}"#)["result"]["tools"].is_array());
        drop(child.stdin.take());
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn batches_and_bad_messages_get_the_replies_of_json_rpc_on_either_transport() {
    let (scratch, served) = serve(&[]);
    let ping = |id: u32| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" });
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let hello =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": "2025-03-26" } });
    // Each reply as its id and its error's code.
    let brief = |reply: &Value| json!([reply["id"], reply["error"]["code"]]).to_string();
    let summary = |reply: Value| match reply.as_array() {
        Some(replies) => json!(replies.iter().map(brief).collect::<std::collections::BTreeSet<_>>()),
        None => json!(brief(&reply)),
    };

    let mut command = scratch.command(&["mcp", "--reports-dir=reports"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (message, status, expected) in [
        ("{".to_owned(), 400, json!("[null,-32700]")),
        (hello.to_string(), 200, json!("[1,null]")),
        (json!([ready, ping(2), ping(3), 7]).to_string(), 200, json!(["[2,null]", "[3,null]", "[null,-32600]"])),
        (json!([hello]).to_string(), 200, json!(["[1,-32600]"])),
        ("[]".to_owned(), 400, json!("[null,-32600]")),
        (r#"{"jsonrpc":"2.0","id":4}"#.to_owned(), 400, json!("[4,-32600]")),
    ] {
        assert_eq!(summary(served.post_mcp(&message).json(status)), expected, "{message}");
        writeln!(input, "{message}").unwrap();
        assert_eq!(summary(serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()), expected, "{message}");
    }
    assert_eq!(served.post_mcp(&json!([ready]).to_string()).status, 202);
    writeln!(input, "{}", json!([ready])).unwrap();
    drop(input);
    assert!(lines.next().is_none() && child.wait().unwrap().success());
}

#[test]
fn other_hosts_and_origins_are_refused_on_every_route() {
    let (_scratch, served) = serve(&["--allow-host=Coverage.test"]);
    for route in ["GET /", "GET /api/v1/summary", "GET /witness-pages/witness.js", "POST /mcp"] {
        let is_refused = |headers: &str| served.request(route, headers, "").status == 403;
        for headers in [
            "",
            "Host: other.test\r\n",
            "Host: localhost.other.test\r\n",
            "Host: 127.0.0.1.other.test\r\n",
            "Host: localhost\r\nOrigin: http://other.test\r\n",
            "Host: localhost:1\r\nOrigin: http://localhost:2\r\n",
            "Host: localhost\r\nOrigin: null\r\n",
        ] {
            assert!(is_refused(headers), "{route} with {headers}");
        }
        for headers in
            ["Host: [::1]:1\r\n", "Host: coverage.test\r\n", "Host: localhost:1\r\nOrigin: http://localhost:1\r\n"]
        {
            assert!(!is_refused(headers), "{route} with {headers}");
        }
    }
}

#[test]
fn no_file_outside_the_evidence_is_served() {
    let (scratch, served) = serve(&[]);
    scratch.write("outside.txt", "canary").write("reports/notes.txt", "canary").write("signed.dsse.json", "canary");
    // The report names this file, and it exists beside the evidence.
    scratch.write(super::sample::FILE, super::sample::source() + "canary");
    for path in [
        "/../outside.txt",
        "/witness-pages/../../outside.txt",
        "/witness-pages/..%2F..%2Foutside.txt",
        "/notes.txt",
        "/signed/..",
    ] {
        let reply = served.get(path);
        assert!(reply.status == 404 && !reply.body.contains("canary"), "{path}");
    }
    assert!(served.get("/source/leap/0/0").body.contains("does not hold the text"));

    std::fs::rename(scratch.path("reports/whole/report.json"), scratch.path("elsewhere.json")).unwrap();
    std::os::unix::fs::symlink(scratch.path("elsewhere.json"), scratch.path("reports/whole/report.json")).unwrap();
    scratch.witness(&["viz", "--reports-dir=reports", "--port=0"]).exits(1).says("is a link");
}

#[test]
fn new_results_replace_the_old_and_broken_ones_are_an_error() {
    let (scratch, served) = serve(&[]);
    let status = || served.get("/api/v1/gap/leap/0/2").json(200)["status"].clone();
    let revision = || served.get("/api/v1/revision").json(200);
    let before = revision();
    assert_eq!((status(), revision()), (json!("gap"), before.clone()));

    scratch.write("reports/leap/report.json", "{");
    assert!(served.get("/api/v1/summary").json(503)["error"].as_str().unwrap().contains("leap/report.json"));
    assert_eq!(served.get("/").status, 503);

    write_report(&scratch, "leap", &[2001, 2004, 2100, 2000], 0);
    assert_eq!(status(), "proved");
    assert_ne!(revision(), before);
}

#[test]
fn what_cannot_be_served_is_an_error_at_once() {
    let (scratch, served) = serve(&[]);
    scratch.write("empty/notes.txt", "").write("text.tar.gz", "text");
    for command in [&["viz", "--port=0"][..], &["mcp"], &["viz-export", "--out=site"]] {
        for (path, cause) in [("absent", "absent"), ("empty", "holds no NAME/report.json"), ("text.tar.gz", "archive")]
        {
            scratch.witness(&[command, &["--reports-dir", path]].concat()).exits(1).says(cause);
        }
    }
    let port = served.address.rsplit(':').next().unwrap();
    scratch.witness(&["viz", "--reports-dir=reports", "--port", port]).exits(1).says("cannot listen on 127.0.0.1");
    assert_eq!(scratch.witness(&["mcp", "--reports-dir=reports"]).ok().stdout, "");
}
