//! Says in words why something is covered, or what would cover it. People and agents get the same words.

use std::collections::BTreeSet;

use witness_core::judge::RowFinder;
use witness_core::model::{
    ArmReport, ArmStatus, ConditionReport, ConditionStatus, DecisionReport, Justification, MatchReport, McdcReport,
    Row, SwitchReport, Vector,
};

use super::gaps::lack;
use super::obstacle::{Obstacle, Obstacles};
use super::standing::taken_targets;
use super::stub::{Spot, Stub, Wanted, best_test};
use super::words::Words;

/// A row that evaluates more conditions than this is given as its vector.
const MOST_SPELLED_OUT: usize = 12;
const MOST_ALTERNATIVES: usize = 3;
const MOST_ROWS_SEARCHED: usize = 64;

#[derive(Default)]
pub struct Advice {
    pub(super) words: Words,
    /// The rows that tests must add, each with its outcome.
    pub needed: Vec<(Vector, bool)>,
    /// The recorded row that a single needed row pairs with.
    pub paired_row: Option<u32>,
    /// Other rows, any one of which would do in its place, each with the recorded row that it pairs with.
    pub alternatives: Vec<(Vector, u32)>,
    pub test_stub: Option<Stub>,
    pub justification_stub: Option<Stub>,
    /// Why no test would cover it.
    pub obstacle: Option<Obstacle>,
}

impl Advice {
    pub fn for_condition(obstacles: &Obstacles, decision: &DecisionReport, condition: &ConditionReport) -> Self {
        let report = obstacles.report;
        let mut advice = Self {
            needed: needed_rows(decision, condition),
            paired_row: condition.gap_closure.as_ref().map(|closure| closure.paired_with_row),
            alternatives: alternatives(decision, condition).unwrap_or_default(),
            ..Self::default()
        };
        let teller = Teller { report, decision, condition };
        if condition.configuration {
            advice.words.say("It only selects a configuration, so it needs no test and is in no percentage.");
            return advice;
        }
        if condition.status == ConditionStatus::Proved {
            teller.proof(&mut advice.words);
            return advice;
        }
        let spot =
            Spot { file: decision.source_file.as_deref(), line: decision.source_line, function: &decision.function };
        if !advice.needed.is_empty() {
            let paired = advice.paired_row.and_then(|id| decision.truth_table.get(id as usize));
            let nearest = paired.or(decision.truth_table.first()).and_then(|row| best_test(report, &row.tests));
            let wanted: Vec<_> = advice.needed.iter().map(|row| teller.wanted(spot, row)).collect();
            advice.test_stub = Some(Stub::tests(report, spot, &wanted, nearest));
        }
        let selector = condition.text.as_deref().map(|text| ("condition", text));
        advice.obstacle = obstacles.before_condition(decision, condition);
        if let Some(opening) = advice.open(condition.justification.as_ref(), spot, selector) {
            teller.gap(&mut advice, opening);
        }
        advice
    }

    /// `index` counts the match's obligations.
    pub fn for_arm(obstacles: &Obstacles, found: &MatchReport, index: usize, arm: &ArmReport) -> Self {
        let report = obstacles.report;
        let mut advice = Self::default();
        if let Some(test) = best_test(report, &arm.tests) {
            advice.words.say("Test ").code(&test.name).say(" took it");
            let sharers = found.obligations().filter(|other| other.choice == arm.choice && !std::ptr::eq(*other, arm));
            sharers.take(MOST_SPELLED_OUT).for_each(|other| _ = advice.words.say(" or ").code(&other.text));
            let merged = ". The compiled code does not tell them apart, so they count as one.";
            advice.words.say(if arm.status == ArmStatus::Merged { merged } else { "." });
            return advice;
        }
        let spot = Spot { file: Some(&found.source_file), line: Some(arm.source_line), function: &found.function };
        let taken = found.obligations().enumerate().filter(|(_, other)| !other.tests.is_empty());
        let neighbour = taken.min_by_key(|(own, _)| own.abs_diff(index));
        let nearest = neighbour.and_then(|(_, other)| best_test(report, &other.tests));
        let purpose = format!("Make {} take {} at {}.", found.text, arm.text, spot.name());
        let wanted = Wanted { suffix: format!("arm_{index}"), purpose, details: Vec::new() };
        advice.test_stub = Some(Stub::tests(report, spot, &[wanted], nearest));
        advice.obstacle = obstacles.before_match(found);
        if let Some(opening) = advice.open(arm.justification.as_ref(), spot, Some(("arm", &arm.text))) {
            match nearest {
                Some(test) => {
                    advice.words.paragraph("Test ").code(&test.name).say(" gets here, and takes another arm.")
                }
                None => advice.words.paragraph("No test took any of these arms."),
            };
            advice.words.paragraph(opening).code(&found.text).say(" takes ").code(&arm.text).say(".");
        }
        advice
    }

