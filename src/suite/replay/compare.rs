//! Holds what one analysis finds twice against itself. Any difference is a fault.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use witness_core::model::*;
use witness_verify::Measured;
use witness_verify::json::ensure_same;

use crate::suite::code_lines;
use crate::suite::config::FILE_NAME;
use crate::suite::private::may_be_own_folder;
use crate::suite::records::DEBUG_FILE;

pub const INVENTED: &str = "is signed, and does not occur here";
pub const OTHER_CODE: &str = "the tests reach other code than was signed";
pub const OTHER_DECISIONS: &str = "the module does not have the signed decisions";

/// What follows from the modules and sources. Wording is left out, since it may change between versions.
#[derive(PartialEq, Serialize)]
struct Code<'a> {
    producers: &'a [String],
    branches: &'a [Branch],
    #[serde(flatten)]
    inventory: Inventory,
}

impl<'a> Code<'a> {
    fn of(manifest: &'a Manifest, inventory: &Inventory) -> Self {
        let mut inventory = inventory.clone();
        inventory.decisions.iter_mut().for_each(|decision| decision.note = None);
        inventory.matches.iter_mut().for_each(|found| found.note = None);
        inventory.untraced.iter_mut().for_each(|untraced| untraced.detail.clear());
        inventory.justifications.retain(|justification| justification.origin != FILE_NAME);
        // Only the machine that built it can know these.
        inventory.account.remapped.retain(|remapped| !may_be_own_folder(remapped));
        let built = inventory.files.iter_mut().filter(|file| file.link == SourceLink::Build);
        built.for_each(|file| file.link = SourceLink::Unverified);
        Self { producers: &manifest.producers, branches: &manifest.branches, inventory }
    }
}

pub fn compare_code(signed: &Measured, fresh: &Manifest) -> Result<()> {
    ensure_same(&Code::of(&signed.manifest, &signed.run.inventory), &Code::of(fresh, &fresh.inventory))
        .context(OTHER_DECISIONS)
}

/// A source verdict that names no lines only has more listed as missing from it.
pub fn compare_lines_with_code(signed: &Measured, fresh: &Manifest) -> Result<()> {
    let claimed = &signed.run.setting.lines_with_code;
    if claimed.is_empty() && fresh.inventory.premises.source_verdict.is_none() {
        return Ok(());
    }
    let found = code_lines::read(&signed.originals, signed.replay.get(DEBUG_FILE), fresh);
    ensure_same(claimed, &found).context("the module has code at other lines than were signed")
}

pub fn compare_test(claimed: &TestCase, seen: &TestCase) -> Result<()> {
    let (name, result) = (&claimed.name, claimed.result);
    if seen.result != result && seen.result != TestResult::TimedOut {
        let detail = seen.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        bail!("test `{name}` is signed as {}, and here it is {}{detail}", result.name(), seen.result.name());
    }
    // What timed out here gave nothing.
    let gave = if seen.result == result { &seen.gave } else { &claimed.gave }.clone();
    let seen = TestCase { result, gave, detail: claimed.detail.clone(), ..seen.clone() };
    ensure_same(claimed, &seen).with_context(|| format!("test `{name}` is not the test that the evidence holds"))
}

fn compare_rows(signed: &Run, fresh: &Run) -> Result<()> {
    if signed.rows == fresh.rows {
        return Ok(());
    }
    fn sightings(run: &Run) -> BTreeSet<(u32, u32, &Vector, u32)> {
        let by_test = |row| {
            let &RecordedRow { decision, instantiation, ref vector, ref tests } = row;
            tests.iter().map(move |&test| (decision, instantiation, vector, test))
        };
        run.rows.iter().flat_map(by_test).collect()
    }
    let (claimed, seen) = (sightings(signed), sightings(fresh));
    let invented = claimed.difference(&seen).map(|row| (row, INVENTED));
    let mut differences = invented.chain(seen.difference(&claimed).map(|row| (row, "occurs here, and is not signed")));
    let Some((&(id, _, vector, test), what)) = differences.next() else { return Ok(()) };
    Err(row_fault(fresh, id, vector, test, what))
}

pub fn row_fault(run: &Run, id: u32, vector: &Vector, test: u32, what: &str) -> anyhow::Error {
    let (inventory, test) = (&run.inventory, &run.tests[test as usize].name);
    let decision = &inventory.decisions[id as usize];
    let place = match decision.place {
        Some(place) => format!("{}:{}", inventory.path(place), place.1),
        None => inventory.functions[decision.function as usize].name.clone(),
    };
    anyhow!("decision {id} at {place}: vector {vector} from test `{test}` {what}")
}

pub fn compare_runs(signed: &Run, fresh: &Run) -> Result<()> {
    compare_rows(signed, fresh)?;
    ensure_same(&Reached::by(signed), &Reached::by(fresh)).context(OTHER_CODE)
}

/// What the tests showed, apart from vectors.
#[derive(PartialEq, Serialize)]
struct Reached<'a> {
    branches: &'a [BranchHits],
    lines_run: &'a [Place],
    functions_run: &'a [u32],
    items_run: &'a [u32],
    choices: &'a BTreeMap<u32, Vec<u32>>,
    ways_taken: &'a [u32],
    items_in_copies: &'a [[u32; 2]],
    first_reached: &'a [(u32, Vec<Place>)],
    stubbed_imports: &'a [String],
    counts_only: bool,
}

impl<'a> Reached<'a> {
    fn by(run: &'a Run) -> Self {
        let Run { branches, lines_run, functions_run, items_run, choices, ways_taken, setting, .. } = run;
        let (stubbed_imports, counts_only) = (&setting.stubbed_imports, setting.counts_only);
        let Run { items_in_copies, first_reached, .. } = run;
        Self {
            branches,
            lines_run,
            functions_run,
            items_run,
            choices,
            ways_taken,
            items_in_copies,
            first_reached,
            stubbed_imports,
            counts_only,
        }
    }
}
