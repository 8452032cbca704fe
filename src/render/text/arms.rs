//! One `match` or `switch`: each arm and alternative, and the tests that took it.

use witness_core::ledger::{Fact, Ledger};

use super::{indented, plain, shortfall, table, test_names};
use crate::render::standing::{Standing, match_status};

pub fn render(ledger: &Ledger, id: usize) -> String {
    let (found, tests) = (&ledger.report.matches[id], &ledger.report.tests);
    let title = format!("{} at {} in {}: {}", found.text, found.location(), found.function, match_status(ledger, id));
    let rows = found.obligations().zip(ledger.arms(id)).map(|(arm, obligation)| {
        let why = match obligation.fact {
            Fact::Observed => format!("by {}", test_names(&arm.tests, tests)),
            Fact::TakenAsOne => {
                format!("by {}; the code does not tell it from its neighbour", test_names(&arm.tests, tests))
            }
            _ => shortfall(obligation, ""),
        };
        [
            format!("line {}", arm.source_line),
            obligation.text.to_string(),
            Standing::of(obligation).name().to_owned(),
            why,
        ]
    });
    format!("{}\n{}", plain(&title), indented(&table(rows)))
}
