//! Whether a justification speaks for an obligation.

use crate::ledger::{Obligation, Subject};
use crate::model::{Justification, McdcReport};

/// An obligation, with the other lines and texts by which a justification may name it.
pub struct Candidate<'a> {
    pub obligation: &'a Obligation<'a>,
    /// Of the arm, the `match` or the decision that it is part of.
    outer_lines: [Option<u32>; 2],
    /// Of the arm that it is an alternative of.
    outer_text: Option<&'a str>,
}

impl<'a> Candidate<'a> {
    pub fn of(obligation: &'a Obligation<'a>, report: &'a McdcReport) -> Self {
        let (outer_lines, outer_text) = match obligation.subject {
            Subject::Arm { of, index } => {
                let found = &report.matches[of];
                let arm = found.arm_holding(index);
                ([arm.map(|arm| arm.source_line), Some(found.source_line)], arm.map(|arm| arm.text.as_str()))
            }
            Subject::Condition { decision, .. } => ([report.decisions[decision].source_line, None], None),
            _ => ([None; 2], None),
        };
        Self { obligation, outer_lines, outer_text }
    }

    /// The file is taken to fit already.
    pub fn is_selected_by(&self, justification: &Justification) -> bool {
        self.fits_kind_and_text(justification)
            && justification.lines.is_none_or(|lines| self.lies_within(lines))
            && justification.function.as_ref().is_none_or(|wanted| self.lies_in_function(wanted))
    }

    fn fits_kind_and_text(&self, justification: &Justification) -> bool {
        let subject = self.obligation.subject;
        if justification.unexplained && !matches!(subject, Subject::ShippedBranch { .. }) {
            return false;
        }
        match (subject, &justification.condition, &justification.arm) {
            (Subject::Outcomes { .. }, ..) => false,
            (Subject::InFile { .. }, None, None) => !justification.decisions_only,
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
        // At object level a condition has no text, only a number.
        let is_numbered = matches!(self.obligation.subject, Subject::Condition { .. })
            && self.obligation.level == crate::model::Level::Object;
        let mut texts = self.outer_text.into_iter().chain([&*self.obligation.text]);
        !is_numbered && texts.any(|text| unspaced(text).eq(unspaced(wanted)))
    }

    fn lies_within(&self, [first, last]: [u32; 2]) -> bool {
        let mut lines = self.outer_lines.into_iter().chain([self.obligation.place.line]).flatten();
        lines.any(|line| (first..=last).contains(&line))
    }

    fn lies_in_function(&self, wanted: &str) -> bool {
        let path = self.obligation.place.function.strip_suffix(wanted);
        path.is_some_and(|path| path.is_empty() || path.ends_with("::"))
    }
}

fn unspaced(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| !letter.is_whitespace())
}
