//! Cobertura, JUnit, SARIF, Markdown and LCOV, as outside programs read them.

use serde_json::json;
use witness_core::model::{Place, TestCase, TestResult};

use super::job::{ALL, ARCHIVE, Job, holds};
use super::sketch::Sketch;
use crate::support::{Ran, Scratch, blocks, repository};

const ODD: &str = "<a href='x'>&amp;\"]]> [l](u) **b**";

/// Of 4 lines 3 ran. Both outcomes of the decision were seen, 3 of its 4 values, and 1 of 3 choices.
fn sample() -> Sketch {
    let run = Sketch::new().with("src/a b#.rs:1", ODD, &format!("a && {ODD}"), "TT F-");
    let run = run.matching(2, &["A | B", "C = D"], &["A"]);
    let run =
        run.statement(1, "if", true).statement(2, "match", true).statement(3, "x", true).statement(4, "y();", false);
    run.changed(|run| {
        run.inventory.functions[0].place = Some(Place(0, 1));
        let results =
            [(ODD, TestResult::Failed), ("slow\u{1}\u{ffff}", TestResult::TimedOut), ("off", TestResult::Ignored)];
        let detail = |result| (result == TestResult::Failed).then(|| format!("{ODD}\nmore"));
        run.tests.extend(results.map(|(name, result)| TestCase {
            name: name.to_owned(),
            result,
            detail: detail(result),
            ..Default::default()
        }));
    })
}

fn exported(run: &Sketch) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("witness-run.json", json!(run.finish()).to_string());
    for format in ["cobertura", "junit", "sarif", "markdown"] {
        scratch.write(format, scratch.witness(&["report", "--format", format, "--path-prefix=lib/"]).ok().stdout);
    }
    scratch
}

#[test]
#[ignore = "needs pycobertura, junitparser, sarif-tools, xmllint and cmark-gfm"]
fn outside_programs_read_the_figures_and_users_text_stays_text() {
    let scratch = exported(&sample());
    scratch.tool("xmllint", &["--noout", "cobertura", "junit"]).ok();
    let reader = repository().join("tests/all/github/exports.py");
    let read = scratch.tool("python-formats", &[reader.to_str().unwrap()]).ok().json();

    let lines = json!({ "lib/src/a b#.rs": [[1, "hit"], [2, "partial"], [3, "hit"], [4, "miss"]] });
    assert_eq!(
        read["cobertura"],
        json!({ "lines": lines, "branch_rate": 0.5, "methods": [ODD], "totals": [3, 4, 3, 6] })
    );
    let cases = json!([
        ["m", "t_F-", []],
        ["m", "t_TT", []],
        ["m", "t_A", []],
        ["m", ODD, [["Failure", ODD]]],
        ["m", "slow\\u{1}\u{fffd}", [["Error", "timed out"]]],
        ["m", "off", [["Skipped", "ignored"]]],
    ]);
    assert_eq!(read["junit"], cases);
    let uri = "lib/src/a%20b%23.rs";
    let remedy = "the code does not tell it from another arm; give it code of its own, or justify it";
    let merged = |arm: &str| format!("`{arm}` of `match x` is not measured: {remedy}");
    let results = json!([
        ["unproved-condition", uri, 1, format!("`{}` was never false: needs `TF`", ODD.replace("](", "] ("))],
        ["untaken-arm", uri, 3, "`B` of `match x` was never taken"],
        ["untaken-arm", uri, 4, merged("C")],
        ["untaken-arm", uri, 4, merged("D")],
        ["unreached-code", uri, 4, "the statement `y();` never ran"],
    ]);
    assert_eq!(read["sarif"], results);

    let html = scratch.tool("cmark-gfm", &["--unsafe", "-e", "table", "markdown"]).ok().stdout;
    let shown = ODD.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    holds(&html, &["MC/DC 33.3%: 2 failed tests</h3>", &format!("<td><code>{shown}</code>"), "Untaken arms (3)"]);
    assert!(!html.contains("<a ") && !html.contains("<strong>b"), "{html}");
}

