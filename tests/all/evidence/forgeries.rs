//! What must not verify.

use serde_json::{Value, json};
use witness::evidence::SecretKey;
use witness_core::model::{Criterion, McdcReport, RecordedRow, Vector, sha256_hex};
use witness_verify::Measured;

use super::forger::{ENVELOPE, Forger, INDEX, check_bytes, rehash, seal};
use super::sample;
use crate::support::{Ran, Scratch};

fn verify(scratch: &Scratch, target: &str, more: &[&str]) -> Ran {
    scratch.witness(&[&["verify", target, "--public-key", "key.pub"], more].concat())
}

#[track_caller]
fn fails(ran: Ran, reason: &str) {
    let ran = ran.exits(1).says(reason);
    assert!(!ran.stdout.contains("OK"), "{}", ran.stdout);
}

/// Calls the leap-year rule fully covered, and raises the totals to match.
fn raise(report: &mut Value) {
    let decision = &mut report["decisions"][0];
    decision["status"] = "full_mcdc".into();
    decision["conditions"][2] = json!({"index": 2, "branch_id": 0, "text": "y % 400 == 0", "status": "proved",
        "interpretation": "masking", "pair": [0, 2]});
    for (counter, change) in [("decisions_full_mcdc", 1), ("conditions_proved", 1), ("conditions_gap", -1)] {
        report["overall"][counter] = (report["overall"][counter].as_i64().unwrap() + change).into();
    }
}

#[test]
fn honest_evidence_passes_as_an_archive_and_as_each_folder() {
    let files = sample::assemble(&[sample::measured("leap"), sample::measured("other")], false).unwrap().files;
    let scratch = sample::on_disk(&files);
    for target in ["e.tar.gz", ".", "compliance", "compliance/verdict-evidence"] {
        let ran = verify(&scratch, target, &["--check-content"]).exits(3).says("only that the evidence is consistent");
        // Both verdicts measure one file, which counts once.
        assert!(
            ran.says("TOTAL counts 1 shared file once")
                .says("60.0% 3/5")
                .says("a failed test or a gate")
                .stdout
                .starts_with("OK")
        );
    }
    let result = verify(&scratch, "e.tar.gz", &["--check-content", "--format", "json"]).exits(3).json();
    let names: Vec<_> = result["checks"].as_array().unwrap().iter().map(|check| &check["name"]).collect();
    assert_eq!(json!(names), json!(["signature", "files", "runs", "verdicts", "matrix", "totals", "readable"]));
    assert_eq!(
        result["recomputed"]["verdicts"][0]["metrics"]["mcdc"],
        json!({"covered": 3, "total": 5, "justified": 0})
    );
    assert_eq!(result["recomputed"]["met"], false);
}

#[test]
fn a_wrong_key_fails() {
    let scratch = sample::on_disk(&sample::files());
    scratch.write("key.pub", SecretKey::generate().unwrap().public().raw().unwrap());
    for target in ["e.tar.gz", "compliance", "compliance/verdict-evidence/leap/signed.dsse.json"] {
        fails(verify(&scratch, target, &["--allow-partial"]), "the signature does not match");
    }
}

#[test]
fn a_changed_added_or_removed_file_fails_at_every_depth() {
    let honest = sample::files();
    let edits = [
        ("leap/report.txt", Some("all proved"), "leap/report.txt was changed"),
        ("leap/source.wasm", Some("swapped"), "leap/source.wasm was changed"),
        ("leap/.extra", Some(""), "leap/.extra was added"),
        ("leap/run.json", None, "leap/run.json was removed"),
        (INDEX, None, INDEX),
    ];
    for (path, contents, reason) in edits {
        let mut files = honest.clone();
        files.remove(path);
        files.extend(contents.map(|contents| (path.to_owned(), contents.into())));
        let scratch = sample::on_disk(&files);
        fails(verify(&scratch, "e.tar.gz", &[]), reason);
        fails(verify(&scratch, "compliance", &["--check-content", "--allow-partial"]), reason);
    }
    fails(verify(sample::on_disk(&honest).write("compliance/README", ""), ".", &[]), "outside the signed index");
}

