//! The figures of several verdicts together, with no code counted twice.

use std::collections::{BTreeMap, BTreeSet};

use super::Obligation;
use crate::model::*;

/// Evidence of earlier formats signed the plain sum, and keeps it.
const FIRST_FORMAT_TO_COUNT_ONCE: u32 = 3;

/// A shipped build is left out where its source verdict is in. A file that several verdicts measure counts once, with
/// the figure of the verdict that leaves most of it uncovered, so the total is 100% only if each of them is.
#[derive(Default)]
pub struct Total<'a> {
    pub overall: Overall,
    pub metrics: Metrics,
    /// A figure is measured if some verdict that counts has it.
    pub figures: Figures,
    /// The verdicts that are left out.
    pub shipped: BTreeSet<&'a str>,
    /// The files that several verdicts measure, each with the verdicts whose conditions and arms there do not count.
    pub shared_files: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Total<'a> {
    /// Takes each verdict's name and report.
    pub fn of(verdicts: impl IntoIterator<Item = (&'a str, &'a McdcReport)>) -> Self {
        let mut verdicts: BTreeMap<&str, &McdcReport> = verdicts.into_iter().collect();
        let counts_once = verdicts.values().all(|report| report.format_version >= FIRST_FORMAT_TO_COUNT_ONCE);
        let mut total = Self::default();
        for (&name, report) in &verdicts {
            let source = report.source_to_object.as_ref().and_then(|trace| verdicts.get(&*trace.source_verdict));
            if counts_once && source.is_some_and(|source| source.source_to_object.is_none()) {
                total.shipped.insert(name);
            }
        }
        verdicts.retain(|name, _| !total.shipped.contains(name));

        total.overall = verdicts.values().map(|report| report.overall).sum();
        total.metrics = verdicts.values().map(|report| report.metrics).sum();
        if counts_once {
            for copies in copies_of_files(&verdicts) {
                total.count_once(&copies);
            }
        }
        let is_measured = |figure| verdicts.values().any(|report| report.figure(figure).is_some());
        total.figures = Figures::from_fn(|figure| is_measured(figure).then_some(total.metrics[figure]));
        total
    }

    /// Whether a condition or an arm of this verdict is in the total.
    pub fn counts(&self, verdict: &str, obligation: &Obligation) -> bool {
        let repeated_in = obligation.place.file.and_then(|file| self.shared_files.get(file));
        !self.shipped.contains(verdict) && !repeated_in.is_some_and(|verdicts| verdicts.contains(verdict))
    }

    /// Takes all but the least covered of one file's copies out of the sum.
    fn count_once(&mut self, copies: &[(&'a str, &'a FileReport)]) {
        for figure in Figure::ALL {
            let mut ranked = copies.to_vec();
            ranked.sort_by_key(|(_, file)| {
                let metric = file.metrics[figure];
                (metric.open(), metric.justified, metric.total)
            });
            ranked.pop();
            for (verdict, file) in ranked {
                subtract(&mut self.metrics[figure], file.metrics[figure]);
                if figure == Figure::Mcdc {
                    subtract_overall(&mut self.overall, file.overall);
                    self.shared_files.entry(&file.source_file).or_default().insert(verdict);
                }
            }
        }
    }
}

/// For each file, the verdicts that measure it. Without a digest, nothing shows that two paths are one file.
fn copies_of_files<'a>(verdicts: &BTreeMap<&'a str, &'a McdcReport>) -> Vec<Vec<(&'a str, &'a FileReport)>> {
    let mut copies: BTreeMap<(&str, &str), Vec<_>> = BTreeMap::new();
    for (&name, &report) in verdicts {
        for file in &report.files {
            if let Some(digest) = &file.sha256 {
                copies.entry((&file.source_file, digest)).or_default().push((name, file));
            }
        }
    }
    copies.into_values().filter(|copies| copies.len() > 1).collect()
}

// A report that nobody has verified may claim more for a file than for the whole, so these two saturate.

fn subtract(sum: &mut Metric, part: Metric) {
    sum.covered = sum.covered.saturating_sub(part.covered);
    sum.total = sum.total.saturating_sub(part.total);
    sum.justified = sum.justified.saturating_sub(part.justified);
}

fn subtract_overall(sum: &mut Overall, part: Overall) {
    sum.decisions_total = sum.decisions_total.saturating_sub(part.decisions_total);
    sum.decisions_full_mcdc = sum.decisions_full_mcdc.saturating_sub(part.decisions_full_mcdc);
    sum.conditions_total = sum.conditions_total.saturating_sub(part.conditions_total);
    sum.conditions_proved = sum.conditions_proved.saturating_sub(part.conditions_proved);
    sum.conditions_gap = sum.conditions_gap.saturating_sub(part.conditions_gap);
    sum.conditions_dead = sum.conditions_dead.saturating_sub(part.conditions_dead);
}
