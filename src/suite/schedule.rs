//! Which tests run on which machine, and in what order. Nothing here reaches the evidence.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{FORMAT_VERSION, is_known_format};

use witness_io::files;

const MAX_SHARDS: u32 = 4096;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { index: 1, count: 1 };
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) && count <= MAX_SHARDS => Ok(Self { index, count }),
            _ => Err(format!("a shard is I/N, with I from 1 to N and N at most {MAX_SHARDS}")),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// How long each test took.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    format_version: u32,
    /// By verdict, then by test.
    microseconds: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Default for Timings {
    fn default() -> Self {
        Self { format_version: FORMAT_VERSION, microseconds: BTreeMap::new() }
    }
}

impl Timings {
    /// A file that is not there holds none, as before the first run.
    pub(super) fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| path.exists()) else { return Ok(Self::default()) };
        let not_timings = || format!("{} does not hold this witness's test timings", path.display());
        let timings: Self = serde_json::from_str(&files::read_text(path)?).with_context(not_timings)?;
        ensure!(is_known_format(timings.format_version), not_timings());
        Ok(timings)
    }

    pub(super) fn record(&mut self, verdict: &str, test: &str, took: Duration) {
        self.microseconds.entry(verdict.to_owned()).or_default().insert(test.to_owned(), took.as_micros() as u64);
    }

    pub(super) fn extend(&mut self, other: Self) {
        for (verdict, tests) in other.microseconds {
            self.microseconds.entry(verdict).or_default().extend(tests);
        }
    }

    /// The indices of the tests, given as verdict and name, that fall to `shard`, longest first.
    pub(super) fn place(&self, tests: &[(&str, &str)], shard: Shard) -> Vec<usize> {
        let known = |&(verdict, test): &(&str, &str)| Some(u128::from(*self.microseconds.get(verdict)?.get(test)?));
        let known: Vec<Option<u128>> = tests.iter().map(known).collect();
        let mean = known.iter().flatten().sum::<u128>() / known.iter().flatten().count().max(1) as u128;
        let mut costs: Vec<(usize, u128)> = known.iter().map(|cost| cost.unwrap_or(mean).max(1)).enumerate().collect();
        costs.sort_by_key(|&(_, cost)| Reverse(cost));

        let mut lightest: BinaryHeap<Reverse<(u128, u32)>> =
            (1..=shard.count).map(|index| Reverse((0, index))).collect();
        let mut placed = Vec::new();
        for (test, cost) in costs {
            let mut top = lightest.peek_mut().expect("there is a shard");
            let Reverse((load, index)) = &mut *top;
            *load += cost;
            placed.extend((*index == shard.index).then_some(test));
        }
        placed
    }
}
