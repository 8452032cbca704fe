//! Says in words why something is covered, or what would cover it. People and agents get the same words.

use std::collections::BTreeSet;

use witness_core::judge::RowFinder;
use witness_core::ledger::{Fact, Ledger, Obligation};
use witness_core::model::{Cause, ConditionReport, DecisionReport, ItemKind, McdcReport, Row, Vector};

use super::gaps::action;
use super::stub::{Stub, Wanted, best_test, place_of};
use super::words::{Words, sentence};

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
    /// No test would cover it.
    pub is_blocked: bool,
}

impl Advice {
    pub fn for_condition(ledger: &Ledger, id: usize, index: usize) -> Self {
        let (report, obligation) = (ledger.report, &ledger.conditions(id)[index]);
        let decision = &report.decisions[id];
        let condition = &decision.conditions[index];
        let rows = RowWords { report, decision, condition };
        let mut advice = Self::default();
        if obligation.fact == Fact::Configuration {
            advice.words.say("It only selects a configuration, so it needs no test and is in no percentage.");
            return advice;
        }
        if !obligation.fact.is_shortfall() {
            rows.proof(&mut advice.words);
            return advice;
        }
        let Some(opening) = advice.open(ledger, obligation) else { return advice };

        let with_outcome = |vector: &Vector| {
            let outcome = decision.graph.outcome(decision.conditions.len(), vector).ok()?;
            Some((vector.clone(), outcome))
        };
        advice.needed = obligation.fact.needs().iter().filter_map(with_outcome).collect();
        advice.paired_row = condition.gap_closure.as_ref().map(|closure| closure.paired_with_row);
        advice.alternatives = alternatives(decision, condition).unwrap_or_default();
        let paired = advice.paired_row.and_then(|id| decision.truth_table.get(id as usize));
        let nearest = paired.or(decision.truth_table.first()).and_then(|row| best_test(report, &row.tests));
        let wanted: Vec<_> = advice.needed.iter().map(|row| rows.wanted(obligation, row)).collect();
        advice.test_stub = Some(Stub::tests(ledger, obligation, &wanted, nearest));
        rows.gap(&mut advice, opening);
        advice
    }

    /// One for each arm and alternative of a `match`.
    pub fn for_arms(ledger: &Ledger, id: usize) -> Vec<Self> {
        let (report, found) = (ledger.report, &ledger.report.matches[id]);
        let arms: Vec<_> = found.obligations().collect();
        let reached: Vec<usize> = (0..arms.len()).filter(|&index| !arms[index].tests.is_empty()).collect();
        let advise = |(index, obligation): (usize, &Obligation)| {
            let (arm, mut advice) = (arms[index], Self::default());
            if let Some(test) = best_test(report, &arm.tests) {
                advice.words.say("Test ").code(&test.name).say(" took it");
                if obligation.fact != Fact::Observed {
                    let others = arms.iter().filter(|other| other.choice == arm.choice && !std::ptr::eq(**other, arm));
                    for other in others.take(MOST_SPELLED_OUT) {
                        advice.words.say(" or ").code(&other.text);
                    }
                }
                advice.words.say(".");
            }
            if obligation.fact == Fact::TakenAsOne {
                advice.words.say(" The compiled code does not tell them apart, and this evidence counts them as one.");
            }
            if !obligation.fact.is_shortfall() {
                return advice;
            }
            let Some(opening) = advice.open(ledger, obligation) else { return advice };

            let next = reached.partition_point(|&other| other < index);
            let neighbours = reached.iter().skip(next.saturating_sub(1)).take(2);
            let neighbour = neighbours.min_by_key(|other| other.abs_diff(index));
            let nearest = neighbour.and_then(|&other| best_test(report, &arms[other].tests));
            let (goal, place) = (
                if arm.is_mismatch { "false".to_owned() } else { format!("take {}", arm.label()) },
                place_of(obligation),
            );
            let wanted = Wanted::new("arm", format!("Make {} {goal} at {place}.", found.text), obligation.needs_trap);
            advice.test_stub = Some(Stub::tests(ledger, obligation, &[wanted], nearest));
            match (obligation.remedy(), nearest) {
                (Some(remedy), _) => advice.words.paragraph(format!("It {remedy}.")),
                (None, Some(test)) => {
                    advice.words.paragraph("Test ").code(&test.name).say(" gets here, and takes another arm.")
                }
                (None, None) => advice.words.paragraph("No test took any of these arms."),
            };
            advice.words.paragraph(opening).code(&found.text);
            if arm.is_mismatch {
                advice.words.say(" is false.");
            } else {
                advice.words.say(" takes ").code(&arm.label()).say(".");
            }
            advice
        };
        ledger.arms(id).iter().enumerate().map(advise).collect()
    }

