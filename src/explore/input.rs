//! An input as the search sees it: calls, each with a flat list of numbers and byte strings.

/// The longest string or slice that the search makes.
pub const MAX_BYTES: usize = 4096;
/// The most calls on one instance.
pub const MAX_CALLS: usize = 64;

/// The values that one parameter may have.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    Integer {
        min: i128,
        max: i128,
    },
    /// Not empty.
    OneOf(Vec<i128>),
    Char,
    Float {
        is_single: bool,
    },
    /// UTF-8.
    Text {
        may_hold_nul: bool,
    },
    Bytes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// An index into the entry points.
    pub entry: usize,
    pub values: Vec<Value>,
}

/// Calls on one fresh instance. There is at least one.
pub type Input = Vec<Call>;

impl Domain {
    pub const BOOL: Self = Self::Integer { min: 0, max: 1 };

    pub fn integer(bits: u32, is_signed: bool) -> Self {
        let min = if is_signed { -(1 << (bits - 1)) } else { 0 };
        Self::Integer { min, max: min + (1 << bits) - 1 }
    }

    /// The numbers below `count`.
    pub fn below(count: usize) -> Self {
        Self::Integer { min: 0, max: count.max(1) as i128 - 1 }
    }

    pub fn simplest(&self) -> Value {
        match self {
            Self::Integer { .. } => Value::Integer(0),
            Self::OneOf(values) => Value::Integer(values[0]),
            Self::Char => Value::Integer('a' as i128),
            Self::Float { .. } => Value::Float(0.0),
            Self::Text { .. } | Self::Bytes => Value::Bytes(Vec::new()),
        }
    }

    /// The value as this domain holds it: an integer wraps, and a float is rounded. `None` if it is not valid.
    pub fn fit(&self, value: Value) -> Option<Value> {
        let is_valid = match (self, &value) {
            (&Self::Integer { min, max }, Value::Integer(number)) => {
                return Some(Value::Integer(min + number.wrapping_sub(min).rem_euclid(max - min + 1)));
            }
            (Self::Float { is_single: true }, &Value::Float(x)) => return Some(Value::Float((x as f32).into())),
            (Self::OneOf(values), Value::Integer(number)) => values.contains(number),
            (Self::Char, &Value::Integer(number)) => u32::try_from(number).ok().and_then(char::from_u32).is_some(),
            (Self::Float { .. }, Value::Float(_)) => true,
            (&Self::Text { may_hold_nul }, Value::Bytes(bytes)) => {
                bytes.len() <= MAX_BYTES && str::from_utf8(bytes).is_ok() && (may_hold_nul || !bytes.contains(&0))
            }
            (Self::Bytes, Value::Bytes(bytes)) => bytes.len() <= MAX_BYTES,
            _ => false,
        };
        is_valid.then_some(value)
    }

    /// How many values it has, if they can be listed.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Integer { min, max } => (max - min + 1).try_into().ok(),
            Self::OneOf(values) => Some(values.len() as u64),
            _ => None,
        }
    }

    /// `index` is below [`Domain::size`].
    pub fn nth(&self, index: u64) -> Value {
        match self {
            Self::Integer { min, .. } => Value::Integer(min + i128::from(index)),
            Self::OneOf(values) => Value::Integer(values[index as usize]),
            _ => self.simplest(),
        }
    }

    /// Reads a number as a test writes it for a core module.
    pub fn parse(&self, word: &str) -> Option<Value> {
        let word = word.trim().to_lowercase();
        self.fit(match self {
            Self::Float { .. } => Value::Float(word.parse().ok()?),
            _ => Value::Integer(parse_integer(&word)?),
        })
    }

    /// Writes a number so that [`Domain::parse`] and the runner read it back exactly.
    pub fn write(&self, value: &Value) -> String {
        match (self, value) {
            (Self::Float { is_single: true }, &Value::Float(x)) => format!("{:?}", x as f32),
            (_, Value::Float(x)) => format!("{x:?}"),
            _ => value.integer().to_string(),
        }
    }
}

pub fn parse_integer(word: &str) -> Option<i128> {
    let radix = [("0x", 16), ("0b", 2)].into_iter().find(|(prefix, _)| word.contains(prefix));
    let (digits, radix) = radix.map_or((word.to_owned(), 10), |(prefix, radix)| (word.replacen(prefix, "", 1), radix));
    word.parse::<bool>().map(i128::from).ok().or_else(|| i128::from_str_radix(&digits, radix).ok())
}

impl Value {
    pub fn integer(&self) -> i128 {
        if let Self::Integer(number) = self { *number } else { 0 }
    }

    pub fn float(&self) -> f64 {
        if let Self::Float(x) = self { *x } else { 0.0 }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    pub fn char(&self) -> char {
        char::from_u32(self.integer() as u32).unwrap_or_default()
    }

    /// About how many characters a reader has to take in.
    pub fn length(&self) -> usize {
        match self {
            Self::Integer(number) => number.to_string().len(),
            Self::Float(x) => format!("{x:?}").len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

/// Where one value lies in an input: the call's index, and the parameter's.
pub type Position = (usize, usize);
