//! No command replaces what witness did not write, or loses what someone signed.

use super::*;

/// Each command that writes one file, with `OUT` for its name.
const COMMANDS: [&str; 10] = [
    "instrument leap.wasm -o OUT",
    "run p.wasm --invoke count -o OUT",
    "merge run.json -o OUT",
    "lcov --run run.json --overview OUT",
    "lcov --run run.json -o OUT",
    "diff --base run.json --head run.json -o OUT",
    "diff --base run.json --head witness-output --format markdown -o OUT",
    "predicate --run run.json --module p.wasm -o OUT",
    "attest --predicate witness-predicate.json --secret-key key -o OUT",
    "matrix -o OUT",
];

fn witness(project: &Scratch, line: &str) -> Ran {
    project.witness(&line.split(' ').collect::<Vec<_>>())
}

fn measured() -> Scratch {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok();
    witness(&project, "instrument leap.wasm -o p.wasm").ok();
    witness(&project, "run p.wasm --invoke-with-args is_leap:2000 -o run.json").ok();
    witness(&project, "predicate --run run.json --module p.wasm").ok();
    project
}

/// The contents of each file called `name` that was kept in `folder`.
fn kept(project: &Scratch, folder: &str, name: &str) -> Vec<Vec<u8>> {
    let folders = project.path(folder).join("witness-earlier").read_dir().unwrap();
    folders.map(|folder| std::fs::read(folder.unwrap().path().join(name)).unwrap()).collect()
}

#[test]
fn each_command_replaces_its_own_file_and_no_other() {
    let project = measured();
    for (number, command) in COMMANDS.iter().enumerate() {
        let (own, foreign) = (format!("own-{number}"), format!("foreign-{number}"));
        witness(&project, &command.replace("OUT", &own)).ok();
        witness(&project, &command.replace("OUT", &own)).ok();
        project.write(&foreign, "{\"mine\": 1}");
        witness(&project, &command.replace("OUT", &foreign)).exits(1).says(&format!("did not write {foreign}"));
        assert_eq!(project.read(&foreign), "{\"mine\": 1}");
    }
    witness(&project, "instrument leap.wasm -o cat.wasm").exits(1).says("did not write cat.wasm");
}

#[test]
fn a_workbook_is_replaced_until_someone_edits_it() {
    let project = measured();
    witness(&project, "matrix").ok();
    let first = bytes(&project, "traceability-matrix.xlsx");
    suite(project.write("witness.toml", leap_verdict("", &YEARS[..3])), &[]).ok();
    witness(&project, "matrix").ok();
    assert!(bytes(&project, "traceability-matrix.xlsx") != first);
    project.write("traceability-matrix.xlsx", [&first[..], b"edited"].concat());
    witness(&project, "matrix").exits(1).says("will not replace it");
}

#[test]
fn no_command_writes_into_evidence() {
    let project = measured();
    let more = ["keygen --secret OUT --public k", "suite --out OUT", "new demo --dir OUT", "viz-export --out OUT"];
    for command in COMMANDS.iter().chain(&more) {
        for place in [&format!("{EVIDENCE}/leap/lcov.info"), "absent/../witness-output/compliance/new"] {
            witness(&project, &command.replace("OUT", place)).exits(1).says("is signed evidence");
        }
    }
    verify(&project, "witness-output", &["--check-content"]).ok();
}

#[test]
fn a_throwaway_key_does_not_replace_signed_evidence() {
    let project = project(&leap_verdict("", &YEARS));
    for _ in 0..2 {
        witness(&project, "suite").ok();
    }
    suite(&project, &[]).ok();
    assert!(!project.path("witness-output/witness-earlier").exists());
    witness(&project, "suite").exits(1).says("a throwaway key will not replace");
    verify(&project, ARCHIVE, &[]).ok();
    std::fs::remove_file(project.path(ARCHIVE)).unwrap();
    witness(&project, "suite").exits(1).says("a throwaway key will not replace");
    verify(&project, EVIDENCE, &[]).ok();
}

#[test]
fn what_was_signed_is_kept_when_a_key_signs_again() {
    let project = measured();
    let first = bytes(&project, ARCHIVE);
    suite(project.write("witness.toml", leap_verdict("", &YEARS[..3])), &[]).ok();
    assert!(kept(&project, "witness-output", "compliance-evidence.tar.gz") == [first]);

    let attest = "attest --predicate witness-predicate.json --secret-key key";
    witness(&project, attest).ok();
    let first = bytes(&project, "witness-envelope.json");
    witness(&project, &format!("{attest} --key-id other")).ok();
    assert!(kept(&project, ".", "witness-envelope.json") == [first]);
}

#[test]
fn an_archive_that_does_not_say_who_signed_it_is_kept() {
    let project = project(&leap_verdict("", &YEARS));
    let old = std::fs::read(crate::support::repository().join("tests/all/suite/archives/format-1.tar.gz")).unwrap();
    witness(project.write(ARCHIVE, &old), "suite").ok().says("kept the earlier");
    assert!(kept(&project, "witness-output", "compliance-evidence.tar.gz") == [old]);
}

#[test]
fn a_file_is_replaced_only_by_one_of_its_kind() {
    let project = measured();
    witness(&project, "attest --predicate witness-predicate.json --secret-key key -o e.json").ok();
    project.write("mine.json", r#"{"witness_version": "1.2.0", "notes": "mine"}"#);
    for (command, file, refusal) in [
        ("merge run.json", "e.json", "is a signed envelope"),
        ("lcov --run run.json", "e.json", "is a signed envelope"),
        ("lcov --run run.json", "run.json", "is a run"),
        ("merge run.json", "p.wasm.witness.json", "is a manifest"),
        ("merge run.json", "mine.json", "did not write"),
    ] {
        let before = bytes(&project, file);
        witness(&project, &format!("{command} -o {file}")).exits(1).says(refusal);
        assert!(bytes(&project, file) == before);
    }
}
