//! Source-level results written as data: which decisions there are, and which rows were seen.

use witness::model::*;

#[derive(Clone)]
pub struct Sketch {
    pub run: Run,
    decisions: Vec<[String; 3]>,
}

impl Sketch {
    pub fn new() -> Self {
        let manifest = Manifest { module: Subject::of("m.wasm", b""), ..Manifest::default() };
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
            tests.push(TestCase { invocation: name.clone(), name, result, detail: None, verifies: Vec::new() });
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
            })
        })
    }

    pub fn finish(&self) -> Run {
        let (mut run, mut keys) = (self.run.clone(), Keys::default());
        for (decision, [file, function, text]) in run.inventory.decisions.iter_mut().zip(&self.decisions) {
            decision.key = keys.next(file, function, text);
        }
        run
    }

    pub fn report(&self) -> McdcReport {
        witness::report::judge(&self.finish(), Criterion::Masking)
    }

    pub fn archive(&self) -> Vec<u8> {
        archive_of(&self.report())
    }
}

pub fn archive_of(report: &McdcReport) -> Vec<u8> {
    witness::evidence::pack(&[("m/report.json".to_owned(), serde_json::to_vec(report).unwrap())].into()).unwrap()
}
