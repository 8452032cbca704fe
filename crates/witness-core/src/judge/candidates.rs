//! Finds what each justification speaks for, through an index, since a project can have thousands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::selectors::{Candidate, choices, unspaced};
use super::spans::{Positions, Uses};
use crate::ledger::{Ledger, last_part};
use crate::model::Justification;

/// For each of the report's justifications, what fits all of its selectors, covered or not.
pub fn select_all<'a>(ledger: &'a Ledger<'a>, positions: &Positions) -> Vec<Vec<Candidate<'a>>> {
    let candidates = Candidates::of(ledger);
    let select = |justification: &Justification| {
        let uses = Uses::named_by(justification, ledger.report);
        let fits = |own: &Candidate| {
            own.is_selected_by(justification) && uses.as_ref().is_none_or(|uses| uses.hold(own.obligation, positions))
        };
        let fitting: Vec<Candidate> = candidates.near(justification).filter(fits).collect();
        let Some(nth) = justification.nth else { return fitting };
        let wanted = (nth as usize).checked_sub(1);
        wanted.and_then(|index| choices(&fitting, justification).into_iter().nth(index)).unwrap_or_default()
    };
    ledger.report.justifications.iter().map(|own| select(&own.justification)).collect()
}

/// The numbers are indices into `all`.
#[derive(Default)]
struct Candidates<'a> {
    all: Vec<Candidate<'a>>,
    by_line: BTreeMap<(&'a str, u32), Vec<usize>>,
    /// By the last part of the name.
    by_function: HashMap<&'a str, Vec<usize>>,
    /// Without spaces.
    by_text: HashMap<String, Vec<usize>>,
}

impl<'a> Candidates<'a> {
    fn of(ledger: &'a Ledger<'a>) -> Self {
        let mut index = Self::default();
        for (number, obligation) in ledger.obligations().iter().enumerate() {
            let candidate = Candidate::of(obligation, ledger.report);
            for (file, line) in candidate.lines().filter_map(|line| Some((obligation.place.file?, line))) {
                index.by_line.entry((file, line)).or_default().push(number);
            }
            index.by_function.entry(last_part(obligation.place.function)).or_default().push(number);
            for text in candidate.texts().filter(|_| obligation.subject.is_choice()) {
                index.by_text.entry(unspaced(text).collect()).or_default().push(number);
            }
            index.all.push(candidate);
        }
        index
    }

    /// All in its file that may fit it, in the order of the ledger.
    fn near(&self, justification: &Justification) -> impl Iterator<Item = Candidate<'a>> {
        let Justification { file, function, lines, condition, arm, .. } = justification;
        let listed = |numbers: Option<&Vec<usize>>| numbers.into_iter().flatten().copied().collect();
        let numbers: BTreeSet<usize> = if let (Some(file), &Some([first, last])) = (file, lines) {
            // A comment also speaks for a region that starts between it and its line.
            let first = justification.comment_line().map_or(first, |own| own.min(first)).min(last);
            self.by_line.range((&**file, first)..=(&**file, last)).flat_map(|(_, numbers)| numbers).copied().collect()
        } else if let Some(function) = function {
            listed(self.by_function.get(last_part(function)))
        } else if let Some(text) = condition.as_ref().or(arm.as_ref()) {
            listed(self.by_text.get(&unspaced(text).collect::<String>()))
        } else {
            (0..self.all.len()).collect()
        };
        let near = numbers.into_iter().map(|number| self.all[number]);
        near.filter(move |own| file.is_none() || own.obligation.place.file == file.as_deref())
    }
}
