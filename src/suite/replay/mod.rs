//! Measures a verdict again from the archive alone, and holds the result against what was signed.
//!
//! The original modules run with this witness's probes, in the sandbox, on copies of archived inputs.

mod compare;
mod mutants;
mod other_analysis;
mod withdrawn;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use compare::{compare_code, compare_lines_with_code, compare_runs, compare_test};
use rayon::prelude::*;
use witness_core::model::*;
use witness_core::text::counted;
use witness_verify::{Check, Measured, Replayed};

use super::plan::Plan;
use super::prepare::instrument_binaries;
use super::progress::Progress;
use super::records::DEBUG_FILE;
use witness_run::Runner;
use witness_wasm::{DebugFile, Instrumented, Origin};

const MAX_RENAMED_SHOWN: usize = 20;

pub fn replay(signed: &Measured) -> Replayed {
    let (name, mut replayed) = (format!("replay of {}", signed.name), Replayed::default());
    let check = match redo(signed, &mut replayed) {
        Ok(Redone::Whole(detail)) => Check::passed(name, detail),
        Ok(Redone::InPart(detail)) => Check::not_made(name, detail),
        Err(error) if is_out_of_memory(&error) => {
            Check::not_made(name, format!("this machine cannot run it: {error:#}"))
        }
        Err(error) if signed.run.witness_version != crate::VERSION => {
            let versions =
                format!("it says that witness {} made it, and this is {}", signed.run.witness_version, crate::VERSION);
            Check::failed(name, format!("{error:#} ({versions})"))
        }
        Err(error) => Check::of(name, Err(error)),
    };
    Replayed { checks: vec![check], ..replayed }
}

/// That is the auditor's machine at fault, and says nothing of the evidence.
fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.root_cause().to_string().ends_with("(os error 12)")
}

enum Redone {
    Whole(String),
    /// What could not be redone, and why. The rest agreed.
    InPart(String),
}

fn redo(signed: &Measured, replayed: &mut Replayed) -> Result<Redone> {
    let in_part = |why: &str| Ok(Redone::InPart(why.to_owned()));
    if signed.originals.is_empty() {
        return in_part("it is native code, and witness cannot replay native code");
    }
    let Some(plan) = Plan::find(&signed.replay)? else { return in_part("the evidence does not hold its tests") };
    if signed.manifest.inventory.account.debug.is_some() && !signed.replay.contains_key(DEBUG_FILE) {
        return in_part("the evidence does not hold its debug file");
    }
    let instrumenting = Progress::stage(format!("replaying {}", signed.name));
    let fresh = instrument(signed, &plan)?;
    let was_used = |file: &&SourceFile| file.sha256.is_some() && file.link != SourceLink::Mismatched;
    let mut used = signed.manifest.inventory.files.iter().filter(was_used);
    let left_out = used.find(|file| !signed.sources.contains_key(&file.path));
    let is_same_analysis = signed.run.inventory.analysis == ANALYSIS;
    if is_same_analysis && left_out.is_none() {
        compare_code(signed, &fresh.manifest)?;
        compare_lines_with_code(signed, &fresh.manifest)?;
    }
    // `--check-content` has seen to it that such a run claims nothing.
    if signed.run.tests.is_empty() && left_out.is_none() {
        return Ok(Redone::Whole("instrumented afresh; it has no tests".to_owned()));
    }
    if signed.run.setting.harness.is_some() {
        return in_part("an outside harness ran its tests, and replay runs no command from an archive");
    }
    drop(instrumenting);

    let mut run = run_tests(signed, &plan, &fresh.manifest, &fresh.binaries)?;
    if !is_same_analysis {
        // Whose code a test reached is the analysis's own finding. The signed probes are held to it below.
        for (seen, claimed) in run.tests.iter_mut().zip(&signed.run.tests) {
            seen.reached_nothing = claimed.reached_nothing;
        }
    }
    if let Some(test) = test_that_needs_withheld_values(&plan, &signed.run, &run) {
        return in_part(&format!(
            "test `{test}` needs a build product or a value from the build's environment, which is not archived, so results and vectors were not compared"
        ));
    }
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
    let found = if is_same_analysis {
        compare_runs(&signed.run, &run)?;
        let (decisions, rows) = (counted(run.inventory.decisions.len(), "decision"), counted(run.rows.len(), "vector"));
        format!(", {decisions} and {rows}")
    } else {
        let sites = other_analysis::compare_common_ground(signed, &fresh.manifest, &run)?;
        // Only the signed probes can show vectors of decisions that today's analysis sees differently.
        let as_signed = run_tests(signed, &plan, &signed.manifest, &signed.instrumented)?;
        signed.run.tests.iter().zip(&as_signed.tests).try_for_each(|(claimed, seen)| compare_test(claimed, seen))?;
        compare_runs(&signed.run, &as_signed)?;
        withdrawn::describe(signed, &run, &sites, replayed);
        format!(", and the signed probes gave the same {}", counted(signed.run.rows.len(), "vector"))
    };
    let caught = mutants::confirm(signed, &plan, &fresh)?;
    let caught = caught.map(|count| format!("; {} caught again", counted(count, "mutant"))).unwrap_or_default();
    let renamed = renamed_out_of_scope(&signed.manifest)
        .map(|(recorded, name)| format!("; the signer renamed {recorded} to {name}, which is not measured"));
    let renamed: String = renamed.take(MAX_RENAMED_SHOWN).collect();
    Ok(Redone::Whole(format!("instrumented afresh; {tests} gave the same results{found}{caught}{renamed}")))
}

