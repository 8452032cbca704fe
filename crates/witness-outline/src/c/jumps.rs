//! Tells whether C text may leave its statement through a macro, which the grammar cannot see.

use std::collections::HashMap;

use super::preprocessor::is_capitals;
use crate::Outline;

const JUMPS: [&[u8]; 4] = [b"return", b"goto", b"break", b"continue"];

/// For each macro that the files define, whether its expansion may hold a jump.
#[derive(Default)]
pub struct JumpingMacros {
    jumps: HashMap<Vec<u8>, bool>,
}

/// Each name or keyword, and whether arguments follow it.
fn words(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut runs = text.chunk_by(move |a, b| is_letter(a) == is_letter(b)).peekable();
    std::iter::from_fn(move || {
        let word = runs.find(|run| is_letter(&run[0]))?;
        Some((word, runs.peek().is_some_and(|next| next.trim_ascii_start().starts_with(b"("))))
    })
}

impl JumpingMacros {
    pub fn of<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let (mut found, mut users) = (Self::default(), HashMap::<&[u8], Vec<&[u8]>>::new());
        for (name, body) in outlines.flat_map(|outline| &outline.definitions) {
            found.jumps.insert(name.clone().into(), false);
            words(body.as_bytes()).for_each(|(word, _)| users.entry(word).or_default().push(name.as_bytes()));
        }
        let mut pending = JUMPS.to_vec();
        while let Some(jumping) = pending.pop() {
            found.jumps.insert(jumping.to_vec(), true);
            pending.extend(users.remove(jumping).unwrap_or_default());
        }
        found
    }

    /// A macro that is not known may jump, if it is named in capitals and takes arguments.
    pub fn may_jump(&self, text: &[u8]) -> bool {
        words(text).any(|(word, is_called)| self.jumps.get(word).copied().unwrap_or(is_called && is_capitals(word)))
    }
}
