//! Random values, and random changes to an input.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use crate::explore::entries::Entries;
use crate::explore::input::{Call, Domain, Input, MAX_CALLS, Value};

pub type Random = Xoshiro256PlusPlus;

const SPECIAL_FLOATS: [f64; 8] = [0.0, 1.0, -1.0, 0.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e30];
const SPECIAL_CHARS: [char; 8] = ['0', '9', 'a', 'A', ' ', '\n', 'é', '😀'];

/// Any value of the domain, each as likely as the next.
pub fn uniform(domain: &Domain, random: &mut Random) -> Value {
    let length = random.random_range(0..=16);
    let value = match domain {
        Domain::Integer { .. } => Value::Integer(random.random::<u64>().into()),
        Domain::OneOf(values) => Value::Integer(values[random.random_range(0..values.len())]),
        Domain::Char => Value::Integer(random.random::<char>() as i128),
        Domain::Float { is_single: true } => Value::Float(f32::from_bits(random.random()).into()),
        Domain::Float { .. } => Value::Float(f64::from_bits(random.random())),
        Domain::Text { .. } => Value::Bytes((0..length).map(|_| random.random_range(1..128)).collect()),
        Domain::Bytes => Value::Bytes((0..length).map(|_| random.random::<u8>()).collect()),
    };
    domain.fit(value).unwrap_or(domain.simplest())
}

pub struct Mutator<'a> {
    pub entries: &'a Entries,
    pub random: &'a mut Random,
}

