//! What a probe record says about a manifest.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::*;

use super::sites::Sites;

const UNKNOWN_PLACE: &str = "no probe is there; was it written by another build?";

/// What one record shows to have been reached.
#[derive(Clone, Default)]
pub struct Meaning {
    line: Option<Place>,
    function: Option<u32>,
    branch: Option<u32>,
    evaluation: Option<Evaluation>,
    choice: Option<u32>,
    items: Vec<u32>,
}

impl Meaning {
    pub fn add_to(&self, seen: &mut Observation, count: u64) {
        seen.lines.extend(self.line);
        seen.functions.extend(self.function);
        seen.hits.extend(self.branch.map(|branch| (branch, count)));
        seen.choices.extend(self.choice);
        seen.items.extend(&self.items);
        seen.evaluations.extend(self.evaluation.clone());
    }
}

/// A manifest's probes, by their sites.
pub struct Meanings {
    lines: HashMap<String, Meaning>,
    decisions: HashMap<String, Probed>,
    has_statements: bool,
}

struct Probed {
    id: u32,
    decision: Decision,
    function_item: Option<u32>,
    /// `FILE:LINE`.
    place: String,
}

impl Meanings {
    pub fn of(manifest: &Manifest) -> Self {
        let inventory = &manifest.inventory;
        let mut sites = Sites::of_files(inventory.files.iter().map(|file| file.path.as_str()));
        let mut lines = HashMap::<String, Meaning>::new();
        for ((index, file), sites) in (0..).zip(&inventory.files).zip(&sites) {
            for &line in &file.lines {
                lines.entry(sites.line(line)).or_default().line = Some(Place(index, line));
            }
        }
        // Nested functions come after the one around them, and take their lines from it.
        for (index, function) in (0..).zip(&inventory.functions) {
            let (Some(Place(file, first)), Some(last)) = (function.place, function.last_line) else { continue };
            let of_file = &inventory.files[file as usize].lines;
            for &line in of_file[of_file.partition_point(|&line| line < first)..].iter().take_while(|&&l| l <= last) {
                lines.entry(sites[file as usize].line(line)).or_default().function = Some(index);
            }
        }
        let mut of_alternatives = HashSet::new();
        for found in &inventory.matches {
            for arm in &found.arms {
                for (index, own) in arm.alternatives.iter().enumerate().filter(|(_, own)| own.choice != arm.choice) {
                    let site = sites[found.place.0 as usize].alternative(arm.span.line, index);
                    let choice = Some(own.choice);
                    lines.insert(site, Meaning { branch: choice, choice, ..Default::default() });
                    of_alternatives.insert(own.choice);
                }
            }
        }
        for branch in manifest.branches.iter().filter(|branch| !of_alternatives.contains(&branch.id)) {
            let Some((sites, line)) = branch.place.and_then(|place| Some((sites.get(place.0 as usize)?, place.1)))
            else {
                continue;
            };
            let site = match branch.kind {
                BranchKind::BrTableTarget => sites.line(line),
                BranchKind::BrTableDefault => sites.no_case(line),
                _ => continue,
            };
            let meaning = lines.entry(site).or_default();
            meaning.branch = Some(branch.id);
            // Format 1 has switches in place of matches.
            meaning.choice = meaning.branch.filter(|_| !inventory.matches.is_empty());
        }
        let of_kind = |kind| (0..).zip(&inventory.items).filter(move |(_, item)| item.kind == kind);
        let function_items: Vec<u32> = of_kind(ItemKind::Function).map(|(id, _)| id).collect();
        let item_of = |function: u32| function_items.get(function as usize).copied();
        for (id, &Item { place: Place(file, line), .. }) in of_kind(ItemKind::Statement) {
            lines.entry(sites[file as usize].next_statement(line)).or_default().items.push(id);
        }
        lines.values_mut().for_each(|meaning| meaning.items.extend(meaning.function.and_then(item_of)));
        let mut decisions = HashMap::new();
        for (id, decision) in (0..).zip(&inventory.decisions) {
            let Some(place @ Place(file, line)) = decision.place else { continue };
            let site = sites[file as usize].next_decision(line);
            if decision.conditions.iter().all(|condition| condition.branch_id.is_some()) {
                let place = format!("{}:{line}", inventory.path(place));
                decisions.insert(
                    site,
                    Probed { id, decision: decision.clone(), function_item: item_of(decision.function), place },
                );
            }
        }
        Self { lines, decisions, has_statements: !inventory.items.is_empty() }
    }

