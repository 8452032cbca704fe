//! Writes calls of Rust functions as the statements of a test.

use std::collections::BTreeMap;

use witness_wasm::signatures::{Layouts, Shape};

use super::function::Step;
use super::recipe::{Compound, Holder, Kind, Recipe};
use crate::explore::input::{Domain, Value};

/// Those that can name a type or a field only as `r#…`.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type \
    typeof unsafe unsized use virtual where while yield";

#[derive(Default)]
struct Body {
    lines: Vec<String>,
    /// How many values have a variable only so that they live long enough.
    held: usize,
}

struct Writer<'a> {
    body: &'a mut Body,
    layouts: &'a Layouts,
    values: &'a [Value],
}

/// A line is a `let` or a `for`, or else a call. None has its semicolon.
pub fn write(steps: &[Step]) -> Vec<String> {
    let mut body = Body::default();
    // For each receiver, the line that declares it.
    let mut declared = BTreeMap::new();
    for step in steps {
        let function = step.function;
        let mut writer = Writer { body: &mut body, layouts: &function.layouts, values: step.values };
        let (mut parameters, mut receiver) = (step.parameters().into_iter(), None);
        if let Some((own, (recipe, at))) = function.receiver.and_then(|own| Some((own, parameters.next()?))) {
            let name = variable(function.layouts[own.layout].bare_name());
            if !step.goes_on {
                let value = writer.expression(recipe, at);
                declared.insert(own.layout, writer.body.lines.len());
                writer.body.lines.push(format!("let {name} = {value}"));
            }
            let line = &mut writer.body.lines[declared[&own.layout]];
            if own.holder == Some(Holder::Mutable) && !line.starts_with("let mut ") {
                line.insert_str("let ".len(), "mut ");
            }
            receiver = Some((own, name));
        }
        let mut arguments: Vec<String> = match receiver {
            _ if function.is_fed => vec!["byte".to_owned()],
            // A method may keep what it is lent.
            Some(_) => parameters.map(|(recipe, at)| writer.argument(recipe, at, true)).collect(),
            None => parameters.map(|(recipe, at)| writer.argument(recipe, at, false)).collect(),
        };
        let call = match (&receiver, &function.method) {
            (Some((_, name)), Some(method)) => format!("{name}.{}({})", identifier(method), arguments.join(", ")),
            _ => {
                arguments.splice(0..0, receiver.iter().map(|(own, name)| format!("{}{name}", lending(own.holder))));
                format!("{}({})", function.path, arguments.join(", "))
            }
        };
        body.lines.push(match receiver {
            _ if function.is_fed => {
                format!("for &byte in {} {{ let _ = {call}; }}", bytes(&step.values[step.values.len() - 1]))
            }
            Some((own, name)) if own.holder.is_none() && is_used_later(steps, step) => {
                declared.insert(own.layout, body.lines.len());
                format!("let {name} = {call}")
            }
            _ => call,
        });
    }
    body.lines
}

/// Whether a later call goes on with the receiver that `step` leaves.
fn is_used_later(steps: &[Step], step: &Step) -> bool {
    let layout = |step: &Step| step.function.receiver.map(|own| own.layout);
    let mut later = steps.iter().skip_while(|own| !std::ptr::eq(*own, step)).skip(1);
    later.find(|own| layout(own) == layout(step)).is_some_and(|next| next.goes_on)
}

fn lending(holder: Option<Holder>) -> &'static str {
    match holder {
        Some(Holder::Shared) => "&",
        Some(Holder::Mutable) => "&mut ",
        _ => "",
    }
}

/// `the_gps_fix` for `GpsFix`. Without the article it could hide a function that the test calls.
fn variable(type_name: &str) -> String {
    let (mut name, mut follows_upper) = ("the".to_owned(), false);
    for (index, letter) in type_name.char_indices() {
        if index == 0 || letter.is_uppercase() && !follows_upper {
            name.push('_');
        }
        follows_upper = letter.is_uppercase();
        name.extend(letter.to_lowercase());
    }
    name
}

fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name.to_owned() }
}

fn bytes(value: &Value) -> String {
    format!("b\"{}\"", value.bytes().escape_ascii())
}

