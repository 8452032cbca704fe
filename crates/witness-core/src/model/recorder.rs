//! Gathers what each test showed into a run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    BranchHits, Catch, Manifest, MutantRun, Place, RecordedRow, Run, Setting, Stored, TestCase, TestResult, Vector,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Evaluation {
    pub decision: u32,
    pub instantiation: u32,
    pub vector: Vector,
}

/// What one test reached. Entries may repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub evaluations: Vec<Evaluation>,
    /// Branch ids, and how often each was taken.
    pub hits: Vec<(u32, u64)>,
    pub lines: Vec<Place>,
    pub functions: Vec<u32>,
    /// Ids of the inventory's items.
    pub items: Vec<u32>,
    /// Each of the inventory's `copies` with each item that ran in it.
    pub items_in_copies: Vec<[u32; 2]>,
    /// The `choice` of each arm that was selected.
    pub choices: Vec<u32>,
    /// Ways out of a shipped module's branches, in scope or not.
    pub ways: Vec<u32>,
}

impl TestCase {
    /// Notes whether the test passed without reaching anything. `seen` must be all that it reached.
    pub fn having_seen(self, seen: &Observation) -> Self {
        let nothing = Observation { ways: seen.ways.clone(), ..Observation::default() };
        Self { reached_nothing: self.result == TestResult::Passed && *seen == nothing, ..self }
    }
}

/// Tests may be recorded in any order: the run depends only on their positions.
pub struct Recorder {
    run: Run,
    /// The position of each of `run.tests`.
    positions: Vec<usize>,
    /// Every test adds to these, so they are sorted only at the end.
    rows: FxHashMap<Evaluation, Vec<u32>>,
    lines: FxHashSet<Place>,
    /// For each line, the position and the id of the first test that reached it.
    first_reached: FxHashMap<Place, (usize, u32)>,
    functions: FxHashSet<u32>,
    items: FxHashSet<u32>,
    items_in_copies: FxHashSet<[u32; 2]>,
    choices: BTreeMap<u32, Vec<u32>>,
    ways: FxHashSet<u32>,
    /// The branches whose tests are recorded: the targets of jump tables, since format 3.
    targets: BTreeSet<u32>,
}

impl Recorder {
    pub fn new(manifest: &Manifest, setting: Setting) -> Self {
        let branches = manifest.branches.iter().map(|branch| BranchHits {
            id: branch.id,
            function_index: branch.function_index,
            function_name: branch.function_name.clone(),
            kind: branch.kind,
            instr_index: branch.instr_index,
            hits: 0,
            tests: Vec::new(),
        });
        let cores = manifest.binaries.iter().flat_map(|binary| &binary.cores);
        Self::over(Run {
            format_version: manifest.format_version,
            witness_version: crate::VERSION.to_owned(),
            module: manifest.module.clone(),
            subjects: manifest.subjects.clone(),
            producers: manifest.producers.clone(),
            setting: Setting { trace_bytes: cores.map(|probes| u64::from(probes.slots)).sum(), ..setting },
            branches: branches.collect(),
            inventory: manifest.inventory.clone(),
            ..Run::default()
        })
    }

    fn over(empty: Run) -> Self {
        let (rows, lines, first_reached, functions, items, items_in_copies, choices, ways) = Default::default();
        let tables = if empty.format_version >= 3 { &empty.inventory.switches[..] } else { &[] };
        let targets = tables.iter().flat_map(|table| table.targets.iter().flatten().copied()).collect();
        Self {
            run: empty,
            positions: Vec::new(),
            rows,
            lines,
            first_reached,
            functions,
            items,
            items_in_copies,
            choices,
            ways,
            targets,
        }
    }

    /// Adds a test. One that timed out or was ignored is listed, and what it reached is dropped.
    pub fn record(&mut self, position: usize, test: TestCase, seen: Observation) {
        if matches!(test.result, TestResult::Passed | TestResult::Failed) {
            let id = self.run.tests.len() as u32;
            self.record_shared(&seen);
            self.note_first(&seen.lines, position, id);
            for (branch, _) in seen.hits.iter().filter(|(branch, _)| self.targets.contains(branch)) {
                if let Some(branch) = self.run.branches.get_mut(*branch as usize) {
                    branch.tests.push(id);
                }
            }
            for evaluation in seen.evaluations {
                self.rows.entry(evaluation).or_default().push(id);
            }
            for choice in seen.choices {
                self.choices.entry(choice).or_default().push(id);
            }
        }
        self.run.tests.push(test);
        self.positions.push(position);
    }

    fn note_first(&mut self, lines: &[Place], position: usize, id: u32) {
        if self.run.format_version < 3 {
            return;
        }
        for &line in lines {
            let first = self.first_reached.entry(line).or_insert((position, id));
            *first = (*first).min((position, id));
        }
    }

    /// Adds counts and lines that belong to no one test, such as a harness's counters.
    pub fn record_shared(&mut self, seen: &Observation) {
        for &(id, count) in &seen.hits {
            if let Some(branch) = self.run.branches.get_mut(id as usize) {
                branch.hits = branch.hits.saturating_add(count);
            }
        }
        self.lines.extend(&seen.lines);
        self.functions.extend(&seen.functions);
        self.items.extend(&seen.items);
        self.items_in_copies.extend(&seen.items_in_copies);
        self.ways.extend(&seen.ways);
    }

