//! Makes an input short, small and round, for as long as it still does what it was kept for.

use super::entries::Entries;
use super::input::{Input, Position, Value};

const MAX_TRIALS: usize = 3000;
const MAX_PASSES: usize = 3;
/// The most numbers for which each pair is tried.
const MAX_PAIRED: usize = 8;

struct Shrinker<'a, F> {
    entries: &'a Entries,
    best: Input,
    holds: F,
    trials: usize,
}

pub fn shrink(entries: &Entries, input: Input, holds: impl FnMut(&Input) -> bool) -> Input {
    let mut shrinker = Shrinker { entries, best: input, holds, trials: 0 };
    for _ in 0..MAX_PASSES {
        let before = shrinker.best.clone();
        shrinker.pass();
        if shrinker.best == before {
            break;
        }
    }
    shrinker.best
}

/// Lower is simpler: fewer digits, then fewer that are not trailing zeros, then nearer to zero, then positive.
fn rank(number: i128) -> (usize, usize, u128, bool) {
    let digits = number.unsigned_abs().to_string();
    (digits.len(), digits.trim_end_matches('0').len(), number.unsigned_abs(), number < 0)
}

/// The numbers next to `number` that have fewer significant digits.
fn rounded(number: i128) -> impl Iterator<Item = i128> {
    let units = (1..=number.unsigned_abs().max(1).ilog10()).rev().map(|power| 10_i128.pow(power));
    units.flat_map(move |unit| [number / unit * unit, (number / unit + number.signum()) * unit])
}

