//! Finds the entry points of a verdict's binaries: those of the kind that its tests already use.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use regex::bytes::Regex;
use walrus::{ExportItem, FunctionId, Module, ValType};
use wasmparser::Parser;

use super::arena::{self, export_name};
use super::graph::CallGraph;
use super::library::{self, cannot_make, domain_of, wasm_type};
use super::{Approach, Entries, Entry, Form, rust, typed};
use crate::explore::code::parse;
use crate::explore::gaps::Gaps;
use crate::explore::input::{Call, Domain, Input, Value, parse_integer};
use crate::suite::Baseline;
use witness_run::{Action, TestSpec, TrialRunner, typed_values};
use witness_wasm::demangle;
use witness_wasm::signatures::{Signature, Signatures};

/// How many arguments a command is given, unless a test gives it more.
const ARGUMENTS: usize = 4;
const MAX_WORDS: usize = 2000;
const MAX_WORD_BYTES: usize = 128;
const INPUT_IMPORTS: [&str; 2] = ["args_get", "fd_read"];
/// How the functions of a C test program's own frame start.
const TEST_NAMES: [&str; 4] = ["main", "test", "setUp", "tearDown"];

pub fn survey(baseline: &Baseline, gaps: &Gaps) -> Result<Entries> {
    let approaches = vec![Approach::default(); gaps.list.len()];
    let entries = Entries { approaches, words: words(baseline)?, ..Entries::default() };
    let items = &rust::Items::read(baseline.sources);
    let mut survey = Survey { baseline, gaps, entries, exposed: HashMap::new(), items };
    (0..baseline.originals.len()).try_for_each(|binary| survey.add_binary(binary))?;
    link_methods(&mut survey.entries);
    Ok(survey.entries)
}

fn link_methods(entries: &mut Entries) {
    let receiver = |entry: usize| Some(entries.list[entry].rust()?.receiver?.layout);
    let mut mutators: Vec<usize> = (0..entries.list.len()).collect();
    mutators.retain(|&entry| entries.list[entry].rust().is_some_and(rust::Function::changes_receiver));
    let of_entry = |entry: usize| {
        let is_for_it = |other: &usize| receiver(*other) == receiver(entry) && entries.can_share(entry, *other);
        mutators.iter().copied().filter(is_for_it).collect()
    };
    let all: Vec<Vec<usize>> = (0..entries.list.len()).map(of_entry).collect();
    for (entry, mutators) in entries.list.iter_mut().zip(all) {
        entry.mutators = mutators;
    }
}

/// The common escapes of C and Rust.
fn unescaped(literal: &[u8]) -> Vec<u8> {
    let (mut text, mut rest) = (Vec::new(), literal);
    while let Some((&first, tail)) = rest.split_first() {
        let hex = tail.get(1..3).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        let (byte, more) = match (first, tail.first(), hex) {
            (b'\\', Some(b'x'), Some(byte)) => (byte, 3),
            (b'\\', Some(b'n'), _) => (b'\n', 1),
            (b'\\', Some(b'r'), _) => (b'\r', 1),
            (b'\\', Some(b't'), _) => (b'\t', 1),
            (b'\\', Some(b'0'), _) => (0, 1),
            (b'\\', Some(&other), _) => (other, 1),
            _ => (first, 0),
        };
        text.push(byte);
        rest = &tail[more..];
    }
    text
}

fn words(baseline: &Baseline) -> Result<Vec<Vec<u8>>> {
    let literal = Regex::new(r#""((?:[^"\\\n]|\\.)*)""#)?;
    let texts = baseline.test_sources.values().chain(baseline.sources.values());
    let found = texts.flat_map(|text| literal.captures_iter(text)).map(|found| unescaped(&found[1]));
    let mut seen = BTreeSet::new();
    Ok(found
        .filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()) && seen.insert(word.clone()))
        .take(MAX_WORDS)
        .collect())
}

