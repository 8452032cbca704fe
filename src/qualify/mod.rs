//! Validates witness with a user's own compilers: measures a known program, and compares with the definition.

mod compare;
mod definition;
mod program;
mod report;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use compare::{Finding, Requirement};
pub use program::Language;
use program::Program;
use report::{CompilerResults, PREDICATE_TYPE, Report, RequirementResults};
use serde_json::json;
use witness_core::model::{ANALYSIS, Criterion, OutlineSource, Subject};
use witness_core::text::plain;
use witness_verify::Statement;
use witness_verify::layout::{ARCHIVE, RAW_KEY};

use crate::evidence::{self, KeyFormat, Request, SecretKey, Signer, Target};
use crate::suite::{self, Config, Finished};
use witness_io::{files, outputs};

const REPORT: &str = "qualification.md";
const ENVELOPE: &str = "qualification.dsse.json";

/// Few enough to leave conditions unproved, lines missed, and the two criteria at odds.
const FEW_INPUTS: [u32; 4] = [1, 6, 13, 26];

pub struct Compiler {
    pub language: Language,
    /// The program and its flags, between spaces.
    pub command: String,
}

/// The name, the criterion and the inputs of each measurement.
fn trials() -> [(&'static str, Criterion, Vec<u32>); 4] {
    let all = || (0..1 << definition::VARIABLES.len()).collect();
    [
        ("all-masking", Criterion::Masking, all()),
        ("few-masking", Criterion::Masking, FEW_INPUTS.into()),
        ("all-unique-cause", Criterion::UniqueCause, all()),
        ("few-unique-cause", Criterion::UniqueCause, FEW_INPUTS.into()),
    ]
}

/// Writes the report, its envelope and the evidence under `out`.
pub fn run(compilers: &[Compiler], out: &Path, secret_key: Option<&Path>) -> Result<Report> {
    let work = tempfile::tempdir()?;
    let key_file = secret_key.map_or(work.path().join("key"), Path::to_owned);
    if secret_key.is_none() {
        SecretKey::generate()?.save(&key_file, &work.path().join(RAW_KEY), KeyFormat::Raw)?;
    }
    let key = SecretKey::read(&key_file)?;
    let is_throwaway = secret_key.is_none();
    set_earlier_report_aside(out)?;

    let (mut results, mut subjects) = (Vec::new(), Vec::new());
    for (number, compiler) in (1..).zip(compilers) {
        let name = format!("compiler-{number}");
        let validated = validate(compiler, &work.path().join(&name), &out.join(&name), &key_file, &key, is_throwaway);
        let (validated, archives) = validated.with_context(|| format!("cannot validate `{}`", compiler.command))?;
        results.push(validated);
        for (path, archive) in archives {
            subjects.push(Subject::of(&format!("{name}/{path}"), &files::read(&archive)?));
        }
    }
    let report = Report {
        passed: results
            .iter()
            .flat_map(|own| &own.requirements)
            .all(|own| own.comparisons > 0 && own.failures.is_empty()),
        witness_version: crate::VERSION,
        analysis: ANALYSIS,
        measured_at: evidence::now()?,
        host: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        compilers: results,
    };
    let markdown = report.markdown()?;
    subjects.insert(0, Subject::of(REPORT, markdown.as_bytes()));
    let statement = serde_json::to_vec(&Statement::new(&subjects, PREDICATE_TYPE, &report))?;
    outputs::write(&out.join(REPORT), markdown)?;
    outputs::write(&out.join(RAW_KEY), key.public().raw()?)?;
    outputs::write(&out.join(ENVELOPE), key.seal(&statement, None)?)?;
    Ok(report)
}

/// An earlier report must not pass for that of a validation that breaks off.
fn set_earlier_report_aside(out: &Path) -> Result<()> {
    let mut earlier = [ENVELOPE, REPORT, RAW_KEY].map(|name| out.join(name)).to_vec();
    earlier.iter().try_for_each(|path| outputs::check(path))?;
    earlier.retain(|path| path.is_file());
    if !earlier.is_empty() {
        outputs::keep(&earlier)?;
    }
    earlier.iter().try_for_each(std::fs::remove_file).with_context(|| format!("cannot write in {}", out.display()))
}

/// Also gives each archive, by its path from `out`. A suite has one criterion, so there is one for each.
fn validate(
    compiler: &Compiler,
    folder: &Path,
    out: &Path,
    key_file: &Path,
    key: &SecretKey,
    key_is_throwaway: bool,
) -> Result<(CompilerResults, Vec<(String, PathBuf)>)> {
    let program = Program::new(compiler.language);
    files::write(&folder.join(program.file), &program.text)?;
    let (command, version) = compiler.build(folder, program.file)?;
    let (mut findings, mut archives) = (Vec::new(), Vec::new());
    for criterion in [Criterion::Masking, Criterion::UniqueCause] {
        let trials: Vec<_> = trials().into_iter().filter(|(_, own, _)| *own == criterion).collect();
        let test = |&input: &u32| json!({"name": format!("run({input})"), "invoke": format!("run:{input}"), "expect": program.result(input)});
        let verdicts = trials.iter().map(|(name, _, inputs)| json!({"name": name, "module": "cases.wasm", "test": Vec::from_iter(inputs.iter().map(test))}));
        let config = json!({"criterion": criterion, "verdict": Vec::from_iter(verdicts)});
        let config = Config { root: folder.to_owned(), ..serde_json::from_value(config)? };
        let options = suite::Options {
            out: out.join(criterion.name()),
            secret_key: Some(key_file.to_owned()),
            key_is_throwaway,
            ..Default::default()
        };
        let Finished::Evidence(outcome) = suite::run(&config, &options)? else { bail!("the suite gave no evidence") };
        for ((name, _, inputs), verdict) in trials.iter().zip(&outcome.contents.verdicts) {
            findings.extend(
                compare::compare(&program, inputs, &verdict.report).into_iter().map(|found| (name.to_string(), found)),
            );
        }
        let (case, result) = (format!("{}/{ARCHIVE}", criterion.name()), replay(&outcome.archive, key));
        archives.push((case.clone(), outcome.archive));
        findings.push(("the evidence".to_owned(), Finding { requirement: Requirement::Evidence, case, result }));
    }
    let verdicts = trials().map(|(name, ..)| name.to_owned()).into();
    let requirements = RequirementResults::of(&findings);
    Ok((CompilerResults { command, version, source: program.file, verdicts, requirements }, archives))
}

fn replay(archive: &Path, key: &SecretKey) -> Result<()> {
    let verification = evidence::verify(&Request {
        target: Target::Any(archive),
        signer: Signer::Key(key.public()),
        bundle: None,
        trusted_root: None,
        module: None,
        commit: None,
        check_content: true,
        replay: Some(&suite::replay),
        allow_partial: false,
    });
    verification.reason().map_or(Ok(()), |reason| Err(anyhow!(reason)))
}

impl Compiler {
    /// Compiles `source` to `cases.wasm`, and gives the whole command and the compiler's version.
    fn build(&self, folder: &Path, source: &str) -> Result<(String, String)> {
        let mut words: Vec<&str> = self.command.split_whitespace().collect();
        let program = Path::new(*words.first().context("it names no program")?);
        let program = if program.components().count() > 1 { std::path::absolute(program)? } else { program.to_owned() };
        let run = |arguments: &[&str], variable: Option<(&str, OsString)>| {
            let output = Command::new(&program).args(arguments).envs(variable).current_dir(folder).output();
            let output = output.with_context(|| format!("cannot start {}", program.display()))?;
            ensure!(output.status.success(), "the compiler failed:\n{:.4000}", String::from_utf8_lossy(&output.stderr));
            Ok(output.stdout)
        };
        let version = run(&[&words[1..], &["--version"]].concat(), None)?;
        // Each is added unless the user gave a flag that starts with one of its names.
        let defaults: &[(&[&str], &str)] = match self.language {
            Language::C | Language::Cpp => &[
                (&["--target", "-target"], "--target=wasm32"),
                (&["-g"], "-g"),
                (&[], "-nostdlib"),
                (&[], "-Wl,--no-entry,--export=run"),
            ],
            Language::Rust => &[
                (&["--target"], "--target=wasm32-unknown-unknown"),
                (&["-g", "-Cdebuginfo", "debuginfo"], "-g"),
                (&["--edition"], "--edition=2021"),
                (&[], "--crate-type=cdylib"),
            ],
        };
        let is_given = |names: &[&str]| words[1..].iter().any(|word| names.iter().any(|name| word.starts_with(name)));
        let added: Vec<&str> = defaults.iter().filter(|(names, _)| !is_given(names)).map(|(_, flag)| *flag).collect();
        words.extend(added.into_iter().chain([source, "-o", "cases.wasm"]));
        let recorder = witness_wasm::Recorder { home: folder, source: OutlineSource::Build, is_wanted: &|_| true };
        recorder.record(|variable| run(&words[1..], variable))??;
        Ok((plain(&words.join(" ")), plain(String::from_utf8_lossy(&version).lines().next().unwrap_or_default())))
    }
}
