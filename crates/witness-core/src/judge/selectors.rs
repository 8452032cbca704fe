//! Which obligations a justification speaks for, and how to name just one.

use std::collections::HashMap;

use crate::ledger::{Ledger, Obligation, Subject};
use crate::model::{Cause, Justification, Level, McdcReport};

/// The different things among `candidates`, in the order of the source. An arm is one with its alternatives, and a
/// condition with its copies.
pub fn choices<'a>(candidates: &[Candidate<'a>], justification: &Justification) -> Vec<Vec<Candidate<'a>>> {
    let mut sorted = candidates.to_vec();
    sorted.sort_by_key(|Candidate { obligation: own, .. }| {
        (own.place.file, own.place.line, own.place.column, own.subject)
    });
    let (mut groups, mut index_of) = (Vec::<Vec<Candidate>>::new(), HashMap::new());
    for candidate in sorted {
        let index = *index_of.entry(candidate.identity(justification)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(candidate);
    }
    groups
}

/// Selectors that fit `gap`, which is a condition, an arm, a jump table or a mutant, and nothing else. Lines move with
/// every edit above them, so it has those only where it needs them. Without `with_file` it has no path.
pub fn selectors_for(ledger: &Ledger, gap: &Obligation, with_file: bool) -> Justification {
    let text = has_own_text(gap).then(|| gap.text.to_string());
    let is_arm = matches!(gap.subject, Subject::Arm { .. });
    let mut selectors = Justification {
        file: gap.place.file.filter(|_| with_file).map(str::to_owned),
        function: Some(gap.place.function.to_owned()),
        // With this, selectors that have no text fit only conditions, arms and jump tables.
        nth: Some(1),
        mutant: gap.subject.mutation(),
        ..if is_arm {
            Justification { arm: text, ..Justification::default() }
        } else {
            Justification { condition: text, ..Justification::default() }
        }
    };
    let fitting = |selectors: &Justification| {
        let near = ledger.choices_near(gap.place.function);
        let in_file = near.filter(|other| selectors.file.is_none() || other.place.file == gap.place.file);
        let candidates = in_file.map(|other| Candidate::of(other, ledger.report));
        choices(&candidates.filter(|other| other.is_selected_by(selectors)).collect::<Vec<_>>(), selectors)
    };
    let mut found = fitting(&selectors);
    if let (2.., Some(line), Some(_)) = (found.len(), gap.place.line, &selectors.file) {
        selectors.lines = Some([line; 2]);
        found = fitting(&selectors);
    }
    let rank = found.iter().position(|group| group.iter().any(|own| own.obligation.subject == gap.subject));
    selectors.nth = rank.filter(|_| found.len() > 1 || !has_own_text(gap)).map(|rank| rank as u32 + 1);
    selectors
}

/// At object level a condition has no text, only a number.
fn has_own_text(obligation: &Obligation) -> bool {
    match obligation.subject {
        Subject::Condition { .. } | Subject::Mutant { .. } => obligation.level == Level::Source,
        subject => !matches!(subject, Subject::JumpTable { .. }),
    }
}

/// An obligation, with the other lines and texts by which a justification may name it.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub obligation: &'a Obligation<'a>,
    /// Of the arm, the `match`, the decision or the `#if` that it is part of.
    outer_lines: [Option<u32>; 2],
    /// The text of the arm that it is an alternative of, and the index of that arm's first alternative.
    outer_arm: Option<(&'a str, usize)>,
    /// Of an arm or an alternative, without its guard.
    pattern: Option<&'a str>,
}

impl<'a> Candidate<'a> {
    pub fn of(obligation: &'a Obligation<'a>, report: &'a McdcReport) -> Self {
        let (outer_lines, outer_arm) = match obligation.subject {
            Subject::Arm { of, index } => {
                let found = &report.matches[of];
                let arm = found.arm_holding(index);
                let lines = [arm.map(|(arm, _)| arm.source_line), Some(found.source_line)];
                (lines, arm.map(|(arm, first)| (arm.text.as_str(), first)))
            }
            // The region of an `#if` starts below that line.
            _ if report.format_version >= 3 && is_region(obligation) && obligation.text.starts_with('#') => {
                ([obligation.place.line.and_then(|line| line.checked_sub(1)), None], None)
            }
            Subject::Condition { decision, .. } | Subject::Mutant { decision, .. } => {
                ([report.decisions[decision].source_line, None], None)
            }
            _ => ([None; 2], None),
        };
        let pattern = match obligation.subject {
            Subject::Arm { of, index } => {
                let holder = report.matches[of].arm_holding(index);
                holder.map(|(arm, first)| arm.obligations()[index - first].text.as_str())
            }
            _ => None,
        };
        Self { obligation, outer_lines, outer_arm, pattern }
    }

