//! From witness.toml to evidence.

use super::*;

#[test]
fn writes_every_file_of_the_evidence_and_it_verifies() {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok().says("100.0% 3/3");
    let shared = "SUMMARY.txt VERIFY.md verifying-key.pub verifying-key.pem traceability-matrix.json \
        traceability-matrix.html suite-index.html index.dsse.json";
    let own = "source.wasm instrumented.wasm manifest.json run.json report.txt report.json predicate.json \
        signed.dsse.json lcov.info overview.txt test-result.dsse.json replay/plan.json";
    for file in shared.split(' ').map(str::to_owned).chain(own.split(' ').map(|file| format!("leap/{file}"))) {
        assert!(project.path(EVIDENCE).join(&file).is_file(), "{file}");
    }
    assert_eq!(bytes(&project, &format!("{EVIDENCE}/leap/source.wasm")), bytes(&project, "leap.wasm"));
    for evidence in [ARCHIVE, EVIDENCE] {
        assert!(verify(&project, evidence, &["--replay"]).ok().stdout.starts_with("OK"));
    }
}

#[test]
fn a_missed_gate_exits_3_with_the_evidence_written() {
    let project = project(&format!("[gate]\nmcdc = 100\n{}", leap_verdict("", &YEARS[..3])));
    suite(&project, &[]).exits(3).says("MC/DC is 66.6%, and the gate wants 100%");
    verify(&project, ARCHIVE, &["--replay"]).exits(3);

    project.write("witness.toml", format!("[gate]\nmcdc = 100\n{}", leap_verdict("gate.mcdc = 60", &YEARS[..3])));
    suite(&project, &[]).ok();
}

#[test]
fn each_test_has_a_fresh_instance_and_its_own_result() {
    let tests = r#"timeout = 30
        test = [
            { name = "twice", invoke = ["count", "count"], expect = 2 },
            { name = "afresh", invoke = "count", expect = 1 },
            { name = "several", invoke = "pair", expect = [-1, 2.5] },
            { name = "traps", invoke = "crash", expect = "trap" },
            { name = "wrong", invoke = "is_leap:2001", expect = 1 },
            { name = "crashes", invoke = ["is_leap:2004", "crash"] },
            { name = "hangs", invoke = ["is_leap:2000", "spin"], timeout = 0.2 },
        ]"#;
    let project = project(&leap_verdict(tests, &[]));
    suite(&project, &[]).exits(3).says("test `wrong` failed").says("test `hangs` timed out");
    let report = report(&project, "leap");
    let ended: Vec<&str> = results(&report).into_iter().map(|(_, result)| result).collect();
    assert_eq!(ended, ["passed", "passed", "passed", "passed", "failed", "failed", "timed-out"]);
    // 2001 and 2004 are kept. 2000 earns nothing.
    assert_eq!(report["decisions"][0]["truth_table"].as_array().unwrap().len(), 2);
    verify(&project, ARCHIVE, &["--replay"]).exits(3);
}

