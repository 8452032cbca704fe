//! Reads what a harness wrote, in protocol v1 or v2.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use witness_core::model::{Manifest, Observation, Probes, Recorder, Run, Setting, Storage, TestCase, TestResult};

const V1: &str = "witness-harness-v1";
const V2: &str = "witness-harness-v2";

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Output<'j> {
    schema: String,
    counters: BTreeMap<String, Value>,
    #[serde(borrow)]
    rows: Option<Vec<Row<'j>>>,
}

#[derive(Default, Deserialize)]
// A field such as `"passed": false` must not be passed over.
#[serde(expecting = "a row", deny_unknown_fields)]
struct Row<'j> {
    name: String,
    /// Why its test failed.
    failure: Option<String>,
    /// Why its test did not run.
    skipped: Option<String>,
    // Harnesses for witness 0.x send these two.
    #[serde(rename = "outcome")]
    _outcome: Option<IgnoredAny>,
    #[serde(rename = "brcnts")]
    _counts: Option<IgnoredAny>,
    #[serde(default)]
    brvals: BTreeMap<String, Value>,
    #[serde(borrow)]
    trace_b64: Option<Text<'j>>,
}

/// Traces make up most of the file, so they are not copied.
#[derive(Deserialize)]
struct Text<'j>(#[serde(borrow)] Cow<'j, str>);

pub fn read(command: &str, json: &str, manifest: &Manifest) -> Result<Run> {
    let output: Output = serde_json::from_str(json).context("it is not JSON of the harness protocol")?;
    let rows = match output.schema.as_str() {
        V1 => vec![Row { name: "harness".to_owned(), ..Row::default() }],
        V2 => output.rows.filter(|rows| !rows.is_empty()).context("it has no `rows`, so no test ran")?,
        other => bail!("its schema is `{other}`, and witness reads `{V1}` and `{V2}`"),
    };
    let cores: Vec<&Probes> = manifest.binaries.iter().flat_map(|binary| &binary.cores).collect();
    let counts_only = rows.iter().all(|row| row.trace_b64.is_none() && row.brvals.is_empty());
    ensure!(!counts_only || !output.counters.is_empty(), "it has neither counters nor traces, so it measured nothing");

    let setting = Setting { harness: Some(command.to_owned()), counts_only, ..Default::default() };
    let mut recorder = Recorder::new(manifest, setting);
    recorder.record_shared(&read_counters(&output.counters, &cores, manifest)?);
    for (position, row) in rows.into_iter().enumerate() {
        let mut seen = Observation::default();
        let result = match (&row.failure, &row.skipped) {
            (Some(_), _) => TestResult::Failed,
            (None, Some(_)) => TestResult::Ignored,
            (None, None) => TestResult::Passed,
        };
        if !counts_only && result != TestResult::Ignored {
            let mut traced = cores.iter().filter(|probes| probes.slots > 0);
            if let Some(probes) = traced.next() {
                ensure!(traced.next().is_none(), "a row holds one trace, and several core modules are measured");
                let decoded = trace(&row, probes).and_then(|t| probes.decode(&manifest.inventory, &t, &[], &mut seen));
                decoded.with_context(|| format!("row `{}`", row.name))?;
            }
        }
        let (name, detail) = (row.name, row.failure.or(row.skipped));
        let case = TestCase { invocation: name.clone(), name, result, detail, ..Default::default() };
        // Code that only counters record leaves no mark in a row.
        let is_whole = !counts_only && cores.iter().all(|probes| probes.slots > 0);
        recorder.record(position, if is_whole { case.having_seen(&seen) } else { case }, seen);
    }
    recorder.finish()
}

fn read_counters(counters: &BTreeMap<String, Value>, cores: &[&Probes], manifest: &Manifest) -> Result<Observation> {
    let mut counts = vec![0; manifest.branches.len()];
    for (key, value) in counters {
        let id = index(key).filter(|id| cores.iter().any(|probes| probes.counted().contains(id)));
        let id = id.with_context(|| format!("the module has no counter `{key}`; was another module run?"))?;
        let count = integer(value).and_then(|count| u64::try_from(count).ok());
        counts[id as usize] = count.with_context(|| format!("counter {key} is {value}, which is not a count"))?;
    }
    let mut seen = Observation::default();
    for probes in cores {
        let own = counts.get(probes.branches.start as usize..probes.branches.end as usize).unwrap_or_default();
        probes.decode(&manifest.inventory, &[], own, &mut seen)?;
    }
    Ok(seen)
}

/// A byte for each slot.
fn trace(row: &Row, probes: &Probes) -> Result<Vec<u8>> {
    let trace = match probes.storage {
        Storage::Memory => {
            let text = row.trace_b64.as_ref().filter(|text| !text.0.is_empty()).context("it has no `trace_b64`")?;
            STANDARD.decode(text.0.as_bytes()).context("`trace_b64` is not standard base64")?
        }
        Storage::Globals => {
            let mut words = vec![0; probes.words() as usize];
            for (key, value) in &row.brvals {
                let word = index(key).and_then(|word| words.get_mut(word as usize));
                let word = word.with_context(|| format!("the module has no brval `{key}`; was another module run?"))?;
                let bits = integer(value).filter(|bits| (i32::MIN.into()..=u32::MAX.into()).contains(bits));
                *word = bits.with_context(|| format!("brval {key} is {value}, which is not an i32"))? as u32;
            }
            probes.trace_from_words(&words)
        }
    };
    // Another memory, or another module's trace, would otherwise pass for evaluations.
    let (slots, spare) = trace.split_at(trace.len().min(probes.slots as usize));
    let highest = |bytes: &[u8]| bytes.iter().copied().max().unwrap_or(0);
    ensure!(highest(slots) <= 1 && highest(spare) == 0, "its trace holds marks that this module's probes never make");
    Ok(trace)
}

/// Only in its plain form, so that no two keys mean the same.
fn index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|index: &u32| index.to_string() == key)
}

/// JavaScript writes a `BigInt` as a string, and a large `Number` with an exponent.
fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Number(number) => {
            number.as_i128().or_else(|| number.as_f64().filter(|x| x.fract() == 0.0).map(|x| x as i128))
        }
        Value::String(digits) => digits.parse().ok(),
        _ => None,
    }
}
