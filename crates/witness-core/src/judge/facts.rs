//! Copies what a run recorded into a report, with no verdict yet.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::*;

const PAGE_BYTES: u64 = 65_536;

pub fn gather(run: &Run, criterion: Criterion) -> McdcReport {
    let inventory = &run.inventory;
    let function = |index: u32| inventory.functions[index as usize].name.clone();
    let file = |place: Option<Place>| place.map(|place| inventory.path(place).to_owned());
    let line = |place: Option<Place>| place.map(|Place(_, line)| line);

    let mut decisions: Vec<DecisionReport> = (0..)
        .zip(&inventory.decisions)
        .map(|(id, decision)| DecisionReport {
            id,
            key: decision.key.clone(),
            level: decision.level,
            function: function(decision.function),
            source_file: file(decision.place),
            source_line: line(decision.place),
            text: decision.text.clone(),
            note: decision.note.clone(),
            graph: decision.graph.clone(),
            instantiations: decision.instantiations.clone(),
            returns_early: decision.returns_early,
            traps_on: decision.traps_on,
            cause: decision.cause,
            conditions: (0..).zip(&decision.conditions).map(condition).collect(),
            ..Default::default()
        })
        .collect();
    for row in &run.rows {
        let decision = &mut decisions[row.decision as usize];
        // A run is validated when it is made or read, so every vector has an outcome.
        let Ok(outcome) = decision.graph.outcome(decision.conditions.len(), &row.vector) else { continue };
        decision.truth_table.push(Row {
            row_id: decision.truth_table.len() as u32,
            evaluated: row.vector.evaluated(),
            outcome,
            tests: row.tests.clone(),
            instantiation: decision.instantiations.get(row.instantiation as usize).cloned(),
        });
    }

    let mutants = run.mutants.as_ref().map(|mutants| add_mutants(run, mutants, &mut decisions));

    let target = |ids: &Vec<u32>| {
        let branches = || ids.iter().map(|&id| &run.branches[id as usize]);
        let tests: BTreeSet<u32> = branches().flat_map(|branch| &branch.tests).copied().collect();
        let hits = branches().fold(0, |sum: u64, branch| sum.saturating_add(branch.hits));
        SwitchTarget { branch_ids: ids.clone(), hits, tests: tests.into_iter().collect() }
    };
    let switches = inventory.switches.iter().map(|switch| SwitchReport {
        function: function(switch.function),
        source_file: file(switch.place),
        source_line: line(switch.place),
        targets: switch.targets.iter().map(target).collect(),
        justification: None,
    });
    let guards = inventory.guards.iter().map(|guard| GuardReport {
        function: function(guard.function),
        source_file: file(guard.place),
        source_line: line(guard.place),
        branch_id: guard.branch_id,
        routine: guard.routine.clone(),
    });
    let untraced = inventory.untraced.iter().map(|untraced| UntracedReport {
        key: untraced.key.clone(),
        function: function(untraced.function),
        source_file: inventory.path(untraced.place).to_owned(),
        source_line: untraced.place.1,
        text: untraced.text.clone(),
        reason: untraced.reason,
        detail: untraced.detail.clone(),
        cause: untraced.cause,
        justification: None,
    });
    let justifications = (inventory.justifications.iter().cloned())
        .map(|justification| JustificationReport { justification, ..Default::default() });
    let matches = inventory.matches.iter().map(|found| MatchReport {
        key: found.key.clone(),
        kind: found.kind,
        function: function(found.function),
        source_file: inventory.path(found.place).to_owned(),
        source_line: found.place.1,
        text: found.text.clone(),
        arms: arms(&found.arms, run, 0),
        note: found.note.clone(),
        copies: found.copies.iter().map(|(name, offset)| (name.clone(), arms(&found.arms, run, *offset))).collect(),
    });
    McdcReport {
        schema: MCDC_SCHEMA.to_owned(),
        format_version: run.format_version,
        analysis: inventory.analysis,
        matches: matches.collect(),
        account: inventory.account.clone(),
        // Only analysis 1 has none.
        branch_classes: inventory
            .branch_classes(run.branches.len())
            .ok()
            .filter(|_| inventory.analysis > 1)
            .unwrap_or_default(),
        source_to_object: inventory.source_to_object.clone().map(|trace| trace.having_taken(&run.ways_taken)),
        witness_version: crate::VERSION.to_owned(),
        module: run.module.name.clone(),
        criterion,
        branches: run.branches.len() as u32,
        decisions,
        switches: switches.collect(),
        guards: guards.collect(),
        untraced: untraced.collect(),
        files: files(run),
        justifications: justifications.collect(),
        macro_uses: inventory.macro_uses.clone(),
        per_copy: inventory.premises.per_copy,
        mutants,
        tests: run.tests.clone(),
        scope: inventory.scope.clone(),
        setting: run.setting.clone(),
        // The reports that the first analysis signed do not have them.
        producers: if inventory.analysis > 1 { run.producers.clone() } else { Vec::new() },
        trace_health: TraceHealth {
            bytes_used: run.setting.trace_bytes,
            pages_allocated: run.setting.trace_bytes.div_ceil(PAGE_BYTES),
            ..Default::default()
        },
        ..Default::default()
    }
}

fn condition((index, condition): (u32, &Condition)) -> ConditionReport {
    ConditionReport {
        index,
        branch_id: condition.branch_id,
        text: condition.text.clone(),
        span: condition.span,
        constant: condition.constant.is_some(),
        constant_value: condition.constant,
        configuration: condition.configuration,
        ..Default::default()
    }
}