#[test]
fn evidence_about_another_module_fails() {
    let scratch = sample::on_disk(&sample::files());
    scratch.write("a.wasm", sample::module("leap")).write("b.wasm", sample::module("other"));
    for target in ["e.tar.gz", "compliance/verdict-evidence/leap/signed.dsse.json"] {
        verify(&scratch, target, &["--module", "a.wasm"]).exits(3).says("source.wasm");
        fails(verify(&scratch, target, &["--module", "b.wasm"]), "nothing signed is about b.wasm");
    }
    fails(verify(&scratch, "e.tar.gz", &["--module", "compliance/verdict-evidence/SUMMARY.txt"]), "nothing signed");
    scratch.write("probed.wasm", sample::module("leap with probes"));
    verify(&scratch, "e.tar.gz", &["--module", "probed.wasm"]).exits(3).says("leap/instrumented.wasm");
    fails(verify(&scratch, "e.tar.gz", &["--module", "probed.wasm", "--replay"]), "nothing that replay measures");
    verify(&scratch, "e.tar.gz", &["--module", "a.wasm", "--replay", "--allow-partial"])
        .exits(3)
        .says("leap/source.wasm");
}

#[test]
fn code_swapped_before_signing_fails() {
    let honest = Forger::of_another_version();
    let swap = |path: &str| honest.clone().put(path, sample::module("other")).clone();
    swap("leap/source.wasm").is_caught("source.wasm is not the module that was measured");
    swap("leap/instrumented.wasm").is_caught("instrumented.wasm is not the module that was measured");
    swap("leap/source-2.wasm").is_caught("a module that its manifest does not name");
    swap("other/source.wasm").is_caught("no verdict for other/source.wasm");
    swap("leap/sources/%2E%2E/calendar.c").is_caught("../calendar.c is not the source that was measured");
    let digest = sha256_hex(sample::module("other"));
    swap("leap/source.wasm")
        .edit("leap/manifest.json", |manifest| manifest["binaries"][0]["original"]["sha256"] = digest.into())
        .is_caught("its subjects are not the modules that it holds");
}

#[test]
fn verdicts_raised_before_signing_fail_and_name_the_decision() {
    let digests: [fn(&mut Value); 2] =
        [rehash, |s| drop(s["predicate"].as_object_mut().unwrap().remove("report_sha256"))];
    for (honest, mend_digest) in
        [Forger::new(), Forger::of_another_version()].iter().flat_map(|f| digests.map(|d| (f, d)))
    {
        let mut forger = honest.clone();
        forger.edit(ENVELOPE, |statement| {
            raise(&mut statement["predicate"]["report"]);
            mend_digest(statement);
        });
        let scratch = sample::on_disk(forger.signed());
        for target in ["e.tar.gz", "compliance/verdict-evidence/leap/signed.dsse.json"] {
            verify(&scratch, target, &[]).exits(3).says("no figure was checked");
            fails(verify(&scratch, target, &["--check-content", "--allow-partial"]), "decision 0 at ../calendar.c:2");
        }
    }
}

#[test]
fn stripping_the_graphs_does_not_help() {
    let mut forger = Forger::new();
    forger.edit_report(|report| {
        raise(report);
        for decision in report["decisions"].as_array_mut().unwrap() {
            decision.as_object_mut().unwrap().remove("graph");
        }
    });
    let check = |forger: &mut Forger, target: &str, more: &[&str]| {
        verify(sample::on_disk(forger.signed()).write("lone", seal(&forger.get(ENVELOPE))), target, more)
    };
    for target in ["e.tar.gz", "lone"] {
        fails(check(&mut forger, target, &["--check-content", "--allow-partial"]), "missing field `graph`");
    }
    // Dressed up as 0.x, it is still no success.
    forger.edit_report(|report| {
        report["witness_version"] = "0.43.0".into();
        report.as_object_mut().unwrap().remove("format_version");
    });
    fails(check(&mut forger, "lone", &["--check-content"]), "no decision graphs");
    fails(check(&mut forger, "e.tar.gz", &["--check-content", "--allow-partial"]), "its report is incomplete");
}

