//! What leads every summary: what was measured, and what was demanded of it.

use std::collections::BTreeMap;

use witness_core::text::plain;

use crate::{Contents, GateResult, Provenance};

/// A label and a sentence for each fact. Users' words stand in backticks.
pub type Heading = Vec<(&'static str, String)>;

impl Contents {
    /// Empty for a report that is no part of an archive.
    pub fn heading(&self) -> Heading {
        let Some(record) = &self.record else { return Heading::new() };
        let mut heading = record.provenance.clone().unwrap_or_else(Provenance::unrecorded).facts();
        let names = self.verdicts.iter().map(|verdict| verdict.name.as_str());
        heading.extend(gate_lines(names, &GateResult::all_in(self)));
        heading
    }
}

/// A line for each verdict that has a gate, one for the others, and one for the requirements.
pub(crate) fn gate_lines<'a>(verdicts: impl Iterator<Item = &'a str>, results: &[GateResult]) -> Heading {
    if results.is_empty() {
        return vec![("Gate", "none is set, so any coverage passes".to_owned())];
    }
    let mut by_verdict: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
    for result in results {
        by_verdict.entry(result.verdict.as_deref()).or_default().push(result.text());
    }
    let (mut lines, mut ungated) = (Heading::new(), Vec::new());
    for name in verdicts {
        match by_verdict.get(&Some(name)) {
            Some(own) => lines.push(("Gate", format!("`{name}`: {}", own.join("; ")))),
            None => ungated.push(name),
        }
    }
    if !ungated.is_empty() {
        lines.push(("Gate", format!("none for `{}`", ungated.join("`, `"))));
    }
    lines.extend(by_verdict.get(&None).map(|own| ("Gate", own.join("; "))));
    lines
}

pub(crate) fn text(heading: &Heading) -> String {
    heading.iter().map(|(label, fact)| format!("{:12}{}\n", format!("{label}:"), plain(fact))).collect()
}
