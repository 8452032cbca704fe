//! The project's own verdict suite, against what was worked out from its sources.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use witness_core::model::{ConditionStatus, DecisionReport, Level, McdcReport};

use super::{EVIDENCE, schemas};
use crate::support::{Scratch, repository};

const CANONICAL: [&str; 7] =
    ["leap_year", "range_overlap", "triangle", "state_guard", "mixed_or_and", "safety_envelope", "parser_dispatch"];

#[derive(Deserialize)]
struct Expected {
    decision: Vec<Table>,
}

/// For each outcome, the vectors that lead to it and the tests that produce them.
#[derive(Debug, PartialEq, Deserialize)]
struct Table {
    conditions: Vec<String>,
    r#true: BTreeMap<String, BTreeSet<String>>,
    r#false: BTreeMap<String, BTreeSet<String>>,
}

fn expected(verdict: &str) -> Vec<Table> {
    let text = std::fs::read_to_string(repository().join("evidence").join(verdict).join("expected.toml")).unwrap();
    toml::from_str::<Expected>(&text).unwrap().decision
}

fn measured(report: &McdcReport) -> Vec<Table> {
    let table = |decision: &DecisionReport| {
        let rows = |outcome: bool| {
            let names = |tests: &[u32]| tests.iter().map(|&id| report.tests[id as usize].name.clone()).collect();
            let rows = decision.truth_table.iter().filter(|row| row.outcome == outcome);
            rows.map(|row| (decision.vector(&row.evaluated).0, names(&row.tests))).collect()
        };
        let conditions = decision.conditions.iter().map(|condition| condition.label()).collect();
        Table { conditions, r#true: rows(true), r#false: rows(false) }
    };
    report.decisions.iter().filter(|decision| decision.level == Level::Source).map(table).collect()
}

#[test]
#[ignore = "needs rustc for Wasm, clang and Python"]
fn the_verdict_suite_gives_the_expected_tables_and_evidence_that_verifies() {
    let scratch = Scratch::new();
    let config = repository().join("witness.toml");
    scratch.witness(&["suite", "--config", config.to_str().unwrap()]).ok();
    let report = |verdict: &str| -> McdcReport {
        serde_json::from_str(&scratch.read(&format!("{EVIDENCE}/{verdict}/report.json"))).unwrap()
    };

    for verdict in CANONICAL {
        let report = report(verdict);
        assert_eq!(measured(&report), expected(verdict), "{verdict}");
        assert_eq!(report.overall.conditions_proved, report.overall.conditions_total, "{verdict}");
    }
    for verdict in ["range_overlap", "mixed_or_and"] {
        // The optimiser may reshape a decision. Then the report must say so.
        let release = report(&format!("{verdict}_release"));
        let unoptimised = expected(verdict);
        assert_eq!(measured(&release).len() + release.untraced.len(), unoptimised.len(), "{verdict}");
        assert!(measured(&release).iter().all(|table| table.conditions == unoptimised[0].conditions), "{verdict}");
    }

    let checker = report("checker").metrics.mcdc;
    assert_eq!((checker.covered, checker.justified), (checker.total, 0));
    let pump = report("dose_limiter");
    let conditions = pump.decisions.iter().flat_map(|decision| &decision.conditions);
    let open: Vec<_> = conditions.filter(|c| c.status != ConditionStatus::Proved).map(|c| c.label()).collect();
    assert_eq!(open, ["limit <= MAX_HOURLY"]);

    let matrix = scratch.json(&format!("{EVIDENCE}/traceability-matrix.json"));
    assert_eq!(matrix["totals"]["tests_without_requirement"], 0);
    for verdict in matrix["verdicts"].as_array().unwrap() {
        for decision in report(verdict["name"].as_str().unwrap()).decisions {
            let mut outcomes = BTreeMap::new();
            for row in &decision.truth_table {
                let first = *outcomes.entry(&row.evaluated).or_insert(row.outcome);
                assert_eq!(first, row.outcome, "a vector has two outcomes at {}", decision.location());
            }
        }
    }

    schemas::validate(&scratch, &["witness-output", config.to_str().unwrap()]).ok();
    let (archive, key) = ("witness-output/compliance-evidence.tar.gz", format!("{EVIDENCE}/verifying-key.pub"));
    let stripped = repository().join("target/evidence/httparse_shipped.wasm");
    let flags = ["--public-key", &key, "--replay", "--module", stripped.to_str().unwrap()];
    scratch.witness(&[&["verify", archive], &flags[..]].concat()).ok().says("is httparse_shipped/source.wasm");
    let trace = scratch.json(&format!("{EVIDENCE}/httparse_shipped/source-to-object.json"));
    assert!(trace["totals"]["explained_percent"].as_f64().unwrap() >= 98.0, "{}", trace["totals"]);
}
