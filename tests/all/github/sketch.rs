//! Source-level results written as data: which decisions there are, and which rows were seen.

use witness_core::model::*;

#[derive(Clone)]
pub struct Sketch {
    pub run: Run,
    decisions: Vec<[String; 3]>,
}

impl Sketch {
    pub fn new() -> Self {
        let inventory = Inventory { analysis: ANALYSIS, ..Inventory::default() };
        let manifest = Manifest {
            inventory,
            format_version: FORMAT_VERSION,
            module: Subject::of("m.wasm", b""),
            ..Manifest::default()
        };
        Self { run: Recorder::new(&manifest, Setting::default()).finish().unwrap(), decisions: Vec::new() }
    }

    /// Adds `text`, a chain of `&&`, at `place` (`FILE:LINE`). Each of `rows` comes from a test `t_ROW`.
    pub fn with(mut self, place: &str, function: &str, text: &str, rows: &str) -> Self {
        let (path, line) = place.rsplit_once(':').unwrap();
        let Run { inventory, tests, rows: recorded, .. } = &mut self.run;
        let file = inventory.files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            inventory.files.push(SourceFile { path: path.to_owned(), ..SourceFile::default() });
            inventory.files.len() - 1
        });
        let condition = |text: &str| Condition { text: Some(text.to_owned()), ..Condition::default() };
        let conditions: Vec<Condition> = text.split(" && ").map(condition).collect();
        let mut rows: Vec<&str> = rows.split_whitespace().collect();
        rows.sort();
        for row in rows {
            let (decision, vector) = (inventory.decisions.len() as u32, Vector(row.to_owned()));
            recorded.push(RecordedRow { decision, instantiation: 0, vector, tests: vec![tests.len() as u32] });
            let (name, result) = (format!("t_{row}"), TestResult::Passed);
            tests.push(TestCase {
                invocation: name.clone(),
                name,
                result,
                detail: None,
                verifies: Vec::new(),
                ..Default::default()
            });
        }
        inventory.decisions.push(Decision {
            level: Level::Source,
            function: inventory.functions.len() as u32,
            place: Some(Place(file as u32, line.parse().unwrap())),
            text: Some(text.to_owned()),
            graph: Formula::All(vec![Formula::Leaf; conditions.len()]).graph(),
            conditions,
            ..Decision::default()
        });
        inventory.functions.push(Function { name: function.to_owned(), ..Function::default() });
        self.decisions.push([path, function, text].map(str::to_owned));
        self
    }

    pub fn changed(mut self, change: impl FnOnce(&mut Run)) -> Self {
        change(&mut self.run);
        self
    }

    pub fn justifying(self, condition: &str) -> Self {
        self.changed(|run| {
            run.inventory.justifications.push(Justification {
                file: None,
                function: None,
                lines: None,
                condition: Some(condition.to_owned()),
                decisions_only: false,
                category: Category::Defensive,
                reason: "The caller checks it.".to_owned(),
                origin: "witness.toml".to_owned(),
                ..Default::default()
            })
        })
    }

    /// Adds `match x` at `line` of the first file, with an arm on each line below.
    /// `A | B` has alternatives and `A = B` has two that are merged. Each of `taken` has a test `t_TEXT`.
    pub fn matching(mut self, line: u32, arms: &[&str], taken: &[&str]) -> Self {
        let (mut choice, run) = (line * 100, &mut self.run);
        let mut arm = |line: u32, text: &str, is_merged: bool| {
            choice += u32::from(!is_merged);
            if taken.contains(&text) {
                run.choices.insert(choice, vec![run.tests.len() as u32]);
                run.tests.push(TestCase {
                    name: format!("t_{text}"),
                    result: TestResult::Passed,
                    ..Default::default()
                });
            }
            let span = Span { line, column: 1, end_line: line, end_column: 9 };
            Arm { text: text.to_owned(), span, choice, ..Default::default() }
        };
        let whole = |(line, text): (u32, &&str)| {
            let (mut whole, parts) = (arm(line, text, false), text.split(['|', '=']).map(str::trim).enumerate());
            if text.contains(['|', '=']) {
                whole.alternatives =
                    parts.map(|(rank, part)| arm(line, part, rank > 0 && text.contains('='))).collect();
            }
            whole
        };
        let (arms, place) = ((line + 1..).zip(arms).map(whole).collect(), Place(0, line));
        run.inventory.matches.push(Match {
            key: "m".to_owned(),
            text: "match x".to_owned(),
            place,
            arms,
            ..Default::default()
        });
        self
    }

    /// Adds a line of the first file, and a statement on it.
    pub fn statement(mut self, line: u32, text: &str, ran: bool) -> Self {
        let (run, place) = (&mut self.run, Place(0, line));
        run.items_run.extend(ran.then_some(run.inventory.items.len() as u32));
        run.lines_run.extend(ran.then_some(place));
        run.inventory.files[0].lines.push(line);
        run.inventory.items.push(Item { place, text: text.to_owned(), ..Default::default() });
        self
    }

    /// As witness 1.0 would have recorded it.
    pub fn of_first_release(self) -> Self {
        self.changed(|run| (run.format_version, run.inventory.analysis) = (1, 1))
    }

    pub fn finish(&self) -> Run {
        let (mut run, mut keys) = (self.run.clone(), Keys::default());
        for (decision, [file, function, text]) in run.inventory.decisions.iter_mut().zip(&self.decisions) {
            decision.key = keys.next(file, function, text);
        }
        run
    }

    pub fn report(&self) -> McdcReport {
        witness_core::judge::judge(&self.finish(), Criterion::Masking)
    }

    pub fn json(&self) -> String {
        serde_json::json!(self.report()).to_string()
    }

    pub fn archive(&self) -> Vec<u8> {
        archive_of(&self.report())
    }
}

pub fn archive_of(report: &McdcReport) -> Vec<u8> {
    witness::evidence::pack(&[("m/report.json".to_owned(), serde_json::to_vec(report).unwrap())].into()).unwrap()
}
