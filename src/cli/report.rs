use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_core::judge::{BranchReport, Rollup, check_gate};
use witness_core::model::{self, Criterion, Gate, McdcReport, Run, Shortfall};
use witness_core::text::{counted, plain};
use witness_io::log;
use witness_verify::{Contents, Verdict, layout};

use super::{Exit, print, show};
use crate::github::{Input, Results, report_markdown};
use crate::render::{export, pages, text};

#[derive(clap::Args)]
pub struct Args {
    /// The run to judge, or an mcdc-json report, an evidence folder or an archive
    /// [default: witness-run.json, or else witness-output]
    #[arg(long)]
    input: Option<PathBuf>,
    /// A verdict of the evidence. The exports take several, and all by default
    #[arg(long = "verdict", value_name = "NAME")]
    verdicts: Vec<String>,
    /// For Cobertura and SARIF, the folder of the repository in which the report's paths start
    #[arg(long, value_name = "DIR", default_value = "", hide_default_value = true)]
    path_prefix: String,
    /// [default: summary for the last evidence, and else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// [default: that of the run, or else masking]
    #[arg(long, value_parser = super::values::criterion())]
    criterion: Option<Criterion>,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One screen: the figures, the first gaps and the gate
    Summary,
    /// Every gap, as a compiler would show it
    Gaps,
    /// The figures, truth tables, and the branches never taken
    Text,
    /// Branches taken at least once
    Json,
    /// The figures, truth tables, proofs and gaps
    Mcdc,
    McdcJson,
    /// Totals by file
    McdcRollup,
    McdcRollupJson,
    /// Lines, branches and conditions, for editors and genhtml
    Lcov,
    /// Lines and branches, for GitLab and Azure
    Cobertura,
    /// The gaps, for code scanning
    Sarif,
    /// The results of the tests
    Junit,
    /// The figures and the gaps, for a summary or a comment
    Markdown,
    /// One file to hand over and print, with the gates, the matrix, the justifications, the account and the gaps
    Html,
}

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit with 3 if line coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_line: Option<f64>,
    /// Exit with 3 if branch coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_branch: Option<f64>,
    /// Exit with 3 if condition coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_condition: Option<f64>,
    /// Exit with 3 if MC/DC is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_mcdc: Option<f64>,
    /// Exit with 3 if statement coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_statement: Option<f64>,
    /// Exit with 3 if function coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_function: Option<f64>,
    /// Exit with 3 if call coverage is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_call: Option<f64>,
    /// Exit with 3 if fewer of the mutants are caught
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under_mutants: Option<f64>,
}

impl GateArgs {
    pub fn gate(&self) -> Gate {
        Gate {
            line: self.fail_under_line,
            branch: self.fail_under_branch,
            condition: self.fail_under_condition,
            mcdc: self.fail_under_mcdc,
            statement: self.fail_under_statement,
            function: self.fail_under_function,
            call: self.fail_under_call,
            mutants: self.fail_under_mutants,
            ..Default::default()
        }
    }
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("it must be a number from 0 to 100")
}

pub fn run(args: Args) -> Result<Exit> {
    let (input, usual_format) = match args.input {
        Some(input) => (input, Format::Text),
        None => last_result()?,
    };
    let format = args.format.unwrap_or(usual_format);
    let Input { mut contents, run } = Input::open(&run_behind(&input), args.criterion)?;
    say_what_it_is(&input, &contents);
    if let Some(unknown) = args.verdicts.iter().find(|name| contents.verdicts.iter().all(|v| v.name != **name)) {
        bail!("{} has no verdict `{unknown}`; it has {}", input.display(), names(&contents));
    }
    let is_whole = args.verdicts.is_empty() || !matches!(format, Format::Html);
    ensure!(is_whole, "--format html shows all verdicts, so that it cannot hide one that failed; leave out --verdict");
    contents.verdicts.retain(|verdict| args.verdicts.is_empty() || args.verdicts.contains(&verdict.name));
    let shortfalls = shortfalls(&contents.verdicts, &args.gate.gate());
    // The summary ends with the gate's result, which must not leave out the gate of the command line.
    let is_summary = matches!(format, Format::Summary);
    if is_summary && args.gate.gate() != Gate::default() {
        for Verdict { report, gate, .. } in &mut contents.verdicts {
            gate.get_or_insert_default().extend(check_gate(report, &args.gate.gate()));
        }
    }
    let failed = args.gate.gate() != Gate::default() && has_failed_test(contents.verdicts.iter().map(|v| &v.report));
    let report = || only(&contents).map(|verdict| &verdict.report);
    let branches = || run_of(&input, &contents, run).map(|run| BranchReport::of(&run));
    let is_text = matches!(format, Format::Summary | Format::Gaps | Format::Text | Format::Mcdc | Format::McdcRollup);
    let write = if is_text { show } else { print };
    write(&match format {
        Format::Summary => text::screen(&contents),
        Format::Gaps => text::gaps(&contents),
        Format::Lcov => export::lcov_of_all(&contents),
        Format::Text => format!("{}\n{}", text::mcdc(report()?), text::branches(&branches()?)),
        Format::Json => serde_json::to_string_pretty(&branches()?)? + "\n",
        Format::Mcdc => text::mcdc(report()?),
        Format::McdcJson => serde_json::to_string_pretty(report()?)? + "\n",
        Format::McdcRollup => text::rollup(report()?),
        Format::McdcRollupJson => serde_json::to_string_pretty(&Rollup::of(report()?))? + "\n",
        Format::Cobertura => {
            if contents.verdicts.iter().all(|verdict| verdict.report.files.is_empty()) {
                log!(
                    "warning: {} has no source positions, so the export is empty; build with debug information",
                    input.display()
                );
            }
            export::cobertura(&Results::of(contents).export(&args.path_prefix))?
        }
        Format::Sarif => export::sarif(&Results::of(contents).export(&args.path_prefix))?,
        Format::Junit => export::junit(&Results::of(contents).export(&args.path_prefix))?,
        Format::Markdown => report_markdown(&Results::of(contents))?,
        Format::Html => pages::one_file(&pages::Results::of(&contents))?,
    })?;
    if !is_summary {
        witness_io::log::write(&witness_verify::shortfalls(&shortfalls));
    }
    Ok(if shortfalls.is_empty() && !failed { Exit::Success } else { Exit::Unmet })
}

