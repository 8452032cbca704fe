//! A source file's page: its lines, with each decision's truth table under the line where it starts.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};
use witness_core::model::{ConditionStatus, DecisionReport, Justification, Level, McdcReport, UntracedReason};

use super::decision::{self, Standing};
use super::links::Topic;
use super::listing::{Focus, Listing};
use super::overview::metrics;
use super::site::{FileView, Scene};

pub const LINES_PER_PAGE: usize = 2000;

/// Under a line, a longer table is left to the decision's own page.
const MOST_ROWS_INLINE: usize = 16;

/// Something on a line that has no truth table, and that a reviewer must not take for covered.
pub struct Remark {
    standing: Option<Standing>,
    label: &'static str,
    words: String,
}

/// Untraced decisions, and switches with a target that was never taken, each with its file and line.
pub fn remarks(report: &McdcReport) -> impl Iterator<Item = (&str, u32, Remark)> {
    let standing = |given: &Option<Justification>| if given.is_some() { Standing::Justified } else { Standing::Gap };
    let untraced = report.untraced.iter().map(move |untraced| {
        let words = format!("The decision here is not measured as written: {}.", untraced.detail);
        // One that was not compiled is among the decisions too, and stands as its conditions do.
        let standing = (untraced.reason == UntracedReason::Reshaped).then(|| standing(&untraced.justification));
        let remark = Remark { standing, label: untraced.reason.name(), words };
        (untraced.source_file.as_str(), untraced.source_line, remark)
    });
    let switches = report.switches.iter().filter_map(move |switch| {
        let (total, taken) = (switch.targets.len(), switch.targets.iter().filter(|target| target.hits > 0).count());
        let words = format!("Tests took {taken} of this switch's {total} targets.");
        let remark = Remark { standing: Some(standing(&switch.justification)), label: "switch", words };
        (taken < total).then_some((switch.source_file.as_deref()?, switch.source_line?, remark))
    });
    untraced.chain(switches)
}

pub fn page(scene: Scene, file: usize, part: usize) -> Result<Value> {
    let view = scene.view.files.get(file).with_context(|| format!("there is no file {file}"))?;
    ensure!(part < view.parts(), "{} has no part {part}", view.report.source_file);
    let body = match view.listing() {
        Some(listing) => {
            let (first, last) = (part * LINES_PER_PAGE + 1, listing.lines().min((part + 1) * LINES_PER_PAGE));
            let blocks = blocks(scene, listing, view, first as u32, last as u32);
            context! { shown => true, first, blocks }
        }
        None => context! { shown => false, missed => ranges(&view.report.lines_missed) },
    };
    Ok(context! {
        path => &view.report.source_file,
        reshaped => view.remarks.values().flatten().filter(|remark| remark.label == UntracedReason::Reshaped.name()).count(),
        provenance => view.report.link.meaning(),
        metrics => metrics(&view.report.metrics),
        pager => scene.pager(part, view.parts(), LINES_PER_PAGE, |part| Topic::Source { file, part }),
        ..body
    })
}

/// Stretches of finished lines, each up to and with a line that has decisions or remarks, whose item is left open.
fn blocks(scene: Scene, listing: &Listing, view: &FileView, first: u32, last: u32) -> Vec<Value> {
    let (mut blocks, decisions) = (Vec::new(), &view.decisions);
    let mut html = String::new();
    for line in first..=last {
        let _ = match listing.state(line) {
            Some(state) => write!(html, "<li id=L{line} class={state}>"),
            None => write!(html, "<li id=L{line}>"),
        };
        listing.write_line(&mut html, scene, line, Focus::WHOLE);
        let before = |line| decisions.partition_point(|decision| decision.source_line < Some(line));
        let here = &decisions[before(line)..before(line + 1)];
        let remarks = view.remarks.get(&line).map_or(&[][..], Vec::as_slice);
        let has_more = !here.is_empty() || !remarks.is_empty();
        if has_more || line == last {
            let html = Value::from_safe_string(std::mem::take(&mut html));
            blocks.push(context! { html, tables => has_more.then(|| tables(scene, here, remarks)) });
        }
    }
    blocks
}

fn tables(scene: Scene, decisions: &[&DecisionReport], remarks: &[Remark]) -> Value {
    let conditions = || decisions.iter().flat_map(|decision| &decision.conditions);
    let table = |decision: &&DecisionReport| {
        let inline = (1..=MOST_ROWS_INLINE).contains(&decision.truth_table.len());
        context! {
            id => decision.id,
            href => scene.to(Topic::Decision { id: decision.id as usize }),
            status => decision::status(decision),
            object_level => decision.level == Level::Object,
            table => inline.then(|| decision::table(scene, decision, &[])),
        }
    };
    let standings = conditions().map(Standing::of).chain(remarks.iter().filter_map(|remark| remark.standing));
    context! {
        standing => standings.max().map(Standing::name),
        label => remarks.first().map(|remark| remark.label),
        remarks => remarks.iter().map(|remark| &remark.words).collect::<Value>(),
        proved => conditions().filter(|condition| condition.status == ConditionStatus::Proved).count(),
        total => conditions().count(),
        decisions => decisions.iter().map(table).collect::<Value>(),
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
