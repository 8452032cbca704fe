//! Evidence with every kind of obligation and a full account, made without a compiler.

use witness_core::judge::judge;
use witness_core::model::*;
use witness_core::trace::{Artifact, Link, Matrix, Requirements, Role};
use witness_verify::{Record, VerdictRecord};

use super::sample::MARKUP;
use crate::support::Scratch;

pub const FILE: &str = "src/gauge.rs";
pub const PACKAGE: &str = "/home/builder/.cargo/registry/src/index-1949cf8c/nom-8.0.0/src/number.rs";

/// After the sample's own lines come this many decisions of one line each, all proved but the last.
const STEPS: u32 = 120;

const HEAD: &str = "pub fn describe(mode: Mode, level: u8) -> Option<u8> {
    let half = halve(level)?;
    match mode {
        Mode::Off | Mode::Idle => None,
        Mode::Low | Mode::Eco => Some(half),
        Mode::High => Some(level),
        Mode::Test => unreachable!(),
    }
}
pub fn alarm(hot: bool, dry: bool, lit: bool, x: u8) -> bool {
    if cfg!(debug_assertions) && hot { log(x); }
    let fire = hot && dry && lit;
    let armed = LIMIT > 0 || hot;
    let near = IN_RANGE!(x) || lit;
    let safe = dry && x < MAX;
    jump(x)
}
pub fn unused(x: u8) -> bool { x > 1 }
#[cfg(windows)]
pub fn elsewhere() {}
#[derive(PartialEq)]
pub enum Mode { Off, Idle, Low, Eco, High, Test }
";

fn source() -> String {
    HEAD.to_owned() + &(0..STEPS).map(|step| format!("    if x == {step} {{ step(); }}\n")).collect::<String>()
}

fn span(line: u32, text: &str) -> Span {
    let column = source().lines().nth(line as usize - 1).unwrap().find(text).unwrap() as u32 + 1;
    Span { line, column, end_line: line, end_column: column + text.len() as u32 }
}

fn decision(line: u32, operator: &str, texts: &[&str]) -> Decision {
    let condition = |text: &&str| {
        let written = if line == 14 && text.starts_with("(x)") { "IN_RANGE!(x)" } else { text };
        Condition {
            branch_id: Some(0),
            text: Some(text.to_string()),
            span: Some(span(line, written)),
            ..Default::default()
        }
    };
    let leaves = vec![Formula::Leaf; texts.len()];
    Decision {
        key: format!("line {line}"),
        level: Level::Source,
        function: u32::from(line > 9),
        place: Some(Place(0, line)),
        text: Some(texts.join(operator)),
        conditions: texts.iter().map(condition).collect(),
        graph: if operator == " || " { Formula::Any(leaves) } else { Formula::All(leaves) }.graph(),
        ..Default::default()
    }
}

/// Ids 0 to 6 are the decisions of lines 2, 11 to 15 and 18. The steps follow, and then one of the package.
fn decisions() -> Vec<Decision> {
    let mut all = vec![
        Decision { returns_early: true, ..decision(2, "", &["halve(level)?"]) },
        decision(11, " && ", &["cfg!(debug_assertions)", "hot"]),
        decision(12, " && ", &["hot", "dry", "lit"]),
        decision(13, " || ", &["LIMIT > 0", "hot"]),
        decision(14, " || ", &["(x) > 0", "(x) < 10", "lit"]),
        decision(15, " && ", &["dry", "x < MAX"]),
        Decision { function: 2, cause: Some(Cause::MadeByMacro), ..decision(18, "", &["x > 1"]) },
    ];
    (all[1].conditions[0].configuration, all[1].conditions[0].constant) = (true, Some(true));
    all[3].conditions[0].constant = Some(false);
    all[4].text = Some("((x) > 0 && (x) < 10) || lit".to_owned());
    all[4].graph = Formula::Any(vec![Formula::All(vec![Formula::Leaf; 2]), Formula::Leaf]).graph();
    all.extend((0..STEPS).map(|step| decision(23 + step, "", &[&format!("x == {step}")])));
    let conditions = vec![Condition { branch_id: Some(0), text: Some("sign".to_owned()), ..Default::default() }];
    all.push(Decision { key: "nom".into(), place: Some(Place(1, 1312)), conditions, ..decision(12, "", &["hot"]) });
    all
}

