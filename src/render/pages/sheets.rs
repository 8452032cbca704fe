//! The sheet of a decision, a match or a switch: its source, its table, and a panel for each of its obligations.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Result, ensure};
use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::ledger::{Fact, Obligation, Status, Subject};
use witness_core::model::{DecisionReport, Level, MatchKind, MatchReport, McdcReport, SwitchReport};

use super::advice::Advice;
use super::links::{Sheet, SheetKind, Topic};
use super::listing::{Listing, Pen};
use super::stub::Stub;
use super::tables;
use super::view::Scene;
use super::words::{brief, portable};
use crate::render::standing::{Standing, Tally, decision_status, match_status};

/// Lines of source that are shown after the first. Of a longer match, the lines of its arms are shown.
const MOST_EXCERPT_LINES: u32 = 24;
const MOST_ARM_LINES: usize = 64;

/// Where a sheet's subject lies.
#[derive(Clone, Copy)]
struct Spot<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    function: &'a str,
}

/// What the kinds of sheet have in common.
struct Contents<'a> {
    spot: Spot<'a>,
    status: String,
    /// The lines that its obligations stand on.
    lines: BTreeSet<u32>,
    tests: Vec<&'a u32>,
    panels: Vec<Panel<'a>>,
    /// What only its kind has.
    rest: Value,
}

struct Panel<'a> {
    obligation: &'a Obligation<'a>,
    advice: Advice,
    /// The use of the macro that it comes from.
    written_as: Option<String>,
}

pub fn count(report: &McdcReport, kind: SheetKind) -> usize {
    match kind {
        SheetKind::Decision => report.decisions.len(),
        SheetKind::Match => report.matches.len(),
        SheetKind::Switch => report.switches.len(),
    }
}

pub fn page(scene: Scene, sheets: impl IntoIterator<Item = Sheet>, chosen: Option<usize>) -> Result<Value> {
    let sheets: Vec<_> = sheets.into_iter().map(|own| sheet(scene, own, chosen)).collect::<Result<_>>()?;
    ensure!(!sheets.is_empty(), "there is no such batch");
    Ok(context! { sheets })
}

fn sheet(scene: Scene, sheet: Sheet, chosen: Option<usize>) -> Result<Value> {
    let (verdict, Sheet { kind, id }) = (scene.view.verdict, sheet);
    let Contents { spot, status, lines, tests, panels, rest } = match kind {
        SheetKind::Decision => of_decision(scene, verdict.decision_with(id, chosen.unwrap_or(0))?),
        SheetKind::Match => of_match(scene, id, verdict.match_report(id)?),
        SheetKind::Switch => of_switch(scene, id, verdict.switch(id)?),
    };
    if let Some(index) = chosen {
        ensure!(
            index < panels.len(),
            "{} {id} has no part {index}: it has {}, counted from 0",
            kind.name(),
            panels.len()
        );
    }
    let panel = |(index, panel): (usize, &Panel)| {
        let Panel { obligation, advice, .. } = panel;
        let standing = Standing::of(obligation);
        context! {
            index,
            key => scene.view.ledger.gap_key(obligation),
            label => brief(if obligation.text.is_empty() { obligation.subject.kind() } else { &obligation.text }, 200),
            written_as => panel.written_as.as_deref().map(|text| brief(text, 200)),
            standing => standing.name(),
            words => advice.words.html(),
            blocked => advice.is_blocked,
            test => advice.test_stub.as_ref().filter(|_| standing.is_open()).map(stub),
            justify => advice.justification_stub.as_ref().filter(|_| standing.is_open()).map(stub),
            mutants => mutants(scene, obligation.subject),
            next_gap => scene.to_next_panel(Some(obligation)),
        }
    };
    let neighbour = |id: usize| (id < count(verdict.report, kind)).then(|| scene.to(Topic::Sheet(kind.sheet(id))));
    let requirements = scene.view.requirements(tests.iter().copied());
    let listing = scene.file(spot.file).and_then(|(_, file)| file.listing());
    Ok(context! {
        id,
        anchor => sheet.anchor(),
        location => spot.file.zip(spot.line).map(|(file, line)| format!("{}:{line}", portable(file))),
        source => scene.to_line(spot.file, spot.line),
        function => spot.function,
        status,
        standing => Tally::of(panels.iter().map(|panel| panel.obligation)).worst().name(),
        chosen => chosen.or(panels.iter().position(|panel| panel.obligation.status.is_open())).unwrap_or(0),
        excerpt => listing.zip(spot.line).and_then(|(listing, head)| excerpt(scene, sheet, listing, head, &lines)),
        panels => panels.iter().enumerate().map(panel).collect::<Value>(),
        is_reached => !tests.is_empty(),
        requirements => requirements.into_iter().map(|id| scene.requirement_link(id)).collect::<Value>(),
        previous => id.checked_sub(1).and_then(neighbour),
        next => neighbour(id + 1),
        ..rest
    })
}

fn stub(stub: &Stub) -> Value {
    Value::from(Serde(&stub.pastes))
}

