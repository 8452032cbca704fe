//! Tells whether C text may jump, branch or call through a macro, which the grammar cannot see.

use std::collections::{HashMap, HashSet};

use super::preprocessor::is_capitals;
use crate::Outline;

const JUMPS: [&[u8]; 4] = [b"return", b"goto", b"break", b"continue"];
const BRANCHING_KEYWORDS: [&[u8]; 4] = [b"if", b"while", b"for", b"switch"];
const BRANCHING_OPERATORS: [&str; 3] = ["&&", "||", "?"];

/// What the expansions of the macros that the files define may hold.
#[derive(Default)]
pub struct MacroEffects {
    defined: HashSet<Vec<u8>>,
    with_parameters: HashSet<Vec<u8>>,
    /// With the keywords that jump.
    jumping: HashSet<Vec<u8>>,
    branching: HashSet<Vec<u8>>,
    calling: HashSet<Vec<u8>>,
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

impl MacroEffects {
    pub fn of<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let mut defined: HashSet<Vec<u8>> = HashSet::new();
        let mut with_parameters = HashSet::new();
        let mut users: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        let (mut branching, mut called) = (Vec::new(), Vec::new());
        for (name, body) in outlines.flat_map(|outline| &outline.definitions) {
            defined.insert(name.clone().into());
            if body.starts_with('(') {
                with_parameters.insert(name.clone().into());
            }
            for (word, is_called) in words(body.as_bytes()) {
                if is_called && !BRANCHING_KEYWORDS.contains(&word) && word != b"sizeof" && word != b"return" {
                    called.push(word);
                }
                users.entry(word).or_default().push(name.as_bytes());
            }
            if branches(body) {
                branching.push(name.as_bytes());
            }
        }
        called.retain(|word| !defined.contains(*word));
        let [jumping, branching, calling] = [JUMPS.to_vec(), branching, called].map(|names| with_users(names, &users));
        Self { defined, with_parameters, jumping, branching, calling }
    }

    /// A macro that is not known may jump, if it is named in capitals, and takes arguments or is a whole statement.
    pub fn may_jump(&self, text: &[u8]) -> bool {
        let is_alone = words(text).nth(1).is_none();
        words(text).any(|(word, is_called)| {
            self.jumping.contains(word) || (is_called || is_alone) && is_capitals(word) && !self.defined.contains(word)
        })
    }

    /// Whether `name` is a macro whose expansion holds no call. One without parameters may stand for a function's name.
    pub fn calls_nothing(&self, name: &str) -> bool {
        self.with_parameters.contains(name.as_bytes()) && !self.calling.contains(name.as_bytes())
    }

    /// The macros in `text` that are known to hold a decision.
    pub fn branching_in<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
        words(text).map(|(word, _)| word).filter(|word| self.branching.contains(*word))
    }
}

fn branches(body: &str) -> bool {
    let unspaced: String = body.split_whitespace().collect();
    let loops_only_once = unspaced.matches("while").count() == unspaced.matches("}while(0)").count();
    let is_keyword = |word: &[u8]| BRANCHING_KEYWORDS.contains(&word) && !(word == b"while" && loops_only_once);
    BRANCHING_OPERATORS.iter().any(|operator| body.contains(operator))
        || words(body.as_bytes()).any(|(word, _)| is_keyword(word))
}

/// The names, and each macro whose expansion has one of them.
fn with_users<'a>(mut pending: Vec<&'a [u8]>, users: &HashMap<&'a [u8], Vec<&'a [u8]>>) -> HashSet<Vec<u8>> {
    let mut found = HashSet::new();
    while let Some(name) = pending.pop() {
        if found.insert(name.to_vec()) {
            pending.extend(users.get(name).into_iter().flatten());
        }
    }
    found
}
