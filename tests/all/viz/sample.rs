//! A report with one of everything, made without a compiler. Each text that a user writes holds markup.

use witness::render::pages;
use witness_core::judge::{check_gate, judge};
use witness_core::model::*;
use witness_core::trace::Matrix;

/// No page may hold this as it stands.
pub const MARKUP: &str = "<img src=x onerror=alert(1)>";

pub const FILE: &str = "src/<b>&leap.c";

pub fn source() -> String {
    format!(
        "// </script>{MARKUP} é \u{202e}\r
int is_leap(int year) {{\r
    return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0;\r
}}\r
int is_tag(const char *é, int n) {{\r
    if (n > MAX) return 0;\r
    return é && eq(é, \"{MARKUP}\");\r
}}\r
"
    )
}

fn decision(function: u32, line: u32, texts: &[&str], formula: Formula) -> Decision {
    let source = source();
    let code = source.lines().nth(line as usize - 1).unwrap();
    let condition = |text: &&str| {
        let column = code.find(text).unwrap() as u32 + 1;
        let span = Span { line, column, end_line: line, end_column: column + text.len() as u32 };
        Condition {
            branch_id: Some(0),
            text: Some(text.to_string()),
            span: Some(span),
            constant: None,
            ..Default::default()
        }
    };
    Decision {
        key: format!("line {line}"),
        level: Level::Source,
        function,
        place: Some(Place(0, line)),
        text: Some(code.trim().to_owned()),
        conditions: texts.iter().map(condition).collect(),
        graph: formula.graph(),
        ..Default::default()
    }
}

fn justification(condition: &str) -> Justification {
    Justification {
        file: Some(FILE.to_owned()),
        function: None,
        lines: None,
        condition: Some(condition.to_owned()),
        decisions_only: false,
        category: Category::Defensive,
        reason: format!("The caller bounds it. {MARKUP}"),
        origin: "witness.toml".to_owned(),
        ..Default::default()
    }
}

/// Decision 0 is the leap-year rule, 1 is justified, 2 never ran, and `more` follow at object level.
fn inventory(more: usize) -> Inventory {
    let both = || Formula::All(vec![Formula::Leaf, Formula::Leaf]);
    let leap = ["year % 4 == 0", "year % 100 != 0", "year % 400 == 0"];
    let object = Decision {
        function: 1,
        conditions: vec![Condition::default()],
        graph: Formula::Leaf.graph(),
        note: Some(MARKUP.to_owned()),
        ..Default::default()
    };
    let mut decisions = vec![
        decision(0, 3, &leap, Formula::Any(vec![both(), Formula::Leaf])),
        decision(1, 6, &["n > MAX"], Formula::Leaf),
        decision(1, 7, &["é", &format!("eq(é, \"{MARKUP}\")")], both()),
    ];
    decisions.extend(std::iter::repeat_n(object, more));
    let function = |name: &str, line| Function {
        name: name.to_owned(),
        place: Some(Place(0, line)),
        last_line: None,
        ..Default::default()
    };
    let (place, sha256) = (Place(0, 7), Some(sha256_hex(source())));
    let (text, detail) = (MARKUP.to_owned(), MARKUP.to_owned());
    Inventory {
        analysis: ANALYSIS,
        scope: Scope::default(),
        files: vec![SourceFile {
            outline: None,
            path: FILE.to_owned(),
            sha256,
            link: SourceLink::Build,
            lines: vec![3, 6, 7],
        }],
        functions: vec![function("is_leap", 2), function(&format!("is_tag</script>{MARKUP}"), 5)],
        decisions,
        switches: vec![Switch { function: 1, place: Some(place), targets: vec![vec![0], vec![1]] }],
        guards: vec![Guard { function: 1, place: None, branch_id: 2, routine: MARKUP.to_owned() }],
        untraced: vec![Untraced {
            key: "u".into(),
            function: 1,
            place,
            text,
            reason: UntracedReason::Reshaped,
            detail,
            ..Default::default()
        }],
        justifications: vec![justification("n > MAX"), justification(MARKUP)],
        ..Default::default()
    }
}

/// The leap-year rule is called with each of `years`.
pub fn report(years: &[u32], more_decisions: usize) -> McdcReport {
    let branch = |id| Branch {
        id,
        function_index: Some(0),
        function_name: "is_leap".to_owned(),
        kind: BranchKind::BrIf,
        instr_index: Some(id),
        byte_offset: Some(id),
        decisions: Vec::new(),
        place: None,
        inlined_at: Vec::new(),
    };
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        module: Subject::of(MARKUP, b""),
        branches: vec![branch(0), branch(1), branch(2)],
        inventory: inventory(more_decisions),
        ..Default::default()
    };
    let mut recorder = Recorder::new(&manifest, Setting::default());
    let seen = |decision, vector: &str, line| Observation {
        evaluations: vec![Evaluation { decision, instantiation: 0, vector: Vector(vector.to_owned()) }],
        hits: vec![(0, 1)],
        lines: vec![Place(0, line)],
        functions: vec![decision],
        ..Default::default()
    };
    for (position, year) in years.iter().enumerate() {
        let vector = match (year % 4, year % 100, year % 400) {
            (1.., ..) => "F-F",
            (_, 1.., _) => "TT-",
            (.., 1..) => "TFF",
            _ => "TFT",
        };
        let (name, invocation) = (format!("year {year}"), format!("is_leap:{year}"));
        let verifies = vec!["REQ-1".to_owned()];
        let test =
            TestCase { name, invocation, result: TestResult::Passed, detail: None, verifies, ..Default::default() };
        recorder.record(position, test, seen(0, vector, 3));
    }
    let (name, invocation, detail) = (format!("tag {MARKUP}"), MARKUP.to_owned(), Some(MARKUP.to_owned()));
    let failed =
        TestCase { name, invocation, result: TestResult::Failed, detail, verifies: Vec::new(), ..Default::default() };
    recorder.record(years.len(), failed, seen(1, "T", 6));
    judge(&recorder.finish().unwrap(), Criterion::Masking)
}