    /// What it shares with all else that is the same thing to a reader.
    fn identity(&self, justification: &Justification) -> (Option<&'a str>, usize) {
        let wanted = justification.arm.as_ref().or(justification.condition.as_ref());
        let index = match (self.obligation.subject, self.outer_arm, wanted) {
            (_, Some((text, first)), Some(wanted)) if unspaced(text).eq(unspaced(wanted)) => first,
            (
                Subject::Arm { index, .. }
                | Subject::Condition { index, .. }
                | Subject::Mutant { index, .. }
                | Subject::JumpTable { switch: index },
                ..,
            ) => index,
            // An untraced decision has the key of the decision whose only condition it is.
            _ => 0,
        };
        (self.obligation.key, index)
    }

    /// Whether it is an alternative of an arm that starts on `line`.
    pub fn is_in_arm_on(&self, line: u32) -> bool {
        self.outer_arm.is_some() && self.outer_lines[0] == Some(line)
    }

    /// The file is taken to fit already.
    pub fn is_selected_by(&self, justification: &Justification) -> bool {
        self.fits_kind_and_text(justification)
            && self.lines_of(justification).is_none_or(|lines| self.lies_within(lines))
            && justification.function.as_ref().is_none_or(|wanted| self.lies_in_function(wanted))
    }

    fn fits_kind_and_text(&self, justification: &Justification) -> bool {
        let subject = self.obligation.subject;
        if justification.unexplained && !matches!(subject, Subject::ShippedBranch { .. }) {
            return false;
        }
        if justification.mutant != subject.mutation() {
            return false;
        }
        match (subject, &justification.condition, &justification.arm) {
            (Subject::Outcomes { .. }, ..) => false,
            (Subject::Mutant { .. }, wanted, None) => wanted.as_ref().is_none_or(|wanted| self.has_text(wanted)),
            (_, None, None) if justification.nth.is_some() => {
                matches!(subject, Subject::Arm { .. } | Subject::Condition { .. } | Subject::JumpTable { .. })
            }
            (Subject::InFile { .. } | Subject::ConfiguredOut { .. }, None, None) => !justification.decisions_only,
            // A comment speaks of the source, and was not written for what an optimiser made of it.
            (Subject::ShippedBranch { .. }, None, None) => !justification.is_comment(),
            (_, None, None) => true,
            // A comment has one way to name either a condition or an arm.
            (Subject::Arm { .. }, Some(wanted), None)
            | (Subject::Arm { .. }, None, Some(wanted))
            | (Subject::Condition { .. } | Subject::Untraced { .. }, Some(wanted), None) => self.has_text(wanted),
            _ => false,
        }
    }

    fn has_text(&self, wanted: &str) -> bool {
        has_own_text(self.obligation) && self.texts().any(|text| unspaced(text).eq(unspaced(wanted)))
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.outer_arm.map(|(text, _)| text).into_iter().chain(self.pattern).chain([&*self.obligation.text])
    }

    pub fn lines(&self) -> impl Iterator<Item = u32> {
        self.outer_lines.into_iter().chain([self.obligation.place.line]).flatten()
    }

    /// A comment is about the item below any attributes, and a region starts with its `#[cfg]`.
    fn lines_of(&self, justification: &Justification) -> Option<[u32; 2]> {
        let [first, last] = justification.lines?;
        match justification.comment_line() {
            Some(own) if matches!(self.obligation.subject, Subject::ConfiguredOut { .. }) => {
                Some([own.min(first), last])
            }
            _ => Some([first, last]),
        }
    }

    fn lies_within(&self, [first, last]: [u32; 2]) -> bool {
        self.lines().any(|line| (first..=last).contains(&line))
    }

    fn lies_in_function(&self, wanted: &str) -> bool {
        let path = self.obligation.place.function.strip_suffix(wanted);
        path.is_some_and(|path| path.is_empty() || path.ends_with("::"))
    }
}

/// Whether conditional compilation left it out, or may have.
fn is_region(obligation: &Obligation) -> bool {
    matches!(obligation.subject, Subject::ConfiguredOut { .. }) || obligation.fact.cause() == Some(Cause::Conditional)
}

pub fn unspaced(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| !letter.is_whitespace())
}
