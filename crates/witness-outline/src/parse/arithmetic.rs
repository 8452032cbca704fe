//! Works out a constant integer expression. What it is not sure of, it leaves unknown.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use regex::Regex;

const MAX_TOKENS: usize = 200;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"b?'(?:\\.[^']*|[^\\'])'|\w+(?:\s*::\s*\w+)*|<<|>>|[<>=!]=|&&|\|\||\S").expect("valid")
});

/// From the loosest to the tightest. The two languages rank `&`, `^` and `|` differently against comparisons.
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

/// `name` gives the value of a name, and that of `defined NAME`.
pub fn evaluate(text: &str, name: &dyn Fn(&str) -> Option<i128>) -> Option<i128> {
    let tokens: Vec<&str> = TOKEN.find_iter(text).map(|token| token.as_str()).take(MAX_TOKENS + 1).collect();
    let has = |operators: &[&[&str]]| tokens.iter().any(|token| operators.iter().any(|level| level.contains(token)));
    if tokens.len() > MAX_TOKENS || has(&LEVELS[2..3]) && has(&LEVELS[3..6]) {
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

    /// Passes the rest of a C cast such as `(uint8_t) 2`, and gives the largest value that the type is sure to keep.
    fn cast(&mut self) -> Option<i128> {
        let is_word = |token: &&str| token.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let mut ahead = self.tokens.clone();
        let mut words = Vec::new();
        while let Some(word) = ahead.next_if(is_word) {
            words.push(word);
        }
        ahead.next_if_eq(&")")?;
        // An operator after the parenthesis would make it a plain `(NAME)`.
        ahead
            .peek()
            .filter(|next| **next == "(" || next.starts_with(|first: char| first.is_alphanumeric() || first == '_'))?;
        let most = match words[..] {
            [] | ["bool" | "_Bool"] => return None,
            ["uint8_t"] | ["unsigned", "char"] => u8::MAX.into(),
            ["uint16_t"] | ["unsigned", "short"] => u16::MAX.into(),
            ["uint32_t" | "int32_t" | "int" | "unsigned" | "long"] | ["unsigned", "int" | "long"] => i32::MAX.into(),
            _ => i8::MAX.into(),
        };
        self.tokens = ahead;
        Some(most)
    }

    fn unary(&mut self) -> Result<Option<i128>, Malformed> {
        Ok(match self.tokens.next().ok_or(Malformed)? {
            "(" if let Some(most) = self.cast() => self.unary()?.filter(|value| (0..=most).contains(value)),
            "(" => {
                let inner = self.binary(0)?;
                self.tokens.next_if_eq(&")").ok_or(Malformed)?;
                inner
            }
            "-" => self.unary()?.and_then(i128::checked_neg),
            // In Rust, `!0` has every bit set.
            "!" if self.tokens.peek().is_some_and(|next| literal(next).is_some()) => self.unary()?.and(None),
            "!" => self.unary()?.filter(|value| matches!(value, 0 | 1)).map(|value| 1 - value),
            "defined" => {
                let is_wrapped = self.tokens.next_if_eq(&"(").is_some();
                let asked = self.tokens.next().ok_or(Malformed)?;
                self.tokens.next_if(|token| is_wrapped && *token == ")");
                (self.name)(&format!("defined {asked}"))
            }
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
    let digits = digits.split(['u', 'i', 'l']).next()?;
    match digits.split_at_checked(2) {
        Some(("0x", rest)) => i128::from_str_radix(rest, 16).ok(),
        Some(("0o", rest)) => i128::from_str_radix(rest, 8).ok(),
        Some(("0b", rest)) => i128::from_str_radix(rest, 2).ok(),
        // Octal in C, and decimal in Rust.
        _ if digits.starts_with('0') => digits.parse().ok().filter(|&value| value < 8),
        _ => digits.parse().ok(),
    }
}

fn character(inner: &str) -> Option<i128> {
    let Some(escape) = inner.strip_prefix('\\') else { return Some(u32::from(inner.chars().next()?).into()) };
    match escape.split_at_checked(1)? {
        ("x", digits) => i128::from_str_radix(digits, 16).ok(),
        ("u", digits) => i128::from_str_radix(digits.trim_matches(['{', '}']), 16).ok(),
        (letter, "") if let Some(index) = "abtnvfr".find(letter) => Some(7 + index as i128),
        ("\\" | "'" | "\"" | "?", "") => Some(escape.as_bytes()[0].into()),
        _ => i128::from_str_radix(escape, 8).ok(),
    }
}