#[test]
fn totals_forged_before_signing_fail() {
    let honest = Forger::of_another_version();
    let forge = |path: &str, pointer: &str, value: Value| {
        honest.clone().edit(path, |file| *file.pointer_mut(pointer).unwrap() = value).clone()
    };
    honest
        .clone()
        .edit_report(|report| report["metrics"]["mcdc"]["covered"] = 5.into())
        .is_caught("is 5, and should be 3");
    forge(INDEX, "/predicate/overall/conditions_proved", 5.into()).is_caught("`overall.conditions_proved` is 5");
    forge(INDEX, "/predicate/met", true.into()).is_caught("`met` is true");
    forge("traceability-matrix.json", "/requirements/1/verification", "verified".into()).is_caught("verification");
    forge("leap/test-result.dsse.json", "/predicate/result", "PASSED".into()).is_caught("`predicate.result`");
    forge("leap/report.json", "/overall/conditions_gap", 0.into()).is_caught("report.json is not the signed report");
    forge("leap/predicate.json", "/predicate/report/module", "x".into()).is_caught("predicate.json is not what");
    forge("suite.json", "/verdicts", json!([])).is_caught("there are no verdicts");
}

#[test]
fn readable_files_are_rendered_again_for_our_own_version_only() {
    let honest = Forger::new();
    let texts = ["SUMMARY.txt", "VERIFY.md", "leap/report.txt", "leap/overview.txt", "leap/lcov.info"];
    for path in texts.into_iter().chain(["suite-index.html", "traceability-matrix.html"]) {
        honest.clone().put(path, "100%").is_caught(&format!("{path} does not say what the signed data says"));
    }
    for path in ["CERTIFIED.txt", "leap/CERTIFIED.txt", "other/run.json"] {
        honest.clone().put(path, "100%").is_caught(&format!("{path} is no file that witness writes"));
    }
}

#[test]
fn of_an_earlier_release_the_summary_and_the_layout_are_checked() {
    let honest = Forger::of_another_version();
    let text = honest.clone().put("leap/report.txt", "100%").check().text();
    let first = text.lines().next().unwrap();
    assert!(
        first.starts_with("OK") && first.contains("1.1.0 were NOT compared") && text.contains("60.0% 3/5"),
        "{text}"
    );

    let summary = String::from_utf8(honest.0["SUMMARY.txt"].clone()).unwrap();
    for (signed, forged) in [("60.0% 3/5", "100.0% 5/5"), ("FAILED", ""), ("1/2 verified", "2/2 verified")] {
        assert!(summary.contains(signed), "{summary}");
        honest.clone().put("SUMMARY.txt", summary.replace(signed, forged)).is_caught("SUMMARY.txt");
    }
    for path in ["CERTIFIED.txt", "leap/CERTIFIED.txt", "witness-pages/CERTIFIED.pdf"] {
        honest.clone().put(path, "100%").is_caught(&format!("{path} is no file that witness writes"));
    }
}

#[test]
fn a_version_that_no_release_has_is_incomplete() {
    for version in ["1.1.0 ", "1.1", "v1.1.0", "1.1.0+mine", "", "99.0.0"] {
        let mut forger = Forger::new();
        forger.edit("suite.json", |record| record["witness_version"] = version.into());
        forger.edit_report(|report| report["witness_version"] = version.into()).put("SUMMARY.txt", "100%");
        let found = forger.check();
        assert!(!found.ok && !found.complete && found.text().starts_with("INCOMPLETE"), "{}", found.text());
        forger.put("CERTIFIED.txt", "100%").is_caught("CERTIFIED.txt is no file that witness writes");
    }
}

