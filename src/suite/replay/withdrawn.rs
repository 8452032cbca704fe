//! Says which signed proofs and lines today's analysis does not give for the same tests.

use std::collections::{BTreeSet, HashMap, HashSet};

use witness_core::judge::judge;
use witness_core::model::*;
use witness_core::text::counted;
use witness_verify::{Measured, Replayed};

use super::other_analysis::SameBranches;

const MAX_LINES_SHOWN: usize = 20;

pub fn describe(signed: &Measured, run: &Run, same: &SameBranches, replayed: &mut Replayed) {
    let (then, now) = (judge(&signed.run, signed.criterion), judge(run, signed.criterion));
    let today = Today::of(&now, &run.inventory);
    let unjudged = unjudged_files(&now);
    for decision in
        then.decisions.iter().filter(|own| !unjudged.contains(own.source_file.as_deref().unwrap_or_default()))
    {
        for condition in decision.conditions.iter().filter(|condition| condition.status == ConditionStatus::Proved) {
            let branch = condition.branch_id.and_then(|id| same.get(&id).copied());
            replayed.withdrawn.extend(today.objection(decision, condition, branch).map(|why| {
                format!(
                    "{}: {}: `{}` in decision {}: {why}",
                    signed.name,
                    decision.location(),
                    condition.label(),
                    decision.id
                )
            }));
        }
    }

    replayed.withdrawn.extend(unearned_arms(&then, &now).map(|arm| format!("{}: {arm}", signed.name)));

    if !unjudged.is_empty() {
        let shown: Vec<&str> = unjudged.iter().copied().take(MAX_LINES_SHOWN).collect();
        return replayed.notes.push(format!(
            "{}: analysis {} signed it, and today's analysis {ANALYSIS} could not judge its figures for {}. That needs clang and libclang of the version that compiled it, and each header that it includes.",
            signed.name, then.analysis, shown.join(", ")
        ));
    }
    let figure = |metric: Metric| format!("{}/{}", metric.covered, metric.total);
    replayed.notes.push(format!(
        "{}: analysis {} signed MC/DC {} and lines {}. Today's analysis {ANALYSIS} gives {} and {} for the same tests.",
        signed.name,
        then.analysis,
        figure(then.metrics.mcdc),
        figure(then.metrics.line),
        figure(now.metrics.mcdc),
        figure(now.metrics.line),
    ));
    let lines = |report: &McdcReport, pick: fn(&FileReport) -> &Vec<u32>| -> BTreeSet<(String, u32)> {
        report.files.iter().flat_map(|file| pick(file).iter().map(|&line| (file.source_file.clone(), line))).collect()
    };
    let unearned = &lines(&then, |file| &file.lines_run) & &lines(&now, |file| &file.lines_missed);
    if !unearned.is_empty() {
        let shown: Vec<String> =
            unearned.iter().take(MAX_LINES_SHOWN).map(|(file, line)| format!("{file}:{line}")).collect();
        let count = counted(unearned.len(), "line");
        replayed.notes.push(format!(
            "{}: today's analysis does not credit {count} signed as run: {}",
            signed.name,
            shown.join(", ")
        ));
    }
}

/// Evidence of an earlier analysis has no outlines, and no compiler here could make those of these files.
fn unjudged_files(now: &McdcReport) -> BTreeSet<&str> {
    now.untraced.iter().filter(|own| own.cause == Some(Cause::Unread)).map(|own| own.source_file.as_str()).collect()
}

/// Analysis 2 counted arms that it could not tell apart as covered, if a test took any of them.
fn unearned_arms<'a>(then: &'a McdcReport, now: &'a McdcReport) -> impl Iterator<Item = String> {
    let arms = |report: &'a McdcReport| {
        report.matches.iter().flat_map(|found| found.obligations().map(move |arm| (found, arm)))
    };
    let identity = |found: &'a MatchReport, arm: &'a ArmReport| (&found.key, arm.span.line, arm.span.column, &arm.text);
    let open: HashSet<_> =
        arms(now).filter(|(_, arm)| arm.status != ArmStatus::Taken).map(|(found, arm)| identity(found, arm)).collect();
    let unearned =
        arms(then).filter(move |(found, arm)| arm.status != ArmStatus::Missed && open.contains(&identity(found, arm)));
    unearned.map(|(found, arm)| {
        format!(
            "{}:{}: the arm `{}`: these tests do not show that it was taken",
            found.source_file, arm.source_line, arm.text
        )
    })
}

/// Today's findings, by what an earlier proof can be recognised by.
struct Today<'a> {
    /// Whether each condition of the source is proved, by its file and where it starts.
    by_start: HashMap<(&'a str, u32, u32), bool>,
    /// Whether all that a branch may stand for is proved.
    by_branch: HashMap<u32, bool>,
    among_arms: HashSet<u32>,
}

fn start<'a>(decision: &'a DecisionReport, condition: &ConditionReport) -> Option<(&'a str, u32, u32)> {
    condition.span.zip(decision.source_file.as_deref()).map(|(span, file)| (file, span.line, span.column))
}

impl<'a> Today<'a> {
    fn of(report: &'a McdcReport, inventory: &Inventory) -> Self {
        let is_proved = |condition: &ConditionReport| condition.status == ConditionStatus::Proved;
        let (mut by_start, mut by_branch) = (HashMap::new(), HashMap::new());
        for (decision, found) in report.decisions.iter().zip(&inventory.decisions) {
            let is_whole = decision.obligations().all(is_proved);
            by_branch.extend(found.branches.iter().map(|&id| (id, is_whole)));
            for condition in &decision.conditions {
                by_branch.extend(condition.branch_id.map(|id| (id, is_proved(condition))));
                if let Some(start) = start(decision, condition) {
                    *by_start.entry(start).or_insert(true) &= is_proved(condition);
                }
            }
        }
        let among_arms = inventory.matches.iter().flat_map(|found| &found.branches).copied().collect();
        Self { by_start, by_branch, among_arms }
    }

    /// Why a signed proof does not stand.
    fn objection(
        &self,
        decision: &DecisionReport,
        condition: &ConditionReport,
        branch: Option<u32>,
    ) -> Option<&'static str> {
        let by_text = start(decision, condition).and_then(|start| self.by_start.get(&start));
        match by_text.or_else(|| self.by_branch.get(&branch?)) {
            Some(true) => None,
            Some(false) => Some("these tests do not prove it"),
            // It went both ways, and now counts through the arms that it chooses between.
            None if branch.is_some_and(|id| self.among_arms.contains(&id)) => None,
            None => Some("it is no obligation of the source"),
        }
    }
}
