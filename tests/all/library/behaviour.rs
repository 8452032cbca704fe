//! What callers get from the library, old and new.

use witness::model::{Criterion, Manifest, McdcReport, Run, Stored};
use witness::report::{conclude, judge};
use witness::run::{Options, Runner, Test};
use witness::wasm::{self, Input, Origin};

use super::example;
use crate::support::{Scratch, blocks};

/// A third arm is justified, and the fourth is open.
fn with_arms() -> witness_core::model::Run {
    use witness_core::build;
    use witness_core::model::*;

    let arm = |choice: u32| build!(Arm { text: format!("{choice}"), choice });
    let inventory = build!(Inventory {
        analysis: ANALYSIS,
        files: vec![SourceFile { path: "m.rs".into(), ..Default::default() }],
        functions: vec![Function::default()],
        matches: vec![build!(Match { arms: (10..14).map(arm).collect() })],
        justifications: vec![build!(Justification { file: Some("m.rs".into()), arm: Some("12".into()) })],
    });
    let mut recorder =
        Recorder::new(&build!(Manifest { format_version: FORMAT_VERSION, inventory }), Setting::default());
    recorder.record(0, build!(TestCase { result: TestResult::Passed }), build!(Observation { choices: vec![10, 11] }));
    recorder.finish().unwrap()
}

#[test]
fn arms_stay_obligations_and_an_arms_justification_does_not_spread() {
    let run = with_arms();
    let report = witness_core::judge::judge(&run, Default::default());
    let from_run =
        judge(&witness::model::parse::<Run>(&serde_json::to_vec(&run).unwrap()).unwrap(), Criterion::Masking);
    let mut from_report: McdcReport = witness::model::parse(&serde_json::to_vec(&report).unwrap()).unwrap();
    conclude(&mut from_report);
    for branch in [from_run.metrics.branch, from_report.metrics.branch] {
        assert_eq!((branch.covered, branch.justified, branch.total), (2, 0, 4));
    }
}

#[test]
#[ignore = "needs clang"]
fn a_switch_is_measured_through_the_types_of_1_0() {
    let source = "int f(int n) {\n  switch (n) {\n  case 0: return 5;\n  case 1: return 7;\n  case 2: return 2;\n  default: return 9;\n  }\n}\n";
    let scratch = Scratch::new();
    let bytes = std::fs::read(scratch.write("m.c", source).compile("m.c", 0).path("m.wasm")).unwrap();
    let sources =
        Origin::Disk { root: scratch.root().into(), remaps: vec![], dependency_files: vec![], build_folder: None };
    let options = wasm::Options {
        include: vec![],
        exclude: vec![],
        all: false,
        single_memory: false,
        no_counters: false,
        sources,
    };
    let probed =
        wasm::instrument(&[Input { name: "m.wasm", instrumented_name: "p.wasm", bytes: &bytes }], &options).unwrap();
    let manifest: Manifest = serde_json::from_slice(&serde_json::to_vec(&probed.manifest).unwrap()).unwrap();
    assert_eq!(manifest, probed.manifest);
    manifest.validate().unwrap();
    let runner = Runner::new(&manifest, &probed.binaries, &Options::default()).unwrap();
    let run = runner.run_all(&["f:0", "f:2", "f:8"].map(Test::call), |_, _| {}).unwrap();
    let branch = judge(&run, Criterion::Masking).metrics.branch;
    assert_eq!((branch.covered, branch.total), (3, 4));
}

#[test]
fn the_example_of_the_manual_runs() {
    assert_eq!(blocks(include_str!("../../../docs/library.md"), "rust"), [include_str!("example.rs")]);
    let scratch = crate::evidence::sample::on_disk(&crate::evidence::sample::files());
    let [archive, key] = ["e.tar.gz", "key.pub"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert_eq!(example::open_conditions(&archive, &key).unwrap().len(), 2);
    assert!(example::open_conditions(&archive[1..], &key).is_err());
}

#[test]
fn a_run_of_a_default_manifest_can_be_read_back() {
    let run = witness::model::Recorder::new(&Manifest::default(), Default::default()).finish().unwrap();
    assert_eq!(witness::model::parse::<Run>(&serde_json::to_vec(&run).unwrap()).unwrap(), run);
}
