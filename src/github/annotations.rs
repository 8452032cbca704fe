//! Marks gaps on the lines that a pull request changed.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Deserialize;

use super::client::Client;
use super::comment::Links;
use super::runner::{self, Level, MAX_ANNOTATIONS};
use crate::internal::render::delta::{Change, ConditionChange, Delta, Standing};

/// For each changed file, its added lines. `None` where the patch is too large for GitHub to give.
pub type ChangedLines = HashMap<String, Option<HashSet<u32>>>;

#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
    patch: Option<String>,
}

pub fn changed_lines(client: &Client, pull_request: u64) -> Result<ChangedLines> {
    let files: Vec<ChangedFile> = client.list(&format!("/pulls/{pull_request}/files"), 30)?;
    Ok(files.into_iter().map(|file| (file.filename, file.patch.as_deref().map(added_lines))).collect())
}

fn added_lines(patch: &str) -> HashSet<u32> {
    let (mut added, mut next) = (HashSet::new(), 0u32);
    for line in patch.lines() {
        if let Some(hunk) = line.strip_prefix("@@ ") {
            let start = hunk.split_once('+').and_then(|(_, range)| range.split([',', ' ']).next()?.parse().ok());
            next = start.unwrap_or(0);
        } else if !line.starts_with(['-', '\\']) {
            added.extend(line.starts_with('+').then_some(next));
            next = next.saturating_add(1);
        }
    }
    added
}

/// Gaps on changed lines come first, then lost and new gaps elsewhere, as when a test was deleted.
pub fn annotate(delta: &Delta, changed: &ChangedLines, links: &Links) {
    let open = |c: &&ConditionChange| matches!(c.after, Some(Standing::Gap | Standing::Dead | Standing::Reshaped));
    let placed = |c: &ConditionChange| Some((links.in_repository(c.source_file.as_ref()?)?, c.source_line?));
    let mut marks = Vec::new();
    for gap in delta.conditions.iter().filter(open) {
        let Some((file, line)) = placed(gap) else { continue };
        let touched = changed.get(&file).is_some_and(|lines| lines.as_ref().is_none_or(|lines| lines.contains(&line)));
        let old = gap.change == Change::Unproved;
        if touched || !old {
            marks.push(((!touched, old), file, line, gap));
        }
    }
    marks.sort_by_key(|(rank, ..)| *rank);
    for (_, file, line, gap) in marks.iter().take(MAX_ANNOTATIONS) {
        let title = if gap.change == Change::Lost { "MC/DC proof lost" } else { "MC/DC gap" };
        let message = format!("`{}` is not proved: {}", gap.condition, gap.remedy());
        runner::annotate(Level::Warning, &[("file", file), ("line", &line.to_string()), ("title", title)], &message);
    }
}
