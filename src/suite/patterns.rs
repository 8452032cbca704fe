//! The names of tests: making them unique, selecting by them, and tying requirements to them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet, GlobSetBuilder};
use witness_core::text::did_you_mean;
use witness_io::log;

use super::config::{Test, Verdict};

/// For each test, given the names that it goes by, the requirements of every pattern that matches one.
pub fn requirements(verdict: &Verdict, tests: &[Vec<&str>]) -> Result<Vec<Vec<String>>> {
    let patterns: Vec<&Test> = verdict.tests.iter().filter(|test| test.is_pattern()).collect();
    let globs = compile(&patterns)?;
    let mut verified = Vec::new();
    for names in tests {
        let mut ids = Vec::new();
        for index in names.iter().flat_map(|name| globs.matches(name)).map(|glob| glob / 2) {
            ids.extend(patterns[index].verifies.iter().cloned());
        }
        ids.sort();
        ids.dedup();
        verified.push(ids);
    }
    for Test { name, .. } in unmatched(verdict, tests)? {
        ensure!(
            verdict.is_narrowed,
            "no test matches `{name}`.{}",
            did_you_mean(name, tests.iter().flatten().copied())
        );
        log!("warning: none of the selected tests matches `{name}`");
    }
    Ok(verified)
}

/// The patterns that match no test. [`requirements`] lets that pass only where the command line narrows the run.
pub fn unmatched<'v>(verdict: &'v Verdict, tests: &[Vec<&str>]) -> Result<Vec<&'v Test>> {
    let patterns: Vec<&Test> = verdict.tests.iter().filter(|test| test.is_pattern()).collect();
    let globs = compile(&patterns)?;
    let used: HashSet<usize> =
        tests.iter().flatten().flat_map(|name| globs.matches(name)).map(|glob| glob / 2).collect();
    Ok((0..patterns.len()).filter(|index| !used.contains(index)).map(|index| patterns[index]).collect())
}

/// The requirements that the tests of a `target` which could not be built may have. Nobody knows their names, so any
/// pattern may match one, unless it names a test in full or starts with another of the `programs`.
pub fn requirements_of_unknown_tests(verdict: &Verdict, programs: &[&str], target: &str) -> BTreeSet<String> {
    let is_of_another = |name: &str| {
        let mut others = programs.iter().filter(|program| !target.contains(&format!("`{program}`")));
        others.any(|program| name.starts_with(&format!("{program}::")))
    };
    let may_match = |test: &&Test| {
        // Another variant may have built the test that it names.
        let is_open = test.name.contains(['*', '?', '[', '{']) || !verdict.variants.is_empty();
        test.is_pattern() && is_open && !is_of_another(&test.name)
    };
    verdict.tests.iter().filter(may_match).flat_map(|test| test.verifies.iter().cloned()).collect()
}

/// Two globs for each pattern, since a test's own name may hold brackets: as written, and taken literally.
fn compile(patterns: &[&Test]) -> Result<GlobSet> {
    let mut globs = GlobSetBuilder::new();
    for Test { name, .. } in patterns {
        let literal = Glob::new(&globset::escape(name)).with_context(|| format!("`{name}` is not a pattern"))?;
        globs.add(Glob::new(name).unwrap_or(literal.clone())).add(literal);
    }
    Ok(globs.build()?)
}

/// Tests keep their own names, but take the qualified ones where two are alike, and a number where those are too.
pub fn unique_names<'a>(tests: impl Iterator<Item = (&'a str, &'a String)> + Clone) -> Vec<String> {
    let (mut owners, mut uses) = (HashMap::<&str, Option<&str>>::new(), HashMap::<&str, usize>::new());
    for (name, qualified) in tests.clone() {
        owners.entry(name).or_insert(Some(qualified)).take_if(|first| first != qualified);
    }
    let unique = |(name, qualified): (&'a str, &'a String)| {
        let name = if owners[name].is_some() { name } else { qualified };
        match *uses.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.to_owned(),
            count => format!("{name} #{count}"),
        }
    };
    tests.map(unique).collect()
}

/// Selects tests as the words after `cargo test --` do.
#[derive(Default)]
pub struct Filter<'a> {
    wanted: Vec<&'a str>,
    skipped: Vec<&'a str>,
    exact: bool,
}

impl<'a> Filter<'a> {
    pub fn new(words: &'a [String]) -> Result<Self> {
        let (mut filter, mut words) = (Self::default(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            match (word, word.strip_prefix("--skip=")) {
                ("--exact", _) => filter.exact = true,
                ("--skip", _) => {
                    filter.skipped.push(words.next().context("`--skip` of `filter` needs a name after it")?)
                }
                (_, Some(name)) => filter.skipped.push(name),
                _ => {
                    ensure!(
                        !word.starts_with("--"),
                        "`filter` takes parts of names, --skip and --exact here, and not {word}"
                    );
                    filter.wanted.push(word);
                }
            }
        }
        Ok(filter)
    }

    /// `names` are those that one test goes by.
    pub fn selects(&self, names: &[&str]) -> bool {
        let matches =
            |word: &&str| names.iter().any(|name| if self.exact { name == word } else { name.contains(word) });
        (self.wanted.is_empty() || self.wanted.iter().any(matches)) && !self.skipped.iter().any(matches)
    }
}
