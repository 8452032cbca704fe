//! What a report leaves open, and which evaluations and arms would close it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use witness_core::model::{ArmReport, DecisionReport, Evaluation, Inventory, McdcReport, Observation};
use witness_mcdc_checker as checker;

/// Something that a run showed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    Row(Evaluation),
    Choice(u32),
}

pub type Facts = BTreeSet<Fact>;

pub fn facts_of(seen: Observation) -> Facts {
    seen.evaluations.into_iter().map(Fact::Row).chain(seen.choices.into_iter().map(Fact::Choice)).collect()
}

/// A gap, as the output names it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Named {
    /// `condition`, `arm` or `alternative`; or `verdict` where none of it could be tried.
    pub kind: &'static str,
    pub text: String,
    pub function: String,
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition_index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_id: Option<usize>,
    /// Its place among the match's arms and alternatives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm_index: Option<usize>,
}

enum Need {
    Pair { decision: u32, condition: usize },
    Choice(u32),
}

pub struct Gap {
    pub named: Named,
    /// Its decision or match, numbered through both.
    pub owner: usize,
    /// The branches of its owner.
    pub branches: Vec<u32>,
    /// Why no input can close it, where the report shows that.
    pub obstacle: Option<String>,
    need: Need,
}

pub struct Gaps<'a> {
    pub list: Vec<Gap>,
    /// What the existing tests showed.
    pub known: Facts,
    report: &'a McdcReport,
    by_owner: BTreeMap<usize, Vec<usize>>,
    owner_of_choice: BTreeMap<u32, usize>,
}

impl<'a> Gaps<'a> {
    pub fn of(report: &'a McdcReport, inventory: &Inventory) -> Self {
        let (list, known, by_owner, owner_of_choice) = Default::default();
        let mut gaps = Self { list, known, report, by_owner, owner_of_choice };
        for (decision, listed) in report.decisions.iter().zip(&inventory.decisions) {
            gaps.add_conditions(decision, &listed.branches);
        }
        for (id, listed) in inventory.matches.iter().enumerate() {
            gaps.add_arms(id, &listed.branches);
        }
        for (index, gap) in gaps.list.iter().enumerate() {
            gaps.by_owner.entry(gap.owner).or_default().push(index);
        }
        gaps
    }

    fn add_conditions(&mut self, decision: &DecisionReport, branches: &[u32]) {
        self.known.extend(rows_of(decision).map(Fact::Row));
        for condition in decision.conditions.iter().filter(|condition| condition.is_open()) {
            let named = Named {
                kind: "condition",
                text: condition.label(),
                function: decision.function.clone(),
                source_file: decision.source_file.clone(),
                source_line: condition.span.map(|span| span.line).or(decision.source_line),
                decision_id: Some(decision.id),
                condition_index: Some(condition.index),
                ..Named::default()
            };
            let folded = condition.constant_value.map(|value| format!("the compiler folded it to {value}"));
            self.list.push(Gap {
                named,
                owner: decision.id as usize,
                branches: branches.iter().copied().chain(condition.branch_id).collect(),
                obstacle: self.untraced(&decision.key).or(folded),
                need: Need::Pair { decision: decision.id, condition: condition.index as usize },
            });
        }
    }

    fn add_arms(&mut self, id: usize, branches: &[u32]) {
        let (found, owner) = (&self.report.matches[id], self.report.decisions.len() + id);
        self.owner_of_choice.extend(found.obligations().map(|arm| (arm.choice, owner)));
        // Arms that cannot be told apart are one gap.
        let mut listed = BTreeSet::new();
        for (index, arm) in
            found.obligations().enumerate().filter(|(_, arm)| arm.is_open() && listed.insert(arm.choice))
        {
            let is_arm = found.arms.iter().any(|whole: &ArmReport| std::ptr::eq(whole, arm));
            let sharers = found.obligations().filter(|other| other.choice == arm.choice);
            let named = Named {
                kind: if is_arm { "arm" } else { "alternative" },
                text: sharers.map(|arm| arm.text.as_str()).collect::<Vec<_>>().join(" | "),
                function: found.function.clone(),
                source_file: Some(found.source_file.clone()),
                source_line: Some(arm.source_line),
                match_id: Some(id),
                arm_index: Some(index),
                ..Named::default()
            };
            let obstacle = self.untraced(&found.key).or(found.note.clone());
            self.list.push(Gap { named, owner, branches: branches.to_vec(), obstacle, need: Need::Choice(arm.choice) });
        }
    }

