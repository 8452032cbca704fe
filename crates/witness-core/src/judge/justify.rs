//! Gives each open obligation the justification that speaks for it, and notes what each excuses and which are stale.

use std::collections::HashMap;

use super::candidates::select_all;
use super::objections::{Objection, objection};
use super::spans::Positions;
use crate::ledger::{FilePart, Ledger, Obligation, Subject};
use crate::model::*;

/// Sets every justification of the report, once its verdicts are known.
pub fn justify(report: &mut McdcReport) {
    let unjudged = |own: &JustificationReport| JustificationReport {
        justification: own.justification.clone(),
        ..Default::default()
    };
    let mut justifier =
        Justifier { reports: report.justifications.iter().map(unjudged).collect(), ..Default::default() };
    if !report.justifications.is_empty() {
        let (ledger, positions) = (Ledger::of(report), Positions::of(report));
        justifier.admit(&ledger, &positions);
        justifier.go_through(&ledger, &positions);
    }
    let Justifier { mut reports, chosen, .. } = justifier;
    write_back(report, |subject| chosen.get(&subject).map(|&index| reports[index].justification.clone()));
    if report.format_version >= 3 && !chosen.is_empty() {
        share_out(&Ledger::of(report), &chosen, &mut reports);
    }
    report.justifications = reports;
}

/// Justifications are known by their index in the report.
#[derive(Default)]
struct Justifier {
    reports: Vec<JustificationReport>,
    /// Those that fit each subject and are not refused. One that names the file comes first.
    fitting: HashMap<Subject, Vec<usize>>,
    /// By file.
    excused_arms: HashMap<String, Vec<ExcusedArm>>,
    chosen: HashMap<Subject, usize>,
    /// By file and line, those that name nothing and cover just that line.
    on_line: HashMap<(String, u32), Vec<usize>>,
}

/// An arm that is excused whole.
struct ExcusedArm {
    lines: [u32; 2],
    body: Option<Span>,
    justification: usize,
}

impl ExcusedArm {
    fn holds(&self, obligation: &Obligation, positions: &Positions) -> bool {
        if let Some(is_inside) = self.body.and_then(|body| positions.lies_in(obligation, &[body], &[])) {
            return is_inside;
        }
        let ([first, last], Some(line)) = (self.lines, obligation.place.line) else { return false };
        // On an arm's first line, a condition or an arm may be its neighbour and not its body.
        let may_be_on_first_line = matches!(obligation.subject, Subject::InFile { .. });
        (first..=last).contains(&line) && (line > first || may_be_on_first_line)
    }
}

impl Justifier {
    fn admit(&mut self, ledger: &Ledger, positions: &Positions) {
        let mut all: Vec<_> = select_all(ledger, positions).into_iter().enumerate().collect();
        all.sort_by_key(|&(index, _)| self.reports[index].justification.file.is_none());
        for (index, selected) in all {
            let report = &mut self.reports[index];
            // Formats 1 and 2 keep the results that they were signed with.
            if ledger.report.format_version >= 3
                && let Some(Objection { state, fits, refuted_by }) =
                    objection(ledger, positions, &report.justification, &selected)
            {
                (report.state, report.fits, report.refuted_by) = (state, fits, refuted_by);
                continue;
            }
            if let (Some(file), Some([line, last])) = (&report.justification.file, report.justification.lines)
                && line == last
                && !report.justification.names_one()
            {
                self.on_line.entry((file.clone(), line)).or_default().push(index);
            }
            for candidate in selected {
                self.fitting.entry(candidate.obligation.subject).or_default().push(index);
            }
        }
    }

    /// Arms come first, since what lies in an excused arm is excused with it.
    fn go_through(&mut self, ledger: &Ledger, positions: &Positions) {
        let report = ledger.report;
        for (of, found) in report.matches.iter().enumerate() {
            let mut obligations = ledger.arms(of).iter();
            for arm in &found.arms {
                let own = obligations.by_ref().take(arm.obligations().len());
                let chosen: Vec<Option<usize>> = own.map(|own| self.select(ledger, own, positions)).collect();
                // A body that tests entered, as by falling into it, needs tests or reasons of its own.
                if let (Some(first), true) = (chosen[0], chosen.iter().all(Option::is_some))
                    && !arm.body.is_some_and(|body| positions.was_entered(&found.source_file, &body))
                {
                    self.excuse_body(found, arm, first);
                }
            }
            let reach = "every arm, and any that is added later; put it on the arm that it is about";
            self.warn_if_broad(&found.source_file, found.source_line, reach);
        }
        for obligation in ledger.obligations() {
            if !matches!(obligation.subject, Subject::Arm { .. } | Subject::Outcomes { .. }) {
                self.select(ledger, obligation, positions);
            }
        }
        for decision in &report.decisions {
            let (Some(file), Some(line)) = (&decision.source_file, decision.source_line) else { continue };
            if decision.conditions.iter().any(|condition| condition.span.is_some_and(|span| span.line > line)) {
                let reach = "every condition of a decision over several lines; name the one that it is about";
                self.warn_if_broad(file, line, reach);
            }
        }
    }

    fn excuse_body(&mut self, found: &MatchReport, arm: &ArmReport, justification: usize) {
        // A line on which the next arm starts is not this one's alone.
        let next = found.arms.iter().map(|other| other.source_line).filter(|&line| line > arm.source_line).min();
        let last = next.map_or(u32::MAX, |line| line - 1).min(arm.span.end_line);
        let excused = ExcusedArm { lines: [arm.source_line, last], body: arm.body, justification };
        self.excused_arms.entry(found.source_file.clone()).or_default().push(excused);
    }

