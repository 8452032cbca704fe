//! Lists the obligations of a report, and finds the fact behind the status of each.

use std::borrow::Cow;
use std::collections::HashMap;

use super::older::{self, ItemFacts};
use super::{Fact, FilePart, Location, Obligation, Status, Subject, ValuesSeen};
use crate::model::*;

/// How the statements start that end a test. This only orders advice, and changes no figure.
const TRAPS: [&str; 6] = ["panic!", "unreachable!", "unimplemented!", "todo!", "abort(", "__builtin_trap("];

pub(super) fn obligations(report: &McdcReport) -> Vec<Obligation<'_>> {
    let untraced = report.untraced.iter().map(|untraced| (untraced.key.as_str(), untraced)).collect();
    let mut list = List { report, untraced, older_items: ItemFacts::of(report), obligations: Vec::new() };
    for (of, found) in report.matches.iter().enumerate() {
        list.add_arms(of, found);
    }
    for (id, decision) in report.decisions.iter().enumerate() {
        list.add_conditions(id, decision);
    }
    for (id, decision) in report.decisions.iter().enumerate() {
        list.add_outcomes(id, decision);
    }
    for (id, decision) in report.decisions.iter().enumerate() {
        list.add_mutants(id, decision);
    }
    list.add_jump_tables();
    list.add_untraced();
    list.add_shipped_branches();
    list.add_regions();
    for (index, file) in report.files.iter().enumerate() {
        list.add_lines_and_items(index, file);
    }
    list.obligations
}

struct List<'a> {
    report: &'a McdcReport,
    untraced: HashMap<&'a str, &'a UntracedReport>,
    older_items: ItemFacts<'a>,
    obligations: Vec<Obligation<'a>>,
}

/// An obligation of the source that has one part.
fn obligation<'a>(subject: Subject, place: Location<'a>, fact: Fact<'a>, is_justified: bool) -> Obligation<'a> {
    let status = if is_justified && fact.is_shortfall() { Status::Justified } else { fact.status() };
    Obligation {
        subject,
        key: None,
        place,
        level: Level::Source,
        text: Cow::Borrowed(""),
        part_of: None,
        needs_trap: false,
        status,
        fact,
        justification: None,
        parts_seen: u32::from(status == Status::Covered),
        parts: 1,
    }
}

/// One that has the place and the text of a condition.
fn of_condition<'a>(
    subject: Subject,
    (decision, condition): (&'a DecisionReport, &'a ConditionReport),
    fact: Fact<'a>,
    justification: Option<&'a Justification>,
) -> Obligation<'a> {
    let line = condition.span.map(|span| span.line).or(decision.source_line);
    let place = Location {
        column: condition.span.map(|span| span.column),
        ..on_line(decision.source_file.as_deref(), line, &decision.function)
    };
    Obligation {
        key: Some(&decision.key),
        level: decision.level,
        text: condition.text.as_deref().map_or_else(|| condition.label().into(), Cow::Borrowed),
        part_of: decision.text.as_deref(),
        justification,
        ..obligation(subject, place, fact, justification.is_some())
    }
}

fn on_line<'a>(file: Option<&'a str>, line: Option<u32>, function: &'a str) -> Location<'a> {
    Location { file, line, column: None, function }
}

/// The functions of one file, in order.
struct Functions<'a>(Vec<&'a FunctionReport>);

impl<'a> Functions<'a> {
    fn of(file: &'a FileReport) -> Self {
        let mut functions: Vec<&FunctionReport> = file.functions.iter().collect();
        functions.sort_by_key(|function| function.line);
        Self(functions)
    }

    /// The name of the innermost one. Empty if `line` lies in none.
    fn at(&self, line: u32) -> &'a str {
        let earlier = &self.0[..self.0.partition_point(|function| function.line <= line)];
        earlier.iter().rfind(|function| line <= function.last_line).map_or("", |function| &function.name)
    }
}

impl<'a> List<'a> {
    fn add_arms(&mut self, of: usize, found: &'a MatchReport) {
        let mut sharers: HashMap<u32, Vec<usize>> = HashMap::new();
        let first = self.obligations.len();
        for (index, arm) in found.obligations().enumerate() {
            sharers.entry(arm.choice).or_default().push(first + index);
        }
        for (index, arm) in found.obligations().enumerate() {
            let place = Location {
                column: Some(arm.span.column),
                ..on_line(Some(&found.source_file), Some(arm.source_line), &found.function)
            };
            let fact = self.arm_fact(found, arm, sharers[&arm.choice].len() > 1);
            self.obligations.push(Obligation {
                key: Some(&found.key),
                text: if arm.is_mismatch { Cow::Borrowed(&found.text) } else { arm.label() },
                part_of: (!arm.is_mismatch).then_some(&found.text),
                needs_trap: arm.traps,
                justification: arm.justification.as_ref(),
                ..obligation(Subject::Arm { of, index }, place, fact, arm.justification.is_some())
            });
        }
        if older::is_older(self.report) {
            for group in sharers.values() {
                self.count_as_one(group);
            }
        }
    }

