//! What must be read beside a report's percentages.

use super::counted;
use crate::ledger::{Ledger, older};
use crate::model::*;

/// More files than this that one rule leaves out share a line.
const MAX_FILE_LINES: usize = 3;
const MAX_NAME_CHARS: usize = 60;

/// What must stand next to any percentage of this report, as short phrases.
pub fn qualifiers(report: &McdcReport) -> Vec<String> {
    let conditions = || report.decisions.iter().flat_map(DecisionReport::obligations);
    let arms = || report.matches.iter().flat_map(MatchReport::obligations);
    let mutants = || conditions().flat_map(|condition| &condition.mutants);
    let stale = report.justifications.iter().filter(|j| j.state.is_stale());
    let refused = report.justifications.iter().filter(|j| j.state.is_refused());
    let left_out =
        |wanted: fn(ScopeRule) -> bool| report.account.out_of_scope.iter().filter(move |entry| wanted(entry.rule));
    let unplaced = match report.analysis {
        1 => report.scope.functions_without_debug_info,
        _ => left_out(|rule| rule == ScopeRule::Unplaced).map(|entry| entry.functions).sum(),
    };
    let counts = [
        (report.count_untraced(UntracedReason::Reshaped), "source decision", "reshaped"),
        (
            report.untraced.iter().filter(|untraced| untraced.cause == Some(Cause::InMacro)).count(),
            "decision",
            "with conditions that a macro hides",
        ),
        (report.count_untraced(UntracedReason::NotCompiled), "source decision", "not compiled"),
        (report.decisions.iter().filter(|d| d.level == Level::Object).count(), "decision", "at object level"),
        (report.decisions.iter().map(|d| d.instantiations_not_run.len()).sum(), "instantiation", "never run"),
        (conditions().filter(|c| c.justification.is_some()).count(), "condition", "justified"),
        (arms().filter(|arm| arm.justification.is_some()).count(), "arm", "justified"),
        (arms().filter(|arm| arm.status == ArmStatus::Merged).count(), "arm", "merged"),
        (conditions().filter(|c| c.rests_on_failed_test).count(), "proof", "resting on a failed test"),
        (older::proofs_across_instantiations(report), "proof", "that may span instantiations"),
        (
            report.decisions.iter().filter(|d| d.cause == Some(Cause::SharedTable)).count(),
            "decision",
            "in code with parameters, where MC/DC is not measured",
        ),
        (
            report.account.optimised_functions as usize,
            "function",
            "optimised, with lines, statements and calls not measured",
        ),
        (mutants().filter(|own| own.hindrance.is_some_and(|why| !why.exempts())).count(), "mutant", "not run"),
        (stale.count(), "justification", "stale"),
        (refused.count(), "justification", "REFUSED"),
        (report.guards.len(), "compiler guard", "not counted"),
        (report.account.generated.iter().map(|entry| entry.branch_ids.len()).sum(), "generated branch", "not counted"),
        (report.account.configured_out.len(), "region", "configured out"),
        (report.account.settled.len(), "decision", "settled by the compiler"),
        (left_out(|rule| matches!(rule, ScopeRule::Excluded | ScopeRule::NotIncluded)).count(), "file", "out of scope"),
        (report.unread_files().count(), "source file", "missing or changed"),
        (unplaced as usize, "function", "without debug information"),
        (report.setting.stubbed_imports.len(), "import", "stubbed"),
    ];
    let not_measured =
        report.setting.counts_only.then(|| "MC/DC was not measured: the harness gave counts only".to_owned());
    let phrases = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, state)| format!("{} {state}", counted(count, noun)));
    let none = (report.metrics.mcdc.total == 0).then(|| "there are no conditions".to_owned());
    let of_patch = report.ran_patch_mutants().then(|| "only the mutants of the patch".to_owned());
    not_measured.into_iter().chain(none).chain(of_patch).chain(phrases).collect()
}

/// How the figure divides by level, what was left out and by which rule, and how paths were renamed. A line each.
pub fn scope_lines(report: &McdcReport) -> Vec<String> {
    let ledger = Ledger::of(report);
    let [source, object] = [Level::Source, Level::Object].map(|level| ledger.mcdc_at(level));
    let levels = format!(
        "MC/DC is {}/{} at source level and {}/{} at object level",
        source.covered, source.total, object.covered, object.total
    );
    let mut lines = Vec::from_iter((report.metrics.mcdc.total > 0 && !report.setting.counts_only).then_some(levels));
    lines.extend(mutants_line(report));
    lines.extend(shares(&report.account));
    lines.extend(trace_line(report));
    let (packages, others): (Vec<_>, Vec<_>) =
        report.account.out_of_scope.iter().partition(|entry| entry.rule == ScopeRule::Package);
    let is_whole_file = |entry: &OutOfScope| entry.function_names.is_empty();
    for same in
        others.chunk_by(|a, b| (a.rule, &a.pattern) == (b.rule, &b.pattern) && is_whole_file(a) && is_whole_file(b))
    {
        lines.extend(same.chunks(if same.len() > MAX_FILE_LINES { same.len() } else { 1 }).map(left_out));
    }
    if !packages.is_empty() {
        let size =
            size(packages.iter().map(|entry| entry.functions).sum(), packages.iter().map(|entry| entry.branches).sum());
        lines.push(format!("left out: {} from a package cache ({size})", counted(packages.len(), "package")));
    }
    // Analysis 1 recorded the rules, and not what they left out.
    let rules = [("includes only", &report.scope.include), ("excludes", &report.scope.exclude)];
    let rules = rules.into_iter().filter(|(_, globs)| report.analysis == 1 && !globs.is_empty());
    lines.extend(rules.map(|(verb, globs)| format!("the scope {verb} `{}`", globs.join("`, `"))));
    lines.extend(
        report.account.remapped.iter().map(|Remapped { from, to }| format!("paths: `{from}` is reported as `{to}`")),
    );
    lines.extend(report.account.debug.iter().map(|debug| match debug.fit {
        Fit::Twin => "positions come from an unstripped twin with the same code and data".to_owned(),
        Fit::BuildId => "positions come from a debug file with the same build id".to_owned(),
        Fit::Layout => {
            "positions come from a debug file that fits the code's layout; no digest ties the two".to_owned()
        }
    }));
    lines
}

