//! Changes an input so that the operands of a comparison meet.
//!
//! For `x * 3 + 7 == 1234567` at `x = 5`, the difference is -1234545. At `x = 6` it has moved by 3, so the line
//! through both gives `x = 411520`. Where an operand is a copy of part of the input, the other is put in its place.

use std::collections::HashMap;
use std::ops::Range;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::worker::Worker;
use crate::explore::comparisons::{Comparison, ComparisonKind};
use crate::explore::input::{Domain, Input, Position, Value};

const FOLLOWED: usize = 2;
const MAX_STEPS: usize = 24;
const SUBSTITUTIONS: usize = 12;

/// A number in an input that can be turned.
#[derive(Clone)]
struct Knob {
    position: Position,
    part: Part,
}

#[derive(Clone)]
enum Part {
    Whole,
    Byte(usize),
    /// A decimal number in a text.
    Digits(Range<usize>),
}

/// An amount by which a knob is turned. The parts add up; the first is exact however large it is.
#[derive(Clone, Copy, PartialEq)]
struct Turn(i128, f64);

impl Turn {
    fn plus(self, amount: f64, is_float: bool) -> Self {
        let whole = amount.round().clamp(-1e20, 1e20) as i128;
        if is_float { Self(0, self.1 + amount) } else { Self(self.0 + whole, 0.0) }
    }

    fn since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0) as f64 + (self.1 - earlier.1)
    }
}

/// The inputs that some knobs give when they turn together. That keeps an earlier `a == b` or `a + b == 10` as it is.
struct Line<'a> {
    start: &'a Input,
    knobs: Vec<(Knob, i8)>,
    is_float: bool,
}

impl Knob {
    fn turned(&self, value: &Value, Turn(whole, fraction): Turn) -> Option<Value> {
        let mut bytes = value.bytes().to_vec();
        match (&self.part, value) {
            (Part::Whole, Value::Float(x)) => return Some(Value::Float(x + fraction + whole as f64)),
            (Part::Whole, _) => return Some(Value::Integer(value.integer() + whole)),
            (&Part::Byte(at), _) => *bytes.get_mut(at)? = (i128::from(*bytes.get(at)?) + whole) as u8,
            (Part::Digits(range), _) => {
                let number: i64 = str::from_utf8(bytes.get(range.clone())?).ok()?.parse().ok()?;
                bytes.splice(range.clone(), (i128::from(number) + whole).to_string().into_bytes());
            }
        }
        Some(Value::Bytes(bytes))
    }
}

