//! One `match` or `switch`: each arm and alternative, and the tests that took it.

use witness_core::model::*;

use super::{indented, justified, plain, table, test_names};

pub fn render(found: &MatchReport, tests: &[TestCase]) -> String {
    let Metric { covered, total, .. } = found.metric();
    let title = format!("{} at {} in {}: {covered} of {total} taken", found.text, found.location(), found.function);
    let rows = found.obligations().map(|arm| {
        let why = match arm.status {
            ArmStatus::Missed => "needs a test that selects it".to_owned() + &justified(&arm.justification),
            ArmStatus::Merged => {
                format!("by {}; the code does not tell it from its neighbour", test_names(&arm.tests, tests))
            }
            _ => format!("by {}", test_names(&arm.tests, tests)),
        };
        [format!("line {}", arm.source_line), arm.text.clone(), arm.status.name().to_owned(), why]
    });
    let note: String = found.note.iter().map(|note| plain(note) + "\n").collect();
    format!("{}\n{}", plain(&title), indented(&(note + &table(rows))))
}