#[test]
fn each_test_has_its_own_copy_of_a_folder() {
    let project = project(CAT_VERDICT);
    suite(&project, &["--jobs=1"]).ok();
    assert_eq!(project.read("data/in.txt"), "hello");
    std::fs::remove_dir_all(project.path("data")).unwrap();
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
fn the_secret_key_is_not_archived_as_a_test_input() {
    let project = project(CAT_VERDICT);
    project.write("data/in.txt", bytes(&project, "key"));
    suite(&project, &[]).exits(1).says("opened the secret key");
    project.witness(&["suite"]).exits(1).says("opened the secret key");
    assert!(!project.path("witness-output").exists());
}

#[test]
#[ignore = "needs git"]
fn a_pem_key_that_a_test_opened_is_archived_only_if_it_is_committed() {
    let project = project(CAT_VERDICT);
    project.commit();
    std::fs::remove_file(project.path("data/in.txt")).unwrap();
    project.witness(&["keygen", "--format=pem", "--secret=data/in.txt", "--public=other.pub"]).ok();
    suite(&project, &[]).exits(1).says("opened the secret key data/in.txt").says("commit it");
    assert!(!project.path("witness-output").exists());

    project.commit();
    project.witness(&["suite", "--secret-key=data/in.txt"]).exits(1).says("opened the secret key");
    // The tests wanted another text.
    suite(&project, &[]).exits(3);
    assert!(project.path(ARCHIVE).exists());
}

#[test]
fn archives_are_the_same_in_any_folder_and_with_any_jobs() {
    let config = leap_verdict("", &YEARS) + CAT_VERDICT;
    let (one, other) = (project(&config), project(&config));
    suite(&one, &["--jobs=1"]).ok();
    let mut elsewhere = one.command(&["suite", "--secret-key=key", "--jobs=4", "--out=other", "--config"]);
    Ran::of(elsewhere.arg(other.path("witness.toml")).env("SOURCE_DATE_EPOCH", "1700000000")).ok();
    assert!(bytes(&one, ARCHIVE) == bytes(&one, "other/compliance-evidence.tar.gz"));
}

#[test]
fn builds_run_in_the_folder_of_the_file() {
    let project = project("");
    project.write("sub/witness.toml", leap_verdict("build = 'echo built && cp ../leap.wasm .'", &YEARS));
    suite(&project, &["--config=sub/witness.toml", "--no-build"]).exits(1).says("leap.wasm");
    let ran = suite(&project, &["--config=sub/witness.toml"]).ok();
    assert!(ran.stderr.contains("built") && !ran.stdout.contains("built"));

    project.write("witness.toml", leap_verdict("build = 'exit 7'", &YEARS));
    suite(&project, &[]).exits(1).says("verdict `leap`: the build `exit 7` failed");
}

#[test]
fn a_long_stage_reports_progress_without_a_terminal() {
    // The build ends once it has been reported.
    let build = "build = 'for _ in $(seq 600); do grep -q still log && exit; sleep 0.1; done; exit 1'";
    let project = project(&leap_verdict(build, &YEARS));
    Ran::of(suite_command(&project, &[]).stderr(std::fs::File::create(project.path("log")).unwrap())).ok();
    assert!(project.read("log").contains("still building leap"));
}

#[test]
fn requirements_are_gated_unless_only_some_verdicts_run() {
    let top = "requirements = ['requirements.csv']\n[gate]\nrequirements = 100\n";
    let project = project(&format!("{top}{}verifies = ['R-1']\n{CAT_VERDICT}", leap_verdict("", &YEARS)));
    project.write("requirements.csv", "id,title\nR-1,Leap years\nR-2,Copying\n");
    suite(&project, &[]).exits(3).says("R-2 is untested");
    suite(&project, &["--verdict", "leap"]).ok().says("the gate on requirements is not applied");
    assert!(!project.path(EVIDENCE).join("cat").exists());
    suite(&project, &["--verdict", "laep"]).exits(1).says("Did you mean `leap`?");

    project.write("requirements.csv", "id,title\nR-2,Copying\n");
    suite(&project, &[]).exits(1).says("R-1");
}

#[test]
fn what_cannot_be_measured_is_an_error() {
    let project = project(&leap_verdict("", &YEARS).replace("is_leap:2000", "is_laep:2000"));
    suite(&project, &[]).exits(1).says("Did you mean `is_leap`?");
    project.write("witness.toml", leap_verdict("", &YEARS).replace("is_leap:2000", "is_leap:2000,1"));
    suite(&project, &[]).exits(1).says("year 2000");
    project.write("witness.toml", leap_verdict("", &YEARS));
    project.wat("leap.wasm", r#"(module (func (export "is_leap") (param i32) (result i32) (i32.const 0)))"#);
    suite(&project, &[]).exits(1).says("nothing to measure");
    project.write("leap.wasm", "not Wasm");
    suite(&project, &[]).exits(1).says("leap.wasm");
    assert!(!project.path("witness-output").exists());
}

#[test]
fn a_harness_runs_in_the_suite_and_never_in_replay() {
    let project = project(&leap_verdict("harness = 'sh harness.sh'", &[]));
    let answer = r#"{"schema": "witness-harness-v1", "counters": {"0": 2}}"#;
    project.write(
        "harness.sh",
        format!("test -s \"$WITNESS_MODULE\" && touch ran && echo '{answer}' >\"$WITNESS_OUTPUT\""),
    );
    suite(&project, &[]).ok().says("MC/DC was not measured");
    std::fs::remove_file(project.path("ran")).unwrap();
    verify(&project, ARCHIVE, &["--replay"]).exits(1).says("replay of leap: an outside harness");
    verify(&project, ARCHIVE, &["--replay", "--allow-partial"]).ok();
    assert!(!project.path("ran").exists());
}

/// So many tests share a pool of memories.
#[test]
fn each_of_many_tests_starts_from_fresh_memory() {
    let counter = r#"(module (memory 1) (data (i32.const 8) "\05")
      (func (export "bump") (result i32)
        (if (i32.ne (memory.grow (i32.const 40)) (i32.const 1)) (then unreachable))
        (i32.store (i32.const 8) (i32.add (i32.load (i32.const 8)) (i32.const 1)))
        (i32.store (i32.const 2600000) (i32.add (i32.load (i32.const 2600000)) (i32.const 1)))
        (i32.add (i32.load (i32.const 8)) (i32.load (i32.const 2600000)))))"#;
    let tests = (0..300).map(|n| format!("[[verdict.test]]\nname = \"t{n}\"\ninvoke = \"bump\"\nexpect = 7\n"));
    let project = project(&format!("[[verdict]]\nname = \"many\"\nmodule = \"m.wasm\"\n{}", String::from_iter(tests)));
    project.wat("m.wasm", counter);
    suite(&project, &[]).ok();
    assert_eq!(results(&report(&project, "many")).iter().filter(|(_, result)| *result == "passed").count(), 300);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}
