//! The patterns of a `match` as a list of cases, each of which asks for numbers in some parts of the scrutinee.

use std::collections::BTreeMap;

use witness_outline::index::indexed;
use witness_outline::{ArmId, Constants, Extent, Match, Pattern, split_path};

const MAX_CASES: usize = 4096;

/// One arm, with one choice of its alternatives.
#[derive(Clone, Default)]
pub struct Case {
    pub arm: ArmId,
    pub alternatives: Vec<usize>,
    pub demands: Vec<Demand>,
}

/// A part lies between two ends, either of which may be open.
#[derive(Clone)]
pub struct Demand {
    pub part: String,
    pub low: Option<i128>,
    pub high: Option<i128>,
}

/// An integer, a tag or a length. Its name is its path, such as `/0/Some/0`, so that of its enum is a prefix.
#[derive(Default)]
pub struct Part {
    /// All the numbers that it can have, if it is a tag.
    pub tags: Vec<i128>,
    /// Set for the result of comparing with a string or the like: where the compiler places such comparisons.
    pub compared_at: Vec<Extent>,
}

pub struct Cases {
    /// In the order in which they are tried.
    pub all: Vec<Case>,
    pub parts: BTreeMap<String, Part>,
}

struct Reader<'a> {
    constants: &'a Constants,
    /// The variants that are named of each part.
    named: BTreeMap<String, Vec<&'a str>>,
    parts: BTreeMap<String, Part>,
}

impl Cases {
    /// `None` if a pattern is not understood.
    pub fn of(written: &Match, constants: &Constants) -> Option<Self> {
        let mut reader = Reader { constants, named: BTreeMap::new(), parts: BTreeMap::new() };
        for arm in &written.arms {
            reader.note_variants(&arm.pattern, String::new());
        }
        let mut all = Vec::new();
        for (arm, own) in indexed(&written.arms) {
            if all.len() >= MAX_CASES {
                return None;
            }
            all.extend(reader.expand(&own.pattern, String::new(), vec![Case { arm, ..Case::default() }])?);
        }
        // C's `default` is tried last wherever it stands, and it alone asks for nothing.
        if written.arms.iter().all(|arm| arm.guard.is_none()) && has_default(written) {
            all.sort_by_key(|case| case.demands.is_empty());
        }
        Some(Self { all, parts: reader.parts })
    }
}

fn has_default(written: &Match) -> bool {
    let is_default = |pattern: &Pattern| matches!(pattern, Pattern::Default);
    written.arms.iter().any(|arm| match &arm.pattern {
        Pattern::Or(labels) => labels.iter().any(|(_, label)| is_default(label)),
        only => is_default(only),
    })
}

/// The patterns inside `pattern` that must all match, each with its part.
fn inner<'p>(pattern: &'p Pattern, part: &str) -> Vec<(String, &'p Pattern)> {
    let fields = |part: &str, fields: &'p [(String, Pattern)]| {
        fields.iter().map(|(name, own)| (format!("{part}/{name}"), own)).collect()
    };
    match pattern {
        Pattern::Named(path, _, own) => fields(&format!("{part}/{}", split_path(path).1), own),
        Pattern::Tuple(own) => fields(part, own),
        Pattern::Slice(before, after) => {
            let from_end =
                after.iter().flatten().rev().enumerate().map(|(index, own)| (format!("{part}/-{index}"), own));
            before.iter().enumerate().map(|(index, own)| (format!("{part}/{index}"), own)).chain(from_end).collect()
        }
        _ => Vec::new(),
    }
}

impl<'a> Reader<'a> {
    fn note_variants(&mut self, pattern: &'a Pattern, part: String) {
        match pattern {
            Pattern::Or(alternatives) => {
                for (_, own) in alternatives {
                    self.note_variants(own, part.clone());
                }
            }
            Pattern::Named(path, ..) if self.constants.is_variant(path) => {
                self.named.entry(part.clone()).or_default().push(path)
            }
            _ => {}
        }
        for (part, own) in inner(pattern, &part) {
            self.note_variants(own, part);
        }
    }

    /// Each of `cases`, followed by each way in which `pattern` can match.
    fn expand(&mut self, pattern: &Pattern, part: String, mut cases: Vec<Case>) -> Option<Vec<Case>> {
        if let Pattern::Or(alternatives) = pattern {
            let mut found = Vec::new();
            for case in cases {
                for (number, own) in alternatives {
                    let chosen = Case {
                        alternatives: case.alternatives.iter().copied().chain(*number).collect(),
                        ..case.clone()
                    };
                    if found.len() >= MAX_CASES {
                        return None;
                    }
                    found.extend(self.expand(own, part.clone(), vec![chosen])?);
                }
            }
            return Some(found);
        }
        if let Some(demand) = self.demand(pattern, &part)? {
            self.parts.entry(demand.part.clone()).or_default();
            for case in &mut cases {
                case.demands.push(demand.clone());
            }
        }
        inner(pattern, &part).into_iter().try_fold(cases, |cases, (part, own)| self.expand(own, part, cases))
    }

    /// What `pattern` asks of its own part, if anything. `None` if that is not known.
    fn demand(&mut self, pattern: &Pattern, part: &str) -> Option<Option<Demand>> {
        let between = |part: String, low: Option<i128>, high: Option<i128>| Some(Some(Demand { part, low, high }));
        match pattern {
            Pattern::Unknown => None,
            Pattern::Named(path, ..) if self.constants.is_variant(path) => {
                let variants = self.constants.variants(self.named.get(part)?)?;
                let value = variants.iter().find(|(name, _)| name == split_path(path).1)?.1;
                self.parts.entry(part.to_owned()).or_default().tags =
                    variants.iter().map(|(_, value)| *value).collect();
                if variants.len() == 1 { Some(None) } else { between(part.to_owned(), Some(value), Some(value)) }
            }
            // A struct. Were it a variant after all, its test would be left unexplained.
            Pattern::Named(_, _, fields) if !fields.is_empty() => Some(None),
            Pattern::Named(text, extent, _) | Pattern::Value(text, extent) => match self.constants.value(text) {
                value @ Some(_) => between(part.to_owned(), value, value),
                None => {
                    let part = format!("{part}={text}");
                    self.parts.entry(part.clone()).or_default().compared_at.push(extent.clone());
                    between(part, Some(1), Some(1))
                }
            },
            Pattern::Range(ends, is_closed) => {
                let [low, high] = ends
                    .each_ref()
                    .map(|end| end.as_ref().map_or(Some(None), |text| self.constants.value(text).map(Some)));
                between(part.to_owned(), low?, high?.map(|high| high - i128::from(!is_closed)))
            }
            Pattern::Slice(before, after) => {
                let length = (before.len() + after.as_ref().map_or(0, Vec::len)) as i128;
                if length == 0 && after.is_some() {
                    Some(None)
                } else {
                    between(
                        format!("{part}#"),
                        Some(length),
                        Some(if after.is_some() { u32::MAX.into() } else { length }),
                    )
                }
            }
            Pattern::Any | Pattern::Default | Pattern::Tuple(_) | Pattern::Or(_) => Some(None),
        }
    }
}
