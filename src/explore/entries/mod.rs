//! The entry points that a new test could call, and how a call of each is run and written.

pub mod arena;
mod graph;
pub mod library;
pub mod rust;
mod survey;
mod typed;

use std::collections::BTreeSet;

pub use survey::survey;
use wasmtime::component::Type;
use witness_wasm::signatures::Shape;

use super::input::{Call, Domain, Input, Position, Value};
use witness_run::typed_values;

pub struct Entry {
    /// The export's name, or the function's symbol.
    pub name: String,
    pub binary: usize,
    pub domains: Vec<Domain>,
    /// The domains hold every valid input.
    pub is_whole: bool,
    pub form: Form,
    /// For a Rust method, the entry points that a test can call first to change its receiver.
    pub mutators: Vec<usize>,
}

pub enum Form {
    /// Of a module, with the type of its result if that is known.
    Export(Option<Shape>),
    /// Of a component.
    Typed(Vec<Type>),
    /// Its values are standard input, the number of arguments, and each argument.
    Command,
    /// A function of a test program, which does not export it.
    C(Box<library::Function>),
    Rust(Box<rust::Function>),
}

/// How calls can get to one gap.
#[derive(Clone, Default)]
pub struct Approach {
    pub entries: BTreeSet<usize>,
    /// Those among them that are the Rust function which holds the gap.
    pub own: Vec<usize>,
    /// Entry points through which every run of the gap's code must pass, if there are such.
    pub gates: BTreeSet<usize>,
    /// Each function that leads there and cannot be called, and why. The gap's own comes first.
    pub refusals: Vec<String>,
}

#[derive(Default)]
pub struct Entries {
    pub list: Vec<Entry>,
    /// One for each gap.
    pub approaches: Vec<Approach>,
    /// The inputs of the existing tests.
    pub seeds: Vec<Input>,
    /// Strings from the tests' sources.
    pub words: Vec<Vec<u8>>,
    /// A call may change what a later one does.
    pub keeps_state: bool,
}

impl Entry {
    pub fn new(name: &str, binary: usize, domains: Vec<Domain>, is_whole: bool, form: Form) -> Self {
        Self { name: name.to_owned(), binary, domains, is_whole, form, mutators: Vec::new() }
    }

    pub fn rust(&self) -> Option<&rust::Function> {
        if let Form::Rust(function) = &self.form { Some(function) } else { None }
    }

    /// How many inputs it has, if they can be listed.
    pub fn size(&self) -> Option<u64> {
        if !self.is_whole && !self.mutators.is_empty() {
            return None;
        }
        self.domains.iter().try_fold(1_u64, |product, domain| product.checked_mul(domain.size()?))
    }

    /// As a person knows it.
    pub fn label(&self) -> &str {
        match &self.form {
            Form::C(function) => &function.signature.name,
            Form::Rust(function) => &function.path,
            _ => &self.name,
        }
    }

    /// The arguments of an export, as a test writes them.
    pub fn arguments(&self, values: &[Value]) -> String {
        if let Form::Typed(types) = &self.form {
            let mut values = values.iter();
            let rebuilt: Vec<_> = types.iter().filter_map(|ty| typed::rebuild(ty, &mut values)).collect();
            return typed_values::write(&rebuilt).unwrap_or_default();
        }
        self.domains.iter().zip(values).map(|(domain, value)| domain.write(value)).collect::<Vec<_>>().join(",")
    }

    /// The call, as `invoke` or the source has it. A command has none, and Rust's are written together.
    fn write(&self, values: &[Value]) -> Option<String> {
        Some(match &self.form {
            Form::Command | Form::Rust(_) => return None,
            Form::C(function) => function.write(&self.domains, values),
            _ if values.is_empty() => self.name.clone(),
            _ => format!("{}:{}", self.name, self.arguments(values)),
        })
    }
}

/// A command's arguments and standard input.
pub fn command_line(values: &[Value]) -> (Vec<String>, String) {
    (values[2..].iter().take(values[1].integer() as usize).map(Value::text).collect(), values[0].text())
}

impl Entries {
    pub fn simplest_call(&self, entry: usize) -> Call {
        Call { entry, values: self.list[entry].domains.iter().map(Domain::simplest).collect() }
    }

    /// Empty unless the calls are of Rust's functions.
    pub fn rust_steps<'a>(&'a self, input: &'a Input) -> Vec<rust::Step<'a>> {
        rust::steps(input.iter().filter_map(|call| Some((self.list[call.entry].rust()?, &call.values[..]))))
    }

    /// The calls, as `invoke` or the source has them.
    pub fn write(&self, input: &Input) -> Vec<String> {
        let others = input.iter().filter_map(|call| self.list[call.entry].write(&call.values));
        others.chain(rust::write(&self.rust_steps(input))).collect()
    }

    /// Those of its values that make a difference, unlike what an `Option` would hold while it is `None`.
    pub fn positions(&self, input: &Input) -> Vec<Position> {
        let (steps, mut positions) = (self.rust_steps(input), Vec::new());
        for (index, call) in input.iter().enumerate() {
            let used = steps.get(index).map_or_else(|| (0..call.values.len()).collect(), |step| step.used());
            positions.extend(used.into_iter().map(|parameter| (index, parameter)));
        }
        positions
    }

    pub fn domain(&self, input: &Input, (call, parameter): Position) -> &Domain {
        &self.list[input[call].entry].domains[parameter]
    }

    /// The input with another value in one place. `None` if that value is not valid there.
    pub fn with(&self, input: &Input, position @ (call, parameter): Position, value: Value) -> Option<Input> {
        let (value, mut changed) = (self.domain(input, position).fit(value)?, input.clone());
        changed[call].values[parameter] = value;
        Some(changed)
    }

    /// Whether one test can call both.
    pub fn can_share(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.list[a], &self.list[b]);
        a.binary == b.binary
            && match (&a.form, &b.form) {
                (Form::Command, _) | (_, Form::Command) => false,
                // A Rust test can only be sure to see what its own file declares.
                (Form::Rust(a), Form::Rust(b)) => a.file == b.file,
                (Form::Rust(_), _) | (_, Form::Rust(_)) => false,
                _ => true,
            }
    }
}
