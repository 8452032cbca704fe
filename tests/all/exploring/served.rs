//! The MCP tool and the gap page, which only a server that was started on a project has.

use serde_json::json;

use super::*;
use crate::support::repository;
use crate::viz::served::Served;

fn measured() -> Scratch {
    let scratch =
        project(&format!("(module {})", function("f", "i32", "(i32.eq (local.get 0) (i32.const 4711))")), &["f:0"]);
    scratch.write(
        "witness.toml",
        scratch.read("witness.toml").replace(VERDICT, &format!("{VERDICT}build = 'touch built'\n")),
    );
    scratch.witness(&["suite", "--no-build"]).ok();
    scratch
}

fn has_tool(served: &Served) -> bool {
    list(&served.rpc("tools/list", json!({}))["result"]["tools"]).iter().any(|tool| tool["name"] == "explore")
}

#[test]
fn evidence_alone_runs_no_code() {
    let scratch = measured();
    let served = Served::start(&scratch, &[]);
    assert!(!has_tool(&served));
    assert!(served.rpc("tools/call", json!({ "name": "explore", "arguments": {} }))["error"].is_object());
    let headers = format!("Host: {}\r\nContent-Type: application/json\r\n", served.address);
    assert!(
        served.request("POST /api/v1/explore", &headers, "{}").json(404)["error"]
            .as_str()
            .unwrap()
            .contains("--config")
    );
    assert!(!scratch.path("built").exists());
}

#[test]
fn an_agent_gets_the_input_from_a_server_on_a_project() {
    let scratch = measured();
    let served = Served::start(&scratch, &["--config=witness.toml"]);
    assert!(has_tool(&served) && !scratch.path("built").exists());
    assert_eq!(invoked(&served.tool("explore", json!({ "verdict": "v", "budget": 600 }))["found"]), ["f:4711"]);
    assert!(served.tool("explore", json!({ "budget": -1 }))["error"].as_str().unwrap().contains("`budget`"));
    assert!(served.tool("explore", json!({ "verdict": "w" }))["error"].as_str().unwrap().contains("no verdict `w`"));
}

#[test]
#[ignore = "needs chromium and playwright"]
fn the_gap_page_shows_the_input() {
    let scratch = measured();
    let (served, chromium) =
        (Served::start(&scratch, &["--config=witness.toml"]), scratch.tool("--path", &["chromium"]).ok().stdout);
    let script = repository().join("tests/all/exploring/page.py");
    scratch.tool("python", &[script.to_str().unwrap(), chromium.trim(), &served.url()]).ok();
}