#[test]
fn an_index_that_is_too_large_for_its_files_is_not_parsed() {
    let mut forger = Forger::new();
    forger.edit(INDEX, |index| index["predicate"]["padding"] = json!(vec![0; 1 << 19]));
    forger.is_caught("index.dsse.json is larger than the limit");
}

#[test]
fn the_keys_inside_are_the_key_that_signed() {
    let stranger = SecretKey::generate().unwrap().public();
    for (path, other) in
        [("verifying-key.pub", stranger.raw().unwrap()), ("verifying-key.pem", stranger.pem().unwrap())]
    {
        Forger::of_another_version().put(path, other).is_caught("is not the key that signed");
    }
}

#[test]
fn another_version_may_cite_other_pairs_but_only_right_ones() {
    let swap = |report: &mut Value| report["decisions"][0]["conditions"][0]["pair"].as_array_mut().unwrap().reverse();
    assert!(Forger::of_another_version().edit_report(swap).check().ok);
    Forger::new().edit_report(swap).is_caught("decision 0");

    // Rows 0 and 1 are `F-`, from the failed test, and `TT`. Rows 2 to 4 are `F-`, `TF` and `TT` in another copy.
    let mut measured = sample::measured("leap");
    let row = measured.run.rows.iter().position(|row| row.vector.0 == "TF").unwrap();
    let like =
        |vector: &str, tests| RecordedRow { vector: Vector(vector.into()), tests, ..measured.run.rows[row].clone() };
    let rows = [like("F-", vec![0]), like("TF", vec![1]), like("TT", vec![0])];
    measured.run.rows.splice(row..=row, rows);
    let honest = Forger(sample::assemble(&[measured], false).unwrap().files).claiming_another_version();
    let cite =
        |pair| honest.clone().edit_report(|report| report["decisions"][1]["conditions"][0]["pair"] = pair).clone();
    assert!(cite(json!([4, 2])).check().ok);
    cite(json!([1, 2])).is_caught("its pair spans two instantiations");
    cite(json!([0, 1])).is_caught("its pair needs a failed test");
    cite(json!([2, 3])).is_caught("the checker refuses F- and TF");
}

#[test]
fn a_masking_pair_does_not_pass_for_unique_cause() {
    use witness_core::model::Formula::*;
    let mut measured = sample::measured("leap");
    let decision = &mut measured.manifest.inventory.decisions[0];
    decision.graph = Any(vec![All(vec![Leaf, Leaf]), All(vec![Leaf, Leaf])]).graph();
    decision.conditions.push(decision.conditions[0].clone());
    measured.run.inventory = measured.manifest.inventory.clone();
    let row =
        |vector: &str| RecordedRow { decision: 0, instantiation: 0, vector: Vector(vector.into()), tests: vec![0] };
    measured.run.rows = ["F-TF", "F-TT", "TFF-", "TT--"].map(row).to_vec();
    let forger = |criterion| {
        let measured = Measured { criterion, ..measured.clone() };
        Forger(sample::assemble(&[measured], false).unwrap().files).claiming_another_version()
    };
    let proved = |criterion| forger(criterion).check().recomputed.unwrap().overall.conditions_proved;
    assert_eq!([proved(Criterion::Masking), proved(Criterion::UniqueCause)], [4, 3]);
    forger(Criterion::Masking)
        .edit_report(|report| report["decisions"][0]["conditions"][2]["interpretation"] = "unique-cause".into())
        .is_caught("as a unique-cause pair");
    forger(Criterion::Masking)
        .edit_report(|report| report["criterion"] = "unique-cause".into())
        .edit("suite.json", |record| record["verdicts"][0]["criterion"] = "unique-cause".into())
        .is_caught("as a unique-cause pair");
}