impl Writer<'_> {
    /// Where the type of the parameter is known, an array is taken for a slice.
    fn argument(&mut self, recipe: &Recipe, at: usize, must_last: bool) -> String {
        match (&recipe.kind, &recipe.domain) {
            (Kind::Bytes(buffer), Some(Domain::Bytes)) if buffer.holder == Holder::Shared => bytes(&self.values[at]),
            (&Kind::Pointer(holder), _) if holder != Holder::Owned && !must_last => {
                let (target, at) = recipe.selected(self.values, at)[0];
                format!("{}{}", lending(Some(holder)), self.expression(target, at))
            }
            _ => self.expression(recipe, at),
        }
    }

    fn expression(&mut self, recipe: &Recipe, at: usize) -> String {
        let selected = recipe.selected(self.values, at);
        let mut parts: Vec<String> = selected.iter().map(|&(part, at)| self.expression(part, at)).collect();
        match &recipe.kind {
            Kind::Scalar(shape) => scalar(shape, recipe, &self.values[at]),
            Kind::Bytes(buffer) => match (buffer.holder, &self.values[at]) {
                (Holder::Shared, value) if recipe.domain != Some(Domain::Bytes) => format!("{:?}", value.text()),
                (_, value) if recipe.domain != Some(Domain::Bytes) => format!("{:?}.into()", value.text()),
                (Holder::Shared, value) => format!("&{}[..]", bytes(value)),
                (Holder::Mutable, value) => self.lend(Holder::Mutable, format!("*{}", bytes(value))) + "[..]",
                (Holder::Owned, value) => format!("(*{}).into()", bytes(value)),
            },
            Kind::List(buffer) if buffer.holder == Holder::Owned => format!("[{}].into()", parts.join(", ")),
            Kind::List(buffer) => self.lend(buffer.holder, format!("[{}]", parts.join(", "))) + "[..]",
            Kind::Array => format!("[{}]", parts.join(", ")),
            Kind::Repeat(count) => format!("[{}; {count}]", parts[0]),
            Kind::Pointer(Holder::Owned) => format!("Box::new({})", parts[0]),
            &Kind::Pointer(holder) => self.lend(holder, parts.remove(0)),
            Kind::Choice => parts.remove(0),
            Kind::Compound(compound) => literal(compound, &parts),
            Kind::Call(constructor) => {
                for (text, (part, _)) in parts.iter_mut().zip(selected) {
                    let is_number = matches!(part.kind, Kind::Scalar(Shape::Integer { .. } | Shape::Float { .. }));
                    if constructor.is_overloaded && is_number && !text.contains("::") {
                        *text += &format!("_{}", self.layouts[part.layout].name);
                    }
                }
                let unwrap = constructor.wrapper.map_or("", |(_, unwrap)| unwrap);
                format!("{}({}){unwrap}", constructor.path, parts.join(", "))
            }
        }
    }

    /// A reference that lasts to the end of the test.
    fn lend(&mut self, holder: Holder, value: String) -> String {
        self.body.held += 1;
        let (name, mutable) =
            (format!("value_{}", self.body.held), if holder == Holder::Mutable { "mut " } else { "" });
        self.body.lines.push(format!("let {mutable}{name} = {value}"));
        format!("&{mutable}{name}")
    }
}

fn scalar(shape: &Shape, recipe: &Recipe, value: &Value) -> String {
    let number = recipe.domain.as_ref().map(|domain| domain.write(value)).unwrap_or_default();
    match *shape {
        Shape::Bool => (value.integer() == 1).to_string(),
        Shape::Char => format!("{:?}", value.char()),
        Shape::Float { is_single } if !value.float().is_finite() => {
            let name = number.replace("NaN", "NAN").replace("-inf", "NEG_INFINITY").replace("inf", "INFINITY");
            format!("{}::{name}", if is_single { "f32" } else { "f64" })
        }
        _ => number,
    }
}

fn literal(Compound { path, names, .. }: &Compound, parts: &[String]) -> String {
    let named = names.iter().zip(parts).map(|(name, part)| format!("{}: {part}", identifier(name)));
    match parts {
        [] if !path.is_empty() => path.clone(),
        [only] if path.is_empty() => format!("({only},)"),
        _ if names.is_empty() => format!("{path}({})", parts.join(", ")),
        _ => format!("{path} {{ {} }}", named.collect::<Vec<_>>().join(", ")),
    }
}
