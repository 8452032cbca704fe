//! The output folder survives whatever happens to a run.

use std::process::Stdio;
use std::time::Duration;

use super::*;

/// Evidence of three tests, and a configuration that would give evidence of four.
fn measured_before() -> (Scratch, Vec<u8>) {
    let project = project(&leap_verdict("", &YEARS[..3]));
    suite(&project, &[]).ok();
    project.write("witness.toml", leap_verdict("", &YEARS));
    let archive = bytes(&project, ARCHIVE);
    (project, archive)
}

#[test]
fn files_of_others_are_never_deleted() {
    let (project, before) = measured_before();
    let beside = ["witness-output/notes.txt", "witness-output/compliance/notes.txt", &format!("{ARCHIVE}.sig")];
    let inside = format!("{EVIDENCE}/leap/review.txt");
    for file in beside.into_iter().chain([inside.as_str()]) {
        project.write(file, "mine");
    }
    suite(&project, &[]).exits(1).says("review.txt, and will not delete it");
    assert_eq!(project.read(&inside), "mine");
    assert!(bytes(&project, ARCHIVE) == before);

    std::fs::remove_file(project.path(&inside)).unwrap();
    suite(&project, &[]).ok();
    assert!(bytes(&project, ARCHIVE) != before);
    assert_eq!(beside.map(|file| project.read(file)), ["mine"; 3]);
}

#[test]
fn files_of_others_under_our_names_are_never_replaced() {
    let (archive, bundle) = ("compliance-evidence.tar.gz", "compliance-evidence.tar.gz.sigstore.json");
    for name in [archive, bundle, "witness-timings.json", "compliance/verdict-evidence/SUMMARY.txt"] {
        let project = project(&leap_verdict("", &YEARS));
        project.write(name, "mine");
        suite(&project, &["--out=."]).exits(1).says("will not delete it");
        assert_eq!(project.read(name), "mine");
    }
}

#[test]
fn a_file_added_during_the_run_is_kept() {
    let (project, _) = measured_before();
    project.write("witness.toml", leap_verdict(&format!("build = 'touch {EVIDENCE}/late.txt'"), &YEARS));
    suite(&project, &[]).exits(1).says("late.txt");
    assert!(project.path(EVIDENCE).join("late.txt").exists());
}

#[test]
fn two_runs_cannot_share_an_output_folder() {
    let project = project(&leap_verdict(&format!("build = '! {WITNESS} suite --no-build'"), &YEARS));
    suite(&project, &[]).ok().says("another witness is writing there");
}

#[test]
fn a_failed_write_leaves_the_previous_output() {
    let (project, before) = measured_before();
    // A limit on the size of files fails writes as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 4; exec {WITNESS} suite");
    Ran::of(Command::new("sh").args(["-c", &script]).current_dir(project.root())).exits(1).says("cannot write");
    assert!(bytes(&project, ARCHIVE) == before);
    verify(&project, EVIDENCE, &["--check-content"]).ok();
    assert_eq!(project.path("witness-output").read_dir().unwrap().count(), 6, "a draft is left");
}

#[test]
fn a_kill_while_writing_leaves_whole_evidence() {
    let (project, before) = measured_before();
    suite(&project, &["--out=whole"]).ok();
    let after = bytes(&project, "whole/compliance-evidence.tar.gz");
    let work = project.path("witness-output/.witness-work");
    for delay in [0, 1, 2, 4, 8, 16, 32] {
        let _ = std::fs::remove_dir_all(&work);
        let mut running = suite_command(&project, &[]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !work.join("drafts").exists() && running.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_millis(delay));
        running.kill().unwrap();
        running.wait().unwrap();
        assert!([&before, &after].contains(&&bytes(&project, ARCHIVE)));
        verify(&project, EVIDENCE, &[]).ok();
    }
    project.write("witness-output/.witness-work/drafts/archive", "left by a killed run");
    suite(&project, &[]).ok();
    assert!(!work.exists());
}
