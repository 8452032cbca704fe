//! Measures a verdict again from the archive alone, and holds the result against what was signed.
//!
//! Only the original modules run, with this witness's probes, in the sandbox, on copies of archived inputs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Serialize;
use witness_core::build;
use witness_core::model::*;
use witness_core::text::counted;
use witness_verify::json::ensure_same;
use witness_verify::{Check, Measured, Replayed};

use super::config::FILE_NAME;
use super::plan::Plan;
use super::prepare::instrument_binaries;
use super::progress::Progress;
use crate::internal::run::{self, Runner};
use crate::internal::wasm::{self, Instrumented, Origin};

const MAX_RENAMED_SHOWN: usize = 20;

pub fn replay(signed: &Measured) -> Replayed {
    build!(Replayed { checks: checks(signed) })
}

fn checks(signed: &Measured) -> Vec<Check> {
    let name = format!("replay of {}", signed.name);
    match redo(signed) {
        Ok(Redone::Whole(detail)) => vec![Check::passed(name, detail)],
        Ok(Redone::InPart(detail)) => vec![Check::not_made(name, detail)],
        Err(error) if signed.run.witness_version != crate::VERSION => {
            let versions =
                format!("it says that witness {} made it, and this is {}", signed.run.witness_version, crate::VERSION);
            vec![Check::failed(name, format!("{error:#} ({versions})"))]
        }
        Err(error) => vec![Check::of(name, Err(error))],
    }
}

enum Redone {
    Whole(String),
    /// What could not be redone, and why. The rest agreed.
    InPart(String),
}

fn redo(signed: &Measured) -> Result<Redone> {
    let in_part = |why: &str| Ok(Redone::InPart(why.to_owned()));
    if signed.originals.is_empty() {
        return in_part("it is native code, and witness cannot replay native code");
    }
    let Some(plan) = Plan::find(&signed.replay)? else { return in_part("the evidence does not hold its tests") };
    let instrumenting = Progress::stage(format!("replaying {}", signed.name));
    let fresh = instrument(signed, &plan)?;
    let was_used = |file: &&SourceFile| file.sha256.is_some() && file.link != SourceLink::Mismatched;
    let mut used = signed.manifest.inventory.files.iter().filter(was_used);
    let left_out = used.find(|file| !signed.sources.contains_key(&file.path));
    if left_out.is_none() {
        compare_code(signed, &fresh.manifest).context("the module does not have the signed decisions")?;
    }
    if signed.run.setting.harness.is_some() {
        return in_part("an outside harness ran its tests, and replay runs no command from an archive");
    }
    let runner = Runner::new(&fresh.manifest, &fresh.binaries, &run::Options { cache: false, ..plan.options() })?;
    drop(instrumenting);

    let run = run_tests(signed, &plan, &runner, &fresh.manifest)?;
    let mut pairs = signed.run.tests.iter().zip(&run.tests);
    let slow =
        pairs.clone().find(|(claimed, seen)| seen.result == TestResult::TimedOut && claimed.result != seen.result);
    pairs.try_for_each(|(claimed, seen)| compare_test(claimed, seen))?;
    if let Some((test, _)) = slow {
        return in_part(&format!("test `{}` timed out on this machine, so vectors were not compared", test.name));
    }
    let tests = counted(run.tests.len(), "test");
    if let Some(SourceFile { path, .. }) = left_out {
        return in_part(&format!(
            "{tests} gave the same results, but sources such as {path} were left out, so decisions and vectors were not compared"
        ));
    }
    compare_rows(&signed.run, &run)?;
    ensure_same(&Reached::by(&signed.run), &Reached::by(&run)).context("the tests reach other code than was signed")?;
    let (decisions, rows) = (counted(run.inventory.decisions.len(), "decision"), counted(run.rows.len(), "vector"));
    let renamed = renamed_out_of_scope(&signed.manifest)
        .map(|(recorded, name)| format!("; the signer renamed {recorded} to {name}, which is not measured"));
    let renamed: String = renamed.take(MAX_RENAMED_SHOWN).collect();
    Ok(Redone::Whole(format!("instrumented afresh; {tests} gave the same results, {decisions} and {rows}{renamed}")))
}

/// The signer chooses the scope, but a file may not leave it unseen, under another name.
fn renamed_out_of_scope(manifest: &Manifest) -> impl Iterator<Item = (&String, &String)> {
    let measured: BTreeSet<&String> = manifest.inventory.files.iter().map(|file| &file.path).collect();
    manifest.debug_paths.iter().filter(move |(recorded, name)| {
        let is_shortened = Path::new(recorded).ends_with(name.trim_start_matches("../"));
        !is_shortened && !measured.contains(name) && !wasm::is_foreign(recorded)
    })
}

fn instrument(signed: &Measured, plan: &Plan) -> Result<Instrumented> {
    let Scope { include, exclude, all, .. } = signed.manifest.inventory.scope.clone();
    let sources = Origin::Archived { debug_paths: signed.manifest.debug_paths.clone(), files: signed.sources.clone() };
    let (single_memory, no_counters) = (plan.single_memory, plan.no_counters);
    instrument_binaries(
        &signed.originals,
        &wasm::Options {
            include,
            exclude,
            all,
            single_memory,
            no_counters,
            premises: signed.manifest.inventory.premises.clone(),
            sources,
        },
    )
}

