//! A delta in words, and for a terminal.

use serde::Serialize;
use witness_core::model::{Metric, Metrics};
use witness_core::text::{counted, plain, table};

use super::{Change, ConditionChange, Delta, Standing};

/// One metric, before and after, as people read it.
#[derive(Serialize)]
pub struct Movement {
    pub name: &'static str,
    pub base: String,
    pub head: String,
    pub change: String,
}

pub fn movements(base: Option<Metrics>, head: Option<Metrics>, narrowed: bool) -> Vec<Movement> {
    let figure = |metric: Option<Metric>| match metric {
        None => "none".to_owned(),
        Some(metric @ Metric { covered, total, justified }) => {
            let excused = if justified > 0 { format!(", {justified} justified") } else { String::new() };
            format!("{} ({covered}/{total}{excused})", metric.percent_text())
        }
    };
    let movement = |(index, (name, _)): (usize, (&'static str, Metric))| {
        let [base, head] = [base, head].map(|metrics| metrics.map(|metrics| metrics.named()[index].1));
        let change = match [base, head].map(|metric| metric?.percent()) {
            [Some(before), Some(after)] if after > before && narrowed => "not comparable".to_owned(),
            [Some(before), Some(after)] if after != before => format!("{:+.1}", after - before),
            [Some(_), Some(_)] => "0".to_owned(),
            _ => "n/a".to_owned(),
        };
        Movement { name, base: figure(base), head: figure(head), change }
    };
    Metrics::default().named().into_iter().enumerate().map(movement).collect()
}

impl Change {
    pub fn title(self) -> &'static str {
        match self {
            Self::Lost => "Lost proofs",
            Self::New => "New unproved conditions",
            Self::Unjustified => "No longer justified",
            Self::Gained => "Newly proved",
            Self::Unproved => "Still unproved",
            Self::Removed => "No longer measured",
        }
    }
}

impl ConditionChange {
    /// What it would take to prove it. Empty if it is proved or removed.
    pub fn remedy(&self) -> String {
        let quoted =
            |words: Vec<&String>| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" and ");
        let mut remedy = match self.after {
            None | Some(Standing::Proved) => return String::new(),
            _ if self.missing_rows.is_empty() => self.obstacle().to_owned(),
            _ => format!("needs {}", quoted(self.missing_rows.iter().map(|row| &row.0).collect())),
        };
        if !self.missing_tests.is_empty() {
            remedy += &format!(", was covered by {}", quoted(self.missing_tests.iter().collect()));
        }
        if self.after == Some(Standing::Justified) {
            remedy += "; justified";
        }
        remedy
    }
}

impl Delta {
    /// The verdict of the comparison, in a few words.
    pub fn headline(&self) -> String {
        let count = |change| self.changed(change).count();
        let noted = [&self.scope, &self.justifications, &self.requirements].iter().any(|notes| !notes.is_empty());
        let same = self.base == Some(self.head) && count(Change::Unproved) == self.conditions.len() && !noted;
        let verdict = match count(Change::Gained) {
            _ if self.base.is_none() => "not compared".to_owned(),
            _ if !self.regressions.is_empty() => self.regressions.join(", "),
            0 if same => "no change".to_owned(),
            0 => "no regression".to_owned(),
            gained => format!("{}, no regression", counted(gained, "new proof")),
        };
        // Code may have been deleted or moved out of scope, and either raises a percentage without a test.
        match self.changed(Change::Removed).filter(|gone| gone.before != Some(Standing::Proved)).count() {
            0 => verdict,
            gone => format!("{verdict}; {} no longer measured", counted(gone, "unproved condition")),
        }
    }

    pub fn text(&self) -> String {
        let header = ["metric", "base", "head", "change"].map(str::to_owned).to_vec();
        let figures = movements(self.base, Some(self.head), self.narrowed);
        let rows = figures.into_iter().map(|m| vec![m.name.to_owned(), m.base, m.head, m.change]);
        let verdict = if self.regressions.is_empty() { "Result" } else { "Regression" };
        let figures = table(std::iter::once(header).chain(rows).collect::<Vec<_>>());
        let mut text = format!("{verdict}: {}\n\n{figures}", self.headline());
        let mut section = |title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                text += &format!("\n{title} ({})\n", lines.len());
                text.extend(lines.iter().map(|line| format!("  {}\n", plain(line.trim_end()))));
            }
        };
        for change in [Change::Lost, Change::New, Change::Unjustified, Change::Gained, Change::Removed] {
            let line = |c: &ConditionChange| format!("{}  {}  {}", c.location(), c.condition, c.remedy());
            section(change.title(), self.changed(change).map(line).collect());
        }
        for (title, lines) in self.notes() {
            section(title, lines);
        }
        section("Beside the figures", self.qualifiers());
        text
    }

    /// The notes by kind, regressions first.
    pub fn notes(&self) -> [(&'static str, Vec<String>); 3] {
        let kinds =
            [("Scope", &self.scope), ("Justifications", &self.justifications), ("Requirements", &self.requirements)];
        kinds.map(|(title, notes)| {
            let mut notes: Vec<_> = notes.iter().collect();
            notes.sort_by_key(|note| !note.regression);
            (title, notes.into_iter().map(|note| note.text.clone()).collect())
        })
    }

    /// What must stand next to the head's percentages.
    pub fn qualifiers(&self) -> Vec<String> {
        let verdicts = self.verdicts.iter().filter(|verdict| !verdict.qualifiers.is_empty());
        verdicts.map(|verdict| format!("`{}`: {}", verdict.name, verdict.qualifiers.join("; "))).collect()
    }
}
