//! A project's artifacts, with their ids and links checked.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};

use super::{Artifact, Flow, RecordedVerification, Uncounted};
use crate::text::did_you_mean;

const MAX_ARTIFACTS: usize = 200_000;
/// The most links in one chain.
const MAX_DEPTH: usize = 64;

/// Ids are unique, every link has its target, and no chain of tracing links is a circle.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    artifacts: Vec<Artifact>,
    uncounted: Vec<Uncounted>,
    /// Each with the index of its artifact.
    records: Vec<(usize, RecordedVerification)>,
    by_id: HashMap<String, usize>,
    /// For each artifact, those that trace to it.
    beneath: Vec<Vec<usize>>,
    /// Each lower and higher artifact that a link joins which is not just `partly-up`.
    whole_links: HashSet<(usize, usize)>,
    /// Every artifact, after all that are beneath it.
    bottom_up: Vec<usize>,
}

impl Requirements {
    /// Checks the artifacts that a matrix carries.
    pub fn new(artifacts: Vec<Artifact>) -> Result<Self> {
        Self::link(artifacts, Vec::new(), |_| "the matrix")
    }

    /// `origin` names the file that each artifact came from.
    pub fn link<'a>(
        artifacts: Vec<Artifact>,
        uncounted: Vec<Uncounted>,
        origin: impl Fn(usize) -> &'a str,
    ) -> Result<Self> {
        ensure!(artifacts.len() <= MAX_ARTIFACTS, "there are more than {MAX_ARTIFACTS} requirements and other items");
        let mut all = Self { beneath: vec![Vec::new(); artifacts.len()], artifacts, uncounted, ..Self::default() };
        for (index, Artifact { id, title, .. }) in all.artifacts.iter().enumerate() {
            ensure!(!id.is_empty(), "{}: the item titled `{title}` has an empty id", origin(index));
            if let Some(first) = all.by_id.insert(id.clone(), index) {
                bail!("the id `{id}` is used twice: in {}, and again in {}", origin(first), origin(index));
            }
        }
        let mut lower_and_higher = BTreeSet::new();
        for (index, artifact) in all.artifacts.iter().enumerate() {
            for link in &artifact.links {
                let source = || format!("{}: `{}` {} an unknown id", origin(index), artifact.id, link.kind);
                let target = all.index(&link.target).with_context(source)?;
                let ends = match link.flow() {
                    Flow::Up | Flow::PartlyUp => (index, target),
                    Flow::Down => (target, index),
                    Flow::None => continue,
                };
                lower_and_higher.insert(ends);
                if link.flow() != Flow::PartlyUp {
                    all.whole_links.insert(ends);
                }
            }
        }
        let mut above = vec![Vec::new(); all.artifacts.len()];
        for (lower, higher) in lower_and_higher {
            all.beneath[higher].push(lower);
            above[lower].push(higher);
        }
        all.bottom_up = all.order(&above, origin)?;
        Ok(all)
    }

    fn order<'a>(&self, above: &[Vec<usize>], origin: impl Fn(usize) -> &'a str) -> Result<Vec<usize>> {
        let mut waiting: Vec<usize> = self.beneath.iter().map(Vec::len).collect();
        let mut layer: Vec<usize> = (0..waiting.len()).filter(|&index| waiting[index] == 0).collect();
        let mut order = Vec::new();
        for _ in 0..=MAX_DEPTH {
            let targets = layer.iter().flat_map(|&index| above[index].iter().copied());
            let ready = targets.filter(|&target| {
                waiting[target] -= 1;
                waiting[target] == 0
            });
            let next = ready.collect();
            order.extend(std::mem::replace(&mut layer, next));
        }
        if let Some(&top) = layer.first() {
            bail!(
                "{}: the chain of links to `{}` is longer than the limit of {MAX_DEPTH}",
                origin(top),
                self.artifacts[top].id
            );
        }
        let Some(mut index) = waiting.iter().position(|&count| count > 0) else { return Ok(order) };
        // Whatever still waits has something beneath it that waits too, so going down ends in a circle.
        while waiting[index] != usize::MAX {
            waiting[index] = usize::MAX;
            index = self.beneath[index].iter().copied().find(|&lower| waiting[lower] > 0).unwrap_or(index);
        }
        bail!("{}: the links from `{}` lead back to it", origin(index), self.artifacts[index].id)
    }

    /// Adds what is verified without a test. Fails on an id that no file defines, and where nobody approved it.
    pub fn with_records(mut self, records: Vec<RecordedVerification>) -> Result<Self> {
        for record in records {
            let named = || format!("the {} in {}", record.method.name(), record.record);
            let index =
                self.index(&record.requirement).with_context(|| format!("{} verifies an unknown id", named()))?;
            ensure!(crate::text::is_an_approver(&record.approved_by), "{} names nobody in `approved_by`", named());
            self.records.push((index, record));
        }
        Ok(self)
    }

    pub(super) fn records(&self) -> &[(usize, RecordedVerification)] {
        &self.records
    }

    /// Fails on an id that no file defines, so that a suite can refuse it before it builds anything.
    pub fn check_verifies(&self, test: &str, ids: &[String]) -> Result<()> {
        self.verified_by(test, ids).map(drop)
    }

    pub(super) fn verified_by(&self, test: &str, ids: &[String]) -> Result<Vec<usize>> {
        let indices: Result<_> = ids.iter().map(|id| self.index(id)).collect();
        indices.with_context(|| format!("test `{test}` verifies an unknown id"))
    }

    fn index(&self, id: &str) -> Result<usize> {
        self.by_id.get(id).copied().with_context(|| {
            let known = self.artifacts.iter().map(|artifact| artifact.id.as_str());
            format!("no requirements file defines `{id}`.{}", did_you_mean(id, known))
        })
    }

    pub fn artifacts(&self) -> &[Artifact] {
        &self.artifacts
    }

    pub fn uncounted(&self) -> &[Uncounted] {
        &self.uncounted
    }

    pub(super) fn can_verify(&self, lower: usize, higher: usize) -> bool {
        self.whole_links.contains(&(lower, higher))
    }

    pub(super) fn beneath(&self, index: usize) -> &[usize] {
        &self.beneath[index]
    }

    pub(super) fn bottom_up(&self) -> &[usize] {
        &self.bottom_up
    }
}