fn modes() -> Match {
    let arm = |line, text: &str, choice, alternatives: &[(&str, u32)]| {
        let own = |&(text, choice): &(&str, u32)| Arm {
            text: text.into(),
            span: span(line, text),
            choice,
            ..Default::default()
        };
        let span = Span { end_column: 200, ..span(line, text) };
        Arm {
            text: text.into(),
            span,
            choice,
            alternatives: alternatives.iter().map(own).collect(),
            ..Default::default()
        }
    };
    let arms = vec![
        arm(4, "Mode::Off | Mode::Idle", 0, &[("Mode::Off", 0), ("Mode::Idle", 0)]),
        arm(5, "Mode::Low | Mode::Eco", 1, &[("Mode::Low", 2), ("Mode::Eco", 3)]),
        arm(6, "Mode::High", 4, &[]),
        arm(7, "Mode::Test", 5, &[]),
    ];
    Match { key: "modes".into(), place: Place(0, 3), text: "match mode".into(), arms, ..Default::default() }
}

fn account() -> Account {
    let text = |text: &str| text.to_owned();
    Account {
        configured_out: vec![ConfiguredOut {
            source_file: text(FILE),
            source_line: 19,
            last_line: 20,
            predicate: text("cfg(windows)"),
            ..Default::default()
        }],
        generated: vec![Generated {
            kind: GeneratedKind::Derive,
            name: text("PartialEq"),
            source_file: Some(text(FILE)),
            source_line: Some(21),
            branch_ids: vec![3],
        }],
        out_of_scope: vec![OutOfScope {
            rule: ScopeRule::Excluded,
            name: format!("vendor/{MARKUP}.rs"),
            pattern: Some(text("vendor/**")),
            functions: 2,
            branches: 7,
            ..Default::default()
        }],
        remapped: vec![Remapped { from: text("/build/agent"), to: text("src") }],
        ..Default::default()
    }
}

fn justifications() -> Vec<Justification> {
    let given = |reason: &str| {
        let (file, origin) = (Some(FILE.to_owned()), "witness.toml".to_owned());
        Justification { file, category: Category::Defensive, reason: reason.into(), origin, ..Default::default() }
    };
    let [approved_by, date, ticket] = ["A. Assessor", "2026-03-04", "SAF-17"].map(|text| Some(text.to_owned()));
    vec![
        Justification { condition: Some("x < MAX".into()), approved_by, date, ticket, ..given("The caller bounds x.") },
        Justification { arm: Some("Mode::Test".into()), ..given("Only the factory sets it.") },
    ]
}

fn inventory() -> Inventory {
    let function = |name: &str, line, last| Function {
        name: name.into(),
        place: Some(Place(0, line)),
        last_line: Some(last),
        ..Default::default()
    };
    let item = |kind, line, text: &str| Item {
        kind,
        place: Place(0, line),
        column: span(line, text).column,
        text: text.into(),
        ..Default::default()
    };
    let mut decisions = decisions();
    decisions[0].branches = vec![0];
    Inventory {
        analysis: ANALYSIS,
        files: vec![
            SourceFile {
                outline: None,
                path: FILE.into(),
                sha256: None,
                link: SourceLink::Build,
                lines: vec![2, 3, 6, 7, 11, 12, 18],
            },
            SourceFile {
                outline: None,
                path: PACKAGE.into(),
                sha256: None,
                link: SourceLink::Build,
                lines: Vec::new(),
            },
        ],
        functions: vec![function("describe", 1, 9), function("alarm", 10, 17), function("unused", 18, 18)],
        decisions,
        matches: vec![modes()],
        switches: vec![Switch { function: 1, place: Some(Place(0, 16)), targets: vec![vec![1], vec![2]] }],
        untraced: vec![Untraced {
            key: "line 18".into(),
            function: 2,
            place: Place(0, 18),
            text: "x > 1".into(),
            reason: UntracedReason::NotCompiled,
            cause: Some(Cause::MadeByMacro),
            ..Default::default()
        }],
        items: vec![
            item(ItemKind::Function, 1, "describe"),
            item(ItemKind::Statement, 2, "let half"),
            item(ItemKind::Call, 2, "halve(level)"),
            item(ItemKind::Statement, 7, "unreachable!()"),
            item(ItemKind::Statement, 11, "log(x);"),
            item(ItemKind::Call, 11, "log(x)"),
            item(ItemKind::Function, 18, "unused"),
        ],
        account: account(),
        justifications: justifications(),
        ..Default::default()
    }
}

