//! A source file's page: its lines, with each table under the line where its decision or match starts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};
use witness_core::model::{DecisionReport, Level, MatchReport, Metric, UntracedReason};

use super::figures::Extent;
use super::links::{LINES_PER_PAGE, SheetKind, Topic};
use super::listing::{Listing, Pen};
use super::obstacle::Obstacle;
use super::standing::{Standing, Tally, decision_status, match_status, taken_targets};
use super::tables;
use super::view::{FileView, Scene};
use super::words::portable;

/// Under a line, a longer table is left to its own sheet.
const MOST_ROWS_INLINE: usize = 16;

/// All that unfolds under one line.
#[derive(Default)]
struct Fold<'a> {
    decisions: Vec<&'a DecisionReport>,
    matches: Vec<(usize, &'a MatchReport)>,
    remarks: Vec<Remark>,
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
        metrics => Extent::of(&[report]).metrics(&view.report.metrics),
        pager => scene.pager(part, view.parts(), LINES_PER_PAGE, |part| Topic::Source { file, part }),
        ..body
    })
}

/// The lines of this page that have a gap, and links to the nearest gaps on other pages.
fn stops(scene: Scene, path: &str, lines: &RangeInclusive<u32>) -> Value {
    let places: BTreeSet<_> = scene.view.open.iter().filter_map(|gap| gap.file.zip(gap.line)).collect();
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

fn folds<'a>(scene: Scene<'_, 'a>, view: &FileView<'a>) -> BTreeMap<u32, Fold<'a>> {
    let (report, path) = (scene.view.report, view.report.source_file.as_str());
    let mut folds: BTreeMap<u32, Fold> = BTreeMap::new();
    for &decision in &view.decisions {
        folds.entry(decision.source_line.unwrap_or(0)).or_default().decisions.push(decision);
    }
    for &(id, found) in &view.matches {
        folds.entry(found.source_line).or_default().matches.push((id, found));
    }
    let mut remark = |line, standing, label, words, href| {
        folds.entry(line).or_default().remarks.push(Remark { standing, label, words, href });
    };
    for untraced in report.untraced.iter().filter(|untraced| untraced.source_file == path) {
        // One that was not compiled is among the decisions too, and stands as its conditions do.
        let standing = match untraced.reason {
            UntracedReason::Reshaped => Standing::unless_justified(Standing::Gap, untraced.justification.is_some()),
            UntracedReason::NotCompiled => Standing::Configuration,
        };
        remark(untraced.source_line, standing, untraced.reason.name(), Obstacle::of_untraced(untraced).action, None);
    }
    for (id, switch) in report.switches.iter().enumerate() {
        let standing = Standing::of_switch(switch);
        if switch.source_file.as_deref() == Some(path) && !standing.is_covered() {
            let words =
                format!("Tests took {} of this switch's {} targets.", taken_targets(switch), switch.targets.len());
            let href = Some(scene.to(Topic::Sheet(SheetKind::Switch.sheet(id))));
            remark(switch.source_line.unwrap_or(0), standing, "switch", words, href);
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

fn unfolded(scene: Scene, Fold { decisions, matches, remarks }: &Fold) -> Value {
    let report = scene.view.report;
    let of_decision = |decision: &&DecisionReport| {
        let inline = (1..=MOST_ROWS_INLINE).contains(&decision.truth_table.len());
        context! {
            name => format!("Decision {}", decision.id),
            href => scene.to(Topic::Sheet(SheetKind::Decision.sheet(decision.id as usize))),
            status => decision_status(report, decision),
            object_level => decision.level == Level::Object,
            truth => inline.then(|| tables::truth(scene, decision, &[])),
        }
    };
    let of_match = |&(id, found): &(usize, &MatchReport)| {
        context! {
            name => "Arms",
            href => scene.to(Topic::Sheet(SheetKind::Match.sheet(id))),
            status => match_status(report, found),
            arms => (found.obligations().count() <= MOST_ROWS_INLINE).then(|| tables::arms(scene, id, found)),
        }
    };
    let arms = Tally::of_matches(report, matches.iter().map(|&(_, found)| found));
    let conditions = Tally::of_decisions(report, decisions.iter().copied());
    let tally = conditions.plus(arms);
    let worst = remarks.iter().map(|remark| remark.standing).fold(tally.worst(), Standing::max);
    let label = match (remarks.iter().find(|remark| remark.label != "generated" || tally.count(|_| true) == 0), worst) {
        (Some(remark), _) => remark.label.to_owned(),
        (None, Standing::Configuration | Standing::Unmeasured) => worst.name().to_owned(),
        (None, _) => {
            let verb = if decisions.is_empty() { "taken" } else { "proved" };
            // Merged arms are one, as they are in the figures.
            let Metric { covered, total, .. } = matches.iter().map(|(_, found)| found.metric()).sum();
            let (proved, all) = (conditions.count(Standing::is_covered), conditions.count(|_| true));
            format!("{}/{} {verb}", covered + proved as u64, total + all as u64)
        }
    };
    context! {
        standing => worst.class(),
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
