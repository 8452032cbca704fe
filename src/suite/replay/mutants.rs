//! Runs each mutant that is signed as caught, with the test that is said to catch it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use witness_core::model::{Catch, Inventory, MutantOf, Mutation};
use witness_core::text::counted;
use witness_io::parallel::in_order;
use witness_run::MutantRunner;
use witness_verify::Measured;
use witness_wasm::Instrumented;

use crate::suite::mutants::Bench;
use crate::suite::plan::Plan;
use crate::suite::progress::Progress;

/// A decision's key, a condition's index and a change. Unlike an id, it is the same in any analysis that finds it.
type Name<'a> = (&'a str, usize, Mutation);

fn names(inventory: &Inventory) -> Vec<Name<'_>> {
    let name = |own: MutantOf| (&*inventory.decisions[own.decision as usize].key, own.condition, own.mutant.change);
    inventory.mutants().into_iter().map(name).collect()
}

fn described(inventory: &Inventory, id: u32) -> String {
    let MutantOf { decision, condition, mutant } = inventory.mutants()[id as usize];
    let decision = &inventory.decisions[decision as usize];
    let place = decision.place.map(|place| format!(" at {}:{}", inventory.path(place), place.1)).unwrap_or_default();
    let text = decision.conditions[condition].text.as_deref().unwrap_or_default();
    format!("the mutant `{text}` as `{}`{place}", mutant.change.name())
}

/// Gives how many mutants were confirmed, if any were run.
pub fn confirm(signed: &Measured, plan: &Plan, fresh: &Instrumented) -> Result<Option<usize>> {
    let Some(catches) = signed.run.mutants.as_ref().map(|mutants| &mutants.catches) else { return Ok(None) };
    let progress = Progress::counting(format!("running {}", counted(catches.len(), "mutant")), catches.len());
    let options = witness_run::Options { cache: false, expected_tests: catches.len(), ..plan.options() };
    let bench = Bench {
        runner: MutantRunner::new(&fresh.manifest, &fresh.mutated, &options)?,
        archived: &plan.folders,
        whole: None,
        sources: plan.sources(&signed.replay, None),
    };
    let signed_names = names(&signed.run.inventory);
    let fresh_ids: HashMap<Name, u32> = names(&fresh.manifest.inventory).into_iter().zip(0..).collect();
    let mut by_test: BTreeMap<u32, Vec<Catch>> = BTreeMap::new();
    for &catch in catches {
        by_test.entry(catch.test).or_default().push(catch);
    }
    let confirm_test = |(&id, catches): (&u32, &Vec<Catch>)| -> Result<()> {
        let test = &plan.tests[id as usize];
        let candidate = bench.candidate(id, test)?;
        let confirm_one = |claimed: &Catch| -> Result<()> {
            let what = || described(&signed.run.inventory, claimed.mutant);
            let mutant = fresh_ids.get(&signed_names[claimed.mutant as usize]);
            let mutant = *mutant.with_context(|| format!("{} is signed as caught, and does not exist here", what()))?;
            let seen = candidate.as_ref().map_or(Ok(None), |candidate| bench.try_catching(mutant, candidate))?;
            ensure!(
                seen.is_some(),
                "{} is signed as caught by test `{}`, which passes with it here",
                what(),
                test.name
            );
            progress.advance();
            Ok(())
        };
        in_order(catches.par_iter().map(confirm_one)).map(drop)
    };
    in_order(Vec::from_iter(&by_test).into_par_iter().map(confirm_test))?;
    Ok(Some(catches.chunk_by(|a, b| a.mutant == b.mutant).count()))
}