    pub fn for_switch(report: &McdcReport, id: usize, switch: &SwitchReport) -> Self {
        let mut advice = Self::default();
        let (taken, total) = (taken_targets(switch), switch.targets.len());
        let spot = Spot { file: switch.source_file.as_deref(), line: switch.source_line, function: &switch.function };
        let opening = (taken < total).then(|| advice.open(switch.justification.as_ref(), spot, None)).flatten();
        advice.words.paragraph(format!("Tests took {taken} of this switch's {total} targets."));
        if let Some(opening) = opening {
            advice.words.paragraph(opening).say("it takes each of the others.");
            let purpose = format!("Make the switch at {} take a target that no test takes.", spot.name());
            let wanted = Wanted { suffix: format!("switch_{id}"), purpose, details: Vec::new() };
            advice.test_stub = Some(Stub::tests(report, spot, &[wanted], None));
        }
        advice
    }

    /// The words, with code in backticks.
    pub fn rationale(&self) -> String {
        self.words.plain()
    }

    /// Says what comes before any test: the justification, and the obstacle. Returns how to ask for the test, if any.
    fn open(
        &mut self,
        given: Option<&Justification>,
        spot: Spot,
        selector: Option<(&str, &str)>,
    ) -> Option<&'static str> {
        match given {
            Some(given) => {
                self.words.say(format!("It is justified as {} in ", given.category.name())).code(&given.origin);
                self.words.say(format!(", which satisfies a gate and proves nothing: “{}”", given.reason));
                let record = [("Approved by", &given.approved_by), ("Dated", &given.date), ("Ticket", &given.ticket)];
                for (label, value) in record {
                    value.iter().for_each(|value| _ = self.words.say(format!(" {label} {value}.")));
                }
            }
            None => self.justification_stub = Some(Stub::justification(spot, selector)),
        }
        if let Some(obstacle) = &self.obstacle {
            self.words.paragraph("").message(&obstacle.action);
            return None;
        }
        Some(if given.is_some() { "Covering it would take a test in which " } else { "Add a test in which " })
    }
}

/// Puts one condition's rows into words.
#[derive(Clone, Copy)]
struct Teller<'a> {
    report: &'a McdcReport,
    decision: &'a DecisionReport,
    condition: &'a ConditionReport,
}

