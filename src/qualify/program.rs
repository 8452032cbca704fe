//! The validation program: a function for each case, in C, C++ or Rust, and an export that calls them all.

use super::definition::{Expression, VARIABLES};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cpp,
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
    /// Whether the next line runs only when the decision is true, and the third only when it is false.
    pub has_body: bool,
}

pub struct Program {
    pub file: &'static str,
    pub text: String,
    pub cases: Vec<Case>,
    /// That of a function which nothing calls, and which has one statement and one call.
    pub uncalled_line: u32,
}

/// Every expression of up to three conditions, and an even sample of those with four and five.
fn expressions() -> impl Iterator<Item = Expression> {
    let small = (1..=3).flat_map(|size| Expression::all(0..size));
    let large =
        [(4, 29), (5, 397)].into_iter().flat_map(|(size, step)| Expression::all(0..size).into_iter().step_by(step));
    small.chain(large.flat_map(|expression| [expression.clone(), expression.with_negated_parts()]))
}

const MACROS: &str = "#define AND &&\n#define OR ||\n#define HOLDS(test) ((test) != 0)\n#define AS_BYTE(value) ((unsigned char) (value))\n\n";

/// In turn as it is, with operators that macros give, and as the argument of a macro that converts its value.
fn with_macros(test: &str, index: usize) -> String {
    match index % 4 {
        1 => test.replace("&&", "AND").replace("||", "OR"),
        2 if test.contains(['&', '|']) => format!("HOLDS({test})"),
        _ => test.to_owned(),
    }
}

/// What stands before and after a function, and how it is called: in turn a template, a member and a plain function.
fn in_cpp(name: &str, index: usize) -> (String, &'static str, String) {
    match index % 5 {
        0 | 1 => ("template <class T> ".to_owned(), "", format!("{name}<int>")),
        2 | 3 => (format!("struct Of_{name} {{ "), " };", format!("Of_{name}().{name}")),
        _ => (String::new(), "", name.to_owned()),
    }
}

impl Program {
    pub fn new(language: Language) -> Self {
        let pick = |c: String, rust: String| if language == Language::Rust { rust } else { c };
        let list = |item: &dyn Fn(usize, &str) -> String| {
            VARIABLES.iter().enumerate().map(|(bit, name)| item(bit, name)).collect::<Vec<_>>().join(", ")
        };
        let parameters = list(&|_, name| pick(format!("unsigned {name}"), format!("{name}: u32")));
        let arguments = list(&|bit, _| format!("input & {}", 1 << bit));
        let mut text = pick(MACROS.to_owned(), "#![allow(unused)]\n\n".to_owned());
        let (mut cases, mut calls) = (Vec::new(), Vec::new());
        for (index, expression) in expressions().enumerate() {
            let (name, mut test) = (format!("case_{index}"), expression.text());
            if language != Language::Rust {
                test = with_macros(&test, index);
            }
            let (before, after, callee) =
                if language == Language::Cpp { in_cpp(&name, index) } else { (String::new(), "", name.clone()) };
            text += &pick(
                format!("{before}unsigned {name}({parameters}) {{\n"),
                format!("fn {name}({parameters}) -> u32 {{\n"),
            );
            let line = text.lines().count() as u32 + 1;
            // A lone comparison that yields a value is no decision.
            let keyword = ["if", "while"].get(index % 3).or((expression.conditions() == 1).then_some(&"if"));
            text += &match keyword {
                Some(word) => {
                    let head = pick(format!("{word} ({test})"), format!("{word} {test}"));
                    format!("    {head} {{\n        return 1;\n    }}\n    return 0;\n}}{after}\n\n")
                }
                None => pick(
                    format!("    return {test};\n}}{after}\n\n"),
                    format!("    let value = {test};\n    value as u32\n}}\n\n"),
                ),
            };
            calls.push(format!("{callee}({arguments})"));
            cases.push(Case { name, expression, line, has_body: keyword.is_some() });
        }

        let arm = |(index, value)| {
            pick(
                format!("    case AS_BYTE({value}):\n        return {index};\n"),
                format!("        {value} => {index},\n"),
            )
        };
        let (arms, last): (String, _) = (ARMS.iter().enumerate().map(arm).collect(), ARMS.len());
        text += &pick(
            format!(
                "unsigned arms(unsigned value) {{\n    switch (value) {{\n{arms}    default:\n        return {last};\n    }}\n}}\n\n"
            ),
            format!("fn arms(value: u32) -> u32 {{\n    match value {{\n{arms}        _ => {last},\n    }}\n}}\n\n"),
        );
        calls.push(format!("arms(input & {})", ARM_VALUES - 1));

        let uncalled_line = text.lines().count() as u32 + 1;
        text += &pick(
            "unsigned uncalled(void) { return arms(0); }\n\n".to_owned(),
            "fn uncalled() -> u32 { return arms(0); }\n\n".to_owned(),
        );

        let linkage = if language == Language::Cpp { "extern \"C\" " } else { "" };
        let add = |call| {
            pick(
                format!("    sum = sum * 3 + {call};\n"),
                format!("    sum = sum.wrapping_mul(3).wrapping_add({call});\n"),
            )
        };
        let sums: String = calls.iter().map(add).collect();
        text += &pick(
            format!("{linkage}int run(unsigned input) {{\n    unsigned sum = 0;\n{sums}    return (int)sum;\n}}\n"),
            format!(
                "#[unsafe(no_mangle)]\npub extern \"C\" fn run(input: u32) -> i32 {{\n    let mut sum: u32 = 0;\n{sums}    sum as i32\n}}\n"
            ),
        );
        let file = match language {
            Language::C => "cases.c",
            Language::Cpp => "cases.cpp",
            Language::Rust => "cases.rs",
        };
        Self { file, text, cases, uncalled_line }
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
