//! Evidence that another analysis made has other decisions, but the same branches at the same instructions.
//!
//! The signer could have doctored the archive's instrumented module, so all that today's probes also show must agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use witness_core::model::*;
use witness_verify::Measured;

use super::compare::{INVENTED, OTHER_CODE, OTHER_DECISIONS, row_fault};

/// For each signed branch that today's analysis has too, its id today.
pub type SameBranches = HashMap<u32, u32>;

pub fn compare_common_ground(signed: &Measured, fresh: &Manifest, run: &Run) -> Result<SameBranches> {
    let same = same_branches(&signed.manifest, fresh);
    let (then, now) = (members(&signed.manifest).context(OTHER_DECISIONS)?, members(fresh)?);
    let seen: BTreeSet<(u32, &Vector, u32)> =
        run.rows.iter().flat_map(|row| row.tests.iter().map(move |&test| (row.decision, &row.vector, test))).collect();

    for row in &signed.run.rows {
        let decision = &signed.run.inventory.decisions[row.decision as usize];
        let Some(own) = then.get(row.decision as usize) else { continue };
        let Some(branches) = own.iter().map(|id| same.get(id).copied()).collect::<Option<BTreeSet<u32>>>() else {
            continue;
        };
        let mut candidates = branches.first().into_iter().flat_map(|&id| &fresh.branches[id as usize].decisions);
        let is_same = |id: &&u32| {
            now[**id as usize] == branches && is_alike(decision, &fresh.inventory.decisions[**id as usize], &same)
        };
        let Some(&today) = candidates.find(is_same) else { continue };
        let occurs = |vector: &Vector, test: u32| seen.contains(&(today, vector, test));
        for &test in &row.tests {
            // Which way is true at a source decision's last test is the analysis's own finding.
            let agrees = occurs(&row.vector, test)
                || decision.level == Level::Source && occurs(&last_flipped(&row.vector), test);
            ensure!(agrees, row_fault(&signed.run, row.decision, &row.vector, test, INVENTED));
        }
    }
    for branch in &signed.run.branches {
        let Some(today) = same.get(&branch.id).map(|&id| &run.branches[id as usize]) else { continue };
        ensure!(
            branch.hits == today.hits,
            "{OTHER_CODE}: branch {} is signed as taken {} times, and here it is taken {} times",
            branch.id,
            branch.hits,
            today.hits
        );
    }
    Ok(same)
}

fn same_branches(then: &Manifest, now: &Manifest) -> SameBranches {
    // A table's arms share an instruction, and programs can share a function.
    fn by_instruction(manifest: &Manifest) -> BTreeMap<(Option<u32>, Option<u32>, u8), Vec<u32>> {
        let mut found: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for branch in &manifest.branches {
            found.entry((branch.function_index, branch.byte_offset, branch.kind as u8)).or_default().push(branch.id);
        }
        found
    }
    let today = by_instruction(now);
    let pairs = by_instruction(then).into_iter().filter_map(|(site, ids)| {
        let others = today.get(&site).filter(|others| others.len() == ids.len())?;
        Some(ids.into_iter().zip(others.iter().copied()))
    });
    pairs.flatten().collect()
}

/// The branches of each decision.
fn members(manifest: &Manifest) -> Result<Vec<BTreeSet<u32>>> {
    let mut members = vec![BTreeSet::new(); manifest.inventory.decisions.len()];
    for branch in &manifest.branches {
        for &id in &branch.decisions {
            let own = members.get_mut(id as usize);
            own.with_context(|| format!("branch {} is part of decision {id}, which is missing", branch.id))?
                .insert(branch.id);
        }
    }
    Ok(members)
}

/// The value of a folded condition is the analysis's own finding too, so each condition must have a branch in each copy.
fn is_alike(then: &Decision, now: &Decision, same: &SameBranches) -> bool {
    let has_same_branch = |(then, now): (&Condition, &Condition)| {
        now.branch_id.is_some()
            && now.branch_id == then.branch_id.and_then(|id| same.get(&id).copied())
            && now.constant.is_none()
    };
    let has_one_copy = |decision: &Decision| decision.level == Level::Object || decision.instantiations.is_empty();
    (then.level, &then.graph, then.conditions.len()) == (now.level, &now.graph, now.conditions.len())
        && has_one_copy(then)
        && has_one_copy(now)
        && then.conditions.iter().zip(&now.conditions).all(has_same_branch)
}

fn last_flipped(vector: &Vector) -> Vector {
    let mut text = vector.0.clone();
    if let Some(last) = text.rfind(['T', 'F']) {
        let flipped = if text[last..].starts_with('T') { "F" } else { "T" };
        text.replace_range(last..=last, flipped);
    }
    Vector(text)
}
