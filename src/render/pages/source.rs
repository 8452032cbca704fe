//! A source file's page: its lines, with each table under the line where its decision or match starts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::ledger::mcdc;
use witness_core::model::{Figure, Level, Metric, NOT_MEASURED, UntracedReason};

use super::advice::Advice;
use super::figures;
use super::gaps::action;
use super::links::{LINES_PER_PAGE, SheetKind, Topic};
use super::listing::{Listing, Pen};
use super::stub::Stub;
use super::tables;
use super::view::{FileView, Scene};
use super::words::{portable, sentence};
use crate::render::standing::{Standing, Tally, decision_status, match_status};

/// Under a line, a longer table is left to its own sheet.
const MOST_ROWS_INLINE: usize = 16;

/// All that unfolds under one line.
#[derive(Default)]
struct Fold {
    /// By id, as are the matches.
    decisions: Vec<usize>,
    matches: Vec<usize>,
    remarks: Vec<Remark>,
    /// For each stretch of code that starts here and never ran.
    stubs: Vec<Stub>,
}

/// Something that has no table, and that a reviewer must not take for covered.
struct Remark {
    standing: Standing,
    label: &'static str,
    /// With code in backticks.
    words: String,
    href: Option<Value>,
}

pub fn page(scene: Scene, file: usize, part: usize) -> Result<Value> {
    let report = scene.view.report;
    let view = scene.view.files.get(file).with_context(|| format!("there is no file {file}"))?;
    let path = view.report.source_file.as_str();
    ensure!(part < view.parts(), "{path} has no part {part}");
    let body = match view.listing() {
        Some(listing) => {
            let first = (part * LINES_PER_PAGE + 1) as u32;
            let lines = first..=listing.lines().min(first + LINES_PER_PAGE as u32 - 1);
            context! { shown => true, first, blocks => blocks(scene, listing, view, &lines), ..stops(scene, path, &lines) }
        }
        None if report.setting.counts_only => context! { shown => false },
        None => context! { shown => false, missed => ranges(&view.report.lines_missed) },
    };
    Ok(context! {
        path => portable(path),
        reshaped => report.untraced.iter().filter(|u| u.source_file == path && u.reason == UntracedReason::Reshaped).count(),
        provenance => view.report.link.meaning(),
        metrics => figures::metrics(Figure::listed_for([report]), report.figures_of(&view.report.metrics)),
        pager => scene.pager(part, view.parts(), LINES_PER_PAGE, |part| Topic::Source { file, part }),
        ..body
    })
}

/// The lines of this page that have a gap, and links to the nearest gaps on other pages.
fn stops(scene: Scene, path: &str, lines: &RangeInclusive<u32>) -> Value {
    let places: BTreeSet<_> = scene.view.open.iter().filter_map(|gap| gap.place.file.zip(gap.place.line)).collect();
    let (first, last) = ((path, *lines.start()), (path, *lines.end()));
    let link = |&(file, line): &(&str, u32)| {
        let is_shown = scene.file(Some(file))?.1.listing()?.has_line(line);
        scene.to_line(Some(file), Some(line)).filter(|_| is_shown)
    };
    context! {
        stops => places.range(first..).take_while(|&&place| place <= last).map(|&(_, line)| line).collect::<Value>(),
        earlier_gap => places.range(..first).rev().find_map(link),
        later_gap => places.range(first..).skip_while(|&&place| place <= last).find_map(link),
    }
}

fn folds<'a>(scene: Scene<'_, 'a>, view: &FileView<'a>) -> BTreeMap<u32, Fold> {
    let (report, path) = (scene.view.report, view.report.source_file.as_str());
    let mut folds: BTreeMap<u32, Fold> = BTreeMap::new();
    for &id in &view.decisions {
        folds.entry(report.decisions[id].shown_line().unwrap_or(0)).or_default().decisions.push(id);
    }
    for &id in &view.matches {
        folds.entry(report.matches[id].source_line).or_default().matches.push(id);
    }
    for gap in scene.view.open.iter().filter(|gap| gap.subject.item_kind().is_some() && gap.place.file == Some(path)) {
        if let Some((line, stub)) = gap.place.line.zip(Advice::stub_to_reach(&scene.view.ledger, gap)) {
            folds.entry(line).or_default().stubs.push(stub);
        }
    }
    let mut remark = |line, standing, label, words, href| {
        folds.entry(line).or_default().remarks.push(Remark { standing, label, words, href });
    };
    for untraced in scene.view.ledger.untraced().iter().filter(|untraced| untraced.place.file == Some(path)) {
        // One that was not compiled is among the decisions too, and stands as its conditions do.
        let standing = if untraced.fact.is_reshaped() { Standing::of(untraced) } else { Standing::Configuration };
        let (label, words) = (untraced.obstacle().unwrap_or_default(), action(untraced).unwrap_or_default());
        remark(untraced.place.line.unwrap_or(0), standing, label, words, None);
    }
    for id in 0..report.switches.len() {
        let table = scene.view.ledger.jump_table(id);
        if table.place.file == Some(path) && table.fact.is_shortfall() {
            let href = Some(scene.to(Topic::Sheet(SheetKind::Switch.sheet(id))));
            remark(table.place.line.unwrap_or(0), Standing::of(table), "switch", sentence(&table.sentence()), href);
        }
    }
    for region in report.account.configured_out.iter().filter(|region| region.source_file == path) {
        let words = format!("`{}` leaves this out of the build, up to line {}.", region.predicate, region.last_line);
        remark(region.source_line, Standing::Configuration, "configured out", words, None);
    }
    for code in report.account.generated.iter().filter(|code| code.source_file.as_deref() == Some(path)) {
        let words = format!("The branches of `{}` are generated, and in no percentage.", code.name);
        remark(code.source_line.unwrap_or(0), Standing::Configuration, "generated", words, None);
    }
    folds
}