    /// `record` is without its newline.
    pub fn of_record(&self, record: &str) -> Result<Meaning> {
        let decision =
            |module: &str, line: &str| self.decisions.get(&format!("{module}:{line}")).context(UNKNOWN_PLACE);
        match record.split(':').collect::<Vec<_>>()[..] {
            ["COVLINE", module, line] => {
                let is_rank =
                    |rank: &str| !self.has_statements && rank.parse::<u16>().is_ok_and(|n| n.to_string() == rank);
                match module.split_once("#s") {
                    // The library of 1.0 runs today's trees with a manifest that has only lines.
                    Some((_, rank)) if is_rank(rank) => Ok(Meaning::default()),
                    _ => self.lines.get(&format!("{module}:{line}")).cloned().context(UNKNOWN_PLACE),
                }
            }
            [kind @ ("COVLINE" | "COVBRANCH"), module, line, value] => match line.split_once('.') {
                None => Ok(decision(module, line)?.outcome(truth(value)?)),
                Some(_) if kind == "COVBRANCH" => bail!("COVBRANCH leaves a condition ambiguous; instrument again"),
                Some((line, index)) => decision(module, line)?.condition(index, truth(value)?),
            },
            ["COVEVAL2", module, line, outcome, vector] => {
                let vector = vector.strip_suffix(';').context("it is truncated: its vector does not end in `;`")?;
                decision(module, line)?.evaluation(truth(outcome)?, Vector(vector.to_owned()))
            }
            ["COVLINE" | "COVBRANCH" | "COVEVAL2", ..] => bail!("it is truncated or malformed"),
            _ => bail!("its kind is unknown"),
        }
    }
}

impl Probed {
    fn meaning(&self, vector: Option<Vector>) -> Meaning {
        let evaluation = vector.map(|vector| Evaluation { decision: self.id, instantiation: 0, vector });
        Meaning {
            function: Some(self.decision.function),
            evaluation,
            items: Vec::from_iter(self.function_item),
            ..Default::default()
        }
    }

    /// An outcome alone is a whole evaluation only where there is one condition.
    fn outcome(&self, outcome: bool) -> Meaning {
        let value = match self.decision.graph.0[..] {
            [only] => Some(only.on_true == Target::Outcome(outcome)),
            _ => None,
        };
        self.meaning(value.map(|value| Vector::from_values([Some(value)])))
    }

    fn condition(&self, index: &str, value: bool) -> Result<Meaning> {
        // One spelling for each record keeps the distinct ones few.
        let number = index.parse().ok().filter(|number: &usize| number.to_string() == index);
        let condition = number.and_then(|number| self.decision.conditions.get(number)).context(UNKNOWN_PLACE)?;
        Ok(Meaning { branch: condition.branch_id.filter(|_| value), ..self.meaning(None) })
    }

    fn evaluation(&self, outcome: bool, vector: Vector) -> Result<Meaning> {
        ensure!(
            self.decision.graph.outcome(self.decision.conditions.len(), &vector)? == outcome,
            "{}: the conditions {vector} cannot make this decision {outcome}. Mojo converts the operands of `and` \
             and `or` to one type, which can change their truth: in `optional or 0`, the 0 becomes a true Optional. \
             Write `Bool(…)` around them",
            self.place
        );
        Ok(self.meaning(Some(vector)))
    }
}

fn truth(letter: &str) -> Result<bool> {
    ensure!(letter == "T" || letter == "F", "it is truncated or malformed");
    Ok(letter == "T")
}
