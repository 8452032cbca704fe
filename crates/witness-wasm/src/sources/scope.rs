//! Tells which source files are to be measured, and by which rule the others are not.

use std::collections::HashSet;

use anyhow::{Context, Result};
use globset::{Glob, GlobSet};
use witness_core::model::ScopeRule;

use crate::Options;
use crate::read::package_of;

/// A glob that starts so is over the names of functions that have no position.
pub const FUNCTIONS: &str = "fn:";

pub struct Scope<'a> {
    options: &'a Options,
    include: GlobSet,
    exclude: GlobSet,
}

/// Why a file is not measured, with the glob that says so.
pub type LeftOut = (ScopeRule, Option<String>);

impl<'a> Scope<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        Ok(Self { options, include: globs(&options.include)?, exclude: globs(&options.exclude)? })
    }

    /// `None` for a file that is measured.
    pub fn leaves_out(&self, name: &str, is_foreign: bool) -> Option<LeftOut> {
        let is_wanted =
            if self.include.is_empty() { self.options.all || !is_foreign } else { self.include.is_match(name) };
        match self.exclude.matches(name).first() {
            None if is_wanted => None,
            _ if is_foreign => {
                Some((if package_of(name).is_some() { ScopeRule::Package } else { ScopeRule::Toolchain }, None))
            }
            Some(&glob) => Some((ScopeRule::Excluded, Some(self.options.exclude[glob].clone()))),
            None => Some((ScopeRule::NotIncluded, None)),
        }
    }

    /// Whether a function without a position is measured, or else the glob that excludes it, if one does.
    pub fn takes_function(&self, name: &str, by_default: bool) -> Result<(), Option<String>> {
        let matching = |set: &GlobSet, globs: &[String]| {
            let all = set.matches(format!("{FUNCTIONS}{name}")).into_iter();
            all.map(|index| &globs[index]).find(|glob| glob.starts_with(FUNCTIONS)).cloned()
        };
        let is_included = || matching(&self.include, &self.options.include).is_some();
        let is_wanted = if self.names_functions() { is_included() } else { by_default };
        match matching(&self.exclude, &self.options.exclude) {
            None if is_wanted => Ok(()),
            glob => Err(glob),
        }
    }

    pub fn names_functions(&self) -> bool {
        self.options.include.iter().any(|glob| glob.starts_with(FUNCTIONS))
    }

    /// The `include` globs that none of `names` matches.
    pub fn idle_globs<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<&str> {
        let used: HashSet<usize> = names.flat_map(|name| self.include.matches(name)).collect();
        let globs = self.options.include.iter().enumerate();
        globs.filter(|(index, _)| !used.contains(index)).map(|(_, glob)| glob.as_str()).collect()
    }

    pub fn is_everything(&self) -> bool {
        self.options.all
    }

    /// Whether code that has no position is measured, in a module that has some.
    pub fn contains_unplaced(&self) -> bool {
        self.options.all && self.include.is_empty()
    }
}

/// Globs as `include` and `exclude` mean them.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let glob = |pattern: &String| {
        // A folder stands for all that is in it.
        let bare = pattern.trim_start_matches("./").trim_end_matches('/');
        let is_plain = !bare.contains(['*', '?', '[', '{', ',', '\\']);
        Glob::new(&if is_plain { format!("{{{bare},{bare}/**}}") } else { bare.to_owned() })
            .with_context(|| format!("`{pattern}` is not a valid glob"))
    };
    Ok(GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>>>()?)?)
}