    /// Warns of each justification that names nothing, and covers just `line`.
    fn warn_if_broad(&mut self, file: &str, line: u32, reach: &str) {
        for &index in self.on_line.get(&(file.to_owned(), line)).into_iter().flatten() {
            self.reports[index].warning = Some(format!("it excuses {reach}"));
        }
    }

    /// The first justification of the obligation, unless it is covered and needs none.
    fn select(&mut self, ledger: &Ledger, obligation: &Obligation, positions: &Positions) -> Option<usize> {
        let mut selected = self.fitting.remove(&obligation.subject).unwrap_or_default();
        if !obligation.fact.is_shortfall() {
            for index in selected {
                let state = &mut self.reports[index].state;
                if *state == JustificationState::Unmatched {
                    *state = JustificationState::Closed;
                }
            }
            return None;
        }
        if selected.is_empty() {
            selected.extend(match obligation.subject {
                Subject::Mutant { .. } => self.excused_with_condition(ledger, obligation.subject),
                _ => self.excused_arm_around(obligation, positions),
            });
        }
        for &index in &selected {
            self.reports[index].state = JustificationState::Applied;
            self.reports[index].excuses.push(obligation.as_excused());
        }
        let first = *selected.first()?;
        self.chosen.insert(obligation.subject, first);
        Some(first)
    }

    /// If no test need make a condition false, none need notice that it is always true.
    fn excused_with_condition(&self, ledger: &Ledger, mutant: Subject) -> Option<usize> {
        let Subject::Mutant { decision, index, change } = mutant else { return None };
        let was_at_stake = ledger.report.decisions[decision].had_value(index as u32, !change.forces());
        self.chosen.get(&Subject::Condition { decision, index }).copied().filter(|_| !was_at_stake)
    }

    fn excused_arm_around(&self, obligation: &Obligation, positions: &Positions) -> Option<usize> {
        let arms = self.excused_arms.get(obligation.place.file?)?;
        arms.iter().find(|arm| arm.holds(obligation, positions)).map(|arm| arm.justification)
    }
}

/// Gives each justification its part of each figure's `justified`.
fn share_out(ledger: &Ledger, chosen: &HashMap<Subject, usize>, reports: &mut [JustificationReport]) {
    let mut shares = vec![Metrics::default(); reports.len()];
    for obligation in ledger.obligations() {
        // A missing outcome is excused with the conditions that would give it.
        let owners = match obligation.subject {
            Subject::Outcomes { decision } => ledger.conditions(decision),
            _ => std::slice::from_ref(obligation),
        };
        if let Some(&index) = owners.iter().find_map(|owner| chosen.get(&owner.subject)) {
            for &figure in obligation.subject.figures() {
                shares[index][figure] += obligation.count(figure);
            }
        }
    }
    for (report, share) in reports.iter_mut().zip(shares) {
        let counts = Figure::ALL.into_iter().map(|figure| (figure, share[figure].justified));
        report.share = counts.filter(|&(_, count)| count > 0).collect();
    }
}

/// Puts into the report the justification that was `chosen` for each subject.
fn write_back(report: &mut McdcReport, chosen: impl Fn(Subject) -> Option<Justification>) {
    for (of, found) in report.matches.iter_mut().enumerate() {
        let mut justifications = (0..).map(|index| chosen(Subject::Arm { of, index }));
        for arm in &mut found.arms {
            let own: Vec<_> = justifications.by_ref().take(arm.obligations().len()).collect();
            arm.justification = if own.iter().all(Option::is_some) { own[0].clone() } else { None };
            for (alternative, justification) in arm.alternatives.iter_mut().zip(own) {
                alternative.justification = justification;
            }
        }
    }
    for (decision, own) in report.decisions.iter_mut().enumerate() {
        for (index, condition) in own.conditions.iter_mut().enumerate() {
            condition.justification = chosen(Subject::Condition { decision, index });
            for mutant in &mut condition.mutants {
                mutant.justification = chosen(Subject::Mutant { decision, index, change: mutant.change });
            }
        }
    }
    for (switch, table) in report.switches.iter_mut().enumerate() {
        table.justification = chosen(Subject::JumpTable { switch });
    }
    for (index, untraced) in report.untraced.iter_mut().enumerate() {
        untraced.justification = chosen(Subject::Untraced { index });
    }
    for (index, branch) in report.source_to_object.iter_mut().flat_map(|trace| &mut trace.branches).enumerate() {
        branch.justification = chosen(Subject::ShippedBranch { index });
    }
    let regions = 0..report.account.configured_out.len();
    report.regions_justified =
        regions.filter_map(|index| Some((index, chosen(Subject::ConfiguredOut { index })?))).collect();
    for (file, own) in report.files.iter_mut().enumerate() {
        let is_justified = |part: FilePart| chosen(Subject::InFile { file, part }).is_some();
        own.lines_justified =
            own.lines_missed.iter().copied().filter(|&line| is_justified(FilePart::Line(line))).collect();
        for (index, item) in own.items_missed.iter_mut().enumerate() {
            item.justified = is_justified(FilePart::Item(index, item.kind));
        }
    }
}