/// The leap-year rule without the year 2000, so that `year % 400 == 0` is a gap.
pub const YEARS: [u32; 3] = [2001, 2004, 2100];

pub fn requirements() -> String {
    format!(
        "artifacts:
  - {{ id: REQ-1, type: requirement, title: 'Gregorian leap years {MARKUP}', status: approved, tags: [calendar] }}
  - {{ id: REQ-2, type: requirement, title: Julian dates are refused, status: draft }}
  - id: DD-1
    type: design-decision
    title: One expression
    links: [{{ type: satisfies, target: REQ-1 }}]
  - id: FEAT-1
    type: feature
    title: is_leap
    links: [{{ type: implements, target: DD-1 }}]
"
    )
}

/// The static site of a suite with one verdict, `leap`, whose gate wants all of MC/DC.
pub fn site(report: &McdcReport, source: &str) -> std::collections::BTreeMap<String, String> {
    let requirements =
        witness::requirements::parse_requirements(&[("requirements.yaml".to_owned(), requirements())]).unwrap();
    let matrix = Matrix::of(MARKUP, &requirements, &[("leap", report)]).unwrap();
    let demands = Gate { mcdc: Some(100.0), ..Gate::default() };
    let (gate, demands) = (Some(check_gate(report, &demands)), Some(&demands));
    let verdict = pages::Verdict {
        name: "leap",
        report,
        sources: [(FILE, source.as_bytes())].into(),
        modules: Vec::new(),
        demands,
        gate,
    };
    let files =
        pages::static_site(&pages::Results { verdicts: vec![verdict], matrix: Some(&matrix), ..Default::default() });
    files.unwrap().into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}
