//! What a verification found: a list of checks, each passed, failed or not made.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{Account, FORMAT_VERSION, McdcReport};
use witness_core::text;

use crate::{Certified, Contents, GateResult, Heading, Provenance, Release, Totals, heading, scoreboard};

/// Failures of one check.
const MAX_LISTED: usize = 20;
pub(crate) const FAILURE: &str = "it records a failed test or a gate that is not met";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    /// It was asked for, and the evidence does not allow it.
    NotMade,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
}

impl Check {
    pub fn passed(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status: Status::Passed, detail: detail.into() }
    }

    pub fn failed(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { status: Status::Failed, ..Self::passed(name, detail) }
    }

    pub fn not_made(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { status: Status::NotMade, ..Self::passed(name, detail) }
    }

    /// Passed, with what it established, or failed, with why.
    pub fn of(name: impl Into<String>, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self::passed(name, detail),
            Err(error) => Self::failed(name, format!("{error:#}")),
        }
    }
}

fn count(checks: &[Check], status: Status) -> usize {
    checks.iter().filter(|check| check.status == status).count()
}

/// What the checks have found so far.
#[derive(Default)]
pub struct Findings {
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    pub(crate) withdrawn: Vec<String>,
    /// Why sound evidence is no pass.
    pub(crate) unmet: Option<&'static str>,
    /// What the first line must say was not checked.
    pub(crate) caveats: Vec<String>,
    /// Set once a keyless signature is checked.
    pub certified: Option<Certified>,
    /// As signed. Absent for a file that is no evidence.
    pub(crate) provenance: Option<Provenance>,
    pub(crate) gates: Vec<GateResult>,
    pub(crate) heading: Heading,
    /// Of the file that was given.
    pub sha256: Option<String>,
    pub(crate) release: Option<Release>,
    scope: Vec<VerdictScope>,
    /// The totals and the scoreboard.
    figures: Option<(Totals, String)>,
}

impl Findings {
    pub fn has_failure(&self) -> bool {
        count(&self.checks, Status::Failed) > 0
    }

