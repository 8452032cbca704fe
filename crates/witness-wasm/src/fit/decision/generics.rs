//! The value of a condition on generic constants: from the compiler, or from the name of the instantiation, such as `sum<u8, 4>`.

use witness_outline::{Atom, FunctionKind, evaluate};

use super::Fitter;
use crate::read::demangle;

impl Fitter<'_> {
    pub(super) fn generic_value(&self, atom: &Atom) -> Option<bool> {
        let name = self.function.instantiation(self.view.frame);
        if let Some(&(_, value)) = atom.values.iter().find(|(symbol, _)| demangle(symbol) == name) {
            return Some(value);
        }
        if !atom.constancy.is_configuration() || atom.conditions.len() != 1 {
            return None;
        }
        let text = &self.decision.conditions[atom.conditions.start].text;
        self.worked_out(atom, text, &name)
    }

    fn worked_out(&self, atom: &Atom, text: &str, instantiation: &str) -> Option<bool> {
        let functions = &self.sources.outline(atom.extent.start.file)?.functions;
        let mut around = std::iter::successors(atom.owner, |&id| functions[id].parent).map(|id| &functions[id]);
        let parameters = &around.find(|function| function.kind == FunctionKind::Named)?.const_parameters;
        let arguments = const_arguments(instantiation);
        // What these two operators give depends on the width of the type.
        let needs_type = text.contains("<<") || text.replace("!=", "").contains('!');
        if parameters.is_empty() || parameters.len() != arguments.len() || needs_type {
            return None;
        }
        let value = evaluate(text, &|name| match parameters.iter().position(|parameter| parameter == name) {
            Some(index) => Some(arguments[index]),
            None if name.contains("::") => None,
            None => self.sources.constants.value(name),
        });
        value.map(|value| value != 0)
    }
}

/// The numbers and Booleans among the arguments that end the name, and not those inside a type.
fn const_arguments(instantiation: &str) -> Vec<i128> {
    let (mut depth, mut own) = (0, String::new());
    for letter in instantiation.replace("->", "").chars() {
        if depth == 0 {
            own.clear();
        }
        match letter {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth -= 1,
            _ if depth == 1 => own.push(letter),
            _ => {}
        }
    }
    own.split(',').filter_map(|argument| evaluate(argument, &|_| None)).collect()
}
