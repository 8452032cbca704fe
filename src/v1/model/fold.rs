//! 1.0 knows no arms. Each becomes a branch of its own, after the real ones, and each `match` a switch over those.
//!
//! A stretch lists the branches of the arms that it shows. On the way up they become choices with the branches'
//! ids, so a manifest of 1.0's type still measures its arms.

use std::collections::BTreeMap;

use witness_core::model as current;

use super::*;
use crate::v1::convert::cast;

#[derive(Default)]
pub(in crate::v1) struct Folding {
    branch_of_choice: BTreeMap<u32, u32>,
    pub(super) branches: Vec<Branch>,
    switches: Vec<Switch>,
}

impl Folding {
    pub(in crate::v1) fn of_manifest(manifest: &current::Manifest) -> Self {
        Self::of(&manifest.inventory, manifest.branches.iter().map(|branch| branch.function_index))
    }

    /// `functions` has the Wasm function of each real branch.
    pub(super) fn of(
        inventory: &current::Inventory,
        mut functions: impl ExactSizeIterator<Item = Option<u32>>,
    ) -> Self {
        let (real_branches, is_wasm) = (functions.len(), functions.all(|index| index.is_some()));
        let mut folding = Self::default();
        for found in &inventory.matches {
            let function = inventory.functions.get(found.function as usize);
            // In Mojo each arm has a branch already.
            let mut targets: Vec<_> = found.branches.iter().filter(|_| !is_wasm).map(|&id| vec![id]).collect();
            for arm in found.arms.iter().filter(|_| is_wasm) {
                let obligations =
                    if arm.alternatives.is_empty() { std::slice::from_ref(arm) } else { &arm.alternatives };
                for obligation in obligations {
                    if folding.branch_of_choice.contains_key(&obligation.choice) {
                        continue;
                    }
                    let id = (real_branches + folding.branches.len()) as u32;
                    folding.branch_of_choice.insert(obligation.choice, id);
                    targets.push(vec![id]);
                    folding.branches.push(Branch {
                        id,
                        function_index: 0,
                        function_name: function.map(|function| function.name.clone()).unwrap_or_default(),
                        kind: BranchKind::BrTableTarget,
                        instr_index: 0,
                        byte_offset: 0,
                        decisions: Vec::new(),
                        place: Some(Place(found.place.0, obligation.span.line)),
                        inlined_at: Vec::new(),
                    });
                }
            }
            folding.switches.push(Switch { function: found.function, place: Some(found.place), targets });
        }
        folding
    }

    /// Without a `match`, a choice came up from a branch, and has its id.
    pub(super) fn branch(&self, choice: u32) -> Option<u32> {
        if self.switches.is_empty() { Some(choice) } else { self.branch_of_choice.get(&choice).copied() }
    }

    pub(super) fn inventory(&self, current: &current::Inventory) -> Inventory {
        let mut inventory: Inventory = cast(current);
        inventory.switches.extend(self.switches.iter().cloned());
        inventory.justifications = current.justifications.iter().filter(|j| fits(j)).map(cast).collect();
        inventory
    }

    pub(in crate::v1) fn observation(&self, seen: &current::Observation) -> Observation {
        let arms = seen.choices.iter().filter_map(|&choice| Some((self.branch(choice)?, 1)));
        Observation {
            evaluations: seen.evaluations.clone(),
            hits: seen.hits.iter().copied().chain(arms).collect(),
            lines: seen.lines.clone(),
            functions: seen.functions.clone(),
        }
    }
}

/// Without its `arm`, a justification would excuse more than its author wrote.
pub(super) fn fits(justification: &current::Justification) -> bool {
    justification.arm.is_none()
}

pub(super) fn switch_report(found: &current::MatchReport) -> SwitchReport {
    let takers: BTreeMap<u32, usize> = found.obligations().map(|arm| (arm.choice, arm.tests.len())).collect();
    let is_excused = !found.obligations().any(current::ArmReport::is_open);
    SwitchReport {
        function: found.function.clone(),
        source_file: Some(found.source_file.clone()),
        source_line: Some(found.source_line),
        targets: takers
            .into_values()
            .map(|tests| SwitchTarget { branch_ids: Vec::new(), hits: tests as u64 })
            .collect(),
        justification: found.obligations().find_map(|arm| arm.justification.as_ref().filter(|_| is_excused)).map(cast),
    }
}
