//! `run --capture`.

use std::io::Read;

use witness::mojo::BuildTree;
use witness_core::model::{Place, SourceLink};

use super::{instrument, saved_run, vectors};
use crate::support::Scratch;

const CALENDAR: &str = "\
def is_leap(year: Int) -> Bool:
    if not year:
        return False
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0); g(1 if year else 2)
";
pub const CAPTURE: &str = "\
COVLINE:calendar:2
COVLINE:calendar:2.0:T
COVBRANCH:calendar:2:F
a warning
COVERAGE: 80%
no newlineCOVLINE:calendar:4
COVLINE:calendar:4.0:T
COVLINE:calendar:4.0:T
COVLINE:calendar:4:F
COVEVAL2:calendar:4:F:TFF;
COVEVAL2:calendar:4:F:TFF;
COVEVAL2:calendar#2:4:T:T;
";

pub fn calendar() -> (Scratch, BuildTree) {
    let scratch = Scratch::new();
    let tree = instrument(scratch.write("project/src/calendar.mojo", CALENDAR)).unwrap().tree;
    witness_io::files::write_json(&scratch.path("tree.witness.json"), tree.manifest()).unwrap();
    (scratch, tree)
}

#[test]
fn each_record_counts_and_other_output_passes_through() {
    let (scratch, _) = calendar();
    let ran = scratch.write("log", CAPTURE).witness(&["run", "tree/", "--capture", "log", "--exit-status=0"]).ok();
    assert_eq!(ran.stderr, "a warning\nCOVERAGE: 80%\nno newline");
    let run = saved_run(&scratch);
    assert_eq!([vectors(&run, 0), vectors(&run, 1), vectors(&run, 2)], [["T"], ["TFF"], ["T"]]);
    assert_eq!(run.lines_run, [Place(0, 2), Place(0, 4)]);
    assert_eq!(Vec::from_iter(run.branches.iter().map(|branch| branch.hits)), [1, 2, 0, 0, 0]);
    assert_eq!(run.inventory.files[0].link, SourceLink::Unverified);
}

#[test]
fn a_capture_passes_only_with_a_status_of_0_and_no_failure_in_it() {
    let (scratch, _) = calendar();
    let run = |flags: &[&str]| scratch.witness(&[&["run", "tree", "--capture", "log"], flags].concat());
    scratch.write("log", CAPTURE);
    run(&[]).exits(3).says("give --exit-status");
    assert_eq!(vectors(&saved_run(&scratch), 1), ["TFF"]);
    run(&["--exit-status=1"]).exits(3).says("it exited with status 1");
    run(&["--exit-status=0"]).ok().says("1 passed");
    scratch.write("log", format!("Summary [ 0.1 ] 2 tests run: 1 passed , 1 failed , 0 skipped\n{CAPTURE}"));
    run(&["--exit-status=0"]).exits(3).says("1 of its tests failed");
}

#[test]
fn conditions_and_outcomes_never_add_up_to_a_vector() {
    let capture = "COVLINE:calendar:4.0:T\nCOVLINE:calendar:4.1:T\nCOVLINE:calendar:4:T\nCOVBRANCH:calendar:4:F\n";
    assert_eq!(calendar().1.read_capture("log", Some(0), capture.as_bytes(), std::io::sink()).unwrap().rows, []);
}

#[test]
fn how_a_capture_is_saved_or_read_changes_nothing() {
    let (_scratch, tree) = calendar();
    let reduce = |capture: &mut dyn Read| tree.read_capture("log", Some(0), capture, std::io::sink()).unwrap();
    let expected = reduce(&mut CAPTURE.as_bytes());
    for variant in [CAPTURE.replace('\n', " \r\n"), format!("\u{feff}{CAPTURE}\n\n"), CAPTURE.trim_end().to_owned()] {
        assert_eq!(reduce(&mut variant.as_bytes()), expected);
    }
    for (head, tail) in (0..CAPTURE.len()).map(|at| CAPTURE.as_bytes().split_at(at)) {
        assert_eq!(reduce(&mut head.chain(tail)), expected);
    }
    // The first record ends a line that is longer than the reader's buffer.
    for length in (65_500..65_550).chain([1 << 20]) {
        let (capture, mut other) = ("x".repeat(length) + CAPTURE, Vec::new());
        assert_eq!(tree.read_capture("log", Some(0), capture.as_bytes(), &mut other).unwrap(), expected);
        assert_eq!(other.iter().filter(|&&byte| byte == b'x').count(), length);
    }
}

#[test]
fn a_bad_capture_is_an_error_that_names_its_line() {
    let (scratch, _) = calendar();
    let endless = format!("COVLINE:{}\n", "m".repeat(100_000));
    let cases = [
        ("COVLINE:calendar:2", "truncated"),
        ("COVEV", "truncated"),
        ("COVEVAL2:calendar:4:F:TF\n", "truncated"),
        ("COVEVAL2:calendar:4:FCOVLINE:calendar:2\n", "malformed"),
        ("COVLINE:calendar:2:X\n", "malformed"),
        ("COVEVAL3:calendar:4:F:TFF;\n", "its kind is unknown"),
        ("COVLINE:calendar:1\n", "no probe is there"),
        ("COVLINE:other:2\n", "no probe is there"),
        ("COVLINE:calendar:4.3:T\n", "no probe is there"),
        ("COVBRANCH:calendar:4.0:T\n", "ambiguous"),
        ("COVEVAL2:calendar:4:F:FT-;\n", "not a path"),
        ("COVEVAL2:calendar:4:F:TF;\n", "not a path"),
        ("COVEVAL2:calendar:4:T:TFF;\n", "src/calendar.mojo:4: the conditions TFF cannot make this decision true"),
        (&endless, "longer than 512 bytes"),
    ];
    let read = |capture: &[u8]| {
        scratch.write("log", capture).witness(&["run", "tree", "--capture", "log", "--exit-status=0"]).exits(1)
    };
    for (record, message) in cases {
        read(format!("COVLINE:calendar:2\n{record}").as_bytes()).says("cannot use log: line 2").says(message);
    }
    read(b"only a warning\n").says("no probe fired");
    read(b"\xff\xfeC\0O\0V\0").says("UTF-16");
    assert!(!scratch.path("witness-run.json").exists());
}
