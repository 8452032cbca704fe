//! The one wording of an obligation and its status. Users' words stand in backticks.

use super::{Fact, FilePart, Location, Obligation, Subject, ValuesSeen};
use crate::model::{ItemKind, Mutation, NOT_MEASURED};
use crate::text::counted;

impl std::fmt::Display for Location<'_> {
    /// `FILE:LINE`, or the function for code without a position.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{file}:{line}"),
            _ => out.write_str(self.function),
        }
    }
}

impl Subject {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Arm { .. } => "arm",
            Self::Condition { .. } => "condition",
            Self::Outcomes { .. } => "decision",
            Self::Mutant { .. } => "mutant",
            Self::JumpTable { .. } => "switch",
            Self::Untraced { .. } => "untraced decision",
            Self::ShippedBranch { .. } => "unexplained branch",
            Self::ConfiguredOut { .. } => "region",
            Self::InFile { part: FilePart::Line(_), .. } => "line",
            Self::InFile { part: FilePart::Item(_, kind), .. } => kind.name(),
        }
    }
}

impl Obligation<'_> {
    /// Such as ``the statement `x += 1;` `` or `` `Some(_)` of `match x` ``.
    pub fn name(&self) -> String {
        match (self.subject, self.part_of) {
            (Subject::Arm { .. }, Some(head)) => format!("`{}` of `{head}`", self.text),
            (Subject::Mutant { change, .. }, _) => format!("`{}` as `{}`", self.text, mutated(&self.text, change)),
            (Subject::ShippedBranch { .. }, _) => format!("the branch at {}", self.text),
            (Subject::ConfiguredOut { .. }, _) => format!("the code under `{}`", self.text),
            _ if self.text.is_empty() => format!("the {}", self.subject.kind()),
            (Subject::InFile { .. }, _) => format!("the {} `{}`", self.subject.kind(), self.text),
            _ => format!("`{}`", self.text),
        }
    }

    /// What the tests have not shown, in a few words that follow its name. Empty if nothing is lacking.
    pub fn lack(&self) -> String {
        let words = match (&self.fact, self.subject) {
            (Fact::Pair(_) | Fact::Observed | Fact::TakenAsOne | Fact::Configuration | Fact::Caught(_), _) => "",
            (Fact::Unnoticed, _) => "fails no test",
            (Fact::NotRun(_), _) => "was not run",
            (Fact::Unproved { seen: ValuesSeen::Only(true), returns_early: true, .. }, _) => "never returned early",
            (Fact::Unproved { seen: ValuesSeen::Only(false), returns_early: true, .. }, _) => "always returned early",
            (Fact::Unproved { seen, .. } | Fact::OutcomeMissing(seen), _) => match seen {
                ValuesSeen::Neither => "was never evaluated",
                ValuesSeen::Only(true) => "was never false",
                ValuesSeen::Only(false) => "was never true",
                ValuesSeen::Both => "was never shown to decide the outcome",
            },
            (Fact::NotReached, Subject::Arm { .. }) if self.part_of.is_none() => "was never false",
            (Fact::NotReached, Subject::Arm { .. }) => "was never taken",
            (Fact::NotReached, Subject::JumpTable { .. }) => {
                return format!("has {} that no test took", counted((self.parts - self.parts_seen) as usize, "target"));
            }
            (Fact::NotReached, Subject::InFile { part: FilePart::Item(_, ItemKind::Function), .. }) => {
                "was never called"
            }
            (Fact::NotReached, _) => "never ran",
            (Fact::ValuesMissing(_), _) => "is not known to be taken",
            (Fact::Constant(_), _) => "is constant",
            (Fact::NoPair, _) => "cannot be proved",
            (Fact::Merged | Fact::CountsOnly | Fact::NoProbes { .. }, _) => "is not measured",
            (Fact::Unexplained(_), _) => "is unexplained",
            (Fact::ConfiguredOut, _) => "is configured out",
        };
        words.to_owned()
    }

    /// The rows that would close it, or else why no test can and what to do instead.
    pub fn remedy(&self) -> Option<String> {
        let words = match &self.fact {
            Fact::Unproved { returns_early: false, needs, .. } => {
                let rows: Vec<String> = needs.iter().map(|row| format!("`{row}`")).collect();
                return Some(format!("needs {}", rows.join(" and ")));
            }
            Fact::Constant(value) => {
                let value = value.map_or("a constant".to_owned(), |value| value.to_string());
                return Some(format!("the compiler folded it to {value}; remove it, or justify it"));
            }
            Fact::ValuesMissing(missing) => {
                let missing = counted(*missing, "value");
                return Some(format!("needs a test for each label that shares its code; no test took {missing}"));
            }
            Fact::Unnoticed => match self.subject.mutation()? {
                Mutation::True => "needs a test that checks the result where it is false",
                Mutation::False => "needs a test that checks the result where it is true",
                _ => "needs a test that checks the result where both sides are equal",
            },
            Fact::NotRun(hindrance) => hindrance.meaning(),
            Fact::NoPair => "no two paths of its decision would show its effect; simplify the decision, or justify it",
            Fact::Merged => "the code does not tell it from another arm; give it code of its own, or justify it",
            Fact::CountsOnly => "the harness gave branch counts only; have it write `witness-harness-v2`",
            Fact::ConfiguredOut => "measure a build that has it, or justify it",
            Fact::NoProbes { detail, .. } | Fact::Unexplained(detail) => detail,
            _ => return None,
        };
        Some(words.to_owned())
    }

    /// What sets its test apart from an ordinary one.
    pub fn caution(&self) -> Option<&'static str> {
        (self.needs_trap && self.obstacle().is_none()).then_some("its test must expect a panic or a trap")
    }

    /// In a word or two, why another test will not cover it. `None` if one would, or if it is covered.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.fact {
            Fact::Constant(_) => Some("constant"),
            Fact::NoPair => Some("no pair"),
            Fact::Merged => Some("merged"),
            Fact::CountsOnly => Some(NOT_MEASURED),
            Fact::NotRun(_) => Some("not run"),
            Fact::NoProbes { reason, .. } => Some(reason.name()),
            Fact::Unexplained(_) => Some("unexplained"),
            Fact::ConfiguredOut => Some("configured out"),
            _ => None,
        }
    }

    /// Its lack and its remedy, such as ``was never false: needs `F-` ``.
    pub fn shortfall(&self) -> String {
        match self.remedy() {
            Some(remedy) => format!("{}: {remedy}", self.lack()),
            None => self.lack(),
        }
    }

    /// Such as `` `a > 1` was never false: needs `F-` ``.
    pub fn sentence(&self) -> String {
        match self.remedy().filter(|_| self.fact != Fact::Unnoticed) {
            Some(remedy) => format!("{}: {remedy}", self.finding()),
            None => self.finding(),
        }
    }

    /// The same, without the remedy.
    pub fn finding(&self) -> String {
        match (&self.fact, self.subject.mutation()) {
            (Fact::Unnoticed, Some(change)) => {
                format!("no test fails if `{}` is `{}`", self.text, mutated(&self.text, change))
            }
            _ => format!("{} {}", self.name(), self.lack()),
        }
    }
}

/// A condition's text after `change`. Where a macro hides the operator, only the new one is shown.
fn mutated(text: &str, change: Mutation) -> String {
    let Some(old) = change.replaces() else { return change.name().to_owned() };
    let is_operator = |letter: char| "<=>".contains(letter);
    let is_alone = |&at: &usize| {
        let (before, after) = (&text[..at], &text[at + old.len()..]);
        let depth = before.matches(['(', '[', '{']).count().abs_diff(before.matches([')', ']', '}']).count());
        depth == 0 && !before.ends_with(is_operator) && !before.ends_with(['-', ':']) && !after.starts_with(is_operator)
    };
    let mut places: Vec<usize> = text.match_indices(old).map(|(at, _)| at).filter(is_alone).collect();
    if places.len() > 1 {
        // The others bracket the arguments of a generic.
        places.retain(|&at| text[..at].ends_with(' '));
    }
    match places[..] {
        [at] => format!("{}{}{}", &text[..at], change.name(), &text[at + old.len()..]),
        _ => format!("… {} …", change.name()),
    }
}