/// What follows from the modules and sources. Wording is left out, since it may change between versions.
#[derive(PartialEq, Serialize)]
struct Code<'a> {
    producers: &'a [String],
    branches: &'a [Branch],
    #[serde(flatten)]
    inventory: Inventory,
}

impl<'a> Code<'a> {
    fn of(manifest: &'a Manifest, inventory: &Inventory) -> Self {
        let mut inventory = inventory.clone();
        inventory.decisions.iter_mut().for_each(|decision| decision.note = None);
        inventory.untraced.iter_mut().for_each(|untraced| untraced.detail.clear());
        inventory.justifications.retain(|justification| justification.origin != FILE_NAME);
        // Only the machine that built it can know this.
        let built = inventory.files.iter_mut().filter(|file| file.link == SourceLink::Build);
        built.for_each(|file| file.link = SourceLink::Unverified);
        Self { producers: &manifest.producers, branches: &manifest.branches, inventory }
    }
}

fn compare_code(signed: &Measured, fresh: &Manifest) -> Result<()> {
    ensure_same(&Code::of(&signed.manifest, &signed.run.inventory), &Code::of(fresh, &fresh.inventory))
}

fn run_tests(signed: &Measured, plan: &Plan, runner: &Runner, manifest: &Manifest) -> Result<Run> {
    let (claimed, planned) = (&signed.run.tests, plan.tests.len());
    ensure!(claimed.len() == planned, "it signs {}, and holds {planned}", counted(claimed.len(), "test"));
    let progress = Progress::counting(format!("running {}", counted(planned, "test")), planned);
    let recorder = Mutex::new(Recorder::new(manifest, runner.setting()));
    plan.tests.par_iter().zip(claimed).enumerate().try_for_each(|(position, (test, claimed))| -> Result<()> {
        // A test that timed out earned no credit, so there is nothing to redo.
        let (case, seen) = match claimed.result {
            TestResult::TimedOut => (claimed.clone(), Observation::default()),
            _ => plan.run(runner, test, &signed.replay).map(|outcome| (outcome.case, outcome.seen))?,
        };
        recorder.lock().expect("no worker has panicked").record(position, case, seen);
        progress.advance();
        Ok(())
    })?;
    recorder.into_inner().expect("no worker has panicked").finish()
}

fn compare_test(claimed: &TestCase, seen: &TestCase) -> Result<()> {
    let (name, result) = (&claimed.name, claimed.result);
    if seen.result != result && seen.result != TestResult::TimedOut {
        let detail = seen.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        bail!("test `{name}` is signed as {}, and here it is {}{detail}", result.name(), seen.result.name());
    }
    let seen = build!(TestCase { result, detail: claimed.detail.clone(), ..seen.clone() });
    ensure_same(claimed, &seen).with_context(|| format!("test `{name}` is not the test that the evidence holds"))
}

fn compare_rows(signed: &Run, fresh: &Run) -> Result<()> {
    if signed.rows == fresh.rows {
        return Ok(());
    }
    fn sightings(run: &Run) -> BTreeSet<(u32, u32, &Vector, u32)> {
        let by_test = |row| {
            let &RecordedRow { decision, instantiation, ref vector, ref tests } = row;
            tests.iter().map(move |&test| (decision, instantiation, vector, test))
        };
        run.rows.iter().flat_map(by_test).collect()
    }
    let (claimed, seen) = (sightings(signed), sightings(fresh));
    let invented = claimed.difference(&seen).map(|row| (row, "is signed, and does not occur here"));
    let mut differences = invented.chain(seen.difference(&claimed).map(|row| (row, "occurs here, and is not signed")));
    let Some((&(id, _, vector, test), what)) = differences.next() else { return Ok(()) };
    let (inventory, test) = (&fresh.inventory, &fresh.tests[test as usize].name);
    let decision = &inventory.decisions[id as usize];
    let place = match decision.place {
        Some(place) => format!("{}:{}", inventory.path(place), place.1),
        None => inventory.functions[decision.function as usize].name.clone(),
    };
    bail!("decision {id} at {place}: vector {vector} from test `{test}` {what}")
}

/// What the tests showed, apart from vectors.
#[derive(PartialEq, Serialize)]
struct Reached<'a> {
    branches: &'a [BranchHits],
    lines_run: &'a [Place],
    functions_run: &'a [u32],
    stubbed_imports: &'a [String],
    counts_only: bool,
}

impl<'a> Reached<'a> {
    fn by(run: &'a Run) -> Self {
        let Run { branches, lines_run, functions_run, setting, .. } = run;
        let (stubbed_imports, counts_only) = (&setting.stubbed_imports, setting.counts_only);
        Self { branches, lines_run, functions_run, stubbed_imports, counts_only }
    }
}