impl Worker<'_> {
    fn knob(&mut self, input: &Input) -> Option<Knob> {
        let position @ (call, parameter) = *self.entries().positions(input).choose(&mut self.random)?;
        let Value::Bytes(bytes) = &input[call].values[parameter] else {
            return Some(Knob { position, part: Part::Whole });
        };
        let at = (!bytes.is_empty()).then(|| self.random.random_range(0..bytes.len()))?;
        let start = at - bytes[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_number = end > at && self.random.random_ratio(3, 4);
        Some(Knob { position, part: if is_number { Part::Digits(start..end) } else { Part::Byte(at) } })
    }

    fn attempt_at(&mut self, line: &Line, turn: Turn) -> Option<Vec<Comparison>> {
        let mut input = line.start.clone();
        for (knob, sign) in &line.knobs {
            let signed = Turn(turn.0 * i128::from(*sign), turn.1 * f64::from(*sign));
            let value = knob.turned(&input[knob.position.0].values[knob.position.1], signed)?;
            input = self.entries().with(&input, knob.position, value)?;
        }
        self.attempt(input)
    }

    /// Those that no input has solved come first, more often than not.
    fn prefer_unsolved<T>(&mut self, items: &mut [T], comparison: impl Fn(&T) -> &Comparison) {
        items.shuffle(&mut self.random);
        if self.random.random_ratio(2, 3) {
            items.sort_by_cached_key(|item| !self.reached().is_unsolved(comparison(item)));
        }
    }

    /// Turns one number, sees which comparisons move, and follows some of them to equality.
    pub fn follow_slopes(&mut self, start: &Input) -> Option<()> {
        let knob = (0..4).find_map(|_| self.knob(start))?;
        let value = &start[knob.position.0].values[knob.position.1];
        let (is_float, size) = (matches!(value, Value::Float(_)), value.float().abs().max(1.0));
        let bits = match self.entries().domain(start, knob.position) {
            Domain::Integer { min, max } => (max - min).max(1).ilog2(),
            _ => 6,
        };
        let [direction, sign] = [(); 2].map(|()| if self.random.random_ratio(2, 3) { 1 } else { -1 });
        let is_equal = |&(call, parameter): &Position| start[call].values[parameter] == *value;
        let equal = self
            .entries()
            .positions(start)
            .into_iter()
            .filter(is_equal)
            .map(|position| (Knob { position, ..knob.clone() }, 1));
        let mut others: Vec<(Knob, i8)> = match self.random.random_range(0..6) {
            0 => equal.collect(),
            1 | 2 => self.knob(start).map(|other| (other, sign)).into_iter().collect(),
            _ => Vec::new(),
        };
        others.retain(|(other, _)| other.position != knob.position);
        let line = Line { start, knobs: [(knob, 1)].into_iter().chain(others).collect(), is_float };
        // A division or a shift hides a small step.
        let shift = if self.random.random() { 0 } else { self.random.random_range(0..=bits) };
        let step = f64::from(direction) * if is_float { size / 8.0 } else { 1.0 } * 2_f64.powi(shift as i32);
        let turn = Turn(0, 0.0).plus(step, is_float);

        let before: HashMap<_, _> = self.attempt(start.clone())?.into_iter().map(|c| ((c.site, c.nth), c)).collect();
        let after = self.attempt_at(&line, turn)?;
        let mut moved: Vec<_> = after.into_iter().filter_map(|c| Some((*before.get(&(c.site, c.nth))?, c))).collect();
        moved.retain(|(before, after)| after.moved_since(before).is_normal());
        self.prefer_unsolved(&mut moved, |(before, _)| before);
        for (before, after) in moved.into_iter().take(FOLLOWED) {
            self.follow(&line, [(Turn(0, 0.0), before), (turn, after)]);
        }
        Some(())
    }

    /// The secant method, and then the values on both sides of where it ends.
    fn follow(&mut self, line: &Line, mut points: [(Turn, Comparison); 2]) {
        let first = points[0].1;
        let goal = if first.kind == ComparisonKind::Table {
            -self.random.random_range(0..=first.operands[1]) as f64
        } else {
            0.0
        };
        let miss = |comparison: &Comparison| comparison.difference() - goal;
        let same = |all: Vec<Comparison>| all.into_iter().find(|c| (c.site, c.nth) == (first.site, first.nth));
        let mut exact = if line.is_float { Vec::new() } else { exact_turns(line, &points) };
        let mut damping = 1.0;
        for _ in 0..MAX_STEPS {
            points.sort_by(|a, b| miss(&a.1).abs().total_cmp(&miss(&b.1).abs()));
            let [(near, nearest), (far, other)] = points;
            let amount = -miss(&nearest) * near.since(far) / nearest.moved_since(&other) * damping;
            let turn = near.plus(amount, line.is_float);
            if miss(&nearest) == 0.0 {
                exact.clear();
            }
            if !amount.is_finite() || turn == near || turn == far || damping < 0.001 {
                break;
            }
            match self.attempt_at(line, turn).and_then(same).filter(|seen| miss(seen).abs() < miss(&other).abs()) {
                Some(seen) => (points[1], damping) = ((turn, seen), 1.0),
                // It overshot, or an earlier condition now turns it away.
                None => damping /= 4.0,
            }
        }
        let (call, parameter) = line.knobs[0].0.position;
        let (near, value) = (points[0].0, line.start[call].values[parameter].float());
        let least = if line.is_float { (value + near.1).abs().max(1e-30) * f64::from(f32::EPSILON) } else { 1.0 };
        for turn in [least, -least].map(|amount| near.plus(amount, line.is_float)).into_iter().chain(exact) {
            self.attempt_at(line, turn);
        }
    }

    /// Where an operand occurs in the input, tries the other one there.
    pub fn substitute(&mut self, start: &Input) -> Option<()> {
        let mut all = self.attempt(start.clone())?;
        all.retain(|comparison| comparison.difference() != 0.0);
        self.prefer_unsolved(&mut all, |comparison| comparison);
        let mut left = SUBSTITUTIONS;
        for comparison in all.iter().take(8 * SUBSTITUTIONS) {
            let mut options = Vec::new();
            for position @ (call, parameter) in self.entries().positions(start) {
                for [seen, wanted] in [comparison.operands, [comparison.operands[1], comparison.operands[0]]] {
                    let beside = [0, 0, 0, 0, 1, -1][self.random.random_range(0..6)];
                    let values = replacements(&start[call].values[parameter], comparison, seen, wanted, beside);
                    options.extend(values.into_iter().map(|value| (position, value)));
                }
            }
            options.shuffle(&mut self.random);
            for (position, value) in options.into_iter().take(2) {
                if let Some(input) = self.entries().with(start, position, value) {
                    self.attempt(input);
                    left = left.checked_sub(1)?;
                }
            }
        }
        Some(())
    }
}

