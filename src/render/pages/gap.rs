//! Says in words why a condition is proved, or what would prove it. People and agents get the same words.

use std::collections::BTreeSet;
use std::fmt::Write;

use minijinja::{HtmlEscape, Value};
use witness_core::judge::RowFinder;
use witness_core::model::{ConditionReport, ConditionStatus, DecisionReport, McdcReport, Row, Vector};

use super::stub;
use super::templates::brief;

/// A row that evaluates more conditions than this is given as its vector.
pub const MOST_SPELLED_OUT: usize = 12;
const MOST_ALTERNATIVES: usize = 3;
const MOST_ROWS_SEARCHED: usize = 64;

pub struct Advice {
    words: Vec<Word>,
    /// The rows that tests must add, each with its outcome.
    pub needed: Vec<(Vector, bool)>,
    /// The recorded row that a single needed row pairs with.
    pub paired_row: Option<u32>,
    /// Other rows, any one of which would do in its place, each with the recorded row that it pairs with.
    pub alternatives: Vec<(Vector, u32)>,
    pub test_stub: Option<String>,
    pub justification_stub: Option<String>,
}

/// Users' text is kept apart from ours, so that it cannot become markup.
enum Word {
    Prose(String),
    Code(String),
    Break,
}

impl Advice {
    pub fn new(report: &McdcReport, decision: &DecisionReport, condition: &ConditionReport) -> Self {
        let mut advice = Self {
            words: Vec::new(),
            needed: needed_rows(decision, condition),
            paired_row: condition.gap_closure.as_ref().map(|closure| closure.paired_with_row),
            alternatives: alternatives(decision, condition).unwrap_or_default(),
            test_stub: None,
            justification_stub: None,
        };
        if condition.status == ConditionStatus::Proved {
            advice.explain_proof(report, decision, condition);
            return advice;
        }
        advice.explain_gap(report, decision, condition);
        if !advice.needed.is_empty() {
            let paired = advice.paired_row.and_then(|id| decision.truth_table.get(id as usize));
            advice.test_stub = Some(stub::tests(report, decision, &advice.needed, paired));
        }
        match &condition.justification {
            Some(given) => {
                let category = given.category.name();
                advice.paragraph(format!("It is justified as {category} in ")).code(&given.origin);
                advice.say(format!(", which satisfies a gate and proves nothing: “{}”", given.reason));
            }
            None => advice.justification_stub = Some(stub::justification(decision, condition)),
        }
        advice
    }

    /// The words, with code in backticks.
    pub fn rationale(&self) -> String {
        let text = |word: &Word| match word {
            Word::Prose(text) => text.clone(),
            Word::Code(text) => format!("`{text}`"),
            Word::Break => " ".to_owned(),
        };
        self.words.iter().map(text).collect()
    }

    pub(super) fn html(&self) -> Value {
        let mut html = String::from("<p>");
        for word in &self.words {
            let _ = match word {
                Word::Prose(text) => write!(html, "{}", HtmlEscape(text)),
                Word::Code(text) => write!(html, "<code>{}</code>", HtmlEscape(text)),
                Word::Break => write!(html, "<p>"),
            };
        }
        Value::from_safe_string(html + "</p>")
    }

    fn say(&mut self, text: impl Into<String>) -> &mut Self {
        self.words.push(Word::Prose(text.into()));
        self
    }

    fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.words.push(Word::Break);
        self.say(text)
    }

    fn code(&mut self, text: &str) -> &mut Self {
        self.words.push(Word::Code(brief(text, 200)));
        self
    }

    fn explain_proof(&mut self, report: &McdcReport, decision: &DecisionReport, condition: &ConditionReport) {
        let criterion = condition.interpretation.unwrap_or(report.criterion).name();
        self.say(format!("Two recorded rows prove it by {criterion} MC/DC."));
        for row in condition.pair.into_iter().flatten().filter_map(|id| decision.truth_table.get(id as usize)) {
            self.paragraph("In ").recorded_row(report, condition, row);
        }
        if condition.rests_on_failed_test {
            self.paragraph("This proof rests on a test that failed.");
        }
    }

    fn explain_gap(&mut self, report: &McdcReport, decision: &DecisionReport, condition: &ConditionReport) {
        if report.setting.counts_only {
            self.say("The harness gave branch counts and no evaluations, so MC/DC was not measured.");
            return;
        }
        if condition.constant {
            let value = condition.constant_value.map_or("a constant".to_owned(), |value| value.to_string());
            self.say(format!("The compiler folded this condition to {value}, so no test can change it."));
            return;
        }
        self.say(match condition.status {
            _ if decision.truth_table.is_empty() => "No evaluation of this decision was recorded.",
            ConditionStatus::Dead => "Tests reached this decision, but always skipped this condition.",
            _ => "Tests evaluated this condition, but no two of their rows show that it decides the outcome.",
        });
        if let Some(note) = decision.note.as_ref().filter(|_| decision.truth_table.is_empty()) {
            self.say(format!(" Note: {note}."));
        }
        let needed = self.needed.clone();
        for (nth, (vector, outcome)) in needed.iter().enumerate() {
            self.paragraph(if nth == 0 { "Add a test in which " } else { "Add another in which " });
            self.values(decision, vector).say(format!(", so that the decision is {outcome}."));
        }
        let paired = self.paired_row.and_then(|id| decision.truth_table.get(id as usize));
        if let Some(row) = paired {
            self.paragraph("That pairs with ").recorded_row(report, condition, row);
            if let Some(instantiation) = &row.instantiation {
                self.say(" The new test must also run ").code(instantiation).say(".");
            }
            for (nth, (vector, row)) in self.alternatives.clone().iter().enumerate() {
                let opening = if nth == 0 { "If no input gives those values, add one" } else { "Or add one" };
                self.paragraph(format!("{opening} in which ")).values(decision, vector);
                self.say(format!(", to pair with row {row}."));
            }
        } else if needed.is_empty() {
            let criterion = report.criterion.name();
            self.paragraph(format!("No rows were found that would prove it by {criterion} MC/DC."));
        }
    }

    /// "`a` is true, `b` is false and `c` is true".
    fn values(&mut self, decision: &DecisionReport, vector: &Vector) -> &mut Self {
        let values = evaluated(decision, vector);
        if values.len() > MOST_SPELLED_OUT {
            self.say("the conditions are ").words.push(Word::Code(vector.0.clone()));
            return self;
        }
        for (nth, (condition, value)) in values.iter().enumerate() {
            if nth > 0 {
                self.say(if nth + 1 == values.len() { " and " } else { ", " });
            }
            self.code(&condition.label()).say(format!(" is {value}"));
        }
        self
    }

    /// "row 2 (test `century`), `c` is false and the decision is false."
    fn recorded_row(&mut self, report: &McdcReport, condition: &ConditionReport, row: &Row) -> &mut Self {
        self.say(format!("row {}", row.row_id));
        if let Some(test) = stub::best_test(report, row) {
            self.say(" (test ").code(&test.name).say(")");
        }
        self.say(if condition.status == ConditionStatus::Proved { ", " } else { ", where " });
        let value = row.evaluated.get(&condition.index).map_or("skipped".to_owned(), bool::to_string);
        self.code(&condition.label()).say(format!(" is {value} and the decision is {}.", row.outcome))
    }
}

/// The conditions that `vector` evaluates, with their values.
pub(super) fn evaluated<'a>(decision: &'a DecisionReport, vector: &Vector) -> Vec<(&'a ConditionReport, bool)> {
    let value = |condition: &'a ConditionReport| Some((condition, vector.value(condition.index as usize)?));
    decision.conditions.iter().filter_map(value).collect()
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
