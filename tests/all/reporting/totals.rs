//! No total counts code twice.

use witness::render::delta::{Snapshot, compare};
use witness_core::model::*;
use witness_core::trace::{Matrix, Requirements};
use witness_verify::{Contents, Totals, Verdict, scoreboard};

use crate::github::sketch::Sketch;

fn measuring(file: &str, digest: &str, rows: &str) -> Sketch {
    let sketch = Sketch::new().with(&format!("{file}:1"), "f", "a && b", rows);
    sketch.changed(|run| run.inventory.files[0].sha256 = Some(digest.to_owned()))
}

/// The covered and the total of MC/DC, on which the signed totals, the scoreboard, the delta and the matrix agree.
#[track_caller]
fn total(verdicts: &[(&str, &Sketch)]) -> [u64; 2] {
    let verdicts = verdicts.iter().map(|(name, sketch)| Verdict::new(name, sketch.report(), None));
    let contents = Contents { verdicts: verdicts.collect(), ..Default::default() };
    let Metric { covered, total, .. } = Totals::of(&contents).metrics.mcdc;

    let board = scoreboard(&contents);
    let row: Vec<&str> = board.lines().find(|line| line.starts_with("TOTAL")).unwrap().split_whitespace().collect();
    assert_eq!(row[9], format!("{covered}/{total}"), "{board}");
    let reports = contents.reports().into_iter().map(|(name, report)| (name.to_owned(), report.clone())).collect();
    let snapshot = Snapshot { reports, ..Default::default() };
    let delta = compare(Some(&snapshot), &snapshot, None);
    assert_eq!([delta.head.mcdc.total, delta.base.unwrap().mcdc.total], [total; 2]);
    let matrix = Matrix::of("v1", &Requirements::new(Vec::new()).unwrap(), &contents.reports()).unwrap();
    assert_eq!([matrix.totals.overall.conditions_proved, matrix.totals.overall.conditions_total], [covered, total]);
    [covered, total]
}

#[test]
fn a_shipped_build_is_not_added_to_its_source_verdict_but_format_2_keeps_its_sum() {
    let source = measuring("a.c", "00", "TT TF F-");
    let trace = ObjectTrace { source_verdict: "source".into(), ..Default::default() };
    let shipped = measuring("a.c", "00", "TT").changed(|run| run.inventory.source_to_object = Some(trace));
    assert_eq!(total(&[("source", &source), ("shipped", &shipped)]), [2, 2]);

    let [source, shipped] = [source, shipped].map(|sketch| sketch.changed(|run| run.format_version = 2));
    assert_eq!(total(&[("source", &source), ("shipped", &shipped)]), [2, 4]);
}

#[test]
fn a_file_of_two_verdicts_counts_once_by_the_one_that_covers_least() {
    let (whole, half) = (measuring("a.c", "00", "TT TF F-"), measuring("a.c", "00", "TT F-"));
    assert_eq!(total(&[("p", &whole), ("q", &half)]), [1, 2]);
    assert_eq!(total(&[("p", &half), ("q", &whole)]), [1, 2]);
    for other in [measuring("b.c", "00", "TT F-"), measuring("a.c", "11", "TT F-")] {
        assert_eq!(total(&[("p", &whole), ("q", &other)]), [3, 4]);
    }
}