/// Each test verifies a design decision, and so counts toward the requirement above it.
fn run(inventory: Inventory, counts_only: bool) -> McdcReport {
    let branch = |id| BranchHits { id, ..Default::default() };
    let empty = Run {
        format_version: FORMAT_VERSION,
        module: Subject::of("gauge.wasm", b""),
        branches: (0..4).map(branch).collect(),
        inventory,
        ..Default::default()
    };
    let test = |name: &str| TestCase {
        name: name.to_owned(),
        invocation: format!("gauge:{}", name.len()),
        result: TestResult::Passed,
        verifies: vec!["DD-1".to_owned()],
        ..Default::default()
    };
    let tests = ["cold", "warm", "damp"].map(test).to_vec();
    if counts_only {
        return judge(
            &Run { setting: Setting { counts_only, ..Default::default() }, tests, ..empty },
            Criterion::Masking,
        );
    }
    let seen = [
        (0, "T"),
        (1, "TF"),
        (2, "F--"),
        (2, "TF-"),
        (3, "FF"),
        (3, "FT"),
        (4, "F-F"),
        (4, "TT-"),
        (5, "F-"),
        (5, "TT"),
    ];
    let steps = (7..6 + STEPS).flat_map(|id| [(id, "F"), (id, "T")]).chain([(6 + STEPS, "F"), (7 + STEPS, "T")]);
    let row = |(decision, vector): (u32, &str)| RecordedRow {
        decision,
        instantiation: 0,
        vector: Vector(vector.to_owned()),
        tests: if vector.starts_with('F') { vec![0, 2] } else { vec![1] },
    };
    let mut run = Run {
        tests,
        rows: seen.into_iter().chain(steps).map(row).collect(),
        lines_run: [2, 3, 6, 11, 12].map(|line| Place(0, line)).into(),
        functions_run: vec![0, 1],
        items_run: vec![0, 1, 2],
        choices: [(0, vec![0]), (1, vec![1]), (2, vec![1]), (4, vec![2])].into(),
        ..empty
    };
    run.branches[1].hits = 4;
    judge(&run, Criterion::Masking)
}

pub fn report() -> McdcReport {
    run(inventory(), false)
}

/// The same code, under a harness that gave counts only.
pub fn counted() -> McdcReport {
    run(inventory(), true)
}

/// A marker on the line of the `match` is all that is justified.
pub fn broadly_justified() -> McdcReport {
    let comment = Justification { lines: Some([3, 3]), arm: None, is_region: true, ..justifications().remove(1) };
    run(Inventory { justifications: vec![comment], ..inventory() }, false)
}

/// Writes the folder `reports`. Its matrix has 33 requirements, and all the tests count toward the first three.
pub fn write(verdicts: &[(&str, &McdcReport)]) -> Scratch {
    let scratch = Scratch::new();
    let artifact = |id: String, kind: &str, title: String, links| {
        let (description, status, tags) = Default::default();
        Artifact {
            id,
            kind: kind.to_owned(),
            role: Role::of(kind),
            title,
            description,
            status,
            tags,
            links,
            reason: None,
        }
    };
    let requirement = |id| artifact(format!("REQ-{id}"), "requirement", format!("Requirement number {id}"), Vec::new());
    let links =
        (1..=3).map(|id| Link { kind: "satisfies".to_owned(), target: format!("REQ-{id}"), flow: None }).collect();
    let design = artifact("DD-1".to_owned(), "design-decision", "One function".to_owned(), links);
    let requirements = Requirements::new((1..=33).map(requirement).chain([design]).collect()).unwrap();
    let matrix = Matrix::of("v2.0", &requirements, verdicts).unwrap();
    scratch.write("reports/traceability-matrix.json", serde_json::to_vec(&matrix).unwrap());
    let records =
        verdicts.iter().map(|(name, _)| VerdictRecord { name: name.to_string(), ..Default::default() }).collect();
    let record = Record { format_version: FORMAT_VERSION, verdicts: records, ..Default::default() };
    scratch.write("reports/suite.json", serde_json::to_vec(&record).unwrap());
    for (name, report) in verdicts {
        scratch.write(&format!("reports/{name}/report.json"), serde_json::to_vec(report).unwrap());
        scratch.write(&format!("reports/{name}/sources/{FILE}"), source());
    }
    scratch
}

pub fn evidence() -> Scratch {
    write(&[("gauge", &report())])
}
