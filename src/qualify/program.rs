//! The validation program: a function for each case, in C or in Rust, and an export that calls them all.

use super::definition::{Expression, VARIABLES};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Rust,
}

/// The value that each arm takes. The last arm takes the rest.
pub const ARMS: [u32; 3] = [0, 1, 3];
/// The arms choose by the input's remainder after dividing by this.
pub const ARM_VALUES: u32 = 8;

pub struct Case {
    pub name: String,
    pub expression: Expression,
    /// The decision's line.
    pub line: u32,
    /// Whether the next line runs only when the decision is true.
    pub has_body: bool,
}

pub struct Program {
    pub file: &'static str,
    pub text: String,
    pub cases: Vec<Case>,
}

/// Every expression of up to three conditions, and an even sample of those with four and five.
fn expressions() -> impl Iterator<Item = Expression> {
    let small = (1..=3).flat_map(|size| Expression::all(0..size));
    let large =
        [(4, 29), (5, 397)].into_iter().flat_map(|(size, step)| Expression::all(0..size).into_iter().step_by(step));
    small.chain(large.flat_map(|expression| [expression.clone(), expression.with_negated_parts()]))
}

impl Program {
    pub fn new(language: Language) -> Self {
        let pick = |c: String, rust: String| if language == Language::C { c } else { rust };
        let list = |item: &dyn Fn(usize, &str) -> String| {
            VARIABLES.iter().enumerate().map(|(bit, name)| item(bit, name)).collect::<Vec<_>>().join(", ")
        };
        let parameters = list(&|_, name| pick(format!("unsigned {name}"), format!("{name}: u32")));
        let arguments = list(&|bit, _| format!("input & {}", 1 << bit));
        let mut text = pick(String::new(), "#![allow(unused)]\n\n".to_owned());
        let (mut cases, mut calls) = (Vec::new(), Vec::new());
        for (index, expression) in expressions().enumerate() {
            let (name, test) = (format!("case_{index}"), expression.text());
            text +=
                &pick(format!("unsigned {name}({parameters}) {{\n"), format!("fn {name}({parameters}) -> u32 {{\n"));
            let line = text.lines().count() as u32 + 1;
            // A lone comparison that yields a value is no decision.
            let keyword = ["if", "while"].get(index % 3).or((expression.conditions() == 1).then_some(&"if"));
            text += &match keyword {
                Some(word) => {
                    let head = pick(format!("{word} ({test})"), format!("{word} {test}"));
                    format!("    {head} {{\n        return 1;\n    }}\n    return 0;\n}}\n\n")
                }
                None => pick(
                    format!("    return {test};\n}}\n\n"),
                    format!("    let value = {test};\n    value as u32\n}}\n\n"),
                ),
            };
            calls.push(format!("{name}({arguments})"));
            cases.push(Case { name, expression, line, has_body: keyword.is_some() });
        }

        let arm = |(index, value)| {
            pick(format!("    case {value}:\n        return {index};\n"), format!("        {value} => {index},\n"))
        };
        let (arms, last): (String, _) = (ARMS.iter().enumerate().map(arm).collect(), ARMS.len());
        text += &pick(
            format!(
                "unsigned arms(unsigned value) {{\n    switch (value) {{\n{arms}    default:\n        return {last};\n    }}\n}}\n\n"
            ),
            format!("fn arms(value: u32) -> u32 {{\n    match value {{\n{arms}        _ => {last},\n    }}\n}}\n\n"),
        );
        calls.push(format!("arms(input & {})", ARM_VALUES - 1));

        let add = |call| {
            pick(
                format!("    sum = sum * 3 + {call};\n"),
                format!("    sum = sum.wrapping_mul(3).wrapping_add({call});\n"),
            )
        };
        let sums: String = calls.iter().map(add).collect();
        text += &pick(
            format!("int run(unsigned input) {{\n    unsigned sum = 0;\n{sums}    return (int)sum;\n}}\n"),
            format!(
                "#[unsafe(no_mangle)]\npub extern \"C\" fn run(input: u32) -> i32 {{\n    let mut sum: u32 = 0;\n{sums}    sum as i32\n}}\n"
            ),
        );
        Self { file: if language == Language::C { "cases.c" } else { "cases.rs" }, text, cases }
    }

    /// The index of the arm that `input` selects.
    pub fn arm(input: u32) -> usize {
        ARMS.iter().position(|&value| value == input % ARM_VALUES).unwrap_or(ARMS.len())
    }

    /// What `run` must return.
    pub fn result(&self, input: u32) -> i32 {
        let outcomes = self.cases.iter().map(|case| u32::from(case.expression.evaluate(input).1));
        let values = outcomes.chain([Self::arm(input) as u32]);
        values.fold(0, |sum: u32, value| sum.wrapping_mul(3).wrapping_add(value)).cast_signed()
    }
}
