//! Random expressions, compiled by the real compiler, against MC/DC by brute force.

use std::collections::BTreeSet;
use std::fmt::Write;

use witness_core::model::{ConditionStatus, Criterion};
use witness_mcdc_checker as checker;

use super::definition::{Case, Expr, Random};
use super::{saved_run, shell, vectors};
use crate::support::Scratch;

const CONTEXTS: [&str; 6] = [
    "if (@):\n        return True\n    return False",
    "return (@)",
    "var result = (@)\n    return result",
    "while (@):\n        return True\n    return False",
    "return True if (@) else False",
    "return same(@)",
];
const LEAVES: [&str; 4] = ["bit(v, @)", "v >> @ & 1 == 1", "(v & (1 << @)) != 0", "v >> @ & 1 not in [0, 2]"];

/// Mojo, with no more parentheses than precedence needs, but for some at random. `None` for `&` and `|`.
fn render(expr: &Expr, floor: u8, random: &mut Random) -> Option<String> {
    let (text, precedence) = match expr {
        Expr::Condition(index) => (LEAVES[random.below(LEAVES.len())].replace('@', &index.to_string()), 3),
        Expr::Not(inner) => (format!("not {}", render(inner, 2, random)?), 2),
        Expr::Join { short_circuit: false, .. } => return None,
        Expr::Join { settles, left, right, .. } => {
            let (operator, own) = if *settles { ("or", 0) } else { ("and", 1) };
            let gap = [" ", " ", "\n  ", "  # and\n"][random.below(4)];
            (format!("{}{gap}{operator} {}", render(left, own, random)?, render(right, own, random)?), own)
        }
    };
    Some(if precedence < floor || random.below(6) == 0 { format!("({text})") } else { text })
}

#[test]
#[ignore = "needs mojo"]
fn random_expressions_match_brute_force() {
    let mut source = "def bit(v: Int, i: Int) -> Bool:\n    return v >> i & 1 == 1\n".to_owned();
    source += "def same(value: Bool) -> Bool:\n    return value\n";
    let (mut suite, mut printed, mut cases) = ("import m\ndef main() raises:\n".to_owned(), String::new(), Vec::new());
    for mut random in Random::cases() {
        let case = Case::random(&mut random);
        let Some(text) = render(&case.expr, 0, &mut random) else { continue };
        // A lone condition is a decision only where it is tested.
        let context = if case.conditions == 1 { CONTEXTS[0] } else { CONTEXTS[random.below(CONTEXTS.len())] };
        writeln!(source, "def f{}(v: Int) -> Bool:\n    {}", cases.len(), context.replace('@', &text)).unwrap();
        let (mut rows, mut inputs) = (BTreeSet::new(), Vec::new());
        for _ in 0..=random.below(2 * case.conditions + 2) {
            let (input, mut vector) = (random.below(1 << case.conditions), vec![b'-'; case.conditions]);
            printed += if case.expr.evaluate(input as u32, &mut vector) { "True\n" } else { "False\n" };
            rows.insert(String::from_utf8(vector).unwrap());
            inputs.push(input.to_string());
        }
        writeln!(suite, "    each(m.f{}, \"{}\")", cases.len(), inputs.join(" ")).unwrap();
        cases.push((case, rows, text));
    }
    suite += "@inline(.never)\ndef each(f: def(Int) thin -> Bool, inputs: StaticString) raises:\n";
    suite += "    for input in inputs.split():\n        print(f(Int(input)))\n";
    let scratch = Scratch::new();
    scratch.write("project/m.mojo", source).write("project/test_m.mojo", suite);
    shell(&scratch, "witness instrument project -o tree; witness run tree").ok().says(&printed);

    let run = saved_run(&scratch);
    assert_eq!(run.inventory.decisions.len(), cases.len());
    let criteria =
        [(Criterion::Masking, checker::Criterion::Masking), (Criterion::UniqueCause, checker::Criterion::UniqueCause)];
    for (criterion, definition) in criteria {
        let report = witness_core::judge::judge(&run, criterion);
        for (id, ((case, rows, text), decision)) in cases.iter().zip(&report.decisions).enumerate() {
            assert_eq!(vectors(&run, id), Vec::from_iter(rows), "{text}");
            let status = |index: usize| {
                let is_pair = |a: &String, b: &String| case.is_pair(a.as_bytes(), b.as_bytes(), index, definition);
                match rows.iter().any(|a| rows.iter().any(|b| is_pair(a, b))) {
                    true => ConditionStatus::Proved,
                    false if rows.iter().all(|row| row.as_bytes()[index] == b'-') => ConditionStatus::Dead,
                    false => ConditionStatus::Gap,
                }
            };
            let reported: Vec<_> = decision.conditions.iter().map(|condition| condition.status).collect();
            assert_eq!(reported, Vec::from_iter((0..case.conditions).map(status)), "{text}");
        }
    }
    println!("{} decisions, {} conditions", cases.len(), cases.iter().map(|(case, ..)| case.conditions).sum::<usize>());
}