struct Survey<'a> {
    baseline: &'a Baseline<'a>,
    gaps: &'a Gaps<'a>,
    entries: Entries,
    /// The entries of each library function, by its symbol. One program's copy stands for all, unless it needs other
    /// functions of its program.
    exposed: HashMap<String, Vec<usize>>,
    items: &'a rust::Items,
}

/// For each function that was looked at, by its index: its entries, or why it has none.
type Found = BTreeMap<usize, Result<Vec<usize>, String>>;

impl<'a> Survey<'a> {
    fn tests(&self, binary: usize) -> impl Iterator<Item = &'a TestSpec> + use<'a> {
        self.baseline.tests.iter().filter(move |test| test.binary == binary)
    }

    fn add(&mut self, entry: Entry) -> usize {
        self.entries.list.push(entry);
        self.entries.list.len() - 1
    }

    fn add_binary(&mut self, binary: usize) -> Result<()> {
        let (Baseline { verdict, manifest, originals, instrumented, options, .. }, first) =
            (self.baseline, self.entries.list.len());
        let has_calls = self.tests(binary).any(|test| matches!(test.action, Action::Calls(_)));
        let has_commands = verdict.tests.iter().any(|test| test.args.is_some() && test.invoke.is_none())
            && self.tests(binary).any(|test| test.action == Action::Command);
        let runner = || TrialRunner::new(&instrumented[binary], &manifest.binaries[binary].cores, options.clone());
        if Parser::is_component(&originals[binary]) {
            let runner = runner()?;
            let refusals = self.add_typed(binary, &runner);
            self.add_seeds(binary, &runner);
            if has_commands {
                self.add_command(binary);
            }
            self.entries.keeps_state = true;
            for approach in &mut self.entries.approaches {
                approach.entries.extend(first..self.entries.list.len());
                approach.refusals.extend(refusals.iter().cloned());
            }
            return Ok(());
        }
        let mut module = parse(&originals[binary])?;
        // Debug information that cannot be read only costs the types.
        let signatures = Signatures::read(&originals[binary], manifest).unwrap_or_default();
        let is_variable = |global: &walrus::Global| global.mutable && global.name.as_deref() != Some("__stack_pointer");
        self.entries.keeps_state |= signatures.has_variables
            || !signatures.has_types() && !module.memories.is_empty()
            || module.globals.iter().any(is_variable)
            || !self.baseline.report.setting.stubbed_imports.is_empty();
        let reads_input = module.imports.iter().any(|import| INPUT_IMPORTS.contains(&import.name.as_str()));
        let command = (has_commands && reads_input).then(|| self.add_command(binary));
        let found = if has_calls {
            let runner = runner()?;
            let found = self.add_exports(binary, &module, &signatures, &runner);
            self.add_seeds(binary, &runner);
            found
        } else if command.is_none() && arena::has_room(&mut module) {
            self.add_library(binary, &module, &signatures)
        } else {
            Found::new()
        };
        self.trace_approaches(binary, &CallGraph::of(&module), &found, command, has_calls);
        Ok(())
    }

