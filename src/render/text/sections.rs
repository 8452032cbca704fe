//! The lists that follow the truth tables: what never ran, and all that the percentages leave out.

use witness_core::ledger::{Ledger, Obligation, Status};
use witness_core::model::*;
use witness_core::text::{counted, refusal};

use super::shortfall;

type Rows = Vec<Vec<String>>;

pub fn all(ledger: &Ledger) -> [(&'static str, Rows); 10] {
    let report = ledger.report;
    let failed = report.tests.iter().filter(|test| test.result != TestResult::Passed);
    let failed = failed
        .map(|test| vec![test.name.clone(), test.result.name().to_owned(), test.detail.clone().unwrap_or_default()]);
    let untraced = ledger.untraced().iter().map(|untraced| {
        let reason = untraced.obstacle().unwrap_or_default().to_owned();
        vec![untraced.place.to_string(), reason, untraced.text.to_string(), shortfall(untraced, "")]
    });
    let switches = (0..report.switches.len()).map(|id| {
        let table = ledger.jump_table(id);
        let taken = format!("{} of {} targets taken", table.parts_seen, table.parts);
        vec![table.place.to_string(), taken, shortfall(table, "")]
    });
    let guards = report.guards.iter().map(|guard| vec![guard.location(), guard.routine.clone()]);
    let settled = report
        .account
        .settled
        .iter()
        .map(|own| vec![format!("{}:{}", own.source_file, own.source_line), own.text.clone()]);
    let links = report.files.iter().map(|file| vec![file.source_file.clone(), file.link.meaning().to_owned()]);
    [
        ("Tests that did not pass", failed.collect()),
        ("Statements, functions and calls that are not covered", ledger.missed_items().map(missed_item).collect()),
        ("Untraced source decisions", untraced.collect()),
        ("Jump tables at object level (branch coverage, not MC/DC)", switches.collect()),
        ("Configured out (not counted)", report.account.configured_out.iter().map(configured_out).collect()),
        ("Settled by the compiler (not counted)", settled.collect()),
        ("Generated code (not counted)", report.account.generated.iter().map(generated).collect()),
        ("Compiler guards (not counted)", guards.collect()),
        (
            "Justifications (never counted as proved)",
            report.justifications.iter().flat_map(|own| justification(own, report)).collect(),
        ),
        ("Link from source to module", links.collect()),
    ]
}

fn missed_item(item: &Obligation) -> Vec<String> {
    let justified = if item.status == Status::Justified { "; justified" } else { "" };
    vec![item.place.to_string(), item.subject.kind().to_owned(), item.text.to_string(), item.shortfall() + justified]
}

fn configured_out(region: &ConfiguredOut) -> Vec<String> {
    let basis = match region.basis {
        Basis::Build => "the build says so",
        Basis::Code => "the compiled code shows it",
        _ => "it never holds on this target",
    };
    let place = format!("{}:{}-{}", region.source_file, region.source_line, region.last_line);
    vec![place, region.predicate.clone(), basis.to_owned()]
}

fn generated(code: &Generated) -> Vec<String> {
    let place = code.source_file.as_ref().zip(code.source_line).map(|(file, line)| format!("{file}:{line}"));
    let name = if code.kind == GeneratedKind::Derive { format!("derive({})", code.name) } else { code.name.clone() };
    vec![place.unwrap_or_default(), name, counted(code.branch_ids.len(), "branch")]
}

/// A row for it, then one for each thing that it stands for.
fn justification(entry: &JustificationReport, report: &McdcReport) -> Rows {
    let JustificationReport { justification: written, state, excuses, warning, share, .. } = entry;
    let state = match state {
        JustificationState::Applied => "applied",
        JustificationState::Closed => "STALE: its gap has closed",
        JustificationState::Unmatched => "STALE: it matches nothing",
        JustificationState::Unreasoned | JustificationState::Ambiguous | JustificationState::Refuted => "REFUSED",
    };
    let lines =
        written.lines.map(|[first, last]| if first == last { first.to_string() } else { format!("{first}-{last}") });
    let place = written.file.as_ref().map(|file| lines.map_or(file.clone(), |lines| format!("{file}:{lines}")));
    let place = place.filter(|place| *place != written.origin);
    let of_macro = written.macro_name.as_ref().map(|name| format!("each use of {name}"));
    let nth = written.nth.map(|nth| format!("(number {nth})"));
    let subject: Vec<&str> = [&place, &written.function, &written.condition, &written.arm, &of_macro, &nth]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    let approval = [("approved by ", &written.approved_by), ("", &written.date), ("", &written.ticket)];
    let approval = approval.into_iter().filter_map(|(label, value)| Some(format!("; {label}{}", value.as_ref()?)));
    let reason = written.reason.clone() + &approval.collect::<String>();
    let own =
        vec![written.origin.clone(), subject.join(" "), written.category.name().to_owned(), state.to_owned(), reason];

    let below = |text: String| [vec![String::new(); 4], vec![text]].concat();
    let excused = excuses.iter().map(|Excused { kind, source_file, source_line, text, .. }| {
        let place = source_file.as_ref().zip(*source_line).map(|(file, line)| format!(" at {file}:{line}"));
        below(format!("excuses the {kind}{} {text}", place.unwrap_or_default()))
    });
    let parts: Vec<String> = share
        .iter()
        .map(|&(figure, count)| format!("{} {count}/{}", figure.name(), report.metrics[figure].total))
        .collect();
    let remarks = [
        refusal(entry, &report.tests).map(|why| format!("it {why}")),
        warning.as_ref().map(|warning| format!("WARNING: {warning}")),
        (!parts.is_empty()).then(|| format!("stands for {}", parts.join(", "))),
    ];
    [own].into_iter().chain(remarks.into_iter().flatten().map(below)).chain(excused).collect()
}
