//! A small suite with one of everything that a report can hold.

use witness::evidence::{self, SecretKey, Suite};
use witness_core::model::*;
use witness_verify::{Contents, FileSet, Measured, layout};

use crate::support::Scratch;

const SOURCE: &str = "int leap(int y) {\n  return (y % 4 == 0 && y % 100 != 0) || y % 400 == 0;\n}\n\
                      int both(int a, int b) {\n  if (a && b)\n    return 1;\n  switch (a) { case 0: return 2; }\n}\n";
const REQUIREMENTS: &str = "artifacts:\n- {id: REQ-1, type: requirement, title: Leap years}\n\
                            - {id: REQ-2, type: requirement, title: Centuries}\n";

pub fn key() -> SecretKey {
    // The first key of RFC 8032, section 7.1.
    let pair = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60\
                d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
    SecretKey::parse(&hex::decode(pair).unwrap()).unwrap()
}

pub fn module(name: &str) -> Vec<u8> {
    wat::parse_str(format!(r#"(module (func (export "{name}")))"#)).unwrap()
}

fn decision(function: u32, line: u32, formula: Formula, texts: &[&str]) -> Decision {
    let condition = |text: &&str| Condition { branch_id: Some(0), text: Some(text.to_string()), ..Default::default() };
    Decision {
        key: format!("line-{line}"),
        level: Level::Source,
        function,
        place: Some(Place(0, line)),
        conditions: texts.iter().map(condition).collect(),
        graph: formula.graph(),
        ..Default::default()
    }
}

fn inventory() -> Inventory {
    let both = || Formula::All(vec![Formula::Leaf, Formula::Leaf]);
    let function = |name: &str, line, last| Function {
        name: name.into(),
        place: Some(Place(0, line)),
        last_line: Some(last),
        ..Default::default()
    };
    let justification = Justification {
        file: Some("../calendar.c".into()),
        function: None,
        lines: Some([7, 7]),
        condition: None,
        decisions_only: false,
        category: Category::Defensive,
        reason: "No caller passes it.".into(),
        origin: "witness.toml".into(),
        ..Default::default()
    };
    let copies = ["narrow", "wide", "unused"].map(String::from).to_vec();
    Inventory {
        analysis: ANALYSIS,
        files: vec![SourceFile {
            outline: None,
            path: "../calendar.c".into(),
            sha256: Some(sha256_hex(SOURCE)),
            link: SourceLink::Checksum,
            lines: vec![2, 5, 6, 7],
        }],
        functions: vec![function("leap", 1, 3), function("both", 4, 8)],
        decisions: vec![
            decision(0, 2, Formula::Any(vec![both(), Formula::Leaf]), &["y % 4 == 0", "y % 100 != 0", "y % 400 == 0"]),
            Decision { instantiations: copies, ..decision(1, 5, both(), &["a", "b"]) },
        ],
        switches: vec![Switch { function: 1, place: Some(Place(0, 7)), targets: vec![vec![1], vec![2]] }],
        guards: vec![Guard { function: 0, place: Some(Place(0, 2)), branch_id: 0, routine: "divide".into() }],
        untraced: vec![Untraced {
            key: "line-6".into(),
            function: 1,
            place: Place(0, 6),
            text: "a < b".into(),
            reason: UntracedReason::Reshaped,
            detail: "folded".into(),
            ..Default::default()
        }],
        justifications: vec![justification],
        scope: Scope::default(),
        ..Default::default()
    }
}

/// Decision 0 is the leap-year rule without the year 2000: two conditions are proved, and the third is a gap.
/// In decision 1 a failed test proves `a`, and the only rows that could prove `b` lie in different copies.
pub fn measured(name: &str) -> Measured {
    let (original, instrumented) = (module(name), module(&format!("{name} with probes")));
    let subjects = [Subject::of("instrumented.wasm", &instrumented), Subject::of("source.wasm", &original)];
    let branch = |id| Branch {
        id,
        function_index: Some(0),
        function_name: "leap".into(),
        kind: BranchKind::BrIf,
        instr_index: Some(id),
        byte_offset: Some(id),
        decisions: Vec::new(),
        place: None,
        inlined_at: Vec::new(),
    };
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        witness_version: witness::VERSION.into(),
        module: subjects[0].clone(),
        subjects: subjects.to_vec(),
        producers: vec!["rustc 1.96.0".into()],
        branches: (0..3).map(branch).collect(),
        inventory: inventory(),
        binaries: vec![Binary { instrumented: subjects[0].clone(), original: subjects[1].clone(), cores: Vec::new() }],
        ..Default::default()
    };
    let tests: [(_, _, &[_]); 4] = [
        ("2001", TestResult::Passed, &[(0, 0, "F-F"), (1, 0, "TT")]),
        ("2004", TestResult::Passed, &[(0, 0, "TT-"), (1, 1, "TF")]),
        ("2100", TestResult::Passed, &[(0, 0, "TFF")]),
        ("broken", TestResult::Failed, &[(1, 0, "F-")]),
    ];
    let mut recorder = Recorder::new(&manifest, Setting::default());
    for (position, (name, result, rows)) in tests.into_iter().enumerate() {
        let verifies = Vec::from_iter((name == "2004").then(|| "REQ-1".to_owned()));
        let test = TestCase {
            name: name.into(),
            invocation: format!("leap:{name}"),
            result,
            detail: None,
            verifies,
            ..Default::default()
        };
        let evaluation = |&(decision, instantiation, vector): &(_, _, &str)| Evaluation {
            decision,
            instantiation,
            vector: Vector(vector.into()),
        };
        let evaluations = rows.iter().map(evaluation).collect();
        let lines = vec![Place(0, 2), Place(0, 5), Place(0, 6)];
        recorder.record(
            position,
            test,
            Observation { evaluations, hits: vec![(1, 1)], lines, functions: vec![0, 1], ..Default::default() },
        );
    }
    Measured {
        name: name.into(),
        criterion: Criterion::Masking,
        gate: Some(Gate { mcdc: Some(100.0), ..Default::default() }),
        run: recorder.finish().unwrap(),
        manifest,
        originals: vec![original],
        instrumented: vec![instrumented],
        sources: [("../calendar.c".into(), SOURCE.into())].into(),
        replay: FileSet::new(),
    }
}

pub fn assemble(verdicts: &[Measured], keyless: bool) -> anyhow::Result<Contents> {
    let suite = Suite {
        verdicts,
        requirements: &witness::requirements::parse_requirements(&[("requirements.yaml", REQUIREMENTS)])?,
        records: Default::default(),
        release_label: "v1",
        gate: Some(Gate { requirements: Some(100.0), ..Default::default() }),
        measured_at: "2026-01-01T00:00:00Z".into(),
        keyless,
        lacks: Vec::new(),
        throwaway_key: false,
        provenance: Default::default(),
        rules: Default::default(),
    };
    evidence::assemble(suite, &key())
}

/// Evidence with the one verdict `leap`.
pub fn files() -> FileSet {
    assemble(&[measured("leap")], false).unwrap().files
}

/// A folder with the evidence, its archive `e.tar.gz`, and the signer's `key.pub`.
pub fn on_disk(files: &FileSet) -> Scratch {
    let scratch = Scratch::new();
    for (path, bytes) in files {
        scratch.write(&format!("{}/{path}", layout::FOLDER), bytes);
    }
    scratch.write("e.tar.gz", evidence::pack(files).unwrap());
    scratch.write("key.pub", key().public().raw().unwrap());
    scratch
}
