//! Outside harnesses: both protocols, the Node example, and harnesses that misbehave.

use std::process::Command;

use serde_json::json;

use super::{YEARS, probed, rows_of_years};
use crate::support::{Ran, Scratch, WITNESS, blocks, repository};

/// Uses only what harnesses for witness 0.x use: it finds globals by prefix, and sends `outcome`.
const OLD_STYLE: &str = r#"
const fs = require("fs");
const { exports: e } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.env.WITNESS_MODULE)));
JSON.parse(fs.readFileSync(process.env.WITNESS_MANIFEST)).branches.forEach((b) => e["__witness_counter_" + b.id].value);
const read = (prefix) => {
  const found = {};
  for (const name in e) if (name.startsWith(prefix)) found[name.replace(prefix, "")] = Number(e[name].value);
  return found;
};
const rows = [2001, 2004, 2100, 2000].map((year) => {
  e.__witness_trace_reset();
  e.__witness_row_reset();
  const outcome = e.leap(year);
  const trace_b64 = Buffer.from(e.__witness_trace.buffer).toString("base64");
  return { name: "row-" + year, outcome, brvals: read("__witness_brval_"), brcnts: read("__witness_brcnt_"), trace_b64 };
});
const schema = "witness-harness-" + process.argv[2];
const counters = read("__witness_counter_");
fs.writeFileSync(process.env.WITNESS_OUTPUT, JSON.stringify(process.argv[2] == "v1" ? { schema, counters } : { schema, counters, rows }));
"#;

fn node(version: u8, script: &str) -> String {
    format!("'{}' node{version} {script}", repository().join("scripts/tool").display())
}

fn example(version: u8, specs: &[&str]) -> String {
    node(version, &format!("'{}' {}", repository().join("examples/node-harness/run.mjs").display(), specs.join(" ")))
}