/// The turns that would solve it if the operand is the input under an exclusive or, or a multiple that wraps.
fn exact_turns(line: &Line, [(_, before), (step, after)]: &[(Turn, Comparison); 2]) -> Vec<Turn> {
    let (call, parameter) = line.knobs[0].0.position;
    let (value, [a, b]) = (line.start[call].values[parameter].integer(), before.operands);
    if before.floats().is_some() {
        return Vec::new();
    }
    let flipped = [
        step.0.trailing_zeros().saturating_sub(((a ^ b) ^ (after.operands[0] ^ after.operands[1])).trailing_zeros()),
        0,
    ];
    let mut turns = Vec::from_iter(flipped.map(|shift| Turn((value ^ (a ^ b) << shift.min(32)) - value, 0.0)));
    let slope = ((after.operands[0] - after.operands[1]) - (a - b)).wrapping_mul(step.0.signum()) as u64;
    if step.0.abs() == 1 && slope != 0 {
        let (zeros, odd) = (slope.trailing_zeros(), slope >> slope.trailing_zeros());
        // Each round doubles the bits of the inverse that are right.
        let inverse =
            (0..6).fold(odd, |inverse: u64, _| inverse.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(inverse))));
        turns.push(Turn((((b - a) >> zeros) as u64).wrapping_mul(inverse).into(), 0.0));
    }
    turns.dedup();
    turns
}

/// `value` with `wanted`, moved by `beside`, wherever it holds `seen`.
fn replacements(value: &Value, comparison: &Comparison, seen: i128, wanted: i128, beside: i128) -> Vec<Value> {
    let float = |bits: i128| f64::from_bits(bits as u64);
    match (value, comparison.floats()) {
        (&Value::Float(x), Some(_)) if x.abs() == float(seen).abs() => {
            vec![Value::Float(float(wanted) + beside as f64)]
        }
        (&Value::Integer(number), None) if number as u32 == seen as u32 => vec![Value::Integer(wanted + beside)],
        (Value::Bytes(bytes), None) => in_bytes(bytes, seen, wanted + beside).into_iter().map(Value::Bytes).collect(),
        _ => Vec::new(),
    }
}

fn in_bytes(bytes: &[u8], seen: i128, wanted: i128) -> Vec<Vec<u8>> {
    let mut spellings = vec![[seen, wanted].map(|number| number.to_string().into_bytes())];
    let fits = |width: &usize| [seen, wanted].iter().all(|number| matches!(number >> (8 * width), 0 | -1));
    for width in [1, 2, 4, 8].into_iter().filter(fits).take(2) {
        let little = [seen, wanted].map(|number| number.to_le_bytes()[..width].to_vec());
        spellings.extend((width > 1).then(|| little.clone().map(|own| own.into_iter().rev().collect())));
        spellings.push(little);
    }
    let mut found = Vec::new();
    for [old, new] in &spellings {
        let places = memchr::memmem::find_iter(bytes, old).take(8);
        found.extend(places.map(|at| [&bytes[..at], new, &bytes[at + old.len()..]].concat()));
    }
    // The end of a C string, or of the input.
    if let (-1 | 0, Ok(byte)) = (seen, u8::try_from(wanted)) {
        found.push([bytes, &[byte]].concat());
    }
    if let (true, Ok(length @ ..=1024)) = (seen == bytes.len() as i128, usize::try_from(wanted)) {
        found.push(bytes.iter().copied().chain((b'a'..=b'z').cycle()).take(length).collect());
    }
    found
}