/// Stretches of finished lines, each up to and with a line that has a fold, whose item is left open.
fn blocks<'a>(scene: Scene<'_, 'a>, listing: &Listing, view: &FileView<'a>, lines: &RangeInclusive<u32>) -> Vec<Value> {
    let (mut blocks, folds) = (Vec::new(), folds(scene, view));
    let pen = Pen { address: &scene.panel_address(), only: None, most_bytes: usize::MAX };
    let mut html = String::new();
    for line in lines.clone() {
        let _ = write!(html, "<li id=L{line}{}>", listing.class(line));
        listing.write_line(&mut html, line, pen);
        let fold = folds.get(&line);
        if fold.is_some() || line == *lines.end() {
            let html = Value::from_safe_string(std::mem::take(&mut html));
            blocks.push(context! { html, fold => fold.map(|fold| unfolded(scene, fold)) });
        }
    }
    blocks
}

fn unfolded(scene: Scene, Fold { decisions, matches, remarks, stubs }: &Fold) -> Value {
    let (report, ledger) = (scene.view.report, &scene.view.ledger);
    let of_decision = |&id: &usize| {
        let decision = &report.decisions[id];
        let inline = (1..=MOST_ROWS_INLINE).contains(&decision.truth_table.len());
        context! {
            name => format!("Decision {}", decision.id),
            href => scene.to(Topic::Sheet(SheetKind::Decision.sheet(id))),
            status => decision_status(ledger, id),
            object_level => decision.level == Level::Object,
            truth => inline.then(|| tables::truth(scene, decision, &[])),
        }
    };
    let of_match = |&id: &usize| {
        let found = &report.matches[id];
        context! {
            name => "Arms",
            href => scene.to(Topic::Sheet(SheetKind::Match.sheet(id))),
            status => match_status(ledger, id),
            arms => (found.obligations().count() <= MOST_ROWS_INLINE).then(|| tables::arms(scene, id, found)),
        }
    };
    let conditions = decisions.iter().flat_map(|&id| ledger.conditions(id));
    let obligations = conditions.chain(matches.iter().flat_map(|&id| ledger.arms(id)));
    let tally = Tally::of(obligations.clone());
    let worst = remarks.iter().map(|remark| remark.standing).fold(tally.worst(), Standing::max);
    let label = match (remarks.iter().find(|remark| remark.label != "generated" || tally.count(|_| true) == 0), worst) {
        (Some(remark), _) => remark.label.to_owned(),
        (None, _) if decisions.is_empty() && matches.is_empty() => "never ran".to_owned(),
        (None, Standing::Configuration) => worst.name().to_owned(),
        (None, _) if tally.summary() == Some(NOT_MEASURED) => NOT_MEASURED.to_owned(),
        (None, _) => {
            let verb = if decisions.is_empty() { "taken" } else { "proved" };
            let Metric { covered, total, .. } = mcdc(obligations);
            format!("{covered}/{total} {verb}")
        }
    };
    context! {
        standing => if stubs.is_empty() { worst } else { worst.max(Standing::Dead) }.class(),
        stubs => stubs.iter().map(|stub| Value::from(Serde(&stub.pastes))).collect::<Value>(),
        label,
        remarks => remarks.iter().map(|remark| context! { words => &remark.words, href => remark.href.clone() }).collect::<Value>(),
        tables => matches.iter().map(of_match).chain(decisions.iter().map(of_decision)).collect::<Value>(),
    }
}

/// `3, 7–9`.
fn ranges(lines: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    lines.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(range).collect::<Vec<_>>().join(", ")
}