    /// Adds every test of another run of the same code. `position` places a test, given its id there.
    pub fn record_run(&mut self, other: Run, position: impl Fn(usize) -> usize) -> Result<()> {
        let (ours, theirs) = (&self.run.module, &other.module);
        ensure!(
            ours.sha256 == theirs.sha256,
            "the runs measured different modules: {} (sha256 {}) and {} (sha256 {})",
            ours.name,
            ours.sha256,
            theirs.name,
            theirs.sha256
        );
        ensure!(
            self.run.inventory == other.inventory,
            "the runs measured {} with different sources or scope",
            ours.name
        );
        let setting = &mut self.run.setting;
        setting.harness = setting.harness.take().or(other.setting.harness);
        setting.counts_only &= other.setting.counts_only;
        setting.stubbed_imports.extend(other.setting.stubbed_imports);
        setting.stubbed_imports.sort();
        setting.stubbed_imports.dedup();
        setting.tests_skipped = setting.tests_skipped.max(other.setting.tests_skipped);
        setting.not_run.extend(other.setting.not_run);
        setting.not_run.sort();
        setting.not_run.dedup();

        let first = self.run.tests.len() as u32;
        for RecordedRow { decision, instantiation, vector, tests } in other.rows {
            let row = self.rows.entry(Evaluation { decision, instantiation, vector }).or_default();
            row.extend(tests.iter().map(|id| first + id));
        }
        for (choice, tests) in other.choices {
            self.choices.entry(choice).or_default().extend(tests.iter().map(|id| first + id));
        }
        for (ours, theirs) in self.run.branches.iter_mut().zip(&other.branches) {
            ours.tests.extend(theirs.tests.iter().map(|id| first + id));
        }
        for (id, lines) in &other.first_reached {
            self.note_first(lines, position(*id as usize), first + id);
        }
        if let Some((ours, theirs)) = self.run.mutants.as_mut().zip(other.mutants) {
            ensure!(ours.patch == theirs.patch, "the runs ran the mutants of different patches");
            ours.catches.extend(theirs.catches.iter().map(|own| Catch { test: first + own.test, ..*own }));
        }
        self.ways.extend(other.ways_taken);
        self.items_in_copies.extend(other.items_in_copies);
        self.positions.extend((0..other.tests.len()).map(position));
        self.run.tests.extend(other.tests);
        let hits = other.branches.iter().map(|branch| (branch.id, branch.hits)).collect();
        let (lines, functions, items) = (other.lines_run, other.functions_run, other.items_run);
        self.record_shared(&Observation { hits, lines, functions, items, ..Observation::default() });
        Ok(())
    }

    /// Fails if a recorded vector is not a path of its decision.
    pub fn finish(self) -> Result<Run> {
        let mut run = self.run;
        let mut tests: Vec<_> = self.positions.into_iter().zip(0..).zip(run.tests).collect();
        tests.sort_by_key(|(order, _)| *order);
        let mut ids = vec![0; tests.len()];
        for (id, ((_, arrival), _)) in (0..).zip(&tests) {
            ids[*arrival] = id;
        }
        run.tests = tests.into_iter().map(|(_, test)| test).collect();
        run.invoked = run.tests.iter().map(|test| test.invocation.clone()).collect();
        let numbered = |arrivals: Vec<u32>| sorted(arrivals.into_iter().map(|arrival| ids[arrival as usize]));
        let rows = sorted(self.rows).into_iter().map(|(Evaluation { decision, instantiation, vector }, arrivals)| {
            RecordedRow { decision, instantiation, vector, tests: numbered(arrivals) }
        });
        run.rows = rows.collect();
        run.choices = self.choices.into_iter().map(|(choice, arrivals)| (choice, numbered(arrivals))).collect();
        for branch in &mut run.branches {
            branch.tests = numbered(std::mem::take(&mut branch.tests));
        }
        let mut first_reached: BTreeMap<u32, Vec<Place>> = BTreeMap::new();
        for (line, (_, arrival)) in sorted(self.first_reached) {
            first_reached.entry(ids[arrival as usize]).or_default().push(line);
        }
        run.first_reached = first_reached.into_iter().collect();
        if let Some(MutantRun { catches, patch }) = run.mutants.take() {
            let catches = catches.into_iter().map(|own| Catch { test: ids[own.test as usize], ..own });
            run.mutants = Some(MutantRun::of(catches.collect(), patch, &run.tests));
        }
        run.items_run = sorted(self.items);
        run.items_in_copies = sorted(self.items_in_copies);
        run.ways_taken = sorted(self.ways);
        run.lines_run = sorted(self.lines);
        run.functions_run = sorted(self.functions);
        run.validate().context("what was recorded does not fit the manifest")?;
        Ok(run)
    }
}

/// Each once.
fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut all = Vec::from_iter(items);
    all.sort_unstable();
    all.dedup();
    all
}

/// Joins runs of the same code. `position(run, test)` places each test in the result.
pub fn merge_runs(runs: Vec<Run>, position: impl Fn(usize, usize) -> usize) -> Result<Run> {
    let mut empty = runs.first().context("there are no runs to merge")?.clone();
    empty.tests.clear();
    let all_ran_mutants = runs.iter().all(|run| run.mutants.is_some());
    empty.mutants = empty.mutants.filter(|_| all_ran_mutants).map(|own| MutantRun { catches: Vec::new(), ..own });
    for branch in &mut empty.branches {
        (branch.hits, branch.tests) = (0, Vec::new());
    }
    let mut recorder = Recorder::over(empty);
    for (index, run) in runs.into_iter().enumerate() {
        recorder.record_run(run, |test| position(index, test))?;
    }
    recorder.finish()
}
