//! Runs the tests of all verdicts on one pool, or those that fall to one shard.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::judge::judge;
use witness_core::model::{Binary, Gate, MutantRun, Recorder, Run, Subject, TestCase, TestResult, sha256_hex};
use witness_core::text::{counted, plain};
use witness_verify::{FileSet, Measured};

use super::Options;
use super::code_lines;
use super::config::{Config, Verdict};
use super::headers;
use super::inputs;
use super::loaded::{LoadedVerdict, Ran};
use super::prepare::{MAX_CONDITIONS, Prepared, prepare};
use super::private;
use super::programs::Program;
use super::progress::Progress;
use super::records;
use super::schedule::{Shard, Timings};
use super::verifies::Links;
use crate::render::delta;
use witness_io::brief::is_brief;
use witness_io::parallel::in_order;

/// How much is printed of the tests that fail. The evidence holds more.
struct Shown {
    failures: usize,
    lines: usize,
    line_chars: usize,
}

impl Shown {
    fn now() -> Self {
        if is_brief() {
            Self { failures: 2, lines: 8, line_chars: 200 }
        } else {
            Self { failures: 50, lines: 100, line_chars: usize::MAX }
        }
    }
}

/// What one machine measured. The first three have an entry for each verdict.
pub struct Part {
    pub measured: Vec<Measured>,
    /// Where its tests stand among all of the verdict's, in order. A harness counts as one.
    pub positions: Vec<Vec<usize>>,
    pub totals: Vec<usize>,
    pub timings: Timings,
}

struct Job<'a> {
    verdict: usize,
    position: usize,
    name: &'a str,
}

/// What the workers have recorded so far.
struct Results {
    recorders: Vec<Recorder>,
    harnessed: Vec<Option<Run>>,
    outputs: Vec<FileSet>,
    timings: Timings,
    failures: usize,
}

pub fn named(verdict: &Verdict) -> impl Fn() -> String {
    || format!("verdict `{}`", verdict.name)
}

/// Also gives the files that the compilers say they read.
pub fn measure(config: &Config, verdicts: &[&Verdict], options: &Options) -> Result<(Part, Vec<PathBuf>)> {
    let timings = options.timings.clone().or(config.timings.as_ref().map(|path| config.root.join(path)));
    let earlier = Timings::load(timings.as_deref())?;
    // One after another, since builds may share a folder, or write the same module.
    let prepared =
        verdicts.iter().map(|verdict| prepare(config, verdict, options.no_build).with_context(named(verdict)));
    let prepared = prepared.collect::<Result<Vec<_>>>()?;
    let decisions = prepared.iter().flat_map(|code| &code.manifest.inventory.decisions);
    witness_wasm::refuse_too_many_conditions(decisions.map(|own| own.conditions.len()).sum(), MAX_CONDITIONS)?;
    let compiler_inputs = prepared.iter().flat_map(|code| code.compiler_inputs.clone()).collect();

    let loading = Progress::stage("compiling for this machine".to_owned());
    let all_loaded =
        prepared.par_iter().map(|code| LoadedVerdict::new(code, &config.root).with_context(named(code.verdict)));
    let all_loaded = in_order(all_loaded)?;
    drop(loading);

    let (mut jobs, mut totals) = (Vec::new(), Vec::new());
    for (verdict, names) in all_loaded.iter().map(LoadedVerdict::names).enumerate() {
        totals.push(names.len());
        jobs.extend(names.into_iter().enumerate().map(|(position, name)| Job { verdict, position, name }));
    }
    let names: Vec<(&str, &str)> = jobs.iter().map(|job| (verdicts[job.verdict].name.as_str(), job.name)).collect();
    let placed = earlier.place(&names, options.shard.unwrap_or(Shard::WHOLE));
    let ours: Vec<&Job> = placed.into_iter().map(|index| &jobs[index]).collect();
    let mut positions = vec![Vec::new(); verdicts.len()];
    ours.iter().for_each(|job| positions[job.verdict].push(job.position));
    positions.iter_mut().for_each(|positions| positions.sort_unstable());

    let Results { recorders, harnessed, outputs, timings, .. } = run_jobs(&all_loaded, &ours)?;
    Links::warn_of_unused(prepared.iter().map(|code| &code.links));
    let mut runs = Vec::new();
    for ((loaded, positions), (recorder, harnessed)) in
        all_loaded.iter().zip(&positions).zip(recorders.into_iter().zip(harnessed))
    {
        let verdict = loaded.prepared.verdict;
        let mut run = harnessed.map_or_else(|| recorder.finish(), Ok).with_context(named(verdict))?;
        if config.mutates(verdict) && !run.tests.is_empty() {
            let head = || judge(&run, config.criterion);
            let patch = options.patch_base.as_ref().map(|base| delta::patched_decisions(base, &verdict.name, head()));
            let MutantRun { catches, patch } =
                loaded.run_mutants(&run, positions, patch).with_context(named(verdict))?;
            run.mutants = Some(MutantRun::of(catches, patch, &run.tests));
        }
        runs.push(run);
    }
    let replays = all_loaded
        .into_iter()
        .zip(outputs)
        .map(|(loaded, outputs)| Ok(loaded.archived()?.into_iter().chain(outputs).collect()))
        .collect::<Result<Vec<FileSet>>>()?;
    let mut measured = Vec::new();
    for ((code, replay), run) in prepared.into_iter().zip(replays).zip(runs) {
        if config.omit_sources {
            refuse_opened_sources(config, &code, &replay).with_context(named(code.verdict))?;
        }
        measured.push(conclude(config, code, run, replay));
    }
    Ok((Part { measured, positions, totals, timings }, compiler_inputs))
}