fn add_mutants(run: &Run, mutants: &MutantRun, decisions: &mut [DecisionReport]) -> MutantSummary {
    for (id, MutantOf { decision, condition, mutant }) in (0..).zip(run.inventory.mutants()) {
        let later = &mutants.catches[mutants.catches.partition_point(|catch| catch.mutant < id)..];
        let first = later.first().filter(|catch| catch.mutant == id);
        let hindrance = match mutant.hindrance {
            _ if !mutants.includes(decision) => Some(Hindrance::OutsidePatch),
            None => run.setting.harness.as_ref().map(|_| Hindrance::Harness),
            own => own,
        };
        decisions[decision as usize].conditions[condition].mutants.push(MutantReport {
            change: mutant.change,
            status: MutantStatus::default(),
            test: first.map(|catch| catch.test),
            stopped: first.is_some_and(|catch| catch.stopped),
            hindrance,
            justification: None,
        });
    }
    let catching: BTreeSet<u32> = mutants.catches.iter().map(|catch| catch.test).collect();
    MutantSummary { only_patch: mutants.patch.is_some(), catching_tests: catching.into_iter().collect() }
}

/// With an `offset`, as one copy took them.
fn arms(all: &[Arm], run: &Run, offset: u32) -> Vec<ArmReport> {
    all.iter().map(|own| arm(own, run, offset)).collect()
}

fn arm(own: &Arm, run: &Run, offset: u32) -> ArmReport {
    let tests = |choice: &u32| run.choices.get(&choice.saturating_add(offset)).cloned().unwrap_or_default();
    let any_value: BTreeSet<u32> = own.values.iter().flat_map(tests).collect();
    ArmReport {
        text: own.text.clone(),
        source_line: own.span.line,
        span: own.span,
        body: own.body,
        choice: own.choice,
        tests: if own.values.is_empty() { tests(&own.choice) } else { any_value.into_iter().collect() },
        values: own.values.iter().map(tests).collect(),
        cause: own.cause,
        guard: own.guard.clone(),
        is_mismatch: own.is_mismatch,
        traps: own.traps,
        alternatives: arms(&own.alternatives, run, offset),
        ..Default::default()
    }
}

fn files(run: &Run) -> Vec<FileReport> {
    let file = |(index, file): (u32, &SourceFile)| {
        let ran = |line: &u32| run.lines_run.binary_search(&Place(index, *line)).is_ok();
        let (lines_run, lines_missed) = file.lines.iter().copied().partition(ran);
        FileReport {
            source_file: file.path.clone(),
            sha256: file.sha256.clone(),
            link: file.link,
            outline: file.outline,
            lines_run,
            lines_missed,
            ..Default::default()
        }
    };
    let mut files: Vec<FileReport> = (0..).zip(&run.inventory.files).map(file).collect();
    for (index, function) in (0..).zip(&run.inventory.functions) {
        if let (Some(Place(file, line)), false) = (function.place, function.is_optimised) {
            files[file as usize].functions.push(FunctionReport {
                name: function.name.clone(),
                line,
                last_line: function.last_line.unwrap_or(line),
                ran: run.functions_run.binary_search(&index).is_ok(),
            });
        }
    }
    for (id, item) in (0..).zip(&run.inventory.items) {
        let file = &mut files[item.place.0 as usize];
        if run.items_run.binary_search(&id).is_ok() {
            *file.items_run.of_kind(item.kind) += 1;
        } else {
            file.items_missed.push(missed(item));
        }
    }
    add_first_tests(run, &mut files);
    add_what_copies_miss(run, &mut files);
    files
}

fn missed(Item { kind, place: Place(_, line), column, text, cause }: &Item) -> MissedItem {
    MissedItem {
        kind: *kind,
        line: *line,
        column: *column,
        text: text.clone(),
        justified: false,
        copy: None,
        cause: *cause,
    }
}

fn add_first_tests(run: &Run, files: &mut [FileReport]) {
    let is_claim = |own: &&Justification| own.category.is_refutable() && !own.names_one() && own.macro_name.is_none();
    let claims: Vec<&Justification> = run.inventory.justifications.iter().filter(is_claim).collect();
    for (test, lines) in &run.first_reached {
        for &Place(file, line) in lines {
            let Some(file) = files.get_mut(file as usize) else { continue };
            let may_apply = |claim: &&Justification| {
                claim.file.as_ref().is_none_or(|path| *path == file.source_file)
                    && claim.lines.is_none_or(|[first, last]| (first..=last).contains(&line))
            };
            if claims.iter().any(may_apply) {
                file.first_reached.push([line, *test]);
            }
        }
    }
    for file in files {
        file.first_reached.sort_unstable();
    }
}

/// A copy misses a line if it has items there, and none of them ran.
fn add_what_copies_miss(run: &Run, files: &mut [FileReport]) {
    let (mut items, mut lines) = (BTreeMap::new(), BTreeSet::new());
    for (index, copy) in (0..).zip(&run.inventory.copies) {
        let mut has_run: BTreeMap<Place, bool> = BTreeMap::new();
        for &id in &copy.items {
            let ran = run.items_in_copies.binary_search(&[index, id]).is_ok();
            *has_run.entry(run.inventory.items[id as usize].place).or_default() |= ran;
            if !ran && run.items_run.binary_search(&id).is_ok() {
                items.entry(id).or_insert(&copy.name);
            }
        }
        lines.extend(has_run.into_iter().filter(|&(_, ran)| !ran).map(|(line, _)| line));
    }
    for (id, copy) in items {
        let item = &run.inventory.items[id as usize];
        files[item.place.0 as usize]
            .items_missed_in_a_copy
            .push(MissedItem { copy: Some(copy.clone()), ..missed(item) });
    }
    for Place(file, line) in lines.into_iter().filter(|line| run.lines_run.binary_search(line).is_ok()) {
        files[file as usize].lines_missed_in_a_copy.push(line);
    }
}