impl<F: FnMut(&Input) -> bool> Shrinker<'_, F> {
    fn value(&self, (call, parameter): Position) -> Value {
        self.best[call].values[parameter].clone()
    }

    fn accept(&mut self, input: Input) -> bool {
        self.trials += 1;
        let is_better = self.trials <= MAX_TRIALS && (self.holds)(&input);
        if is_better {
            self.best = input;
        }
        is_better
    }

    /// A number that the type would wrap is not the simpler one that was meant.
    fn accept_values(&mut self, changes: impl IntoIterator<Item = (Position, Value)>) -> bool {
        let changed = changes.into_iter().try_fold(self.best.clone(), |input, (at, value)| {
            let is_wrapped = |new: &Input| new[at.0].values[at.1].integer() != value.integer();
            self.entries.with(&input, at, value.clone()).filter(|new| !is_wrapped(new))
        });
        changed.is_some_and(|changed| changed != self.best && self.accept(changed))
    }

    fn set(&mut self, places: &[Position], value: Value) -> bool {
        self.accept_values(places.iter().map(|&place| (place, value.clone())))
    }

    fn pass(&mut self) {
        self.remove_parts(|own| own.best.clone(), |own, fewer| !fewer.is_empty() && own.accept(fewer));
        let all = self.entries.positions(&self.best);
        for &place in &all {
            // Values that have to be equal can only change together.
            let equal: Vec<Position> =
                all.iter().copied().filter(|&other| self.value(other) == self.value(place)).collect();
            if equal.len() > 1 && equal[0] == place {
                self.simplify(&equal);
            }
            self.simplify(&[place]);
        }
        let large: Vec<Position> =
            all.into_iter().filter(|&place| self.value(place).integer().abs() > 9).take(MAX_PAIRED).collect();
        while self.accept_values(
            large.iter().map(|&at| (at, Value::Integer(self.value(at).integer() / 10))).collect::<Vec<_>>(),
        ) {}
        for (index, &a) in large.iter().enumerate() {
            large[index + 1..].iter().for_each(|&b| self.trade(a, b));
        }
    }

    /// Moves one number to nearly zero, and keeps its sum with another, or their difference.
    fn trade(&mut self, a: Position, b: Position) {
        let (x, y) = (self.value(a).integer(), self.value(b).integer());
        for pair in [[0, y - x], [x - y, 0], [0, y + x], [1, y - x + 1], [x - y + 1, 1], [1, y + x - 1]] {
            let is_simpler = pair.map(rank).iter().max() < [x, y].map(rank).iter().max();
            if is_simpler && self.accept_values([a, b].into_iter().zip(pair.map(Value::Integer))) {
                return;
            }
        }
    }

    /// Removes halves, then quarters, and so on.
    fn remove_parts<T>(&mut self, get: impl Fn(&Self) -> Vec<T>, put: impl Fn(&mut Self, Vec<T>) -> bool) {
        let mut size = get(self).len();
        while size > 0 {
            let mut start = 0;
            while start + size <= get(self).len() {
                let mut fewer = get(self);
                fewer.drain(start..start + size);
                start += if put(self, fewer) { 0 } else { if size <= 2 { 1 } else { size } };
            }
            size = if size == 3 { 2 } else { size / 2 };
        }
    }

    fn simplify(&mut self, places: &[Position]) {
        match self.value(places[0]) {
            Value::Integer(number) => self.simplify_integer(places, number),
            Value::Float(x) => self.simplify_float(places, x),
            Value::Bytes(_) => self.simplify_bytes(places),
        }
    }

    /// Takes the simplest of `options` that holds, if it is simpler than what is there.
    fn first_of(&mut self, places: &[Position], options: impl Iterator<Item = i128>) -> bool {
        let now = rank(self.value(places[0]).integer());
        let mut options: Vec<i128> = options.filter(|&option| rank(option) < now).collect();
        options.sort_by_key(|&option| rank(option));
        options.dedup();
        options.into_iter().any(|option| self.set(places, Value::Integer(option)))
    }

    fn simplify_integer(&mut self, places: &[Position], number: i128) {
        if self.first_of(places, [0, 1, -1, 2, 3, 4, 5, 6, 7, 8, 9].into_iter()) || number.abs() < 10 {
            return;
        }
        let remainders =
            (1..20).flat_map(|power| [10_i128.pow(power), 1 << (4 * power)]).map(|modulus| number.rem_euclid(modulus));
        let round = (0..19).flat_map(|power| (1..=9).map(move |digit| digit * 10_i128.pow(power) * number.signum()));
        self.first_of(
            places,
            round.chain(remainders).chain([-number]).chain(10..=if number.abs() > 999 { 128 } else { 0 }),
        );
        // Finds the threshold, and then a round number beyond it.
        let (simplest, mut fails) = (self.best.clone(), 0);
        let found = self.value(places[0]).integer();
        let mut holds = found;
        while (holds - fails).abs() > 1 {
            let middle = (holds + fails) / 2;
            *(if self.set(places, Value::Integer(middle)) { &mut holds } else { &mut fails }) = middle;
        }
        self.first_of(places, rounded(holds));
        if rank(found) < rank(self.value(places[0]).integer()) {
            self.best = simplest;
        }
    }

    fn simplify_float(&mut self, places: &[Position], x: f64) {
        let digits = |powers: std::ops::Range<i32>| {
            powers.flat_map(|power| (1..=9).map(move |digit| format!("{digit}e{power}")))
        };
        let plain = ["0".to_owned()]
            .into_iter()
            .chain(digits(0..7))
            .chain(digits(-2..0))
            .filter_map(|text| text.parse::<f64>().ok());
        let plain = plain.flat_map(|size| [size, if x < 0.0 { -size } else { size }]);
        let nearby = (0..16).filter(|_| x.is_normal()).flat_map(|kept| {
            let unit = 10_f64.powi(x.abs().log10().floor() as i32 - kept as i32);
            [x, x + unit, x - unit].into_iter().filter_map(move |near| format!("{near:.kept$e}").parse::<f64>().ok())
        });
        let mut options: Vec<f64> = plain.chain(nearby).collect();
        options.dedup();
        let domain = self.entries.domain(&self.best, places[0]);
        let is_new = |option: &f64| domain.fit(Value::Float(*option)) != Some(Value::Float(x));
        _ = options.into_iter().take_while(is_new).any(|option| self.set(places, Value::Float(option)));
    }

    fn simplify_bytes(&mut self, places: &[Position]) {
        let bytes = |own: &Self| own.value(places[0]).bytes().to_vec();
        self.remove_parts(bytes, |own, fewer| own.set(places, Value::Bytes(fewer)));
        for at in 0..bytes(self).len() {
            let mut plainer = bytes(self);
            let old = plainer[at];
            let options: &[u8] = if old.is_ascii_digit() { b"01" } else { b"a0" };
            _ = options.iter().take_while(|&&new| new != old).any(|&new| {
                plainer[at] = new;
                self.set(places, Value::Bytes(plainer.clone()))
            });
        }
    }
}
