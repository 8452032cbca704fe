//! Why a justification is refused, and what to do about it.

use crate::model::{Excused, JustificationReport, JustificationState, TestCase};

const MAX_CHOICES: usize = 8;

/// Words that follow its name, with users' words in backticks. `None` unless it is refused.
pub fn refusal(report: &JustificationReport, tests: &[TestCase]) -> Option<String> {
    let JustificationReport { justification, state, fits, refuted_by, .. } = report;
    match state {
        JustificationState::Unreasoned => Some("is no reason: say in a sentence why no test covers it".to_owned()),
        JustificationState::Ambiguous => {
            let mut choices: Vec<String> = (1..).zip(fits).map(|(nth, own)| format!("({nth}) {own}")).collect();
            if choices.len() > MAX_CHOICES {
                choices.splice(MAX_CHOICES.., [format!("and {} more", fits.len() - MAX_CHOICES)]);
            }
            let remedy = match justification.names_one() {
                true => "choose one with `lines` or `nth` in witness.toml",
                false if justification.lines.is_some() => "name the one that it is about, or mark a region",
                false => "name one `function` in full, or give `file` and `lines`",
            };
            Some(format!("fits several things: {}; {remedy}", choices.join(", ")))
        }
        JustificationState::Refuted => {
            let test = refuted_by.and_then(|id| tests.get(id as usize));
            let test = test.map_or("a test".to_owned(), |test| format!("test `{}`", test.name));
            let (reached, category) = (fits.first()?, justification.category.name());
            Some(format!("is refuted: {test} reached {reached}, which it calls {category}"))
        }
        _ => None,
    }
}

impl std::fmt::Display for Excused {
    /// Such as ``the condition `a > 1` at m.c:3``.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the {}", self.kind)?;
        if !self.text.is_empty() {
            write!(out, " `{}`", self.text)?;
        }
        match (&self.source_file, self.source_line) {
            (Some(file), Some(line)) => write!(out, " at {file}:{line}"),
            _ => Ok(()),
        }
    }
}
