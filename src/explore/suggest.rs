//! From the inputs that the search kept to suggestions and findings. Only a confirmed run makes a claim.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use rayon::prelude::*;
use witness_io::log;

use super::choose::choose;
use super::entries::{Entry, Form, command_line, library};
use super::gaps::{Fact, Facts, Gaps, Tally};
use super::input::Input;
use super::print::{Draft, describe};
use super::results::{Exploration, Finding, Found, Invocation, Language, Test};
use super::sandbox::{Confirmed, Sandbox};
use super::search::{Fault, Kept, fault_of};
use super::shrink::shrink;
use crate::render::test_case;
use crate::suite::Baseline;
use witness_core::model::sha256_hex;
use witness_run::{Action, End, Tried};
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

impl Suggested {
    fn traps(&self) -> bool {
        matches!(self.tried.end, End::Trapped { .. })
    }
}

impl Suggester<'_> {
    fn last_entry(&self, input: &Input) -> &Entry {
        &self.sandbox.entries.list[input[input.len() - 1].entry]
    }

    fn confirm(&self, input: &Input) -> Result<Option<Confirmed>> {
        let Some(Confirmed { tried, facts }) = self.sandbox.confirm(input, &self.gaps.mutants(|_| true))? else {
            return Ok(None);
        };
        Ok(Some(Confirmed { facts: self.sandbox.credited(self.gaps, input, &tried.end, facts), tried }))
    }

    fn simplest(&self, input: &Input, duties: &Facts) -> Input {
        let mut judged = HashMap::new();
        let mutants =
            duties.iter().filter_map(|fact| if let Fact::Tells(id) = fact { Some(*id) } else { None }).collect();
        shrink(self.sandbox.entries, input.clone(), |smaller| {
            let Ok(seen) = self.sandbox.sight(smaller, &mutants) else { return false };
            let credited = |facts| self.sandbox.credited(self.gaps, smaller, &seen.end, facts);
            let holds =
                |(slots, _): &(Vec<_>, _)| self.sandbox.facts(slots).is_ok_and(|all| duties.is_subset(&credited(all)));
            *judged.entry((seen.slots.clone(), std::mem::discriminant(&seen.end))).or_insert_with_key(holds)
        })
    }

    /// Gives the gaps that they close, and the traps that they expect.
    pub fn add_suggestions(&self, kept: &[Kept], out: &mut Exploration) -> Result<(BTreeSet<usize>, BTreeSet<Fault>)> {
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
                (index, Suggested { name: self.name(&input, &chosen.closed_by(index), &mut names), input, tried })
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
        let expected = tests.values().filter(|test| test.traps()).filter_map(|test| {
            Some(fault_of(&test.input, &self.sandbox.sight(&test.input, &BTreeSet::new()).ok()?.end))
        });
        Ok((chosen.closers.keys().copied().collect(), expected.collect()))
    }

    /// Both halves of a pair as one list of calls, if they still close the gaps on one instance.
    fn joined(&self, a: &Suggested, b: &Suggested, closed: &[usize]) -> Result<Option<Found>> {
        let can_share = self.sandbox.entries.can_share(a.input[0].entry, b.input[0].entry) && !a.traps() && !b.traps();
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

    /// The same input for the same gaps has the same name in every search, and no other has.
    fn name(&self, input: &Input, closed: &[usize], taken: &mut BTreeSet<String>) -> String {
        let entry = self.last_entry(input);
        let own = entry.label().rsplit([':', '#']).next().unwrap_or_default();
        let own = own.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let start = if self.language(entry) == Language::C { "test_explored" } else { "explored" };
        let Invocation { verdict, invoke, args, stdin, .. } = self.invocation(input);
        let keys: Vec<&str> = closed.iter().map(|&gap| self.gaps.list[gap].named.key.as_str()).collect();
        let digest = sha256_hex(serde_json::json!([verdict, invoke, args, stdin, keys]).to_string());
        let name = test_case::unused_name(format!("{start}_{}_{digest:.6}", own.trim_matches('_')), |name| {
            taken.contains(name)
        });
        taken.insert(name.clone());
        name
    }

    fn language(&self, entry: &Entry) -> Language {
        match &entry.form {
            Form::Rust(_) => Language::Rust,
            Form::C(_) => Language::C,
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
            invoke: self.sandbox.entries.write(input),
            args,
            stdin,
        }
    }

    fn result(&self, test: &Suggested) -> Option<String> {
        match &test.tried.end {
            End::Exited(status) => Some(status.to_string()),
            End::Returned(results) => Some(results.clone()).filter(|results| !results.is_empty()),
            End::Trapped { .. } => Some("trap".to_owned()),
            End::Stopped => None,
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
            (Form::Rust(function), _) => format!("For the end of {}.", function.file),
            (Form::C(_), program) => {
                format!("For the tests of {}.", program.as_ref().unwrap_or(&invocation.verdict))
            }
            _ => format!("For the verdict {}.", invocation.verdict),
        }];
        for (members, closed) in groups.iter().filter(|(members, _)| members.contains(&index)) {
            let partner = members.iter().find(|&&other| other != index).map(|other| &tests[other].name);
            let start = partner.map_or("Closes".to_owned(), |partner| format!("With {partner}, closes"));
            purpose.extend(closed.iter().map(|&gap| format!("{start} the {}.", describe(&self.gaps.list[gap].named))));
        }
        let closed = groups.iter().filter(|(members, _)| members.contains(&index)).flat_map(|(_, closed)| closed);
        if closed.into_iter().any(|&gap| self.gaps.list[gap].named.change.is_some()) {
            purpose.push("It catches a mutant only once it checks the result.".to_owned());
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
        if let End::Trapped { cause, .. } = &test.tried.end {
            observed = format!("it trapped: {cause}");
        }
        if !test.tried.stdout.is_empty() {
            observed += &format!(", and printed {:?}", format!("{:.200}", test.tried.stdout));
        }
        let language = self.language(entry);
        let mut cases = self.baseline.tests.iter().filter(|own| own.binary == entry.binary).map(|own| &own.action);
        let model =
            cases.find_map(|action| if let Action::Case { name, .. } = action { Some(name.as_str()) } else { None });
        let setting = &self.baseline.report.setting;
        let draft = Draft { name: &test.name, invocation: &invocation, purpose, observed, traps: test.traps() };
        let (code, registration) = match language {
            Language::Toml => (draft.toml(setting.inline_tests), None),
            Language::Rust => (draft.rust(), None),
            Language::C => draft.c(setting.test_style.filter(|_| model.is_some()), model),
        };
        Test { verdict: invocation.verdict, name: test.name.clone(), language, code, registration }
    }

    pub fn add_findings(
        &self,
        faults: &BTreeMap<Fault, Input>,
        expected: &BTreeSet<Fault>,
        out: &mut Exploration,
    ) -> Result<()> {
        let faults = faults.iter().filter(|(fault, _)| !expected.contains(fault));
        let (hangs, traps): (Vec<_>, Vec<_>) = faults.partition(|((_, places), _)| places.is_empty());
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
            let end = self.sandbox.sight(smaller, &BTreeSet::new()).ok().map(|sighting| sighting.end);
            end.is_some_and(|end| !self.sandbox.has_ended_well(smaller, &end) && fault_of(smaller, &end) == *fault)
        };
        // The least input that uses up a trial's fuel may still end in time. Then only calls are taken out.
        for keeps_values in [false, true] {
            let is_allowed = |smaller: &Input| !keeps_values || smaller.iter().all(|call| input.contains(call));
            let input =
                &shrink(self.sandbox.entries, input.clone(), |smaller| is_allowed(smaller) && fails_alike(smaller));
            let end = self.sandbox.confirm(input, &BTreeSet::new())?.map(|run| run.tried.end);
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
