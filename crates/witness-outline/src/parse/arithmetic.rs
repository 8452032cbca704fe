//! Works out a constant integer expression. What it is not sure of, it leaves unknown.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use regex::Regex;

const MAX_TOKENS: usize = 200;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"b?'(?:\\.[^']*|[^\\'])'|\w+(?:\s*::\s*\w+)*|<<|>>|[<>=!]=|&&|\|\||\S").expect("valid")
});

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `name` gives the value of a name.
pub fn evaluate(text: &str, name: &dyn Fn(&str) -> Option<i128>) -> Option<i128> {
    let tokens: Vec<&str> = TOKEN.find_iter(text).map(|token| token.as_str()).take(MAX_TOKENS + 1).collect();
    if tokens.len() > MAX_TOKENS {
        return None;
    }
    let mut reader = Reader { tokens: tokens.into_iter().peekable(), name };
    let value = reader.binary(0).ok()?;
    value.filter(|_| reader.tokens.next().is_none())
}

struct Reader<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    name: &'a dyn Fn(&str) -> Option<i128>,
}

/// The text is no expression of the kind that is read here.
struct Malformed;

impl Reader<'_> {
    fn binary(&mut self, level: usize) -> Result<Option<i128>, Malformed> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            let right = self.binary(level + 1)?;
            let either_is = |truth: bool| [left, right].iter().flatten().any(|&side| (side != 0) == truth);
            left = match operator {
                "||" if either_is(true) => Some(1),
                "&&" if either_is(false) => Some(0),
                _ => left.zip(right).and_then(|(left, right)| apply(operator, left, right)),
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Option<i128>, Malformed> {
        Ok(match self.tokens.next().ok_or(Malformed)? {
            "(" => {
                let inner = self.binary(0)?;
                self.tokens.next_if_eq(&")").ok_or(Malformed)?;
                inner
            }
            "-" => self.unary()?.and_then(i128::checked_neg),
            // `!0` has every bit set.
            "!" if self.tokens.peek().is_some_and(|next| literal(next).is_some()) => self.unary()?.and(None),
            "!" => self.unary()?.filter(|value| matches!(value, 0 | 1)).map(|value| 1 - value),
            "true" => Some(1),
            "false" => Some(0),
            word if word.starts_with(|first: char| first.is_ascii_digit()) || word.ends_with('\'') => literal(word),
            word if word.starts_with(|first: char| first.is_alphabetic() || first == '_') => (self.name)(word),
            _ => return Err(Malformed),
        })
    }
}

/// With a negative operand, or beyond 31 bits, the result would depend on types that are not known here.
fn apply(operator: &str, left: i128, right: i128) -> Option<i128> {
    let is_plain = |value: &i128| (0..=i32::MAX.into()).contains(value);
    let result = match operator {
        _ if !is_plain(&left) || !is_plain(&right) => return None,
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "<<" => left << Some(right).filter(|&bits| bits < 32)?,
        ">>" => left >> right.min(32),
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    };
    Some(result).filter(is_plain)
}

fn literal(token: &str) -> Option<i128> {
    if let Some(inner) = token.trim_start_matches('b').strip_prefix('\'') {
        return character(inner.strip_suffix('\'')?);
    }
    let digits = token.to_ascii_lowercase().replace('_', "");
    let digits = digits.split(['u', 'i']).next()?;
    match digits.split_at_checked(2) {
        Some(("0x", rest)) => i128::from_str_radix(rest, 16).ok(),
        Some(("0o", rest)) => i128::from_str_radix(rest, 8).ok(),
        Some(("0b", rest)) => i128::from_str_radix(rest, 2).ok(),
        _ => digits.parse().ok(),
    }
}

fn character(inner: &str) -> Option<i128> {
    let Some(escape) = inner.strip_prefix('\\') else { return Some(u32::from(inner.chars().next()?).into()) };
    match escape.split_at_checked(1)? {
        ("x", digits) => i128::from_str_radix(digits, 16).ok(),
        ("u", digits) => i128::from_str_radix(digits.trim_matches(['{', '}']), 16).ok(),
        ("n", "") => Some(10),
        ("r", "") => Some(13),
        ("t", "") => Some(9),
        ("0", "") => Some(0),
        ("\\" | "'" | "\"", "") => Some(escape.as_bytes()[0].into()),
        _ => None,
    }
}
