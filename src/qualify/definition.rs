//! Boolean expressions, and what MC/DC's definition says of them. It shares no code with the analysis or the judge.

use witness_core::model::Criterion;

pub const VARIABLES: [&str; 5] = ["a", "b", "c", "d", "e"];

#[derive(Clone)]
pub enum Expression {
    Condition(usize),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
}

/// The value of each condition, or `None` where it was skipped, and the outcome.
pub type Evaluation = (Vec<Option<bool>>, bool);

impl Expression {
    /// Every expression of `&&` and `||` over these conditions, each of them plain and negated.
    pub fn all(conditions: std::ops::Range<usize>) -> Vec<Self> {
        if conditions.len() == 1 {
            return vec![Self::Condition(conditions.start), Self::Condition(conditions.start).negated()];
        }
        let mut all = Vec::new();
        for split in conditions.start + 1..conditions.end {
            for left in Self::all(conditions.start..split) {
                for right in Self::all(split..conditions.end) {
                    let sides = Box::new([left.clone(), right]);
                    all.extend([Self::And(sides.clone()), Self::Or(sides)]);
                }
            }
        }
        all
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// With a `!` before each part that has several conditions.
    pub fn with_negated_parts(self) -> Self {
        let part = |side: Self| if side.conditions() > 1 { side.negated() } else { side };
        match self {
            Self::And(sides) => Self::And(Box::new(sides.map(part))),
            Self::Or(sides) => Self::Or(Box::new(sides.map(part))),
            other => other,
        }
    }

    pub fn conditions(&self) -> usize {
        match self {
            Self::Condition(_) => 1,
            Self::Not(inner) => inner.conditions(),
            Self::And(sides) | Self::Or(sides) => sides.iter().map(Self::conditions).sum(),
        }
    }

    pub fn condition_text(index: usize) -> String {
        format!("{} > 0", VARIABLES[index])
    }

    /// As C and Rust both write it.
    pub fn text(&self) -> String {
        let side = |side: &Self| {
            if matches!(side, Self::And(_) | Self::Or(_)) { format!("({})", side.text()) } else { side.text() }
        };
        match self {
            Self::Condition(index) => Self::condition_text(*index),
            Self::Not(inner) => format!("!({})", inner.text()),
            Self::And(sides) => format!("{} && {}", side(&sides[0]), side(&sides[1])),
            Self::Or(sides) => format!("{} || {}", side(&sides[0]), side(&sides[1])),
        }
    }

    /// Bit `i` of `input` is the value of condition `i`.
    pub fn evaluate(&self, input: u32) -> Evaluation {
        let mut values = vec![None; self.conditions()];
        let outcome = self.walk(input, &mut values);
        (values, outcome)
    }

    fn walk(&self, input: u32, values: &mut [Option<bool>]) -> bool {
        match self {
            Self::Condition(index) => *values[*index].insert(input >> index & 1 == 1),
            Self::Not(inner) => !inner.walk(input, values),
            Self::And(sides) => sides[0].walk(input, values) && sides[1].walk(input, values),
            Self::Or(sides) => sides[0].walk(input, values) || sides[1].walk(input, values),
        }
    }

    /// Whether some two of `inputs` show that the condition alone affects the outcome.
    pub fn is_proved(&self, condition: usize, inputs: &[u32], criterion: Criterion) -> bool {
        let rows: Vec<Evaluation> = inputs.iter().map(|&input| self.evaluate(input)).collect();
        // Changing it alone changes the outcome, for some values of the conditions that were skipped.
        let is_decisive = |row: &Evaluation| {
            let mut alike = (0..1 << self.conditions()).filter(|&input| self.evaluate(input) == *row);
            alike.any(|input| self.evaluate(input ^ 1 << condition).1 != row.1)
        };
        let is_pair = |a: &Evaluation, b: &Evaluation| {
            let differs = |index: &usize| a.0[*index].zip(b.0[*index]).is_some_and(|(x, y)| x != y);
            a.1 != b.1
                && differs(&condition)
                && match criterion {
                    Criterion::UniqueCause => (0..a.0.len()).filter(differs).count() == 1,
                    Criterion::Masking => is_decisive(a) && is_decisive(b),
                }
        };
        rows.iter().any(|a| rows.iter().any(|b| is_pair(a, b)))
    }
}
