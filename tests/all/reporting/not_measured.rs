//! A figure that was not measured reads so in every output.

use serde_json::json;
use witness_core::judge::check_gate;
use witness_core::model::Gate;

use crate::github::sketch::Sketch;
use crate::support::Scratch;

/// Without its markup, and with single spaces.
fn words(text: &str) -> String {
    regex::Regex::new(r"(<[^>]*>|[\s|])+").unwrap().replace_all(text, " ").replace("&#x2f;", "/")
}

fn optimised() -> Sketch {
    Sketch::new().with("a.c:1", "f", "a && b", "TT F-").changed(|run| run.inventory.account.optimised_functions = 1)
}

#[test]
fn an_optimised_verdict_has_no_lines_statements_functions_or_calls() {
    let scratch = Scratch::new();
    scratch.write("reports/m/report.json", optimised().json());
    scratch.witness(&["viz-export", "--reports-dir=reports", "--out=site"]).ok();
    let report = |format: &str| scratch.witness(&["report", "--input=reports", "--format", format]).ok().stdout;
    for output in [report("mcdc"), report("mcdc-rollup"), report("markdown"), scratch.read("site/index.html")] {
        let output = words(&output);
        for figure in ["line", "statement", "function", "call"] {
            assert!(output.contains(&format!("{figure} not measured")), "{figure} in {output}");
        }
        assert!(output.contains("MC/DC 50.0%") && !output.contains("n/a"), "{output}");
    }
    let unmet = check_gate(&optimised().report(), &Gate { statement: Some(1.0), ..Default::default() });
    assert!(unmet[0].summary.starts_with("statement is not measured, since code in scope is optimised"));
}

#[test]
#[ignore = "needs genhtml and xmllint"]
fn lcov_and_cobertura_give_optimised_code_branches_and_no_lines() {
    let scratch = Scratch::new();
    scratch.write("a.c", "1\n").write("witness-run.json", json!(optimised().finish()).to_string());
    scratch.witness(&["lcov", "--run=witness-run.json"]).ok();
    let lcov = scratch.read("lcov.info");
    assert!(lcov.contains("BRF:4\nBRH:3") && lcov.contains("LF:0") && !lcov.contains("\nDA:"), "{lcov}");
    // genhtml passes over such a file, and reads the others.
    let other = format!("SF:{}\nDA:1,1\nend_of_record\n", scratch.write("b.c", "1\n").path("b.c").display());
    scratch.write("both.info", lcov + &other);
    scratch.tool("genhtml", &["--branch-coverage", "both.info", "-o", "html"]).ok().says("(1 of 1 line)");
    let cobertura = scratch.witness(&["report", "--format=cobertura"]).ok().says(r#"branches-valid="2""#);
    let cobertura = cobertura.says(r#"lines-valid="0""#).stdout;
    assert!(!cobertura.contains("<line "), "{cobertura}");
    scratch.write("cobertura.xml", cobertura).tool("xmllint", &["--noout", "cobertura.xml"]).ok();
}

#[test]
fn a_harness_that_gives_counts_only_has_no_figure() {
    let scratch = Scratch::new();
    let module = r#"(module (func (export "f") (param i32) (if (local.get 0) (then nop) (else nop))))"#;
    scratch.wat("m.wasm", module).write("counts.json", r#"{"schema":"witness-harness-v1","counters":{"0":1,"1":1}}"#);
    let verdict = "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\nharness = 'cp counts.json \"$WITNESS_OUTPUT\"'\n";
    let board = scratch.write("witness.toml", verdict).witness(&["suite"]).ok().stdout;

    let evidence = "witness-output/compliance/verdict-evidence";
    let report = |format: &str| scratch.witness(&["report", "--input=witness-output", "--format", format]).ok().stdout;
    let page = |name: &str| scratch.read(&format!("{evidence}/{name}.html"));
    let pages = [page("suite-index"), page("traceability-matrix")];
    for output in [board, report("mcdc"), report("mcdc-rollup"), report("markdown")].iter().chain(&pages) {
        // The share of the code that is in scope is no coverage figure.
        let output = words(output).replace("100.0% of the module", "");
        let has_figure = [".0%", "n/a", "0 of 1 "].iter().any(|figure| output.contains(figure));
        assert!(output.contains("not measured") && !has_figure, "{output}");
    }
    assert_eq!(scratch.json(&format!("{evidence}/traceability-matrix.json"))["verdicts"][0]["not_measured"], true);

    // The verifying page shows this.
    let key = format!("--public-key={evidence}/verifying-key.pub");
    let verified = scratch.witness(&[
        "verify",
        "witness-output/compliance-evidence.tar.gz",
        &key,
        "--check-content",
        "--format=json",
    ]);
    let figures = json!(["line", "branch", "condition", "mcdc", "statement", "function", "call"]);
    assert_eq!(verified.ok().json()["scope"][0]["not_measured"], figures);
}
