//! Source level: matches the decisions of the source to a function's unoptimised code.

mod eager;
mod fit;
mod operation;
mod polarity;
mod routes;
mod sites;
mod value;
mod view;

use std::collections::HashSet;

use view::View;

use super::find::{Guards, Shown, Traced};
use super::read::{Compiled, Kind};
use crate::internal::source::{Decision, Role};
use crate::internal::wasm::files::Sources;

/// A decision of a source file's outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DecisionId {
    pub file: u32,
    pub index: usize,
}

/// One copy of a source decision whose graph agrees with the source's.
pub struct Match {
    pub id: DecisionId,
    pub frame: usize,
    pub traced: Traced,
    /// For each atom, its value if the compiler knew it.
    pub constants: Vec<Option<bool>>,
}

#[derive(Default)]
pub struct Matches {
    pub found: Vec<Match>,
    /// Decisions that have code here which does not agree, and why.
    pub failed: Vec<(DecisionId, &'static str)>,
    /// The branches that stand for nothing but these decisions.
    pub claimed: HashSet<usize>,
    /// The values that they read.
    pub spent: HashSet<usize>,
}

/// What is being matched, and against what.
#[derive(Clone, Copy)]
struct Subject<'a> {
    function: &'a Compiled<'a>,
    guards: &'a Guards,
    view: &'a View,
    decision: &'a Decision,
}

pub fn match_decisions(function: &Compiled, guards: &Guards, sources: &Sources) -> Matches {
    let mut matches = Matches::default();
    for view in View::all(function, guards, sources) {
        let Some(outline) = sources.outline(view.file) else { continue };
        for index in view.decisions(outline) {
            let (id, decision) = (DecisionId { file: view.file, index }, &outline.decisions[index]);
            let subject = Subject { function, guards, view: &view, decision };
            if decision.is_inactive || !subject.has_code() {
                if decision.calls_around.iter().any(|&call| view.has_site_at(call)) {
                    matches.failed.push((id, "it is an argument of a macro"));
                }
                continue;
            }
            for sites in subject.copies() {
                match subject.fit(&sites) {
                    Ok(fit) => {
                        matches.claimed.extend(fit.claimed);
                        matches.spent.extend(fit.spent);
                        matches.found.push(Match {
                            id,
                            frame: view.frame,
                            traced: fit.traced,
                            constants: fit.constants,
                        });
                    }
                    Err(reason) => matches.failed.push((id, reason)),
                }
            }
        }
    }
    matches
}

impl Subject<'_> {
    fn has_code(&self) -> bool {
        let is_work = |op: usize| !self.function.code.kind(op).is_passage();
        self.view.ops_in(&self.decision.extent, self.decision.owner).any(is_work)
            || self
                .decision
                .atoms
                .iter()
                .any(|atom| self.view.sites_in(&atom.reach, self.decision.owner).next().is_some())
    }

    /// Tries each way in which compilers translate a decision in this role.
    fn fit(&self, sites: &[Vec<usize>]) -> Result<fit::Fit, &'static str> {
        if let Some(doubt) = self.decision.doubt {
            return Err(doubt);
        }
        let last_has_branch = sites.last().is_some_and(|sites| !sites.is_empty());
        let is_rust = self.function.is_rust;
        let forms: &[fit::Form] = match self.decision.role {
            Role::Value => &[fit::Form::Value, fit::Form::Branches],
            Role::Assert => &[fit::Form::Branches, fit::Form::Value],
            _ if is_rust => &[fit::Form::Branches],
            Role::Loop => &[fit::Form::Value, fit::Form::Branches],
            _ if last_has_branch => &[fit::Form::Branches, fit::Form::Value],
            _ => &[fit::Form::Select, fit::Form::Value, fit::Form::Branches],
        };
        let mut fit =
            forms.iter().find_map(|&form| self.fit_as(form, sites)).ok_or(if sites.iter().all(Vec::is_empty) {
                "the compiler left no branch for it"
            } else {
                "its compiled branches do not have the source's shape"
            })?;
        for (atom, test) in self.decision.atoms.iter().zip(&mut fit.traced.tests) {
            if atom.conditions.len() > 1 && !matches!(test.shown, Shown::Never) {
                test.leaves = self
                    .eager_leaves(atom, &test.shown, &mut fit.spent)
                    .ok_or("its `&` and `|` were compiled into something else")?;
            }
        }
        Ok(fit)
    }

    fn kind(&self, op: usize) -> Kind {
        self.function.code.kind(op)
    }
}