/// How much of a shipped module its source explains.
pub fn trace_line(report: &McdcReport) -> Option<String> {
    let trace = report.source_to_object.as_ref()?;
    let explained @ Metric { covered, total, justified } = trace.explained();
    let (source, share, left) = (&trace.source_verdict, explained.percent_text(), total - covered);
    Some(format!(
        "traced to `{source}`: {covered}/{total} branches of the module are explained ({share}); {left} unexplained, {justified} justified"
    ))
}

/// Such as `mutants: 7/9 caught (77.7%); 1 missed; 1 not run since the comparison is a call`.
pub fn mutants_line(report: &McdcReport) -> Option<String> {
    let whose = if report.mutants.as_ref()?.only_patch { " of the patch" } else { "" };
    let all = || report.decisions.iter().flat_map(|decision| &decision.conditions).flat_map(|own| &own.mutants);
    let figure @ Metric { covered, total, justified } = report.metrics.mutants;
    let mut counts = vec![
        (all().filter(|own| own.stopped).count(), "of them by a test that then does not end".to_owned()),
        (all().filter(|own| own.status == MutantStatus::Missed).count(), "missed".to_owned()),
    ];
    let mut hindrances: Vec<Hindrance> = all().filter_map(|own| own.hindrance).collect();
    hindrances.sort_by_key(|&hindrance| hindrance as u8);
    for same in hindrances.chunk_by(PartialEq::eq) {
        let state = if same[0].exempts() { "more not counted" } else { "not run" };
        counts.push((same.len(), format!("{state} since {}", same[0].meaning())));
    }
    counts.push((justified as usize, "justified".to_owned()));
    let rest: String =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("; {count} {what}")).collect();
    Some(format!("mutants{whose}: {covered}/{total} caught ({}){rest}", figure.percent_text()))
}

/// How much of the module's code the percentages are about, and whose the rest is.
fn shares(Account { code_bytes, out_of_scope, .. }: &Account) -> Option<String> {
    const MAX_NAMED: usize = 5;
    let share = |bytes: u64| Metric { covered: bytes, total: *code_bytes, justified: 0 }.percent_text();
    let sum = |parts: &[(u64, String)]| parts.iter().fold(0, |sum: u64, (bytes, _)| sum.saturating_add(*bytes));
    let part = |entry: &OutOfScope| match entry.rule {
        ScopeRule::Toolchain => (entry.bytes, "the toolchain".to_owned()),
        ScopeRule::Unplaced => (entry.bytes, "code without debug information".to_owned()),
        _ => (entry.bytes, format!("`{}`", entry.name)),
    };
    let mut parts: Vec<(u64, String)> = out_of_scope.iter().filter(|entry| entry.bytes > 0).map(part).collect();
    parts.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
    let own = format!("{} of the module's code is in scope", share(code_bytes.saturating_sub(sum(&parts))));
    let others = parts.split_off(parts.len().min(MAX_NAMED));
    parts.extend((!others.is_empty()).then(|| (sum(&others), format!("{} more", others.len()))));
    let rest: Vec<String> = parts.iter().map(|(bytes, name)| format!("{name} {}", share(*bytes))).collect();
    (*code_bytes > 0).then(|| if rest.is_empty() { own } else { format!("{own}; the rest is {}", rest.join(", ")) })
}

fn size(functions: u32, branches: u32) -> String {
    format!("{}, {}", counted(functions as usize, "function"), counted(branches as usize, "branch"))
}

/// The entries have one rule.
fn left_out(entries: &[&OutOfScope]) -> String {
    let entry @ OutOfScope { pattern, function_names, .. } = entries[0];
    let name = entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join("`, `");
    let size =
        size(entries.iter().map(|entry| entry.functions).sum(), entries.iter().map(|entry| entry.branches).sum());
    let what = match entry.rule {
        ScopeRule::Excluded => format!("`{name}`, by exclude `{}`", pattern.as_deref().unwrap_or_default()),
        ScopeRule::NotIncluded => format!("`{name}`, which no include matches"),
        ScopeRule::TestCode => format!("test code in `{name}`"),
        ScopeRule::Unplaced => match pattern {
            Some(glob) => format!("functions without debug information, by exclude `{glob}`"),
            None => "code without debug information".to_owned(),
        },
        ScopeRule::Package => format!("the package `{name}`"),
        ScopeRule::Toolchain => "the toolchain's code".to_owned(),
    };
    let shown: Vec<String> = function_names.iter().map(|name| format!("`{name:.MAX_NAME_CHARS$}`")).collect();
    let more = if entry.functions as usize > shown.len() { ", …" } else { "" };
    let names = if shown.is_empty() { String::new() } else { format!(": {}{more}", shown.join(", ")) };
    format!("left out: {what} ({size}){names}")
}