/// Often a test runs the same whatever such a value is, and then nothing is lacking.
fn test_that_needs_withheld_values<'a>(plan: &'a Plan, signed: &Run, fresh: &Run) -> Option<&'a String> {
    let lacking = plan.lacking_inputs();
    let first = *lacking.first()?;
    for (claimed, seen) in signed.tests.iter().zip(&fresh.tests) {
        if compare_test(claimed, seen).is_err() {
            return lacking.into_iter().find(|name| **name == claimed.name);
        }
    }
    let is_comparable = signed.inventory.decisions.len() == fresh.inventory.decisions.len();
    (is_comparable && compare_runs(signed, fresh).is_err()).then_some(first)
}

/// The signer chooses the scope, but a file may not leave it unseen, under another name.
fn renamed_out_of_scope(manifest: &Manifest) -> impl Iterator<Item = (&String, &String)> {
    let measured: BTreeSet<&String> = manifest.inventory.files.iter().map(|file| &file.path).collect();
    manifest.debug_paths.iter().filter(move |(recorded, name)| {
        let is_shortened = Path::new(recorded).ends_with(name.trim_start_matches("../"));
        !is_shortened && !measured.contains(name) && !witness_wasm::looks_foreign(recorded)
    })
}

fn instrument(signed: &Measured, plan: &Plan) -> Result<Instrumented> {
    let Scope { include, exclude, all, .. } = signed.manifest.inventory.scope.clone();
    let sources = Origin::Archived { debug_paths: signed.manifest.debug_paths.clone(), files: signed.sources.clone() };
    let debug =
        signed.replay.get(DEBUG_FILE).map(|bytes| DebugFile { name: DEBUG_FILE.to_owned(), bytes: bytes.clone() });
    let (single_memory, no_counters) = (plan.single_memory, plan.no_counters);
    instrument_binaries(
        &signed.originals,
        &witness_wasm::Options {
            include,
            exclude,
            all,
            single_memory,
            no_counters,
            premises: signed.manifest.inventory.premises.clone(),
            sources,
            debug,
            max_conditions: None,
        },
    )
}

fn run_tests(signed: &Measured, plan: &Plan, manifest: &Manifest, binaries: &[Vec<u8>]) -> Result<Run> {
    let runner = &Runner::new(manifest, binaries, &witness_run::Options { cache: false, ..plan.options() })?;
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