#[test]
#[ignore = "needs genhtml"]
fn lcovs_branches_are_the_values_of_conditions_and_the_arms_without_configuration() {
    for (is_configuration, branches) in [(false, "(4 of 8 branches)"), (true, "(2 of 6 branches)")] {
        let scratch = exported(
            &sample().changed(|run| run.inventory.decisions[0].conditions[0].configuration = is_configuration),
        );
        scratch.write("src/a b#.rs", "1\n2\n3\n4\n").witness(&["lcov", "--run=witness-run.json"]).ok();
        scratch
            .tool("genhtml", &["--branch-coverage", "lcov.info", "-o", "html"])
            .ok()
            .says("(3 of 4 lines)")
            .says(branches);
    }
}

#[test]
fn a_justified_gap_is_no_alert() {
    let gap = Sketch::new().with("a.c:1", "f", "a && b", "TT F-");
    let alerts = |sketch: Sketch| exported(&sketch).json("sarif")["runs"][0]["results"].as_array().unwrap().len();
    assert_eq!([alerts(gap.clone()), alerts(gap.justifying("b"))], [1, 0]);
}

#[test]
fn evidence_gives_what_its_run_gives_and_a_verdict_is_chosen_by_name() {
    let job = Job::push("refs/heads/main");
    job.measure(ALL, &[]).ok();
    let report = |input: &str, args: &[&str]| job.scratch.witness(&[&["report", "--input", input], args].concat());
    for format in ["--format=text", "--format=json", "--format=mcdc-json", "--format=sarif"] {
        let of_run = report("witness-output/compliance/verdict-evidence/m/run.json", &[format]).ok().stdout;
        assert_eq!(report(ARCHIVE, &[format]).ok().stdout, of_run);
        assert_eq!(report("witness-output", &[format, "--verdict=m"]).ok().stdout, of_run);
    }
    report(ARCHIVE, &["--format=cobertura"]).ok().says("has no source positions");
    report(ARCHIVE, &["--verdict=x"]).exits(1).says("has no verdict `x`; it has m");

    job.scratch.write("two/p/report.json", sample().json()).write("two/q/report.json", sample().json());
    report("two", &["--format=mcdc"]).exits(1).says("choose it with --verdict from p, q");
    report("two", &["--verdict=p"]).exits(1).says("run.json");
    let suites = |args: &[&str]| report("two", args).ok().stdout.matches("<testsuite ").count();
    assert_eq!([suites(&["--format=junit"]), suites(&["--format=junit", "--verdict=q"])], [2, 1]);
    report("two", &["--format=sarif", "--fail-under-mcdc=50"]).exits(3).says("q: MC/DC is 33.3%").says("(in `p`)");
}

#[test]
fn the_gitlab_recipe_leaves_its_reports_and_its_figure() {
    let job = Job::push("refs/heads/main");
    super::patch::open(&job, "", &[]);
    let recipe: serde_json::Value =
        serde_saphyr::from_str(blocks(include_str!("../../../docs/exports.md"), "yaml")[0]).unwrap();
    let (recipe, folder) = (&recipe["witness"], std::path::Path::new(crate::support::WITNESS).parent().unwrap());
    let lines = ["script", "after_script"].into_iter().flat_map(|part| recipe[part].as_array().unwrap());
    let script: Vec<&str> = lines.map(|line| line.as_str().unwrap()).collect();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let ran = job.step(std::process::Command::new("sh").args(["-ec", &script.join("\n")]).env("PATH", path)).ok();
    let reports = &recipe["artifacts"]["reports"];
    holds(&job.scratch.read(reports["junit"].as_str().unwrap()), &["<testcase name=\"both:1,1\""]);
    holds(&job.scratch.read(reports["coverage_report"]["path"].as_str().unwrap()), &["<coverage "]);
    let figure =
        regex::Regex::new(recipe["coverage"].as_str().unwrap().strip_prefix('/').unwrap().strip_suffix('/').unwrap());
    let figure = figure.unwrap().captures_iter(&ran.stdout).last().map(|found| found[1].to_owned());
    assert_eq!(figure.as_deref(), Some("33.3"));
}