    /// One line if it holds for all, and else a line for each that it does not hold for.
    pub(crate) fn check_each<T>(
        &mut self,
        name: &str,
        established: impl Into<String>,
        results: impl IntoIterator<Item = Result<T>>,
    ) -> Option<Vec<T>> {
        let (mut values, mut failures) = (Vec::new(), 0);
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => {
                    failures += 1;
                    self.checks.extend((failures <= MAX_LISTED).then(|| Check::of(name, Err(error))));
                }
            }
        }
        match failures {
            0 => self.checks.push(Check::passed(name, established)),
            1..=MAX_LISTED => {}
            _ => self.checks.push(Check::failed(name, format!("and {} more", failures - MAX_LISTED))),
        }
        (failures == 0).then_some(values)
    }

    /// Gives what later checks build on, or records why there is none.
    pub fn require<T>(&mut self, name: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.checks.push(Check::of(name, Err(error)))).ok()
    }

    /// Keeps the figures, to be printed if no check fails.
    pub(crate) fn show(&mut self, contents: &Contents) {
        let scope = |(name, report): (&str, &McdcReport)| VerdictScope {
            verdict: name.to_owned(),
            not_measured: report.figures().not_measured(),
            summary: text::scope_lines(report),
            account: report.account.clone(),
        };
        self.scope = contents.reports().into_iter().map(scope).collect();
        if !contents.is_met() {
            self.unmet = Some(FAILURE);
        }
        if contents.record.is_some() {
            (self.heading, self.gates) = (contents.heading(), GateResult::all_in(contents));
        } else {
            self.caveats.push("an envelope does not say whether a gate was met; its archive does".to_owned());
        }
        self.release = Some(Release::of(contents));
        self.figures = Some((Totals::of(contents), scoreboard(contents)));
    }

    pub(crate) fn conclude(self, allow_partial: bool) -> Verification {
        let (has_failure, complete) = (self.has_failure(), count(&self.checks, Status::NotMade) == 0);
        let (recomputed, scoreboard) = self.figures.filter(|_| !has_failure).unzip();
        let ok = !has_failure && (complete || allow_partial);
        let mut caveats = Vec::new();
        if !self.withdrawn.is_empty() {
            caveats.push(format!("today's analysis withdraws {}", text::counted(self.withdrawn.len(), "proof")));
        }
        if !has_failure {
            caveats.extend(self.unmet.map(str::to_owned));
            caveats.extend(self.caveats);
        }
        Verification {
            format_version: FORMAT_VERSION,
            ok,
            passed: ok && self.unmet.is_none() && self.withdrawn.is_empty(),
            caveats,
            complete,
            sha256: self.sha256,
            release: self.release.filter(|_| !has_failure),
            provenance: if has_failure { None } else { self.provenance },
            gates: if has_failure { Vec::new() } else { self.gates },
            heading: if has_failure { Vec::new() } else { self.heading },
            checks: self.checks,
            notes: self.notes,
            withdrawn: self.withdrawn,
            scope: if has_failure { Vec::new() } else { self.scope },
            recomputed,
            scoreboard,
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VerdictScope {
    pub verdict: String,
    /// The figures whose counts say nothing.
    pub not_measured: Vec<witness_core::model::Figure>,
    /// In words, a line each.
    pub summary: Vec<String>,
    #[serde(flatten)]
    pub account: Account,
}

/// The result of `witness verify`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verification {
    pub format_version: u32,
    /// No check failed, and every one was made unless the auditor allowed otherwise.
    pub ok: bool,
    /// It is `ok`, all of its suite ran, no test failed, every gate is met, and no proof is withdrawn.
    pub passed: bool,
    /// Why it has not `passed`, and what was not compared. The first line of the text has them too.
    pub caveats: Vec<String>,
    /// No check that was asked for is `not-made`.
    pub complete: bool,
    /// Of the archive or the envelope. Null for a folder.
    pub sha256: Option<String>,
    /// Present where the content was checked and nothing failed.
    pub release: Option<Release>,
    /// What the signer says was measured. This, `gates` and `heading` are empty if a check failed.
    pub provenance: Option<Provenance>,
    pub gates: Vec<GateResult>,
    /// Those two in words: a label and a sentence for each line.
    #[schemars(with = "Vec<(String, String)>")]
    pub heading: Heading,
    pub checks: Vec<Check>,
    /// What the passed checks do not show.
    pub notes: Vec<String>,
    /// Present where the content was checked and nothing failed.
    pub recomputed: Option<Totals>,
    /// What those totals leave out.
    pub scope: Vec<VerdictScope>,
    /// Signed proofs that replay's newer analysis does not find.
    pub withdrawn: Vec<String>,
    #[serde(skip)]
    scoreboard: Option<String>,
}

impl Verification {
    /// The first line, which starts with `OK` only on success.
    fn headline(&self) -> String {
        let [passed, failed, not_made] =
            [Status::Passed, Status::Failed, Status::NotMade].map(|s| count(&self.checks, s));
        let all = self.checks.len();
        match (self.ok, self.complete) {
            (true, true) => format!("OK: {passed} of {all} checks passed"),
            (true, false) => format!("OK, in part: {not_made} of {all} checks could not be made"),
            _ if failed > 0 => format!("FAILED: {failed} of {all} checks failed"),
            _ => format!("INCOMPLETE: {not_made} of {all} checks could not be made; --allow-partial accepts that"),
        }
    }

    /// The first thing that stands in the way of success.
    pub fn reason(&self) -> Option<String> {
        let first = |status| self.checks.iter().find(|check| check.status == status);
        let check = first(Status::Failed).or(first(Status::NotMade)).filter(|_| !self.ok)?;
        Some(text::plain(&format!("{}: {}", check.name, check.detail)).to_string())
    }

    pub fn text(&self) -> String {
        let caveat =
            if self.caveats.is_empty() { String::new() } else { format!(", but {}", self.caveats.join(", and ")) };
        let mut out = format!("{}{caveat}\n{}", self.headline(), heading::text(&self.heading));
        for check in &self.checks {
            let status = match check.status {
                Status::Passed => "passed",
                Status::Failed => "failed",
                Status::NotMade => "not made",
            };
            out += &format!("  {status:8}  {}: {}\n", text::plain(&check.name), text::plain(&check.detail));
        }
        for proof in &self.withdrawn {
            out += &format!("Withdrawn: {}\n", text::plain(proof));
        }
        for note in &self.notes {
            out += &format!("Note: {}\n", text::plain(note));
        }
        if let Some(scoreboard) = &self.scoreboard {
            out += &format!("\nRecomputed from the signed vectors and graphs:\n{scoreboard}");
        }
        out
    }
}