    pub fn for_jump_table(ledger: &Ledger, id: usize) -> Self {
        let (table, mut advice) = (ledger.jump_table(id), Self::default());
        if !table.fact.is_shortfall() {
            advice.words.say("Tests took every target of this switch.");
        } else if let Some(opening) = advice.open(ledger, table) {
            advice.words.paragraph(opening).say("it takes each of those.");
            let purpose = format!("Make the switch at {} take a target that no test takes.", place_of(table));
            let nearest = best_test(ledger.report, ledger.first_test(table));
            advice.test_stub = Some(Stub::tests(ledger, table, &[Wanted::new("switch", purpose, false)], nearest));
        }
        advice
    }

    /// For a statement, a function or a call that never ran, and for all in a function that the linker dropped. `None`
    /// if it takes more than a test that gets there.
    pub fn stub_to_reach(ledger: &Ledger, gap: &Obligation) -> Option<Stub> {
        let kind = gap.subject.item_kind();
        let is_dropped = gap.fact.cause() == Some(Cause::Dropped);
        if !gap.status.is_open() || !is_dropped && (kind.is_none() || gap.fact != Fact::NotReached) {
            return None;
        }
        let (suffix, purpose) = match kind {
            Some(ItemKind::Statement | ItemKind::Call) => ("runs", format!("Reach {} at {}.", gap.text, place_of(gap))),
            _ => ("called", format!("Call {}, at {}.", gap.place.function, place_of(gap))),
        };
        Some(Stub::tests(ledger, gap, &[Wanted::new(suffix, purpose, gap.needs_trap)], None))
    }

    /// The words, with code in backticks.
    pub fn rationale(&self) -> String {
        self.words.plain()
    }

    /// Says what comes before any test: the justification, what it lacks, and the obstacle. Returns how to ask for the
    /// test, if one would help.
    fn open(&mut self, ledger: &Ledger, obligation: &Obligation) -> Option<&'static str> {
        let given = obligation.justification;
        match given {
            Some(given) => {
                self.words.paragraph(format!("It is justified as {} in ", given.category.name())).code(&given.origin);
                self.words.say(format!(", which satisfies a gate and proves nothing: “{}”", given.reason));
                let record = [("Approved by", &given.approved_by), ("Dated", &given.date), ("Ticket", &given.ticket)];
                for (label, value) in record {
                    if let Some(value) = value {
                        self.words.say(format!(" {label} {value}."));
                    }
                }
            }
            None => self.justification_stub = Some(Stub::justification(ledger, obligation)),
        }
        if obligation.text.is_empty() {
            self.words.paragraph(format!("The {}", obligation.subject.kind()));
        } else {
            self.words.paragraph("").code(&obligation.text);
        }
        self.words.say(format!(" {}.", obligation.lack()));
        if let Some(action) = action(obligation) {
            self.words.paragraph("").message(&action);
            self.test_stub = Self::stub_to_reach(ledger, obligation);
            self.is_blocked = self.test_stub.is_none();
            return None;
        }
        if let Some(caution) = obligation.caution() {
            self.words.say(format!(" {}", sentence(caution)));
        }
        Some(if given.is_some() { "Covering it would take a test in which " } else { "Add a test in which " })
    }
}

/// Puts one condition's rows into words.
#[derive(Clone, Copy)]
struct RowWords<'a> {
    report: &'a McdcReport,
    decision: &'a DecisionReport,
    condition: &'a ConditionReport,
}

impl RowWords<'_> {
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
        if self.decision.truth_table.is_empty() {
            words.paragraph("No evaluation of this decision was recorded.");
        }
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

    fn wanted(self, gap: &Obligation, (vector, outcome): &(Vector, bool)) -> Wanted {
        let (name, details) = match self.spelled_out(vector) {
            Some(values) => {
                (vector.0.replace('-', "x"), values.iter().map(|(label, value)| format!("{label} {value}")).collect())
            }
            None => (format!("c{}_{outcome}", self.condition.index), vec![format!("the conditions are {vector}")]),
        };
        let purpose = format!("Make the decision at {} {outcome}:", place_of(gap));
        Wanted { suffix: name, purpose, details, traps: self.decision.traps_after(vector) }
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
