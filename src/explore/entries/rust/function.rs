//! A Rust function as an entry point, and which calls of a test share the value that they are methods of.

use std::collections::BTreeSet;
use std::sync::Arc;

use witness_wasm::signatures::{LayoutId, Layouts, Parts, Signature};

use super::abi::Callee;
use super::items::FunctionItem;
use super::planner::{Planner, Program, steps_of};
use super::recipe::{Holder, Kind, Recipe, with_starts};
use crate::explore::entries::library::cannot_make;
use crate::explore::input::{Domain, Value};

#[derive(Clone)]
pub struct Function {
    pub callee: Callee,
    pub layouts: Arc<Layouts>,
    /// The test belongs at the end of it.
    pub file: String,
    /// Such as `<Version as FromStr>::from_str`.
    pub path: String,
    /// Set where `value.name(…)` is sure to call it.
    pub method: Option<String>,
    /// That of a receiver is for the value itself, and not for the reference to it.
    pub parameters: Vec<Recipe>,
    pub receiver: Option<Receiver>,
    /// It takes one byte, and is called for each of a string of them.
    pub is_fed: bool,
    /// The recipes give every valid input once.
    pub is_whole: bool,
}

/// The `self` of a method.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub layout: LayoutId,
    /// `None` if it is passed by value.
    pub holder: Option<Holder>,
    /// A later call can go on with the value, or with the one that it returns. What a private method has changed
    /// is not used again, since no caller outside the type could have got it.
    pub is_kept: bool,
}

impl Function {
    /// The error says why it cannot be called.
    pub fn new(
        symbol: &str,
        signature: &Signature,
        compiled: &walrus::Type,
        program: &Program,
        layouts: &Arc<Layouts>,
    ) -> Result<Self, String> {
        if signature.name.contains('<') {
            return Err("it is generic".to_owned());
        }
        let item = program.items.function(&signature.file, &signature.name, signature.line);
        let item = item.ok_or("a macro makes it, or it is declared inside a function or a trait")?;
        item.obstacle.map_or(Ok(()), Err)?;
        let mut here = steps_of(&signature.module);
        here.truncate(here.len().saturating_sub(item.modules.len() + usize::from(item.owner.is_some())));

        let mut planner = Planner::new(program, &signature.file, here);
        let mut parameters = Vec::new();
        for (name, ty) in &signature.parameters {
            parameters.push(ty.layout.and_then(|id| planner.recipe(id)).ok_or_else(|| cannot_make(name, ty))?);
        }
        let is_plain = |own: &Recipe| match &layouts[own.layout].parts {
            Parts::Variants { variants, .. } => variants.iter().all(|variant| variant.fields.is_empty()),
            parts => matches!(parts, Parts::Scalar(_) | Parts::Pointer(_)),
        };
        if item.is_extern && !parameters.iter().all(is_plain) {
            return Err("it takes a struct by the rules of C".to_owned());
        }
        let callee = Callee::new(symbol, signature, compiled, layouts);
        let callee = callee.ok_or("it is compiled with other parameters than it declares")?;
        let is_whole = !planner.is_partial && parameters.iter().all(Recipe::is_whole);
        let receiver = receiver(item, &callee, &mut parameters, program);
        let is_inherent = item.owner.as_ref().is_some_and(|(_, implemented)| implemented.is_none());
        Ok(Self {
            callee,
            layouts: Arc::clone(layouts),
            file: signature.file.clone(),
            path: path(item, &signature.name),
            method: (receiver.is_some() && is_inherent).then(|| signature.name.clone()),
            parameters,
            receiver,
            is_fed: false,
            is_whole,
        })
    }

    /// A method such as `push(&mut self, byte: u8)` once more, with a whole message as its input.
    pub fn fed(&self) -> Option<Self> {
        let receiver = self.receiver?;
        let [_, byte] = &self.parameters[..] else { return None };
        if receiver.holder != Some(Holder::Mutable) || !receiver.is_kept || self.layouts[byte.layout].name != "u8" {
            return None;
        }
        let mut fed = Self { is_fed: true, is_whole: false, ..self.clone() };
        fed.parameters[1].domain = Some(Domain::Bytes);
        Some(fed)
    }

    fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        self.parameters.iter().flat_map(Recipe::all)
    }

    pub fn domains(&self) -> Vec<Domain> {
        self.recipes().filter_map(|recipe| recipe.domain.clone()).collect()
    }

    pub fn takes_text(&self) -> bool {
        self.is_fed || self.recipes().any(|recipe| matches!(recipe.kind, Kind::Bytes(_)))
    }

    /// The symbols of the constructors that its arguments may need.
    pub fn constructors(&self) -> impl Iterator<Item = &str> {
        self.recipes().filter_map(|recipe| match &recipe.kind {
            Kind::Call(constructor) => Some(constructor.callee.symbol.as_str()),
            _ => None,
        })
    }

    /// Whether it leaves a later call another value than it was given.
    pub fn changes_receiver(&self) -> bool {
        self.receiver.is_some_and(|own| own.is_kept && own.holder != Some(Holder::Shared))
    }
}

fn path(item: &FunctionItem, name: &str) -> String {
    let modules: String = item.modules.iter().map(|module| format!("{module}::")).collect();
    match &item.owner {
        Some((ty, None)) => format!("{modules}{}::{name}", ty.split('<').next().unwrap_or(ty)),
        Some((ty, Some(implemented))) => format!("<{modules}{ty} as {implemented}>::{name}"),
        None => format!("{modules}{name}"),
    }
}

/// Puts the recipe of the value itself in place of that of a reference to it.
fn receiver(item: &FunctionItem, callee: &Callee, parameters: &mut [Recipe], program: &Program) -> Option<Receiver> {
    let first = parameters.first_mut().filter(|_| item.has_self)?;
    let (holder, value) = match first.kind {
        Kind::Pointer(holder) => (Some(holder), first.parts[0].clone()),
        _ => (None, first.clone()),
    };
    let is_public = item.visibility >= program.visibility(value.layout)? && !item.is_hidden;
    let is_kept = match holder {
        Some(Holder::Shared) => true,
        Some(_) => is_public,
        None => is_public && callee.result.as_ref().is_some_and(|(result, _)| *result == value.layout),
    };
    *first = value;
    Some(Receiver { layout: first.layout, holder, is_kept })
}

/// One call of a test.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub function: &'a Function,
    pub values: &'a [Value],
    /// Its receiver is what an earlier call left, so its own values for that are not used.
    pub goes_on: bool,
}

pub fn steps<'a>(calls: impl Iterator<Item = (&'a Function, &'a [Value])>) -> Vec<Step<'a>> {
    let mut kept = BTreeSet::new();
    let step = |(function, values): (&'a Function, _)| {
        let goes_on = function.receiver.is_some_and(|own| match own.is_kept {
            true => !kept.insert(own.layout),
            false => kept.remove(&own.layout),
        });
        Step { function, values, goes_on }
    };
    calls.map(step).collect()
}

impl<'a> Step<'a> {
    /// The recipe of each parameter, and where its values start.
    pub fn parameters(self) -> Vec<(&'a Recipe, usize)> {
        with_starts(&self.function.parameters, 0)
    }

    /// The indices of the values that make a difference.
    pub fn used(self) -> Vec<usize> {
        let mut used = Vec::new();
        for (recipe, at) in self.parameters().into_iter().skip(usize::from(self.goes_on)) {
            recipe.add_used(self.values, at, &mut used);
        }
        used
    }
}
