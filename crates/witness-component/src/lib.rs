//! `witness.wit`, implemented by `witness-core` and `witness-verify`. `scripts/package-verifier` builds it.

#![cfg(target_arch = "wasm32")]

mod abi;

use anyhow::{Context, Result};
use witness_core::model::{self, Criterion, Run};
use witness_verify::{Depth, PublicKey};

fn judge(run: &[u8], criterion: Option<Criterion>) -> Result<Vec<String>> {
    let run: Run = model::parse(run).context("cannot use the run")?;
    let report = witness_core::judge::judge(&run, criterion.or(run.criterion).unwrap_or_default());
    Ok(vec![serde_json::to_string_pretty(&report)? + "\n"])
}

fn verify(evidence: &[u8], key: &[u8]) -> Result<Vec<String>> {
    let key = PublicKey::parse(key).context("cannot use the key")?;
    let verification = witness_verify::verify(evidence, &key, &Depth::content());
    Ok(vec![serde_json::to_string_pretty(&verification)? + "\n", verification.text()])
}