/// With the format that suits it.
fn last_result() -> Result<(PathBuf, Format)> {
    let [run, evidence] = ["witness-run.json", "witness-output"].map(PathBuf::from);
    ensure!(
        run.exists() || evidence.exists(),
        "there is no witness-run.json and no witness-output here; run `witness test` or `witness suite`, or give --input"
    );
    Ok(if run.exists() { (run, Format::Text) } else { (evidence, Format::Summary) })
}

/// The run beside a verdict's `report.json`, from which its figures come. Any other path stands for itself.
pub(super) fn run_behind(path: &Path) -> PathBuf {
    let run = path.with_file_name(layout::RUN);
    let is_of_a_verdict = path.ends_with(layout::REPORT) && path.with_file_name(layout::ENVELOPE).exists();
    if is_of_a_verdict && run.is_file() { run } else { path.to_owned() }
}

/// Says so if a test failed: coverage that rests on it passes no gate.
pub(super) fn has_failed_test<'a>(reports: impl Iterator<Item = &'a McdcReport>) -> bool {
    let failed = reports.flat_map(|report| &report.tests).find(|test| test.result.is_failure());
    if let Some(test) = failed {
        log!("gate failed: test `{}` {}", plain(&test.name), test.result.name());
    }
    failed.is_some()
}

/// A build that fails leaves the last result in place, and that must not be taken for a new one.
fn say_what_it_is(input: &Path, contents: &Contents) {
    if let Some(note) = contents.part_note() {
        log!("warning: {note}");
    }
    let now = jiff::Timestamp::now();
    let measured_at = match &contents.record {
        Some(record) => record.measured_at.parse().ok(),
        None => input.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.try_into().ok()),
    };
    let Some(measured_at): Option<jiff::Timestamp> = measured_at else { return };
    let age = match now.duration_since(measured_at).as_secs().max(0) as usize {
        seconds @ ..120 => counted(seconds, "second"),
        seconds @ 120..7200 => counted(seconds / 60, "minute"),
        seconds @ 7200..172_800 => counted(seconds / 3600, "hour"),
        seconds => counted(seconds / 86_400, "day"),
    };
    log!("{} is {age} old: it was measured at {measured_at:.0}", input.display());
}

fn names(contents: &Contents) -> String {
    let names: Vec<&str> = contents.verdicts.iter().map(|verdict| verdict.name.as_str()).collect();
    plain(&names.join(", "))
}

fn shortfalls(verdicts: &[Verdict], gate: &Gate) -> Vec<Shortfall> {
    let mut all = Vec::new();
    for Verdict { name, report, .. } in verdicts {
        let prefix = if verdicts.len() > 1 { format!("{name}: ") } else { String::new() };
        let named = |unmet: Shortfall| Shortfall { summary: format!("{prefix}{}", unmet.summary), ..unmet };
        all.extend(check_gate(report, gate).into_iter().map(named));
    }
    all
}

fn only(contents: &Contents) -> Result<&Verdict> {
    match &contents.verdicts[..] {
        [only] => Ok(only),
        _ => bail!("this format shows one verdict; choose it with --verdict from {}", names(contents)),
    }
}

/// The run that was given, or the one in the evidence.
fn run_of(input: &Path, contents: &Contents, given: Option<Run>) -> Result<Run> {
    let path = layout::path(&only(contents)?.name, layout::RUN);
    match (given, contents.files.get(&path)) {
        (Some(run), _) => Ok(run),
        (_, Some(stored)) => model::parse(stored).with_context(|| format!("cannot use {path}")),
        _ => bail!("{} holds no {}, which this format needs; try --format mcdc", input.display(), layout::RUN),
    }
}
