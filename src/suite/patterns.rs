//! Ties requirements to tests that witness.toml does not define, by the tests' names.

use anyhow::{Context, Result, bail};
use globset::{Glob, GlobSet, GlobSetBuilder};
use witness_core::text::did_you_mean;

use super::config::Test;

/// For each test, given the names that it goes by, the requirements of every pattern that matches one.
pub fn requirements(patterns: &[Test], tests: &[Vec<&str>]) -> Result<Vec<Vec<String>>> {
    let globs = compile(patterns)?;
    let mut is_used = vec![false; patterns.len()];
    let mut verified = Vec::new();
    for names in tests {
        let mut ids = Vec::new();
        for index in names.iter().flat_map(|name| globs.matches(name)).map(|glob| glob / 2) {
            is_used[index] = true;
            ids.extend(patterns[index].verifies.iter().cloned());
        }
        ids.sort();
        ids.dedup();
        verified.push(ids);
    }
    if let Some((Test { name, .. }, _)) = patterns.iter().zip(is_used).find(|(_, is_used)| !is_used) {
        bail!("no test matches `{name}`.{}", did_you_mean(name, tests.iter().flatten().copied()));
    }
    Ok(verified)
}

/// Two globs for each pattern, since a test's own name may hold brackets: as written, and taken literally.
fn compile(patterns: &[Test]) -> Result<GlobSet> {
    let mut globs = GlobSetBuilder::new();
    for Test { name, .. } in patterns {
        let literal = Glob::new(&globset::escape(name)).with_context(|| format!("`{name}` is not a pattern"))?;
        globs.add(Glob::new(name).unwrap_or(literal.clone())).add(literal);
    }
    Ok(globs.build()?)
}