fn lcov_of(scratch: &Scratch) -> String {
    scratch.witness(&["lcov", "--run=witness-run.json"]).ok();
    scratch.read("lcov.info")
}

#[test]
fn lcov_has_mcdc_and_no_line_that_ran_without_any_of_its_branches() {
    let run = Sketch::new().with("a.c:1", "f", "a && b", "TT F-").with("a.c:2", "g", "c && d", "");
    let lcov = lcov_of(&exported(&run.statement(1, "if", true).statement(2, "let closure", true)));
    holds(&lcov, &["MCDC:1,2,t,1,0,a\nMCDC:1,2,f,1,0,a\nMCDC:1,2,t,0,1,b\nMCDC:1,2,f,0,1,b\n", "MCF:8\nMCH:2\n"]);
    holds(&lcov, &["BRF:8\nBRH:3\n", "DA:1,1\nDA:2,0\nLF:2\nLH:1\n"]);
}

#[test]
#[ignore = "needs clang"]
fn overloads_stay_apart() {
    let scratch = Scratch::new();
    let source = "int scale(int v) { return v * 2; }\nint scale(long long v) { return v * 3; }\n\
        extern \"C\" int f(int a) { return scale(a); }\n";
    scratch.write("a.cpp", source).compile("a.cpp", 0).witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok();
    scratch.witness(&["run", "p.wasm", "--invoke-with-args", "f:1"]).ok();
    holds(&lcov_of(&scratch), &["FNDA:1,scale (line 1)\nFNDA:0,scale (line 2)\nFNDA:1,f\nFNF:3\nFNH:2\n"]);
    let cobertura = scratch.witness(&["report", "--format=cobertura"]).ok().stdout;
    holds(&cobertura, &[r#"name="scale" signature="(line 1)""#, r#"name="scale" signature="(line 2)""#]);
}

#[test]
fn sarif_has_a_category_and_the_5000_results_that_matter_most() {
    let mut run = Sketch::new().with("a.c:19000", "f", "a && b", "TT F-");
    for line in 1..=5000 {
        // A line that ran keeps each gap apart from the next.
        run = run.statement(2 * line, &format!("x{line}();"), false).statement(2 * line + 1, "y();", true);
    }
    let sarif = exported(&run).json("sarif");
    let (run, results) = (&sarif["runs"][0], sarif["runs"][0]["results"].as_array().unwrap());
    assert_eq!((results.len(), &results[0]["ruleId"]), (5000, &json!("unproved-condition")));
    assert_eq!(run["automationDetails"]["id"], "witness/lib/");
    holds(&run["invocations"].to_string(), &["a run holds no more: 1."]);
}

#[test]
fn cobertura_bears_the_time_of_the_export_and_not_that_of_the_evidence() {
    let scratch = Scratch::new();
    let config = "[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\ntest = [{ name = 't', invoke = 'f:1' }]";
    let module = "(module (func (export \"f\") (param i32) (block (br_if 0 (local.get 0)))))";
    scratch.wat("m.wasm", module).write("witness.toml", config);
    let long_ago = |args: &[&str]| Ran::of(scratch.command(args).env("SOURCE_DATE_EPOCH", "1000000000")).ok().stdout;
    long_ago(&["suite"]);
    let before = jiff::Timestamp::now().as_second();
    let cobertura = long_ago(&["report", "--input=witness-output", "--format=cobertura"]);
    let written = cobertura.split("timestamp=\"").nth(1).unwrap().split('"').next().unwrap();
    assert!(written.parse::<i64>().unwrap() >= before, "{written}");
}