    fn trace_approaches(
        &mut self,
        binary: usize,
        graph: &CallGraph,
        found: &Found,
        command: Option<usize>,
        are_exports: bool,
    ) {
        let manifest = self.baseline.manifest;
        let is_here = |id: &&u32| manifest.binaries[binary].cores.iter().any(|core| core.branches.contains(id));
        let mut leading_to = HashMap::new();
        for (gap, approach) in self.gaps.list.iter().zip(&mut self.entries.approaches) {
            let own =
                gap.branches.iter().filter(is_here).filter_map(|&id| manifest.branches[id as usize].function_index);
            let own: BTreeSet<usize> = own.map(|index| index as usize).collect();
            let mut leading = BTreeSet::new();
            for &function in &own {
                leading
                    .extend(leading_to.entry(function).or_insert_with(|| graph.leading_to(function)).iter().copied());
            }
            // In a test program, the pointers that lead there are those of the tests.
            let is_indirect = are_exports && (gap.branches.is_empty() || !leading.is_disjoint(&graph.in_tables));
            let in_order = own.iter().chain(leading.difference(&own));
            for function in in_order.chain(found.keys().filter(|_| is_indirect)).filter_map(|index| found.get(index)) {
                match function {
                    Ok(entries) => approach.entries.extend(entries),
                    Err(refusal) if !approach.refusals.contains(refusal) => approach.refusals.push(refusal.clone()),
                    Err(_) => {}
                }
            }
            approach.entries.extend(command);
            let direct = own.iter().filter_map(|index| found.get(index)?.as_ref().ok()).flatten();
            approach.own.extend(direct.filter(|&&entry| self.entries.list[entry].rust().is_some()));
            let own_entries: Option<BTreeSet<usize>> =
                own.iter().map(|index| found.get(index)?.as_ref().ok()?.first().copied()).collect();
            let is_closed = are_exports && !is_indirect && approach.refusals.is_empty();
            let reads_outside = |(index, entry): (&usize, &Result<Vec<usize>, String>)| {
                graph.reading_outside.contains(index)
                    && entry.as_ref().is_ok_and(|own| approach.entries.contains(&own[0]))
            };
            let gates = own_entries.or_else(|| is_closed.then(|| approach.entries.clone()));
            let gates = gates.filter(|_| !found.iter().any(reads_outside));
            // Copies in other programs may be other code.
            if manifest.binaries.len() == 1
                || manifest.inventory.decisions.get(gap.owner).is_some_and(|d| d.instantiations.is_empty())
            {
                approach.gates.extend(gates.unwrap_or_default());
            }
        }
    }

    fn add_command(&mut self, binary: usize) -> usize {
        let tests: Vec<_> = self.tests(binary).filter(|test| test.action == Action::Command).collect();
        let most = tests.iter().map(|test| test.environment.args.len()).fold(ARGUMENTS, usize::max);
        let mut domains = vec![Domain::Text { may_hold_nul: true }, Domain::below(most + 1)];
        domains.resize(2 + most, Domain::Text { may_hold_nul: false });
        let entry = self.add(Entry::new("command", binary, domains, false, Form::Command));
        for environment in tests.iter().map(|test| &test.environment) {
            let text = |text: &String| Value::Bytes(text.clone().into());
            let given = [text(&environment.stdin), Value::Integer(environment.args.len() as i128)];
            let mut seed = vec![self.entries.simplest_call(entry)];
            for (parameter, value) in given.into_iter().chain(environment.args.iter().map(text)).enumerate() {
                seed = self.entries.with(&seed, (0, parameter), value).unwrap_or(seed);
            }
            self.entries.seeds.push(seed);
        }
        entry
    }

    /// Gives the refusals.
    fn add_typed(&mut self, binary: usize, runner: &TrialRunner) -> Vec<String> {
        let mut refusals = Vec::new();
        for (name, signature) in runner.typed_exports() {
            let (types, mut flat) = (Vec::from_iter(signature.params().map(|(_, ty)| ty)), Vec::new());
            let can_write = signature.results().all(|ty| typed_values::check_writable(&ty).is_ok());
            if !can_write || types.iter().try_for_each(|ty| typed::flatten(ty, None, &mut flat)).is_none() {
                refusals.push(format!("`{name}`: it takes or returns a resource, or takes too large a value"));
                continue;
            }
            let (domains, is_whole) =
                (flat.into_iter().map(|(domain, _)| domain).collect(), types.iter().all(typed::is_whole));
            self.add(Entry::new(name, binary, domains, is_whole, Form::Typed(types)));
        }
        refusals
    }