    fn untraced(&self, key: &str) -> Option<String> {
        let untraced = self.report.untraced.iter().find(|untraced| untraced.key == key)?;
        Some(format!("it is {}: {}", untraced.reason.name(), untraced.detail))
    }

    pub fn owner_of(&self, fact: &Fact) -> Option<usize> {
        match fact {
            Fact::Row(row) => Some(row.decision as usize),
            Fact::Choice(choice) => self.owner_of_choice.get(choice).copied(),
        }
    }

    /// The gaps that a fact may help to close.
    pub fn near(&self, fact: &Fact) -> &[usize] {
        self.owner_of(fact).and_then(|owner| self.by_owner.get(&owner)).map_or(&[], Vec::as_slice)
    }

    /// The facts among `all` that close a gap together with `fact`. An arm's is its own partner.
    pub fn partners<'f>(&self, gap: usize, fact: &'f Fact, all: &'f Facts) -> Vec<&'f Fact> {
        match (&self.list[gap].need, fact) {
            (Need::Choice(needed), Fact::Choice(choice)) if needed == choice => vec![fact],
            (&Need::Pair { decision, condition }, Fact::Row(row)) if decision == row.decision => {
                let others = rows_beside(row, all).filter_map(|other| match other {
                    Fact::Row(own) => Some((other, own)),
                    Fact::Choice(_) => None,
                });
                proving(self.report, condition, row, others)
            }
            _ => Vec::new(),
        }
    }
}

/// One for each row of the table.
pub fn rows_of(decision: &DecisionReport) -> impl Iterator<Item = Evaluation> {
    decision.truth_table.iter().map(|row| {
        let copy = decision.instantiations.iter().position(|name| Some(name) == row.instantiation.as_ref());
        let (instantiation, vector) = (copy.unwrap_or(0) as u32, decision.vector(&row.evaluated));
        Evaluation { decision: decision.id, instantiation, vector }
    })
}

/// The rows of the same compiled copy of the same decision.
fn rows_beside<'f>(row: &Evaluation, all: &'f Facts) -> impl Iterator<Item = &'f Fact> {
    let first = |instantiation| {
        Fact::Row(Evaluation {
            decision: row.decision,
            instantiation,
            vector: witness_core::model::Vector(String::new()),
        })
    };
    all.range(first(row.instantiation)..first(row.instantiation + 1))
}

/// Those of `others` whose row proves a condition together with `row`. The checker decides.
pub fn proving<'r, T>(
    report: &McdcReport,
    condition: usize,
    row: &Evaluation,
    others: impl Iterator<Item = (T, &'r Evaluation)>,
) -> Vec<T> {
    let decision = &report.decisions[row.decision as usize];
    let nodes = decision.graph.for_checker();
    let checked = checker::Decision::new(&nodes, decision.conditions.len()).ok();
    let Some((checked, value)) = checked.zip(row.vector.value(condition)) else { return Vec::new() };
    let proves = |other: &Evaluation| {
        let (a, b) = (row.vector.as_bytes(), other.vector.as_bytes());
        other.instantiation == row.instantiation
            && other.vector.value(condition) == Some(!value)
            && checked.check_pair(a, b, condition, report.criterion.for_checker()).is_ok()
    };
    others.filter(|(_, other)| proves(other)).map(|(item, _)| item).collect()
}

/// Which gaps are closed, as facts come in.
pub struct Tally {
    pub facts: Facts,
    pub is_closed: Vec<bool>,
}

impl Tally {
    pub fn new(gaps: &Gaps) -> Self {
        Self { facts: gaps.known.clone(), is_closed: vec![false; gaps.list.len()] }
    }

    /// Whether `facts` and the existing tests close one gap.
    pub fn closes(gaps: &Gaps, gap: usize, facts: &Facts) -> bool {
        facts.iter().any(|fact| [facts, &gaps.known].iter().any(|others| !gaps.partners(gap, fact, others).is_empty()))
    }

    pub fn add(&mut self, gaps: &Gaps, facts: &Facts) {
        for fact in facts {
            if self.facts.insert(fact.clone()) {
                for &gap in gaps.near(fact).iter().filter(|&&gap| gaps.list[gap].obstacle.is_none()) {
                    self.is_closed[gap] = self.is_closed[gap] || !gaps.partners(gap, fact, &self.facts).is_empty();
                }
            }
        }
    }
}
