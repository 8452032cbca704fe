//! The values of named constants and variants, as far as the source gives them.

use std::collections::{HashMap, HashSet};

use super::parse::evaluate;
use super::{Enum, Outline};

/// The longest chain of names that is followed.
const MAX_DEPTH: usize = 8;

/// The enums of Rust's own library that code commonly matches on, and the value of each one's first variant.
const STANDARD_ENUMS: [(&str, i128, &[&str]); 7] = [
    ("Option", 0, &["None", "Some"]),
    ("Result", 0, &["Ok", "Err"]),
    ("Ordering", -1, &["Less", "Equal", "Greater"]),
    ("ControlFlow", 0, &["Continue", "Break"]),
    ("Poll", 0, &["Ready", "Pending"]),
    ("Cow", 0, &["Borrowed", "Owned"]),
    ("Bound", 0, &["Included", "Excluded", "Unbounded"]),
];

/// Each variant's name and value.
pub type Variants = Vec<(String, i128)>;

/// Its name, those of its variants, and their values if they are known.
type KnownEnum = (String, Vec<String>, Option<Variants>);

/// A name that has two meanings has none here.
#[derive(Default)]
pub struct Constants {
    texts: HashMap<String, Option<String>>,
    structs: HashSet<String>,
    enums: Vec<KnownEnum>,
    /// They are asked only where the source has no such enum, since they include all of the toolchain's.
    compiled_enums: Vec<KnownEnum>,
}

impl Constants {
    pub fn of<'a>(outlines: impl Iterator<Item = &'a Outline> + Clone) -> Self {
        let mut constants = Self::default();
        for (name, text) in outlines.clone().flat_map(|outline| &outline.constants) {
            constants.define(name, text.clone());
        }
        constants.structs.extend(outlines.clone().flat_map(|outline| &outline.structs).cloned());
        for (name, first, variants) in STANDARD_ENUMS {
            let names: Vec<String> = variants.iter().map(|&variant| variant.to_owned()).collect();
            constants.enums.push((name.to_owned(), names.clone(), Some(names.into_iter().zip(first..).collect())));
        }
        outlines.flat_map(|outline| &outline.enums).for_each(|found| constants.add_enum(found));
        constants
    }

    fn define(&mut self, name: &str, text: Option<String>) {
        let known = self.texts.entry(name.to_owned()).or_insert_with(|| text.clone());
        known.take_if(|known| Some(&*known) != text.as_ref());
    }

    /// Adds the enums that the debug information describes, where the source gives no values for them.
    pub fn add_compiled<'a>(&mut self, enums: impl Iterator<Item = &'a Enum>) {
        let mut compiled = Self::default();
        enums.for_each(|found| compiled.add_enum(found));
        for (name, value) in compiled.texts {
            let known = self.texts.entry(name).or_default();
            *known = known.take().or(value);
        }
        let is_described = |name: &String, variants: &[String]| {
            compiled
                .enums
                .iter()
                .any(|(other, own, _)| other == name && own.iter().all(|variant| variants.contains(variant)))
        };
        self.enums.retain(|(name, variants, values)| values.is_some() || !is_described(name, variants));
        self.compiled_enums = compiled.enums;
    }

    fn add_enum(&mut self, found: &Enum) {
        let (mut next, mut values) = (Some(0), Vec::new());
        for (name, text) in &found.variants {
            let value = text.as_ref().map_or(next, |text| self.value(text));
            next = value.and_then(|value| value.checked_add(1));
            values.push(value.map(|value| (name.clone(), value)));
            if found.is_numeric {
                self.define(name, value.map(|value| value.to_string()));
            }
        }
        if !found.is_numeric {
            let names = found.variants.iter().map(|(name, _)| name.clone()).collect();
            self.enums.push((found.name.clone(), names, values.into_iter().collect()));
        }
    }

    pub fn value(&self, text: &str) -> Option<i128> {
        self.value_within(text, MAX_DEPTH)
    }

    fn value_within(&self, text: &str, depth: usize) -> Option<i128> {
        evaluate(text, &|path| {
            let (qualifier, name) = split_path(path);
            limit(qualifier, name).or_else(|| self.value_within(self.texts.get(name)?.as_ref()?, depth.checked_sub(1)?))
        })
    }

    pub fn is_constant(&self, name: &str) -> bool {
        self.texts.contains_key(name)
    }

    /// Whether any enum has a variant that `path` could name.
    pub fn is_variant(&self, path: &str) -> bool {
        self.enums_with(&[path]).next().is_some()
    }

    /// Whether a pattern with this path can fail. It can unless it is known to name a struct, or the only variant.
    pub fn has_other_forms(&self, path: &str) -> bool {
        if self.is_variant(path) {
            return self.variants(&[path]).is_none_or(|variants| variants.len() > 1);
        }
        path != "Self" && !self.structs.contains(split_path(path).1)
    }

    /// The variants of the enum that has all of `paths`.
    pub fn variants(&self, paths: &[&str]) -> Option<&Variants> {
        let mut found = self.enums_with(paths);
        let first = found.next()?;
        found.all(|other| other == first).then_some(first)?
    }

    fn enums_with(&self, paths: &[&str]) -> impl Iterator<Item = Option<&Variants>> {
        let fits = move |(name, variants, _): &&KnownEnum| {
            paths.iter().map(|path| split_path(path)).all(|(qualifier, variant)| {
                (matches!(qualifier, "" | "Self") || qualifier == name) && variants.iter().any(|known| known == variant)
            })
        };
        let known = if self.enums.iter().any(|known| fits(&known)) { &self.enums } else { &self.compiled_enums };
        known.iter().filter(fits).map(|(.., values)| values.as_ref())
    }
}

/// The last two parts of a path.
pub fn split_path(path: &str) -> (&str, &str) {
    let mut parts = path.rsplit("::").map(str::trim);
    let name = parts.next().unwrap_or(path);
    (parts.next().unwrap_or_default(), name)
}

/// Such as `u8::MAX`.
fn limit(qualifier: &str, name: &str) -> Option<i128> {
    let (sign, width) = qualifier.split_at_checked(1)?;
    let bits: u32 = if width == "size" { 32 } else { width.parse().ok().filter(|bits| (8..=64).contains(bits))? };
    match (sign, name) {
        ("u", "MIN") => Some(0),
        ("u", "MAX") => Some((1 << bits) - 1),
        ("i", "MIN") => Some(-(1 << (bits - 1))),
        ("i", "MAX") => Some((1 << (bits - 1)) - 1),
        _ => None,
    }
}
