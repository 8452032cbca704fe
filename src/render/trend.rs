//! One line of figures for each commit, the badge, and the trend that the pages draw from such lines.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{Figure, Metric, Metrics, NOT_MEASURED};
use witness_verify::Contents;

/// The Action writes one, with one line. Files of this kind can be joined with `cat`.
pub const FIGURES: &str = "witness-figures.jsonl";
pub const BADGE: &str = "witness-badge.svg";

/// A line of [`FIGURES`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitFigures {
    pub commit: Option<String>,
    /// Something differed from the commit.
    #[serde(default)]
    pub modified: bool,
    pub measured_at: String,
    /// All of the suite ran, no test failed, and every gate is met.
    pub met: bool,
    /// A figure that was not measured has a total of 0.
    pub metrics: Metrics,
}

impl CommitFigures {
    pub fn of(contents: &Contents) -> Self {
        let (figures, mut metrics) = (contents.total().figures, Metrics::default());
        for figure in Figure::ALL {
            metrics[figure] = figures[figure].unwrap_or_default();
        }
        Self {
            commit: contents.provenance().and_then(|own| own.commit()).map(str::to_owned),
            modified: contents.provenance().is_some_and(|own| own.differs()),
            measured_at: contents.record.as_ref().map(|record| record.measured_at.clone()).unwrap_or_default(),
            met: contents.is_met() && contents.part_note().is_none(),
            metrics,
        }
    }

    pub fn line(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }

    pub fn parse_lines(text: &str) -> Result<Vec<Self>> {
        let parse = |(index, line): (usize, &str)| {
            let read = || -> Result<Self> {
                let figures: Self = serde_json::from_str(line)?;
                let is_share = |own: Metric| own.covered <= own.total && own.total <= u32::MAX.into();
                anyhow::ensure!(
                    Figure::ALL.into_iter().all(|own| is_share(figures.metrics[own])),
                    "a count is too large"
                );
                Ok(figures)
            };
            read().with_context(|| format!("line {} is not a line of figures", index + 1))
        };
        text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(parse).collect()
    }

    /// Green only for all of MC/DC, and red for any failure.
    pub fn badge(&self) -> String {
        const LABEL_WIDTH: usize = 54;
        let mcdc = self.metrics.mcdc;
        let share = if mcdc.total == 0 { NOT_MEASURED.to_owned() } else { mcdc.percent_text() };
        let (text, colour) = match (self.met, mcdc.total) {
            (false, _) => (format!("{share}, failed"), "#b3222d"),
            (true, 0) => (share, "#59636f"),
            (true, total) if mcdc.covered == total => (share, "#14703a"),
            (true, _) => (share, "#855100"),
        };
        let value_width = 7 * text.len() + 14;
        let (width, middle) = (LABEL_WIDTH + value_width, LABEL_WIDTH + value_width / 2);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="MC/DC: {text}">
<title>MC/DC: {text}</title>
<rect width="{width}" height="20" rx="3" fill="{colour}"/>
<path d="M3 0H{LABEL_WIDTH}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#555"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="27" y="14">MC/DC</text><text x="{middle}" y="14">{text}</text>
</g>
</svg>
"##
        )
    }
}

/// The baselines from oldest to newest, with the latest run of each commit, and then `current`.
pub fn trend(baselines: &[CommitFigures], current: CommitFigures) -> Vec<CommitFigures> {
    let mut points = baselines.to_vec();
    // Times are in UTC and of one width, so they sort as text.
    points.sort_by(|a, b| a.measured_at.cmp(&b.measured_at));
    points.push(current);
    points.reverse();
    let mut seen = std::collections::HashSet::new();
    points.retain(|point| match &point.commit {
        Some(commit) => seen.insert((commit.clone(), point.modified)),
        None => seen.insert((point.line().unwrap_or_default(), false)),
    });
    points.reverse();
    points
}
