//! What a gap lacks, in words.

use crate::model::{ConditionReport, DecisionReport};

/// What would prove a condition, as a phrase that follows its name.
pub fn what_is_missing(decision: &DecisionReport, condition: &ConditionReport) -> String {
    match (&condition.gap_closure, &condition.missing_pair, condition.constant_value) {
        _ if condition.configuration => "is configuration, and is not counted".to_owned(),
        _ if decision.is_reshaped() => "is not measured, so no test can prove it".to_owned(),
        (.., Some(value)) => format!("is constant: the compiler folded it to {value}"),
        (Some(_), ..) if decision.returns_early => {
            if decision.had_outcome(true) { "never returned early" } else { "always returned early" }.to_owned()
        }
        (Some(closure), ..) => {
            format!("needs {}, to pair with row {}", decision.vector(&closure.evaluated), closure.paired_with_row)
        }
        (_, Some([a, b]), _) => format!("needs {a} and {b}"),
        _ => "has no pair of paths that could prove it".to_owned(),
    }
}
