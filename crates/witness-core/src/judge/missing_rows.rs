//! Finds the rows that would close a gap, by walking both halves of a pair through the graph at once.

use std::collections::HashSet;

use witness_mcdc_checker as checker;

use crate::model::{Graph, Target, Vector};

pub struct RowFinder<'a> {
    pub graph: &'a Graph,
    pub checked: checker::Decision<'a>,
    /// No test can give a folded condition its other value.
    pub constants: &'a [Option<bool>],
    pub condition: usize,
}

impl RowFinder<'_> {
    /// A path that would prove the condition together with `row`.
    pub fn partner(&self, row: &Vector) -> Option<Vector> {
        let values = self.constants.iter().enumerate().map(|(index, constant)| row.value(index).or(*constant));
        self.search(values.collect()).map(|[_, partner]| partner)
    }

    /// Two paths that would prove it.
    pub fn pair(&self) -> Option<[Vector; 2]> {
        let mut values = self.constants.to_vec();
        values[self.condition] = Some(true);
        self.search(values)
    }

    fn search(&self, values: Vec<Option<bool>>) -> Option<[Vector; 2]> {
        let mut walk = Walk { finder: self, values, dead_ends: HashSet::new() };
        walk.parts([Target::Node(0); 2]).then_some(())?;
        let pair = [walk.path(0), walk.path(1)];
        let (a, b) = (pair[0].as_bytes(), pair[1].as_bytes());
        self.checked.check_pair(a, b, self.condition, checker::Criterion::UniqueCause).ok()?;
        Some(pair)
    }
}

/// Both halves share `values`, except that the second flips the condition to prove.
struct Walk<'a> {
    finder: &'a RowFinder<'a>,
    values: Vec<Option<bool>>,
    dead_ends: HashSet<[Target; 2]>,
}

impl Walk<'_> {
    fn value(&self, half: usize, condition: usize) -> Option<bool> {
        self.values[condition].map(|value| value != (half == 1 && condition == self.finder.condition))
    }

    /// Whether the free values can be chosen so that the halves end in different outcomes.
    fn parts(&mut self, at: [Target; 2]) -> bool {
        let nodes = &self.finder.graph.0;
        let Target::Node(earliest) = at[0].min(at[1]) else { return at[0] != at[1] };
        if self.dead_ends.contains(&at) {
            return false;
        }
        let condition = nodes[earliest as usize].condition as usize;
        let fixed = self.values[condition];
        for choice in [true, false].into_iter().filter(|&choice| fixed.is_none_or(|value| value == choice)) {
            self.values[condition] = Some(choice);
            let next = [0, 1].map(|half| match at[half] {
                Target::Node(index) if nodes[index as usize].condition as usize == condition => {
                    nodes[index as usize].edge(self.value(half, condition) == Some(true))
                }
                waiting => waiting,
            });
            if self.parts(next) {
                return true;
            }
        }
        self.values[condition] = fixed;
        self.dead_ends.insert(at);
        false
    }

    fn path(&self, half: usize) -> Vector {
        let mut values = vec![None; self.values.len()];
        let mut at = Target::Node(0);
        while let Target::Node(index) = at {
            let node = self.finder.graph.0[index as usize];
            let value = self.value(half, node.condition as usize) == Some(true);
            values[node.condition as usize] = Some(value);
            at = node.edge(value);
        }
        Vector::from_values(values)
    }
}