    fn add_exports(&mut self, binary: usize, module: &Module, signatures: &Signatures, runner: &TrialRunner) -> Found {
        let mut tested: HashMap<&str, Vec<&str>> = HashMap::new();
        for (name, arguments) in self.tests(binary).flat_map(calls_of).filter_map(|call| runner.split(call)) {
            tested.entry(name).or_default().push(arguments);
        }
        let mut found = Found::new();
        for export in module.exports.iter() {
            let (name, ExportItem::Function(id)) = (export.name.as_str(), export.item) else { continue };
            let signature = symbol(module, id).and_then(|symbol| signatures.get(&symbol)).or(signatures.get(name));
            let is_runtime = name.starts_with("__") || ["_start", "_initialize", "cabi_realloc"].contains(&name);
            if is_runtime && !tested.contains_key(name) {
                continue;
            }
            let compiled = module.types.get(module.funcs.get(id).ty()).params();
            let entry = export_domains(compiled, signature, tested.get(name).map_or(&[], Vec::as_slice));
            let entry = entry.map_err(|why| format!("`{name}`: {why}")).map(|(domains, is_whole)| {
                let form = Form::Export(signature.and_then(|signature| Some(signature.result.clone()?.shape)));
                self.add(Entry::new(name, binary, domains, is_whole, form))
            });
            // What the toolchain exports, such as `memset`, is called only if it leads to a gap.
            if let (Ok(entry), true) = (&entry, signature.is_some() || !signatures.has_types()) {
                self.entries.seeds.push(vec![self.entries.simplest_call(*entry)]);
            }
            found.entry(id.index()).or_insert(entry.map(|entry| vec![entry]));
        }
        found
    }

    fn add_seeds(&mut self, binary: usize, runner: &TrialRunner) {
        let call = |text: &String| {
            let (name, arguments) = runner.split(text)?;
            let entry = self.entries.list.iter().position(|entry| entry.binary == binary && entry.name == name)?;
            let Entry { form, domains, .. } = &self.entries.list[entry];
            let values = if let Form::Typed(types) = form {
                let (given, mut flat) = (typed_values::parse(types.iter().cloned(), arguments).ok()?, Vec::new());
                types.iter().zip(&given).try_for_each(|(ty, given)| typed::flatten(ty, Some(given), &mut flat))?;
                flat.into_iter().map(|(_, value)| value).collect()
            } else {
                domains
                    .iter()
                    .zip(arguments.split(','))
                    .map(|(domain, word)| domain.parse(word))
                    .collect::<Option<_>>()?
            };
            Some(Call { entry, values })
        };
        let seeds = self.tests(binary).filter_map(|test| calls_of(test).iter().map(call).collect::<Option<Input>>());
        let seeds: Vec<Input> = seeds.filter(|seed| !seed.is_empty()).collect();
        self.entries.keeps_state |= seeds.iter().any(|seed| seed.len() > 1);
        self.entries.seeds.splice(0..0, seeds);
    }