fn writes(scratch: &Scratch, output: impl ToString) -> Ran {
    scratch.write("canned", output.to_string()).run_probed(&["--harness", r#"cp canned "$WITNESS_OUTPUT""#])
}

#[test]
#[ignore = "needs clang and node"]
fn one_module_gives_the_same_tables_embedded_and_under_node_22_and_20() {
    let scratch = Scratch::new();
    scratch.write("leap.c", include_str!("../../../examples/node-harness/leap.c")).compile("leap.c", 0).probe(&[]);
    let specs = ["is_leap:2001", "is_leap:2004", "is_leap:2100", "is_leap:2000"];
    let measured = || (scratch.last_tables(), scratch.last_hits("is_leap"), scratch.last_report()["metrics"].clone());
    scratch.run_calls(&specs, &[]).ok();
    let embedded = measured();
    assert_eq!(embedded.2["mcdc"]["covered"], 3);

    scratch.run_probed(&["--harness", &example(22, &specs)]).ok();
    assert_eq!(measured(), embedded);
    scratch.run_probed(&["--harness", &example(20, &specs)]).exits(1);
    scratch.probe(&["--single-memory"]).run_probed(&["--harness", &example(20, &specs)]).ok();
    assert_eq!(measured(), embedded);
}

#[test]
#[ignore = "needs clang and node"]
fn the_manuals_commands_work() {
    let commands = blocks(include_str!("../../../docs/harnesses.md"), "sh").concat();
    let scratch = Scratch::new();
    for name in ["leap.c", "run.mjs"] {
        scratch.write(name, std::fs::read(repository().join("examples/node-harness").join(name)).unwrap());
    }
    let script = format!(
        r#"PATH=$(dirname "$("$0" --path node22)"):$(dirname '{WITNESS}'):$PATH
           clang() {{ "$0" clang "$@"; }}
           {commands}"#
    );
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).arg(repository().join("scripts/tool")).current_dir(scratch.root());
    Ran::of(shell.env("WITNESS_CACHE", scratch.path("cache"))).ok().says("4 passed");
}

#[test]
#[ignore = "needs node"]
fn a_row_that_failed_keeps_what_it_reached() {
    let scratch = probed("", r#"(func (export "trap") (drop (call $leap (i32.const 2004))) unreachable)"#);
    scratch.run_probed(&["--harness", &example(22, &["trap", YEARS[0]])]).exits(3).says("unreachable");
    assert_eq!(scratch.last_results(), ["failed", "passed"]);
    assert_eq!(scratch.last_rows("leap"), [(vec![0], 2), (vec![1], 1)]);
}

#[test]
#[ignore = "needs node"]
fn harnesses_written_for_0x_work() {
    let scratch = probed("", "");
    scratch.write("old.cjs", OLD_STYLE).run_probed(&["--harness", &node(22, "old.cjs v2")]).ok();
    assert_eq!(scratch.last_rows("leap"), rows_of_years());
    scratch.run_probed(&["--harness", &node(22, "old.cjs v1")]).ok().says("MC/DC was not measured");
    assert_eq!(scratch.last_hits("leap"), [1, 1, 1]);
}

#[test]
fn counts_alone_prove_nothing() {
    let scratch = probed("", "");
    let counters = json!({"0": 12, "1": "18446744073709551615", "2": 1e3});
    let v1 = json!({"schema": "witness-harness-v1", "counters": counters});
    let untraced = json!({"schema": "witness-harness-v2", "counters": counters, "rows": [{"name": "a", "brvals": {}}]});
    for output in [v1.to_string(), format!("\u{feff}{v1:#}\r\n"), untraced.to_string()] {
        writes(&scratch, output).ok().says("MC/DC was not measured");
        assert_eq!(scratch.last_hits("leap"), [12, u64::MAX, 1000]);
        assert_eq!(scratch.last_report()["overall"]["conditions_proved"], 0);
    }
}

#[test]
fn a_row_may_say_that_its_test_was_skipped() {
    let scratch = probed("", "");
    let rows = json!([{"name": "a"}, {"name": "b", "skipped": "no rig"}]);
    writes(&scratch, json!({"schema": "witness-harness-v2", "counters": {"0": 1}, "rows": rows})).ok().says("no rig");
    assert_eq!(scratch.last_results(), ["passed", "ignored"]);
}

#[test]
fn nonsense_is_refused() {
    let scratch = probed("", "");
    let v1 = |counters| json!({"schema": "witness-harness-v1", "counters": counters});
    let v2 = |rows| json!({"schema": "witness-harness-v2", "counters": {}, "rows": rows});
    let blank = "AAAA".repeat(100);
    for (output, reason) in [
        (json!("hello"), "not JSON of the harness protocol"),
        (json!({"schema": "witness-harness-v1"}), "missing field `counters`"),
        (json!({"schema": "witness-harness-v3", "counters": {}}), "its schema is `witness-harness-v3`"),
        (v1(json!({})), "measured nothing"),
        (v1(json!({"3": 1})), "no counter `3`"),
        (v1(json!({"0": -1})), "counter 0 is -1"),
        (v1(json!({"0": 0.5})), "counter 0 is 0.5"),
        (v2(json!([{"name": "a", "passed": false}])), "unknown field `passed`"),
        (v2(json!([])), "no test ran"),
        (v2(json!([{"name": "a", "trace_b64": "!"}])), "row `a`: `trace_b64` is not standard base64"),
        (v2(json!([{"name": "a", "trace_b64": "AA=="}])), "the trace has 1 bytes"),
        (v2(json!([{"name": "a", "trace_b64": "////".repeat(100)}])), "probes never make"),
        (v2(json!([{"name": "a", "trace_b64": blank}, {"name": "b"}])), "row `b`: it has no `trace_b64`"),
    ] {
        writes(&scratch, output).exits(1).says(reason);
    }
    scratch.probe(&["--single-memory"]);
    writes(&scratch, v2(json!([{"name": "a", "brvals": {"7": 1}}]))).exits(1).says("no brval `7`");
    writes(&scratch, v2(json!([{"name": "a", "brvals": {"0": -1}}]))).exits(1).says("probes never make");
    assert!(!scratch.path("witness-run.json").exists());
}

#[test]
fn a_harness_that_fails_hangs_or_writes_nothing_is_an_error() {
    let scratch = probed("", "");
    let paths = r#"cd / && test -f "$WITNESS_MODULE" && test -f "$WITNESS_MANIFEST""#;
    scratch.run_probed(&["--harness", paths]).exits(1).says("it wrote nothing");
    let ran = scratch.run_probed(&["--harness", "echo $((6 * 7)); exit 7"]).exits(1).says("exit status: 7");
    assert!(ran.stdout.is_empty() && ran.stderr.contains("42"));
    scratch.run_probed(&["--harness", "sh -c 'exit 7' | cat"]).exits(1).says("exit status: 7");
    // A survivor would hold standard error open, and be heard.
    let ran = scratch.run_probed(&["--harness", "(sleep 20; echo $((6 * 7))) & wait", "--timeout", "0.2"]);
    assert!(!ran.exits(1).says("did not end within 0.2 s").stderr.contains("42"));
}