    fn arm_fact(&self, found: &'a MatchReport, arm: &ArmReport, shares_choice: bool) -> Fact<'a> {
        let is_older = older::is_older(self.report);
        if arm.status == ArmStatus::Taken {
            Fact::Observed
        } else if arm.status == ArmStatus::Merged && is_older {
            Fact::TakenAsOne
        } else if self.report.setting.counts_only {
            Fact::CountsOnly
        } else if let Some(cause) = arm.cause {
            Fact::of_cause(cause)
        } else if let Some(note) = &found.note {
            older::noted_fact(note)
        } else if arm.status == ArmStatus::Merged && !arm.values.is_empty() {
            Fact::ValuesMissing(arm.values.iter().filter(|tests| tests.is_empty()).count())
        } else if !is_older && arm.values.is_empty() && (shares_choice || arm.status == ArmStatus::Merged) {
            Fact::Merged
        } else {
            Fact::NotReached
        }
    }

    /// Lets one of the arms stand for all: one that is open, if any is.
    fn count_as_one(&mut self, group: &[usize]) {
        let open = group.iter().find(|&&index| self.obligations[index].status.is_open());
        let counted = open.unwrap_or(&group[0]);
        for &index in group.iter().filter(|&index| index != counted) {
            self.obligations[index].status = Status::Exempt;
        }
    }

    fn add_conditions(&mut self, id: usize, decision: &'a DecisionReport) {
        for (index, condition) in decision.conditions.iter().enumerate() {
            let seen = ValuesSeen::of(|value| decision.had_value(condition.index, value));
            let fact = self.condition_fact(decision, condition, seen);
            let subject = Subject::Condition { decision: id, index };
            let needs_trap = fact.needs().iter().any(|row| decision.traps_after(row));
            let own = of_condition(subject, (decision, condition), fact, condition.justification.as_ref());
            self.obligations.push(Obligation { needs_trap, parts_seen: seen.count(), parts: 2, ..own });
        }
    }

    fn add_mutants(&mut self, id: usize, decision: &'a DecisionReport) {
        for (index, condition) in decision.conditions.iter().enumerate() {
            for mutant in &condition.mutants {
                let fact = match (mutant.hindrance, mutant.test) {
                    (Some(hindrance), _) => Fact::NotRun(hindrance),
                    (None, Some(test)) => Fact::Caught(test),
                    (None, None) => Fact::Unnoticed,
                };
                let subject = Subject::Mutant { decision: id, index, change: mutant.change };
                self.obligations.push(of_condition(
                    subject,
                    (decision, condition),
                    fact,
                    mutant.justification.as_ref(),
                ));
            }
        }
    }

    fn condition_fact(&self, decision: &'a DecisionReport, condition: &ConditionReport, seen: ValuesSeen) -> Fact<'a> {
        if condition.configuration {
            return Fact::Configuration;
        }
        if condition.status == ConditionStatus::Proved {
            return condition.pair.map_or(Fact::Observed, Fact::Pair);
        }
        if condition.constant {
            return Fact::Constant(condition.constant_value);
        }
        if let Some(fact) = self.why_unprobed(decision) {
            return fact;
        }
        let closing_row = condition.gap_closure.iter().map(|closure| decision.vector(&closure.evaluated));
        let needs: Vec<Vector> = closing_row.chain(condition.missing_pair.iter().flatten().cloned()).collect();
        if needs.is_empty() {
            return Fact::NoPair;
        }
        Fact::Unproved { seen, returns_early: decision.returns_early, needs }
    }

    /// `None` if a test would give the decision rows.
    fn why_unprobed(&self, decision: &'a DecisionReport) -> Option<Fact<'a>> {
        if self.report.setting.counts_only {
            return Some(Fact::CountsOnly);
        }
        if let Some(cause) = decision.cause {
            return Some(Fact::of_cause(cause));
        }
        // Formats 1 and 2 give no `cause`. One of their untraced decisions has a branch if some copy of it has probes.
        let has_probes = decision.conditions.iter().any(|condition| condition.branch_id.is_some());
        if has_probes || !decision.truth_table.is_empty() {
            return None;
        }
        self.untraced.get(decision.key.as_str()).map(|untraced| Fact::of_untraced(untraced))
    }

    fn add_outcomes(&mut self, id: usize, decision: &'a DecisionReport) {
        let place = on_line(decision.source_file.as_deref(), decision.source_line, &decision.function);
        let seen = ValuesSeen::of(|outcome| decision.had_outcome(outcome));
        let fact = match seen {
            ValuesSeen::Both => Fact::Observed,
            // Its rows prove no condition, but they do show outcomes.
            _ if decision.cause == Some(Cause::SharedTable) => Fact::OutcomeMissing(seen),
            _ => self.why_unprobed(decision).unwrap_or(Fact::OutcomeMissing(seen)),
        };
        self.obligations.push(Obligation {
            key: Some(&decision.key),
            level: decision.level,
            text: Cow::Borrowed(decision.text.as_deref().unwrap_or_default()),
            parts_seen: seen.count(),
            parts: 2,
            // What excuses all of its open conditions excuses the outcome that they would give.
            ..obligation(Subject::Outcomes { decision: id }, place, fact, decision.is_proved_or_justified())
        });
    }

    fn add_jump_tables(&mut self) {
        for (switch, table) in self.report.switches.iter().enumerate() {
            let place = on_line(table.source_file.as_deref(), table.source_line, &table.function);
            let taken = table.targets.iter().filter(|target| target.hits > 0).count();
            let fact = if taken == table.targets.len() { Fact::Observed } else { Fact::NotReached };
            self.obligations.push(Obligation {
                level: Level::Object,
                justification: table.justification.as_ref(),
                parts_seen: taken as u32,
                parts: table.targets.len() as u32,
                ..obligation(Subject::JumpTable { switch }, place, fact, table.justification.is_some())
            });
        }
    }

    fn add_untraced(&mut self) {
        for (index, untraced) in self.report.untraced.iter().enumerate() {
            let place = on_line(Some(&untraced.source_file), Some(untraced.source_line), &untraced.function);
            let is_justified = untraced.justification.is_some();
            self.obligations.push(Obligation {
                key: Some(&untraced.key),
                text: Cow::Borrowed(&untraced.text),
                justification: untraced.justification.as_ref(),
                ..obligation(Subject::Untraced { index }, place, Fact::of_untraced(untraced), is_justified)
            });
        }
    }

    fn add_shipped_branches(&mut self) {
        let branches = self.report.source_to_object.iter().flat_map(|trace| &trace.branches);
        for (index, branch) in branches.enumerate() {
            let place = on_line(branch.source_file.as_deref(), branch.source_line, &branch.function);
            let fact = match branch.class {
                ObjectClass::Unexplained => Fact::Unexplained(&branch.detail),
                _ => Fact::Observed,
            };
            self.obligations.push(Obligation {
                level: Level::Object,
                text: Cow::Owned(branch.location()),
                justification: branch.justification.as_ref(),
                ..obligation(Subject::ShippedBranch { index }, place, fact, branch.justification.is_some())
            });
        }
    }

    fn add_regions(&mut self) {
        // No justification of formats 1 and 2 spoke for one.
        if self.report.format_version < 3 {
            return;
        }
        let report = self.report;
        let files: HashMap<&str, Functions> =
            report.files.iter().map(|file| (file.source_file.as_str(), Functions::of(file))).collect();
        let justified: HashMap<usize, &Justification> =
            report.regions_justified.iter().map(|(index, justification)| (*index, justification)).collect();
        for (index, region) in report.account.configured_out.iter().enumerate() {
            let function = files.get(region.source_file.as_str()).map_or("", |own| own.at(region.source_line));
            let place = on_line(Some(&region.source_file), Some(region.source_line), function);
            let justification = justified.get(&index).copied();
            self.obligations.push(Obligation {
                text: Cow::Borrowed(&region.predicate),
                justification,
                ..obligation(Subject::ConfiguredOut { index }, place, Fact::ConfiguredOut, justification.is_some())
            });
        }
    }

    fn add_lines_and_items(&mut self, index: usize, file: &'a FileReport) {
        let functions = Functions::of(file);
        let place = |line: u32| on_line(Some(&file.source_file), Some(line), functions.at(line));
        let subject = |part: FilePart| Subject::InFile { file: index, part };
        let unseen = if self.report.setting.counts_only { Fact::CountsOnly } else { Fact::NotReached };

        let first = self.obligations.len();
        for &line in &file.lines_run {
            self.obligations.push(obligation(subject(FilePart::Line(line)), place(line), Fact::Observed, false));
        }
        for &line in &file.lines_missed {
            let is_justified = file.lines_justified.binary_search(&line).is_ok();
            self.obligations.push(obligation(subject(FilePart::Line(line)), place(line), unseen.clone(), is_justified));
        }
        self.obligations[first..].sort_by_key(|line| line.subject);

        for (index, item) in file.items_missed.iter().enumerate() {
            let place = Location { column: Some(item.column), ..place(item.line) };
            let fact = match item.cause {
                _ if self.report.setting.counts_only => Fact::CountsOnly,
                Some(cause) => Fact::of_cause(cause),
                None => self.older_items.get(file, item).unwrap_or(Fact::NotReached),
            };
            self.obligations.push(Obligation {
                text: Cow::Borrowed(&item.text),
                needs_trap: item.kind != ItemKind::Function && TRAPS.iter().any(|start| item.text.starts_with(start)),
                ..obligation(subject(FilePart::Item(index, item.kind)), place, fact, item.justified)
            });
        }
    }
}
