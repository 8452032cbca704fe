//! Evidence that a signer forged with care, and that only replay can expose.

use witness::evidence::{self, SecretKey, Suite};
use witness_core::model::{Generated, Subject, TestResult, sha256_hex};
use witness_core::trace::Requirements;
use witness_verify::Measured;

use super::*;

pub(super) fn measured(project: &Scratch) -> Measured {
    Measured::all_in(&witness_verify::archive::unpack(&bytes(project, ARCHIVE)).unwrap()).unwrap().remove(0)
}

/// Signs `forged` properly. The content checks must pass, and replay's answer is returned.
pub(super) fn replay(project: &Scratch, forged: Measured, flags: &[&str]) -> Ran {
    let suite = Suite {
        verdicts: &[forged],
        requirements: &Requirements::new(Vec::new()).unwrap(),
        records: Default::default(),
        release_label: "forged",
        gate: None,
        measured_at: "2026-01-01T00:00:00Z".to_owned(),
        keyless: false,
        lacks: Vec::new(),
        throwaway_key: false,
        provenance: Default::default(),
        rules: Default::default(),
    };
    let contents = evidence::assemble(suite, &SecretKey::read(&project.path("key")).unwrap()).unwrap();
    project.write("forged.tar.gz", evidence::pack(&contents.files).unwrap());
    verify(project, "forged.tar.gz", &["--check-content"]).ok();
    let ran = verify(project, "forged.tar.gz", &[&["--replay"], flags].concat());
    assert!(!ran.stdout.starts_with("OK"), "{}", ran.stdout);
    ran.exits(1)
}

/// The last test calls with 2004, and the evidence has the vector that 2000 gives.
fn with_invented_vector() -> (Scratch, Measured) {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok();
    let wanted = measured(&project);
    project.write("witness.toml", leap_verdict("", &YEARS).replace("is_leap:2000", "is_leap:2004"));
    suite(&project, &[]).ok();
    let mut forged = measured(&project);
    assert_eq!((forged.run.rows.len(), wanted.run.rows.len()), (3, 4));
    (forged.run.rows, forged.run.branches) = (wanted.run.rows, wanted.run.branches);
    (project, forged)
}

const EXPOSED: &str = "from test `year 2000` is signed, and does not occur here";

#[test]
fn invented_vectors_fail() {
    let (project, forged) = with_invented_vector();
    replay(&project, forged, &["--allow-partial"]).says("decision 0").says(EXPOSED);
}

#[test]
fn a_doctored_instrumented_module_does_not_help() {
    let (project, mut forged) = with_invented_vector();
    // In this module 2004 does take the path of 2000.
    project.wat("leap.wasm", &LEAP.replace("const 100", "const 2").replace("const 400", "const 167"));
    project.witness(&["instrument", "leap.wasm", "-o", "doctored.wasm"]).ok();
    let doctored = bytes(&project, "doctored.wasm");
    let (honest, digest) = (forged.manifest.module.sha256.clone(), sha256_hex(&doctored));
    let Measured { manifest, run, .. } = &mut forged;
    let named: [&mut Subject; 3] = [&mut manifest.module, &mut manifest.binaries[0].instrumented, &mut run.module];
    for subject in named.into_iter().chain(&mut manifest.subjects).chain(&mut run.subjects) {
        subject.sha256 = subject.sha256.replace(&honest, &digest);
    }
    forged.instrumented = vec![doctored];
    replay(&project, forged, &["--allow-partial"]).says(EXPOSED);
}

#[test]
fn claiming_another_version_does_not_help() {
    let (project, mut forged) = with_invented_vector();
    (forged.manifest.witness_version, forged.run.witness_version) = ("1.9.0".to_owned(), "1.9.0".to_owned());
    replay(&project, forged, &["--allow-partial"]).says(EXPOSED);
}

#[test]
fn making_it_unreplayable_does_not_pass() {
    let (project, forged) = with_invented_vector();
    let (mut untested, mut harnessed) = (forged.clone(), forged);
    untested.replay.clear();
    replay(&project, untested, &[]).says("does not hold its tests");
    harnessed.run.setting.harness = Some("true".to_owned());
    replay(&project, harnessed, &[]).says("an outside harness");
}

#[test]
fn a_failed_test_signed_as_passed_fails() {
    let project = project(&leap_verdict("", &YEARS).replace("expect = 1", "expect = 7"));
    suite(&project, &[]).exits(3);
    let mut forged = measured(&project);
    forged.run.tests.iter_mut().for_each(|test| (test.result, test.detail) = (TestResult::Passed, None));
    replay(&project, forged, &["--allow-partial"]).says("test `year 2004` is signed as passed, and here it is failed");
}

#[test]
fn a_hidden_decision_and_a_raised_count_fail() {
    let project = project(CAT_VERDICT);
    suite(&project, &[]).ok();
    let (mut hidden, mut raised) = (measured(&project), measured(&project));
    // Its branches must stay in the account, so they pass for the compiler's own.
    let branch_ids = hidden.run.inventory.decisions.pop().unwrap().branches;
    hidden.run.inventory.account.generated.push(Generated { branch_ids, ..Default::default() });
    hidden.run.rows.retain(|row| row.decision == 0);
    hidden.manifest.inventory = hidden.run.inventory.clone();
    hidden.manifest.binaries[0].cores.clear();
    hidden.run.setting.trace_bytes = 0;
    replay(&project, hidden, &["--allow-partial"]).says("does not have the signed decisions");
    raised.run.branches.iter_mut().for_each(|branch| branch.hits *= 2);
    replay(&project, raised, &["--allow-partial"]).says("other code than was signed");
}

#[test]
fn a_plan_cannot_reach_outside_its_temporary_folder() {
    let project = project(CAT_VERDICT);
    suite(&project, &[]).ok();
    let edited = |from: &str, to: &str| {
        let mut forged = measured(&project);
        let plan = String::from_utf8(forged.replay["plan.json"].clone()).unwrap();
        assert!(plan.contains(from));
        forged.replay.insert("plan.json".to_owned(), plan.replace(from, to).into_bytes());
        replay(&project, forged, &["--allow-partial"])
    };
    let json = |name: &str| serde_json::to_string(&project.path(name)).unwrap();
    edited(r#""host":"data""#, &format!(r#""host":{}"#, json("data"))).says("does not hold the folder");
    edited(r#""in.txt""#, &json("written.txt")).says("climbs out");
    edited(r#""in.txt""#, r#""../in.txt""#).says("climbs out");
    edited(r#""timeout_seconds":60.0"#, r#""timeout_seconds":-1"#).says("`timeout` must be");
    assert_eq!(project.read("data/in.txt"), "hello");
    assert!(!project.path("written.txt").exists());
}