impl Teller<'_> {
    fn proof(self, words: &mut Words) {
        let criterion = self.condition.interpretation.unwrap_or(self.report.criterion).name();
        words.say(format!("Two recorded rows prove it by {criterion} MC/DC."));
        for row in self.condition.pair.into_iter().flatten().filter_map(|id| self.row(id)) {
            self.recorded(words.paragraph("In "), row, ", ");
        }
        if self.condition.rests_on_failed_test {
            words.paragraph("This proof rests on a test that failed.");
        }
    }

    fn gap(self, advice: &mut Advice, opening: &str) {
        let Advice { words, needed, paired_row, alternatives, .. } = advice;
        let Self { decision, condition, .. } = self;
        match condition.status {
            _ if decision.truth_table.is_empty() => words.paragraph("No evaluation of this decision was recorded."),
            _ if decision.returns_early => {
                words.paragraph("").code(&condition.label()).say(format!(" {}.", lack(decision, condition)))
            }
            ConditionStatus::Dead => words.paragraph("Tests reached this decision, but always skipped this condition."),
            _ => words.paragraph(
                "Tests evaluated this condition, but no two of their rows show that it decides the outcome.",
            ),
        };
        for (nth, (vector, outcome)) in needed.iter().enumerate() {
            self.values(words.paragraph(if nth == 0 { opening } else { "It needs another in which " }), vector);
            words.say(self.outcome(", so that", *outcome));
        }
        let Some(row) = paired_row.and_then(|id| self.row(id)) else { return };
        self.recorded(words.paragraph("That pairs with "), row, ", where ");
        if let Some(instantiation) = &row.instantiation {
            words.say(" The new test must also run ").code(instantiation).say(".");
        }
        for (nth, (vector, row)) in alternatives.iter().enumerate() {
            let opening = if nth == 0 { "If no input gives those values, it will do if " } else { "Or if " };
            self.values(words.paragraph(opening), vector);
            words.say(format!(", to pair with row {row}."));
        }
    }

    fn row(&self, id: u32) -> Option<&Row> {
        self.decision.truth_table.get(id as usize)
    }

    fn value(self, value: bool) -> &'static str {
        match (self.decision.returns_early, value) {
            (true, true) => "goes on",
            (true, false) => "returns early",
            (false, true) => "is true",
            (false, false) => "is false",
        }
    }

    /// The end of a sentence. The value of a `?` is its outcome, and needs no repeating.
    fn outcome(self, link: &str, outcome: bool) -> String {
        if self.decision.returns_early { ".".to_owned() } else { format!("{link} the decision is {outcome}.") }
    }

    /// The conditions that `vector` evaluates and their values, unless there are too many to read.
    fn spelled_out(self, vector: &Vector) -> Option<Vec<(String, &'static str)>> {
        let evaluated = self.decision.conditions.iter().filter_map(|c| Some((c, vector.value(c.index as usize)?)));
        let values = evaluated.take(MOST_SPELLED_OUT + 1).map(|(c, value)| (c.label(), self.value(value)));
        Some(values.collect::<Vec<_>>()).filter(|values| values.len() <= MOST_SPELLED_OUT)
    }

    /// "`a` is true, `b` is false and `c` is true".
    fn values(self, words: &mut Words, vector: &Vector) {
        let Some(values) = self.spelled_out(vector) else {
            words.say("the conditions are ").verbatim(vector.0.clone());
            return;
        };
        for (nth, (label, value)) in values.iter().enumerate() {
            if nth > 0 {
                words.say(if nth + 1 == values.len() { " and " } else { ", " });
            }
            words.code(label).say(format!(" {value}"));
        }
    }

    /// "row 2 (test `century`), `c` is false and the decision is false."
    fn recorded(self, words: &mut Words, row: &Row, link: &str) {
        words.say(format!("row {}", row.row_id));
        if let Some(test) = best_test(self.report, &row.tests) {
            words.say(" (test ").code(&test.name).say(")");
        }
        let value = row.evaluated.get(&self.condition.index).map_or("is skipped", |&value| self.value(value));
        words.say(link).code(&self.condition.label()).say(format!(" {value}{}", self.outcome(" and", row.outcome)));
    }

    fn wanted(self, spot: Spot, (vector, outcome): &(Vector, bool)) -> Wanted {
        let (name, details) = match self.spelled_out(vector) {
            Some(values) => {
                (vector.0.replace('-', "x"), values.iter().map(|(label, value)| format!("{label} {value}")).collect())
            }
            None => (format!("c{}_{outcome}", self.condition.index), vec![format!("the conditions are {vector}")]),
        };
        // Code without a position has no line to tell its tests apart.
        let id = if spot.line.is_none() { format!("{}_", self.decision.id) } else { String::new() };
        let purpose = format!("Make the decision at {} {outcome}:", spot.name());
        Wanted { suffix: id + &name, purpose, details }
    }
}

/// The graph allows every path, but the conditions may not: the row that the report suggests can be infeasible.
fn alternatives(decision: &DecisionReport, condition: &ConditionReport) -> Option<Vec<(Vector, u32)>> {
    let closure = condition.gap_closure.as_ref()?;
    let instantiation = &decision.truth_table.get(closure.paired_with_row as usize)?.instantiation;
    let nodes = decision.graph.for_checker();
    let checked = witness_mcdc_checker::Decision::new(&nodes, decision.conditions.len()).ok()?;
    let constants: Vec<_> = decision.conditions.iter().map(|condition| condition.constant_value).collect();
    let closer =
        RowFinder { graph: &decision.graph, checked, constants: &constants, condition: condition.index as usize };
    let mut seen = BTreeSet::from([decision.vector(&closure.evaluated)]);
    let halves = (decision.truth_table.iter())
        .filter(|row| row.instantiation == *instantiation && row.evaluated.contains_key(&condition.index));
    let partner = |row: &Row| Some((closer.partner(&decision.vector(&row.evaluated))?, row.row_id));
    let partners = halves.take(MOST_ROWS_SEARCHED).filter_map(partner);
    Some(partners.filter(|(vector, _)| seen.insert(vector.clone())).take(MOST_ALTERNATIVES).collect())
}

fn needed_rows(decision: &DecisionReport, condition: &ConditionReport) -> Vec<(Vector, bool)> {
    if let Some(closure) = &condition.gap_closure {
        return vec![(decision.vector(&closure.evaluated), !closure.outcome_must_differ_from)];
    }
    let with_outcome = |vector: &Vector| {
        let outcome = decision.graph.outcome(decision.conditions.len(), vector).ok()?;
        Some((vector.clone(), outcome))
    };
    condition.missing_pair.iter().flatten().filter_map(with_outcome).collect()
}
