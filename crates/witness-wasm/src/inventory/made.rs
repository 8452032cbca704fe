//! Without rustc, finds the functions that Rust macros make and that have no code. No outline lists those, so the use of the macro stands in.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_outline::{Line, MadeFunctions, Quote, macro_functions};

use crate::analysis::FunctionAnalysis;
use crate::sources::{SourceText, Sources, is_generated};

/// Holds the functions that each use of a macro makes against those that the debug information declares there.
pub fn unmade_functions(sources: &Sources, analyses: &[&FunctionAnalysis]) -> Vec<Quote> {
    let mut declared: HashMap<Line, BTreeSet<&str>> = HashMap::new();
    for (line, name) in analyses.iter().flat_map(|analysis| &analysis.declared) {
        if !name.contains("{closure") {
            // The instantiations of a generic function are one function.
            let generic = name.split('<').next().filter(|head| !head.is_empty());
            declared.entry(*line).or_default().insert(generic.unwrap_or(name));
        }
    }
    let mut missing = Vec::new();
    let mut uncounted = BTreeMap::new();
    for (line, uses) in uses_by_line(sources) {
        // However many of them have code, there may be one more.
        let (open, known): (Vec<_>, Vec<_>) = uses.into_iter().partition(|made| made.may_make_more);
        uncounted.extend(open.into_iter().map(|made| (made.quote.extent.start, made.quote)));
        missing.extend(missing_among(known, declared.get(&line).unwrap_or(&BTreeSet::new())));
    }
    missing.extend(uncounted.into_values());
    missing.sort_by_key(|used| used.extent.start);
    missing
}

/// By the line on which the compiler declares their functions.
fn uses_by_line(sources: &Sources) -> BTreeMap<Line, Vec<MadeFunctions>> {
    let outlines = || sources.outlines().map(|(_, outline)| outline);
    let mut by_line: BTreeMap<Line, Vec<MadeFunctions>> = BTreeMap::new();
    for (id, outline) in sources.outlines().filter(|&(id, _)| sources.file(id).facts.is_none()) {
        let file = sources.file(id);
        for made in macro_functions(outline, outlines()).into_iter().filter(|made| counts(sources, file, &made.quote)) {
            by_line.entry(made.declared.whole_line()).or_default().push(made);
        }
    }
    by_line
}

fn counts(sources: &Sources, file: &SourceText, used: &Quote) -> bool {
    let name = used.text.split(['(', '!', ' ']).next().unwrap_or_default();
    let line = used.extent.start.line;
    !is_generated(sources.premises, name)
        && !file.configured_out.iter().any(|region| (region.source_line..=region.last_line).contains(&line))
}

/// One use for each function that `compiled` lacks. Where names do not tell which, the likeliest.
fn missing_among(uses: Vec<MadeFunctions>, compiled: &BTreeSet<&str>) -> Vec<Quote> {
    let shortfall = uses.len().saturating_sub(compiled.len());
    let is_compiled = |wanted: &str| compiled.iter().any(|name| name.rsplit("::").next() == Some(wanted));
    let is_mentioned = |made: &MadeFunctions| {
        let mut words = made.quote.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| !word.is_empty() && compiled.iter().any(|name| name.contains(word)))
    };
    let (known, mut others): (Vec<_>, Vec<_>) =
        uses.into_iter().partition(|made| made.name.as_deref().is_some_and(|name| !is_compiled(name)));
    others.sort_by_cached_key(is_mentioned);
    let guessed = others.into_iter().map(|made| made.quote).take(shortfall.saturating_sub(known.len()));
    known.into_iter().map(|made| made.quote).chain(guessed).collect()
}