    fn add_library(&mut self, binary: usize, module: &Module, signatures: &Signatures) -> Found {
        let Baseline { manifest, sources, .. } = self.baseline;
        let (mut indices, mut functions) = (Vec::new(), Vec::new());
        for (id, function) in module.funcs.iter_local() {
            let Some(symbol) = symbol(module, id) else { continue };
            let Some(signature) = signatures.get(&symbol) else { continue };
            let is_frame = !signature.is_rust && TEST_NAMES.iter().any(|start| signature.name.starts_with(start));
            let is_test =
                self.items.function(&signature.file, &signature.name, signature.line).is_some_and(|own| own.is_test);
            let is_closure = signature.name.starts_with('{');
            if !is_frame && !is_test && !is_closure && sources.contains_key(&signature.file) {
                indices.push(id.index());
                functions.push((symbol, signature, module.types.get(function.ty())));
            }
        }
        let mut names = module.funcs.iter().filter_map(|function| function.name.as_deref());
        let has_heap = names.any(|name| name.contains(rust::ALLOCATOR) && export_name(name) == rust::ALLOCATOR);
        let program = rust::Program::new(self.items, &signatures.layouts, &functions, has_heap);
        let is_optimised = manifest.inventory.premises.units.iter().any(|unit| unit.is_optimised);

        let (mut found, mut here) = (Found::new(), HashMap::new());
        for (index, (symbol, signature, compiled)) in indices.into_iter().zip(&functions) {
            if let Some(known) = self.exposed.get(symbol).or(here.get(symbol)) {
                found.insert(index, Ok(known.clone()));
                continue;
            }
            let entries = if is_optimised || signature.is_optimised {
                Err("it is optimised, so it may rely on what its callers pass".to_owned())
            } else if signature.is_rust {
                rust::Function::new(symbol, signature, compiled, &program, &signatures.layouts).map(|function| {
                    let entry = |own: rust::Function| {
                        Entry::new(symbol, binary, own.domains(), own.is_whole, Form::Rust(Box::new(own)))
                    };
                    let fed = function.fed();
                    [function].into_iter().chain(fed).map(entry).collect()
                })
            } else {
                library::Function::new(signature, compiled).map(|(function, domains)| {
                    vec![Entry::new(symbol, binary, domains, true, Form::C(Box::new(function)))]
                })
            };
            let added = entries.map_err(|why| format!("`{symbol}`: {why}")).map(|entries: Vec<Entry>| {
                let needs_others = entries[0].rust().is_some_and(|own| own.constructors().next().is_some());
                let added: Vec<usize> = entries.into_iter().map(|entry| self.add(entry)).collect();
                for &entry in &added {
                    self.entries.seeds.push(vec![self.entries.simplest_call(entry)]);
                }
                if needs_others { &mut here } else { &mut self.exposed }.insert(symbol.clone(), added.clone());
                added
            });
            found.insert(index, added);
        }
        found
    }
}

fn calls_of(test: &TestSpec) -> &[String] {
    if let Action::Calls(calls) = &test.action { calls } else { &[] }
}

fn symbol(module: &Module, id: FunctionId) -> Option<String> {
    module.funcs.get(id).name.as_deref().map(demangle)
}

/// A pointer keeps to the values that tests give it, which `tested` holds. Also says whether none had to.
fn export_domains(
    compiled: &[ValType],
    signature: Option<&Signature>,
    tested: &[&str],
) -> Result<(Vec<Domain>, bool), String> {
    let (mut domains, mut is_whole) = (Vec::new(), true);
    for (index, &ty) in compiled.iter().enumerate() {
        let domain = match (signature, ty) {
            (Some(Signature { parameters, .. }), _) if parameters.len() == compiled.len() => {
                let (name, declared) = &parameters[index];
                let domain = domain_of(&declared.shape).filter(|_| wasm_type(&declared.shape) == ty);
                domain.ok_or_else(|| cannot_make(name, declared))
            }
            // Line tables alone name no parameters.
            (Some(signature), _) if !signature.parameters.is_empty() || signature.result.is_some() => {
                Err("it takes or returns a value through memory".to_owned())
            }
            (_, ValType::I32 | ValType::I64) => Ok(Domain::integer(if ty == ValType::I32 { 32 } else { 64 }, true)),
            (_, ValType::F32 | ValType::F64) => Ok(Domain::Float { is_single: ty == ValType::F32 }),
            _ => return Err(format!("witness cannot make a value of type {ty}")),
        };
        is_whole &= domain.is_ok();
        let given = tested.iter().filter_map(|arguments| parse_integer(arguments.split(',').nth(index)?.trim()));
        let given = Vec::from_iter(given.collect::<BTreeSet<_>>());
        domains.push(domain.or_else(|why| if given.is_empty() { Err(why) } else { Ok(Domain::OneOf(given)) })?);
    }
    Ok((domains, is_whole))
}
