//! Matches justifications to what they speak for, and notes which of them are stale.

use std::collections::HashMap;

use crate::model::*;

/// Something that could be justified.
pub struct Item<'a> {
    pub file: Option<&'a str>,
    /// The function that holds it.
    pub function: &'a str,
    /// Its line, and the line of the decision that it is part of.
    pub lines: [Option<u32>; 2],
    pub kind: ItemKind<'a>,
}

pub enum ItemKind<'a> {
    Line,
    /// A condition, a switch or an untraced decision, with its text if it has one.
    Choice(Option<&'a str>),
}

pub struct Justifier<'a> {
    reports: &'a mut [JustificationReport],
    by_file: HashMap<String, Vec<usize>>,
    for_any_file: Vec<usize>,
}

impl<'a> Justifier<'a> {
    pub fn new(reports: &'a mut [JustificationReport]) -> Self {
        let (mut by_file, mut for_any_file) = (HashMap::<String, Vec<usize>>::new(), Vec::new());
        for (index, report) in reports.iter_mut().enumerate() {
            report.state = JustificationState::Unmatched;
            match &report.justification.file {
                Some(file) => by_file.entry(file.clone()).or_default().push(index),
                None => for_any_file.push(index),
            }
        }
        Self { reports, by_file, for_any_file }
    }

    /// Whether any justification could apply in `file`.
    pub fn speaks_of(&self, file: &str) -> bool {
        !self.for_any_file.is_empty() || self.by_file.contains_key(file)
    }

    /// The justification of `item`, unless it is covered and needs none.
    pub fn justify(&mut self, item: &Item, covered: bool) -> Option<Justification> {
        let in_file = item.file.and_then(|file| self.by_file.get(file)).into_iter().flatten();
        let mut first = None;
        for &index in in_file.chain(&self.for_any_file) {
            let report = &mut self.reports[index];
            if !selects(&report.justification, item) {
                continue;
            }
            if !covered {
                report.state = JustificationState::Applied;
                first.get_or_insert_with(|| report.justification.clone());
            } else if report.state == JustificationState::Unmatched {
                report.state = JustificationState::Closed;
            }
        }
        first
    }
}

fn selects(justification: &Justification, item: &Item) -> bool {
    let by_text = match (&item.kind, &justification.condition) {
        (ItemKind::Line, condition) => condition.is_none() && !justification.decisions_only,
        (ItemKind::Choice(_), None) => true,
        (ItemKind::Choice(text), Some(wanted)) => text.is_some_and(|text| unspaced(text).eq(unspaced(wanted))),
    };
    let within = |[first, last]: [u32; 2]| item.lines.iter().flatten().any(|line| (first..=last).contains(line));
    by_text
        && justification.lines.is_none_or(within)
        && justification.function.as_ref().is_none_or(|wanted| names(item.function, wanted))
}

fn unspaced(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

fn names(function: &str, wanted: &str) -> bool {
    function.strip_suffix(wanted).is_some_and(|before| before.is_empty() || before.ends_with("::"))
}
