//! What a report leaves open, and which evaluations and arms would close it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use witness_core::ledger::{self, Ledger, Obligation};
use witness_core::model::{
    Arm, DecisionReport, Evaluation, Inventory, Level, Match, McdcReport, Mutation, Observation,
};
use witness_mcdc_checker as checker;

/// Something that a run showed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    Row(Evaluation),
    Choice(u32),
    /// A branch of a jump table.
    Branch(u32),
    /// With this mutant, the run ends otherwise.
    Tells(u32),
}

pub type Facts = BTreeSet<Fact>;

pub fn facts_of(seen: Observation, inventory: &Inventory) -> Facts {
    let taken: BTreeSet<u32> = seen.hits.into_iter().map(|(branch, _)| branch).collect();
    let of_tables = inventory.switches.iter().flat_map(|table| table.targets.iter().flatten());
    let branches = of_tables.filter(|branch| taken.contains(branch)).map(|&branch| Fact::Branch(branch));
    let rows = seen.evaluations.into_iter().map(Fact::Row);
    rows.chain(seen.choices.into_iter().map(Fact::Choice)).chain(branches).collect()
}

/// A gap, as the output names it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Named {
    /// `condition`, `arm`, `alternative`, `switch` or `mutant`; or `verdict` where none of it could be tried.
    pub kind: &'static str,
    /// It survives edits elsewhere.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch_id: Option<usize>,
    /// What a mutant makes of the condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Mutation>,
}

impl Named {
    fn of(kind: &'static str, ledger: &Ledger, obligation: &Obligation) -> Self {
        Self {
            kind,
            key: ledger.gap_key(obligation),
            text: obligation.text.to_string(),
            function: obligation.place.function.to_owned(),
            source_file: obligation.place.file.map(str::to_owned),
            source_line: obligation.place.line,
            ..Self::default()
        }
    }
}

/// Why no input can close it, in the ledger's words.
fn obstacle(obligation: &Obligation) -> Option<String> {
    obligation.obstacle().map(|_| format!("it {}", obligation.shortfall()))
}

enum Need {
    Pair {
        decision: u32,
        condition: usize,
    },
    Choice(u32),
    /// Any of the branches that lead to one target.
    Target(Vec<u32>),
    Mutant(u32),
}

pub struct Gap {
    pub named: Named,
    /// Its decision, match or jump table, numbered through all three.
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
    owner_of_branch: BTreeMap<u32, usize>,
    owner_of_mutant: BTreeMap<u32, usize>,
    /// The choices of the arms that always trap.
    trapping: BTreeSet<u32>,
    /// The key of the one gap that is asked for.
    only: Option<&'a str>,
}

impl<'a> Gaps<'a> {
    pub fn of(report: &'a McdcReport, inventory: &Inventory, only: Option<&'a str>) -> Self {
        let (list, known, by_owner, owner_of_choice, owner_of_branch, owner_of_mutant, trapping) = Default::default();
        let mut gaps =
            Self { list, known, report, by_owner, owner_of_choice, owner_of_branch, owner_of_mutant, trapping, only };
        let ledger = Ledger::of(report);
        for (id, listed) in inventory.decisions.iter().enumerate() {
            gaps.add_conditions(&ledger, id, &listed.branches);
        }
        for (id, listed) in inventory.matches.iter().enumerate() {
            gaps.add_arms(&ledger, id, listed);
        }
        for id in 0..report.switches.len() {
            gaps.add_targets(&ledger, id);
        }
        gaps.add_mutants(&ledger, inventory);
        for (index, gap) in gaps.list.iter().enumerate() {
            gaps.by_owner.entry(gap.owner).or_default().push(index);
        }
        gaps
    }

    fn is_wanted(&self, ledger: &Ledger, obligation: &Obligation) -> bool {
        obligation.status.is_open() && self.only.is_none_or(|key| ledger.gap_key(obligation) == key)
    }

    fn add_targets(&mut self, ledger: &Ledger, id: usize) {
        let (report, obligation) = (self.report, ledger.jump_table(id));
        let (targets, owner) = (&report.switches[id].targets, report.decisions.len() + report.matches.len() + id);
        let branches: Vec<u32> = targets.iter().flat_map(|target| &target.branch_ids).copied().collect();
        self.owner_of_branch.extend(branches.iter().map(|&branch| (branch, owner)));
        if !self.is_wanted(ledger, obligation) {
            return;
        }
        for (index, target) in targets.iter().enumerate().filter(|(_, target)| target.hits == 0) {
            let named = Named {
                text: format!("target {index}"),
                switch_id: Some(id),
                ..Named::of("switch", ledger, obligation)
            };
            let need = Need::Target(target.branch_ids.clone());
            self.list.push(Gap { named, owner, branches: branches.clone(), obstacle: None, need });
        }
    }

