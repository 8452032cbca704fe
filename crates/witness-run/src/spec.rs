//! Finds the export and the arguments in `name`, `name=v1,v2`, `name:v1,v2` or `name(v1, v2)`.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use witness_core::text::did_you_mean;

/// How many exports an error lists, and how many characters of a name it repeats.
const LISTED: usize = 8;
const REPEATED: usize = 200;

/// The functions that a test may call, in the binary's order.
#[derive(Default)]
pub struct Exports {
    /// Each name, and whether it has parameters.
    listed: Vec<(String, bool)>,
    indices: HashMap<String, usize>,
    longest: usize,
}

impl Exports {
    pub fn push(&mut self, name: &str, has_parameters: bool) {
        self.indices.insert(name.to_owned(), self.listed.len());
        self.listed.push((name.to_owned(), has_parameters));
        self.longest = self.longest.max(name.len());
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().map(|(name, _)| name.as_str())
    }

    pub fn without_parameters(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().filter(|(_, has_parameters)| !has_parameters).map(|(name, _)| name.as_str())
    }

    /// Names and arguments may both hold `:` and `=`, so the longest name that is exported wins.
    pub fn resolve<'s>(&self, spec: &'s str) -> Result<(usize, &'s str)> {
        let whole = self.index(spec).map(|export| (export, ""));
        let mut splits = spec.rmatch_indices(['=', ':', '(']).filter(|&(at, _)| at <= self.longest);
        let split = || {
            splits.find_map(|(at, separator)| {
                let rest = &spec[at + 1..];
                let arguments = if separator == "(" { rest.strip_suffix(')')? } else { rest };
                Some((self.index(&spec[..at])?, arguments))
            })
        };
        whole.or_else(split).ok_or_else(|| self.unknown(spec))
    }

    fn unknown(&self, spec: &str) -> anyhow::Error {
        let function = spec.find('#').unwrap_or(0);
        let end = spec.find('=').or_else(|| spec[function..].find([':', '(']).map(|at| function + at));
        let typed: String = spec[..end.unwrap_or(spec.len())].chars().take(REPEATED).collect();
        let in_interface = self.names().find(|name| name.rsplit_once('#').is_some_and(|(_, last)| last == typed));
        let mut hint =
            in_interface.map_or_else(|| did_you_mean(&typed, self.names()), |name| format!(" Did you mean `{name}`?"));
        if hint.is_empty() && !self.listed.is_empty() {
            let more = if self.listed.len() > LISTED { ", …" } else { "." };
            hint = format!(" It exports {}{more}", self.names().take(LISTED).collect::<Vec<_>>().join(", "));
        }
        anyhow!("there is no exported function `{typed}`.{hint}")
    }
}