fn run_jobs(all_loaded: &[LoadedVerdict], jobs: &[&Job]) -> Result<Results> {
    let progress = Progress::counting(format!("running {}", counted(jobs.len(), "test")), jobs.len());
    let results = Mutex::new(Results {
        recorders: all_loaded
            .iter()
            .map(|loaded| Recorder::new(&loaded.prepared.manifest, loaded.setting.clone()))
            .collect(),
        harnessed: vec![None; all_loaded.len()],
        outputs: vec![FileSet::new(); all_loaded.len()],
        timings: Timings::default(),
        failures: 0,
    });
    // Unlike splitting the list, a bridge starts the tests in their order, which is longest first.
    jobs.iter().par_bridge().try_for_each(|job| -> Result<()> {
        let (loaded, started) = (&all_loaded[job.verdict], Instant::now());
        let verdict = loaded.prepared.verdict;
        let ran = loaded.run(job.position).with_context(named(verdict))?;
        let took = started.elapsed();
        let results = &mut *results.lock().expect("no worker has panicked");
        results.timings.record(&verdict.name, job.name, took);
        match ran {
            Ran::Whole(run) => results.harnessed[job.verdict] = Some(*run),
            Ran::Test(case, seen, output) => {
                if case.result.is_failure() && results.failures < Shown::now().failures {
                    results.failures += 1;
                    progress.say(&describe_failure(&verdict.name, &case, &output));
                }
                if loaded.archives_output(job.position) && case.result != TestResult::TimedOut {
                    results.outputs[job.verdict].extend(records::output(job.position, &output));
                }
                results.recorders[job.verdict].record(job.position, *case, *seen);
            }
        }
        progress.advance();
        Ok(())
    })?;
    Ok(results.into_inner().expect("no worker has panicked"))
}

/// The bar keeps a CI runner from taking a line of output for a command.
fn describe_failure(verdict: &str, case: &TestCase, output: &str) -> String {
    let detail = case.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    let shown = Shown::now();
    let cut = |line: &str| match line.char_indices().nth(shown.line_chars) {
        Some((end, _)) => plain(&line[..end]) + "…",
        None => plain(line),
    };
    let mut text = plain(&format!("{verdict}: test `{}` {}", case.name, case.result.name())) + &cut(&detail) + "\n";
    let skipped = output.lines().count().saturating_sub(shown.lines);
    if skipped > 0 {
        let more = if is_brief() { "; --verbose shows more" } else { "" };
        text += &format!("  | ({} left out{more})\n", counted(skipped, "earlier line"));
    }
    text.extend(output.lines().skip(skipped).map(|line| format!("  | {}\n", cut(line))));
    text
}

/// What a test opens is archived whole.
fn refuse_opened_sources(config: &Config, code: &Prepared, replay: &FileSet) -> Result<()> {
    let others = [records::test_sources(&config.root, &code.manifest), headers::included(&config.root, code)];
    for (path, bytes) in code.sources.iter().chain(others.iter().flatten()) {
        ensure!(
            bytes.is_empty() || !replay.contains_key(&inputs::stored_as(&sha256_hex(bytes))),
            "`omit_sources` is set, but a test opens {path}, which would be archived; leave that test out with `filter`"
        );
    }
    Ok(())
}

/// The same on every machine.
fn module_name(verdict: &Verdict, program: &Program) -> String {
    let name = match &verdict.module {
        Some(path) if path.is_relative() => path.to_string_lossy().replace('\\', "/"),
        Some(path) => witness_io::files::file_name(path),
        None => program.name.clone(),
    };
    if verdict.trims_debug() { format!("{name}, with less debug information") } else { name }
}

fn conclude(config: &Config, code: Prepared, mut run: Run, mut replay: FileSet) -> Measured {
    if !config.omit_sources {
        replay.extend(headers::included(&config.root, &code));
    }
    let Prepared { verdict, mut manifest, originals, instrumented, sources, build, debug, programs, .. } = code;
    let is_source_verdict = config.verdicts.iter().any(|other| other.source_verdict.as_ref() == Some(&verdict.name));
    if is_source_verdict || verdict.source_verdict.is_some() {
        run.setting.lines_with_code = code_lines::read(&originals, debug.as_ref().map(|file| &file.bytes), &manifest);
    }
    // A source map may quote the sources whole, as the `witness cc` of 1.1 did in a twin.
    let debug = debug
        .filter(|debug| !(config.omit_sources && (debug.is_source_map() || witness_wasm::holds_sources(&debug.bytes))));
    replay.extend(debug.map(|debug| (records::DEBUG_FILE.to_owned(), debug.bytes)));
    if config.omit_sources {
        private::omit_quotes(&mut manifest.inventory, &verdict.justify);
        private::omit_quotes(&mut run.inventory, &verdict.justify);
    } else {
        replay.extend(records::test_sources(&config.root, &manifest));
    }
    run.criterion = Some(config.criterion);
    run.setting.build = build;
    let module = |(program, binary): (&Program, &Binary)| Subject {
        name: module_name(verdict, program),
        sha256: binary.original.sha256.clone(),
    };
    run.setting.modules = programs.iter().zip(&manifest.binaries).map(module).collect();
    run.setting.packages = code.packages;
    run.setting.own_tests = verdict.own_tests;
    private::make_paths_relative(&mut run, &config.root);
    run.inventory.justifications.extend(verdict.justify.iter().map(Into::into));
    Measured {
        name: verdict.name.clone(),
        criterion: config.criterion,
        gate: Some(config.gate_of(verdict)).filter(|gate| *gate != Gate::default()),
        manifest,
        run,
        originals,
        instrumented,
        sources: if config.omit_sources { Default::default() } else { sources },
        replay,
    }
}