impl Mutator<'_> {
    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end.max(1))
    }

    pub fn fresh_call(&mut self, entry: usize) -> Call {
        let domains = &self.entries.list[entry].domains;
        let vary = |domain: &Domain| {
            let changed = self.value(domain, &domain.simplest(), None);
            domain.fit(changed).unwrap_or(domain.simplest())
        };
        Call { entry, values: domains.iter().map(vary).collect() }
    }

    pub fn call_with_words(&mut self, entry: usize) -> Input {
        let mut input = vec![self.fresh_call(entry)];
        for place @ (_, parameter) in self.entries.positions(&input) {
            if let (Value::Bytes(_), Some(word)) = (&input[0].values[parameter], self.entries.words.choose(self.random))
            {
                input = self.entries.with(&input, place, Value::Bytes(word.clone())).unwrap_or(input);
            }
        }
        input
    }

    /// Changes it in one to four places. `donor` is another input, to take parts from.
    /// Where there is state, one change in `odds` is to the list of calls.
    pub fn vary(&mut self, parent: &Input, donor: &Input, odds: usize) -> Input {
        let mut input = parent.clone();
        for _ in 0..[1, 1, 1, 2, 2, 4][self.below(6)] {
            let places = self.entries.positions(&input);
            let has_mutators = input.iter().any(|call| !self.entries.list[call.entry].mutators.is_empty());
            if has_mutators && (places.is_empty() || self.below(4) == 0) {
                self.rearrange_methods(&mut input, donor);
            } else if self.entries.keeps_state && (places.is_empty() || self.below(odds) == 0) {
                self.rearrange(&mut input, donor);
            } else if let Some(&place @ (call, parameter)) = places.choose(self.random) {
                let same =
                    donor.iter().find(|other| other.entry == input[call].entry).map(|other| &other.values[parameter]);
                let beside = places.choose(self.random).map(|&(call, parameter)| &input[call].values[parameter]);
                let other = same.filter(|_| self.random.random()).or(beside);
                let value = self.value(self.entries.domain(&input, place), &input[call].values[parameter], other);
                input = self.entries.with(&input, place, value).unwrap_or(input);
            }
        }
        input
    }

    /// Removes or repeats a call of a method, or puts one before it that changes its receiver.
    fn rearrange_methods(&mut self, input: &mut Input, donor: &Input) {
        let (entries, at) = (self.entries, self.below(input.len()));
        let own = &entries.list[input[at].entry];
        let Some(&mutator) = own.mutators.choose(self.random) else { return };
        let added = match self.below(6) {
            0 if input.len() > 1 => return drop(input.remove(at)),
            1 => vec![input[at].clone(); [1, 1, 2, 8][self.below(4)]],
            _ => {
                // The first of the calls makes the receiver, which stays as it was.
                let width = own.rust().map_or(0, |own| own.parameters[0].width);
                let known =
                    donor.choose(self.random).filter(|call| own.mutators.contains(&call.entry) && self.below(3) > 0);
                let mut call = known.cloned().unwrap_or_else(|| self.fresh_call(mutator));
                if entries.list[call.entry].domains.starts_with(&own.domains[..width]) {
                    call.values[..width].clone_from_slice(&input[at].values[..width]);
                }
                vec![call]
            }
        };
        if input.len() + added.len() <= MAX_CALLS {
            input.splice(at..at, added);
        }
    }

    fn rearrange(&mut self, input: &mut Input, donor: &Input) {
        let (at, seed) = (self.below(input.len()), self.entries.seeds.choose(self.random).unwrap_or(donor));
        let added = match self.below(6) {
            0 if input.len() > 1 => return drop(input.remove(at)),
            0 | 1 => vec![input[at].clone(); [1, 1, 2, 8][self.below(4)]],
            2 => donor.clone(),
            3 => vec![donor[self.below(donor.len())].clone()],
            _ => vec![self.fresh_call(seed[seed.len() - 1].entry)],
        };
        if input.len() + added.len() <= MAX_CALLS
            && added.iter().all(|call| self.entries.can_share(input[0].entry, call.entry))
        {
            let at = [at, input.len() - 1, input.len()][self.below(3)];
            input.splice(at..at, added);
        }
    }

    /// It may lie outside the domain.
    fn value(&mut self, domain: &Domain, old: &Value, other: Option<&Value>) -> Value {
        match (domain, old) {
            (Domain::OneOf(_), _) => uniform(domain, self.random),
            (Domain::Char, _) if self.random.random() => Value::Integer(self.char() as i128),
            (_, &Value::Integer(old)) => Value::Integer(self.integer(domain, old, other.map_or(0, Value::integer))),
            (_, &Value::Float(old)) => Value::Float(self.float(old, other.map_or(0.0, Value::float))),
            (_, Value::Bytes(old)) => Value::Bytes(self.bytes(old.clone(), other.map_or(&[], Value::bytes))),
        }
    }

    fn integer(&mut self, domain: &Domain, old: i128, other: i128) -> i128 {
        let (min, max) = if let &Domain::Integer { min, max } = domain { (min, max) } else { (0, char::MAX as i128) };
        let bit = self.below((max - min).max(1).ilog2() as usize + 1);
        let sign = if min < 0 && self.below(4) == 0 { -1 } else { 1 };
        match self.below(12) {
            0..=2 => old + [-1, 1][self.below(2)],
            3 => old + self.random.random_range(-16..=16),
            4 | 5 => sign * self.below(17) as i128,
            6 => [0, 1, -1, min, max][self.below(5)],
            7 => old ^ 1 << bit,
            8 | 9 => sign * i128::from(self.random.random::<u64>() >> (63 - bit)),
            10 => other + [0, 0, -1, 1][self.below(4)],
            _ => [old * 2, old / 2, -old, old + other, old * 10][self.below(5)],
        }
    }

    fn float(&mut self, old: f64, other: f64) -> f64 {
        match self.below(6) {
            0 => SPECIAL_FLOATS[self.below(SPECIAL_FLOATS.len())],
            1 => old + f64::from(self.random.random_range(-8..=8)),
            2 => old * [2.0, 0.5, -1.0, 10.0, 0.1][self.below(5)],
            3 => other,
            _ => f64::from(self.random.random_range(-99..=99)) * 10_f64.powi(self.random.random_range(-3..=6)),
        }
    }

    fn char(&mut self) -> char {
        if self.below(3) == 0 {
            SPECIAL_CHARS[self.below(SPECIAL_CHARS.len())]
        } else {
            self.random.random_range(' '..='~')
        }
    }

    fn bytes(&mut self, mut bytes: Vec<u8>, other: &[u8]) -> Vec<u8> {
        let start = if self.below(3) == 0 { bytes.len() } else { self.below(bytes.len() + 1) };
        let (next, end) = (bytes.len().min(start + 1), start + self.below(bytes.len() - start + 1));
        let word = self.entries.words.choose(self.random).filter(|_| self.below(3) > 0).map_or(other, Vec::as_slice);
        let (replaced, new) = match self.below(12) {
            0 | 1 => (start..start, self.char().to_string().into()),
            2 => (start..next, self.char().to_string().into()),
            3 => (start..next, vec![self.random.random()]),
            4 => (start..next, Vec::new()),
            5 => (start..end, Vec::new()),
            6 => (start..start, bytes[self.below(start)..start].repeat([1, 1, 2, 32][self.below(4)])),
            7 => (start..start, (0..1 << self.below(7)).map(|_| self.random.random_range(b'a'..=b'z')).collect()),
            8 => (start..start, (self.random.random::<u128>() >> (128 - (4 << self.below(6)))).to_string().into()),
            9 => (start..bytes.len(), word[self.below(word.len())..].to_vec()),
            10 => (start..start, word.to_vec()),
            _ => (0..bytes.len(), word.to_vec()),
        };
        bytes.splice(replaced, new);
        bytes
    }
}
