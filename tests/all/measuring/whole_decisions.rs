//! Random decisions of C and C++ with casts, `?:`, `^` and their kin. Each row must be the one that the text gives.

use std::collections::BTreeSet;

use proptest::prelude::RngExt as _;

use super::*;

const VARIABLES: usize = 5;
const WRAPPERS: [(&str, bool); 9] = [
    ("!@", true),
    ("(int) @", false),
    ("(unsigned char) @", false),
    ("(bool) @", false),
    ("@ == 1", false),
    ("@ == 0", true),
    ("@ ? 1 : 0", false),
    ("__builtin_expect(@, 1) != 0", false),
    ("touched++, @", false),
];
const OPERATORS: [&str; 8] = ["&&", "||", "&&", "||", "&", "|", "^", "=="];
const PLACES: [&str; 3] = ["if (@) return 1; return 0;", "while (@) return 1; return 0;", "return @ ? one() : 0;"];

enum Expression {
    Condition(usize),
    Wrapped((&'static str, bool), Box<Self>),
    Joined(&'static str, Box<[Self; 2]>),
    Choice(Box<[Self; 3]>),
}

impl Expression {
    fn random(rng: &mut TestRng, conditions: std::ops::Range<usize>) -> Self {
        if conditions.len() == 1 {
            return Self::Condition(conditions.start);
        }
        let (start, end, cut) =
            (conditions.start, conditions.end, rng.random_range(conditions.start + 1..conditions.end));
        let plain = if end - cut > 1 && rng.random_range(0..4) == 0 {
            let second = rng.random_range(cut + 1..end);
            Self::Choice(Box::new([start..cut, cut..second, second..end].map(|part| Self::random(rng, part))))
        } else {
            let operator = OPERATORS[rng.random_range(0..OPERATORS.len())];
            Self::Joined(operator, Box::new([start..cut, cut..end].map(|part| Self::random(rng, part))))
        };
        match WRAPPERS.get(rng.random_range(0..2 * WRAPPERS.len())) {
            Some(&wrapper) => Self::Wrapped(wrapper, Box::new(plain)),
            None => plain,
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Condition(index) => format!("(v[{index}] > 0)"),
            Self::Wrapped((form, _), inner) => format!("({})", form.replace('@', &inner.text())),
            Self::Joined(operator, sides) => format!("({} {operator} {})", sides[0].text(), sides[1].text()),
            Self::Choice(parts) => format!("({} ? {} : {})", parts[0].text(), parts[1].text(), parts[2].text()),
        }
    }

    fn evaluate(&self, input: usize, row: &mut [char]) -> bool {
        match self {
            Self::Condition(index) => {
                row[*index] = if input >> index & 1 == 1 { 'T' } else { 'F' };
                row[*index] == 'T'
            }
            Self::Wrapped((_, negates), inner) => inner.evaluate(input, row) != *negates,
            Self::Joined(operator, sides) => match (*operator, sides[0].evaluate(input, row)) {
                ("&&", false) => false,
                ("||", true) => true,
                ("&&" | "||", _) => sides[1].evaluate(input, row),
                ("&", left) => left & sides[1].evaluate(input, row),
                ("|", left) => left | sides[1].evaluate(input, row),
                (operator, left) => (left == sides[1].evaluate(input, row)) == (operator == "=="),
            },
            Self::Choice(parts) => parts[if parts[0].evaluate(input, row) { 1 } else { 2 }].evaluate(input, row),
        }
    }
}

/// Gives the decisions that are not measured.
fn unmeasured(file: &str, seed: u64, count: usize) -> Vec<String> {
    let mut rng = seeded(seed);
    let sizes: Vec<usize> = (0..count).map(|index| 2 + index % (VARIABLES - 1)).collect();
    let expressions: Vec<Expression> = sizes.iter().map(|&size| Expression::random(&mut rng, 0..size)).collect();
    let bodies: Vec<String> =
        expressions.iter().zip(PLACES.iter().cycle()).map(|(own, place)| place.replace('@', &own.text())).collect();
    let functions: String =
        bodies.iter().enumerate().map(|(index, body)| format!("static int f{index}(void) {{ {body} }}\n")).collect();
    let calls: String = (0..count).map(|index| format!("f{index}();")).collect();
    let (boolean, linkage) = if file.ends_with(".c") { ("typedef _Bool bool;", "") } else { ("", "extern \"C\"") };
    let run = format!(
        "{linkage} void run(int n) {{ v[0] = n & 1, v[1] = n & 2, v[2] = n & 4, v[3] = n & 8, v[4] = n & 16; {calls} }}"
    );
    let source = format!("{boolean} int v[5], touched; int one(void) {{ return 1; }}\n{functions}{run}");
    // Half of the inputs, so that a row with the wrong values shows.
    let inputs: Vec<usize> = (0..1 << VARIABLES).filter(|_| rng.random()).collect();
    let report =
        compiled(file, 0, &source).measure(&inputs.iter().map(|input| format!("run:{input} ")).collect::<String>());

    let mut unmeasured = Vec::new();
    for (index, (expression, body)) in expressions.iter().zip(bodies).enumerate() {
        let found: Vec<_> = report.decisions.iter().filter(|own| own.source_line == Some(index as u32 + 2)).collect();
        assert!(found.iter().any(|decision| decision.conditions.len() == sizes[index]), "{body} is split");
        if found.iter().any(|decision| decision.truth_table.is_empty()) {
            unmeasured.push(body);
            continue;
        }
        let row = |(test, &input): (u32, &usize)| {
            let mut row = vec!['-'; sizes[index]];
            let outcome = expression.evaluate(input, &mut row);
            (test, String::from_iter(row), outcome)
        };
        let seen = found[0]
            .truth_table
            .iter()
            .flat_map(|row| row.tests.iter().map(|&test| (test, found[0].vector(&row.evaluated).0, row.outcome)));
        assert_eq!((found.len(), BTreeSet::from_iter(seen)), (1, (0..).zip(&inputs).map(row).collect()), "{body}");
    }
    unmeasured
}

#[test]
#[ignore = "needs clang"]
fn every_row_is_true_and_most_decisions_are_measured() {
    for (seed, file) in [(1, "m.c"), (2, "m.cpp")] {
        let unmeasured = unmeasured(file, seed, 400);
        // `?:` as a side of `&`, or the reverse, is `reshaped`.
        assert!(unmeasured.len() <= 32, "{} in {file}:\n{}", unmeasured.len(), unmeasured.join("\n"));
    }
}
