//! One entry of the ledger.

use std::borrow::Cow;

use crate::model::{
    Cause, Excused, Figure, Hindrance, ItemKind, Justification, Level, Metric, Mutation, UntracedReason,
    UntracedReport, Vector,
};

#[derive(Clone, Debug)]
pub struct Obligation<'a> {
    pub subject: Subject,
    /// The key of its decision or `match`, which survives edits elsewhere. Other obligations have none.
    pub key: Option<&'a str>,
    pub place: Location<'a>,
    pub level: Level,
    /// As the source has it. Empty for a line.
    pub text: Cow<'a, str>,
    /// The text of the decision or `match` that it is part of. An arm has none if it stands for a `matches!` being
    /// false, and its own text is then that of the `matches!`.
    pub part_of: Option<&'a str>,
    /// A test that covers it panics or aborts.
    pub needs_trap: bool,
    pub status: Status,
    /// Why it has that status. For one that is justified, why it needed to be.
    pub fact: Fact<'a>,
    pub justification: Option<&'a Justification>,
    /// How many of its parts were seen: the values of a condition, the outcomes of a decision, the targets of a table.
    pub parts_seen: u32,
    pub parts: u32,
}

/// What kind of obligation it is, and where the report has it. The numbers are indices into the report's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    /// An arm without alternatives, or one alternative. `index` counts [`crate::model::MatchReport::obligations`].
    Arm {
        of: usize,
        index: usize,
    },
    Condition {
        decision: usize,
        index: usize,
    },
    /// That a decision was both true and false.
    Outcomes {
        decision: usize,
    },
    /// One change of the condition `index`.
    Mutant {
        decision: usize,
        index: usize,
        change: Mutation,
    },
    /// A jump table that the source does not explain.
    JumpTable {
        switch: usize,
    },
    /// A source decision of which some copy is not measured as written. Only the gate `untraced` counts these.
    Untraced {
        index: usize,
    },
    /// A branch of a shipped module. Only the gate `unexplained` counts these.
    ShippedBranch {
        index: usize,
    },
    /// A region that this configuration does not compile. Only the gate `configured_out` counts these.
    ConfiguredOut {
        index: usize,
    },
    InFile {
        file: usize,
        part: FilePart,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FilePart {
    Line(u32),
    /// A statement, a function or a call, by its index in the file's `items_missed`.
    Item(usize, ItemKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub function: &'a str,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Status {
    /// It is in no percentage.
    Exempt,
    Covered,
    /// It is not covered, for a stated reason.
    Justified,
    /// It counts as not covered, and no test would change that.
    Unmeasured,
    /// It needs a test.
    Missed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact<'a> {
    /// Two rows of its decision's table prove it.
    Pair([u32; 2]),
    /// A probe saw all of it.
    Observed,
    /// It or an arm that the code does not tell from it was taken. Only analysis 2 counted that as covered.
    TakenAsOne,
    /// It only selects a configuration.
    Configuration,
    /// The test with this id fails with the mutant.
    Caught(u32),

    /// The rows show no effect of this condition on the outcome.
    Unproved {
        seen: ValuesSeen,
        /// It is a `?`, which is true when its function goes on.
        returns_early: bool,
        /// The one or two rows that would prove it.
        needs: Vec<Vector>,
    },
    /// The decision lacks an outcome.
    OutcomeMissing(ValuesSeen),
    /// No probe saw it, or some target of it.
    NotReached,
    /// Nothing says which of several labels has which value, and this many of their values were never taken.
    ValuesMissing(usize),
    /// Every test passes with the mutant too.
    Unnoticed,

    /// The compiler folded it to this value.
    Constant(Option<bool>),
    /// No two paths of its decision could prove it.
    NoPair,
    /// The code does not tell this arm from another.
    Merged,
    /// The harness gave branch counts and no evaluations.
    CountsOnly,
    /// It has no probes. Formats 1 and 2 may give the cause only in words.
    NoProbes { reason: UntracedReason, cause: Option<Cause>, detail: &'a str },
    /// Nothing in the source explains this branch of a shipped module, for the reason given.
    Unexplained(&'a str),
    /// This configuration does not compile it.
    ConfiguredOut,
    /// The mutant was not run.
    NotRun(Hindrance),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValuesSeen {
    Neither,
    Only(bool),
    Both,
}

impl ValuesSeen {
    pub(super) fn of(was_seen: impl Fn(bool) -> bool) -> Self {
        match (was_seen(true), was_seen(false)) {
            (true, true) => Self::Both,
            (false, false) => Self::Neither,
            (value, _) => Self::Only(value),
        }
    }

    pub(super) fn count(self) -> u32 {
        match self {
            Self::Neither => 0,
            Self::Only(_) => 1,
            Self::Both => 2,
        }
    }
}

impl<'a> Fact<'a> {
    pub(super) fn of_cause(cause: Cause) -> Self {
        Self::NoProbes { reason: cause.reason(), cause: Some(cause), detail: cause.meaning() }
    }

    pub(super) fn of_untraced(untraced: &'a UntracedReport) -> Self {
        match untraced.cause {
            Some(cause) => Self::of_cause(cause),
            None => Self::NoProbes { reason: untraced.reason, cause: None, detail: &untraced.detail },
        }
    }

    /// Whether it has code, and witness cannot say what that code means.
    pub fn is_reshaped(&self) -> bool {
        matches!(self, Self::NoProbes { reason: UntracedReason::Reshaped, .. })
    }

    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::NoProbes { cause, .. } => *cause,
            _ => None,
        }
    }

    /// The rows that would prove a condition. Empty for anything else.
    pub fn needs(&self) -> &[Vector] {
        match self {
            Self::Unproved { needs, .. } => needs,
            _ => &[],
        }
    }

    /// The status that this fact gives, where there is no justification.
    pub fn status(&self) -> Status {
        match self {
            Self::Configuration => Status::Exempt,
            Self::NotRun(hindrance) if hindrance.exempts() => Status::Exempt,
            Self::Pair(_) | Self::Observed | Self::TakenAsOne | Self::Caught(_) => Status::Covered,
            Self::Unnoticed
            | Self::Unproved { .. }
            | Self::OutcomeMissing(_)
            | Self::NotReached
            | Self::ValuesMissing(_) => Status::Missed,
            Self::Constant(_)
            | Self::NoPair
            | Self::Merged
            | Self::CountsOnly
            | Self::NoProbes { .. }
            | Self::Unexplained(_)
            | Self::NotRun(_)
            | Self::ConfiguredOut => Status::Unmeasured,
        }
    }

    /// Whether it takes a test or a justification to pass a gate.
    pub fn is_shortfall(&self) -> bool {
        self.status().is_open()
    }
}

impl Status {
    /// Whether it counts against a gate.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Unmeasured | Self::Missed)
    }
}

impl Subject {
    /// Whether a justification can name it by itself.
    pub(crate) fn is_choice(self) -> bool {
        matches!(self, Self::Arm { .. } | Self::Condition { .. } | Self::JumpTable { .. } | Self::Untraced { .. })
            || self.mutation().is_some()
    }

    /// The condition of a mutant. Anything else is shown by itself.
    pub fn shown_with(self) -> Self {
        if let Self::Mutant { decision, index, .. } = self { Self::Condition { decision, index } } else { self }
    }

    /// What it changes, if it is a mutant.
    pub fn mutation(self) -> Option<Mutation> {
        if let Self::Mutant { change, .. } = self { Some(change) } else { None }
    }

    /// Its kind, if it is a statement, a function or a call.
    pub fn item_kind(self) -> Option<ItemKind> {
        match self {
            Self::InFile { part: FilePart::Item(_, kind), .. } => Some(kind),
            _ => None,
        }
    }

    /// The figures that count it.
    pub fn figures(self) -> &'static [Figure] {
        match self {
            Self::Arm { .. } => &[Figure::Branch, Figure::Mcdc],
            Self::Condition { .. } => &[Figure::Condition, Figure::Mcdc],
            Self::Outcomes { .. } | Self::JumpTable { .. } => &[Figure::Branch],
            Self::Mutant { .. } => &[Figure::Mutants],
            Self::Untraced { .. } | Self::ShippedBranch { .. } | Self::ConfiguredOut { .. } => &[],
            Self::InFile { part, .. } => match part {
                FilePart::Line(_) => &[Figure::Line],
                FilePart::Item(_, ItemKind::Statement) => &[Figure::Statement],
                FilePart::Item(_, ItemKind::Function) => &[Figure::Function],
                FilePart::Item(_, ItemKind::Call) => &[Figure::Call],
            },
        }
    }
}

impl<'a> Obligation<'a> {
    /// A key that sorts in the order of the source. Code without a position comes last.
    pub fn order(&self) -> (bool, Option<&'a str>, Option<u32>, Subject) {
        (self.place.file.is_none(), self.place.file, self.place.line, self.subject.shown_with())
    }

    /// As a justification lists it.
    pub fn as_excused(&self) -> Excused {
        let has_text = self.level == Level::Source || matches!(self.subject, Subject::ShippedBranch { .. });
        Excused {
            kind: self.subject.kind().to_owned(),
            source_file: self.place.file.map(str::to_owned),
            source_line: self.place.line,
            text: match self.subject.mutation() {
                Some(change) => format!("{} as {}", self.text, change.name()),
                None if has_text => self.text.to_string(),
                None => String::new(),
            },
        }
    }

    /// What it adds to `figure`.
    pub fn count(&self, figure: Figure) -> Metric {
        if self.status == Status::Exempt || !self.subject.figures().contains(&figure) {
            return Metric::default();
        }
        let (covered, total) = match figure {
            Figure::Mcdc => (u64::from(self.status == Status::Covered), 1),
            _ => (u64::from(self.parts_seen), u64::from(self.parts)),
        };
        let justified = if self.status == Status::Justified { total - covered } else { 0 };
        Metric { covered, total, justified }
    }
}
