//! Finds the written tokens of a line in what the preprocessor made of it.

use crate::clang::lexer::nesting;

/// How many tries one line gets. Past that, less of it is placed.
const MAX_STEPS: usize = 200_000;

/// A written token, or `None` for the use of a macro, which may have become anything.
pub type Item<'a> = Option<&'a [u8]>;

struct Search<'a> {
    items: &'a [Item<'a>],
    output: &'a [&'a [u8]],
    /// The sign of an opening bracket, or 0 if a macro may leave brackets open.
    opening: i32,
    /// Where each item starts in the output.
    starts: Vec<usize>,
    steps: usize,
}

/// For each item that is certain to be a token of `output`, which one. `None` if they do not fit.
pub fn anchors(items: &[Item], output: &[&[u8]], is_balanced: bool) -> Option<Vec<Option<usize>>> {
    let earliest = search(items, output, i32::from(is_balanced))?;
    let (backward_items, backward): (Vec<Item>, Vec<&[u8]>) =
        (items.iter().rev().copied().collect(), output.iter().rev().copied().collect());
    let latest = search(&backward_items, &backward, -i32::from(is_balanced))?;
    let agreed = |(item, (&early, &late)): (&Item, (&usize, &usize))| {
        (item.is_some() && early + late + 1 == output.len()).then_some(early)
    };
    Some(items.iter().zip(earliest.iter().zip(latest.iter().rev())).map(agreed).collect())
}

/// The same for a line that does not fit: only the tokens with which both start and end.
pub fn common_ends(items: &[Item], output: &[&[u8]]) -> Vec<Option<usize>> {
    let is_same = |(item, token): &(&Item, &&[u8])| **item == Some(**token);
    let head = items.iter().zip(output).take_while(is_same).count();
    let tail = items[head..].iter().rev().zip(output[head..].iter().rev()).take_while(is_same).count();
    let anchor = |index: usize| match items.len() - index {
        _ if index < head => Some(index),
        from_end => (from_end <= tail).then(|| output.len() - from_end),
    };
    (0..items.len()).map(anchor).collect()
}

/// Gives each macro as few tokens as it can have.
fn search(items: &[Item], output: &[&[u8]], opening: i32) -> Option<Vec<usize>> {
    let mut search = Search { items, output, opening, starts: vec![0; items.len()], steps: 0 };
    search.fits(0, 0).then_some(search.starts)
}

impl Search<'_> {
    fn fits(&mut self, mut item: usize, mut at: usize) -> bool {
        while let Some(Some(word)) = self.items.get(item) {
            if self.output.get(at) != Some(word) {
                return false;
            }
            self.starts[item] = at;
            (item, at) = (item + 1, at + 1);
        }
        if item == self.items.len() {
            return at == self.output.len();
        }
        let mut depth = 0;
        for end in at..=self.output.len() {
            self.steps += 1;
            if depth < 0 || self.steps > MAX_STEPS {
                break;
            }
            if depth == 0 && self.fits(item + 1, end) {
                return true;
            }
            depth += self.output.get(end).map_or(0, |word| nesting(word) * self.opening);
        }
        false
    }
}