#[test]
fn a_lone_report_may_count_nothing_twice() {
    let honest = Forger::new().get(ENVELOPE);
    let repeats = [
        ("/files", "listed twice"),
        ("/files/0/lines_run", "a line twice"),
        ("/decisions/0/truth_table", "a row twice"),
    ];
    for (list, reason) in repeats {
        let mut statement = honest.clone();
        let items = statement["predicate"]["report"].pointer_mut(list).unwrap().as_array_mut().unwrap();
        let mut copy = items[0].clone();
        copy.get_mut("row_id").into_iter().for_each(|id| *id = items.len().into());
        items.push(copy);
        rehash(&mut statement);
        let text = check_bytes(&seal(&statement)).text();
        assert!(text.starts_with("FAILED") && text.contains(reason), "{text}");
    }
}

#[test]
fn nothing_measured_is_never_evidence() {
    let refused = |change: fn(&mut Measured)| {
        let mut measured = sample::measured("leap");
        change(&mut measured);
        format!("{:#}", sample::assemble(&[measured], false).err().unwrap())
    };
    assert!(refused(|measured| measured.run.tests.clear()).contains("it has no tests"));
    assert!(refused(|measured| measured.run.inventory = Default::default()).contains("it measures nothing"));
    assert!(refused(|measured| measured.originals.push(Vec::new())).contains("one module for each"));
    assert!(refused(|measured| measured.manifest.module.sha256.clear()).contains("about another module"));
    assert!(refused(|measured| measured.name = "../up".into()).contains("cannot name a verdict"));
    assert!(refused(|measured| measured.name = "Summary.txt".into()).contains("has a file of that name"));
    assert!(sample::assemble(&[sample::measured("a"), sample::measured("A")], false).is_err());
}

#[test]
fn a_lone_statement_is_about_something_and_agrees_with_itself() {
    let honest = Forger::new().get(ENVELOPE);
    let is_caught = |reason: &str, change: fn(&mut Value)| {
        let mut statement = honest.clone();
        change(&mut statement);
        rehash(&mut statement);
        let text = check_bytes(&seal(&statement)).text();
        assert!(text.starts_with("FAILED") && text.contains(reason), "{text}");
    };
    is_caught("no subject", |s| s["subject"] = json!([]));
    is_caught("is not a subject", |s| s["predicate"]["original_module"]["digest"]["sha256"] = "0".into());
    is_caught("without a value", |s| {
        s["predicate"]["report"]["decisions"][0]["conditions"][0]["constant"] = true.into()
    });
    is_caught("it has no tests", |s| s["predicate"]["report"] = json!(empty_report(0)));
    is_caught("it measures nothing", |s| s["predicate"]["report"] = json!(empty_report(1)));
}

fn empty_report(tests: usize) -> McdcReport {
    let tests = sample::measured("leap").run.tests[..tests].to_vec();
    McdcReport { format_version: 1, tests, ..Default::default() }
}

#[test]
fn advice_from_another_version_must_be_right() {
    let advise = |pair: [&str; 2]| {
        let mut forger = Forger::of_another_version();
        forger.edit_report(|report| report["decisions"][0]["conditions"][2]["missing_pair"] = json!(pair));
        forger
    };
    assert!(advise(["F-F", "F-T"]).check().ok);
    advise(["F-F", "TT-"]).is_caught("the checker refuses F-F and TT-");
}

#[test]
fn a_lone_index_vouches_for_no_figure() {
    let text = check_bytes(&sample::files()[INDEX]).text();
    assert!(!text.contains("OK") && text.contains("verify the archive or the folder"), "{text}");
}

#[test]
fn the_index_names_each_file_once() {
    let mut forger = Forger::new();
    forger.edit(INDEX, |index| {
        let twin = json!({"name": "SUMMARY.txt", "digest": {"sha256": "0"}});
        index["subject"].as_array_mut().unwrap().push(twin);
    });
    fails(verify(&sample::on_disk(&forger.0), "e.tar.gz", &[]), "the index names SUMMARY.txt twice");
}
