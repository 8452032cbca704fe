//! How an obligation is shown.

use witness_core::model::{
    ArmReport, ArmStatus, ConditionReport, ConditionStatus, DecisionReport, MatchReport, McdcReport, SwitchReport,
};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It selects a configuration, and counts nowhere.
    Configuration,
    Proved,
    Taken,
    Merged,
    Justified,
    /// The harness gave counts only.
    Unmeasured,
    Gap,
    Dead,
    Missed,
}

impl Standing {
    pub fn of_condition(report: &McdcReport, condition: &ConditionReport) -> Self {
        match condition.status {
            _ if condition.configuration => Self::Configuration,
            ConditionStatus::Proved => Self::Proved,
            _ if condition.justification.is_some() => Self::Justified,
            _ if report.setting.counts_only => Self::Unmeasured,
            ConditionStatus::Gap => Self::Gap,
            ConditionStatus::Dead => Self::Dead,
        }
    }

    pub fn of_arm(report: &McdcReport, arm: &ArmReport) -> Self {
        match arm.status {
            ArmStatus::Taken => Self::Taken,
            ArmStatus::Merged => Self::Merged,
            _ if arm.justification.is_some() => Self::Justified,
            _ if report.setting.counts_only => Self::Unmeasured,
            _ => Self::Missed,
        }
    }

    pub fn of_switch(switch: &SwitchReport) -> Self {
        match taken_targets(switch) {
            all if all == switch.targets.len() => Self::Taken,
            _ if switch.justification.is_some() => Self::Justified,
            0 => Self::Missed,
            _ => Self::Gap,
        }
    }

    /// Of something that is known to be uncovered, and would otherwise stand as `open`.
    pub fn unless_justified(open: Self, is_justified: bool) -> Self {
        if is_justified { Self::Justified } else { open }
    }

    pub fn is_covered(self) -> bool {
        self < Self::Justified
    }

    /// Whether it is known to lack a test.
    pub fn is_open(self) -> bool {
        self >= Self::Gap
    }

    /// Also its class in the style sheet, with `-` for a space.
    pub fn name(self) -> &'static str {
        match self {
            Self::Configuration => "configuration",
            Self::Proved => "proved",
            Self::Taken => "taken",
            Self::Merged => "merged",
            Self::Justified => "justified",
            Self::Unmeasured => "not measured",
            Self::Gap => "gap",
            Self::Dead => "dead",
            Self::Missed => "missed",
        }
    }

    pub fn class(self) -> &'static str {
        if self == Self::Unmeasured { "not-measured" } else { self.name() }
    }
}

pub fn taken_targets(switch: &SwitchReport) -> usize {
    switch.targets.iter().filter(|target| target.hits > 0).count()
}

/// How many obligations have each standing.
#[derive(Clone, Copy, Default)]
pub struct Tally([usize; Tally::ORDER.len()]);

impl Tally {
    const ORDER: [Standing; 9] = {
        use Standing::*;
        [Configuration, Proved, Taken, Merged, Justified, Unmeasured, Gap, Dead, Missed]
    };

    pub fn of_decisions<'a>(report: &McdcReport, decisions: impl IntoIterator<Item = &'a DecisionReport>) -> Self {
        let conditions = decisions.into_iter().flat_map(|decision| &decision.conditions);
        conditions.map(|condition| Standing::of_condition(report, condition)).collect()
    }

    pub fn of_matches<'a>(report: &McdcReport, matches: impl IntoIterator<Item = &'a MatchReport>) -> Self {
        matches.into_iter().flat_map(MatchReport::obligations).map(|arm| Standing::of_arm(report, arm)).collect()
    }

    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index]))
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
}

impl FromIterator<Standing> for Tally {
    fn from_iter<I: IntoIterator<Item = Standing>>(standings: I) -> Self {
        let mut tally = Self::default();
        standings.into_iter().for_each(|standing| tally.0[standing as usize] += 1);
        tally
    }
}

/// A decision's status, which says so if what is not proved is justified, or is not known.
pub fn decision_status(report: &McdcReport, decision: &DecisionReport) -> &'static str {
    match Tally::of_decisions(report, [decision]).worst() {
        worst @ (Standing::Configuration | Standing::Justified | Standing::Unmeasured) => worst.name(),
        _ => decision.status.name(),
    }
}

/// `2 of 3 taken`, where merged arms are one, as they are in the figures.
pub fn match_status(report: &McdcReport, found: &MatchReport) -> String {
    let metric = found.metric();
    match Tally::of_matches(report, [found]).worst() {
        worst @ (Standing::Justified | Standing::Unmeasured) => worst.name().to_owned(),
        _ => format!("{} of {} taken", metric.covered, metric.total),
    }
}
