//! From the inputs that the search kept to suggestions and findings. Only a confirmed run makes a claim.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use rayon::prelude::*;
use witness_io::log;

use super::choose::choose;
use super::entries::{Entry, Form, command_line, library};
use super::gaps::{Facts, Gaps, Tally};
use super::input::Input;
use super::print::{self, describe};
use super::results::{Exploration, Finding, Found, Invocation, Language, Test};
use super::sandbox::{Confirmed, Sandbox};
use super::search::{Fault, Kept, fault_of};
use super::shrink::shrink;
use crate::suite::Baseline;
use witness_run::{End, Tried};
use witness_wasm::demangle;

const MAX_TRAPS: usize = 50;
/// Each takes seconds to confirm.
const MAX_HANGS: usize = 4;
const RUNTIME_NAMES: [&str; 7] = ["core::", "std::", "alloc::", "__", "rust_", "abort", "panic"];

pub struct Suggester<'a> {
    pub baseline: &'a Baseline<'a>,
    pub gaps: &'a Gaps<'a>,
    pub sandbox: &'a Sandbox<'a>,
}

struct Suggested {
    input: Input,
    name: String,
    tried: Tried,
}

impl Suggester<'_> {
    fn last_entry(&self, input: &Input) -> &Entry {
        &self.sandbox.entries.list[input[input.len() - 1].entry]
    }

    fn confirm(&self, input: &Input) -> Result<Option<Confirmed>> {
        Ok(self.sandbox.confirm(input)?.filter(|run| self.sandbox.has_ended_well(input, &run.tried.end)))
    }

    fn simplest(&self, input: &Input, duties: &Facts) -> Input {
        let mut judged = HashMap::new();
        shrink(self.sandbox.entries, input.clone(), |smaller| {
            let sighting = self.sandbox.sight(smaller).ok().flatten();
            sighting.filter(|seen| self.sandbox.has_ended_well(smaller, &seen.end)).is_some_and(|seen| {
                let holds = |slots: &Vec<_>| self.sandbox.facts(slots).is_ok_and(|facts| duties.is_subset(&facts));
                *judged.entry(seen.slots).or_insert_with_key(holds)
            })
        })
    }

    /// Gives the gaps that they close.
    pub fn add_suggestions(&self, kept: &[Kept], out: &mut Exploration) -> Result<BTreeSet<usize>> {
        let duties = Vec::from_iter(choose(self.gaps, kept).duties);
        let confirm = |(index, duties): &(usize, Facts)| {
            let input = self.simplest(&kept[*index].input, duties);
            Ok(self.confirm(&input)?.map(|Confirmed { tried, facts }| (Kept { input, facts }, tried)))
        };
        let confirmed: Vec<_> = duties.par_iter().map(confirm).collect::<Result<_>>()?;
        let (kept, runs): (Vec<Kept>, Vec<Tried>) = confirmed.into_iter().flatten().unzip();
        let chosen = choose(self.gaps, &kept);

        let mut names: BTreeSet<String> =
            self.baseline.tests.iter().filter_map(|test| test.name.rsplit("::").next()).map(str::to_owned).collect();
        let used = kept.into_iter().zip(runs).enumerate().filter(|(index, _)| chosen.duties.contains_key(index));
        let tests: BTreeMap<usize, Suggested> = used
            .map(|(index, (Kept { input, .. }, tried))| {
                (index, Suggested { name: self.name(&input, &mut names), input, tried })
            })
            .collect();
        let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for (&gap, closers) in &chosen.closers {
            groups.entry(closers.iter().copied().collect()).or_default().push(gap);
        }
        out.tests.extend(tests.keys().map(|&index| self.test(index, &tests, &groups)));

        let mut alone = BTreeMap::new();
        for (members, closed) in groups.iter().filter(|(members, _)| members.len() == 1) {
            alone.insert(members[0], out.found.len());
            out.found.push(self.found(&tests[&members[0]], closed));
        }
        for (members, closed) in groups.iter().filter(|(members, _)| members.len() == 2) {
            let [first, second] = [0, 1].map(|member| &tests[&members[member]]);
            let found = self.joined(first, second, closed)?.unwrap_or_else(|| {
                let needs = *alone.entry(members[0]).or_insert_with(|| {
                    out.found.push(self.found(first, &[]));
                    out.found.len() - 1
                });
                Found { needs: Some(needs), ..self.found(second, closed) }
            });
            out.found.push(found);
        }
        Ok(chosen.closers.into_keys().collect())
    }

    /// Both halves of a pair as one list of calls, if they still close the gaps on one instance.
    fn joined(&self, a: &Suggested, b: &Suggested, closed: &[usize]) -> Result<Option<Found>> {
        let can_share = self.sandbox.entries.can_share(a.input[0].entry, b.input[0].entry);
        for [first, second] in [[a, b], [b, a]].into_iter().filter(|_| can_share) {
            let input = [first.input.clone(), second.input.clone()].concat();
            let Some(Confirmed { tried, facts }) = self.confirm(&input)? else { continue };
            if closed.iter().all(|&gap| Tally::closes(self.gaps, gap, &facts)) {
                let found = self.found(&Suggested { input, name: String::new(), tried }, closed);
                return Ok(Some(Found { tests: vec![first.name.clone(), second.name.clone()], ..found }));
            }
        }
        Ok(None)
    }

    fn name(&self, input: &Input, taken: &mut BTreeSet<String>) -> String {
        let entry = self.last_entry(input);
        let own = entry.label().rsplit([':', '#']).next().unwrap_or_default();
        let own = own.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let start = if self.language(entry) == Language::C { "test_explored" } else { "explored" };
        (1..)
            .map(|number| format!("{start}_{own}_{number}"))
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default()
    }

    fn language(&self, entry: &Entry) -> Language {
        match &entry.form {
            Form::Library(function) if function.signature.is_rust => Language::Rust,
            Form::Library(_) => Language::C,
            _ => Language::Toml,
        }
    }

    fn invocation(&self, input: &Input) -> Invocation {
        let (entry, programs) = (self.last_entry(input), &self.baseline.programs);
        let (args, stdin) = matches!(entry.form, Form::Command).then(|| command_line(&input[0].values)).unzip();
        Invocation {
            verdict: self.baseline.verdict.name.clone(),
            program: (programs.len() > 1 && self.language(entry) != Language::Rust)
                .then(|| programs[entry.binary].to_owned()),
            invoke: input.iter().filter_map(|call| self.sandbox.entries.list[call.entry].write(&call.values)).collect(),
            args,
            stdin,
        }
    }

    fn result(&self, Suggested { input, tried, .. }: &Suggested) -> Option<String> {
        match (&tried.end, &self.last_entry(input).form) {
            (End::Exited(status), _) => Some(status.to_string()),
            (End::Returned(results), Form::Library(function)) => function.result(results, &tried.placed),
            (End::Returned(results), _) => Some(results.clone()).filter(|results| !results.is_empty()),
            _ => None,
        }
    }

    fn found(&self, test: &Suggested, closed: &[usize]) -> Found {
        let closes = closed.iter().map(|&gap| self.gaps.list[gap].named.clone()).collect();
        Found {
            invocation: self.invocation(&test.input),
            result: self.result(test),
            closes,
            needs: None,
            tests: vec![test.name.clone()],
        }
    }

    fn test(
        &self,
        index: usize,
        tests: &BTreeMap<usize, Suggested>,
        groups: &BTreeMap<Vec<usize>, Vec<usize>>,
    ) -> Test {
        let test = &tests[&index];
        let (entry, invocation) = (self.last_entry(&test.input), self.invocation(&test.input));
        let mut purpose = vec![match (&entry.form, &invocation.program) {
            (Form::Library(function), _) if function.signature.is_rust => {
                format!("For the end of {}.", function.signature.file)
            }
            (Form::Library(_), program) => {
                format!("For the tests of {}.", program.as_ref().unwrap_or(&invocation.verdict))
            }
            _ => format!("For the verdict {}.", invocation.verdict),
        }];
        for (members, closed) in groups.iter().filter(|(members, _)| members.contains(&index)) {
            let partner = members.iter().find(|&&other| other != index).map(|other| &tests[other].name);
            let start = partner.map_or("Closes".to_owned(), |partner| format!("With {partner}, closes"));
            purpose.extend(closed.iter().map(|&gap| format!("{start} the {}.", describe(&self.gaps.list[gap].named))));
        }
        let mut observed = match (self.result(test), &entry.form) {
            (Some(status), Form::Command) => format!("it exited with {status}"),
            (Some(result), Form::Export(Some(shape))) => {
                match library::shown(shape, &result).filter(|shown| *shown != result) {
                    Some(shown) => format!("it returned {result} ({shown})"),
                    None => format!("it returned {result}"),
                }
            }
            (result, _) => format!("it returned {:.200}", result.as_deref().unwrap_or("nothing")),
        };
        if !test.tried.stdout.is_empty() {
            observed += &format!(", and printed {:?}", format!("{:.200}", test.tried.stdout));
        }
        let language = self.language(entry);
        let code = print::test(language, &test.name, &invocation, &purpose, &observed);
        Test { verdict: invocation.verdict, name: test.name.clone(), language, code }
    }

    pub fn add_findings(&self, faults: &BTreeMap<Fault, Input>, out: &mut Exploration) -> Result<()> {
        let (hangs, traps): (Vec<_>, Vec<_>) = faults.iter().partition(|((_, places), _)| places.is_empty());
        let left_out = traps.len().saturating_sub(MAX_TRAPS) + hangs.len().saturating_sub(MAX_HANGS);
        if left_out > 0 {
            log!(
                "warning: {}: {left_out} more inputs trap or run long, and are not listed",
                self.baseline.verdict.name
            );
        }
        let listed: Vec<_> = traps.into_iter().take(MAX_TRAPS).chain(hangs.into_iter().take(MAX_HANGS)).collect();
        let findings: Vec<_> =
            listed.par_iter().map(|(fault, input)| self.finding(fault, input)).collect::<Result<_>>()?;
        out.findings.extend(findings.into_iter().flatten());
        Ok(())
    }

    fn finding(&self, fault: &Fault, input: &Input) -> Result<Option<Finding>> {
        let fails_alike = |smaller: &Input| {
            let end = self.sandbox.sight(smaller).ok().flatten().map(|sighting| sighting.end);
            end.is_some_and(|end| !self.sandbox.has_ended_well(smaller, &end) && fault_of(smaller, &end) == *fault)
        };
        // The least input that uses up a trial's fuel may still end in time. Then only calls are taken out.
        for keeps_values in [false, true] {
            let is_allowed = |smaller: &Input| !keeps_values || smaller.iter().all(|call| input.contains(call));
            let input =
                &shrink(self.sandbox.entries, input.clone(), |smaller| is_allowed(smaller) && fails_alike(smaller));
            let end = self.sandbox.confirm(input)?.map(|run| run.tried.end);
            let (kind, detail) = match end.filter(|end| !self.sandbox.has_ended_well(input, end)) {
                Some(End::Trapped { cause, frames }) => {
                    let mut names = frames.iter().map(|(name, _)| demangle(name));
                    let own = names.find(|name| !RUNTIME_NAMES.iter().any(|start| name.starts_with(start)));
                    ("trap", format!("it traps{}: {cause}", own.map(|name| format!(" in {name}")).unwrap_or_default()))
                }
                Some(End::Exited(status)) => ("exit", format!("it ends the program, with status {status}")),
                Some(_) => ("hang", format!("it hangs: it was stopped after {:?}", self.sandbox.patience())),
                None => continue,
            };
            return Ok(Some(Finding { invocation: self.invocation(input), kind, detail }));
        }
        Ok(None)
    }
}
