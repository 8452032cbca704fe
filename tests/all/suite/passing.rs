//! Nothing but a whole suite that passed looks like a pass, to a person or to a script.

use super::*;

fn verdict(name: &str, test: &str, expected: u32) -> String {
    let test = format!("{{ name = \"{test}\", invoke = 'is_leap:2000', expect = {expected}, verifies = ['R-1'] }}");
    format!("[[verdict]]\nname = '{name}'\nmodule = 'leap.wasm'\ntest = [{test}]\n")
}

/// Verdict `a` passes, and `b` fails the same requirement.
fn two_verdicts(failing_test: &str) -> Scratch {
    let top = "requirements = ['r.csv']\ngate.requirements = 100\n";
    let project = project(&[top, &verdict("a", "right", 1), &verdict("b", failing_test, 0)].concat());
    project.write("r.csv", "id,title\nR-1,Leap years\n");
    project
}

#[test]
fn a_part_of_a_suite_says_so_and_verifies_no_requirement() {
    let project = two_verdicts("wrong");
    let note = "only a part of the suite, without verdict `b`";
    suite(&project, &["--verdict=a"]).ok().says(note).says("requirements: 0/1 verified");
    assert!(project.read(&format!("{EVIDENCE}/SUMMARY.txt")).contains(note));
    assert!(project.read(&format!("{EVIDENCE}/suite-index.html")).contains("only a part of the suite"));
    project.witness(&["report"]).ok().says(note);
    verify(&project, ARCHIVE, &[]).exits(3).says("only a part");
    let found = verify(&project, ARCHIVE, &["--replay", "--format=json"]).exits(3).json();
    assert_eq!([&found["ok"], &found["passed"], &found["recomputed"]["met"]], [true, false, false]);
}

#[test]
fn sound_evidence_of_a_failure_exits_with_3_at_every_depth() {
    let project = two_verdicts("wrong");
    suite(&project, &[]).exits(3);
    for depth in [&[][..], &["--check-content"], &["--replay"]] {
        let said = verify(&project, ARCHIVE, depth).exits(3).stdout;
        assert!(said.starts_with("OK") && said.lines().next().unwrap().contains("a failed test"), "{said}");
    }
    for envelope in ["signed.dsse.json", "test-result.dsse.json"] {
        verify(&project, &format!("{EVIDENCE}/a/{envelope}"), &[]).ok();
        verify(&project, &format!("{EVIDENCE}/b/{envelope}"), &[]).exits(3);
    }
}

#[test]
fn a_failed_test_fails_the_gates_of_report_and_diff() {
    let project = two_verdicts("wrong");
    suite(&project, &[]).exits(3);
    project.witness(&["report", "--verdict=b"]).ok();
    project.witness(&["report", "--verdict=a", "--fail-under-mcdc=0"]).ok();
    project.witness(&["report", "--verdict=b", "--fail-under-mcdc=0"]).exits(3).says("test `wrong` failed");
    let diff = ["diff", "--base", ARCHIVE, "--head", ARCHIVE, "--fail-on-regression"];
    project.witness(&diff[..5]).ok();
    project.witness(&diff).exits(3).says("test `wrong` failed");
}

#[test]
fn after_a_failed_build_report_says_how_old_the_evidence_is() {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok();
    suite(project.write("witness.toml", leap_verdict("build = 'false'", &YEARS)), &[]).exits(1);
    project.witness(&["report"]).ok().says("days old: it was measured at 2023-11-14T22:13:20Z");
}

#[test]
fn an_export_takes_its_figures_from_the_run() {
    let project = two_verdicts("wrong");
    suite(&project, &[]).exits(3);
    let [report, run] = ["report.json", "run.json"].map(|file| format!("{EVIDENCE}/b/{file}"));
    project.write(&report, project.read(&report).replace("\"failed\"", "\"passed\""));
    for input in ["witness-output", &report] {
        project.witness(&["report", "--format=junit", "--input", input]).ok().says("failures=\"1\"");
    }
    project.write(&run, project.read(&run).replace("\"failed\"", "\"passed\""));
    project.witness(&["report", "--format=junit"]).exits(1).says("b/run.json was changed after it was signed");
}

#[test]
fn the_name_of_a_test_stays_text() {
    let project = two_verdicts(r"x ##[error]y \u001b[2J\n::error::z");
    let commands = [
        suite(&project, &[]).exits(3),
        verify(&project, ARCHIVE, &["--replay"]).exits(3),
        project.witness(&["report", "--verdict=b", "--fail-under-mcdc=0"]).exits(3),
    ];
    for ran in commands {
        let said = ran.stdout + &ran.stderr;
        assert!(said.contains("error]y") && !said.contains("##[") && !said.contains('\u{1b}'), "{said}");
        assert!(!said.lines().any(|line| line.trim_start().starts_with("::")), "{said}");
    }
}