/// Empty for anything but a condition.
fn mutants(scene: Scene, subject: Subject) -> Vec<Value> {
    let (Subject::Condition { decision, index }, ledger) = (subject, &scene.view.ledger) else { return Vec::new() };
    let mutant = |own: &Obligation| {
        let test = ledger.first_test(own).and_then(|test| scene.test_link(test as usize));
        context! {
            standing => if own.status == Status::Exempt { "none" } else { Standing::of(own).name() },
            label => own.obstacle(),
            words => if test.is_some() { own.name() } else { format!("{} {}", own.name(), own.shortfall()) },
            test,
            justification => Serde(own.justification),
            justify => own.status.is_open().then(|| stub(&Stub::justification(ledger, own))),
        }
    };
    ledger.mutants(decision, index).iter().map(mutant).collect()
}

fn of_decision<'a>(scene: Scene<'a, '_>, decision: &'a DecisionReport) -> Contents<'a> {
    let (ledger, id) = (&scene.view.ledger, decision.id as usize);
    let spot =
        Spot { file: decision.source_file.as_deref(), line: decision.shown_line(), function: &decision.function };
    let listing = scene.file(spot.file).and_then(|(_, file)| file.listing());
    let advice: Vec<_> = (0..decision.conditions.len()).map(|index| Advice::for_condition(ledger, id, index)).collect();
    let truth = tables::truth(scene, decision, &advice);
    let panels =
        decision.conditions.iter().zip(ledger.conditions(id)).zip(advice).map(|((condition, obligation), advice)| {
            let spelling = || listing?.other_spelling(condition.span?, condition.text.as_ref()?);
            Panel { obligation, advice, written_as: spelling() }
        });
    let panels: Vec<_> = panels.collect();
    let rest = context! {
        noun => "Decision",
        object_level => decision.level == Level::Object,
        // The panels give the note of a source decision, with what to do about it.
        note => decision.note.as_deref().filter(|_| panels.iter().all(|panel| !matches!(panel.obligation.fact, Fact::NoProbes { .. }))),
        not_run => decision.instantiations_not_run.iter().collect::<Value>(),
        text => decision.text.as_deref(),
        is_expanded => panels.iter().any(|panel| panel.written_as.is_some()),
        truth,
    };
    Contents {
        spot,
        status: decision_status(ledger, id).to_owned(),
        lines: decision.conditions.iter().filter_map(|condition| Some(condition.span?.end_line)).collect(),
        tests: decision.truth_table.iter().flat_map(|row| &row.tests).collect(),
        panels,
        rest,
    }
}

fn of_match<'a>(scene: Scene<'a, '_>, id: usize, found: &'a MatchReport) -> Contents<'a> {
    let ledger = &scene.view.ledger;
    let advised = ledger.arms(id).iter().zip(Advice::for_arms(ledger, id));
    let panels = advised.map(|(obligation, advice)| Panel { obligation, advice, written_as: None });
    let noun = if found.kind == MatchKind::Switch { "Switch" } else { "Match" };
    Contents {
        spot: Spot { file: Some(&found.source_file), line: Some(found.source_line), function: &found.function },
        status: match_status(ledger, id),
        lines: found.obligations().map(|arm| arm.source_line).collect(),
        tests: found.obligations().flat_map(|arm| &arm.tests).collect(),
        panels: panels.collect(),
        rest: context! { noun, text => &found.text, arms => tables::arms(scene, id, found) },
    }
}

fn of_switch<'a>(scene: Scene<'a, '_>, id: usize, switch: &'a SwitchReport) -> Contents<'a> {
    let (obligation, advice) = (scene.view.ledger.jump_table(id), Advice::for_jump_table(&scene.view.ledger, id));
    let hits: Value = switch.targets.iter().map(|target| target.hits).collect();
    Contents {
        spot: Spot { file: switch.source_file.as_deref(), line: switch.source_line, function: &switch.function },
        status: format!("{} of {} taken", obligation.parts_seen, obligation.parts),
        lines: BTreeSet::new(),
        tests: Vec::new(),
        panels: vec![Panel { obligation, advice, written_as: None }],
        rest: context! { noun => "Jump table", hits },
    }
}

/// The lines from `head` to the last of `lines`, with two on either side.
fn excerpt(scene: Scene, sheet: Sheet, listing: &Listing, head: u32, lines: &BTreeSet<u32>) -> Option<Value> {
    listing.has_line(head).then_some(())?;
    let end = lines.last().map_or(head, |&last| last.clamp(head, head + MOST_EXCERPT_LINES));
    let mut shown: BTreeSet<u32> = (head.saturating_sub(2)..=end + 2).collect();
    shown.extend(lines.iter().take(MOST_ARM_LINES));
    let pen = Pen { address: &scene.panel_address(), only: Some(sheet), most_bytes: 500 };
    let mut html = "<ol class=code>".to_owned();
    for &line in shown.iter().filter(|&&line| listing.has_line(line)) {
        // Chromium's counter takes no notice of `value`.
        let follows = line > 1 && shown.contains(&(line - 1));
        let jump =
            if follows { String::new() } else { format!(r#" value={line} style="counter-set:list-item {line}""#) };
        let _ = write!(html, "<li{jump}{}>", listing.class(line));
        listing.write_line(&mut html, line, pen);
    }
    Some(Value::from_safe_string(html + "</ol>"))
}