    fn add_conditions(&mut self, ledger: &Ledger, id: usize, branches: &[u32]) {
        let decision = &self.report.decisions[id];
        self.known.extend(rows_of(decision).map(Fact::Row));
        for (condition, obligation) in decision.conditions.iter().zip(ledger.conditions(id)) {
            if !self.is_wanted(ledger, obligation) {
                continue;
            }
            let named = Named::of("condition", ledger, obligation);
            self.list.push(Gap {
                named: Named { decision_id: Some(decision.id), condition_index: Some(condition.index), ..named },
                owner: id,
                branches: branches.iter().copied().chain(condition.branch_id).collect(),
                obstacle: obstacle(obligation),
                need: Need::Pair { decision: decision.id, condition: condition.index as usize },
            });
        }
    }

    /// Those of a condition that is still open wait until it has its tests.
    fn add_mutants(&mut self, ledger: &Ledger, inventory: &Inventory) {
        for (id, own) in (0..).zip(inventory.mutants()) {
            let (owner, change) = (own.decision as usize, Some(own.mutant.change));
            let found = ledger.mutants(owner, own.condition).iter().find(|other| other.subject.mutation() == change);
            let Some(obligation) = found.filter(|found| self.is_wanted(ledger, found)) else { continue };
            if ledger.conditions(owner)[own.condition].status.is_open() {
                continue;
            }
            self.owner_of_mutant.insert(id, owner);
            let named = Named::of("mutant", ledger, obligation);
            self.list.push(Gap {
                named: Named {
                    decision_id: Some(own.decision),
                    condition_index: Some(own.condition as u32),
                    change,
                    ..named
                },
                owner,
                branches: inventory.decisions[owner].branches.clone(),
                obstacle: obstacle(obligation),
                need: Need::Mutant(id),
            });
        }
    }

    /// The mutants that those gaps stand for whose index `is_open` accepts.
    pub fn mutants(&self, is_open: impl Fn(usize) -> bool) -> BTreeSet<u32> {
        let open = self.list.iter().enumerate().filter(|(index, _)| is_open(*index));
        open.filter_map(|(_, gap)| if let Need::Mutant(id) = gap.need { Some(id) } else { None }).collect()
    }

    fn add_arms(&mut self, ledger: &Ledger, id: usize, listed: &Match) {
        let (found, owner) = (&self.report.matches[id], self.report.decisions.len() + id);
        let mut arms: Vec<(&'static str, &Arm)> = Vec::new();
        for arm in &listed.arms {
            if arm.alternatives.is_empty() {
                arms.push(("arm", arm));
            }
            arms.extend(arm.alternatives.iter().map(|alternative| ("alternative", alternative)));
        }
        let mut pools = BTreeSet::new();
        for (index, (judged, obligation)) in found.obligations().zip(ledger.arms(id)).enumerate() {
            let (kind, arm) = arms[index];
            self.owner_of_choice.extend(arm.values.iter().chain([&arm.choice]).map(|&choice| (choice, owner)));
            self.trapping.extend(arm.values.iter().chain([&arm.choice]).filter(|_| arm.traps));
            if !self.is_wanted(ledger, obligation) {
                continue;
            }
            let mut named = Named { match_id: Some(id), arm_index: Some(index), ..Named::of(kind, ledger, obligation) };
            let mut needed = vec![arm.choice];
            if !arm.values.is_empty() && obligation.status == ledger::Status::Missed {
                // Nothing says which label has which value, so each value that is missing is a gap of all the labels.
                if !pools.insert(arm.choice) {
                    continue;
                }
                let labels = arms.iter().filter(|(_, other)| other.choice == arm.choice);
                named.text = labels.map(|(_, label)| label.text.as_str()).collect::<Vec<_>>().join(" | ");
                let missing = arm.values.iter().zip(&judged.values).filter(|(_, tests)| tests.is_empty());
                needed = missing.map(|(&choice, _)| choice).collect();
            }
            for choice in needed {
                let (named, branches, obstacle) = (named.clone(), listed.branches.clone(), obstacle(obligation));
                self.list.push(Gap { named, owner, branches, obstacle, need: Need::Choice(choice) });
            }
        }
    }

    pub fn owner_of(&self, fact: &Fact) -> Option<usize> {
        match fact {
            Fact::Row(row) => Some(row.decision as usize),
            Fact::Choice(choice) => self.owner_of_choice.get(choice).copied(),
            Fact::Branch(branch) => self.owner_of_branch.get(branch).copied(),
            Fact::Tells(mutant) => self.owner_of_mutant.get(mutant).copied(),
        }
    }

    /// Whether the source has a trap follow it, as it does a failed assertion.
    pub fn leads_to_trap(&self, fact: &Fact) -> bool {
        match fact {
            Fact::Row(row) => {
                let decision = &self.report.decisions[row.decision as usize];
                decision.level == Level::Source && decision.traps_after(&row.vector)
            }
            Fact::Choice(choice) => self.trapping.contains(choice),
            Fact::Branch(_) | Fact::Tells(_) => false,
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
            (Need::Target(branches), Fact::Branch(branch)) if branches.contains(branch) => vec![fact],
            (Need::Mutant(needed), Fact::Tells(mutant)) if needed == mutant => vec![fact],
            (&Need::Pair { decision, condition }, Fact::Row(row)) if decision == row.decision => {
                let others = rows_beside(row, all).filter_map(|other| match other {
                    Fact::Row(own) => Some((other, own)),
                    _ => None,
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
