//! The one word that text and pages give to an obligation of the ledger, and to a decision or a `match`.

use witness_core::ledger::{Fact, Ledger, Obligation, Status, Subject, ValuesSeen, mcdc};
use witness_core::model::NOT_MEASURED;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It selects a configuration, and counts nowhere.
    Configuration,
    Proved,
    Taken,
    Caught,
    /// Analysis 2 counted it as taken together with another arm.
    Merged,
    Justified,
    /// It counts as not covered, and no test would change that.
    Unmeasured,
    Gap,
    Dead,
    Missed,
}

impl Standing {
    pub fn of(obligation: &Obligation) -> Self {
        if obligation.status == Status::Justified || obligation.justification.is_some() {
            return Self::Justified;
        }
        match obligation.fact {
            Fact::Configuration => Self::Configuration,
            Fact::TakenAsOne => Self::Merged,
            Fact::Unproved { seen: ValuesSeen::Neither, .. } => Self::Dead,
            Fact::Unproved { .. } | Fact::ValuesMissing(_) => Self::Gap,
            _ => match obligation.fact.status() {
                Status::Covered if matches!(obligation.subject, Subject::Condition { .. }) => Self::Proved,
                Status::Covered if obligation.subject.mutation().is_some() => Self::Caught,
                Status::Covered => Self::Taken,
                Status::Unmeasured => Self::Unmeasured,
                _ if obligation.parts_seen > 0 => Self::Gap,
                _ => Self::Missed,
            },
        }
    }

    /// Whether it counts against a gate.
    pub fn is_open(self) -> bool {
        self > Self::Justified
    }

    /// Also its class in the style sheet, with `-` for a space.
    pub fn name(self) -> &'static str {
        match self {
            Self::Configuration => "configuration",
            Self::Proved => "proved",
            Self::Taken => "taken",
            Self::Caught => "caught",
            Self::Merged => "merged",
            Self::Justified => "justified",
            Self::Unmeasured => NOT_MEASURED,
            Self::Gap => "gap",
            Self::Dead => "dead",
            Self::Missed => "missed",
        }
    }

    pub fn class(self) -> &'static str {
        if self == Self::Unmeasured { "not-measured" } else { self.name() }
    }
}

/// How many obligations have each standing.
#[derive(Clone, Copy, Default)]
pub struct Tally([usize; Tally::ORDER.len()]);

impl Tally {
    const ORDER: [Standing; 10] = {
        use Standing::*;
        [Configuration, Proved, Taken, Caught, Merged, Justified, Unmeasured, Gap, Dead, Missed]
    };

    pub fn of<'l, 'a: 'l>(obligations: impl IntoIterator<Item = &'l Obligation<'a>>) -> Self {
        let mut tally = Self::default();
        for obligation in obligations {
            tally.0[Standing::of(obligation) as usize] += 1;
        }
        tally
    }

    fn present(self) -> impl Iterator<Item = (Standing, usize)> {
        Self::ORDER.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }

    /// Each standing that some obligation has, and how many have it.
    pub fn counted(self) -> impl Iterator<Item = (Standing, usize)> {
        self.present().filter(|&(standing, _)| standing != Standing::Configuration)
    }

    pub fn count(self, wanted: impl Fn(Standing) -> bool) -> usize {
        self.counted().filter(|&(standing, _)| wanted(standing)).map(|(_, count)| count).sum()
    }

    pub fn worst(self) -> Standing {
        self.present().last().map_or(Standing::Configuration, |(standing, _)| standing)
    }

    /// Every standing that it holds, for a filter to find it by.
    pub fn classes(self) -> String {
        self.present().map(|(standing, _)| standing.class()).collect::<Vec<_>>().join(" ")
    }

    /// The word for all of it, where a count of what is covered would mislead.
    pub fn summary(self) -> Option<&'static str> {
        match self.worst() {
            worst @ (Standing::Configuration | Standing::Justified) => Some(worst.name()),
            Standing::Unmeasured if self.count(|standing| standing < Standing::Justified) == 0 => Some(NOT_MEASURED),
            _ => None,
        }
    }
}

/// A decision's status, which says so if what is not proved is justified, or is not measured.
pub fn decision_status(ledger: &Ledger, id: usize) -> &'static str {
    Tally::of(ledger.conditions(id)).summary().unwrap_or(ledger.report.decisions[id].status.name())
}

/// Such as `2 of 3 taken`.
pub fn match_status(ledger: &Ledger, id: usize) -> String {
    let (arms, metric) = (Tally::of(ledger.arms(id)), mcdc(ledger.arms(id)));
    arms.summary().map_or_else(|| format!("{} of {} taken", metric.covered, metric.total), str::to_owned)
}
