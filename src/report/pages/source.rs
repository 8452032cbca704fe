//! A source file's page: its lines, with each decision's truth table under the line where it starts.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};

use super::decision::{self, Standing};
use super::links::Topic;
use super::listing::{Focus, Listing};
use super::overview::metrics;
use super::site::Scene;
use crate::model::{ConditionStatus, DecisionReport};

pub const LINES_PER_PAGE: usize = 2000;

/// Under a line, a longer table is left to the decision's own page.
const MOST_ROWS_INLINE: usize = 16;

pub fn page(scene: Scene, file: usize, part: usize) -> Result<Value> {
    let view = scene.view.files.get(file).with_context(|| format!("there is no file {file}"))?;
    ensure!(part < view.parts(), "{} has no part {part}", view.report.source_file);
    let body = match view.listing() {
        Some(listing) => {
            let (first, last) = (part * LINES_PER_PAGE + 1, listing.lines().min((part + 1) * LINES_PER_PAGE));
            let blocks = blocks(scene, listing, &view.decisions, first as u32, last as u32);
            context! { shown => true, first, blocks }
        }
        None => context! { shown => false, missed => ranges(&view.report.lines_missed) },
    };
    Ok(context! {
        path => &view.report.source_file,
        provenance => view.report.link.meaning(),
        metrics => metrics(&view.report.metrics),
        pager => scene.pager(part, view.parts(), LINES_PER_PAGE, |part| Topic::Source { file, part }),
        ..body
    })
}

/// Stretches of finished lines, each up to and with a line that has decisions, whose item is left open.
fn blocks(scene: Scene, listing: &Listing, decisions: &[&DecisionReport], first: u32, last: u32) -> Vec<Value> {
    let mut blocks = Vec::new();
    let mut html = String::new();
    for line in first..=last {
        let _ = match listing.state(line) {
            Some(state) => write!(html, "<li id=L{line} class={state}>"),
            None => write!(html, "<li id=L{line}>"),
        };
        listing.write_line(&mut html, scene, line, Focus::WHOLE);
        let before = |line| decisions.partition_point(|decision| decision.source_line < Some(line));
        let here = &decisions[before(line)..before(line + 1)];
        if !here.is_empty() || line == last {
            let html = Value::from_safe_string(std::mem::take(&mut html));
            blocks.push(context! { html, tables => (!here.is_empty()).then(|| tables(scene, here)) });
        }
    }
    blocks
}

fn tables(scene: Scene, decisions: &[&DecisionReport]) -> Value {
    let conditions = || decisions.iter().flat_map(|decision| &decision.conditions);
    let table = |decision: &&DecisionReport| {
        let inline = (1..=MOST_ROWS_INLINE).contains(&decision.truth_table.len());
        context! {
            id => decision.id,
            href => scene.to(Topic::Decision { id: decision.id as usize }),
            status => decision::status(decision),
            table => inline.then(|| decision::table(scene, decision, &[])),
        }
    };
    context! {
        standing => Standing::worst(conditions()).name(),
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
